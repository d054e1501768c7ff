//! Collapses a node tree into the parts of one object by baking node transforms into vertices.

use crate::error::ErrorKind;
use crate::geometry::Geometry;
use crate::limits::MemoryBudget;
use crate::shared::Shared;
use crate::tree::{Node, ObjectCounter, Part, compute_world_transforms};
use throng::glam::{Affine3, Mat3, Vec4};
use throng::{Color, Mesh};

/// The lower bound on a divisor that is the length of a transformed normal or tangent.
const MIN_DIRECTION_LENGTH: f32 = 1e-12;

/// Returns the most detailed level of every instance of every node, transformed to the space that
/// `get_root_transform` defines. The node transform of a skinned mesh is ignored, as glTF specifies.
pub(crate) fn flatten_nodes(
    nodes: &[Node],
    get_root_transform: impl Fn(&Node) -> Affine3,
    budget: &MemoryBudget,
) -> Result<Vec<Part>, ErrorKind> {
    budget.reserve::<Node>(nodes.len())?;
    let mut counter = ObjectCounter::default();
    for node in nodes {
        counter.add_node(node)?;
    }

    let mut parts = Vec::new();
    let mut hidden_flags: Vec<bool> = Vec::with_capacity(nodes.len());
    for (node, world_transform) in nodes.iter().zip(compute_world_transforms(nodes, get_root_transform)) {
        // The visibility of a root applies to the resulting object instead.
        let parent_index = node.parent_index(hidden_flags.len());
        let is_hidden = parent_index.is_some_and(|parent_index| node.is_hidden || hidden_flags[parent_index]);
        hidden_flags.push(is_hidden);

        let Some(level) = node.renderable.levels.first().filter(|_| !is_hidden) else { continue };
        let node_transform = if node.binding.skin.is_some() { Affine3::IDENTITY } else { world_transform };

        budget.reserve::<Part>(node.instance_transforms().len() * level.parts.len())?;
        for (instance_index, &instance_transform) in node.instance_transforms().iter().enumerate() {
            for part in &level.parts {
                let mut geometry = bake_transform(&part.geometry, node_transform * instance_transform, budget)?;
                if let Some(&tint) = node.instance_colors().get(instance_index) {
                    geometry = bake_tint(&geometry, tint, budget)?;
                }
                parts.push(Part { geometry, ..part.clone() });
            }
        }
    }
    Ok(parts)
}

/// Returns `geometry` with `transform` applied to its vertices. The identity transform makes no copy.
fn bake_transform(
    geometry: &Shared<Geometry>,
    transform: Affine3,
    budget: &MemoryBudget,
) -> Result<Shared<Geometry>, ErrorKind> {
    if transform == Affine3::IDENTITY {
        return Ok(geometry.clone());
    }
    if !transform.is_finite() {
        return Err(ErrorKind::not_finite("the transform of a mesh in a LOD level or occluder proxy"));
    }

    budget.reserve_bytes(geometry.byte_count + size_of::<Geometry>())?;
    let mut mesh = geometry.mesh.clone();
    transform_mesh(&mut mesh, transform);
    Geometry::new(mesh)
}

/// Returns `geometry` with its vertex colors multiplied by `tint`.
fn bake_tint(geometry: &Geometry, tint: Color, budget: &MemoryBudget) -> Result<Shared<Geometry>, ErrorKind> {
    let vertex_count = geometry.mesh.vertices.positions.len();
    budget.reserve_bytes(geometry.byte_count + vertex_count * size_of::<Color>() + size_of::<Geometry>())?;
    let mut mesh = geometry.mesh.clone();
    mesh.vertices.colors.resize(vertex_count, Color::WHITE);
    for color in &mut mesh.vertices.colors {
        *color = (Vec4::from(*color) * Vec4::from(tint)).into();
    }
    Geometry::new(mesh)
}

/// Transforms the vertices and morph targets of `mesh`, and reverses its winding if `transform` mirrors.
fn transform_mesh(mesh: &mut Mesh, transform: Affine3) {
    let linear = transform.matrix3;
    let handedness = linear.determinant().signum();
    // The cofactor matrix is the inverse transpose up to scale, and is also defined for a singular matrix.
    let Mat3 { x_axis, y_axis, z_axis } = linear;
    let normal_matrix = Mat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis)) * handedness;

    // The base normals and tangents are renormalized below, so their deltas are divided by the same lengths.
    let vertices = &mut mesh.vertices;
    for target in &mut mesh.targets {
        for delta in &mut target.positions {
            *delta = linear * *delta;
        }
        for (delta, &normal) in target.normals.iter_mut().zip(&vertices.normals) {
            *delta = normal_matrix * *delta / (normal_matrix * normal).length().max(MIN_DIRECTION_LENGTH);
        }
        for (delta, tangent) in target.tangents.iter_mut().zip(&vertices.tangents) {
            *delta = linear * *delta / (linear * tangent.truncate()).length().max(MIN_DIRECTION_LENGTH);
        }
    }

    for position in &mut vertices.positions {
        *position = transform.transform_point3(*position);
    }
    for normal in &mut vertices.normals {
        *normal = (normal_matrix * *normal).normalize_or_zero();
    }
    for tangent in &mut vertices.tangents {
        *tangent = (linear * tangent.truncate()).normalize_or_zero().extend(tangent.w * handedness);
    }

    if handedness < 0.0 {
        for primitive_indices in mesh.indices.chunks_mut(mesh.topology.indices_per_primitive()) {
            primitive_indices.reverse();
        }
    }
}
