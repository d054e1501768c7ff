// Reads the tables that morphing and skinning use. `throng::backend::TableId` documents the contents of each table.

@if(STORAGE_BUFFERS) {
    @group(1) @binding(3) var<storage> tg_deform_offsets: array<vec4u>;

    fn tg_count_deform_offset_texels() -> u32 {
        return arrayLength(&tg_deform_offsets);
    }

    fn tg_load_deform_offset_texel(index: u32) -> vec4u {
        return tg_deform_offsets[index];
    }
}
@else {
    @group(1) @binding(3) var tg_deform_offsets: texture_2d<u32>;

    fn tg_count_deform_offset_texels() -> u32 {
        return textureDimensions(tg_deform_offsets).y * tg_table_width;
    }

    fn tg_load_deform_offset_texel(index: u32) -> vec4u {
        return textureLoad(tg_deform_offsets, tg_compute_texel_coordinates(index), 0);
    }
}

// All pages share the three tables of group 3. They are array textures once one of them exceeds the size of a single
// storage buffer or data texture.
@if(LAYERED_TABLES) {
    @group(3) @binding(0) var tg_palettes: texture_2d_array<u32>;
    @group(3) @binding(1) var tg_deform_data: texture_2d_array<u32>;
    @group(3) @binding(2) var tg_morph_deltas: texture_2d_array<u32>;

    // Returns the layer that holds the table texel `index`.
    fn tg_compute_layer_index(index: u32) -> u32 {
        return index / (tg_table_width * tg_table_layer_height);
    }

    // Returns the coordinates of the table texel `index` within its layer.
    fn tg_compute_layer_coordinates(index: u32) -> vec2u {
        return vec2u(index % tg_table_width, index / tg_table_width % tg_table_layer_height);
    }

    fn tg_load_palette_texel(index: u32) -> vec4u {
        return textureLoad(tg_palettes, tg_compute_layer_coordinates(index), tg_compute_layer_index(index), 0);
    }

    fn tg_load_deform_data_texel(index: u32) -> vec4u {
        return textureLoad(tg_deform_data, tg_compute_layer_coordinates(index), tg_compute_layer_index(index), 0);
    }

    fn tg_load_morph_texel(index: u32) -> vec4u {
        return textureLoad(tg_morph_deltas, tg_compute_layer_coordinates(index), tg_compute_layer_index(index), 0);
    }
}
@elif(STORAGE_BUFFERS) {
    @group(3) @binding(0) var<storage> tg_palettes: array<vec4u>;
    @group(3) @binding(1) var<storage> tg_deform_data: array<vec4u>;
    @group(3) @binding(2) var<storage> tg_morph_deltas: array<vec4u>;

    fn tg_load_palette_texel(index: u32) -> vec4u {
        return tg_palettes[index];
    }

    fn tg_load_morph_texel(index: u32) -> vec4u {
        return tg_morph_deltas[index];
    }
}
@else {
    @group(3) @binding(0) var tg_palettes: texture_2d<u32>;
    @group(3) @binding(1) var tg_deform_data: texture_2d<u32>;
    @group(3) @binding(2) var tg_morph_deltas: texture_2d<u32>;

    fn tg_load_palette_texel(index: u32) -> vec4u {
        return textureLoad(tg_palettes, tg_compute_texel_coordinates(index), 0);
    }

    fn tg_load_deform_data_texel(index: u32) -> vec4u {
        return textureLoad(tg_deform_data, tg_compute_texel_coordinates(index), 0);
    }

    fn tg_load_morph_texel(index: u32) -> vec4u {
        return textureLoad(tg_morph_deltas, tg_compute_texel_coordinates(index), 0);
    }
}

// Returns one row of a skin matrix. Each matrix is three consecutive rows.
fn tg_load_palette_row(index: u32) -> vec4f {
    return bitcast<vec4f>(tg_load_palette_texel(index));
}

// Returns the 32-bit word `word_index` of the deform data. A storage buffer can load the word without its texel.
fn tg_load_deform_data_word(word_index: u32) -> u32 {
    @if(STORAGE_BUFFERS && !LAYERED_TABLES) return tg_deform_data[word_index / 4u][word_index % 4u];
    @else return tg_load_deform_data_texel(word_index / 4u)[word_index % 4u];
}
