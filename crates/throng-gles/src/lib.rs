//! The OpenGL ES backend of Throng. It executes frame plans in an OpenGL ES 3.0 context that the host owns, with the
//! host's GLSL ES shaders in Kanzi's conventions. `docs/gles.md` is the manual.
//!
//! ```no_run
//! # use throng::*;
//! # use throng_gles::{Error, glow};
//! # fn render(gl: std::sync::Arc<glow::Context>, vertex: &str, fragment: &str) -> Result<(), Error> {
//! use throng_gles::{Renderer, Shader};
//!
//! // SAFETY: The context is current whenever the renderer is used or dropped.
//! let mut renderer = unsafe { Renderer::new(gl) }?;
//! let mut scene = Scene::new(renderer.limits());
//! let material = scene.add_material(Material::unlit(Color::WHITE))?;
//! renderer.set_shader(material, Some(&Shader::from_text("dial", vertex, fragment)?));
//! let view = View::new(Camera::perspective(1.0, 16.0 / 9.0));
//!
//! // Run this in each frame, after binding and clearing the host's framebuffer.
//! renderer.upload(scene.plan([&view])?)?.draw(&view)?;
//! # Ok(())
//! # }
//! ```

// The directories are layers, and each imports only from those before it:
//
// 1. `program` links shaders and reflects their inputs.
// 2. `resources` holds the buffers, vertex arrays, textures and samplers.
// 3. `binding` selects a program for each material, and resolves the source of each of its inputs.
// 4. `frame` records the draws of a plan as command lists, and replays them as GL calls.

// Every GL call is unsafe. All of them rely on the contract of `Renderer::new`: the context is current.
#![allow(unsafe_code)]

mod attribute;
mod binding;
mod buffer;
mod context;
mod diagnostics;
mod error;
mod frame;
#[cfg(all(feature = "headless", not(target_arch = "wasm32")))]
pub mod headless;
mod program;
mod renderer;
mod resources;
mod settings;
mod shader;

pub use attribute::Attribute;
pub use diagnostics::{CpuDeformReason, Note, Reason};
pub use error::{ContextError, DeviceLimit, Error, ProvidedValue, ResourceId};
pub use glow;
pub use program::{Declared, DeclaredSampler, Interface};
pub use renderer::{Frame, Renderer};
pub use settings::Settings;
pub use shader::{Shader, ShaderOptions};
pub use throng_glsl as glsl;
pub use throng_glsl::Form;
