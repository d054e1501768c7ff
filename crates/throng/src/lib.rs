//! The core of Throng: it turns a scene of up to millions of objects into a handful of draws.
//!
//! Edit a [`Scene`], then ask it for a [`Plan`] of some [`View`]s. The plan is plain data that lists the uploads and
//! draws of one frame, and a backend such as `throng-wgpu` executes it. This crate accesses no GPU and no file.
//!
//! ```
//! use throng::{glam::vec3, *};
//!
//! let mut scene = Scene::new(Limits::default());
//! let cube = scene.add_mesh(Mesh::cube(1.0))?;
//! let material = scene.add_material(Material::lit(Color::WHITE))?;
//! scene.spawn_many((0..1000).map(|x| Object::new(cube, material).at(vec3(x as f32, 0.0, -2000.0))))?;
//!
//! let view = View::new(Camera::perspective(1.0, 16.0 / 9.0));
//! let stats = scene.plan([&view])?.stats();
//! assert_eq!((stats.visible_objects, stats.draw_calls), (1000, 1));
//! # Ok::<(), Error>(())
//! ```

// The modules are in dependency order: each imports only from those above it. The blank lines stop rustfmt from
// sorting them.
mod formats;

mod error;

mod revision;

mod handle_map;

mod cpu;

mod table;

mod assets;

mod batch;

mod bins;

mod pass;

mod spatial;

mod cull;

mod visibility;

mod animate;

mod merge;

mod draw;

mod plan;

pub mod backend;

mod report;

mod scene;

pub use glam;

pub use animate::{Clip, ClipId, Interpolation, Joint, Keys, Mask, Play, Rig, RigId, Throttle, Track, Transform};
pub use assets::{
    BUILT_IN_PROPERTIES, Blend, Color, ColorSpace, Compare, Compression, Compressions, Cull, Environment, Filter, Fog,
    Influences, Light, LightId, Limits, Map, Material, MaterialId, Mesh, MeshId, MorphTarget, Occluder, Part,
    PropertySet, PropertyType, PropertyValue, Region, RenderState, Sampler, Shader, ShaderId, Shading, Shape, Skin,
    Sky, Spot, Stencil, StencilOp, Sun, Texture, TextureId, ToneMapping, Topology, UvSet, Value, Vertices, Wrap,
};
pub use batch::{ObjectId, Property, PropertySetId};
pub use bins::Merging;
pub use cpu::SimdLevel;
pub use cull::{Camera, Culling, Lod, Shadows};
pub use draw::Draw;
pub use error::{
    AnimationError, CapacityKind, Constraint, Error, InvalidParameter, MeshAttribute, MeshError, PropertyError,
    ResourceKind, TextureError, TrackError,
};
pub use merge::Unmerged;
pub use pass::{Batching, NodeList, Pass, Source, Surfaces, TagFilter};
pub use plan::{DrawPiece, Instance, Plan, PlanStage, Stats, View};
pub use report::{Cost, Memory, Reason, Report};
pub use scene::{AnimationBinding, Blob, Driver, DriverTarget, Object, Scene};
pub use visibility::{Candidate, Candidates, Cell, CellId, Culler, Cutoff, OcclusionBuffer, Portal, PortalId};
