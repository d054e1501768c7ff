//! The measurements of one workload, which are printed as JSON or as a row of a table.

use serde::Serialize;
use std::fmt;
use std::time::Duration;

/// The field names are the keys of `--json`. `cpu_ms`, `wall_ms`, `edit_ms` and `plan_ms` are medians over the frames.
#[derive(Serialize)]
pub struct Measurements {
    pub workload: String,
    pub cpu_ms: f64,
    pub cpu_p99_ms: f64,
    pub wall_ms: f64,
    pub edit_ms: f64,
    pub plan_ms: f64,
    pub setup_ms: f64,
    pub first_frame_ms: f64,
    pub draw_calls: usize,
    pub visible_objects: usize,
    pub objects: usize,
    pub skin_matrices: usize,
    pub skeletons_posed: usize,
    pub upload_bytes: usize,
    pub peak_rss_mb: Option<u64>,
    pub heap_bytes_per_object: usize,
    pub frames: usize,
    pub threads: u16,
    pub tier: String,
    pub adapter: String,
}

impl Measurements {
    /// The column titles for the rows that `Display` writes.
    pub const TABLE_HEADER: &str = "workload                CPU ms     p99    edit    plan  wall ms   draws   in view  posed  matrices  peak MB  B/object  frames";
}

impl fmt::Display for Measurements {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { workload, cpu_ms, cpu_p99_ms, edit_ms, plan_ms, wall_ms, .. } = self;
        write!(formatter, "{workload:22}{cpu_ms:8.3}{cpu_p99_ms:8.3}{edit_ms:8.3}{plan_ms:8.3}{wall_ms:9.2}")?;
        let Self { draw_calls, visible_objects, skeletons_posed, skin_matrices, heap_bytes_per_object, frames, .. } =
            self;
        let peak_rss = self.peak_rss_mb.map_or("-".into(), |mebibytes| mebibytes.to_string());
        write!(formatter, "{draw_calls:8}{visible_objects:10}{skeletons_posed:7}{skin_matrices:10}")?;
        write!(formatter, "{peak_rss:>9}{heap_bytes_per_object:10}{frames:8}")
    }
}

/// Returns the nearest-rank percentile of `times` in milliseconds. `times` must not be empty.
pub fn compute_percentile_ms(times: impl Iterator<Item = Duration>, percent: usize) -> f64 {
    let mut times: Vec<Duration> = times.collect();
    let index = (times.len() * percent).div_ceil(100) - 1;
    let (_, percentile, _) = times.select_nth_unstable(index);
    to_milliseconds(*percentile)
}

pub fn to_milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

#[test]
fn percentile_uses_nearest_rank() {
    for (sample_count, percent, expected_ms) in
        [(1, 50, 1.0), (1, 99, 1.0), (3, 50, 2.0), (20, 99, 20.0), (300, 50, 150.0), (300, 99, 297.0)]
    {
        let times = (1..=sample_count).rev().map(Duration::from_millis);
        assert_eq!(compute_percentile_ms(times, percent), expected_ms);
    }
}
