// Reads an object's transform and property values from the tables of its page. A table is an array of `vec4u` texels,
// in a storage buffer or in a data texture that is `tg_table_width` texels wide. `throng::backend::TableId` documents
// the contents of each table.

@if(STORAGE_BUFFERS) {
    @group(1) @binding(0) var<storage> tg_transforms: array<vec4u>;
    @group(1) @binding(1) var<storage> tg_properties: array<vec4u>;

    fn tg_load_transform_texel(index: u32) -> vec4u {
        return tg_transforms[index];
    }

    fn tg_load_property_texel(index: u32) -> vec4u {
        return tg_properties[index];
    }
}
@else {
    @group(1) @binding(0) var tg_transforms: texture_2d<u32>;
    @group(1) @binding(1) var tg_properties: texture_2d<u32>;

    // Returns the coordinates of the table texel `index` in a data texture.
    fn tg_compute_texel_coordinates(index: u32) -> vec2u {
        return vec2u(index % tg_table_width, index / tg_table_width);
    }

    fn tg_load_transform_texel(index: u32) -> vec4u {
        return textureLoad(tg_transforms, tg_compute_texel_coordinates(index), 0);
    }

    fn tg_load_property_texel(index: u32) -> vec4u {
        return textureLoad(tg_properties, tg_compute_texel_coordinates(index), 0);
    }
}

// `tg_load_translation_low` returns the rounding error of the `f32` translation of the object in `row`. The table ends
// at the last object that has such an error, so a row past its end reads as zero.
@if(TRANSLATION_LOW && STORAGE_BUFFERS) {
    @group(1) @binding(4) var<storage> tg_translation_low: array<vec4u>;

    fn tg_load_translation_low(row: u32) -> vec3f {
        let texel_count = arrayLength(&tg_translation_low);
        let texel = tg_translation_low[min(row, texel_count - 1u)];
        return select(vec3f(0.0), bitcast<vec3f>(texel.xyz), row < texel_count);
    }
}
@elif(TRANSLATION_LOW) {
    @group(1) @binding(4) var tg_translation_low: texture_2d<u32>;

    fn tg_load_translation_low(row: u32) -> vec3f {
        let texel_count = textureDimensions(tg_translation_low).y * tg_table_width;
        let texel = textureLoad(tg_translation_low, tg_compute_texel_coordinates(min(row, texel_count - 1u)), 0);
        return select(vec3f(0.0), bitcast<vec3f>(texel.xyz), row < texel_count);
    }
}

// Returns texel `texel_index` of the property values of the object in `row`. A row is `tg_row_stride` words long. Rows
// of one or two words share a texel, so their words are moved to the first components of the result.
fn tg_load_property_row(row: u32, texel_index: u32) -> vec4u {
    let words = tg_load_property_texel(row * tg_row_stride / 4u + texel_index);
    if tg_row_stride == 1u {
        return vec4u(words[row % 4u]);
    } else if tg_row_stride == 2u {
        return select(words, words.zwxy, row % 2u == 1u);
    }
    return words;
}

// The layer that the current fragment samples in array textures. It comes from the object's `layer` property.
var<private> tg_array_layer: i32;
