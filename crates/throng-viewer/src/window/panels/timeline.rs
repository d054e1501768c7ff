//! The playback bar below the viewport: play and pause, speed, clip selection and seeking.

use crate::window::scene::{LoadedScene, Session, find_playing_clip, list_clips, seek_clips, skeleton_range};
use anyhow::Result;
use eframe::egui::{Button, ComboBox, DragValue, Rect, Shape, Slider, SliderClamping, Stroke, Ui, vec2};
use std::collections::HashSet;
use std::ops::Range;

/// Without a clip, the slider's length is the smallest multiple of this duration that exceeds the current time.
const SLIDER_EXTENSION_SECONDS: f32 = 60.0;
const REST_POSE_LABEL: &str = "Rest pose";

/// An entry of the clip list.
enum ClipListEntry {
    RestPose,
    Clip { label: String },
}

/// Shows the bar. It controls the clips of the selected avatar, or of all avatars if none is selected.
pub fn show_timeline(ui: &mut Ui, session: &mut Session) -> Result<()> {
    let Session { loaded_scene, player, selection, .. } = session;
    show_play_button(ui, &mut player.is_playing);
    let speed_field = DragValue::new(&mut player.speed).range(0.0..=8.0).speed(0.01).max_decimals(2).suffix("×");
    ui.add(speed_field).accessible_name("Speed").on_hover_text("Speed");

    // All copies have the same clips, so the skeletons of one copy are sufficient.
    let target = selection.as_ref().and_then(|selection| selection.skeleton_index);
    let mut skeleton_indices = skeleton_range(loaded_scene, target);
    skeleton_indices.end = skeleton_indices.end.min(skeleton_indices.start + loaded_scene.skeletons_per_copy());
    let playing_clip = skeleton_indices.clone().find_map(|index| find_playing_clip(loaded_scene, index));

    let mut clicked_entry = None;
    if skeleton_indices.clone().any(|index| list_clips(loaded_scene, index).next().is_some()) {
        if loaded_scene.skeletons.len() > 1 {
            ui.weak(if target.is_some() { "Selected" } else { "All avatars" });
        }
        let current_label = playing_clip.as_ref().map(|clip| clip.label.as_str());
        clicked_entry = ui.name_inputs("Clip", |ui| show_clip_list(ui, loaded_scene, skeleton_indices, current_label));
    }

    if let Some(clip) = playing_clip {
        if let Some(time) = show_time_slider(ui, clip.playback.time, clip.duration) {
            player.is_playing = false;
            seek_clips(loaded_scene, target, time - clip.playback.time)?;
        }
    } else {
        let player_time = player.time as f32;
        let duration = (player_time / SLIDER_EXTENSION_SECONDS + 1.0).floor() * SLIDER_EXTENSION_SECONDS;
        if let Some(time) = show_time_slider(ui, player_time, duration) {
            player.is_playing = false;
            player.time = time.into();
            loaded_scene.scene.set_time(time)?;
        }
    }

    match clicked_entry {
        Some(ClipListEntry::Clip { label }) => {
            player.is_playing = true;
            player.select_clip(loaded_scene, target, Some(label))
        }
        Some(ClipListEntry::RestPose) => player.select_clip(loaded_scene, target, None),
        None => Ok(()),
    }
}

fn show_play_button(ui: &mut Ui, is_playing: &mut bool) {
    let name = if *is_playing { "Pause" } else { "Play" };
    let button = ui.add(Button::new("").min_size(vec2(34.0, 20.0))).accessible_name(name);
    let center = button.rect.center();
    let color = ui.style().interact(&button).text_color();

    if *is_playing {
        for x_offset in [-3.0, 3.0] {
            ui.painter().rect_filled(Rect::from_center_size(center + vec2(x_offset, 0.0), vec2(3.0, 10.0)), 0.0, color);
        }
    } else {
        let triangle = vec![center + vec2(-4.0, -5.5), center + vec2(5.5, 0.0), center + vec2(-4.0, 5.5)];
        ui.painter().add(Shape::convex_polygon(triangle, color, Stroke::NONE));
    }

    if button.on_hover_text(format!("{name} (Space)")).clicked() {
        *is_playing = !*is_playing;
    }
}

/// Shows a combo box of the rest pose and the skeletons' distinct clip labels. Returns the entry that was clicked.
fn show_clip_list(
    ui: &mut Ui,
    loaded_scene: &LoadedScene,
    skeleton_indices: Range<usize>,
    current_label: Option<&str>,
) -> Option<ClipListEntry> {
    let mut clicked_entry = None;
    let combo_box =
        ComboBox::from_id_salt("clip").height(400.0).selected_text(current_label.unwrap_or(REST_POSE_LABEL));
    combo_box.show_ui(ui, |ui| {
        if ui.selectable_label(current_label.is_none(), REST_POSE_LABEL).clicked() {
            clicked_entry = Some(ClipListEntry::RestPose);
        }

        let mut listed_labels = HashSet::new();
        for clip in skeleton_indices.flat_map(|index| list_clips(loaded_scene, index)) {
            let is_current = current_label == Some(&clip.label);
            if listed_labels.insert(clip.label.clone()) && ui.selectable_label(is_current, &clip.label).clicked() {
                clicked_entry = Some(ClipListEntry::Clip { label: clip.label });
            }
        }
    });
    clicked_entry
}

/// Fills the rest of the row with a slider. Returns the new time in seconds if the user has moved it.
fn show_time_slider(ui: &mut Ui, mut time: f32, duration: f32) -> Option<f32> {
    const TIME_LABEL_WIDTH: f32 = 116.0;

    ui.spacing_mut().slider_width = (ui.available_width() - TIME_LABEL_WIDTH).max(30.0);
    // The range excludes `duration`, at which a looping clip wraps to its start.
    let slider = Slider::new(&mut time, 0.0..=duration * 0.9999)
        .show_value(false)
        .smart_aim(false)
        .clamping(SliderClamping::Edits);
    let has_changed = ui.name_inputs("Time", |ui| ui.add(slider).changed());
    ui.monospace(format!("{time:.2} / {duration:.2} s"));
    has_changed.then_some(time)
}
