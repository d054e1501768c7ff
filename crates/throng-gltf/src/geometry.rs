//! A validated mesh with its bounds, before it is added to a scene.

use crate::error::ErrorKind;
use crate::shared::{Shared, compute_digest};
use bytemuck::cast_slice;
use std::collections::BTreeMap;
use throng::glam::{Affine3, BVec3, Vec3};
use throng::{Mesh, MorphTarget, Occluder, Vertices};

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Aabb {
    pub min: Vec3,
    pub max: Vec3,
}

impl Aabb {
    pub fn from_point(point: Vec3) -> Self {
        Self { min: point, max: point }
    }

    /// Returns the smallest box that contains `points`, or `None` if there are none.
    pub fn from_points(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        points.into_iter().map(Self::from_point).reduce(Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Returns the box grown by `margin` on both sides of each axis.
    pub fn expand_by(self, margin: Vec3) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Returns the eight corners of the box after `transform`.
    pub fn transform_corners(self, transform: Affine3) -> [Vec3; 8] {
        std::array::from_fn(|corner_index| {
            let uses_min = BVec3::new(corner_index & 1 != 0, corner_index & 2 != 0, corner_index & 4 != 0);
            transform.transform_point3(Vec3::select(uses_min, self.min, self.max))
        })
    }

    pub fn to_array(self) -> [Vec3; 2] {
        [self.min, self.max]
    }
}

/// The bind-pose bounds of the vertices that one joint influences.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JointBounds {
    /// The index in the joint list of the mesh's skin.
    pub joint_index: usize,
    pub bounds: Aabb,
}

/// A valid mesh with at least one point, line or triangle. All bounds are in mesh space.
#[derive(Clone, Debug)]
pub(crate) struct Geometry {
    pub mesh: Mesh,
    pub occluder: Occluder,
    pub bounds: Aabb,
    /// One entry for each joint that the mesh uses, sorted by joint index. It is empty for a rigid mesh.
    pub joint_bounds: Vec<JointBounds>,
    /// For each morph target, the largest absolute vertex displacement along each axis.
    pub max_morph_displacements: Vec<Vec3>,
    /// The total size of the indices, vertex attributes and morph targets.
    pub byte_count: usize,
}

impl Geometry {
    /// Validates `mesh`, and computes its digest and bounds.
    pub fn new(mesh: Mesh) -> Result<Shared<Self>, ErrorKind> {
        mesh.validate()?;

        let buffers = collect_buffers(&mesh);
        let digest = compute_digest((mesh.topology, &buffers));
        let geometry = Self {
            occluder: Occluder::Auto,
            bounds: Aabb::from_points(mesh.vertices.positions.iter().copied()).unwrap_or_default(),
            joint_bounds: compute_joint_bounds(&mesh.vertices),
            max_morph_displacements: mesh.targets.iter().map(compute_max_displacement).collect(),
            byte_count: buffers.iter().map(|buffer| buffer.len()).sum(),
            mesh,
        };
        Ok(Shared::new(digest, geometry))
    }
}

/// Returns the bytes of every index, attribute and morph target array of `mesh`.
fn collect_buffers(mesh: &Mesh) -> Vec<&[u8]> {
    let Vertices { positions, normals, tangents, uv0, uv1, colors, influences } = &mesh.vertices;
    let mut buffers = vec![
        cast_slice(&mesh.indices),
        cast_slice(positions),
        cast_slice(normals),
        cast_slice(tangents),
        cast_slice(uv0),
        cast_slice(uv1),
        cast_slice(colors),
        cast_slice(influences),
    ];
    for target in &mesh.targets {
        buffers.extend([cast_slice(&target.positions), cast_slice(&target.normals), cast_slice(&target.tangents)]);
    }
    buffers
}

fn compute_joint_bounds(vertices: &Vertices) -> Vec<JointBounds> {
    let mut bounds_by_joint = BTreeMap::new();
    for (influences, &position) in vertices.influences.iter().zip(&vertices.positions) {
        let vertex_bounds = Aabb::from_point(position);
        for (joint_index, _weight) in influences.iter() {
            let bounds = bounds_by_joint.entry(usize::from(joint_index)).or_insert(vertex_bounds);
            *bounds = vertex_bounds.union(*bounds);
        }
    }
    bounds_by_joint.into_iter().map(|(joint_index, bounds)| JointBounds { joint_index, bounds }).collect()
}

fn compute_max_displacement(target: &MorphTarget) -> Vec3 {
    target.positions.iter().fold(Vec3::ZERO, |max, delta| max.max(delta.abs()))
}
