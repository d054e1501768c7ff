//! The meshes that all rooms are assembled from. They are in meters and face +Z. An object's tint multiplies the vertex
//! colors, so white areas take the tint.

use super::dimensions::{DOOR_SIZE, ROOM_HEIGHT, ROOM_SPACING, WALL_THICKNESS};
use crate::mesh_builder::MeshBuilder;
use std::f32::consts::PI;
use throng::glam::{Affine3, Vec3, vec3};

const BRASS: u32 = 0xd9a648;
const WALNUT: u32 = 0x6b4630;

/// The inner width of a bookcase.
pub const SHELF_WIDTH: f32 = 1.08;
/// The Y coordinate of the top of each shelf.
pub const SHELF_HEIGHTS: [f32; 5] = [0.14, 0.58, 1.02, 1.46, 1.9];

/// An object that has not been spawned yet.
pub struct PieceInstance {
    pub piece: Piece,
    /// The world transform.
    pub transform: Affine3,
    /// The `base_color` property, in linear RGB.
    pub tint: Vec3,
}

/// Identifies a mesh that many objects share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Piece {
    Wall,
    WallWithDoorway,
    DoorFrame,
    /// A door leaf with its hinge at the origin. It extends along +X when closed.
    Door,
    /// The subfloor and the ceiling of one room.
    FloorAndCeiling,
    Parquet,
    Rug,
    Chandelier,
    Globe,
    Bookcase,
    /// A unit cube whose spine is at z = 0.
    Book,
    Table,
    Chair,
    Sofa,
    Cushion,
    Sideboard,
    Vase,
    Plant,
    Painting,
}

impl Piece {
    pub fn build_mesh(self) -> MeshBuilder {
        match self {
            Self::Wall | Self::WallWithDoorway => build_wall(self),
            Self::DoorFrame => build_door_frame(),
            Self::Door => build_door(),
            Self::FloorAndCeiling => build_floor_and_ceiling(),
            Self::Parquet => build_parquet_tile(),
            Self::Rug => build_rug(),
            Self::Chandelier => build_chandelier(),
            Self::Globe => MeshBuilder::faceted_sphere(0.11, 12, 8).smooth_normals(),
            Self::Bookcase => build_bookcase(),
            Self::Book => build_book(),
            Self::Table => build_table(),
            Self::Chair => build_chair(),
            Self::Sofa => build_sofa(),
            Self::Cushion => MeshBuilder::rounded_box(vec3(0.4, 0.38, 0.15), 0.06, 1).rotate(Vec3::X, -0.3),
            Self::Sideboard => build_sideboard(),
            Self::Vase => build_vase(),
            Self::Plant => build_plant(),
            Self::Painting => build_painting(),
        }
    }
}

/// Builds four tapered legs at the corners of a rectangle of `width` by `depth`.
fn build_legs(width: f32, depth: f32, height: f32) -> MeshBuilder {
    let leg = MeshBuilder::rectangular_loft(&[[0.03, 0.03, 0.0], [0.055, 0.055, height]]).tint(WALNUT);
    let front_leg = leg.clone().translate(width / 2.0, 0.0, depth / 2.0);
    front_leg.append(leg.translate(width / 2.0, 0.0, -depth / 2.0)).repeat_radially(2)
}

fn build_door_frame() -> MeshBuilder {
    let jamb = MeshBuilder::cuboid(0.16, DOOR_SIZE.y - 0.02, WALL_THICKNESS + 0.08)
        .translate(DOOR_SIZE.x / 2.0 + 0.06, 0.0, 0.0)
        .repeat_radially(2);
    let head =
        MeshBuilder::cuboid(DOOR_SIZE.x + 0.28, 0.18, WALL_THICKNESS + 0.08).translate(0.0, DOOR_SIZE.y - 0.02, 0.0);
    jamb.append(head).append(MeshBuilder::cuboid(DOOR_SIZE.x + 0.4, 0.05, WALL_THICKNESS + 0.18).translate(
        0.0,
        DOOR_SIZE.y + 0.16,
        0.0,
    ))
}

fn build_door() -> MeshBuilder {
    let build_inset =
        |(y, height)| MeshBuilder::vertical_quad(DOOR_SIZE.x - 0.36, height).tint(0xdcdcdc).translate(0.0, y, 0.03);
    let insets = [(0.2, 0.7), (1.1, 1.0)].into_iter().map(build_inset).collect::<MeshBuilder>().repeat_radially(2);
    let knob = MeshBuilder::cuboid(0.05, 0.05, 0.16).tint(BRASS).translate(DOOR_SIZE.x / 2.0 - 0.1, 1.0, 0.0);
    // The leaf is larger than the opening in the frame, so that a closed door leaves no gap.
    let leaf = MeshBuilder::cuboid(DOOR_SIZE.x, DOOR_SIZE.y + 0.04, 0.05).translate(0.0, -0.04, 0.0);
    leaf.append(insets).append(knob).translate(DOOR_SIZE.x / 2.0, 0.0, 0.0)
}

fn build_floor_and_ceiling() -> MeshBuilder {
    let quad = MeshBuilder::horizontal_quad(ROOM_SPACING + WALL_THICKNESS, ROOM_SPACING + WALL_THICKNESS);
    let floor = quad.clone().tint(WALNUT).translate(0.0, -0.02, 0.0);
    floor.append(quad.rotate(Vec3::X, PI).translate(0.0, ROOM_HEIGHT, 0.0))
}

/// Builds a square meter of five floorboards.
fn build_parquet_tile() -> MeshBuilder {
    let shades = [0xffffff, 0xe4e4e4, 0xf4f4f4, 0xdadada, 0xeeeeee];
    let build_board = |index: usize| {
        MeshBuilder::horizontal_quad(0.195, 0.995).tint(shades[index]).translate(0.2 * index as f32 - 0.4, 0.0, 0.0)
    };
    (0..5).map(build_board).collect()
}

fn build_rug() -> MeshBuilder {
    let build_ring = |(outer_radius, inner_radius, color)| {
        MeshBuilder::lathe(&[[outer_radius, 0.015], [inner_radius, 0.015]], 20).tint(color)
    };
    let rings = [(1.9, 1.75, 0xb0b0b0), (1.75, 1.62, 0xfff4dc), (1.62, 1.0, 0xe0e0e0), (1.0, 0.0, 0xc0c0c0)];
    rings.into_iter().map(build_ring).collect()
}

fn build_chandelier() -> MeshBuilder {
    let arms =
        MeshBuilder::cuboid(0.9, 0.02, 0.02).append(MeshBuilder::cuboid(0.02, 0.02, 0.9)).rotate(Vec3::Y, PI / 4.0);
    MeshBuilder::cuboid(0.025, 0.55, 0.025).append(arms).tint(BRASS).translate(0.0, ROOM_HEIGHT - 0.55, 0.0)
}

fn build_bookcase() -> MeshBuilder {
    let shelves =
        SHELF_HEIGHTS.iter().map(|top| MeshBuilder::cuboid(SHELF_WIDTH, 0.035, 0.3).translate(0.0, top - 0.035, 0.15));
    let sides = MeshBuilder::cuboid(0.04, 2.32, 0.32)
        .translate(SHELF_WIDTH / 2.0 + 0.02, 0.0, 0.0)
        .repeat_radially(2)
        .translate(0.0, 0.0, 0.16);
    let back = MeshBuilder::vertical_quad(SHELF_WIDTH, 2.32).tint(0x787878).translate(0.0, 0.0, 0.05);
    let cornice_and_plinth = MeshBuilder::cuboid(SHELF_WIDTH + 0.12, 0.07, 0.36)
        .translate(0.0, 2.32, 0.18)
        .append(MeshBuilder::vertical_quad(SHELF_WIDTH, 0.11).translate(0.0, 0.0, 0.29));
    shelves.collect::<MeshBuilder>().append(sides).append(back).append(cornice_and_plinth)
}

fn build_book() -> MeshBuilder {
    let cover = MeshBuilder::rectangular_loft(&[[1.0, 1.0, 0.0], [1.0, 1.0, 1.0]]).translate(0.0, 0.0, -0.5);
    let label = MeshBuilder::vertical_quad(0.7, 0.12).tint_with(|_| vec3(2.4, 2.2, 1.6)).translate(0.0, 0.68, 0.008);
    cover.tint_with(|position| Vec3::splat(1.0 + 0.6 * position.z)).append(label)
}

fn build_table() -> MeshBuilder {
    let profile = [[0.36, 0.0], [0.07, 0.08], [0.06, 0.7], [0.68, 0.7], [0.68, 0.75], [0.0, 0.75]];
    MeshBuilder::lathe(&profile, 18)
}

fn build_chair() -> MeshBuilder {
    let back = MeshBuilder::cuboid(0.44, 0.42, 0.05).rotate(Vec3::X, -0.12).translate(0.0, 0.5, -0.2);
    build_legs(0.36, 0.36, 0.42).append(MeshBuilder::cuboid(0.44, 0.08, 0.44).translate(0.0, 0.42, 0.0)).append(back)
}

fn build_sofa() -> MeshBuilder {
    let build_pad = |x, y, z| MeshBuilder::rounded_box(vec3(x, y, z), 0.07, 1);
    let arms = build_pad(0.2, 0.5, 0.8).translate(0.95, 0.14, 0.0).repeat_radially(2);
    let seats = build_pad(0.86, 0.32, 0.78).translate(0.43, 0.14, 0.0).repeat_radially(2);
    build_legs(1.9, 0.6, 0.16)
        .append(arms)
        .append(seats)
        .append(build_pad(1.9, 0.72, 0.22).translate(0.0, 0.2, -0.3))
        .translate(0.0, 0.0, 0.46)
}

fn build_sideboard() -> MeshBuilder {
    let build_panel = |x| {
        MeshBuilder::vertical_quad(0.48, 0.5)
            .tint(0xd4d4d4)
            .append(MeshBuilder::cuboid(0.1, 0.02, 0.03).tint(BRASS).translate(0.0, 0.42, 0.0))
            .translate(x, 0.26, 0.215)
    };
    let doors = [-0.52, 0.0, 0.52].into_iter().map(build_panel).collect();
    build_legs(1.5, 0.3, 0.2)
        .append(MeshBuilder::cuboid(1.66, 0.62, 0.42).translate(0.0, 0.2, 0.0))
        .append(doors)
        .translate(0.0, 0.0, 0.26)
}

fn build_vase() -> MeshBuilder {
    MeshBuilder::lathe(&[[0.05, 0.0], [0.11, 0.12], [0.04, 0.27], [0.06, 0.33], [0.0, 0.3]], 8).smooth_normals()
}

fn build_plant() -> MeshBuilder {
    let pot = MeshBuilder::lathe(&[[0.15, 0.0], [0.22, 0.4], [0.0, 0.37]], 10).tint(0xc8734a);
    let build_leaf = |index: u32| {
        let blade = MeshBuilder::lathe(&[[0.0, 0.0], [0.09, 0.65], [0.0, 1.3 - 0.06 * index as f32]], 3);
        blade.rotate(Vec3::X, 0.06 * index as f32).rotate(Vec3::Y, 2.4 * index as f32)
    };
    let leaves = (0..11).map(build_leaf).collect::<MeshBuilder>().tint(0x5a9a54);
    pot.append(leaves.tint_with(|position| Vec3::splat(0.4 + 0.7 * position.y)).translate(0.0, 0.3, 0.0))
}

/// Builds a framed landscape of two hills.
fn build_painting() -> MeshBuilder {
    let build_hill = |x: f32, height, color, z| {
        MeshBuilder::polygon(&[vec3(x - 0.3, 0.1, z), vec3(x + 0.3, 0.1, z), vec3(x, height, z)]).tint(color)
    };
    let sky = MeshBuilder::vertical_quad(0.9, 0.6)
        .translate(0.0, 0.1, 0.046)
        .tint_with(|position| vec3(2.2, 1.5, 1.0).lerp(Vec3::ONE, position.y));
    let hills = build_hill(-0.15, 0.55, 0x8c96b0, 0.049).append(build_hill(0.15, 0.42, 0x4c6470, 0.052));
    MeshBuilder::cuboid(1.1, 0.8, 0.04).tint(WALNUT).translate(0.0, 0.0, 0.02).append(sky).append(hills)
}

/// Builds the inner face of `Piece::Wall` or `Piece::WallWithDoorway`. It extends into the adjacent walls, the floor
/// and the ceiling, so that there are no cracks between them.
fn build_wall(piece: Piece) -> MeshBuilder {
    let column_edges = [-ROOM_SPACING / 2.0, -DOOR_SIZE.x / 2.0, DOOR_SIZE.x / 2.0, ROOM_SPACING / 2.0];
    let bands = [
        (-0.05, 0.14, 0xffffff),
        (0.14, 0.95, 0xbcbcbc),
        (0.95, 1.02, 0xffffff),
        (1.02, DOOR_SIZE.y, 0xf0f0f0),
        (DOOR_SIZE.y, ROOM_HEIGHT - 0.16, 0xf0f0f0),
        (ROOM_HEIGHT - 0.16, ROOM_HEIGHT + 0.05, 0xffffff),
    ];

    let mut wall = MeshBuilder::default();
    for (bottom, top, color) in bands {
        for (column, &[left, right]) in column_edges.array_windows().enumerate() {
            let is_opening = piece == Piece::WallWithDoorway && column == 1 && top <= DOOR_SIZE.y;
            if !is_opening {
                let corners =
                    [vec3(left, bottom, 0.0), vec3(right, bottom, 0.0), vec3(right, top, 0.0), vec3(left, top, 0.0)];
                wall = wall.append(MeshBuilder::polygon(&corners).tint(color));
            }
        }
    }
    // The gradient approximates ambient occlusion in the room's corners.
    wall.tint_with(|position| Vec3::splat(1.0 - 0.07 * position.x.abs()))
}
