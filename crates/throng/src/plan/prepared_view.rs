//! A view's settings, frusta and occlusion state. They are computed before animation, so that they can cull skeletons.

use super::scene_data::SceneData;
use super::view::{View, ViewSettings};
use crate::animate::VisibilityQuery;
use crate::assets::{Assets, Limits};
use crate::batch::ObjectId;
use crate::cull::{Cascade, Culling, Frustum, LodSelector, VisibleClusters};
use crate::draw::PassFilter;
use crate::pass::{NodeList, Pass, Source};
use crate::spatial::SpatialSlot;
use crate::visibility::{Culler, Cutoff, ViewInputs, ViewVisibility};
use glam::{Vec3, Vec4};
use std::sync::Arc;

/// The depth precision that [`Culling::All`] assumes when [`Limits::depth_bits`] is `None`.
const ASSUMED_DEPTH_BITS: u8 = 24;

/// Identifies one of the lists of draws that a view has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DrawListId {
    /// The pass with this index in [`View::passes`].
    Pass(usize),
    /// The shadow cascade with this index. Index 0 is nearest to the camera.
    Cascade(usize),
}

/// A shadow cascade, and the frustum that culls its shadow casters.
pub(super) struct PreparedCascade {
    pub cascade: Cascade,
    /// It has no near plane, because an object between the sun and the cascade still casts a shadow into it.
    frustum: Frustum,
}

/// The host's culling callback, and the revision that it reported when it was stored.
struct StoredCuller {
    callback: Arc<dyn Culler>,
    revision: u64,
}

/// A snapshot of a [`View`], with the culling volumes that are derived from it.
pub(super) struct PreparedView {
    pub settings: ViewSettings,
    pub passes: Vec<Pass>,
    pub cascades: Vec<PreparedCascade>,
    /// The results of portal traversal and occluder rasterization.
    pub visibility: ViewVisibility,
    /// The camera's frustum, expanded by `vertex_margin`.
    frustum: Frustum,
    culler: Option<StoredCuller>,
    cutoff: Option<Cutoff>,
    /// The maximum distance by which the override material of any pass moves a vertex, in meters.
    vertex_margin: f32,
    error_metric: ScreenErrorMetric,
}

impl PreparedView {
    /// Creates a placeholder. It must be filled by [`update_from_view`](Self::update_from_view) before use.
    pub fn new(view: &View) -> Self {
        Self {
            settings: view.settings(),
            passes: Vec::new(),
            cascades: Vec::new(),
            visibility: ViewVisibility::default(),
            frustum: Frustum::new(&view.camera),
            culler: None,
            cutoff: None,
            vertex_margin: 0.0,
            error_metric: ScreenErrorMetric::default(),
        }
    }

    /// Returns true if `view` has not changed since the snapshot was made.
    pub fn matches_view(&self, view: &View) -> bool {
        let has_same_culler = match (&self.culler, active_culler(view)) {
            (Some(stored), Some(current)) => {
                Arc::ptr_eq(&stored.callback, current) && stored.revision == current.revision()
            }
            (None, None) => true,
            _ => false,
        };
        has_same_culler
            && self.settings == view.settings()
            && self.passes == view.passes
            && self.cutoff.as_ref() == active_cutoff(view)
    }

    /// Copies the settings of `view`, and recomputes the frusta of the camera and the shadow cascades.
    pub fn update_from_view(&mut self, view: &View, assets: &Assets) {
        self.settings = view.settings();
        self.passes.clone_from(&view.passes);
        self.cutoff = active_cutoff(view).copied();
        self.culler =
            active_culler(view).map(|culler| StoredCuller { callback: culler.clone(), revision: culler.revision() });
        self.error_metric = ScreenErrorMetric::new(view);

        // An object's bounds include the margins of its own materials, but not those of override materials.
        let materials = &assets.materials;
        let override_materials = view.passes.iter().filter_map(|pass| materials.stored.get(pass.material?));
        let margins = override_materials.map(|stored| materials.bounds_margin(&stored.material));
        self.vertex_margin = margins.fold(0.0, f32::max);

        let plane_mask = if view.culling == Culling::Off { 0 } else { !0 };
        self.frustum = Frustum::new(&view.camera).with_planes(plane_mask);
        self.frustum.expand(self.vertex_margin);

        self.cascades.clear();
        if let Some(shadows) = view.shadows {
            for cascade_index in 0..shadows.cascades {
                let cascade = shadows.fit_cascade(cascade_index, &view.camera, assets.environment.sun.direction);
                let frustum = Frustum::new(&cascade.camera).with_planes(plane_mask & !Frustum::NEAR_PLANE_MASK);
                self.cascades.push(PreparedCascade { cascade, frustum });
            }
        }
    }

    pub fn has_cutoff(&self) -> bool {
        self.cutoff.is_some()
    }

    /// The depth precision that occlusion culling assumes for the render target. It is 0 if occlusion culling is off.
    pub fn required_depth_bits(&self, limits: &Limits) -> u8 {
        match self.settings.culling {
            Culling::All => limits.depth_bits.unwrap_or(ASSUMED_DEPTH_BITS),
            // With several passes, the host may clear depth between two of them, or skip one.
            Culling::Auto if self.passes.len() == 1 => limits.depth_bits.unwrap_or(0),
            _ => 0,
        }
    }

    /// Traverses portals and rasterizes occluders. `is_attached_to_joint` tells whether an object follows a joint.
    pub fn prepare_occlusion(
        &mut self,
        scene: &SceneData,
        lod_selector: &mut LodSelector,
        is_attached_to_joint: &dyn Fn(ObjectId) -> bool,
    ) {
        let view_inputs = ViewInputs {
            camera: &self.settings.camera,
            frustum: &self.frustum,
            depth_bits: self.required_depth_bits(&scene.limits),
            layer_mask: self.settings.layer_mask,
            passes: &self.passes,
            vertex_margin: self.vertex_margin,
            cutoff: self.cutoff.as_ref(),
            culler: self.culler.as_ref().map(|culler| &*culler.callback),
        };
        self.visibility.prepare_view(&view_inputs, scene.visibility_inputs(), lod_selector, is_attached_to_joint);
    }

    /// The ids of all draw lists: first the passes, then the shadow cascades.
    pub fn draw_list_ids(&self) -> impl Iterator<Item = DrawListId> {
        let passes = (0..self.passes.len()).map(DrawListId::Pass);
        passes.chain((0..self.cascades.len()).map(DrawListId::Cascade))
    }

    /// The filter that selects the parts of visible objects for a draw list.
    pub fn pass_filter(&self, list_id: DrawListId) -> PassFilter {
        let ViewSettings { layer_mask, batching, .. } = self.settings;
        match list_id {
            DrawListId::Pass(pass_index) => PassFilter::for_pass(&self.passes[pass_index], layer_mask, batching),
            DrawListId::Cascade(_) => PassFilter::for_shadow_map(layer_mask, batching),
        }
    }

    /// Returns true if two different draw lists can share one cull: both are passes, and either both cull the whole
    /// scene or both cull equal node lists.
    pub fn can_share_culling(&self, first: DrawListId, second: DrawListId) -> bool {
        match (first, second) {
            (DrawListId::Pass(first_index), DrawListId::Pass(second_index)) => {
                node_list(&self.passes[first_index]) == node_list(&self.passes[second_index])
            }
            _ => false,
        }
    }

    /// Replaces `visible` with the objects that pass culling for a draw list.
    pub fn cull_objects(
        &mut self,
        list_id: DrawListId,
        scene: &SceneData,
        find_slot: &impl Fn(ObjectId) -> Option<SpatialSlot>,
        visible: &mut VisibleClusters,
    ) {
        let SceneData { spatial, workers, .. } = scene;
        let layer_mask = self.settings.layer_mask;
        match list_id {
            DrawListId::Pass(pass_index) => {
                if let Some(list) = node_list(&self.passes[pass_index]) {
                    let slots = list.objects().iter().filter_map(|&object| find_slot(object));
                    visible.cull_slots(slots, spatial, &self.frustum, workers);
                } else {
                    visible.cull_scene(spatial, &self.frustum, layer_mask, workers, &mut |node_index, child_mask| {
                        self.visibility.cull_node_children(node_index, child_mask, scene.visibility_inputs())
                    });
                }
                let culler = self.culler.as_ref().map(|culler| &*culler.callback);
                let camera = &self.settings.camera;
                self.visibility.cull_objects(&mut visible.clusters, camera, culler, scene.visibility_inputs());
            }
            DrawListId::Cascade(cascade_index) => {
                // An object that the camera cannot see can still cast a visible shadow, so only the frustum culls.
                let frustum = &self.cascades[cascade_index].frustum;
                visible.cull_scene(spatial, frustum, layer_mask, workers, &mut |_, child_mask| child_mask);
            }
        }
    }
}

impl VisibilityQuery for PreparedView {
    #[inline]
    fn screen_error_scale(&self, sphere: Vec4, layer_mask: u32, casts_shadows: bool) -> Option<f32> {
        if layer_mask & self.settings.layer_mask == 0 {
            return None;
        }
        let center = sphere.truncate();
        let radius = sphere.w;

        let mut max_scale = None;
        if self.frustum.intersects_sphere(center, radius) && !self.visibility.is_sphere_culled(sphere, layer_mask) {
            max_scale = Some(self.error_metric.scale_in_view(center, radius));
        }
        // The first cascade that contains the sphere has the smallest texels.
        if casts_shadows
            && let Some(prepared) =
                self.cascades.iter().find(|prepared| prepared.frustum.intersects_sphere(center, radius))
        {
            let shadow_scale = self.error_metric.scale_in_shadow_map(&prepared.cascade);
            max_scale = Some(max_scale.map_or(shadow_scale, |view_scale| view_scale.max(shadow_scale)));
        }
        max_scale
    }
}

/// Converts a world-space displacement to a multiple of the error that [`View::throttle`] tolerates.
#[derive(Default)]
struct ScreenErrorMetric {
    camera_position: Vec3,
    camera_forward: Vec3,
    /// The error of a 1 m displacement divided by the tolerance; for a perspective camera, at a depth of 1 m. It is
    /// infinite if throttling is off.
    unit_scale: f32,
    is_orthographic: bool,
}

impl ScreenErrorMetric {
    fn new(view: &View) -> Self {
        let tolerances_per_half_height = match view.throttle {
            Some(throttle) => throttle.height as f32 / 2.0 / throttle.pixels,
            None => f32::INFINITY,
        };
        Self {
            camera_position: view.camera.position.as_vec3(),
            camera_forward: view.camera.forward(),
            unit_scale: view.camera.vertical_scale() * tolerances_per_half_height,
            is_orthographic: view.camera.is_orthographic(),
        }
    }

    /// An upper bound on the error of a 1 m displacement anywhere in a world-space sphere, divided by the tolerance.
    #[inline]
    fn scale_in_view(&self, center: Vec3, radius: f32) -> f32 {
        if self.is_orthographic || self.unit_scale.is_infinite() {
            return self.unit_scale;
        }
        let offset = center - self.camera_position;
        let depth = offset.dot(self.camera_forward);
        let min_depth = depth - radius;
        let max_axis_distance = offset.distance(self.camera_forward * depth) + radius;
        if min_depth > 0.0 {
            // Away from the optical axis, perspective magnifies by distance / depth², which exceeds 1 / depth.
            let distance = (min_depth * min_depth + max_axis_distance * max_axis_distance).sqrt();
            self.unit_scale * distance / (min_depth * min_depth)
        } else {
            f32::INFINITY
        }
    }

    /// The error of a 1 m displacement in a shadow map, divided by the tolerance there, which is one texel.
    #[inline]
    fn scale_in_shadow_map(&self, cascade: &Cascade) -> f32 {
        if self.unit_scale.is_finite() { 1.0 / cascade.texel_size } else { self.unit_scale }
    }
}

/// The node list that `pass` draws from, or `None` if it draws from the whole scene.
fn node_list(pass: &Pass) -> Option<&NodeList> {
    match &pass.source {
        Source::List(list) => Some(list),
        Source::Everything | Source::Tags(_) => None,
    }
}

/// The view's cutoff, unless [`Culling::Off`] disables it.
fn active_cutoff(view: &View) -> Option<&Cutoff> {
    view.cutoff.as_ref().filter(|_| view.culling != Culling::Off)
}

/// The view's culling callback, unless [`Culling::Off`] disables it.
fn active_culler(view: &View) -> Option<&Arc<dyn Culler>> {
    view.culler.as_ref().filter(|_| view.culling != Culling::Off)
}
