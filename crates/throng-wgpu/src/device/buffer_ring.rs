//! A ring of buffers for data that is written every frame.

use super::context::DeviceContext;
use crate::error::{DeviceLimit, Error};

/// The number of buffers in a ring: one for the frame being written, and two for frames in flight.
const SLOT_COUNT: usize = 3;

/// Buffer sizes are rounded up to a multiple of this many bytes.
const SIZE_GRANULARITY: u64 = 4096;

/// One buffer of a ring.
pub(crate) struct RingSlot<B> {
    pub buffer: wgpu::Buffer,
    /// The bind groups that refer to `buffer`. They are recreated whenever it is.
    pub bind_groups: B,
}

/// Buffers that are written in rotation, because Mali drivers stall on a write to a buffer that a frame in flight
/// reads.
pub(crate) struct BufferRing<B> {
    /// A slot is `None` until its first use.
    slots: [Option<RingSlot<B>>; SLOT_COUNT],
    current_index: usize,
}

impl<B> Default for BufferRing<B> {
    fn default() -> Self {
        Self { slots: [const { None }; SLOT_COUNT], current_index: 0 }
    }
}

impl<B> BufferRing<B> {
    /// Makes the next slot current and returns it. If its buffer is smaller than `byte_count`, the buffer is replaced
    /// by one with 50% headroom, and `create_bind_groups` is called for the new buffer.
    pub fn acquire_next_slot(
        &mut self,
        context: &DeviceContext,
        byte_count: u64,
        usage: wgpu::BufferUsages,
        create_bind_groups: impl FnOnce(&wgpu::Buffer) -> B,
    ) -> Result<&RingSlot<B>, Error> {
        let max_byte_count = context.limits.max_buffer_size;
        DeviceLimit::FrameBufferBytes.check(byte_count, max_byte_count)?;
        self.current_index = (self.current_index + 1) % SLOT_COUNT;

        // A buffer that is too small is released before its replacement is allocated.
        let current_slot = &mut self.slots[self.current_index];
        current_slot.take_if(|slot| slot.buffer.size() < byte_count);

        match current_slot {
            Some(slot) => Ok(slot),
            None => {
                let capacity = (byte_count + byte_count / 2).next_multiple_of(SIZE_GRANULARITY).min(max_byte_count);
                let buffer = context.create_buffer("throng frame", capacity, usage)?;
                let bind_groups = create_bind_groups(&buffer);
                Ok(current_slot.insert(RingSlot { buffer, bind_groups }))
            }
        }
    }

    /// The slot that the latest call to `advance` returned, or `None` if there was no call or its allocation failed.
    pub fn current_slot(&self) -> Option<&RingSlot<B>> {
        self.slots[self.current_index].as_ref()
    }
}
