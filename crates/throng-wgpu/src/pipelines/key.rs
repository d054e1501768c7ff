//! The keys that, together with a material class, identify a render pipeline.

use crate::device::TableLayout;
use crate::error::{Error, PlanResource};
use crate::target::Target;
use throng::Draw;
use throng::backend::{PageInfo, PlanReader, VertexLayout};
use wgpu::TextureFormat;

pub(crate) const SHADOW_MAP_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// The color format of a pick pass, which holds the four words of `FragmentOutput::Pick`.
pub(crate) const PICK_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;

/// What a pass renders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PassKind {
    /// Shaded color. `has_shadows` is true if the view has shadow maps.
    Color { has_shadows: bool },
    /// Depth and stencil only.
    DepthOnly,
    /// One cascade of the sun's shadow map.
    ShadowMap,
    /// Flat shading in the color of the blend constant, for debug views.
    Tint,
    /// The page and row of each object, for picking.
    Pick,
}

/// The part of a pipeline's key that is the same for every draw of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PassKey {
    pub target: Target,
    pub kind: PassKind,
    /// True if the camera's far plane is at depth 0, which reverses depth comparisons and depth bias.
    pub is_reversed_z: bool,
    /// True if the camera's transform is a reflection, which flips the winding of every triangle.
    pub is_camera_mirrored: bool,
    /// True if the pass draws every object with one override material.
    pub has_override_material: bool,
    /// The layout of the skin matrix and morph tables.
    pub deform_layout: TableLayout,
}

impl PassKey {
    /// Returns the key of the passes that render shadow cascades.
    pub fn for_shadow_map(deform_layout: TableLayout) -> Self {
        Self {
            target: Target::new(None, SHADOW_MAP_FORMAT),
            kind: PassKind::ShadowMap,
            is_reversed_z: false,
            is_camera_mirrored: false,
            has_override_material: false,
            deform_layout,
        }
    }

    /// Returns the key with which a pick repeats this pass. A depth-only pass still writes only depth.
    pub fn to_pick(self) -> Self {
        let kind = if self.kind == PassKind::DepthOnly { PassKind::DepthOnly } else { PassKind::Pick };
        Self { target: Target::new(PICK_FORMAT, self.target.depth), kind, ..self }
    }

    /// Returns the key with which a debug view repeats this pass. A depth-only pass still writes only depth.
    pub fn to_tint(self) -> Self {
        let kind = if self.kind == PassKind::DepthOnly { PassKind::DepthOnly } else { PassKind::Tint };
        Self { kind, ..self }
    }
}

/// Everything that a pipeline depends on, except for the material.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PipelineKey {
    pub pass: PassKey,
    pub vertex_layout: VertexLayout,
    pub page: PageInfo,
    /// True if the objects' transforms are reflections, which flips the winding of their triangles.
    pub is_mirrored: bool,
    /// True if the instances are cross-fading between levels of detail.
    pub is_fading: bool,
}

impl PipelineKey {
    /// Returns the key of `draw`, a draw of `plan`, in a pass with the key `pass`.
    pub fn from_draw(draw: &Draw, mut pass: PassKey, plan: &PlanReader) -> Result<Self, Error> {
        let Some(page) = plan.page(draw.page) else {
            return Err(Error::MissingResource(PlanResource::Page));
        };

        // A rigid mesh does not read the deform tables, so it keeps its pipeline when their layout changes.
        if !draw.layout.is_deformable() {
            pass.deform_layout = TableLayout::Flat;
        }
        Ok(Self {
            pass,
            vertex_layout: draw.layout,
            page: page.clone(),
            is_mirrored: draw.mirrored,
            is_fading: draw.fading,
        })
    }
}
