//! Tests the culling that a host configures: by distance, by screen size, and with a `Culler` callback.

use crate::fixture::{Fixture, VIEW_CENTER};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use throng::glam::{Affine3, Vec3, vec3};
use throng::*;

const OCCLUDER_LAYER_MASK: u32 = 2;
const ALL_LAYERS: u32 = u32::MAX;

/// Spawns an occluder on `OCCLUDER_LAYER_MASK` and a cube that it occludes, and returns them in that order.
fn spawn_occluder_and_occludee(fixture: &mut Fixture) -> [ObjectId; 2] {
    let transform = Affine3::from_translation(VIEW_CENTER / 2.0) * Affine3::from_scale(vec3(4.0, 4.0, 0.1));
    let description = fixture.describe_cube(Vec3::ZERO).transform(transform).layers(OCCLUDER_LAYER_MASK);
    let occluder = fixture.scene.spawn(description).unwrap();
    let occludee = fixture.spawn_cube(VIEW_CENTER);
    assert_eq!(fixture.collect_visible_objects(), [occluder]);
    [occluder, occludee]
}

#[test]
fn cutoff_culls_by_layer_distance_and_screen_height() {
    let mut fixture = Fixture::with_occlusion_culling();
    let objects = [(1, 30.0), (2, 20.5), (2, 21.0), (3, 60.0)]
        .map(|(layer_mask, distance)| fixture.describe_cube(Vec3::Z * -distance).layers(layer_mask));
    let ids: [ObjectId; 4] = fixture.scene.spawn_many(objects).unwrap().try_into().unwrap();

    let cases = [
        (Cutoff::default(), ALL_LAYERS, [true; 4]),
        (Cutoff::default().distance(2, 20.0), ALL_LAYERS, [true, true, false, true]),
        (Cutoff::default().distance(2, 20.0), 2, [false, true, false, false]),
        // The cube's bounding sphere has a diameter of 1.73 m, and the frustum is 60 m high at a distance of 30 m.
        (Cutoff::default().min_height(0.028), ALL_LAYERS, [true, true, true, false]),
        (Cutoff::default().min_height(0.031), ALL_LAYERS, [false, true, true, false]),
    ];
    for (cutoff, view_layer_mask, expected_visibility) in cases {
        fixture.view.cutoff = Some(cutoff);
        fixture.view.layers = view_layer_mask;
        assert_eq!(fixture.query_visibility(ids), expected_visibility);
    }

    fixture.view.culling = Culling::Off;
    assert_eq!(fixture.collect_visible_objects().len(), 4);

    fixture.view.cutoff = Some(Cutoff::default().distance(1, f32::NAN));
    let Err(Error::InvalidParameter(error)) = fixture.scene.plan([&fixture.view]) else {
        panic!("expected `Error::InvalidParameter`");
    };
    assert_eq!(error.to_string(), "`View::cutoff.distances` is NaN; expected a value >= 0");
}

#[test]
fn occluder_beyond_cutoff_does_not_occlude() {
    let mut fixture = Fixture::with_occlusion_culling();
    let [_, occludee] = spawn_occluder_and_occludee(&mut fixture);
    fixture.view.cutoff = Some(Cutoff::default().distance(OCCLUDER_LAYER_MASK, 1.0));
    assert_eq!(fixture.collect_visible_objects(), [occludee]);
}

/// Culls `object` while `revision` is odd.
struct OddRevisionCuller {
    object: ObjectId,
    revision: AtomicU64,
}

impl Culler for OddRevisionCuller {
    fn objects(&self, _: &Camera, candidates: &mut Candidates) {
        // Lanes that are not candidates must be ignored, even if a culler sets them.
        candidates.lane_mask = u64::MAX;
        candidates.retain(|candidate| self.revision().is_multiple_of(2) || candidate.id() != self.object);
    }

    fn revision(&self) -> u64 {
        self.revision.load(Ordering::Relaxed)
    }
}

#[test]
fn culler_revision_invalidates_plan_and_culled_occluder_does_not_occlude() {
    let mut fixture = Fixture::with_occlusion_culling();
    let [occluder, occludee] = spawn_occluder_and_occludee(&mut fixture);
    let culler = Arc::new(OddRevisionCuller { object: occluder, revision: AtomicU64::new(0) });
    fixture.view.culler = Some(culler.clone());
    assert_eq!(fixture.collect_visible_objects(), [occluder]);
    assert!(!fixture.plan_frame().changed());

    culler.revision.store(1, Ordering::Relaxed);
    assert!(fixture.plan_frame().changed());
    assert_eq!(fixture.collect_visible_objects(), [occludee]);
}

/// Culls the clusters whose bounds are entirely at negative X.
struct NegativeXCuller;

impl Culler for NegativeXCuller {
    fn clusters(&self, _: &Camera, bounds: &[[Vec3; 2]], visibility: &mut [bool]) {
        for ([_, max], is_visible) in bounds.iter().zip(visibility) {
            *is_visible = max.x >= 0.0;
        }
    }
}

#[test]
fn culler_receives_bounds_of_static_and_dynamic_clusters() {
    const CLUSTER_CAPACITY: usize = 64;
    let mut fixture = Fixture::with_occlusion_culling();
    fixture.view.culler = Some(Arc::new(NegativeXCuller));
    let positions: Vec<_> = (-500..500).map(|x| vec3(x as f32, 0.0, -600.0)).collect();
    let transforms: Vec<_> = positions.iter().copied().map(Affine3::from_translation).collect();
    let ids: Vec<_> = positions.iter().map(|&position| fixture.spawn_cube(position)).collect();
    let expected_visible = &ids[500..];

    for _ in 0..4 {
        let visible_objects = fixture.collect_visible_objects();
        assert!(expected_visible.iter().all(|id| visible_objects.contains(id)));
        // One cluster may straddle the plane.
        assert!(visible_objects.len() <= expected_visible.len() + CLUSTER_CAPACITY);

        // Writing the transforms in every frame moves the objects into dynamic clusters.
        fixture.scene.set_transforms(&ids, &transforms).unwrap();
    }
}

/// Culls an object unless its bounding sphere's center has a positive Y and its local Y axis points up.
struct HeightAndOrientationCuller;

impl Culler for HeightAndOrientationCuller {
    fn objects(&self, _: &Camera, candidates: &mut Candidates) {
        let mut positive_y_mask = 0;
        for (lane, &[_, center_y, ..]) in candidates.spheres().iter().enumerate() {
            if center_y > 0.0 {
                positive_y_mask |= 1 << lane;
            }
        }
        candidates.lane_mask &= positive_y_mask;
        candidates.retain(|candidate| candidate.transform().matrix3.y_axis.y > 0.0);
    }
}

#[test]
fn culler_reads_spheres_by_lane_and_transforms_by_candidate() {
    let mut fixture = Fixture::with_occlusion_culling();
    fixture.view.culler = Some(Arc::new(HeightAndOrientationCuller));
    let [upright_object, _, inverted_object] = [2.0, -2.0, 4.0].map(|y| fixture.spawn_cube(VIEW_CENTER + Vec3::Y * y));
    let inverted_transform = fixture.scene.transform(inverted_object).unwrap() * Affine3::from_rotation_z(3.0);
    fixture.scene.set_transform(inverted_object, inverted_transform).unwrap();
    assert_eq!(fixture.collect_visible_objects(), [upright_object]);
}
