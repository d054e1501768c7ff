//! The result of binding a material to a program: the source of every input, and the size of the batches it can draw.

use super::host_inputs::Scope;
use super::view_uniforms::{ViewVector, WorldOrigin};
use crate::diagnostics::Reason;
use crate::program::Program;
use crate::resources::TextureUnitBinding;
use std::rc::Rc;
use throng::backend::PageId;
use throng::{MaterialId, RenderState};
use throng_glsl::Role;

/// The number of `vec4` elements that one joint occupies in `kzMatrixPalette`.
pub(crate) const VECTORS_PER_JOINT: usize = 3;

/// The properties of a draw, other than its material, that select a variant of the built-in shader.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct DrawFeatures {
    /// True if the vertices have joint weights.
    pub is_skinned: bool,
    /// True if the objects are cross-fading between two levels of detail.
    pub is_fading: bool,
    /// True if the scene's environment has fog.
    pub has_fog: bool,
}

/// Identifies a [`MaterialBinding`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BindingKey {
    pub material: MaterialId,
    /// The page of the objects. Its property set determines which uniforms have per-object values.
    pub page: PageId,
    pub features: DrawFeatures,
    /// True if `material` is the override material of a pass.
    pub is_override: bool,
    /// True if the binding is for merged draws.
    pub is_merged: bool,
}

/// Where a uniform gets its value.
pub(crate) enum UniformSource {
    /// A matrix that is computed from the camera and, if the role is per-object, from the object's transform.
    Matrix(Role),
    /// A property of the object, at this offset in its row of the property table.
    Property { word_offset: usize },
    /// The state of the object's LOD cross-fade, for `throngFade`.
    LodFade,
    /// The object's skin matrices, for `kzMatrixPalette`.
    SkinPalette,
    /// The view's point and spot lights, for `throngLights`.
    Lights,
    /// A vector that is computed from the camera or the environment.
    ViewVector(ViewVector),
    /// The value from `Renderer::set_uniform`. It is read at recording time, so a new value needs no new binding.
    Host(Scope),
    /// The components of `GL_VIEWPORT` from `first_component` on. They are queried at replay time.
    Viewport { first_component: usize },
    /// A value that is fixed for the lifetime of the binding. Components past the end of the vector are zero.
    Constant(Vec<u32>),
}

/// A uniform of the program, and the source of its value.
pub(crate) struct UniformBinding {
    /// An index into the uniforms of the program's reflection.
    pub uniform_index: usize,
    pub source: UniformSource,
}

/// The buffer for a uniform block other than the batch block, `DynamicBatchUBO`.
#[derive(Clone, Copy)]
pub(crate) struct BlockBinding {
    pub binding_index: u32,
    pub buffer: glow::Buffer,
}

/// Everything that is needed to draw one material with one program.
pub(crate) struct MaterialBinding {
    pub material: MaterialId,
    pub program: Rc<Program>,
    pub render_state: RenderState,
    pub world_origin: WorldOrigin,
    /// The uniforms that are set once for all consecutive draws of the material.
    pub per_material_uniforms: Vec<UniformBinding>,
    /// The uniforms that are set for each batch or unbatched object. These include all members of the batch block,
    /// because each batch has its own copy of the block.
    pub per_object_uniforms: Vec<UniformBinding>,
    /// The textures, indexed by texture unit.
    pub textures: Vec<TextureUnitBinding>,
    pub blocks: Vec<BlockBinding>,
    /// The maximum number of slots in a merged batch that the program can draw. The objects of a larger batch are
    /// drawn one at a time.
    pub max_batch_size: usize,
    /// The reason why the program cannot draw a full batch, or `None` if it can.
    pub capacity_diagnostic: Option<Reason>,
    /// The diagnostics that apply to every draw with this binding.
    pub diagnostics: Vec<Reason>,
    /// The number of joints that `kzMatrixPalette` holds, or 0 if the program does not read it.
    pub max_joint_count: usize,
    /// True if the program reads `throngFade`, and so can dither a LOD cross-fade.
    pub supports_lod_fade: bool,
}

impl MaterialBinding {
    /// Returns the binding with a capacity of 0, so that every merged draw is split and reports `reason`.
    pub(super) fn without_batching(self, reason: Reason) -> Self {
        Self { max_batch_size: 0, capacity_diagnostic: Some(reason), ..self }
    }
}
