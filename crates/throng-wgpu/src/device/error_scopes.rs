//! Captures device errors with wgpu's error scopes. wgpu's default handler panics on an error that no scope captures.

use crate::error::Error;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Waker};
use wgpu::ErrorFilter;

/// Opens error scopes on a device, and injects allocation failures for tests.
pub(crate) struct ErrorScopes {
    /// The device, or `None` for a browser's WebGPU. A browser resolves a scope only after the frame, and it does not
    /// panic, so a scope would only hide its errors from the console.
    device: Option<wgpu::Device>,
    /// The number of further calls to `try_allocate` that may succeed.
    allocations_until_failure: AtomicUsize,
}

/// An open error scope. Scopes form a stack, so they must be popped in the reverse order of their creation.
pub(crate) struct ErrorScope(Option<wgpu::ErrorScopeGuard>);

impl ErrorScope {
    /// Closes the scope, and returns the first error that it captured. It does not block: native devices resolve a
    /// scope immediately.
    pub fn pop(self) -> Option<wgpu::Error> {
        let future = pin!(self.0?.pop());
        match future.poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(error) => error,
            Poll::Pending => None,
        }
    }
}

impl ErrorScopes {
    pub fn new(device: &wgpu::Device) -> Self {
        let is_browser_webgpu = device.adapter_info().backend == wgpu::Backend::BrowserWebGpu;
        Self {
            device: if is_browser_webgpu { None } else { Some(device.clone()) },
            allocations_until_failure: AtomicUsize::new(usize::MAX),
        }
    }

    /// Makes `try_allocate` return [`Error::OutOfMemory`] after `allocation_count` further calls.
    pub fn fail_allocations_after(&mut self, allocation_count: usize) {
        *self.allocations_until_failure.get_mut() = allocation_count;
    }

    /// Opens a scope that captures the errors of `filter`.
    pub fn push(&self, filter: ErrorFilter) -> ErrorScope {
        ErrorScope(self.device.as_ref().map(|device| device.push_error_scope(filter)))
    }

    /// Runs `operation`, and returns its result if the device reports neither an error of `filter` nor a validation
    /// error. The error of `filter` takes precedence, because it makes a resource invalid and so causes validation
    /// errors.
    pub fn capture_errors<T>(&self, filter: ErrorFilter, operation: impl FnOnce() -> T) -> Result<T, wgpu::Error> {
        let validation_scope = self.push(ErrorFilter::Validation);
        let filter_scope = self.push(filter);
        let result = operation();
        let filter_error = filter_scope.pop();
        let validation_error = validation_scope.pop();

        match filter_error.or(validation_error) {
            Some(error) => Err(error),
            None => Ok(result),
        }
    }

    /// Runs `create`, which allocates GPU memory, and returns the resource only if it is valid. An invalid resource
    /// would invalidate any encoder that used it, and that encoder may be the host's.
    pub fn try_allocate<T>(&self, create: impl FnOnce() -> T) -> Result<T, Error> {
        let decrement = |remaining_count: usize| remaining_count.checked_sub(1);
        if self.allocations_until_failure.try_update(Ordering::Relaxed, Ordering::Relaxed, decrement).is_err() {
            return Err(Error::OutOfMemory);
        }

        self.capture_errors(ErrorFilter::OutOfMemory, create).map_err(|error| match error {
            wgpu::Error::OutOfMemory { .. } => Error::OutOfMemory,
            _ => Error::Validation { message: error.to_string() },
        })
    }
}
