//! Parses `[materials.NAME]`, and reads the image and shader files that the materials refer to.

use super::glsl::parse_glsl;
use super::numbers::parse_non_negative;
use crate::error::{Error, ErrorKind, WithLocation};
use crate::images::Image;
use crate::material::{ImageMap, MaterialDescriptor, ShaderDescriptor};
use crate::paths::resolve_path;
use crate::settings::{Field, Table, parse_untyped_values};
use crate::shared::Shared;
use crate::source::{ImageFile, Source};
use indexmap::IndexMap;
use std::path::{Path, PathBuf};
use std::{borrow::Cow, collections::HashMap, sync::Arc};
use throng::{Blend, Color, Compare, Cull, Material, RenderState, Shading, Stencil, StencilOp};

const DEFAULT_ROUGHNESS: f32 = 0.6;

/// The keys of a material other than [`MAP_KEYS`].
const PARAMETER_KEYS: &[&str] = &[
    "shading",
    "base_color",
    "metallic",
    "roughness",
    "emissive",
    "normal_scale",
    "occlusion_strength",
    "alpha_cutoff",
    "fog",
    "blend",
    "cull",
    "depth_test",
    "depth_write",
    "color_write",
    "stencil",
    "decal",
    "shader",
    "bounds_margin",
    "values",
    "glsl",
];

/// The keys of the texture maps, in the order of [`Material::maps`].
const MAP_KEYS: [&str; Material::MAP_COUNT] =
    ["base_color_map", "metallic_roughness_map", "normal_map", "occlusion_map", "emissive_map"];

const SHADING_MODELS: &[(&str, Shading)] = &[("lit", Shading::Lit), ("unlit", Shading::Unlit)];
const CULL_MODES: &[(&str, Cull)] = &[("back", Cull::Back), ("front", Cull::Front), ("none", Cull::None)];
const BLEND_MODES: &[(&str, Blend)] = &[
    ("opaque", Blend::Opaque),
    ("alpha", Blend::Alpha),
    ("premultiplied", Blend::Premultiplied),
    ("additive", Blend::Additive),
    ("multiply", Blend::Multiply),
];
const COMPARE_FUNCTIONS: &[(&str, Compare)] = &[
    ("never", Compare::Never),
    ("less", Compare::Less),
    ("equal", Compare::Equal),
    ("less_equal", Compare::LessEqual),
    ("greater", Compare::Greater),
    ("not_equal", Compare::NotEqual),
    ("greater_equal", Compare::GreaterEqual),
    ("always", Compare::Always),
];
const STENCIL_OPS: &[(&str, StencilOp)] = &[
    ("keep", StencilOp::Keep),
    ("zero", StencilOp::Zero),
    ("replace", StencilOp::Replace),
    ("invert", StencilOp::Invert),
    ("increment_clamp", StencilOp::IncrementClamp),
    ("decrement_clamp", StencilOp::DecrementClamp),
    ("increment_wrap", StencilOp::IncrementWrap),
    ("decrement_wrap", StencilOp::DecrementWrap),
];

/// Parses all materials of the scene file `scene_path`, and returns them by name.
pub(super) fn read_materials(
    root: &Table<'_>,
    scene_path: &Path,
    source: &Source<'_>,
) -> Result<IndexMap<String, Shared<MaterialDescriptor>>, Error> {
    let entries = root.parse_entries("materials")?;
    let images = decode_material_images(&entries, scene_path, source)?;
    let mut reader = MaterialReader { scene_path, source, images, shader_sources: HashMap::new() };

    let mut materials = IndexMap::new();
    for (name, field) in entries {
        materials.insert(name.into(), reader.read_material(&field)?.into());
    }
    Ok(materials)
}

/// Maps an image path, as written in the scene file, to the image, or to `None` if it could not be decoded.
type ImagesByPath<'a> = HashMap<&'a str, Option<Shared<Image>>>;

/// Decodes the images of all `materials` in one batch, so that they are decoded in parallel. Invalid tables are
/// skipped here, and reported when the material is parsed.
fn decode_material_images<'a>(
    materials: &[(&str, Field<'a>)],
    scene_path: &Path,
    source: &Source<'_>,
) -> Result<ImagesByPath<'a>, Error> {
    let mut files_by_path = IndexMap::new();
    for (key, field) in materials.iter().flat_map(|(_, material)| material.parse_entries().unwrap_or_default()) {
        if MAP_KEYS.contains(&key)
            && let Ok(image_path) = field.parse::<&str>()
            && !files_by_path.contains_key(image_path)
        {
            let bytes = resolve_path(scene_path, image_path).and_then(|path| source.read_file(&path)).map(Cow::Owned);
            files_by_path.insert(image_path, ImageFile { bytes, location: field.location, name: image_path });
        }
    }

    let (paths, files): (Vec<_>, Vec<_>) = files_by_path.into_iter().unzip();
    Ok(paths.into_iter().zip(source.decode_images(files)?).collect())
}

/// Parses materials, and reads each shader file once.
struct MaterialReader<'a> {
    scene_path: &'a Path,
    source: &'a Source<'a>,
    images: ImagesByPath<'a>,
    shader_sources: HashMap<PathBuf, Arc<str>>,
}

impl MaterialReader<'_> {
    fn read_material(&mut self, field: &Field<'_>) -> Result<MaterialDescriptor, Error> {
        let table = field.parse_table(&[PARAMETER_KEYS, &MAP_KEYS].concat())?;
        let mut material = MaterialDescriptor {
            parameters: parse_parameters(&table)?,
            glsl: table.parse_with("glsl", |field| parse_glsl(field, self.scene_path))?,
            shader: self.read_shader(&table)?,
            ..MaterialDescriptor::default()
        };

        for (map, key) in material.maps.iter_mut().zip(MAP_KEYS) {
            if let Some(image_path) = table.parse::<&str>(key)? {
                *map = self.images[image_path].clone().map(ImageMap::new);
            }
        }
        Ok(material)
    }

    /// Parses the `shader`, `bounds_margin` and `values` keys. The last two require the first.
    fn read_shader(&mut self, table: &Table<'_>) -> Result<Option<Shared<ShaderDescriptor>>, Error> {
        let Some(shader_field) = table.get("shader") else {
            for key in ["bounds_margin", "values"] {
                if let Some(field) = table.get(key) {
                    return Err(field
                        .location
                        .to_error(ErrorKind::MissingDependency { key: key.into(), required: "shader".into() }));
                }
            }
            return Ok(None);
        };

        let location = &shader_field.location;
        let path = resolve_path(self.scene_path, shader_field.parse()?).with_location(location)?;
        let descriptor = ShaderDescriptor {
            location: location.clone(),
            file_name: path.display().to_string(),
            source: self.read_shader_source(&path).with_location(location)?,
            bounds_margin: table.parse_with("bounds_margin", parse_non_negative)?.unwrap_or(0.0),
            values: parse_untyped_values(table)?,
        };
        Ok(Some(descriptor.into()))
    }

    /// Returns the text of a shader file. Each use counts against the budget, because each material gets a copy.
    fn read_shader_source(&mut self, path: &Path) -> Result<Arc<str>, ErrorKind> {
        if !self.shader_sources.contains_key(path) {
            // Invalid bytes become U+FFFD. That is harmless in a comment, and elsewhere the compiler reports it.
            let bytes = self.source.read_file(path)?;
            let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
            self.shader_sources.insert(path.into(), text.into());
        }

        let text = self.shader_sources[path].clone();
        self.source.budget.reserve_bytes(text.len())?;
        Ok(text)
    }
}

/// Parses the factors and the render state.
fn parse_parameters(table: &Table<'_>) -> Result<Material, Error> {
    Ok(Material {
        state: parse_render_state(table)?,
        shading: table.parse_enum("shading", SHADING_MODELS)?.unwrap_or(Shading::Lit),
        metallic: table.parse_with("metallic", parse_non_negative)?.unwrap_or(0.0),
        roughness: table.parse_with("roughness", parse_non_negative)?.unwrap_or(DEFAULT_ROUGHNESS),
        emissive: table.parse("emissive")?.unwrap_or(Color::BLACK).rgb(),
        normal_scale: table.parse("normal_scale")?.unwrap_or(1.0),
        occlusion_strength: table.parse_with("occlusion_strength", parse_non_negative)?.unwrap_or(1.0),
        alpha_cutoff: table.parse_with("alpha_cutoff", parse_non_negative)?,
        fog: table.parse("fog")?.unwrap_or(true),
        ..Material::lit(table.parse("base_color")?.unwrap_or(Color::WHITE))
    })
}

fn parse_render_state(table: &Table<'_>) -> Result<RenderState, Error> {
    Ok(RenderState {
        decal: table.parse("decal")?.unwrap_or(false),
        blend: table.parse_enum("blend", BLEND_MODES)?.unwrap_or(Blend::Opaque),
        cull: table.parse_enum("cull", CULL_MODES)?.unwrap_or(Cull::Back),
        depth_test: table.parse_enum("depth_test", COMPARE_FUNCTIONS)?.unwrap_or(Compare::LessEqual),
        depth_write: table.parse("depth_write")?,
        color_write: table.parse("color_write")?.unwrap_or(true),
        stencil: table.parse_with("stencil", parse_stencil)?,
    })
}

fn parse_stencil(field: &Field<'_>) -> Result<Stencil, Error> {
    let table = field.parse_table(&["test", "reference", "read_mask", "write_mask", "fail", "depth_fail", "pass"])?;
    let parse_op = |key| table.parse_enum(key, STENCIL_OPS).map(|op| op.unwrap_or(StencilOp::Keep));
    Ok(Stencil {
        test: table.parse_enum("test", COMPARE_FUNCTIONS)?.unwrap_or(Compare::Always),
        reference: table.parse("reference")?.unwrap_or(0),
        read_mask: table.parse("read_mask")?.unwrap_or(u8::MAX),
        write_mask: table.parse("write_mask")?.unwrap_or(u8::MAX),
        fail: parse_op("fail")?,
        depth_fail: parse_op("depth_fail")?,
        pass: parse_op("pass")?,
    })
}
