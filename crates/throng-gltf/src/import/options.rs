//! The options for adding a model to a scene.

use throng::Shader;

/// A function that compiles WGSL, such as `throng_wgpu::compile`. Its arguments are the file name and the source.
pub type Compile = fn(&str, &str) -> Result<Shader, Box<dyn std::error::Error>>;

/// Controls how a model is added to a scene.
#[derive(Clone, Debug)]
pub struct Options {
    /// If true, every material is unlit: it outputs the product of the base color factor, the base color texture and
    /// the vertex color, and keeps its alpha mode and face culling. The default is false.
    pub unlit: bool,
    /// If true, materials that differ only in their factors or in same-sized images are merged into one, and the
    /// differences become per-object properties. The rendered image is unchanged. The default is true.
    #[doc(alias = "merge_materials")]
    pub fold: bool,
    /// If true, skinned meshes and meshes attached to their joints cast shadows. If false, they do so only with an
    /// explicit `cast_shadows` setting. The default is false.
    pub character_shadows: bool,
    /// The material variant to draw, from [`Model::variant_names`](crate::Model::variant_names). Any other name is an
    /// error. A node's `variant` setting overrides it. The default is `None`, which draws the default materials.
    pub variant: Option<String>,
    /// The compiler for the shaders of a scene file: `Some(|name, text| Ok(throng_wgpu::compile(name, text)?))`.
    /// The default is `None`, with which a material that has a shader is an error.
    pub compile: Option<Compile>,
}

impl Default for Options {
    fn default() -> Self {
        Self { unlit: false, fold: true, character_shadows: false, variant: None, compile: None }
    }
}
