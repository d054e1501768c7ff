//! The `/* throng batched: ... */` comment, which records how a file was converted.
//!
//! The body is a space-separated list of `KEY=ITEM,ITEM` fields, or `-` if there are none. The keys and their order
//! are a released storage format.

use crate::role::Role;
use crate::text::lexer::Tokens;
use crate::text::marker::{Marker, MarkerKind};
use crate::version::Essl;

/// The body of a record that has no fields.
const EMPTY_BODY: &str = "-";

/// An identifier that a conversion renamed, because the newer version of GLSL ES reserves it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Rename {
    /// The name in the original shader.
    pub old_name: String,
    /// The name in the converted shader.
    pub new_name: String,
}

/// A matrix uniform that has a role.
#[derive(Clone, Debug, PartialEq)]
pub struct MatrixUniform {
    pub name: String,
    pub role: Role,
    pub is_mat3: bool,
}

impl MatrixUniform {
    /// Formats the matrix as `NAME[:ROLE[:mat3]]`. The role is omitted for a `mat4` that has Kanzi's name.
    fn format_item(&self) -> String {
        let Self { name, role, is_mat3 } = self;
        if *is_mat3 {
            format!("{name}:{role}:mat3")
        } else if name == role.uniform_name() {
            name.clone()
        } else {
            format!("{name}:{role}")
        }
    }

    /// Parses the colon-separated parts of an item that [`format_item`](Self::format_item) produced.
    fn parse_item(parts: &[&str]) -> Option<Self> {
        match *parts {
            [name] => Some(Self { name: name.into(), role: Role::from_uniform_name(name)?, is_mat3: false }),
            [name, role] => Some(Self { name: name.into(), role: role.parse().ok()?, is_mat3: false }),
            [name, role, "mat3"] => Some(Self { name: name.into(), role: role.parse().ok()?, is_mat3: true }),
            _ => None,
        }
    }
}

/// The versions of a stage before and after its conversion.
#[derive(Clone, Copy, Debug)]
pub struct VersionChange {
    pub original: Essl,
    pub converted: Essl,
}

/// The facts about one stage's conversion that reverting needs. Each field's comment starts with its stored key.
#[derive(Debug, Default)]
pub struct ConversionRecord {
    /// `essl` is present if the version changed or the `#version` directive was added.
    pub version_change: Option<VersionChange>,
    /// `version` is present if the conversion added the `#version` directive.
    pub is_version_added: bool,
    /// `vars` lists the batched uniforms by their original names.
    pub batched_uniforms: Vec<String>,
    /// `matrices` lists the matrix uniforms that have a role.
    pub matrices: Vec<MatrixUniform>,
    /// `added` lists the camera matrices that the original did not declare.
    pub added_camera_matrices: Vec<String>,
    /// `moved` lists the camera matrices that were redeclared because of their position or precision.
    pub moved_camera_matrices: Vec<String>,
    /// `renamed` lists the renamed identifiers, including the built-in fragment outputs.
    pub renames: Vec<Rename>,
    /// `had` lists the tokens of newer versions that the original already contained, so that reverting accepts them.
    pub preexisting_newer_tokens: Vec<String>,
    /// `cubes` lists the cube samplers that are declared in included files, which reverting does not read.
    pub included_cube_samplers: Vec<String>,
    /// `block` is the digest of the generated uniform block.
    pub block_digest: Option<String>,
}

impl ConversionRecord {
    /// Formats the record as a marker comment.
    pub fn format_comment(&self) -> String {
        let matrices: Vec<_> = self.matrices.iter().map(MatrixUniform::format_item).collect();
        let renames: Vec<_> =
            self.renames.iter().map(|rename| format!("{}:{}", rename.old_name, rename.new_name)).collect();

        let mut fields = Vec::new();
        if let Some(VersionChange { original, converted }) = self.version_change {
            fields.push(format!("essl={original}:{converted}"));
        }
        if self.is_version_added {
            fields.push("version=added".into());
        }
        let lists: [(&str, &[String]); _] = [
            ("vars", &self.batched_uniforms),
            ("matrices", &matrices),
            ("added", &self.added_camera_matrices),
            ("moved", &self.moved_camera_matrices),
            ("renamed", &renames),
            ("had", &self.preexisting_newer_tokens),
            ("cubes", &self.included_cube_samplers),
            ("block", self.block_digest.as_slice()),
        ];
        for (key, items) in lists {
            if !items.is_empty() {
                fields.push(format!("{key}={}", items.join(",")));
            }
        }

        let body = if fields.is_empty() { EMPTY_BODY.into() } else { fields.join(" ") };
        MarkerKind::Record.format_comment(&body)
    }

    /// Returns the first record marker in `tokens`, without parsing its body.
    pub fn find_marker<'a>(tokens: &Tokens<'a>) -> Option<Marker<'a>> {
        Marker::find_all(tokens).find(|marker| marker.kind == MarkerKind::Record)
    }

    /// Returns the first record in `tokens`, or `None` if there is none or it is malformed.
    pub fn from_tokens(tokens: &Tokens<'_>) -> Option<Self> {
        Self::parse(Self::find_marker(tokens)?.body)
    }

    /// Parses the body of a record marker. Returns `None` if it is malformed.
    pub fn parse(body: &str) -> Option<Self> {
        let mut record = Self::default();
        for field in body.split_ascii_whitespace().filter(|&field| field != EMPTY_BODY) {
            let (key, items) = field.split_once('=')?;
            for item in items.split(',') {
                record.parse_item(key, item)?;
            }
        }
        Some(record)
    }

    /// Adds `item` to the field that `key` names. Returns `None` if either is invalid.
    fn parse_item(&mut self, key: &str, item: &str) -> Option<()> {
        let parts: Vec<_> = item.split(':').collect();
        match (key, parts.as_slice()) {
            ("essl", [original, converted]) => {
                self.version_change =
                    Some(VersionChange { original: original.parse().ok()?, converted: converted.parse().ok()? });
            }
            ("version", ["added"]) => self.is_version_added = true,
            ("vars", [_]) => self.batched_uniforms.push(item.into()),
            ("matrices", _) => self.matrices.push(MatrixUniform::parse_item(&parts)?),
            ("added", [_]) => self.added_camera_matrices.push(item.into()),
            ("moved", [_]) => self.moved_camera_matrices.push(item.into()),
            ("renamed", &[old_name, new_name]) => {
                self.renames.push(Rename { old_name: old_name.into(), new_name: new_name.into() });
            }
            ("had", [_]) => self.preexisting_newer_tokens.push(item.into()),
            ("cubes", [_]) => self.included_cube_samplers.push(item.into()),
            ("block", [_]) => self.block_digest = Some(item.into()),
            _ => return None,
        }
        Some(())
    }

    /// Returns the name that `original_name` has in the converted shader.
    pub fn converted_name<'a>(&'a self, original_name: &'a str) -> &'a str {
        let rename = self.renames.iter().find(|rename| rename.old_name == original_name);
        rename.map_or(original_name, |rename| &rename.new_name)
    }

    pub fn is_renamed(&self, original_name: &str) -> bool {
        self.converted_name(original_name) != original_name
    }
}
