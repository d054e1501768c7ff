//! Builds the houses and the clock tower, in meters. The facade of a house is in the plane z = 0 and faces +Z.

use super::props::{CREAM, Prop, build_awning, build_flowers};
use crate::math::smoothstep;
use crate::mesh_builder::MeshBuilder;
use std::f32::consts::{FRAC_PI_2, PI};
use throng::glam::{Vec2, Vec3, vec2, vec3};

pub const HOUSE_WIDTH: f32 = 3.8;
const HOUSE_DEPTH: f32 = 5.0;
const GROUND_FLOOR_HEIGHT: f32 = 2.6;
const STORY_HEIGHT: f32 = 1.8;

/// The shape of the top of a facade.
#[derive(Clone, Copy, PartialEq)]
pub enum Gable {
    Pointed,
    Stepped,
    Round,
}

/// Extrudes a convex, counter-clockwise `outline` from z = `front_z` to z = `-depth`, and closes both ends.
fn extrude_outline(outline: &[Vec2], front_z: f32, depth: f32) -> MeshBuilder {
    let build_ring = |z: f32| -> Vec<Vec3> { outline.iter().map(|corner| corner.extend(z)).collect() };
    let back: Vec<Vec3> = build_ring(-depth).into_iter().rev().collect();
    MeshBuilder::loft(&[build_ring(-depth), build_ring(front_z)])
        .append(MeshBuilder::polygon(&build_ring(front_z)))
        .append(MeshBuilder::polygon(&back))
}

/// Builds a slab with a semicircular top, whose base is centered on the origin.
fn build_arch(width: f32, height: f32, front_z: f32, depth: f32) -> MeshBuilder {
    let radius = width / 2.0;
    let head = (0..=10).map(|step| Vec2::from_angle(PI * step as f32 / 10.0) * radius + Vec2::Y * (height - radius));
    extrude_outline(
        &[vec2(-radius, 0.0), vec2(radius, 0.0)].into_iter().chain(head).collect::<Vec<_>>(),
        front_z,
        depth,
    )
}

/// Builds a disc around the Z axis, from z = 0 to `front_z`.
fn build_disc(radius: f32, front_z: f32) -> MeshBuilder {
    extrude_outline(
        &(0..20).map(|step| Vec2::from_angle(PI * step as f32 / 10.0) * radius).collect::<Vec<_>>(),
        front_z,
        0.0,
    )
}

/// Tints `pane` with a blue gradient that is lighter toward the top, like a reflection of the sky.
fn tint_as_glass(pane: MeshBuilder) -> MeshBuilder {
    pane.tint_with(|position| {
        vec3(0.06, 0.2, 0.36).lerp(vec3(0.36, 0.66, 0.86), smoothstep(-0.2, 1.2, position.y + 0.4 * position.x))
    })
}

#[derive(Clone, Copy)]
enum WindowShape {
    Rectangular,
    Arched,
}

fn build_window(shape: WindowShape) -> MeshBuilder {
    let build_slab = |width, height, front_z| match shape {
        WindowShape::Rectangular => MeshBuilder::cuboid(width, height, 2.0 * front_z),
        WindowShape::Arched => build_arch(width, height, front_z, 0.0),
    };
    let bars = MeshBuilder::cuboid(0.045, 0.95, 0.16)
        .append(MeshBuilder::cuboid(0.62, 0.045, 0.16).translate(0.0, 0.55, 0.0))
        .translate(0.0, 0.07, 0.0);
    let frame = build_slab(0.78, 1.12, 0.05)
        .append(bars)
        .append(MeshBuilder::cuboid(0.92, 0.08, 0.3).translate(0.0, -0.04, 0.0));
    frame.tint(CREAM).append(tint_as_glass(build_slab(0.62, 0.96, 0.06)).translate(0.0, 0.08, 0.0))
}

/// Builds a tiled roof whose ridge runs along Z, `rise` above the eaves. It extends `overhang` beyond both gables.
fn build_roof(rise: f32, overhang: f32, color: u32) -> MeshBuilder {
    let slope = rise.atan2(HOUSE_WIDTH / 2.0);
    let length = rise.hypot(HOUSE_WIDTH / 2.0) + 0.1;
    let build_row = |row: u32| {
        let tiles = MeshBuilder::cuboid(length / 5.0 + 0.06, 0.14, HOUSE_DEPTH + 2.0 * overhang).rotate(Vec3::Z, 0.09);
        tiles.tint([0xffffff, 0xececec][row as usize % 2]).translate((row as f32 + 0.45) * length / 5.0, 0.0, 0.0)
    };
    (0..5).map(build_row).collect::<MeshBuilder>().rotate(Vec3::Z, -slope).repeat_radially(2).tint(color).translate(
        0.0,
        rise,
        -HOUSE_DEPTH / 2.0,
    )
}

/// Builds a shop with `story_count` stories above it. The primary tint colors the walls, and the secondary tint colors
/// the woodwork and the awning.
pub fn build_house(story_count: u32, gable: Gable) -> Prop {
    let mut house = build_walls_and_roof(GROUND_FLOOR_HEIGHT + STORY_HEIGHT * story_count as f32, gable);
    for story_index in 0..story_count {
        house = add_windows(house, story_index, gable);
    }
    add_storefront(house)
}

/// Builds a house without windows or a storefront. `eaves_height` is the height of its side walls.
fn build_walls_and_roof(eaves_height: f32, gable: Gable) -> Prop {
    let half_width = HOUSE_WIDTH / 2.0;
    let rise = if gable == Gable::Pointed { 1.75 } else { 1.2 };
    let attic_z = if gable == Gable::Pointed { 0.0 } else { -0.1 };
    let attic =
        extrude_outline(&[vec2(-half_width, 0.0), vec2(half_width, 0.0), vec2(0.0, rise)], attic_z, HOUSE_DEPTH);
    let (gable_wall, roof) = match gable {
        Gable::Pointed => (MeshBuilder::default(), build_roof(rise, 0.3, 0xe8684a)),
        Gable::Stepped => {
            let steps = || (0..4).map(|step| (HOUSE_WIDTH - 0.95 * step as f32, 0.48 * step as f32));
            let caps =
                steps().map(|(width, y)| MeshBuilder::cuboid(width + 0.12, 0.1, 0.42).translate(0.0, y + 0.42, -0.15));
            let wall = steps().map(|(width, y)| MeshBuilder::cuboid(width, 0.48, 0.36).translate(0.0, y, -0.11));
            (wall.collect(), caps.collect::<MeshBuilder>().tint(CREAM).append(build_roof(rise, -0.2, 0xd85c48)))
        }
        Gable::Round => {
            let rim = build_arch(2.5, 1.9, -0.03, 0.3)
                .append(MeshBuilder::cuboid(HOUSE_WIDTH, 0.66, 0.27).translate(0.0, 0.0, -0.165));
            let knobs = [(-1.65, 0.82), (0.0, 2.05), (1.65, 0.82)]
                .map(|(x, y)| MeshBuilder::sphere(0.18, 8).translate(x, y, -0.15));
            let wall = build_arch(2.2, 1.75, 0.0, 0.1)
                .append(MeshBuilder::cuboid(HOUSE_WIDTH, 0.52, 0.1).translate(0.0, 0.0, -0.049));
            (wall, rim.append(knobs.into_iter().collect()).tint(CREAM).append(build_roof(rise, -0.2, 0x5878b0)))
        }
    };

    let porthole =
        build_disc(0.34, 0.1).tint(CREAM).append(tint_as_glass(build_disc(0.25, 0.11))).translate(0.0, 0.8, 0.0);
    let chimney = MeshBuilder::cuboid(0.45, 1.9, 0.45)
        .tint(0xe89070)
        .append(MeshBuilder::cuboid(0.58, 0.14, 0.58).tint(CREAM).translate(0.0, 1.9, 0.0));
    let build_ledge = |y: f32| MeshBuilder::cuboid(HOUSE_WIDTH, 0.12, 0.5).tint(CREAM).translate(0.0, y, -0.13);
    let untinted = roof
        .append(porthole)
        .append(chimney.translate(1.1, 0.0, -2.2))
        .translate(0.0, eaves_height, 0.0)
        .append(build_ledge(GROUND_FLOOR_HEIGHT - 0.1))
        .append(build_ledge(eaves_height - 0.1));

    let walls = MeshBuilder::cuboid(HOUSE_WIDTH, eaves_height, HOUSE_DEPTH)
        .translate(0.0, 0.0, -HOUSE_DEPTH / 2.0)
        .append(attic.append(gable_wall).translate(0.0, eaves_height, 0.0))
        .tint_with(|position| Vec3::splat(0.85 + 0.15 * smoothstep(0.0, 4.0, position.y)));
    Prop::new(untinted, walls)
}

/// Adds the windows of one upper story. Those of the first have flower boxes, and those under a pointed gable have
/// shutters.
fn add_windows(mut house: Prop, story_index: u32, gable: Gable) -> Prop {
    let columns: &[f32] = if gable == Gable::Stepped { &[-1.15, 0.0, 1.15] } else { &[-0.9, 0.9] };
    let shape = if gable == Gable::Pointed { WindowShape::Rectangular } else { WindowShape::Arched };
    let y = GROUND_FLOOR_HEIGHT + 0.42 + STORY_HEIGHT * story_index as f32;
    for &x in columns {
        house.untinted = house.untinted.append(build_window(shape).translate(x, y, 0.0));
        if gable == Gable::Pointed {
            let shutters = MeshBuilder::cuboid(0.3, 1.08, 0.1).translate(0.56, 0.02, 0.0).repeat_radially(2);
            house.secondary = house.secondary.append(shutters.translate(x, y, 0.0));
        }
        if story_index == 0 {
            house.secondary = house.secondary.append(MeshBuilder::cuboid(0.8, 0.2, 0.24).translate(x, y - 0.22, 0.22));
            house.untinted = house.untinted.append(build_flowers(0.7).translate(x, y, 0.24));
        }
    }
    house
}

/// Adds the display window, the door and the awning of the ground floor.
fn add_storefront(mut house: Prop) -> Prop {
    let window_frame = MeshBuilder::cuboid(0.05, 1.25, 0.24).append(MeshBuilder::cuboid(1.9, 0.08, 0.4)).tint(CREAM);
    let display = tint_as_glass(MeshBuilder::cuboid(1.75, 1.25, 0.2)).append(window_frame);
    let knob = MeshBuilder::sphere(0.045, 6).tint(0xffd040).translate(-0.27, 0.85, 0.14);
    let doorway = build_arch(1.0, 1.9, 0.06, 0.0)
        .tint(CREAM)
        .append(tint_as_glass(build_disc(0.2, 0.11)).translate(0.0, 1.32, 0.0))
        .append(knob);
    let [white_stripes, colored_stripes] = build_awning(2.3, 1.0).map(|stripes| stripes.translate(-0.6, 2.4, 0.0));
    house.untinted = house
        .untinted
        .append(display.translate(-0.6, 0.55, 0.0))
        .append(doorway.translate(1.18, 0.0, 0.0))
        .append(white_stripes);

    let paneling = MeshBuilder::cuboid(2.1, 2.0, 0.14).translate(-0.6, 0.0, 0.0);
    let door = build_arch(0.8, 1.8, 0.09, 0.0).translate(1.18, 0.0, 0.0);
    house.secondary = house.secondary.append(paneling).append(door).append(colored_stripes);
    house
}

/// Builds a clock tower centered on the origin. The primary tint colors the walls, and the secondary tint the dome.
pub fn build_clock_tower() -> Prop {
    let build_hand = |length: f32, angle: f32| {
        MeshBuilder::cuboid(0.09, length, 0.04).rotate(Vec3::Z, angle).translate(0.0, 0.0, 0.16)
    };
    let hour_marks =
        MeshBuilder::cuboid(0.06, 0.04, 0.14).translate(0.0, 0.14, 0.64).repeat_radially(12).rotate(Vec3::X, FRAC_PI_2);
    let clock = build_disc(0.95, 0.08).tint(0xffc840).append(build_disc(0.8, 0.13));
    let clock = clock
        .append(hour_marks.append(build_hand(0.42, 1.0)).append(build_hand(0.6, -1.05)).tint(0x384060))
        .translate(0.0, 9.0, 1.4);
    let ledges = [7.7, 10.2].map(|y| MeshBuilder::cuboid(3.15, 0.2, 3.15).tint(CREAM).translate(0.0, y, 0.0));
    let dome = [[1.3, 0.0], [1.55, 0.45], [1.45, 0.95], [0.95, 1.5], [0.35, 1.95], [0.08, 2.5], [0.0, 3.0]];
    let finial = MeshBuilder::sphere(0.2, 8).tint(0xffc840).translate(0.0, 13.2, 0.0);
    let facade = clock.append(build_window(WindowShape::Arched).translate(0.0, 6.0, 1.4));
    Prop {
        untinted: facade.repeat_radially(4).append(ledges.into_iter().collect()).append(finial),
        primary: MeshBuilder::cuboid(2.8, 10.3, 2.8),
        secondary: MeshBuilder::lathe(&dome, 16).smooth_normals().translate(0.0, 10.4, 0.0),
    }
}
