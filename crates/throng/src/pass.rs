//! The host's description of a render pass: which objects it draws, with which material and batching mode.

use crate::assets::{MaterialId, RenderState};
use crate::batch::ObjectId;
use std::sync::Arc;

/// How a view or a pass combines objects into draws. Every mode produces the same image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Batching {
    /// Chooses between instancing and merging for each mesh, by a cost model.
    #[default]
    Auto,
    /// Uses one instanced draw for each mesh and material, and merges nothing.
    Instancing,
    /// Merges every mesh that can be merged, except those of objects with [`Merging::Off`](crate::Merging::Off).
    Merging,
    /// Uses one draw for each part of each object. This is a baseline for measurements.
    Off,
}

/// Selects objects by their tag masks. The default selects all objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TagFilter {
    /// An object must have at least one of these tag bits. A value of 0 imposes no requirement.
    pub include: u64,
    /// An object must have none of these tag bits.
    pub exclude: u64,
}

impl TagFilter {
    /// Returns true if the filter selects an object with `tag_mask`.
    pub fn matches(&self, tag_mask: u64) -> bool {
        (self.include == 0 || tag_mask & self.include != 0) && tag_mask & self.exclude == 0
    }
}

/// An explicit list of objects for a pass to draw. Objects that have been removed from the scene are skipped.
///
/// Cloning a list does not copy it. The passes of a view that have equal lists share one cull and one set of instance
/// ids.
#[derive(Clone, Debug)]
pub struct NodeList(Arc<[ObjectId]>);

impl NodeList {
    /// Creates a list of `objects`. Their children are not included.
    pub fn new(objects: impl IntoIterator<Item = ObjectId>) -> Self {
        Self(objects.into_iter().collect())
    }

    /// The objects in the list.
    pub fn objects(&self) -> &[ObjectId] {
        &self.0
    }
}

impl PartialEq for NodeList {
    fn eq(&self, other: &Self) -> bool {
        // Lists are compared in every frame and are usually clones, so the pointers are compared first.
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

/// The objects that a pass draws. The view's layer mask and culling apply to every source.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(alias = "ObjectSource")]
pub enum Source {
    /// All objects in the scene.
    #[default]
    Everything,
    /// The objects that the filter selects.
    Tags(TagFilter),
    /// The objects in the list.
    List(NodeList),
}

/// The parts that a pass draws. A part is classified by its own material, even if the pass overrides that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Surfaces {
    /// Both opaque and transparent parts.
    #[default]
    All,
    /// The parts whose material is not blended.
    Opaque,
    /// The parts whose material is blended.
    Transparent,
}

impl Surfaces {
    /// Returns true if a part whose own material has `state` is drawn.
    pub fn includes(self, state: &RenderState) -> bool {
        match self {
            Self::All => true,
            Self::Opaque => !state.is_transparent(),
            Self::Transparent => state.is_transparent(),
        }
    }
}

/// One list of draws in a view. The default draws all objects with their own materials.
///
/// ```
/// # use throng::*;
/// # let mut scene = Scene::new(Limits::default());
/// # let outline = scene.add_material(Material::unlit(Color::BLACK))?;
/// const SELECTED: u64 = 1;
/// let mut view = View::new(Camera::perspective(1.0, 1.0));
/// view.passes.push(Pass::tagged(SELECTED).material(outline));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pass {
    /// The objects to draw.
    pub source: Source,
    /// Selects the opaque parts of those objects, the transparent parts, or both.
    pub surfaces: Surfaces,
    /// The override material, which replaces the material of every part. Default: `None`.
    pub material: Option<MaterialId>,
    /// If true, the pass writes depth but no color, and skips materials that write no depth, as in a depth pre-pass.
    pub depth_only: bool,
    /// The batching mode. Default: `None`, which uses [`View::batching`](crate::View::batching).
    pub batching: Option<Batching>,
}

impl Pass {
    /// Creates a pass that draws the objects which have at least one of the bits in `tag_mask`.
    pub fn tagged(tag_mask: u64) -> Self {
        Self { source: Source::Tags(TagFilter { include: tag_mask, exclude: 0 }), ..Self::default() }
    }

    /// Creates a pass that draws the objects in `list`.
    pub fn listed(list: &NodeList) -> Self {
        Self { source: Source::List(list.clone()), ..Self::default() }
    }

    /// Returns the pass with `material` as its override material.
    #[doc(alias = "with_material")]
    pub fn material(self, material: MaterialId) -> Self {
        Self { material: Some(material), ..self }
    }
}
