#version 300 es
// The vertex stage for materials that have no GLSL ES shader. built_in.frag documents the macros.
//
// The source is unbatched, and the renderer converts it like any other shader. World space has its origin at the
// camera.

uniform mat4 kzProjectionCameraMatrix;
uniform mat4 kzWorldMatrix;
// The object's multiplier for the material's base color.
uniform vec4 base_color;

in vec3 kzPosition;
in vec4 kzColor0;
out vec4 vTint;
// All variants must compute the same depth, so that a depth pre-pass matches the color pass.
invariant gl_Position;

#if defined(LIT) || defined(FOG)
out vec3 vWorldPosition;
#endif
#ifdef LIT
in vec3 kzNormal;
out vec3 vWorldNormal;
#endif
#if defined(COLOR_MAP) || defined(EMISSIVE_MAP)
in vec2 kzTextureCoordinate0;
in vec2 kzTextureCoordinate1;
// UV set 0 is in xy, and UV set 1 is in zw.
out vec4 vTexCoords;
#endif
#ifdef SKINNED
// The skin matrices of 64 joints. Vector i of a joint has column i in xyz, and component i of the translation in w.
uniform vec4 kzMatrixPalette[3 * 64];
in vec4 kzWeight;
in vec4 kzMatrixIndices;

// Returns the weighted sum of one palette vector over the vertex's four joints. `column_index` is 0, 1 or 2.
vec4 blend_palette_column(int column_index) {
    ivec4 indices = 3 * ivec4(kzMatrixIndices) + column_index;
    return kzWeight.x * kzMatrixPalette[indices.x] + kzWeight.y * kzMatrixPalette[indices.y]
        + kzWeight.z * kzMatrixPalette[indices.z] + kzWeight.w * kzMatrixPalette[indices.w];
}
#endif

void main() {
    mat4 world_matrix = kzWorldMatrix;
#ifdef SKINNED
    vec4 skin_x = blend_palette_column(0);
    vec4 skin_y = blend_palette_column(1);
    vec4 skin_z = blend_palette_column(2);
    world_matrix *= mat4(skin_x.xyz, 0.0, skin_y.xyz, 0.0, skin_z.xyz, 0.0, skin_x.w, skin_y.w, skin_z.w, 1.0);
#endif

    vec4 world_position = world_matrix * vec4(kzPosition, 1.0);
    gl_Position = kzProjectionCameraMatrix * world_position;
    gl_PointSize = 1.0;
    vTint = kzColor0 * base_color;
#if defined(LIT) || defined(FOG)
    vWorldPosition = world_position.xyz;
#endif

#ifdef LIT
    // The cofactor matrix is the inverse transpose times the determinant, so it transforms normals under any scale or
    // shear. The basis is normalized first, so that very large or small scales do not overflow or underflow.
    mat3 basis = mat3(world_matrix) / max(length(world_matrix[0].xyz), 1e-18);
    mat3 cofactors = mat3(cross(basis[1], basis[2]), cross(basis[2], basis[0]), cross(basis[0], basis[1]));
    float determinant_sign = sign(dot(basis[0], cofactors[0]));
    vWorldNormal = cofactors * kzNormal * determinant_sign;
#endif

#if defined(COLOR_MAP) || defined(EMISSIVE_MAP)
    vTexCoords = vec4(kzTextureCoordinate0, kzTextureCoordinate1);
#endif
}
