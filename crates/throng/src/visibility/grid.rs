//! The texel grid of the occlusion depth buffer, which covers the view whatever the view's size in pixels.
//!
//! Positions on it are in *grid space*: the origin is the center of the view, y points up, and the unit is the size of
//! a regular texel. All columns are 1 unit wide. Rows are 1 unit high, except just below the horizon, where they are
//! thinner; see [`RowMapping`].

use fearless_simd::prelude::*;
use glam::{Vec2, Vec3, Vec4, Vec4Swizzles, vec4};

pub(super) const COLUMN_COUNT: usize = 128;
pub(super) const ROW_COUNT: usize = 88;
/// Half the width and height of the view, in grid units.
pub(super) const GRID_HALF_SIZE: Vec2 =
    Vec2::new(COLUMN_COUNT as f32 / 2.0, (ROW_COUNT as f32 - EXTRA_ROW_COUNT) / 2.0);
/// The error that is allowed for in every grid position, in grid units. It covers floating-point rounding here, and
/// subpixel snapping in the GPU's rasterizer.
pub(super) const ROUNDING_MARGIN: f32 = 1.0 / 16.0;

/// A horizontal band of the grid that has more than one row in each grid unit.
#[derive(Clone, Copy)]
struct DenseBand {
    /// The distance from the band's bottom edge up to the horizon, in grid units.
    horizon_distance: f32,
    /// The band's height, in grid units.
    height: f32,
    rows_per_unit: f32,
}

impl DenseBand {
    /// The number of rows that the band has in addition to one for each grid unit.
    const fn extra_row_count(self) -> f32 {
        self.height * (self.rows_per_unit - 1.0)
    }
}

/// The dense bands, from bottom to top. They are adjacent, and the last ends at the horizon.
const DENSE_BANDS: [DenseBand; 2] = [
    DenseBand { horizon_distance: 4.0, height: 3.0, rows_per_unit: 2.0 },
    DenseBand { horizon_distance: 1.0, height: 1.0, rows_per_unit: 8.0 },
];
const EXTRA_ROW_COUNT: f32 = DENSE_BANDS[0].extra_row_count() + DENSE_BANDS[1].extra_row_count();

/// The piecewise-linear mapping between grid-space y and row indices. Row 0 is at the bottom.
///
/// Rows are denser just below the horizon, because distant buildings meet the ground there. A building does not
/// cover the texel that contains its base, so that texel gets the farthest depth of the ground within it. If the
/// texel reached the horizon, that depth would be infinitely far, and the texel would occlude nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct RowMapping {
    /// The grid-space y of the top of the dense bands.
    horizon_y: f32,
}

impl RowMapping {
    /// Clamps `horizon_y` so that the dense bands are on the screen. If it is NaN, they are at the top.
    pub fn new(horizon_y: f32) -> Self {
        let min_horizon_y = DENSE_BANDS[0].horizon_distance - GRID_HALF_SIZE.y;
        Self { horizon_y: horizon_y.min(GRID_HALF_SIZE.y).max(min_horizon_y) }
    }

    /// Converts grid-space `y` to fractional row indices, clamped to `0..=ROW_COUNT - 1`.
    #[inline(always)]
    pub fn y_to_row<S: Simd, V: SimdFloat<S, Element = f32>>(self, y: V) -> V {
        let mut row = y + GRID_HALF_SIZE.y;
        for band in DENSE_BANDS {
            let height_in_band = (y - (self.horizon_y - band.horizon_distance)).max(0.0).min(band.height);
            row += height_in_band * (band.rows_per_unit - 1.0);
        }
        row.max(0.0).min(ROW_COUNT as f32 - 1.0)
    }

    /// The grid-space y of the bottom edge of `row`. This is the inverse of [`y_to_row`](Self::y_to_row).
    pub fn row_bottom(self, row: usize) -> f32 {
        let mut y = row as f32 - GRID_HALF_SIZE.y;
        for band in DENSE_BANDS {
            let band_bottom = self.horizon_y - band.horizon_distance;
            let rows_in_band = (y - band_bottom).clamp(0.0, band.height * band.rows_per_unit);
            y -= rows_in_band * (1.0 - band.rows_per_unit.recip());
        }
        y
    }
}

/// A rectangle in grid space, stored as `(left, bottom, -right, -top)`.
///
/// With the negated sides, an intersection is one component-wise maximum, and a union is one minimum.
#[derive(Clone, Copy, Default)]
pub(super) struct GridRect(pub Vec4);

impl GridRect {
    /// The rectangle that contains no point, which is the identity of [`union`](Self::union).
    pub const EMPTY: Self = Self(Vec4::MAX);
    /// The whole view.
    pub const SCREEN: Self = Self(vec4(-GRID_HALF_SIZE.x, -GRID_HALF_SIZE.y, -GRID_HALF_SIZE.x, -GRID_HALF_SIZE.y));

    /// The bounds of the x and y of `points`, expanded by `ROUNDING_MARGIN` and clipped to the screen.
    pub fn from_points(points: &[Vec3]) -> Self {
        let mut sides = Self::EMPTY.0;
        for point in points {
            sides = sides.min(vec4(point.x, point.y, -point.x, -point.y));
        }
        Self(sides - ROUNDING_MARGIN).intersection(Self::SCREEN)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    pub fn contains(self, other: Self) -> bool {
        self.0.cmple(other.0).all()
    }

    /// Whether left exceeds right, or bottom exceeds top.
    pub fn is_empty(self) -> bool {
        (self.0 + self.0.zwxy()).cmpgt(Vec4::ZERO).any()
    }
}
