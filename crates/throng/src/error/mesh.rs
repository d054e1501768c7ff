//! The errors for invalid meshes and mesh updates.

use crate::formats::Topology;
use std::fmt;

/// The reason why a mesh or a mesh update is invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MeshError {
    /// An attribute is neither empty nor as long as the positions.
    #[error("the mesh has {actual} {attribute}; expected 0 or {vertex_count}, one for each position")]
    AttributeLength {
        /// The attribute with the wrong length.
        attribute: MeshAttribute,
        /// The number of elements in the attribute.
        actual: usize,
        /// The number of positions.
        vertex_count: usize,
    },
    /// The indices do not form a whole number of primitives.
    #[error(
        "the mesh has {index_count} indices; expected a multiple of {} for `Topology::{topology:?}`",
        .topology.indices_per_primitive()
    )]
    IndexCount {
        /// The length of [`Mesh::indices`](crate::Mesh::indices).
        index_count: usize,
        /// The topology of the mesh.
        topology: Topology,
    },
    /// An index does not refer to a vertex of the mesh.
    #[error("index {offset} is {vertex_index}; expected less than the vertex count, {vertex_count}")]
    IndexOutOfRange {
        /// The offset of the first invalid element in [`Mesh::indices`](crate::Mesh::indices).
        offset: usize,
        /// The value of that element.
        vertex_index: u32,
        /// The number of vertices in the mesh.
        vertex_count: usize,
    },
    /// A component of an attribute is NaN, or its magnitude exceeds 1e18.
    #[error("vertex {vertex_index} has {value:?} in its {attribute}; expected -1e18..=1e18")]
    ValueOutOfRange {
        /// The attribute that contains the component.
        attribute: MeshAttribute,
        /// The index of the vertex. For an update, it is relative to the update's first vertex.
        vertex_index: usize,
        /// The component.
        value: f32,
    },
    /// An update extends past the end of an attribute, or has an attribute that the mesh does not have.
    #[error("the update's {attribute} end at vertex {end_vertex}; expected at most {attribute_length}")]
    UpdateOutOfRange {
        /// The attribute that does not fit.
        attribute: MeshAttribute,
        /// The index after the last vertex that the update would write.
        end_vertex: usize,
        /// The length of that attribute in the mesh. It is 0 if the mesh does not have the attribute.
        attribute_length: usize,
    },
    /// The mesh has more than [`MorphTarget::MAX`](crate::MorphTarget::MAX) morph targets.
    #[error("the mesh has {actual} morph targets; expected at most {limit}")]
    MorphTargetCount {
        /// The length of [`Mesh::targets`](crate::Mesh::targets).
        actual: usize,
        /// The maximum number of morph targets.
        limit: usize,
    },
    /// A vertex update has influences, which can be changed only by replacing the mesh.
    #[error("the update has {influence_count} influences; expected 0, because influences cannot be updated")]
    InfluencesNotUpdatable {
        /// The number of influences in the update.
        influence_count: usize,
    },
    /// The replacement for a mesh that objects use has a different number of morph targets.
    #[error("the replacement mesh has {actual} morph targets; expected {expected}, because objects use the mesh")]
    MorphTargetCountChanged {
        /// The number of morph targets in the current mesh.
        expected: usize,
        /// The number of morph targets in the replacement.
        actual: usize,
    },
    /// The replacement for a mesh that objects use is influenced by a different set of joints.
    #[error("the replacement mesh uses the joints {actual:?}; expected {expected:?}, because objects use the mesh")]
    JointsChanged {
        /// The indices of the skin joints that the current mesh uses, in ascending order.
        expected: Vec<u16>,
        /// The indices of the skin joints that the replacement uses, in ascending order.
        actual: Vec<u16>,
    },
    /// A marked occluder or an occluder proxy is not a triangle list. The field is its topology.
    #[error("the occluder has `Topology::{0:?}`; expected `Topology::Triangles`")]
    OccluderTopology(Topology),
    /// A marked occluder or an occluder proxy has more than
    /// [`Occluder::MAX_TRIANGLES`](crate::Occluder::MAX_TRIANGLES) triangles.
    #[error("the occluder has {triangle_count} triangles; expected at most {limit}, so use a simpler proxy mesh")]
    OccluderTooLarge {
        /// The number of triangles in the occluder.
        triangle_count: usize,
        /// The maximum number of triangles.
        limit: usize,
    },
    /// The vertex buffer or the index buffer of the mesh would exceed
    /// [`Limits::max_buffer_bytes`](crate::Limits::max_buffer_bytes) or 2 GiB.
    #[error("the mesh needs a buffer of {byte_count} bytes; expected at most {limit}")]
    TooLarge {
        /// The size of the larger of the two buffers.
        byte_count: u64,
        /// The maximum size of a buffer, in bytes.
        limit: u64,
    },
}

/// Identifies a per-vertex list of a mesh in a [`MeshError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MeshAttribute {
    /// [`Vertices::positions`](crate::Vertices::positions).
    Positions,
    /// [`Vertices::normals`](crate::Vertices::normals).
    Normals,
    /// [`Vertices::tangents`](crate::Vertices::tangents).
    Tangents,
    /// [`Vertices::uv0`](crate::Vertices::uv0).
    Uv0,
    /// [`Vertices::uv1`](crate::Vertices::uv1).
    Uv1,
    /// [`Vertices::colors`](crate::Vertices::colors).
    Colors,
    /// [`Vertices::influences`](crate::Vertices::influences).
    Influences,
    /// [`MorphTarget::positions`](crate::MorphTarget::positions).
    MorphPositions,
    /// [`MorphTarget::normals`](crate::MorphTarget::normals).
    MorphNormals,
    /// [`MorphTarget::tangents`](crate::MorphTarget::tangents).
    MorphTangents,
}

impl fmt::Display for MeshAttribute {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Positions => "positions",
            Self::Normals => "normals",
            Self::Tangents => "tangents",
            Self::Uv0 => "uv0",
            Self::Uv1 => "uv1",
            Self::Colors => "colors",
            Self::Influences => "influences",
            Self::MorphPositions => "morph positions",
            Self::MorphNormals => "morph normals",
            Self::MorphTangents => "morph tangents",
        })
    }
}
