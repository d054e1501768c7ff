//! Reads `skins`, and binds each node to the rig.

use super::joint_map::JointMap;
use super::reader::Reader;
use super::transform::convert_matrix;
use crate::animation::{NodeBinding, SkinBinding};
use crate::error::ErrorKind;
use crate::tree::Renderable;
use std::sync::Arc;
use throng::Skin;
use throng::glam::Affine3;

impl Reader<'_> {
    /// Returns the joint, skin and morph weights of the node at `node_index`, whose mesh is `renderable`.
    pub fn read_node_binding(
        &self,
        node_index: usize,
        renderable: &Renderable,
        joint_map: &JointMap,
    ) -> Result<NodeBinding, ErrorKind> {
        let node = &self.root.nodes[node_index];
        let info = &joint_map.node_infos[node_index];

        let mut skin = None;
        let last_joints = renderable.parts().filter_map(|part| part.geometry.joint_bounds.last());
        if let Some(skin_index) = self.root.find_skin_index(node)
            && let Some(max_joint_index) = last_joints.map(|joint| joint.joint_index).max()
        {
            let length = self.root.skins[skin_index].joints.len();
            if max_joint_index >= length {
                return Err(ErrorKind::IndexOutOfRange {
                    list: format!("skins[{skin_index}].joints"),
                    index: max_joint_index,
                    length,
                });
            }
            skin = Some(self.cache.skins.get_or_compute(skin_index, || self.read_skin(skin_index, joint_map))?);
        }

        // The count can differ from that of the file, because empty primitives have been dropped.
        let target_count = renderable.morph_target_count();
        let mut morph_weights = self.read_morph_weights(node)?;
        morph_weights.truncate(target_count);

        Ok(NodeBinding {
            joint_index: info.joint_index.filter(|_| info.can_move),
            is_character: info.follows_skin_joint || skin.is_some(),
            skin,
            morph_weights: (target_count > 0).then(|| morph_weights.into()),
            has_animated_weights: info.has_animated_weights && info.is_required_joint && target_count > 0,
            has_animated_visibility: info.has_animated_visibility,
            visibility_joint_index: info.visibility_joint_index,
            ..NodeBinding::default()
        })
    }

    fn read_skin(&self, skin_index: usize, joint_map: &JointMap) -> Result<Arc<SkinBinding>, ErrorKind> {
        let inverse_bind_matrices = self.read_inverse_bind_matrices(skin_index)?;
        let joint_nodes = self.root.skins[skin_index].joints.iter();
        let joint_indices = joint_nodes.filter_map(|&node_index| joint_map.node_infos[node_index].joint_index);

        let rig_joints = &joint_map.rig.joints;
        let joint_sizes = joint_indices.clone().map(|index| 2 * size_of::<Affine3>() + rig_joints[index].name.len());
        self.source.budget.reserve_bytes(joint_sizes.sum())?;

        let mut skin_joints = Vec::new();
        let mut rest_skin_matrices = Vec::new();
        for (joint_index, inverse_bind_matrix) in joint_indices.zip(inverse_bind_matrices) {
            skin_joints.push((rig_joints[joint_index].name.clone(), inverse_bind_matrix));
            rest_skin_matrices.push(joint_map.rest_matrices[joint_index] * inverse_bind_matrix);
        }
        Ok(Arc::new(SkinBinding { skin: Skin::new(skin_joints)?, rest_skin_matrices }))
    }

    /// Returns one matrix for each joint of a skin. Without an accessor, all are the identity.
    fn read_inverse_bind_matrices(&self, skin_index: usize) -> Result<Vec<Affine3>, ErrorKind> {
        let skin = &self.root.skins[skin_index];
        let joint_count = skin.joints.len();
        let Some(accessor_index) = skin.inverse_bind_matrices else { return Ok(vec![Affine3::IDENTITY; joint_count]) };

        let matrix_count = self.get_accessor(accessor_index)?.element_count;
        if matrix_count < joint_count {
            let parameter = format!("the inverse bind matrix count of skins[{skin_index}]");
            return Err(ErrorKind::invalid_value(parameter, matrix_count, format!("at least {joint_count}")));
        }
        self.read_selected_elements(Some(accessor_index), matrix_count, 0..joint_count, convert_matrix)
    }
}
