//! The settings of a blob shadow, and its projection onto the ground.

use crate::assets::{Color, max_scale_factor};
use crate::error::{InvalidParameter, check_finite, check_range};
use glam::{Affine3, Mat3, Quat, Vec3};
use std::ops::Bound;

/// The exclusive upper bound of the radius, the clearance and the fade height.
const MAX_LENGTH: f32 = 1e9;
/// The exclusive lower bound of the ground's unit normal along Y. The projection divides by that component.
const MIN_NORMAL_Y: f32 = 0.01;
/// The smallest fade height that is divided by, in meters.
const MIN_FADE_HEIGHT: f32 = 1e-6;
/// The distance of the disc above the ground, as a fraction of its radius. It prevents z-fighting.
const GROUND_OFFSET_FRACTION: f32 = 0.02;
/// The distance of the disc above the default ground, in meters. That plane is only an estimate, and a floor, a rug or
/// a sidewalk is often slightly above the parent's origin.
const DEFAULT_GROUND_OFFSET: f32 = 0.06;
/// The maximum distance of the disc above the default ground, as a fraction of its radius.
const MAX_GROUND_OFFSET_FRACTION: f32 = 0.25;

/// A blob shadow: a soft, dark disc on the ground directly below an object.
///
/// Spawn one with [`Object::blob`](crate::Object::blob), as a child of the object that casts it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "BlobShadow")]
pub struct Blob {
    /// The radius of the disc, in meters. The object's own transform scales it, but those of its ancestors and of
    /// joints do not, so it does not depend on a rig's units.
    pub radius: f32,
    /// The opacity at the center of the disc, from 0 to 1. Default: 0.6.
    pub opacity: f32,
    /// The height above the ground up to which the blob has its full opacity, in meters. Set it to the height of the
    /// joint that the blob is attached to, if any. Default: 0.
    pub clearance: f32,
    /// The additional height over which the blob fades out, in meters. Default: 3.
    pub fade_height: f32,
    /// A world-space point on the ground, and the ground's upward normal. With the default, `None`, the ground is the
    /// horizontal plane through the parent's origin, or any floor up to 5 cm above it.
    pub ground: Option<(Vec3, Vec3)>,
}

/// The quad that is drawn for a blob shadow.
pub(super) struct BlobDisc {
    pub world_transform: Affine3,
    /// White, with the faded opacity as its alpha.
    pub color: Color,
}

impl Blob {
    /// Creates a blob shadow with `radius` and the default settings.
    pub fn new(radius: f32) -> Self {
        Self { radius, opacity: 0.6, clearance: 0.0, fade_height: 3.0, ground: None }
    }

    pub(super) fn validate(&self) -> Result<(), InvalidParameter> {
        check_range("Blob::radius", self.radius, 0.0..MAX_LENGTH)?;
        check_range("Blob::opacity", self.opacity, 0.0..=1.0)?;
        check_range("Blob::clearance", self.clearance, 0.0..MAX_LENGTH)?;
        check_range("Blob::fade_height", self.fade_height, 0.0..MAX_LENGTH)?;
        if let Some((point, normal)) = self.ground {
            check_finite("Blob::ground point", &point.to_array())?;
            let upward_range = (Bound::Excluded(MIN_NORMAL_Y), Bound::Unbounded);
            check_range("Blob::ground unit normal.y", normal.normalize_or_zero().y, upward_range)?;
        }
        Ok(())
    }

    /// The world-space radius of a blob whose object has `local_transform`.
    fn world_radius(&self, local_transform: &Affine3) -> f32 {
        self.radius * max_scale_factor(local_transform.matrix3)
    }

    /// An upper bound on the world-space distance from the object to any point of its disc. Farther from the ground,
    /// the blob has faded out.
    pub(super) fn max_distance(&self, local_transform: &Affine3) -> f32 {
        self.clearance + self.fade_height + self.world_radius(local_transform) * (1.0 + MAX_GROUND_OFFSET_FRACTION)
    }

    /// Projects the blob vertically onto the ground. `transform` is the world transform of its object, and
    /// `parent_position` is the world position through which the default ground passes.
    pub(super) fn project_to_ground(
        &self,
        transform: &Affine3,
        local_transform: &Affine3,
        parent_position: Vec3,
    ) -> BlobDisc {
        let (ground_point, ground_normal) = match self.ground {
            Some((point, normal)) => (point, normal.normalize()),
            None => (parent_position, Vec3::Y),
        };
        let height = (transform.translation - ground_point).dot(ground_normal) / ground_normal.y;
        let radius = self.world_radius(local_transform);
        let fade_progress = (height.abs() - self.clearance) / self.fade_height.max(MIN_FADE_HEIGHT);
        let strength = 1.0 - fade_progress.clamp(0.0, 1.0);

        // The quad faces +Z. A scale of zero keeps a blob from being drawn if it has faded out, or if its caster has
        // been scaled to nothing.
        let scale = if strength > 0.0 && transform.matrix3 != Mat3::ZERO { radius } else { 0.0 };
        let basis = Mat3::from_quat(Quat::from_rotation_arc(Vec3::Z, ground_normal)) * scale;
        let mut ground_offset = GROUND_OFFSET_FRACTION * radius;
        if self.ground.is_none() {
            ground_offset = DEFAULT_GROUND_OFFSET.clamp(ground_offset, MAX_GROUND_OFFSET_FRACTION * radius);
        }
        let center = transform.translation - Vec3::Y * height + ground_normal * ground_offset;
        BlobDisc {
            world_transform: Affine3::from_mat3_translation(basis, center),
            color: Color::WHITE.with_alpha(self.opacity * strength),
        }
    }
}
