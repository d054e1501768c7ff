//! The settings of a file that apply to the whole frame: passes, environment, lights, shadows and camera.

use crate::declarations::ResolvedSettings;
use crate::error::Location;
use crate::material::MaterialDescriptor;
use crate::shared::Shared;
use crate::tree::Node;
use std::{collections::HashSet, sync::Arc};
use throng::glam::DVec3;
use throng::{Camera, Environment, Light, Shadows, Surfaces, TagFilter};

/// The frame-wide settings of a model. A glTF file has none.
#[derive(Clone, Debug, Default)]
pub(crate) struct RenderSettings {
    pub passes: Vec<PassDescriptor>,
    pub environment: Option<Environment>,
    /// True if the file gives an exposure, which then holds for any lights.
    pub has_exposure: bool,
    /// The `[[lights]]`, in world space.
    pub lights: Vec<Light>,
    pub shadows: Option<Shadows>,
    pub camera: Option<CameraSettings>,
}

/// The `[camera]` table of a scene file: a perspective camera without an aspect ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CameraSettings {
    /// The position of the camera, in world space.
    pub eye: DVec3,
    /// The point that the camera looks at, in world space. The up direction is +Y.
    pub target: DVec3,
    /// The vertical field of view, in radians.
    pub fov: f32,
}

impl CameraSettings {
    /// Returns the camera for a viewport whose width divided by its height is `aspect_ratio`.
    pub fn to_camera(&self, aspect_ratio: f32) -> Camera {
        Camera::perspective(self.fov, aspect_ratio).look_at(self.eye, self.target)
    }
}

/// The node names in one entry of `[node_lists]`. Passes that use the same entry share the allocation.
pub(crate) type NodeNameList = Arc<HashSet<String>>;

/// The material that a pass draws all its objects with.
#[derive(Clone, Debug)]
pub(crate) struct PassMaterial {
    pub descriptor: Shared<MaterialDescriptor>,
    /// The location of the pass's `material` key.
    pub location: Location,
}

/// A [`throng::Pass`] whose material and objects are not in a scene yet.
#[derive(Clone, Debug)]
pub(crate) struct PassDescriptor {
    /// The masks use the bits of the model's declarations. Both are 0 if the pass has a `node_list`.
    pub tag_filter: TagFilter,
    /// If present, the pass draws the nodes with these names and their descendants.
    pub node_list: Option<NodeNameList>,
    pub surfaces: Surfaces,
    pub material: Option<PassMaterial>,
    pub depth_only: bool,
}

impl PassDescriptor {
    /// Returns, for each of `nodes`, whether the pass draws it. `settings` has one entry for each node.
    pub fn select_nodes(&self, nodes: &[Node], settings: &[Arc<ResolvedSettings>]) -> Vec<bool> {
        let Some(names) = &self.node_list else {
            return settings.iter().map(|settings| self.tag_filter.matches(settings.object.tags)).collect();
        };

        let mut is_selected: Vec<bool> = Vec::with_capacity(nodes.len());
        for (node_index, node) in nodes.iter().enumerate() {
            let is_parent_selected =
                node.parent_index(node_index).is_some_and(|parent_index| is_selected[parent_index]);
            is_selected.push(is_parent_selected || node.name.as_deref().is_some_and(|name| names.contains(name)));
        }
        is_selected
    }
}

/// Returns the range for a light that specifies none: the distance in meters at which inverse-square falloff
/// reduces `intensity` to 0.001.
pub(crate) fn compute_default_light_range(intensity: f32) -> f32 {
    const INVERSE_CUTOFF_INTENSITY: f32 = 1000.0;
    const MIN_RANGE: f32 = 1e-3;
    const MAX_RANGE: f32 = 1e9;

    (INVERSE_CUTOFF_INTENSITY * intensity).sqrt().clamp(MIN_RANGE, MAX_RANGE)
}
