//! Validates shader permutations with naga, and translates those that use data textures to GLSL ES 3.00.

use super::validate_wgsl;
use crate::flags::ShaderFlags;
use crate::permutation::compute_map_flags;
use crate::*;
use fastrand::Rng;
use naga::Module;
use naga::back::glsl;
use naga::valid::ModuleInfo;
use std::sync::Arc;
use throng::backend::{PageInfo, RowLayout, UvFormat, VertexLayout};
use throng::glam::{Mat4, Vec3};
use throng::{
    BUILT_IN_PROPERTIES, Blend, Color, Cull, PropertyType, RenderState, ShaderId, Shading, Topology, UvSet, Value,
};

const PERMUTATION_COUNT: usize = 400;

/// A custom material that reads properties, samples a map and discards.
const CUSTOM_SOURCE: &str = "
    struct Properties { weight: f32, transform: mat4x4f }

    fn displace(vertex: Vertex, properties: Properties) -> vec3f {
        return (properties.transform * vec4f(vertex.normal, properties.weight)).xyz;
    }

    fn surface(input: Surface) -> Surface {
        if sample_normal(input.uv1).r < 0.5 {
            discard;
        }
        return input;
    }";

fn choose<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Returns true with a probability of 1 / `denominator`.
fn sample_one_in(rng: &mut Rng, denominator: u8) -> bool {
    rng.u8(..denominator) == 0
}

/// Returns a page whose property set has a random subset of the built-in properties.
fn generate_page(rng: &mut Rng) -> PageInfo {
    let mut values = Vec::new();
    for (name, value_type) in BUILT_IN_PROPERTIES {
        let value = match value_type {
            PropertyType::Color => Value::Color(Color::WHITE),
            PropertyType::Vec3 => Value::Vec3(Vec3::ONE),
            PropertyType::Int => Value::Int(0),
            _ => Value::Float(1.0),
        };
        if sample_one_in(rng, 4) {
            values.push((name.to_string(), value));
        }
    }

    PageInfo { layout: Arc::new(RowLayout::pack(&values).unwrap().0), has_translation_low: rng.bool() }
}

fn generate_map(rng: &mut Rng) -> Option<MapKey> {
    if !sample_one_in(rng, 3) {
        return None;
    }
    Some(MapKey { uv_set: choose(rng, &[UvSet::Uv0, UvSet::Uv1]), is_array: rng.bool() })
}

/// Returns a random material that has values for the properties of [`CUSTOM_SOURCE`].
fn generate_material(rng: &mut Rng) -> MaterialKey {
    let blend = choose(rng, &[Blend::Opaque, Blend::Alpha, Blend::Premultiplied, Blend::Additive, Blend::Multiply]);
    let shader = if sample_one_in(rng, 4) { Some(ShaderId::default()) } else { None };
    let values = [("weight".into(), 1.0.into()), ("transform".into(), Mat4::IDENTITY.into())];
    MaterialKey {
        shading: choose(rng, &[Shading::Lit, Shading::Unlit]),
        state: RenderState { blend, cull: choose(rng, &[Cull::Back, Cull::None]), ..RenderState::default() },
        has_alpha_cutoff: rng.bool(),
        has_fog: rng.bool(),
        maps: std::array::from_fn(|_| generate_map(rng)),
        shader,
        value_layout: RowLayout::pack(&values).unwrap().0,
    }
}

fn generate_vertex_layout(rng: &mut Rng) -> VertexLayout {
    VertexLayout {
        topology: choose(rng, &[Topology::Triangles, Topology::Triangles, Topology::Lines]),
        has_normals: rng.bool(),
        has_tangents: rng.bool(),
        uv_formats: std::array::from_fn(|_| choose(rng, &[UvFormat::Absent, UvFormat::Float])),
        has_colors: rng.bool(),
        joint_set_count: choose(rng, &[0, 0, 1, 2]),
        has_morphs: sample_one_in(rng, 4),
        is_merged: sample_one_in(rng, 4),
        has_mixed_attributes: sample_one_in(rng, 4),
    }
}

/// Translates every entry point of `module` to GLSL ES 3.00 for WebGL2, and panics on failure.
fn translate_to_glsl_es3(module: &Module, info: &ModuleInfo) {
    let options =
        glsl::Options { version: glsl::Version::Embedded { version: 300, is_webgl: true }, ..Default::default() };
    for entry_point in &module.entry_points {
        let pipeline = glsl::PipelineOptions {
            shader_stage: entry_point.stage,
            entry_point: entry_point.name.clone(),
            multiview: None,
        };
        let mut output = String::new();
        glsl::Writer::new(&mut output, module, info, &options, &pipeline, Default::default()).unwrap().write().unwrap();
    }
}

#[test]
fn random_permutations_validate_and_cover_every_flag() {
    let custom_shader = reflect("custom.wgsl", CUSTOM_SOURCE).unwrap();
    let rng = &mut Rng::with_seed(1);
    let mut ever_set = ShaderFlags::empty();
    let mut ever_clear = ShaderFlags::empty();

    for _ in 0..PERMUTATION_COUNT {
        let material = generate_material(rng);
        let vertex_layout = generate_vertex_layout(rng);
        let color = FragmentOutput::Color { shadows: rng.bool(), encode_srgb: rng.bool() };
        let depth = FragmentOutput::Depth { has_color_attachment: rng.bool() };
        let permutation = ShaderPermutation {
            table_storage: choose(rng, &[TableStorage::DataTextures, TableStorage::StorageBuffers]),
            material: &material,
            custom_shader: material.shader.map(|_| &custom_shader),
            vertex_layout,
            page: &generate_page(rng),
            output: choose(
                rng,
                &[color, color, depth, FragmentOutput::ShadowMap, FragmentOutput::Pick, FragmentOutput::Tint],
            ),
            is_fading: rng.bool(),
            is_override_material: rng.bool(),
            has_layered_tables: rng.bool(),
        };

        for map in material.maps {
            let flags = permutation.compute_flags() | compute_map_flags(map);
            ever_set |= flags;
            ever_clear |= flags.complement();
        }

        let (module, info) = validate_wgsl(&permutation.generate_wgsl().unwrap());
        if permutation.table_storage == TableStorage::DataTextures {
            translate_to_glsl_es3(&module, &info);
        }
    }

    assert_eq!(ever_set.complement(), ShaderFlags::empty(), "these flags were never set");
    assert_eq!(ever_clear.complement(), ShaderFlags::empty(), "these flags were always set");
}

#[test]
fn scatter_shaders_validate() {
    let (points_module, points_info) = validate_wgsl(SCATTER_POINTS_WGSL);
    translate_to_glsl_es3(&points_module, &points_info);

    let (compute_module, _) = validate_wgsl(SCATTER_COMPUTE_WGSL);
    assert_eq!(compute_module.entry_points[0].workgroup_size, [SCATTER_WORKGROUP_SIZE, 1, 1]);
}

#[test]
fn global_names_outside_material_interface_have_prefix() {
    let is_allowed = |name: &str| {
        ["tg_", "Tg", "sample_"].iter().any(|prefix| name.starts_with(prefix)) || name == "Vertex" || name == "Surface"
    };
    for line in crate::sources::iter_permutation_sources().flat_map(str::lines) {
        // An indented `const` is local to a function.
        let is_global_constant = line.starts_with("const ");
        let mut words = line.split([' ', '(']).filter(|word| !word.is_empty());
        if is_global_constant || matches!(words.clone().next(), Some("fn" | "struct" | "alias")) {
            let name = words.nth(1).unwrap();
            assert!(is_allowed(name), "`{name}` can collide with a name in a custom material");
        }
    }
}
