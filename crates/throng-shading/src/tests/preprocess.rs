//! Tests the evaluation of `@if` attributes, and that the shader files and `ShaderFlags` name the same flags.

use crate::flags::ShaderFlags;
use crate::preprocess::preprocess;
use crate::sources::iter_permutation_sources;

fn preprocess_to_string(source: &str, flags: ShaderFlags) -> String {
    let mut output = String::new();
    preprocess(source, flags, &mut output);
    output
}

#[test]
fn first_matching_branch_of_chain_is_kept() {
    let source = "
        @if(LIT && !FOG) {
            @if(SHADOWS) shadowed;
            if lit {
            }
        }
        // A comment does not end a chain.
        @elif(LIT) lit_with_fog;
        @else {
            unlit;
        }
        @if(FOG) fog;";

    assert_eq!(preprocess_to_string(source, ShaderFlags::LIT), "if lit {\n}\n");
    assert_eq!(preprocess_to_string(source, ShaderFlags::LIT | ShaderFlags::SHADOWS), "shadowed;\nif lit {\n}\n");
    assert_eq!(preprocess_to_string(source, ShaderFlags::LIT | ShaderFlags::FOG), "lit_with_fog;\nfog;\n");
    assert_eq!(preprocess_to_string(source, ShaderFlags::SHADOWS), "unlit;\n");
}

#[test]
#[should_panic(expected = "`MISSPELLED`")]
fn unknown_flag_panics_in_disabled_code() {
    preprocess_to_string("@if(LIT) {\n    @if(FOG && MISSPELLED) code;\n}", ShaderFlags::empty());
}

#[test]
fn shader_files_name_only_known_flags() {
    for source in iter_permutation_sources() {
        preprocess_to_string(source, ShaderFlags::empty());
    }
}

#[test]
fn every_flag_is_named_in_shader_files() {
    let is_delimiter = |character: char| !character.is_alphanumeric() && character != '_';
    let identifiers: Vec<&str> = iter_permutation_sources().flat_map(|source| source.split(is_delimiter)).collect();
    for (name, _) in ShaderFlags::all().iter_names() {
        assert!(identifiers.contains(&name), "no shader file names `{name}`");
    }
}
