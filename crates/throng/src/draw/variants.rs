//! Enumerates the draws that a pass could produce, for pipeline warm-up.

use super::command::Draw;
use super::filter::PassFilter;
use super::inputs::DrawInputs;
use super::item_list::DrawItemList;
use crate::bins::Bucket;
use crate::error::Error;
use crate::merge::Merger;

/// Returns the merged and unmerged draws that `buckets` could produce, with empty instance ranges.
pub(crate) fn collect_draw_variants(
    filter: PassFilter,
    buckets: &[Bucket],
    inputs: DrawInputs,
    merger: &mut Merger,
) -> Result<Vec<Draw>, Error> {
    let mut items = DrawItemList::default();
    items.insert_buckets(buckets, filter, inputs)?;

    let mut list_merged_layouts = merger.create_layout_enumerator(inputs.merge_inputs());
    let mut draws = Vec::new();
    for item in items.iter() {
        if item.is_mergeable {
            for layout in list_merged_layouts(item.batch_key(), item.draw.layout) {
                draws.push(Draw { layout, mirrored: false, unmerged: None, ..item.draw.clone() });
            }
        }
        // A merged item falls back to an unmerged draw when the merge budget is exhausted.
        draws.push(item.draw.clone());
    }
    Ok(draws)
}
