//! A scene with a view and a canvas, and measurements of its image.

use std::sync::{LazyLock, Mutex, PoisonError};
use throng::glam::{Vec2, Vec3, Vec4};
use throng::*;
use throng_wgpu::Tier;
use throng_wgpu::offscreen::{Canvas, Gpu};

/// The width and height of the image, in pixels.
pub const IMAGE_SIZE: u32 = 64;

pub type TestResult<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// One device for each tier that the adapter supports. The lock serializes the use of a GL context.
static DEVICES: LazyLock<Mutex<Vec<Gpu>>> = LazyLock::new(|| {
    let mut devices = vec![Gpu::new(None).expect("a graphics adapter is available")];
    if devices[0].tier == Tier::Full {
        devices.push(Gpu::new(Some(Tier::Low)).expect("every adapter supports the low tier"));
    }
    Mutex::new(devices)
});

/// At first, the camera looks along -Z at a square of one meter around the origin.
pub struct Fixture {
    pub scene: Scene,
    pub view: View,
    pub canvas: Canvas,
}

/// Calls `test` with a new fixture on each tier.
pub fn run_on_each_tier(test: impl Fn(&mut Fixture) -> TestResult) {
    for gpu in DEVICES.lock().unwrap_or_else(PoisonError::into_inner).iter() {
        println!("tier: {:?}", gpu.tier);
        let canvas = Canvas::new(gpu, [IMAGE_SIZE; 2], 1).unwrap();
        let scene = Scene::new(canvas.renderer.limits());
        let view = View::new(Camera::orthographic(1.0, 1.0, 0.1, 10.0).look_at(Vec3::Z * 2.0, Vec3::ZERO));
        test(&mut Fixture { scene, view, canvas }).unwrap();
    }
}

impl Fixture {
    /// Returns an object that is a square of `size` meters, and faces +Z.
    pub fn create_quad(&mut self, size: f32, material: Material) -> TestResult<Object> {
        let mesh = self.scene.add_mesh(Mesh::quad(Vec2::splat(size)))?;
        Ok(Object::new(mesh, self.scene.add_material(material)?))
    }

    /// Renders a frame, and returns its pixels in linear color space.
    pub fn render(&mut self) -> TestResult<Vec<Vec4>> {
        self.canvas.draw(self.scene.plan([&self.view])?, &self.view)?;
        let bytes = self.canvas.read()?;
        let decode = |&[red, green, blue, _]: &[u8; 4]| Color::srgb(u32::from_be_bytes([0, red, green, blue])).into();
        Ok(bytes.as_chunks().0.iter().map(decode).collect())
    }

    /// Renders a frame with `object` added to the scene.
    pub fn render_with(&mut self, object: Object) -> TestResult<Vec<Vec4>> {
        let id = self.scene.spawn(object)?;
        let pixels = self.render()?;
        self.scene.remove(id)?;
        Ok(pixels)
    }
}

pub fn compute_mean_green(pixels: &[Vec4]) -> f32 {
    pixels.iter().map(|pixel| pixel.y).sum::<f32>() / pixels.len() as f32
}

#[track_caller]
pub fn assert_near(actual: f32, expected: f32, tolerance: f32, label: &str) {
    assert!((actual - expected).abs() <= tolerance, "{label}: {actual}; expected {expected} ± {tolerance}");
}
