// The bindings and sampling functions of one material map. A shader holds one copy of this file for each map, with
// `MAPNAME` in identifiers replaced by the map's name, such as `base_color`.

@if(MAP_BOUND) {
    @if(MAP_ARRAY) @group(2) @binding(tg_MAPNAME_texture_binding) var tg_MAPNAME_texture: texture_2d_array<f32>;
    @else @group(2) @binding(tg_MAPNAME_texture_binding) var tg_MAPNAME_texture: texture_2d<f32>;
    @group(2) @binding(tg_MAPNAME_sampler_binding) var tg_MAPNAME_sampler: sampler;
}

@if(MAP_ARRAY) {
    // Returns the object's `layer` property, clamped to the layers of the map's texture.
    fn tg_select_MAPNAME_layer() -> i32 {
        return clamp(tg_array_layer, 0, tg_material.maps[tg_MAPNAME_map_index].max_layer);
    }
}

// Samples the map at `uv`, or returns white if the material lacks the map. Custom materials can call this function.
fn sample_MAPNAME(uv: vec2f) -> vec4f {
    @if(!MAP_BOUND) {
        return vec4f(1.0);
    }
    @elif(MAP_ARRAY) {
        return textureSample(tg_MAPNAME_texture, tg_MAPNAME_sampler, uv, tg_select_MAPNAME_layer());
    }
    @else {
        return textureSample(tg_MAPNAME_texture, tg_MAPNAME_sampler, uv);
    }
}

@if(MAP_BOUND) {
    // Returns one texel of the mip level `level` of the map, without filtering.
    fn tg_load_MAPNAME_texel(texel: vec2i, level: i32) -> vec4f {
        @if(MAP_ARRAY) return textureLoad(tg_MAPNAME_texture, texel, tg_select_MAPNAME_layer(), level);
        @else return textureLoad(tg_MAPNAME_texture, texel, level);
    }
}

// Returns the map's texture coordinates: its UV set, transformed by its UV transform.
fn tg_compute_MAPNAME_uv(surface: Surface) -> vec2f {
    @if(MAP_UV1) let uv = vec3f(surface.uv1, 1.0);
    @else let uv = vec3f(surface.uv0, 1.0);
    return vec2f(
        dot(tg_material.maps[tg_MAPNAME_map_index].u_from_uv, uv),
        dot(tg_material.maps[tg_MAPNAME_map_index].v_from_uv, uv),
    );
}
