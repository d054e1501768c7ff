//! Builds the view of the road between the dials, from flat meshes that are positioned and scaled to imitate
//! perspective.

use super::flat_mesh::{FlatMesh, from_polar, linear_rgba, unit_steps};
use super::motion::{FAR_DEPTH, Motion, NEAR_DEPTH, project_road_point};
use super::palette::{AZURE, CYAN, NIGHT, RED};
use super::part::{Layer, Part};
use fastrand::Rng;
use std::f32::consts::TAU;
use throng::glam::{Vec2, Vec4, vec2};

/// The width of a lane, in pixels at a depth of 1.
const LANE_WIDTH: f32 = 310.0;

/// Builds a strip along the whole road, between two offsets from its center line. `compute_alpha` receives `u` across
/// the strip and `v` up the display, each from 0 to 1.
fn build_strip([start_x, end_x]: [f32; 2], column_count: u32, compute_alpha: impl Fn(f32, f32) -> f32) -> FlatMesh {
    FlatMesh::grid(column_count, 20, |u, v| {
        // Interpolating the reciprocal of the depth spaces the rows evenly on the display.
        let depth = 1.0 / (1.0 / NEAR_DEPTH + (1.0 / FAR_DEPTH - 1.0 / NEAR_DEPTH) * v);
        let position = project_road_point(Vec2::X * (start_x + (end_x - start_x) * u), depth);
        (position, Vec4::ONE.with_w(compute_alpha(u, v)))
    })
}

/// Appends the skyline, the road and the cars to `parts`.
pub fn add_road_view(parts: &mut Vec<Part>, rng: &mut Rng) {
    add_skyline(parts, rng);
    add_road_surface(parts);
    add_cars(parts);
    add_bottom_fade(parts);
}

/// Appends the glow and the row of towers at the horizon.
fn add_skyline(parts: &mut Vec<Part>, rng: &mut Rng) {
    let horizon = project_road_point(Vec2::ZERO, FAR_DEPTH);
    parts.push(
        FlatMesh::radial_glow(vec2(620.0, 250.0)).into_part(Layer::Backdrop, horizon).with_additive_color(AZURE, 0.3),
    );
    parts.push(
        FlatMesh::radial_glow(vec2(380.0, 46.0)).into_part(Layer::Backdrop, horizon).with_additive_color(CYAN, 0.5),
    );
    for fraction in unit_steps(44) {
        let x = (fraction - 0.5) * 616.0;
        let height = 10.0 + (18.0 + 62.0 * rng.f32().powi(2)) * ((x - horizon.x).abs() / 130.0).min(1.0);
        let tower = FlatMesh::rounded_rectangle(12.5, height, 0.0)
            .translate([0.0, height / 2.0])
            .tint_gradient((0.0, 0x123a78), (80.0, 0x0c2144));
        parts.push(tower.into_part(Layer::Road, [x, horizon.y + 1.0]));
    }
}

/// Appends the asphalt, the highlight of the center lane, and the lane markings.
fn add_road_surface(parts: &mut Vec<Part>) {
    let asphalt = build_strip([-1.5 * LANE_WIDTH, 1.5 * LANE_WIDTH], 1, |_, v| 0.9 - 0.5 * v * v).tint(0x070d19);
    parts.push(asphalt.into_part(Layer::Backdrop, Vec2::ZERO).with_alpha_blending());
    let center_lane = build_strip([-LANE_WIDTH / 2.0, LANE_WIDTH / 2.0], 6, |u, v| {
        (0.25 + (2.0 * u - 1.0).powi(4)) * (1.0 - 0.8 * v)
    });
    parts.push(center_lane.into_part(Layer::Road, Vec2::ZERO).with_additive_color(AZURE, 0.4));

    for side in [-1.0, 1.0] {
        let build_line = |x: f32| build_strip([-3.5, 3.5].map(|edge| side * x + edge), 1, |_, v| 1.0 - 0.5 * v);
        parts.push(build_line(LANE_WIDTH / 2.0).into_part(Layer::Road, Vec2::ZERO).with_additive_color(CYAN, 1.0));
        parts.push(build_line(1.5 * LANE_WIDTH).into_part(Layer::Road, Vec2::ZERO).with_additive_color(0x9cc4ff, 0.6));
        for phase in unit_steps(11).skip(1) {
            let dash = FlatMesh::rounded_rectangle(7.0, 1.0, 0.0)
                .translate([0.0, 0.5])
                .into_part(Layer::Road, Vec2::ZERO)
                .with_color(0x9db8dc);
            parts.push(dash.with_motion(Motion::LaneMarking { x: side * (LANE_WIDTH / 2.0 + 24.0), phase }));
        }
    }
}

/// Appends three cars, each with a shadow and the glow of its taillights.
fn add_cars(parts: &mut Vec<Part>) {
    for (x, mean_depth, body_color) in [(0.0, 4.2, 0x7f93ad), (-LANE_WIDTH, 2.5, 0x62748d), (0.0, 1.12, 0xe6f0fb)] {
        let car_parts = [
            FlatMesh::radial_glow(vec2(190.0, 44.0)).tint(0).into_part(Layer::Road, Vec2::ZERO).with_alpha_blending(),
            build_car(body_color).into_part(Layer::Traffic, Vec2::ZERO),
            FlatMesh::radial_glow(vec2(150.0, 34.0))
                .translate([0.0, 79.0])
                .into_part(Layer::Traffic, Vec2::ZERO)
                .with_additive_color(RED, 0.45),
        ];
        parts.extend(car_parts.map(|part| part.with_motion(Motion::Car { x, mean_depth })));
    }
}

/// Appends a gradient that fades the near end of the road into the background.
fn add_bottom_fade(parts: &mut Vec<Part>) {
    let gradient = FlatMesh::grid(1, 8, |u, v| {
        let alpha = (1.0 - (1.15 * v - 0.15).max(0.0).powi(3)).max(0.0);
        (vec2(1400.0 * u - 700.0, -340.0 + 130.0 * v), linear_rgba(NIGHT).with_w(alpha))
    });
    parts.push(gradient.into_part(Layer::Road, Vec2::ZERO).with_alpha_blending());
}

/// Appends `dot_count` dots that form hills on both sides of the road.
pub fn add_hill_dots(parts: &mut Vec<Part>, dot_count: usize, rng: &mut Rng) {
    const COLUMN_COUNT: usize = 20;

    for index in 0..dot_count {
        // Columns alternate between the two sides, and `rank` counts them outward from the road.
        let column = index % COLUMN_COUNT;
        let side = if column.is_multiple_of(2) { -1.0 } else { 1.0 };
        let rank = (column / 2) as f32;
        let phase = (index / COLUMN_COUNT) as f32 / dot_count.div_ceil(COLUMN_COUNT) as f32;
        let offset = 1.65 * LANE_WIDTH + rank * (90.0 + 14.0 * rank);
        let height = rank * 13.0 * (1.0 + (phase * TAU * 2.0 + side + 0.4 * rank).sin());

        // At `near_depth`, the dot is hidden behind a dial.
        let motion = Motion::Roadside { position: vec2(side * offset, height), near_depth: offset / 350.0, phase };
        let dot = FlatMesh::triangle_fan((0..6).map(|corner| from_polar(3.2, 60.0 * corner as f32)));
        let color = linear_rgba(0x2a6fe0).lerp(linear_rgba(CYAN), rng.f32().powi(3));
        parts.push(Part { color, ..dot.into_part(Layer::Road, Vec2::ZERO).with_motion(motion) });
    }
}

/// Builds the rear view of a car whose tires touch y = 0. `body_color` is in sRGB.
fn build_car(body_color: u32) -> FlatMesh {
    let duplicate = |mesh: FlatMesh, x: f32, y: f32| mesh.clone().translate([-x, y]).append(mesh.translate([x, y]));
    let body = duplicate(FlatMesh::rounded_rectangle(22.0, 11.0, 6.0).tint(0x8795a8), 93.0, 104.0)
        .append(
            FlatMesh::symmetric_polygon(&[[84.0, 88.0, 0.0], [60.0, 148.0, 22.0]])
                .tint_gradient((88.0, 0x93a3b8), (148.0, 0xffffff)),
        )
        .append(
            FlatMesh::symmetric_polygon(&[[96.0, 14.0, 12.0], [101.0, 72.0, 24.0], [84.0, 102.0, 16.0]])
                .tint_gradient((14.0, 0x3a4759), (102.0, 0xe8f0fa)),
        );
    let window = FlatMesh::symmetric_polygon(&[[72.0, 104.0, 8.0], [55.0, 139.0, 12.0]])
        .tint_gradient((104.0, 0x060b14), (139.0, 0x1f3654));
    let lights = FlatMesh::symmetric_polygon(&[[92.0, 70.0, 6.0], [90.0, 86.0, 8.0]])
        .tint(0x1c0609)
        .append(FlatMesh::rounded_rectangle(170.0, 3.5, 2.0).translate([0.0, 80.0]).tint(RED))
        .append(duplicate(FlatMesh::rounded_rectangle(36.0, 8.0, 4.0).tint(0xff5c50), 69.0, 78.0));
    duplicate(FlatMesh::rounded_rectangle(30.0, 40.0, 8.0).tint(0x020306), 78.0, 18.0)
        .append(body.tint(body_color))
        .append(window)
        .append(lights)
        .append(FlatMesh::symmetric_polygon(&[[78.0, 12.0, 4.0], [66.0, 32.0, 10.0]]).tint(0x0a0f18))
        .append(FlatMesh::rounded_rectangle(54.0, 13.0, 3.0).translate([0.0, 50.0]).tint(0x1a2433))
}
