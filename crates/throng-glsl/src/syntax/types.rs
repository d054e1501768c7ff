//! Classifies built-in type names and keywords.

/// The uniform storage that a value of some type occupies.
#[derive(Clone, Copy, Debug, Default)]
pub struct UniformSize {
    /// The number of `vec4` slots. Each scalar, vector and matrix column takes one, as in std140 arrays and on many
    /// drivers.
    pub vector_count: u64,
    /// True if the type is or contains a sampler, an image or an atomic counter.
    pub is_opaque: bool,
}

pub const PRECISION_QUALIFIERS: [&str; 3] = ["lowp", "mediump", "highp"];

/// Returns the size of the built-in type `name`, or `None` if `name` is not a built-in type.
pub fn find_built_in_size(name: &str) -> Option<UniformSize> {
    let vector_count = match name.as_bytes() {
        b"void" => 0,
        b"float" | b"int" | b"uint" | b"bool" => 1,
        [b'v', b'e', b'c', b'2'..=b'4'] | [b'i' | b'u' | b'b', b'v', b'e', b'c', b'2'..=b'4'] => 1,
        [b'm', b'a', b't', columns @ b'2'..=b'4'] | [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', b'2'..=b'4'] => {
            u64::from(columns - b'0')
        }
        _ if is_opaque_type(name) => return Some(UniformSize { vector_count: 0, is_opaque: true }),
        _ => return None,
    };
    Some(UniformSize { vector_count, is_opaque: false })
}

/// Returns whether `name` is a sampler, image or atomic counter type.
fn is_opaque_type(name: &str) -> bool {
    const DIMENSIONS: [&str; 5] = ["2D", "3D", "Cube", "Buffer", "External"];

    let without_prefix = name.strip_prefix(['i', 'u']).unwrap_or(name);
    let suffix =
        ["sampler", "image"].iter().find_map(|base| name.strip_prefix(base).or(without_prefix.strip_prefix(base)));
    let has_dimension = suffix.is_some_and(|suffix| DIMENSIONS.iter().any(|dimension| suffix.starts_with(dimension)));
    has_dimension || name == "atomic_uint"
}

pub fn is_built_in_type(name: &str) -> bool {
    find_built_in_size(name).is_some()
}

pub fn is_matrix_type(name: &str) -> bool {
    name.starts_with("mat") && is_built_in_type(name)
}

/// Returns the short name of a square matrix type, such as `mat4` for `mat4x4`, and any other name unchanged.
pub fn canonicalize_type(name: &str) -> &str {
    match name {
        "mat2x2" => "mat2",
        "mat3x3" => "mat3",
        "mat4x4" => "mat4",
        _ => name,
    }
}

/// Returns whether `text` is a keyword that an expression can follow, so that the next identifier is not a declarator.
pub fn is_expression_keyword(text: &str) -> bool {
    matches!(text, "return" | "else" | "case" | "do")
}
