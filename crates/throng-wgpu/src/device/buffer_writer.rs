//! Coalesces adjacent buffer writes, because wgpu allocates a staging buffer for each `Queue::write_buffer`.

use crate::error::Error;

/// The maximum size of a coalesced write. Above it, the fixed cost of a write is negligible.
const MAX_PENDING_BYTES: usize = 1 << 20;

/// Returns the staging memory of a write to the first `byte_count` bytes of `buffer`. `byte_count` must not be 0.
///
/// Unlike `Queue::write_buffer`, this fails on a lost device. wgpu reports the loss to no error scope, and the
/// device-lost callback belongs to the host.
pub(crate) fn stage_write(
    queue: &wgpu::Queue,
    buffer: &wgpu::Buffer,
    byte_count: u64,
) -> Result<wgpu::QueueWriteBufferView, Error> {
    let staging = wgpu::BufferSize::new(byte_count).and_then(|size| queue.write_buffer_with(buffer, 0, size));
    staging.ok_or(Error::StagingBuffer { byte_count })
}

/// The location at which the pending bytes will be written.
struct Destination {
    buffer: wgpu::Buffer,
    offset: u64,
}

/// Combines consecutive writes to adjacent ranges of a buffer into one write. Dropping the writer flushes it.
pub(crate) struct BufferWriter<'a> {
    queue: &'a wgpu::Queue,
    /// The destination of `pending_bytes`, or `None` if there are none.
    destination: Option<Destination>,
    pending_bytes: Vec<u8>,
}

impl<'a> BufferWriter<'a> {
    pub fn new(queue: &'a wgpu::Queue) -> Self {
        Self { queue, destination: None, pending_bytes: Vec::new() }
    }

    /// Writes `bytes` to `buffer` at the byte `offset`, either immediately or when the writer is next flushed.
    pub fn write(&mut self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }

        let pending_byte_count = self.pending_bytes.len();
        let is_adjacent = self.destination.as_ref().is_some_and(|destination| {
            destination.buffer == *buffer && destination.offset + pending_byte_count as u64 == offset
        });
        if !is_adjacent || pending_byte_count + bytes.len() > MAX_PENDING_BYTES {
            self.flush();
            if bytes.len() > MAX_PENDING_BYTES {
                self.queue.write_buffer(buffer, offset, bytes);
                return;
            }
            self.destination = Some(Destination { buffer: buffer.clone(), offset });
        }
        self.pending_bytes.extend_from_slice(bytes);
    }

    /// Passes the pending bytes to the queue.
    fn flush(&mut self) {
        if let Some(destination) = self.destination.take() {
            self.queue.write_buffer(&destination.buffer, destination.offset, &self.pending_bytes);
            self.pending_bytes.clear();
        }
    }
}

impl Drop for BufferWriter<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
