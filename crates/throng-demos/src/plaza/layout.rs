//! Assigns a route to each avatar. Concentric rings around the fountain alternate between walking lanes and standing
//! groups, so that avatars never collide. A larger crowd has more rings.

use crate::math::direction_from_yaw;
use crate::random::RngExt;
use fastrand::Rng;
use std::f32::consts::{PI, TAU};
use throng::glam::Vec3;

/// The radius of the innermost ring, in meters.
const FIRST_RING_RADIUS: f32 = 3.5;
/// The difference between the radii of adjacent rings, in meters.
const RING_SPACING: f32 = 1.65;
/// The minimum arc length between slots of a ring, in meters. It exceeds the distance that a walker covers while the
/// walker ahead stands still.
const SLOT_SPACING: f32 = 5.0;
/// Standing rings with a larger radius than this contain trees, in meters.
const MIN_TREE_RADIUS: f32 = 14.0;
/// The script phase at which a standing avatar waves. The groups nearest to the camera start with it.
const WAVE_PHASE: f32 = 0.61;
/// The rotations of the innermost rings, in slots, which keep the fountain visible. These rings always exist.
const INNER_RING_OFFSETS: [f32; 4] = [0.3, 0.0, -0.27, 0.0];

/// The movement of an avatar. Angles are in radians about the Y axis.
#[derive(Clone, Copy)]
pub enum Route {
    Stand {
        position: Vec3,
        yaw: f32,
    },
    /// The avatar circles the fountain, at `angular_speed` radians per second while it walks.
    Circle {
        radius: f32,
        start_angle: f32,
        angular_speed: f32,
    },
}

/// The initial state of one avatar.
pub struct SpawnPoint {
    pub route: Route,
    /// The fraction of its script at which the avatar starts.
    pub script_phase: f32,
}

/// The positions of the avatars, and of the trees among them.
#[derive(Default)]
pub struct Layout {
    pub spawn_points: Vec<SpawnPoint>,
    pub tree_positions: Vec<Vec3>,
    /// The radius of the outermost ring, in meters.
    pub radius: f32,
}

impl Layout {
    pub fn new(avatar_count: usize, rng: &mut Rng) -> Self {
        let mut layout = Self::default();
        let mut ring_index = 0;
        while ring_index < INNER_RING_OFFSETS.len() || layout.spawn_points.len() < avatar_count {
            layout.add_ring(ring_index, rng);
            ring_index += 1;
        }
        layout.spawn_points.truncate(avatar_count);
        layout
    }

    /// Adds a ring of walkers if `ring_index` is even, and a ring of standing groups and trees otherwise.
    fn add_ring(&mut self, ring_index: usize, rng: &mut Rng) {
        let radius = FIRST_RING_RADIUS + RING_SPACING * ring_index as f32;
        self.radius = radius;
        let slot_count = (TAU * radius / SLOT_SPACING) as u32;
        let direction = if ring_index.is_multiple_of(4) { 1.0 } else { -1.0 };
        let angular_speed = rng.sample_range(0.62, 0.76) / radius * direction;
        // The outer rings have random rotations, so that their slots do not line up.
        let ring_offset = INNER_RING_OFFSETS.get(ring_index).copied().unwrap_or_else(|| rng.sample_range(-0.5, 0.5));

        // Slots alternate left and right from +Z, so that a truncated ring is populated nearest to the camera.
        for slot_index in 0..slot_count {
            let side = if slot_index.is_multiple_of(2) { 1.0 } else { -1.0 };
            let slot_offset = ((slot_index / 2) as f32 + 0.5) * side;
            let angle = TAU * (slot_offset + ring_offset) / slot_count as f32;
            if ring_index.is_multiple_of(2) {
                self.add_walkers(radius, angle, angular_speed, rng);
                continue;
            }

            let position = direction_from_yaw(angle) * radius;
            let is_behind_fountain = ring_index == 1 && position.z < -3.0;
            if is_behind_fountain {
                continue;
            }
            if radius > MIN_TREE_RADIUS && slot_index > 3 && rng.sample_bool(0.06) {
                self.tree_positions.push(position);
            } else {
                let script_phase = if slot_index < 2 { WAVE_PHASE } else { rng.sample_range(0.0, 1.0) };
                self.add_standing_group(position, script_phase, rng);
            }
        }
    }

    /// Adds one walker, or two side by side.
    fn add_walkers(&mut self, radius: f32, start_angle: f32, angular_speed: f32, rng: &mut Rng) {
        let script_phase = rng.sample_range(0.0, 1.0);
        let single_offset = [rng.sample_range(-0.3, 0.3)];
        let radial_offsets: &[f32] = if rng.sample_bool(0.35) { &[-0.36, 0.36] } else { &single_offset };
        for offset in radial_offsets {
            let route = Route::Circle { radius: radius + offset, start_angle, angular_speed };
            self.spawn_points.push(SpawnPoint { route, script_phase });
        }
    }

    /// Adds two or three avatars on an arc around `center` that opens toward the camera. Their script phases are
    /// staggered, so that they talk one after another.
    fn add_standing_group(&mut self, center: Vec3, first_phase: f32, rng: &mut Rng) {
        let group_yaw = rng.sample_range(-0.3, 0.3) - 0.3 * (center.x / 4.0).clamp(-1.0, 1.0);
        let angles = rng.choose_item(&[&[-1.75, 1.75][..], &[-1.75, 1.75], &[-1.6, PI, 1.6]]);
        let group_radius = if angles.len() == 2 { 0.48 } else { 0.6 };
        for (index, angle) in angles.iter().enumerate() {
            let position = center + direction_from_yaw(group_yaw + angle) * group_radius;
            let yaw = group_yaw - 0.6 * angle.sin();
            let script_phase = (first_phase + index as f32 / angles.len() as f32).fract();
            self.spawn_points.push(SpawnPoint { route: Route::Stand { position, yaw }, script_phase });
        }
    }
}
