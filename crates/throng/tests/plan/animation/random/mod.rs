//! Applies seeded random edits to animated scenes, and compares each frame with the reference implementation.

mod generators;
mod world;

use super::reference::{JointPose, deform_mesh, to_f64_vec};
use super::{ObjectVertices, find_first_mesh};
use generators::{choose, generate_vector};
use std::collections::BTreeMap;
use throng::glam::{Affine3, DAffine3, DVec2, DVec3, Vec3};
use throng::*;
use world::World;

/// The reference pose of each skeleton.
type Poses = BTreeMap<ObjectId, Vec<JointPose>>;

/// Counts the compared vertices, so that a test can assert that it is not vacuous.
#[derive(Debug, Default)]
struct Coverage {
    on_screen_vertex_count: usize,
    /// The on-screen vertices that throttling left at an old position.
    throttled_vertex_count: usize,
}

fn to_daffine3(transform: Affine3) -> DAffine3 {
    DAffine3::from_cols_array(&transform.to_cols_array().map(f64::from))
}

/// Returns the normalized device coordinates of `position`, or `None` if it is outside the frustum or near its edge.
fn project_to_screen(camera: &Camera, position: DVec3) -> Option<DVec2> {
    let clip = camera.clip_from_relative().as_dmat4() * (position - camera.position).extend(1.0);
    let ndc = DVec2::new(clip.x, clip.y) / clip.w;
    (clip.w > 0.2 && ndc.abs().max_element() < 0.9).then_some(ndc)
}

/// Returns a camera that has all objects in its frustum.
fn create_overview_camera() -> Camera {
    Camera::perspective(1.0, 1.0).look_at(Vec3::Z * 150.0, Vec3::ZERO)
}

impl World {
    fn compute_world_transform(&self, id: ObjectId, poses: &Poses) -> DAffine3 {
        let object = &self.objects[&id];
        let local_transform = to_daffine3(object.transform);
        let Some(parent) = object.parent else { return local_transform };

        let joint_index = object.animation_binding.as_ref().and_then(|binding| binding.attachment_joint);
        let joint_transform = joint_index.map_or(DAffine3::IDENTITY, |index| poses[&parent][index].model_transform);
        self.compute_world_transform(parent, poses) * joint_transform * local_transform
    }

    /// Returns true if neither object `id` nor an ancestor is hidden.
    fn is_enabled(&self, id: ObjectId) -> bool {
        let object = &self.objects[&id];
        object.visible && object.parent.is_none_or(|parent| self.is_enabled(parent))
    }

    /// Returns the reference positions of `mesh` in the space of `object`.
    fn deform_object(&self, object: &Object, mesh: &Mesh, poses: &Poses) -> Vec<DVec3> {
        let binding = object.animation_binding.clone().unwrap_or_default();
        let morph_weights = match binding.morph_weights_joint {
            Some(joint_index) => poses[&object.parent.unwrap()][joint_index].morph_weights.clone(),
            None => to_f64_vec(&binding.morph_weights),
        };
        let skin_matrices = binding.skin.as_ref().map(|skin| {
            let skeleton = object.parent.unwrap();
            let rig = &self.skeletons[&skeleton].reference.rig;
            Vec::from_iter(skin.joints().iter().map(|(name, inverse_bind)| {
                poses[&skeleton][rig.find(name).unwrap()].model_transform * to_daffine3(*inverse_bind)
            }))
        });
        deform_mesh(mesh, &morph_weights, skin_matrices.as_deref())
    }

    /// Returns the reference vertices of each enabled object. It also checks `Scene::world_transform` for all objects.
    fn compute_expected_vertices(&self) -> ObjectVertices {
        let poses = self.skeletons.iter().map(|(&id, skeleton)| (id, skeleton.reference.evaluate_pose())).collect();
        let mut vertices = ObjectVertices::new();
        for (&id, object) in &self.objects {
            let transform = self.compute_world_transform(id, &poses);
            let actual = to_daffine3(self.fixture.scene.world_transform(id).unwrap());
            let tolerance = 3e-3 * (5.0 + transform.translation.length());
            assert!(actual.abs_diff_eq(transform, tolerance), "the world transform is {actual}; expected {transform}");

            if self.is_enabled(id)
                && let Some(mesh) = find_first_mesh(&self.fixture.scene, id)
            {
                let positions = self.deform_object(object, mesh, &poses);
                vertices
                    .insert(id, positions.into_iter().map(|position| transform.transform_point3(position)).collect());
            }
        }
        vertices
    }

    /// Executes a frame and returns its vertices. Asserts that every on-screen vertex of `expected` is drawn, within
    /// 2 cm or within the view's throttling tolerance, and that no other object is drawn.
    fn check_frame(&mut self, expected: &ObjectVertices, coverage: &mut Coverage) -> ObjectVertices {
        let actual = self.fixture.step_animation(0.0).vertices;
        assert!(actual.keys().all(|id| expected.contains_key(id)), "a hidden object is drawn");

        let view = &self.fixture.view;
        for (id, expected_positions) in expected {
            let object = &self.objects[id];
            let Some(actual_positions) = actual.get(id) else {
                let is_off_screen = |&position| project_to_screen(&view.camera, position).is_none();
                assert!(expected_positions.iter().all(is_off_screen), "an on-screen object is culled: {object:?}");
                continue;
            };

            for (&expected, &actual) in expected_positions.iter().zip(actual_positions) {
                let expected_ndc = project_to_screen(&view.camera, expected);
                let actual_ndc = project_to_screen(&view.camera, actual);
                if expected_ndc.is_none() && actual_ndc.is_none() {
                    continue;
                }
                coverage.on_screen_vertex_count += 1;
                if expected.distance(actual) < 0.02 {
                    continue;
                }

                coverage.throttled_vertex_count += 1;
                let Some(throttle) = view.throttle else {
                    panic!("a vertex is at {actual}; expected {expected}: {object:?}")
                };
                if let Some((expected_ndc, actual_ndc)) = expected_ndc.zip(actual_ndc) {
                    let tolerances_per_ndc = f64::from(throttle.height as f32 / 2.0 / throttle.pixels);
                    let error = expected_ndc.distance(actual_ndc) * tolerances_per_ndc;
                    assert!(error <= 1.0, "{actual} is {error} times the tolerance from {expected}: {object:?}");
                }
            }
        }
        actual
    }
}

#[test]
fn random_animation_matches_reference() {
    let simd_levels = SimdLevel::available();
    let mut coverage = Coverage::default();
    for seed in 0..40 {
        println!("seed {seed}");
        let mut world = World::new(seed, &[1, 6, 25]);
        world.fixture.scene.set_simd_level(simd_levels[seed as usize % simd_levels.len()]);
        for _ in 0..80 {
            for _ in 0..world.rng.usize(..4) {
                world.apply_random_edit();
            }
            let seconds = choose(&mut world.rng, [0.0, 0.02, 0.3]) * world.rng.f32();
            world.advance_clock(seconds);
            let expected = world.compute_expected_vertices();

            // A very narrow frustum around one vertex detects bounds that do not contain it.
            if let Some(positions) = world.rng.choice(expected.values())
                && world.rng.bool()
            {
                let target = *world.rng.choice(positions).unwrap();
                let camera_position = target + generate_vector(&mut world.rng).normalize().as_dvec3() * 30.0;
                world.fixture.view.camera = Camera::perspective(0.002, 1.0).look_at(camera_position, target);
            } else {
                world.fixture.view.camera = create_overview_camera();
            }

            // Some plans are dropped without a commit.
            if world.rng.u8(..6) == 0 {
                drop(world.fixture.plan_frame());
            } else {
                world.check_frame(&expected, &mut coverage);
            }
        }
    }
    assert!(coverage.on_screen_vertex_count > 30_000, "{coverage:?}");
}

#[test]
fn throttled_random_animation_stays_within_pixel_tolerance() {
    let mut coverage = Coverage::default();
    for seed in 100..140 {
        println!("seed {seed}");
        let mut world = World::new(seed, &[3, 8]);
        world.fixture.view.throttle = Some(Throttle { pixels: 2.0, height: [20, 50, 150][seed as usize % 3] });
        world.fixture.view.camera = create_overview_camera();
        for _ in 0..4 {
            world.spawn_skeleton(None);
        }

        // Each batch of edits is followed by 20 frames, in which the poses can become stale.
        for _ in 0..6 {
            for _ in 0..8 {
                world.apply_random_edit();
            }
            for _ in 0..20 {
                world.advance_clock(1.0 / 60.0);
                world.check_frame(&world.compute_expected_vertices(), &mut coverage);
            }
        }
    }
    assert!(coverage.throttled_vertex_count > 2000, "{coverage:?}");
}

#[test]
fn large_rigs_match_reference_at_every_simd_level_and_thread_count() {
    let mut cached_expected = None;
    for simd_level in SimdLevel::available() {
        let [single_threaded, multithreaded] = [1, 3].map(|thread_count: usize| {
            println!("{}, {thread_count} threads", simd_level.name());
            let mut world = World::new(7, &[1100]);
            world.fixture.scene.set_simd_level(simd_level);
            #[cfg(feature = "threads")]
            world.fixture.scene.set_threads(thread_count).unwrap();

            for skeleton_index in 0..45 {
                let skeleton = world.spawn_skeleton(None);
                world.spawn_part(skeleton);
                for _ in 0..skeleton_index % 3 {
                    world.edit_playback(skeleton);
                }
            }
            world.fixture.view.camera = create_overview_camera();
            world.advance_clock(0.21);

            // Each scene has its own handles, so vertices are compared in the order of the objects.
            let list_by_object = |mut vertices: ObjectVertices, world: &World| {
                Vec::from_iter(world.objects.keys().map(|id| vertices.remove(id)))
            };
            let cached =
                cached_expected.get_or_insert_with(|| list_by_object(world.compute_expected_vertices(), &world));
            let expected = world
                .objects
                .keys()
                .zip(cached)
                .filter_map(|(&id, positions)| Some((id, positions.clone()?)))
                .collect();
            let actual = world.check_frame(&expected, &mut Coverage::default());
            list_by_object(actual, &world)
        });
        assert!(single_threaded.iter().flatten().count() > 80);
        assert!(single_threaded == multithreaded, "the vertices depend on the thread count");
    }
}
