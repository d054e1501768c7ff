//! Morph targets, and the GPU encoding of their deltas.

use crate::error::MeshAttribute;
use crate::table::Texel;
use glam::Vec3;
use half::f16;

/// A morph target (blend shape): the offsets that are added to a mesh's vertices when the target's weight is 1.
///
/// Each list is either empty or as long as the mesh's positions.
#[doc(alias = "BlendShape")]
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    /// The offset of each position, in meters.
    pub positions: Vec<Vec3>,
    /// The offset of each normal.
    pub normals: Vec<Vec3>,
    /// The offset of the `xyz` components of each tangent.
    pub tangents: Vec<Vec3>,
}

impl MorphTarget {
    /// The maximum number of morph targets in a mesh.
    pub const MAX: usize = 1023;

    /// Returns each list of offsets, with the attribute that identifies it in errors.
    pub(super) fn attributes(&self) -> [(MeshAttribute, &[Vec3]); 3] {
        [
            (MeshAttribute::MorphPositions, &self.positions),
            (MeshAttribute::MorphNormals, &self.normals),
            (MeshAttribute::MorphTangents, &self.tangents),
        ]
    }
}

/// The offsets that one morph target applies to one vertex.
pub(super) struct MorphDelta {
    target_index: u32,
    pub position: Vec3,
    normal: Vec3,
    tangent: Vec3,
}

impl MorphDelta {
    /// The size of an encoded delta.
    pub const TEXEL_COUNT: usize = 2;

    /// The offset in bits of the vertex's delta count, in the word whose low half is the target index.
    const DELTA_COUNT_SHIFT: u32 = 16;

    /// The offset in bits of a tangent component, in the word whose low half is the same component of the normal.
    const TANGENT_SHIFT: u32 = 16;

    /// Iterates over the deltas of vertex `vertex_index` that have a nonzero offset, in the order of `targets`.
    pub fn iter_nonzero(targets: &[MorphTarget], vertex_index: usize) -> impl Iterator<Item = Self> + '_ {
        let offset_in = move |offsets: &[Vec3]| offsets.get(vertex_index).copied().unwrap_or(Vec3::ZERO);
        let deltas = targets.iter().enumerate().map(move |(target_index, target)| Self {
            target_index: target_index as u32,
            position: offset_in(&target.positions),
            normal: offset_in(&target.normals),
            tangent: offset_in(&target.tangents),
        });
        deltas.filter(|delta| !delta.is_zero())
    }

    fn is_zero(&self) -> bool {
        self.position == Vec3::ZERO && self.normal == Vec3::ZERO && self.tangent == Vec3::ZERO
    }

    /// Encodes the delta for the morph deltas table, as one of a vertex's `delta_count` nonzero deltas.
    ///
    /// ```text
    ///           word 0       word 1       word 2       word 3
    ///           31  16 15  0 31  16 15  0 31  16 15  0 31         16 15          0
    /// texel 0 [ position.x | position.y | position.z | delta_count : target_index ]
    /// texel 1 [ t.x : n.x  | t.y : n.y  | t.z : n.z  |             0              ]
    /// ```
    ///
    /// The position is three floats. The normal `n` and the tangent `t` are half floats. Every delta repeats the count,
    /// so that a vertex needs to store only the address of its first delta.
    pub fn encode(&self, delta_count: usize) -> [Texel; Self::TEXEL_COUNT] {
        let [x, y, z] = self.position.to_array().map(f32::to_bits);
        let count_and_target = ((delta_count as u32) << Self::DELTA_COUNT_SHIFT) | self.target_index;
        let pack_axis =
            |axis: usize| (encode_half(self.tangent[axis]) << Self::TANGENT_SHIFT) | encode_half(self.normal[axis]);
        [[x, y, z, count_and_target], [pack_axis(0), pack_axis(1), pack_axis(2), 0]]
    }
}

/// Returns the bits of `value` as a half float. It is clamped to the finite range, because shaders decode no infinity.
fn encode_half(value: f32) -> u32 {
    const MAX_HALF: f32 = f16::MAX.to_f32_const();
    u32::from(f16::from_f32(value.clamp(-MAX_HALF, MAX_HALF)).to_bits())
}
