//! A mesh in a scene, with the data that is derived from it for culling and batching.

use super::deformation::Deformation;
use super::mesh::Mesh;
use super::occluder::{Occluder, OccluderGeometry};
use super::pool::MeshAllocation;
use super::vertex_layout::VertexLayout;
use glam::{Vec3, Vec4};
use std::ops::Range;

/// The factor by which the radius is enlarged when an edit requires a new bounding sphere.
const EDITED_RADIUS_PADDING: f32 = 1.2;

/// An edited mesh keeps its bounding sphere only while the radius is at most this multiple of the tight radius.
const MAX_RADIUS_RATIO: f32 = 2.0;

/// The cosine of the largest angle between two triangle normals of a planar mesh, which is about 0.26 degrees.
const MIN_PLANAR_NORMAL_COSINE: f32 = 0.99999;

/// The maximum distance of a vertex from the plane of a planar mesh, relative to its distance from the first vertex.
const MAX_PLANAR_RELATIVE_DISTANCE: f32 = 1e-5;

/// A validated mesh in a scene.
pub(crate) struct StoredMesh {
    pub mesh: Mesh,
    /// The packed vertex format in the mesh's pool.
    pub layout: VertexLayout,
    /// The location of the mesh's unmerged copy on the GPU.
    pub allocation: MeshAllocation,
    pub deformation: Deformation,
    /// The minimum and maximum corners of the vertices that the indices refer to, in mesh space. It is `None` if the
    /// mesh has no indices.
    pub aabb: Option<[Vec3; 2]>,
    /// The center (`xyz`) and radius (`w`) of a sphere around the same vertices. It may be padded after an edit.
    pub bounding_sphere: Vec4,
    /// True if all triangles are in one plane and face the same direction.
    pub is_planar: bool,
    /// True if the mesh was replaced or updated after it was added.
    pub is_edited: bool,
    /// The geometry that occlusion culling rasterizes, or `None` if the mesh is not an occluder.
    pub occluder: Option<Box<OccluderGeometry>>,
    /// True if the application has set [`Occluder::Never`], which also applies to any replacement of the mesh.
    pub never_occludes: bool,
    /// The number of draw instances that use the mesh.
    pub ref_count: u32,
}

impl StoredMesh {
    /// Computes the bounds and the automatic occluder of `mesh`, which must be valid.
    pub(super) fn new(mesh: Mesh, layout: VertexLayout, allocation: MeshAllocation, deformation: Deformation) -> Self {
        let occluder = OccluderGeometry::new(&mesh, &Occluder::Auto);
        let mut stored = Self {
            mesh,
            layout,
            allocation,
            deformation,
            aabb: None,
            bounding_sphere: Vec4::ZERO,
            is_planar: false,
            is_edited: false,
            occluder,
            never_occludes: false,
            ref_count: 0,
        };
        stored.update_aabb_and_planarity();
        stored.bounding_sphere = stored.compute_tight_sphere();
        stored
    }

    /// The range of the mesh's indices in its pool's index buffer, without the alignment padding.
    pub fn index_range(&self) -> Range<u32> {
        let first_index = self.allocation.indices.start;
        first_index..first_index + self.mesh.indices.len() as u32
    }

    /// The center of `aabb`, or the origin if the mesh has no indices.
    pub fn center(&self) -> Vec3 {
        self.aabb.map_or(Vec3::ZERO, |[min, max]| min.midpoint(max))
    }

    /// Updates the bounds after the positions have changed. Returns true if objects need new bounds as a result.
    ///
    /// Finding the objects that use a mesh requires a scan of all objects. To make that rare for a mesh that is edited
    /// every frame, a new sphere is padded, and is kept while it contains the mesh and is not much too large.
    pub(super) fn refit_bounds(&mut self) -> bool {
        self.update_aabb_and_planarity();
        let current = self.bounding_sphere;
        let tight = self.compute_tight_sphere();

        let contains_mesh = current.truncate().distance(tight.truncate()) + tight.w <= current.w;
        let is_tight_enough = tight.w >= current.w / MAX_RADIUS_RATIO;
        let keeps_sphere = contains_mesh && is_tight_enough;
        if !keeps_sphere {
            self.bounding_sphere = tight.with_w(tight.w * EDITED_RADIUS_PADDING);
        }

        // The bounds of a deformable mesh have no padding, so every edit affects its objects.
        let is_deformable = self.layout.is_deformable();
        if is_deformable {
            self.deformation.update_bounds(&self.mesh);
        }
        (!keeps_sphere || is_deformable) && self.ref_count > 0
    }

    fn update_aabb_and_planarity(&mut self) {
        let point_boxes = self.indexed_positions().map(|position| [position; 2]);
        self.aabb = point_boxes.reduce(|[min, max], [position, _]| [min.min(position), max.max(position)]);
        self.is_planar = is_planar(&self.mesh);
    }

    /// Returns the smallest sphere around the indexed vertices whose center is the center of `aabb`.
    fn compute_tight_sphere(&self) -> Vec4 {
        let center = self.center();
        let squared_distances = self.indexed_positions().map(|position| position.distance_squared(center));
        let radius = squared_distances.fold(0.0, f32::max).sqrt();
        center.extend(radius)
    }

    /// Iterates over the position that each index refers to.
    fn indexed_positions(&self) -> impl Iterator<Item = Vec3> + '_ {
        self.mesh.indices.iter().map(|&index| self.mesh.vertices.positions[index as usize])
    }
}

/// Returns true if every triangle has the plane and the facing of the first one. Degenerate triangles are ignored.
fn is_planar(mesh: &Mesh) -> bool {
    // Each plane is a point and a unit normal.
    let mut planes = mesh.triangle_positions().filter_map(|[a, b, c]| {
        let normal = (b - a).cross(c - a).try_normalize()?;
        Some((a, normal))
    });
    let Some((first_point, first_normal)) = planes.next() else { return true };
    planes.all(|(point, normal)| {
        let plane_distance = (point - first_point).dot(first_normal).abs();
        normal.dot(first_normal) > MIN_PLANAR_NORMAL_COSINE
            && plane_distance <= MAX_PLANAR_RELATIVE_DISTANCE * point.distance(first_point)
    })
}
