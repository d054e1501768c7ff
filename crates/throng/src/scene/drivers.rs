//! Drivers, with which clips animate the visibility and color of objects.

use super::Scene;
use super::exact_poses::ExactPoses;
use crate::assets::{Color, Value};
use crate::batch::ObjectId;
use crate::error::{AnimationError, Error};
use glam::{Affine3, Vec4};
use rustc_hash::FxHashMap;

const BASE_COLOR_PROPERTY: &str = "base_color";
/// The smallest scale at which a driven object is visible. A cross-fade switches the visibility at its midpoint.
const MIN_VISIBLE_SCALE: f32 = 0.5;

/// The attribute of an object that a [`Driver`] sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DriverTarget {
    /// The object is visible while the joint's X scale is at least 0.5. A joint inherits its parent's scale, so a
    /// parent with a scale of 0 also hides it.
    Visibility,
    /// The `base_color` property. The joint's translation is linear RGB, and its X scale is alpha.
    BaseColor,
}

/// Derives an attribute of an object from the model-space matrix of a joint, which should have no rotation.
///
/// Clips animate the joint like any other, so the attribute follows their layers, masks and cross-fades.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Driver {
    /// The skeleton that has the joint. It need not be an ancestor of the object.
    pub skeleton: ObjectId,
    /// The index of the joint in the skeleton's rig.
    pub joint_index: usize,
    /// The attribute that is set.
    pub target: DriverTarget,
}

#[derive(Clone, Copy, PartialEq)]
enum DrivenValue {
    Visibility(bool),
    BaseColor(Color),
}

impl DrivenValue {
    fn from_joint_matrix(target: DriverTarget, matrix: Affine3) -> Self {
        let scale = matrix.matrix3.x_axis.x;
        match target {
            DriverTarget::Visibility => Self::Visibility(scale >= MIN_VISIBLE_SCALE),
            // A cubic spline can overshoot its keys.
            DriverTarget::BaseColor => Self::BaseColor(matrix.translation.extend(scale).max(Vec4::ZERO).into()),
        }
    }
}

pub(super) struct DriverState {
    driver: Driver,
    /// The value that the driver set last. An unchanged value is not set again, so a paused scene stays up to date.
    last_value: Option<DrivenValue>,
}

/// The drivers of each object that has any.
pub(super) type DriverMap = FxHashMap<ObjectId, Vec<DriverState>>;

impl Scene {
    /// Gives an object a driver, which replaces any with the same target. Each plan sets the attribute if the driver's
    /// value has changed. The driver lasts until the object or the skeleton is removed.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the object or the skeleton is not in the scene.
    /// - [`AnimationError::NotSkeleton`] if `driver.skeleton` is another kind of object.
    /// - [`AnimationError::JointOutOfRange`] if the rig has no such joint.
    /// - [`Error::Property`] if the target is a property that the object does not have.
    pub fn add_driver(&mut self, id: ObjectId, driver: Driver) -> Result<(), Error> {
        self.check_objects_exist(&[id])?;
        let skeleton_node = self.object_slots(driver.skeleton)?.node;
        let rig_id = skeleton_node.and_then(|node_id| self.hierarchy[node_id].animation.as_ref()?.binding.rig);
        let joint_count = self.rig(rig_id.ok_or(AnimationError::NotSkeleton)?)?.joints.len();
        if driver.joint_index >= joint_count {
            return Err(AnimationError::JointOutOfRange { joint_index: driver.joint_index, joint_count }.into());
        }
        if driver.target == DriverTarget::BaseColor {
            self.value(id, BASE_COLOR_PROPERTY)?;
        }

        let states = self.drivers.entry(id).or_default();
        states.retain(|state| state.driver.target != driver.target);
        states.push(DriverState { driver, last_value: None });
        Ok(())
    }

    /// Removes all drivers of an object. Its attributes keep their current values.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the object is not in the scene.
    pub fn remove_drivers(&mut self, id: ObjectId) -> Result<(), Error> {
        self.check_objects_exist(&[id])?;
        self.drivers.remove(&id);
        Ok(())
    }

    /// Sets the driven attributes that have changed, and drops the drivers whose object or skeleton was removed.
    pub(super) fn apply_drivers(&mut self, poses: &mut ExactPoses) {
        if self.drivers.is_empty() {
            return;
        }
        let mut drivers = std::mem::take(&mut self.drivers);
        drivers.retain(|&id, states| {
            states.retain_mut(|state| self.slots.contains_key(id) && self.apply_driver(id, state, poses));
            !states.is_empty()
        });
        if !drivers.is_empty() {
            self.drivers = drivers;
        }
    }

    /// Applies one driver of the object `id`. Returns false if its skeleton has been removed.
    fn apply_driver(&mut self, id: ObjectId, state: &mut DriverState, poses: &mut ExactPoses) -> bool {
        let Driver { skeleton, joint_index, target } = state.driver;
        let Some(matrix) = poses.get_joint_matrix(self, skeleton, joint_index) else { return false };
        let value = DrivenValue::from_joint_matrix(target, matrix);
        if state.last_value != Some(value) {
            let result = match value {
                DrivenValue::Visibility(is_visible) => self.set_visible(id, is_visible),
                DrivenValue::BaseColor(color) => self.set_value(id, BASE_COLOR_PROPERTY, Value::Color(color)),
            };
            // The application can have given the object a property set without the property.
            state.last_value = result.is_ok().then_some(value);
        }
        true
    }
}
