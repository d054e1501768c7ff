// The vertex stage: it deforms a vertex, transforms it to clip space, and outputs what the fragment stage reads.

// `bindings::vertex_location` in Rust gives the same locations.
struct TgVertexInput {
    // The object's row in its page, and flag bits. See `throng::backend::instance_bits`.
    @location(0) instance_id: u32,
    @location(1) position: vec3f,
    // The normal in octahedral encoding.
    @if(VERTEX_NORMALS) @location(2) normal: vec2f,
    // The tangent in xyz and the sign of the bitangent in w, as in glTF.
    @if(VERTEX_TANGENTS) @location(3) tangent: vec4f,
    @if(VERTEX_UV0) @location(4) uv0: vec2f,
    @if(VERTEX_UV1) @location(5) uv1: vec2f,
    @if(VERTEX_COLORS) @location(6) color: vec4f,
    @if(SKINNED) @location(7) joints0: vec4u,
    @if(SKINNED) @location(8) weights0: vec4f,
    @if(EIGHT_JOINTS) @location(9) joints1: vec4u,
    @if(EIGHT_JOINTS) @location(10) weights1: vec4f,
    // The texel of the vertex's first morph delta, or 0 if it has none.
    @if(MORPHED) @location(11) morph_offset: u32,
}

// A vertex in object space.
struct TgLocalVertex {
    position: vec3f,
    normal: vec3f,
    tangent: vec3f,
    // The sign of the bitangent.
    handedness: f32,
}

// Some locations hold several values, because a device supports few of them.
struct TgVaryings {
    @builtin(position) @invariant clip_position: vec4f,
    // The position relative to the camera.
    @if(FRAGMENT_STAGE) @location(0) position: vec3f,
    @if(FRAGMENT_STAGE && VERTEX_NORMALS) @location(1) normal: vec3f,
    // The tangent in xyz and the sign of the bitangent in w.
    @if(FRAGMENT_STAGE && VERTEX_TANGENTS) @location(2) tangent: vec4f,
    @if(FRAGMENT_STAGE && VERTEX_UVS) @location(3) uv0_and_uv1: vec4f,
    // The vertex color times the object's `base_color` property.
    @if(FRAGMENT_STAGE && COLOR_FACTOR) @location(4) color_factor: vec4f,
    @if(FRAGMENT_STAGE && NEEDS_INSTANCE_ID) @location(5) @interpolate(flat, either) instance_id: u32,
    // The object's `metallic`, `roughness`, `normal_scale` and `occlusion_strength` properties, in that order.
    @if(FRAGMENT_STAGE && INSTANCE_FACTORS) @location(6) @interpolate(flat, either) factors: vec4f,
    @if(FRAGMENT_STAGE && INSTANCE_FACTORS) @location(7) @interpolate(flat, either) emissive_and_alpha_cutoff: vec4f,
    @if(FRAGMENT_STAGE && INSTANCE_LAYER) @location(8) @interpolate(flat, either) layer: i32,
    @if(FRAGMENT_STAGE && CUSTOM_SURFACE) @location(9) local_position: vec3f,
    @if(FRAGMENT_STAGE && CUSTOM_SURFACE) @location(10) color: vec4f,
}

// Decodes the attributes of a vertex of the object in `row`, and applies morph targets and skinning.
fn tg_compute_local_vertex(in: TgVertexInput, row: u32) -> TgLocalVertex {
    var local: TgLocalVertex;
    local.position = in.position;
    @if(VERTEX_NORMALS) local.normal = tg_normalize(tg_decode_octahedral(in.normal));
    @if(VERTEX_TANGENTS) {
        local.tangent = in.tangent.xyz;
        local.handedness = in.tangent.w;
    }

    @if(DEFORMED) local = tg_deform_vertex(in, row, local);

    @if(VERTEX_NORMALS && MIXED_ATTRIBUTES) {
        // In a merged mesh, (-1, -1) marks a vertex without a normal. Morph targets must not give it one.
        if all(in.normal == vec2f(-1.0)) {
            local.normal = vec3f(0.0);
        }
    }
    return local;
}

@vertex
fn tg_vertex_main(in: TgVertexInput) -> TgVaryings {
    let row = in.instance_id & tg_instance_row_mask;
    let local = tg_compute_local_vertex(in, row);

    // An object-to-world transform is 12 floats in three texels: three columns, and then the translation.
    let texel0 = bitcast<vec4f>(tg_load_transform_texel(row * 3u));
    let texel1 = bitcast<vec4f>(tg_load_transform_texel(row * 3u + 1u));
    let texel2 = bitcast<vec4f>(tg_load_transform_texel(row * 3u + 2u));
    var vertex: Vertex;
    vertex.axes = mat3x3f(texel0.xyz, vec3f(texel0.w, texel1.xy), vec3f(texel1.zw, texel2.x));
    vertex.origin = texel2.yzw;

    // Subtracting the high part of the camera's position first cancels the large magnitudes, which keeps precision far
    // from the origin. The `min` prevents a compiler from reassociating the two subtractions.
    let relative_origin = min(vertex.origin - tg_view.camera_position_high, vec3f(3e38)) - tg_view.camera_position_low;
    vertex.local_position = local.position;
    vertex.position = vertex.axes * vertex.local_position + relative_origin;
    @if(TRANSLATION_LOW) vertex.position += tg_load_translation_low(row);
    vertex.world_position = vertex.axes * vertex.local_position + vertex.origin;

    vertex.color = vec4f(1.0);
    vertex.time = tg_view.time;
    vertex.time_offset = tg_view.time_offset;
    @if(VERTEX_NORMALS) {
        let world_normal = tg_transform_normal(vertex.axes, local.normal);
        vertex.normal = world_normal.normal;
    }
    @if(VERTEX_UV0) vertex.uv0 = in.uv0;
    @if(VERTEX_UV1) vertex.uv1 = in.uv1;
    @if(VERTEX_COLORS) vertex.color = in.color;

    @if(CUSTOM_DISPLACE) vertex.position += tg_call_displace(vertex, row);

    var out: TgVaryings;
    out.clip_position = tg_view.clip_from_relative * vec4f(vertex.position, 1.0);
    @if(FRAGMENT_STAGE) {
        out.position = vertex.position;
        @if(VERTEX_NORMALS) out.normal = vertex.normal;
        @if(VERTEX_TANGENTS) {
            out.tangent = vec4f(tg_normalize(vertex.axes * local.tangent), local.handedness * world_normal.handedness);
        }
        @if(VERTEX_UVS) out.uv0_and_uv1 = vec4f(vertex.uv0, vertex.uv1);
        @if(COLOR_FACTOR) out.color_factor = vertex.color * tg_load_base_color(row);
        @if(NEEDS_INSTANCE_ID) out.instance_id = in.instance_id;
        @if(INSTANCE_FACTORS) {
            out.factors = vec4f(
                tg_load_metallic(row),
                tg_load_roughness(row),
                tg_load_normal_scale(row),
                tg_load_occlusion_strength(row),
            );
            out.emissive_and_alpha_cutoff = vec4f(tg_load_emissive(row), tg_load_alpha_cutoff(row));
        }
        @if(INSTANCE_LAYER) out.layer = tg_load_layer(row);
        @if(CUSTOM_SURFACE) {
            out.local_position = vertex.local_position;
            out.color = vertex.color;
        }
    }
    return out;
}
