// Vector functions that the vertex and fragment stages share.

// Normalizes `vector`. Unlike `normalize`, it returns zero for a zero vector and not NaN.
fn tg_normalize(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-30));
}

// Decodes an octahedral normal with components in -1..1. The result is not normalized.
fn tg_decode_octahedral(encoded: vec2f) -> vec3f {
    let z = 1.0 - abs(encoded.x) - abs(encoded.y);
    let fold_offset = vec2f(max(-z, 0.0));
    return vec3f(encoded + select(fold_offset, -fold_offset, encoded >= vec2f(0.0)), z);
}

struct TgTransformedNormal {
    normal: vec3f,
    // The sign of the transform's determinant: -1 if it mirrors, and otherwise 1.
    handedness: f32,
}

// Transforms `normal` by the cofactor matrix of `axes`, which is correct under any scale or shear and needs no inverse.
fn tg_transform_normal(axes: mat3x3f, normal: vec3f) -> TgTransformedNormal {
    // Dividing by the largest element keeps the products of the cofactors within the range of `f32`.
    let row_maxima = max(abs(axes[0]), max(abs(axes[1]), abs(axes[2])));
    let scaled = axes * (1.0 / max(row_maxima.x, max(row_maxima.y, row_maxima.z)));

    let cofactors = mat3x3f(cross(scaled[1], scaled[2]), cross(scaled[2], scaled[0]), cross(scaled[0], scaled[1]));
    let handedness = select(1.0, -1.0, dot(scaled[0], cofactors[0]) < 0.0);
    return TgTransformedNormal(tg_normalize(cofactors * normal) * handedness, handedness);
}
