//! The bit layout of an instance id, and its decoder.

/// The fields of an instance id, as constants for shaders. On the CPU, use [`InstanceId`].
///
/// ```text
///  31      30          29           28         27      26     20 19      0
/// [  | no shadow | front only | back only | fade out |   fade   |   row   ]
/// ```
pub mod instance_bits {
    use crate::batch::GpuSlot;

    /// The mask of the object's row in its page.
    pub const ROW_MASK: u32 = (1 << GpuSlot::ROW_BITS) - 1;
    /// The position of the 7-bit LOD fade value. The level that fades in covers `fade / 128` of the pixels.
    pub const FADE_SHIFT: u32 = GpuSlot::ROW_BITS;
    /// Set for the LOD level that fades out. It covers the pixels that the other level does not.
    pub const FADE_OUT: u32 = 1 << 27;
    /// Set if only back faces are drawn. A double-sided transparent object is drawn as two consecutive instances, this
    /// one first, so that it can share a draw with other objects.
    pub const BACK_ONLY: u32 = 1 << 28;
    /// Set if only front faces are drawn. This instance follows the object's [`BACK_ONLY`] instance.
    pub const FRONT_ONLY: u32 = 1 << 29;
    /// Set if the object receives no shadows.
    pub const NO_SHADOW: u32 = 1 << 30;
}

/// Decodes an instance id, whose layout is in [`instance_bits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceId(pub u32);

/// The faces of a mesh that an instance draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstanceFaces {
    /// The faces that the material's cull mode selects.
    Material,
    /// Only back faces.
    BackOnly,
    /// Only front faces.
    FrontOnly,
}

impl InstanceId {
    /// The number of steps in a LOD cross-fade.
    pub const FADE_STEPS: u32 = 128;

    /// The object's row in its page.
    #[inline(always)]
    pub fn row(self) -> usize {
        (self.0 & instance_bits::ROW_MASK) as usize
    }

    /// The progress of a LOD cross-fade, in `0..FADE_STEPS`. Both levels of an object have the same value.
    #[inline]
    pub fn fade(self) -> u32 {
        (self.0 >> instance_bits::FADE_SHIFT) % Self::FADE_STEPS
    }

    /// Returns true for the LOD level that fades out.
    #[inline]
    pub fn is_fading_out(self) -> bool {
        self.0 & instance_bits::FADE_OUT != 0
    }

    /// The faces that the instance draws.
    #[inline]
    pub fn faces(self) -> InstanceFaces {
        match self.0 & (instance_bits::BACK_ONLY | instance_bits::FRONT_ONLY) {
            0 => InstanceFaces::Material,
            instance_bits::BACK_ONLY => InstanceFaces::BackOnly,
            _ => InstanceFaces::FrontOnly,
        }
    }

    /// Returns true if shadows fall on the object.
    #[inline]
    pub fn receives_shadows(self) -> bool {
        self.0 & instance_bits::NO_SHADOW == 0
    }
}
