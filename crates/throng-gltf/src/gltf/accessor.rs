//! Typed views of buffers. An [`Accessor`] is bounds-checked when it is created, so reading an element cannot fail.

use super::container::slice_bytes;
use super::document::Document;
use super::json;
use crate::error::ErrorKind;
use crate::limits::{MAX_ACCESSOR_ELEMENTS, check_limit};
use std::borrow::Cow;

/// The largest `byteStride` that glTF allows.
const MAX_BYTE_STRIDE: u64 = 252;

/// The element of an accessor without a buffer view. It has the size of the largest element, a `MAT4` of floats.
const ZERO_ELEMENT: &[u8] = &[0; 64];

const UNSIGNED_TYPE_CODES: &str = "an unsigned type: 5121, 5123 or 5125";

/// The type of one component of an element. Each discriminant is the `componentType` code.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ComponentType {
    I8 = 5120,
    U8 = 5121,
    I16 = 5122,
    U16 = 5123,
    U32 = 5125,
    F32 = 5126,
}

impl ComponentType {
    fn from_code(code: u32) -> Result<Self, ErrorKind> {
        let mut variants = [Self::I8, Self::U8, Self::I16, Self::U16, Self::U32, Self::F32].into_iter();
        variants
            .find(|&variant| variant as u32 == code)
            .ok_or_else(|| ErrorKind::invalid_value("componentType", code, "5120 to 5123, 5125 or 5126"))
    }

    fn byte_size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32)
    }

    /// Reads the little-endian component at the start of `bytes`, and zero-extends it.
    fn read_bits(self, bytes: &[u8]) -> u32 {
        match self.byte_size() {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            _ => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    /// Reads the component at the start of `bytes`. A normalized integer maps to 0..=1, or -1..=1 if it is signed.
    fn read_float(self, bytes: &[u8], is_normalized: bool) -> f32 {
        let bits = self.read_bits(bytes);
        let (value, max_value) = match self {
            Self::F32 => return f32::from_bits(bits),
            Self::I8 => (f32::from(bits as i8), f32::from(i8::MAX)),
            Self::U8 => (bits as f32, f32::from(u8::MAX)),
            Self::I16 => (f32::from(bits as i16), f32::from(i16::MAX)),
            Self::U16 => (bits as f32, f32::from(u16::MAX)),
            Self::U32 => (bits as f32, u32::MAX as f32),
        };
        if is_normalized { (value / max_value).max(-1.0) } else { value }
    }
}

/// The memory layout of one element. A scalar or vector has one column, and a matrix is column-major.
#[derive(Clone, Copy)]
pub(super) struct ElementLayout {
    pub component_type: ComponentType,
    pub row_count: usize,
    pub column_count: usize,
}

impl ElementLayout {
    fn new(type_name: &str, component_type: ComponentType) -> Result<Self, ErrorKind> {
        let (row_count, column_count) = match type_name {
            "SCALAR" => (1, 1),
            "VEC2" => (2, 1),
            "VEC3" => (3, 1),
            "VEC4" => (4, 1),
            "MAT2" => (2, 2),
            "MAT3" => (3, 3),
            "MAT4" => (4, 4),
            _ => {
                return Err(ErrorKind::invalid_value(
                    "type",
                    format!("{type_name:?}"),
                    "SCALAR, VEC2 to VEC4, or MAT2 to MAT4",
                ));
            }
        };
        Ok(Self { component_type, row_count, column_count })
    }

    /// Returns the size of a column in bytes. Each column of a matrix is padded to a multiple of four.
    fn column_stride(self) -> usize {
        let alignment = if self.column_count > 1 { 4 } else { 1 };
        (self.row_count * self.component_type.byte_size()).next_multiple_of(alignment)
    }

    pub fn byte_size(self) -> usize {
        self.column_count * self.column_stride()
    }

    /// Returns the byte offset of a component within the element.
    fn component_offset(self, component_index: usize) -> usize {
        let column_index = component_index / self.row_count;
        let row_index = component_index % self.row_count;
        column_index * self.column_stride() + row_index * self.component_type.byte_size()
    }
}

/// The elements that a sparse accessor replaces.
#[derive(Default)]
struct SparseOverrides<'a> {
    /// The indices of the replaced elements, strictly ascending.
    element_indices: Vec<u32>,
    /// One tightly packed element for each of `element_indices`.
    values: &'a [u8],
}

/// A validated glTF accessor.
pub(super) struct Accessor<'a> {
    pub element_count: usize,
    /// The index in `accessors`, for error messages.
    accessor_index: usize,
    layout: ElementLayout,
    is_normalized: bool,
    bytes: Cow<'a, [u8]>,
    /// The distance between elements in `bytes`. It is 0 if all elements are [`ZERO_ELEMENT`].
    byte_stride: usize,
    sparse: SparseOverrides<'a>,
}

impl<'a> Accessor<'a> {
    pub fn new(document: &'a Document<'_>, accessor_index: usize, json: &json::Accessor) -> Result<Self, ErrorKind> {
        check_limit("elements in an accessor", json.count, MAX_ACCESSOR_ELEMENTS)?;
        let layout = ElementLayout::new(&json.r#type, ComponentType::from_code(json.component_type)?)?;
        let (bytes, byte_stride) = match json.buffer_view {
            Some(view_index) => slice_elements(document, view_index, json.byte_offset, json.count, layout.byte_size())?,
            None => (ZERO_ELEMENT, 0),
        };
        let sparse = match &json.sparse {
            Some(sparse) => read_sparse_overrides(document, sparse, json.count, layout)?,
            None => SparseOverrides::default(),
        };
        Ok(Self {
            element_count: json.count as usize,
            accessor_index,
            layout,
            is_normalized: json.normalized,
            bytes: bytes.into(),
            byte_stride,
            sparse,
        })
    }

    /// Wraps `bytes`, which must hold `element_count` tightly packed elements.
    #[cfg(any(feature = "draco", test))]
    pub fn from_packed_bytes(
        accessor_index: usize,
        bytes: Vec<u8>,
        element_count: usize,
        layout: ElementLayout,
        is_normalized: bool,
    ) -> Self {
        Self {
            element_count,
            accessor_index,
            layout,
            is_normalized,
            bytes: bytes.into(),
            byte_stride: layout.byte_size(),
            sparse: SparseOverrides::default(),
        }
    }

    pub fn component_count(&self) -> usize {
        self.layout.row_count * self.layout.column_count
    }

    /// Returns a function that maps an index below `element_count` to that element's components, in column-major
    /// order. Fails unless the elements have `N` components.
    pub fn create_float_reader<const N: usize>(&self) -> Result<impl Fn(usize) -> [f32; N], ErrorKind> {
        self.check_component_count(N)?;
        let offsets: [usize; N] = std::array::from_fn(|component_index| self.layout.component_offset(component_index));
        Ok(move |element_index| {
            let element = self.element_bytes(element_index);
            offsets.map(|offset| self.layout.component_type.read_float(&element[offset..], self.is_normalized))
        })
    }

    /// Reads all elements as vertex indices. Fails unless they are unsigned scalars.
    pub fn read_indices(&self) -> Result<Vec<u32>, ErrorKind> {
        let component_type = self.layout.component_type;
        if !component_type.is_unsigned() {
            let parameter = format!("componentType of the indices in accessors[{}]", self.accessor_index);
            return Err(ErrorKind::invalid_value(parameter, component_type as u32, UNSIGNED_TYPE_CODES));
        }
        self.check_component_count(1)?;
        Ok((0..self.element_count).map(|index| component_type.read_bits(self.element_bytes(index))).collect())
    }

    fn check_component_count(&self, expected: usize) -> Result<(), ErrorKind> {
        if self.component_count() != expected {
            let parameter = format!("the component count of accessors[{}]", self.accessor_index);
            return Err(ErrorKind::count_mismatch(parameter, self.component_count(), expected));
        }
        Ok(())
    }

    /// Returns a slice that starts with the element at `element_index`, after sparse substitution.
    fn element_bytes(&self, element_index: usize) -> &[u8] {
        match self.sparse.element_indices.binary_search(&(element_index as u32)) {
            Ok(sparse_index) => &self.sparse.values[sparse_index * self.layout.byte_size()..],
            Err(_) => &self.bytes[element_index * self.byte_stride..],
        }
    }
}

/// Returns the bytes that `element_count` elements span in a buffer view, and the stride between the elements.
fn slice_elements<'a>(
    document: &'a Document<'_>,
    view_index: usize,
    byte_offset: u64,
    element_count: u64,
    element_size: usize,
) -> Result<(&'a [u8], usize), ErrorKind> {
    let view = document.read_buffer_view(view_index)?;
    let element_size = element_size as u64;
    if view.byte_stride != 0 && !(element_size..=MAX_BYTE_STRIDE).contains(&view.byte_stride) {
        return Err(ErrorKind::invalid_value(
            "byteStride",
            view.byte_stride,
            format!("{element_size} to {MAX_BYTE_STRIDE}"),
        ));
    }

    // The last element need not be padded to the stride.
    let byte_stride = view.byte_stride.max(element_size);
    let length = element_count.checked_sub(1).map_or(0, |last_index| last_index * byte_stride + element_size);
    let bytes = slice_bytes(view.bytes, byte_offset, length, format_args!("bufferViews[{view_index}]"))?;
    Ok((bytes, byte_stride as usize))
}

fn read_sparse_overrides<'a>(
    document: &'a Document<'_>,
    sparse: &json::Sparse,
    element_count: u64,
    layout: ElementLayout,
) -> Result<SparseOverrides<'a>, ErrorKind> {
    if sparse.count > element_count {
        return Err(ErrorKind::invalid_value("sparse.count", sparse.count, format!("at most {element_count}")));
    }
    let slice_packed = |data: &json::SparseData, element_size| {
        let (bytes, byte_stride) =
            slice_elements(document, data.buffer_view, data.byte_offset, sparse.count, element_size)?;
        if byte_stride != element_size {
            return Err(ErrorKind::count_mismatch("byteStride of the sparse data", byte_stride, element_size));
        }
        Ok(bytes)
    };

    let index_type = ComponentType::from_code(sparse.indices.component_type)?;
    if !index_type.is_unsigned() {
        return Err(ErrorKind::invalid_value("sparse.indices.componentType", index_type as u32, UNSIGNED_TYPE_CODES));
    }
    let index_chunks = slice_packed(&sparse.indices, index_type.byte_size())?.chunks_exact(index_type.byte_size());
    document.source.budget.reserve::<u32>(index_chunks.len())?;
    let element_indices: Vec<u32> = index_chunks.map(|bytes| index_type.read_bits(bytes)).collect();

    let mut previous_index = None;
    for &element_index in &element_indices {
        if previous_index.is_some_and(|previous_index| element_index <= previous_index)
            || u64::from(element_index) >= element_count
        {
            let expected = format!("strictly ascending indices below {element_count}");
            return Err(ErrorKind::invalid_value("a sparse index", element_index, expected));
        }
        previous_index = Some(element_index);
    }
    Ok(SparseOverrides { element_indices, values: slice_packed(&sparse.values, layout.byte_size())? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matrix_columns_are_padded_to_four_bytes() {
        let layout = ElementLayout::new("MAT3", ComponentType::U8).unwrap();
        let accessor = Accessor::from_packed_bytes(0, (0..24).collect(), 2, layout, false);
        let read_element = accessor.create_float_reader().unwrap();
        assert_eq!(read_element(1), [12.0, 13.0, 14.0, 16.0, 17.0, 18.0, 20.0, 21.0, 22.0]);

        let get_size = |type_name, component_type| ElementLayout::new(type_name, component_type).unwrap().byte_size();
        assert_eq!(get_size("MAT2", ComponentType::I8), 8);
        assert_eq!(get_size("MAT3", ComponentType::I16), 24);
        assert_eq!(get_size("VEC3", ComponentType::U8), 3);
    }
}
