//! The fixture that rendering tests draw with, and the devices that they share.

use super::{BLACK, Image, TestResult, WHITE, create_tint_set, indexed_color};
use std::sync::{LazyLock, Mutex};
use throng::glam::*;
use throng::*;
use throng_wgpu::offscreen::{Canvas, Gpu};
use throng_wgpu::{Error as GpuError, Tier, wgpu};

/// One device for each tier that the adapter supports, from the lowest tier to the highest.
static DEVICES: LazyLock<Vec<Gpu>> = LazyLock::new(|| {
    let default_gpu = Gpu::new(None).expect("the rendering tests need an adapter");
    if default_gpu.tier == Tier::Low {
        return vec![default_gpu];
    }

    let low_tier_gpu = Gpu::new(Some(Tier::Low)).expect("a full-tier adapter should support the low tier");
    vec![low_tier_gpu, default_gpu]
});

/// Runs `test` once for each tier, with a new fixture of `size` pixels. A wgpu validation error panics.
pub fn for_each_tier(size: [u32; 2], test: impl Fn(&mut Fixture) -> TestResult) {
    // Tests run one at a time on OpenGL, because wgpu reports a long wait for the GL context as a deadlock.
    static GL_CONTEXT_LOCK: Mutex<()> = Mutex::new(());
    let is_opengl = DEVICES[0].adapter.get_info().backend == wgpu::Backend::Gl;
    let _guard = if is_opengl { Some(GL_CONTEXT_LOCK.lock()) } else { None };

    for gpu in &*DEVICES {
        println!("running on the {:?} tier", gpu.tier);
        if let Err(error) = test(&mut Fixture::new(gpu, size)) {
            panic!("{error}");
        }
    }
}

/// Like [`for_each_tier`], with a perspective camera that looks from `eye` to the origin, and an oblique sun.
pub fn for_each_tier_lit(size: [u32; 2], eye: Vec3, test: impl Fn(&mut Fixture) -> TestResult) {
    for_each_tier(size, |fixture| {
        fixture.set_perspective_camera(eye, Vec3::ZERO);
        fixture.set_sun_only(vec3(-0.6, -0.5, -1.0), 3.0);
        test(fixture)
    });
}

/// Returns the transform with which a unit quad covers the pixels `[left, top, width, height]` under the fixture's
/// initial camera. A greater `z` is nearer to the camera.
pub fn rect_transform(rect: [u32; 4], z: f32) -> Affine3 {
    let [left, top, width, height] = rect.map(|value| value as f32);
    let center = vec3(left + width / 2.0, -top - height / 2.0, z);
    Affine3::from_translation(center) * Affine3::from_scale(vec3(width, height, 1.0))
}

/// A scene, a view and an offscreen renderer.
///
/// The initial camera is orthographic and looks along -Z from `z = 50`. One meter is one pixel, and the world origin is
/// the top left corner of the image.
pub struct Fixture {
    pub gpu: Gpu,
    /// The width and height of the render target, in pixels.
    pub size: [u32; 2],
    pub canvas: Canvas,
    pub scene: Scene,
    pub view: View,
    /// A square of one meter that faces +Z.
    pub unit_quad: MeshId,
    /// The statistics of the latest frame that [`render`](Self::render) or one of its variants planned.
    pub stats: Stats,
}

impl Fixture {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let canvas = Canvas::new(gpu, size, 1).unwrap();
        let mut scene = Scene::new(canvas.renderer.limits());
        let unit_quad = scene.add_mesh(Mesh::quad(Vec2::ONE)).unwrap();

        let [width, height] = size.map(|side| side as f32);
        let center = vec3(width / 2.0, -height / 2.0, 0.0);
        let camera = Camera::orthographic(height, width / height, 1.0, 100.0).look_at(center.with_z(50.0), center);
        let mut view = View::new(camera);
        view.culling = Culling::All;

        Self { gpu: gpu.clone(), size, canvas, scene, view, unit_quad, stats: Stats::default() }
    }

    /// Replaces the scene with an empty one whose instance pages hold `page_texels` texels.
    pub fn reset_with_page_size(&mut self, page_texels: u32) {
        self.scene = Scene::new(Limits { page_texels, ..self.scene.limits() });
        self.unit_quad = self.scene.add_mesh(Mesh::quad(Vec2::ONE)).unwrap();
    }

    /// Resets the whole fixture, on a device that no other test uses. `edit_limits` may lower that device's limits.
    pub fn reset_with_private_device(&mut self, edit_limits: impl FnOnce(&mut wgpu::Limits)) {
        let mut required_limits = self.gpu.device.limits();
        edit_limits(&mut required_limits);

        let required_features = self.gpu.device.features();
        let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(self.gpu.adapter.request_device(&descriptor)).unwrap();
        *self = Self::new(&Gpu { device, queue, ..self.gpu.clone() }, self.size);
    }

    /// Replaces the renderer with one that has uploaded nothing. The scene and the view are kept.
    pub fn recreate_renderer(&mut self) {
        self.canvas = Canvas::new(&self.gpu, self.size, 1).unwrap();
    }

    /// Replaces the device with a new one of the same tier, and the renderer with it. The scene and the view are kept.
    pub fn recreate_device(&mut self) {
        self.gpu = Gpu::new(Some(self.gpu.tier)).unwrap();
        self.recreate_renderer();
    }

    /// Sets a perspective camera with a vertical field of view of 1 radian.
    pub fn set_perspective_camera(&mut self, eye: Vec3, target: Vec3) {
        let aspect_ratio = self.size[0] as f32 / self.size[1] as f32;
        self.view.camera = Camera::perspective(1.0, aspect_ratio).look_at(eye, target);
    }

    /// Sets an environment with a white sun, no sky light and no tone mapping.
    pub fn set_sun_only(&mut self, direction: Vec3, intensity: f32) {
        let environment = Environment {
            sun: Sun { direction, color: WHITE, intensity },
            sky: Sky { above: BLACK, below: BLACK },
            tone_mapping: ToneMapping::None,
            ..Default::default()
        };
        self.scene.set_environment(environment).unwrap();
    }

    pub fn add_unlit_material(&mut self, color: Color) -> MaterialId {
        self.scene.add_material(Material::unlit(color)).unwrap()
    }

    pub fn add_lit_material(&mut self, color: Color) -> MaterialId {
        self.scene.add_material(Material::lit(color)).unwrap()
    }

    /// Compiles and adds a custom material's WGSL `source`. `bounds_margin` is its maximum displacement, in meters.
    pub fn add_shader(&mut self, source: &str, bounds_margin: f32) -> ShaderId {
        let shader = throng_wgpu::compile("test.wgsl", source).unwrap();
        self.scene.add_shader(shader.bounds_margin(bounds_margin)).unwrap()
    }

    /// Adds `material` and spawns a quad with it. See [`rect_transform`] for `rect` and `z`.
    pub fn spawn_quad(&mut self, material: Material, rect: [u32; 4], z: f32) -> ObjectId {
        let material = self.scene.add_material(material).unwrap();
        self.scene.spawn(Object::new(self.unit_quad, material).transform(rect_transform(rect, z))).unwrap()
    }

    /// Adds `mesh` and `material` and spawns an object with them.
    pub fn spawn_mesh(&mut self, mesh: Mesh, material: Material, transform: Affine3) -> ObjectId {
        let mesh = self.scene.add_mesh(mesh).unwrap();
        let material = self.scene.add_material(material).unwrap();
        self.scene.spawn(Object::new(mesh, material).transform(transform)).unwrap()
    }

    /// Spawns a white quad on every pixel, in row-major order. `customize` receives each object and its pixel index.
    pub fn spawn_pixel_grid(&mut self, customize: impl Fn(Object, u32) -> Object) -> Vec<ObjectId> {
        let [width, height] = self.size;
        let material = self.add_unlit_material(WHITE);
        let objects = (0..width * height).map(|index| {
            let transform = rect_transform([index % width, index / width, 1, 1], 0.0);
            customize(Object::new(self.unit_quad, material).transform(transform), index)
        });
        self.scene.spawn_many(objects).unwrap()
    }

    /// Spawns a quad on every pixel, whose `base_color` property is the [`indexed_color`] of its pixel index.
    pub fn spawn_colored_grid(&mut self) -> Vec<ObjectId> {
        let tint_set = self.scene.add_property_set(create_tint_set(WHITE)).unwrap();
        self.spawn_pixel_grid(|object, index| object.properties(tint_set).value("base_color", indexed_color(index)))
    }

    /// Plans and draws a frame, updates [`stats`](Self::stats) and reads the image back.
    pub fn try_render(&mut self) -> Result<Image, GpuError> {
        let plan = self.scene.plan([&self.view])?;
        self.stats = plan.stats();
        self.canvas.draw(plan, &self.view)?;
        Ok(self.read_image())
    }

    /// Like [`try_render`](Self::try_render), but panics on an error.
    #[track_caller]
    pub fn render(&mut self) -> Image {
        self.try_render().unwrap()
    }

    /// Renders a copy of the view that has neither batching nor culling.
    pub fn render_reference(&mut self) -> Image {
        let mut reference_view = self.view.clone();
        reference_view.batching = Batching::Off;
        reference_view.culling = Culling::Off;

        let original_view = std::mem::replace(&mut self.view, reference_view);
        let image = self.render();
        self.view = original_view;
        image
    }

    /// Reads back the latest frame that the canvas drew.
    pub fn read_image(&self) -> Image {
        Image { size: self.size, bytes: self.canvas.read().unwrap() }
    }

    pub fn create_encoder(&self) -> wgpu::CommandEncoder {
        self.gpu.device.create_command_encoder(&Default::default())
    }

    /// Builds every pipeline that drawing the view may need.
    pub fn warm_up(&mut self) -> Result<(), GpuError> {
        self.canvas.renderer.warm_up(&mut self.scene.plan([&self.view])?)
    }

    /// The number of pipelines that the renderer has built so far.
    pub fn pipeline_build_count(&self) -> usize {
        self.canvas.renderer.pipelines_built()
    }

    /// Picks the object at pixel `(x, y)` of the latest frame.
    pub fn pick(&mut self, x: u32, y: u32) -> Option<ObjectId> {
        self.canvas.pick(&self.scene, &self.view, [x, y]).unwrap()
    }

    /// Returns the pixel that contains the projection of the world-space `point`.
    pub fn project_to_pixel(&self, point: Vec3) -> [u32; 2] {
        let camera = self.view.camera;
        let camera_relative = (point.as_dvec3() - camera.position).as_vec3();
        let ndc = camera.clip_from_relative().project_point3(camera_relative);
        let uv = ndc.xy() * vec2(0.5, -0.5) + 0.5;
        (uv * UVec2::from(self.size).as_vec2()).as_uvec2().into()
    }

    /// Renders with `Batching::Merging`, and asserts that `draw_count` draws produce the same image as the reference,
    /// which must need more draws. Returns the merged image.
    #[track_caller]
    pub fn assert_merged_matches_reference(&mut self, draw_count: usize) -> Image {
        self.view.batching = Batching::Merging;
        let image = self.render();
        let merged_stats = self.stats;

        image.assert_matches(&self.render_reference(), 0);
        assert_eq!(merged_stats.draw_calls, draw_count, "{merged_stats:?}");
        assert!(self.stats.draw_calls > draw_count, "the reference needs no more draws: {:?}", self.stats);
        image
    }

    /// Renders a frame and asserts that each pixel picks the object that `objects_by_color` lists for its color, or
    /// nothing if the color is not listed. Every listed color must occur in the image.
    pub fn assert_picks_match_image(&mut self, objects_by_color: &[(Color, ObjectId)]) {
        let image = self.render();
        for &(color, _) in objects_by_color {
            assert!(image.count_pixels(color) > 0, "no pixel has color {color:?}; see {}", image.save("actual"));
        }

        for (x, y) in image.coordinates() {
            let entry = objects_by_color.iter().find(|&&(color, _)| image.has_color(x, y, color));
            let expected = entry.map(|&(_, object)| object);
            assert_eq!(self.pick(x, y), expected, "pixel ({x}, {y}) of {}", image.save("actual"));
        }
    }
}
