//! The fixed-function state of a material: blending, face culling, depth and stencil.

/// The blend mode, which combines a fragment's `color` and `alpha` with the `destination` color in the render target.
///
/// Surfaces with any mode except `Opaque` are transparent, and are drawn back to front.
#[doc(alias = "BlendMode")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Blend {
    /// The result is `color`.
    #[default]
    Opaque,
    /// The result is `color * alpha + destination * (1 - alpha)`.
    Alpha,
    /// The result is `color + destination * (1 - alpha)`.
    Premultiplied,
    /// The result is `color * alpha + destination`.
    Additive,
    /// The result is `destination * mix(1, color, alpha)`.
    Multiply,
}

/// The face culling mode, which selects the side of a triangle that is not drawn.
#[doc(alias = "CullMode")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cull {
    /// Back faces are culled.
    #[default]
    Back,
    /// Front faces are culled.
    Front,
    /// No faces are culled, so the material is double-sided.
    None,
}

/// The comparison function of a depth or stencil test, which compares a new value with the stored value.
///
/// For depth, `Less` always means nearer to the camera, with reversed Z too.
#[doc(alias = "CompareFunction")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Compare {
    /// The test never passes.
    Never,
    /// The test passes if `new < stored`.
    Less,
    /// The test passes if `new == stored`.
    Equal,
    /// The test passes if `new <= stored`.
    LessEqual,
    /// The test passes if `new > stored`.
    Greater,
    /// The test passes if `new != stored`.
    NotEqual,
    /// The test passes if `new >= stored`.
    GreaterEqual,
    /// The test always passes.
    #[default]
    Always,
}

impl Compare {
    /// Returns the function that a graphics API must apply to depth buffer values. If `reversed_z` is true, nearer
    /// surfaces have greater values, so "less" and "greater" are swapped.
    pub fn for_depth(self, reversed_z: bool) -> Self {
        if !reversed_z {
            return self;
        }
        match self {
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::LessEqual => Self::GreaterEqual,
            Self::GreaterEqual => Self::LessEqual,
            Self::Never | Self::Equal | Self::NotEqual | Self::Always => self,
        }
    }
}

/// The operation that is applied to a stored stencil value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum StencilOp {
    /// Leaves the value unchanged.
    #[default]
    Keep,
    /// Sets the value to 0.
    Zero,
    /// Sets the value to [`Stencil::reference`].
    Replace,
    /// Inverts every bit of the value.
    Invert,
    /// Adds 1, and saturates at 255.
    IncrementClamp,
    /// Subtracts 1, and saturates at 0.
    DecrementClamp,
    /// Adds 1, and wraps from 255 to 0.
    IncrementWrap,
    /// Subtracts 1, and wraps from 0 to 255.
    DecrementWrap,
}

/// The stencil state, which applies to both front and back faces. The default always passes and writes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Stencil {
    /// The function that compares `reference` with the stored value.
    pub test: Compare,
    /// The value that is compared, and that [`StencilOp::Replace`] writes. The default is 0.
    pub reference: u8,
    /// The bits that the test compares. The default is all bits.
    pub read_mask: u8,
    /// The bits that the operations may change. The default is all bits.
    pub write_mask: u8,
    /// The operation if the stencil test fails.
    pub fail: StencilOp,
    /// The operation if the stencil test passes and the depth test fails.
    pub depth_fail: StencilOp,
    /// The operation if both tests pass.
    pub pass: StencilOp,
}

impl Default for Stencil {
    fn default() -> Self {
        Self {
            test: Compare::Always,
            reference: 0,
            read_mask: u8::MAX,
            write_mask: u8::MAX,
            fail: StencilOp::Keep,
            depth_fail: StencilOp::Keep,
            pass: StencilOp::Keep,
        }
    }
}

/// The fixed-function state of a material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RenderState {
    /// The blend mode. The default is `Opaque`.
    pub blend: Blend,
    /// The face culling mode. The default is `Back`.
    pub cull: Cull,
    /// The depth comparison. The default is `LessEqual`, so that of two coplanar surfaces, the one with the higher
    /// render order is visible.
    pub depth_test: Compare,
    /// Enables or disables depth writes. With `None`, the default, only opaque materials write depth.
    pub depth_write: Option<bool>,
    /// Enables color writes, and is true by default. Set it to false for a depth or stencil mask.
    pub color_write: bool,
    /// The stencil state, which requires a target with a stencil buffer. `None`, the default, disables the test.
    pub stencil: Option<Stencil>,
    /// True for geometry that is coplanar with another surface, and false by default.
    ///
    /// Within a render order, decals are drawn after the opaque objects and before the transparent ones. They have a
    /// depth bias toward the camera, are drawn in the order in which they were spawned, and cannot be picked.
    pub decal: bool,
}

impl Default for RenderState {
    fn default() -> Self {
        Self {
            blend: Blend::Opaque,
            cull: Cull::Back,
            depth_test: Compare::LessEqual,
            depth_write: None,
            color_write: true,
            stencil: None,
            decal: false,
        }
    }
}

impl RenderState {
    /// Returns true if the blend mode is not `Opaque`. Such surfaces are drawn after the opaque surfaces with the same
    /// render order, and back to front unless they are decals.
    pub fn is_transparent(&self) -> bool {
        self.blend != Blend::Opaque
    }

    /// Returns true if the surface blocks sunlight. A blended surface blocks a fraction that depends on its alpha.
    pub(crate) fn casts_shadow(&self) -> bool {
        let is_solid = match self.blend {
            Blend::Opaque => self.writes_depth(),
            // A decal is part of the surface under it, and a surface without the usual depth test is an overlay.
            Blend::Alpha | Blend::Premultiplied => {
                !self.decal && matches!(self.depth_test, Compare::Less | Compare::LessEqual)
            }
            // These modes draw glows, stains and blob shadows, which are light or its absence, and not matter.
            Blend::Additive | Blend::Multiply => false,
        };
        // A depth mask is invisible, so it casts no shadow.
        is_solid && self.color_write
    }

    /// Returns `depth_write`, or its default for the blend mode if it is `None`.
    pub fn writes_depth(&self) -> bool {
        self.depth_write.unwrap_or(!self.is_transparent())
    }
}
