//! The data that the viewer keeps about an imported scene file.

use crate::common::camera::{SceneBounds, TargetedCamera, set_near_plane};
use crate::common::import::select_shadows;
use crate::common::options::ViewOptions;
use anyhow::Result;
use std::collections::HashSet;
use std::sync::Arc;
use throng::{Camera, Scene, Shadows};
use throng_gltf::{Loaded, Model, SettingsPath};

/// The near plane distance of an imported scene's camera, as a fraction of the distance to its target.
pub const NEAR_PLANE_FRACTION: f64 = 0.01;

/// A scene file after it has been parsed and added to a scene.
pub struct ImportedFile {
    pub model: Arc<Model>,
    pub loaded: Loaded,
    /// The bounds of all copies when they were spawned.
    pub bounds: SceneBounds,
    /// The glTF camera that the options select.
    pub model_camera: Option<Camera>,
    /// The names of the objects' properties. It is empty unless the file has a GLSL material.
    pub property_names: HashSet<String>,
    pub skeletons_per_copy: usize,
    /// The node index of each entry of `[[objects]]`, in ascending order.
    pub placement_node_indices: Vec<u32>,
}

impl ImportedFile {
    /// Creates the camera that the viewport uses until the user moves it.
    pub fn create_initial_camera(&self, options: &ViewOptions, aspect_ratio: f32) -> Result<TargetedCamera> {
        let mut initial = match self.model_camera {
            Some(camera) => self.bounds.add_target(camera, aspect_ratio),
            None => self.bounds.create_initial_camera(options, self.loaded.camera, aspect_ratio)?,
        };
        let target_distance = initial.camera.position.distance(initial.target);
        set_near_plane(&mut initial.camera, NEAR_PLANE_FRACTION * target_distance);
        Ok(initial)
    }

    pub fn select_shadows(&self, options: &ViewOptions, camera: &Camera, scene: &Scene) -> Option<Shadows> {
        select_shadows(options, self.loaded.shadows, self.bounds, camera, scene)
    }

    /// Returns where the scene file stores the settings of a node, or `None` if the node is neither an entry of
    /// `[[objects]]` nor named.
    pub fn find_settings_path(&self, node_index: u32) -> Option<SettingsPath> {
        // The nodes of a placed model follow the node of its placement.
        let placement = self.placement_node_indices.partition_point(|&index| index <= node_index).checked_sub(1)?;
        let node = self.model.node(node_index as usize);
        let node_name = if node.is_placement { None } else { Some(node.name?.clone()) };
        Some(SettingsPath { placement_index: placement, node_name })
    }
}
