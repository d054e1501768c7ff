//! Derives the import and view settings of a glTF file or scene file from the user's options.

use super::camera::SceneBounds;
use super::options::{RenderOptions, ShadowMode, ViewOptions};
use throng::{Camera, Color, Scene, Shadows};
use throng_gltf::{ClipKey, Options};

/// The sRGB clear color of a scene without fog.
const DEFAULT_BACKGROUND: u32 = 0x30343c;

/// Returns the default import options, with the compilation of WGSL materials enabled.
pub fn base_import_options() -> Options {
    Options { compile: Some(|name, source| Ok(throng_wgpu::compile(name, source)?)), ..Options::default() }
}

/// Returns [`base_import_options`] with the user's choice of shading and shadows applied.
pub fn import_options(view_options: &ViewOptions, render_options: &RenderOptions) -> Options {
    Options {
        unlit: view_options.unlit,
        character_shadows: render_options.shadows == ShadowMode::On,
        ..base_import_options()
    }
}

/// Returns the clear color: the user's choice, or else the scene's fog color, or else dark gray.
pub fn select_background(options: &RenderOptions, scene: &Scene) -> Color {
    let fog_color = scene.environment().fog.map(|fog| fog.color);
    options.background.or(fog_color).unwrap_or(Color::srgb(DEFAULT_BACKGROUND))
}

/// Returns the shadow settings: those of the scene file, or else settings fitted to `bounds`. An unlit view has none.
pub fn select_shadows(
    options: &ViewOptions,
    file_shadows: Option<Shadows>,
    bounds: SceneBounds,
    camera: &Camera,
    scene: &Scene,
) -> Option<Shadows> {
    if options.unlit {
        return None;
    }
    Some(file_shadows.unwrap_or_else(|| bounds.fit_shadows(camera, scene)))
}

/// Interprets `text` as a clip index if it is an unsigned integer, and as a clip name otherwise.
pub fn parse_clip_key(text: &str) -> ClipKey<'_> {
    text.parse().map_or(ClipKey::Name(text), ClipKey::Index)
}
