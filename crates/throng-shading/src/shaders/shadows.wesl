// Samples the sun's cascaded shadow maps.

@if(SHADOWS) {
    @group(0) @binding(1) var tg_shadow_maps: texture_depth_2d_array;
    @group(0) @binding(2) var tg_shadow_sampler: sampler_comparison;

    // Returns the bilinearly filtered result of comparing `depth` with the shadow map of `cascade` at `uv`.
    fn tg_compare_shadow_depth(uv: vec2f, cascade: i32, depth: f32) -> f32 {
        return textureSampleCompareLevel(tg_shadow_maps, tg_shadow_sampler, uv, cascade, depth);
    }

    // Returns the fraction of sunlight, from 0 to 1, that reaches `position`, which is relative to the camera. `normal`
    // is the geometric normal, without the normal map.
    fn tg_sample_shadow(position: vec3f, normal: vec3f) -> f32 {
        // Shadows fade out over the last tenth of the shadow distance.
        let view_depth = dot(position, tg_view.camera_forward);
        let shadow_strength = saturate((tg_view.shadow_distance - view_depth) / (0.1 * tg_view.shadow_distance));
        if shadow_strength == 0.0 {
            return 1.0;
        }

        // The cascade's index is the number of cascades that end before `view_depth`.
        let cascade = i32(dot(vec3f(vec3f(view_depth) > tg_view.cascade_ends.xyz), vec3f(1.0)));

        // A normal offset of the filter's radius, plus half a texel toward the sun, prevents shadow acne.
        let sin_sun_angle = length(cross(normal, tg_view.direction_to_sun));
        let bias_in_texels = normal * 1.5 * sin_sun_angle + tg_view.direction_to_sun * 0.5;
        let biased_position = position + bias_in_texels * tg_view.cascade_texel_sizes[cascade];
        let clip = tg_view.cascade_clip_from_relative[cascade] * vec4f(biased_position, 1.0);
        let uv = clip.xy * vec2f(0.5, -0.5) + 0.5;

        // Percentage-closer filtering: four bilinear samples cover 3x3 texels.
        let half_texel = 0.5 * tg_view.inverse_shadow_map_size;
        let visibility_sum = tg_compare_shadow_depth(uv + vec2f(-half_texel, -half_texel), cascade, clip.z)
            + tg_compare_shadow_depth(uv + vec2f(half_texel, -half_texel), cascade, clip.z)
            + tg_compare_shadow_depth(uv + vec2f(-half_texel, half_texel), cascade, clip.z)
            + tg_compare_shadow_depth(uv + vec2f(half_texel, half_texel), cascade, clip.z);
        return mix(1.0, visibility_sum / 4.0, shadow_strength);
    }
}
