//! Builds the props of the square, in meters. They stand on the origin and face +Z.

use crate::math::{direction_from_yaw, linear_rgb, smoothstep};
use crate::mesh_builder::MeshBuilder;
use crate::random::RngExt;
use fastrand::Rng;
use std::f32::consts::{FRAC_PI_2, PI, TAU};
use throng::glam::{Vec3, vec3};

pub const CREAM: u32 = 0xfff6e6;
pub const FOUNTAIN_RADIUS: f32 = 2.2;
/// The side length of a square tile of 8 by 8 paving stones.
pub const PAVING_TILE_SIZE: f32 = 4.0;
const WOOD: u32 = 0xd8985c;
const IRON: u32 = 0x2c6470;
const GROUT: u32 = 0xcdb092;
const SANDSTONE: &[u32] = &[0xeed6b4, 0xe8cca8, 0xf2dec0, 0xebd0b0];

/// The meshes of a prop, separated by the tint that each instance applies to them. Any of them may be empty.
#[derive(Default)]
pub struct Prop {
    pub untinted: MeshBuilder,
    /// The geometry that takes the first tint.
    pub primary: MeshBuilder,
    /// The geometry that takes the second tint.
    pub secondary: MeshBuilder,
}

impl Prop {
    pub fn new(untinted: MeshBuilder, primary: MeshBuilder) -> Self {
        Self { untinted, primary, ..Self::default() }
    }

    pub fn from_untinted(untinted: MeshBuilder) -> Self {
        Self { untinted, ..Self::default() }
    }
}

/// Builds a vertical cylinder with open ends.
fn build_post(radius: f32, height: f32) -> MeshBuilder {
    MeshBuilder::lathe(&[[radius, 0.0], [radius, height]], 8).smooth_normals()
}

/// Builds a row of flowering plants along X.
pub fn build_flowers(width: f32) -> MeshBuilder {
    let plant_count = (width / 0.16) as usize;
    let build_plant = |index: usize| {
        let bloom = MeshBuilder::sphere(0.06, 5).tint([0xff5c7c, 0xffe060, 0xffffff, 0xff8cc0][index % 4]);
        let plant = MeshBuilder::sphere(0.125, 6).tint(0x4cac50).append(bloom.translate(
            0.02,
            0.06 + 0.05 * (index % 2) as f32,
            0.08,
        ));
        plant.translate(width * ((index as f32 + 0.5) / plant_count as f32 - 0.5), 0.03, 0.0)
    };
    (0..plant_count).map(build_plant).collect()
}

/// Builds the white and the colored stripes of a scalloped awning, which slopes down along +Z from the origin.
pub fn build_awning(width: f32, depth: f32) -> [MeshBuilder; 2] {
    let half_stripe = width / 18.0;
    let drop = -0.45 * depth;
    let slope = [
        vec3(-half_stripe, 0.0, 0.0),
        vec3(-half_stripe, drop, depth),
        vec3(half_stripe, drop, depth),
        vec3(half_stripe, 0.0, 0.0),
    ];
    let hem = (0..=6)
        .map(|step| PI * step as f32 / 6.0)
        .map(|angle| vec3(-half_stripe * angle.cos(), drop - 0.08 - half_stripe * angle.sin(), depth));
    let scallop: Vec<Vec3> = [slope[2], slope[1]].into_iter().chain(hem).collect();
    let stripe = MeshBuilder::polygon(&slope).append(MeshBuilder::polygon(&scallop)).add_back_faces();
    [1, 0].map(|first_index| {
        (first_index..9)
            .step_by(2)
            .map(|index| stripe.clone().translate((index - 4) as f32 * 2.0 * half_stripe, 0.0, 0.0))
            .collect()
    })
}

/// Builds a fruit stall with a tinted canopy and counter.
pub fn build_stall() -> Prop {
    let [white, colored] = build_awning(2.4, 0.85).map(|stripes| stripes.repeat_radially(2).translate(0.0, 2.35, 0.0));
    let posts = [-1.0, 1.0]
        .map(|x| build_post(0.04, 2.05).translate(x * 1.05, 0.0, 0.55))
        .into_iter()
        .collect::<MeshBuilder>()
        .repeat_radially(2);
    let crates = [(-0.68, 0xff4c40), (0.0, 0xffc830), (0.68, 0x90d040)].map(|(x, color)| {
        let fruit = (0..12).map(|index| {
            MeshBuilder::sphere(0.075, 6).translate(
                (index % 4) as f32 * 0.135 - 0.2,
                0.15,
                (index / 4) as f32 * 0.15 - 0.15,
            )
        });
        let filled_crate =
            MeshBuilder::cuboid(0.62, 0.13, 0.55).tint(WOOD).append(fruit.collect::<MeshBuilder>().tint(color));
        filled_crate.rotate(Vec3::X, 0.4).translate(x, 0.8, 0.25)
    });
    let top = MeshBuilder::cuboid(2.25, 0.07, 1.25).tint(CREAM).translate(0.0, 0.65, 0.0);
    let planks = (0..7).map(|index| MeshBuilder::cuboid(0.28, 0.65, 1.1).translate((index - 3) as f32 * 0.3, 0.0, 0.0));
    Prop::new(
        white.append(posts.tint(WOOD)).append(top).append(crates.into_iter().collect()),
        colored.append(planks.collect()),
    )
}

/// Builds `spheres`, each `[x, y, z, radius]`, with a vertical gradient from the linear `bottom_color` at `bottom_y` to
/// white at `top_y`.
fn build_sphere_cluster(
    spheres: &[[f32; 4]],
    side_count: u32,
    bottom_color: Vec3,
    [bottom_y, top_y]: [f32; 2],
) -> MeshBuilder {
    let cluster: MeshBuilder =
        spheres.iter().map(|&[x, y, z, radius]| MeshBuilder::sphere(radius, side_count).translate(x, y, z)).collect();
    cluster.tint_with(|position| bottom_color.lerp(Vec3::ONE, smoothstep(bottom_y, top_y, position.y)))
}

/// Builds a tree with a tinted crown, in a round planter.
pub fn build_tree() -> Prop {
    let trunk = MeshBuilder::lathe(&[[0.24, 0.0], [0.16, 0.5], [0.12, 2.4]], 8).smooth_normals().tint(0x9c6844);
    let bed = MeshBuilder::torus(0.62, 0.13, 16, 6)
        .tint(CREAM)
        .append(MeshBuilder::ellipsoid(vec3(0.6, 0.14, 0.6), 10).tint(0x74c058));
    let crown = [
        [0.0, 3.2, 0.0, 1.1],
        [0.85, 2.7, 0.2, 0.75],
        [-0.8, 2.75, 0.3, 0.8],
        [0.1, 2.55, 0.8, 0.66],
        [0.0, 2.7, -0.8, 0.8],
        [0.35, 3.85, 0.2, 0.66],
    ];
    Prop::new(
        trunk.append(bed.translate(0.0, 0.08, 0.0)),
        build_sphere_cluster(&crown, 14, vec3(0.6, 0.68, 0.7), [1.9, 3.8]),
    )
}

/// Builds a tinted bush with flowers in front of it.
pub fn build_bush() -> Prop {
    let leaves = [[0.0, 0.35, 0.0, 0.6], [0.65, 0.25, 0.05, 0.45], [-0.65, 0.28, 0.0, 0.48]];
    Prop::new(
        build_flowers(1.7).translate(0.0, 0.1, 0.55),
        build_sphere_cluster(&leaves, 10, Vec3::splat(0.6), [0.0, 0.8]),
    )
}

/// Builds a cloud with a flat underside, centered on the origin.
pub fn build_cloud() -> MeshBuilder {
    let spheres = [
        [0.0, 0.3, 0.0, 1.0],
        [1.1, 0.1, 0.0, 0.75],
        [-1.1, 0.05, 0.1, 0.7],
        [1.9, -0.1, 0.0, 0.45],
        [-1.85, -0.1, 0.0, 0.42],
    ];
    build_sphere_cluster(&spheres, 16, linear_rgb(0xd8e6fa), [-0.4, 0.6])
        .map_positions(|position| position.with_y(position.y.max(-0.3)))
}

/// The height at which bunting is attached to a lamp.
pub const LAMP_HEIGHT: f32 = 3.3;

pub fn build_lamp() -> Prop {
    let pole =
        MeshBuilder::lathe(&[[0.16, 0.0], [0.14, 0.35], [0.06, 0.55], [0.045, 2.6], [0.13, 2.72]], 8).smooth_normals();
    let lid = MeshBuilder::lathe(&[[0.0, 3.08], [0.24, 3.08], [0.06, 3.22], [0.0, LAMP_HEIGHT + 0.05]], 10);
    Prop::from_untinted(
        pole.append(lid).tint(IRON).append(MeshBuilder::sphere(0.22, 10).tint(0xfff4c8).translate(0.0, 2.92, 0.0)),
    )
}

/// Builds a bench with tinted slats.
pub fn build_bench() -> Prop {
    let slats =
        [(0.32, 0.14, 0.05, 0.17), (0.32, -0.06, 0.05, 0.17), (0.45, -0.2, 0.13, 0.05), (0.62, -0.22, 0.13, 0.05)];
    let ends = [-0.6, 0.6].map(|x| {
        MeshBuilder::cuboid(0.07, 0.32, 0.4)
            .append(MeshBuilder::cuboid(0.07, 0.72, 0.05).translate(0.0, 0.0, -0.26))
            .translate(x, 0.0, 0.0)
    });
    let slats =
        slats.into_iter().map(|(y, z, height, depth)| MeshBuilder::cuboid(1.5, height, depth).translate(0.0, y, z));
    Prop::new(ends.into_iter().collect::<MeshBuilder>().tint(IRON), slats.collect())
}

/// Builds a tinted balloon on a string that starts at the origin.
pub fn build_balloon() -> Prop {
    Prop::new(build_post(0.006, 2.0), MeshBuilder::ellipsoid(vec3(0.21, 0.25, 0.21), 12).translate(0.0, 2.2, 0.0))
}

/// Builds one meter of cord along X, and a tinted flag that hangs from it.
pub fn build_pennant() -> Prop {
    let flag =
        MeshBuilder::polygon(&[vec3(-0.4, 0.0, 0.0), vec3(0.0, -0.9, 0.1), vec3(0.4, 0.0, 0.0)]).add_back_faces();
    Prop::new(MeshBuilder::cuboid(1.02, 0.03, 0.03).tint(CREAM), flag)
}

/// Returns the point at `fraction`, from 0 to 1, along the fountain's lower jet in the direction `yaw`.
pub fn jet_position(yaw: f32, fraction: f32) -> Vec3 {
    direction_from_yaw(yaw) * (0.85 + 0.7 * fraction) + Vec3::Y * (1.42 + 0.5 * fraction - 1.55 * fraction * fraction)
}

/// The number of lower jets.
pub const JET_COUNT: u32 = 10;
pub const SPRAY_COLOR: u32 = 0xc8f4ff;

/// Builds the fountain: a tiled basin, a stone column, two pools and two tiers of jets.
pub fn build_fountain() -> Prop {
    let rim = FOUNTAIN_RADIUS - 0.2;
    let wall = (0..24).map(|tile| {
        let tile_color = [0x3cb4c8, 0xfff6e6][tile % 2];
        MeshBuilder::cuboid(0.55, 0.4, 0.2)
            .tint(tile_color)
            .translate(0.0, 0.0, rim)
            .rotate(Vec3::Y, TAU * tile as f32 / 24.0)
    });
    #[rustfmt::skip]
    let column = [
        [0.55, 0.3], [0.45, 0.55], [0.22, 0.7], [0.2, 0.95], [0.6, 1.12], [0.86, 1.32], [0.9, 1.42],
        [0.82, 1.44], [0.2, 1.3], [0.12, 1.6], [0.13, 1.85], [0.38, 2.0], [0.5, 2.16], [0.44, 2.19], [0.0, 2.1],
    ];
    let stone = MeshBuilder::lathe(&column, 24)
        .smooth_normals()
        .append(MeshBuilder::torus(rim, 0.16, 40, 8).translate(0.0, 0.42, 0.0));
    let step = MeshBuilder::lathe(&[[FOUNTAIN_RADIUS + 0.1, 0.0], [FOUNTAIN_RADIUS + 0.1, 0.08], [rim, 0.08]], 40);
    let build_pool = |radius: f32, y: f32| {
        let rings: Vec<_> = (0..=12).rev().map(|ring| [radius * ring as f32 / 12.0, y]).collect();
        MeshBuilder::lathe(&rings, 24).tint_with(|position| {
            linear_rgb(0x28b4e0)
                .lerp(linear_rgb(0x90e8f8), smoothstep(0.3, 1.0, (position.x.hypot(position.z) * 12.5).cos()))
        })
    };
    let splash = MeshBuilder::torus(0.13, 0.04, 8, 4).translate(0.0, 0.37, jet_position(0.0, 1.0).z);
    let lower_jets =
        MeshBuilder::tube(8, 5, Vec3::X, |fraction| (jet_position(0.0, fraction), 0.04 - 0.015 * fraction))
            .append(splash)
            .repeat_radially(JET_COUNT);
    let upper_jet =
        MeshBuilder::tube(10, 5, Vec3::X, |t| (vec3(0.0, 2.15 + 3.6 * t - 4.35 * t * t, 0.68 * t), 0.036 - 0.014 * t));
    let water = build_pool(rim, 0.36)
        .append(build_pool(0.84, 1.4))
        .append(lower_jets.append(upper_jet.repeat_radially(6)).tint(SPRAY_COLOR));
    Prop::from_untinted(stone.append(step).tint(CREAM).append(wall.collect()).append(water))
}

pub fn build_duck() -> MeshBuilder {
    let eyes = [-0.055, 0.055].map(|x| MeshBuilder::sphere(0.016, 5).tint(0x202028).translate(x, 0.25, 0.17));
    let body = MeshBuilder::ellipsoid(vec3(0.15, 0.12, 0.2), 10)
        .translate(0.0, 0.06, 0.0)
        .append(MeshBuilder::sphere(0.1, 10).translate(0.0, 0.22, 0.1));
    let bill = MeshBuilder::ellipsoid(vec3(0.05, 0.02, 0.06), 6).tint(0xff7020).translate(0.0, 0.2, 0.2);
    body.tint(0xffd820).append(bill).append(eyes.into_iter().collect())
}

/// Builds a square paving stone with chamfered corners. `map_to_ground` maps its X and Z, each from -1 to 1, to a
/// position. `color` is in linear RGB.
fn build_paving_stone(color: Vec3, map_to_ground: impl Fn(f32, f32) -> Vec3) -> MeshBuilder {
    let outline = (0..4).flat_map(|side| [-0.78, 0.78].map(|x| vec3(x, 0.0, 0.94).rotate_y(side as f32 * FRAC_PI_2)));
    let corners: Vec<Vec3> = outline.map(|point| map_to_ground(point.x, point.z)).collect();
    MeshBuilder::polygon(&corners).tint_with(|_| color)
}

/// Builds a repeating tile of paving stones, in which alternate rows are offset by half a stone.
pub fn build_paving_tile(rng: &mut Rng) -> Prop {
    let mut tile =
        MeshBuilder::horizontal_quad(PAVING_TILE_SIZE, PAVING_TILE_SIZE).tint(GROUT).translate(0.0, -0.004, 0.0);
    for row in 0..8 {
        let row_offset = (row % 2) as f32 / 2.0;
        for column in 0..8 {
            let center = vec3(column as f32 + row_offset - 3.5, 0.0, row as f32 - 3.5) * PAVING_TILE_SIZE / 8.0;
            let color = rng.choose_color(SANDSTONE);
            tile = tile.append(build_paving_stone(color, |x, z| center + vec3(x, 0.0, z) * PAVING_TILE_SIZE / 16.0));
        }
    }
    Prop::from_untinted(tile.translate(0.0, -0.006, 0.0))
}

/// Builds concentric rings of paving stones around the fountain, some of them colored.
pub fn build_mosaic(rng: &mut Rng) -> Prop {
    const RING_COUNT: u32 = 20;
    const RING_WIDTH: f32 = 0.42;
    let outer_radius = FOUNTAIN_RADIUS + RING_WIDTH * RING_COUNT as f32;
    let mut mosaic = MeshBuilder::lathe(&[[outer_radius, -0.003], [0.0, -0.003]], 96).tint(GROUT);
    for ring in 0..RING_COUNT {
        let radius = FOUNTAIN_RADIUS + RING_WIDTH * (ring as f32 + 0.5);
        let stone_count = (PI * radius / 0.52) as u32 * 2;
        for index in 0..stone_count {
            let palette = match (ring, index % 2) {
                (1 | 12, 0) => &[0x7cc8c8, 0x88d0cc],
                (1 | 12, _) => &[CREAM, CREAM],
                (0 | 6 | 11 | 13 | 19, _) => &[0xeca488, 0xf0b094],
                _ => SANDSTONE,
            };
            let yaw = |x: f32| (index as f32 + 0.37 * ring as f32 + x / 2.0) * TAU / stone_count as f32;
            mosaic = mosaic.append(build_paving_stone(rng.choose_color(palette), |x, z| {
                direction_from_yaw(yaw(x)) * (radius + z * RING_WIDTH / 2.0)
            }));
        }
    }
    Prop::from_untinted(mosaic)
}
