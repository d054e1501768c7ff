//! Finds the uses of uniforms in macro bodies, and the macros that make rewriting a uniform unsafe.

use super::macros::Macros;
use super::outline::{Hazard, Outline, UniformUse};
use crate::error::UnbatchableReason::MacroGenerated;
use crate::text::lexer::Tokens;

/// Adds the uses and hazards in macro definitions to `outline`, whose uniforms must already be complete.
pub fn record_macro_uses<'a>(tokens: &Tokens<'a>, macros: &Macros<'a>, outline: &mut Outline<'a>) {
    for definition in &macros.definitions {
        let has_uniform_name = outline.uniforms.contains_key(definition.name);
        if has_uniform_name {
            outline.add_hazard(definition.name, definition.name_index, MacroGenerated);
        }
        let body_texts = || tokens.texts(definition.body_range.clone());
        let declares_uniforms = has_uniform_name || body_texts().any(|text| text == "uniform");
        let forwards_names = body_texts().any(|text| macros.with_name_parameters.contains(text));

        for token_index in definition.find_free_identifiers(tokens) {
            let name = tokens.text(token_index);
            let mut is_hazard = declares_uniforms;
            if let Some(symbol) = outline.uniforms.get_mut(name) {
                symbol.uses.push(UniformUse { token_index, in_macro: true });
                is_hazard |= forwards_names || definition.is_declarator(tokens, token_index);
            }
            if is_hazard {
                outline.add_hazard(name, token_index, MacroGenerated);
            }
            record_token_pasting_hazards(tokens, token_index, outline);
        }
    }
}

/// If the token at `token_index` is an operand of `##`, adds a hazard for each uniform whose name it could be part of.
fn record_token_pasting_hazards(tokens: &Tokens<'_>, token_index: usize, outline: &mut Outline<'_>) {
    let is_prefix = tokens.text(token_index + 1) == "##";
    let is_suffix = tokens.text_before(token_index, 1) == "##";
    if !is_prefix && !is_suffix {
        return;
    }
    let operand = tokens.text(token_index);
    for &name in outline.uniforms.keys() {
        if (is_prefix && name.starts_with(operand)) || (is_suffix && name.ends_with(operand)) {
            outline.hazards.entry(name).or_insert(Hazard { token_index, reason: MacroGenerated });
        }
    }
}
