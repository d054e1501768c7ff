//! Quantization and interleaving of a mesh's attributes into a [`VertexLayout`].

use super::mesh::Vertices;
use super::vertex_layout::{INFLUENCES_PER_SET, UvFormat, VertexAttribute, VertexLayout};
use glam::{Vec3, Vec3Swizzles, Vec4};
use std::ops::Range;

/// The normal of a merged vertex whose mesh has none. It decodes to (-1, -1), which no real normal is encoded as.
const MISSING_NORMAL: [i16; 2] = [i16::MIN; 2];

/// The color of a merged vertex whose mesh has none. It is opaque white, which leaves the base color unchanged.
const MISSING_COLOR: [u16; 4] = [u16::MAX; 4];

/// The data from which packed vertices are built.
pub(super) struct VertexSource<'a> {
    pub vertices: &'a Vertices,
    /// The value of [`VertexAttribute::Morph`] for each vertex. It is empty if the mesh has no morph targets.
    pub delta_addresses: &'a [u32],
    /// The value of [`VertexAttribute::InstanceId`] for all vertices.
    pub instance_id: u32,
}

/// Replaces the contents of `output` with the vertices `range` of `source`, packed in `layout`.
///
/// If `layout` has an attribute that the mesh lacks, `range` must start at 0. That occurs only for merged copies,
/// which are always packed whole.
pub(super) fn pack_vertices(layout: VertexLayout, source: &VertexSource, range: Range<usize>, output: &mut Vec<u8>) {
    let stride = layout.stride();
    output.clear();
    output.resize(range.len() * stride, 0);
    if range.is_empty() {
        return;
    }

    for (attribute, offset) in layout.attributes() {
        // A tangent is unusable without a normal, so it stays zero, which marks it as missing.
        if attribute == VertexAttribute::Tangent && layout.is_merged && source.vertices.normals.is_empty() {
            continue;
        }
        let writer = AttributeWriter { bytes: &mut output[offset..], stride };
        pack_attribute(attribute, source, range.start, writer);
    }
}

/// Encodes `attribute` for the vertices from `first_vertex` on, until `writer` is full.
fn pack_attribute(attribute: VertexAttribute, source: &VertexSource, first_vertex: usize, writer: AttributeWriter) {
    let vertices = source.vertices;
    match attribute {
        VertexAttribute::Position => writer.write(&vertices.positions[first_vertex..], |position| position),
        VertexAttribute::Normal if vertices.normals.is_empty() => writer.fill(MISSING_NORMAL),
        VertexAttribute::Normal => writer.write(&vertices.normals[first_vertex..], encode_octahedral),
        VertexAttribute::Tangent => writer.write(&vertices.tangents[first_vertex..], encode_tangent),
        VertexAttribute::Uv(set_index, format) => {
            let uv_sets = [&vertices.uv0, &vertices.uv1];
            let uvs = &uv_sets[set_index][first_vertex..];
            if format == UvFormat::Float {
                writer.write(uvs, |uv| uv);
            } else {
                writer.write(uvs, |uv| uv.to_array().map(encode_unorm16));
            }
        }
        VertexAttribute::Color if vertices.colors.is_empty() => writer.fill(MISSING_COLOR),
        VertexAttribute::Color => {
            writer.write(&vertices.colors[first_vertex..], |color| Vec4::from(color).to_array().map(encode_unorm16));
        }
        VertexAttribute::Joints(set_index) => {
            writer.write(&vertices.influences[first_vertex..], |vertex| select_set(&vertex.joints, set_index));
        }
        VertexAttribute::Weights(set_index) => {
            writer.write(&vertices.influences[first_vertex..], |vertex| select_set(&vertex.weights, set_index));
        }
        VertexAttribute::Morph => writer.write(&source.delta_addresses[first_vertex..], |address| address),
        VertexAttribute::InstanceId => writer.fill(source.instance_id),
    }
}

/// Writes one attribute of consecutive vertices in an interleaved buffer.
struct AttributeWriter<'a> {
    /// The buffer, from the attribute's offset in the first vertex to the end of the last vertex.
    bytes: &'a mut [u8],
    /// The size of a vertex, in bytes.
    stride: usize,
}

impl AttributeWriter<'_> {
    /// Writes the encoding of each of `values`, until either the values or the vertices end.
    fn write<Value: Copy, Packed: bytemuck::Pod>(self, values: &[Value], encode: impl Fn(Value) -> Packed) {
        for (vertex_bytes, &value) in self.bytes.chunks_mut(self.stride).zip(values) {
            vertex_bytes[..size_of::<Packed>()].copy_from_slice(bytemuck::bytes_of(&encode(value)));
        }
    }

    /// Writes `packed` to every vertex.
    fn fill<Packed: bytemuck::Pod>(self, packed: Packed) {
        for vertex_bytes in self.bytes.chunks_mut(self.stride) {
            vertex_bytes[..size_of::<Packed>()].copy_from_slice(bytemuck::bytes_of(&packed));
        }
    }
}

/// Returns set `set_index` of a vertex's joints or weights.
#[inline]
fn select_set(values: &[u16], set_index: usize) -> [u16; INFLUENCES_PER_SET] {
    let (sets, _) = values.as_chunks();
    sets[set_index]
}

/// Rounds `value` to an unsigned normalized 16-bit integer. The cast saturates, which clamps `value` to `0..=1`.
fn encode_unorm16(value: f32) -> u16 {
    (value * f32::from(u16::MAX) + 0.5) as u16
}

/// Encodes the normalized direction of `tangent`, and the sign of its `w`, as signed normalized 8-bit integers.
fn encode_tangent(tangent: Vec4) -> [i8; 4] {
    let direction = tangent.truncate().normalize_or(Vec3::X);
    let bitangent_sign = 1.0_f32.copysign(tangent.w);
    let scaled = direction.extend(bitangent_sign) * f32::from(i8::MAX);
    scaled.round().to_array().map(|component| component as i8)
}

/// Encodes a direction as two signed normalized 16-bit integers, with the octahedral mapping.
///
/// The direction is projected onto the octahedron `|x| + |y| + |z| = 1`. The half with `z >= 0` maps to the diamond
/// `|x| + |y| <= 1`, and the other half is reflected into the four corners of the enclosing square.
fn encode_octahedral(normal: Vec3) -> [i16; 2] {
    let l1_norm = normal.abs().element_sum().max(f32::MIN_POSITIVE);
    let projected = normal / l1_norm;
    let unfolded =
        if projected.z >= 0.0 { projected.xy() } else { (1.0 - projected.yx().abs()).copysign(projected.xy()) };
    let quantized = (unfolded * f32::from(i16::MAX)).round().to_array().map(|component| component as i16);

    // All four corners decode to -Z. The corner (-1, -1) is reserved for `MISSING_NORMAL`, so (1, 1) replaces it.
    if quantized == [-i16::MAX; 2] { [i16::MAX; 2] } else { quantized }
}
