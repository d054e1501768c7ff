//! A double-precision rasterizer that finds the object at each pixel, without using Throng's culling.
//!
//! A software GPU takes seconds to draw one frame of a whole demo, which is too slow for thousands of cameras. This
//! rasterizer processes the instances of an unculled plan from front to back. It skips an instance only if its bounding
//! sphere is behind the stored depth at every pixel that the sphere may cover.

use crate::harness::*;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// The objects that are visible from one camera.
pub struct ReferenceIdBuffer {
    size: [u32; 2],
    /// The pixels, in row-major order from the top left.
    pub pixels: Vec<IdPixel>,
    /// Every object in `pixels`, and every transparent object that is in front of at least one pixel's depth.
    pub visible_objects: HashSet<ObjectId>,
}

/// The nearest opaque surface at one pixel.
#[derive(Clone, Copy, Default)]
pub struct IdPixel {
    /// The reversed-Z depth: 1 is the near plane, and 0 is the far plane.
    depth: f64,
    pub object: Option<ObjectId>,
}

/// An instance whose bounding sphere may cover a pixel.
struct ProjectedInstance {
    instance: Instance,
    state: RenderState,
    /// An upper bound on the depth of the instance's surface.
    max_depth: f64,
    /// Contains every pixel that the instance may cover.
    bounds: PixelRect,
}

#[derive(Clone)]
struct PixelRect {
    columns: Range<usize>,
    rows: Range<usize>,
}

impl PixelRect {
    /// Returns the pixels of an image of `size` whose centers are between two corners in normalized device coordinates.
    fn from_ndc(min: DVec2, max: DVec2, size: [u32; 2]) -> Self {
        let size = UVec2::from(size).as_dvec2();
        let to_pixel = |x: f64, y: f64| (((dvec2(x, -y) + 1.0) * size + 1.0) / 2.0).clamp(DVec2::ZERO, size);
        let start = to_pixel(min.x, max.y);
        let end = to_pixel(max.x, min.y);
        Self { columns: start.x as usize..end.x as usize, rows: start.y as usize..end.y as usize }
    }

    fn is_empty(&self) -> bool {
        self.columns.is_empty() || self.rows.is_empty()
    }
}

impl ReferenceIdBuffer {
    /// Rasterizes the first pass of `view`. The camera must use reversed Z, and all objects must be rigid.
    pub fn rasterize(scene: &mut Scene, view: &View, size: [u32; 2]) -> TestResult<Self> {
        assert!(view.camera.is_reversed_z());
        let clip_from_world =
            view.camera.clip_from_relative().as_dmat4() * DMat4::from_translation(-view.camera.position);

        let instances = collect_unculled_instances(scene, view)?;
        let mut projected_instances = project_instances(scene, instances, &clip_from_world, size)?;
        // Opaque instances come first, and each group is sorted from front to back.
        projected_instances
            .sort_unstable_by_key(|projected| (projected.state.is_transparent(), !projected.max_depth.to_bits()));

        let pixels = vec![IdPixel::default(); (size[0] * size[1]) as usize];
        let mut buffer = Self { size, pixels, visible_objects: HashSet::new() };
        for projected in &projected_instances {
            if !buffer.is_occluded(projected) {
                let world_from_local = Mat4::from(scene.world_transform(projected.instance.object)?).as_dmat4();
                let mesh = scene.mesh(projected.instance.mesh)?;
                buffer.rasterize_mesh(projected, mesh, &(clip_from_world * world_from_local));
            }
        }

        buffer.visible_objects.extend(buffer.pixels.iter().filter_map(|pixel| pixel.object));
        Ok(buffer)
    }

    /// Whether every pixel in the instance's bounds already has a surface in front of the instance.
    fn is_occluded(&self, projected: &ProjectedInstance) -> bool {
        projected.bounds.rows.clone().all(|y| {
            let row = &self.pixels[y * self.size[0] as usize..];
            row[projected.bounds.columns.clone()].iter().all(|pixel| pixel.depth > projected.max_depth)
        })
    }

    /// Rasterizes in homogeneous coordinates, which needs no clipping (Olano and Greer, 1997). A transparent instance
    /// writes no pixel; it is added to `visible_objects` as soon as one fragment passes the depth test.
    fn rasterize_mesh(&mut self, projected: &ProjectedInstance, mesh: &Mesh, clip_from_local: &DMat4) {
        let clip_positions: Vec<_> =
            mesh.vertices.positions.iter().map(|position| clip_from_local * position.as_dvec3().extend(1.0)).collect();
        let ndc_pixel_size = 2.0 / UVec2::from(self.size).as_dvec2();

        for indices in mesh.indices.as_chunks::<3>().0 {
            let triangle = indices.map(|index| clip_positions[index as usize]);
            let bounds = compute_triangle_bounds(&triangle, self.size).unwrap_or_else(|| projected.bounds.clone());
            if bounds.is_empty() || is_outside_frustum(&triangle) {
                continue;
            }

            let [a, b, c] = triangle.map(|vertex| vertex.xyw());
            let edge_functions = DMat3::from_cols(b.cross(c), c.cross(a), a.cross(b));
            let determinant = edge_functions.x_axis.dot(a);
            let face = if (determinant > 0.0) == projected.instance.mirrored { Cull::Back } else { Cull::Front };
            if determinant == 0.0 || face == projected.state.cull {
                continue;
            }

            // The weights are the barycentric coordinates divided by the fragment's w, so they map clip z to depth.
            let weights_from_ndc = edge_functions.transpose() / determinant;
            let clip_depths = DVec3::from(triangle.map(|vertex| vertex.z));
            for y in bounds.rows {
                for x in bounds.columns.clone() {
                    let ndc_x = (x as f64 + 0.5) * ndc_pixel_size.x - 1.0;
                    let ndc_y = 1.0 - (y as f64 + 0.5) * ndc_pixel_size.y;
                    let weights = weights_from_ndc * dvec3(ndc_x, ndc_y, 1.0);
                    let depth = weights.dot(clip_depths);
                    let pixel = &mut self.pixels[y * self.size[0] as usize + x];
                    if weights.min_element() < 0.0 || depth <= pixel.depth || depth > 1.0 {
                        continue;
                    }

                    if projected.state.is_transparent() {
                        self.visible_objects.insert(projected.instance.object);
                        return;
                    }
                    *pixel = IdPixel { depth, object: Some(projected.instance.object) };
                }
            }
        }
    }
}

/// Returns every instance that the first pass of `view` draws with `Culling::Off`, with its material's render state.
fn collect_unculled_instances(scene: &mut Scene, view: &View) -> TestResult<Vec<(Instance, RenderState)>> {
    let mut view = view.clone();
    view.culling = Culling::Off;
    let plan = scene.plan([&view])?;

    let mut instances = Vec::new();
    for draw in plan.draws(&view, 0)? {
        let state = plan.reader().material(draw.material).ok_or("a draw's material is not in the plan")?.state;
        instances.extend(plan.instances(&view, draw)?.map(|instance| (instance, state)));
    }
    Ok(instances)
}

/// Computes conservative screen bounds from each instance's bounding sphere, and omits instances that cover no pixel.
fn project_instances(
    scene: &Scene,
    instances: Vec<(Instance, RenderState)>,
    clip_from_world: &DMat4,
    size: [u32; 2],
) -> TestResult<Vec<ProjectedInstance>> {
    /// Enlarges each sphere to cover the rounding error of its `f32` radius.
    const RADIUS_SAFETY_FACTOR: f32 = 1.001;

    // A displacement of one meter changes each clip coordinate by at most this much.
    let clip_units_per_meter = DVec4::from([0, 1, 2, 3].map(|row| clip_from_world.row(row).xyz().length()));
    let mut radius_by_mesh = HashMap::new();
    let mut projected_instances = Vec::new();

    // Consecutive instances usually have the same mesh, so the radius is looked up once for each run.
    for run in instances.chunk_by(|(previous, _), (next, _)| previous.mesh == next.mesh) {
        let mesh_id = run[0].0.mesh;
        let positions = &scene.mesh(mesh_id)?.vertices.positions;
        let mesh_radius = *radius_by_mesh
            .entry(mesh_id)
            .or_insert_with(|| positions.iter().map(|position| position.length()).fold(0.0, f32::max));

        for &(instance, state) in run {
            let Affine3 { matrix3: axes, translation } = scene.world_transform(instance.object)?;
            // The Frobenius norm is an upper bound on the scale in any direction.
            let max_scale =
                (axes.x_axis.length_squared() + axes.y_axis.length_squared() + axes.z_axis.length_squared()).sqrt();
            let radius = f64::from(mesh_radius * max_scale * RADIUS_SAFETY_FACTOR);
            let clip_center = clip_from_world * translation.as_dvec3().extend(1.0);
            let clip_min = clip_center - clip_units_per_meter * radius;
            let clip_max = clip_center + clip_units_per_meter * radius;

            // A sphere that reaches the camera plane may cover any pixel, at any depth.
            let mut max_depth = f64::MAX;
            let mut ndc_min = DVec2::NEG_ONE;
            let mut ndc_max = DVec2::ONE;
            if clip_min.w > 0.0 {
                max_depth = clip_max.z / clip_min.w;
                ndc_min = (clip_min.xy() / clip_min.w).min(clip_min.xy() / clip_max.w);
                ndc_max = (clip_max.xy() / clip_min.w).max(clip_max.xy() / clip_max.w);
            }

            let bounds = PixelRect::from_ndc(ndc_min, ndc_max, size);
            if clip_max.w > 0.0 && !bounds.is_empty() {
                projected_instances.push(ProjectedInstance { instance, state, max_depth, bounds });
            }
        }
    }
    Ok(projected_instances)
}

/// Returns the pixel bounds of a clip-space triangle, or `None` if a vertex is not in front of the camera plane.
fn compute_triangle_bounds(triangle: &[DVec4; 3], size: [u32; 2]) -> Option<PixelRect> {
    if triangle.iter().any(|vertex| vertex.w <= 0.0) {
        return None;
    }

    let [a, b, c] = triangle.map(|vertex| vertex.xy() / vertex.w);
    Some(PixelRect::from_ndc(a.min(b).min(c), a.max(b).max(c), size))
}

/// Whether a clip-space triangle is entirely behind the camera plane, or entirely outside one of the four side planes.
fn is_outside_frustum(triangle: &[DVec4; 3]) -> bool {
    let is_outside_side_plane = |sign: f64| {
        let [a, b, c] = triangle.map(|vertex| (vertex.xy() * sign).cmpgt(DVec2::splat(vertex.w)));
        (a & b & c).any()
    };
    triangle.iter().all(|vertex| vertex.w <= 0.0) || is_outside_side_plane(1.0) || is_outside_side_plane(-1.0)
}
