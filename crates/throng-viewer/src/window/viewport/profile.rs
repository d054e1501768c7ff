//! Measures the CPU time of each stage of a frame.

use std::time::Instant;
use throng::{PlanStage, Stats};

/// A timed part of a frame.
#[derive(Clone, Copy)]
pub enum FrameStage {
    /// Advancing the clock, including a demo's edits to the scene.
    Edit,
    Plan(PlanStage),
    Upload,
    Encode,
}

impl FrameStage {
    pub const COUNT: usize = 8;
    /// The label of each stage, in execution order. Those between `Edit` and `Upload` are the plan's stages.
    pub const LABELS: [&str; Self::COUNT] =
        ["Edit", "Transforms", "Occluders", "Animate", "Cull", "Draws", "Upload", "Encode"];

    /// The stage's index in `LABELS`.
    fn index(self) -> usize {
        match self {
            Self::Edit => 0,
            Self::Plan(stage) => 1 + stage as usize,
            Self::Upload => Self::COUNT - 2,
            Self::Encode => Self::COUNT - 1,
        }
    }
}

/// The timings and statistics of one rendered frame.
#[derive(Clone, Copy)]
pub struct FrameProfile {
    /// The duration of each stage in milliseconds, in the order of [`FrameStage::LABELS`].
    pub stage_times_ms: [f32; FrameStage::COUNT],
    pub stats: Stats,
}

/// Divides a frame into consecutive intervals, and attributes each to a stage.
pub struct FrameTimer {
    interval_start: Instant,
    stage_times_ms: [f32; FrameStage::COUNT],
}

impl FrameTimer {
    pub fn start() -> Self {
        Self { interval_start: Instant::now(), stage_times_ms: [0.0; FrameStage::COUNT] }
    }

    /// Ends the current interval, and adds it to `stage`.
    pub fn record_interval(&mut self, stage: FrameStage) {
        let now = Instant::now();
        self.stage_times_ms[stage.index()] += (now - self.interval_start).as_secs_f32() * 1e3;
        self.interval_start = now;
    }

    /// Ends the current interval without recording it. This excludes work that only the viewer does.
    pub fn skip_interval(&mut self) {
        self.interval_start = Instant::now();
    }

    pub fn into_profile(self, stats: Stats) -> FrameProfile {
        FrameProfile { stage_times_ms: self.stage_times_ms, stats }
    }
}
