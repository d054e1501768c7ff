//! Pins the released storage format: the markers and all other text that a conversion generates.
//!
//! `golden/NAME.vert` and `golden/NAME.frag` are an original pair. `golden/NAME.uniforms.*` and `golden/NAME.ubo.*` are
//! the output of release 0.1.0 for that pair. Users keep such files in version control, so do not regenerate them.

use std::path::Path;
use std::{fs, io};
use throng_glsl::{Essl, Form, Options, Pair, Role, Source, convert, revert};

fn read_golden_file(file_name: &str) -> io::Result<Source> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/glsl/golden").join(file_name);
    Ok(Source::new(file_name, fs::read(path)?))
}

fn read_golden_pair(stem: &str) -> Pair {
    Pair {
        vertex: read_golden_file(&format!("{stem}.vert")).unwrap(),
        fragment: read_golden_file(&format!("{stem}.frag")).unwrap(),
    }
}

fn decode_sources(pair: &Pair) -> [&str; 2] {
    pair.sources().map(|source| str::from_utf8(&source.bytes).unwrap())
}

/// Asserts, for both forms, that converting gives the released bytes and that reverting those gives the original.
#[track_caller]
fn assert_matches_release(stem: &str, options: &Options) {
    let original = read_golden_pair(stem);
    let includes = |_includer: &str, path: &str| read_golden_file(path);

    for (form, form_name) in [(Form::Uniforms, "uniforms"), (Form::Ubo, "ubo")] {
        let converted = convert(&original, &includes, &Options { form, ..options.clone() }).unwrap().pair;
        let released = read_golden_pair(&format!("{stem}.{form_name}"));
        assert_eq!(decode_sources(&converted), decode_sources(&released), "converting {stem} to {form_name}");

        let reverted = revert(&released).unwrap();
        assert_eq!(decode_sources(&reverted), decode_sources(&original), "reverting {stem} from {form_name}");
    }
}

#[test]
fn essl_100_upgrade_with_includes_matches_release() {
    let options = Options {
        vars: ["sample", "Offsets", "Tint"].map(String::from).into(),
        roles: vec![("u_normal".into(), Role::CameraNormal), ("u_model".into(), Role::World)],
        ..Options::default()
    };
    assert_matches_release("essl100", &options);
}

#[test]
fn essl_300_to_310_upgrade_matches_release() {
    let options = Options {
        count: 7,
        essl: Essl::V310,
        vars: ["Coat", "Glow", "A", "buffer", "Lights", "Enabled"].map(String::from).into(),
        roles: vec![("u_world".into(), Role::World), ("u_view".into(), Role::Camera)],
        ..Options::default()
    };
    assert_matches_release("essl300", &options);
}

#[test]
fn single_line_shaders_match_release() {
    assert_matches_release("minimal", &Options::default());
}

#[test]
fn record_without_fields_matches_release() {
    assert_matches_release("empty_record", &Options::default());
}
