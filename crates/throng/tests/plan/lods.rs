//! Tests LOD selection, hysteresis and cross-fades.

use crate::fixture::Fixture;
use throng::backend::InstanceId;
use throng::backend::instance_bits::{FADE_OUT, FADE_SHIFT};
use throng::glam::{Affine3, Quat, Vec3};
use throng::*;

/// The camera distance, in meters, at which each level ends when the bias is 1.
const END_DISTANCES: [f32; 2] = [10.0, 40.0];

/// A fixture with one LOD group at the origin, whose two levels are spheres of radius 1 m.
struct LodFixture {
    base: Fixture,
    object: ObjectId,
    near_mesh: MeshId,
    far_mesh: MeshId,
}

impl LodFixture {
    fn new(lod: Lod) -> Self {
        let mut base = Fixture::new();
        base.view.lod = lod;
        let near_mesh = base.scene.add_mesh(Mesh::sphere(1.0, 8)).unwrap();
        let far_mesh = base.scene.add_mesh(Mesh::sphere(1.0, 4)).unwrap();

        // With a field of view of 90 degrees, the sphere's screen height is the reciprocal of its distance.
        let levels = [
            (Shape::new(near_mesh, base.material), 1.0 / END_DISTANCES[0]),
            (Shape::new(far_mesh, base.material), 1.0 / END_DISTANCES[1]),
        ];
        let object = base.scene.spawn(Object::of(Shape::lods(levels).unwrap())).unwrap();
        Self { base, object, near_mesh, far_mesh }
    }

    /// Moves the camera to `camera_z`, executes a frame, and returns the mesh of each draw.
    fn collect_meshes(&mut self, camera_z: f32) -> Vec<MeshId> {
        self.base.view.camera.position.z = camera_z.into();
        self.base.execute_frame().iter().map(|recorded| recorded.draw.mesh).collect()
    }
}

#[test]
fn lod_is_selected_by_screen_height_times_bias() {
    for bias in [0.5, 1.0, 3.0] {
        let mut fixture = LodFixture::new(Lod { bias, hysteresis: 0.0, fade_frames: 0 });
        assert_eq!(fixture.collect_meshes(9.9 * bias), [fixture.near_mesh]);
        assert_eq!(fixture.collect_meshes(10.1 * bias), [fixture.far_mesh]);
        assert_eq!(fixture.collect_meshes(39.9 * bias), [fixture.far_mesh]);
        assert_eq!(fixture.collect_meshes(40.1 * bias), []);
    }

    let mut fixture = LodFixture::new(Lod { bias: f32::INFINITY, ..Lod::default() });
    assert_eq!(fixture.collect_meshes(1e6), [fixture.near_mesh]);
}

#[test]
fn camera_rotation_does_not_change_lod() {
    let mut fixture = LodFixture::new(Lod { hysteresis: 0.0, fade_frames: 0, ..Lod::default() });
    fixture.base.view.camera.rotation = Quat::from_rotation_y(0.7);
    assert_eq!(fixture.collect_meshes(10.1), [fixture.far_mesh]);
}

#[test]
fn jitter_across_threshold_switches_lod_at_most_once() {
    let cases = [(5.0, END_DISTANCES[0]), (20.0, END_DISTANCES[0]), (20.0, END_DISTANCES[1]), (80.0, END_DISTANCES[1])];
    for (start_distance, threshold) in cases {
        let mut fixture = LodFixture::new(Lod { fade_frames: 0, ..Lod::default() });
        let mut meshes_by_frame = vec![fixture.collect_meshes(start_distance)];
        for distance in [threshold * 0.99, threshold * 1.01].repeat(20) {
            meshes_by_frame.push(fixture.collect_meshes(distance));
        }

        let switch_count = meshes_by_frame.array_windows().filter(|[previous, next]| previous != next).count();
        assert!(switch_count <= 1);
    }
}

#[test]
fn hysteresis_band_is_fraction_of_threshold_height() {
    let mut fixture = LodFixture::new(Lod { hysteresis: 0.2, fade_frames: 0, ..Lod::default() });
    let near_mesh = fixture.near_mesh;
    let far_mesh = fixture.far_mesh;
    let steps = [(2.0, near_mesh), (0.81, near_mesh), (0.79, far_mesh), (1.19, far_mesh), (1.21, near_mesh)];
    for (height_over_threshold, expected_mesh) in steps {
        assert_eq!(fixture.collect_meshes(END_DISTANCES[0] / height_over_threshold), [expected_mesh]);
    }
}

#[test]
fn cross_fade_draws_complementary_levels_and_then_ends() {
    for fade_frames in [1, 12, 255] {
        let mut fixture = LodFixture::new(Lod { fade_frames, ..Lod::default() });
        assert_eq!(fixture.collect_meshes(5.0), [fixture.near_mesh]);

        fixture.base.view.camera.position.z = 20.0;
        // The second pass culls again, which must not advance the fade a second time.
        fixture.base.view.passes.push(Pass::listed(&NodeList::new(fixture.base.scene.objects())));

        let mut previous_fade = 1;
        for _ in 0..fade_frames {
            let draws = fixture.base.execute_frame();
            assert_eq!(draws.len(), 2);
            let find_fading_id = |mesh| {
                let recorded = draws.iter().find(|recorded| recorded.draw.mesh == mesh && recorded.draw.fading);
                recorded.unwrap().instances[0].id
            };
            let fade_in_id = find_fading_id(fixture.far_mesh);
            assert_eq!(find_fading_id(fixture.near_mesh), fade_in_id | FADE_OUT);

            let fade = InstanceId(fade_in_id).fade();
            assert_eq!(fade_in_id >> FADE_SHIFT, fade, "expected no flags on the level that fades in");
            assert!((previous_fade..InstanceId::FADE_STEPS).contains(&fade));
            previous_fade = fade;
        }
        assert!(previous_fade >= InstanceId::FADE_STEPS / 2);

        let draw = fixture.base.execute_single_draw().draw;
        assert_eq!(draw.mesh, fixture.far_mesh);
        assert!(!draw.fading);
        assert!(!fixture.base.plan_frame().changed());
    }
}

#[test]
fn object_entering_frustum_does_not_fade() {
    let mut fixture = LodFixture::new(Lod::default());
    fixture.collect_meshes(5.0);
    assert_eq!(fixture.collect_meshes(-20.0), []);

    fixture.base.scene.set_transform(fixture.object, Affine3::from_translation(Vec3::Z * -40.0)).unwrap();
    assert_eq!(fixture.collect_meshes(-20.0), [fixture.far_mesh]);
}

#[test]
fn reused_slot_does_not_inherit_lod_state() {
    let mut fixture = LodFixture::new(Lod::default());
    fixture.collect_meshes(5.0);

    let scene = &mut fixture.base.scene;
    let description = scene.object(fixture.object).unwrap();
    scene.remove(fixture.object).unwrap();
    scene.spawn(description).unwrap();
    assert_eq!(fixture.collect_meshes(20.0), [fixture.far_mesh]);
}

#[test]
fn lod_state_is_preserved_when_property_set_changes() {
    let mut fixture = LodFixture::new(Lod::default());
    let scene = &mut fixture.base.scene;
    let set = scene.add_property_set(PropertySet::new("set").with("a", 1.0)).unwrap();
    let distant_object =
        scene.spawn(scene.object(fixture.object).unwrap().at(Vec3::Z * -20.0).properties(set)).unwrap();
    assert_eq!(fixture.collect_meshes(5.0).len(), 2);

    // The object moves into the row of one that was at the far level. It is then inside the hysteresis band.
    fixture.base.scene.remove(distant_object).unwrap();
    fixture.base.scene.set_property_set(fixture.object, Some(set)).unwrap();
    assert_eq!(fixture.collect_meshes(END_DISTANCES[0] * 1.05), [fixture.near_mesh]);
}

#[test]
fn lod_state_is_independent_for_each_view() {
    let mut fixture = LodFixture::new(Lod::default());
    let mut views = [fixture.base.view.clone(), fixture.base.view.clone()];

    // In the second frame both cameras are at the threshold, so hysteresis keeps each view's previous level.
    for distances in [[5.0, 20.0], [10.0, 10.0]] {
        for (view, distance) in views.iter_mut().zip(distances) {
            view.camera.position.z = distance;
        }
        let plan = fixture.base.scene.plan(&views).unwrap();
        let meshes = views.each_ref().map(|view| plan.draws(view, 0).unwrap()[0].mesh);
        assert_eq!(meshes, [fixture.near_mesh, fixture.far_mesh]);
    }
}
