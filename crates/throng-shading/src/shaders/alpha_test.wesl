// The alpha test, and the alpha that it reads from a minified base color map.

@if(ALPHA_CUTOFF) {
    // Returns true if `alpha` is at least `cutoff`. The tolerance covers the rounding errors of interpolation and of
    // 16-bit vertex colors, and is never so large that an alpha of 0 passes.
    fn tg_passes_alpha_test(alpha: f32, cutoff: f32) -> bool {
        return alpha >= cutoff - min(3e-5, 0.5 * cutoff);
    }
}

@if(ALPHA_MASK) {
    // Returns two pseudorandom numbers from 0 to 1 for the texel `cell` of a mip level.
    fn tg_hash_cell(cell: vec2f) -> vec2f {
        let coordinates = bitcast<vec2u>(vec2i(cell));
        var bits = coordinates.x * 0x9e3779b1u + coordinates.y * 0x7feb352du;
        bits = (bits ^ (bits >> 16u)) * 0x21f0aaadu;
        bits = (bits ^ (bits >> 15u)) * 0x735a2d97u;
        return vec2f(f32(bits >> 20u), f32((bits >> 8u) & 4095u)) / 4096.0;
    }

    // Applies the address mode `wrap`, which is a `throng::Wrap` as an integer, on an axis of `size` texels.
    fn tg_wrap_texel_index(index: f32, size: f32, wrap: u32) -> i32 {
        const mirror_mode = 1u;
        const clamp_mode = 2u;
        let tile = floor((index + 0.5) / size);
        var wrapped = select(index - tile * size, index, wrap == clamp_mode);
        if wrap == mirror_mode && (i32(tile) & 1) != 0 {
            wrapped = size - 1.0 - wrapped;
        }
        return i32(clamp(wrapped, 0.0, size - 1.0));
    }

    // Returns the alpha of the base color map at `uv` for the alpha test. `filtered_alpha` is the ordinary sample.
    //
    // A mean of many texels makes thin shapes vanish or grow, depending on the cutoff. Under minification, this function
    // instead reads one texel, which passes any cutoff with the same probability as the texels of level 0 that the pixel
    // covers. The choice is fixed in texture space, so it moves with the surface.
    fn tg_sample_mask_alpha(uv: vec2f, filtered_alpha: f32) -> f32 {
        let base_size = textureDimensions(tg_base_color_texture);
        let step_x = length(dpdx(uv) * vec2f(base_size));
        let step_y = length(dpdy(uv) * vec2f(base_size));

        // A cell is at most one pixel wide, except at a grazing angle, where it is up to four.
        let cell_width = max(min(step_x, step_y), 0.25 * max(step_x, step_y));
        let max_level = tg_material.max_alpha_test_level;
        if max_level < 0 || cell_width <= f32(1u << tg_material.max_filtered_alpha_level) {
            return filtered_alpha;
        }
        let cell_level = u32(clamp(log2(cell_width), 0.0, 24.0));

        // A cell is one texel, unless its level is above `max_level`. It then selects one of the texels that it covers.
        let level = min(cell_level, u32(max_level));
        let level_size = vec2f(max(base_size >> vec2u(level), vec2u(1u)));
        let texels_per_cell = f32(1u << (cell_level - level));
        let cell = floor(uv * level_size / texels_per_cell);
        let texel = cell * texels_per_cell + floor(tg_hash_cell(cell) * texels_per_cell);

        // The texel is loaded and not sampled, because some drivers blur an anisotropic sample even at an explicit level.
        let x = tg_wrap_texel_index(texel.x, level_size.x, tg_material.base_color_wrap_u);
        let y = tg_wrap_texel_index(texel.y, level_size.y, tg_material.base_color_wrap_v);
        return tg_load_base_color_texel(vec2i(x, y), i32(level)).a;
    }
}
