//! The index buffer with which one pass draws the instances of one batch.

use super::instance::{MergedInstance, MergedInstanceId};
use super::stream_upload::{IndexStreamId, IndexStreamUpload};
use crate::assets::{MeshStore, Pool, Topology};
use std::ops::Range;
use std::sync::{Arc, Weak};

/// Dirty ranges that are at most this many indices apart are uploaded as one range.
const MAX_RANGE_GAP: u32 = 4096;
/// When a stream has more dirty ranges than this, they are replaced by one range that covers them all.
const MAX_DIRTY_RANGES: usize = 64;
/// The number of hidden indices that a stream may have in addition to one for each visible index.
const HIDDEN_INDEX_ALLOWANCE: usize = 4096;

/// The maximum length of a stream with `visible_index_count` visible indices. A longer stream is compacted.
pub(super) fn max_stream_length(visible_index_count: usize) -> usize {
    2 * visible_index_count + HIDDEN_INDEX_ALLOWANCE
}

/// The indices of one merged instance in a stream.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub instance: MergedInstanceId,
    /// True if the winding of the triangles is reversed, so that a mirrored object faces outward.
    pub is_mirrored: bool,
    /// False while the indices are all 0. Such triangles are degenerate and draw nothing.
    is_visible: bool,
    first_index: u32,
    index_count: u32,
    /// The instance's slot in its batch.
    slot: u32,
}

impl Span {
    #[inline]
    pub fn index_range(&self) -> Range<u32> {
        self.first_index..self.first_index + self.index_count
    }

    /// Returns true if the span's indices already draw `instance` with the given winding.
    #[inline]
    fn is_showing(&self, instance: MergedInstanceId, is_mirrored: bool) -> bool {
        self.instance == instance && self.is_mirrored == is_mirrored && self.is_visible
    }
}

/// An index buffer that is patched, not rewritten, each time its pass builds its draws.
///
/// A build calls `begin_build`, then `draw_instance` or `try_keep_span` for each visible instance, then `end_build`.
/// There are two modes:
///
/// - An *unordered* stream keeps each instance's span while the instance is invisible, and fills it with zeros. Hiding
///   or showing an instance writes only that instance's indices.
/// - An *ordered* stream has its spans in the order in which they are drawn, with no gaps. Only the spans that differ
///   from the previous build are written.
pub(crate) struct IndexStream {
    pub batch_index: u32,
    /// True if the latest build of the stream's pass did not use it.
    pub is_idle: bool,
    is_ordered: bool,
    is_triangle_list: bool,
    is_32_bit: bool,
    /// The stream is removed once its draw list has dropped the strong reference.
    owner: Weak<()>,
    /// Indices into the batch's vertex buffer.
    indices: Vec<u32>,
    /// The spans, in the order of their indices.
    spans: Vec<Span>,
    /// For each span of an unordered stream, the number of the last build that drew it.
    last_drawn_builds: Vec<u32>,
    /// For each slot of the batch, the index of its span plus 1, or 0 if it has none. It is empty if `is_ordered`.
    span_by_slot: Vec<u32>,
    /// The number of the current build.
    build_number: u32,
    /// The number of spans that the current build has drawn.
    drawn_span_count: usize,
    /// The number of indices in those spans.
    drawn_index_count: u32,
    /// The number of spans with `is_visible` set. If it exceeds `drawn_span_count`, some must be hidden.
    visible_span_count: usize,
    dirty_ranges: Vec<Range<u32>>,
}

impl IndexStream {
    /// Creates an empty stream for the batch that owns `pool`. The stream is kept while `owner` exists.
    pub fn new(batch_index: u32, pool: Pool, is_depth_sorted: bool, owner: &Arc<()>) -> Self {
        let is_triangle_list = pool.layout.topology == Topology::Triangles;
        Self {
            batch_index,
            is_idle: false,
            // Degenerate lines and points may still produce fragments, so zeros cannot hide them.
            is_ordered: is_depth_sorted || !is_triangle_list,
            is_triangle_list,
            is_32_bit: pool.has_32_bit_indices(),
            owner: Arc::downgrade(owner),
            indices: Vec::new(),
            spans: Vec::new(),
            last_drawn_builds: Vec::new(),
            span_by_slot: Vec::new(),
            build_number: 0,
            drawn_span_count: 0,
            drawn_index_count: 0,
            visible_span_count: 0,
            dirty_ranges: Vec::new(),
        }
    }

    pub(super) fn has_owner(&self) -> bool {
        self.owner.strong_count() > 0
    }

    pub(super) fn widen_to_32_bit(&mut self) {
        self.is_32_bit = true;
        self.mark_all_dirty();
    }

    /// Starts the build with the nonzero `build_number`. Returns false if that build has already started.
    #[inline]
    pub fn begin_build(&mut self, build_number: u32) -> bool {
        if self.build_number == build_number {
            return false;
        }
        self.build_number = build_number;
        self.drawn_span_count = 0;
        self.drawn_index_count = 0;
        self.is_idle = false;
        true
    }

    /// Includes an instance in the current build, and returns its index range. In an unordered stream, `end_build` may
    /// still move the indices.
    #[inline]
    pub fn draw_instance(
        &mut self,
        id: MergedInstanceId,
        instance: &MergedInstance,
        is_mirrored: bool,
        meshes: &MeshStore,
    ) -> Range<u32> {
        // The span that the instance had in the previous build, if nothing has changed.
        let candidate_index = if self.is_ordered {
            Some(self.drawn_span_count).filter(|&span_index| span_index < self.spans.len())
        } else {
            self.find_span_index(instance).map(|span_index| span_index as usize)
        };
        let is_current = |span: &Span| {
            span.is_showing(id, is_mirrored) && (!self.is_ordered || span.first_index == self.drawn_index_count)
        };
        let span_index = match candidate_index {
            Some(span_index) if is_current(&self.spans[span_index]) => span_index,
            _ => self.write_span(candidate_index, id, instance, is_mirrored, meshes),
        };
        self.count_drawn_span(span_index);
        self.spans[span_index].index_range()
    }

    /// The index of the span for the slot of `instance`. It is always `None` in an ordered stream.
    #[inline]
    pub fn find_span_index(&self, instance: &MergedInstance) -> Option<u32> {
        self.span_by_slot.get(instance.slot as usize)?.checked_sub(1)
    }

    /// A fast path for [`draw_instance`](Self::draw_instance) in an unordered stream, which does not read the instance.
    /// Returns false, and changes nothing, unless the span at `span_index` still shows the instance.
    #[inline]
    pub fn try_keep_span(&mut self, span_index: u32, id: MergedInstanceId, is_mirrored: bool) -> bool {
        let is_showing = self.spans.get(span_index as usize).is_some_and(|span| span.is_showing(id, is_mirrored));
        if is_showing {
            self.count_drawn_span(span_index as usize);
        }
        is_showing
    }

    /// Adds a span to the totals of the current build. An unordered stream counts each span once per build.
    #[inline]
    fn count_drawn_span(&mut self, span_index: usize) {
        if !self.is_ordered {
            if self.last_drawn_builds[span_index] == self.build_number {
                return;
            }
            self.last_drawn_builds[span_index] = self.build_number;
        }
        self.drawn_span_count += 1;
        self.drawn_index_count += self.spans[span_index].index_count;
    }

    /// Writes the indices of an instance, and returns the index of its span. The span at `candidate_index` is
    /// overwritten if the stream is ordered or if it has the same length; otherwise a span is appended.
    #[cold]
    fn write_span(
        &mut self,
        candidate_index: Option<usize>,
        id: MergedInstanceId,
        instance: &MergedInstance,
        is_mirrored: bool,
        meshes: &MeshStore,
    ) -> usize {
        let mesh_indices = &meshes.stored[instance.part.mesh].mesh.indices;
        let index_count = mesh_indices.len() as u32;
        let reused_index =
            candidate_index.filter(|&span_index| self.is_ordered || self.spans[span_index].index_count == index_count);
        let first_index = match reused_index {
            _ if self.is_ordered => self.drawn_index_count,
            Some(span_index) => self.spans[span_index].first_index,
            None => self.indices.len() as u32,
        };
        let span = Span { instance: id, is_mirrored, is_visible: true, first_index, index_count, slot: instance.slot };

        if reused_index.is_none_or(|span_index| !self.spans[span_index].is_visible) {
            self.visible_span_count += 1;
        }
        let span_index = reused_index.unwrap_or(self.spans.len());
        if reused_index.is_some() {
            self.spans[span_index] = span;
        } else {
            self.spans.push(span);
        }
        if !self.is_ordered {
            // A new span must not look as if the current build had counted it.
            self.last_drawn_builds.resize(self.spans.len(), self.build_number.wrapping_sub(1));
            self.span_by_slot.resize(self.span_by_slot.len().max(span.slot as usize + 1), 0);
            self.span_by_slot[span.slot as usize] = span_index as u32 + 1;
        }

        self.write_indices(&span, mesh_indices, instance.vertices.start);
        span_index
    }

    /// Fills `span` with `mesh_indices`, offset by `base_vertex`.
    fn write_indices(&mut self, span: &Span, mesh_indices: &[u32], base_vertex: u32) {
        let Range { start, end } = span.index_range();
        self.indices.resize(self.indices.len().max(end as usize), 0);
        let destination = &mut self.indices[start as usize..end as usize];
        for (index, mesh_index) in destination.iter_mut().zip(mesh_indices) {
            *index = mesh_index + base_vertex;
        }
        if span.is_mirrored && self.is_triangle_list {
            for triangle in destination.as_chunks_mut::<3>().0 {
                triangle.swap(1, 2);
            }
        }
        self.mark_dirty(start..end);
    }

    /// Removes or hides the instances that the current build did not draw. Returns the range of all indices.
    pub fn end_build(&mut self) -> Range<u32> {
        if self.is_ordered {
            self.spans.truncate(self.drawn_span_count);
            self.indices.truncate(self.drawn_index_count as usize);
        } else if self.indices.len() > max_stream_length(self.drawn_index_count as usize) {
            self.compact_spans();
        } else if self.visible_span_count > self.drawn_span_count {
            self.hide_undrawn_spans();
        }
        self.visible_span_count = self.drawn_span_count;
        self.coalesce_dirty_ranges();
        0..self.indices.len() as u32
    }

    /// Fills with zeros the visible spans that the current build did not draw.
    fn hide_undrawn_spans(&mut self) {
        for span_index in (0..self.spans.len()).rev() {
            let span = &mut self.spans[span_index];
            if span.is_visible && self.last_drawn_builds[span_index] != self.build_number {
                span.is_visible = false;
                let Range { start, end } = span.index_range();
                self.indices[start as usize..end as usize].fill(0);
                self.mark_dirty(start..end);
            }
        }
    }

    /// Removes the spans that the current build did not draw, and moves the others together.
    fn compact_spans(&mut self) {
        let mut last_drawn_builds = self.last_drawn_builds.iter();
        self.spans.retain(|_| last_drawn_builds.next() == Some(&self.build_number));
        self.last_drawn_builds.truncate(self.spans.len());
        self.last_drawn_builds.fill(self.build_number);

        self.span_by_slot.fill(0);
        let mut index_count = 0;
        for (span_index, span) in self.spans.iter_mut().enumerate() {
            let Range { start, end } = span.index_range();
            self.indices.copy_within(start as usize..end as usize, index_count as usize);
            span.first_index = index_count;
            index_count += span.index_count;
            self.span_by_slot[span.slot as usize] = span_index as u32 + 1;
        }
        self.indices.truncate(index_count as usize);
        self.mark_all_dirty();
    }

    /// The number of indices in a draw's `index_range` that do not belong to hidden spans.
    pub fn visible_index_count(&self, index_range: &Range<u32>) -> usize {
        // An ordered stream has no hidden spans, and an unordered stream is always drawn whole.
        if self.is_ordered { index_range.len() } else { self.drawn_index_count as usize }
    }

    /// The visible spans that start within `index_range`.
    pub(super) fn visible_spans(&self, index_range: Range<u32>) -> impl Iterator<Item = &Span> {
        let first_span_index = self.spans.partition_point(|span| span.first_index < index_range.start);
        self.spans[first_span_index..]
            .iter()
            .take_while(move |span| span.first_index < index_range.end)
            .filter(|span| span.is_visible)
    }

    /// Adds `range` to the dirty ranges, by extending the last one if that is near.
    fn mark_dirty(&mut self, range: Range<u32>) {
        if let Some(last) = self.dirty_ranges.last_mut()
            && range.start <= last.end + MAX_RANGE_GAP
            && last.start <= range.end + MAX_RANGE_GAP
        {
            *last = enclosing_range(last.clone(), range);
        } else if self.dirty_ranges.len() == MAX_DIRTY_RANGES {
            let whole_range = self.dirty_ranges.drain(..).fold(range, enclosing_range);
            self.dirty_ranges.push(whole_range);
        } else {
            self.dirty_ranges.push(range);
        }
    }

    /// Sorts the dirty ranges and joins those that overlap, so that no index is uploaded twice.
    fn coalesce_dirty_ranges(&mut self) {
        self.dirty_ranges.sort_unstable_by_key(|range| range.start);
        self.dirty_ranges.dedup_by(|next, previous| {
            let overlaps = next.start <= previous.end;
            if overlaps {
                previous.end = previous.end.max(next.end);
            }
            overlaps
        });
    }

    pub(super) fn mark_all_dirty(&mut self) {
        self.dirty_ranges.clear();
        self.dirty_ranges.push(0..self.indices.len() as u32);
    }

    pub(super) fn clear_dirty(&mut self) {
        self.dirty_ranges.clear();
    }

    /// The stream's upload, or `None` if no index is dirty.
    pub(super) fn pending_upload(&self, id: IndexStreamId) -> Option<IndexStreamUpload<'_>> {
        if self.dirty_ranges.is_empty() {
            return None;
        }
        let Self { is_32_bit, indices, dirty_ranges, .. } = self;
        Some(IndexStreamUpload { id, is_32_bit: *is_32_bit, indices, dirty_ranges })
    }
}

/// The smallest range that contains both ranges.
fn enclosing_range(first: Range<u32>, second: Range<u32>) -> Range<u32> {
    first.start.min(second.start)..first.end.max(second.end)
}
