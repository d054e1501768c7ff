//! The GLSL types of uniforms and attributes, and their mapping to GL's type constants and functions.

use glow::{HasContext, UniformLocation};
use std::fmt;

/// The type of a value's components. `bool` is represented as `Int`, since GL sets it with the same functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalarType {
    Float,
    Int,
    Uint,
}

impl ScalarType {
    /// Converts `value` to this type, and returns the bits of the result.
    pub fn encode_word(self, value: f64) -> u32 {
        match self {
            Self::Float => (value as f32).to_bits(),
            Self::Int => (value as i32).cast_unsigned(),
            Self::Uint => value as u32,
        }
    }
}

/// A scalar, vector or matrix type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct GlslType {
    pub scalar_type: ScalarType,
    /// The number of matrix columns. It is 1 for a scalar or a vector.
    pub column_count: usize,
    /// The number of components in a vector or in one matrix column. It is 1 for a scalar.
    pub row_count: usize,
}

impl GlslType {
    /// Converts a GL type constant. Returns `None` for an opaque type: a sampler, an image or an atomic counter.
    pub fn from_gl_type(gl_type: u32) -> Option<Self> {
        use ScalarType::{Float, Int, Uint};

        let vector = |scalar_type, row_count| Self { scalar_type, column_count: 1, row_count };
        let matrix = |column_count, row_count| Self { scalar_type: Float, column_count, row_count };
        Some(match gl_type {
            glow::FLOAT => vector(Float, 1),
            glow::FLOAT_VEC2 => vector(Float, 2),
            glow::FLOAT_VEC3 => vector(Float, 3),
            glow::FLOAT_VEC4 => vector(Float, 4),
            glow::INT | glow::BOOL => vector(Int, 1),
            glow::INT_VEC2 | glow::BOOL_VEC2 => vector(Int, 2),
            glow::INT_VEC3 | glow::BOOL_VEC3 => vector(Int, 3),
            glow::INT_VEC4 | glow::BOOL_VEC4 => vector(Int, 4),
            glow::UNSIGNED_INT => vector(Uint, 1),
            glow::UNSIGNED_INT_VEC2 => vector(Uint, 2),
            glow::UNSIGNED_INT_VEC3 => vector(Uint, 3),
            glow::UNSIGNED_INT_VEC4 => vector(Uint, 4),
            glow::FLOAT_MAT2 => matrix(2, 2),
            glow::FLOAT_MAT2x3 => matrix(2, 3),
            glow::FLOAT_MAT2x4 => matrix(2, 4),
            glow::FLOAT_MAT3x2 => matrix(3, 2),
            glow::FLOAT_MAT3 => matrix(3, 3),
            glow::FLOAT_MAT3x4 => matrix(3, 4),
            glow::FLOAT_MAT4x2 => matrix(4, 2),
            glow::FLOAT_MAT4x3 => matrix(4, 3),
            glow::FLOAT_MAT4 => matrix(4, 4),
            _ => return None,
        })
    }

    /// The number of scalar components, which is also the size in words without padding.
    #[inline(always)]
    pub fn component_count(self) -> usize {
        self.column_count * self.row_count
    }

    pub fn is_matrix(self) -> bool {
        self.column_count > 1
    }

    /// Returns true for `float`, `vec2`, `vec3` and `vec4`.
    pub fn is_float_vector(self) -> bool {
        self.scalar_type == ScalarType::Float && !self.is_matrix()
    }

    /// Calls the `glUniform*` function for this type. `words` holds one or more tightly packed, column-major elements.
    ///
    /// # Safety
    ///
    /// The context must be current, and the program that `location` belongs to must be in use.
    #[inline]
    pub unsafe fn set_uniform(self, gl: &glow::Context, location: &UniformLocation, words: &[u32]) {
        use ScalarType::{Float, Int, Uint};

        const TRANSPOSE: bool = false;
        let location = Some(location);
        let floats: &[f32] = bytemuck::cast_slice(words);
        let ints: &[i32] = bytemuck::cast_slice(words);

        // SAFETY: The caller guarantees that the program is in use. `glow` derives the element count from the slice.
        unsafe {
            match (self.scalar_type, self.column_count, self.row_count) {
                (Float, 1, 1) => gl.uniform_1_f32_slice(location, floats),
                (Float, 1, 2) => gl.uniform_2_f32_slice(location, floats),
                (Float, 1, 3) => gl.uniform_3_f32_slice(location, floats),
                (Float, 1, _) => gl.uniform_4_f32_slice(location, floats),
                (Float, 2, 2) => gl.uniform_matrix_2_f32_slice(location, TRANSPOSE, floats),
                (Float, 2, 3) => gl.uniform_matrix_2x3_f32_slice(location, TRANSPOSE, floats),
                (Float, 2, _) => gl.uniform_matrix_2x4_f32_slice(location, TRANSPOSE, floats),
                (Float, 3, 2) => gl.uniform_matrix_3x2_f32_slice(location, TRANSPOSE, floats),
                (Float, 3, 3) => gl.uniform_matrix_3_f32_slice(location, TRANSPOSE, floats),
                (Float, 3, _) => gl.uniform_matrix_3x4_f32_slice(location, TRANSPOSE, floats),
                (Float, _, 2) => gl.uniform_matrix_4x2_f32_slice(location, TRANSPOSE, floats),
                (Float, _, 3) => gl.uniform_matrix_4x3_f32_slice(location, TRANSPOSE, floats),
                (Float, ..) => gl.uniform_matrix_4_f32_slice(location, TRANSPOSE, floats),
                (Int, _, 1) => gl.uniform_1_i32_slice(location, ints),
                (Int, _, 2) => gl.uniform_2_i32_slice(location, ints),
                (Int, _, 3) => gl.uniform_3_i32_slice(location, ints),
                (Int, ..) => gl.uniform_4_i32_slice(location, ints),
                (Uint, _, 1) => gl.uniform_1_u32_slice(location, words),
                (Uint, _, 2) => gl.uniform_2_u32_slice(location, words),
                (Uint, _, 3) => gl.uniform_3_u32_slice(location, words),
                (Uint, ..) => gl.uniform_4_u32_slice(location, words),
            }
        }
    }
}

/// Formats the type as its GLSL keyword.
impl fmt::Display for GlslType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scalar_type, column_count, row_count } = *self;
        match scalar_type {
            _ if self.is_matrix() && column_count == row_count => write!(formatter, "mat{row_count}"),
            _ if self.is_matrix() => write!(formatter, "mat{column_count}x{row_count}"),
            ScalarType::Float if row_count == 1 => formatter.write_str("float"),
            ScalarType::Int if row_count == 1 => formatter.write_str("int"),
            ScalarType::Uint if row_count == 1 => formatter.write_str("uint"),
            ScalarType::Float => write!(formatter, "vec{row_count}"),
            ScalarType::Int => write!(formatter, "ivec{row_count}"),
            ScalarType::Uint => write!(formatter, "uvec{row_count}"),
        }
    }
}

/// Returns the texture target that a sampler of type `gl_type` reads, or `None` if `gl_type` is not a sampler type.
pub(super) fn find_texture_target(gl_type: u32) -> Option<u32> {
    use glow::*;

    // These constants are from `OES_EGL_image_external`, which provides camera and video frames as textures.
    const SAMPLER_EXTERNAL: u32 = 0x8d66;
    const TEXTURE_EXTERNAL: u32 = 0x8d65;

    Some(match gl_type {
        SAMPLER_2D | SAMPLER_2D_SHADOW | INT_SAMPLER_2D | UNSIGNED_INT_SAMPLER_2D => TEXTURE_2D,
        SAMPLER_3D | INT_SAMPLER_3D | UNSIGNED_INT_SAMPLER_3D => TEXTURE_3D,
        SAMPLER_CUBE | SAMPLER_CUBE_SHADOW | INT_SAMPLER_CUBE | UNSIGNED_INT_SAMPLER_CUBE => TEXTURE_CUBE_MAP,
        SAMPLER_2D_ARRAY | SAMPLER_2D_ARRAY_SHADOW | INT_SAMPLER_2D_ARRAY | UNSIGNED_INT_SAMPLER_2D_ARRAY => {
            TEXTURE_2D_ARRAY
        }
        SAMPLER_2D_MULTISAMPLE | INT_SAMPLER_2D_MULTISAMPLE | UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE => {
            TEXTURE_2D_MULTISAMPLE
        }
        SAMPLER_CUBE_MAP_ARRAY | SAMPLER_CUBE_MAP_ARRAY_SHADOW => TEXTURE_CUBE_MAP_ARRAY,
        SAMPLER_BUFFER | INT_SAMPLER_BUFFER | UNSIGNED_INT_SAMPLER_BUFFER => TEXTURE_BUFFER,
        SAMPLER_EXTERNAL => TEXTURE_EXTERNAL,
        _ => return None,
    })
}
