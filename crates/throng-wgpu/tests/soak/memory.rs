//! Measures heap and GPU memory use, and checks that it does not grow.

use crate::harness::{Gpu, wgpu};

/// The memory that is in use at one time.
#[derive(Debug)]
pub struct MemoryUsage {
    /// The net number of bytes that the test's thread has allocated during the frames on the current tier.
    heap_bytes: i64,
    wgpu_object_count: i64,
    /// Always 0 on OpenGL, which has no allocator report.
    gpu_allocation_count: i64,
    /// Always 0 on OpenGL, which has no allocator report.
    gpu_bytes: i64,
}

impl MemoryUsage {
    /// Queries the GPU's memory use, and combines it with `heap_bytes`.
    pub fn measure(instance: &wgpu::Instance, gpu: &Gpu, heap_bytes: i64) -> Self {
        let report = gpu.device.generate_allocator_report();
        Self {
            heap_bytes,
            wgpu_object_count: count_wgpu_objects(instance, gpu),
            gpu_allocation_count: report.as_ref().map_or(0, |report| report.allocations.len() as i64),
            gpu_bytes: report.map_or(0, |report| report.total_allocated_bytes as i64),
        }
    }

    /// Returns the mean of each field over `samples`, which must not be empty.
    pub fn average(samples: &[Self]) -> Self {
        let mean = |field: fn(&Self) -> i64| samples.iter().map(field).sum::<i64>() / samples.len() as i64;
        Self {
            heap_bytes: mean(|usage| usage.heap_bytes),
            wgpu_object_count: mean(|usage| usage.wgpu_object_count),
            gpu_allocation_count: mean(|usage| usage.gpu_allocation_count),
            gpu_bytes: mean(|usage| usage.gpu_bytes),
        }
    }
}

/// Asserts that each field's peak in the second half of `usage_by_round` exceeds its peak in the first half by at most
/// `max_growth_percent`.
pub fn assert_no_growth(usage_by_round: &[MemoryUsage], max_growth_percent: i64) {
    let (early_rounds, late_rounds) = usage_by_round.split_at(usage_by_round.len() / 2);
    let check_field = |name: &str, field: fn(&MemoryUsage) -> i64| {
        let early_peak = early_rounds.iter().map(field).max().unwrap();
        let late_peak = late_rounds.iter().map(field).max().unwrap();
        let limit = early_peak + early_peak * max_growth_percent / 100;
        assert!(late_peak <= limit, "`{name}` grew from {early_peak} to {late_peak}; expected at most {limit}");
    };

    check_field("heap_bytes", |usage| usage.heap_bytes);
    check_field("wgpu_object_count", |usage| usage.wgpu_object_count);
    check_field("gpu_allocation_count", |usage| usage.gpu_allocation_count);
    check_field("gpu_bytes", |usage| usage.gpu_bytes);
}

/// Returns the number of live wgpu objects, from the instance's registry.
#[cfg(feature = "wgpu-30")]
fn count_wgpu_objects(instance: &wgpu::Instance, _gpu: &Gpu) -> i64 {
    let hub = instance.generate_report().expect("a native backend should have a registry report").hub;
    let registries = [
        hub.buffers,
        hub.textures,
        hub.texture_views,
        hub.samplers,
        hub.bind_groups,
        hub.bind_group_layouts,
        hub.pipeline_layouts,
        hub.shader_modules,
        hub.render_pipelines,
        hub.command_encoders,
        hub.command_buffers,
    ];
    registries.iter().map(|registry| registry.num_kept_from_user as i64).sum()
}

/// Returns the number of live wgpu objects, from the device's counters. wgpu 31 has no registry to report on.
#[cfg(not(feature = "wgpu-30"))]
fn count_wgpu_objects(_instance: &wgpu::Instance, gpu: &Gpu) -> i64 {
    let counters = gpu.device.get_internal_counters().hal;
    let object_counters = [
        counters.buffers,
        counters.textures,
        counters.texture_views,
        counters.samplers,
        counters.bind_groups,
        counters.bind_group_layouts,
        counters.pipeline_layouts,
        counters.shader_modules,
        counters.render_pipelines,
        counters.command_encoders,
    ];
    let object_count = object_counters.iter().map(|counter| counter.read() as i64).sum();
    assert!(object_count > 0, "the object count is {object_count}; enable the `counters` feature of wgpu 31");
    object_count
}
