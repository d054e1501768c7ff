//! Packs meshes into interleaved vertices.
//!
//! Every component is one `f32` or `u32`. The core's compressed vertex format cannot be used, because the host's
//! shaders read Kanzi's attributes without decoding them.

use crate::attribute::Attribute;
use std::ops::Range;
use throng::Vertices;
use throng::backend::{UvFormat, VertexLayout};
use throng::glam::Vec4;

/// The position of one attribute within a vertex.
#[derive(Clone, Copy)]
pub(super) struct VertexElement {
    pub attribute: Attribute,
    pub word_offset: usize,
}

/// The attributes of a vertex that has `layout`, in memory order.
pub(super) fn vertex_elements(layout: VertexLayout) -> impl Iterator<Item = VertexElement> {
    let mut next_offset = 0;
    Attribute::KANZI_NAMES.into_iter().filter_map(move |(_, attribute)| {
        if !has_attribute(layout, attribute) {
            return None;
        }
        let element = VertexElement { attribute, word_offset: next_offset };
        next_offset += attribute.component_count();
        Some(element)
    })
}

/// The size of a vertex that has `layout`, in words.
pub(super) fn stride_words(layout: VertexLayout) -> usize {
    vertex_elements(layout).map(|element| element.attribute.component_count()).sum()
}

fn has_attribute(layout: VertexLayout, attribute: Attribute) -> bool {
    match attribute {
        Attribute::Position => true,
        Attribute::Normal => layout.has_normals,
        Attribute::Tangent | Attribute::Binormal => layout.has_tangents,
        Attribute::Uv0 => layout.uv_formats[0] != UvFormat::Absent,
        Attribute::Uv1 => layout.uv_formats[1] != UvFormat::Absent,
        Attribute::Color => layout.has_colors,
        Attribute::Weights | Attribute::Joints => layout.joint_set_count > 0,
        Attribute::BatchId => layout.is_merged,
    }
}

/// Appends the vertices in `vertex_range` to `output`. An attribute that `layout` has and `vertices` lacks gets its
/// default value. `batch_id` is stored in every vertex if `layout` is merged.
pub(super) fn pack_vertices(
    layout: VertexLayout,
    vertices: &Vertices,
    vertex_range: Range<usize>,
    batch_id: u32,
    output: &mut Vec<u32>,
) {
    let stride = stride_words(layout);
    let output_start = output.len();
    output.resize(output_start + stride * vertex_range.len(), 0);

    for VertexElement { attribute, word_offset } in vertex_elements(layout) {
        let component_count = attribute.component_count();
        for (packed_vertex, vertex_index) in output[output_start..].chunks_mut(stride).zip(vertex_range.clone()) {
            let words = read_attribute(attribute, vertices, vertex_index, batch_id)
                .unwrap_or_else(|| attribute.default_value().map(f32::to_bits));
            packed_vertex[word_offset..][..component_count].copy_from_slice(&words[..component_count]);
        }
    }
}

/// Returns one attribute of one vertex, padded to four words, or `None` if `vertices` lacks the attribute.
fn read_attribute(attribute: Attribute, vertices: &Vertices, vertex_index: usize, batch_id: u32) -> Option<[u32; 4]> {
    let value: Vec4 = match attribute {
        Attribute::Position => vertices.positions.get(vertex_index)?.extend(1.0),
        Attribute::Normal => vertices.normals.get(vertex_index)?.extend(0.0),
        Attribute::Tangent => *vertices.tangents.get(vertex_index)?,
        Attribute::Binormal => {
            let tangent = vertices.tangents.get(vertex_index)?;
            let normal = vertices.normals.get(vertex_index)?;
            (normal.cross(tangent.truncate()) * tangent.w).extend(0.0)
        }
        Attribute::Uv0 => vertices.uv0.get(vertex_index)?.extend(0.0).extend(1.0),
        Attribute::Uv1 => vertices.uv1.get(vertex_index)?.extend(0.0).extend(1.0),
        Attribute::Color => Vec4::from(*vertices.colors.get(vertex_index)?).clamp(Vec4::ZERO, Vec4::ONE),
        Attribute::Weights => read_influences(vertices, vertex_index)?.map(|(_, weight)| weight).into(),
        Attribute::Joints => return Some(read_influences(vertices, vertex_index)?.map(|(joint, _)| joint.into())),
        Attribute::BatchId => return Some([batch_id; 4]),
    };
    Some(value.to_array().map(f32::to_bits))
}

/// Returns the joint indices and weights of the four largest influences on a vertex, padded with zeros.
fn read_influences(vertices: &Vertices, vertex_index: usize) -> Option<[(u16, f32); 4]> {
    let mut influences = vertices.influences.get(vertex_index)?.iter();
    Some(std::array::from_fn(|_| influences.next().unwrap_or_default()))
}
