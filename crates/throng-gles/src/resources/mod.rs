//! The GL objects that hold a scene's meshes and textures.

mod geometry;
mod samplers;
mod textures;
mod vertex_array;
mod vertex_format;

pub(crate) use geometry::{DeformedGeometry, GeometryCache, GeometrySource};
pub(crate) use samplers::SamplerCache;
pub(crate) use textures::{TextureCache, TextureUnitBinding};
pub(crate) use vertex_array::{IndexFormat, VertexArray};
