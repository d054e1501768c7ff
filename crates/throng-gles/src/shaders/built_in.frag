#version 300 es
// The fragment stage for materials that have no GLSL ES shader. It computes the base color, and for lit materials the
// emission and the diffuse light from the sun, the sky, and the point and spot lights.
//
// The renderer defines these macros for both stages:
//   OPAQUE, ALPHA, PREMULTIPLIED, ADDITIVE or MULTIPLY: The material's blend mode.
//   LIT: The material is lit.
//   CUTOUT: The material has an alpha cutoff.
//   FOG: The scene has fog, and the material receives it.
//   SKINNED: The vertices have joint weights.
//   FADING: The object is cross-fading between two levels of detail.
//   ENCODE_SRGB: The framebuffer does not encode sRGB, so the shader must.
//   COLOR_MAP, EMISSIVE_MAP: The material has that map. The value is the type of its sampler.
//   COLOR_MAP_UV, EMISSIVE_MAP_UV: The swizzle of vTexCoords that selects the map's UV set.
//
// The uniforms with lowercase names are per-object properties.
precision highp float;
precision highp int;

uniform vec4 throngBaseColor;
in vec4 vTint;
out vec4 outColor;

#if defined(LIT) || defined(FOG)
// World space has its origin at the camera.
in vec3 vWorldPosition;
#endif
#ifdef LIT
uniform vec3 throngEmissive;
uniform vec3 emissive;
// The sun's color times its intensity is in rgb, and the exposure is in w.
uniform vec4 throngSun;
// The unit vector toward the sun is in xyz, and w is nonzero if tone mapping is enabled.
uniform vec4 throngToSun;
uniform vec3 throngSkyAbove;
uniform vec3 throngSkyBelow;
// Each of up to 8 lights has three vectors:
//   0: The position is in xyz, and 1 / range^2 is in w.
//   1: The color times the intensity is in rgb, and the offset of the cone attenuation is in w.
//   2: The spot direction times the scale of the cone attenuation is in xyz. It is zero for a point light.
uniform vec4 throngLights[3 * 8];
uniform float throngLightCount;
// The normal is not normalized, and is zero if the mesh has no normals.
in vec3 vWorldNormal;
#endif
#ifdef FOG
uniform vec3 throngFogColor;
// The start distance is in x, and the density is in y.
uniform vec2 throngFog;
#endif
#ifdef CUTOUT
uniform float throngAlphaCutoff;
uniform float alpha_cutoff;
// The value of `PlanReader::max_alpha_test_level`, or -1 if that is `None`.
uniform int throngMaxAlphaTestLevel;
// The value of `PlanReader::max_filtered_alpha_level`.
uniform int throngMaxFilteredAlphaLevel;
// A 16-bit float could round an alpha that equals the cutoff to a lower value.
#define MAP_PRECISION highp
#else
#define MAP_PRECISION mediump
#endif
#ifdef FADING
// The level that fades in covers x / 128 of the pixels. y is 1 if this object is the level that fades out.
uniform ivec2 throngFade;
#endif
#ifdef COLOR_MAP
uniform MAP_PRECISION COLOR_MAP BaseColorTexture;
uniform mat3 throngColorTransform;
#endif
#ifdef EMISSIVE_MAP
uniform MAP_PRECISION EMISSIVE_MAP EmissiveTexture;
uniform mat3 throngEmissiveTransform;
#endif
#if defined(COLOR_MAP) || defined(EMISSIVE_MAP)
uniform int layer;
in vec4 vTexCoords;

// Samples a map at uv.xy. An array texture is sampled in the object's layer.
vec4 sample_map(MAP_PRECISION sampler2D map, vec3 uv) { return texture(map, uv.xy); }
vec4 sample_map(MAP_PRECISION sampler2DArray map, vec3 uv) { return texture(map, vec3(uv.xy, float(layer))); }
#endif

#if defined(COLOR_MAP) && defined(CUTOUT)
// Loads the alpha of one texel. Some drivers blur an anisotropic sample even at an explicit level.
float load_alpha(highp sampler2D map, ivec2 texel, int level) { return texelFetch(map, texel, level).a; }
float load_alpha(highp sampler2DArray map, ivec2 texel, int level) {
    return texelFetch(map, ivec3(texel, clamp(layer, 0, textureSize(map, 0).z - 1)), level).a;
}

// The address modes of the base color map, each a `throng::Wrap` as an integer.
uniform ivec2 throngColorWrap;

// Applies the address mode `wrap` on an axis of `size` texels.
int wrap_texel_index(float index, float size, int wrap) {
    const int MIRROR_MODE = 1;
    const int CLAMP_MODE = 2;
    float tile = floor((index + 0.5) / size);
    float wrapped = wrap == CLAMP_MODE ? index : index - tile * size;
    if (wrap == MIRROR_MODE && (int(tile) & 1) != 0) wrapped = size - 1.0 - wrapped;
    return int(clamp(wrapped, 0.0, size - 1.0));
}

// Returns two pseudorandom numbers from 0 to 1 for the texel `cell` of a mip level.
vec2 hash_cell(vec2 cell) {
    uvec2 coordinates = uvec2(ivec2(cell));
    uint bits = coordinates.x * 0x9e3779b1u + coordinates.y * 0x7feb352du;
    bits = (bits ^ (bits >> 16)) * 0x21f0aaadu;
    bits = (bits ^ (bits >> 15)) * 0x735a2d97u;
    return vec2(bits >> 20, (bits >> 8) & 4095u) / 4096.0;
}

// Returns the alpha of the base color map at `uv` for the alpha test. A mean of many texels makes thin shapes vanish or
// grow, so under minification it reads one texel. `alpha_test.wesl` in throng-shading has the same algorithm.
float sample_mask_alpha(vec2 uv, float filtered_alpha) {
    ivec2 base_size = textureSize(BaseColorTexture, 0).xy;
    float step_x = length(dFdx(uv) * vec2(base_size));
    float step_y = length(dFdy(uv) * vec2(base_size));
    float cell_width = max(min(step_x, step_y), 0.25 * max(step_x, step_y));
    if (throngMaxAlphaTestLevel < 0 || cell_width <= float(1 << throngMaxFilteredAlphaLevel)) return filtered_alpha;

    int cell_level = int(clamp(log2(cell_width), 0.0, 24.0));
    int level = min(cell_level, throngMaxAlphaTestLevel);
    vec2 level_size = vec2(max(base_size >> level, 1));
    float texels_per_cell = float(1 << (cell_level - level));
    vec2 cell = floor(uv * level_size / texels_per_cell);
    vec2 texel = cell * texels_per_cell + floor(hash_cell(cell) * texels_per_cell);
    int x = wrap_texel_index(texel.x, level_size.x, throngColorWrap.x);
    int y = wrap_texel_index(texel.y, level_size.y, throngColorWrap.y);
    return load_alpha(BaseColorTexture, ivec2(x, y), level);
}
#endif

#ifdef LIT
const float PI = 3.14159265;

// Applies the Khronos PBR Neutral tone mapper. The constants follow from the parameters in its specification: a
// reflectance of 0.04 at normal incidence, a compression start of 0.76, and a desaturation of 0.15.
vec3 apply_tone_mapping(vec3 color) {
    float min_channel = min(color.r, min(color.g, color.b));
    color -= min_channel <= 0.08 ? min_channel - 6.25 * min_channel * min_channel : 0.04;

    float peak = max(color.r, max(color.g, color.b));
    if (peak <= 0.76) return color;

    float compressed_peak = 1.0 - 0.0576 / (peak - 0.52);
    float saturation = 1.0 / (0.15 * (peak - compressed_peak) + 1.0);
    return mix(vec3(compressed_peak), color * (compressed_peak / peak), saturation);
}

// Returns the unnormalized normal of the visible side. A mesh with no normals gets the normal of the triangle, which
// is zero for lines and points.
vec3 compute_shading_normal() {
    vec3 flat_normal = cross(dFdx(vWorldPosition), dFdy(vWorldPosition));
    flat_normal *= -sign(dot(flat_normal, vWorldPosition));
    return vWorldNormal != vec3(0.0) ? vWorldNormal * (gl_FrontFacing ? 1.0 : -1.0) : flat_normal;
}

// Returns the irradiance from the sun and from the point and spot lights, on a surface with the unit vector `normal`.
vec3 compute_direct_irradiance(vec3 normal) {
    vec3 irradiance = throngSun.rgb * max(dot(normal, throngToSun.xyz), 0.0);

    for (int offset = 0; offset < 3 * int(throngLightCount); offset += 3) {
        vec3 to_light = throngLights[offset].xyz - vWorldPosition;
        float distance_squared = max(dot(to_light, to_light), 1e-4);
        to_light *= inversesqrt(distance_squared);

        // The inverse square falloff is windowed, so that it reaches zero at the light's range.
        float range_ratio_squared = distance_squared * throngLights[offset].w;
        float range_window = clamp(1.0 - range_ratio_squared * range_ratio_squared, 0.0, 1.0);
        float cone_factor = clamp(throngLights[offset + 1].w - dot(throngLights[offset + 2].xyz, to_light), 0.0, 1.0);
        float attenuation = range_window * cone_factor * cone_factor / distance_squared;
        irradiance += throngLights[offset + 1].rgb * attenuation * max(dot(normal, to_light), 0.0);
    }
    return irradiance;
}
#endif

#ifdef FADING
// Returns the fragment's entry of an 8x8 Bayer matrix, from 0 to 63. That is the bits of x ^ y and y, interleaved and
// reversed.
int compute_bayer_threshold() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    ivec2 bits = ivec2(pixel.x ^ pixel.y, pixel.y);
    ivec2 reversed_bits = (bits & 1) << 4 | (bits & 2) << 1 | (bits & 4) >> 2;
    return reversed_bits.x * 2 + reversed_bits.y;
}
#endif

#ifdef ENCODE_SRGB
// Clamps `color` to the range 0 to 1, and applies the sRGB transfer function.
vec3 encode_srgb(vec3 color) {
    vec3 clamped = clamp(color, 0.0, 1.0);
    return mix(1.055 * pow(clamped, vec3(1.0 / 2.4)) - 0.055, clamped * 12.92, step(clamped, vec3(0.0031308)));
}
#endif

void main() {
    vec4 color = throngBaseColor * vTint;
#ifdef COLOR_MAP
    vec3 color_uv = throngColorTransform * vec3(vTexCoords.COLOR_MAP_UV, 1.0);
    vec4 color_sample = sample_map(BaseColorTexture, color_uv);
#ifdef CUTOUT
    color_sample.a = sample_mask_alpha(color_uv.xy, color_sample.a);
#endif
    color *= color_sample;
#endif

#ifdef LIT
    vec3 normal = compute_shading_normal();
    if (normal != vec3(0.0)) {
        // Dividing by the largest component first keeps the squared length from overflowing or underflowing.
        normal = normalize(normal / max(abs(normal.x), max(abs(normal.y), abs(normal.z))));
        vec3 ambient = mix(throngSkyBelow, throngSkyAbove, normal.y * 0.5 + 0.5);
        color.rgb *= ambient + compute_direct_irradiance(normal) / PI;
    }

    vec3 emission = throngEmissive * emissive;
#ifdef EMISSIVE_MAP
    emission *= sample_map(EmissiveTexture, throngEmissiveTransform * vec3(vTexCoords.EMISSIVE_MAP_UV, 1.0)).rgb;
#endif
    float exposure = throngSun.w;
    color.rgb = (color.rgb + emission) * exposure;
    if (throngToSun.w != 0.0) color.rgb = apply_tone_mapping(color.rgb);
#endif

#ifdef CUTOUT
    // The tolerance covers the rounding errors of interpolation and of 16-bit vertex colors, and is never so large that
    // an alpha of 0 passes.
    float cutoff = throngAlphaCutoff * alpha_cutoff;
    if (color.a < cutoff - min(3e-5, 0.5 * cutoff)) discard;
#endif
#ifdef FADING
    // The two levels of detail discard complementary pixels.
    bool is_fade_in_pixel = compute_bayer_threshold() * 2 < throngFade.x;
    bool is_fading_out = throngFade.y != 0;
    if (is_fade_in_pixel == is_fading_out) discard;
#endif
#ifdef OPAQUE
    color.a = 1.0;
#endif
    color.a = clamp(color.a, 0.0, 1.0);

#ifdef FOG
    float transmittance = exp(-throngFog.y * max(length(vWorldPosition) - throngFog.x, 0.0));
#if defined(OPAQUE) || defined(ALPHA)
    color.rgb = mix(throngFogColor, color.rgb, transmittance);
#elif defined(PREMULTIPLIED)
    color.rgb = mix(throngFogColor * color.a, color.rgb, transmittance);
#else
    // Additive and multiplicative surfaces fade out, because the background already contains the fog's color.
    color.a *= transmittance;
#endif
#endif

#ifdef ENCODE_SRGB
    color.rgb = encode_srgb(color.rgb);
#endif
#ifdef MULTIPLY
    // The blend factors of this mode expect premultiplied alpha.
    color.rgb *= color.a;
#endif
    outColor = color;
}
