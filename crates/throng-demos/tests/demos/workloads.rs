//! Checks that the workloads have the object counts and make the edits that their descriptions state.

use std::collections::HashMap;
use throng::{Camera, Limits, Object, ObjectId, Scene, Stats, View};
use throng_demos::Demo;
use throng_demos::workloads::{FRAME_RATE, Workload};

/// A workload with its scene and view.
struct Fixture {
    scene: Scene,
    demo: Box<dyn Demo>,
    view: View,
}

impl Fixture {
    fn new(name: &str) -> Self {
        Self::with_scale(name, 1.0)
    }

    fn with_scale(name: &str, scale: f64) -> Self {
        let mut scene = Scene::new(Limits::default());
        let demo = Workload::find_by_name(name).unwrap().build(&mut scene, scale).unwrap();
        Self { view: demo.create_view(16.0 / 9.0), scene, demo }
    }

    fn plan_frame(&mut self, frame: u32) -> Stats {
        self.demo.update(&mut self.scene, &mut self.view, frame as f32 / FRAME_RATE).unwrap();
        self.scene.plan([&self.view]).unwrap().stats()
    }

    fn snapshot_objects(&self) -> HashMap<ObjectId, Object> {
        self.scene.objects().map(|id| (id, self.scene.object(id).unwrap())).collect()
    }

    /// Plans frame 1, and returns its statistics and the number of objects that it spawned or changed.
    fn measure_first_edit(&mut self) -> (Stats, usize) {
        let previous_objects = self.snapshot_objects();
        let stats = self.plan_frame(1);
        let objects = self.snapshot_objects();
        let edit_count = objects.iter().filter(|&(id, object)| previous_objects.get(id) != Some(object)).count();
        (stats, edit_count)
    }
}

#[test]
fn workloads_edit_documented_object_count_per_frame() {
    // Random selections may repeat, so n selections hit about 100,000 (1 - exp(-n / 100,000)) distinct objects.
    for (name, object_count, visible_count, expected_edit_count) in [
        ("static-100k", 100_000, 21_300, 0..=0),
        ("moving-all", 100_000, 21_300, 100_000..=100_000),
        ("moving-1pct", 100_000, 21_300, 985..=1_000),
        ("churn", 100_000, 21_300, 1_000..=1_000),
        ("properties", 100_000, 21_300, 9_400..=9_650),
        ("unique", 5_000, 5_000, 5_000..=5_000),
    ] {
        let (stats, edit_count) = Fixture::new(name).measure_first_edit();
        assert!(expected_edit_count.contains(&edit_count), "{name} edited {edit_count} objects");
        assert_eq!(stats.objects, object_count, "{name}");
        assert!(stats.visible_objects.abs_diff(visible_count) < visible_count / 30, "{name}: {stats:?}");
    }
}

#[test]
fn growth_adds_no_visible_objects_during_full_camera_rotation() {
    let mut small = Fixture::new("static-100k");
    let mut large = Fixture::new("growth");
    let mut cameras: Vec<Camera> = Vec::new();
    for frame in (0..720).step_by(90) {
        let small_stats = small.plan_frame(frame);
        let large_stats = large.plan_frame(frame);
        assert_eq!(large_stats.objects, 1_000_000);
        assert_eq!(large_stats.visible_objects, small_stats.visible_objects);
        assert!(!cameras.contains(&large.view.camera));
        cameras.push(large.view.camera);
    }
}

#[test]
fn avatars_are_visible_and_posed_each_frame_with_one_matrix_per_joint() {
    for (name, avatar_count) in [("avatars-32", 32), ("avatars-1000", 1_000)] {
        let mut fixture = Fixture::new(name);
        for frame in 0..3 {
            let stats = fixture.plan_frame(frame);
            assert_eq!(stats.visible_objects, 25 * avatar_count, "{name}");
            assert_eq!(stats.skeletons_posed, avatar_count, "{name}");
            assert_eq!(stats.skin_matrices, 64 * avatar_count, "{name}");
        }
    }
}

#[test]
fn edge_cases_scale_object_and_edit_counts() {
    for (name, object_count, expected_edit_count) in [
        ("moving-singly", 10_000, 10_000..=10_000),
        ("families", 10_010, 910..=910),
        ("teleporting", 10_000, 95..=100),
        ("repainting", 10_000, 80..=100),
        ("one-spot", 10_000, 100..=100),
        ("transparent", 2_000, 0..=0),
        ("many-meshes", 2_000, 0..=0),
        ("streaming", 2_000, 2..=2),
        ("many-materials", 2_000, 0..=0),
        ("many-clips", 2_600, 0..=0),
        ("many-rigs", 2_600, 0..=0),
    ] {
        let (stats, edit_count) = Fixture::with_scale(name, 0.1).measure_first_edit();
        assert!(expected_edit_count.contains(&edit_count), "{name} edited {edit_count} objects");
        assert!(stats.objects == object_count && stats.visible_objects > object_count / 8, "{name}: {stats:?}");
    }
}
