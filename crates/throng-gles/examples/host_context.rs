//! Draws a gauge of 60 different meshes in an EGL context and surface that the host owns, and saves it as `gauge.png`.
//! The shaders have no batching code; the renderer converts them.

#![allow(unsafe_code)]

use glow::HasContext;
use khronos_egl as egl;
use std::error::Error;
use std::sync::Arc;
use throng::glam::{Affine3, Vec3, vec2};
use throng::{Camera, Color, Material, Mesh, Object, PropertySet, Scene, View};
use throng_gles::{Renderer, Shader, glow};

type EglLibrary = egl::DynamicInstance<egl::EGL1_5>;

/// The width and the height of the surface, in pixels.
const IMAGE_SIZE: i32 = 512;
const BAR_COUNT: u32 = 60;
/// The number of bars at full brightness, which is the value that the gauge shows.
const LIT_BAR_COUNT: u32 = 42;
/// `EGL_PLATFORM_SURFACELESS_MESA`, which needs no window system.
const PLATFORM_SURFACELESS: egl::Enum = 0x31dd;

fn main() -> Result<(), Box<dyn Error>> {
    // SAFETY: The system's libEGL implements the EGL API.
    let egl = unsafe { EglLibrary::load_required() }?;
    let gl = Arc::new(create_context(&egl)?);

    // SAFETY: The context stays current until the program exits.
    let mut renderer = unsafe { Renderer::new(gl.clone()) }?;
    let mut scene = create_gauge_scene(&mut renderer)?;
    let view = View::new(Camera::orthographic(2.0, 1.0, -1.0, 1.0));

    let frame = renderer.upload(scene.plan([&view])?)?;
    let mut image = image::RgbaImage::new(IMAGE_SIZE as u32, IMAGE_SIZE as u32);
    // SAFETY: The context is current, and `image` has the size of the surface.
    unsafe {
        gl.clear_color(0.03, 0.04, 0.06, 1.0);
        gl.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
        frame.draw(&view)?;
        let destination = glow::PixelPackData::Slice(Some(&mut image));
        gl.read_pixels(0, 0, IMAGE_SIZE, IMAGE_SIZE, glow::RGBA, glow::UNSIGNED_BYTE, destination);
    }

    // GL returns the bottom row first.
    image::imageops::flip_vertical(&image).save("gauge.png")?;
    println!("gauge.png: {BAR_COUNT} meshes in {} draws", renderer.draw_calls());
    for note in renderer.notes() {
        println!("note: {}", note.reason);
    }
    Ok(())
}

/// Creates an OpenGL ES 3 context and makes it current. An application would use a window surface; this example uses
/// a pbuffer, so that it runs without a display.
fn create_context(egl: &EglLibrary) -> Result<glow::Context, Box<dyn Error>> {
    // SAFETY: `EGL_DEFAULT_DISPLAY` is a valid native display.
    let display = unsafe { egl.get_platform_display(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE]) }?;
    egl.initialize(display)?;

    #[rustfmt::skip]
    let config_attributes = [
        egl::RENDERABLE_TYPE, egl::OPENGL_ES3_BIT,
        egl::SURFACE_TYPE, egl::PBUFFER_BIT,
        egl::RED_SIZE, 8,
        egl::DEPTH_SIZE, 16,
        egl::NONE,
    ];
    let config = egl.choose_first_config(display, &config_attributes)?.ok_or("EGL has no OpenGL ES 3 configuration")?;
    let surface_attributes = [egl::WIDTH, IMAGE_SIZE, egl::HEIGHT, IMAGE_SIZE, egl::NONE];
    let surface = egl.create_pbuffer_surface(display, config, &surface_attributes)?;
    let context = egl.create_context(display, config, None, &[egl::CONTEXT_MAJOR_VERSION, 3, egl::NONE])?;
    egl.make_current(display, Some(surface), Some(surface), Some(context))?;

    let load_function = |name: &str| egl.get_proc_address(name).map_or(std::ptr::null(), |address| address as *const _);
    // SAFETY: The context is current, and EGL returns the addresses of its functions.
    Ok(unsafe { glow::Context::from_loader_function(load_function) })
}

/// Creates an arc of bars of increasing length. They have one material, and a per-object brightness.
fn create_gauge_scene(renderer: &mut Renderer) -> Result<Scene, Box<dyn Error>> {
    let mut scene = Scene::new(renderer.limits());
    let material = scene.add_material(Material::unlit(Color::WHITE))?;
    let shader = Shader::from_text("gauge", include_str!("gauge.vert"), include_str!("gauge.frag"))?;
    renderer.set_shader(material, Some(&shader));
    renderer.set_uniform(material, "Theme", &[0.2, 0.8, 1.0]);

    let property_set = scene.add_property_set(PropertySet::new("bar").with("Brightness", 1.0))?;
    for bar_index in 0..BAR_COUNT {
        let mesh = scene.add_mesh(Mesh::quad(vec2(0.04, 0.08 + 0.004 * bar_index as f32)))?;
        let angle = 2.3 - 0.078 * bar_index as f32;
        let transform = Affine3::from_rotation_z(angle) * Affine3::from_translation(0.75 * Vec3::Y);
        let brightness = if bar_index < LIT_BAR_COUNT { 1.0 } else { 0.25 };
        let bar = Object::new(mesh, material).transform(transform).properties(property_set);
        scene.spawn(bar.value("Brightness", brightness))?;
    }
    Ok(scene)
}
