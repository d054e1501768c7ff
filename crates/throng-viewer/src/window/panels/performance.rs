//! The Performance tab, which plots the CPU time, draw count and upload size of recent frames.

use super::frame_history::{FrameHistory, MAX_FRAME_COUNT};
use crate::common::stats::format_count;
use crate::window::theme::PALETTE;
use crate::window::viewport::FrameStage;
use crate::window::widgets::show_legend_entry;
use eframe::egui::{Color32, Label, Ui, Vec2, vec2};
use egui_plot::{FilledArea, GridMark, Plot};

const LEGEND_WIDTH: f32 = 124.0;
/// The displayed times are medians over this many frames, which makes them stable enough to read.
const MEDIAN_FRAME_COUNT: usize = 31;
const BYTES_PER_KILOBYTE: f64 = 1e3;

/// One layer of a stacked area chart.
struct Series {
    color: Color32,
    /// One value for each frame, oldest first.
    values: Vec<f64>,
}

pub fn show_performance(ui: &mut Ui, history: &FrameHistory) {
    let Some(latest) = history.latest() else { return };
    let available_size = ui.available_size();
    let chart_size = |width_fraction: f32| {
        let width = (available_size.x - LEGEND_WIDTH - 24.0) * width_fraction;
        vec2(width.max(40.0), (available_size.y - 24.0).max(30.0))
    };

    let median_times_ms: [f32; FrameStage::COUNT] = std::array::from_fn(|index| compute_median_time(history, index));
    let time_series: [Series; FrameStage::COUNT] = std::array::from_fn(|stage_index| Series {
        color: PALETTE[stage_index],
        values: history.profiles().map(|profile| profile.stage_times_ms[stage_index].into()).collect(),
    });
    let draw_series = Series {
        color: PALETTE[0],
        values: history.profiles().map(|profile| profile.stats.draw_calls as f64).collect(),
    };
    let upload_series = Series {
        color: PALETTE[1],
        values: history.profiles().map(|profile| profile.stats.upload_bytes as f64 / BYTES_PER_KILOBYTE).collect(),
    };

    ui.horizontal_top(|ui| {
        let title = format!("CPU time: {:.2} ms", median_times_ms.iter().sum::<f32>());
        show_chart(ui, "time", title, chart_size(0.44), &time_series);
        show_stage_legend(ui, &median_times_ms, available_size.y);

        let title = format!("Draws: {}", format_count(latest.stats.draw_calls));
        show_chart(ui, "draws", title, chart_size(0.28), &[draw_series]);

        let title = format!("Uploads: {:.1} kB", latest.stats.upload_bytes as f64 / BYTES_PER_KILOBYTE);
        show_chart(ui, "uploads", title, chart_size(0.28), &[upload_series]);
    });
}

/// Returns the recent median time of a stage, in milliseconds. `history` must not be empty.
fn compute_median_time(history: &FrameHistory, stage_index: usize) -> f32 {
    let recent_profiles = history.profiles().rev().take(MEDIAN_FRAME_COUNT);
    let mut times_ms: Vec<f32> = recent_profiles.map(|profile| profile.stage_times_ms[stage_index]).collect();
    times_ms.sort_by(f32::total_cmp);
    times_ms[(times_ms.len() - 1) / 2]
}

/// Lists the stages in the order in which they are stacked, with the first stage at the bottom.
fn show_stage_legend(ui: &mut Ui, times_ms: &[f32; FrameStage::COUNT], height: f32) {
    ui.vertical(|ui| {
        ui.set_width(LEGEND_WIDTH);
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().interact_size.y = (height / FrameStage::COUNT as f32).clamp(14.0, 20.0);
        for (stage_index, label) in FrameStage::LABELS.iter().enumerate().rev() {
            let text = format!("{label} {:.2} ms", times_ms[stage_index]);
            ui.horizontal(|ui| show_legend_entry(ui, PALETTE[stage_index], &text));
        }
    });
}

/// Shows a title above a stacked area chart. `layers` must not be empty, and all layers must have the same length.
fn show_chart(ui: &mut Ui, id: &str, title: String, size: Vec2, layers: &[Series]) {
    // Each frame is a flat step with two vertices, so that even a single frame is visible.
    let frame_count = layers[0].values.len();
    let x_values: Vec<f64> = (0..2 * frame_count).map(|vertex_index| vertex_index.div_ceil(2) as f64).collect();

    let mut totals = vec![0.0; x_values.len()];
    let mut areas = Vec::new();
    for layer in layers {
        let lower_edge = totals.clone();
        for (vertex_index, total) in totals.iter_mut().enumerate() {
            *total += layer.values[vertex_index / 2];
        }
        let area = FilledArea::new("", &x_values, &lower_edge, &totals);
        areas.push(area.fill_color(layer.color.gamma_multiply(0.85)).allow_hover(false));
    }

    let max_y = select_axis_maximum(totals);
    let plot = Plot::new(id)
        .width(size.x)
        .height(size.y)
        .min_size(vec2(40.0, 30.0))
        .y_axis_min_width(26.0)
        .y_axis_formatter(|mark, _| (mark.value as f32).to_string())
        .show_axes([false, true])
        .show_x(false)
        .show_grid([false, true])
        .grid_spacing(4.0..=40.0)
        .grid_color(Color32::from_gray(0x50))
        .y_grid_spacer(move |_| create_grid_marks(max_y))
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false);

    ui.vertical(|ui| {
        ui.set_width(size.x);
        ui.add(Label::new(title).truncate());
        plot.show(ui, |plot_ui| {
            plot_ui.set_plot_bounds_x(0.0..=frame_count.max(MAX_FRAME_COUNT / 8) as f64);
            plot_ui.set_plot_bounds_y(0.0..=max_y);
            for area in areas {
                plot_ui.add(area);
            }
        });
    });
}

/// Derives the top of the Y axis from the 67th percentile, so that outliers such as the first frame do not set it.
fn select_axis_maximum(mut values: Vec<f64>) -> f64 {
    const HEADROOM_FACTOR: f64 = 1.8;

    values.sort_by(f64::total_cmp);
    let typical_value = values.get(values.len().saturating_sub(1) * 2 / 3);
    typical_value.map_or(1.0, |value| (HEADROOM_FACTOR * value).max(0.01))
}

/// Returns two to five grid lines below `max_y`, spaced by 1, 2 or 5 times a power of ten.
fn create_grid_marks(max_y: f64) -> Vec<GridMark> {
    let max_step = max_y / 2.0;
    let power_of_ten = 10f64.powf(max_step.log10().floor());
    let larger_steps = [5.0 * power_of_ten, 2.0 * power_of_ten];
    let step_size = larger_steps.into_iter().find(|&step| step <= max_step).unwrap_or(power_of_ten);

    let marks = (0..=5).map(|index| GridMark { value: f64::from(index) * step_size, step_size });
    marks.filter(|mark| mark.value < 0.95 * max_y).collect()
}
