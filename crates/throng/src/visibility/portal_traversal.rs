//! Portal culling: finds the cells that the camera sees into, and the screen rectangles through which it sees them.
//!
//! It follows Luebke and Georges, "Portals and Mirrors" (1995). A breadth-first traversal starts in the cells that
//! contain the camera, with the whole screen as its rectangle. Each open portal intersects that rectangle with its own
//! projected bounds, and the traversal continues into the next cell if the result is not empty.
//!
//! Objects are not assigned to cells. An object is potentially visible if its bounds intersect a visible cell and one
//! of that cell's rectangles, so moving objects and objects in doorways need no special handling.

use super::aabb::Aabb;
use super::cells::{CellGraph, CellId, Portal, StoredCell};
use super::clip::{ProjectedVertices, clip_and_project};
use super::grid::GridRect;
use super::occlusion_class::OcclusionClasses;
use super::projection::OcclusionProjection;
use super::screen_bounds::ScreenBounds;
use fearless_simd::Simd;
use glam::Vec3;
use slotmap::SecondaryMap;

/// The number of separate rectangles that a region stores. Further rectangles are merged into the last one.
const MAX_RECTS_PER_REGION: usize = 4;
/// The traversal also starts in each cell that is within this many meters of the near plane. A camera that close may
/// be inside the cell's wall, and see into the cell from there.
const MAX_WALL_THICKNESS: f32 = 0.25;
/// The distance by which cells are expanded, in meters, in case their boxes end just short of their walls.
const CELL_MARGIN: f32 = 0.02;
/// The index of the exterior in `PortalTraversal::regions`.
const EXTERIOR_REGION_INDEX: usize = 0;

/// A cell or the exterior, with the parts of the screen in which it is visible.
#[derive(Clone, Copy)]
pub(super) struct VisibleRegion {
    /// The cell, or `None` for the exterior.
    cell_id: Option<CellId>,
    /// The camera-relative bounds. Those of the exterior are infinite, and so include every cell.
    pub bounds: Aabb,
    rects: [GridRect; MAX_RECTS_PER_REGION],
    rect_count: usize,
}

impl VisibleRegion {
    fn new(cell_id: Option<CellId>, bounds: Aabb) -> Self {
        Self { cell_id, bounds, rects: [GridRect::default(); MAX_RECTS_PER_REGION], rect_count: 0 }
    }

    /// Returns the mask of the `volumes` that intersect both the region's bounds and one of its rectangles.
    #[inline(always)]
    pub fn find_visible<S: Simd>(&self, simd: S, volumes: &ScreenBounds<S>) -> u64 {
        let in_bounds_mask = volumes.intersect_aabb(simd, &self.bounds);
        if in_bounds_mask == 0 {
            return 0;
        }
        let mut in_rects_mask = 0;
        for &rect in &self.rects[..self.rect_count] {
            in_rects_mask |= volumes.intersect_rect(rect);
        }
        in_bounds_mask & in_rects_mask
    }

    /// Records that the region is visible through `rect`, and returns the rectangle to continue the traversal with.
    ///
    /// Returns `None` if a recorded rectangle already contains `rect`. This terminates cycles in the cell graph.
    fn add_rect(&mut self, rect: GridRect) -> Option<GridRect> {
        if self.rects[..self.rect_count].iter().any(|recorded| recorded.contains(rect)) {
            return None;
        }
        if self.rect_count < MAX_RECTS_PER_REGION {
            self.rects[self.rect_count] = rect;
            self.rect_count += 1;
            return Some(rect);
        }
        let last_rect = &mut self.rects[MAX_RECTS_PER_REGION - 1];
        *last_rect = rect.union(*last_rect);
        Some(*last_rect)
    }
}

/// A cell whose portals have not been followed yet, and the rectangle through which it was reached.
#[derive(Clone, Copy)]
struct QueuedCell {
    cell_id: CellId,
    rect: GridRect,
}

/// The result of portal culling for one view, and its scratch memory.
#[derive(Default)]
pub(super) struct PortalTraversal {
    /// The exterior, followed by the visible cells. The list is empty if portal culling is inactive.
    pub regions: Vec<VisibleRegion>,
    /// The index of each cell in `regions`. The map is never cleared, so an entry is valid only if the region at that
    /// index has the same cell.
    region_indices: SecondaryMap<CellId, usize>,
    queue: Vec<QueuedCell>,
}

impl PortalTraversal {
    /// Replaces `regions` for a new camera. It leaves them empty unless the near plane is entirely within cells.
    pub fn find_visible_regions(
        &mut self,
        graph: &CellGraph,
        projection: &OcclusionProjection,
        classes: &OcclusionClasses,
    ) {
        self.regions.clear();
        if graph.cells.is_empty() {
            return;
        }
        profiling::scope!("traverse portals");
        self.regions.reserve(graph.cells.len() + 1);
        self.queue.reserve(graph.cells.len());
        self.region_indices.set_capacity(graph.cells.capacity() + 1);
        self.regions.push(VisibleRegion::new(None, Aabb::INFINITE));

        let near_plane_bounds = projection.compute_near_plane_aabb();
        let start_bounds = near_plane_bounds.expand(MAX_WALL_THICKNESS);
        // These bounds enclose the part of the near plane that is in none of the cells so far.
        let mut uncovered_bounds = Some(near_plane_bounds);
        for (cell_id, stored) in graph.cells.iter() {
            let cell_bounds = compute_cell_bounds(stored, projection);
            if cell_bounds.intersects(&start_bounds) {
                uncovered_bounds = uncovered_bounds.and_then(|bounds| subtract_aabb(bounds, &cell_bounds));
                self.enter_region(Some(cell_id), GridRect::SCREEN, graph, projection, classes);
            }
        }

        if uncovered_bounds.is_some() {
            // Anything may be visible from a point that is in no cell.
            self.regions.clear();
        } else {
            self.follow_portals(graph, projection, classes);
        }
        self.queue.clear();
    }

    /// Processes the queue until no open portal adds a rectangle to any region.
    fn follow_portals(&mut self, graph: &CellGraph, projection: &OcclusionProjection, classes: &OcclusionClasses) {
        let mut queue_index = 0;
        while let Some(&QueuedCell { cell_id, rect }) = self.queue.get(queue_index) {
            queue_index += 1;
            for &portal_id in &graph.cells[cell_id].portal_ids {
                let portal = &graph.portals[portal_id];
                if !portal.open {
                    continue;
                }
                let portal_rect = project_portal(portal, projection).intersection(rect);
                if !portal_rect.is_empty() {
                    self.enter_region(portal.opposite_cell(cell_id), portal_rect, graph, projection, classes);
                }
            }
        }
    }

    /// Records that a cell is visible through `rect`, and queues the cell if that makes more of it visible.
    ///
    /// If `cell_id` is `None`, or the view does not draw the cell's enclosing geometry as opaque, `rect` is added to
    /// the exterior instead. Everything is then visible within `rect`, so the traversal does not continue.
    fn enter_region(
        &mut self,
        cell_id: Option<CellId>,
        rect: GridRect,
        graph: &CellGraph,
        projection: &OcclusionProjection,
        classes: &OcclusionClasses,
    ) {
        if let Some(cell_id) = cell_id
            && let stored = &graph.cells[cell_id]
            && classes.is_drawn_opaque(stored.cell.layers, stored.cell.tags)
        {
            let region_index = self.find_or_add_region(cell_id, stored, projection);
            if let Some(rect) = self.regions[region_index].add_rect(rect) {
                self.queue.push(QueuedCell { cell_id, rect });
            }
        } else {
            self.regions[EXTERIOR_REGION_INDEX].add_rect(rect);
        }
    }

    /// Returns the index of a cell's region. A new region has no rectangles.
    fn find_or_add_region(&mut self, cell_id: CellId, stored: &StoredCell, projection: &OcclusionProjection) -> usize {
        if let Some(&region_index) = self.region_indices.get(cell_id)
            && let Some(region) = self.regions.get(region_index)
            && region.cell_id == Some(cell_id)
        {
            return region_index;
        }
        let region_index = self.regions.len();
        self.region_indices.insert(cell_id, region_index);
        self.regions.push(VisibleRegion::new(Some(cell_id), compute_cell_bounds(stored, projection)));
        region_index
    }
}

/// Returns the camera-relative bounds of the cell, expanded by `CELL_MARGIN`.
fn compute_cell_bounds(stored: &StoredCell, projection: &OcclusionProjection) -> Aabb {
    projection.relative_aabb(stored.bounds.min, stored.bounds.max).expand(CELL_MARGIN)
}

/// Returns a box that encloses the part of `bounds` that is outside `cell_bounds`, or `None` if there is no such part.
///
/// The box shrinks only if `bounds` extends past exactly one side of `cell_bounds`.
fn subtract_aabb(mut bounds: Aabb, cell_bounds: &Aabb) -> Option<Aabb> {
    let below_axis_mask = bounds.min.cmplt(cell_bounds.min).bitmask();
    let above_axis_mask = bounds.max.cmpgt(cell_bounds.max).bitmask();
    let axis = (below_axis_mask | above_axis_mask).trailing_zeros() as usize;
    match (below_axis_mask.count_ones(), above_axis_mask.count_ones()) {
        (0, 0) => return None,
        (1, 0) => bounds.max[axis] = bounds.max[axis].min(cell_bounds.min[axis]),
        (0, 1) => bounds.min[axis] = bounds.min[axis].max(cell_bounds.max[axis]),
        _ => {}
    }
    Some(bounds)
}

/// Returns the grid-space bounds of the part of `portal` that is beyond the near plane.
fn project_portal(portal: &Portal, projection: &OcclusionProjection) -> GridRect {
    let to_clip_space =
        |corner: Vec3| projection.clip_from_relative * (corner.as_dvec3() - projection.camera_position).extend(1.0);

    // The clipper takes at most four vertices, so the polygon is clipped as a fan of triangles.
    let first_corner = to_clip_space(portal.corners[0]);
    let mut previous_corner = to_clip_space(portal.corners[1]);
    let mut storage = ProjectedVertices::default();
    let mut rect = GridRect::EMPTY;
    for &corner in &portal.corners[2..] {
        let corner = to_clip_space(corner);
        let clipped_triangle = clip_and_project(&[first_corner, previous_corner, corner], &mut storage);
        rect = rect.union(GridRect::from_points(clipped_triangle));
        previous_corner = corner;
    }
    rect
}
