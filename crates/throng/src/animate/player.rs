//! The clips that one skeleton plays, by layer.
//!
//! The player stores when each clip started, not its current time. Advancing the scene's animation clock therefore
//! needs no work for each skeleton. Every `clock` parameter is a value of that clock, in seconds.

use super::clip::ClipId;
use super::play::Play;
use super::stored_clip::ClipMap;
use crate::cpu::prefetch;
use glam::Vec3;

/// The maximum number of clips that cross-fade on one layer. One more removes the oldest, which has the least weight.
const MAX_CLIPS_PER_LAYER: usize = 8;

/// How far the playback of a clip has progressed.
pub(super) struct ClipPosition {
    /// The number of completed loops. It is negative when playing backward.
    loop_count: f64,
    /// The time within the clip, in seconds.
    pub time: f32,
}

/// A clip that is playing.
pub(super) struct ActiveClip {
    pub play: Play,
    /// The clip that is sampled: `play.clip`, or its variant for another root motion plane.
    pub sampled_clip: ClipId,
    /// True if this entry only stops its layer. Its weight is 0, so fading it in reveals the lower layers, and it is
    /// removed when the fade ends.
    is_stop_marker: bool,
    /// The clip's duration in seconds.
    duration: f32,
    /// The clock at which the clip's time was `play.time`.
    reference_clock: f64,
    /// The clock at which the cross-fade started.
    fade_start_clock: f64,
}

impl ActiveClip {
    fn new(play: Play, sampled_clip: ClipId, clips: &ClipMap, clock: f64) -> Self {
        let duration = clips[sampled_clip].duration;
        Self { play, sampled_clip, is_stop_marker: false, duration, reference_clock: clock, fade_start_clock: clock }
    }

    /// The time in the clip at `clock`, before looping and clamping.
    #[inline]
    fn unwrapped_time(&self, clock: f64) -> f64 {
        f64::from(self.play.time) + (clock - self.reference_clock) * f64::from(self.play.speed)
    }

    /// A lower bound on the clock of the clip's first discontinuity after `clock`, or infinity if there is none.
    fn next_discontinuity_clock(&self, clips: &ClipMap, clock: f64) -> f64 {
        let Play { speed, looped, .. } = self.play;
        let time = self.unwrapped_time(clock) - self.position(clock).loop_count * f64::from(self.duration);
        let time_to_next = clips[self.sampled_clip].discontinuities.time_to_next(time, speed > 0.0, looped);
        clock + time_to_next / f64::from(speed.abs())
    }

    #[inline]
    pub fn position(&self, clock: f64) -> ClipPosition {
        let unwrapped_time = self.unwrapped_time(clock);
        let duration = f64::from(self.duration);
        let loop_count = if self.play.looped && duration > 0.0 { (unwrapped_time / duration).floor() } else { 0.0 };
        ClipPosition { loop_count, time: (unwrapped_time - loop_count * duration).clamp(0.0, duration) as f32 }
    }

    /// The progress of the cross-fade to this clip, from 0 to 1.
    #[inline]
    pub fn fade_weight(&self, clock: f64) -> f32 {
        if self.play.fade > 0.0 {
            ((clock - self.fade_start_clock) as f32 / self.play.fade).clamp(0.0, 1.0)
        } else {
            1.0
        }
    }

    fn fade_end_clock(&self) -> f64 {
        self.fade_start_clock + f64::from(self.play.fade)
    }

    /// The clock from which the clip no longer changes the pose, apart from its fade.
    fn motion_end_clock(&self) -> f64 {
        let Play { time, speed, looped, weight, .. } = self.play;
        if speed == 0.0 || weight == 0.0 || self.duration == 0.0 {
            return self.reference_clock;
        }
        if looped {
            return f64::INFINITY;
        }
        let end_time = if speed > 0.0 { self.duration } else { 0.0 };
        self.reference_clock + ((f64::from(end_time) - f64::from(time)) / f64::from(speed)).max(0.0)
    }
}

/// A time in a clip.
pub(super) struct ClipSample {
    pub clip_id: ClipId,
    pub time: f32,
}

/// The playback state of one skeleton.
#[derive(Default)]
pub(super) struct Player {
    /// Sorted by layer, and within a layer from oldest to newest.
    active_clips: Vec<ActiveClip>,
}

impl Player {
    /// Starts a clip, which cross-fades from the clips on its layer. `sampled_clip` is `play.clip` or a variant of it.
    pub fn play_clip(&mut self, play: Play, sampled_clip: ClipId, clips: &ClipMap, clock: f64) {
        self.insert_clip(ActiveClip::new(play, sampled_clip, clips, clock), clock);
    }

    /// The clips that were started at `clock`.
    pub fn clips_started_at(&mut self, clock: f64) -> impl Iterator<Item = &mut ActiveClip> {
        self.active_clips.iter_mut().filter(move |active| active.fade_start_clock == clock && !active.is_stop_marker)
    }

    /// Fades out the clips on `layer` over `fade` seconds.
    pub fn stop_layer(&mut self, layer: u8, fade: f32, clips: &ClipMap, clock: f64) {
        let Some(newest) = self.find_newest_clip(layer) else { return };
        let play = Play { fade, weight: 0.0, ..newest.play.clone() };
        let marker = ActiveClip { is_stop_marker: true, ..ActiveClip::new(play, newest.sampled_clip, clips, clock) };
        self.insert_clip(marker, clock);
    }

    /// Changes the speed and weight of the newest clip on `layer`, without a discontinuity in its time.
    pub fn adjust_layer(&mut self, layer: u8, speed: f32, weight: f32, clock: f64) {
        if let Some(newest) = self.active_clips.iter_mut().rfind(|active| active.play.layer == layer)
            && !newest.is_stop_marker
        {
            newest.play.time = newest.position(clock).time;
            newest.reference_clock = clock;
            newest.play.speed = speed;
            newest.play.weight = weight;
        }
    }

    /// Stops every layer without a fade.
    pub fn clear(&mut self) {
        self.active_clips.clear();
    }

    /// Makes `new_clip` the newest clip on its layer.
    fn insert_clip(&mut self, new_clip: ActiveClip, clock: f64) {
        let layer = new_clip.play.layer;
        let layer_start = self.active_clips.partition_point(|active| active.play.layer < layer);
        let layer_end = self.active_clips.partition_point(|active| active.play.layer <= layer);
        self.active_clips.insert(layer_end, new_clip);

        if layer_end - layer_start >= MAX_CLIPS_PER_LAYER {
            self.active_clips.remove(layer_start);
            // The clip that is now the oldest has nothing to fade from.
            self.active_clips[layer_start].play.fade = 0.0;
        }
        self.remove_faded_clips(clock);
    }

    fn find_newest_clip(&self, layer: u8) -> Option<&ActiveClip> {
        self.active_clips.iter().rfind(|active| active.play.layer == layer)
    }

    /// Removes each clip that a newer clip on its layer has fully replaced, and each stop marker whose fade has ended.
    pub fn remove_faded_clips(&mut self, clock: f64) {
        let mut index = 0;
        while let Some(active) = self.active_clips.get(index) {
            // A stop marker is its own replacement.
            let first_candidate = if active.is_stop_marker { index } else { index + 1 };
            let is_replaced = self.active_clips[first_candidate..]
                .iter()
                .any(|newer| newer.play.layer == active.play.layer && newer.fade_weight(clock) == 1.0);
            if is_replaced {
                self.active_clips.remove(index);
            } else {
                index += 1;
            }
        }
    }

    /// The parameters of the newest clip on `layer`, with `time` set to its current time. It is `None` if the layer
    /// is empty or has been stopped.
    pub fn layer_playback(&self, layer: u8, clock: f64) -> Option<Play> {
        let newest = self.find_newest_clip(layer).filter(|active| !active.is_stop_marker)?;
        Some(Play { time: newest.position(clock).time, ..newest.play.clone() })
    }

    pub fn is_playing_clip(&self, clip_id: ClipId) -> bool {
        self.active_clips.iter().any(|active| active.play.clip == clip_id)
    }

    /// The clock at which the last cross-fade ends, or `f64::MIN` if no clip is playing.
    pub fn fade_end_clock(&self) -> f64 {
        self.active_clips.iter().map(ActiveClip::fade_end_clock).fold(f64::MIN, f64::max)
    }

    /// The clock from which the pose no longer changes, or `f64::MIN` if no clip is playing.
    pub fn motion_end_clock(&self) -> f64 {
        self.active_clips.iter().map(ActiveClip::motion_end_clock).fold(self.fade_end_clock(), f64::max)
    }

    /// The clips of each layer that has any, from the lowest layer to the highest.
    pub fn layers(&self) -> impl Iterator<Item = &[ActiveClip]> {
        self.active_clips.chunk_by(|first, second| first.play.layer == second.play.layer)
    }

    /// The clips whose weight and speed are not zero.
    pub fn moving_clips(&self) -> impl Iterator<Item = &ActiveClip> {
        self.active_clips.iter().filter(|active| active.play.weight > 0.0 && active.play.speed != 0.0)
    }

    /// A lower bound on the clock of the pose's first discontinuity after `clock`, or infinity if there is none.
    pub fn next_discontinuity_clock(&self, clips: &ClipMap, clock: f64) -> f64 {
        self.moving_clips().map(|active| active.next_discontinuity_clock(clips, clock)).fold(f64::INFINITY, f64::min)
    }

    /// The clip and time that determine the pose, if it needs no blending: there is one clip, at full weight.
    #[inline(always)]
    pub fn single_clip(&self, clock: f64) -> Option<ClipSample> {
        let [active] = &self.active_clips[..] else { return None };
        let has_full_weight =
            active.play.weight == 1.0 && active.play.mask.is_none() && active.fade_weight(clock) == 1.0;
        if !has_full_weight {
            return None;
        }
        Some(ClipSample { clip_id: active.sampled_clip, time: active.position(clock).time })
    }

    #[inline(always)]
    pub fn prefetch_clips(&self) {
        for active in &self.active_clips {
            prefetch(active);
        }
    }

    pub fn has_root_motion(&self, clips: &ClipMap) -> bool {
        self.active_clips.iter().any(|active| clips[active.sampled_clip].root_motion.is_some())
    }

    /// Returns the model-space root motion from `start_clock` to `end_clock`. Only the lowest layer contributes, and
    /// its clips are cross-faded with their weights at the middle of the interval.
    pub fn compute_root_motion(&self, clips: &ClipMap, start_clock: f64, end_clock: f64) -> Vec3 {
        let mut displacement = Vec3::ZERO;
        for active in self.layers().next().unwrap_or_default() {
            let clip = &clips[active.sampled_clip];
            let start = active.position(start_clock);
            let end = active.position(end_clock);

            let within_loop = clip.sample_root_motion(end.time) - clip.sample_root_motion(start.time);
            let whole_loops = clip.sample_root_motion(clip.duration) * (end.loop_count - start.loop_count) as f32;
            let fade_weight = active.fade_weight(start_clock.midpoint(end_clock));
            displacement = displacement.lerp((within_loop + whole_loops) * active.play.weight, fade_weight);
        }
        displacement
    }
}
