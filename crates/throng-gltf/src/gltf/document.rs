//! The JSON of a glTF file, with lazily loaded buffers and lazily decompressed buffer views.

use super::container::{Container, parse_container, slice_bytes};
use super::extensions::describe_ignored_extensions;
use super::json;
use crate::error::{Error, ErrorKind, Location, WithLocation};
use crate::limits::{MAX_UNSTORED_ELEMENTS, check_limit};
use crate::source::Source;
use std::{cell::OnceCell, collections::HashSet, path::Path};

/// A parsed glTF file and the binary data that it refers to.
pub(super) struct Document<'a> {
    pub root: json::Root,
    pub path: &'a Path,
    pub location: Location,
    pub source: &'a Source<'a>,
    /// The indices of the accessors whose elements are stored in a primitive's Draco data.
    pub draco_accessors: HashSet<usize>,
    binary_chunk: Option<&'a [u8]>,
    /// One entry for each buffer. It is filled when a buffer with a URI is first read.
    loaded_buffers: Vec<OnceCell<Vec<u8>>>,
    /// One entry for each buffer view. It is filled when a meshopt-compressed view is first read.
    #[cfg(feature = "meshopt")]
    decompressed_views: Vec<OnceCell<Vec<u8>>>,
}

/// The content of a buffer view.
pub(super) struct BufferView<'a> {
    pub bytes: &'a [u8],
    /// The distance between elements in bytes, or 0 if they are tightly packed.
    pub byte_stride: u64,
}

impl<'a> Document<'a> {
    pub fn parse(path: &'a Path, bytes: &'a [u8], source: &'a Source<'a>) -> Result<Self, Error> {
        let location = Location::from_path(path);
        let Container { header, root, binary_chunk } = parse_container(bytes).with_location(&location)?;
        for message in describe_ignored_extensions(&header) {
            source.add_warning(location.clone(), message);
        }

        let draco_accessors = collect_draco_accessors(&root);
        check_unstored_elements(&root, &draco_accessors).with_location(&location)?;

        Ok(Self {
            path,
            location,
            source,
            draco_accessors,
            binary_chunk,
            loaded_buffers: vec![OnceCell::new(); root.buffers.len()],
            #[cfg(feature = "meshopt")]
            decompressed_views: vec![OnceCell::new(); root.buffer_views.len()],
            root,
        })
    }

    pub fn read_buffer_view(&self, view_index: usize) -> Result<BufferView<'_>, ErrorKind> {
        let view = self.root.buffer_views.try_get("bufferViews", view_index)?;
        // Without the `meshopt` feature, a compressed view is read from its uncompressed fallback buffer.
        let bytes = match view.meshopt() {
            #[cfg(feature = "meshopt")]
            Some(extension) => self.decompress_view(view_index, extension),
            _ => self.read_buffer_range(view.buffer, view.byte_offset, view.byte_length),
        };
        let bytes = bytes.map_err(|kind| kind.in_item(format_args!("bufferViews[{view_index}]")))?;
        Ok(BufferView { bytes, byte_stride: view.byte_stride })
    }

    #[cfg(feature = "meshopt")]
    fn decompress_view(&self, view_index: usize, extension: &json::Meshopt) -> Result<&[u8], ErrorKind> {
        get_or_load(&self.decompressed_views[view_index], || {
            let stream = self.read_buffer_range(extension.buffer, extension.byte_offset, extension.byte_length)?;
            let view_length = self.root.buffer_views[view_index].byte_length;
            super::meshopt::decode_meshopt(extension, stream, view_length, &self.source.budget)
        })
    }

    fn read_buffer_range(&self, buffer_index: usize, offset: u64, length: u64) -> Result<&[u8], ErrorKind> {
        slice_bytes(self.read_buffer(buffer_index)?, offset, length, format_args!("buffers[{buffer_index}]"))
    }

    /// Returns the first `byteLength` bytes of a buffer. Buffer 0 without a URI is the GLB binary chunk.
    fn read_buffer(&self, buffer_index: usize) -> Result<&[u8], ErrorKind> {
        let buffer = self.root.buffers.try_get("buffers", buffer_index)?;
        let bytes = match (&buffer.uri, self.binary_chunk) {
            (Some(uri), _) => get_or_load(&self.loaded_buffers[buffer_index], || self.source.read_uri(self.path, uri))?,
            (None, Some(binary_chunk)) if buffer_index == 0 => binary_chunk,
            (None, _) => return Err(ErrorKind::MissingKey { key: format!("buffers[{buffer_index}].uri") }),
        };
        slice_bytes(bytes, 0, buffer.byte_length, format_args!("the truncated buffers[{buffer_index}]"))
    }
}

/// Returns the content of `cell`, and fills it with the result of `load_bytes` first if it is empty.
fn get_or_load(
    cell: &OnceCell<Vec<u8>>,
    load_bytes: impl FnOnce() -> Result<Vec<u8>, ErrorKind>,
) -> Result<&[u8], ErrorKind> {
    if let Some(bytes) = cell.get() {
        return Ok(bytes);
    }
    let bytes = load_bytes()?;
    Ok(cell.get_or_init(|| bytes))
}

fn collect_draco_accessors(root: &json::Root) -> HashSet<usize> {
    let mut accessor_indices = HashSet::new();
    for primitive in root.meshes.iter().flat_map(|mesh| &*mesh.primitives) {
        if let Some(draco) = primitive.draco() {
            accessor_indices
                .extend(draco.match_accessors(&primitive.attributes).map(|(accessor_index, _)| accessor_index));
            accessor_indices.extend(primitive.indices);
        }
    }
    accessor_indices
}

/// Limits the total size of zero-filled accessors, with which a small file could request unbounded work.
fn check_unstored_elements(root: &json::Root, draco_accessors: &HashSet<usize>) -> Result<(), ErrorKind> {
    let mut element_count: u64 = 0;
    for (accessor_index, accessor) in root.accessors.iter().enumerate() {
        if accessor.buffer_view.is_none() && !draco_accessors.contains(&accessor_index) {
            element_count = element_count.saturating_add(accessor.count);
        }
    }
    check_limit("elements in accessors without a buffer view", element_count, MAX_UNSTORED_ELEMENTS)
}
