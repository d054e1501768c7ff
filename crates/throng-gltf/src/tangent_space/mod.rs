//! Repairs the normals of a mesh, and generates its tangents.

mod normals;
mod split;
mod tangents;

pub(crate) use normals::repair_normals;
pub(crate) use tangents::{TangentBasis, generate_tangents, is_valid_tangent};
