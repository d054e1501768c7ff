//! The errors for invalid per-instance properties, material values and shader inputs.

use crate::formats::PropertyType;

/// The reason why a property or its value is invalid.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PropertyError {
    /// A property set or a material has two values with the same name. The field is that name.
    #[error("property {0:?} is declared twice")]
    Duplicate(String),
    /// The values of a property set or a material exceed [`PropertySet::MAX_WORDS`](crate::PropertySet::MAX_WORDS).
    #[error("the properties have a total size of {word_count} words of 4 bytes; expected at most {limit}")]
    TooLarge {
        /// The total size of the values in words, without padding.
        word_count: usize,
        /// The maximum total size in words.
        limit: usize,
    },
    /// A value does not have the type of its property, or of the built-in property with its name.
    #[error("property {name:?} is of type {expected}, not {actual}")]
    TypeMismatch {
        /// The name of the property.
        name: String,
        /// The type of the property.
        expected: PropertyType,
        /// The type of the value.
        actual: PropertyType,
    },
    /// An object or its material provides a shader input with the wrong type.
    #[error("shader {shader:?} reads {name:?} as {expected}, but the object or its material provides it as {actual}")]
    ShaderType {
        /// The name of the shader.
        shader: String,
        /// The name of the input.
        name: String,
        /// The type that the shader declares.
        expected: PropertyType,
        /// The type of the provided value.
        actual: PropertyType,
    },
    /// A value has a component that is NaN or infinite. The field is the name of the property.
    #[error("the value of property {0:?} is NaN or infinite; expected a finite value")]
    NotFinite(String),
    /// A property set has no property with the requested name.
    #[error("property set {set:?} has no property {name:?}")]
    Unknown {
        /// The name of the property set.
        set: String,
        /// The requested name.
        name: String,
    },
    /// The call accesses a property of an object that has no property set. The field is the name of the property.
    #[error("cannot access property {0:?}: the object has no property set")]
    NoSet(String),
    /// A [`Property`](crate::Property) handle belongs to a set that the object does not have. The field is the name of
    /// the handle's set.
    #[error("the object does not have property set {0:?}")]
    OtherSet(String),
    /// Neither an object's property set nor its material provides an input of the material's shader.
    #[error("shader {shader:?} reads {name:?}, which neither the object's property set nor its material provides")]
    Missing {
        /// The name of the shader.
        shader: String,
        /// The name of the input.
        name: String,
    },
}
