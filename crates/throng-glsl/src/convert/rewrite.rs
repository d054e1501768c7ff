//! Collects the changes to one stage by token, so that several steps can modify the same token.

use crate::error::{Error, ErrorKind};
use crate::syntax::shader::Shader;
use crate::text::edit::Edits;
use crate::text::lexer::TokenKind;
use crate::text::marker::MarkerKind;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The changes to one token.
#[derive(Default)]
struct TokenPatch {
    prefix: String,
    replacement: Option<String>,
    suffix: String,
}

/// The converted text of one stage.
pub struct RewrittenStage<'a> {
    pub text: String,
    /// The included files that were changed and therefore stay inlined in `text`.
    pub inlined_file_names: Vec<&'a str>,
}

/// The pending changes to one stage.
pub struct Rewriter<'a> {
    shader: &'a Shader<'a>,
    /// The patches by token index.
    patches: BTreeMap<usize, TokenPatch>,
    commented_out_indices: BTreeSet<usize>,
    edits: Edits,
}

impl<'a> Rewriter<'a> {
    pub fn new(shader: &'a Shader<'a>) -> Self {
        Self { shader, patches: BTreeMap::new(), commented_out_indices: BTreeSet::new(), edits: Edits::default() }
    }

    pub fn replace_token(&mut self, token_index: usize, text: String) {
        self.patches.entry(token_index).or_default().replacement = Some(text);
    }

    pub fn append_to_token(&mut self, token_index: usize, text: &str) {
        self.patches.entry(token_index).or_default().suffix += text;
    }

    /// Inserts `text` at a byte offset between tokens.
    pub fn insert_text(&mut self, offset: usize, text: String) {
        self.edits.insert(offset, text);
    }

    /// Encloses `expression_range` in parentheses, which are attached to the tokens around it.
    pub fn parenthesize_expression(&mut self, expression_range: Range<usize>) {
        self.append_to_token(expression_range.start - 1, "(");
        self.patches.entry(expression_range.end).or_default().prefix += ")";
    }

    /// Moves the original text of `token_range` into `was` markers. Patches to those tokens are discarded.
    pub fn comment_out_tokens(&mut self, token_range: Range<usize>) {
        self.commented_out_indices.extend(token_range);
    }

    pub fn is_patched(&self, token_index: usize) -> bool {
        self.patches.contains_key(&token_index)
    }

    /// Applies all changes, and restores the `#include` directive of each included file that has none.
    pub fn apply_changes(mut self) -> Result<RewrittenStage<'a>, Error> {
        self.add_patch_edits();
        self.add_comment_edits();
        self.edits.sort();

        let source = self.shader.source;
        let (changed_files, unchanged_files): (Vec<_>, Vec<_>) =
            source.inlined_files.iter().partition(|file| self.edits.has_edit_inside(&file.span));
        for file in unchanged_files {
            if file.is_repeated && changed_files.iter().any(|changed| changed.name == file.name) {
                return Err(source.offset_error(file.span.start, ErrorKind::PragmaOnceInlined(file.name.clone())));
            }
            self.edits.collapse_span(file.span.clone(), &file.directive_text);
        }
        Ok(RewrittenStage {
            text: self.edits.apply(&source.text),
            inlined_file_names: changed_files.iter().map(|file| file.name.as_str()).collect(),
        })
    }

    fn add_patch_edits(&mut self) {
        for (token_index, patch) in &self.patches {
            if !self.commented_out_indices.contains(token_index) {
                let token = self.shader.tokens.code[*token_index];
                let text = patch.replacement.as_deref().unwrap_or(token.text);
                self.edits.replace(token.span(), [&patch.prefix, text, &patch.suffix].concat());
            }
        }
    }

    /// Adds one `was` marker for each run of commented-out tokens that only spaces separate. Comments cannot nest, and
    /// a marker that spanned lines would change with the file's line endings.
    fn add_comment_edits(&mut self) {
        let tokens = &self.shader.tokens;
        let is_same_run = |&previous_index: &usize, &next_index: &usize| {
            let gap_range = tokens.code[previous_index].raw_index + 1..tokens.code[next_index].raw_index;
            next_index == previous_index + 1 && tokens.raw[gap_range].iter().all(|token| token.kind == TokenKind::Space)
        };
        let indices: Vec<_> = self.commented_out_indices.iter().copied().collect();
        for run in indices.chunk_by(is_same_run) {
            let span = tokens.span(run[0]..run[0] + run.len());
            self.edits.replace(span.clone(), MarkerKind::RemovedCode.format_comment(&tokens.source_text[span]));
        }
    }
}
