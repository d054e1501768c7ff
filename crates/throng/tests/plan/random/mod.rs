//! Applies seeded random edits to scenes and views. Each plan must match a reference model, and must be identical at
//! every SIMD level and thread count.

mod checker;
mod edits;
mod model;
mod views;
mod world;

use crate::mock_backend::MockBackend;
use checker::{Checker, Coverage};
use rustc_hash::FxHasher;
use slotmap::Key;
use std::hash::{Hash, Hasher};
use throng::backend::{CommitToken, PlanReader, ViewId, ViewPlan};
use throng::glam::{DVec3, Vec3, vec3};
use throng::*;
use views::create_stateless_view;
use world::{WORLD_HALF_EXTENT, World};

/// A world center at which `f32` positions have a precision of about 2 cm.
const DISTANT_CENTER: Vec3 = vec3(200_000.0, -3000.0, 70_000.0);

/// Hashes of a planned view, for comparing frames and runs.
#[derive(Clone, Copy, Debug, PartialEq)]
struct ViewDigest {
    /// Covers the draws and instance ids of all passes and cascades.
    draws: u64,
    /// Covers the cascades' cameras.
    cascades: u64,
}

impl ViewDigest {
    fn new(view: &ViewPlan) -> Self {
        let pass_draws = view.passes().flat_map(|(_, draws)| draws);
        let cascade_draws = view.cascades().flat_map(|(_, draws)| draws);
        let mut draw_hasher = FxHasher::default();
        for draw in pass_draws.chain(cascade_draws) {
            // Only the slot index of a handle is the same in every scene.
            let slot_indices = [draw.mesh.data(), draw.material.data()].map(|key| key.as_ffi() as u32);
            (slot_indices, draw.order, draw.page).hash(&mut draw_hasher);
            (draw.pool, draw.layout, draw.index_stream).hash(&mut draw_hasher);
            (&draw.indices, &draw.instances, draw.mirrored, draw.fading).hash(&mut draw_hasher);
        }
        for instance_ids in view.instance_id_slices() {
            instance_ids.hash(&mut draw_hasher);
        }

        // A cascade contains floats and is not `Hash`, so its debug text is hashed.
        let cascades: Vec<_> = view.cascades().map(|(cascade, _)| cascade).collect();
        let mut cascade_hasher = FxHasher::default();
        format!("{cascades:?}").hash(&mut cascade_hasher);
        Self { draws: draw_hasher.finish(), cascades: cascade_hasher.finish() }
    }
}

/// The inputs of a test's world, which all of its runs share.
#[derive(Clone, Copy)]
struct WorldOptions {
    seed: u64,
    page_texels: u32,
    center: Vec3,
}

/// One execution of a test's script, at one SIMD level and thread count.
struct Run {
    world: World,
    views: Vec<View>,
    backend: MockBackend,
    /// The digest of each view in the last committed plan that included it.
    committed_digests: Vec<(ViewId, ViewDigest)>,
    /// `None` if the run is not checked against the model, but only compared with another run.
    coverage: Option<Coverage>,
    /// The view digests and the upload size of every plan.
    trace: Vec<u64>,
}

impl Run {
    fn new(options: WorldOptions, simd_level: SimdLevel, thread_count: usize) -> Self {
        println!("seed {}, {}, {thread_count} threads", options.seed, simd_level.name());
        let mut scene = Scene::new(Limits { page_texels: options.page_texels, ..Limits::default() });
        scene.set_simd_level(simd_level);
        #[cfg(feature = "threads")]
        scene.set_threads(thread_count).unwrap();

        let mut world = World::new(options.seed, scene, options.center);
        let views = (0..3).map(|_| create_stateless_view(world.generate_camera())).collect();
        let backend = MockBackend::default();
        Self { world, views, backend, committed_digests: Vec::new(), coverage: None, trace: Vec::new() }
    }

    /// Moves the dynamic objects, plans a random subset of the views, and checks the plan. At random, the plan is
    /// instead dropped without a commit, or the backend is first replaced as after a device loss.
    fn step_frame(&mut self) {
        const MIN_TRACE_LENGTH_FOR_DROP: usize = 10;
        let world = &mut self.world;
        world.move_dynamic_objects();
        let views: Vec<&View> =
            self.views.iter().filter(|_| self.views.len() == 1 || !world.sample_one_in(5)).collect();
        let is_plan_dropped = world.sample_one_in(6) && self.trace.len() >= MIN_TRACE_LENGTH_FOR_DROP;
        let is_device_lost = world.sample_one_in(40);

        let mut plan = world.scene.plan(views.iter().copied()).unwrap();
        for digest in plan.reader().views().iter().map(ViewDigest::new) {
            self.trace.extend([digest.draws, digest.cascades]);
        }
        self.trace.push(plan.stats().upload_bytes as u64);
        if is_plan_dropped {
            return;
        }
        if is_device_lost {
            self.backend = MockBackend::default();
            plan.prepare_uploads(&CommitToken::default());
        }

        let Some(coverage) = &mut self.coverage else {
            plan.commit();
            return;
        };
        let upload = self.backend.begin_upload(plan);
        check_dirty_flags(&upload, &mut self.committed_digests, coverage);
        Checker::new(&world.model, upload.plan(), &self.backend).check_plan(&views, coverage);
        self.backend.commit_upload(upload);
    }

    /// Steps `frame_count` frames, each after random edits of the scene and the views.
    fn step_frames_with_edits(&mut self, frame_count: usize, max_objects_per_edit: usize) {
        for _ in 0..frame_count {
            for _ in 0..self.world.rng.u32(..5) {
                self.world.apply_random_edit(max_objects_per_edit);
            }
            for view in &mut self.views {
                self.world.edit_view(view);
            }
            self.step_frame();
        }
    }
}

/// Asserts that whatever is not marked dirty has its digest in `committed_digests`, and updates those digests.
fn check_dirty_flags(reader: &PlanReader, committed_digests: &mut Vec<(ViewId, ViewDigest)>, coverage: &mut Coverage) {
    for view in reader.views() {
        let digest = ViewDigest::new(view);
        let old_entry = committed_digests.extract_if(.., |(id, _)| id == view.view_id()).next();
        let old_digest = old_entry.map(|(_, digest)| digest);
        if !reader.is_view_dirty(view) {
            assert_eq!(old_digest, Some(digest), "the view changed, but is not dirty");
        }
        if !view.has_dirty_draws() {
            assert_eq!(old_digest.unwrap().draws, digest.draws, "the draws changed, but are not dirty");
            if reader.is_view_dirty(view) {
                coverage.draw_reuse_count += 1;
            }
        }
        committed_digests.push((view.view_id().clone(), digest));
    }
}

/// Checks a single-threaded run of `script` against the model, and returns its coverage. Then asserts that the plans
/// are identical at each of `thread_counts`, or at every other SIMD level if `thread_counts` is empty.
fn check_script(options: WorldOptions, thread_counts: &[usize], script: impl Fn(&mut Run)) -> Coverage {
    let simd_levels = SimdLevel::available();
    let mut checked_run = Run::new(options, simd_levels[0], 1);
    checked_run.coverage = Some(Coverage::default());
    script(&mut checked_run);
    let coverage = checked_run.coverage.unwrap();
    assert!(coverage.instance_count > 1000, "{coverage:?}");
    assert!(coverage.ambiguous_count < coverage.instance_count / 20, "{coverage:?}");

    let assert_same_plans = |simd_level, thread_count| {
        let mut run = Run::new(options, simd_level, thread_count);
        script(&mut run);
        assert!(run.trace == checked_run.trace, "the plans differ from those of the checked run");
    };
    if thread_counts.is_empty() {
        for &simd_level in &simd_levels[1..] {
            assert_same_plans(simd_level, 1);
        }
    }
    for &thread_count in thread_counts {
        assert_same_plans(simd_levels[0], thread_count);
    }
    coverage
}

#[test]
fn small_scenes_match_model_under_all_edits() {
    let mut total = Coverage::default();
    for seed in 0..16 {
        let page_texels = [60, 600, 1 << 22][seed as usize % 3];
        let center = if seed % 4 == 3 { DISTANT_CENTER } else { Vec3::ZERO };
        let coverage = check_script(WorldOptions { seed, page_texels, center }, &[], |run| {
            run.world.spawn_objects(300, 6, 1.0);
            run.step_frames_with_edits(60, 40);
            run.world.retain_one_in(1000);
            run.step_frames_with_edits(20, 40);
        });
        total.depth_tie_count += coverage.depth_tie_count;
        total.merged_instance_count += coverage.merged_instance_count;
        total.over_budget_draw_count += coverage.over_budget_draw_count;
    }
    assert!(total.depth_tie_count > 0, "{total:?}");
    assert!(total.merged_instance_count > 10_000, "{total:?}");
    assert!(total.over_budget_draw_count > 100, "{total:?}");
}

#[test]
fn reused_draws_match_model_while_visible_set_repeats() {
    let mut draw_reuse_count = 0;
    for seed in 300..312 {
        let coverage = check_script(WorldOptions { seed, page_texels: 600, center: Vec3::ZERO }, &[], |run| {
            run.world.disable_lod_shapes();
            run.world.spawn_objects(40, 6, 1.0);
            run.world.select_dynamic_objects(Some(5));
            run.views[0].culling = Culling::Off;
            run.views[0].batching = Batching::Merging;
            run.views[1].culling = Culling::Off;

            // Edits are applied one at a time, so that one edit's invalidation cannot mask another's missing one.
            for _ in 0..60 {
                match run.world.rng.usize(..12) {
                    view_index @ 0..3 => run.world.edit_view(&mut run.views[view_index]),
                    _ => run.world.apply_random_edit(3),
                }
                for _ in 0..3 {
                    run.step_frame();
                }
            }
        });
        draw_reuse_count += coverage.draw_reuse_count;
    }
    assert!(draw_reuse_count > 1000, "draws were reused only {draw_reuse_count} times");
}

#[test]
fn growing_scene_matches_model_as_objects_become_dynamic_and_static() {
    for (seed, center) in [(100, Vec3::ZERO), (101, DISTANT_CENTER)] {
        check_script(WorldOptions { seed, page_texels: 4000, center }, &[], |run| {
            // Small batches split the BVH's leaves and nodes without triggering a rebuild.
            for frame_index in 0..45 {
                run.world.spawn_objects(40 + 3 * frame_index, 30, 1.0);
                run.step_frames_with_edits(1, 30);
            }
            run.views.truncate(1);

            // The second phase leaves the dynamic clusters sparse, and the third returns all objects to the BVH.
            // Only every fourth frame is checked.
            for (dynamic_stride, frame_count) in [(Some(2), 8), (Some(14), 135), (None, 135)] {
                run.world.select_dynamic_objects(dynamic_stride);
                for _ in 0..frame_count / 4 {
                    run.step_frames_with_edits(1, 30);
                    for _ in 0..3 {
                        run.world.move_dynamic_objects();
                        drop(run.world.scene.plan(&run.views).unwrap());
                    }
                }
            }

            run.world.retain_one_in(8);
            run.step_frames_with_edits(10, 200);
        });
    }
}

#[test]
fn large_scene_matches_model_at_every_thread_count() {
    let thread_counts: &[usize] = if cfg!(feature = "threads") { &[2, 4] } else { &[1] };
    check_script(WorldOptions { seed: 200, page_texels: 1 << 18, center: Vec3::ZERO }, thread_counts, |run| {
        let overview_position = DVec3::Z * 2.4 * f64::from(WORLD_HALF_EXTENT);
        run.views = vec![create_stateless_view(Camera::perspective(1.2, 1.0).look_at(overview_position, DVec3::ZERO))];
        run.views[0].batching = Batching::Instancing;
        run.world.spawn_objects(160_000, 400, 1.0);
        run.step_frame();

        run.world.spawn_objects(20_000, 400, 0.1);
        run.world.select_dynamic_objects(Some(9));
        run.step_frame();

        run.views[0].camera.position = DVec3::ZERO;
        run.world.select_dynamic_objects(Some(101));
        run.step_frame();

        run.world.retain_one_in(30);
        run.step_frames_with_edits(3, 100);
    });
}
