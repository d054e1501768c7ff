//! The interleaved, quantized vertex formats that the GPU reads.

use super::mesh::{Mesh, Vertices};
use super::skin::Influences;
use crate::formats::Topology;
use glam::Vec2;

/// The number of joints or weights in one vertex attribute.
pub(super) const INFLUENCES_PER_SET: usize = 4;

/// The storage format of one set of texture coordinates. Each variant can represent all values of the previous one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum UvFormat {
    /// The vertices do not have the set.
    #[default]
    Absent,
    /// Two unsigned normalized 16-bit integers. This format is used if all coordinates are in `0..=1`.
    Unorm16,
    /// Two 32-bit floats.
    Float,
}

impl UvFormat {
    /// Returns the smallest format whose range includes all of `uvs`.
    fn smallest_for(uvs: &[Vec2]) -> Self {
        if uvs.is_empty() {
            Self::Absent
        } else if uvs.iter().all(|uv| uv.min_element() >= 0.0 && uv.max_element() <= 1.0) {
            Self::Unorm16
        } else {
            Self::Float
        }
    }
}

/// One attribute of a packed vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VertexAttribute {
    /// The position, as three 32-bit floats.
    Position,
    /// The normal in octahedral encoding, as two signed normalized 16-bit integers.
    Normal,
    /// The unit tangent and the sign of the bitangent, as four signed normalized 8-bit integers.
    Tangent,
    /// The texture coordinates. The fields are the index of the set, which is 0 or 1, and its format.
    Uv(usize, UvFormat),
    /// The linear RGBA color, as four unsigned normalized 16-bit integers.
    Color,
    /// Four `u16` joint indices into the skin. The field is the index of the set: set 0 has the four largest weights,
    /// and set 1 has the next four.
    Joints(usize),
    /// The weights of the same set of `Joints`, as four unsigned normalized 16-bit integers.
    Weights(usize),
    /// The `u32` texel address of the vertex's first delta in the
    /// [`MorphDeltas`](crate::table::TableId::MorphDeltas) table, or 0 if the vertex has no deltas.
    Morph,
    /// The `u32` that identifies the object of a merged vertex. See
    /// [`MeshUpload::instance_id`](super::MeshUpload::instance_id).
    InstanceId,
}

impl VertexAttribute {
    /// The size of the attribute, in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::Position => 12,
            Self::Color | Self::Uv(_, UvFormat::Float) | Self::Joints(_) | Self::Weights(_) => 8,
            Self::Normal | Self::Tangent | Self::Uv(..) | Self::Morph | Self::InstanceId => 4,
        }
    }
}

/// The attributes of a pool's packed vertices, and the topology of its indices. Every vertex has a position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VertexLayout {
    /// The kind of primitive that the indices describe.
    pub topology: Topology,
    /// True if the vertices have [`VertexAttribute::Normal`].
    pub has_normals: bool,
    /// True if the vertices have [`VertexAttribute::Tangent`].
    pub has_tangents: bool,
    /// The format of each of the two sets of texture coordinates.
    pub uv_formats: [UvFormat; 2],
    /// True if the vertices have [`VertexAttribute::Color`].
    pub has_colors: bool,
    /// The number of sets of four joints and four weights: 0, 1 or 2.
    pub joint_set_count: u8,
    /// True if the vertices have [`VertexAttribute::Morph`].
    pub has_morphs: bool,
    /// True if the vertices belong to many objects, and have [`VertexAttribute::InstanceId`]. If a merged mesh lacks
    /// an attribute of the layout, its colors are white and its other attributes, except normals, are zero.
    pub is_merged: bool,
    /// True if only some of the merged meshes have normals, or only some have tangents. A shader must then test each
    /// vertex: a missing normal is (-1, -1), and a missing tangent is zero.
    pub has_mixed_attributes: bool,
}

impl VertexLayout {
    /// Returns the smallest unmerged layout that holds all attributes of `mesh`.
    pub(crate) fn from_mesh(mesh: &Mesh) -> Self {
        let vertices = &mesh.vertices;
        Self {
            topology: mesh.topology,
            has_normals: !vertices.normals.is_empty(),
            has_tangents: !vertices.tangents.is_empty(),
            uv_formats: [UvFormat::smallest_for(&vertices.uv0), UvFormat::smallest_for(&vertices.uv1)],
            has_colors: !vertices.colors.is_empty(),
            joint_set_count: count_joint_sets(&vertices.influences),
            has_morphs: !mesh.targets.is_empty(),
            is_merged: false,
            has_mixed_attributes: false,
        }
    }

    /// Returns this layout with UV formats that can also hold the texture coordinates of `update`.
    pub(super) fn widen_uv_formats(self, update: &Vertices) -> Self {
        let uv0_format = self.uv_formats[0].max(UvFormat::smallest_for(&update.uv0));
        let uv1_format = self.uv_formats[1].max(UvFormat::smallest_for(&update.uv1));
        Self { uv_formats: [uv0_format, uv1_format], ..self }
    }

    /// Returns the merged layout that has the attributes of both layouts. It has the topology of `self`.
    pub(crate) fn union(self, other: Self) -> Self {
        let differ_in_tangent_frame = self.has_normals != other.has_normals || self.has_tangents != other.has_tangents;
        Self {
            topology: self.topology,
            has_normals: self.has_normals || other.has_normals,
            has_tangents: self.has_tangents || other.has_tangents,
            uv_formats: [0, 1].map(|set_index| self.uv_formats[set_index].max(other.uv_formats[set_index])),
            has_colors: self.has_colors || other.has_colors,
            joint_set_count: self.joint_set_count.max(other.joint_set_count),
            has_morphs: self.has_morphs || other.has_morphs,
            is_merged: true,
            has_mixed_attributes: self.has_mixed_attributes || other.has_mixed_attributes || differ_in_tangent_frame,
        }
    }

    /// Iterates over the attributes in memory order, each with its byte offset within a vertex.
    pub fn attributes(self) -> impl Iterator<Item = (VertexAttribute, usize)> {
        let [uv0_format, uv1_format] = self.uv_formats;
        let optional_attributes = [
            Some(VertexAttribute::Position),
            self.has_normals.then_some(VertexAttribute::Normal),
            self.has_tangents.then_some(VertexAttribute::Tangent),
            (uv0_format != UvFormat::Absent).then_some(VertexAttribute::Uv(0, uv0_format)),
            (uv1_format != UvFormat::Absent).then_some(VertexAttribute::Uv(1, uv1_format)),
            self.has_colors.then_some(VertexAttribute::Color),
            (self.joint_set_count > 0).then_some(VertexAttribute::Joints(0)),
            (self.joint_set_count > 0).then_some(VertexAttribute::Weights(0)),
            (self.joint_set_count > 1).then_some(VertexAttribute::Joints(1)),
            (self.joint_set_count > 1).then_some(VertexAttribute::Weights(1)),
            self.has_morphs.then_some(VertexAttribute::Morph),
            self.is_merged.then_some(VertexAttribute::InstanceId),
        ];

        let mut next_offset = 0;
        optional_attributes.into_iter().flatten().map(move |attribute| {
            let offset = next_offset;
            next_offset += attribute.size();
            (attribute, offset)
        })
    }

    /// Returns true if the vertices have joints or morph deltas.
    pub fn is_deformable(self) -> bool {
        self.joint_set_count > 0 || self.has_morphs
    }

    /// The size of a packed vertex, in bytes.
    pub fn stride(self) -> usize {
        self.attributes().map(|(attribute, _)| attribute.size()).sum()
    }
}

/// Returns the number of joint sets that are needed to store every nonzero weight of `influences`.
fn count_joint_sets(influences: &[Influences]) -> u8 {
    // The weights are sorted, so a vertex needs the second set only if the first weight of that set is nonzero.
    if influences.is_empty() {
        0
    } else if influences.iter().any(|vertex| vertex.weights[INFLUENCES_PER_SET] > 0) {
        2
    } else {
        1
    }
}
