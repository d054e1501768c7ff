//! Axis-aligned bounding boxes.

use glam::Vec3;

/// An axis-aligned bounding box. It is in camera-relative space unless its source documents another space.
#[derive(Clone, Copy, Default)]
pub(super) struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    /// The box that contains no point, which is the identity of [`union`](Self::union).
    pub const EMPTY: Self = Self { min: Vec3::MAX, max: Vec3::MIN };
    /// The box that contains every point.
    pub const INFINITE: Self = Self { min: Vec3::NEG_INFINITY, max: Vec3::INFINITY };

    #[inline(always)]
    pub fn from_center(center: Vec3, half_size: Vec3) -> Self {
        Self { min: center - half_size, max: center + half_size }
    }

    /// Returns the box with each side moved outward by `distance` meters.
    #[inline(always)]
    pub fn expand(self, distance: f32) -> Self {
        Self { min: self.min - distance, max: self.max + distance }
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Grows the box to contain all of `points`.
    pub fn include_points(&mut self, points: &[Vec3]) {
        for &point in points {
            self.min = self.min.min(point);
            self.max = self.max.max(point);
        }
    }

    /// Whether the boxes have a point in common, which may be on their surfaces.
    #[inline(always)]
    pub fn intersects(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// The point of the box that is nearest to the origin, which in camera-relative space is the camera.
    #[inline(always)]
    pub fn nearest_point(&self) -> Vec3 {
        self.min.max(Vec3::ZERO).min(self.max)
    }
}
