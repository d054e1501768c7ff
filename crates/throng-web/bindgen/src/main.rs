//! Writes a WebAssembly module and its JavaScript bindings into a directory: `bindgen MODULE.wasm DIRECTORY`.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let [_, module, output_directory] = &Vec::from_iter(std::env::args_os())[..] else {
        bail!("usage: bindgen MODULE.wasm DIRECTORY")
    };
    Bindgen::new()
        .input_path(module)
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .generate(output_directory)
}
