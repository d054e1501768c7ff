//! A scene's assets: meshes, materials, textures, shaders and lights.
//!
//! The public types are plain descriptions that an application creates. The `*_store` modules keep a validated copy of
//! each asset, count the references to it, and record what a backend has not uploaded yet.

mod color;
mod compression;
mod deformation;
mod environment;
mod light;
mod limits;
mod material;
mod material_store;
mod mesh;
mod mesh_store;
mod mesh_upload;
mod mipmap;
mod morph;
mod occluder;
mod pool;
mod primitives;
mod properties;
mod render_state;
mod sampler;
mod shader;
mod shader_time;
mod shape;
mod skin;
mod sphere;
mod stored_mesh;
mod stored_texture;
mod texture;
mod texture_store;
mod texture_upload;
mod value;
mod vertex_layout;
mod vertex_packing;

pub use crate::formats::{Compression, PropertyType, Topology};
pub use color::Color;
pub use compression::Compressions;
pub use environment::{Environment, Fog, Sky, Sun, ToneMapping};
pub use light::{Light, LightId, Spot};
pub use limits::Limits;
pub use material::{Map, Material, MaterialId, Shading, UvSet};
pub(crate) use material_store::MaterialStore;
pub use mesh::{Mesh, MeshId, Vertices};
pub(crate) use mesh_store::MeshStore;
pub use mesh_upload::{MeshInfo, MeshUpload};
pub use morph::MorphTarget;
pub use occluder::Occluder;
pub(crate) use occluder::OccluderGeometry;
pub use pool::{Pool, PoolId};
pub use properties::{BUILT_IN_PROPERTIES, Field, PropertySet, RowLayout};
pub use render_state::{Blend, Compare, Cull, RenderState, Stencil, StencilOp};
pub use sampler::{Filter, Sampler, Wrap};
pub use shader::{Shader, ShaderId};
pub(crate) use shader_time::ShaderTime;
pub use shape::{Part, Shape};
pub use skin::{Influences, Skin};
pub(crate) use sphere::{enclose_spheres, max_scale_factor, transform_sphere};
pub(crate) use stored_mesh::StoredMesh;
pub use texture::{ColorSpace, Region, Texture, TextureId};
pub(crate) use texture_store::TextureStore;
pub use texture_upload::{TextureInfo, TextureUpload};
pub use value::{PropertyValue, Value};
pub use vertex_layout::{UvFormat, VertexAttribute, VertexLayout};

use crate::handle_map::HandleMap;

/// The maximum magnitude of a component of a position or a transform. Its square is still a finite `f32`.
pub(crate) const MAX_MAGNITUDE: f32 = 1e18;

/// All assets of a scene. They stay in CPU memory after their upload, so that they can be uploaded to a new device.
#[derive(Default)]
pub(crate) struct Assets {
    pub meshes: MeshStore,
    pub materials: MaterialStore,
    pub textures: TextureStore,
    pub lights: HandleMap<LightId, Light>,
    pub environment: Environment,
    /// The time that custom shaders read, in seconds. It is independent of the animation clock.
    pub time: ShaderTime,
    /// True if an asset was removed since the last committed plan. A backend then has GPU resources to release.
    pub has_removals: bool,
}
