//! A resizable GL buffer object.

use crate::context::{GlContext, GlObject};
use crate::error::{DeviceLimit, Error};
use glow::HasContext;
use std::rc::Rc;

/// The maximum size of a buffer in bytes, since `glow` passes sizes as `i32`.
const MAX_BUFFER_BYTES: u64 = i32::MAX as u64;

/// A vertex, index or uniform buffer.
///
/// Allocations and writes bind it to `GL_COPY_WRITE_BUFFER`, because that target is not part of any vertex array's
/// state.
pub(crate) struct Buffer {
    object: GlObject<glow::Buffer>,
    size_bytes: usize,
}

impl Buffer {
    /// Creates a buffer with undefined contents. `usage` is a GL usage hint, such as `GL_STATIC_DRAW`.
    pub fn new(gl: &Rc<GlContext>, size_bytes: usize, usage: u32) -> Result<Self, Error> {
        // SAFETY: The context is current.
        let object = GlObject::new(gl, unsafe { gl.create_buffer() }, glow::Context::delete_buffer)?;
        let mut buffer = Self { object, size_bytes };
        buffer.reallocate(size_bytes, usage)?;
        Ok(buffer)
    }

    pub fn handle(&self) -> glow::Buffer {
        self.object.handle
    }

    /// The size of the storage. It is 0 after the driver ran out of memory in [`reallocate`](Self::reallocate).
    pub fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    /// Replaces the storage and discards the contents. The handle does not change, so vertex arrays stay valid.
    pub fn reallocate(&mut self, size_bytes: usize, usage: u32) -> Result<(), Error> {
        DeviceLimit::BufferSize.check_value(size_bytes as u64, MAX_BUFFER_BYTES)?;

        let gl = self.object.context();
        // SAFETY: The context is current.
        unsafe {
            gl.bind_buffer(glow::COPY_WRITE_BUFFER, Some(self.handle()));
            gl.buffer_data_size(glow::COPY_WRITE_BUFFER, size_bytes as i32, usage);
        }

        // If the allocation failed, a size of 0 makes the next upload allocate again.
        self.size_bytes = 0;
        gl.check_allocation()?;
        self.size_bytes = size_bytes;
        Ok(())
    }

    /// Copies `bytes` into the buffer at `byte_offset`. The range must be within the storage.
    pub fn write_bytes(&self, byte_offset: usize, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }

        let gl = self.object.context();
        // SAFETY: The context is current, and GL validates the range.
        unsafe {
            gl.bind_buffer(glow::COPY_WRITE_BUFFER, Some(self.handle()));
            gl.buffer_sub_data_u8_slice(glow::COPY_WRITE_BUFFER, byte_offset as i32, bytes);
        }
    }

    /// Writes `words` at offset 0. If they do not fit, the buffer first grows to 1.5 times their size.
    pub fn replace_contents(&mut self, words: &[u32]) -> Result<(), Error> {
        let bytes: &[u8] = bytemuck::cast_slice(words);
        if bytes.len() > self.size_bytes {
            self.reallocate(bytes.len() / 2 * 3, glow::DYNAMIC_DRAW)?;
        }
        self.write_bytes(0, bytes);
        Ok(())
    }
}
