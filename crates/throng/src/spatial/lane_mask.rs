//! Operations on 64-bit masks that have one bit for each lane of a cluster or BVH node.

use crate::cpu::set_bit_indices;

#[inline(always)]
pub(crate) fn is_bit_set(mask: u64, lane: usize) -> bool {
    (mask >> lane) & 1 != 0
}

/// Sets bit `lane` of `mask` to `value`, without a branch.
#[inline(always)]
pub(crate) fn set_bit(mask: &mut u64, lane: usize, value: bool) {
    *mask = (*mask & !(1 << lane)) | (u64::from(value) << lane);
}

/// Returns the mask of the lanes in `lane_mask` for which `predicate` is true. It visits them in ascending order.
#[inline(always)]
pub(crate) fn filter_lanes(lane_mask: u64, mut predicate: impl FnMut(usize) -> bool) -> u64 {
    let mut result_mask = 0;
    for lane in set_bit_indices(lane_mask) {
        // The result is often unpredictable, so this avoids a branch.
        result_mask |= u64::from(predicate(lane)) << lane;
    }
    result_mask
}
