//! The profiles of the most recently rendered frames.

use crate::window::viewport::FrameProfile;
use std::collections::VecDeque;

pub const MAX_FRAME_COUNT: usize = 240;

/// A frame's profile, and when the frame was rendered.
struct FrameRecord {
    /// egui's clock, in seconds.
    time: f64,
    profile: FrameProfile,
}

/// A ring buffer of up to `MAX_FRAME_COUNT` frames, oldest first.
#[derive(Default)]
pub struct FrameHistory {
    records: VecDeque<FrameRecord>,
}

impl FrameHistory {
    /// Adds a frame that was rendered at `time`, in seconds of egui's clock.
    pub fn push(&mut self, time: f64, profile: FrameProfile) {
        if self.records.len() == MAX_FRAME_COUNT {
            self.records.pop_front();
        }
        self.records.push_back(FrameRecord { time, profile });
    }

    pub fn profiles(&self) -> impl DoubleEndedIterator<Item = &FrameProfile> + ExactSizeIterator {
        self.records.iter().map(|record| &record.profile)
    }

    pub fn latest(&self) -> Option<&FrameProfile> {
        self.profiles().next_back()
    }

    /// Returns the recent frames per second, or `None` if frames are not being rendered continuously.
    pub fn compute_frame_rate(&self, current_time: f64) -> Option<f64> {
        const AVERAGING_SECONDS: f64 = 2.0;
        const MAX_IDLE_SECONDS: f64 = 1.0;
        const MIN_FRAME_COUNT: usize = 3;

        let is_recent = |record: &&FrameRecord| current_time - record.time < AVERAGING_SECONDS;
        let frame_count = self.records.iter().rev().take_while(is_recent).count();
        if frame_count < MIN_FRAME_COUNT {
            return None;
        }

        let first_time = self.records[self.records.len() - frame_count].time;
        let last_time = self.records.back()?.time;
        let is_running = current_time - last_time < MAX_IDLE_SECONDS && last_time > first_time;
        is_running.then(|| (frame_count - 1) as f64 / (last_time - first_time))
    }
}
