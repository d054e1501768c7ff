//! Tests scenes that are larger than the device's maximum buffer or data texture.

use crate::harness::*;
use crate::skinned_model::{SkinnedModel, create_degenerate_skinned_mesh, for_each_tier_facing_model};
use throng::backend::TableId;

/// The maximum buffer size of the small device, in bytes.
const MAX_BUFFER_SIZE: u64 = 256 << 10;

/// The number of texels in one layer of the array textures that hold the deformation tables on the small device.
const TEXELS_PER_LAYER: usize = 2048 * 128;

fn reset_with_small_device(fixture: &mut Fixture) {
    fixture.reset_with_private_device(|limits| {
        limits.max_buffer_size = MAX_BUFFER_SIZE;
        limits.max_storage_buffer_binding_size = limits.max_storage_buffer_binding_size.min(MAX_BUFFER_SIZE);
        limits.max_texture_dimension_2d = 2048;
    });
}

/// Creates a unit quad that is preceded by vertices at the origin, and by indices that form degenerate triangles.
fn create_padded_quad(padding_vertex_count: usize, padding_index_count: usize) -> Mesh {
    let quad = Mesh::quad(Vec2::ONE);
    let positions = [vec![Vec3::ZERO; padding_vertex_count], quad.vertices.positions].concat();
    let mut indices = vec![0; padding_index_count];
    indices.extend(quad.indices.iter().map(|index| index + padding_vertex_count as u32));
    Mesh::new(Vertices { positions, ..Vertices::default() }, indices)
}

#[test]
fn instances_and_meshes_span_multiple_buffers() {
    for_each_tier([128, 100], |fixture| {
        reset_with_small_device(fixture);
        let objects = fixture.spawn_colored_grid();

        // Each of these meshes fills about a fifth of a buffer, alternately with vertices and with indices.
        for (mesh_index, mesh_objects) in objects.chunks(3).take(30).enumerate() {
            let mesh =
                if mesh_index.is_multiple_of(2) { create_padded_quad(4000, 0) } else { create_padded_quad(1, 24_000) };
            let mesh = fixture.scene.add_mesh(mesh)?;
            fixture.scene.set_mesh(mesh_objects, 0, mesh)?;
        }

        for batching in [Batching::Instancing, Batching::Merging] {
            fixture.view.batching = batching;
            fixture.render().assert_pixels((0..128 * 100).map(indexed_color));
            assert_eq!(fixture.pick(127, 99), objects.last().copied());
        }
        let plan = fixture.scene.plan([&fixture.view])?;
        assert!(plan.draws(&fixture.view, 0)?.iter().any(|draw| draw.page.index() == 2));

        // A single mesh cannot span buffers.
        assert_matches!(
            fixture.scene.add_mesh(Mesh::sphere(1.0, 256)),
            Err(Error::Mesh(MeshError::TooLarge { limit: MAX_BUFFER_SIZE, .. }))
        );
        Ok(())
    });
}

/// Creates a mesh that covers no pixels, and whose `target_count` morph targets each displace every vertex.
fn create_degenerate_morphed_mesh(vertex_count: usize, target_count: usize) -> Mesh {
    let target = MorphTarget { positions: vec![Vec3::Y; vertex_count], ..Default::default() };
    Mesh { targets: vec![target; target_count], ..create_degenerate_skinned_mesh(vertex_count) }
}

/// Renders the baked meshes of `models` in a new scene, with the camera and lighting of `fixture`.
fn render_baked(fixture: &Fixture, models: &[SkinnedModel]) -> TestResult<Image> {
    let mut reference = Fixture::new(&fixture.gpu, fixture.size);
    reference.view.camera = fixture.view.camera;
    reference.view.shadows = fixture.view.shadows;
    reference.scene.set_environment(fixture.scene.environment())?;

    let material = reference.add_lit_material(WHITE);
    for model in models {
        let object = model.spawn_baked(&mut reference, material)?;
        // Skinned meshes cast no shadows by default, so the baked ones must not either.
        reference.scene.set_shadows(object, false, true)?;
    }
    Ok(reference.render())
}

/// Spawns one model before `grow_tables` runs and one after, so that their data is at both ends of the deformation
/// tables. Asserts that both render like their baked meshes after their poses and morph weights change.
fn assert_deformation_after_table_growth(
    fixture: &mut Fixture,
    grow_tables: impl Fn(&mut Fixture, MaterialId) -> TestResult,
) -> TestResult {
    fixture.set_perspective_camera(Vec3::Z * 7.0, Vec3::ZERO);
    fixture.view.shadows = Some(Shadows { cascades: 1, size: 64, distance: 10.0 });
    let material = fixture.add_lit_material(WHITE);
    let mut models = [-1.7, 1.7].map(|x| {
        SkinnedModel::new(9, 6).with_morph_targets(&[1.0, 0.0, -0.5, 0.3, x / 2.0]).with_translation(Vec3::X * x)
    });

    let left_model = models[0].spawn(fixture, material)?;
    let image_before_growth = fixture.render();
    grow_tables(fixture, material)?;
    fixture.render().assert_matches(&image_before_growth, 0);

    let right_model = models[1].spawn(fixture, material)?;
    fixture.warm_up()?;
    let warm_pipeline_count = fixture.pipeline_build_count();

    for (batching, expected_draw_count) in [(Batching::Instancing, 2), (Batching::Merging, 1)] {
        fixture.view.batching = batching;
        for (model, spawned) in models.iter_mut().zip([left_model, right_model]) {
            model.rotate_joints(0.4);
            model.morph_weights.rotate_left(1);
            fixture.scene.set_pose(spawned.skeleton, &model.pose)?;
            fixture.scene.set_weights(spawned.part, &model.morph_weights)?;
        }

        let actual = fixture.render();
        assert_eq!(fixture.stats.draw_calls, expected_draw_count);
        actual.assert_matches(&render_baked(fixture, &models)?, 8);
        if batching == Batching::Instancing {
            assert_eq!(fixture.pipeline_build_count(), warm_pipeline_count);
        }
    }

    let [x, y] = fixture.project_to_pixel(Vec3::X * 1.7);
    assert_eq!(fixture.pick(x, y), Some(right_model.part));
    Ok(())
}

fn count_table_texels(fixture: &mut Fixture, table: TableId) -> TestResult<usize> {
    Ok(fixture.scene.plan([&fixture.view])?.reader().table(table).len())
}

#[test]
fn deformation_tables_exceed_max_buffer_size() {
    for_each_tier_facing_model(|fixture| {
        reset_with_small_device(fixture);
        assert_deformation_after_table_growth(fixture, |fixture, material| {
            fixture.scene.add_mesh(create_degenerate_morphed_mesh(140, 1000))?;

            // These 90 skeletons are behind the camera. Each has 1,000 joints and 12 parts.
            let mut model = SkinnedModel::new(1000, 1).with_translation(Vec3::Z * 999.0);
            model.mesh = create_degenerate_skinned_mesh(1000);
            let spawned = model.spawn(fixture, material)?;
            let skeleton_template = fixture.scene.object(spawned.skeleton)?;
            let part_template = fixture.scene.object(spawned.part)?;
            for _ in 0..90 {
                let skeleton = fixture.scene.spawn(skeleton_template.clone())?;
                fixture.scene.spawn_many(vec![part_template.clone().parent(skeleton); 12])?;
            }
            Ok(())
        })?;

        for table in [TableId::Palettes, TableId::DeformData, TableId::MorphDeltas] {
            let texel_count = count_table_texels(fixture, table)?;
            assert!(texel_count > TEXELS_PER_LAYER, "{table:?} has {texel_count} texels, which fit in one layer");
        }
        Ok(())
    });
}

#[test]
fn morph_table_exceeds_max_texture_size() {
    for_each_tier_facing_model(|fixture| {
        fixture.reset_with_private_device(|limits| limits.max_texture_dimension_2d = 2048);
        assert_deformation_after_table_growth(fixture, |fixture, _| {
            fixture.scene.add_mesh(create_degenerate_morphed_mesh(2100, 1000))?;
            Ok(())
        })?;

        assert!(count_table_texels(fixture, TableId::MorphDeltas)? > 2048 * 2048);
        Ok(())
    });
}
