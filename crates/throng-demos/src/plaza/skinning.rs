//! Computes skin weights for the avatars' meshes.

use super::rig::{
    self, CHEST, FOREARM_LENGTH, HEAD, HIPS, LEFT, LEG_BONE_LENGTH, NECK, RIGHT, SPINE, Side, UPPER_ARM_LENGTH,
};
use crate::math::smoothstep;
use crate::mesh_builder::MeshBuilder;
use throng::glam::{Affine3, Vec3};
use throng::{Error, Influences, Mesh, Rig, Skin};

/// Influences with at most this weight are dropped.
const MIN_WEIGHT: f32 = 1e-3;

/// Selects the joints that deform a piece of a mesh.
#[derive(Clone, Copy)]
pub enum Limb {
    Torso,
    Head,
    Arm(Side),
    Leg(Side),
    Skirt,
}

/// Geometry in the bind pose, and the limb that deforms it.
#[derive(Clone)]
pub struct LimbMesh {
    pub limb: Limb,
    pub mesh: MeshBuilder,
}

/// The range along a limb in which the weight moves from the preceding joints to `joint_index`.
struct BlendZone {
    joint_index: usize,
    center: f32,
    half_width: f32,
}

impl BlendZone {
    fn new(joint_index: usize, center: f32, half_width: f32) -> Self {
        Self { joint_index, center, half_width }
    }
}

/// Returns the joint indices and the weights at `distance` along a chain that starts with `first_joint`.
fn compute_chain_weights(first_joint: usize, distance: f32, zones: &[BlendZone]) -> Vec<(usize, f32)> {
    let mut weights = vec![(first_joint, 1.0)];
    for zone in zones {
        let fraction = smoothstep(zone.center - zone.half_width, zone.center + zone.half_width, distance);
        for (_, weight) in &mut weights {
            *weight *= 1.0 - fraction;
        }
        weights.push((zone.joint_index, fraction));
    }
    weights
}

impl Limb {
    /// Returns the joint indices and the weights of a vertex. They depend only on `position`, so adjacent parts stay
    /// joined at their seams, and clothes stay outside the body.
    fn compute_weights(self, position: Vec3) -> Vec<(usize, f32)> {
        let distance_along = |limb_frame: Affine3| -limb_frame.inverse().transform_point3(position).y;
        match self {
            Self::Head => vec![(HEAD, 1.0)],
            Self::Torso => {
                let zones = [
                    BlendZone::new(SPINE, 0.6, 0.06),
                    BlendZone::new(CHEST, 0.71, 0.06),
                    BlendZone::new(NECK, 0.87, 0.03),
                    BlendZone::new(HEAD, 0.92, 0.03),
                ];
                compute_chain_weights(HIPS, position.y, &zones)
            }
            Self::Arm(side) => {
                let zones = [
                    BlendZone::new(side.upper_arm, -0.04, 0.04),
                    BlendZone::new(side.forearm, UPPER_ARM_LENGTH, 0.05),
                    BlendZone::new(side.hand, UPPER_ARM_LENGTH + FOREARM_LENGTH, 0.025),
                ];
                compute_chain_weights(side.clavicle, distance_along(side.shoulder_frame()), &zones)
            }
            Self::Leg(side) => {
                let zones = [
                    BlendZone::new(side.thigh, 0.0, 0.05),
                    BlendZone::new(side.shin, LEG_BONE_LENGTH, 0.06),
                    BlendZone::new(side.foot, 0.36, 0.025),
                ];
                compute_chain_weights(HIPS, distance_along(side.hip_frame()), &zones)
            }
            Self::Skirt => {
                let leg_weight = 0.75 * smoothstep(0.52, 0.33, position.y);
                let left_fraction = smoothstep(-0.1, 0.1, position.x);
                vec![
                    (HIPS, 1.0 - leg_weight),
                    (LEFT.thigh, leg_weight * left_fraction),
                    (RIGHT.thigh, leg_weight * (1.0 - left_fraction)),
                ]
            }
        }
    }
}

/// Appends `joint_index` and its ancestors to `skin_joints` if they are missing, and returns its index in that list.
fn insert_skin_joint(skin_joints: &mut Vec<usize>, rig: &Rig, joint_index: usize) -> u16 {
    let skin_index = skin_joints.iter().position(|&index| index == joint_index).unwrap_or(skin_joints.len());
    for index in rig::path_to_root(&rig.joints, joint_index) {
        if !skin_joints.contains(&index) {
            skin_joints.push(index);
        }
    }
    skin_index as u16
}

/// Combines `pieces` into one skinned mesh. Like an exporter, it gives the mesh a separate skin, which lists the joints
/// that the mesh uses and their ancestors in order of first use.
pub fn build_skinned_mesh(rig: &Rig, pieces: Vec<LimbMesh>) -> Result<(Mesh, Skin), Error> {
    let mut combined = Mesh::default();
    let mut skin_joints = Vec::new();
    for piece in pieces {
        let Mesh { vertices, indices, .. } = piece.mesh.into();
        let base_vertex = combined.vertices.positions.len() as u32;
        combined.indices.extend(indices.iter().map(|index| index + base_vertex));
        for &position in &vertices.positions {
            let weights = piece.limb.compute_weights(position).into_iter().filter(|&(_, weight)| weight > MIN_WEIGHT);
            let influences =
                weights.map(|(joint_index, weight)| (insert_skin_joint(&mut skin_joints, rig, joint_index), weight));
            combined.vertices.influences.push(Influences::new(influences));
        }
        combined.vertices.positions.extend(vertices.positions);
        combined.vertices.normals.extend(vertices.normals);
        combined.vertices.colors.extend(vertices.colors);
    }

    let inverse_binds = skin_joints.into_iter().map(|index| {
        (rig.joints[index].name.clone(), Affine3::from_translation(-rig::rest_position(&rig.joints, index)))
    });
    Ok((combined, Skin::new(inverse_binds)?))
}
