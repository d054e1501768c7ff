//! Tracks which of the host's encoders have been submitted, so that uploads are correct in any order of submission.
//!
//! A queue write executes before every command buffer that is submitted later, including those that were recorded
//! earlier, and a command in an encoder may never execute. The renderer therefore follows two rules:
//!
//! 1. It never writes to a resource that a pending encoder may use. It replaces the resource, and the encoder keeps the
//!    old one alive. An encoder is *pending* until it is submitted or dropped.
//! 2. It never relies on the scatter passes or shadow passes of an earlier upload that has not been submitted.
//!
//! Neither rule has an effect if the host submits each frame before the next upload.

use super::error_scopes::ErrorScopes;
use crate::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// The state of the encoders that contain one upload and the draws of its frame.
#[derive(Default)]
pub(crate) struct UploadStatus {
    /// The number of earlier uploads, plus 1.
    index: u64,
    /// The number of [`PendingGuard`]s of this upload.
    pending_byte_count: AtomicUsize,
    is_submitted: AtomicBool,
}

impl UploadStatus {
    /// Returns true if the encoder that was passed to the upload has been submitted.
    pub fn is_submitted(&self) -> bool {
        self.is_submitted.load(Ordering::Acquire)
    }

    /// Returns true if an encoder that contains the upload or one of its draws may still be submitted.
    pub fn is_pending(&self) -> bool {
        self.pending_byte_count.load(Ordering::Acquire) > 0
    }
}

/// Keeps an upload pending. An encoder owns the guard, and drops it when it is submitted or dropped itself.
struct PendingGuard(Arc<UploadStatus>);

impl PendingGuard {
    fn new(status: &Arc<UploadStatus>) -> Self {
        status.pending_byte_count.fetch_add(1, Ordering::Relaxed);
        Self(status.clone())
    }

    fn mark_submitted(self) {
        self.0.is_submitted.store(true, Ordering::Release);
    }
}

impl Drop for PendingGuard {
    fn drop(&mut self) {
        self.0.pending_byte_count.fetch_sub(1, Ordering::Release);
    }
}

/// Holds the status of the latest upload, and of each earlier upload that is pending.
pub(crate) struct SubmissionTracker {
    /// A buffer that is always mapped, so a further request to map it fails immediately and raises no device error.
    /// The callback of `map_buffer_on_submit` therefore runs inside `Queue::submit`. That of `on_submitted_work_done`
    /// runs only after the GPU has finished, which is usually after the next upload.
    mapped_buffer: wgpu::Buffer,
    latest_upload: Arc<UploadStatus>,
    /// The uploads that were pending when the latest upload began, oldest first.
    pending_uploads: Vec<Arc<UploadStatus>>,
}

impl SubmissionTracker {
    pub fn new(device: &wgpu::Device, error_scopes: &ErrorScopes) -> Result<Self, Error> {
        let descriptor = wgpu::BufferDescriptor {
            label: Some("throng submission tracker"),
            size: wgpu::MAP_ALIGNMENT,
            // Vulkan rejects a buffer whose only usage is mapping.
            usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: true,
        };
        let mapped_buffer = error_scopes.try_allocate(|| device.create_buffer(&descriptor))?;
        Ok(Self { mapped_buffer, latest_upload: Arc::default(), pending_uploads: Vec::new() })
    }

    /// Starts an upload that records its commands into `encoder`.
    pub fn begin_upload(&mut self, encoder: &wgpu::CommandEncoder) {
        let status = Arc::new(UploadStatus { index: self.upload_index() + 1, ..UploadStatus::default() });
        let previous_upload = std::mem::replace(&mut self.latest_upload, status);
        self.pending_uploads.push(previous_upload);
        self.pending_uploads.retain(|upload| upload.is_pending());

        let guard = PendingGuard::new(&self.latest_upload);
        encoder.map_buffer_on_submit(&self.mapped_buffer, wgpu::MapMode::Write, .., move |_| guard.mark_submitted());
    }

    /// Keeps the latest upload pending for as long as the encoder of `pass` is. It need not be the upload's encoder.
    ///
    /// Returns [`Error::UploadNotSubmitted`] if the upload's encoder was dropped.
    pub fn track_pass(&self, pass: &wgpu::RenderPass) -> Result<(), Error> {
        // A submission sets `is_submitted` before it ends the pending state, so they are read in the reverse order.
        if !self.latest_upload.is_pending() && !self.latest_upload.is_submitted() {
            return Err(Error::UploadNotSubmitted);
        }
        let guard = PendingGuard::new(&self.latest_upload);
        pass.map_buffer_on_submit(&self.mapped_buffer, wgpu::MapMode::Write, .., move |_| drop(guard));
        Ok(())
    }

    pub fn latest_upload(&self) -> &Arc<UploadStatus> {
        &self.latest_upload
    }

    /// The index of the latest upload that was started. The first upload has index 1.
    pub fn upload_index(&self) -> u64 {
        self.latest_upload.index
    }

    /// Returns true if a pending encoder of an earlier upload may use a resource that the upload `creation_index`
    /// created.
    #[inline]
    pub fn is_in_use(&self, creation_index: u64) -> bool {
        self.pending_uploads.last().is_some_and(|upload| creation_index <= upload.index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::offscreen::Gpu;

    #[test]
    fn submission_and_drop_are_detected_without_polling() {
        let gpu = Gpu::new(None).unwrap();
        let mut tracker = SubmissionTracker::new(&gpu.device, &ErrorScopes::new(&gpu.device)).unwrap();

        for should_submit in [true, false, true] {
            let encoder = gpu.device.create_command_encoder(&Default::default());
            tracker.begin_upload(&encoder);
            assert!(!tracker.is_in_use(1));
            let command_buffer = encoder.finish();
            assert!(tracker.latest_upload().is_pending());

            if should_submit {
                gpu.queue.submit([command_buffer]);
            } else {
                drop(command_buffer);
            }
            assert!(!tracker.latest_upload().is_pending());
            assert_eq!(tracker.latest_upload().is_submitted(), should_submit);
        }
    }
}
