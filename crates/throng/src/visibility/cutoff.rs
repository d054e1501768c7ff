//! Distance culling and screen-size culling.

use super::projection::OcclusionProjection;
use crate::cpu::set_bit_indices;

/// Culls the objects of a view that are far away or small on the screen. The default culls nothing.
///
/// Unlike frustum and occlusion culling, this changes the image. A culled object still casts its shadow.
///
/// ```
/// # use throng::*;
/// const CLUTTER: u32 = 1 << 3;
/// let mut view = View::new(Camera::perspective(1.0, 1.0));
/// view.cutoff = Some(Cutoff::default().distance(CLUTTER, 40.0).min_height(2.0 / 1080.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "DistanceCulling", alias = "DrawDistance")]
pub struct Cutoff {
    /// The draw distance of each layer, in meters from the camera to the nearest point of an object's bounding sphere.
    ///
    /// An object is drawn if it is within the distance of any layer that it shares with the view. The distances must
    /// not be negative. Default: infinity.
    pub distances: [f32; 32],
    /// The minimum projected diameter of an object's bounding sphere, as a fraction of the view's height. It must not
    /// be negative. Default: 0.
    pub min_height: f32,
}

impl Default for Cutoff {
    fn default() -> Self {
        Self { distances: [f32::INFINITY; 32], min_height: 0.0 }
    }
}

impl Cutoff {
    /// Returns the cutoff with the draw distance of every layer in `layer_mask` set to `max_distance` meters.
    #[doc(alias = "with_max_distance")]
    pub fn distance(mut self, layer_mask: u32, max_distance: f32) -> Self {
        for layer in set_bit_indices(layer_mask.into()) {
            self.distances[layer] = max_distance;
        }
        self
    }

    /// Returns the cutoff with its minimum screen height set to `min_height`, a fraction of the view's height.
    #[doc(alias = "with_min_screen_height")]
    pub fn min_height(self, min_height: f32) -> Self {
        Self { min_height, ..self }
    }

    /// Whether a sphere in the layers `layer_mask` is culled, when its center is `distance` meters from the camera.
    ///
    /// Both tests use the sphere's nearest point, so every sphere inside a culled sphere is also culled.
    #[inline]
    pub(super) fn is_sphere_culled(
        &self,
        projection: &OcclusionProjection,
        distance: f32,
        radius: f32,
        layer_mask: u32,
    ) -> bool {
        let nearest_distance = distance - radius;
        let screen_height = radius * projection.ndc_units_per_meter(nearest_distance);
        screen_height < self.min_height
            || set_bit_indices(layer_mask.into()).all(|layer| nearest_distance > self.distances[layer])
    }
}
