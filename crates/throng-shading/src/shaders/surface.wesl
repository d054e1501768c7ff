// Builds a fragment's `Surface` from the varyings, the material's factors and maps, and the object's properties.

// The normal of the visible face, without the normal map. It can need derivatives, which are undefined after `discard`
// in GLSL and SPIR-V, so `tg_evaluate_surface` stores it before anything discards.
@if(SHADOWS) var<private> tg_geometric_normal: vec3f;

@if(NORMAL_MAP) {
    // Returns `normal`, the geometric normal of the front face, perturbed by the normal map. `scale` multiplies the
    // x and y of the sampled normal.
    fn tg_apply_normal_map(in: TgVaryings, surface: Surface, normal: vec3f, scale: f32) -> vec3f {
        let uv = tg_compute_normal_uv(surface);
        var tangent: vec3f;
        var handedness: f32;

        @if(DERIVED_TANGENTS) {
            // The tangent is the derivative of the position with respect to u, solved from screen-space derivatives.
            let uv_dx = dpdx(uv);
            let uv_dy = dpdy(uv);
            let determinant = uv_dx.x * uv_dy.y - uv_dx.y * uv_dy.x;

            // If the face has no area in UV space, the determinant is only rounding error. The tangent is then zero,
            // and the face stays flat.
            let has_uv_area = abs(determinant) > 1e-14 + 1e-4 * length(uv_dx) * length(uv_dy);
            let orientation = select(0.0, sign(determinant), has_uv_area);
            let v_direction = tg_normalize(dpdy(in.position) * uv_dx.x - dpdx(in.position) * uv_dy.x) * orientation;
            tangent = tg_normalize(dpdx(in.position) * uv_dy.y - dpdy(in.position) * uv_dx.y) * orientation;

            // The bitangent opposes `v_direction`, because +Y is up in a normal map and v increases downward.
            handedness = -sign(dot(cross(normal, tangent), v_direction));
        }
        @if(VERTEX_TANGENTS) {
            // In a merged mesh, a vertex without a tangent has zero in w.
            if in.tangent.w != 0.0 {
                tangent = in.tangent.xyz;
                handedness = sign(in.tangent.w);
            }
        }

        // Gram-Schmidt orthogonalization makes the tangent perpendicular to the normal.
        tangent = tg_normalize(tangent - normal * dot(normal, tangent));
        let bitangent = cross(normal, tangent) * handedness;
        let map_normal = (sample_normal(uv).xyz * 2.0 - 1.0) * vec3f(scale, scale, 1.0);
        return tg_normalize(tangent * map_normal.x + bitangent * map_normal.y + normal * map_normal.z);
    }
}

// Returns the normal of the triangle, from screen-space derivatives of `position`. Its sign depends on the graphics
// API.
fn tg_compute_face_normal(position: vec3f) -> vec3f {
    return tg_normalize(cross(tg_normalize(dpdx(position)), tg_normalize(dpdy(position))));
}

// Returns the geometric normal of the front face: the vertex normal if there is one, and otherwise the triangle's.
// `view` points to the camera. `face_sign` is 1 if the front face is visible, and -1 if the back face is.
fn tg_compute_front_normal(in: TgVaryings, view: vec3f, face_sign: f32) -> vec3f {
    var normal: vec3f;
    @if(FLAT_NORMALS) {
        // The visible face points toward the camera, which determines the sign.
        let face_normal = tg_compute_face_normal(in.position);
        normal = face_normal * select(-face_sign, face_sign, dot(face_normal, view) >= 0.0);
    }
    @if(VERTEX_NORMALS) normal = select(normal, tg_normalize(in.normal), any(in.normal != vec3f(0.0)));
    return normal;
}

// Evaluates the material, including a custom `surface` function. It discards a fragment below the alpha cutoff.
fn tg_evaluate_surface(in: TgVaryings, front_facing: bool) -> Surface {
    var surface: Surface;
    surface.position = in.position;
    surface.world_position = in.position + tg_view.camera_position_low + tg_view.camera_position_high;
    surface.view = tg_normalize(mix(-tg_view.camera_forward, -in.position, tg_view.perspective_weight));
    surface.front_facing = front_facing;
    surface.time = tg_view.time;
    surface.time_offset = tg_view.time_offset;
    @if(VERTEX_UVS) {
        surface.uv0 = in.uv0_and_uv1.xy;
        surface.uv1 = in.uv0_and_uv1.zw;
    }

    // The object's built-in properties multiply the material's factors.
    surface.base_color = tg_material.base_color;
    var metallic = tg_material.metallic;
    var roughness = tg_material.roughness;
    var normal_scale = tg_material.normal_scale;
    var occlusion_strength = tg_material.occlusion_strength;
    var emissive = tg_material.emissive;
    var alpha_cutoff = tg_material.alpha_cutoff;
    @if(COLOR_FACTOR) surface.base_color *= in.color_factor;
    @if(INSTANCE_FACTORS) {
        metallic *= in.factors.x;
        roughness *= in.factors.y;
        normal_scale *= in.factors.z;
        occlusion_strength *= in.factors.w;
        emissive *= in.emissive_and_alpha_cutoff.rgb;
        alpha_cutoff *= in.emissive_and_alpha_cutoff.w;
    }

    @if(INSTANCE_LAYER) tg_array_layer = in.layer;
    let base_color_uv = tg_compute_base_color_uv(surface);
    var base_color_sample = sample_base_color(base_color_uv);
    @if(ALPHA_MASK) base_color_sample.a = tg_sample_mask_alpha(base_color_uv, base_color_sample.a);
    surface.base_color *= base_color_sample;

    @if(NEEDS_NORMAL) {
        let face_sign = select(-1.0, 1.0, front_facing);
        var normal = tg_compute_front_normal(in, surface.view, face_sign);
        @if(SHADOWS) tg_geometric_normal = normal * face_sign;
        @if(NORMAL_MAP) normal = tg_apply_normal_map(in, surface, normal, normal_scale);
        surface.normal = normal * face_sign;

        // As in glTF, metalness is in the blue channel, roughness in the green, and occlusion in the red.
        let metallic_roughness = sample_metallic_roughness(tg_compute_metallic_roughness_uv(surface));
        surface.metallic = metallic * metallic_roughness.b;
        surface.roughness = roughness * metallic_roughness.g;
        surface.occlusion = mix(1.0, sample_occlusion(tg_compute_occlusion_uv(surface)).r, occlusion_strength);
        surface.emissive = emissive * sample_emissive(tg_compute_emissive_uv(surface)).rgb;
    }

    @if(CUSTOM_SURFACE) {
        surface.local_position = in.local_position;
        surface.color = in.color;
        surface = tg_call_surface(surface, in.instance_id & tg_instance_row_mask);
        surface.normal = tg_normalize(surface.normal);
        if tg_is_discarded {
            discard;
        }
    }

    @if(ALPHA_CUTOFF) {
        if !tg_passes_alpha_test(surface.base_color.a, alpha_cutoff) {
            discard;
        }
    }
    return surface;
}
