//! Operations on bounding spheres. A sphere is a `Vec4` with its center in `xyz` and its radius in `w`.

use glam::{Affine3, Mat3, Vec3, Vec4};

/// Returns an upper bound on the factor by which `matrix` lengthens any vector. It is exact if the columns of `matrix`
/// are orthogonal, which means that there is no shear.
///
/// The exact factor is the square root of the largest eigenvalue of `MᵀM`. By the Gershgorin circle theorem, that
/// eigenvalue is at most the largest absolute row sum of `MᵀM`.
#[inline]
pub(crate) fn max_scale_factor(matrix: Mat3) -> f32 {
    let gram_matrix = matrix.transpose() * matrix;
    let absolute_row_sums = gram_matrix.abs() * Vec3::ONE;
    absolute_row_sums.max_element().sqrt()
}

/// Returns a sphere that contains `sphere` after `transform` is applied to it.
pub(crate) fn transform_sphere(transform: &Affine3, sphere: Vec4) -> Vec4 {
    let center = transform.transform_point3(sphere.truncate());
    let radius = sphere.w * max_scale_factor(transform.matrix3);
    center.extend(radius)
}

/// Returns a sphere that contains all of `spheres`, or `None` if there are none.
///
/// The result is centered on the bounding box of the spheres, so it is not always the minimal sphere.
pub(crate) fn enclose_spheres(spheres: impl Iterator<Item = Vec4> + Clone) -> Option<Vec4> {
    let aabbs = spheres.clone().map(|sphere| [sphere.truncate() - sphere.w, sphere.truncate() + sphere.w]);
    let [min, max] = aabbs.reduce(|[min, max], [next_min, next_max]| [min.min(next_min), max.max(next_max)])?;
    let center = min.midpoint(max);
    let radius = spheres.map(|sphere| sphere.truncate().distance(center) + sphere.w).fold(0.0, f32::max);
    Some(center.extend(radius))
}
