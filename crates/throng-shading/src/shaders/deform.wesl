// Applies morph targets and linear blend skinning to a vertex.

// The location of one object's data in the shared tables. An offset of 0 means that the object has no such data.
struct TgDeformOffsets {
    // The index of the first skin matrix of the object's skeleton.
    palette: u32,
    // A word of the deform data. The palette index of each joint of the object's skin starts here, and the object's
    // morph weights precede it in reverse order.
    data: u32,
}

// A skin matrix, or a weighted sum of them. Each `vec4f` is a row, so a position multiplies it from the left.
alias TgSkinMatrix = mat3x4f;

// Returns the skin matrix of `joint`, an index into the object's skin, times `weight`.
fn tg_load_weighted_skin_matrix(offsets: TgDeformOffsets, joint: u32, weight: f32) -> TgSkinMatrix {
    let first_row = 3u * (offsets.palette + tg_load_deform_data_word(offsets.data + joint));
    return TgSkinMatrix(
        tg_load_palette_row(first_row),
        tg_load_palette_row(first_row + 1u),
        tg_load_palette_row(first_row + 2u),
    ) * weight;
}

// Returns the weighted sum of four joints' skin matrices. `weights` is in descending order, so a zero ends the sum.
fn tg_blend_skin_matrices(offsets: TgDeformOffsets, joints: vec4u, weights: vec4f) -> TgSkinMatrix {
    var sum = tg_load_weighted_skin_matrix(offsets, joints.x, weights.x);
    if weights.y > 0.0 {
        sum += tg_load_weighted_skin_matrix(offsets, joints.y, weights.y);
        if weights.z > 0.0 {
            sum += tg_load_weighted_skin_matrix(offsets, joints.z, weights.z);
            sum += tg_load_weighted_skin_matrix(offsets, joints.w, weights.w);
        }
    }
    return sum;
}

// Decodes the half float in the low 16 bits of each component. WebGL2 devices may lack `unpack2x16float`. Morph deltas
// are finite, so infinity and NaN are not handled.
fn tg_decode_half_floats(bits: vec3u) -> vec3f {
    // Shifting by 13 aligns the mantissa with that of an `f32`, and 112 is the difference of the exponent biases.
    let normal_magnitude = bitcast<vec3f>(((bits & vec3u(0x7fffu)) << vec3u(13u)) + vec3u(112u << 23u));
    // With an exponent of zero, the value is the mantissa times 2^-24.
    let subnormal_magnitude = vec3f(bits & vec3u(0x3ffu)) / 16777216.0;
    let magnitude = select(normal_magnitude, subnormal_magnitude, (bits & vec3u(0x7c00u)) == vec3u(0u));
    return select(magnitude, -magnitude, (bits & vec3u(0x8000u)) != vec3u(0u));
}

@if(MORPHED) {
    // Adds the weighted morph deltas of a vertex, which start at texel `morph_offset`. A delta is two texels:
    //
    //   texel 0: the position in xyz; w is the vertex's delta count << 16 | the morph target's index
    //   texel 1: in each of xyz, the tangent << 16 | the normal, as half floats
    fn tg_apply_morph_targets(morph_offset: u32, offsets: TgDeformOffsets, input: TgLocalVertex) -> TgLocalVertex {
        var vertex = input;
        // The count is 1 until the first delta gives the actual count.
        var delta_count = u32(morph_offset != 0u && offsets.data != 0u);
        for (var delta_index = 0u; delta_index < delta_count; delta_index++) {
            let position_texel = tg_load_morph_texel(morph_offset + 2u * delta_index);
            delta_count = position_texel.w >> 16u;
            let target_index = position_texel.w & 0xffffu;
            let weight = bitcast<f32>(tg_load_deform_data_word(offsets.data - 1u - target_index));

            vertex.position += bitcast<vec3f>(position_texel.xyz) * weight;
            @if(VERTEX_NORMALS) {
                if weight != 0.0 {
                    let half_floats = tg_load_morph_texel(morph_offset + 2u * delta_index + 1u).xyz;
                    vertex.normal += tg_decode_half_floats(half_floats) * weight;
                    vertex.tangent += tg_decode_half_floats(half_floats >> vec3u(16u)) * weight;
                }
            }
        }
        return vertex;
    }
}

@if(SKINNED) {
    // Transforms a vertex by the weighted sum of its joints' skin matrices. A vertex of an object without a skeleton,
    // or one whose weights are all zero, is returned unchanged.
    fn tg_apply_skinning(in: TgVertexInput, offsets: TgDeformOffsets, input: TgLocalVertex) -> TgLocalVertex {
        var vertex = input;
        if offsets.palette != 0u && in.weights0.x > 0.0 {
            var skin_matrix = tg_blend_skin_matrices(offsets, in.joints0, in.weights0);
            @if(EIGHT_JOINTS) {
                if in.weights1.x > 0.0 {
                    skin_matrix += tg_blend_skin_matrices(offsets, in.joints1, in.weights1);
                }
            }

            vertex.position = vec4f(vertex.position, 1.0) * skin_matrix;
            @if(VERTEX_NORMALS) {
                let axes = transpose(mat3x3f(skin_matrix[0].xyz, skin_matrix[1].xyz, skin_matrix[2].xyz));
                let skinned_normal = tg_transform_normal(axes, vertex.normal);
                vertex.normal = skinned_normal.normal;
                vertex.tangent = axes * vertex.tangent;
                vertex.handedness *= skinned_normal.handedness;
            }
        }
        return vertex;
    }
}

// Morphs and then skins a vertex of the object in `row`.
fn tg_deform_vertex(in: TgVertexInput, row: u32, bind_pose_vertex: TgLocalVertex) -> TgLocalVertex {
    // Each texel holds the offsets of two objects, and the table ends at the last deformed object.
    if row / 2u >= tg_count_deform_offset_texels() {
        return bind_pose_vertex;
    }
    let texel = tg_load_deform_offset_texel(row / 2u);
    let words = select(texel.xy, texel.zw, row % 2u == 1u);
    let offsets = TgDeformOffsets(words.x, words.y);

    var vertex = bind_pose_vertex;
    @if(MORPHED) vertex = tg_apply_morph_targets(in.morph_offset, offsets, vertex);
    @if(SKINNED) vertex = tg_apply_skinning(in, offsets, vertex);
    return vertex;
}
