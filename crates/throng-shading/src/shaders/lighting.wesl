// Lights a surface with the sun, a two-color sky and punctual lights. The BRDF is the metallic-roughness model of the
// glTF 2.0 specification, appendix B.

const tg_pi = 3.14159265;
// The reflectance of a dielectric at normal incidence.
const tg_dielectric_f0 = 0.04;

fn tg_pow5(x: f32) -> f32 {
    let square = x * x;
    return square * square * x;
}

// Returns the BRDF times the cosine of the angle of incidence. `to_light` is the unit vector to the light.
fn tg_evaluate_brdf(surface: Surface, to_light: vec3f) -> vec3f {
    let half_vector = tg_normalize(to_light + surface.view);
    let n_dot_l = saturate(dot(surface.normal, to_light));
    let n_dot_v = clamp(dot(surface.normal, surface.view), 1e-4, 1.0);
    let n_dot_h = saturate(dot(surface.normal, half_vector));

    // The minimum keeps the highlight of a punctual light on a smooth surface from shrinking to a point.
    let alpha = max(surface.roughness * surface.roughness, 0.002);
    let alpha_squared = alpha * alpha;

    // The specular term is the GGX distribution times the separable Smith visibility function.
    let denominator = n_dot_h * n_dot_h * (alpha_squared - 1.0) + 1.0;
    let distribution = alpha_squared / (tg_pi * denominator * denominator);
    let light_term = n_dot_l + sqrt(alpha_squared + (1.0 - alpha_squared) * n_dot_l * n_dot_l);
    let view_term = n_dot_v + sqrt(alpha_squared + (1.0 - alpha_squared) * n_dot_v * n_dot_v);
    let visibility = 1.0 / (light_term * view_term);
    let specular = vec3f(distribution * visibility);

    // Schlick's approximation of the Fresnel term raises the reflectance to 1 at grazing angles.
    let fresnel_weight = tg_pow5(1.0 - saturate(dot(surface.view, half_vector)));
    let dielectric = mix(surface.base_color.rgb / tg_pi, specular, mix(tg_dielectric_f0, 1.0, fresnel_weight));
    let metal = specular * mix(surface.base_color.rgb, vec3f(1.0), fresnel_weight);
    return mix(dielectric, metal, surface.metallic) * n_dot_l;
}

// Returns the light that a surface reflects from the sky, which has one color above the horizon and one below.
fn tg_evaluate_sky_light(surface: Surface) -> vec3f {
    let diffuse = mix(tg_view.sky_below, tg_view.sky_above, surface.normal.y * 0.5 + 0.5);

    // Roughness bends the reflection vector toward the normal, and widens the transition at the horizon.
    let mirror_y = reflect(-surface.view, surface.normal).y;
    let reflection_y = mix(mirror_y, surface.normal.y, surface.roughness * surface.roughness);
    let above_weight = saturate(reflection_y * 0.5 / max(surface.roughness, 0.05) + 0.5);
    let specular = mix(tg_view.sky_below, tg_view.sky_above, above_weight);

    let f0 = mix(vec3f(tg_dielectric_f0), surface.base_color.rgb, surface.metallic);
    let f90 = max(vec3f(1.0 - surface.roughness), f0);
    let fresnel = mix(f0, f90, tg_pow5(1.0 - saturate(dot(surface.normal, surface.view))));
    return diffuse * surface.base_color.rgb * (1.0 - surface.metallic) * (1.0 - fresnel) + specular * fresnel;
}

// Returns the light that a surface reflects from the point or spot light `index` of the view.
fn tg_evaluate_punctual_light(surface: Surface, index: i32) -> vec3f {
    // Each field is read separately, because some Adreno drivers copy a struct out of a uniform array incorrectly.
    let offset = tg_view.lights[index].position - surface.position;
    let distance_squared = max(dot(offset, offset), 1e-4);
    let to_light = offset * inverseSqrt(distance_squared);

    // These are the range and cone attenuations that KHR_lights_punctual recommends.
    let range_fraction_squared = distance_squared * tg_view.lights[index].inverse_range_squared;
    let range_window = saturate(1.0 - range_fraction_squared * range_fraction_squared);
    let cone = saturate(tg_view.lights[index].cone_offset - dot(tg_view.lights[index].scaled_cone_axis, to_light));
    let attenuation = range_window * cone * cone / distance_squared;
    return tg_evaluate_brdf(surface, to_light) * tg_view.lights[index].intensity * attenuation;
}

// Returns the emitted and reflected light, before exposure. `sun_visibility` is 0 in shadow and 1 in full sunlight.
fn tg_evaluate_lighting(unclamped_surface: Surface, sun_visibility: f32) -> vec3f {
    var surface = unclamped_surface;
    surface.metallic = saturate(surface.metallic);
    surface.roughness = saturate(surface.roughness);

    var color = surface.emissive
        + tg_evaluate_sky_light(surface) * surface.occlusion
        + tg_evaluate_brdf(surface, tg_view.direction_to_sun) * tg_view.sun_intensity * sun_visibility;
    for (var light_index = 0; light_index < tg_view.light_count; light_index++) {
        color += tg_evaluate_punctual_light(surface, light_index);
    }
    return color;
}

// Applies the Khronos PBR Neutral tone mapper, following the equations of its specification.
fn tg_apply_tone_mapping(color: vec3f) -> vec3f {
    const f0 = tg_dielectric_f0;
    const compression_start = 0.8 - f0;
    const desaturation = 0.15;

    // Subtracting the Fresnel reflection makes a lit dielectric show its base color.
    let min_channel = min(color.r, min(color.g, color.b));
    let offset = select(f0, min_channel - min_channel * min_channel / (4.0 * f0), min_channel <= 2.0 * f0);
    let shifted = color - offset;
    let peak = max(shifted.r, max(shifted.g, shifted.b));
    if peak <= compression_start {
        return shifted;
    }

    // Brighter colors are compressed to below 1, and desaturated toward white.
    let new_peak = 1.0 - (1.0 - compression_start) * (1.0 - compression_start) / (peak + 1.0 - 2.0 * compression_start);
    return mix(vec3f(new_peak), shifted * (new_peak / peak), 1.0 / (desaturation * (peak - new_peak) + 1.0));
}
