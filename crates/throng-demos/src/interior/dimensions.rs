//! The dimensions of the building, in meters.

use throng::glam::{Vec2, vec2};

/// The number of rooms along each side of the square building, whose center is the origin.
pub const ROOMS_PER_SIDE: i32 = 20;
/// The distance between the centers of adjacent rooms, in meters.
pub const ROOM_SPACING: f32 = 8.0;
/// The distance from the floor to the ceiling, in meters.
pub const ROOM_HEIGHT: f32 = 3.3;
pub const WALL_THICKNESS: f32 = 0.2;
/// The width and the height of a doorway.
pub const DOOR_SIZE: Vec2 = vec2(1.3, 2.35);
