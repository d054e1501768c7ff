//! The scene, canvas and image assertions that all tests use.

use throng::glam::{Affine3, Vec3, vec2, vec3};
use throng::*;
use throng_gles::headless::Canvas;
use throng_gles::{Error, Form, Reason, Settings, Shader};

/// The width and the height of the rendered image, in pixels.
const IMAGE_SIZE: usize = 80;
/// The width and the height of the orthographic view, in meters. The view is centered on the origin.
const VIEW_SIZE: f32 = 10.0;
/// The number of pixels that the quad from [`Fixture::spawn_quad`] covers.
pub const QUAD_PIXEL_COUNT: usize = 32 * 32;

pub const RED: Color = Color::linear(1.0, 0.0, 0.0);
pub const GREEN: Color = Color::linear(0.0, 1.0, 0.0);
pub const ALL_FORMS: [Form; 2] = [Form::Uniforms, Form::Ubo];

/// An unbatched GLSL ES 1.00 vertex shader that reads two per-object matrices.
pub const VERTEX_SOURCE: &str = "attribute vec3 kzPosition; attribute vec3 kzNormal;
uniform highp mat4 kzProjectionCameraWorldMatrix; uniform highp mat4 kzNormalMatrix;
varying float vFacing;
void main() {
    vFacing = normalize((kzNormalMatrix * vec4(kzNormal, 0.0)).xyz).z;
    gl_Position = kzProjectionCameraWorldMatrix * vec4(kzPosition, 1.0);
}";

/// A fragment shader that multiplies the material's color by the uniform `Level`.
pub const FRAGMENT_SOURCE: &str = "precision highp float;
uniform vec4 Diffuse; uniform float Level; varying float vFacing;
void main() { gl_FragColor = vec4(Diffuse.rgb * Level * vFacing, Diffuse.a); }";

/// Creates a shader from [`VERTEX_SOURCE`] and [`FRAGMENT_SOURCE`].
pub fn create_unbatched_shader() -> Shader {
    Shader::from_text("unbatched", VERTEX_SOURCE, FRAGMENT_SOURCE).unwrap()
}

/// A rendered frame.
#[derive(Clone, PartialEq)]
pub struct Image {
    /// The sRGB-encoded RGBA pixels, with the top row first.
    pub pixels: Vec<[u8; 4]>,
}

impl Image {
    /// Returns the RGB value of the pixel that shows the world position `(x, y)`, in meters.
    pub fn sample_color(&self, x: f32, y: f32) -> [u8; 3] {
        let meters_to_pixels = |meters: f32| (meters * IMAGE_SIZE as f32 / VIEW_SIZE) as usize;
        let column = meters_to_pixels(VIEW_SIZE / 2.0 + x);
        let row = meters_to_pixels(VIEW_SIZE / 2.0 - y);
        let [red, green, blue, _] = self.pixels[row * IMAGE_SIZE + column];
        [red, green, blue]
    }

    /// Counts the pixels whose RGB value is `color`.
    pub fn count_pixels(&self, color: [u8; 3]) -> usize {
        self.pixels.iter().filter(|pixel| pixel[..3] == color).count()
    }

    /// Counts the pixels that differ from the black background.
    pub fn count_covered_pixels(&self) -> usize {
        self.pixels.len() - self.count_pixels([0; 3])
    }

    /// Asserts that the image is not empty, and that it equals `expected` except for rounding. Rounding can change a
    /// channel by 1, and can move an edge across the center of a pixel.
    #[track_caller]
    pub fn assert_similar(&self, expected: &Self) {
        const MAX_MISMATCH_COUNT: usize = 2;

        let covered_count = self.count_covered_pixels();
        assert!(covered_count > 50, "the image covers {covered_count} pixels; expected more than 50");

        let pixel_pairs = self.pixels.iter().zip(&expected.pixels);
        let mismatch_count =
            pixel_pairs.filter(|&(actual, expected)| !is_within_tolerance(actual, expected, 1)).count();
        assert!(mismatch_count <= MAX_MISMATCH_COUNT, "{mismatch_count} of {covered_count} covered pixels differ");
    }
}

/// Returns true if each channel of `expected` differs from that of `actual` by at most `tolerance`.
pub fn is_within_tolerance(actual: &[u8], expected: &[u8], tolerance: u8) -> bool {
    actual.iter().zip(expected).all(|(actual, expected)| actual.abs_diff(*expected) <= tolerance)
}

/// A scene, an orthographic view of it along the negative Z axis, and a canvas to render it with.
pub struct Fixture {
    pub canvas: Canvas,
    pub scene: Scene,
    pub view: View,
}

impl Fixture {
    /// Creates an empty scene, and a renderer that converts shaders to `form`.
    pub fn new(form: Form) -> Self {
        let mut canvas = Canvas::new([IMAGE_SIZE as u32; 2], 1).unwrap();
        canvas.renderer().set_settings(Settings { form, ..Settings::default() });
        let scene = Scene::new(canvas.renderer().limits());
        let camera = Camera::orthographic(VIEW_SIZE, 1.0, 0.0, 20.0).look_at(Vec3::Z * 10.0, Vec3::ZERO);
        Self { canvas, scene, view: View::new(camera) }
    }

    /// Adds a material that is drawn with `shader`, or with the built-in shader if that is `None`.
    pub fn add_material(&mut self, material: Material, shader: Option<&Shader>) -> MaterialId {
        let material_id = self.scene.add_material(material).unwrap();
        self.canvas.renderer().set_shader(material_id, shader);
        material_id
    }

    /// Adds `mesh` to the scene, and spawns one object with it.
    pub fn spawn_mesh(&mut self, mesh: Mesh, material: MaterialId, position: Vec3) -> ObjectId {
        let mesh = self.scene.add_mesh(mesh).unwrap();
        self.scene.spawn(Object::new(mesh, material).at(position)).unwrap()
    }

    /// Spawns a quad of 4 by 4 meters at the origin.
    pub fn spawn_quad(&mut self, material: MaterialId) -> ObjectId {
        self.spawn_mesh(Mesh::quad(vec2(4.0, 4.0)), material, Vec3::ZERO)
    }

    /// Spawns 60 overlapping objects, each with a different mesh and different values of `Level` and `base_color`.
    /// They fill three batches. Every third object is mirrored, and the objects with odd indices have tag 1.
    pub fn spawn_grid(&mut self, material: MaterialId) -> Vec<ObjectId> {
        const OBJECT_COUNT: u32 = 60;
        const COLUMN_COUNT: u32 = 8;

        let property_set = PropertySet::new("grid").with("Level", 1.0).with("base_color", Color::WHITE);
        let property_set = self.scene.add_property_set(property_set).unwrap();

        let mut objects = Vec::new();
        for index in 0..OBJECT_COUNT {
            let fraction = index as f32 / OBJECT_COUNT as f32;
            let mesh = if index.is_multiple_of(2) {
                Mesh::quad(vec2(1.3, 0.7 + fraction))
            } else {
                Mesh::sphere(0.4 + fraction / 4.0, 6)
            };

            // The depths are a permutation, so that the depth order is unrelated to the batch order.
            let depth = (index * 37 % OBJECT_COUNT) as f32 / 10.0;
            let position = vec3((index % COLUMN_COUNT) as f32 - 3.5, (index / COLUMN_COUNT) as f32 - 3.5, depth);
            let scale = vec3(if index.is_multiple_of(3) { -1.1 } else { 0.9 }, 1.0, 0.05);
            let transform = Affine3::from_translation(position)
                * Affine3::from_rotation_z(0.1 + 5.0 * fraction)
                * Affine3::from_scale(scale);

            let object = Object::new(self.scene.add_mesh(mesh).unwrap(), material)
                .transform(transform)
                .tags((index % 2).into())
                .properties(property_set)
                .value("Level", 0.2 + 0.8 * fraction)
                .value("base_color", Color::linear(fraction, 1.0 - fraction, 0.5));
            objects.push(self.scene.spawn(object).unwrap());
        }
        objects
    }

    /// Plans, draws and reads back one frame.
    pub fn try_render(&mut self) -> Result<Image, Error> {
        self.canvas.draw(self.scene.plan([&self.view])?, &self.view)?;
        Ok(Image { pixels: self.canvas.read()?.as_chunks().0.to_vec() })
    }

    /// Renders one frame, and panics if that fails.
    pub fn render(&mut self) -> Image {
        self.try_render().unwrap_or_else(|error| panic!("{error}"))
    }

    /// Renders without batching and then with batching, asserts that the images match, and returns the batched one.
    #[track_caller]
    pub fn render_and_verify_batching(&mut self) -> Image {
        self.view.batching = Batching::Off;
        let unbatched_image = self.render();
        self.view.batching = Batching::Auto;
        let batched_image = self.render();
        batched_image.assert_similar(&unbatched_image);
        batched_image
    }

    /// The number of GL draw calls in the last frame.
    pub fn draw_count(&mut self) -> usize {
        self.canvas.renderer().draw_calls()
    }

    /// The reasons in the diagnostics of the last frame.
    pub fn diagnostics(&mut self) -> Vec<Reason> {
        self.canvas.renderer().notes().into_iter().map(|note| note.reason).collect()
    }
}
