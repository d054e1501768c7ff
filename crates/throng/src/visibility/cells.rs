//! The cell-and-portal graph of a scene, which portal culling traverses.

use super::aabb::Aabb;
use crate::assets::MAX_MAGNITUDE;
use crate::error::{Error, InvalidParameter, ResourceKind, check_components, check_range};
use crate::handle_map::HandleMap;
use glam::Vec3;
use std::ops::RangeInclusive;

/// The valid numbers of corners of a portal.
const CORNER_COUNT_RANGE: RangeInclusive<f64> = 3.0..=64.0;

slotmap::new_key_type! {
    /// The handle of a [`Cell`] in a scene.
    pub struct CellId;
    /// The handle of a [`Portal`] in a scene.
    pub struct PortalId;
}

/// An enclosed space for portal culling, such as a room.
///
/// The application guarantees that, from inside the cell, nothing outside it is visible except through its portals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    /// The minimum corner of a world-space box that encloses the space. The boxes of different cells may overlap.
    pub min: Vec3,
    /// The maximum corner of the box.
    pub max: Vec3,
    /// The layer mask of the geometry that encloses the cell. The cell culls nothing in a view that does not draw
    /// these layers. Default: 1.
    pub layers: u32,
    /// The tag mask of that geometry. The cell culls nothing in a view whose passes all reject these tags. Default: 0.
    pub tags: u64,
}

impl Cell {
    /// Creates a cell from any two opposite corners of its world-space box.
    pub fn new(corner: Vec3, opposite_corner: Vec3) -> Self {
        // Unlike `min` and `max`, a selection preserves NaN, so that `Scene::add_cell` rejects it.
        let is_ordered = corner.cmplt(opposite_corner);
        Self {
            min: Vec3::select(is_ordered, corner, opposite_corner),
            max: Vec3::select(is_ordered, opposite_corner, corner),
            layers: 1,
            tags: 0,
        }
    }

    fn aabb(&self) -> Aabb {
        Aabb { min: self.min, max: self.max }
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        check_position("Cell::min", self.min)?;
        check_range("Cell::max.x", self.max.x, self.min.x..=MAX_MAGNITUDE)?;
        check_range("Cell::max.y", self.max.y, self.min.y..=MAX_MAGNITUDE)?;
        check_range("Cell::max.z", self.max.z, self.min.z..=MAX_MAGNITUDE)
    }
}

/// An opening in the boundary of a cell, such as a door or a window. It can be seen through in both directions.
#[derive(Clone, Debug, PartialEq)]
pub struct Portal {
    /// The 3 to 64 world-space corners of a convex polygon that covers the opening, in order around it.
    pub corners: Vec<Vec3>,
    /// The cell on one side.
    pub from: CellId,
    /// The cell on the other side, or `None` if the portal leads to the exterior.
    pub to: Option<CellId>,
    /// Whether anything is visible through the portal. Default: true.
    pub open: bool,
}

impl Portal {
    /// Creates an open portal between the cells `from` and `to`. If `to` is `None`, it leads to the exterior.
    pub fn new(corners: impl Into<Vec<Vec3>>, from: CellId, to: impl Into<Option<CellId>>) -> Self {
        Self { corners: corners.into(), from, to: to.into(), open: true }
    }

    /// The cell on the other side from `cell_id`, or `None` for the exterior.
    pub(super) fn opposite_cell(&self, cell_id: CellId) -> Option<CellId> {
        if self.from == cell_id { self.to } else { Some(self.from) }
    }

    /// The one or two cells that the portal belongs to.
    fn cell_ids(&self) -> impl Iterator<Item = CellId> + use<> {
        std::iter::once(self.from).chain(self.to)
    }

    fn validate(&self) -> Result<(), InvalidParameter> {
        check_range("Portal::corners.len()", self.corners.len() as f64, CORNER_COUNT_RANGE)?;
        for &corner in &self.corners {
            check_position("Portal::corners", corner)?;
        }
        Ok(())
    }
}

fn check_position(parameter: &'static str, position: Vec3) -> Result<(), InvalidParameter> {
    check_components(parameter, &position.to_array(), -MAX_MAGNITUDE..=MAX_MAGNITUDE)
}

/// A node of the cell graph.
pub(crate) struct StoredCell {
    pub cell: Cell,
    /// The cell's world-space box, expanded to contain its portals, so that adjacent cells leave no gap at a doorway.
    pub(super) bounds: Aabb,
    pub(super) portal_ids: Vec<PortalId>,
}

/// The cells of a scene, and the portals that connect them.
#[derive(Default)]
pub(crate) struct CellGraph {
    pub cells: HandleMap<CellId, StoredCell>,
    pub portals: HandleMap<PortalId, Portal>,
}

impl CellGraph {
    /// Adds a cell with no portals. Fails if a coordinate is out of range, or if `min` exceeds `max`.
    pub fn add_cell(&mut self, cell: Cell) -> Result<CellId, Error> {
        cell.validate()?;
        Ok(self.cells.insert(StoredCell { cell, bounds: cell.aabb(), portal_ids: Vec::new() }))
    }

    /// Removes a cell. Fails if `cell_id` is invalid, or if the cell still has a portal.
    pub fn remove_cell(&mut self, cell_id: CellId) -> Result<(), Error> {
        let stored = self.cells.get(cell_id).ok_or(Error::InvalidHandle(ResourceKind::Cell))?;
        if !stored.portal_ids.is_empty() {
            return Err(Error::InUse { kind: ResourceKind::Cell, user: ResourceKind::Portal });
        }
        self.cells.remove(cell_id);
        Ok(())
    }

    /// Adds a portal to its cells. Fails if its corners are out of range, or if a cell handle is invalid.
    pub fn add_portal(&mut self, portal: Portal) -> Result<PortalId, Error> {
        portal.validate()?;
        if !portal.cell_ids().all(|cell_id| self.cells.contains_key(cell_id)) {
            return Err(Error::InvalidHandle(ResourceKind::Cell));
        }

        let portal_id = self.portals.insert(portal);
        let portal = &self.portals[portal_id];
        for cell_id in portal.cell_ids() {
            let stored = &mut self.cells[cell_id];
            stored.portal_ids.push(portal_id);
            stored.bounds.include_points(&portal.corners);
        }
        Ok(portal_id)
    }

    /// Removes a portal, and recomputes the bounds of its cells. Fails if `portal_id` is invalid.
    pub fn remove_portal(&mut self, portal_id: PortalId) -> Result<(), Error> {
        let portal = self.portals.remove(portal_id).ok_or(Error::InvalidHandle(ResourceKind::Portal))?;
        for cell_id in portal.cell_ids() {
            let stored = &mut self.cells[cell_id];
            stored.portal_ids.retain(|&other_id| other_id != portal_id);
            stored.bounds = stored.cell.aabb();
            for &other_id in &stored.portal_ids {
                stored.bounds.include_points(&self.portals[other_id].corners);
            }
        }
        Ok(())
    }
}
