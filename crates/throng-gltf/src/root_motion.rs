//! Finds the joint that carries a character through a clip.

use std::cmp::Reverse;
use std::collections::HashMap;
use throng::glam::{Affine3, Vec3};
use throng::{Clip, Interpolation, Keys, Rig, Track};

/// A joint that moves by less than this fraction of the largest displacement in the clip counts as stationary.
const MIN_RELATIVE_DISPLACEMENT: f32 = 0.01;
/// The root motion joint has at least this fraction of the largest subtree's joints. This excludes IK targets.
const MIN_RELATIVE_SUBTREE_SIZE: f32 = 1.0 / 3.0;

/// Returns the name of the joint with the most descendants among those that `clip` translates: a root bone if that
/// moves, or else the hips. Returns `None` if only limbs or IK targets move.
pub(crate) fn find_root_motion_joint<'a>(rig: &'a Rig, clip: &Clip) -> Option<&'a str> {
    let displacements = compute_joint_displacements(rig, clip);
    let min_displacement = MIN_RELATIVE_DISPLACEMENT * displacements.iter().copied().fold(0.0, f32::max);

    let mut subtree_sizes = vec![1_usize; rig.joints.len()];
    for (joint_index, joint) in rig.joints.iter().enumerate().rev() {
        if let Some(parent_index) = joint.parent {
            subtree_sizes[parent_index] += subtree_sizes[joint_index];
        }
    }

    let moving_joints = (0..rig.joints.len()).filter(|&joint_index| displacements[joint_index] > min_displacement);
    let joint_index = moving_joints.min_by_key(|&joint_index| Reverse(subtree_sizes[joint_index]))?;
    let min_subtree_size = MIN_RELATIVE_SUBTREE_SIZE * *subtree_sizes.iter().max()? as f32;
    (subtree_sizes[joint_index] as f32 >= min_subtree_size).then(|| rig.joints[joint_index].name.as_str())
}

/// Returns, for each joint, the largest model-space distance of a translation key from the first one.
fn compute_joint_displacements(rig: &Rig, clip: &Clip) -> Vec<f32> {
    let translation_tracks = clip.tracks.iter().filter(|track| matches!(track.keys, Keys::Translations(_)));
    let tracks_by_joint: HashMap<&str, &Track> =
        translation_tracks.map(|track| (track.joint.as_str(), track)).collect();

    let mut rest_matrices: Vec<Affine3> = Vec::with_capacity(rig.joints.len());
    let mut displacements = Vec::with_capacity(rig.joints.len());
    for joint in &rig.joints {
        let parent_matrix = joint.parent.map_or(Affine3::IDENTITY, |parent_index| rest_matrices[parent_index]);
        rest_matrices.push(parent_matrix * Affine3::from(joint.rest));

        let keys = tracks_by_joint.get(joint.name.as_str()).map_or_else(Vec::new, |track| collect_translations(track));
        let distances = keys.iter().map(|&key| parent_matrix.transform_vector3(key - keys[0]).length());
        displacements.push(distances.fold(0.0, f32::max));
    }
    displacements
}

/// Returns the translation at each key of `track`, without tangents.
fn collect_translations(track: &Track) -> Vec<Vec3> {
    match &track.keys {
        Keys::Translations(values) if track.interpolation == Interpolation::Cubic => {
            values.iter().skip(1).step_by(3).copied().collect()
        }
        Keys::Translations(values) => values.clone(),
        _ => Vec::new(),
    }
}
