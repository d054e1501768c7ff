//! The semantics of vertex attributes, with their names in Kanzi and their formats.

use throng_glsl::kanzi::{self, attribute};

/// The semantic of a vertex attribute, which selects the mesh data that it receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attribute {
    /// The position in mesh space (`kzPosition`).
    Position,
    /// The normal in mesh space (`kzNormal`).
    Normal,
    /// The tangent in mesh space, with the handedness in `w` (`kzTangent`).
    Tangent,
    /// The bitangent, which is `cross(normal, tangent.xyz) * tangent.w` (`kzBinormal`).
    #[doc(alias = "Bitangent")]
    Binormal,
    /// The first set of texture coordinates (`kzTextureCoordinate0`).
    Uv0,
    /// The second set of texture coordinates (`kzTextureCoordinate1`).
    Uv1,
    /// The linear RGBA vertex color, clamped to `0.0..=1.0` (`kzColor0`).
    Color,
    /// The four largest skinning weights (`kzWeight`).
    Weights,
    /// The joint indices that belong to those weights (`kzMatrixIndices`).
    Joints,
    /// The object's slot in its batch, which indexes the per-object uniform arrays (`BatchId`).
    BatchId,
}

impl Attribute {
    /// Every attribute, with its name in Kanzi. Vertex buffers interleave the attributes in this order.
    pub const KANZI_NAMES: [(&str, Self); 10] = [
        (attribute::POSITION, Self::Position),
        (attribute::NORMAL, Self::Normal),
        (attribute::TANGENT, Self::Tangent),
        (attribute::BINORMAL, Self::Binormal),
        (attribute::TEXTURE_COORDINATES[0], Self::Uv0),
        (attribute::TEXTURE_COORDINATES[1], Self::Uv1),
        (attribute::COLORS[0], Self::Color),
        (attribute::WEIGHT, Self::Weights),
        (attribute::MATRIX_INDICES, Self::Joints),
        (kanzi::BATCH_ID, Self::BatchId),
    ];

    /// Returns the attribute that Kanzi calls `name`, or `None` if `name` is not in [`Self::KANZI_NAMES`].
    pub fn from_kanzi_name(name: &str) -> Option<Self> {
        Self::KANZI_NAMES.iter().find(|(kanzi_name, _)| *kanzi_name == name).map(|&(_, attribute)| attribute)
    }

    /// The number of components in a vertex buffer. Each is one 32-bit word.
    pub(crate) fn component_count(self) -> usize {
        match self {
            Self::BatchId => 1,
            Self::Uv0 | Self::Uv1 => 2,
            Self::Position | Self::Normal | Self::Binormal => 3,
            Self::Tangent | Self::Color | Self::Weights | Self::Joints => 4,
        }
    }

    /// Returns true if a vertex buffer stores the components as `u32`, and false if it stores them as `f32`.
    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::Joints | Self::BatchId)
    }

    /// The value that a shader reads if the mesh lacks the attribute. Merged and unmerged draws use the same value.
    pub(crate) fn default_value(self) -> [f32; 4] {
        match self {
            Self::Color => [1.0; 4],
            Self::Weights => [1.0, 0.0, 0.0, 0.0],
            Self::Tangent | Self::Joints => [0.0; 4],
            _ => [0.0, 0.0, 0.0, 1.0],
        }
    }
}
