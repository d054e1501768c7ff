// Writes changed texels into a table's data texture without compute shaders, by drawing one point for each texel.

struct Varyings {
    @builtin(position) clip_position: vec4f,
    @location(0) @interpolate(flat, either) value: vec4u,
}

// `texel_center` is the destination, in texture coordinates from 0 to 1.
@vertex
fn vertex_main(@location(0) texel_center: vec2f, @location(1) value: vec4u) -> Varyings {
    return Varyings(vec4f(texel_center * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.5, 1.0), value);
}

@fragment
fn fragment_main(in: Varyings) -> @location(0) vec4u {
    return in.value;
}
