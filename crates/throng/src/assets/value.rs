//! Dynamically typed property values, and their conversion to and from 32-bit words.

use super::color::Color;
use crate::formats::PropertyType;
use bytemuck::Pod;
use glam::{Mat4, Vec2, Vec3, Vec4};

/// A Rust type that a property can have.
pub trait PropertyValue: Pod + Into<Value> {
    /// The run-time identifier of the type.
    const TYPE: PropertyType;
}

/// Defines [`Value`] and its conversions from a list of [`PropertyType`] variants with their Rust types.
macro_rules! define_value {
    ($($variant:ident($rust_type:ty),)*) => {
        /// A property value of any [`PropertyType`]. Each of the contained types converts to it with `into`.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Value {
            $(
                #[doc = concat!("A value of type [`PropertyType::", stringify!($variant), "`].")]
                $variant($rust_type),
            )*
        }

        impl Value {
            /// The type of the value.
            pub const fn ty(&self) -> PropertyType {
                match self {
                    $(Self::$variant(_) => PropertyType::$variant,)*
                }
            }

            /// The bit pattern that a shader reads, with one word for each component.
            pub fn words(&self) -> &[u32] {
                match self {
                    $(Self::$variant(value) => bytemuck::cast_slice(std::slice::from_ref(value)),)*
                }
            }
        }

        impl PropertyType {
            /// Decodes a value of this type from the start of `words`. This is the inverse of [`Value::words`].
            pub(crate) fn decode_value(self, words: &[u32]) -> Value {
                let bytes = bytemuck::cast_slice(&words[..self.word_count()]);
                match self {
                    $(Self::$variant => Value::$variant(bytemuck::pod_read_unaligned(bytes)),)*
                }
            }
        }

        $(
            const _: () = assert!(size_of::<$rust_type>() == PropertyType::$variant.word_count() * size_of::<u32>());

            impl From<$rust_type> for Value {
                fn from(value: $rust_type) -> Self {
                    Self::$variant(value)
                }
            }

            impl PropertyValue for $rust_type {
                const TYPE: PropertyType = PropertyType::$variant;
            }
        )*
    };
}

define_value! {
    Float(f32),
    Int(i32),
    Vec2(Vec2),
    Vec3(Vec3),
    Vec4(Vec4),
    Color(Color),
    Mat4(Mat4),
}

impl Value {
    /// Returns true if no component is NaN or infinite.
    #[inline]
    pub(crate) fn is_finite(&self) -> bool {
        self.ty().is_finite(self.words())
    }
}

impl PropertyType {
    /// Returns true if `words`, which holds any number of values of this type, has no NaN or infinite component.
    #[inline]
    pub(crate) fn is_finite(self, words: &[u32]) -> bool {
        if self == Self::Int {
            return true;
        }
        // The loop has no early exit, so that the compiler can vectorize it for bulk writes.
        let mut are_all_finite = true;
        for &word in words {
            are_all_finite &= f32::from_bits(word).is_finite();
        }
        are_all_finite
    }
}
