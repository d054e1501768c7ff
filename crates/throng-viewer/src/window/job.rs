//! Runs a task on a background thread, so that the window stays responsive.

use anyhow::{Result, anyhow};
use eframe::egui::Context;
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

/// The progress of a job at one point in time.
#[derive(Clone, Default)]
pub struct ProgressState {
    /// A description of the current step.
    pub message: String,
    /// The completed fraction of the job, from 0 to 1.
    pub fraction: f32,
}

/// A job's progress, which its thread writes and the UI thread reads.
#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<ProgressState>>);

impl Progress {
    pub fn set(&self, message: impl Into<String>, fraction: f32) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = ProgressState { message: message.into(), fraction };
    }

    pub fn state(&self) -> ProgressState {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// A running task. Dropping the job discards its result, but does not stop its thread.
pub struct Job<T> {
    pub progress: Progress,
    pub start_time: Instant,
    receiver: Receiver<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    /// Runs `task` on a new thread, and repaints the window when it completes.
    pub fn spawn(context: &Context, task: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        let (sender, receiver) = channel();
        let progress = Progress::default();

        let context = context.clone();
        let thread_progress = progress.clone();
        std::thread::spawn(move || {
            // Sending fails if the job has been dropped, in which case the result is not needed.
            _ = sender.send(task(&thread_progress));
            context.request_repaint();
        });
        Self { progress, start_time: Instant::now(), receiver }
    }

    /// If `slot` holds a completed job, removes the job and returns its result.
    pub fn take_result(slot: &mut Option<Self>) -> Option<Result<T>> {
        let result = match slot.as_ref()?.receiver.try_recv() {
            Ok(result) => result,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => Err(anyhow!("the background task stopped with an internal error")),
        };
        *slot = None;
        Some(result)
    }
}
