//! Decodes `EXT_meshopt_compression` and `KHR_meshopt_compression`, which adds a vertex codec version and a filter.

use super::json;
use crate::decoder::catch_decoder_panic;
use crate::error::ErrorKind;
use crate::limits::MemoryBudget;
use meshoptimizer_rs::{Limits, Workspace, codec};

/// Post-processes decoded bytes in place. Its integer arguments are the element count and the byte stride.
type FilterFunction = fn(&mut [u8], usize, usize, &mut Workspace) -> Result<(), meshoptimizer_rs::Error>;

/// Decodes `stream` to the content of a buffer view that has `view_length` bytes.
pub(super) fn decode_meshopt(
    extension: &json::Meshopt,
    stream: &[u8],
    view_length: u64,
    budget: &MemoryBudget,
) -> Result<Vec<u8>, ErrorKind> {
    let decode_stream = match extension.mode.as_str() {
        "ATTRIBUTES" => codec::decode_vertex_buffer,
        "TRIANGLES" => codec::decode_index_buffer,
        "INDICES" => codec::decode_index_sequence,
        mode => {
            return Err(ErrorKind::invalid_value(
                "meshopt mode",
                format!("{mode:?}"),
                "ATTRIBUTES, TRIANGLES or INDICES",
            ));
        }
    };
    let apply_filter: FilterFunction = match extension.filter.as_deref() {
        None | Some("NONE") => |_, _, _, _| Ok(()),
        Some("OCTAHEDRAL") => codec::decode_filter_oct,
        Some("QUATERNION") => codec::decode_filter_quat,
        Some("EXPONENTIAL") => codec::decode_filter_exp,
        Some("COLOR") => codec::decode_filter_color,
        Some(filter) => {
            let expected = "NONE, OCTAHEDRAL, QUATERNION, EXPONENTIAL or COLOR";
            return Err(ErrorKind::invalid_value("meshopt filter", format!("{filter:?}"), expected));
        }
    };

    let json::Meshopt { count, byte_stride, .. } = *extension;
    let byte_count = count.saturating_mul(byte_stride);
    if byte_count as u64 != view_length {
        let parameter = format!("the size of {count} meshopt elements of {byte_stride} bytes");
        return Err(ErrorKind::CountMismatch { parameter, actual: byte_count as u64, expected: view_length });
    }
    budget.reserve_bytes(byte_count)?;

    catch_decoder_panic("meshopt", || {
        let mut workspace = Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
        let convert_error = |error| ErrorKind::malformed("meshopt", error);
        let mut bytes = decode_stream(count, byte_stride, stream, &mut workspace).map_err(convert_error)?;
        apply_filter(&mut bytes, count, byte_stride, &mut workspace).map_err(convert_error)?;
        Ok(bytes)
    })
}
