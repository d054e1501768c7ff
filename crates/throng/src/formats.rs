//! The enums that name data formats. Both errors and assets refer to them, so they precede every other stage.

use std::fmt;

/// The kind of primitive that a mesh's indices describe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Topology {
    /// A triangle list. The front face is the side from which the vertices appear counterclockwise.
    #[default]
    Triangles,
    /// A line list.
    Lines,
    /// A point list.
    Points,
}

impl Topology {
    /// Returns 3 for triangles, 2 for lines and 1 for points.
    pub const fn indices_per_primitive(self) -> usize {
        match self {
            Self::Triangles => 3,
            Self::Lines => 2,
            Self::Points => 1,
        }
    }
}

/// A block-compressed texture format, which the GPU samples without decompression on the CPU. A block is 4x4 pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compression {
    /// ETC2 without alpha, at 8 bytes per block. ETC1 data is valid in this format.
    Etc2Rgb,
    /// ETC2 with EAC alpha, at 16 bytes per block.
    Etc2Rgba,
    /// ASTC with low dynamic range, at 16 bytes per block.
    Astc4x4,
    /// BC7, also called BPTC, at 16 bytes per block.
    Bc7,
}

impl Compression {
    /// The width and the height of a block, in pixels.
    pub(crate) const BLOCK_SIZE: u32 = 4;

    /// Returns the size in bytes of one image of `width` by `height` pixels. Partial blocks count as whole blocks.
    pub fn image_bytes(self, width: u32, height: u32) -> u64 {
        let block_columns = u64::from(width.div_ceil(Self::BLOCK_SIZE));
        let block_rows = u64::from(height.div_ceil(Self::BLOCK_SIZE));
        (block_columns * block_rows).saturating_mul(self.bytes_per_block())
    }

    fn bytes_per_block(self) -> u64 {
        match self {
            Self::Etc2Rgb => 8,
            Self::Etc2Rgba | Self::Astc4x4 | Self::Bc7 => 16,
        }
    }
}

/// The type of a per-instance property, or of a value that a material provides to its shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PropertyType {
    /// An `f32`.
    Float,
    /// An `i32`.
    Int,
    /// A vector of two floats.
    Vec2,
    /// A vector of three floats.
    Vec3,
    /// A vector of four floats.
    Vec4,
    /// A linear RGBA color, which a shader reads as a `vec4`.
    Color,
    /// A column-major 4x4 matrix of floats.
    Mat4,
}

impl PropertyType {
    /// Every variant, in declaration order.
    pub const ALL: &[Self] = &[Self::Float, Self::Int, Self::Vec2, Self::Vec3, Self::Vec4, Self::Color, Self::Mat4];

    /// The name of the type in error messages and scene files.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Float => "float",
            Self::Int => "int",
            Self::Vec2 => "vec2",
            Self::Vec3 => "vec3",
            Self::Vec4 => "vec4",
            Self::Color => "color",
            Self::Mat4 => "mat4",
        }
    }

    /// The size of a value, in 32-bit words.
    pub const fn word_count(self) -> usize {
        match self {
            Self::Float | Self::Int => 1,
            Self::Vec2 => 2,
            Self::Vec3 => 3,
            Self::Vec4 | Self::Color => 4,
            Self::Mat4 => 16,
        }
    }

    /// Returns true if both are the same type in a shader: they are equal, or one is `Color` and the other is `Vec4`.
    pub fn is_compatible_with(self, other: Self) -> bool {
        self == other || matches!((self, other), (Self::Color, Self::Vec4) | (Self::Vec4, Self::Color))
    }
}

impl fmt::Display for PropertyType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
