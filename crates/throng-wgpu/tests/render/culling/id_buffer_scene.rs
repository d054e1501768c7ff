//! Checks the occlusion culling of a demo scene against id buffers from the reference rasterizer and from the GPU.

use super::reference_rasterizer::ReferenceIdBuffer;
use crate::harness::*;
use fastrand::Rng;
use std::collections::HashSet;
use throng_demos::{DEMOS, Demo};

/// Outputs each object's `encoded_id` property as its color.
const ID_SHADER: &str = "
    struct Properties { encoded_id: vec4f }
    fn surface(input: Surface, p: Properties) -> Surface {
        var output = input;
        output.base_color = p.encoded_id;
        return output;
    }";

/// The image sizes that random cameras cycle through. They are odd, so they do not align with the occlusion buffer.
const IMAGE_SIZES: [[u32; 2]; 6] = [[127, 71], [89, 101], [211, 67], [333, 187], [161, 119], [255, 143]];

/// The GPU renders an id buffer for one in this many random cameras.
const GPU_CHECK_INTERVAL: u64 = 125;

/// The GPU's id buffer must match the reference in this percentage of its foreground pixels.
const MIN_MATCH_PERCENT: usize = 97;

/// A demo scene in which each object can be drawn in a color that identifies it.
pub struct IdBufferScene {
    scene: Scene,
    demo: Box<dyn Demo>,
    /// The object at index `i` has the id `i + 1`. The id 0 is the background.
    objects: Vec<ObjectId>,
    id_material: MaterialId,
    gpu: Gpu,
}

/// The result of culling for one camera, and the reference to compare it with.
pub struct CullingResult {
    /// The number of objects that pass frustum culling.
    pub in_frustum_count: usize,
    /// The objects that also pass occlusion culling.
    pub drawn_objects: HashSet<ObjectId>,
    pub reference: ReferenceIdBuffer,
}

impl IdBufferScene {
    pub fn new(demo_name: &str) -> TestResult<Self> {
        let gpu = Gpu::new(None)?;
        let mut scene = Scene::new(Canvas::new(&gpu, [1, 1], 1)?.renderer.limits());
        let entry = DEMOS.iter().find(|entry| entry.name == demo_name).unwrap();
        let demo = (entry.build)(&mut scene)?;

        let id_set = scene.add_property_set(PropertySet::new("object_id").with("encoded_id", BLACK))?;
        let objects: Vec<_> = scene.objects().collect();
        for (id, &object) in (1..).zip(&objects) {
            scene.set_property_set(object, Some(id_set))?;
            scene.set_value(object, "encoded_id", encode_id(id))?;
        }

        let shader = scene.add_shader(throng_wgpu::compile("object_id.wgsl", ID_SHADER)?)?;
        let id_material = scene.add_material(Material { fog: false, ..Material::unlit(WHITE).shader(shader) })?;
        Ok(Self { scene, demo, objects, id_material, gpu })
    }

    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    /// Asserts that no visible object is culled at several times along the demo's camera path. Returns the results.
    pub fn check_demo_camera_path(&mut self) -> TestResult<Vec<CullingResult>> {
        let mut view = self.demo.create_view(16.0 / 9.0);
        let mut results = Vec::new();
        for seconds in [0.0, 0.5, 2.0, 3.5, 5.5, 70.0, 200.0, 400.0] {
            self.demo.update(&mut self.scene, &mut view, seconds)?;
            let result = self.cull(&view, [256, 144])?;
            println!(
                "{} objects in the frustum, {} drawn, {} visible",
                result.in_frustum_count,
                result.drawn_objects.len(),
                result.reference.visible_objects.len()
            );
            assert!(result.reference.visible_objects.is_subset(&result.drawn_objects));
            results.push(result);
        }
        Ok(results)
    }

    /// Asserts that no visible object is culled for `camera_count` seeded random cameras, and that, in total, fewer
    /// than a quarter of the objects in the frustum are drawn.
    pub fn check_random_cameras(&mut self, camera_count: u64, random_position: fn(&mut Rng) -> Vec3) -> TestResult {
        let mut in_frustum_count = 0;
        let mut drawn_count = 0;
        let mut gpu_checked_pixel_count = 0;
        let mut wrongly_culled = Vec::new();

        for seed in 0..camera_count {
            let mut rng = Rng::with_seed(seed);
            let size = IMAGE_SIZES[seed as usize % IMAGE_SIZES.len()];
            let mut view = self.demo.create_view(1.0);
            self.demo.update(&mut self.scene, &mut view, 100.0 * rng.f32())?;
            view.camera = random_camera(&mut rng, size, random_position);

            let result = self.cull(&view, size)?;
            if seed.is_multiple_of(GPU_CHECK_INTERVAL) {
                gpu_checked_pixel_count += self.check_gpu_id_buffer(&view, size, &result)?;
            }
            for &object in result.reference.visible_objects.difference(&result.drawn_objects) {
                wrongly_culled.push((seed, object));
            }
            in_frustum_count += result.in_frustum_count;
            drawn_count += result.drawn_objects.len();
        }

        println!("{camera_count} cameras drew {drawn_count} of {in_frustum_count} objects in the frustum");
        assert!(wrongly_culled.is_empty(), "visible objects were culled, as (seed, object): {wrongly_culled:?}");
        assert!(drawn_count < in_frustum_count / 4);
        assert!(gpu_checked_pixel_count > 0);
        Ok(())
    }

    /// Plans `view` with and without occlusion culling, and rasterizes the reference at `size`.
    fn cull(&mut self, view: &View, size: [u32; 2]) -> TestResult<CullingResult> {
        let mut view = view.clone();
        view.shadows = None;
        view.culling = Culling::Auto;
        let plan = self.scene.plan([&view])?;
        let mut drawn_objects = HashSet::new();
        for draw in plan.draws(&view, 0)? {
            drawn_objects.extend(plan.instances(&view, draw)?.map(|instance| instance.object));
        }

        view.culling = Culling::Frustum;
        let in_frustum_count = self.scene.plan([&view])?.stats().visible_objects;

        let reference = ReferenceIdBuffer::rasterize(&mut self.scene, &view, size)?;
        Ok(CullingResult { in_frustum_count, drawn_objects, reference })
    }

    /// Renders the ids of all opaque objects on the GPU, without culling. Asserts that none of the objects in the image
    /// was culled in `result`, and that the image matches the reference. Returns the number of foreground pixels.
    fn check_gpu_id_buffer(&mut self, view: &View, size: [u32; 2], result: &CullingResult) -> TestResult<usize> {
        let mut view = view.clone();
        view.shadows = None;
        view.culling = Culling::Off;
        view.passes = vec![Pass { surfaces: Surfaces::Opaque, ..Pass::default().material(self.id_material) }];
        let mut canvas = Canvas::new(&self.gpu, size, 1)?;
        canvas.draw(self.scene.plan([&view])?, &view)?;

        let mut foreground_count = 0;
        let mut match_count = 0;
        for (rgba, reference_pixel) in canvas.read()?.chunks(4).zip(&result.reference.pixels) {
            let Some(object_index) = decode_id(&rgba[..3]).checked_sub(1) else { continue };
            let object = self.objects[object_index];
            assert!(result.drawn_objects.contains(&object), "{object:?} is visible on the GPU, but was culled");

            foreground_count += 1;
            if reference_pixel.object == Some(object) {
                match_count += 1;
            }
        }

        println!("the GPU matches the reference in {match_count} of {foreground_count} pixels");
        assert!(match_count * 100 >= foreground_count * MIN_MATCH_PERCENT);
        Ok(foreground_count)
    }
}

/// Stores a 21-bit `id` in the upper seven bits of each sRGB channel. The lowest bit absorbs rounding errors.
fn encode_id(id: u32) -> Color {
    let [red, green, blue] = [14, 7, 0].map(|shift| (id >> shift & 0x7f) << 1);
    Color::srgb(red << 16 | green << 8 | blue)
}

/// The inverse of [`encode_id`].
fn decode_id(rgb: &[u8]) -> usize {
    rgb.iter().fold(0, |id, &channel| id << 7 | usize::from(channel).div_ceil(2))
}

/// Returns a reversed-Z camera with a random field of view and yaw. Its pitch and roll are biased toward zero.
fn random_camera(rng: &mut Rng, size: [u32; 2], random_position: fn(&mut Rng) -> Vec3) -> Camera {
    let vertical_fov = 0.5 + 0.8 * rng.f32();
    let aspect_ratio = size[0] as f32 / size[1] as f32;
    let projection = camera::rh::proj::directx::perspective_infinite_reverse(vertical_fov, aspect_ratio, 0.1);

    let [yaw, pitch, roll] = [1, 3, 5].map(|exponent| (2.0 * rng.f32() - 1.0).powi(exponent));
    let rotation = Quat::from_euler(EulerRot::YXZ, yaw * std::f32::consts::PI, pitch, roll);
    Camera { position: random_position(rng).as_dvec3(), rotation, projection }
}
