//! Assigns a district type to each block, and builds the blocks and the roads between them.

use super::builder::CityBuilder;
use super::buildings;
use super::grid::{self, BLOCK_SIZE, CURB_HEIGHT, GRID_RADIUS, GRID_SPACING, LOT_SIZE, ROAD_WIDTH};
use super::palette::{ASPHALT, CARS, LAWNS, STONE, WHITE};
use super::pieces::Piece;
use crate::math::{direction_from_yaw, linear_rgb};
use crate::random::RngExt;
use std::f32::consts::{FRAC_PI_2, PI, TAU};
use throng::glam::{Vec2, Vec3, vec2, vec3};

/// A circular area of towers whose heights decrease from its center. All values are meters in grid space.
struct TowerCluster {
    center: Vec2,
    radius: f32,
    peak_height: f32,
}

const TOWER_CLUSTERS: [TowerCluster; 3] = [
    TowerCluster { center: vec2(-270.0, -160.0), radius: 350.0, peak_height: 215.0 },
    TowerCluster { center: vec2(-330.0, -1250.0), radius: 240.0, peak_height: 140.0 },
    TowerCluster { center: vec2(-1250.0, -350.0), radius: 220.0, peak_height: 130.0 },
];
const OLD_TOWN_CENTER: Vec2 = vec2(200.0, 300.0);

#[derive(Clone, Copy, PartialEq)]
enum District {
    /// Office towers of approximately this height, in meters.
    Towers(f32),
    /// Apartment buildings of approximately this story count.
    Apartments(u32),
    OldTown,
    Suburb,
    Park,
    Forest,
    TwistedTower,
    Cathedral,
}

/// Returns the district type of a block. Landmarks have fixed blocks, and the rest depends on the distances to the
/// tower clusters and to the city's center.
fn choose_district(city: &mut CityBuilder, column: i32, row: i32) -> District {
    let center = (vec2(column as f32, row as f32) + 0.5) * GRID_SPACING;

    // `closeness` is 1 at the center of the nearest cluster, 0 at its radius, and negative outside it.
    let mut closeness = f32::MIN;
    let mut height = 0.0;
    for cluster in &TOWER_CLUSTERS {
        let cluster_closeness = 1.0 - center.distance(cluster.center) / cluster.radius;
        if cluster_closeness >= closeness {
            closeness = cluster_closeness;
            height = cluster.peak_height;
        }
    }

    // The jitter makes the boundaries of the outer districts irregular.
    let distance_from_center = center.length() + city.rng.sample_range(-150.0, 150.0);
    match (column, row) {
        (-4, -2) => District::TwistedTower,
        (1, 1) => District::Cathedral,
        (-2, 2 | 3) | (-3, 3) | (2, 3) => District::Park,
        _ if closeness > 0.0 => District::Towers(45.0 + (height - 45.0) * closeness),
        _ if distance_from_center > 1950.0 => District::Forest,
        _ if city.rng.sample_bool(0.07) => District::Park,
        _ if column > 0 && center.distance(OLD_TOWN_CENTER) < 480.0 => District::OldTown,
        _ if distance_from_center > 1350.0 => District::Suburb,
        _ if closeness < -0.6 && city.rng.sample_bool(0.4) => District::OldTown,
        _ => District::Apartments((7.5 + 4.0 * closeness).max(4.0) as u32),
    }
}

/// Adds all intersections, roads and blocks on land.
pub fn add_districts(city: &mut CityBuilder) {
    for row in -GRID_RADIUS..=GRID_RADIUS {
        for column in -GRID_RADIUS..=GRID_RADIUS {
            let x = column as f32 * GRID_SPACING;
            let z = row as f32 * GRID_SPACING;
            let has_avenue = row < GRID_RADIUS;
            // The river occupies columns -1 and 0.
            let has_street = column < GRID_RADIUS && !(-1..=0).contains(&column);

            if column != 0 {
                city.world_from_local = grid::world_from_local(x, z);
                city.add_scaled(Piece::Plate, Vec3::ZERO, vec3(ROAD_WIDTH, 1.0, ROAD_WIDTH), linear_rgb(ASPHALT));
            }
            if column != 0 && has_avenue {
                city.world_from_local = grid::world_from_local(x, z + GRID_SPACING / 2.0);
                city.add_scaled(Piece::Road, Vec3::ZERO, Vec3::ONE, Vec3::ONE);
            }
            if has_street {
                city.world_from_local = grid::world_from_local(x + GRID_SPACING / 2.0, z);
                add_street(city);
            }
            if has_street && has_avenue {
                city.world_from_local = grid::world_from_local(x + GRID_SPACING / 2.0, z + GRID_SPACING / 2.0);
                let district = choose_district(city, column, row);
                add_block(city, district);
            }
        }
    }
}

/// Adds one block's length of road along X, centered on the origin of the current frame.
pub fn add_street(city: &mut CityBuilder) {
    city.add_prop(Piece::Road, Vec3::ZERO, FRAC_PI_2, 1.0, Vec3::ONE);
}

/// Adds the sidewalk, the ground and the contents of the block that is centered on the current frame.
fn add_block(city: &mut CityBuilder, district: District) {
    let is_paved = matches!(district, District::Towers(_) | District::TwistedTower | District::Cathedral);
    let ground_tint = city.sample_tint(if is_paved { &[STONE] } else { LAWNS });
    city.add_scaled(Piece::Sidewalk, Vec3::ZERO, Vec3::ONE, Vec3::ONE);
    city.add_scaled(Piece::Plate, Vec3::Y * CURB_HEIGHT, vec3(LOT_SIZE, 1.0, LOT_SIZE), ground_tint);
    if district != District::Forest {
        city.for_each_side(|city| add_street_furniture(city, district));
    }

    match district {
        District::Towers(height) if height > 120.0 || city.rng.sample_bool(0.25) => {
            let width = city.rng.sample_range(38.0, 50.0);
            let height = height * city.rng.sample_range(0.8, 1.25);
            buildings::add_tower(city, width, height);
        }
        District::Towers(height) => city.for_each_side(|city| {
            let width = city.rng.sample_range(24.0, 28.0);
            let height = height * city.rng.sample_range(0.25, 1.15);
            city.with_local_frame(vec3(15.5, 0.0, 15.5), 0.0, |city| match height {
                ..42.0 => buildings::add_apartments(city, width, width, (height / 3.6) as u32),
                _ => buildings::add_tower(city, width, height),
            });
        }),
        District::Apartments(story_count) => add_courtyard_block(city, 3, 15.0, |city, width, depth| {
            let story_count = city.rng.u32(story_count - 1..story_count + 3);
            buildings::add_apartments(city, width, depth, story_count);
        }),
        District::OldTown => add_courtyard_block(city, 5, 12.0, buildings::add_townhouse),
        District::Suburb => {
            city.for_each_side(|city| {
                for x in [-20.0, 0.0] {
                    city.with_local_frame(vec3(x, 0.0, 21.0), 0.0, buildings::add_cottage);
                    city.add_tree(x + 10.0, 25.0, 0.8, 0.3);
                }
            });
            scatter_trees(city, 6, 12.0, 0.3);
        }
        District::Park => add_park(city),
        District::Forest => scatter_trees(city, 30, BLOCK_SIZE / 2.0, 0.55),
        District::TwistedTower => buildings::add_twisted_tower(city),
        District::Cathedral => buildings::add_cathedral(city),
    }
}

/// Adds lamps along the +Z side of a block. Outside suburbs, it also adds a traffic signal, a bench, trees and parked
/// cars.
fn add_street_furniture(city: &mut CityBuilder, district: District) {
    let edge = BLOCK_SIZE / 2.0;
    for x in [-16.0, 16.0] {
        city.add_prop(Piece::Lamp, vec3(x, CURB_HEIGHT, edge - 0.6), 0.0, 1.0, Vec3::ONE);
    }
    if district == District::Suburb {
        return;
    }

    city.add_prop(Piece::Signal, vec3(0.8 - edge, CURB_HEIGHT, edge - 0.8), FRAC_PI_2, 1.0, Vec3::ONE);
    city.add_prop(Piece::Bench, vec3(0.0, CURB_HEIGHT, edge - 1.2), PI, 1.0, Vec3::ONE);
    if city.rng.sample_bool(0.7) {
        for x in [-24.0, -8.0, 8.0, 24.0] {
            city.add_tree(x, edge - 1.0, 0.85, 0.0);
        }
    }
    for parking_space in -4..=4 {
        if city.rng.sample_bool(0.25) {
            let tint = city.sample_tint(CARS);
            city.add_prop(Piece::Car, vec3(5.8 * parking_space as f32, 0.0, edge + 1.15), -FRAC_PI_2, 1.0, tint);
        }
    }
}

/// Adds a ring of buildings around a garden. `add_building` receives the width and the depth of each.
fn add_courtyard_block(
    city: &mut CityBuilder,
    buildings_per_side: u32,
    depth: f32,
    add_building: impl Fn(&mut CityBuilder, f32, f32),
) {
    let width = (LOT_SIZE - depth) / buildings_per_side as f32;
    city.for_each_side(|city| {
        for index in 0..buildings_per_side {
            let position = vec3(
                (index as f32 + 0.5) * width - LOT_SIZE / 2.0,
                0.0,
                (LOT_SIZE - depth) / 2.0 + city.rng.sample_range(0.0, 0.5),
            );
            city.with_local_frame(position, 0.0, |city| add_building(city, width, depth));
        }
    });
    scatter_trees(city, 5, LOT_SIZE / 2.0 - depth - 4.0, 0.1);
}

/// Adds trees at random positions in the square of `half_extent` around the origin.
fn scatter_trees(city: &mut CityBuilder, tree_count: u32, half_extent: f32, conifer_probability: f32) {
    for _ in 0..tree_count {
        let x = city.rng.sample_range(-half_extent, half_extent);
        let z = city.rng.sample_range(-half_extent, half_extent);
        city.add_tree(x, z, 1.35, conifer_probability);
    }
}

/// Adds a park with four paths that meet at a fountain.
fn add_park(city: &mut CityBuilder) {
    let gravel = linear_rgb(0xe8d5ac);
    let water = linear_rgb(0x58b4c8);
    let fountain_tiers = [(24.0, 0.3, gravel), (14.0, 0.7, linear_rgb(STONE)), (12.6, 0.78, water), (3.5, 2.0, gravel)];
    for (width, height, tint) in fountain_tiers {
        city.add_scaled(Piece::Drum, Vec3::ZERO, vec3(width, height, width), tint);
    }
    city.add_scaled(Piece::Spire, Vec3::Y * 2.0, vec3(1.8, 6.0, 1.8), linear_rgb(WHITE));
    city.for_each_side(|city| {
        city.add_scaled(Piece::Block, vec3(0.0, 0.0, 20.0), vec3(3.6, 0.26, 20.0), gravel);
        city.add_prop(
            Piece::Bench,
            direction_from_yaw(TAU / 8.0) * 10.5 + Vec3::Y * 0.3,
            TAU / 8.0 + PI,
            1.0,
            Vec3::ONE,
        );
        for _ in 0..5 {
            let x = city.rng.sample_range(7.0, 27.0);
            let z = city.rng.sample_range(13.0, 27.0);
            city.add_tree(x, z, 1.3, 0.15);
        }
    });
}
