//! Turns each Rust snippet of the README and the manual into a doctest. Add new pages to the list.
#![cfg(doctest)]

macro_rules! include_pages {
    ($($module:ident: $path:literal,)*) => {
        $(
            #[doc = include_str!(concat!("../../", $path))]
            mod $module {}
        )*
    };
}

include_pages! {
    readme: "../README.md",
    changelog: "../CHANGELOG.md",
    architecture: "architecture.md",
    avatars: "avatars.md",
    batching: "batching.md",
    command_line: "command-line.md",
    culling: "culling.md",
    custom_materials: "custom-materials.md",
    getting_started: "getting-started.md",
    gles: "gles.md",
    gltf: "gltf.md",
    lighting: "lighting.md",
    materials: "materials.md",
    passes: "passes.md",
    performance: "performance.md",
    picking: "picking.md",
    properties: "properties.md",
    report: "report.md",
    scene_file: "scene-file.md",
    scenes: "scenes.md",
    shader_conversion: "shader-conversion.md",
    viewer: "viewer.md",
    web: "web.md",
}
