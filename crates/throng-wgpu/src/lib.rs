//! The wgpu backend: it executes Throng's frame plans on the host's device, in the host's render pass.
//!
//! ```no_run
//! # use throng_wgpu::wgpu;
//! # fn frame(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue, encoder: &mut wgpu::CommandEncoder,
//! #     pass_descriptor: &wgpu::RenderPassDescriptor) -> Result<(), throng_wgpu::Error> {
//! use throng::{Camera, Scene, View};
//! use throng_wgpu::{Renderer, Target};
//! use wgpu::TextureFormat::{Depth32Float, Rgba8UnormSrgb};
//!
//! let mut renderer = Renderer::new(adapter, device, Target::new(Rgba8UnormSrgb, Depth32Float))?;
//! let mut scene = Scene::new(renderer.limits());
//! let view = View::new(Camera::perspective(1.0, 16.0 / 9.0));
//!
//! // Each frame:
//! let frame = renderer.upload(queue, encoder, scene.plan([&view])?)?;
//! frame.draw(&view, &mut encoder.begin_render_pass(pass_descriptor))?;
//! # Ok(()) }
//! ```

// An `extern crate` item at the crate root makes the alias visible in every module.
/// The version of wgpu that the `wgpu-30` feature selects.
#[cfg(feature = "wgpu-30")]
pub extern crate wgpu30 as wgpu;
/// The version of wgpu that the `wgpu-31` feature selects.
#[cfg(all(feature = "wgpu-31", not(feature = "wgpu-30")))]
pub extern crate wgpu31 as wgpu;
// Cargo features are additive, so both can be enabled. wgpu 31 is then unused.
#[cfg(all(feature = "wgpu-30", feature = "wgpu-31"))]
use wgpu31 as _;
#[cfg(not(any(feature = "wgpu-30", feature = "wgpu-31")))]
compile_error!("enable the `wgpu-31` or the `wgpu-30` feature of throng-wgpu, to match the host's version of wgpu");

// Each module imports only from the modules in earlier groups.
mod error;

mod compile;
mod target;
mod tier;
mod tint;

mod device;

mod pipelines;

mod resources;

mod commands;

mod views;

mod frame;
mod pick;

mod renderer;

#[cfg(feature = "offscreen")]
pub mod offscreen;

pub use compile::compile;
pub use error::{
    DeviceLimit, DeviceOperation, DeviceRequirement, Error, HostTextureError, PlanResource, TargetError, TintError,
};
pub use frame::Frame;
pub use pick::Pick;
pub use pipelines::Refusal;
pub use renderer::Renderer;
pub use resources::COMPRESSION_FEATURES;
pub use target::Target;
pub use throng_shading::{CompileError, CompileErrorKind, MissingPropertyError};
pub use tier::Tier;
pub use tint::Tint;
