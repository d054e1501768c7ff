//! The errors that a scene returns.

mod animation;
mod mesh;
mod parameter;
mod property;
mod texture;

pub use animation::{AnimationError, TrackError};
pub use mesh::{MeshAttribute, MeshError};
pub use parameter::{Constraint, InvalidParameter};
pub(crate) use parameter::{check_components, check_finite, check_positive, check_range};
pub use property::PropertyError;
pub use texture::TextureError;

use std::fmt;

/// The reason why a scene rejected a call. A call that fails leaves the scene unchanged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A handle does not refer to a resource of this scene.
    #[error("invalid {0} handle: the {0} was removed, or belongs to another scene")]
    InvalidHandle(ResourceKind),
    /// A resource cannot be removed, because another resource refers to it.
    #[error("cannot remove the {kind}: at least one {user} uses it")]
    InUse {
        /// The kind of the resource that the call tried to remove.
        kind: ResourceKind,
        /// The kind of the resource that refers to it.
        user: ResourceKind,
    },
    /// A transform has a component that is not finite, or whose magnitude exceeds 1e18.
    #[error("transform {index} has the component {value:?}; expected -1e18..=1e18")]
    InvalidTransform {
        /// The index of the transform or object in the call's input. It is 0 if the call takes one transform.
        index: usize,
        /// The first component that is out of range.
        value: f32,
    },
    /// A bulk edit did not receive exactly one value for each object.
    #[error("the call has {value_count} values; expected {object_count}, one for each object")]
    LengthMismatch {
        /// The number of object handles in the call.
        object_count: usize,
        /// The number of values in the call.
        value_count: usize,
    },
    /// A part index is not less than the number of parts in the object's shape.
    #[error("part index {part_index} is out of range; the object's part count is {part_count}")]
    PartOutOfRange {
        /// The index that the call received.
        part_index: usize,
        /// The number of parts in the object's shape.
        part_count: usize,
    },
    /// The new parent is the object itself or one of its descendants.
    #[error("an object cannot be its own ancestor")]
    ParentCycle,
    /// A LOD group has no levels, or more than 16. The field is the number of levels.
    #[error("the LOD group has {0} levels; expected 1..=16")]
    LodCount(usize),
    /// A level of a LOD group is itself a LOD group. The field is the index of the level.
    #[error("level {0} of a LOD group is itself a LOD group")]
    NestedLod(usize),
    /// The minimum screen heights of a LOD group's levels are negative or do not decrease.
    #[error("LOD level {level} has screen height {height}; expected at least 0, and less than the previous level's")]
    LodHeight {
        /// The index of the first invalid level.
        level: usize,
        /// The minimum screen height of that level.
        height: f32,
    },
    /// A numeric argument or field is outside its valid range.
    #[error(transparent)]
    InvalidParameter(#[from] InvalidParameter),
    /// The call would exceed one of the scene's fixed capacities.
    #[error("the scene is full: it holds at most {limit} {capacity}")]
    CapacityExceeded {
        /// The capacity that would be exceeded.
        capacity: CapacityKind,
        /// The maximum count.
        limit: usize,
    },
    /// The view was not passed to the [`Scene::plan`](crate::Scene::plan) call that made the plan.
    #[error("the view is not in the plan; pass it to `Scene::plan`")]
    ViewNotPlanned,
    /// A pass index is not less than the number of passes in the view.
    #[error("pass index {pass_index} is out of range; the view's pass count is {pass_count}")]
    PassOutOfRange {
        /// The index that the call received.
        pass_index: usize,
        /// The length of [`View::passes`](crate::View::passes).
        pass_count: usize,
    },
    /// [`Plan::retain_draws`](crate::Plan::retain_draws) was called for a view that may use occlusion culling.
    #[error("`retain_draws` needs `Culling::Frustum` or `Culling::Off`, because a removed draw may be an occluder")]
    FilterNeedsFrustumCulling,
    /// A call for blob shadows received an object that is not one.
    #[error("the object is not a blob shadow")]
    NotBlob,
    /// The operating system could not start the worker threads.
    #[error("could not start a pool for {thread_count} threads: {message}")]
    ThreadPool {
        /// The number of threads that the call requested.
        thread_count: usize,
        /// The operating system's description of the failure.
        message: String,
    },
    /// A rig, clip, skin or pose is invalid.
    #[error(transparent)]
    Animation(#[from] AnimationError),
    /// A mesh or a mesh update is invalid.
    #[error(transparent)]
    Mesh(#[from] MeshError),
    /// A texture or a texture update is invalid.
    #[error(transparent)]
    Texture(#[from] TextureError),
    /// A per-instance property or its value is invalid.
    #[error(transparent)]
    Property(#[from] PropertyError),
}

/// The kind of resource that a handle refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResourceKind {
    /// An object, with handle [`ObjectId`](crate::ObjectId).
    Object,
    /// An object that is an instance of a rig.
    Skeleton,
    /// A mesh, with handle [`MeshId`](crate::MeshId).
    Mesh,
    /// A material, with handle [`MaterialId`](crate::MaterialId).
    Material,
    /// A texture, with handle [`TextureId`](crate::TextureId).
    Texture,
    /// A custom shader, with handle [`ShaderId`](crate::ShaderId).
    Shader,
    /// A point or spot light, with handle [`LightId`](crate::LightId).
    Light,
    /// A joint hierarchy, with handle [`RigId`](crate::RigId).
    Rig,
    /// An animation clip, with handle [`ClipId`](crate::ClipId).
    Clip,
    /// A property set, with handle [`PropertySetId`](crate::PropertySetId).
    PropertySet,
    /// One property of a set, with handle [`Property`](crate::Property).
    Property,
    /// A portal culling cell, with handle [`CellId`](crate::CellId).
    Cell,
    /// A portal, with handle [`PortalId`](crate::PortalId).
    Portal,
}

impl fmt::Display for ResourceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Object => "object",
            Self::Skeleton => "skeleton",
            Self::Mesh => "mesh",
            Self::Material => "material",
            Self::Texture => "texture",
            Self::Shader => "shader",
            Self::Light => "light",
            Self::Rig => "rig",
            Self::Clip => "clip",
            Self::PropertySet => "property set",
            Self::Property => "property",
            Self::Cell => "cell",
            Self::Portal => "portal",
        })
    }
}

/// A quantity for which a scene has a fixed maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CapacityKind {
    /// Pages of per-object data. Each property set in use needs at least one page.
    Pages,
    /// Skin matrices in the palettes of all skeletons.
    SkinMatrices,
    /// Texels that hold the morph weights and palette indices of all deformed objects.
    DeformTexels,
    /// Texels that hold the morph target deltas of all meshes.
    MorphTexels,
}

impl fmt::Display for CapacityKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Pages => "pages (each property set needs at least one)",
            Self::SkinMatrices => "skin matrices",
            Self::DeformTexels => "texels of morph weights and palette indices",
            Self::MorphTexels => "texels of morph deltas",
        })
    }
}
