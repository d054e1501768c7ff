//! The statistics of a planned frame.

use super::frame_plan::Plan;
use super::reader::PlanReader;
use super::view_plan::ViewPlan;
use crate::assets::Topology;
use crate::merge::Merger;
use crate::table::TableId;

/// The object, draw and upload counts of one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The number of objects in the scene.
    pub objects: usize,
    /// The number of objects that pass culling, summed over the views. Shadow cascades are not counted.
    pub visible_objects: usize,
    /// The number of occluder faces that were rasterized on the CPU, summed over the views.
    pub occluder_faces: usize,
    /// The number of draws in all passes and shadow cascades.
    pub draw_calls: usize,
    /// The number of triangles in those draws.
    pub triangles: u64,
    /// The number of skin matrices that were computed for this frame.
    pub skin_matrices: usize,
    /// The number of skeletons whose pose was evaluated for this frame.
    pub skeletons_posed: usize,
    /// The size of all uploads: tables, instance ids, meshes, index streams and textures.
    pub upload_bytes: usize,
    /// The part of `upload_bytes` that is transforms and property values.
    pub instance_bytes: usize,
    /// The size of all merged vertices and indices in the scene, which counts against the merge budget.
    pub merged_bytes: usize,
    /// The number of lights that intersect a view but exceed its light limit, summed over the views.
    pub lights_dropped: usize,
}

impl Stats {
    /// Adds the culling and draw counts of one view.
    pub(crate) fn add_view(&mut self, view: &ViewPlan, merger: &Merger) {
        self.visible_objects += view.visible_object_count;
        self.occluder_faces += view.prepared.visibility.occluder_face_count();
        self.lights_dropped += view.dropped_light_count;
        for draw in view.all_draws() {
            self.draw_calls += 1;
            if draw.layout.topology == Topology::Triangles {
                let index_count = match draw.index_stream {
                    Some(stream_id) => merger.streams[stream_id].visible_index_count(&draw.indices),
                    None => draw.indices.len(),
                };
                self.triangles += index_count as u64 / 3 * draw.instances.len() as u64;
            }
        }
    }

    /// Adds the sizes of all pending uploads.
    fn add_uploads(&mut self, reader: &PlanReader) {
        let PlanReader { scene, merger, .. } = reader;
        for upload in scene.table_uploads() {
            let byte_count = upload.byte_count();
            self.upload_bytes += byte_count;
            if matches!(upload.id, TableId::Transforms(_) | TableId::Properties(_)) {
                self.instance_bytes += byte_count;
            }
        }
        for view in reader.views().iter().filter(|view| view.has_dirty_draws()) {
            self.upload_bytes += view.instance_id_slices().map(size_of_val).sum::<usize>();
        }
        for upload in scene.assets.meshes.pending_uploads().chain(merger.vertex_uploads(&scene.assets, &scene.limits)) {
            self.upload_bytes += upload.byte_count();
        }
        for upload in merger.index_uploads() {
            self.upload_bytes += upload.byte_count();
        }
        for upload in scene.assets.textures.pending_uploads() {
            self.upload_bytes += upload.byte_count();
        }
    }
}

impl Plan<'_> {
    /// Computes the frame's statistics, in time proportional to the number of draws and uploads.
    pub fn stats(&self) -> Stats {
        let PlanReader { scene, merger, .. } = &self.reader;
        let mut stats = Stats {
            objects: scene.spatial.object_count(),
            skeletons_posed: scene.animation.pose_requests.len(),
            merged_bytes: merger.used_bytes,
            ..Stats::default()
        };
        for request in &scene.animation.pose_requests {
            stats.skin_matrices += scene.animation.skeletons[request.id].palette.used_entry_count();
        }
        for view in self.reader.views() {
            stats.add_view(view, merger);
        }
        stats.add_uploads(&self.reader);
        stats
    }
}
