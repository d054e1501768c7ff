//! Rendering tests in a real OpenGL ES context. `./dev test` also runs them on OpenGL ES 3.0.

mod alpha_test;
mod built_in_shader;
mod deformation;
mod fixture;
mod frame_updates;
mod host_objects;
mod host_shaders;
mod out_of_memory;
mod passes;
