//! Builds the quays, bridges and boats. Sizes are in meters.

use super::builder::CityBuilder;
use super::districts::add_street;
use super::grid::{
    self, BLOCK_SIZE, CURB_HEIGHT, GRID_RADIUS, GRID_SPACING, RIVER_HALF_WIDTH, ROAD_WIDTH, WATER_LEVEL,
};
use super::palette::{ACCENTS, ASPHALT, PAVING, STONE, VERMILION, WHITE};
use super::pieces::Piece;
use crate::math::linear_rgb;
use crate::random::RngExt;
use std::f32::consts::{FRAC_PI_2, PI, TAU};
use throng::glam::{Vec3, vec3};

/// The distance from the edge of the water to the first avenue.
const QUAY_WIDTH: f32 = GRID_SPACING - ROAD_WIDTH / 2.0 - RIVER_HALF_WIDTH;
/// The rows whose bridges are suspension bridges. The others are stone arch bridges.
const SUSPENSION_BRIDGE_ROWS: [i32; 2] = [2, -7];

/// Adds everything between the two avenues that border the river.
pub fn add_riverfront(city: &mut CityBuilder) {
    for row in -GRID_RADIUS..=GRID_RADIUS {
        let z = row as f32 * GRID_SPACING;
        city.world_from_local = grid::world_from_local(0.0, z);
        for_each_bank(city, |city| {
            if !grid::has_bridge(row) {
                add_quay(city, ROAD_WIDTH);
            } else if SUSPENSION_BRIDGE_ROWS.contains(&row) {
                add_suspension_bridge(city);
            } else {
                add_stone_bridge(city);
            }
        });
        if grid::has_bridge(row) {
            city.add_scaled(Piece::Plate, Vec3::ZERO, vec3(ROAD_WIDTH, 1.0, ROAD_WIDTH), linear_rgb(ASPHALT));
        }

        if row < GRID_RADIUS {
            city.world_from_local = grid::world_from_local(0.0, z + GRID_SPACING / 2.0);
            for_each_bank(city, add_promenade);
            for x in [-28.0, 28.0] {
                if city.rng.sample_bool(0.4) {
                    let position =
                        vec3(x + city.rng.sample_range(-18.0, 18.0), WATER_LEVEL, city.rng.sample_range(-20.0, 20.0));
                    let yaw = city.rng.choose_item(&[0.0, PI]) + city.rng.sample_range(-0.5, 0.5);
                    city.add_prop(Piece::Boat, position, yaw, 1.0, Vec3::ONE);
                }
            }
        }
    }

    city.world_from_local = grid::world_from_local(-RIVER_HALF_WIDTH - QUAY_WIDTH / 2.0, 3.5 * GRID_SPACING);
    add_ferris_wheel(city);
}

/// Calls `build` twice, in frames whose +X axes point toward the two banks.
fn for_each_bank(city: &mut CityBuilder, build: impl Fn(&mut CityBuilder)) {
    for yaw in [0.0, PI] {
        city.with_local_frame(Vec3::ZERO, yaw, &build);
    }
}

/// Adds `length` meters of paving, parapet and footing on the +X bank.
fn add_quay(city: &mut CityBuilder, length: f32) {
    city.add_scaled(
        Piece::Block,
        vec3(RIVER_HALF_WIDTH + QUAY_WIDTH / 2.0, WATER_LEVEL, 0.0),
        vec3(QUAY_WIDTH, CURB_HEIGHT - WATER_LEVEL, length),
        linear_rgb(PAVING),
    );
    city.add_scaled(
        Piece::Block,
        vec3(RIVER_HALF_WIDTH, WATER_LEVEL, 0.0),
        vec3(0.7, 1.1 - WATER_LEVEL, length),
        linear_rgb(STONE) * 0.85,
    );
    city.add_scaled(
        Piece::Block,
        vec3(RIVER_HALF_WIDTH - 1.5, WATER_LEVEL, 0.0),
        vec3(3.0, 1.2, length),
        linear_rgb(STONE) * 0.6,
    );
}

/// Adds one block's length of quay on the +X bank, with trees, lamps and benches.
fn add_promenade(city: &mut CityBuilder) {
    add_quay(city, BLOCK_SIZE);
    for step in 0..6 {
        let z = (step as f32 - 2.5) * BLOCK_SIZE / 6.0;
        city.add_tree(RIVER_HALF_WIDTH + QUAY_WIDTH - 3.5, z, 1.1, 0.0);
        city.add_scaled(
            Piece::Block,
            vec3(RIVER_HALF_WIDTH - 0.2, WATER_LEVEL, z),
            vec3(1.4, 1.5 - WATER_LEVEL, 1.4),
            linear_rgb(STONE),
        );
        city.add_prop(Piece::Lamp, vec3(RIVER_HALF_WIDTH + 1.2, CURB_HEIGHT, z), FRAC_PI_2, 0.8, Vec3::ONE);
        city.add_prop(Piece::Bench, vec3(RIVER_HALF_WIDTH + 3.0, CURB_HEIGHT, z + 3.0), -FRAC_PI_2, 1.0, Vec3::ONE);
    }
}

/// Adds the +X half of a bridge's road, sidewalks and parapets.
fn add_bridge_deck(city: &mut CityBuilder, tint: Vec3) {
    city.with_local_frame(Vec3::X * GRID_SPACING / 2.0, 0.0, add_street);
    city.add_scaled(
        Piece::Block,
        vec3(RIVER_HALF_WIDTH + QUAY_WIDTH / 2.0, WATER_LEVEL, 0.0),
        vec3(QUAY_WIDTH, -0.4 - WATER_LEVEL, ROAD_WIDTH),
        linear_rgb(STONE),
    );
    city.add_scaled(
        Piece::Block,
        vec3(RIVER_HALF_WIDTH / 2.0, -1.0, 0.0),
        vec3(RIVER_HALF_WIDTH, 0.6, ROAD_WIDTH),
        tint,
    );
    for side in [-1.0, 1.0] {
        city.add_scaled(
            Piece::Block,
            vec3(RIVER_HALF_WIDTH / 2.0, -0.9, side * 7.2),
            vec3(RIVER_HALF_WIDTH, 0.9 + CURB_HEIGHT, 2.4),
            linear_rgb(PAVING),
        );
        city.add_scaled(
            Piece::Block,
            vec3(RIVER_HALF_WIDTH / 2.0, -1.2, side * 8.5),
            vec3(RIVER_HALF_WIDTH, 2.3, 0.5),
            tint,
        );
        for x in [10.0, 30.0, 50.0] {
            city.add_prop(Piece::Lamp, vec3(x, CURB_HEIGHT, side * 7.9), (1.0 + side) * FRAC_PI_2, 1.0, Vec3::ONE);
        }
    }
}

/// Adds the +X half of a bridge of four arches.
fn add_stone_bridge(city: &mut CityBuilder) {
    let stone = linear_rgb(0xeedcbc);
    let span = RIVER_HALF_WIDTH / 2.0;
    add_bridge_deck(city, stone);
    for x in [0.0, span] {
        city.add_scaled(
            Piece::Arch,
            vec3(x + span / 2.0, WATER_LEVEL, 0.0),
            vec3(span, -0.6 - WATER_LEVEL, 17.0),
            stone,
        );
        for z in [-8.6, 8.6] {
            city.add_scaled(Piece::Block, vec3(x, WATER_LEVEL, z), vec3(3.0, 1.6 - WATER_LEVEL, 2.4), stone);
        }
    }
}

/// Adds the +X half of a suspension bridge: a pylon, two main cables and their hangers.
fn add_suspension_bridge(city: &mut CityBuilder) {
    const PYLON_X: f32 = 40.0;
    const PYLON_HEIGHT: f32 = 36.0;
    const HANGER_SPACING: f32 = 4.0;
    let red = linear_rgb(VERMILION);
    add_bridge_deck(city, red);
    city.add_scaled(Piece::Block, vec3(PYLON_X, WATER_LEVEL, 0.0), vec3(7.0, 3.0, 24.0), linear_rgb(STONE));
    for y in [12.0, 24.0, PYLON_HEIGHT - 2.0] {
        city.add_scaled(Piece::Block, vec3(PYLON_X, y, 0.0), vec3(1.8, 2.2, 17.0), red);
    }
    for z in [-8.8, 8.8] {
        city.add_scaled(
            Piece::Block,
            vec3(PYLON_X, WATER_LEVEL, z),
            vec3(2.6, PYLON_HEIGHT + 2.0 - WATER_LEVEL, 2.0),
            red,
        );
        let cable_point = |x: f32| {
            // `fraction` is 1 at the pylon, and 0 at the bridge's center and at the anchorage.
            let fraction = if x < PYLON_X { x / PYLON_X } else { (72.0 - x) / (72.0 - PYLON_X) };
            vec3(x, 1.0 + (PYLON_HEIGHT - 1.0) * fraction * (0.15 + 0.85 * fraction), z)
        };
        for x in (0..18).map(|step| step as f32 * HANGER_SPACING) {
            city.add_beam(cable_point(x), cable_point(x + HANGER_SPACING), 0.7, red);
            city.add_beam(cable_point(x).with_y(0.0), cable_point(x), 0.22, linear_rgb(0xf4e8dc));
        }
    }
}

/// Adds a Ferris wheel whose plane is parallel to the river.
fn add_ferris_wheel(city: &mut CityBuilder) {
    const RADIUS: f32 = 27.0;
    const CABIN_COUNT: u32 = 20;

    let hub = vec3(-5.0, RADIUS + 6.0, 0.0);
    let white = linear_rgb(WHITE);
    let spoke_point = |cabin: u32, radius_fraction: f32| {
        let (sin, cos) = (TAU * cabin as f32 / CABIN_COUNT as f32).sin_cos();
        hub + vec3(0.0, cos, sin) * RADIUS * radius_fraction
    };
    for foot in [vec3(-1.0, 0.0, -13.0), vec3(-1.0, 0.0, 13.0), vec3(4.0, 0.0, 0.0)] {
        city.add_beam(foot, hub, 1.2, white);
    }
    for cabin in 0..CABIN_COUNT {
        city.add_beam(hub, spoke_point(cabin, 1.0), 0.3, white);
        for radius_fraction in [0.82, 1.0] {
            city.add_beam(
                spoke_point(cabin, radius_fraction),
                spoke_point(cabin + 1, radius_fraction),
                0.6 * radius_fraction,
                white,
            );
        }
        let tint = linear_rgb(ACCENTS[cabin as usize % 4]);
        city.add_scaled(Piece::Dome, spoke_point(cabin, 1.0) - Vec3::Y * 1.6, vec3(3.4, 3.2, 3.8), tint);
    }
}
