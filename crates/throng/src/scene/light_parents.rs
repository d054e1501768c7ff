//! Lights that follow an object. Each plan computes their world-space values before it culls any view.

use super::Scene;
use super::exact_poses::ExactPoses;
use crate::assets::{Light, LightId};
use crate::batch::ObjectId;
use crate::error::{Error, ResourceKind};
use glam::{Affine3, Vec3};
use rustc_hash::FxHashMap;

/// A point or spot light in the space of its parent.
pub(super) struct ChildLight {
    parent: ObjectId,
    pub local_light: Light,
}

/// The sun's direction in the space of its parent.
#[derive(Clone, Copy)]
pub(super) struct ChildSun {
    parent: ObjectId,
    local_direction: Vec3,
}

/// The lights that have a parent. An entry whose parent was removed stays until the next plan, so that removing an
/// object costs nothing extra.
#[derive(Default)]
pub(super) struct LightParents {
    pub lights: FxHashMap<LightId, ChildLight>,
    pub sun: Option<ChildSun>,
}

impl Scene {
    /// Sets or removes the parent of a light. Its position and spot direction keep their values, and become relative
    /// to the new parent. Its intensity, range and cone angles do not scale with the parent.
    ///
    /// The light is off while its parent is hidden, and is removed with it. For a light on a joint, use an empty
    /// object that is attached to the joint as the parent.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the light or `parent` is not in the scene.
    #[doc(alias = "attach_light")]
    pub fn set_light_parent(&mut self, id: LightId, parent: Option<ObjectId>) -> Result<(), Error> {
        let local_light = self.light(id)?;
        self.check_objects_exist(parent.as_slice())?;
        match parent {
            Some(parent) => _ = self.light_parents.lights.insert(id, ChildLight { parent, local_light }),
            None => _ = self.light_parents.lights.remove(&id),
        }
        self.replace_light(id, local_light)
    }

    /// Returns the parent of a light.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the light is not in the scene.
    pub fn light_parent(&self, id: LightId) -> Result<Option<ObjectId>, Error> {
        self.light(id)?;
        Ok(self.light_parents.lights.get(&id).map(|child| child.parent))
    }

    /// Returns a light as it was set. It is relative to its parent, if it has one.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the light is not in the scene.
    pub fn light(&self, id: LightId) -> Result<Light, Error> {
        let light = match self.light_parents.lights.get(&id) {
            Some(child) => self.slots.contains_key(child.parent).then_some(child.local_light),
            None => self.data.assets.lights.get(id).copied(),
        };
        light.ok_or(Error::InvalidHandle(ResourceKind::Light))
    }

    /// Makes each plan point the sun along `local_direction` in the space of `parent`. This ends when `parent` is
    /// removed, or when [`set_environment`](Self::set_environment) changes the sun's direction.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if `parent` is not in the scene.
    /// - [`Error::InvalidParameter`] if `local_direction` cannot be normalized.
    pub fn set_sun_parent(&mut self, parent: ObjectId, local_direction: Vec3) -> Result<(), Error> {
        self.check_objects_exist(&[parent])?;
        let mut local_environment = self.environment();
        local_environment.sun.direction = local_direction;
        local_environment.validate()?;
        self.light_parents.sun = Some(ChildSun { parent, local_direction });
        Ok(())
    }

    /// The object whose rotation the sun follows.
    pub fn sun_parent(&self) -> Option<ObjectId> {
        self.light_parents.sun.map(|sun| sun.parent).filter(|&parent| self.slots.contains_key(parent))
    }

    /// Moves the lights that have a parent, and removes those whose parent was removed. Transforms must have been
    /// propagated.
    pub(super) fn update_child_lights(&mut self, poses: &mut ExactPoses) {
        self.update_child_sun(poses);
        if self.light_parents.lights.is_empty() {
            return;
        }

        let mut children = std::mem::take(&mut self.light_parents.lights);
        children.retain(|&id, child| self.update_child_light(id, child, poses));
        if !children.is_empty() {
            self.light_parents.lights = children;
        }
    }

    /// Stores the world-space value of one light. Returns false if the light was removed with its parent.
    fn update_child_light(&mut self, id: LightId, child: &ChildLight, poses: &mut ExactPoses) -> bool {
        let Some(parent_slots) = self.slots.get(child.parent) else {
            self.data.assets.lights.remove(id);
            self.data.revisions.invalidate_shading();
            return false;
        };

        let mut world_light = Light { intensity: 0.0, ..child.local_light };
        if !self.data.spatial.is_hidden(parent_slots.spatial) {
            let transform: Affine3 = poses.compute_world_transform(self, child.parent);
            // The product of nested transforms can overflow.
            if transform.is_finite() {
                world_light = child.local_light.to_transformed(transform);
            }
        }

        if let Some(stored_light) = self.data.assets.lights.get_mut(id)
            && *stored_light != world_light
        {
            *stored_light = world_light;
            self.data.revisions.invalidate_shading();
        }
        true
    }

    fn update_child_sun(&mut self, poses: &mut ExactPoses) {
        let Some(sun) = self.light_parents.sun.filter(|sun| self.slots.contains_key(sun.parent)) else { return };
        let transform = poses.compute_world_transform(self, sun.parent);
        let Some(direction) = transform.transform_vector3(sun.local_direction).try_normalize() else { return };
        if self.data.assets.environment.sun.direction != direction {
            self.data.assets.environment.sun.direction = direction;
            self.data.revisions.invalidate_shading();
            self.data.revisions.invalidate_visibility();
        }
    }
}
