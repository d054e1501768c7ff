//! Classifies each bin for one view: which of its parts are occluders, and whether its objects can be occluded.

use super::SceneInputs;
use super::aabb::Aabb;
use super::draw_order::{OccluderRange, can_draw_tags, is_list_pass, iter_bin_draws};
use crate::assets::{Cull, Topology};
use crate::bins::BinId;
use crate::pass::{Pass, Surfaces};
use crate::revision::Revision;
use crate::spatial::InstanceRef;
use glam::Vec3;

/// Only this many parts of a shape can be occluders, because each has one bit in a part mask.
const MAX_OCCLUDER_PARTS: usize = u32::BITS as usize;

/// An object-space box. Each field is padded to four floats, for SIMD gathers.
#[derive(Clone, Copy)]
pub(super) struct LocalBox {
    pub center: [f32; 4],
    pub half_size: [f32; 4],
}

impl LocalBox {
    pub const ZERO: Self = Self { center: [0.0; 4], half_size: [0.0; 4] };
}

impl Default for LocalBox {
    fn default() -> Self {
        Self::ZERO
    }
}

/// A box, as its center and half its size.
pub(super) struct CenteredBox {
    pub center: Vec3,
    pub half_size: Vec3,
}

/// The properties of one bin's objects, as occludees and as occluders, in one view.
#[derive(Clone, Copy, Default)]
pub(super) struct OcclusionClass {
    /// The bounds of the bin's meshes. It is zero unless `has_local_box` is true.
    pub local_box: LocalBox,
    /// Whether `local_box` encloses everything that is drawn. It does not if a skin, a morph target or a material moves
    /// vertices; only the bounding sphere does then.
    pub has_local_box: bool,
    /// Whether the objects can change the image from behind an occluder, so that they must not be culled by one.
    pub is_never_occluded: bool,
    /// One bit for each part whose front faces occlude.
    pub front_face_part_mask: u32,
    /// One bit for each part whose back faces occlude.
    pub back_face_part_mask: u32,
    /// The area of the occluding parts when they are projected along each object-space axis, in square meters.
    pub projected_areas: Vec3,
    /// The number of faces of the occluding parts. For a LOD group, it is the maximum over the levels.
    pub face_count: usize,
    /// Whether the user has marked an occluding part as an occluder, or has given it an occluder proxy.
    pub is_marked: bool,
    /// Whether the shape is one occluding part that is a prism along Y, with the height of `local_box`.
    pub is_prism: bool,
    /// Whether the bin has a draw for which [`OccluderRange::depends_on`] is true.
    affects_occluder_range: bool,
}

impl OcclusionClass {
    /// One bit for each part whose front or back faces occlude.
    pub fn occluding_part_mask(&self) -> u32 {
        self.front_face_part_mask | self.back_face_part_mask
    }
}

/// The revisions of the scene's bins at one time.
#[derive(Clone, Copy)]
struct BinRevisions {
    /// The result of `Bins::global_revision`, which increases when any bin may have changed.
    global: Revision,
    /// The result of `Bins::revision`, which also increases when a single bin changes.
    incremental: Revision,
}

/// The cached [`OcclusionClass`] of every bin, for one view.
#[derive(Default)]
pub(super) struct OcclusionClasses {
    /// The classes, indexed by bin.
    classes: Vec<OcclusionClass>,
    pub has_never_occluded: bool,
    pub has_occluders: bool,
    pub has_marked_occluders: bool,
    pub has_prisms: bool,
    occluder_range: OccluderRange,
    /// Whether `occluder_range` contains every opaque draw. Portal culling requires that, because it does not know
    /// which objects enclose a cell.
    are_all_opaque_draws_in_range: bool,
    /// The view's passes when the classes were computed.
    passes: Vec<Pass>,
    /// For each of `passes`, the revision of its override material.
    override_revisions: Vec<Option<Revision>>,
    /// The view's layer mask when the classes were computed.
    layer_mask: u32,
    /// The revisions that the classes are up to date with, or `None` before the first update.
    bin_revisions: Option<BinRevisions>,
}

impl OcclusionClasses {
    #[inline(always)]
    pub fn get(&self, bin: BinId) -> &OcclusionClass {
        &self.classes[bin.index()]
    }

    /// Computes a world-space axis-aligned box around an object whose world-space bounding sphere is `sphere`.
    #[inline]
    pub fn compute_world_box(&self, instance: InstanceRef, sphere: [f32; 4], scene: SceneInputs) -> CenteredBox {
        let class = self.get(instance.bin());
        if !class.has_local_box {
            return CenteredBox { center: Vec3::from_slice(&sphere), half_size: Vec3::splat(sphere[3]) };
        }
        let transform = scene.instances.transform(instance.gpu_slot);
        CenteredBox {
            center: transform.transform_point3(Vec3::from_slice(&class.local_box.center)),
            half_size: transform.matrix3.abs() * Vec3::from_slice(&class.local_box.half_size),
        }
    }

    /// Whether an opaque object with `layer_mask` and `tag_mask` would be drawn with its own material, and would hide
    /// everything behind it.
    pub fn is_drawn_opaque(&self, layer_mask: u32, tag_mask: u64) -> bool {
        let has_color_pass = self.passes.iter().any(|pass| {
            pass.material.is_none()
                && !pass.depth_only
                && pass.surfaces != Surfaces::Transparent
                && !is_list_pass(pass)
                && can_draw_tags(pass, tag_mask)
        });
        has_color_pass && self.are_all_opaque_draws_in_range && layer_mask & self.layer_mask != 0
    }

    /// Updates the classes for a view with `passes` and `layer_mask`. Returns whether any class may have changed.
    ///
    /// If only individual bins have changed, and none of them affects the occluder range, only those are classified.
    pub fn update(&mut self, passes: &[Pass], layer_mask: u32, scene: SceneInputs) -> bool {
        let bins = scene.bins;
        let current = BinRevisions { global: bins.global_revision(), incremental: bins.revision() };
        let override_revisions = passes.iter().map(|pass| scene.assets.materials.override_revision(pass.material));
        let is_same_view = self.layer_mask == layer_mask
            && self.passes == passes
            && override_revisions.clone().eq(self.override_revisions.iter().copied());
        // If the cache can be updated incrementally, this is the revision to start from.
        let base_revision = match self.bin_revisions.replace(current) {
            Some(cached) if is_same_view && cached.global == current.global => Some(cached.incremental),
            _ => None,
        };
        if base_revision == Some(current.incremental) {
            return false;
        }

        profiling::scope!("classify occluders");
        self.classes.resize(bins.keys.len(), OcclusionClass::default());
        let is_rebuild_needed = match base_revision {
            Some(revision) => self.classify_bins(bins.changed_since(revision), scene),
            None => true,
        };
        if is_rebuild_needed {
            self.override_revisions.clear();
            self.override_revisions.extend(override_revisions);
            self.rebuild_classes(passes, layer_mask, scene);
        }
        self.update_summary_flags();
        true
    }

    /// Recomputes the occluder range, and then classifies every bin.
    fn rebuild_classes(&mut self, passes: &[Pass], layer_mask: u32, scene: SceneInputs) {
        passes.clone_into(&mut self.passes);
        self.layer_mask = layer_mask;

        let mut draws = scene.bins.iter_live().flat_map(|(_, key)| iter_bin_draws(key, passes, layer_mask, scene));
        self.occluder_range = OccluderRange::new(draws.clone());
        self.are_all_opaque_draws_in_range = draws.all(|draw| !draw.is_opaque() || self.occluder_range.contains(&draw));

        self.classes.fill(OcclusionClass::default());
        self.classify_bins(scene.bins.iter_live().map(|(bin, _)| bin), scene);
    }

    fn update_summary_flags(&mut self) {
        self.has_never_occluded = false;
        self.has_occluders = false;
        self.has_marked_occluders = false;
        self.has_prisms = false;
        for class in &self.classes {
            self.has_never_occluded |= class.is_never_occluded;
            self.has_occluders |= class.occluding_part_mask() != 0;
            self.has_marked_occluders |= class.is_marked;
            self.has_prisms |= class.is_prism;
        }
    }

    /// Classifies `bins` against the current occluder range. Returns whether the old or new class of any of them
    /// affects that range, which may then be out of date.
    fn classify_bins(&mut self, bins: impl Iterator<Item = BinId> + Clone, scene: SceneInputs) -> bool {
        let mut affects_occluder_range = false;
        for bin in bins.clone() {
            let new_class = self.classify_bin(bin, scene);
            let old_class = std::mem::replace(&mut self.classes[bin.index()], new_class);
            affects_occluder_range |= new_class.affects_occluder_range || old_class.affects_occluder_range;
        }

        // A LOD group is tested before its level is selected, so it combines the properties of all its levels.
        for group_bin in bins {
            for level in &scene.bins.lod_levels[group_bin.index()] {
                let level_class = *self.get(level.bin);
                let group_class = &mut self.classes[group_bin.index()];
                group_class.is_never_occluded |= level_class.is_never_occluded;
                group_class.is_marked |= level_class.is_marked;
                group_class.face_count = group_class.face_count.max(level_class.face_count);
            }
        }
        affects_occluder_range
    }

    /// Computes the class of `bin` from its own draws, which do not include those of its LOD levels.
    fn classify_bin(&self, bin: BinId, scene: SceneInputs) -> OcclusionClass {
        let key = &scene.bins.keys[bin.index()];
        let meshes = &scene.assets.meshes.stored;
        let is_rigid =
            key.deformed_bounds.is_none() && key.shape.parts().all(|part| !meshes[part.mesh].layout.is_deformable());

        let mut class = OcclusionClass::default();
        if is_rigid
            && scene.bins.bounds[bin.index()].margin == 0.0
            && let Some(local_box) = compute_local_box(bin, scene)
        {
            class.local_box = local_box;
            class.has_local_box = true;
        }

        for draw in iter_bin_draws(key, &self.passes, self.layer_mask, scene) {
            let mesh = &meshes[draw.part.mesh];
            let state = draw.material.state;
            class.affects_occluder_range |= self.occluder_range.depends_on(&draw);

            // A stencil operation can run when the depth test fails. Lines and points are one pixel wide, so they
            // extend beyond their bounds.
            class.is_never_occluded |= !draw.rejects_farther_fragments()
                || state.stencil.is_some()
                || mesh.layout.topology != Topology::Triangles;

            if let Some(geometry) = &mesh.occluder
                && is_rigid
                && draw.part_index < MAX_OCCLUDER_PARTS
                && draw.is_opaque()
                && self.occluder_range.contains(&draw)
            {
                if state.cull != Cull::Front {
                    class.front_face_part_mask |= 1 << draw.part_index;
                }
                if state.cull != Cull::Back {
                    class.back_face_part_mask |= 1 << draw.part_index;
                }
                class.projected_areas += geometry.projected_areas;
                class.face_count += geometry.quads.len();
                class.is_marked |= geometry.is_marked;
                class.is_prism = geometry.is_prism
                    && class.has_local_box
                    && key.shape.parts().count() == 1
                    && scene.bins.lod_levels[bin.index()].is_empty();
            }
        }
        class
    }
}

/// Computes the bounds of the meshes of `bin`, including all LOD levels. Returns `None` if they are all empty.
fn compute_local_box(bin: BinId, scene: SceneInputs) -> Option<LocalBox> {
    let parts = scene.bins.keys[bin.index()].shape.parts();
    let mesh_bounds = parts.filter_map(|part| scene.assets.meshes.stored[part.mesh].aabb);
    let Aabb { min, max } = mesh_bounds.map(|[min, max]| Aabb { min, max }).reduce(Aabb::union)?;
    Some(LocalBox { center: min.midpoint(max).extend(0.0).into(), half_size: ((max - min) / 2.0).extend(0.0).into() })
}
