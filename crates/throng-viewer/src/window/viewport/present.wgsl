// Copies the viewport's image to the window, and draws an outline around the selection.

@group(0) @binding(0) var scene_color: texture_2d<f32>;
// Alpha is the selection's coverage. The texture is 1x1 while nothing is selected.
@group(0) @binding(1) var selection_mask: texture_2d<f32>;

// Orange, in linear RGB.
const OUTLINE_COLOR = vec3f(1.0, 0.32, 0.014);

struct VertexOutput {
    @builtin(position) clip_position: vec4f,
    @location(0) uv: vec2f,
}

// Generates one triangle that covers the viewport.
@vertex
fn vertex_main(@builtin(vertex_index) vertex_index: u32) -> VertexOutput {
    let uv = vec2f(f32(vertex_index & 1u), f32(vertex_index >> 1u)) * 2.0;
    return VertexOutput(vec4f(uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.0, 1.0), uv);
}

// A pixel that is at least half covered counts as fully covered.
fn load_coverage(pixel: vec2i) -> f32 {
    let clamped_pixel = clamp(pixel, vec2i(0), vec2i(textureDimensions(selection_mask)) - 1);
    return saturate(2.0 * textureLoad(selection_mask, clamped_pixel, 0).a);
}

// Returns the maximum coverage at `offset` from `pixel` and at its three rotations by 90 degrees.
fn max_neighbor_coverage(pixel: vec2i, offset: vec2i) -> f32 {
    let perpendicular = vec2i(-offset.y, offset.x);
    return max(
        max(load_coverage(pixel + offset), load_coverage(pixel - offset)),
        max(load_coverage(pixel + perpendicular), load_coverage(pixel - perpendicular)),
    );
}

// Returns the linear color of the output. The outline is the dilated mask minus the mask itself.
fn composite_outline(uv: vec2f) -> vec3f {
    let pixel = vec2i(uv * vec2f(textureDimensions(scene_color)));
    var outline_weight = 0.0;
    if textureDimensions(selection_mask).x > 1u {
        let dilated = max(max_neighbor_coverage(pixel, vec2i(2, 1)), max_neighbor_coverage(pixel, vec2i(1, 2)));
        outline_weight = saturate(dilated - load_coverage(pixel));
    }
    return mix(textureLoad(scene_color, pixel, 0).rgb, OUTLINE_COLOR, outline_weight);
}

// The entry point for a window with an sRGB format, which encodes the output itself.
@fragment
fn fragment_linear(input: VertexOutput) -> @location(0) vec4f {
    return vec4f(composite_outline(input.uv), 1.0);
}

// The entry point for any other window format. It applies the sRGB transfer function.
@fragment
fn fragment_srgb_encoded(input: VertexOutput) -> @location(0) vec4f {
    let color = composite_outline(input.uv);
    return vec4f(select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3f(0.0031308)), 1.0);
}
