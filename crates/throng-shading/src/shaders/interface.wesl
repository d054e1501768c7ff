// The structs that a custom material receives. These and the `sample_*` functions are the only global names in
// Throng's shaders that do not start with `tg_` or `Tg`.

// True if a custom material has discarded the fragment. See `compile/portability.rs`.
var<private> tg_is_discarded: bool;

// The input of a custom material's `displace` function. Directions are in world space, and lengths are in meters.
struct Vertex {
    // The position in object space, after morphing and skinning.
    local_position: vec3f,
    // The position relative to the camera, which stays precise far from the world's origin.
    position: vec3f,
    world_position: vec3f,
    // The unit normal, or zero if the mesh has no normals.
    normal: vec3f,
    uv0: vec2f,
    uv1: vec2f,
    // The vertex color, or white if the mesh has no colors.
    color: vec4f,
    // The object's translation in world space.
    origin: vec3f,
    // The object's rotation and scale: the linear part of its object-to-world transform.
    axes: mat3x3f,
    // The time from `Scene::set_time` in seconds, modulo 14,200 so that it stays precise.
    time: f32,
    // The time from `Scene::set_time` minus `time`.
    time_offset: f32,
}

// The input and the result of a custom material's `surface` function.
struct Surface {
    // Lighting reads the next six fields. The material's factors and maps are already applied to them.
    base_color: vec4f,
    metallic: f32,
    roughness: f32,
    emissive: vec3f,
    occlusion: f32,
    normal: vec3f,

    // The remaining fields are inputs only. Those that `Vertex` also has mean the same there.
    local_position: vec3f,
    position: vec3f,
    world_position: vec3f,
    // The unit vector from the surface to the camera.
    view: vec3f,
    uv0: vec2f,
    uv1: vec2f,
    color: vec4f,
    front_facing: bool,
    time: f32,
    time_offset: f32,
}
