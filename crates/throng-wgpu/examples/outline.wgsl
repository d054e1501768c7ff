// A custom material that extrudes a mesh along its normals, for an inverted-hull outline.

struct Properties {
    // The width of the outline, in meters.
    width: f32,
}

// The mesh must have smooth normals, or the hull has gaps at its hard edges.
fn displace(vertex: Vertex, properties: Properties) -> vec3f {
    return vertex.normal * properties.width;
}
