//! Creates the vertex array objects that connect vertex and index buffers to a program's attributes.

use super::vertex_format::{VertexElement, stride_words, vertex_elements};
use crate::attribute::Attribute;
use crate::buffer::Buffer;
use crate::context::{GlContext, GlObject, WORD_BYTES};
use crate::error::Error;
use crate::program::{ActiveAttribute, ScalarType};
use glow::HasContext;
use std::rc::Rc;
use throng::backend::VertexLayout;

/// The value of an attribute whose semantic is unknown. It is GL's initial value for a disabled attribute array.
const UNKNOWN_ATTRIBUTE_VALUE: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// The type of the indices in an index buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IndexFormat {
    Uint16,
    Uint32,
}

impl IndexFormat {
    /// The size of one index.
    #[inline]
    pub fn size_bytes(self) -> usize {
        match self {
            Self::Uint16 => size_of::<u16>(),
            Self::Uint32 => size_of::<u32>(),
        }
    }

    /// The `type` argument of `glDrawElements`.
    #[inline]
    pub fn gl_type(self) -> u32 {
        match self {
            Self::Uint16 => glow::UNSIGNED_SHORT,
            Self::Uint32 => glow::UNSIGNED_INT,
        }
    }
}

/// An attribute that a program reads and the vertex buffer lacks, so that all vertices get the same value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ConstantAttribute {
    location: u32,
    scalar_type: ScalarType,
    value: [f32; 4],
}

/// The buffers that a vertex array reads.
pub(super) struct VertexArrayBuffers<'a> {
    pub vertex_buffer: &'a Buffer,
    pub vertex_layout: VertexLayout,
    pub index_buffer: &'a Buffer,
    pub index_format: IndexFormat,
}

/// A vertex array object for one combination of buffers and program.
pub(crate) struct VertexArray {
    pub object: GlObject<glow::VertexArray>,
    /// GL stores these values in the context and not in the vertex array object, so they must be set separately.
    pub constant_attributes: Vec<ConstantAttribute>,
    pub index_format: IndexFormat,
}

impl VertexArray {
    /// Creates a vertex array that supplies a program's `attributes` from `buffers`. Afterward, no vertex array and
    /// no `GL_ARRAY_BUFFER` is bound.
    pub(super) fn new(
        gl: &Rc<GlContext>,
        buffers: &VertexArrayBuffers,
        attributes: &[ActiveAttribute],
    ) -> Result<Self, Error> {
        let layout = buffers.vertex_layout;
        let mut constant_attributes = Vec::new();

        // SAFETY: The context is current, and the vertex buffer holds every vertex that the indices refer to.
        let object = unsafe {
            let object = GlObject::new(gl, gl.create_vertex_array(), glow::Context::delete_vertex_array)?;
            gl.bind_vertex_array(Some(object.handle));
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffers.vertex_buffer.handle()));
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(buffers.index_buffer.handle()));

            for attribute in attributes {
                match vertex_elements(layout).find(|element| Some(element.attribute) == attribute.semantic) {
                    Some(element) => enable_attribute_array(gl, attribute, element, layout),
                    None => append_constant_attribute(attribute, &mut constant_attributes),
                }
            }

            gl.bind_vertex_array(None);
            gl.bind_buffer(glow::ARRAY_BUFFER, None);
            object
        };
        Ok(Self { object, constant_attributes, index_format: buffers.index_format })
    }

    /// Sets the context's value for each of the constant attributes.
    ///
    /// # Safety
    ///
    /// The context must be current.
    #[inline]
    pub unsafe fn set_constant_attributes(&self, gl: &glow::Context) {
        for &ConstantAttribute { location, scalar_type, value: [x, y, z, w] } in &self.constant_attributes {
            // SAFETY: The caller guarantees that the context is current.
            unsafe {
                match scalar_type {
                    ScalarType::Float => gl.vertex_attrib_4_f32(location, x, y, z, w),
                    ScalarType::Int => gl.vertex_attrib_4_i32(location, x as i32, y as i32, z as i32, w as i32),
                    ScalarType::Uint => gl.vertex_attrib_4_u32(location, x as u32, y as u32, z as u32, w as u32),
                }
            }
        }
    }
}

/// Makes `attribute` read `element` from the bound `GL_ARRAY_BUFFER`.
///
/// # Safety
///
/// The context must be current, and a vertex array and a vertex buffer with `layout` must be bound.
unsafe fn enable_attribute_array(
    gl: &glow::Context,
    attribute: &ActiveAttribute,
    element: VertexElement,
    layout: VertexLayout,
) {
    let location = attribute.location;
    let component_count = element.attribute.component_count() as i32;
    let stride = (stride_words(layout) * WORD_BYTES) as i32;
    let offset = (element.word_offset * WORD_BYTES) as i32;

    // SAFETY: The caller guarantees that the context is current and that the buffer has this layout.
    unsafe {
        gl.enable_vertex_attrib_array(location);
        match attribute.glsl_type.scalar_type {
            ScalarType::Int => gl.vertex_attrib_pointer_i32(location, component_count, glow::INT, stride, offset),
            ScalarType::Uint => {
                gl.vertex_attrib_pointer_i32(location, component_count, glow::UNSIGNED_INT, stride, offset);
            }
            ScalarType::Float => {
                // GL converts integer components to floats, for shaders that declare joint indices as a `vec4`.
                const NORMALIZED: bool = false;
                let stored_type = if element.attribute.is_integer() { glow::UNSIGNED_INT } else { glow::FLOAT };
                gl.vertex_attrib_pointer_f32(location, component_count, stored_type, NORMALIZED, stride, offset);
            }
        }
    }
}

/// Appends the default value of `attribute` to `constants`. A matrix occupies one location for each column.
fn append_constant_attribute(attribute: &ActiveAttribute, constants: &mut Vec<ConstantAttribute>) {
    let value = attribute.semantic.map_or(UNKNOWN_ATTRIBUTE_VALUE, Attribute::default_value);
    for column_index in 0..attribute.glsl_type.column_count as u32 {
        constants.push(ConstantAttribute {
            location: attribute.location + column_index,
            scalar_type: attribute.glsl_type.scalar_type,
            value,
        });
    }
}
