//! The bounding volume of clusters and BVH nodes.

use glam::{Vec3, Vec4, Vec4Swizzles};

/// The world-space bounds of a set of spheres: the axis-aligned box of their centers, and their maximum radius.
///
/// The box does not include the radii, for two reasons. One very large object does not attract the insertions of its
/// neighbors, and a set whose centers are all inside a frustum plane needs no further test against that plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SphereSetBounds {
    /// The minimum center in `xyz`. `w` is padding.
    min: Vec4,
    /// The maximum center in `xyz`, and the maximum radius in `w`.
    max: Vec4,
    /// The union of the objects' layer masks.
    pub layer_mask: u32,
}

impl SphereSetBounds {
    /// The magnitude of the coordinates of `EMPTY`. It is finite, so that SIMD arithmetic on unused lanes gives no NaN.
    pub(super) const EMPTY_MAGNITUDE: f32 = 1e30;

    /// The bounds of no spheres, which are the identity of [`union`](Self::union).
    pub const EMPTY: Self =
        Self { min: Vec4::splat(Self::EMPTY_MAGNITUDE), max: Vec4::splat(-Self::EMPTY_MAGNITUDE), layer_mask: 0 };

    #[inline(always)]
    pub fn new(min_center: Vec3, max_center: Vec3, max_radius: f32, layer_mask: u32) -> Self {
        Self { min: min_center.extend(0.0), max: max_center.extend(max_radius), layer_mask }
    }

    /// The bounds of one `sphere`, whose center is in `xyz` and whose radius is in `w`.
    #[inline(always)]
    pub fn from_sphere(sphere: Vec4, layer_mask: u32) -> Self {
        Self { min: sphere.with_w(0.0), max: sphere, layer_mask }
    }

    #[inline(always)]
    pub fn min_center(&self) -> Vec3 {
        self.min.xyz()
    }

    #[inline(always)]
    pub fn max_center(&self) -> Vec3 {
        self.max.xyz()
    }

    #[inline(always)]
    pub fn max_radius(&self) -> f32 {
        self.max.w
    }

    /// The midpoint of the box of centers.
    pub fn midpoint(&self) -> Vec3 {
        self.min_center().midpoint(self.max_center())
    }

    /// The minimum and maximum corners of an axis-aligned box that encloses the spheres.
    pub fn enclosing_box(&self) -> [Vec3; 2] {
        [self.min_center() - self.max_radius(), self.max_center() + self.max_radius()]
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            layer_mask: self.layer_mask | other.layer_mask,
        }
    }

    /// Whether the union with `other` would leave the centers, the radius and the layers unchanged.
    #[inline(always)]
    pub fn contains(&self, other: &Self) -> bool {
        (self.min.cmple(other.min) & self.max.cmpge(other.max)).all() && other.layer_mask & !self.layer_mask == 0
    }
}
