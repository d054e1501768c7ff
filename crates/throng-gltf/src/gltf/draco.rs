//! Decodes `KHR_draco_mesh_compression`.

use super::accessor::{Accessor, ComponentType, ElementLayout};
use super::json;
use super::reader::{GeometryKey, Reader};
use crate::decoder::catch_decoder_panic;
use crate::error::ErrorKind;
use crate::limits::{MAX_ACCESSOR_ELEMENTS, check_limit};
use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute, PointIndex};
use std::rc::Rc;

/// An upper bound on the total size of the attributes of one vertex.
const MAX_VERTEX_BYTES: u64 = 256;

impl Reader<'_> {
    /// Decodes a primitive and returns its triangle list. The decoded attributes replace their accessors in the cache.
    ///
    /// Encoders split and merge vertices, and some exporters do not update the accessors afterwards. The accessor
    /// counts therefore only limit the decoder, and the counts in the stream are authoritative.
    pub fn decode_draco(&self, draco: &json::Draco, primitive: GeometryKey<'_>) -> Result<Vec<u32>, ErrorKind> {
        let limits = self.compute_decode_limits(primitive)?;
        let stream = self.document.read_buffer_view(draco.buffer_view)?.bytes;
        let mesh = catch_decoder_panic("Draco", || {
            let mut mesh = Mesh::new();
            let mut buffer = DecoderBuffer::new(stream).with_limits(limits);
            MeshDecoder::new().decode(&mut buffer, &mut mesh).map_err(|error| ErrorKind::malformed("Draco", error))?;
            Ok(mesh)
        })?;

        check_limit("elements in an accessor", mesh.num_points() as u64, MAX_ACCESSOR_ELEMENTS)?;
        for (accessor_index, attribute_id) in draco.match_accessors(primitive.attributes) {
            let accessor = self.extract_attribute(&mesh, attribute_id, accessor_index)?;
            self.cache.accessors.insert(accessor_index, Rc::new(accessor));
        }
        Ok(mesh.faces().as_flattened().iter().map(|point_index| point_index.0).collect())
    }

    /// Derives the decoder's limits from the larger of the index and position counts, and reserves the index memory.
    fn compute_decode_limits(&self, primitive: GeometryKey<'_>) -> Result<DecodeLimits, ErrorKind> {
        let mut declared_count = 0;
        for accessor_index in primitive.index_accessor.into_iter().chain(primitive.attributes.position) {
            declared_count = self.root.accessors.try_get("accessors", accessor_index)?.count.max(declared_count);
        }
        check_limit("elements in an accessor", declared_count, MAX_ACCESSOR_ELEMENTS)?;

        // A triangle strip has almost one triangle for each index.
        let budget = &self.source.budget;
        budget.reserve::<[u32; 3]>(declared_count as usize)?;
        Ok(DecodeLimits::default()
            .with_max_faces(declared_count)
            .with_max_points(3 * declared_count)
            .with_max_decoded_bytes(budget.remaining_bytes().min(declared_count * MAX_VERTEX_BYTES)))
    }

    /// Builds the replacement for the accessor at `accessor_index` from an attribute of the decoded `mesh`.
    fn extract_attribute(
        &self,
        mesh: &Mesh,
        attribute_id: usize,
        accessor_index: usize,
    ) -> Result<Accessor<'static>, ErrorKind> {
        let Some(attribute) = u32::try_from(attribute_id).ok().and_then(|id| mesh.attribute_by_unique_id(id)) else {
            return Err(ErrorKind::malformed("Draco", format_args!("the stream has no attribute {attribute_id}")));
        };
        let layout = ElementLayout {
            component_type: convert_data_type(attribute.data_type())?,
            row_count: attribute.num_components().into(),
            column_count: 1,
        };

        let point_count = mesh.num_points();
        self.source.budget.reserve_bytes(point_count.saturating_mul(layout.byte_size()))?;
        let Some(bytes) = expand_point_values(attribute, point_count, layout.byte_size()) else {
            return Err(ErrorKind::malformed("Draco", format_args!("attribute {attribute_id} has too few values")));
        };

        let is_normalized = self.root.accessors.try_get("accessors", accessor_index)?.normalized;
        Ok(Accessor::from_packed_bytes(accessor_index, bytes, point_count, layout, is_normalized))
    }
}

fn convert_data_type(data_type: DataType) -> Result<ComponentType, ErrorKind> {
    Ok(match data_type {
        DataType::Int8 => ComponentType::I8,
        DataType::Uint8 => ComponentType::U8,
        DataType::Int16 => ComponentType::I16,
        DataType::Uint16 => ComponentType::U16,
        DataType::Uint32 => ComponentType::U32,
        DataType::Float32 => ComponentType::F32,
        _ => return Err(ErrorKind::unsupported(format_args!("a Draco attribute of type {data_type:?}"))),
    })
}

/// Expands Draco's deduplicated values to one value of `value_size` bytes for each point. Returns `None` if a point
/// maps to a value that does not exist.
fn expand_point_values(attribute: &PointAttribute, point_count: usize, value_size: usize) -> Option<Vec<u8>> {
    let unique_values = attribute.buffer().data();
    let byte_stride = usize::try_from(attribute.byte_stride()).ok()?;

    let mut bytes = Vec::with_capacity(point_count * value_size);
    for point_index in 0..point_count as u32 {
        let offset = byte_stride.checked_mul(attribute.mapped_index(PointIndex(point_index)).0 as usize)?;
        bytes.extend_from_slice(unique_values.get(offset..)?.get(..value_size)?);
    }
    Some(bytes)
}
