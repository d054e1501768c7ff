//! Renders many frames of random edits, outfit changes and resizes. Memory use must not grow, the final image must
//! match that of a newly built scene, and the validation layers must report nothing.
//!
//! `cargo test -p throng-wgpu --test soak -- --ignored --nocapture` runs the long version.

#[expect(dead_code, unused_imports, reason = "this target uses only part of the rendering tests' harness")]
#[path = "../render/harness/mod.rs"]
mod harness;

mod assets;
mod host;
mod memory;
mod objects;
mod random_scene;
mod validation;

use fastrand::Rng;
use harness::*;
use host::Host;
use memory::MemoryUsage;
use random_scene::RandomScene;
use throng_wgpu::Tier;

/// The number of rounds on each tier. The memory use of a round is the mean of its samples.
const ROUND_COUNT: usize = 10;
const SAMPLES_PER_ROUND: usize = 20;

/// Renders about `frame_count` frames of one scene, divided evenly among the adapter's tiers. On each tier, the peak
/// memory use in the second half of the rounds may exceed that in the first half by `max_growth_percent`.
fn run_soak_test(frame_count: usize, max_growth_percent: i64) -> TestResult {
    let instance = validation::create_instance();
    let tiers: &[Tier] = match Gpu::with_instance(instance.clone(), None)?.tier {
        Tier::Low => &[Tier::Low],
        Tier::Full => &[Tier::Low, Tier::Full],
    };
    let frames_per_sample = frame_count / tiers.len() / ROUND_COUNT / SAMPLES_PER_ROUND;
    let mut rng = Rng::with_seed(1);
    let mut random_scene = RandomScene::new(&mut rng)?;

    for &tier in tiers {
        let gpu = Gpu::with_instance(instance.clone(), Some(tier))?;
        validation::assert_layers_are_active(&gpu);
        let mut host = Host::new(&gpu, random_scene.target_size)?;

        let mut heap_bytes = 0;
        let mut usage_by_round = Vec::new();
        for round_number in 1..=ROUND_COUNT {
            let mut samples = Vec::new();
            for _ in 0..SAMPLES_PER_ROUND {
                let allocations = allocation_counter::measure(|| {
                    for _ in 0..frames_per_sample {
                        host.run_frame(&mut random_scene, &mut rng).unwrap();
                    }
                    gpu.wait_until_idle().unwrap();
                });
                heap_bytes += allocations.bytes_current;
                samples.push(MemoryUsage::measure(&instance, &gpu, heap_bytes));
            }

            let usage = MemoryUsage::average(&samples);
            let frame_number = round_number * SAMPLES_PER_ROUND * frames_per_sample;
            println!("{tier:?}, frame {frame_number}: {usage:?}; {} pipelines built", host.renderer.pipelines_built());
            usage_by_round.push(usage);
            validation::assert_no_messages();
        }

        assert_matches_rebuilt_scene(&mut host, &mut random_scene)?;
        validation::assert_no_messages();
        memory::assert_no_growth(&usage_by_round, max_growth_percent);
    }
    Ok(())
}

/// Asserts that `host` renders `random_scene` like a new renderer does a newly built copy of it.
fn assert_matches_rebuilt_scene(host: &mut Host, random_scene: &mut RandomScene) -> TestResult {
    let original_view = random_scene.view.clone();
    random_scene.set_comparison_view();
    let mut reference_scene = random_scene.build_reference()?;

    let actual = host.render_image(random_scene)?;
    println!("the final image is {}", actual.save(&format!("{:?}", host.gpu.tier)));
    let expected = Host::new(&host.gpu, reference_scene.target_size)?.render_image(&mut reference_scene)?;
    actual.assert_matches(&expected, 4);

    random_scene.view = original_view;
    Ok(())
}

#[test]
fn memory_and_image_are_stable_over_4000_frames() -> TestResult {
    // The limit is higher than in the long test, because the pipeline cache is still growing.
    run_soak_test(4000, 25)
}

#[test]
#[ignore = "takes several minutes"]
fn memory_and_image_are_stable_over_100_000_frames() -> TestResult {
    run_soak_test(100_000, 10)
}
