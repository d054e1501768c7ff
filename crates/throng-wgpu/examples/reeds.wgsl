// A custom material for reeds that bend in the wind.

struct Properties {
    // The phase offset of this reed's oscillation, in radians. It is a per-instance property.
    phase: f32,
    // The color at the top of this reed. It is a per-instance property.
    tip_color: vec4f,
    // The maximum displacement of a tip, in meters. It is a value of the material.
    strength: f32,
}

// Returns 0 at the bottom of the mesh and 1 at its top. The mesh is one unit high, and is centered on its origin.
fn compute_height_fraction(local_position: vec3f) -> f32 {
    return local_position.y + 0.5;
}

// Displaces a vertex along the x axis by a traveling wave. The displacement is quadratic in height, so the root is
// fixed.
fn displace(vertex: Vertex, properties: Properties) -> vec3f {
    let wave = sin(2.0 * vertex.time + 0.7 * vertex.origin.x + properties.phase);
    let height = compute_height_fraction(vertex.local_position);
    return vec3f(properties.strength * wave * height * height, 0.0, 0.0);
}

// Blends the upper half of a reed toward its tip color.
fn surface(input: Surface, properties: Properties) -> Surface {
    var output = input;
    let tip_weight = smoothstep(0.5, 0.9, compute_height_fraction(input.local_position));
    output.base_color = mix(input.base_color, properties.tip_color, tip_weight);
    return output;
}
