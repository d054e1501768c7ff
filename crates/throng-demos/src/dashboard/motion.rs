//! The simulated vehicle, and how the transforms of parts depend on its state.

use throng::glam::{Affine3, Mat3, Vec2, Vec3, vec2};

/// The depth of the near end of the road. An object has its modeled size at a depth of 1.
pub const NEAR_DEPTH: f32 = 0.9;
/// The depth of the far end of the road.
pub const FAR_DEPTH: f32 = 11.0;
/// The Y coordinate of the vanishing point, in pixels.
const HORIZON_Y: f32 = 118.0;
/// The height of the viewer above the road, in pixels at a depth of 1.
const EYE_HEIGHT: f32 = 400.0;

/// Projects a point at `depth` onto the display. `position` is its offset from the road's center line and its height
/// above the road. The road bends to the right.
#[inline]
pub fn project_road_point(position: Vec2, depth: f32) -> Vec2 {
    (position - Vec2::Y * EYE_HEIGHT) / depth + vec2(4.5 * (depth - 1.0), HORIZON_Y)
}

/// Returns the angle of a needle for a `reading` from 0 to 1, in degrees counter-clockwise from +X.
pub fn dial_angle(reading: f32) -> f32 {
    220.0 - 260.0 * reading
}

/// A quantity that the dashboard displays. Its reading is from 0 to 1.
#[derive(Clone, Copy)]
pub enum Gauge {
    Speed,
    EngineSpeed,
    Fuel,
    Temperature,
    TurnSignal,
}

/// The state of the vehicle at one time.
pub struct VehicleState {
    seconds: f32,
    /// The readings, indexed by [`Gauge`].
    readings: [f32; 5],
    /// The distance traveled since time 0, in units of road depth.
    distance: f32,
    pub gear: usize,
}

impl VehicleState {
    pub fn from_time(seconds: f32) -> Self {
        let (sin, cos) = (0.3 * seconds).sin_cos();
        let speed = 0.46 + 0.2 * sin;
        // The integer part is the zero-based gear, and the fractional part is the progress through it.
        let gear_position = speed * 10.0 - 0.12;
        // The engine speed falls during the first eighth of each gear, and then rises.
        let engine_speed = 0.36 + 0.36 * gear_position.fract().max(1.0 - 7.0 * gear_position.fract());
        let fuel = 0.5 + 0.22 * (0.02 * seconds).cos();
        let temperature = 0.48 + 0.1 * sin;
        let turn_signal = 0.5 + 0.5 * (8.0 * seconds).cos();
        // The distance is proportional to the integral of `speed`.
        let distance = 3.0 * (0.46 * seconds - 0.2 / 0.3 * (cos - 1.0));
        Self {
            seconds,
            readings: [speed, engine_speed, fuel, temperature, turn_signal],
            distance,
            gear: gear_position as usize + 1,
        }
    }

    pub fn reading(&self, gauge: Gauge) -> f32 {
        self.readings[gauge as usize]
    }

    /// Returns the depth of a roadside object that repeatedly moves from `FAR_DEPTH` to `near_depth`. `phase` is the
    /// fraction of that range that it has covered at time 0.
    #[inline]
    fn scrolling_depth(&self, near_depth: f32, phase: f32) -> f32 {
        let cycles = phase + self.distance / (FAR_DEPTH - near_depth);
        // Unlike `fract`, a cast to an integer needs no library call on any target.
        FAR_DEPTH + (near_depth - FAR_DEPTH) * (cycles - cycles as i32 as f32)
    }
}

/// The animation of a part's transform.
#[derive(Clone, Copy)]
pub enum Motion {
    Static,
    /// The part rotates with a gauge. Its mesh points along +X.
    Needle(Gauge),
    /// The part's height oscillates, at `frequency` radians per second.
    Oscillating {
        frequency: f32,
    },
    /// The part is fixed beside the road at `position`, and scrolls from the horizon to `near_depth`. `phase` is from 0
    /// to 1.
    Roadside {
        position: Vec2,
        near_depth: f32,
        phase: f32,
    },
    /// The part lies on the road at offset `x`, and scrolls toward the viewer. Its mesh is one unit long in Y.
    LaneMarking {
        x: f32,
        phase: f32,
    },
    /// The part is a car at offset `x`, whose depth oscillates around `mean_depth`.
    Car {
        x: f32,
        mean_depth: f32,
    },
}

impl Motion {
    /// Returns the transform of a part whose mesh origin is at `origin` before the motion is applied.
    #[inline]
    pub fn compute_transform(&self, origin: Vec2, state: &VehicleState) -> Affine3 {
        let (x_axis, y_axis, offset) = match *self {
            Self::Static => (Vec2::X, Vec2::Y, Vec2::ZERO),
            Self::Needle(gauge) => {
                let direction = Vec2::from_angle(dial_angle(state.reading(gauge)).to_radians());
                (direction, direction.perp(), Vec2::ZERO)
            }
            Self::Oscillating { frequency } => {
                let y_scale = 0.6 + 0.4 * (frequency * (state.seconds + 9.0)).sin();
                (Vec2::X, Vec2::Y * y_scale, Vec2::ZERO)
            }
            Self::Roadside { position, near_depth, phase } => {
                let depth = state.scrolling_depth(near_depth, phase);
                let scale = 0.22 + 1.0 / depth;
                (Vec2::X * scale, Vec2::Y * scale, project_road_point(position, depth))
            }
            Self::LaneMarking { x, phase } => {
                let depth = state.scrolling_depth(NEAR_DEPTH, phase);
                let near_end = project_road_point(Vec2::X * x, depth);
                let far_end = project_road_point(Vec2::X * x, depth + 0.4);
                (Vec2::X / depth, far_end - near_end, near_end)
            }
            Self::Car { x, mean_depth } => {
                let depth = mean_depth + 0.3 * (mean_depth - 1.1) * (state.seconds / mean_depth).sin();
                (Vec2::X / depth, Vec2::Y / depth, project_road_point(Vec2::X * x, depth))
            }
        };
        let axes = Mat3::from_cols(x_axis.extend(0.0), y_axis.extend(0.0), Vec3::Z);
        Affine3::from_mat3_translation(axes, (origin + offset).extend(0.0))
    }
}
