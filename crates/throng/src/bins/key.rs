//! The attributes that decide which bin an object belongs to.

use super::part_mask::PartMask;
use crate::assets::Shape;
use crate::table::PageId;
use glam::Vec4;

/// An object's dynamic batching mode, which controls whether its meshes are copied into vertex buffers that it shares
/// with other objects. It corresponds to Kanzi's Dynamic Batching property.
#[doc(alias = "DynamicBatching")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Merging {
    /// The object is merged if that is expected to be faster than instancing.
    #[default]
    Auto,
    /// The object is merged whenever that is possible.
    On,
    /// The object is never merged.
    Off,
}

/// Everything that the objects of a bin have in common. Objects with equal keys are in the same bin.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct BinKey {
    pub shape: Shape,
    /// The tags by which passes filter the objects.
    pub tag_mask: u64,
    /// The page that holds the objects' per-instance data. One draw reads one page.
    pub page: PageId,
    /// The sort priority. Objects with a lower value are drawn first.
    pub render_order: i32,
    /// The layers by which views filter the objects.
    pub layer_mask: u32,
    pub cast_shadows: bool,
    pub receive_shadows: bool,
    /// `None` unless the objects are skinned or morphed.
    pub deformed_bounds: Option<DeformedBounds>,
    pub merging: Merging,
}

/// The bounds of a skinned or morphed object. They replace the bounds of its meshes, which cover only the rest pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DeformedBounds {
    /// The result of [`sphere`](Self::sphere) as bit patterns, because floats implement neither `Eq` nor `Hash`.
    sphere_bits: [u32; 4],
    /// The parts that the skin matrices mirror, which flips the winding of their triangles.
    pub mirrored_parts: PartMask,
}

impl DeformedBounds {
    pub fn new(sphere: Vec4, mirrored_parts: PartMask) -> Self {
        Self { sphere_bits: bytemuck::cast(sphere), mirrored_parts }
    }

    /// The center (`xyz`) and radius (`w`) of an object-space sphere that contains every pose.
    pub fn sphere(&self) -> Vec4 {
        bytemuck::cast(self.sphere_bits)
    }
}
