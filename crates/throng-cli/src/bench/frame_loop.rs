//! Runs and times the frames of a workload. A frame lasts from the application's edits until the GPU is idle.

use super::cpu_clock::CpuClock;
use crate::terminal::create_progress_bar;
use anyhow::Result;
use std::f32::consts::TAU;
use std::time::{Duration, Instant};
use throng::glam::Quat;
use throng::{Camera, Scene, View};
use throng_demos::Demo;
use throng_demos::workloads::FRAME_RATE;
use throng_viewer::common::canvas::Canvas;

/// The length of a phase: `max_frame_count` frames, or at least `min_frame_count` if `timeout` expires first.
pub struct PhaseLimits {
    pub min_frame_count: u32,
    pub max_frame_count: u32,
    pub timeout: Duration,
}

/// The timings of one frame. All except `cpu` are wall-clock times.
pub struct FrameTimes {
    pub cpu: Duration,
    pub wall_clock: Duration,
    pub edit: Duration,
    pub plan: Duration,
}

/// A workload that is ready to run.
pub struct FrameLoop {
    pub canvas: Canvas,
    pub scene: Scene,
    pub demo: Box<dyn Demo>,
    /// The demo controls the first view. The others are copies that are rotated evenly about the Y axis.
    pub views: Vec<View>,
    pub frame_index: u32,
    /// Whether the driver is a software rasterizer. Its threads take the place of a GPU, so they are not timed.
    pub is_software_driver: bool,
}

impl FrameLoop {
    /// Creates a clock for the next phase. The driver can start further threads during the first frames.
    pub fn create_cpu_clock(&self) -> CpuClock {
        if self.is_software_driver { CpuClock::excluding_driver_threads() } else { CpuClock::default() }
    }

    /// Runs frames within `limits`, with a progress bar that shows `label`.
    pub fn run_phase(&mut self, label: &str, limits: &PhaseLimits) -> Result<Vec<FrameTimes>> {
        let clock = self.create_cpu_clock();
        let start_time = Instant::now();
        let progress_bar = create_progress_bar(label, limits.max_frame_count);

        let mut frame_times = Vec::new();
        for completed_count in 0..limits.max_frame_count {
            if completed_count >= limits.min_frame_count && start_time.elapsed() >= limits.timeout {
                break;
            }
            frame_times.push(self.run_frame(&clock)?);
            // The bar is drawn between frames, so it is not timed.
            progress_bar.inc(1);
        }
        Ok(frame_times)
    }

    pub fn run_frame(&mut self, clock: &CpuClock) -> Result<FrameTimes> {
        let cpu_start = clock.read_time()?;
        let start_time = Instant::now();
        self.update_scene()?;
        let edit_end = start_time.elapsed();

        let plan = self.scene.plan(&self.views)?;
        let plan_end = start_time.elapsed();

        self.canvas.draw_views(plan, &self.views)?;
        self.canvas.wait_until_idle()?;
        let wall_clock = start_time.elapsed();
        let cpu = clock.read_time()?.saturating_sub(cpu_start);
        Ok(FrameTimes { cpu, wall_clock, edit: edit_end, plan: plan_end - edit_end })
    }

    /// Applies the workload's edits for the next frame, and updates all cameras.
    pub fn update_scene(&mut self) -> Result<()> {
        self.demo.update(&mut self.scene, &mut self.views[0], self.frame_index as f32 / FRAME_RATE)?;

        let camera = self.views[0].camera;
        let angle_step = TAU / self.views.len() as f32;
        for (view_index, view) in self.views.iter_mut().enumerate().skip(1) {
            let rotation = Quat::from_rotation_y(view_index as f32 * angle_step) * camera.rotation;
            view.camera = Camera { rotation, ..camera };
        }
        self.frame_index += 1;
        Ok(())
    }
}
