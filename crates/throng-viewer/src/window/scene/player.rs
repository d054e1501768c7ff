//! Animation playback: the clock, and the clips that the user has selected.
//!
//! Clips are identified by their labels, because clip ids change when the scene is reloaded. A parameter
//! `target: Option<usize>` is the index of one skeleton, or `None` for all skeletons.

use super::loaded_scene::{Content, LoadedScene};
use crate::common::copies::golden_ratio_sequence;
use anyhow::Result;
use std::ops::Range;
use throng::{ClipId, Play};

/// The only animation layer that the viewer uses.
const BASE_LAYER: u8 = 0;

/// A clip that a skeleton can play.
pub struct LabeledClip {
    /// The clip's name, or `Clip N` if it has none.
    pub label: String,
    pub id: ClipId,
}

/// The clip that a skeleton is playing.
pub struct PlayingClip {
    pub label: String,
    /// The playback state, whose `time` is in the range from 0 to `duration`.
    pub playback: Play,
    /// The clip's duration, in seconds.
    pub duration: f32,
}

/// Lists the clips of a skeleton. The skeletons of a demo have none, because the demo controls them.
pub fn list_clips(loaded_scene: &LoadedScene, skeleton_index: usize) -> impl Iterator<Item = LabeledClip> {
    let animated_file = loaded_scene.imported_file().filter(|file| file.skeletons_per_copy > 0);
    let clips = animated_file
        .into_iter()
        .flat_map(move |file| file.loaded.prefab.skeleton_clips(skeleton_index % file.skeletons_per_copy));
    clips.enumerate().map(|(clip_index, (name, id))| {
        let label = if name.is_empty() { format!("Clip {clip_index}") } else { name.into() };
        LabeledClip { label, id }
    })
}

/// Returns `None` if the skeleton is not playing one of the clips of [`list_clips`].
pub fn find_playing_clip(loaded_scene: &LoadedScene, skeleton_index: usize) -> Option<PlayingClip> {
    let skeleton = *loaded_scene.skeletons.get(skeleton_index)?;
    let playback = loaded_scene.scene.playing(skeleton, BASE_LAYER).ok()??;
    let label = list_clips(loaded_scene, skeleton_index).find(|clip| clip.id == playback.clip)?.label;
    let duration = loaded_scene.scene.clip_duration(playback.clip).ok()?;
    Some(PlayingClip { label, playback: normalize_time(playback, duration), duration })
}

/// Wraps the time of a looping clip to the range from 0 to `duration`, and clamps that of any other clip.
fn normalize_time(playback: Play, duration: f32) -> Play {
    let time = if playback.looped && duration > 0.0 {
        playback.time.rem_euclid(duration)
    } else {
        playback.time.clamp(0.0, duration)
    };
    Play { time, ..playback }
}

/// The indices of the existing skeletons that `target` selects.
pub fn skeleton_range(loaded_scene: &LoadedScene, target: Option<usize>) -> Range<usize> {
    let skeleton_count = loaded_scene.skeletons.len();
    match target {
        Some(index) => index..skeleton_count.min(index + 1),
        None => 0..skeleton_count,
    }
}

/// Moves the clips that `target` is playing by `offset_seconds`, which may be negative.
pub fn seek_clips(loaded_scene: &mut LoadedScene, target: Option<usize>, offset_seconds: f32) -> Result<()> {
    for skeleton_index in skeleton_range(loaded_scene, target) {
        if let Some(PlayingClip { mut playback, duration, .. }) = find_playing_clip(loaded_scene, skeleton_index) {
            playback.time += offset_seconds;
            loaded_scene.scene.play(loaded_scene.skeletons[skeleton_index], normalize_time(playback, duration))?;
        }
    }
    Ok(())
}

/// A clip that the user has selected for one skeleton or for all.
struct ClipChoice {
    target: Option<usize>,
    /// `None` selects the rest pose.
    label: Option<String>,
}

impl ClipChoice {
    /// Starts the clip on each target skeleton that has it, at the phase of the skeleton's copy.
    fn apply(&self, loaded_scene: &mut LoadedScene) -> Result<()> {
        let skeletons_per_copy = loaded_scene.skeletons_per_copy().max(1);
        for skeleton_index in skeleton_range(loaded_scene, self.target) {
            let skeleton = loaded_scene.skeletons[skeleton_index];
            let Some(label) = &self.label else {
                loaded_scene.scene.stop(skeleton, BASE_LAYER, 0.0)?;
                continue;
            };
            let Some(clip) = list_clips(loaded_scene, skeleton_index).find(|clip| clip.label == *label) else {
                continue;
            };

            let phase = golden_ratio_sequence((skeleton_index / skeletons_per_copy) as u32);
            let start_time = phase * loaded_scene.scene.clip_duration(clip.id)?;
            loaded_scene.scene.play(skeleton, Play::new(clip.id).at(start_time))?;
        }
        Ok(())
    }

    /// Whether applying `self` makes the `earlier` choice redundant. A clip for all skeletons affects only those that
    /// have it, so it does not supersede a different clip for all skeletons.
    fn supersedes(&self, earlier: &Self) -> bool {
        self.target == earlier.target && (self.target.is_some() || self.label.is_none() || self.label == earlier.label)
    }
}

/// The playback controls of a session.
pub struct Player {
    pub is_playing: bool,
    /// The ratio of scene time to real time.
    pub speed: f32,
    /// The time of demos and shaders, in seconds.
    pub time: f64,
    /// The choices to apply again after a reload, oldest first.
    choices: Vec<ClipChoice>,
}

impl Player {
    /// Creates a player that is playing, with its clock at `time` seconds.
    pub fn new(time: f32) -> Self {
        Self { is_playing: true, speed: 1.0, time: time.into(), choices: Vec::new() }
    }

    /// Advances the clock by `delta_seconds` of real time unless it is paused, and animates the scene.
    pub fn advance_clock(
        &mut self,
        loaded_scene: &mut LoadedScene,
        delta_seconds: f32,
        aspect_ratio: f32,
    ) -> Result<()> {
        let scene_delta = if self.is_playing { delta_seconds * self.speed } else { 0.0 };
        self.time += f64::from(scene_delta);

        let scene = &mut loaded_scene.scene;
        match &mut loaded_scene.content {
            Content::Demo { demo_scene, .. } => demo_scene.update(scene, self.time as f32, aspect_ratio)?,
            Content::File(_) if scene_delta > 0.0 => {
                scene.advance(scene_delta)?;
                scene.set_time(self.time)?;
            }
            Content::File(_) => {}
        }
        Ok(())
    }

    /// Plays the clip `label` on `target`, or returns it to the rest pose if `label` is `None`.
    pub fn select_clip(
        &mut self,
        loaded_scene: &mut LoadedScene,
        target: Option<usize>,
        label: Option<String>,
    ) -> Result<()> {
        let choice = ClipChoice { target, label };
        choice.apply(loaded_scene)?;
        self.choices.retain(|earlier| !choice.supersedes(earlier));
        self.choices.push(choice);
        Ok(())
    }

    /// Makes the reloaded `new_scene` continue with the time, clips and clip positions of `old_scene`.
    pub fn restore_playback(&self, old_scene: &LoadedScene, new_scene: &mut LoadedScene) -> Result<()> {
        new_scene.scene.set_time(self.time)?;
        for choice in &self.choices {
            choice.apply(new_scene)?;
        }

        // A clip with speed 0 is a fixed pose, whose time comes from the scene file.
        for skeleton_index in 0..new_scene.skeletons.len() {
            if let Some(old_clip) = find_playing_clip(old_scene, skeleton_index)
                && let Some(new_clip) = find_playing_clip(new_scene, skeleton_index)
                && old_clip.label == new_clip.label
                && new_clip.playback.speed != 0.0
            {
                let playback = Play { time: old_clip.playback.time, ..new_clip.playback };
                new_scene.scene.play(new_scene.skeletons[skeleton_index], playback)?;
            }
        }
        Ok(())
    }
}
