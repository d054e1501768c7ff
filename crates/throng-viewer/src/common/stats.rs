//! Formats counts for display, and encodes a frame's statistics for `--stats`.

use super::outputs::Output;
use std::path::Path;
use throng::Stats;

/// Formats `count` with commas as thousands separators.
pub fn format_count(count: impl TryInto<u64>) -> String {
    indicatif::HumanCount(count.try_into().unwrap_or_default()).to_string()
}

/// Formats `byte_count` with a binary unit, such as KiB or MiB.
pub fn format_byte_count(byte_count: usize) -> String {
    indicatif::BinaryBytes(byte_count as u64).to_string()
}

/// Encodes `stats` as a JSON object, to be written to `path`.
pub fn create_stats_output(path: &Path, stats: Stats) -> Output<'_> {
    let json = serde_json::json!({
        "objects": stats.objects,
        "visible_objects": stats.visible_objects,
        "draw_calls": stats.draw_calls,
        "triangles": stats.triangles,
        "skin_matrices": stats.skin_matrices,
        "skeletons_posed": stats.skeletons_posed,
        "upload_bytes": stats.upload_bytes,
    });
    Output { path, bytes: format!("{json:#}\n").into() }
}
