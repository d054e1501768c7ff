//! Compares the uniform structs, binding numbers and vertex locations in Rust with those that naga reads from the WGSL.

use super::validate_wgsl;
use crate::bindings::{deform, material, page, vertex_location, view};
use crate::uniforms::{MapUniform, MaterialUniform};
use crate::*;
use naga::{Binding, Module, StructMember, TypeInner};
use std::mem::offset_of;
use throng::backend::{PageInfo, UvFormat, VertexAttribute, VertexLayout};
use throng::{Material, UvSet};

/// The size of the `values` array of a material that has no values.
const EMPTY_VALUES_BYTES: usize = 16;

/// Lists the name and byte offset of each field of a Rust struct.
macro_rules! field_offsets {
    ($struct_type:ty: $($field:ident),+ $(,)?) => {
        vec![$((stringify!($field), offset_of!($struct_type, $field))),+]
    };
}

/// Returns the module of a permutation that declares every binding and reads every vertex attribute.
fn parse_complete_module() -> Module {
    let map = MapKey { uv_set: UvSet::Uv0, is_array: false };
    let page = PageInfo { has_translation_low: true, ..PageInfo::default() };
    let permutation = ShaderPermutation {
        table_storage: TableStorage::DataTextures,
        material: &MaterialKey { maps: [Some(map); Material::MAP_COUNT], ..MaterialKey::default() },
        custom_shader: None,
        vertex_layout: VertexLayout {
            has_normals: true,
            has_tangents: true,
            uv_formats: [UvFormat::Float; 2],
            has_colors: true,
            joint_set_count: 2,
            has_morphs: true,
            ..VertexLayout::default()
        },
        page: &page,
        output: FragmentOutput::Color { shadows: true, encode_srgb: false },
        is_fading: false,
        is_override_material: false,
        has_layered_tables: false,
    };
    validate_wgsl(&permutation.generate_wgsl().unwrap()).0
}

/// Returns the members and the size in bytes of the WGSL struct `name`.
fn find_struct<'a>(module: &'a Module, name: &str) -> (&'a [StructMember], usize) {
    let (_, declared_type) = module.types.iter().find(|(_, declared)| declared.name.as_deref() == Some(name)).unwrap();
    let TypeInner::Struct { members, span } = &declared_type.inner else { panic!("`{name}` is not a struct") };
    (members, *span as usize)
}

#[track_caller]
fn assert_struct_layout(name: &str, expected_size: usize, expected_offsets: &[(&str, usize)]) {
    let module = parse_complete_module();
    let (members, size) = find_struct(&module, name);
    let offsets: Vec<_> =
        members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize)).collect();

    assert_eq!(offsets, expected_offsets);
    assert_eq!(size, expected_size);
    assert!(size.is_multiple_of(16), "`{name}` has {size} bytes; std140 rounds a struct up to a multiple of 16");
}

#[test]
fn view_uniform_matches_wgsl_layout() {
    let view_offsets = field_offsets!(ViewUniform:
        clip_from_relative, camera_position_high, time, camera_position_low, exposure, camera_forward,
        perspective_weight, direction_to_sun, tone_mapping_enabled, sun_intensity, light_count, sky_above, fog_start,
        sky_below, fog_density, fog_color, time_offset, pixel_offset, inverse_shadow_map_size, shadow_distance,
        cascade_ends, cascade_texel_sizes, cascade_clip_from_relative, lights,
    );
    assert_struct_layout("TgView", size_of::<ViewUniform>(), &view_offsets);

    let light_offsets = field_offsets!(LightUniform:
        position, inverse_range_squared, intensity, cone_offset, scaled_cone_axis, padding,
    );
    assert_struct_layout("TgLight", size_of::<LightUniform>(), &light_offsets);
}

#[test]
fn material_uniform_matches_wgsl_layout() {
    let mut material_offsets = field_offsets!(MaterialUniform:
        base_color, emissive, alpha_cutoff, metallic, roughness, normal_scale, occlusion_strength,
        max_alpha_test_level, base_color_wrap_u, base_color_wrap_v, max_filtered_alpha_level, maps,
    );
    material_offsets.push(("values", size_of::<MaterialUniform>()));
    assert_struct_layout("TgMaterial", size_of::<MaterialUniform>() + EMPTY_VALUES_BYTES, &material_offsets);

    let map_offsets = field_offsets!(MapUniform: u_from_uv, max_layer, v_from_uv, padding);
    assert_struct_layout("TgMap", size_of::<MapUniform>(), &map_offsets);
}

#[test]
fn page_uniform_matches_wgsl_layout() {
    let offsets = field_offsets!(PageUniform: index, padding_a, padding_b, padding_c);
    assert_struct_layout("TgPage", size_of::<PageUniform>(), &offsets);
}

#[test]
fn binding_numbers_match_wgsl() {
    let module = parse_complete_module();
    for (name, expected_group, expected_binding) in [
        ("tg_view", view::GROUP, view::UNIFORM),
        ("tg_shadow_maps", view::GROUP, view::SHADOW_MAPS),
        ("tg_shadow_sampler", view::GROUP, view::SHADOW_SAMPLER),
        ("tg_transforms", page::GROUP, page::TRANSFORMS),
        ("tg_properties", page::GROUP, page::PROPERTIES),
        ("tg_page", page::GROUP, page::UNIFORM),
        ("tg_deform_offsets", page::GROUP, page::DEFORM_OFFSETS),
        ("tg_translation_low", page::GROUP, page::TRANSLATION_LOW),
        ("tg_material", material::GROUP, material::UNIFORM),
        ("tg_base_color_texture", material::GROUP, material::texture_binding(0)),
        ("tg_emissive_sampler", material::GROUP, material::sampler_binding(4)),
        ("tg_palettes", deform::GROUP, deform::PALETTES),
        ("tg_deform_data", deform::GROUP, deform::DEFORM_DATA),
        ("tg_morph_deltas", deform::GROUP, deform::MORPH_DELTAS),
    ] {
        let handle = module.global_variables.fetch_if(|variable| variable.name.as_deref() == Some(name)).unwrap();
        let actual = module.global_variables[handle].binding.as_ref().unwrap();
        assert_eq!((actual.group, actual.binding), (expected_group, expected_binding), "{name}");
    }
}

#[test]
fn vertex_locations_match_wgsl() {
    let attributes = [
        ("instance_id", VertexAttribute::InstanceId),
        ("position", VertexAttribute::Position),
        ("normal", VertexAttribute::Normal),
        ("tangent", VertexAttribute::Tangent),
        ("uv0", VertexAttribute::Uv(0, UvFormat::Float)),
        ("uv1", VertexAttribute::Uv(1, UvFormat::Float)),
        ("color", VertexAttribute::Color),
        ("joints0", VertexAttribute::Joints(0)),
        ("weights0", VertexAttribute::Weights(0)),
        ("joints1", VertexAttribute::Joints(1)),
        ("weights1", VertexAttribute::Weights(1)),
        ("morph_offset", VertexAttribute::Morph),
    ];

    let module = parse_complete_module();
    let (members, _) = find_struct(&module, "TgVertexInput");
    assert_eq!(members.len(), attributes.len());
    for (member, (name, attribute)) in members.iter().zip(attributes) {
        let Some(Binding::Location { location, .. }) = member.binding else { panic!("`{name}` has no location") };
        assert_eq!(member.name.as_deref(), Some(name));
        assert_eq!(location, vertex_location(attribute), "{name}");
    }
}
