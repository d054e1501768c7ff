//! Spawns and animates the avatars. Each repeats a short script, so its transform and its clips depend only on the
//! time.

use super::avatar_assets::AvatarAssets;
use super::clips::{self, WALK_SPEED};
use super::layout::{Route, SpawnPoint};
use super::material::SharedMaterial;
use super::rig;
use crate::math::{direction_from_yaw, upright_transform};
use crate::random::RngExt;
use fastrand::Rng;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::FRAC_PI_2;
use throng::glam::Affine3;
use throng::{ClipId, Error, Mask, Object, ObjectId, Play, Scene};

/// The duration of all cross-fades, in seconds.
const FADE_DURATION: f32 = 0.35;
/// The time after which a script repeats, in seconds.
const SCRIPT_DURATION: f64 = 24.0;
/// The time in a walker's script at which it stops, in seconds.
const WALK_DURATION: f64 = 20.5;
/// The animation layer of the wave clip. The other clips play on layer 0.
const WAVE_LAYER: u8 = 1;

/// A change of the clips that an avatar plays.
#[derive(Clone, Copy)]
enum Action {
    Walk,
    Idle,
    Chat,
    Wave,
    StopWaving,
}

#[derive(Clone, Copy)]
struct Event {
    /// The time in seconds.
    time: f64,
    action: Action,
}

// Scripts are sorted by time, which is relative to the start of the script.
const WALKER_SCRIPT: &[Event] = &[
    Event { time: 0.0, action: Action::Walk },
    Event { time: 9.0, action: Action::Wave },
    Event { time: 11.0, action: Action::StopWaving },
    Event { time: WALK_DURATION, action: Action::Idle },
];
const STANDING_SCRIPT: &[Event] = &[
    Event { time: 0.0, action: Action::Chat },
    Event { time: 8.0, action: Action::Idle },
    Event { time: 14.0, action: Action::Wave },
    Event { time: 18.0, action: Action::StopWaving },
];

struct Avatar {
    skeleton: ObjectId,
    route: Route,
    scale: f32,
    /// The time in the avatar's script when the demo starts, in seconds.
    script_offset: f64,
    /// The time in a clip at which the avatar starts to play it, in seconds.
    clip_offset: f32,
    /// The index of the next event. It keeps increasing when the script repeats, and may be negative.
    next_event_index: i64,
}

impl Avatar {
    fn is_walker(&self) -> bool {
        matches!(self.route, Route::Circle { .. })
    }

    fn script(&self) -> &'static [Event] {
        if self.is_walker() { WALKER_SCRIPT } else { STANDING_SCRIPT }
    }

    /// Returns the next event, with its time relative to the start of the demo.
    fn next_event(&self) -> Event {
        let event_count = self.script().len() as i64;
        let repetition = self.next_event_index.div_euclid(event_count);
        let event = self.script()[self.next_event_index.rem_euclid(event_count) as usize];
        Event { time: repetition as f64 * SCRIPT_DURATION + event.time - self.script_offset, action: event.action }
    }

    /// Returns the world transform at the time `seconds`.
    fn compute_transform(&self, seconds: f64) -> Affine3 {
        match self.route {
            Route::Stand { position, yaw } => upright_transform(position, yaw, self.scale),
            Route::Circle { radius, start_angle, angular_speed } => {
                let angle_traveled =
                    self.compute_walking_time(seconds) * f64::from(angular_speed) % std::f64::consts::TAU;
                let angle = start_angle + angle_traveled as f32;
                upright_transform(
                    direction_from_yaw(angle) * radius,
                    angle + FRAC_PI_2.copysign(angular_speed),
                    self.scale,
                )
            }
        }
    }

    /// Returns the integral of the walk clip's blend weight up to the time `seconds`. A speed that is proportional to
    /// that weight keeps the feet from sliding during cross-fades.
    fn compute_walking_time(&self, seconds: f64) -> f64 {
        let fade = f64::from(FADE_DURATION);
        let integrate_fade_in = |time: f64| time.clamp(0.0, fade).powi(2) / (2.0 * fade) + (time - fade).max(0.0);
        let repetition = ((seconds + self.script_offset) / SCRIPT_DURATION).floor();
        let script_time = (seconds + self.script_offset).rem_euclid(SCRIPT_DURATION);
        // Subtracting the mean progress during `script_offset` keeps the walkers of one lane evenly spaced.
        (repetition - self.script_offset / SCRIPT_DURATION) * WALK_DURATION + integrate_fade_in(script_time)
            - integrate_fade_in(script_time - WALK_DURATION)
    }
}

/// An entry of the event queue. The field order makes it sort by time first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct QueuedEvent {
    microseconds: i64,
    avatar_index: usize,
}

struct Clips {
    walk: ClipId,
    idle: ClipId,
    chat: ClipId,
    wave: ClipId,
}

/// The avatars, and the schedule of their events.
pub struct Crowd {
    pub assets: AvatarAssets,
    avatars: Vec<Avatar>,
    /// A min-heap that holds the next event of each avatar.
    event_queue: BinaryHeap<Reverse<QueuedEvent>>,
    /// The time that the scene's animations have been advanced to, in seconds. It is infinite before the first update.
    clock: f64,
    clips: Clips,
    upper_body_mask: Mask,
}

impl Crowd {
    /// Adds the avatars' assets to `scene`, and spawns an avatar with a random appearance at each of `spawn_points`.
    pub fn new(
        scene: &mut Scene,
        material: SharedMaterial,
        spawn_points: &[SpawnPoint],
        rng: &mut Rng,
    ) -> Result<Self, Error> {
        let rig = rig::build_rig();
        let assets = AvatarAssets::new(scene, &rig, material)?;
        let rig_id = scene.add_rig(rig.clone())?;
        let clips = Clips {
            walk: scene.add_clip(rig_id, &clips::build_walk(&rig))?,
            idle: scene.add_clip(rig_id, &clips::build_idle(&rig))?,
            chat: scene.add_clip(rig_id, &clips::build_chat(&rig))?,
            wave: scene.add_clip(rig_id, &clips::build_wave(&rig))?,
        };

        let mut avatars = Vec::new();
        for spawn_point in spawn_points {
            let skeleton = scene.spawn(Object::skeleton(rig_id))?;
            let mut parts = assets.create_body(skeleton, rng);
            parts.extend(assets.create_outfit(skeleton, rng));
            scene.spawn_many(parts)?;

            let avatar = Avatar {
                skeleton,
                route: spawn_point.route,
                scale: rng.sample_range(0.9, 1.1),
                script_offset: f64::from(spawn_point.script_phase) * SCRIPT_DURATION,
                clip_offset: rng.sample_range(0.0, 5.0),
                next_event_index: 0,
            };
            scene.set_transform(skeleton, avatar.compute_transform(0.0))?;
            avatars.push(avatar);
        }

        let upper_body_mask = Mask::subtree(&rig, "chest")?;
        Ok(Self { assets, avatars, event_queue: BinaryHeap::new(), clock: f64::INFINITY, clips, upper_body_mask })
    }

    #[cfg(test)]
    pub fn skeletons(&self) -> impl Iterator<Item = ObjectId> {
        self.avatars.iter().map(|avatar| avatar.skeleton)
    }

    /// Applies all events up to the time `seconds`, advances the animations to it, and moves the walkers.
    pub fn update(&mut self, scene: &mut Scene, seconds: f64) -> Result<(), Error> {
        let is_continuous = (self.clock..self.clock + SCRIPT_DURATION).contains(&seconds);
        if !is_continuous {
            self.reset_schedule(seconds);
        }

        while let Some(&Reverse(QueuedEvent { avatar_index, .. })) = self.event_queue.peek() {
            let event = self.avatars[avatar_index].next_event();
            if event.time > seconds {
                break;
            }
            self.advance_clock(scene, event.time)?;
            self.apply_event(scene, &self.avatars[avatar_index], event)?;
            self.event_queue.pop();
            self.avatars[avatar_index].next_event_index += 1;
            self.enqueue_next_event(avatar_index);
        }
        self.advance_clock(scene, seconds)?;

        for avatar in self.avatars.iter().filter(|avatar| avatar.is_walker()) {
            scene.set_transform(avatar.skeleton, avatar.compute_transform(seconds))?;
        }
        Ok(())
    }

    /// Restarts the schedule after a jump in time. Each avatar replays at least one whole script, at a clock that is
    /// early enough for those cross-fades to finish before `seconds`.
    fn reset_schedule(&mut self, seconds: f64) {
        self.clock = seconds - f64::from(3.0 * FADE_DURATION);
        self.event_queue.clear();
        for avatar_index in 0..self.avatars.len() {
            let avatar = &mut self.avatars[avatar_index];
            let repetition = ((self.clock + avatar.script_offset) / SCRIPT_DURATION).floor() as i64;
            avatar.next_event_index = (repetition - 1) * avatar.script().len() as i64;
            self.enqueue_next_event(avatar_index);
        }
    }

    fn enqueue_next_event(&mut self, avatar_index: usize) {
        let microseconds = (self.avatars[avatar_index].next_event().time * 1e6) as i64;
        self.event_queue.push(Reverse(QueuedEvent { microseconds, avatar_index }));
    }

    /// Advances the scene's animations to the time `seconds`. The clock never moves backward.
    fn advance_clock(&mut self, scene: &mut Scene, seconds: f64) -> Result<(), Error> {
        let time_step = (seconds - self.clock).max(0.0);
        self.clock = self.clock.max(seconds);
        scene.advance(time_step as f32)
    }

    /// Starts or stops a clip of `avatar`. If `event` is earlier than the clock, the clip starts correspondingly far
    /// in.
    fn apply_event(&self, scene: &mut Scene, avatar: &Avatar, event: Event) -> Result<(), Error> {
        let play = match (event.action, avatar.route) {
            (Action::Walk, Route::Circle { radius, angular_speed, .. }) => {
                Play::new(self.clips.walk).speed(radius * angular_speed.abs() / (WALK_SPEED * avatar.scale))
            }
            (Action::Walk | Action::Idle, _) => Play::new(self.clips.idle),
            (Action::Chat, _) => Play::new(self.clips.chat),
            (Action::Wave, _) => Play::new(self.clips.wave).layer(WAVE_LAYER).mask(&self.upper_body_mask),
            (Action::StopWaving, _) => return scene.stop(avatar.skeleton, WAVE_LAYER, FADE_DURATION),
        };
        let delay = (self.clock - event.time) as f32;
        let clip_time = avatar.clip_offset + delay * play.speed;
        scene.play(avatar.skeleton, play.at(clip_time).fade(FADE_DURATION))
    }
}
