//! Rejects the names and the kinds of declaration that are reserved for Throng's own shader code.

use super::source_file::SourceFile;
use crate::error::{CompileError, CompileErrorKind};
use crate::sources::{MAP_NAME_PLACEHOLDER, iter_permutation_sources};
use naga::{AddressSpace, Module};
use std::collections::BTreeSet;

/// Rejects a global declaration of a name that any permutation declares or calls.
///
/// WGSL allows a module to shadow a built-in function, and Throng's code is in the same module as the user's. A user's
/// `reflect` would therefore replace the built-in function in Throng's lighting. To find such names, this function
/// appends an empty function for every reserved name, and lets the parser report a redefinition.
pub(super) fn check_names(file: &SourceFile) -> Result<(), CompileError> {
    let mut probe = file.source.to_string();
    for name in collect_reserved_names() {
        probe.push_str(&format!("\nfn {name}() {{}}"));
    }

    if let Err(error) = naga::front::wgsl::parse_str(&probe)
        && error.message().starts_with("redefinition")
        && let Some((appended_span, _)) = error.labels().find(|&(span, _)| !file.contains_span(span))
    {
        let name = probe.as_str()[appended_span].to_string();
        let spans = error.labels().map(|(span, _)| span);
        return Err(file.error_at(spans, CompileErrorKind::ReservedName { name }));
    }
    Ok(())
}

/// Returns the identifiers in the shader files that are called as functions, or that have the prefix `tg_` or `Tg`.
fn collect_reserved_names() -> BTreeSet<&'static str> {
    // `@` counts as part of an identifier, so that an attribute such as `@location(0)` is not mistaken for a call.
    let is_delimiter = |character: char| !(character.is_alphanumeric() || character == '_' || character == '@');

    let mut names = BTreeSet::new();
    for line in iter_permutation_sources().flat_map(str::lines) {
        let code = line.split_once("//").map_or(line, |(code, _comment)| code);
        for token in code.split_inclusive(is_delimiter) {
            let name = token.trim_end_matches(is_delimiter);
            let is_reserved = token.ends_with('(') || name.starts_with("tg_") || name.starts_with("Tg");
            let is_identifier = !name.is_empty() && !name.contains('@') && !name.contains(MAP_NAME_PLACEHOLDER);
            if is_reserved && is_identifier {
                names.insert(name);
            }
        }
    }
    names
}

/// Rejects bindings, overrides and entry points in the user's source, because Throng defines the pipeline's interface.
pub(super) fn check_declarations(file: &SourceFile, module: &Module) -> Result<(), CompileError> {
    for (handle, variable) in module.global_variables.iter() {
        let span = module.global_variables.get_span(handle);
        if variable.space != AddressSpace::Private && file.contains_span(span) {
            return Err(file.error_at([span], CompileErrorKind::BindingOrOverride));
        }
    }

    for (handle, _) in module.overrides.iter() {
        let span = module.overrides.get_span(handle);
        if file.contains_span(span) {
            return Err(file.error_at([span], CompileErrorKind::BindingOrOverride));
        }
    }

    if let Some(entry_point) = module.entry_points.iter().find(|entry_point| !entry_point.name.starts_with("tg_")) {
        // naga records no span for an entry point, so the error is reported at its first statement.
        let spans = entry_point.function.body.span_iter().map(|(_, span)| *span);
        return Err(file.error_at(spans, CompileErrorKind::EntryPoint { name: entry_point.name.clone() }));
    }
    Ok(())
}
