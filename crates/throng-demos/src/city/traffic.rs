//! Cars and buses, whose transforms are a function of time.
//!
//! All drive at the same speed, in platoons that are two blocks apart and shorter than one block. Platoons on a street
//! and on an avenue therefore reach each intersection alternately, and never stop or collide.

use super::builder::CityBuilder;
use super::grid::{self, GRID_RADIUS, GRID_SPACING};
use super::palette::{ACCENTS, CARS};
use super::pieces::Piece;
use crate::math::upright_transform;
use crate::random::RngExt;
use throng::glam::{Affine3, Vec3};

/// The speed of all vehicles, in meters per second.
const SPEED: f32 = 10.0;
/// The distance from the center of a road to the center of a lane, in meters.
const LANE_OFFSET: f32 = 1.9;
/// The distance between consecutive slots of a platoon, in meters.
const SLOT_SPACING: f32 = 12.0;
const SLOTS_PER_PLATOON: u32 = 5;

/// A section of road that vehicles traverse repeatedly. All values are in blocks.
#[derive(Clone, Copy)]
struct Route {
    /// True if the route runs along Z, and false if it runs along X.
    is_avenue: bool,
    /// The column of an avenue, or the row of a street.
    grid_line: i32,
    start: i32,
    /// The length is even, so that a platoon keeps its phase when it wraps to the start.
    length: i32,
}

pub struct Vehicle {
    route: Route,
    /// 1 if the vehicle drives along the positive axis, and -1 otherwise.
    direction: f32,
    /// The grid-space coordinate along the route's axis at time 0, in meters.
    initial_coordinate: f32,
}

impl Vehicle {
    /// Returns the world transform at the time `seconds`.
    pub fn compute_transform(&self, seconds: f32) -> Affine3 {
        let start = self.route.start as f32 * GRID_SPACING;
        let length = self.route.length as f32 * GRID_SPACING;
        let distance = (self.initial_coordinate + self.direction * SPEED * seconds - start).rem_euclid(length);
        let [rear, front] =
            [-1.5, 1.5].map(|axle_offset| self.lane_position(start + distance + self.direction * axle_offset));
        let yaw = (front.x - rear.x).atan2(front.z - rear.z);
        // The scale goes to 0 at both ends of the route, which hides the wraparound.
        let scale = (distance.min(length - distance) / 6.0).min(1.0);
        upright_transform(rear.midpoint(front), yaw, scale)
    }

    /// Returns the world position of the lane's center at `coordinate` along the route's axis.
    fn lane_position(&self, coordinate: f32) -> Vec3 {
        let road_center = self.route.grid_line as f32 * GRID_SPACING;
        let lane_offset = self.direction * LANE_OFFSET;
        if self.route.is_avenue {
            grid::world_from_local(road_center - lane_offset, coordinate).translation
        } else {
            grid::world_from_local(coordinate, road_center + lane_offset).translation
        }
    }
}

/// Returns the routes of the inner city. A street without a bridge has one route on each bank.
fn collect_routes() -> Vec<Route> {
    const RADIUS: i32 = GRID_RADIUS - 8;

    let mut routes = Vec::new();
    for grid_line in -RADIUS..=RADIUS {
        let full_street = Route { is_avenue: false, grid_line, start: -RADIUS, length: 2 * RADIUS };
        if grid::has_bridge(grid_line) {
            routes.push(full_street);
        } else {
            routes.extend([-RADIUS - 1, 1].map(|start| Route { start, length: RADIUS, ..full_street }));
        }
        // Column 0 is the river.
        if grid_line != 0 {
            routes.push(Route { is_avenue: true, ..full_street });
        }
    }
    routes
}

/// Adds one instance to `city` for each vehicle that it returns, in the same order.
pub fn add_vehicles(city: &mut CityBuilder) -> Vec<Vehicle> {
    let mut vehicles = Vec::new();
    for route in collect_routes() {
        for direction in [1.0, -1.0] {
            add_lane_vehicles(city, route, direction, &mut vehicles);
        }
    }
    vehicles
}

/// Fills random slots of the platoons that drive along `route` in `direction`.
fn add_lane_vehicles(city: &mut CityBuilder, route: Route, direction: f32, vehicles: &mut Vec<Vehicle>) {
    // Avenues are one block out of phase with the streets that they cross.
    let phase = if route.is_avenue { route.grid_line + 1 } else { route.grid_line };
    for platoon_index in 0..route.length / 2 {
        let platoon_center = phase as f32 * GRID_SPACING + 2.0 * GRID_SPACING * platoon_index as f32;
        for slot_index in 0..SLOTS_PER_PLATOON {
            if !city.rng.sample_bool(0.6) {
                continue;
            }

            let slot_offset = (slot_index as f32 - (SLOTS_PER_PLATOON - 1) as f32 / 2.0) * SLOT_SPACING;
            let offset = slot_offset + city.rng.sample_range(-0.9, 0.9);
            let (piece, palette) = if city.rng.sample_bool(0.07) { (Piece::Bus, ACCENTS) } else { (Piece::Car, CARS) };
            let tint = city.sample_tint(palette);
            city.add_prop(piece, Vec3::ZERO, 0.0, 1.0, tint);
            vehicles.push(Vehicle { route, direction, initial_coordinate: platoon_center + offset });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vehicles_do_not_collide() {
        let vehicles = add_vehicles(&mut CityBuilder::new(1));
        for seconds in (0..40).map(|step| step as f32 * 7.3) {
            let positions = vehicles.iter().map(|vehicle| vehicle.compute_transform(seconds).translation);
            let central_positions: Vec<_> = positions.filter(|position| position.length() < 400.0).collect();
            assert!(central_positions.len() > 100);
            for (index, position) in central_positions.iter().enumerate() {
                assert!(
                    central_positions[..index].iter().all(|other| position.distance(*other) > 3.0),
                    "collision at {position} after {seconds} s"
                );
            }
        }
    }
}
