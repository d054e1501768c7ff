//! The spatial split that builds and splits BVH nodes and clusters.

use glam::Vec3;

/// The maximum number of items that are read to choose the split axis. Sampling saves a pass over a large array.
const MAX_SAMPLE_COUNT: usize = 256;

/// Reorders `items` so that the `split_index` items with the lowest coordinates come first, along the axis on which
/// their positions have the largest extent.
pub(super) fn partition_on_longest_axis<T>(items: &mut [T], split_index: usize, position_of: impl Fn(&T) -> Vec3) {
    let mut min = Vec3::MAX;
    let mut max = Vec3::MIN;
    for item in items.iter().step_by(items.len() / MAX_SAMPLE_COUNT + 1) {
        let position = position_of(item);
        min = min.min(position);
        max = max.max(position);
    }

    // Y breaks ties, so that a vertical stack of objects is split at one height and not arbitrarily. Occluder fusion
    // can only combine objects that are in the same cluster.
    let compare = |a: Vec3, b: Vec3, axis: usize| a[axis].total_cmp(&b[axis]).then(a.y.total_cmp(&b.y));
    // Each arm has a constant axis, so that the comparison does not index the vectors at run time.
    match (max - min).max_position() {
        0 => items.select_nth_unstable_by(split_index, |a, b| compare(position_of(a), position_of(b), 0)),
        1 => items.select_nth_unstable_by(split_index, |a, b| position_of(a).y.total_cmp(&position_of(b).y)),
        _ => items.select_nth_unstable_by(split_index, |a, b| compare(position_of(a), position_of(b), 2)),
    };
}
