// The fragment stage. Exactly one `OUTPUT_*` flag is set, and it selects the entry point.

// Discards a fragment that another instance of the same object draws: the instance for the opposite face of a
// double-sided transparent object, or the other level of detail in a cross-fade.
fn tg_discard_masked_fragment(in: TgVaryings, front_facing: bool) {
    @if(SPLIT_FACES) {
        if (in.instance_id & select(tg_instance_front_only, tg_instance_back_only, front_facing)) != 0u {
            discard;
        }
    }
    @if(LOD_FADE) {
        // The threshold, 0..63, is that of an 8x8 Bayer matrix: the low three bits of x ^ y and of y, reversed and
        // interleaved.
        let pixel = vec2u(in.clip_position.xy + tg_view.pixel_offset);
        let bits = vec2u(pixel.x ^ pixel.y, pixel.y);
        let reversed_bits = ((bits & vec2u(1u)) << vec2u(4u))
            | ((bits & vec2u(2u)) << vec2u(1u))
            | ((bits & vec2u(4u)) >> vec2u(2u));
        let threshold = reversed_bits.x * 2u + reversed_bits.y;

        // The level that fades in draws `fade` 128ths of the pixels, and the level that fades out draws the others.
        let fade = (in.instance_id >> tg_instance_fade_shift) & 127u;
        let is_fade_in_pixel = threshold * 2u < fade;
        let is_fade_out_level = (in.instance_id & tg_instance_fade_out) != 0u;
        if is_fade_in_pixel == is_fade_out_level {
            discard;
        }
    }
}

@if(OUTPUT_COLOR) {
    // Applies the sRGB transfer function to a linear color.
    fn tg_encode_srgb(linear_color: vec3f) -> vec3f {
        let color = saturate(linear_color);
        return select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3f(0.0031308));
    }

    // Applies lighting, exposure, tone mapping and fog. The result has premultiplied alpha in every blend mode.
    fn tg_shade_surface(in: TgVaryings, surface: Surface) -> vec4f {
        var color = surface.base_color.rgb;
        var alpha = saturate(surface.base_color.a);

        @if(LIT) {
            var sun_visibility = 1.0;
            @if(SHADOWS) {
                if (in.instance_id & tg_instance_no_shadow) == 0u {
                    sun_visibility = tg_sample_shadow(surface.position, tg_geometric_normal);
                }
            }
            color = tg_evaluate_lighting(surface, sun_visibility) * tg_view.exposure;
            if tg_view.tone_mapping_enabled != 0u {
                color = tg_apply_tone_mapping(color);
            }
        }
        @if(EMISSIVE_ONLY) color += surface.emissive;
        @if(OPAQUE) alpha = 1.0;

        @if(FOG) {
            if tg_view.fog_density > 0.0 {
                let transmittance = exp(-tg_view.fog_density * max(length(surface.position) - tg_view.fog_start, 0.0));
                @if(BLEND_OVER && PREMULTIPLIED) color = mix(tg_view.fog_color * alpha, color, transmittance);
                @elif(BLEND_OVER) color = mix(tg_view.fog_color, color, transmittance);
                // The destination already has fog, so additive and multiplicative blending only fade out.
                @else alpha *= transmittance;
            }
        }

        @if(ENCODE_SRGB) color = tg_encode_srgb(color);
        @if(!PREMULTIPLIED) color *= alpha;
        return vec4f(color, alpha);
    }

    @fragment
    fn tg_fragment_main(in: TgVaryings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
        let surface = tg_evaluate_surface(in, front_facing);
        tg_discard_masked_fragment(in, front_facing);
        return tg_shade_surface(in, surface);
    }
}

@if(OUTPUT_TINT) {
    // Outputs a gray level that is 1 for a triangle that faces the camera and 0.25 for one that is edge-on. The blend
    // constant supplies the hue.
    @fragment
    fn tg_fragment_main(in: TgVaryings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
        let face_normal = tg_compute_face_normal(in.position);
        let surface = tg_evaluate_surface(in, front_facing);
        tg_discard_masked_fragment(in, front_facing);

        var alpha = saturate(surface.base_color.a);
        @if(OPAQUE) alpha = 1.0;
        return vec4f(vec3f(0.25 + 0.75 * abs(dot(face_normal, surface.view))), 1.0) * alpha;
    }
}

@if(OUTPUT_PICK) {
    // Outputs 1 to mark a hit, the index of the object's page, and the object's row in that page.
    @fragment
    fn tg_fragment_main(in: TgVaryings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4u {
        let surface = tg_evaluate_surface(in, front_facing);
        tg_discard_masked_fragment(in, front_facing);

        // A fragment whose alpha rounds to zero is invisible, unless its color is premultiplied.
        @if(!OPAQUE && !PREMULTIPLIED) {
            if surface.base_color.a < 0.5 / 255.0 {
                discard;
            }
        }
        return vec4u(1u, tg_page.index, in.instance_id & tg_instance_row_mask, 0u);
    }
}

@if(OUTPUT_DEPTH) {
    // Outputs no color. It evaluates the surface only because that can discard the fragment.
    @fragment
    fn tg_fragment_main(in: TgVaryings, @builtin(front_facing) front_facing: bool) {
        let surface = tg_evaluate_surface(in, front_facing);
        tg_discard_masked_fragment(in, front_facing);

        @if(DITHERED_SHADOW) {
            // A 2x2 Bayer matrix keeps a fraction of the texels that is alpha rounded to a quarter. The shadow filter
            // weights the four cells equally at any position, so the pattern is invisible.
            let texel = vec2u(in.clip_position.xy) & vec2u(1u);
            let rank = (texel.x ^ texel.y) * 2u + texel.y;
            if surface.base_color.a < (f32(rank) + 0.5) / 4.0 {
                discard;
            }
        }
    }
}
