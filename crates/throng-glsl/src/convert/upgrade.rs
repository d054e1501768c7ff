//! Upgrades a stage to a newer version of GLSL ES.

use super::rewrite::Rewriter;
use crate::dialect::inference::{NameInference, find_cube_samplers};
use crate::dialect::keywords::{
    self, FRAG_COLOR, FRAG_DATA, NON_UPGRADABLE_NAMES, PROMOTED_EXTENSIONS, RENAMED_BUILT_INS,
};
use crate::error::{Error, ErrorKind, SyntaxError};
use crate::generated;
use crate::record::{ConversionRecord, Rename, VersionChange};
use crate::stage::Stage;
use crate::syntax::constant::parse_integer_literal;
use crate::syntax::shader::Shader;
use crate::text::lexer::TokenKind;
use crate::text::marker::MarkerKind;
use crate::version::Essl;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

/// Maps original identifiers to their names in the converted pair.
pub type NewNames<'a> = BTreeMap<&'a str, String>;

/// Chooses unused names for the declared identifiers that `target` reserves, and for the built-in fragment outputs of
/// 1.00. Both stages get the same names, so that they still link.
pub fn choose_new_names<'a>(shaders: &[Shader<'a>; 2], target: Essl) -> NewNames<'a> {
    let mut new_names = NewNames::new();
    for shader in shaders {
        let macro_names = shader.macros.definitions.iter().map(|definition| definition.name);
        for name in shader.outline.declared_names.keys().copied().chain(macro_names) {
            if keywords::is_newly_reserved(name, shader.essl, target) {
                new_names.insert(name, format!("{name}_"));
            }
        }
    }
    if shaders[Stage::Fragment as usize].essl == Essl::V100 {
        new_names.insert(FRAG_COLOR, "outColor".into());
        new_names.insert(FRAG_DATA, "outData".into());
    }

    let used_names: FxHashSet<_> =
        shaders.iter().flat_map(|shader| &shader.tokens.code).map(|token| token.text).collect();
    for new_name in new_names.values_mut() {
        let stem = new_name.clone();
        let mut suffix = 2;
        while used_names.contains(new_name.as_str()) {
            *new_name = format!("{stem}{suffix}");
            suffix += 1;
        }
    }
    new_names
}

/// Rewrites the `#version` directive and all version-dependent tokens of `shader`, and adds the changes to `record`.
pub fn upgrade_stage(
    shader: &Shader<'_>,
    target: Essl,
    new_names: &NewNames<'_>,
    rewriter: &mut Rewriter<'_>,
    record: &mut ConversionRecord,
) -> Result<(), Error> {
    let tokens = &shader.tokens;
    rewrite_version_directive(shader, target, rewriter, record);

    let renames: BTreeSet<_> = tokens.code.iter().filter_map(|token| new_names.get_key_value(token.text)).collect();
    for (&old_name, new_name) in renames {
        record.renames.push(Rename { old_name: old_name.into(), new_name: new_name.clone() });
    }

    if shader.essl == Essl::V100 {
        check_upgradable(shader)?;
        comment_out_promoted_extensions(shader, rewriter);
        if shader.stage == Stage::Fragment {
            comment_out_invariant_qualifiers(shader, rewriter);
        }
        let included_samplers: IndexSet<_> = find_cube_samplers(tokens)
            .filter(|&index| tokens.has_kind(index, TokenKind::Identifier) && shader.is_included(index))
            .map(|index| tokens.text(index))
            .collect();
        record.included_cube_samplers = included_samplers.into_iter().map(String::from).collect();
    }

    let mut newer_tokens = BTreeSet::new();
    let mut inference = NameInference::new(shader.stage, record, tokens);
    for (index, token) in tokens.code.iter().enumerate() {
        let new_text = new_names.get(token.text).map_or_else(|| upgrade_token(shader, token.text), String::as_str);
        let inferred_text = inference.infer_original_text(new_text, record.converted_name(tokens.text(index + 2)));
        if inferred_text != token.text {
            rewriter.replace_token(index, format!("{new_text}{}", MarkerKind::OriginalName.format_comment(token.text)));
        } else if new_text != token.text {
            rewriter.replace_token(index, new_text.into());
        }
        if shader.essl < target && new_text == token.text {
            newer_tokens.extend(keywords::find_unsupported_feature(tokens, index, shader.essl));
        }
    }
    record.preexisting_newer_tokens = newer_tokens.into_iter().map(String::from).collect();
    Ok(())
}

/// Returns the 3.00 equivalent of a keyword or built-in name of a 1.00 shader, and any other token unchanged.
fn upgrade_token<'a>(shader: &Shader<'_>, text: &'a str) -> &'a str {
    if shader.essl != Essl::V100 {
        return text;
    }
    match (text, shader.stage) {
        ("attribute", Stage::Vertex) | ("varying", Stage::Fragment) => "in",
        ("varying", Stage::Vertex) => "out",
        // A preprocessor test for the extension must stay true, and `GL_ES` is always defined.
        _ if PROMOTED_EXTENSIONS.contains(&text) => "GL_ES",
        _ => RENAMED_BUILT_INS.iter().find(|(old_name, _)| *old_name == text).map_or(text, |(_, new_name)| new_name),
    }
}

fn rewrite_version_directive(
    shader: &Shader<'_>,
    target: Essl,
    rewriter: &mut Rewriter<'_>,
    record: &mut ConversionRecord,
) {
    let tokens = &shader.tokens;
    let directive = tokens.find_directive("version");
    if directive.is_some() && shader.essl == target {
        return;
    }
    record.version_change = Some(VersionChange { original: shader.essl, converted: target });

    if let Some(directive) = directive {
        let number_index = directive.argument_range().start;
        if shader.essl != Essl::V100 {
            rewriter.replace_token(number_index, target.to_string());
            return;
        }
        if tokens.code[directive.token_range.start].start == tokens.content_start() {
            rewriter.replace_token(number_index, format!("{target} es"));
            return;
        }
        // From 3.00 on, not even a comment may precede the directive.
        rewriter.comment_out_tokens(directive.token_range.clone());
    }
    record.is_version_added = true;
    rewriter.insert_text(tokens.content_start(), format!("#version {target} es{}", tokens.line_ending()));
}

/// Checks that upgrading a 1.00 shader preserves its meaning.
fn check_upgradable(shader: &Shader<'_>) -> Result<(), Error> {
    let tokens = &shader.tokens;
    let is_user_defined = |text: &str| shader.macros.contains(text) || shader.outline.declared_names.contains_key(text);
    let changes_meaning = |text: &str| {
        NON_UPGRADABLE_NAMES.contains(&text) || (is_user_defined(text) && upgrade_token(shader, text) != text)
    };
    if let Some(index) = tokens.find_token(changes_meaning) {
        return Err(shader.token_error(index, ErrorKind::CannotUpgrade(tokens.text(index).into())));
    }

    let continued_comment =
        tokens.raw.iter().find(|token| token.text.starts_with("//") && token.text.contains(['\r', '\n']));
    if let Some(comment) = continued_comment {
        return Err(shader.source.offset_error(comment.start, ErrorKind::Syntax(SyntaxError::CommentEndsInBackslash)));
    }
    Ok(())
}

fn comment_out_promoted_extensions(shader: &Shader<'_>, rewriter: &mut Rewriter<'_>) {
    for directive in shader.tokens.directives_named("extension") {
        if PROMOTED_EXTENSIONS.contains(&shader.tokens.text(directive.argument_range().start)) {
            rewriter.comment_out_tokens(directive.token_range.clone());
        }
    }
}

/// Comments out each `invariant` qualifier and `invariant NAME;` statement, which 3.00 forbids on fragment inputs.
fn comment_out_invariant_qualifiers(shader: &Shader<'_>, rewriter: &mut Rewriter<'_>) {
    let tokens = &shader.tokens;
    for (index, token) in tokens.code.iter().enumerate() {
        if token.text != "invariant" || token.in_directive {
            continue;
        }
        let operands = tokens.code[index + 1..].iter().take_while(|next| !matches!(next.text, ";" | "#" | "invariant"));
        let terminator_index = index + 1 + operands.count();
        let is_statement = tokens.text(index + 1) != "varying" && tokens.text(terminator_index) == ";";
        let last_index = if is_statement { terminator_index } else { index };
        rewriter.comment_out_tokens(index..last_index + 1);
    }
}

/// Returns the declaration of the output that replaces `gl_FragColor` or `gl_FragData`, if `record` renames either.
/// Fails if `gl_FragData` has an index that is not a literal, or is used together with `gl_FragColor`.
pub fn format_output_declaration(shader: &Shader<'_>, record: &ConversionRecord) -> Result<Option<String>, Error> {
    let tokens = &shader.tokens;
    let uses_frag_color = record.is_renamed(FRAG_COLOR);
    if !record.is_renamed(FRAG_DATA) {
        return Ok(uses_frag_color.then(|| generated::format_fragment_output(record.converted_name(FRAG_COLOR), None)));
    }

    let mut array_size = None;
    for index in tokens.indices().filter(|&index| tokens.text(index) == FRAG_DATA) {
        match parse_integer_literal(tokens.text(index + 2)) {
            Some(element_index) if tokens.text(index + 3) == "]" && !uses_frag_color => {
                array_size = array_size.max(Some(element_index.saturating_add(1)));
            }
            _ => return Err(shader.token_error(index, ErrorKind::CannotUpgrade(FRAG_DATA.into()))),
        }
    }
    Ok(Some(generated::format_fragment_output(record.converted_name(FRAG_DATA), array_size)))
}
