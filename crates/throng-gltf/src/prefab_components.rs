//! The lights, cameras and drivers of a prefab's objects.

use crate::camera::ModelCamera;
use std::sync::Arc;
use throng::glam::Vec3;
use throng::{Driver, DriverTarget, Light, LightId, ObjectId, Scene};

/// A point or spot light in the space of the object at `object_index`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LightTemplate {
    pub object_index: usize,
    pub light: Light,
}

/// The object whose -Z axis the sun follows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SunTemplate {
    pub object_index: usize,
    /// The direction that loading gave the scene's sun. Any other direction was set by the host or by an instance.
    pub loaded_direction: Vec3,
}

/// A [`Driver`] of the object at `object_index`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DriverTemplate {
    pub object_index: usize,
    pub skeleton_object_index: usize,
    pub joint_index: usize,
    pub target: DriverTarget,
}

/// The camera of the object at `object_index`.
#[derive(Clone, Debug)]
pub(crate) struct CameraTemplate {
    pub object_index: usize,
    pub camera: ModelCamera,
}

/// What each spawn adds to a scene besides objects.
#[derive(Clone, Debug, Default)]
pub(crate) struct Components {
    pub lights: Vec<LightTemplate>,
    /// False if spawning skips `lights` and `sun`.
    pub are_lights_enabled: bool,
    pub sun: Option<SunTemplate>,
    pub drivers: Vec<DriverTemplate>,
    pub cameras: Arc<Vec<CameraTemplate>>,
}

impl Components {
    /// Adds the lights of the objects that `find_object` returns for an object index. Removing an object removes its
    /// light.
    pub fn add_lights(
        &self,
        scene: &mut Scene,
        find_object: impl Fn(usize) -> Option<ObjectId>,
    ) -> Result<Vec<LightId>, throng::Error> {
        let mut light_ids = Vec::new();
        for template in self.lights.iter().filter(|_| self.are_lights_enabled) {
            if let Some(parent) = find_object(template.object_index) {
                let light_id = scene.add_light(template.light)?;
                scene.set_light_parent(light_id, Some(parent))?;
                light_ids.push(light_id);
            }
        }
        Ok(light_ids)
    }

    /// Adds the drivers for which `find_object` returns both the object and the skeleton.
    pub fn add_drivers(
        &self,
        scene: &mut Scene,
        find_object: impl Fn(usize) -> Option<ObjectId>,
    ) -> Result<(), throng::Error> {
        for &DriverTemplate { object_index, skeleton_object_index, joint_index, target } in &self.drivers {
            if let Some(id) = find_object(object_index)
                && let Some(skeleton) = find_object(skeleton_object_index)
            {
                scene.add_driver(id, Driver { skeleton, joint_index, target })?;
            }
        }
        Ok(())
    }

    /// Makes the sun follow the instance that has `objects`, unless another instance or the host controls it.
    pub fn attach_sun(&self, scene: &mut Scene, objects: &[ObjectId]) -> Result<(), throng::Error> {
        if let Some(sun) = self.sun
            && self.are_lights_enabled
            && scene.sun_parent().is_none()
            && scene.environment().sun.direction == sun.loaded_direction
        {
            scene.set_sun_parent(objects[sun.object_index], Vec3::NEG_Z)?;
        }
        Ok(())
    }
}
