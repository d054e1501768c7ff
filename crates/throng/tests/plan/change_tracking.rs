//! Tests that a plan reports every change until it is committed, and uploads nothing else.

use crate::fixture::{Fixture, SceneEdit, TRANSFORM_BYTES, VIEW_CENTER};
use crate::mock_backend::MockBackend;
use throng::backend::{InstanceId, PageId, UploadMethod};
use throng::glam::{Affine3, Vec3};
use throng::*;

#[test]
fn each_edit_is_reported_until_plan_is_committed() {
    let mut fixture = Fixture::new();
    let cube = fixture.cube;
    let material = fixture.material;
    let set = fixture.scene.add_property_set(PropertySet::new("set").with("a", 1.0)).unwrap();
    let property = fixture.scene.property::<f32>(set, "a").unwrap();
    let id = fixture.scene.spawn(fixture.describe_cube(VIEW_CENTER).properties(set)).unwrap();
    let texture = fixture.scene.add_texture(Texture::new(1, 1, ColorSpace::Srgb, vec![0; 4])).unwrap();
    let light = Light::point(VIEW_CENTER, Color::WHITE, 1.0, 5.0);
    let light_id = fixture.scene.add_light(light).unwrap();
    let first_pixel = Region { width: 1, height: 1, ..Region::default() };
    let normal_update = Vertices { normals: vec![Vec3::X], ..Vertices::default() };

    let edits: &[SceneEdit] = &[
        &|scene| scene.set_transform(id, Affine3::from_translation(2.0 * VIEW_CENTER)),
        &|scene| scene.set_transforms(&[id], &[Affine3::from_translation(VIEW_CENTER)]),
        &|scene| scene.set_value(id, "a", 2.0),
        &|scene| scene.set_property(id, property, 3.0),
        &|scene| scene.set_property_set(id, None),
        &|scene| scene.set_shadows(id, true, false),
        &|scene| scene.replace_material(material, Material::default().textured(texture)),
        &|scene| scene.update_texture(texture, first_pixel, &[9; 4]),
        &|scene| scene.replace_mesh(cube, Mesh::cube(0.9)),
        &|scene| scene.update_vertices(cube, 0, &normal_update),
        &|scene| scene.set_environment(Environment { exposure: 2.0, ..Environment::default() }),
        &|scene| scene.set_time(1.0),
        &|scene| scene.replace_light(light_id, Light { intensity: 2.0, ..light }),
        &|scene| scene.remove_light(light_id),
        &|scene| scene.add_light(light).map(drop),
        &|scene| scene.set_visible(id, false),
        &|scene| scene.spawn(Object::new(cube, material)).map(drop),
        &|scene| scene.remove(scene.objects().collect::<Vec<_>>()),
    ];
    for (edit_index, apply_edit) in edits.iter().enumerate() {
        fixture.execute_frame();
        let idle_plan = fixture.plan_frame();
        assert!(!idle_plan.changed(), "before edit {edit_index}");
        assert_eq!(idle_plan.stats().upload_bytes, 0, "before edit {edit_index}");

        apply_edit(&mut fixture.scene).unwrap();
        assert!(fixture.plan_frame().changed(), "first plan after edit {edit_index}");
        assert!(fixture.plan_frame().changed(), "second plan after edit {edit_index}");
    }
}

#[test]
fn only_changed_transforms_are_uploaded() {
    let mut fixture = Fixture::new();
    let ids: Vec<_> = (0..1000).map(|_| fixture.spawn_cube(VIEW_CENTER)).collect();
    fixture.execute_frame();

    fixture.view.camera.position.x = 1.0;
    fixture.scene.set_visible(ids[3], false).unwrap();
    fixture.scene.set_order(ids[4], 1).unwrap();
    let plan = fixture.plan_frame();
    assert!(plan.changed());
    assert_eq!(plan.stats().instance_bytes, 0);

    fixture.scene.set_transform(ids[500], Affine3::IDENTITY).unwrap();
    assert_eq!(fixture.plan_frame().stats().instance_bytes, TRANSFORM_BYTES);
}

#[test]
fn sparse_changes_in_large_page_use_scatter_upload() {
    const MOVED_ROW_STRIDE: usize = 101;
    let expected_transform = |row: usize| {
        Affine3::from_translation(if row.is_multiple_of(MOVED_ROW_STRIDE) { -VIEW_CENTER } else { VIEW_CENTER })
    };
    let mut fixture = Fixture::new();
    let ids = fixture.scene.spawn_many(vec![fixture.describe_cube(VIEW_CENTER); 50_000]).unwrap();
    fixture.execute_frame();

    for row in (0..ids.len()).step_by(MOVED_ROW_STRIDE) {
        fixture.scene.set_transform(ids[row], expected_transform(row)).unwrap();
    }
    let methods: Vec<_> = fixture.plan_frame().inspect_uploads().table_uploads().map(|upload| upload.method).collect();
    assert_eq!(methods, [UploadMethod::Scatter]);

    fixture.execute_frame();
    for row in 0..ids.len() {
        assert_eq!(fixture.backend.read_transform(PageId::default(), row), expected_transform(row));
    }
}

#[test]
fn view_that_skips_a_frame_still_reports_its_changes() {
    let mut fixture = Fixture::new();
    let skipped_view = fixture.view.clone();
    fixture.backend.execute_plan(fixture.scene.plan([&fixture.view, &skipped_view]).unwrap());

    fixture.scene.set_time(1.0).unwrap();
    fixture.execute_frame();
    assert!(!fixture.plan_frame().changed());
    assert!(fixture.scene.plan([&skipped_view]).unwrap().changed());
}

#[test]
fn alternating_backends_each_receive_whole_scene() {
    let mut fixture = Fixture::new();
    let mut idle_backend = MockBackend::default();
    let ids = [fixture.spawn_cube(VIEW_CENTER), fixture.spawn_cube(VIEW_CENTER)];

    for frame_index in 0..6 {
        let transform = Affine3::from_translation(VIEW_CENTER.with_x(frame_index as f32));
        fixture.scene.set_transform(ids[frame_index % 2], transform).unwrap();

        let recorded = fixture.execute_single_draw();
        fixture.backend.assert_draws_mesh(&recorded.draw, &Mesh::cube(1.0));
        for instance in &recorded.instances {
            // No flag applies to these instances, so an id is just the row.
            let row = InstanceId(instance.id).row();
            assert_eq!(row, instance.id as usize);
            let uploaded_transform = fixture.backend.read_transform(recorded.draw.page, row);
            assert_eq!(Ok(uploaded_transform), fixture.scene.transform(instance.object));
        }

        std::mem::swap(&mut fixture.backend, &mut idle_backend);
    }
}

#[test]
fn retain_draws_affects_only_one_frame() {
    let mut fixture = Fixture::new();
    let id = fixture.spawn_cube(VIEW_CENTER);
    fixture.execute_frame();

    let mut plan = fixture.scene.plan([&fixture.view]).unwrap();
    plan.retain_draws(&fixture.view, 0, |_| false).unwrap();
    assert!(plan.changed());
    assert_eq!(plan.stats().draw_calls, 0);
    fixture.backend.execute_plan(plan);

    assert!(fixture.plan_frame().changed());
    assert_eq!(fixture.collect_visible_objects(), [id]);
}
