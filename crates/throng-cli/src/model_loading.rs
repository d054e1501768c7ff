//! Reads and imports a model or a scene file, with progress and warnings on stderr.

use crate::terminal::{escape_control_characters, run_with_spinner};
use anyhow::{Context, Result};
use std::cell::RefCell;
use std::path::Path;
use throng::Scene;
use throng_gltf::{Loaded, Model, Options, read_file};
use throng_viewer::common::outputs::{check_outputs_against_paths, list_referenced_files};

/// Reads the file at `path` and all files that it uses.
///
/// Fails if `output_paths`, the files that the command will write, has that file or one that it names. `None` entries
/// are ignored.
pub fn read_model(path: &Path, output_paths: &[Option<&Path>]) -> Result<Model> {
    let input_paths = RefCell::new(Vec::new());
    let read_input = |input_path: &Path| {
        input_paths.borrow_mut().push(input_path.to_path_buf());
        read_file(input_path)
    };

    let name = path.display();
    let bytes = read_input(path).with_context(|| format!("{name}: cannot read the file"))?;
    let model = run_with_spinner(format!("Reading {name}"), || Model::from_bytes(path, &bytes, read_input))?;

    let output_paths: Vec<&Path> = output_paths.iter().flatten().copied().collect();
    if !output_paths.is_empty() {
        let mut input_paths = input_paths.into_inner();
        input_paths.extend(list_referenced_files(path, &bytes));
        check_outputs_against_paths(&output_paths, &input_paths).with_context(|| name.to_string())?;
    }
    Ok(model)
}

/// Adds the assets of `model` to `scene`, and prints the importer's warnings.
pub fn import_model(model: Model, scene: &mut Scene, options: &Options) -> Result<Loaded> {
    let loaded = run_with_spinner("Adding meshes and textures", || model.load(scene, options))?;
    for warning in &loaded.warnings {
        eprintln!("warning: {}", escape_control_characters(warning));
    }
    Ok(loaded)
}
