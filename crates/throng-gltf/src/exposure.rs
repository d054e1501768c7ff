//! Estimates how brightly the lights of a model's nodes illuminate its surfaces.

use crate::geometry::Geometry;
use crate::shared::{Digest, Shared};
use crate::tree::Node;
use std::collections::HashMap;
use throng::glam::{Affine3, Mat3, Vec2, Vec3};
use throng::{Light, Sun, Topology};

const MAX_SAMPLE_COUNT: usize = 2048;
const MIN_SAMPLE_COUNT: usize = 32;
/// The sample count shrinks so that its product with the light count stays near this.
const MAX_LIGHT_EVALUATIONS: usize = 1 << 22;
/// The fraction of the area that is at most as bright as the estimate. The rest is highlights near the lights.
const AREA_PERCENTILE: f32 = 0.9;
/// The illuminance above which pools of light count even if they cover little of the area. It is three stops above
/// white, so that a few bright spots do not darken everything else.
const MIN_POOL_ILLUMINANCE: f32 = 8.0 * std::f32::consts::PI;
/// A light within this many bounding radii of a mesh is taken to be mounted on it, like the bulb of a lamp.
const FIXTURE_RADIUS_FACTOR: f32 = 2.0;
/// The steps of the R2 low-discrepancy sequence, which spreads samples over a triangle.
const R2_STEPS: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);

/// The visible lights of a model in the rest pose, in model space.
#[derive(Default)]
pub(crate) struct RestLights {
    pub sun: Option<Sun>,
    pub lights: Vec<Light>,
}

impl RestLights {
    /// Returns the illuminance at `position` from the lights that are at least `min_distance` away. Without a
    /// `normal`, the surface faces each light. Both sides of a surface count, since a viewer sees the lit one.
    fn compute_illuminance(&self, position: Vec3, normal: Option<Vec3>, min_distance: f32) -> f32 {
        let compute_cosine = |direction: Vec3| normal.map_or(1.0, |normal| normal.dot(direction).abs());
        let mut illuminance = 0.0;
        if let Some(sun) = self.sun {
            illuminance += sun.intensity * sun.color.rgb().max_element() * compute_cosine(sun.direction);
        }

        for light in &self.lights {
            let (to_light, distance) = (light.position - position).normalize_and_length();
            if distance > min_distance && distance < light.range {
                let [_, color_and_cone_offset, cone_axis] = light.vectors([Vec3::ZERO; 2]);
                let cone = (color_and_cone_offset.w - cone_axis.truncate().dot(to_light)).clamp(0.0, 1.0);
                let attenuation = cone * cone * (1.0 - (distance / light.range).powi(4)) / (distance * distance);
                illuminance += color_and_cone_offset.truncate().max_element() * attenuation * compute_cosine(to_light);
            }
        }
        illuminance
    }
}

/// One drawn triangle mesh.
struct Surface<'a> {
    geometry: &'a Shared<Geometry>,
    /// The rest-pose transform to model space.
    transform: Affine3,
}

/// Returns the illuminance of the bright parts of a model, in the unit of [`Sun::intensity`]. `world_transforms` and
/// `is_visible` have one entry for each of `nodes`.
///
/// It is the larger of two statistics: one weighted by area, and one over meshes, which finds a small subject on a
/// large ground plane.
pub(crate) fn estimate_illuminance(
    nodes: &[Node],
    world_transforms: &[Affine3],
    is_visible: &[bool],
    lights: &RestLights,
) -> f32 {
    if lights.sun.is_none() && lights.lights.is_empty() {
        return 0.0;
    }
    let surfaces = collect_surfaces(nodes, world_transforms, is_visible);
    let sample_count = (MAX_LIGHT_EVALUATIONS / lights.lights.len().max(1)).clamp(MIN_SAMPLE_COUNT, MAX_SAMPLE_COUNT);

    let mut area_samples = sample_by_area(&surfaces, lights, sample_count);
    let mut area_illuminance = select_percentile(area_samples.clone(), AREA_PERCENTILE);
    area_samples.retain(|&illuminance| illuminance > 0.0);
    let pool_illuminance = select_percentile(area_samples, AREA_PERCENTILE);
    if pool_illuminance > MIN_POOL_ILLUMINANCE {
        area_illuminance = pool_illuminance;
    }

    let mut mesh_samples = Vec::new();
    for surface in surfaces.iter().step_by(surfaces.len().div_ceil(sample_count).max(1)) {
        let [min, max] = surface.geometry.bounds.to_array();
        let center = surface.transform.transform_point3(min.midpoint(max));
        let radius = surface.transform.transform_vector3(max - min).length() / 2.0;
        mesh_samples.push(lights.compute_illuminance(center, None, FIXTURE_RADIUS_FACTOR * radius));
    }
    area_illuminance.max(select_percentile(mesh_samples, 0.5))
}

fn collect_surfaces<'a>(nodes: &'a [Node], world_transforms: &[Affine3], is_visible: &[bool]) -> Vec<Surface<'a>> {
    let mut surfaces = Vec::new();
    let mut skeleton_transform = Affine3::IDENTITY;
    for (node_index, node) in nodes.iter().enumerate() {
        if node.binding.animations.is_some() {
            skeleton_transform = world_transforms[node_index];
        }
        let Some(level) = node.renderable.levels.first().filter(|_| is_visible[node_index]) else { continue };

        for geometry in level.parts.iter().map(|part| &part.geometry) {
            // In the rest pose, the skin matrices of a mesh are nearly equal.
            let node_transform = match (&node.binding.skin, geometry.joint_bounds.first()) {
                (Some(skin), Some(joint)) => skeleton_transform * skin.rest_skin_matrices[joint.joint_index],
                _ => world_transforms[node_index],
            };
            if geometry.mesh.topology == Topology::Triangles {
                let transforms = node.instance_transforms().iter().map(|&instance| node_transform * instance);
                surfaces.extend(transforms.map(|transform| Surface { geometry, transform }));
            }
        }
    }
    surfaces
}

/// Returns the illuminance at about `sample_count` points that are evenly spread over the area of `surfaces`.
fn sample_by_area(surfaces: &[Surface<'_>], lights: &RestLights, sample_count: usize) -> Vec<f32> {
    let mut area_tables: HashMap<Digest, AreaTable> = HashMap::new();
    let mut areas = Vec::with_capacity(surfaces.len());
    for Surface { geometry, transform } in surfaces {
        let table = area_tables.entry(geometry.digest()).or_insert_with(|| AreaTable::new(geometry));
        areas.push(table.estimate_transformed_area(transform.matrix3));
    }
    let spacing = areas.iter().sum::<f64>() / sample_count as f64;
    if !spacing.is_normal() {
        return Vec::new();
    }

    let mut samples = Vec::new();
    let mut area_offset = spacing / 2.0;
    for (Surface { geometry, transform }, area) in surfaces.iter().zip(areas) {
        while area_offset < area {
            let triangle_index = area_tables[&geometry.digest()].find_triangle(area_offset / area);
            let [first, second, third] =
                get_corners(geometry, triangle_index).map(|corner| transform.transform_point3(corner));
            let mut weights = (0.5 + samples.len() as f32 * R2_STEPS).fract();
            if weights.element_sum() > 1.0 {
                weights = 1.0 - weights;
            }

            let position = first + weights.x * (second - first) + weights.y * (third - first);
            let normal = (second - first).cross(third - first).try_normalize();
            samples.push(lights.compute_illuminance(position, normal, 0.0));
            area_offset += spacing;
        }
        area_offset -= area;
    }
    samples
}

/// The distribution of area over the triangles of a mesh, in mesh space.
struct AreaTable {
    /// For each triangle, the total area up to and including it.
    cumulative_areas: Vec<f64>,
    /// The sum of the triangles' areas projected along each axis.
    projected_areas: Vec3,
}

impl AreaTable {
    fn new(geometry: &Geometry) -> Self {
        let mut table = Self { cumulative_areas: Vec::new(), projected_areas: Vec3::ZERO };
        let mut total_area = 0.0;
        for triangle_index in 0..geometry.mesh.indices.len() / 3 {
            let [first, second, third] = get_corners(geometry, triangle_index);
            let area_vector = (second - first).cross(third - first) / 2.0;
            total_area += area_vector.as_dvec3().length();
            table.cumulative_areas.push(total_area);
            table.projected_areas += area_vector.abs();
        }
        table
    }

    /// Estimates the total area after `linear`. It is exact for a uniform scale, and for faces along the axes.
    fn estimate_transformed_area(&self, linear: Mat3) -> f64 {
        let Mat3 { x_axis, y_axis, z_axis } = linear;
        let area_scales =
            Vec3::from([y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis)].map(Vec3::length));
        let mean_scale = self.projected_areas.dot(area_scales) / self.projected_areas.element_sum();
        let area = f64::from(mean_scale) * self.cumulative_areas.last().unwrap_or(&0.0);
        if area.is_finite() { area } else { 0.0 }
    }

    /// Returns the index of the triangle at `fraction` of the total area. There must be a triangle.
    fn find_triangle(&self, fraction: f64) -> usize {
        let last_index = self.cumulative_areas.len() - 1;
        let area = fraction * self.cumulative_areas[last_index];
        self.cumulative_areas.partition_point(|&cumulative_area| cumulative_area <= area).min(last_index)
    }
}

fn get_corners(geometry: &Geometry, triangle_index: usize) -> [Vec3; 3] {
    let mesh = &geometry.mesh;
    [0, 1, 2].map(|corner_index| mesh.vertices.positions[mesh.indices[3 * triangle_index + corner_index] as usize])
}

/// Returns the finite value that `fraction` of `values` are below, or 0 if there is none.
fn select_percentile(mut values: Vec<f32>, fraction: f32) -> f32 {
    values.retain(|value| value.is_finite());
    values.sort_by(f32::total_cmp);
    values.get((fraction * values.len() as f32) as usize).copied().unwrap_or(0.0)
}
