//! Draws debug geometry over the viewport: bounding spheres, cells, portals and the frozen culling frustum.

use crate::common::camera::box_corner;
use crate::window::theme;
use eframe::egui::{Color32, Painter, Pos2, Rect, Stroke, vec2};
use std::collections::HashSet;
use throng::glam::{DVec3, Mat4, Vec4, vec3};
use throng::{Camera, ObjectId, Scene};

/// The maximum number of spheres, of cells and of portals. More would obscure the image.
const MAX_SHAPE_COUNT: usize = 150;
const BOUNDS_COLOR: Color32 = Color32::from_rgb(0x30, 0xff, 0xb0);

/// Which bounding spheres of an avatar are drawn.
#[derive(Clone, Copy)]
pub enum AvatarBounds {
    AllParts,
    LargestPartOnly,
}

/// The projection of an object's bounding sphere, in egui points.
struct ScreenCircle {
    object: ObjectId,
    center: Pos2,
    radius: f32,
}

/// Projects world-space geometry to the viewport, and paints it without a depth test.
pub struct OverlayPainter<'a> {
    painter: &'a Painter,
    viewport_rect: Rect,
    camera: Camera,
    /// Transforms positions that are relative to the camera's position to clip space.
    clip_from_relative: Mat4,
}

impl<'a> OverlayPainter<'a> {
    pub fn new(painter: &'a Painter, viewport_rect: Rect, camera: Camera) -> Self {
        Self { painter, viewport_rect, camera, clip_from_relative: camera.clip_from_relative() }
    }

    /// Draws the culling spheres of those `objects` that are largest on screen.
    pub fn draw_bounding_spheres(&self, scene: &Scene, objects: &[ObjectId], avatar_bounds: AvatarBounds) {
        let mut circles: Vec<ScreenCircle> = objects.iter().filter_map(|&id| self.project_sphere(scene, id)).collect();
        circles.sort_unstable_by(|a, b| b.radius.total_cmp(&a.radius).then(a.object.cmp(&b.object)));

        let mut drawn_groups = HashSet::new();
        for circle in circles {
            let group = match avatar_bounds {
                AvatarBounds::LargestPartOnly if let Ok(Some(skeleton)) = scene.skeleton_of(circle.object) => skeleton,
                _ => circle.object,
            };
            if drawn_groups.insert(group) {
                self.painter.circle_stroke(circle.center, circle.radius, (1.0, BOUNDS_COLOR.gamma_multiply(0.6)));
            }
            if drawn_groups.len() == MAX_SHAPE_COUNT {
                break;
            }
        }
    }

    /// Draws the cells and the portals that are nearest to the camera.
    pub fn draw_cells_and_portals(&self, scene: &Scene) {
        let eye = self.camera.position.as_vec3();

        let cells = scene.cells().map(|(_, cell)| cell);
        for (cell, intensity) in select_nearest(cells, |cell| eye.distance(eye.max(cell.min).min(cell.max))) {
            let stroke = Stroke::new(1.0, theme::ACCENT.gamma_multiply(intensity * intensity));
            self.draw_box(cell.min.into(), cell.max.into(), stroke);
        }

        let portals = scene.portals().map(|(_, portal)| portal);
        for (portal, intensity) in select_nearest(portals, |portal| eye.distance(portal.corners[0])) {
            let color = if portal.open { theme::SUCCESS } else { theme::ERROR };
            let corners: Vec<DVec3> = portal.corners.iter().map(|&corner| corner.into()).collect();
            self.draw_polygon(&corners, Stroke::new(1.0 + 1.5 * intensity, color.gamma_multiply(intensity.max(0.45))));
        }
    }

    /// Draws the four edges and one cross section of the frustum of a perspective `camera`. Their depths are
    /// proportional to `target_distance`, the distance from the camera to its target.
    pub fn draw_frustum(&self, camera: &Camera, target_distance: f64) {
        const EDGE_DEPTH_FACTOR: f64 = 100.0;
        const CROSS_SECTION_DEPTH_FACTOR: f64 = 0.25;

        let x = camera.projection.x_axis.x.recip();
        let y = camera.projection.y_axis.y.recip();
        let view_space_corners = [vec3(-x, -y, -1.0), vec3(x, -y, -1.0), vec3(x, y, -1.0), vec3(-x, y, -1.0)];
        let corner_offsets = view_space_corners.map(|corner| (camera.rotation * corner).as_dvec3() * target_distance);

        let stroke = Stroke::new(1.5, theme::WARNING);
        for offset in corner_offsets {
            self.draw_line(camera.position, camera.position + offset * EDGE_DEPTH_FACTOR, stroke);
        }
        self.draw_polygon(&corner_offsets.map(|offset| camera.position + offset * CROSS_SECTION_DEPTH_FACTOR), stroke);
    }

    /// Returns `None` if the sphere is not entirely in front of the camera, or if it is larger than the viewport.
    fn project_sphere(&self, scene: &Scene, object: ObjectId) -> Option<ScreenCircle> {
        let sphere = scene.sphere(object).ok()??;
        let world_radius = sphere.w;
        let clip_center = self.world_to_clip(sphere.truncate().into());
        let depth = clip_center.w;

        let focal_length = self.camera.projection.y_axis.y * self.viewport_rect.height() / 2.0;
        let radius = focal_length * world_radius / (depth * depth - world_radius * world_radius).sqrt();
        let is_drawable = depth > world_radius && radius < self.viewport_rect.height();
        is_drawable.then(|| ScreenCircle { object, center: self.clip_to_screen(clip_center), radius })
    }

    fn world_to_clip(&self, position: DVec3) -> Vec4 {
        self.clip_from_relative * (position - self.camera.position).as_vec3().extend(1.0)
    }

    fn clip_to_screen(&self, clip: Vec4) -> Pos2 {
        self.viewport_rect.center() + vec2(clip.x, -clip.y) / clip.w * self.viewport_rect.size() / 2.0
    }

    /// Draws a line segment, clipped to the four side planes of the view frustum.
    fn draw_line(&self, world_start: DVec3, world_end: DVec3, stroke: Stroke) {
        let mut start = self.world_to_clip(world_start);
        let mut end = self.world_to_clip(world_end);
        for axis in [Vec4::X, Vec4::NEG_X, Vec4::Y, Vec4::NEG_Y] {
            let plane = axis + Vec4::W;
            let start_distance = start.dot(plane);
            let end_distance = end.dot(plane);
            if start_distance <= 0.0 && end_distance <= 0.0 {
                return;
            } else if start_distance < 0.0 {
                start = start.lerp(end, start_distance / (start_distance - end_distance));
            } else if end_distance < 0.0 {
                end = end.lerp(start, end_distance / (end_distance - start_distance));
            }
        }

        if start.w > 0.0 && end.w > 0.0 {
            self.painter.line_segment([self.clip_to_screen(start), self.clip_to_screen(end)], stroke);
        }
    }

    fn draw_polygon(&self, corners: &[DVec3], stroke: Stroke) {
        for (index, &corner) in corners.iter().enumerate() {
            self.draw_line(corner, corners[(index + 1) % corners.len()], stroke);
        }
    }

    /// Draws the 12 edges of an axis-aligned box. An edge joins two corners whose indices differ in one bit.
    fn draw_box(&self, min: DVec3, max: DVec3, stroke: Stroke) {
        for corner_index in 0..8 {
            for axis_mask in [1, 2, 4] {
                if corner_index & axis_mask == 0 {
                    let start = box_corner(min, max, corner_index);
                    self.draw_line(start, box_corner(min, max, corner_index | axis_mask), stroke);
                }
            }
        }
    }
}

/// Returns up to `MAX_SHAPE_COUNT` of the nearest shapes, each with an intensity from 0 to 1. The intensity decreases
/// with the shape's rank, which serves as a depth cue because overlays are not depth tested.
fn select_nearest<T>(shapes: impl Iterator<Item = T>, distance: impl Fn(&T) -> f32) -> impl Iterator<Item = (T, f32)> {
    let mut shapes: Vec<(f32, T)> = shapes.map(|shape| (distance(&shape), shape)).collect();
    shapes.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    shapes.truncate(MAX_SHAPE_COUNT);
    shapes.into_iter().enumerate().map(|(rank, (_, shape))| {
        let intensity = (2.0 / (rank as f32 + 1.0).sqrt()).min(1.0);
        (shape, intensity)
    })
}
