//! Property sets, which declare per-instance values, and the packing of those values into rows of a GPU table.

use super::value::Value;
use crate::error::PropertyError;
use crate::formats::PropertyType;
use crate::table::WORDS_PER_TEXEL;

/// A row of at most this many words is not padded to a whole texel, so several rows fit in one texel.
const MAX_UNPADDED_ROW_WORDS: usize = 2;

/// The name and the type of each property that built-in materials read, if the object's property set has it.
///
/// `layer` selects the layer of array textures. Each of the others multiplies the material's field with the same name.
pub const BUILT_IN_PROPERTIES: [(&str, PropertyType); 8] = [
    ("base_color", PropertyType::Color),
    ("emissive", PropertyType::Vec3),
    ("metallic", PropertyType::Float),
    ("roughness", PropertyType::Float),
    ("normal_scale", PropertyType::Float),
    ("occlusion_strength", PropertyType::Float),
    ("alpha_cutoff", PropertyType::Float),
    ("layer", PropertyType::Int),
];

/// A list of per-instance properties. Each object with the set has its own value for each property.
///
/// Objects with different sets are never in the same draw.
///
/// ```
/// # use throng::*;
/// let set = PropertySet::new("plant").with("base_color", Color::WHITE).with("sway", 0.0);
/// assert_eq!(set.properties[1].1.ty(), PropertyType::Float);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PropertySet {
    /// The name of the set in error messages.
    pub name: String,
    /// The name and the default value of each property. The default value determines the property's type.
    pub properties: Vec<(String, Value)>,
}

impl PropertySet {
    /// The maximum total size of a set's values, in 32-bit words. It is equivalent to 256 `vec4` values.
    pub const MAX_WORDS: usize = 1024;

    /// Creates a set without properties.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), properties: Vec::new() }
    }

    /// Returns this set with one more property, whose type is that of `default`.
    #[doc(alias = "with_property")]
    pub fn with(mut self, name: impl Into<String>, default: impl Into<Value>) -> Self {
        self.properties.push((name.into(), default.into()));
        self
    }
}

/// The location of one property in a row of values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The name of the property.
    pub name: String,
    /// The type of the property.
    pub ty: PropertyType,
    /// The offset from the start of the row, in words. A matrix starts at a texel boundary, and no other field crosses
    /// one.
    pub offset: u32,
}

/// The memory layout of one object's property values, or of one material's values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RowLayout {
    /// The fields in declaration order, which may differ from the order of their offsets.
    pub fields: Vec<Field>,
    /// The size of a row, in words. It is 0, 1, 2 or a multiple of 4.
    pub stride: u32,
}

impl RowLayout {
    /// Validates named values and assigns an offset to each. Returns the layout, and one row that holds `values`.
    ///
    /// # Errors
    ///
    /// - [`PropertyError::TooLarge`] if the values exceed [`PropertySet::MAX_WORDS`].
    /// - [`PropertyError::Duplicate`] if two values have the same name.
    /// - [`PropertyError::TypeMismatch`] if a name is in [`BUILT_IN_PROPERTIES`] with an incompatible type.
    /// - [`PropertyError::NotFinite`] if a component is NaN or infinite.
    pub fn pack(values: &[(String, Value)]) -> Result<(Self, Vec<u32>), PropertyError> {
        let word_count: usize = values.iter().map(|(_, value)| value.ty().word_count()).sum();
        if word_count > PropertySet::MAX_WORDS {
            return Err(PropertyError::TooLarge { word_count, limit: PropertySet::MAX_WORDS });
        }

        let mut layout = Self::default();
        let mut allocator = FieldAllocator::default();
        let mut row = Vec::new();
        for (name, value) in values {
            if layout.field(name).is_some() {
                return Err(PropertyError::Duplicate(name.clone()));
            }
            validate_value(name, value)?;

            let words = value.words();
            let offset = allocator.allocate(words.len());
            row.resize(allocator.padded_word_count(), 0);
            row[offset..offset + words.len()].copy_from_slice(words);
            layout.fields.push(Field { name: name.clone(), ty: value.ty(), offset: offset as u32 });
        }

        if word_count <= MAX_UNPADDED_ROW_WORDS {
            row.truncate(word_count);
        }
        layout.stride = row.len() as u32;
        Ok((layout, row))
    }

    /// Returns the field of the property `name`, if there is one.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

/// Checks that `value` is finite and, if `name` is a built-in property, that it has that property's type.
fn validate_value(name: &str, value: &Value) -> Result<(), PropertyError> {
    let actual = value.ty();
    for (built_in_name, expected) in BUILT_IN_PROPERTIES {
        if built_in_name == name && !expected.is_compatible_with(actual) {
            return Err(PropertyError::TypeMismatch { name: name.into(), expected, actual });
        }
    }
    if !value.is_finite() {
        return Err(PropertyError::NotFinite(name.into()));
    }
    Ok(())
}

/// Assigns offsets within a row by first fit, so that a shader can read any scalar or vector with one texel fetch.
#[derive(Default)]
struct FieldAllocator {
    /// The number of words that are in use at the start of each texel of the row.
    used_word_counts: Vec<usize>,
}

impl FieldAllocator {
    /// Returns the word offset for a field of `word_count` words, which is at most 4 or a multiple of 4.
    fn allocate(&mut self, word_count: usize) -> usize {
        for (texel_index, used_word_count) in self.used_word_counts.iter_mut().enumerate() {
            if *used_word_count + word_count <= WORDS_PER_TEXEL {
                let offset = texel_index * WORDS_PER_TEXEL + *used_word_count;
                *used_word_count += word_count;
                return offset;
            }
        }

        // Append one texel for a scalar or a vector, or several full texels for a matrix.
        let offset = self.padded_word_count();
        let new_texel_count = word_count.div_ceil(WORDS_PER_TEXEL);
        self.used_word_counts.extend(std::iter::repeat_n(word_count.min(WORDS_PER_TEXEL), new_texel_count));
        offset
    }

    /// The size of the row in words, including the padding of every texel.
    fn padded_word_count(&self) -> usize {
        self.used_word_counts.len() * WORDS_PER_TEXEL
    }
}
