//! Describes a validated custom material: its source, and what the generated code needs in order to call it.

use throng::PropertyType;

/// A function that a custom material can define.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CustomFunction {
    /// `surface`, which modifies a fragment's material inputs before lighting.
    Surface,
    /// `displace`, which returns a vertex's offset in world space.
    Displace,
}

impl CustomFunction {
    /// The function's name in WGSL.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Surface => "surface",
            Self::Displace => "displace",
        }
    }

    /// The WGSL type of the function's first parameter.
    pub(crate) fn input_type(self) -> &'static str {
        match self {
            Self::Surface => "Surface",
            Self::Displace => "Vertex",
        }
    }

    /// The WGSL type that the function returns.
    pub(crate) fn return_type(self) -> &'static str {
        match self {
            Self::Surface => "Surface",
            Self::Displace => "vec3f",
        }
    }
}

/// The parameter list that a custom material gives to a [`CustomFunction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signature {
    /// The function takes only its `Surface` or `Vertex`.
    InputOnly,
    /// The function takes `Properties` as its second parameter.
    WithProperties,
}

/// A member of a custom material's `Properties` struct.
#[derive(Clone, Debug)]
pub(crate) struct PropertyMember {
    pub name: String,
    pub value_type: PropertyType,
}

/// A custom material's validated source and its reflection data. [`reflect`](crate::reflect) creates one.
#[derive(Clone, Debug, Default)]
pub struct CustomShader {
    /// The file name that errors report.
    pub(crate) name: String,
    /// The source, with the changes that make it portable.
    pub(crate) source: String,
    /// The members of `Properties`, in declaration order.
    pub(crate) properties: Vec<PropertyMember>,
    /// The signature of `surface`, or `None` if the source does not define it.
    pub(crate) surface: Option<Signature>,
    /// The signature of `displace`, or `None` if the source does not define it.
    pub(crate) displace: Option<Signature>,
    /// True if `surface` can execute `discard`. Depth-only draws then need a fragment stage.
    pub(crate) can_discard: bool,
}
