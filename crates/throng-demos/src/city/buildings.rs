//! Builds buildings one story at a time. Each stands on the origin of the current frame and faces +Z. Sizes are in
//! meters.

use super::builder::CityBuilder;
use super::facades::FacadeStyle;
use super::palette::{ACCENTS, COPPER, LAWNS, OLD_WALLS, SLATES, TILES, TOWER_GLASS, TOWER_WALLS, TOWN_WALLS};
use super::pieces::Piece;
use crate::math::linear_rgb;
use crate::random::RngExt;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};
use throng::glam::{Vec3, vec3};

/// The axis that the ridge of a pitched roof runs along. With `Z`, a gable faces the street.
#[derive(Clone, Copy)]
enum RidgeAxis {
    X,
    Z,
}

impl RidgeAxis {
    /// Returns `Z` with `z_probability`, and `X` otherwise.
    fn sample(city: &mut CityBuilder, z_probability: f32) -> Self {
        if city.rng.sample_bool(z_probability) { Self::Z } else { Self::X }
    }
}

/// The state of a building under construction.
struct Building {
    /// The size of the next story.
    story_size: Vec3,
    /// The height of the stories so far, which is where the next piece goes.
    height: f32,
    /// The color of the walls, in linear RGB.
    tint: Vec3,
    is_round: bool,
}

impl Building {
    fn new(width: f32, story_height: f32, depth: f32, tint: Vec3) -> Self {
        Self { story_size: vec3(width, story_height, depth), height: 0.0, tint, is_round: false }
    }

    /// Adds stories on top of the existing ones. A wider story has more windows.
    fn add_stories(&mut self, city: &mut CityBuilder, style: FacadeStyle, story_count: u32) {
        let piece = match self.story_size.x {
            _ if self.is_round => Piece::RoundStory,
            ..13.0 => Piece::Story { bay_count: 3 },
            ..21.0 => Piece::Story { bay_count: 5 },
            _ => Piece::Story { bay_count: 9 },
        };
        for _ in 0..story_count {
            // Low stories receive less ambient light, and high glass reflects more sky. Both are baked into the tint.
            let ambient_light = 0.72 + 0.28 * (self.height / 12.0).min(1.0);
            let sky_reflection = if style == FacadeStyle::Curtain { self.height / 700.0 } else { 0.0 };
            city.add_story(
                piece,
                style,
                Vec3::Y * self.height,
                self.story_size,
                self.tint.lerp(Vec3::ONE, sky_reflection) * ambient_light,
            );
            self.height += self.story_size.y;
        }
    }

    /// Adds `piece` on top, scaled to the footprint and to `height`.
    fn add_roof_piece(&self, city: &mut CityBuilder, piece: Piece, height: f32, tint: Vec3) {
        city.add_scaled(piece, Vec3::Y * self.height, self.story_size.with_y(height), tint);
    }

    fn add_flat_roof(&self, city: &mut CityBuilder) {
        let piece = if self.is_round { Piece::Drum } else { Piece::FlatRoof };
        self.add_roof_piece(city, piece, 1.2, self.tint.lerp(linear_rgb(0xf4eee4), 0.65));
    }

    /// Multiplies the width and the depth of subsequent stories by `factor`.
    fn scale_footprint(&mut self, factor: f32) {
        self.story_size *= vec3(factor, 1.0, factor);
    }

    /// Adds a stairwell, vents, and either a water tank or a roof garden, in separate areas of a flat roof.
    fn add_roof_fixtures(&self, city: &mut CityBuilder) {
        let offset = self.story_size.x.min(self.story_size.z) * 0.22;
        let yaw = city.rng.choose_item(&[0.0, 1.0, 2.0, 3.0]) * FRAC_PI_2;
        city.with_local_frame(Vec3::Y * (self.height + 0.36), yaw, |city| {
            city.add_scaled(
                Piece::Block,
                vec3(offset, 0.0, offset),
                vec3(offset * 1.3, 2.8, offset),
                self.tint.lerp(Vec3::ONE, 0.4),
            );
            city.add_prop(Piece::Vents, vec3(-offset, 0.0, offset), 0.0, offset / 3.5, linear_rgb(0xdde0e4));
            if city.rng.sample_bool(0.4) {
                city.add_prop(Piece::Tank, vec3(offset, 0.0, -offset), 0.0, 1.0, Vec3::ONE);
            } else {
                let tint = city.sample_tint(&[LAWNS[0], LAWNS[1], 0x35507c, 0xb98a5e]);
                city.add_scaled(Piece::Block, vec3(0.0, 0.0, -offset), vec3(3.2 * offset, 0.5, 1.4 * offset), tint);
            }
        });
    }

    /// Adds gables, a tiled roof with a random pitch, and a chimney.
    fn add_pitched_roof(&self, city: &mut CityBuilder, ridge_axis: RidgeAxis) {
        let Vec3 { x, z, .. } = self.story_size;
        let (yaw, span, length) = match ridge_axis {
            RidgeAxis::X => (FRAC_PI_2, z, x),
            RidgeAxis::Z => (0.0, x, z),
        };
        let size = vec3(span, span * city.rng.sample_range(0.36, 0.55), length);
        city.with_local_frame(Vec3::Y * self.height, yaw, |city| {
            let tile_tint = city.sample_tint(TILES);
            let chimney_z = city.rng.sample_range(-0.4, 0.4);
            city.add_scaled(Piece::Gables, Vec3::ZERO, size, self.tint);
            city.add_scaled(Piece::PitchedRoof, Vec3::ZERO, size, tile_tint);
            city.add_scaled(
                Piece::Block,
                size * vec3(0.15, 0.5, chimney_z),
                vec3(0.9, size.y * 0.5 + 0.9, 1.3),
                self.tint,
            );
        });
    }

    /// Adds a story of shop windows, which may have an awning.
    fn add_shop_story(&mut self, city: &mut CityBuilder) {
        self.add_stories(city, FacadeStyle::Shop, 1);
        if city.rng.sample_bool(0.6) {
            let tint = city.sample_tint(ACCENTS);
            city.add_scaled(
                Piece::Awning,
                vec3(0.0, 2.8, self.story_size.z / 2.0),
                vec3(self.story_size.x * 0.85, 1.0, 1.0),
                tint,
            );
        }
    }

    fn add_antenna(&self, city: &mut CityBuilder, height: f32) {
        city.add_scaled(Piece::Spire, Vec3::Y * self.height, vec3(2.2, height, 2.2), linear_rgb(0xf0f0f0));
    }
}

/// Adds a narrow, brightly painted house of the old town.
pub fn add_townhouse(city: &mut CityBuilder, width: f32, depth: f32) {
    let mut building = Building::new(width, city.rng.sample_range(3.1, 3.5), depth, city.sample_tint(OLD_WALLS));
    let style = city.rng.choose_item(&[FacadeStyle::Sash, FacadeStyle::Shutters]);
    let story_count = city.rng.u32(2..5);
    let ridge_axis = RidgeAxis::sample(city, 0.6);
    building.add_shop_story(city);
    building.add_stories(city, style, story_count);
    building.add_pitched_roof(city, ridge_axis);
}

/// Adds `story_count` stories of apartments above a shop.
pub fn add_apartments(city: &mut CityBuilder, width: f32, depth: f32, story_count: u32) {
    let mut building = Building::new(width, city.rng.sample_range(3.2, 3.5), depth, city.sample_tint(TOWN_WALLS));
    let style = city.rng.choose_item(&[FacadeStyle::Sash, FacadeStyle::Sash, FacadeStyle::Piers, FacadeStyle::Ribbon]);
    building.add_shop_story(city);
    building.add_stories(city, style, story_count);
    if style == FacadeStyle::Sash && city.rng.sample_bool(0.7) {
        let palette = city.rng.choose_item(&[SLATES, SLATES, TILES]);
        let tint = city.sample_tint(palette);
        building.add_roof_piece(city, Piece::Mansard, 4.6, tint * 1.6);
    } else {
        building.add_flat_roof(city);
        building.add_roof_fixtures(city);
    }
}

/// Adds a detached house of one or two stories.
pub fn add_cottage(city: &mut CityBuilder) {
    let palette = city.rng.choose_item(&[OLD_WALLS, TOWN_WALLS]);
    let mut building = Building::new(
        city.rng.sample_range(9.0, 12.5),
        3.1,
        city.rng.sample_range(8.0, 10.0),
        city.sample_tint(palette),
    );
    let story_count = city.rng.u32(1..3);
    let ridge_axis = RidgeAxis::sample(city, 0.4);
    building.add_stories(city, FacadeStyle::Shutters, story_count);
    building.add_pitched_roof(city, ridge_axis);
}

/// Adds an office tower of approximately `height` on a podium of three stories.
pub fn add_tower(city: &mut CityBuilder, width: f32, height: f32) {
    let style = city.rng.choose_item(&[
        FacadeStyle::Curtain,
        FacadeStyle::Curtain,
        FacadeStyle::Curtain,
        FacadeStyle::Piers,
        FacadeStyle::Piers,
        FacadeStyle::Ribbon,
    ]);
    let mut building = Building::new(width, 4.0, width, city.sample_tint(TOWER_WALLS));
    building.add_shop_story(city);
    building.add_stories(city, FacadeStyle::Piers, 2);
    building.add_flat_roof(city);

    // The shaft has up to four tiers, each narrower than the one below.
    building.is_round = style != FacadeStyle::Piers && city.rng.sample_bool(0.28);
    building.scale_footprint(if building.is_round { 0.94 } else { 0.86 });
    if style == FacadeStyle::Curtain {
        building.tint = city.sample_tint(TOWER_GLASS);
    }
    let tier_fractions: &[f32] = match style {
        FacadeStyle::Piers => &[0.55, 0.22, 0.13, 0.07],
        _ => city.rng.choose_item(&[&[0.95][..], &[0.72, 0.24], &[0.45, 0.32, 0.2]]),
    };
    for (tier_index, fraction) in tier_fractions.iter().enumerate() {
        building.scale_footprint(if tier_index == 0 { 1.0 } else { 0.8 });
        building.add_stories(city, style, (height * fraction / 4.0).ceil() as u32);
        building.add_flat_roof(city);
    }

    // The top has a spire, an antenna or rooftop fixtures.
    if style == FacadeStyle::Piers && height > 90.0 && city.rng.sample_bool(0.55) {
        building.scale_footprint(0.85);
        let tint = city.sample_tint(&[COPPER, COPPER, 0xe6b85c]);
        building.add_roof_piece(city, Piece::Spire, building.story_size.x * 1.7, tint);
    } else if height > 130.0 {
        building.scale_footprint(0.6);
        building.add_stories(city, FacadeStyle::Ribbon, 2);
        building.add_flat_roof(city);
        building.add_antenna(city, height * 0.18);
    } else {
        if building.is_round {
            building.height += 0.8;
        }
        building.add_roof_fixtures(city);
    }
}

/// Adds the landmark tower, whose glass stories taper and rotate with height.
pub fn add_twisted_tower(city: &mut CityBuilder) {
    const STORY_COUNT: u32 = 62;
    let mut building = Building::new(42.0, 4.0, 42.0, linear_rgb(0x74b9dc));
    for story_index in 0..STORY_COUNT {
        let height_fraction = story_index as f32 / STORY_COUNT as f32;
        let width = 42.0 - 24.0 * height_fraction * height_fraction;
        building.story_size = vec3(width, 4.0, width);
        city.with_local_frame(Vec3::ZERO, 2.0 * height_fraction, |city| {
            building.add_stories(city, FacadeStyle::Curtain, 1);
            city.add_scaled(
                Piece::Block,
                Vec3::Y * (building.height - 0.3),
                vec3(width + 0.7, 0.6, width + 0.7),
                linear_rgb(0xeef2f4),
            );
        });
    }
    building.add_antenna(city, 42.0);
}

/// Adds a cruciform cathedral with a dome and two bell towers.
pub fn add_cathedral(city: &mut CityBuilder) {
    let stone = linear_rgb(0xf2e4c8);
    let copper = linear_rgb(COPPER);
    for (width, depth, ridge_axis) in [(18.0, 48.0, RidgeAxis::Z), (44.0, 18.0, RidgeAxis::X)] {
        let mut nave = Building::new(width, 9.0, depth, stone);
        nave.add_stories(city, FacadeStyle::Sash, 2);
        nave.add_pitched_roof(city, ridge_axis);
    }

    let mut drum = Building { height: 18.0, is_round: true, ..Building::new(21.0, 8.0, 21.0, stone) };
    drum.add_stories(city, FacadeStyle::Piers, 2);
    drum.add_flat_roof(city);
    city.add_scaled(Piece::Dome, Vec3::Y * (drum.height + 1.0), vec3(20.0, 25.0, 20.0), copper);
    city.with_local_frame(Vec3::Y * (drum.height + 12.5), FRAC_PI_4, |city| {
        city.add_scaled(Piece::Drum, Vec3::ZERO, vec3(3.5, 4.0, 3.5), stone);
        city.add_scaled(Piece::Spire, Vec3::Y * 4.0, vec3(3.5, 7.0, 3.5), linear_rgb(0xf0c050));
    });

    for x in [-12.0, 12.0] {
        city.with_local_frame(vec3(x, 0.0, 21.0), 0.0, |city| {
            let mut belfry = Building::new(7.5, 7.5, 7.5, stone);
            belfry.add_stories(city, FacadeStyle::Piers, 4);
            belfry.add_roof_piece(city, Piece::Spire, 16.0, copper);
        });
    }
}
