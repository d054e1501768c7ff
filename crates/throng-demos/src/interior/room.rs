//! Generates the walls and the furniture of one room.

use super::dimensions::{ROOM_HEIGHT, ROOM_SPACING, WALL_THICKNESS};
use super::pieces::{Piece, PieceInstance, SHELF_HEIGHTS, SHELF_WIDTH};
use crate::math::{direction_from_yaw, linear_rgb, upright_transform};
use crate::random::RngExt;
use fastrand::Rng;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};
use throng::glam::{Affine3, Quat, Vec3, vec3};

/// Each scheme has the colors of the walls, the fabric and the accents. All colors here are in sRGB.
const COLOR_SCHEMES: [[u32; 3]; 6] = [
    [0x8fb5a8, 0xd9a441, 0xc4553c],
    [0xe8c58a, 0x3f7185, 0xb8503e],
    [0x8fa9cc, 0xc9744f, 0xf0d9a4],
    [0xdc9c84, 0x44695a, 0xf2dca8],
    [0xefe4cf, 0xa6483e, 0x4f7c94],
    [0xb4a2c4, 0xe0b458, 0x4c7a6c],
];
const BOOK_COLORS: [u32; 9] =
    [0xa63d33, 0x2f5d7c, 0x3f7356, 0xd39c3c, 0xe6dabf, 0x6e3a52, 0x32394d, 0xc2683c, 0x7fa3a8];
const WOOD_COLORS: [u32; 3] = [0xa8764c, 0x8a5a3a, 0xc79a68];
pub const WHITE_PAINT: u32 = 0xf6f0e4;

/// The furniture along one half of a wall.
#[derive(Clone, Copy)]
enum FurnitureGroup {
    Bookcases,
    Sofa,
    Sideboard,
}

/// One room under construction. Positions are in meters in the current local frame, and tints are in linear RGB.
struct RoomBuilder<'a> {
    rng: &'a mut Rng,
    instances: &'a mut Vec<PieceInstance>,
    /// The current local frame.
    world_from_local: Affine3,
    wood_tint: Vec3,
    fabric_tint: Vec3,
    accent_tint: Vec3,
}

/// Appends the contents of the room at `center` to `instances`. `has_doorway` lists the walls in the order -Z, -X, +Z,
/// +X.
pub fn add_contents(rng: &mut Rng, center: Vec3, has_doorway: [bool; 4], instances: &mut Vec<PieceInstance>) {
    let [wall_tint, fabric_tint, accent_tint] = rng.choose_item(&COLOR_SCHEMES).map(linear_rgb);
    let wood_tint = rng.choose_color(&WOOD_COLORS);
    let mut room = RoomBuilder {
        rng,
        instances,
        world_from_local: Affine3::from_translation(center),
        wood_tint,
        fabric_tint,
        accent_tint,
    };
    room.add_floor_and_ceiling();
    room.add_central_furniture();

    let groups = shuffle_furniture_groups(room.rng);
    for (side, has_doorway) in has_doorway.into_iter().enumerate() {
        let side_frame = Affine3::from_rotation_translation(Quat::from_rotation_y(side as f32 * FRAC_PI_2), center);
        let wall_frame = side_frame * Affine3::from_translation(Vec3::Z * (WALL_THICKNESS - ROOM_SPACING) / 2.0);
        room.world_from_local = wall_frame;
        if has_doorway {
            room.add_piece(Piece::WallWithDoorway, Vec3::ZERO, 0.0, 1.0, wall_tint);
        } else {
            room.add_piece(Piece::Wall, Vec3::ZERO, 0.0, 1.0, wall_tint);
            room.add_piece(Piece::Plant, Vec3::Z * 0.45, 0.0, 1.15, Vec3::ONE);
        }

        for (half_index, x) in [-2.2, 2.2].into_iter().enumerate() {
            room.world_from_local = wall_frame * Affine3::from_translation(Vec3::X * x);
            match groups[2 * side + half_index] {
                FurnitureGroup::Bookcases => room.add_bookcases(),
                FurnitureGroup::Sofa => room.add_sofa(),
                FurnitureGroup::Sideboard => room.add_sideboard(),
            }
        }
    }
}

/// Returns the furniture of the eight wall halves in random order, by a Fisher-Yates shuffle.
fn shuffle_furniture_groups(rng: &mut Rng) -> [FurnitureGroup; 8] {
    use FurnitureGroup::{Bookcases, Sideboard, Sofa};

    let mut groups = [Bookcases, Bookcases, Bookcases, Bookcases, Sofa, Sofa, Sideboard, Sideboard];
    for index in 1..groups.len() {
        groups.swap(index, rng.u32(0..=index as u32) as usize);
    }
    groups
}

impl RoomBuilder<'_> {
    fn push_instance(&mut self, piece: Piece, local_transform: Affine3, tint: Vec3) {
        self.instances.push(PieceInstance { piece, transform: self.world_from_local * local_transform, tint });
    }

    /// Adds an upright, uniformly scaled piece. `yaw` is in radians.
    fn add_piece(&mut self, piece: Piece, position: Vec3, yaw: f32, scale: f32, tint: Vec3) {
        self.push_instance(piece, upright_transform(position, yaw, scale), tint);
    }

    /// Adds the ceiling, the subfloor, and 8 by 8 parquet tiles of alternating orientation.
    fn add_floor_and_ceiling(&mut self) {
        self.add_piece(Piece::FloorAndCeiling, Vec3::ZERO, 0.0, 1.0, linear_rgb(WHITE_PAINT) * 1.5);
        for z in 0..8 {
            for x in 0..8 {
                let position = vec3(x as f32 - 3.5, 0.0, z as f32 - 3.5);
                let tint = linear_rgb(0xc99a68) * self.rng.sample_range(0.85, 1.05);
                self.add_piece(Piece::Parquet, position, ((x + z) % 2) as f32 * FRAC_PI_2, 1.0, tint);
            }
        }
    }

    /// Adds a rug, a table with four chairs, and a chandelier with four globes.
    fn add_central_furniture(&mut self) {
        self.add_piece(Piece::Rug, Vec3::ZERO, 0.0, 1.0, self.accent_tint);
        self.add_piece(Piece::Table, Vec3::ZERO, 0.0, 1.0, self.wood_tint);
        self.add_piece(Piece::Plant, Vec3::Y * 0.75, 0.0, 0.4, Vec3::ONE);
        self.add_piece(Piece::Chandelier, Vec3::ZERO, 0.0, 1.0, Vec3::ONE);
        for yaw in (0..4).map(|seat| seat as f32 * FRAC_PI_2) {
            let yaw_offset = self.rng.sample_range(-0.25, 0.25);
            self.add_piece(Piece::Chair, direction_from_yaw(yaw) * 0.88, yaw + PI + yaw_offset, 1.0, self.fabric_tint);
            self.add_piece(
                Piece::Globe,
                direction_from_yaw(yaw + FRAC_PI_4) * 0.45 + Vec3::Y * (ROOM_HEIGHT - 0.55),
                0.0,
                1.0,
                Vec3::ONE,
            );
        }
    }

    fn add_bookcases(&mut self) {
        for x in [-0.6, 0.6] {
            self.add_piece(Piece::Bookcase, Vec3::X * x, 0.0, 1.0, self.wood_tint);
            for y in SHELF_HEIGHTS {
                self.fill_shelf(x - SHELF_WIDTH / 2.0, y);
            }
        }
    }

    /// Fills the shelf that starts at (`left`, `y`) with books of random sizes. Some shelves end with a vase.
    fn fill_shelf(&mut self, left: f32, y: f32) {
        let has_vase = self.rng.sample_bool(0.2);
        let end = left + SHELF_WIDTH - if has_vase { 0.3 } else { 0.0 };
        if has_vase {
            self.add_piece(Piece::Vase, vec3(end + 0.15, y, 0.17), 0.0, 0.9, self.accent_tint);
        }

        let mut x = left;
        loop {
            let size = vec3(self.rng.sample_range(0.06, 0.125), self.rng.sample_range(0.25, 0.37), 0.21);
            if x + size.x > end {
                return;
            }
            let position = vec3(x + size.x / 2.0, y, self.rng.sample_range(0.27, 0.29));
            let tint = self.rng.choose_color(&BOOK_COLORS);
            self.push_instance(
                Piece::Book,
                Affine3::from_scale_rotation_translation(size, Quat::IDENTITY, position),
                tint,
            );
            x += size.x + 0.004;
        }
    }

    /// Adds a sofa with two cushions and a painting above it.
    fn add_sofa(&mut self) {
        self.add_piece(Piece::Sofa, Vec3::ZERO, 0.0, 0.95, self.fabric_tint);
        for (x, tint) in [(-0.55, self.accent_tint), (0.55, linear_rgb(WHITE_PAINT))] {
            self.add_piece(Piece::Cushion, vec3(x, 0.44, 0.45), -0.4 * x, 1.0, tint);
        }
        self.add_piece(Piece::Painting, Vec3::Y * 1.35, 0.0, 1.35, linear_rgb(0xb8d4e0));
    }

    /// Adds a sideboard with vases and a plant, and two paintings above it.
    fn add_sideboard(&mut self) {
        self.add_piece(Piece::Sideboard, Vec3::ZERO, 0.0, 1.0, self.wood_tint);
        for (x, scale, tint) in [(-0.6, 1.3, self.accent_tint), (-0.33, 0.85, linear_rgb(WHITE_PAINT))] {
            self.add_piece(Piece::Vase, vec3(x, 0.82, 0.26), 0.0, scale, tint);
        }
        self.add_piece(Piece::Plant, vec3(0.55, 0.82, 0.26), 1.0, 0.45, Vec3::ONE);
        for (x, y, tint) in [(-0.42, 1.55, 0xe8d0b0), (0.42, 1.75, 0xa8d0c0)] {
            self.add_piece(Piece::Painting, vec3(x, y, 0.0), 0.0, 0.62, linear_rgb(tint));
        }
    }
}
