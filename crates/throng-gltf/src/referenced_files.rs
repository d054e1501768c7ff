//! Lists the files that a model or a scene file names, including those that the importer does not read.

use crate::gltf::split_container;
use crate::paths::{is_scene_file_path, resolve_path, resolve_uri};
use crate::text::strip_prefix_ignoring_case;
use serde_json::{Deserializer, value::RawValue};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The local files that a glTF file or a scene file names, whether or not they exist or are used. A tool can check its
/// output paths against them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReferencedFiles {
    /// The models, buffers, images and WGSL shaders, and the files that glTF extensions name.
    pub assets: BTreeSet<PathBuf>,
    /// The GLSL shaders, without the files that they include.
    pub glsl_shaders: BTreeSet<PathBuf>,
}

impl ReferencedFiles {
    /// Lists the files that `bytes`, the content of the file `path`, names. The models of a scene file are read from
    /// the file system, and their files are listed too. Content that cannot be read or parsed is skipped.
    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Self {
        let mut files = Self::default();
        if is_scene_file_path(path) {
            #[cfg(feature = "scene-file")]
            files.add_scene_file_paths(path, bytes);
        } else {
            files.add_gltf_uris(path, bytes);
        }
        files
    }

    fn add_gltf_uris(&mut self, gltf_path: &Path, bytes: &[u8]) {
        let Ok((text, _)) = split_container(bytes) else { return };
        for uri in list_uris(&text) {
            self.assets.extend(resolve_uri(gltf_path, &uri));
            // Some exporters do not escape the `%` in a file name.
            self.assets.extend(resolve_path(gltf_path, &uri));
        }
    }
}

#[cfg(feature = "scene-file")]
mod scene_file {
    use super::ReferencedFiles;
    use crate::error::Location;
    use crate::limits::MemoryBudget;
    use crate::paths::{read_file, resolve_path};
    use crate::scene_file::parse_toml;
    use crate::settings::{InputValue, ValueKind};
    use crate::text::decode_text;
    use std::collections::BTreeSet;
    use std::path::{Path, PathBuf};

    impl ReferencedFiles {
        pub(super) fn add_scene_file_paths(&mut self, scene_path: &Path, bytes: &[u8]) {
            let Ok(text) = decode_text(bytes) else { return };
            let Ok(document) = parse_toml::<&str>(&text, &MemoryBudget::default(), &Location::default()) else {
                return;
            };
            let find_paths = |pattern: &str| select_paths(document.as_table(), pattern, scene_path);

            self.assets.extend(find_paths("materials.*.*_map"));
            self.assets.extend(find_paths("materials.*.shader"));
            self.glsl_shaders.extend(find_paths("materials.*.glsl.vertex"));
            self.glsl_shaders.extend(find_paths("materials.*.glsl.fragment"));

            let mut model_paths = find_paths("models.*.file");
            model_paths.extend(find_paths("models.*.lods.*.file"));
            for model_path in model_paths {
                if let Ok(model_bytes) = read_file(&model_path) {
                    self.add_gltf_uris(&model_path, &model_bytes);
                }
                self.assets.insert(model_path);
            }
        }
    }

    /// Returns the strings at the dotted key `pattern`, resolved against `scene_path`. A leading `*` in a segment of
    /// `pattern` matches any prefix of a key, and `*` alone also matches each element of an array.
    fn select_paths(root: &dyn InputValue, pattern: &str, scene_path: &Path) -> BTreeSet<PathBuf> {
        let mut values = vec![root];
        for segment in pattern.split('.') {
            let is_match = |key: &str| segment.strip_prefix('*').map_or(key == segment, |suffix| key.ends_with(suffix));
            let children = values.into_iter().flat_map(InputValue::children);
            values = children.filter(|child| is_match(child.key)).map(|child| child.value).collect();
        }

        let mut paths = BTreeSet::new();
        for value in values {
            if let ValueKind::String(path) = value.kind() {
                paths.extend(resolve_path(scene_path, path));
            }
        }
        paths
    }
}

/// Returns each string in `json` whose key is `uri` or ends in `Uri`, except data URIs. It scans the string literals
/// instead of following the schema, so that it also finds the URIs of unknown extensions.
fn list_uris(json: &str) -> Vec<String> {
    let mut uris = Vec::new();
    let mut previous_literal = "";
    let mut rest = json;
    while let Some(quote_offset) = rest.find('"') {
        let (separator, remainder) = rest.split_at(quote_offset);
        let Some(Ok(literal)) = Deserializer::from_str(remainder).into_iter::<&RawValue>().next() else { break };
        let literal = literal.get();

        let has_uri_key = previous_literal == "\"uri\"" || previous_literal.ends_with("Uri\"");
        if has_uri_key && separator.trim() == ":" && strip_prefix_ignoring_case(literal, "\"data:").is_none() {
            uris.extend(serde_json::from_str::<String>(literal));
        }
        previous_literal = literal;
        rest = &remainder[literal.len()..];
    }
    uris
}
