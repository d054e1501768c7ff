//! Splits a `.gltf` or `.glb` file into JSON and binary data, and checks its version and required extensions.

use super::extensions::check_required_extensions;
use super::json::{Asset, Header, Root};
use crate::error::ErrorKind;
use crate::limits::{MAX_FILE_BYTES, check_limit};
use crate::text::decode_text;
use std::borrow::Cow;

const GLB_MAGIC: &[u8] = b"glTF";
/// The size of the GLB header: magic, version and total length.
const GLB_HEADER_BYTES: usize = 12;
/// The size of a chunk header: data length and chunk type.
const CHUNK_HEADER_BYTES: usize = 8;

/// The parsed content of a glTF file.
pub(super) struct Container<'a> {
    pub header: Header,
    pub root: Root,
    /// The `BIN` chunk of a GLB file.
    pub binary_chunk: Option<&'a [u8]>,
}

/// Parses a `.gltf` or `.glb` file. The two are distinguished by content, not by file name.
pub(super) fn parse_container(file: &[u8]) -> Result<Container<'_>, ErrorKind> {
    let (text, binary_chunk) = split_container(file)?;
    // Some exporters pad the JSON chunk with zeros instead of spaces.
    let text = text.trim_end_matches('\0');
    let convert_error = |error| ErrorKind::malformed("glTF", error);

    let header: Header = serde_json::from_str(text).map_err(convert_error)?;
    check_version(&header.asset)?;
    check_required_extensions(&header)?;
    Ok(Container { header, root: serde_json::from_str(text).map_err(convert_error)?, binary_chunk })
}

/// Returns the JSON text and the optional binary chunk of a `.gltf` or `.glb` file.
pub(crate) fn split_container(file: &[u8]) -> Result<(Cow<'_, str>, Option<&[u8]>), ErrorKind> {
    check_limit("bytes", file.len() as u64, MAX_FILE_BYTES)?;
    let (json_bytes, binary_chunk) = if file.starts_with(GLB_MAGIC) { split_glb(file)? } else { (file, None) };
    let text = decode_text(json_bytes).map_err(|kind| ErrorKind::malformed("glTF", kind))?;
    Ok((text, binary_chunk))
}

/// Accepts any 2.x `version`, unless `minVersion` requires features beyond 2.0.
fn check_version(asset: &Asset) -> Result<(), ErrorKind> {
    let unsupported_version = match &asset.min_version {
        Some(min_version) if min_version != "2.0" => min_version,
        _ if asset.version.split('.').next() != Some("2") => &asset.version,
        _ => return Ok(()),
    };
    Err(ErrorKind::unsupported(format_args!("glTF version {unsupported_version:?}")))
}

/// Returns the data of the JSON chunk and of the optional binary chunk.
fn split_glb(file: &[u8]) -> Result<(&[u8], Option<&[u8]>), ErrorKind> {
    let version = read_u32(file, 4)?;
    let length = read_u32(file, 8)? as usize;
    if version != 2 {
        return Err(ErrorKind::unsupported(format_args!("GLB version {version}")));
    }
    let file = slice_glb(file, 0, length)?;
    let min_length = GLB_HEADER_BYTES + CHUNK_HEADER_BYTES;
    if length < min_length {
        return Err(ErrorKind::invalid_value(
            "the length in the GLB header",
            length,
            format_args!("at least {min_length}"),
        ));
    }

    let json_chunk = read_chunk(file, GLB_HEADER_BYTES)?;
    if json_chunk.chunk_type != b"JSON" {
        return Err(ErrorKind::invalid_value(
            "the type of the first GLB chunk",
            json_chunk.chunk_type.escape_ascii(),
            "JSON",
        ));
    }

    let second_offset = min_length + json_chunk.data.len();
    if length - second_offset < CHUNK_HEADER_BYTES {
        return Ok((json_chunk.data, None));
    }
    let second_chunk = read_chunk(file, second_offset)?;
    Ok((json_chunk.data, (second_chunk.chunk_type == b"BIN\0").then_some(second_chunk.data)))
}

struct Chunk<'a> {
    chunk_type: &'a [u8],
    data: &'a [u8],
}

/// Reads the chunk whose header is at `offset`.
fn read_chunk(file: &[u8], offset: usize) -> Result<Chunk<'_>, ErrorKind> {
    let data_length = read_u32(file, offset)? as usize;
    Ok(Chunk {
        chunk_type: slice_glb(file, offset + 4, 4)?,
        data: slice_glb(file, offset + CHUNK_HEADER_BYTES, data_length)?,
    })
}

fn read_u32(file: &[u8], offset: usize) -> Result<u32, ErrorKind> {
    let bytes = slice_glb(file, offset, 4)?;
    Ok(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]))
}

fn slice_glb(file: &[u8], offset: usize, length: usize) -> Result<&[u8], ErrorKind> {
    slice_bytes(file, offset as u64, length as u64, format_args!("the truncated GLB file"))
}

/// Returns `length` bytes at `offset` in `bytes`. `container_name` describes `bytes` in the error message.
pub(super) fn slice_bytes<'a>(
    bytes: &'a [u8],
    offset: u64,
    length: u64,
    container_name: std::fmt::Arguments<'_>,
) -> Result<&'a [u8], ErrorKind> {
    let end = offset.saturating_add(length);
    if end > bytes.len() as u64 {
        return Err(ErrorKind::ByteRangeOutOfBounds {
            container: container_name.to_string(),
            end,
            length: bytes.len() as u64,
        });
    }
    Ok(&bytes[offset as usize..end as usize])
}
