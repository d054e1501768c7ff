//! The arguments that identify a shader pair and describe how its application compiles it.

use anyhow::{Context, Result};
use clap::Args;
use std::path::PathBuf;
use throng_glsl::{Define, Options, Role};
use throng_viewer::common::shader_files::{IncludeDirectories, ShaderFiles};

/// The paths of a shader pair.
#[derive(Args)]
pub struct PairArguments {
    /// The vertex shader
    #[arg(value_name = "VERT")]
    vertex_path: PathBuf,
    /// The fragment shader
    #[arg(value_name = "FRAG")]
    fragment_path: PathBuf,
}

impl PairArguments {
    pub fn files(&self) -> ShaderFiles {
        ShaderFiles { vertex_path: self.vertex_path.clone(), fragment_path: self.fragment_path.clone() }
    }
}

/// A shader pair, with the matrix roles, macros and include directories of its application.
#[derive(Args)]
pub struct InputArguments {
    #[command(flatten)]
    pub pair: PairArguments,
    /// What a matrix holds: world, camera-world, projection-camera-world, normal, camera-normal, camera, projection
    /// or projection-camera
    #[arg(long = "role", value_name = "NAME=ROLE", value_delimiter = ',', value_parser = parse_role)]
    pub roles: Vec<(String, Role)>,
    /// A macro that the application defines
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<Define>,
    /// A directory to search for an #include that is not in the directory of the including file
    #[arg(short = 'I', value_name = "DIRECTORY")]
    include_directories: Vec<PathBuf>,
}

impl InputArguments {
    pub fn includes(&self) -> IncludeDirectories {
        IncludeDirectories(self.include_directories.clone())
    }

    /// Appends the roles to those of `options`, and replaces its macros.
    pub fn apply_to_options(&self, mut options: Options) -> Options {
        options.roles.extend_from_slice(&self.roles);
        options.defines = self.defines.clone();
        options
    }
}

fn parse_role(text: &str) -> Result<(String, Role)> {
    let (name, role) = text.split_once('=').context("expected NAME=ROLE, as in u_model=world")?;
    Ok((name.trim().into(), role.trim().parse()?))
}
