//! The status bar at the bottom of the window.

use super::frame_history::FrameHistory;
use super::messages::SuccessMessage;
use crate::common::stats::format_count;
use crate::window::scene::Session;
use crate::window::theme;
use eframe::egui::{Align, Label, Layout, RichText, TextStyle, Ui};
use std::time::Duration;
use throng::Stats;

const SUCCESS_DISPLAY_SECONDS: f64 = 5.0;
/// A reload is shown only after this delay, so that fast reloads do not flicker.
const RELOAD_DISPLAY_DELAY: Duration = Duration::from_millis(300);

/// Shows the last frame's statistics on the left. On the right it shows the progress of a reload, or else a recent
/// success message, or else `device_name`.
pub fn show_status_bar(
    ui: &mut Ui,
    frame_history: &FrameHistory,
    session: Option<&Session>,
    success: Option<&SuccessMessage>,
    device_name: &str,
) {
    let current_time = ui.input(|input| input.time);
    ui.horizontal(|ui| {
        ui.style_mut().override_text_style = Some(TextStyle::Small);
        if let Some(profile) = frame_history.latest() {
            show_frame_stats(ui, &profile.stats);
        }
        if session.is_some_and(|session| session.player.is_playing)
            && let Some(frame_rate) = frame_history.compute_frame_rate(current_time)
        {
            ui.label(format!("{frame_rate:.0} fps"));
        }

        let text = if let Some(job) = session.and_then(|session| session.reload_job.as_ref())
            && job.start_time.elapsed() > RELOAD_DISPLAY_DELAY
        {
            RichText::new(format!("Reloading: {}…", job.progress.state().message)).color(theme::ACCENT)
        } else if let Some(success) = success
            && let remaining_seconds = success.time + SUCCESS_DISPLAY_SECONDS - current_time
            && remaining_seconds >= 0.0
        {
            ui.request_repaint_after_secs(remaining_seconds as f32);
            RichText::new(&success.text).color(theme::SUCCESS)
        } else {
            RichText::new(device_name).weak()
        };
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.add(Label::new(text).truncate()));
    });
}

fn show_frame_stats(ui: &mut Ui, stats: &Stats) {
    for (label, count) in [
        ("Objects", format_count(stats.objects)),
        ("In view", format_count(stats.visible_objects)),
        ("Draws", format_count(stats.draw_calls)),
        ("Triangles", format_count(stats.triangles)),
        ("Skeletons posed", format_count(stats.skeletons_posed)),
    ] {
        ui.weak(label);
        ui.label(count);
        ui.add_space(6.0);
    }
}
