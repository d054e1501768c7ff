//! The host's description of one view, and its validation.

use super::id::{IdOwner, ViewId};
use crate::animate::Throttle;
use crate::assets::{Limits, MaterialStore};
use crate::batch::ObjectId;
use crate::cull::{Camera, Culling, Lod, Shadows};
use crate::error::{Error, ResourceKind, check_positive, check_range};
use crate::pass::{Batching, Pass, Source};
use crate::visibility::{Culler, Cutoff};
use std::ops::Bound;
use std::sync::Arc;

/// The minimum width and height of a shadow map, in texels.
const MIN_SHADOW_MAP_SIZE: u32 = 64;
/// The exclusive upper bound of the shadow distance, in meters.
const MAX_SHADOW_DISTANCE: f32 = 1e12;

/// A camera, with the passes and the culling, LOD and shadow settings that it renders with.
///
/// Keep a view from frame to frame, because scenes and backends cache their results by its [id](Self::id). A clone has
/// a new id and shares no cache with the original.
#[derive(Clone, Debug)]
pub struct View {
    /// The position, orientation and projection.
    pub camera: Camera,
    /// The layer mask. An object is drawn only if its `layers` has a bit in common with it. Default: all bits.
    #[doc(alias = "layer_mask")]
    pub layers: u32,
    /// The passes, in draw order. Default: one pass that draws all objects.
    pub passes: Vec<Pass>,
    /// The settings for level-of-detail selection.
    pub lod: Lod,
    /// The settings for the sun's cascaded shadow maps. Default: `None`, which disables shadows.
    pub shadows: Option<Shadows>,
    /// The screen-space error that skipping a skeleton's pose update may cause. `None` updates every visible skeleton
    /// in every frame. Default: [`Throttle::default`].
    pub throttle: Option<Throttle>,
    /// The kinds of culling that do not change the image. Default: [`Culling::Auto`].
    pub culling: Culling,
    /// Distance and screen-size culling. Default: `None`.
    pub cutoff: Option<Cutoff>,
    /// The host's culling callback. Default: `None`.
    pub culler: Option<Arc<dyn Culler>>,
    /// The batching mode of the shadow maps, and of passes that set none. Default: [`Batching::Auto`].
    pub batching: Batching,
    id_owner: IdOwner,
}

impl View {
    /// Creates a view with default settings.
    pub fn new(camera: Camera) -> Self {
        Self {
            camera,
            layers: u32::MAX,
            passes: vec![Pass::default()],
            lod: Lod::default(),
            shadows: None,
            throttle: Some(Throttle::default()),
            culling: Culling::default(),
            cutoff: None,
            culler: None,
            batching: Batching::default(),
            id_owner: IdOwner::default(),
        }
    }

    /// Sets [`Throttle::height`] to the view's `height` in pixels. It does nothing if throttling is disabled.
    pub fn set_pixel_height(&mut self, height: u32) {
        if let Some(throttle) = &mut self.throttle {
            throttle.height = height.max(1);
        }
    }

    /// The id by which scenes and backends recognize the view.
    pub fn id(&self) -> ViewId {
        self.id_owner.view_id()
    }

    pub(super) fn settings(&self) -> ViewSettings {
        let Self { camera, layers, lod, shadows, throttle, culling, batching, .. } = *self;
        ViewSettings { camera, layer_mask: layers, lod, shadows, throttle, culling, batching }
    }

    /// Checks that every override material is in `materials`, and that no pass lists an object for which `is_foreign`
    /// returns true. Removed objects are allowed.
    pub(super) fn check_handles(
        &self,
        materials: &MaterialStore,
        is_foreign: impl Fn(ObjectId) -> bool,
    ) -> Result<(), Error> {
        for pass in &self.passes {
            if let Some(material) = pass.material {
                materials.get(material)?;
            }
            if let Source::List(list) = &pass.source
                && list.objects().iter().any(|&id| is_foreign(id))
            {
                return Err(Error::InvalidHandle(ResourceKind::Object));
            }
        }
        Ok(())
    }

    /// Checks that every numeric field is in range.
    pub(super) fn validate(&self, limits: &Limits) -> Result<(), Error> {
        self.camera.validate()?;
        check_positive("View::lod.bias", self.lod.bias)?;
        check_range("View::lod.hysteresis", self.lod.hysteresis, 0.0..1.0)?;

        if let Some(cutoff) = &self.cutoff {
            check_range("View::cutoff.min_height", cutoff.min_height, 0.0..)?;
            for &distance in &cutoff.distances {
                check_range("View::cutoff.distances", distance, 0.0..)?;
            }
        }
        if let Some(throttle) = self.throttle {
            check_positive("View::throttle.pixels", throttle.pixels)?;
            check_range("View::throttle.height", throttle.height, 1..)?;
        }
        if let Some(shadows) = self.shadows {
            let max_size = limits.max_texture_size.max(MIN_SHADOW_MAP_SIZE);
            let distance_range = (Bound::Excluded(0.0), Bound::Excluded(MAX_SHADOW_DISTANCE));
            check_range("View::shadows.cascades", shadows.cascades, 1..=Shadows::MAX_CASCADES)?;
            check_range("View::shadows.size", shadows.size, MIN_SHADOW_MAP_SIZE..=max_size)?;
            check_range("View::shadows.distance", shadows.distance, distance_range)?;
        }
        Ok(())
    }
}

/// A copy of the small fields of a [`View`]: all except `passes`, `cutoff` and `culler`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ViewSettings {
    pub camera: Camera,
    pub layer_mask: u32,
    pub lod: Lod,
    pub shadows: Option<Shadows>,
    pub throttle: Option<Throttle>,
    pub culling: Culling,
    pub batching: Batching,
}
