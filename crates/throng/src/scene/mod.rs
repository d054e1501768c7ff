//! The scene: the facade through which an application edits objects and assets, and plans frames.
//!
//! Each file adds the methods for one topic to [`Scene`]. They validate handles and arguments, forward to the
//! subsystems, and record what the edit invalidates.

mod animation;
mod animation_binding;
mod appearance;
mod asset_edits;
mod assets;
mod blob;
mod blob_shadows;
mod bounds;
mod culling;
mod drivers;
mod exact_poses;
mod hierarchy;
mod inspect;
mod light_parents;
mod lighting;
mod merging;
mod object;
mod objects;
mod planning;
mod propagation;
mod properties;
mod rebinding;
mod skeleton_bounds;
mod time;
mod transform_math;
mod transforms;

pub use animation_binding::AnimationBinding;
pub use blob::Blob;
pub use drivers::{Driver, DriverTarget};
pub use object::Object;

use crate::assets::Limits;
use crate::batch::{GpuSlot, ObjectId};
use crate::bins::{BinId, BinKey};
use crate::error::{Error, ResourceKind};
use crate::handle_map::HandleMap;
use crate::merge::Merger;
use crate::plan::{Planner, SceneData};
use crate::spatial::SpatialSlot;
use hierarchy::{Hierarchy, NodeId};

/// The locations of one object's data in the subsystems.
#[derive(Clone, Copy)]
struct ObjectSlots {
    spatial: SpatialSlot,
    gpu: GpuSlot,
    /// An object gets a hierarchy node when it first has a parent, a child or an animation binding.
    node: Option<NodeId>,
}

const _: () = assert!(size_of::<ObjectSlots>() == 12);

/// Temporary storage that is kept between calls, so that they do not allocate.
#[derive(Default)]
struct SceneScratch {
    /// The runs of objects that `set_transforms` is about to move.
    object_runs: Vec<transforms::ObjectRun>,
    /// The slots of the objects that `set_properties` is about to write.
    gpu_slots: Vec<GpuSlot>,
    /// The bins that `update_bin_keys` is about to move objects to.
    new_bins: Vec<BinId>,
    skeleton_bounds: skeleton_bounds::SkeletonBoundsScratch,
}

/// A set of objects, with the assets that they use.
///
/// Methods that take `impl AsRef<[ObjectId]>` accept one handle or a slice of handles. A call that fails changes
/// nothing, even if it names many objects.
pub struct Scene {
    data: SceneData,
    slots: HandleMap<ObjectId, ObjectSlots>,
    hierarchy: Hierarchy,
    planner: Planner,
    merger: Merger,
    asset_edits: asset_edits::AssetEdits,
    /// The assets that all blob shadows share. They are created with the first blob shadow.
    blob_assets: Option<blob_shadows::BlobAssets>,
    light_parents: light_parents::LightParents,
    drivers: drivers::DriverMap,
    scratch: SceneScratch,
}

impl AsRef<[ObjectId]> for ObjectId {
    fn as_ref(&self) -> &[ObjectId] {
        std::slice::from_ref(self)
    }
}

impl Scene {
    /// Creates an empty scene whose data is laid out for a device with `limits`.
    pub fn new(limits: Limits) -> Self {
        Self {
            data: SceneData::new(limits),
            slots: HandleMap::default(),
            hierarchy: Hierarchy::default(),
            planner: Planner::default(),
            merger: Merger::new(),
            asset_edits: asset_edits::AssetEdits::default(),
            blob_assets: None,
            light_parents: light_parents::LightParents::default(),
            drivers: drivers::DriverMap::default(),
            scratch: SceneScratch::default(),
        }
    }

    /// The device limits for which the scene's data is laid out.
    pub fn limits(&self) -> Limits {
        self.data.limits
    }

    #[inline(always)]
    fn object_slots(&self, id: ObjectId) -> Result<ObjectSlots, Error> {
        match self.slots.get(id) {
            Some(slots) => Ok(*slots),
            None => Err(Error::InvalidHandle(ResourceKind::Object)),
        }
    }

    /// The key of an object's bin, which holds its shape and its draw settings.
    fn bin_key(&self, id: ObjectId) -> Result<&BinKey, Error> {
        let bin = self.data.spatial.bin_of(self.object_slots(id)?.spatial);
        Ok(&self.data.bins.keys[bin.index()])
    }

    #[inline]
    fn check_objects_exist(&self, ids: &[ObjectId]) -> Result<(), Error> {
        if ids.iter().all(|&id| self.slots.contains_key(id)) {
            Ok(())
        } else {
            Err(Error::InvalidHandle(ResourceKind::Object))
        }
    }

    /// Returns the hierarchy node of an existing object, and creates it if there is none.
    fn ensure_node(&mut self, id: ObjectId) -> NodeId {
        let ObjectSlots { spatial, gpu, node } = &mut self.slots[id];
        *node.get_or_insert_with(|| {
            let transform = *self.data.instances.transform(*gpu);
            let is_hidden = self.data.spatial.is_hidden(*spatial);
            self.hierarchy.add_node(id, transform, is_hidden)
        })
    }

    /// Makes every view cull again and rebuild the draws of every bin.
    fn invalidate_all_draws(&mut self) {
        self.data.bins.invalidate_all();
        self.data.revisions.invalidate_visibility();
    }
}

/// Checks that a bulk edit has exactly one of `values` for each of `ids`.
fn check_value_count<T>(ids: &[ObjectId], values: &[T]) -> Result<(), Error> {
    if ids.len() != values.len() {
        return Err(Error::LengthMismatch { object_count: ids.len(), value_count: values.len() });
    }
    Ok(())
}
