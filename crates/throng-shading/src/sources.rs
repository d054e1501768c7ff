//! Embeds the shader files in the binary.

use throng::Material;

/// The files that every permutation includes.
pub(crate) const COMMON_SOURCES: &[&str] = &[
    include_str!("shaders/interface.wesl"),
    include_str!("shaders/uniforms.wesl"),
    include_str!("shaders/page_tables.wesl"),
    include_str!("shaders/math.wesl"),
    include_str!("shaders/vertex.wesl"),
];

/// The files that a permutation includes if its mesh is skinned or has morph targets.
pub(crate) const DEFORM_SOURCES: &[&str] =
    &[include_str!("shaders/deform_tables.wesl"), include_str!("shaders/deform.wesl")];

/// The files that a permutation includes if it has a fragment stage.
pub(crate) const FRAGMENT_SOURCES: &[&str] = &[
    include_str!("shaders/alpha_test.wesl"),
    include_str!("shaders/surface.wesl"),
    include_str!("shaders/shadows.wesl"),
    include_str!("shaders/lighting.wesl"),
    include_str!("shaders/fragment.wesl"),
];

/// The file that every permutation includes once for each of [`MAP_NAMES`].
pub(crate) const MAP_TEMPLATE: &str = include_str!("shaders/map.wesl");

/// The text in the identifiers of [`MAP_TEMPLATE`] that a map's name replaces.
pub(crate) const MAP_NAME_PLACEHOLDER: &str = "MAPNAME";

/// The name of each map in WGSL identifiers, in the order of `Material::maps`.
pub(crate) const MAP_NAMES: [&str; Material::MAP_COUNT] =
    ["base_color", "metallic_roughness", "normal", "occlusion", "emissive"];

/// A compute shader that writes changed texels into a table's storage buffer.
///
/// Group 0 has the updates: a `u32` count, and then for each texel its index and its four words. Group 1 has the table.
pub const SCATTER_COMPUTE_WGSL: &str = include_str!("shaders/scatter_compute.wgsl");

/// The number of texels that one workgroup of [`SCATTER_COMPUTE_WGSL`] writes.
pub const SCATTER_WORKGROUP_SIZE: u32 = 64;

/// A vertex and a fragment shader that write changed texels into a table's data texture, as a point list.
///
/// Location 0 is the center of the destination texel in texture coordinates, and location 1 is its four words.
pub const SCATTER_POINTS_WGSL: &str = include_str!("shaders/scatter_points.wgsl");

/// Iterates over every file that any permutation can include.
pub(crate) fn iter_permutation_sources() -> impl Iterator<Item = &'static str> {
    [COMMON_SOURCES, DEFORM_SOURCES, FRAGMENT_SOURCES, &[MAP_TEMPLATE]].into_iter().flatten().copied()
}
