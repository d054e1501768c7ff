//! The shaders that Throng's backends share. This crate needs no device, and does not depend on a graphics API.
//!
//! A backend describes a draw as a [`ShaderPermutation`] and gets its WGSL from
//! [`generate_wgsl`](ShaderPermutation::generate_wgsl). It binds resources as [`bindings`] specifies, and fills the
//! uniform blocks from [`ViewUniform`], [`PageUniform`] and [`pack_material_uniform`]. [`compile`] validates a custom
//! material. Applications do not need to depend on this crate directly.
//!
//! ```
//! use throng::backend::{PageInfo, VertexLayout};
//! use throng_shading::{FragmentOutput, MaterialKey, ShaderPermutation, TableStorage};
//!
//! let permutation = ShaderPermutation {
//!     table_storage: TableStorage::DataTextures,
//!     material: &MaterialKey::default(),
//!     custom_shader: None,
//!     vertex_layout: VertexLayout::default(),
//!     page: &PageInfo::default(),
//!     output: FragmentOutput::Color { shadows: false, encode_srgb: false },
//!     is_fading: false,
//!     is_override_material: false,
//!     has_layered_tables: false,
//! };
//! assert!(permutation.generate_wgsl()?.contains("@fragment"));
//! # Ok::<(), throng_shading::MissingPropertyError>(())
//! ```
//!
//! The files in `src/shaders` are [WESL](https://wesl-lang.dev): WGSL with `@if` attributes on the flags of a
//! permutation. They are concatenated into one module, so they need no imports.

// An `extern crate` item at the crate root makes the alias visible in every module.
#[cfg(feature = "naga-30")]
extern crate naga30 as naga;
#[cfg(all(feature = "naga-31", not(feature = "naga-30")))]
extern crate naga31 as naga;
// Cargo features are additive, so both can be enabled. naga 31 is then unused.
#[cfg(all(feature = "naga-30", feature = "naga-31"))]
use naga31 as _;
#[cfg(not(any(feature = "naga-30", feature = "naga-31")))]
compile_error!("enable the `naga-31` or the `naga-30` feature of throng-shading");

pub mod bindings;
mod compile;
mod custom_shader;
mod error;
mod flags;
mod material_key;
mod permutation;
mod preprocess;
mod property_access;
mod sources;
mod uniforms;

pub use compile::{compile, reflect};
pub use custom_shader::{CustomFunction, CustomShader};
pub use error::{CompileError, CompileErrorKind, Es3Restriction, MissingPropertyError};
pub use material_key::{MapKey, MaterialKey};
pub use permutation::{FragmentOutput, ShaderPermutation, TableStorage};
pub use sources::{SCATTER_COMPUTE_WGSL, SCATTER_POINTS_WGSL, SCATTER_WORKGROUP_SIZE};
pub use uniforms::{LightUniform, PageUniform, ViewUniform, pack_material_uniform};

#[cfg(test)]
mod tests;
