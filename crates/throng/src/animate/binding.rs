//! Binds objects to skeletons: the palette entries that an object uses, and the record through which shaders find them.
//!
//! An object's record in the deform data table is a list of 32-bit words:
//!
//! ```text
//! weight[n - 1] ... weight[1] weight[0] | entry[0] entry[1] ...
//!                                       ^ the offset that shaders receive
//! ```
//!
//! `weight[i]` is the weight of morph target `i`, and `entry[j]` is the palette index of joint `j` of the skin. The
//! weights are reversed so that one offset locates both lists.

use super::palette::{EntrySource, TEXELS_PER_ENTRY};
use super::skeleton::{Skeleton, SkeletonId};
use super::stored_rig::StoredRig;
use super::system::AnimationSystem;
use crate::assets::{MeshStore, Shape, Skin, StoredMesh};
use crate::batch::ObjectId;
use crate::bins::PartMask;
use crate::error::{AnimationError, CapacityKind, Error, check_range};
use crate::table::Table;
use glam::Affine3;
use std::ops::Range;

const WORDS_PER_TEXEL: usize = 4;
/// The largest absolute value of a morph weight that the application can set.
const MAX_MORPH_WEIGHT: f32 = 1e6;

/// The settings of an object that determine how it is deformed. Joint indices refer to the parent skeleton's rig.
#[derive(Clone, Copy)]
pub(crate) struct BindingInputs<'a> {
    pub skin: Option<&'a Skin>,
    /// The joint that the object's transform is relative to.
    pub attachment_joint: Option<usize>,
    /// The object's own morph weights. Missing weights are 0.
    pub morph_weights: &'a [f32],
    /// The joint whose morph weights replace `morph_weights`.
    pub morph_weights_joint: Option<usize>,
}

impl BindingInputs<'_> {
    fn requires_skeleton(&self) -> bool {
        self.skin.is_some() || self.attachment_joint.is_some() || self.morph_weights_joint.is_some()
    }

    /// The name and inverse bind matrix of each joint of the skin. It is empty without a skin.
    fn skin_joints(&self) -> &[(String, Affine3)] {
        self.skin.map_or(&[], Skin::joints)
    }
}

/// The palette entries and the deform record that one object holds. The default value holds nothing, and any other
/// must be passed to [`AnimationSystem::release_binding`].
#[derive(Default)]
pub(crate) struct ResolvedBinding {
    /// The skeleton whose pose the object depends on.
    skeleton_id: Option<SkeletonId>,
    /// The palette entries with the object's skin matrices, or with the matrix of its attachment joint.
    matrix_entries: Vec<u32>,
    /// The palette entry with the matrix of the attachment joint.
    attachment_entry: Option<u32>,
    /// The palette entries from which the morph weights are copied, twelve from each.
    morph_weight_entries: Vec<u32>,
    /// The number of morph weights of the joint from which they are copied.
    joint_weight_count: usize,
    /// For each joint of the skin up to the last one that a mesh uses, its index in the rig. It is 0 for unused joints.
    rig_joint_indices: Vec<u32>,
    /// The texels of the object's record in the deform data table.
    record_texels: Range<u32>,
    /// The largest number of morph targets in one of the object's meshes.
    morph_target_count: usize,
}

impl ResolvedBinding {
    /// The skeleton whose pose the object depends on.
    pub fn skeleton_id(&self) -> Option<SkeletonId> {
        self.skeleton_id
    }

    /// The index, in the skeleton's palette, of the matrix of the joint that the object is attached to.
    pub fn attachment_entry(&self) -> Option<u32> {
        self.attachment_entry
    }

    pub fn morph_target_count(&self) -> usize {
        self.morph_target_count
    }

    /// Returns whether the vertex shader skins or morphs the object.
    pub(super) fn is_deformed(&self) -> bool {
        self.morph_target_count > 0 || !self.rig_joint_indices.is_empty()
    }

    /// The index in the rig of a joint of the skin that one of the object's meshes uses.
    pub(super) fn rig_joint_index(&self, skin_joint_index: usize) -> usize {
        self.rig_joint_indices[skin_joint_index] as usize
    }

    /// The number of joints of the skin, up to the last one that one of the object's meshes uses.
    pub(super) fn skin_joint_count(&self) -> usize {
        self.rig_joint_indices.len()
    }

    /// The skeleton that skins the object, if at least one of its meshes is skinned.
    fn skinning_skeleton_id(&self) -> Option<SkeletonId> {
        self.skeleton_id.filter(|_| !self.rig_joint_indices.is_empty())
    }

    /// Writes `weights` to the object's record. Targets without a weight get 0, and extra weights are ignored.
    fn write_morph_weights(&self, mut weights: impl Iterator<Item = f32>, deform_table: &mut Table) {
        let first_texel = self.record_texels.start as usize;
        let texel_count = self.morph_target_count.div_ceil(WORDS_PER_TEXEL);
        let words = deform_table.units_mut(first_texel..first_texel + texel_count).as_flattened_mut();
        for word in words[..self.morph_target_count].iter_mut().rev() {
            *word = weights.next().unwrap_or(0.0).to_bits();
        }
    }

    /// Checks the joints of `inputs` against `rig`, and fills `rig_joint_indices` for `used_skin_joints`.
    fn resolve_joints(
        &mut self,
        inputs: &BindingInputs,
        used_skin_joints: &[usize],
        rig: &StoredRig,
    ) -> Result<(), AnimationError> {
        let joint_count = rig.joint_count();
        for joint_index in [inputs.attachment_joint, inputs.morph_weights_joint].into_iter().flatten() {
            if joint_index >= joint_count {
                return Err(AnimationError::JointOutOfRange { joint_index, joint_count });
            }
        }

        let mut missing_names = Vec::new();
        for &skin_joint_index in used_skin_joints {
            let (name, _) = &inputs.skin_joints()[skin_joint_index];
            match rig.find_joint(name) {
                Some(joint_index) => self.rig_joint_indices[skin_joint_index] = joint_index as u32,
                None => missing_names.push(name),
            }
        }
        if !missing_names.is_empty() {
            return Err(AnimationError::missing_joints(missing_names));
        }
        Ok(())
    }

    /// Acquires every palette entry that the object needs. For each of `used_skin_joints`, it writes the entry index
    /// to that element of `skin_entries`.
    fn acquire_palette_entries(
        &mut self,
        inputs: &BindingInputs,
        used_skin_joints: &[usize],
        rig: &mut StoredRig,
        skeleton: &mut Skeleton,
        skin_entries: &mut [u32],
    ) {
        let mut acquire_entry = |rig: &mut StoredRig, source: EntrySource| {
            let entry = skeleton.palette.acquire_entry(rig.entry_sources.acquire_source(source));
            if entry.is_new {
                skeleton.update.pose_dirty = true;
                // A reused entry still holds its previous matrix, which can put an attachment anywhere.
                let is_reused = (entry.entry_index as usize) < skeleton.palette.allocated_entry_count();
                skeleton.update.attachments_exceed_bounds |= is_reused && inputs.attachment_joint.is_some();
            }
            entry.entry_index
        };

        for &skin_joint_index in used_skin_joints {
            let (_, inverse_bind_matrix) = &inputs.skin_joints()[skin_joint_index];
            let source = EntrySource::skin_matrix(self.rig_joint_index(skin_joint_index), inverse_bind_matrix);
            let entry_index = acquire_entry(rig, source);
            skin_entries[skin_joint_index] = entry_index;
            self.matrix_entries.push(entry_index);
        }

        if let Some(joint_index) = inputs.attachment_joint {
            let entry_index = acquire_entry(rig, EntrySource::skin_matrix(joint_index, &Affine3::IDENTITY));
            self.attachment_entry = Some(entry_index);
            self.matrix_entries.push(entry_index);
        }

        if let Some(joint_index) = inputs.morph_weights_joint {
            self.joint_weight_count = rig.morph_weight_count(joint_index);
            for channel in rig.morph_weight_channels(joint_index).step_by(TEXELS_PER_ENTRY) {
                let source =
                    EntrySource::MorphWeights { joint_index: joint_index as u32, first_channel: channel as u32 };
                self.morph_weight_entries.push(acquire_entry(rig, source));
            }
            // The weights are copied to the record only after a pose, even if the entries already existed.
            skeleton.update.pose_dirty = true;
        }
    }
}

/// Copies morph weights from the palette of a skeleton that was just posed to the records of its children.
pub(crate) struct MorphWeightCopier<'a> {
    palette_table: &'a Table,
    palette_offset: u32,
    deform_table: &'a mut Table,
}

impl MorphWeightCopier<'_> {
    /// Updates the record of `binding`. It does nothing unless the object uses a joint's morph weights.
    pub fn copy_weights(&mut self, binding: &ResolvedBinding) {
        if binding.morph_weight_entries.is_empty() {
            return;
        }
        let entries = binding.morph_weight_entries.iter();
        let texels = entries.flat_map(|entry_index| self.palette_table.unit(self.palette_offset + entry_index));
        let weights = texels.flatten().map(|&bits| f32::from_bits(bits));
        binding.write_morph_weights(weights.take(binding.joint_weight_count), self.deform_table);
    }
}

impl AnimationSystem {
    /// Validates `inputs` for an object with `shape`, and acquires its palette entries and deform record.
    /// `parent_skeleton` is the object's parent, if that is a skeleton. On failure, nothing stays acquired.
    pub fn resolve_binding(
        &mut self,
        inputs: &BindingInputs,
        shape: &Shape,
        parent_skeleton: Option<SkeletonId>,
        meshes: &MeshStore,
    ) -> Result<ResolvedBinding, Error> {
        let mut binding = ResolvedBinding::default();
        let mut used_skin_joints = Vec::new();
        for part in shape.parts() {
            let stored_mesh = meshes.get(part.mesh)?;
            binding.morph_target_count = binding.morph_target_count.max(stored_mesh.mesh.targets.len());
            if inputs.skin.is_some() {
                used_skin_joints.extend(stored_mesh.deformation.joints.iter().map(|bounds| usize::from(bounds.joint)));
            }
        }
        used_skin_joints.sort_unstable();
        used_skin_joints.dedup();

        if let Some(&joint_index) = used_skin_joints.last() {
            let joint_count = inputs.skin_joints().len();
            if joint_index >= joint_count {
                return Err(AnimationError::SkinJointOutOfRange { joint_index, joint_count }.into());
            }
            binding.rig_joint_indices = vec![0; joint_index + 1];
        }
        if inputs.skin.is_some() && inputs.attachment_joint.is_some() {
            return Err(AnimationError::SkinnedAndAttached.into());
        }

        let mut record = vec![0; binding.morph_target_count + binding.rig_joint_indices.len()];
        if inputs.requires_skeleton() {
            let skeleton_id = parent_skeleton.ok_or(AnimationError::ParentNotSkeleton)?;
            let skeleton = &mut self.skeletons[skeleton_id];
            let rig = &mut self.rigs[skeleton.rig_id];
            binding.resolve_joints(inputs, &used_skin_joints, rig)?;

            let skin_entries = &mut record[binding.morph_target_count..];
            binding.acquire_palette_entries(inputs, &used_skin_joints, rig, skeleton, skin_entries);
            binding.skeleton_id = Some(skeleton_id);
            skeleton.update.bounds_dirty = true;
        }

        if let Err(error) = self.allocate_table_ranges(&mut binding, &record) {
            self.release_binding(binding);
            return Err(error);
        }
        self.set_morph_weights(&binding, inputs.morph_weights);
        Ok(binding)
    }

    /// Grows the skeleton's palette to hold the entries of `binding`, and stores `record` in the deform data table.
    fn allocate_table_ranges(&mut self, binding: &mut ResolvedBinding, record: &[u32]) -> Result<(), Error> {
        if let Some(skeleton_id) = binding.skeleton_id {
            self.skeletons[skeleton_id].palette.grow_table_range(&mut self.palettes)?;
        }

        let texel_count = record.len().div_ceil(WORDS_PER_TEXEL);
        binding.record_texels = self.deform_data.allocate(texel_count, CapacityKind::DeformTexels)?;
        let texel_range = binding.record_texels.start as usize..binding.record_texels.end as usize;
        let words = self.deform_data.table.units_mut(texel_range).as_flattened_mut();
        words[..record.len()].copy_from_slice(record);
        Ok(())
    }

    /// Releases the palette entries and the deform record of `binding`.
    pub fn release_binding(&mut self, binding: ResolvedBinding) {
        if let Some(skeleton_id) = binding.skeleton_id {
            let skeleton = &mut self.skeletons[skeleton_id];
            let sources = &mut self.rigs[skeleton.rig_id].entry_sources;
            for &entry_index in binding.matrix_entries.iter().chain(&binding.morph_weight_entries) {
                sources.release_source(skeleton.palette.release_entry(entry_index));
            }
            skeleton.update.bounds_dirty = true;
        }
        self.deform_data.free(binding.record_texels);
    }

    /// Writes `weights` to the record of `binding`. Targets without a weight get 0.
    pub fn set_morph_weights(&mut self, binding: &ResolvedBinding, weights: &[f32]) {
        binding.write_morph_weights(weights.iter().copied(), &mut self.deform_data.table);
        self.pose_revision.increment();
    }

    /// Calls `visit` for each child of a skeleton that the latest plan posed, if the child is attached to a joint or
    /// uses a joint's morph weights.
    pub fn for_each_posed_dependent(&mut self, mut visit: impl FnMut(ObjectId, &mut MorphWeightCopier)) {
        for request in &self.pose_requests {
            let skeleton = &self.skeletons[request.id];
            for &object in &skeleton.dependents {
                let mut copier = MorphWeightCopier {
                    palette_table: &self.palettes.table,
                    palette_offset: skeleton.palette.table_offset(),
                    deform_table: &mut self.deform_data.table,
                };
                visit(object, &mut copier);
            }
        }
    }

    /// Returns the parts whose triangle winding the current skin matrices of `binding` reverse. `meshes` has the mesh of
    /// each part of the object.
    pub fn find_mirrored_parts<'a>(
        &self,
        binding: &ResolvedBinding,
        meshes: impl Iterator<Item = &'a StoredMesh>,
    ) -> PartMask {
        if !binding.skinning_skeleton_id().is_some_and(|id| self.skeletons[id].can_mirror) {
            return PartMask::default();
        }
        let pose = self.drawn_pose(self.deform_offsets(binding));
        meshes.map(|mesh| pose.is_mesh_mirrored(mesh)).collect()
    }

    /// The object's row of the deform offsets table: the index of its palette's first entry, and the word offset into
    /// the deform data table. Each is 0 if the object does not use that table.
    pub fn deform_offsets(&self, binding: &ResolvedBinding) -> [u32; 2] {
        let palette_offset = binding.skinning_skeleton_id().map_or(0, |id| self.palette_offset(id));
        let record_offset = if binding.record_texels.is_empty() {
            0
        } else {
            WORDS_PER_TEXEL as u32 * binding.record_texels.start + binding.morph_target_count as u32
        };
        [palette_offset, record_offset]
    }
}

/// Checks the morph weights of an object that has `target_count` morph targets. `parameter` names them in errors.
pub(crate) fn check_morph_weights(parameter: &'static str, weights: &[f32], target_count: usize) -> Result<(), Error> {
    if weights.len() > target_count {
        return Err(AnimationError::MorphWeightCount { weight_count: weights.len(), target_count }.into());
    }
    for &weight in weights {
        check_range(parameter, weight, -MAX_MORPH_WEIGHT..=MAX_MORPH_WEIGHT)?;
    }
    Ok(())
}
