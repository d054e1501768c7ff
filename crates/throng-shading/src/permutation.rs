//! Derives the flags of a shader permutation from a draw's inputs, and assembles the permutation's WGSL.

use crate::bindings::{self, TABLE_LAYER_HEIGHT, TABLE_WIDTH};
use crate::custom_shader::CustomShader;
use crate::error::MissingPropertyError;
use crate::flags::ShaderFlags;
use crate::material_key::{MapKey, MaterialKey};
use crate::preprocess::preprocess;
use crate::property_access::{write_built_in_property_loaders, write_custom_function_calls};
use crate::sources::{COMMON_SOURCES, DEFORM_SOURCES, FRAGMENT_SOURCES, MAP_NAME_PLACEHOLDER, MAP_NAMES, MAP_TEMPLATE};
use crate::uniforms::count_material_value_texels;
use throng::backend::{PageInfo, RowLayout, UvFormat, VertexAttribute, VertexLayout, instance_bits};
use throng::{Blend, Cull, Light, Material, Shading, Shadows, Topology, UvSet};

/// The index of the base color map in `Material::maps`.
const BASE_COLOR_MAP_INDEX: usize = 0;
/// The index of the normal map in `Material::maps`.
const NORMAL_MAP_INDEX: usize = 2;

/// The built-in properties that the `factors` and `emissive_and_alpha_cutoff` varyings carry.
const FACTOR_PROPERTIES: [&str; 6] =
    ["emissive", "metallic", "roughness", "normal_scale", "occlusion_strength", "alpha_cutoff"];

/// The kind of resource from which shaders read per-object tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TableStorage {
    /// `Rgba32Uint` textures that are [`TABLE_WIDTH`] texels wide. The shader translates to GLSL ES 3.00.
    DataTextures,
    /// Read-only storage buffers.
    StorageBuffers,
}

/// What the fragment stage outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FragmentOutput {
    /// The shaded color, with premultiplied alpha.
    Color {
        /// True if the view has shadow maps.
        shadows: bool,
        /// True if the shader must apply the sRGB transfer function itself.
        encode_srgb: bool,
    },
    /// No color: the draw writes only depth and stencil.
    Depth {
        /// True if the pass has a color attachment. A pipeline for such a pass always needs a fragment stage.
        has_color_attachment: bool,
    },
    /// No color: the draw writes the depth of a shadow caster. A blended material covers a fraction of the texels.
    ShadowMap,
    /// A gray level that decreases with the angle between the triangle's normal and the view direction.
    Tint,
    /// Four `u32` values: 1, the index of the object's page, the object's row in that page, and 0.
    Pick,
}

/// The inputs that determine the source of one shader.
#[derive(Clone, Copy, Debug)]
pub struct ShaderPermutation<'a> {
    /// The kind of resource that holds the tables.
    pub table_storage: TableStorage,
    /// The material of the draw.
    pub material: &'a MaterialKey,
    /// The material's custom shader, if it has one.
    pub custom_shader: Option<&'a CustomShader>,
    /// The vertex layout of the draw's mesh.
    pub vertex_layout: VertexLayout,
    /// The page that holds the draw's objects.
    pub page: &'a PageInfo,
    /// What the fragment stage outputs.
    pub output: FragmentOutput,
    /// True if the draw's instances are cross-fading between levels of detail.
    pub is_fading: bool,
    /// True if a pass substitutes `material` for the objects' own. Built-in properties do not apply to such a material.
    pub is_override_material: bool,
    /// True if the tables of [`bindings::deform`] are array textures, regardless of `table_storage`.
    pub has_layered_tables: bool,
}

impl ShaderPermutation<'_> {
    /// Returns true if the shader has a fragment entry point. A depth-only pass needs one only to discard fragments.
    pub fn has_fragment_stage(&self) -> bool {
        let can_discard = self.material.has_alpha_cutoff
            || self.is_fading
            || self.custom_shader.is_some_and(|shader| shader.can_discard);
        let has_color_attachment =
            !matches!(self.output, FragmentOutput::ShadowMap | FragmentOutput::Depth { has_color_attachment: false });
        can_discard || has_color_attachment || self.is_dithered_shadow()
    }

    fn is_dithered_shadow(&self) -> bool {
        self.output == FragmentOutput::ShadowMap && self.material.state.is_transparent()
    }

    /// Returns true if the vertex stage reads `attribute`, which must be an attribute of `vertex_layout`.
    pub fn is_attribute_used(&self, attribute: VertexAttribute) -> bool {
        let flag = match attribute {
            VertexAttribute::Normal => ShaderFlags::VERTEX_NORMALS,
            VertexAttribute::Tangent => ShaderFlags::VERTEX_TANGENTS,
            VertexAttribute::Uv(0, _) => ShaderFlags::VERTEX_UV0,
            VertexAttribute::Uv(..) => ShaderFlags::VERTEX_UV1,
            _ => return true,
        };
        self.compute_flags().contains(flag)
    }

    /// Returns a WGSL module with one vertex entry point and at most one fragment entry point.
    ///
    /// # Errors
    ///
    /// Returns [`MissingPropertyError`] if the custom shader reads a property that neither `page` nor `material` has.
    pub fn generate_wgsl(&self) -> Result<String, MissingPropertyError> {
        // The custom shader comes first, so that line numbers in diagnostics are those of the user's file.
        let mut wgsl = String::new();
        if let Some(shader) = self.custom_shader {
            wgsl.push_str(&shader.source);
            wgsl.push('\n');
        }
        self.write_constants(&mut wgsl);

        let flags = self.compute_flags();
        let mut sources = COMMON_SOURCES.to_vec();
        if flags.contains(ShaderFlags::DEFORMED) {
            sources.extend(DEFORM_SOURCES);
        }
        if flags.contains(ShaderFlags::FRAGMENT_STAGE) {
            sources.extend(FRAGMENT_SOURCES);
        }
        for source in sources {
            preprocess(source, flags, &mut wgsl);
        }

        for (map_index, map) in self.material.maps.into_iter().enumerate() {
            write_map(&mut wgsl, map_index, map);
        }
        write_built_in_property_loaders(&mut wgsl, self.built_in_property_layout());
        if let Some(shader) = self.custom_shader {
            write_custom_function_calls(&mut wgsl, shader, &self.page.layout, &self.material.value_layout)?;
        }
        Ok(wgsl)
    }

    /// Appends the constants that the shader files use and that Rust defines.
    fn write_constants(&self, wgsl: &mut String) {
        write_constant(wgsl, "table_width", TABLE_WIDTH);
        write_constant(wgsl, "table_layer_height", TABLE_LAYER_HEIGHT);
        write_constant(wgsl, "row_stride", self.page.layout.stride);

        write_constant(wgsl, "max_cascades", Shadows::MAX_CASCADES);
        write_constant(wgsl, "max_lights", Light::MAX_PER_VIEW as u32);
        write_constant(wgsl, "map_count", Material::MAP_COUNT as u32);
        write_constant(wgsl, "material_value_texel_count", count_material_value_texels(&self.material.value_layout));

        write_constant(wgsl, "instance_row_mask", instance_bits::ROW_MASK);
        write_constant(wgsl, "instance_fade_shift", instance_bits::FADE_SHIFT);
        write_constant(wgsl, "instance_fade_out", instance_bits::FADE_OUT);
        write_constant(wgsl, "instance_back_only", instance_bits::BACK_ONLY);
        write_constant(wgsl, "instance_front_only", instance_bits::FRONT_ONLY);
        write_constant(wgsl, "instance_no_shadow", instance_bits::NO_SHADOW);
    }

    /// The layout from which built-in properties are read, or `None` if they do not apply to the material.
    fn built_in_property_layout(&self) -> Option<&RowLayout> {
        if self.is_override_material { None } else { Some(&self.page.layout) }
    }

    /// Returns the flags under which the shader files are preprocessed.
    pub(crate) fn compute_flags(&self) -> ShaderFlags {
        let mut flags = self.compute_table_flags() | self.compute_output_flags() | self.compute_material_flags();
        flags |= self.compute_vertex_flags(flags);
        flags |= self.compute_instance_flags(flags);
        flags
    }

    /// Returns the flags that select how tables are stored.
    fn compute_table_flags(&self) -> ShaderFlags {
        let mut flags = ShaderFlags::empty();
        flags.set(ShaderFlags::STORAGE_BUFFERS, self.table_storage == TableStorage::StorageBuffers);
        flags.set(ShaderFlags::LAYERED_TABLES, self.has_layered_tables);
        flags.set(ShaderFlags::TRANSLATION_LOW, self.page.has_translation_low);
        flags
    }

    /// Returns the flags that select the fragment entry point.
    fn compute_output_flags(&self) -> ShaderFlags {
        let mut flags = match self.output {
            FragmentOutput::Color { encode_srgb: true, .. } => ShaderFlags::OUTPUT_COLOR | ShaderFlags::ENCODE_SRGB,
            FragmentOutput::Color { .. } => ShaderFlags::OUTPUT_COLOR,
            FragmentOutput::Depth { .. } | FragmentOutput::ShadowMap => ShaderFlags::OUTPUT_DEPTH,
            FragmentOutput::Tint => ShaderFlags::OUTPUT_TINT,
            FragmentOutput::Pick => ShaderFlags::OUTPUT_PICK,
        };
        flags.set(ShaderFlags::FRAGMENT_STAGE, self.has_fragment_stage());
        flags.set(ShaderFlags::DITHERED_SHADOW, self.is_dithered_shadow());
        flags
    }

    /// Returns the flags that select how the surface is evaluated, lit and blended.
    fn compute_material_flags(&self) -> ShaderFlags {
        let material = self.material;
        let mut flags = ShaderFlags::empty();

        let has_custom_surface = self.custom_shader.is_some_and(|shader| shader.surface.is_some());
        flags.set(ShaderFlags::CUSTOM_SURFACE, has_custom_surface);
        flags.set(ShaderFlags::CUSTOM_DISPLACE, self.custom_shader.is_some_and(|shader| shader.displace.is_some()));

        // As glTF specifies, lines and points without normals are not lit, but they keep their emissive color.
        let needs_lighting = matches!(self.output, FragmentOutput::Color { .. }) && material.shading == Shading::Lit;
        let can_be_lit = self.vertex_layout.topology == Topology::Triangles || self.vertex_layout.has_normals;
        let is_lit = needs_lighting && can_be_lit;
        flags.set(ShaderFlags::LIT, is_lit);
        flags.set(ShaderFlags::EMISSIVE_ONLY, needs_lighting && !can_be_lit);
        flags.set(ShaderFlags::SHADOWS, is_lit && matches!(self.output, FragmentOutput::Color { shadows: true, .. }));

        let needs_normal = needs_lighting || has_custom_surface;
        flags.set(ShaderFlags::NEEDS_NORMAL, needs_normal);
        flags.set(ShaderFlags::NORMAL_MAP, needs_normal && material.maps[NORMAL_MAP_INDEX].is_some());

        let blend = material.state.blend;
        flags.set(ShaderFlags::FOG, material.has_fog);
        flags.set(ShaderFlags::ALPHA_CUTOFF, material.has_alpha_cutoff);
        flags.set(ShaderFlags::ALPHA_MASK, material.has_alpha_cutoff && material.maps[BASE_COLOR_MAP_INDEX].is_some());
        flags.set(ShaderFlags::OPAQUE, blend == Blend::Opaque);
        flags.set(ShaderFlags::PREMULTIPLIED, blend == Blend::Premultiplied);
        flags.set(ShaderFlags::BLEND_OVER, !matches!(blend, Blend::Additive | Blend::Multiply));
        flags
    }

    /// Returns the flags that select the vertex attributes. An attribute that `material_flags` does not need is not
    /// read.
    fn compute_vertex_flags(&self, material_flags: ShaderFlags) -> ShaderFlags {
        let layout = self.vertex_layout;
        let mut flags = ShaderFlags::empty();

        let needs_normals = material_flags.intersects(ShaderFlags::NEEDS_NORMAL | ShaderFlags::CUSTOM_DISPLACE);
        let reads_normals = layout.has_normals && needs_normals;
        let has_tangent_frame = reads_normals && layout.has_tangents;
        flags.set(ShaderFlags::VERTEX_NORMALS, reads_normals);
        flags.set(ShaderFlags::VERTEX_TANGENTS, has_tangent_frame && material_flags.contains(ShaderFlags::NORMAL_MAP));
        flags.set(ShaderFlags::MIXED_ATTRIBUTES, layout.has_mixed_attributes);
        flags.set(ShaderFlags::FLAT_NORMALS, !reads_normals || layout.has_mixed_attributes);
        flags.set(ShaderFlags::DERIVED_TANGENTS, !has_tangent_frame || layout.has_mixed_attributes);

        let needs_uvs = self.custom_shader.is_some() || self.material.maps.iter().any(Option::is_some);
        let [reads_uv0, reads_uv1] = layout.uv_formats.map(|format| needs_uvs && format != UvFormat::Absent);
        flags.set(ShaderFlags::VERTEX_UV0, reads_uv0);
        flags.set(ShaderFlags::VERTEX_UV1, reads_uv1);
        flags.set(ShaderFlags::VERTEX_UVS, reads_uv0 || reads_uv1);
        flags.set(ShaderFlags::VERTEX_COLORS, layout.has_colors);

        flags.set(ShaderFlags::DEFORMED, layout.is_deformable());
        flags.set(ShaderFlags::SKINNED, layout.joint_set_count > 0);
        flags.set(ShaderFlags::EIGHT_JOINTS, layout.joint_set_count > 1);
        flags.set(ShaderFlags::MORPHED, layout.has_morphs);
        flags
    }

    /// Returns the flags that select the per-instance values that the fragment stage reads. `other_flags` must have
    /// the output and material flags.
    fn compute_instance_flags(&self, other_flags: ShaderFlags) -> ShaderFlags {
        let layout = self.vertex_layout;
        let state = &self.material.state;
        let mut flags = ShaderFlags::empty();

        let has_property = |name| self.built_in_property_layout().is_some_and(|layout| layout.field(name).is_some());
        flags.set(ShaderFlags::COLOR_FACTOR, layout.has_colors || has_property("base_color"));
        flags.set(ShaderFlags::INSTANCE_FACTORS, FACTOR_PROPERTIES.into_iter().any(has_property));
        flags.set(ShaderFlags::INSTANCE_LAYER, has_property("layer"));

        // The plan gives an unmerged double-sided transparent object two instances, to draw its back faces first.
        let splits_faces = state.blend != Blend::Opaque
            && state.cull == Cull::None
            && layout.topology == Topology::Triangles
            && !layout.is_merged
            && self.output != FragmentOutput::ShadowMap;
        flags.set(ShaderFlags::SPLIT_FACES, splits_faces);
        flags.set(ShaderFlags::LOD_FADE, self.is_fading);

        let instance_id_readers = ShaderFlags::SHADOWS | ShaderFlags::CUSTOM_SURFACE | ShaderFlags::OUTPUT_PICK;
        let needs_instance_id = splits_faces || self.is_fading || other_flags.intersects(instance_id_readers);
        flags.set(ShaderFlags::NEEDS_INSTANCE_ID, needs_instance_id);
        flags
    }
}

/// Returns the flags under which `map.wesl` is preprocessed for `map`, which is `None` if the material lacks it.
pub(crate) fn compute_map_flags(map: Option<MapKey>) -> ShaderFlags {
    let Some(map) = map else { return ShaderFlags::empty() };
    let mut flags = ShaderFlags::MAP_BOUND;
    flags.set(ShaderFlags::MAP_ARRAY, map.is_array);
    flags.set(ShaderFlags::MAP_UV1, map.uv_set == UvSet::Uv1);
    flags
}

/// Appends the constants, bindings and functions of the map at `map_index` in `Material::maps`.
fn write_map(wgsl: &mut String, map_index: usize, map: Option<MapKey>) {
    let name = MAP_NAMES[map_index];
    write_constant(wgsl, &format!("{name}_map_index"), map_index as u32);
    write_constant(wgsl, &format!("{name}_texture_binding"), bindings::material::texture_binding(map_index));
    write_constant(wgsl, &format!("{name}_sampler_binding"), bindings::material::sampler_binding(map_index));

    let mut template = String::new();
    preprocess(MAP_TEMPLATE, compute_map_flags(map), &mut template);
    wgsl.push_str(&template.replace(MAP_NAME_PLACEHOLDER, name));
}

/// Appends the declaration of a `u32` constant, whose identifier is `name` with the prefix `tg_`.
fn write_constant(wgsl: &mut String, name: &str, value: u32) {
    wgsl.push_str(&format!("const tg_{name} = {value}u;\n"));
}
