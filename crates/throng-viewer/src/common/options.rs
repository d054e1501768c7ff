//! The settings that apply to both the viewer and the commands that render images.

use std::path::PathBuf;
use throng::glam::DVec3;
use throng::{Batching, Color, Culling, Limits, Scene, View};
use throng_gles::Form;
use throng_wgpu::Tier;

/// Whether the sun casts shadows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ShadowMode {
    /// A lit scene has shadows, but its skinned characters do not cast them.
    #[default]
    Auto,
    /// A lit scene has shadows, including those of skinned characters.
    On,
    /// No shadow maps are rendered.
    Off,
}

/// Renderer settings, which are independent of the scene.
#[derive(Clone)]
pub struct RenderOptions {
    /// The width and height of the image or window, in pixels. `None` selects the command's default.
    pub size: Option<[u32; 2]>,
    /// The MSAA sample count. `None` selects the command's default.
    pub sample_count: Option<u32>,
    /// The clear color. `None` selects the scene's default.
    pub background: Option<Color>,
    /// Whether the sun casts shadows.
    pub shadows: ShadowMode,
    /// The tier of the wgpu backend. `None` selects the highest tier that the device supports.
    pub tier: Option<Tier>,
    /// Selects the OpenGL ES backend, with this form of batching. `None` selects the wgpu backend.
    pub gles_form: Option<Form>,
    /// The maximum object count of an OpenGL ES batch. `None` selects the backend's default.
    pub batch_size: Option<u32>,
    /// How objects are combined into draws.
    pub batching: Batching,
    /// The culling methods to use.
    pub culling: Culling,
    /// The maximum number of threads that plan a frame.
    pub thread_count: u16,
}

impl Default for RenderOptions {
    fn default() -> Self {
        Self {
            size: None,
            sample_count: None,
            background: None,
            shadows: ShadowMode::Auto,
            tier: None,
            gles_form: None,
            batch_size: None,
            batching: Batching::Auto,
            culling: Culling::All,
            thread_count: 1,
        }
    }
}

impl RenderOptions {
    /// The sample count of images and of the viewer, if `sample_count` is `None`.
    pub const DEFAULT_SAMPLE_COUNT: u32 = 4;

    /// Creates an empty scene for a backend with `limits`, using `batch_size` and `thread_count`.
    ///
    /// # Errors
    ///
    /// Returns the error of [`Scene::set_threads`] if the thread pool cannot be created.
    pub fn create_scene(&self, limits: Limits) -> Result<Scene, throng::Error> {
        let mut scene = Scene::new(Limits { batch_size: self.batch_size.or(limits.batch_size), ..limits });
        scene.set_threads(self.thread_count.into())?;
        Ok(scene)
    }

    /// Sets the batching and culling of `view`, and removes its shadows if they are off.
    pub fn apply_to_view(&self, view: &mut View) {
        view.batching = self.batching;
        view.culling = match self.culling {
            // Occlusion culling is unsafe with GLSL materials, since the scene cannot tell whether they are opaque.
            Culling::All if self.gles_form.is_some() => Culling::Frustum,
            culling => culling,
        };
        if self.shadows == ShadowMode::Off {
            view.shadows = None;
        }
    }
}

/// The camera and the shading of a view, and where its statistics are written.
#[derive(Clone, Default)]
pub struct ViewOptions {
    /// The index or name of the glTF camera to look through. It takes precedence over `eye`, `target` and `fov`.
    pub camera: Option<String>,
    /// Overrides the camera position, in world space.
    pub eye: Option<DVec3>,
    /// Overrides the point that the camera looks at, in world space.
    pub target: Option<DVec3>,
    /// Overrides the vertical field of view, in radians.
    pub fov: Option<f32>,
    /// Whether materials show their base color only, without lighting, shadows, emission or tone mapping.
    pub unlit: bool,
    /// The JSON file that receives the statistics of the last frame.
    pub stats_path: Option<PathBuf>,
}

/// How many copies of an imported file are spawned, and how they are animated.
#[derive(Clone)]
pub struct SpawnOptions {
    /// The index or name of the clip to play.
    pub clip: Option<String>,
    /// The animation and shader time of the first frame, in seconds.
    pub time: f32,
    /// The number of copies on the grid. It must be at least 1.
    pub copy_count: u32,
}

impl Default for SpawnOptions {
    fn default() -> Self {
        Self { clip: None, time: 0.0, copy_count: 1 }
    }
}
