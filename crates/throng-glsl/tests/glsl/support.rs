//! Shader fixtures and assertions that the test modules share.

use throng_glsl::{Conversion, Error, Form, Includes, NoIncludes, Options, Pair, Source, convert, revert};

pub const VERTEX_300: &str = "#version 300 es
in vec4 kzPosition;
uniform highp mat4 kzProjectionCameraWorldMatrix;

void main()
{
    gl_Position = kzProjectionCameraWorldMatrix * kzPosition;
}
";

pub const FRAGMENT_300: &str = "#version 300 es
precision mediump float;
uniform vec4 Tint;
out vec4 color;

void main()
{
    color = Tint;
}
";

pub fn create_pair(vertex: impl Into<Vec<u8>>, fragment: impl Into<Vec<u8>>) -> Pair {
    Pair { vertex: Source::new("a.vert", vertex), fragment: Source::new("a.frag", fragment) }
}

/// Returns a 3.00 pair whose fragment shader has `globals` on line 4 and `body` on the second line after them.
pub fn create_pair_with_fragment(globals: &str, body: &str) -> Pair {
    let header = "#version 300 es\nprecision mediump float;\nout vec4 color;";
    create_pair(VERTEX_300, format!("{header}\n{globals}\nvoid main() {{\n{body}\n}}\n"))
}

/// Returns a 3.00 pair whose vertex shader has `globals` on line 3 and `body` on the second line after them.
pub fn create_pair_with_vertex(globals: &str, body: &str) -> Pair {
    create_pair(format!("#version 300 es\nin vec4 p;\n{globals}\nvoid main() {{\n{body}\n}}\n"), FRAGMENT_300)
}

/// Returns options that batch `vars` as plain uniform arrays.
pub fn create_uniform_options(vars: &[&str]) -> Options {
    Options { vars: vars.iter().map(|name| name.to_string()).collect(), ..Options::default() }
}

/// Returns options that batch `vars` in the uniform block.
pub fn create_ubo_options(vars: &[&str]) -> Options {
    Options { form: Form::Ubo, ..create_uniform_options(vars) }
}

pub fn decode_source(source: &Source) -> String {
    String::from_utf8_lossy(&source.bytes).into_owned()
}

/// Converts `pair`, and asserts that the result differs from it, reverts to it, and converts to itself.
#[track_caller]
pub fn convert_with_includes(pair: &Pair, includes: &dyn Includes, options: &Options) -> Conversion {
    let conversion = match convert(pair, includes, options) {
        Ok(conversion) => conversion,
        Err(error) => panic!("{error}\n{}\n{}", decode_source(&pair.vertex), decode_source(&pair.fragment)),
    };
    assert_ne!(&conversion.pair, pair);
    assert_eq!(&revert(&conversion.pair).unwrap(), pair);
    assert_eq!(convert(&conversion.pair, includes, options).unwrap().pair, conversion.pair);
    conversion
}

/// Calls [`convert_with_includes`] for a pair without includes, and discards the warnings.
#[track_caller]
pub fn convert_and_verify(pair: &Pair, options: &Options) -> Pair {
    convert_with_includes(pair, &NoIncludes, options).pair
}

#[track_caller]
pub fn convert_expecting_error(pair: &Pair, options: &Options) -> Error {
    convert(pair, &NoIncludes, options).unwrap_err()
}

#[track_caller]
pub fn assert_contains_all(source: &Source, expected_snippets: &[&str]) {
    let text = decode_source(source);
    for snippet in expected_snippets {
        assert!(text.contains(snippet), "`{snippet}` is missing from:\n{text}");
    }
}

/// Replaces the first occurrence of `old_text` in each stage, and asserts that at least one stage changed.
#[track_caller]
pub fn replace_first(original: &Pair, old_text: &str, new_text: &str) -> Pair {
    let [vertex, fragment] = original.sources().map(|source| decode_source(source).replacen(old_text, new_text, 1));
    let edited = create_pair(vertex, fragment);
    assert_ne!(&edited, original, "`{old_text}` is missing from both stages");
    edited
}

/// Returns the 1-based number of the first line that contains `snippet`, in the form of [`Error::line`].
#[track_caller]
pub fn find_line_number(source: &Source, snippet: &str) -> Option<usize> {
    Some(1 + decode_source(source).lines().position(|line| line.contains(snippet)).unwrap())
}
