//! Builds the merged draws of one pass, by adding its visible instances to index streams.

use super::command::Draw;
use super::inputs::DrawInputs;
use super::instance_id::InstanceId;
use super::item::{CachedSpanRange, DrawItem, MergedDrawState};
use crate::assets::{MeshId, PoolId};
use crate::batch::GpuSlot;
use crate::merge::{IndexStream, IndexStreamId, MergedInstanceId, Merger};
use crate::revision::Revision;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// The number of idle streams that a pass may keep in addition to one for each stream in use.
const IDLE_STREAM_ALLOWANCE: usize = 256;
/// The number of cache entries that are compared with an id. The search skips objects that have left the run.
const SPAN_SEARCH_LENGTH: usize = 8;

/// Identifies a stream among those of one pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StreamKey {
    batch_index: u32,
    state: MergedDrawState,
}

/// A stream that the current build uses.
struct ActiveStream {
    id: IndexStreamId,
    /// The index of the only draw of an opaque stream. A depth-sorted stream can have many draws, and has `None`.
    draw_index: Option<usize>,
}

/// The location at which an opaque instance was drawn.
#[derive(Clone, Copy)]
struct CachedSpan {
    instance_id: u32,
    span_index: u32,
    merged_id: MergedInstanceId,
    stream_id: IndexStreamId,
}

/// The locations of all opaque instances in one build, run after run.
///
/// Looking up a merged instance takes a chain of cache misses. A run usually has the same ids, in the same order, as in
/// the previous build, so the next build reads this array sequentially instead.
#[derive(Default)]
struct SpanCache {
    spans: Vec<CachedSpan>,
    /// The merger's revision at the start of the build. While it is current, no cached instance has been freed.
    merger_revision: Revision,
}

/// The result of adding an instance to a stream.
struct DrawnInstance {
    merged_id: MergedInstanceId,
    stream_id: IndexStreamId,
    indices: Range<u32>,
}

/// The index streams of one pass. A build calls `begin_build`, then the `draw_*` methods, then `end_build`.
#[derive(Default)]
pub(super) struct MergedDraws {
    streams: FxHashMap<StreamKey, IndexStreamId>,
    /// The result of the latest lookup in `streams`. Consecutive instances usually share a stream.
    last_stream: Option<(StreamKey, IndexStreamId)>,
    active_streams: Vec<ActiveStream>,
    /// The merger removes the streams after this is dropped.
    stream_owner: Arc<()>,
    /// Counts the builds. It is never 0 during a build, because 0 marks streams and items that were never built.
    build_number: u32,
    span_cache: SpanCache,
    previous_span_cache: SpanCache,
}

impl MergedDraws {
    pub fn begin_build(&mut self, merger: &mut Merger) {
        for active in &self.active_streams {
            if let Some(stream) = merger.streams.get_mut(active.id) {
                stream.is_idle = true;
            }
        }
        // Streams for materials and orders that are no longer drawn would otherwise accumulate without limit.
        if self.streams.len() > 2 * self.active_streams.len() + IDLE_STREAM_ALLOWANCE {
            *self = Self { build_number: self.build_number, ..Self::default() };
        }

        self.build_number = self.build_number.wrapping_add(1).max(1);
        self.last_stream = None;
        self.active_streams.clear();

        std::mem::swap(&mut self.span_cache, &mut self.previous_span_cache);
        self.span_cache.spans.clear();
        self.span_cache.merger_revision = merger.revision();
    }

    /// Draws the instances of an opaque item. Those that the merger rejects are appended to `rejected_ids`.
    pub fn draw_opaque_run(
        &mut self,
        item: &mut DrawItem,
        instance_ids: &[u32],
        draws: &mut Vec<Draw>,
        rejected_ids: &mut Vec<u32>,
        merger: &mut Merger,
        inputs: DrawInputs,
    ) {
        let start = self.span_cache.spans.len() as u32;
        let mut search_range = self.previous_span_range(item);
        for &instance_id in instance_ids {
            if let Some(cached) = self.find_previous_span(instance_id, &mut search_range)
                && self.try_keep_span(cached, item, draws, merger)
            {
                self.span_cache.spans.push(cached);
            } else if let Some(drawn) = self.draw_instance(item, instance_id, draws, merger, inputs) {
                let DrawnInstance { merged_id, stream_id, .. } = drawn;
                if let Some(span_index) = merger.streams[stream_id].find_span_index(&merger.instances[merged_id]) {
                    self.span_cache.spans.push(CachedSpan { instance_id, span_index, merged_id, stream_id });
                }
            } else {
                rejected_ids.push(instance_id);
            }
        }
        let end = self.span_cache.spans.len() as u32;
        item.cached_spans = CachedSpanRange { build_number: self.build_number, start, end };
    }

    /// The range of `item` in the previous span cache. It is empty if the previous build did not draw the item.
    #[inline]
    fn previous_span_range(&self, item: &DrawItem) -> Range<usize> {
        let CachedSpanRange { build_number, start, end } = item.cached_spans;
        if build_number.wrapping_add(1) != self.build_number {
            return 0..0;
        }
        start as usize..self.previous_span_cache.spans.len().min(end as usize)
    }

    /// Searches the start of `search_range` in the previous span cache, and advances the range past a match.
    #[inline]
    fn find_previous_span(&self, instance_id: u32, search_range: &mut Range<usize>) -> Option<CachedSpan> {
        let spans = &self.previous_span_cache.spans;
        let mut candidates = search_range.clone().take(SPAN_SEARCH_LENGTH);
        let index = candidates.find(|&index| spans[index].instance_id == instance_id)?;
        search_range.start = index + 1;
        Some(spans[index])
    }

    /// Draws an instance from its cached span. Returns false if the cache entry is no longer valid.
    #[inline]
    fn try_keep_span(
        &mut self,
        cached: CachedSpan,
        item: &DrawItem,
        draws: &mut Vec<Draw>,
        merger: &mut Merger,
    ) -> bool {
        let may_be_freed = self.previous_span_cache.merger_revision != merger.revision();
        if may_be_freed && !merger.instances.contains_key(cached.merged_id) {
            return false;
        }
        let Some(stream) = merger.streams.get(cached.stream_id) else { return false };
        let stream_id = self.select_stream(stream.batch_index, item, draws, merger);
        stream_id == cached.stream_id
            && merger.streams[stream_id].try_keep_span(cached.span_index, cached.merged_id, item.draw.mirrored)
    }

    /// Draws a transparent instance after all earlier draws. Returns false if the merger rejects it.
    #[inline]
    pub fn try_draw_sorted_instance(
        &mut self,
        item: &DrawItem,
        instance_id: u32,
        draws: &mut Vec<Draw>,
        merger: &mut Merger,
        inputs: DrawInputs,
    ) -> bool {
        let Some(DrawnInstance { stream_id, indices, .. }) =
            self.draw_instance(item, instance_id, draws, merger, inputs)
        else {
            return false;
        };
        match draws.last_mut() {
            Some(last) if last.index_stream == Some(stream_id) => last.indices.end = indices.end,
            _ => draws.push(Draw { indices, ..create_merged_draw(item, stream_id, merger) }),
        }
        true
    }

    /// Looks up or creates the merged instance, and adds it to its stream. Returns `None` if the merger rejects it.
    #[inline]
    fn draw_instance(
        &mut self,
        item: &DrawItem,
        instance_id: u32,
        draws: &mut Vec<Draw>,
        merger: &mut Merger,
        inputs: DrawInputs,
    ) -> Option<DrawnInstance> {
        let object_slot = GpuSlot::new(item.draw.page, InstanceId(instance_id).row() as u32);
        let merged_id = merger.find_or_add_instance(object_slot, instance_id, item.part, inputs.merge_inputs())?;
        let stream_id = self.select_stream(merger.instances[merged_id].batch_index, item, draws, merger);

        let instance = &merger.instances[merged_id];
        let stream = &mut merger.streams[stream_id];
        let indices = stream.draw_instance(merged_id, instance, item.draw.mirrored, &inputs.assets.meshes);
        Some(DrawnInstance { merged_id, stream_id, indices })
    }

    /// Returns the active stream that draws the instances of `item` in a batch.
    #[inline]
    fn select_stream(
        &mut self,
        batch_index: u32,
        item: &DrawItem,
        draws: &mut Vec<Draw>,
        merger: &mut Merger,
    ) -> IndexStreamId {
        let key = StreamKey { batch_index, state: item.merged_draw_state() };
        match self.last_stream {
            Some((last_key, stream_id)) if last_key == key => stream_id,
            _ => self.activate_stream(key, item, draws, merger),
        }
    }

    /// Finds or creates the stream for `key`. The first use of an opaque stream in a build appends its draw.
    fn activate_stream(
        &mut self,
        key: StreamKey,
        item: &DrawItem,
        draws: &mut Vec<Draw>,
        merger: &mut Merger,
    ) -> IndexStreamId {
        let is_sorted = key.state.is_sorted;
        let stored_id = self.streams.entry(key).or_default();
        if !merger.streams.contains_key(*stored_id) {
            let pool = merger.batch_pool(key.batch_index);
            let stream = IndexStream::new(key.batch_index, pool, is_sorted, &self.stream_owner);
            *stored_id = merger.streams.insert(stream);
        }
        let id = *stored_id;

        if merger.streams[id].begin_build(self.build_number) {
            let mut draw_index = None;
            if !is_sorted {
                draw_index = Some(draws.len());
                draws.push(create_merged_draw(item, id, merger));
            }
            self.active_streams.push(ActiveStream { id, draw_index });
        }
        self.last_stream = Some((key, id));
        id
    }

    /// Finishes the active streams, and sets the index ranges of the opaque draws.
    pub fn end_build(&self, draws: &mut [Draw], merger: &mut Merger) {
        for active in &self.active_streams {
            let indices = merger.streams[active.id].end_build();
            if let Some(draw_index) = active.draw_index {
                draws[draw_index].indices = indices;
            }
        }
    }
}

/// Returns a draw of a stream with the state of `item`. The caller must set its index range.
fn create_merged_draw(item: &DrawItem, stream_id: IndexStreamId, merger: &Merger) -> Draw {
    let batch_index = merger.streams[stream_id].batch_index;
    Draw {
        mesh: MeshId::default(),
        pool: PoolId::from_batch_index(batch_index),
        layout: merger.batch_pool(batch_index).layout,
        index_stream: Some(stream_id),
        instances: 0..1,
        // The stream reverses the winding of each mirrored instance.
        mirrored: false,
        ..item.draw.clone()
    }
}
