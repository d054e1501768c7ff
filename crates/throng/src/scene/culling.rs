//! The scene's methods for occlusion culling and portal culling: occluders, cells and portals.

use super::Scene;
use crate::assets::{Mesh, MeshId, Occluder, OccluderGeometry, Topology};
use crate::error::{Error, MeshError, ResourceKind};
use crate::visibility::{Cell, CellId, Portal, PortalId};

impl Scene {
    /// Sets how the objects that use a mesh act as occluders.
    ///
    /// With every setting, an object occludes only where it is drawn opaque and undeformed. Replacing the mesh resets
    /// every setting except [`Occluder::Never`] to [`Occluder::Auto`]. A mesh whose vertices have been moved by
    /// [`update_vertices`](Self::update_vertices) no longer occludes.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the mesh is not in the scene.
    /// - [`Error::Mesh`] if the occluder geometry is invalid, is not a triangle list, or has more than
    ///   [`Occluder::MAX_TRIANGLES`] triangles.
    pub fn set_occluder(&mut self, id: MeshId, occluder: &Occluder) -> Result<(), Error> {
        let mesh = self.mesh(id)?;
        let occluder_mesh = match occluder {
            Occluder::StandIn(proxy) => {
                proxy.validate()?;
                Some(&**proxy)
            }
            Occluder::Marked => Some(mesh),
            Occluder::Auto | Occluder::Never => None,
        };
        if let Some(Mesh { topology, indices, .. }) = occluder_mesh {
            if *topology != Topology::Triangles {
                return Err(MeshError::OccluderTopology(*topology).into());
            }
            let triangle_count = indices.len() / 3;
            if triangle_count > Occluder::MAX_TRIANGLES {
                return Err(MeshError::OccluderTooLarge { triangle_count, limit: Occluder::MAX_TRIANGLES }.into());
            }
        }

        let geometry = OccluderGeometry::new(mesh, occluder);
        let stored_mesh = &mut self.data.assets.meshes.stored[id];
        stored_mesh.occluder = geometry;
        stored_mesh.never_occludes = matches!(occluder, Occluder::Never);
        self.invalidate_mesh_users(id);
        Ok(())
    }

    /// Adds a cell for portal culling. Objects are assigned to cells by their bounds, so they need no edit.
    ///
    /// ```
    /// # use throng::{glam::vec3, *};
    /// # let mut scene = Scene::new(Limits::default());
    /// let hall = scene.add_cell(Cell::new(vec3(-4.0, 0.0, 0.0), vec3(4.0, 3.0, 6.0)))?;
    /// let study = scene.add_cell(Cell::new(vec3(-4.0, 0.0, -6.0), vec3(4.0, 3.0, 0.0)))?;
    /// let doorway = [vec3(0.0, 0.0, 0.0), vec3(1.0, 0.0, 0.0), vec3(1.0, 2.0, 0.0), vec3(0.0, 2.0, 0.0)];
    /// let door = scene.add_portal(Portal::new(doorway, hall, study))?;
    /// scene.set_portal_open(door, false)?;
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidParameter`] if a corner is out of range, or if `min` exceeds `max` on an axis.
    pub fn add_cell(&mut self, cell: Cell) -> Result<CellId, Error> {
        let id = self.data.cells.add_cell(cell)?;
        self.data.revisions.invalidate_visibility();
        Ok(id)
    }

    /// Returns every cell, in an unspecified order.
    pub fn cells(&self) -> impl Iterator<Item = (CellId, &Cell)> {
        self.data.cells.cells.iter().map(|(id, stored_cell)| (id, &stored_cell.cell))
    }

    /// Removes a cell.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the cell is not in the scene.
    /// - [`Error::InUse`] if a portal connects to it.
    pub fn remove_cell(&mut self, id: CellId) -> Result<(), Error> {
        self.data.cells.remove_cell(id)?;
        self.data.revisions.invalidate_visibility();
        Ok(())
    }

    /// Adds a portal: an opening between two cells, or between a cell and the outside.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidParameter`] if the number of corners or one of the corners is out of range.
    /// - [`Error::InvalidHandle`] if one of its cells is not in the scene.
    pub fn add_portal(&mut self, portal: Portal) -> Result<PortalId, Error> {
        let id = self.data.cells.add_portal(portal)?;
        self.data.revisions.invalidate_visibility();
        Ok(id)
    }

    /// Returns every portal, in an unspecified order.
    pub fn portals(&self) -> impl Iterator<Item = (PortalId, &Portal)> {
        self.data.cells.portals.iter()
    }

    /// Opens or closes a portal. Objects behind a closed portal are culled, so close it only while opaque geometry
    /// covers the opening.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the portal is not in the scene.
    pub fn set_portal_open(&mut self, id: PortalId, is_open: bool) -> Result<(), Error> {
        let portal = self.data.cells.portals.get_mut(id).ok_or(Error::InvalidHandle(ResourceKind::Portal))?;
        if portal.open != is_open {
            portal.open = is_open;
            self.data.revisions.invalidate_visibility();
        }
        Ok(())
    }

    /// Removes a portal. Culling then treats its opening as opaque.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the portal is not in the scene.
    pub fn remove_portal(&mut self, id: PortalId) -> Result<(), Error> {
        self.data.cells.remove_portal(id)?;
        self.data.revisions.invalidate_visibility();
        Ok(())
    }
}
