//! Skinning inputs: the joints and weights of each vertex, and the inverse bind matrices of a skin.

use crate::error::{AnimationError, Error, check_finite};
use glam::Affine3;
use std::sync::Arc;

/// The quantized weight that represents 1.
const UNIT_WEIGHT: u16 = u16::MAX;

/// The joints that influence one vertex, with their weights. A joint is an index into the object's [`Skin`].
#[doc(alias = "JointWeights")]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Influences {
    /// The joint indices, in descending order of weight. An entry whose weight is 0 has joint 0.
    pub(crate) joints: [u16; Influences::MAX],
    /// The quantized weights, whose sum is exactly [`UNIT_WEIGHT`].
    pub(crate) weights: [u16; Influences::MAX],
}

impl Influences {
    /// The maximum number of joints that influence one vertex.
    pub const MAX: usize = 8;

    /// Creates influences from pairs of a joint index and a weight.
    ///
    /// The [`MAX`](Self::MAX) largest weights are kept, normalized to a sum of 1, and quantized to 16 bits. Weights
    /// that are not positive, normal floats are ignored. If none remains, the vertex has weight 1 for joint 0.
    pub fn new(joint_weights: impl IntoIterator<Item = (u16, f32)>) -> Self {
        // This is a stable insertion sort by descending weight. The extra element receives the pair that is dropped.
        let mut sorted = [(0, 0.0); Self::MAX + 1];
        for (joint, weight) in joint_weights {
            if weight.is_normal() && weight > 0.0 {
                let index = sorted[..Self::MAX].partition_point(|&(_, other_weight)| other_weight >= weight);
                sorted[index..].rotate_right(1);
                sorted[index] = (joint, weight);
            }
        }
        let largest = &sorted[..Self::MAX];
        let weight_sum: f64 = largest.iter().map(|&(_, weight)| f64::from(weight)).sum();

        // Quantization rounds down, and the largest weight receives the remainder, so that the sum is exact.
        let mut joints = [0; Self::MAX];
        let mut weights = [0; Self::MAX];
        for (index, &(joint, weight)) in largest.iter().enumerate().skip(1) {
            weights[index] = (f64::from(weight) / weight_sum * f64::from(UNIT_WEIGHT)) as u16;
            if weights[index] > 0 {
                joints[index] = joint;
            }
        }
        let (first_joint, _) = largest[0];
        joints[0] = first_joint;
        weights[0] = UNIT_WEIGHT - weights[1..].iter().sum::<u16>();
        Self { joints, weights }
    }

    /// Iterates over the joint index and the normalized weight of each nonzero influence, largest weight first.
    pub fn iter(&self) -> impl Iterator<Item = (u16, f32)> + use<> {
        let nonzero = self.joints.into_iter().zip(self.weights).filter(|&(_, weight)| weight > 0);
        nonzero.map(|(joint, weight)| (joint, f32::from(weight) / f32::from(UNIT_WEIGHT)))
    }
}

/// The list of joints that a mesh's [`Influences`] index into. Each has a name in the rig and an inverse bind matrix.
///
/// A skin is an immutable value, and cloning it does not allocate. It is compatible with any rig that has the names of
/// all joints that the mesh uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Skin(Arc<[(String, Affine3)]>);

impl Skin {
    /// Creates a skin from pairs of a joint name and an inverse bind matrix, which maps mesh space to joint space.
    ///
    /// # Errors
    ///
    /// [`Error::Animation`] if a matrix has a component that is NaN or infinite.
    pub fn new(joints: impl IntoIterator<Item = (String, Affine3)>) -> Result<Self, Error> {
        let joints: Arc<[(String, Affine3)]> = joints.into_iter().collect();
        for (name, inverse_bind_matrix) in joints.iter() {
            check_finite("inverse_bind_matrix", &inverse_bind_matrix.to_cols_array()).map_err(|cause| {
                AnimationError::InvalidInverseBindMatrix { joint: name.clone(), cause: Box::new(cause) }
            })?;
        }
        Ok(Self(joints))
    }

    /// The name and the inverse bind matrix of each joint.
    pub fn joints(&self) -> &[(String, Affine3)] {
        &self.0
    }
}
