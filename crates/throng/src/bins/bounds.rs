//! The object-space bounds that all objects of a bin have in common.

use super::key::BinKey;
use crate::assets::{Assets, enclose_spheres};
use glam::Vec4;

/// The sphere of a bin that has nothing to draw. Its radius is negative.
const EMPTY_SPHERE: Vec4 = Vec4::NEG_W;

/// The data of a bin that culling reads. The alignment keeps each element within one cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(crate) struct BinBounds {
    /// The center and the radius of the bounding sphere, in object space. The radius is negative if there is nothing
    /// to draw.
    pub sphere: [f32; 4],
    /// The distance that is added to the world-space radius, in meters, for shaders that displace vertices.
    pub margin: f32,
    /// A copy of [`BinKey::layer_mask`].
    pub layer_mask: u32,
    /// True if the objects are skinned or morphed. `sphere` then contains every pose, and must be used only for culling.
    pub is_deformed: bool,
}

impl BinBounds {
    /// Computes bounds that contain every part of `key.shape`, at every LOD level.
    pub(super) fn compute(key: &BinKey, assets: &Assets) -> Self {
        let sphere = match key.deformed_bounds {
            Some(deformed_bounds) => deformed_bounds.sphere(),
            None => {
                let meshes = key.shape.parts().map(|part| &assets.meshes.stored[part.mesh]);
                let spheres = meshes.filter(|mesh| mesh.aabb.is_some()).map(|mesh| mesh.bounding_sphere);
                enclose_spheres(spheres).unwrap_or(EMPTY_SPHERE)
            }
        };

        let mut margin = 0.0_f32;
        for part in key.shape.parts() {
            let material = &assets.materials.stored[part.material].material;
            margin = margin.max(assets.materials.bounds_margin(material));
        }
        Self {
            sphere: sphere.to_array(),
            margin,
            layer_mask: key.layer_mask,
            is_deformed: key.deformed_bounds.is_some(),
        }
    }
}
