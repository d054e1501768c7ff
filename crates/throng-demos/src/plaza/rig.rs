//! The avatars' rig. An avatar stands on the origin and faces +Z, so +X is on its left. Lengths are in meters.

use throng::glam::{Affine3, Quat, Vec3, vec3};
use throng::{Joint, Rig, Transform};

// These are indices into the rig's joints.
pub const HIPS: usize = 1;
pub const SPINE: usize = 2;
pub const CHEST: usize = 3;
pub const NECK: usize = 4;
/// The head joint also has the morph weights of the face: closed eyes, and an open mouth.
pub const HEAD: usize = 5;
pub const JOINT_COUNT: usize = 20;

pub const UPPER_ARM_LENGTH: f32 = 0.145;
pub const FOREARM_LENGTH: f32 = 0.135;
/// The length of the thigh, and of the shin.
pub const LEG_BONE_LENGTH: f32 = 0.2;
pub const ANKLE_HEIGHT: f32 = 0.08;

/// The joint indices of the left or the right side of the body.
#[derive(Clone, Copy)]
pub struct Side {
    /// The sign of the side's X coordinates.
    pub sign: f32,
    /// The prefix of the joints' names.
    name: &'static str,
    pub clavicle: usize,
    pub upper_arm: usize,
    pub forearm: usize,
    pub hand: usize,
    pub thigh: usize,
    pub shin: usize,
    pub foot: usize,
}

pub const LEFT: Side =
    Side { sign: 1.0, name: "left", clavicle: 6, upper_arm: 7, forearm: 8, hand: 9, thigh: 10, shin: 11, foot: 12 };
pub const RIGHT: Side = Side {
    sign: -1.0,
    name: "right",
    clavicle: 13,
    upper_arm: 14,
    forearm: 15,
    hand: 16,
    thigh: 17,
    shin: 18,
    foot: 19,
};
pub const SIDES: [Side; 2] = [LEFT, RIGHT];

impl Side {
    /// Returns the model-space frame at the shoulder in the bind pose. The arm extends along its -Y axis.
    pub fn shoulder_frame(self) -> Affine3 {
        Affine3::from_rotation_translation(Quat::from_rotation_z(0.42 * self.sign), vec3(0.125 * self.sign, 0.79, 0.0))
    }

    /// Returns the model-space frame at the hip in the bind pose. The leg extends along its -Y axis.
    pub fn hip_frame(self) -> Affine3 {
        Affine3::from_translation(vec3(0.072 * self.sign, ANKLE_HEIGHT + 2.0 * LEG_BONE_LENGTH, 0.0))
    }
}

/// Builds the rig. Its rest pose, which is also the bind pose, has no rotations or scales.
pub fn build_rig() -> Rig {
    let mut joints = Vec::new();
    let mut add_joint = |name: String, parent: Option<usize>, position: Vec3| {
        let parent_position = parent.map_or(Vec3::ZERO, |parent| rest_position(&joints, parent));
        joints.push(Joint::new(name, parent, Transform::at(position - parent_position)));
    };

    let central_chain =
        [("root", 0.0), ("hips", 0.52), ("spine", 0.6), ("chest", 0.71), ("neck", 0.86), ("head", 0.92)];
    for (index, (name, y)) in central_chain.into_iter().enumerate() {
        add_joint(name.into(), index.checked_sub(1), Vec3::Y * y);
    }

    for side in SIDES {
        let shoulder = side.shoulder_frame();
        let hip = side.hip_frame();
        for (name, parent, frame, distance) in [
            ("clavicle", CHEST, Affine3::from_translation(shoulder.translation * vec3(0.3, 1.0, 1.0)), 0.0),
            ("upper_arm", side.clavicle, shoulder, 0.0),
            ("forearm", side.upper_arm, shoulder, UPPER_ARM_LENGTH),
            ("hand", side.forearm, shoulder, UPPER_ARM_LENGTH + FOREARM_LENGTH),
            ("thigh", HIPS, hip, 0.0),
            ("shin", side.thigh, hip, LEG_BONE_LENGTH),
            ("foot", side.shin, hip, 2.0 * LEG_BONE_LENGTH),
        ] {
            add_joint(format!("{}_{name}", side.name), Some(parent), frame.transform_point3(Vec3::NEG_Y * distance));
        }
    }

    joints[HEAD].weights = vec![0.0; 2];
    Rig { joints }
}

/// Returns `joint_index`, followed by its ancestors up to the root.
pub fn path_to_root(joints: &[Joint], joint_index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(joint_index), |&index| joints[index].parent)
}

/// Returns the model-space position of a joint in the rest pose.
pub fn rest_position(joints: &[Joint], joint_index: usize) -> Vec3 {
    path_to_root(joints, joint_index).map(|index| joints[index].rest.translation).sum()
}
