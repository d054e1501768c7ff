//! Infers the original text of each token of an upgraded shader.

use super::keywords::RENAMED_BUILT_INS;
use crate::record::ConversionRecord;
use crate::stage::Stage;
use crate::text::lexer::Tokens;
use crate::version::Essl;
use rustc_hash::{FxHashMap, FxHashSet};

/// Returns the index of the token after each `samplerCube`, which is the first name that the statement declares.
pub fn find_cube_samplers(tokens: &Tokens<'_>) -> impl Iterator<Item = usize> {
    tokens.indices().filter(|&index| tokens.text(index) == "samplerCube").map(|index| index + 1)
}

/// Maps upgraded tokens back to their most likely original text.
///
/// Converting runs the same inference and adds a `name` marker wherever the result would be wrong, so these rules are
/// part of the storage format.
pub struct NameInference<'a> {
    stage: Stage,
    is_original_essl_100: bool,
    /// Maps the new name of each renamed identifier to its original name.
    original_names: FxHashMap<&'a str, &'a str>,
    cube_samplers: FxHashSet<&'a str>,
    /// The number of open parentheses. Inside parentheses, `in` and `out` are parameter qualifiers.
    parenthesis_depth: usize,
}

impl<'a> NameInference<'a> {
    pub fn new(stage: Stage, record: &'a ConversionRecord, tokens: &Tokens<'a>) -> Self {
        let declared_samplers = find_cube_samplers(tokens).map(|index| tokens.text(index));
        let recorded_samplers = record.included_cube_samplers.iter().map(String::as_str);
        Self {
            stage,
            is_original_essl_100: record.version_change.is_some_and(|change| change.original == Essl::V100),
            original_names: record.renames.iter().map(|rename| (&*rename.new_name, &*rename.old_name)).collect(),
            cube_samplers: declared_samplers.chain(recorded_samplers).map(|name| record.converted_name(name)).collect(),
            parenthesis_depth: 0,
        }
    }

    /// Returns the original text of the upgraded token `text`. It must be called for every token, in order.
    /// `first_argument` is the token two positions later, which is the sampler if `text` is a texture function.
    pub fn infer_original_text(&mut self, text: &'a str, first_argument: &str) -> &'a str {
        match text {
            "(" => self.parenthesis_depth += 1,
            ")" => self.parenthesis_depth = self.parenthesis_depth.saturating_sub(1),
            ";" | "{" | "}" => self.parenthesis_depth = 0,
            _ => {}
        }
        if let Some(original_name) = self.original_names.get(text) {
            return original_name;
        }
        if !self.is_original_essl_100 {
            return text;
        }

        match (text, self.stage) {
            ("in", Stage::Vertex) if self.parenthesis_depth == 0 => "attribute",
            ("out", Stage::Vertex) | ("in", Stage::Fragment) if self.parenthesis_depth == 0 => "varying",
            ("texture", _) if self.cube_samplers.contains(first_argument) => "textureCube",
            ("textureLod", Stage::Vertex) if self.cube_samplers.contains(first_argument) => "textureCubeLod",
            // A 1.00 fragment shader has explicit-LOD lookups only through an extension.
            ("textureLod", Stage::Fragment) if self.cube_samplers.contains(first_argument) => "textureCubeLodEXT",
            ("textureLod", Stage::Fragment) => "texture2DLodEXT",
            ("textureProjLod", Stage::Fragment) => "texture2DProjLodEXT",
            _ => {
                RENAMED_BUILT_INS.iter().find(|(_, new_name)| *new_name == text).map_or(text, |(old_name, _)| old_name)
            }
        }
    }
}
