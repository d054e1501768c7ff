//! A scene's meshes, with their GPU allocations and the parts of them that have not been uploaded.

use super::deformation::Deformation;
use super::limits::Limits;
use super::mesh::{Mesh, MeshId, Vertices};
use super::mesh_upload::{MeshChanges, MeshUpload};
use super::occluder::{Occluder, OccluderGeometry};
use super::pool::{Pool, PoolAllocator};
use super::stored_mesh::StoredMesh;
use super::vertex_layout::VertexLayout;
use crate::error::{Error, MeshError, ResourceKind};
use crate::handle_map::HandleMap;
use crate::table::TableHeap;
use std::collections::BTreeMap;
use std::ops::Range;

/// The maximum size of a mesh's vertex or index buffer on any device, which is 2 GiB.
const MAX_BUFFER_BYTES: u64 = 1 << 31;

/// The meshes of a scene.
pub(crate) struct MeshStore {
    pub stored: HandleMap<MeshId, StoredMesh>,
    /// The vertex and index buffers that hold the unmerged copy of each mesh.
    pub pools: PoolAllocator,
    /// The morph deltas of all meshes. The unit of allocation is one texel.
    pub morph_deltas: TableHeap,
    /// The changes since the last committed plan. They are sorted by handle because meshes with consecutive handles are
    /// usually adjacent in their pool, which lets a backend combine their writes.
    dirty_meshes: BTreeMap<MeshId, MeshChanges>,
}

impl Default for MeshStore {
    fn default() -> Self {
        Self {
            stored: HandleMap::default(),
            pools: PoolAllocator::default(),
            morph_deltas: TableHeap::new(1),
            dirty_meshes: BTreeMap::new(),
        }
    }
}

impl MeshStore {
    pub fn get(&self, id: MeshId) -> Result<&StoredMesh, Error> {
        self.stored.get(id).ok_or(Error::InvalidHandle(ResourceKind::Mesh))
    }

    /// Validates `mesh`, allocates its GPU storage, and marks it for upload.
    pub fn add(&mut self, mesh: Mesh, limits: &Limits) -> Result<MeshId, Error> {
        mesh.validate()?;
        let layout = VertexLayout::from_mesh(&mesh);
        let requirements = compute_pool_requirements(&mesh, layout, limits)?;
        let deformation = Deformation::new(&mesh, &mut self.morph_deltas)?;

        let allocation = self.pools.allocate(requirements, limits);
        let id = self.stored.insert(StoredMesh::new(mesh, layout, allocation, deformation));
        self.mark_mesh_dirty(id);
        Ok(id)
    }

    /// Replaces the mesh `id` with `mesh`. Returns true if the bounds of the objects that use it must be recomputed.
    pub fn replace(&mut self, id: MeshId, mesh: Mesh, limits: &Limits) -> Result<bool, Error> {
        let was_empty = self.get(id)?.aabb.is_none();
        mesh.validate()?;
        let requirements = compute_pool_requirements(&mesh, VertexLayout::from_mesh(&mesh), limits)?;
        let deformation = Deformation::new(&mesh, &mut self.morph_deltas)?;

        let stored = &mut self.stored[id];
        if let Err(error) = check_replacement(stored, &mesh, &deformation) {
            self.morph_deltas.free(deformation.delta_texels);
            return Err(error.into());
        }

        let old_deformation = std::mem::replace(&mut stored.deformation, deformation);
        self.morph_deltas.free(old_deformation.delta_texels);
        stored.occluder = if stored.never_occludes { None } else { OccluderGeometry::new(&mesh, &Occluder::Auto) };
        stored.mesh = mesh;
        stored.is_edited = true;
        self.reallocate(id, requirements, limits);

        let stored = &mut self.stored[id];
        let have_bounds_changed = stored.refit_bounds();
        let is_empty = stored.aabb.is_none();
        Ok(have_bounds_changed || is_empty != was_empty)
    }

    /// Overwrites the attributes that `update` has, from `first_vertex` on. Returns true if the bounds of the objects
    /// that use the mesh must be recomputed.
    pub fn update_vertices(
        &mut self,
        id: MeshId,
        first_vertex: usize,
        update: &Vertices,
        limits: &Limits,
    ) -> Result<bool, Error> {
        let stored = self.stored.get_mut(id).ok_or(Error::InvalidHandle(ResourceKind::Mesh))?;
        let requirements = compute_pool_requirements(&stored.mesh, stored.layout.widen_uv_formats(update), limits)?;
        let end_vertex = stored.mesh.vertices.apply_update(first_vertex, update)?;
        stored.is_edited = true;

        // The occluder geometry would no longer match the surface.
        let changes_positions = !update.positions.is_empty();
        if changes_positions {
            stored.occluder = None;
        }

        // All meshes in a pool have the same layout, so a wider UV format moves the mesh to another pool.
        if requirements.layout != stored.layout {
            self.reallocate(id, requirements, limits);
        } else if end_vertex > first_vertex {
            self.mark_vertices_dirty(id, first_vertex..end_vertex);
        }

        if !changes_positions {
            return Ok(false);
        }
        Ok(self.stored[id].refit_bounds())
    }

    /// Removes a mesh that no object uses, and frees its GPU storage.
    pub fn remove(&mut self, id: MeshId) -> Result<(), Error> {
        let stored = self.stored.get(id).ok_or(Error::InvalidHandle(ResourceKind::Mesh))?;
        if stored.ref_count > 0 {
            return Err(Error::InUse { kind: ResourceKind::Mesh, user: ResourceKind::Object });
        }
        self.pools.free(&stored.allocation);
        self.morph_deltas.free(stored.deformation.delta_texels.clone());
        self.stored.remove(id);
        self.dirty_meshes.remove(&id);
        Ok(())
    }

    /// Iterates over the uploads of all dirty meshes, in the order of their handles.
    pub fn pending_uploads(&self) -> impl Iterator<Item = MeshUpload<'_>> {
        self.dirty_meshes.iter().filter_map(|(&id, changes)| {
            let stored = &self.stored[id];
            let buffers = self.pools.get(stored.allocation.pool)?;
            Some(MeshUpload::for_unmerged_copy(buffers, stored, changes))
        })
    }

    /// Marks all vertices and indices of every mesh for upload.
    pub fn mark_all_dirty(&mut self) {
        for (id, stored) in self.stored.iter() {
            self.dirty_meshes.insert(id, MeshChanges::whole_mesh(&stored.mesh));
        }
    }

    pub fn clear_dirty(&mut self) {
        self.dirty_meshes.clear();
    }

    /// Marks all vertices and indices of one mesh for upload.
    fn mark_mesh_dirty(&mut self, id: MeshId) {
        self.dirty_meshes.insert(id, MeshChanges::whole_mesh(&self.stored[id].mesh));
    }

    /// Extends the dirty vertex range of a mesh to include `vertices`.
    fn mark_vertices_dirty(&mut self, id: MeshId, vertices: Range<usize>) {
        let new_changes = MeshChanges { dirty_vertices: vertices.clone(), indices_dirty: false };
        let dirty_vertices = &mut self.dirty_meshes.entry(id).or_insert(new_changes).dirty_vertices;
        dirty_vertices.start = dirty_vertices.start.min(vertices.start);
        dirty_vertices.end = dirty_vertices.end.max(vertices.end);
    }

    /// Moves a mesh to a new allocation with the layout and size of `requirements`, and marks it for upload.
    fn reallocate(&mut self, id: MeshId, requirements: Pool, limits: &Limits) {
        let stored = &mut self.stored[id];
        self.pools.free(&stored.allocation);
        stored.layout = requirements.layout;
        stored.allocation = self.pools.allocate(requirements, limits);
        self.mark_mesh_dirty(id);
    }
}

/// Returns the smallest pool that holds `mesh` in `layout`, or [`MeshError::TooLarge`] if it would exceed `limits`.
fn compute_pool_requirements(mesh: &Mesh, layout: VertexLayout, limits: &Limits) -> Result<Pool, MeshError> {
    let requirements = Pool::smallest_for(layout, mesh.vertices.positions.len(), mesh.indices.len());
    let byte_count = requirements.vertex_bytes().max(requirements.index_bytes());
    let limit = limits.max_buffer_bytes.min(MAX_BUFFER_BYTES);
    if byte_count > limit {
        return Err(MeshError::TooLarge { byte_count, limit });
    }
    Ok(requirements)
}

/// Checks that `mesh` can replace `stored`. If objects use the mesh, the replacement must have the same number of morph
/// targets and use the same joints, because those objects have allocated their weights and palette entries already.
fn check_replacement(stored: &StoredMesh, mesh: &Mesh, deformation: &Deformation) -> Result<(), MeshError> {
    if stored.ref_count == 0 {
        return Ok(());
    }
    if mesh.targets.len() != stored.mesh.targets.len() {
        let expected = stored.mesh.targets.len();
        return Err(MeshError::MorphTargetCountChanged { expected, actual: mesh.targets.len() });
    }
    let expected = stored.deformation.joint_indices();
    let actual = deformation.joint_indices();
    if actual != expected {
        return Err(MeshError::JointsChanged { expected, actual });
    }
    Ok(())
}
