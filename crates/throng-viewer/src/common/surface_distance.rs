//! Estimates the distance from a point to the nearest surface of a scene, which bounds the camera's near plane.

use std::collections::HashMap;
use throng::glam::{Affine3, DAffine3, DVec3, Vec3};
use throng::{Error, Mesh, MeshId, Object, ObjectId, Scene};

/// If the point is farther from the scene's bounds than this fraction of their diagonal, no mesh is examined.
const FAR_OUTSIDE_FRACTION: f64 = 0.05;
/// The minimum distance to a skinned or morphed mesh, as a fraction of its bounding box's diagonal.
const MIN_DEFORMED_DISTANCE_FRACTION: f64 = 0.002;

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Default)]
struct Aabb {
    min: DVec3,
    max: DVec3,
}

impl Aabb {
    /// The mesh-space bounds of `mesh`, which hold for all morph weights from -1 to 1.
    fn from_mesh(mesh: &Mesh) -> Self {
        let positions = mesh.vertices.positions.iter().copied();
        let min = positions.clone().reduce(Vec3::min).unwrap_or_default();
        let max = positions.reduce(Vec3::max).unwrap_or_default();

        let mut max_displacement = Vec3::ZERO;
        for target in &mesh.targets {
            max_displacement += target.positions.iter().fold(Vec3::ZERO, |max_delta, delta| max_delta.max(delta.abs()));
        }
        Self { min: (min - max_displacement).into(), max: (max + max_displacement).into() }
    }

    fn transformed(self, transform: DAffine3) -> Self {
        let center = transform.transform_point3(self.min.midpoint(self.max));
        let half_size = transform.matrix3.abs() * (self.max - self.min) / 2.0;
        Self { min: center - half_size, max: center + half_size }
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn diagonal(self) -> f64 {
        self.min.distance(self.max)
    }

    /// Returns 0 if `point` is inside the box.
    fn distance_to(self, point: DVec3) -> f64 {
        (self.min - point).max(point - self.max).max(DVec3::ZERO).length()
    }
}

/// The model-space joint matrices of one skeleton.
struct SkeletonPose {
    skeleton: ObjectId,
    joint_matrices: Vec<Affine3>,
}

/// Returns a positive lower bound on the distance from `eye` to any surface of `scene`, whose bounding box has the
/// corners `min` and `max`. Returns 1 if the scene has no surface.
///
/// The result is at least about half the true distance, unless `eye` is far outside the bounds. Skinned and morphed
/// meshes are approximated by their bounding boxes; if `eye` is inside one, a small distance is assumed to be empty.
pub fn nearest_surface_distance(scene: &Scene, [min, max]: [DVec3; 2], eye: DVec3) -> Result<f64, Error> {
    let scene_bounds = Aabb { min, max };
    let distance_to_scene = scene_bounds.distance_to(eye);
    if distance_to_scene > FAR_OUTSIDE_FRACTION * scene_bounds.diagonal() {
        return Ok(distance_to_scene);
    }

    let mut mesh_bounds: HashMap<MeshId, Aabb> = HashMap::new();
    let mut world_transforms: HashMap<ObjectId, DAffine3> = HashMap::new();
    let mut cached_pose = None;
    let mut nearest = f64::INFINITY;
    for id in scene.objects() {
        let object = scene.object(id)?;

        // Parents usually precede their children, so most objects need no walk up the hierarchy.
        let is_attached_to_joint =
            object.animation_binding.as_ref().is_some_and(|binding| binding.attachment_joint.is_some());
        let parent_transform = object.parent.and_then(|parent| world_transforms.get(&parent));
        let world_transform = match parent_transform {
            Some(parent_transform) if !is_attached_to_joint => *parent_transform * object.transform.as_daffine3(),
            _ => scene.world_transform(id)?.as_daffine3(),
        };
        world_transforms.insert(id, world_transform);

        let skin_matrices = compute_skin_matrices(scene, &object, &mut cached_pose)?;
        for part in object.shape.parts() {
            let mesh = scene.mesh(part.mesh)?;
            let local_bounds = *mesh_bounds.entry(part.mesh).or_insert_with(|| Aabb::from_mesh(mesh));
            let world_bounds = skin_matrices
                .iter()
                .map(|matrix| local_bounds.transformed(world_transform * matrix.as_daffine3()))
                .reduce(Aabb::union)
                .unwrap_or_default();
            let box_distance = world_bounds.distance_to(eye);
            let diagonal = world_bounds.diagonal();

            let is_deformed = !mesh.targets.is_empty() || !mesh.vertices.influences.is_empty();
            if is_deformed {
                if diagonal > 0.0 {
                    nearest = nearest.min(box_distance.max(MIN_DEFORMED_DISTANCE_FRACTION * diagonal));
                }
            } else if box_distance > diagonal {
                // The true distance is at most `box_distance + diagonal`, so the box is accurate enough.
                nearest = nearest.min(box_distance);
            } else if box_distance < nearest {
                let eye_relative_transform = DAffine3::from_translation(-eye) * world_transform;
                nearest = nearest.min(mesh_distance_from_origin(mesh, &eye_relative_transform));
            }
        }
    }
    Ok(if nearest.is_finite() { nearest } else { 1.0 })
}

/// Returns the skin matrices of `object`, or a single identity matrix if it is not skinned.
///
/// `cached_pose` holds the most recently evaluated pose, because the parts of a skeleton are usually consecutive.
fn compute_skin_matrices(
    scene: &Scene,
    object: &Object,
    cached_pose: &mut Option<SkeletonPose>,
) -> Result<Vec<Affine3>, Error> {
    let skin = object.animation_binding.as_ref().and_then(|binding| binding.skin.as_ref());
    let (Some(skin), Some(skeleton)) = (skin, object.parent) else {
        return Ok(vec![Affine3::IDENTITY]);
    };

    let rig_id = scene.object(skeleton)?.animation_binding.and_then(|binding| binding.rig).unwrap_or_default();
    let rig = scene.rig(rig_id)?;
    let pose = match cached_pose {
        Some(pose) if pose.skeleton == skeleton => pose,
        _ => cached_pose.insert(SkeletonPose { skeleton, joint_matrices: scene.pose(skeleton)? }),
    };

    let joint_names = rig.joints.iter().map(|joint| &*joint.name);
    let matrices_by_name: HashMap<&str, &Affine3> = joint_names.zip(&pose.joint_matrices).collect();
    let mut skin_matrices = Vec::new();
    for (joint_name, inverse_bind_matrix) in skin.joints() {
        if let Some(&joint_matrix) = matrices_by_name.get(&**joint_name) {
            skin_matrices.push(*joint_matrix * *inverse_bind_matrix);
        }
    }
    Ok(skin_matrices)
}

/// Returns the distance from the origin to the nearest primitive of `mesh`, after `transform` is applied.
///
/// A primitive that touches the origin is ignored, because a camera there views it edge-on.
fn mesh_distance_from_origin(mesh: &Mesh, transform: &DAffine3) -> f64 {
    let mut nearest = f64::INFINITY;
    for indices in mesh.indices.chunks_exact(mesh.topology.indices_per_primitive()) {
        // Lines and points are treated as degenerate triangles.
        let corners = [0, 1, 2].map(|corner_index| {
            let vertex_index = indices[corner_index % indices.len()] as usize;
            transform.transform_point3(mesh.vertices.positions[vertex_index].as_dvec3())
        });
        let rounding_error = corners.map(DVec3::length).into_iter().fold(0.0, f64::max) * f64::from(f32::EPSILON);
        let distance = triangle_distance_from_origin(corners);
        if distance > rounding_error {
            nearest = nearest.min(distance);
        }
    }
    nearest
}

fn triangle_distance_from_origin([a, b, c]: [DVec3; 3]) -> f64 {
    let edges = [[a, b], [b, c], [c, a]];
    let normal = (b - a).cross(c - a);
    let projects_inside = edges.iter().all(|[start, end]| start.cross(*end).dot(normal) > 0.0);
    if projects_inside {
        return a.dot(normal).abs() / normal.length();
    }
    edges.map(segment_distance_from_origin).into_iter().fold(f64::INFINITY, f64::min)
}

fn segment_distance_from_origin([start, end]: [DVec3; 2]) -> f64 {
    let nearest_fraction = start.dot(start - end) / start.distance_squared(end).max(f64::MIN_POSITIVE);
    start.lerp(end, nearest_fraction.clamp(0.0, 1.0)).length()
}

#[cfg(test)]
mod tests {
    use super::*;
    use throng::glam::{dvec3, vec3};
    use throng::{Color, Limits, Material};

    #[test]
    fn returns_distance_to_nearest_face_edge_or_corner() {
        let mut scene = Scene::new(Limits::default());
        let material = scene.add_material(Material::unlit(Color::WHITE)).unwrap();
        let outer_cube = scene.add_mesh(Mesh::cube(100.0)).unwrap();
        let inner_cube = scene.add_mesh(Mesh::cube(2.0)).unwrap();
        let parent = scene.spawn(Object::default().at(vec3(10.0, 0.0, 0.0))).unwrap();
        scene.spawn(Object::new(outer_cube, material)).unwrap();
        scene.spawn(Object::new(inner_cube, material).parent(parent)).unwrap();

        for (eye, expected) in [
            (dvec3(10.2, 0.3, 1.5), 0.5),
            (dvec3(11.3, 0.0, 1.4), 0.5),
            (dvec3(12.0, 3.0, 3.0), 3.0),
            (dvec3(-20.0, -49.0, 7.0), 1.0),
            (dvec3(-20.0, -50.0, 48.0), 2.0),
            (dvec3(0.0, 0.0, 250.0), 200.0),
        ] {
            let actual = nearest_surface_distance(&scene, [DVec3::splat(-50.0), DVec3::splat(50.0)], eye).unwrap();
            assert!((actual - expected).abs() < 1e-9, "distance from {eye} is {actual}; expected {expected}");
        }
    }
}
