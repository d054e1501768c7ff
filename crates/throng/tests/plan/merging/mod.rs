//! Tests mesh merging (dynamic batching). This file has the helpers that the test modules share.

mod batches;
mod uploads;

use crate::fixture::{Fixture, RecordedDraw, VIEW_CENTER, record_draws};
use crate::mock_backend::ExpectedVertexId;
use throng::glam::vec3;
use throng::*;

/// The size of a merged vertex that has only a position and an id.
const MERGED_VERTEX_STRIDE: usize = 16;
/// The size of the four vertices of a merged quad.
const QUAD_VERTEX_BYTES: usize = 4 * MERGED_VERTEX_STRIDE;
/// The size of the six 16-bit indices of a merged quad.
const QUAD_INDEX_BYTES: usize = 6 * size_of::<u16>();
/// The bytes that a quad counts against the merge budget, which assumes 32-bit indices.
const QUAD_BUDGET_BYTES: usize = QUAD_VERTEX_BYTES + 6 * size_of::<u32>();

/// Creates a triangle list in the shape of a strip, with positions only. Each `variant` has different positions.
fn create_strip(variant: usize, vertex_count: u32) -> Mesh {
    let compute_position =
        |index: u32| vec3((index / 2) as f32 / vertex_count as f32, (1 - index % 2) as f32, variant as f32 * 1e-5);
    let positions = (0..vertex_count).map(compute_position).collect();
    // Every second triangle has two corners swapped, so that all have the same winding.
    let indices = (0..vertex_count - 2).flat_map(|first| [first, first + 1 + first % 2, first + 2 - first % 2]);
    Mesh::new(Vertices { positions, ..Vertices::default() }, indices.collect())
}

fn create_quad(variant: usize) -> Mesh {
    create_strip(variant, 4)
}

/// The bytes of merged geometry that a frame uploads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct MergedUpload {
    vertex_bytes: usize,
    index_bytes: usize,
}

impl MergedUpload {
    /// The upload of the vertices and indices of `quad_count` quads.
    fn for_quads(quad_count: usize) -> Self {
        Self { vertex_bytes: quad_count * QUAD_VERTEX_BYTES, index_bytes: quad_count * QUAD_INDEX_BYTES }
    }

    /// The upload of only the indices of `quad_count` quads.
    fn for_quad_indices(quad_count: usize) -> Self {
        Self { vertex_bytes: 0, index_bytes: quad_count * QUAD_INDEX_BYTES }
    }

    fn measure(pending: &backend::PendingUploads) -> Self {
        let mut total = Self::default();
        let mut staging = Vec::new();
        for upload in pending.mesh_uploads().filter(|upload| upload.buffers.layout.is_merged) {
            upload.pack_vertices(&mut staging);
            total.vertex_bytes += staging.len();
        }
        for upload in pending.index_uploads() {
            let index_size = if upload.is_32_bit { size_of::<u32>() } else { size_of::<u16>() };
            total.index_bytes += upload.ranges().map(|range| range.len() * index_size).sum::<usize>();
        }
        total
    }
}

/// The first pass of an executed frame.
struct MergedFrame {
    draws: Vec<Draw>,
    /// The instances of all draws, in draw order.
    instances: Vec<Instance>,
    upload: MergedUpload,
    stats: Stats,
}

impl MergedFrame {
    /// For each draw, the reason why it is not merged, or `None` if it is merged.
    fn unmerged_reasons(&self) -> Vec<Option<Unmerged>> {
        self.draws.iter().map(|draw| draw.unmerged).collect()
    }

    fn objects(&self) -> Vec<ObjectId> {
        self.instances.iter().map(|instance| instance.object).collect()
    }
}

impl Fixture {
    /// Adds `mesh`, and spawns one object with it at `VIEW_CENTER`. `configure` edits the object's description first.
    fn spawn_mesh_with(&mut self, mesh: Mesh, configure: impl FnOnce(Object) -> Object) -> ObjectId {
        let mesh_id = self.scene.add_mesh(mesh).unwrap();
        self.scene.spawn(configure(Object::new(mesh_id, self.material).at(VIEW_CENTER))).unwrap()
    }

    fn spawn_mesh(&mut self, mesh: Mesh) -> ObjectId {
        self.spawn_mesh_with(mesh, |object| object)
    }

    /// Spawns `count` objects, each with a different quad mesh.
    fn spawn_quads(&mut self, count: usize) -> Vec<ObjectId> {
        (0..count).map(|variant| self.spawn_mesh(create_quad(variant))).collect()
    }

    fn enable_alpha_blending(&mut self) {
        self.scene.replace_material(self.material, Material::default().blend(Blend::Alpha)).unwrap();
    }

    /// Executes a frame, and asserts that each merged draw fetches the meshes of its instances from the backend.
    fn execute_merged_frame(&mut self) -> MergedFrame {
        let batch_size = self.scene.limits().batch_size;
        let pending = self.backend.begin_upload(self.scene.plan([&self.view]).unwrap());
        let recorded_draws = record_draws(pending.plan(), &self.view, 0);
        let rows_by_draw: Vec<_> = recorded_draws
            .iter()
            .map(|recorded| pending.merged_rows(recorded.draw.pool).map(<[u32]>::to_vec))
            .collect();
        let mut frame = MergedFrame {
            draws: Vec::new(),
            instances: Vec::new(),
            upload: MergedUpload::measure(&pending),
            stats: pending.plan().stats(),
        };
        self.backend.commit_upload(pending);

        for (RecordedDraw { draw, instances }, rows) in recorded_draws.into_iter().zip(rows_by_draw) {
            if draw.index_stream.is_some() {
                let expected_id = ExpectedVertexId::new(batch_size, rows.as_deref());
                self.backend.assert_draws_merged(&draw, &instances, |id| self.scene.mesh(id).unwrap(), expected_id);
            }
            frame.draws.push(draw);
            frame.instances.extend(instances);
        }
        frame
    }
}
