//! The meshes that the whole city is assembled from, each with its levels of detail.
//!
//! Building parts have unit size, and are scaled to fit. The other pieces are in meters and face +Z. An object's tint
//! multiplies the vertex colors, so white areas take the tint.

use super::facades::BAYS_PER_LAYER;
use super::grid::{BLOCK_SIZE, CURB_HEIGHT, LOT_SIZE, ROAD_WIDTH};
use super::palette::{ASPHALT, GLASS, IRON, PAVING};
use crate::math::direction_from_yaw;
use crate::mesh_builder::{MeshBuilder, rectangle_ring};
use std::f32::consts::{FRAC_PI_2, PI, TAU};
use throng::glam::{Vec3, vec2, vec3};

/// One level of detail of a piece.
pub struct LodLevel {
    pub mesh: MeshBuilder,
    /// The minimum size at which the level is drawn, as a fraction of the view's height. A piece is culled below the
    /// size of its last level.
    pub min_screen_size: f32,
}

impl LodLevel {
    fn new(mesh: MeshBuilder, min_screen_size: f32) -> Self {
        Self { mesh, min_screen_size }
    }
}

/// Identifies a mesh, or a chain of LODs, that many objects share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Piece {
    /// Four walls with `bay_count` windows each.
    Story {
        bay_count: u32,
    },
    RoundStory,
    Block,
    Drum,
    FlatRoof,
    /// A roof whose ridge runs along Z.
    PitchedRoof,
    Gables,
    Mansard,
    Spire,
    Dome,
    Arch,
    Tank,
    Vents,
    Awning,
    Plate,
    Road,
    Sidewalk,
    Tree,
    Conifer,
    Lamp,
    Signal,
    Bench,
    Car,
    Bus,
    Boat,
}

impl Piece {
    /// Returns true if the piece uses the textured facade material.
    pub fn has_facade(self) -> bool {
        matches!(self, Self::Story { .. } | Self::RoundStory)
    }

    pub fn casts_shadows(self) -> bool {
        !matches!(self, Self::Plate | Self::Road | Self::Sidewalk | Self::Bench | Self::Signal)
    }

    /// Returns true if the piece is large enough to need a mirrored copy in the river.
    pub fn has_reflection(self) -> bool {
        use Piece::*;
        self.has_facade()
            || matches!(self, Block | PitchedRoof | Gables | Mansard | FlatRoof | Spire | Dome | Arch | Tree | Boat)
    }

    /// Builds the piece's levels of detail, most detailed first.
    pub fn build_lods(self) -> Vec<LodLevel> {
        let single_level = |mesh, min_screen_size| vec![LodLevel::new(mesh, min_screen_size)];
        match self {
            Self::Story { bay_count } => single_level(build_walls(&rectangle_ring(1.0, 1.0, 0.0), bay_count), 0.0),
            Self::RoundStory => {
                let ring: Vec<_> = (0..16).map(|side| direction_from_yaw(TAU * side as f32 / 16.0) / 2.0).collect();
                single_level(build_walls(&ring, 2), 0.0)
            }
            Self::Block => single_level(MeshBuilder::cuboid(1.0, 1.0, 1.0), 0.0),
            Self::Drum => single_level(MeshBuilder::lathe(&[[0.0, 0.0], [0.5, 0.0], [0.5, 1.0], [0.0, 1.0]], 16), 0.0),
            Self::FlatRoof => single_level(build_flat_roof(), 0.0),
            Self::PitchedRoof => {
                vec![LodLevel::new(build_pitched_roof(7), 0.05), LodLevel::new(build_pitched_roof(1), 0.0)]
            }
            Self::Gables => {
                let gable = MeshBuilder::polygon(&[vec3(-0.5, 0.0, 0.5), vec3(0.5, 0.0, 0.5), vec3(0.0, 1.0, 0.5)]);
                single_level(gable.repeat_radially(2), 0.0)
            }
            Self::Mansard => build_mansard_lods(),
            Self::Spire => {
                single_level(MeshBuilder::rectangular_loft(&[[1.0, 1.0, 0.0], [0.6, 0.6, 0.18], [0.0, 0.0, 1.0]]), 0.0)
            }
            Self::Dome => single_level(MeshBuilder::faceted_sphere(0.5, 16, 10), 0.0),
            Self::Arch => single_level(build_arch(), 0.0),
            Self::Tank => single_level(build_water_tank(), 0.01),
            Self::Vents => single_level(build_vents(), 0.009),
            Self::Awning => single_level(build_awning(), 0.045),
            Self::Plate => single_level(MeshBuilder::horizontal_quad(1.0, 1.0), 0.0),
            Self::Road => {
                let asphalt = MeshBuilder::horizontal_quad(ROAD_WIDTH, BLOCK_SIZE).tint(ASPHALT);
                vec![LodLevel::new(asphalt.clone().append(build_road_markings()), 0.08), LodLevel::new(asphalt, 0.0)]
            }
            Self::Sidewalk => vec![
                LodLevel::new(build_sidewalk().append(build_flagstones()), 1.0),
                LodLevel::new(build_sidewalk(), 0.0),
            ],
            Self::Tree => vec![
                LodLevel::new(build_tree(9, 8, 5), 0.07),
                LodLevel::new(build_tree(4, 6, 4), 0.024),
                LodLevel::new(build_tree(1, 5, 3), 0.0),
            ],
            Self::Conifer => vec![LodLevel::new(build_conifer(4, 8), 0.03), LodLevel::new(build_conifer(1, 5), 0.0)],
            Self::Lamp => single_level(build_lamp(), 0.025),
            Self::Signal => single_level(build_traffic_signal(), 0.025),
            Self::Bench => single_level(build_bench(), 0.015),
            Self::Car => build_car_lods(),
            Self::Bus => single_level(build_bus(), 0.018),
            Self::Boat => single_level(build_boat(), 0.012),
        }
    }
}

/// Builds a mansard roof with dormers, and one without.
fn build_mansard_lods() -> Vec<LodLevel> {
    let roof = MeshBuilder::rectangular_loft(&[[1.04, 1.04, 0.0], [0.8, 0.8, 0.72], [0.25, 0.25, 1.0]]).tint(0xc8c8c8);
    let window = MeshBuilder::vertical_quad(0.075, 0.34).tint(GLASS).translate(0.0, 0.07, 0.063);
    let dormer = MeshBuilder::cuboid(0.11, 0.48, 0.12).append(window);
    let row: MeshBuilder = [-0.26, 0.0, 0.26].into_iter().map(|x| dormer.clone().translate(x, 0.1, 0.44)).collect();
    vec![LodLevel::new(roof.clone().append(row.repeat_radially(4)), 0.055), LodLevel::new(roof, 0.0)]
}

fn build_water_tank() -> MeshBuilder {
    let barrel = MeshBuilder::lathe(&[[0.0, 1.6], [1.5, 1.6], [1.5, 4.2], [1.7, 4.2], [0.0, 5.2]], 8);
    let legs = build_post(0.2, 1.6).translate(0.9, 0.0, 0.9).repeat_radially(4);
    barrel.tint(0xa8744f).append(legs)
}

fn build_vents() -> MeshBuilder {
    let fan = MeshBuilder::lathe(&[[0.55, 1.2], [0.0, 1.3]], 6).tint(IRON).translate(0.75, 0.0, 0.0);
    MeshBuilder::rectangular_loft(&[[3.2, 1.7, 0.0], [3.2, 1.7, 1.2]]).append(fan.repeat_radially(2))
}

/// Builds a striped awning of unit width, which slopes down along +Z.
fn build_awning() -> MeshBuilder {
    let build_stripe = |index: u8| {
        let cloth = MeshBuilder::cuboid(0.125, 0.12, 1.6).rotate(Vec3::X, 0.4);
        cloth.tint([0xffffff, 0xc0c0c0][usize::from(index % 2)]).translate((f32::from(index) - 3.5) / 8.0, 0.0, 0.7)
    };
    (0..8).map(build_stripe).collect()
}

fn build_lamp() -> MeshBuilder {
    let head = MeshBuilder::rectangular_loft(&[[0.0, 0.0, 0.0], [0.45, 0.8, 0.1], [0.2, 0.5, 0.3]]).tint(0xfff0cc);
    let arm = MeshBuilder::cuboid(0.09, 0.09, 1.6).tint(IRON).translate(0.0, 6.4, 0.7);
    build_post(0.16, 6.4).append(build_post(0.3, 0.9)).append(arm).append(head.translate(0.0, 6.15, 1.5))
}

fn build_traffic_signal() -> MeshBuilder {
    let build_light = |(color, y)| MeshBuilder::vertical_quad(0.22, 0.22).tint(color).translate(0.0, y, 0.16);
    let lights = [(0x30d070, 2.68), (0xffb020, 2.98), (0xff3020, 3.28)].into_iter().map(build_light).collect();
    let housing = MeshBuilder::cuboid(0.36, 1.0, 0.3).tint(IRON).translate(0.0, 2.6, 0.0);
    build_post(0.12, 2.6).append(housing).append(lights)
}

fn build_bench() -> MeshBuilder {
    let seat =
        MeshBuilder::cuboid(1.9, 0.07, 0.5).append(MeshBuilder::cuboid(1.9, 0.35, 0.06).translate(0.0, 0.15, -0.25));
    let legs = MeshBuilder::cuboid(0.08, 0.42, 0.45).tint(IRON).translate(0.8, 0.0, 0.0).repeat_radially(2);
    seat.tint(0xb07a48).translate(0.0, 0.42, 0.0).append(legs)
}

/// Builds a car with wheels and lights, and one that is only two boxes.
fn build_car_lods() -> Vec<LodLevel> {
    let windows = MeshBuilder::loft(&[rectangle_ring(1.65, 2.7, 0.9), rectangle_ring(1.4, 1.7, 1.45)]).tint(GLASS);
    let cabin =
        windows.append(MeshBuilder::horizontal_quad(1.4, 1.7).translate(0.0, 1.45, 0.0)).translate(0.0, 0.0, -0.25);
    let body = MeshBuilder::rounded_box(vec3(1.85, 0.72, 4.3), 0.25, 2).translate(0.0, 0.22, 0.0);
    let build_light = |color, x| MeshBuilder::vertical_quad(0.35, 0.14).tint(color).translate(x, 0.56, 2.16);
    let lights = [-0.5, 0.5].map(|x| build_light(0xffffff, x).append(build_light(0xc01010, x).rotate(Vec3::Y, PI)));
    let grille = MeshBuilder::vertical_quad(1.4, 0.22).tint(IRON).translate(0.0, 0.52, 2.155);

    let detailed = body
        .append(grille)
        .append(cabin.clone())
        .append(build_wheels(0.34, 0.95, 1.35))
        .append(lights.into_iter().collect());
    let simplified = MeshBuilder::rectangular_loft(&[[1.85, 4.3, 0.1], [1.8, 4.1, 0.92]]).append(cabin);
    vec![LodLevel::new(detailed, 0.06), LodLevel::new(simplified, 0.008)]
}

fn build_bus() -> MeshBuilder {
    let build_band =
        |bottom, top| MeshBuilder::loft(&[rectangle_ring(2.5, 10.0, bottom), rectangle_ring(2.5, 10.0, top)]);
    let roof = MeshBuilder::rectangular_loft(&[[2.5, 10.0, 2.6], [2.5, 10.0, 2.9], [2.1, 9.6, 3.1]]);
    build_band(0.35, 1.5).append(build_band(1.5, 2.6).tint(GLASS)).append(roof).append(build_wheels(0.5, 1.28, 3.2))
}

fn build_post(width: f32, height: f32) -> MeshBuilder {
    MeshBuilder::rectangular_loft(&[[width, width, 0.0], [width, width, height]]).tint(IRON)
}

/// Builds a wall of unit height with `bay_count` windows on each edge of `ring`. Each wall starts at a different bay of
/// the texture, so that adjacent walls have different lit windows.
fn build_walls(ring: &[Vec3], bay_count: u32) -> MeshBuilder {
    let build_wall = |index: usize| {
        let start = ring[index];
        let end = ring[(index + 1) % ring.len()];
        let bay_coordinate = |position: Vec3| {
            (index * 3) as f32 + bay_count as f32 * (position - start).dot(end - start) / start.distance_squared(end)
        };
        MeshBuilder::polygon(&[start, end, end + Vec3::Y, start + Vec3::Y])
            .generate_uvs(|position| vec2(bay_coordinate(position) / BAYS_PER_LAYER as f32, 1.0 - position.y))
    };
    (0..ring.len()).map(build_wall).collect()
}

fn build_flat_roof() -> MeshBuilder {
    let parapet = [(1.0, 0.0), (1.04, 1.0), (0.95, 1.0), (0.95, 0.3)].map(|(side, y)| rectangle_ring(side, side, y));
    MeshBuilder::loft(&parapet).append(MeshBuilder::horizontal_quad(0.95, 0.95).tint(0x9ca2b0).translate(0.0, 0.3, 0.0))
}

/// Builds two slopes of `course_count` rows of tiles each. With more than one row, they have skylights and undersides.
fn build_pitched_roof(course_count: u32) -> MeshBuilder {
    let course_edge =
        |course: u32, z: f32| vec3(0.55, -0.08, z).lerp(vec3(0.0, 1.02, z), course as f32 / course_count as f32);
    let build_course = |index| {
        let shade = if course_count == 1 { 0xf4f4f4 } else { [0xffffff, 0xe6e6e6][index as usize % 2] };
        MeshBuilder::polygon(&[
            course_edge(index, 0.52),
            course_edge(index, -0.52),
            course_edge(index + 1, -0.52),
            course_edge(index + 1, 0.52),
        ])
        .tint(shade)
    };
    let mut slope: MeshBuilder = (0..course_count).map(build_course).collect();
    if course_count > 1 {
        let eave = course_edge(0, 0.0);
        let ridge = course_edge(course_count, 0.0);
        let slope_point = |fraction: f32, z: f32| eave.lerp(ridge, fraction) + vec3(0.0, 0.02, z);
        for z in [-0.28, 0.18] {
            let skylight =
                [slope_point(0.35, z + 0.08), slope_point(0.35, z), slope_point(0.6, z), slope_point(0.6, z + 0.08)];
            slope = slope.append(MeshBuilder::polygon(&skylight).tint(0x50a0ff));
        }
        let soffit = [
            course_edge(0, -0.52),
            course_edge(0, 0.52),
            course_edge(course_count, 0.52),
            course_edge(course_count, -0.52),
        ];
        slope = slope.append(MeshBuilder::polygon(&soffit).tint(0x909090));
    }
    slope.repeat_radially(2)
}

/// Builds one span of an arch bridge, which runs along X.
fn build_arch() -> MeshBuilder {
    let arch_point = |step: u8, z: f32| {
        let (sin, cos) = (PI * f32::from(step) / 12.0).sin_cos();
        vec3(-0.5 * cos, 0.88 * sin, z)
    };
    let build_segment = |step: u8| {
        let [a, b, c, d] =
            [arch_point(step, 0.5), arch_point(step + 1, 0.5), arch_point(step + 1, 0.0), arch_point(step, 0.0)];
        MeshBuilder::polygon(&[a, b, b.with_y(1.0), a.with_y(1.0)])
            .append(MeshBuilder::polygon(&[d, c, b, a]).tint(0xb0b0b0))
    };
    (0..12).map(build_segment).collect::<MeshBuilder>().repeat_radially(2)
}

/// Builds the crosswalks, stop lines, edge lines and dashed center line of one road.
fn build_road_markings() -> MeshBuilder {
    let build_line = |width, length, x, z| MeshBuilder::horizontal_quad(width, length).translate(x, 0.03, z);
    let crosswalk = (0..9).map(|index| build_line(0.65, 3.0, 1.2 * (index as f32 - 4.0), BLOCK_SIZE / 2.0 - 2.0));
    let dashes = (0..5).map(|index| build_line(0.25, 3.0, 0.0, 2.8 + 5.6 * index as f32).tint(0xffd870));
    let lines = [build_line(3.4, 0.45, -1.9, BLOCK_SIZE / 2.0 - 5.0), build_line(0.14, BLOCK_SIZE - 14.0, 3.7, 0.0)];
    crosswalk.chain(dashes).chain(lines).collect::<MeshBuilder>().tint(0xeeeeea).repeat_radially(2)
}

fn build_sidewalk() -> MeshBuilder {
    let rings = [(BLOCK_SIZE, 0.0), (BLOCK_SIZE, CURB_HEIGHT), (LOT_SIZE, CURB_HEIGHT)]
        .map(|(size, y)| rectangle_ring(size, size, y));
    MeshBuilder::loft(&rings).tint(PAVING)
}

/// Builds the paving stones and curbstones that lie on a sidewalk at close range.
fn build_flagstones() -> MeshBuilder {
    let build_stone = |index: u8| {
        MeshBuilder::horizontal_quad(1.9, 1.6).translate(
            2.0 * f32::from(index) - LOT_SIZE / 2.0 + 1.0,
            0.0,
            LOT_SIZE / 2.0 + 0.9 + 1.7 * f32::from(index % 2),
        )
    };
    let curb =
        MeshBuilder::horizontal_quad(BLOCK_SIZE - 0.4, 0.4).translate(0.2, 0.0, BLOCK_SIZE / 2.0 - 0.2).tint(0xe6e0d6);
    (0..31)
        .map(build_stone)
        .collect::<MeshBuilder>()
        .tint(0xc4b9ac)
        .append(curb)
        .translate(0.0, CURB_HEIGHT + 0.01, 0.0)
        .repeat_radially(4)
}

/// The vertex color of a trunk. Multiplied by the green tint of the leaves, it gives brown.
const BARK: u32 = 0x80606c;

/// Builds a deciduous tree whose crown has `clump_count` spheres. With one sphere, it has no trunk.
fn build_tree(clump_count: u32, side_count: u32, band_count: u32) -> MeshBuilder {
    let central_radius = if clump_count == 1 { 3.4 } else { 2.7 };
    let mut crown = MeshBuilder::faceted_sphere(central_radius, side_count, band_count).translate(0.0, 5.9, 0.0);
    for index in 1..clump_count {
        // The first three clumps are large and low, and the others spiral upward.
        let is_large = index < 4;
        let radius = if is_large { 2.1 } else { 1.6 };
        let distance = if is_large { 1.7 } else { 1.9 };
        let y = if is_large { 4.5 + 0.25 * index as f32 } else { 1.9 + 0.65 * index as f32 };
        let clump = MeshBuilder::faceted_sphere(radius, side_count, band_count).rotate(Vec3::X, index as f32);
        crown = crown.append(clump.translate(distance, y, 0.0).rotate(Vec3::Y, 2.2 * index as f32));
    }

    let crown = crown.tint_with(|position| Vec3::splat(0.15 + position.y / 9.0));
    if clump_count == 1 { crown } else { crown.append(MeshBuilder::lathe(&[[0.36, 0.0], [0.2, 4.0]], 5).tint(BARK)) }
}

/// Builds a conifer of `tier_count` stacked cones.
fn build_conifer(tier_count: u32, side_count: u32) -> MeshBuilder {
    let build_tier = |index: u32| {
        let fraction = index as f32 / tier_count as f32;
        let bottom = 1.4 + 8.0 * fraction;
        let top = 12.0 - 7.0 * (1.0 - fraction - 1.0 / tier_count as f32);
        MeshBuilder::lathe(&[[0.0, bottom], [2.9 - 2.1 * fraction, bottom], [0.0, top]], side_count)
            .rotate(Vec3::Y, index as f32)
    };
    let crown = (0..tier_count)
        .map(build_tier)
        .collect::<MeshBuilder>()
        .tint_with(|position| Vec3::splat(0.55 + position.y / 20.0));
    crown.append(MeshBuilder::lathe(&[[0.3, 0.0], [0.25, 1.5]], 3).tint(0xff7070))
}

/// Builds four wheels, whose outer faces are centered at (±`x`, `radius`, ±`z`).
fn build_wheels(radius: f32, x: f32, z: f32) -> MeshBuilder {
    let tire = MeshBuilder::lathe(&[[radius, -0.25], [radius, 0.0], [radius / 2.0, 0.0]], 10).tint(0x202024);
    let hub = MeshBuilder::lathe(&[[radius / 2.0, 0.0], [0.0, 0.02]], 10).tint(0xb0b0b0);
    let wheel = tire.append(hub).rotate(Vec3::Z, -FRAC_PI_2);
    wheel.clone().translate(x, radius, z).append(wheel.translate(x, radius, -z)).repeat_radially(2)
}

fn build_boat() -> MeshBuilder {
    let outline = |scale: f32, y: f32| {
        [(0.0, 6.0), (1.7, 2.0), (1.5, -4.5), (-1.5, -4.5), (-1.7, 2.0)].map(|(x, z)| vec3(x * scale, y, z * scale))
    };
    let hull = MeshBuilder::loft(&[outline(0.8, 0.0), outline(1.0, 1.1)]).tint(0x3a5f8c);
    let deck = MeshBuilder::polygon(&outline(1.0, 1.1)).tint(0xe0bc8c).append(MeshBuilder::cuboid(1.8, 1.7, 3.2));
    let build_sail = |corners: [Vec3; 3]| {
        MeshBuilder::polygon(&corners).append(MeshBuilder::polygon(&[corners[2], corners[1], corners[0]]))
    };
    let mainsail = build_sail([vec3(0.0, 2.2, 1.0), vec3(1.4, 2.2, -4.4), vec3(0.0, 13.0, 1.0)]);
    let jib = build_sail([vec3(0.0, 1.4, 5.8), vec3(1.0, 1.8, 1.4), vec3(0.0, 11.5, 1.2)]);
    hull.append(deck).append(mainsail).append(jib).append(build_post(0.14, 13.2).translate(0.0, 0.0, 1.1))
}
