//! Loads, poses and frames a file. `throng render` and `throng report` share this, so that they use the same frame.

use crate::arguments::{RenderArguments, SpawnArguments, ViewArguments};
use crate::image_renderer::ImageRenderer;
use crate::model_loading::{import_model, read_model};
use crate::terminal::create_progress_bar;
use anyhow::Result;
use clap::Args;
use std::path::{Path, PathBuf};
use throng::{Color, Play, Scene, View};
use throng_gltf::{Instance, Prefab};
use throng_viewer::common::camera::{SceneBounds, aspect_ratio};
use throng_viewer::common::copies::{golden_ratio_sequence, spawn_grid};
use throng_viewer::common::glsl_material::load_glsl_materials;
use throng_viewer::common::import::{import_options, parse_clip_key, select_background, select_shadows};
use throng_viewer::common::model_camera::select_model_camera;
use throng_viewer::common::options::SpawnOptions;

/// The input file, and the options that determine its frame.
#[derive(Args)]
pub struct SceneArguments {
    /// A .gltf or .glb model, or a .throng.toml scene file
    file: PathBuf,
    #[command(flatten)]
    spawn: SpawnArguments,
    #[command(flatten)]
    view: ViewArguments,
    #[command(flatten)]
    render: RenderArguments,
}

/// A file's scene and view, ready to be planned.
pub struct PreparedScene {
    /// The input file's path, for messages.
    pub file_name: String,
    pub renderer: ImageRenderer,
    pub view: View,
    pub background: Color,
    /// One instance for each copy of the file.
    pub instances: Vec<Instance>,
    /// The value of `--stats`.
    pub stats_path: Option<PathBuf>,
}

impl PreparedScene {
    /// Loads the file. `image_path` is the image that the command will write, which must not be one of the inputs.
    pub fn load(arguments: &SceneArguments, image_path: Option<&Path>) -> Result<Self> {
        let view_options = arguments.view.to_options();
        let render_options = arguments.render.to_options();
        let file_name = arguments.file.display().to_string();

        let model = read_model(&arguments.file, &[image_path, view_options.stats_path.as_deref()])?;
        let mut renderer = ImageRenderer::new(&render_options)?;
        let scene = &mut renderer.scene;
        let loaded = import_model(model, scene, &import_options(&view_options, &render_options))?;
        load_glsl_materials(&loaded.library, &mut renderer.canvas)?;
        if loaded.prefab.bounds().is_none() {
            eprintln!("warning: {file_name}: there is nothing to draw");
        }
        let instances = spawn_posed_copies(&loaded.prefab, scene, &arguments.spawn.to_options(), &arguments.file)?;

        let bounds = SceneBounds::from_scene(scene);
        let mut camera = match select_model_camera(&view_options, &loaded.prefab, &instances[0], scene)? {
            Some(camera) => bounds.add_target(camera, aspect_ratio(renderer.size)).camera,
            None => bounds.create_initial_camera(&view_options, loaded.camera, aspect_ratio(renderer.size))?.camera,
        };
        bounds.fit_near_plane(&mut camera, scene)?;

        let mut view = View::new(camera);
        view.passes = loaded.passes.over(&instances);
        view.shadows = select_shadows(&view_options, loaded.shadows, bounds, &camera, scene);
        render_options.apply_to_view(&mut view);

        let background = select_background(&render_options, scene);
        Ok(Self { file_name, renderer, view, background, instances, stats_path: view_options.stats_path })
    }
}

/// Spawns the copies of `prefab`, each frozen in its pose at `options.time`.
fn spawn_posed_copies(
    prefab: &Prefab,
    scene: &mut Scene,
    options: &SpawnOptions,
    path: &Path,
) -> Result<Vec<Instance>> {
    let progress_bar = create_progress_bar("Spawning copies", options.copy_count);
    let instances = spawn_grid(prefab, scene, options.copy_count, path, |scene, instance, copy_index| {
        if let Some(clip) = &options.clip {
            instance.play(scene, parse_clip_key(clip), Play::once)?;
        }
        freeze_clips(scene, instance, options.time, copy_index)?;
        progress_bar.inc(1);
        Ok(())
    })?;
    scene.set_time(options.time)?;
    Ok(instances)
}

/// Pauses the clips of a copy at the point that they reach after `time` seconds, plus the copy's phase offset.
fn freeze_clips(scene: &mut Scene, instance: &Instance, time: f32, copy_index: u32) -> Result<(), throng::Error> {
    let phase = golden_ratio_sequence(copy_index);
    for skeleton in instance.skeletons() {
        let Some(playback) = scene.playing(skeleton, 0)? else { continue };
        let duration = scene.clip_duration(playback.clip)?;
        let mut clip_time = playback.time + time * playback.speed;
        if !playback.looped {
            clip_time = clip_time.clamp(0.0, duration);
        }

        // The phase offset must wrap around, or else the copies of a finished clip would all have its last pose.
        let looped = playback.looped || copy_index > 0;
        scene.play(skeleton, Play { time: clip_time + phase * duration, speed: 0.0, looped, ..playback })?;
    }
    Ok(())
}
