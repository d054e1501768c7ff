//! Tests the state that persists from frame to frame and from renderer to renderer.

use crate::harness::*;
use fastrand::Rng;
use throng::backend::UploadMethod;
use wgpu::{TextureFormat, TextureUsages};

/// Spawns and edits objects at random, with a fixed set of assets.
struct RandomEditor {
    meshes: [MeshId; 3],
    materials: [MaterialId; 3],
    tint_set: PropertySetId,
    objects: Vec<ObjectId>,
}

impl RandomEditor {
    fn new(fixture: &mut Fixture) -> TestResult<Self> {
        let scene = &mut fixture.scene;
        let transparent = Material::unlit(BLUE.with_alpha(0.5)).blend(Blend::Alpha).double_sided();
        Ok(Self {
            meshes: [fixture.unit_quad, scene.add_mesh(Mesh::cube(1.0))?, scene.add_mesh(Mesh::sphere(0.7, 8))?],
            materials: [
                scene.add_material(Material::lit(WHITE))?,
                scene.add_material(Material::unlit(RED))?,
                scene.add_material(transparent)?,
            ],
            tint_set: scene.add_property_set(create_tint_set(GREEN))?,
            objects: Vec::new(),
        })
    }

    fn spawn_object(&mut self, scene: &mut Scene, rng: &mut Rng) -> TestResult {
        let mesh = self.meshes[rng.usize(..3)];
        let material = self.materials[rng.usize(..3)];
        let mut object = Object::new(mesh, material).transform(random_transform(rng));
        object.properties = rng.bool().then_some(self.tint_set);
        self.objects.push(scene.spawn(object)?);
        Ok(())
    }

    fn edit_object(&mut self, scene: &mut Scene, rng: &mut Rng) -> TestResult {
        let index = rng.usize(..self.objects.len());
        let object = self.objects[index];
        match rng.u8(..7) {
            0 => scene.remove(self.objects.swap_remove(index))?,
            1 => scene.set_visible(object, rng.bool())?,
            2 => scene.set_mesh(object, 0, self.meshes[rng.usize(..3)])?,
            3 => scene.set_material(object, 0, self.materials[rng.usize(..3)])?,
            4 => scene.set_order(object, rng.i32(-1..2))?,
            5 => scene.set_property_set(object, rng.bool().then_some(self.tint_set))?,
            _ => scene.set_transform(object, random_transform(rng))?,
        }
        Ok(())
    }
}

/// Returns a transform whose scale is non-uniform and may be negative.
fn random_transform(rng: &mut Rng) -> Affine3 {
    let scale = random_point(rng) * 3.0;
    let rotation = Quat::from_scaled_axis(random_point(rng));
    let translation = random_point(rng) * 12.0;
    Affine3::from_scale_rotation_translation(scale, rotation, translation)
}

#[test]
fn batching_and_culling_preserve_image_under_random_edits() {
    for_each_tier([64, 48], |fixture| {
        fixture.reset_with_page_size(256);
        fixture.view.shadows = Some(Shadows { cascades: 2, size: 128, distance: 20.0 });
        let mut rng = Rng::with_seed(7);
        let mut editor = RandomEditor::new(fixture)?;

        for frame_index in 0..8 {
            let spawn_count = if frame_index == 0 { 300 } else { 20 };
            for _ in 0..spawn_count {
                editor.spawn_object(&mut fixture.scene, &mut rng)?;
            }
            for _ in 0..60 {
                editor.edit_object(&mut fixture.scene, &mut rng)?;
            }
            fixture.set_perspective_camera(random_point(&mut rng) * 12.0, random_point(&mut rng));

            let batched_image = fixture.render();
            let batched_stats = fixture.stats;
            batched_image.assert_matches(&fixture.render_reference(), 2);
            assert!(batched_stats.draw_calls < fixture.stats.draw_calls);
            assert!(batched_stats.visible_objects < fixture.stats.visible_objects);
        }

        // The result of all the incremental uploads equals one full upload.
        let incremental_image = fixture.render();
        fixture.recreate_renderer();
        incremental_image.assert_matches(&fixture.render(), 0);
        Ok(())
    });
}

#[test]
fn edits_persist_across_dropped_plan_second_renderer_and_new_device() {
    for_each_tier([8, 8], |fixture| {
        fixture.reset_with_page_size(32);
        let objects = fixture.spawn_colored_grid();
        let texture = fixture.scene.add_texture(Texture::new(1, 1, ColorSpace::Srgb, encode_texels(&[0x00ff00])))?;
        fixture.spawn_quad(Material::unlit(WHITE).textured(texture), [0, 0, 1, 1], 1.0);

        let mut expected: Vec<_> = (0..64).map(indexed_color).collect();
        expected[0] = GREEN;
        fixture.render().assert_pixels(expected.clone());
        assert!(fixture.stats.draw_calls > 6, "the scene must span several instance pages");

        let mut second_canvas = Canvas::new(&fixture.gpu, fixture.size, 1)?;
        for step in 1..7 {
            let diagonal_index = 9 * step;
            expected[diagonal_index] = RED;
            fixture.scene.set_value(objects[diagonal_index], "base_color", RED)?;
            match step {
                1 => drop(fixture.scene.plan([&fixture.view])?),
                5 => fixture.recreate_device(),
                _ => std::mem::swap(&mut fixture.canvas, &mut second_canvas),
            }
            fixture.render().assert_pixels(expected.clone());
        }

        assert!(!fixture.scene.plan([&fixture.view])?.changed());
        fixture.render().assert_pixels(expected);
        assert_eq!(fixture.stats.upload_bytes, 0);
        Ok(())
    });
}

/// Swaps the transforms of two quads of a pixel grid and gives the first one `new_color`. Updates `expected`, which has
/// the color of each pixel, to match.
fn swap_and_recolor(
    fixture: &mut Fixture,
    pair: [ObjectId; 2],
    new_color: Color,
    expected: &mut [Color],
) -> TestResult {
    let scene = &mut fixture.scene;
    let swapped_transforms = [scene.transform(pair[1])?, scene.transform(pair[0])?];
    scene.set_transforms(&pair, &swapped_transforms)?;
    scene.set_value(pair[0], "base_color", new_color)?;

    for object in pair {
        let position = scene.transform(object)?.translation;
        let pixel_index = position.x as usize + fixture.size[0] as usize * -position.y as usize;
        let Value::Color(color) = scene.value(object, "base_color")? else { panic!("`base_color` is not a color") };
        expected[pixel_index] = color;
    }
    Ok(())
}

#[test]
fn large_instanced_draw_updates_by_scatter_and_by_copy() {
    struct Update {
        /// The index of the first object of each pair that is edited.
        indices: Vec<usize>,
        expected_method: UploadMethod,
        /// Whether the upload is first recorded into an encoder that is never submitted.
        drops_encoder: bool,
    }

    for_each_tier([400, 250], |fixture| {
        let objects = fixture.spawn_colored_grid();
        let mut expected: Vec<_> = (0..100_000).map(indexed_color).collect();
        fixture.render().assert_pixels(expected.clone());
        assert_eq!(fixture.stats.draw_calls, 1);

        let sparse_indices = |first_index: usize| (first_index..99_999).step_by(997).collect();
        // This range starts and ends inside rows of the low tier's data textures, and has whole rows in between.
        let dense_indices = (2000..7000).step_by(2).collect();
        for update in [
            Update { indices: sparse_indices(0), expected_method: UploadMethod::Scatter, drops_encoder: false },
            Update { indices: dense_indices, expected_method: UploadMethod::Copy, drops_encoder: false },
            Update { indices: sparse_indices(298), expected_method: UploadMethod::Scatter, drops_encoder: true },
        ] {
            for index in update.indices {
                let new_color = indexed_color(index as u32 + 500_000);
                swap_and_recolor(fixture, [objects[index], objects[index + 1]], new_color, &mut expected)?;
            }

            let mut encoder = fixture.create_encoder();
            let mut plan = fixture.scene.plan([&fixture.view])?;
            let methods: Vec<_> = plan.inspect_uploads().table_uploads().map(|upload| upload.method).collect();
            assert_eq!(methods, [update.expected_method; 2]);
            if update.drops_encoder {
                fixture.canvas.renderer.upload(&fixture.gpu.queue, &mut encoder, plan)?;
            }
            drop(encoder);

            fixture.render().assert_pixels(expected.clone());
        }
        Ok(())
    });
}

#[test]
fn views_of_one_frame_render_to_different_target_formats() {
    for_each_tier([4, 1], |fixture| {
        let colors = [0x804020, 0x2080c0, 0xc0c040, 0x030609].map(Color::srgb);
        for (x, color) in (0..).zip(colors) {
            let object = fixture.spawn_quad(Material::unlit(color), [x, 0, 1, 1], 0.0);
            fixture.scene.set_layers(object, 1 << x)?;
        }

        // Each view has its own target, and excludes the quad whose column equals the view's index.
        let targets = [
            Target::new(TextureFormat::Rgba8Unorm, None),
            Target::new(TextureFormat::Rgba8UnormSrgb, TextureFormat::Depth16Unorm).samples(4),
            Target::new(TextureFormat::Rgba8Unorm, TextureFormat::Depth32Float),
        ];
        let mut views = targets.map(|_| fixture.view.clone());
        for (view_index, view) in views.iter_mut().enumerate() {
            view.layers = !(1 << view_index);
            view.culling = Culling::Frustum;
            fixture.canvas.renderer.set_target(view, targets[view_index])?;
        }
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let textures = targets.map(|target| fixture.gpu.create_texture(fixture.size, target.color.unwrap(), usage));

        let mut encoder = fixture.create_encoder();
        let frame = fixture.canvas.renderer.upload(&fixture.gpu.queue, &mut encoder, fixture.scene.plan(&views)?)?;
        for (view_index, view) in views.iter().enumerate() {
            let attachments = Attachments::new(&fixture.gpu.device, targets[view_index], fixture.size);
            let color_view = textures[view_index].create_view(&Default::default());
            let mut pass = attachments.begin_pass(&mut encoder, &color_view, BLACK, &view.camera);
            frame.draw_pass(view, 0, &mut pass)?;

            let out_of_range = GpuError::PassOutOfRange { pass_index: 1, pass_count: 1 };
            assert_eq!(frame.draw_pass(view, 1, &mut pass), Err(out_of_range));
            assert_eq!(frame.draw(&fixture.view, &mut pass), Err(GpuError::ViewNotUploaded));
        }
        fixture.gpu.queue.submit([encoder.finish()]);

        for (view_index, texture) in textures.iter().enumerate() {
            let mut expected = colors;
            expected[view_index] = BLACK;
            Image { size: fixture.size, bytes: fixture.gpu.read(texture)? }.assert_pixels(expected);
        }
        Ok(())
    });
}

#[test]
fn invalid_usage_returns_typed_errors_and_next_frame_recovers() {
    use TextureFormat::*;

    for_each_tier([2, 2], |fixture| {
        for target in [
            Target::new(None, None),
            Target::new(Rgba8Unorm, Rgba8Unorm),
            Target::new(Depth32Float, None),
            Target::new(Rgba32Uint, None),
            Target::new(Bc1RgbaUnorm, None),
            Target::new(Rgba8Unorm, Stencil8),
            Target::new(Rgba8Unorm, None).samples(0),
            Target::new(Rgba8Unorm, None).samples(3),
        ] {
            let result = fixture.canvas.renderer.set_target(&fixture.view, target);
            assert_matches!(result, Err(GpuError::Target(_)), "{target:?}");
        }
        for size in [[0, 4], [4, u32::MAX]] {
            assert_matches!(Canvas::new(&fixture.gpu, size, 1).err(), Some(GpuError::Target(_)));
        }
        assert_eq!(fixture.canvas.pick(&fixture.scene, &fixture.view, [0, 0]), Err(GpuError::ViewNotUploaded));

        // A material with a stencil test needs a depth format that has a stencil aspect.
        let mut stencil_material = Material::unlit(RED);
        stencil_material.state.stencil = Some(Stencil::default());
        fixture.spawn_quad(stencil_material, [0, 0, 2, 2], 0.0);
        fixture.canvas.renderer.set_target(&fixture.view, Target::new(Rgba8UnormSrgb, Depth32Float))?;
        assert_matches!(fixture.try_render().err(), Some(GpuError::Target(_)));
        fixture.canvas.renderer.set_target(&fixture.view, Target::new(Rgba8UnormSrgb, fixture.gpu.depth_format()))?;
        assert_eq!(fixture.render().count_pixels(RED), 4);

        let result = fixture.canvas.pick(&fixture.scene, &fixture.view, [2, 0]);
        assert_matches!(result, Err(GpuError::PixelOutOfRange { .. }));

        // This scene's limits exceed the device's.
        let mut oversized_scene = Scene::new(Limits { max_texture_size: 1 << 17, ..fixture.scene.limits() });
        oversized_scene.add_texture(Texture::new(1 << 17, 1, ColorSpace::Linear, vec![0; 4 << 17]))?;
        let result = fixture.canvas.draw(oversized_scene.plan([&fixture.view])?, &fixture.view);
        assert_matches!(result, Err(GpuError::LimitExceeded { .. }));
        assert_eq!(fixture.render().count_pixels(RED), 4);
        Ok(())
    });
}
