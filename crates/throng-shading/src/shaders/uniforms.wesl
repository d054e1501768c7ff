// The uniform blocks. `uniforms.rs` has a Rust struct with the same fields for each, and documents their values.
//
// Each `vec3f` is followed by a scalar and each struct is a multiple of 16 bytes, so the layout is the same under
// GLSL's std140 rules and is valid on WebGL2.

struct TgLight {
    position: vec3f,
    inverse_range_squared: f32,
    intensity: vec3f,
    cone_offset: f32,
    scaled_cone_axis: vec3f,
    padding: u32,
}

struct TgView {
    clip_from_relative: mat4x4f,
    camera_position_high: vec3f,
    time: f32,
    camera_position_low: vec3f,
    exposure: f32,
    camera_forward: vec3f,
    perspective_weight: f32,
    direction_to_sun: vec3f,
    tone_mapping_enabled: u32,
    sun_intensity: vec3f,
    light_count: i32,
    sky_above: vec3f,
    fog_start: f32,
    sky_below: vec3f,
    fog_density: f32,
    fog_color: vec3f,
    time_offset: f32,
    pixel_offset: vec2f,
    inverse_shadow_map_size: f32,
    shadow_distance: f32,
    cascade_ends: vec4f,
    cascade_texel_sizes: vec4f,
    cascade_clip_from_relative: array<mat4x4f, tg_max_cascades>,
    lights: array<TgLight, tg_max_lights>,
}

struct TgMap {
    u_from_uv: vec3f,
    max_layer: i32,
    v_from_uv: vec3f,
    padding: u32,
}

struct TgMaterial {
    base_color: vec4f,
    emissive: vec3f,
    alpha_cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    max_alpha_test_level: i32,
    base_color_wrap_u: u32,
    base_color_wrap_v: u32,
    max_filtered_alpha_level: u32,
    maps: array<TgMap, tg_map_count>,
    // The packed `Material::values`, which a custom material reads.
    values: array<vec4u, tg_material_value_texel_count>,
}

struct TgPage {
    index: u32,
    padding_a: u32,
    padding_b: u32,
    padding_c: u32,
}

@group(0) @binding(0) var<uniform> tg_view: TgView;
@group(1) @binding(2) var<uniform> tg_page: TgPage;
@group(2) @binding(0) var<uniform> tg_material: TgMaterial;
