//! Tests recovery from allocation failures, which are injected by wrapping the driver's allocation functions.

#![allow(unsafe_code)]

use crate::fixture::*;
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Arc;
use throng::glam::Vec3;
use throng::*;
use throng_gles::{Error, Form, glow};

type BufferDataFn = unsafe extern "system" fn(u32, isize, *const c_void, u32);
type TexStorage2dFn = unsafe extern "system" fn(u32, i32, u32, i32, i32);

/// The driver's implementations of the functions that allocate.
#[derive(Clone, Copy)]
struct DriverFunctions {
    buffer_data: BufferDataFn,
    tex_storage_2d: TexStorage2dFn,
}

/// An allocation budget that no test exhausts.
const UNLIMITED: usize = usize::MAX;

thread_local! {
    static DRIVER_FUNCTIONS: Cell<Option<DriverFunctions>> = const { Cell::new(None) };
    /// The number of allocations that succeed before all further ones fail.
    static ALLOCATIONS_UNTIL_FAILURE: Cell<usize> = const { Cell::new(UNLIMITED) };
    /// The result of the next `glGetError`.
    static ERROR_FLAG: Cell<u32> = const { Cell::new(glow::NO_ERROR) };
}

/// Counts one allocation, and returns the driver's functions for it. If the allocation must fail, this sets the error
/// flag and returns `None`.
fn begin_allocation() -> Option<DriverFunctions> {
    let Some(remaining_count) = ALLOCATIONS_UNTIL_FAILURE.get().checked_sub(1) else {
        ERROR_FLAG.set(glow::OUT_OF_MEMORY);
        return None;
    };
    ALLOCATIONS_UNTIL_FAILURE.set(remaining_count);
    DRIVER_FUNCTIONS.get()
}

unsafe extern "system" fn mock_buffer_data(target: u32, size: isize, data: *const c_void, usage: u32) {
    if let Some(driver) = begin_allocation() {
        // SAFETY: The caller's arguments are forwarded unchanged.
        unsafe { (driver.buffer_data)(target, size, data, usage) };
    }
}

unsafe extern "system" fn mock_tex_storage_2d(target: u32, mip_count: i32, format: u32, width: i32, height: i32) {
    if let Some(driver) = begin_allocation() {
        // SAFETY: The caller's arguments are forwarded unchanged.
        unsafe { (driver.tex_storage_2d)(target, mip_count, format, width, height) };
    }
}

extern "system" fn mock_get_error() -> u32 {
    ERROR_FLAG.replace(glow::NO_ERROR)
}

/// Creates a fixture whose renderer calls the mock functions.
fn create_fault_injection_fixture() -> Fixture {
    let mut fixture = Fixture::new(Form::Ubo);
    let context = fixture.canvas.context();

    // SAFETY: The function types match the OpenGL ES specification, and the canvas keeps the context current.
    unsafe {
        DRIVER_FUNCTIONS.set(Some(DriverFunctions {
            buffer_data: std::mem::transmute::<*const c_void, BufferDataFn>(context.get_proc_address("glBufferData")),
            tex_storage_2d: std::mem::transmute::<*const c_void, TexStorage2dFn>(
                context.get_proc_address("glTexStorage2D"),
            ),
        }));
        let mock_gl = glow::Context::from_loader_function(|name| match name {
            "glBufferData" => mock_buffer_data as _,
            "glTexStorage2D" => mock_tex_storage_2d as _,
            "glGetError" => mock_get_error as _,
            _ => context.get_proc_address(name),
        });
        fixture.canvas.renderer().restore(Arc::new(mock_gl)).unwrap();
    }
    fixture
}

/// The results of a frame with a limited number of allocations, and of the next frame, which has no limit.
struct RecoveryResult {
    limited_frame: Result<Image, Error>,
    next_frame: Image,
}

/// Edits a scene so that its next frame needs new batches, a larger buffer for an existing batch, and a texture. Then
/// renders that frame with at most `max_allocation_count` allocations, and renders it again with no limit.
fn render_with_allocation_limit(max_allocation_count: usize) -> RecoveryResult {
    let mut fixture = create_fault_injection_fixture();
    let material = fixture.add_material(Material::unlit(RED), Some(&create_unbatched_shader()));
    fixture.spawn_mesh(Mesh::cube(0.5), material, Vec3::X * 4.5);
    fixture.render();

    fixture.spawn_mesh(Mesh::sphere(0.5, 40), material, Vec3::Y * 4.5);
    let texture = fixture.scene.add_texture(Texture::new(1, 1, ColorSpace::Srgb, vec![0, 255, 0, 255])).unwrap();
    let textured_material = fixture.add_material(Material::unlit(Color::WHITE).textured(texture), None);
    fixture.spawn_quad(textured_material);

    ALLOCATIONS_UNTIL_FAILURE.set(max_allocation_count);
    let limited_frame = fixture.try_render();
    ALLOCATIONS_UNTIL_FAILURE.set(UNLIMITED);
    RecoveryResult { limited_frame, next_frame: fixture.render() }
}

#[test]
fn failed_allocation_returns_error_and_next_frame_recovers() {
    let reference = render_with_allocation_limit(UNLIMITED);
    assert!(reference.limited_frame.is_ok());
    assert_eq!(reference.next_frame.sample_color(0.0, 0.0), [0, 255, 0]);

    // Make each allocation of the frame fail, one per iteration, until the limit is high enough for the whole frame.
    let mut failure_count = 0;
    for max_allocation_count in 0.. {
        let result = render_with_allocation_limit(max_allocation_count);
        assert!(result.next_frame == reference.next_frame, "the image differs with a limit of {max_allocation_count}");
        match result.limited_frame {
            Ok(_) => break,
            Err(Error::OutOfMemory) => failure_count += 1,
            Err(error) => panic!("{error}"),
        }
    }
    assert!(failure_count >= 6, "{failure_count} allocations failed; expected at least 6");
}
