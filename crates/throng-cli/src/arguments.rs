//! The groups of command-line options that several commands share. The fields' doc comments are the help text.

use crate::value_parsers::{
    output_path_parser, parse_color, parse_fov, parse_position, parse_sample_count, parse_seconds, parse_size,
};
use clap::{Args, ValueEnum, value_parser};
use std::path::PathBuf;
use throng::glam::DVec3;
use throng::{Batching, Color, Culling};
use throng_gles::Form;
use throng_viewer::common::options::{RenderOptions, ShadowMode, SpawnOptions, ViewOptions};
use throng_wgpu::Tier;

/// The command-line form of [`RenderOptions`].
#[derive(Args)]
#[command(next_help_heading = "Rendering")]
pub struct RenderArguments {
    /// The width and height in pixels [default: 1280x720; bench: 256x144]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// The MSAA sample count [default: 4; bench: 1]
    #[arg(long, value_name = "N", value_parser = parse_sample_count)]
    samples: Option<u32>,
    /// The background color, in sRGB
    #[arg(long, value_name = "RRGGBB", value_parser = parse_color)]
    background: Option<Color>,
    /// Whether the sun casts shadows [default: on where the scene is lit; bench: off]
    #[arg(long)]
    shadows: Option<ShadowsValue>,
    /// The tier of the wgpu backend [default: the highest that the device supports]
    #[arg(long)]
    tier: Option<TierValue>,
    /// Use the OpenGL ES backend on headless EGL, batching with uniform arrays or with a uniform buffer
    #[arg(long, conflicts_with_all = ["tier", "shadows"])]
    gles: Option<GlesValue>,
    /// With --gles: the maximum number of objects in a batch [default: 25]
    #[arg(long, value_name = "N", requires = "gles", value_parser = value_parser!(u32).range(1..=65_536))]
    count: Option<u32>,
    /// How objects are combined into draws; it never changes the image
    #[arg(long, default_value = "auto")]
    batching: BatchingValue,
    /// Which culling methods are used; it never changes the image
    #[arg(long, default_value = "all")]
    culling: CullingValue,
    /// The maximum number of threads that plan a frame
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=256))]
    threads: u16,
}

#[derive(Clone, Copy, ValueEnum)]
enum ShadowsValue {
    On,
    Off,
}

#[derive(Clone, Copy, ValueEnum)]
enum TierValue {
    Low,
    Full,
}

#[derive(Clone, Copy, ValueEnum)]
enum GlesValue {
    Uniforms,
    Ubo,
}

#[derive(Clone, Copy, ValueEnum)]
enum BatchingValue {
    Auto,
    Instancing,
    Merging,
    Off,
}

#[derive(Clone, Copy, ValueEnum)]
enum CullingValue {
    All,
    Frustum,
    Off,
}

impl RenderArguments {
    pub fn to_options(&self) -> RenderOptions {
        RenderOptions {
            size: self.size,
            sample_count: self.samples,
            background: self.background,
            shadows: match self.shadows {
                None => ShadowMode::Auto,
                Some(ShadowsValue::On) => ShadowMode::On,
                Some(ShadowsValue::Off) => ShadowMode::Off,
            },
            tier: self.tier.map(|value| match value {
                TierValue::Low => Tier::Low,
                TierValue::Full => Tier::Full,
            }),
            gles_form: self.gles.map(|value| match value {
                GlesValue::Uniforms => Form::Uniforms,
                GlesValue::Ubo => Form::Ubo,
            }),
            batch_size: self.count,
            batching: match self.batching {
                BatchingValue::Auto => Batching::Auto,
                BatchingValue::Instancing => Batching::Instancing,
                BatchingValue::Merging => Batching::Merging,
                BatchingValue::Off => Batching::Off,
            },
            culling: match self.culling {
                CullingValue::All => Culling::All,
                CullingValue::Frustum => Culling::Frustum,
                CullingValue::Off => Culling::Off,
            },
            thread_count: self.threads,
        }
    }
}

/// The command-line form of [`ViewOptions`].
#[derive(Args)]
#[command(next_help_heading = "View")]
pub struct ViewArguments {
    /// Look through a camera of a glTF file, given by its name or its index in the scene
    #[arg(long, value_name = "NAME|INDEX", conflicts_with_all = ["eye", "target", "fov"])]
    camera: Option<String>,
    /// The camera position [default: that of the scene's camera, or one that frames the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_position, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// The point that the camera looks at, with +Y up
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_position, allow_hyphen_values = true)]
    target: Option<DVec3>,
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", value_parser = parse_fov)]
    fov: Option<f32>,
    /// Base colors only, without lighting, shadows, emission or tone mapping
    #[arg(long)]
    unlit: bool,
    /// Write the frame's counts of objects, draws, triangles, skin matrices and uploaded bytes
    #[arg(long, value_name = "FILE.json", value_parser = output_path_parser("json"))]
    stats: Option<PathBuf>,
}

impl ViewArguments {
    pub fn to_options(&self) -> ViewOptions {
        ViewOptions {
            camera: self.camera.clone(),
            eye: self.eye,
            target: self.target,
            fov: self.fov,
            unlit: self.unlit,
            stats_path: self.stats.clone(),
        }
    }
}

/// The command-line form of [`SpawnOptions`]. `throng view` replaces the help of `--clip` and `--time`.
#[derive(Args)]
pub struct SpawnArguments {
    /// The clip to sample the pose from [default: none, or those that a scene file plays]
    #[arg(long, value_name = "INDEX_OR_NAME")]
    clip: Option<String>,
    /// The time to render. After its end, --clip holds its last pose
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = parse_seconds)]
    time: f32,
    /// Spawn this many copies on a grid, each at a different phase of the clip
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    copies: u32,
}

impl SpawnArguments {
    pub fn to_options(&self) -> SpawnOptions {
        SpawnOptions { clip: self.clip.clone(), time: self.time, copy_count: self.copies }
    }
}
