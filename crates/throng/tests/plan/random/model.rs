//! A reference model of a scene, in the simplest possible code and in `f64`.

use std::collections::BTreeMap;
use throng::glam::{Affine3, DMat3, DMat4, DVec3, DVec4, Mat4};
use throng::*;

pub fn to_dmat4(transform: Affine3) -> DMat4 {
    Mat4::from(transform).as_dmat4()
}

#[derive(Clone, Copy)]
pub struct Sphere {
    pub center: DVec3,
    pub radius: f64,
}

/// A mesh and its bounds, in mesh space.
pub struct ModelMesh {
    pub mesh: Mesh,
    /// The center of the mesh's AABB, by which transparent parts are sorted.
    pub aabb_center: DVec3,
    culling_sphere: Sphere,
}

impl ModelMesh {
    pub fn new(mesh: Mesh) -> Self {
        let positions = || mesh.indices.iter().map(|&index| mesh.vertices.positions[index as usize].as_dvec3());
        let aabb = positions().reduce(DVec3::min).zip(positions().reduce(DVec3::max));
        let center = aabb.map_or(DVec3::ZERO, |(min, max)| min.midpoint(max));
        let radius = positions().map(|position| position.distance(center)).fold(0.0, f64::max);
        Self { mesh, aabb_center: center, culling_sphere: Sphere { center, radius } }
    }

    /// Replaces the mesh. Like the scene, this keeps the old sphere if it contains the tight one and has at most twice
    /// its radius. Otherwise it uses the tight sphere with 20% padding.
    pub fn replace(&mut self, mesh: Mesh) {
        let old_sphere = self.culling_sphere;
        *self = Self::new(mesh);

        let Sphere { center, radius } = self.culling_sphere;
        let is_contained = old_sphere.center.distance(center) + radius <= old_sphere.radius;
        if is_contained && radius >= old_sphere.radius / 2.0 {
            self.culling_sphere = old_sphere;
        } else {
            self.culling_sphere.radius *= 1.2;
        }
    }
}

/// An object's state after its ancestors are applied.
#[derive(Clone, Copy)]
pub struct WorldState {
    pub transform: DMat4,
    /// The largest matrix element of the object and its ancestors, which scales the scene's `f32` rounding error.
    pub max_magnitude: f64,
    /// True if neither the object nor an ancestor is hidden.
    pub is_enabled: bool,
}

/// The contents that the scene is expected to have.
#[derive(Default)]
pub struct Model {
    /// Each object has a value for every property of its set.
    pub objects: BTreeMap<ObjectId, Object>,
    /// For each object, the number of objects that were spawned before it. Entries are never removed.
    pub spawn_indices: BTreeMap<ObjectId, usize>,
    pub meshes: BTreeMap<MeshId, ModelMesh>,
    pub materials: BTreeMap<MaterialId, Material>,
    /// The bounds margin of the scene's only shader, in meters.
    pub shader_margin: f32,
    pub batch_size: Option<u32>,
    /// The merge budget in bytes, or `None` while it has its default value.
    pub merge_budget: Option<usize>,
}

impl Model {
    /// Iterates over `id` and then its ancestors.
    pub fn path_to_root(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(id), |id| self.objects[id].parent)
    }

    pub fn compute_world_state(&self, id: ObjectId) -> WorldState {
        let object = &self.objects[&id];
        let parent = match object.parent {
            Some(parent_id) => self.compute_world_state(parent_id),
            None => WorldState { transform: DMat4::IDENTITY, max_magnitude: 1.0, is_enabled: true },
        };
        let transform = parent.transform * to_dmat4(object.transform);
        let max_magnitude = transform.abs().to_cols_array().into_iter().fold(parent.max_magnitude, f64::max);
        WorldState { transform, max_magnitude, is_enabled: parent.is_enabled && object.visible }
    }

    pub fn bounds_margin(&self, material: MaterialId) -> f64 {
        if self.materials[&material].shader.is_some() { self.shader_margin.into() } else { 0.0 }
    }

    pub fn is_transparent(&self, material: MaterialId) -> bool {
        self.materials[&material].state.blend != Blend::Opaque
    }

    /// Returns the world-space culling sphere of `shape`, or `None` if it has no indices or its scale is zero.
    pub fn compute_culling_sphere(&self, shape: &Shape, transform: DMat4) -> Option<Sphere> {
        let spheres = || {
            let meshes = shape.parts().map(|part| &self.meshes[&part.mesh]);
            meshes.filter(|model| !model.mesh.indices.is_empty()).map(|model| model.culling_sphere)
        };
        let min = spheres().map(|sphere| sphere.center - sphere.radius).reduce(DVec3::min)?;
        let max = spheres().map(|sphere| sphere.center + sphere.radius).reduce(DVec3::max)?;
        let center = min.midpoint(max);
        let radius = spheres().map(|sphere| sphere.center.distance(center) + sphere.radius).fold(0.0, f64::max);

        // The largest absolute row sum of the Gram matrix bounds the square of the largest singular value.
        let linear = DMat3::from_mat4(transform);
        let max_scale = ((linear.transpose() * linear).abs() * DVec3::ONE).max_element().sqrt();
        let margin = shape.parts().map(|part| self.bounds_margin(part.material)).fold(0.0, f64::max);
        (max_scale > 0.0)
            .then(|| Sphere { center: transform.transform_point3(center), radius: radius * max_scale + margin })
    }
}

/// Returns the frustum's planes relative to the camera's position, with unit normals that point inward.
///
/// Planes at infinity are omitted. The plane at clip depth 0 is first, unless it is omitted.
pub fn compute_frustum_planes(camera: &Camera) -> Vec<DVec4> {
    let view_from_relative = DMat4::from_quat(camera.rotation.as_dquat().normalize().inverse());
    let clip_from_relative = camera.projection.as_dmat4() * view_from_relative;
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_relative.row(row));
    let planes = [z, w - z, w + x, w - x, w + y, w - y].map(|plane| plane / plane.truncate().length());
    planes.into_iter().filter(|plane| plane.is_finite()).collect()
}
