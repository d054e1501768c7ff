//! The contents of the uniform blocks. Each struct has the same fields and layout as its counterpart in
//! `shaders/uniforms.wesl`. Colors are linear, lengths are in meters, and directions are in world space.

use bytemuck::{Pod, Zeroable};
use throng::backend::{PageId, PlanReader, RowLayout, ViewPlan};
use throng::glam::{Mat3, Mat4, Vec2, Vec3, Vec4};
use throng::{Light, Map, Material, PropertyError, Shadows, ToneMapping};

/// A point light or a spot light, as an element of [`ViewUniform::lights`].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LightUniform {
    /// The position relative to the camera.
    pub position: Vec3,
    /// 1 / `Light::range`².
    pub inverse_range_squared: f32,
    /// The light's color times its intensity.
    pub intensity: Vec3,
    /// The cone attenuation is `cone_offset - dot(scaled_cone_axis, to_light)`, clamped to 0..=1 and squared. The
    /// offset is 1 for a point light.
    pub cone_offset: f32,
    /// The spot direction, divided by the difference between the cosines of the inner and outer angles. It is zero for
    /// a point light.
    pub scaled_cone_axis: Vec3,
    pub(crate) padding: u32,
}

impl LightUniform {
    /// `camera_position` is the high and the low part from `Camera::split_position`.
    fn new(light: &Light, camera_position: [Vec3; 2]) -> Self {
        let [position, intensity, cone_axis] = light.vectors(camera_position);
        Self {
            position: position.truncate(),
            inverse_range_squared: position.w,
            intensity: intensity.truncate(),
            cone_offset: intensity.w,
            scaled_cone_axis: cone_axis.truncate(),
            padding: 0,
        }
    }
}

/// The uniform block of a view: its camera, the scene's environment, its shadow cascades and its lights.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ViewUniform {
    /// Transforms a position relative to the camera to clip space.
    pub clip_from_relative: Mat4,
    /// The camera's position, rounded to `f32`.
    pub camera_position_high: Vec3,
    /// The wrapped time from `Scene::set_time`, in seconds.
    pub time: f32,
    /// The camera's position minus `camera_position_high`.
    pub camera_position_low: Vec3,
    /// The factor by which lit colors are multiplied before tone mapping.
    pub exposure: f32,
    /// The unit vector in which the camera points.
    pub camera_forward: Vec3,
    /// 1 for a perspective camera, and 0 for an orthographic camera, whose view direction is constant.
    pub perspective_weight: f32,
    /// The unit vector to the sun.
    pub direction_to_sun: Vec3,
    /// 1 to apply the Khronos PBR Neutral tone mapper, and otherwise 0.
    pub tone_mapping_enabled: u32,
    /// The sun's color times its intensity.
    pub sun_intensity: Vec3,
    /// The number of elements of `lights` that are in use.
    pub light_count: i32,
    /// The sky's color above the horizon.
    pub sky_above: Vec3,
    /// The distance from the camera at which fog begins.
    pub fog_start: f32,
    /// The sky's color below the horizon.
    pub sky_below: Vec3,
    /// The fog's extinction coefficient, per meter. 0 disables fog.
    pub fog_density: f32,
    /// The color that a surface approaches with distance.
    pub fog_color: Vec3,
    /// The value of `Scene::set_time` minus `time`, in seconds.
    pub time_offset: f32,
    /// The offset that is added to framebuffer coordinates for dithering. Picking renders one pixel of a view, and
    /// sets this to that pixel's coordinates. Otherwise it is zero.
    pub pixel_offset: Vec2,
    /// 1 / `Shadows::size`: the width of a shadow map texel in texture coordinates.
    pub inverse_shadow_map_size: f32,
    /// The view depth at which the last cascade ends.
    pub shadow_distance: f32,
    /// For each cascade, the view depth at which it ends. It is `f32::MAX` for an unused cascade.
    pub cascade_ends: Vec4,
    /// For each cascade, the width of a shadow map texel in meters.
    pub cascade_texel_sizes: Vec4,
    /// For each cascade, the transform from a position relative to the view's camera to the cascade's clip space.
    pub cascade_clip_from_relative: [Mat4; Shadows::MAX_CASCADES as usize],
    /// The lights that were selected for the view.
    pub lights: [LightUniform; Light::MAX_PER_VIEW],
}

impl ViewUniform {
    /// Returns the block of `view`, which must be one of the views of `plan`.
    pub fn new(plan: &PlanReader, view: &ViewPlan) -> Self {
        let camera = view.camera();
        let environment = plan.environment();
        let camera_position = camera.split_position();
        let [camera_position_high, camera_position_low] = camera_position;

        let mut uniform = Self {
            clip_from_relative: camera.clip_from_relative(),
            camera_position_high,
            camera_position_low,
            camera_forward: camera.forward(),
            perspective_weight: if camera.is_orthographic() { 0.0 } else { 1.0 },
            time: plan.time(),
            time_offset: plan.time_offset(),
            exposure: environment.exposure,
            tone_mapping_enabled: u32::from(environment.tone_mapping == ToneMapping::PbrNeutral),
            direction_to_sun: -environment.sun.direction.normalize(),
            sun_intensity: environment.sun.color.rgb() * environment.sun.intensity,
            sky_above: environment.sky.above.rgb(),
            sky_below: environment.sky.below.rgb(),
            light_count: view.lights().len() as i32,
            cascade_ends: Vec4::MAX,
            ..Self::zeroed()
        };

        if let Some(fog) = environment.fog {
            uniform.fog_start = fog.start;
            uniform.fog_density = fog.density;
            uniform.fog_color = fog.color.rgb();
        }

        if let Some(shadows) = view.shadows() {
            uniform.inverse_shadow_map_size = 1.0 / shadows.size as f32;
        }
        for (cascade_index, (cascade, _)) in view.cascades().enumerate() {
            uniform.cascade_clip_from_relative[cascade_index] = cascade.clip_from_viewer(camera);
            uniform.cascade_ends[cascade_index] = cascade.end_depth;
            uniform.cascade_texel_sizes[cascade_index] = cascade.texel_size;
            uniform.shadow_distance = cascade.end_depth;
        }

        for (light_uniform, light) in uniform.lights.iter_mut().zip(view.lights()) {
            *light_uniform = LightUniform::new(light, camera_position);
        }
        uniform
    }
}

/// The uniform block of a page. WebGL2 requires the size of a block to be a multiple of 16 bytes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct PageUniform {
    /// The page's index, which picking outputs.
    pub index: u32,
    pub(crate) padding_a: u32,
    pub(crate) padding_b: u32,
    pub(crate) padding_c: u32,
}

impl PageUniform {
    /// Returns the block of `page`.
    pub fn new(page: PageId) -> Self {
        Self { index: page.index() as u32, ..Self::zeroed() }
    }
}

/// The sampling parameters of one material map.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MapUniform {
    /// The first row of the UV transform: the map's u is its dot product with `(u, v, 1)`.
    pub u_from_uv: Vec3,
    /// The index of the texture's last layer, to which the `layer` property is clamped.
    pub max_layer: i32,
    /// The second row of the UV transform.
    pub v_from_uv: Vec3,
    pub padding: u32,
}

impl MapUniform {
    /// A map that the material lacks gets the identity transform.
    fn new(map: Option<Map>, plan: &PlanReader) -> Self {
        let transform = Mat3::from(map.map(|map| map.transform).unwrap_or_default());
        let texture_info = map.and_then(|map| plan.texture_info(map.texture));
        Self {
            u_from_uv: transform.row(0),
            max_layer: texture_info.map_or(0, |info| info.layer_count as i32 - 1),
            v_from_uv: transform.row(1),
            padding: 0,
        }
    }
}

/// The fixed-size start of a material's uniform block. The material's packed values follow it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MaterialUniform {
    pub base_color: Vec4,
    pub emissive: Vec3,
    /// The alpha below which a fragment is discarded, or 0 if the material has no cutoff.
    pub alpha_cutoff: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    /// The value of `PlanReader::max_alpha_test_level`, or -1 if that is `None`.
    pub max_alpha_test_level: i32,
    /// The address modes of the base color map, each a `Wrap` as an integer.
    pub base_color_wrap_u: u32,
    pub base_color_wrap_v: u32,
    /// The value of `PlanReader::max_filtered_alpha_level`.
    pub max_filtered_alpha_level: u32,
    pub maps: [MapUniform; Material::MAP_COUNT],
}

/// Returns the length of the `values` array in a material's block. WGSL has no empty arrays, so it is at least 1.
pub(crate) fn count_material_value_texels(value_layout: &RowLayout) -> u32 {
    value_layout.stride.div_ceil(4).max(1)
}

/// Returns the uniform block of `material`, whose textures belong to the scene of `plan`. The block's size depends
/// only on the material's [`MaterialKey`](crate::MaterialKey).
///
/// # Errors
///
/// Returns the [`PropertyError`] of [`RowLayout::pack`] if `material.values` is invalid. A scene rejects such a
/// material when it is added.
pub fn pack_material_uniform(material: &Material, plan: &PlanReader) -> Result<Vec<u8>, PropertyError> {
    let [wrap_u, wrap_v] = material.base_color_map.map(|map| map.sampler.wrap).unwrap_or_default();
    let uniform = MaterialUniform {
        base_color: material.base_color.into(),
        emissive: material.emissive,
        alpha_cutoff: material.alpha_cutoff.unwrap_or(0.0),
        metallic: material.metallic,
        roughness: material.roughness,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        max_alpha_test_level: plan.max_alpha_test_level(material).map_or(-1, |level| level as i32),
        maps: material.maps().map(|map| MapUniform::new(map, plan)),
        base_color_wrap_u: wrap_u as u32,
        base_color_wrap_v: wrap_v as u32,
        max_filtered_alpha_level: plan.max_filtered_alpha_level(material),
    };

    let (value_layout, mut value_words) = RowLayout::pack(&material.values)?;
    value_words.resize(4 * count_material_value_texels(&value_layout) as usize, 0);
    Ok([bytemuck::bytes_of(&uniform), bytemuck::cast_slice(&value_words)].concat())
}
