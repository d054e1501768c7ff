//! Builds and animates a demo with the user's options applied.

use super::camera::{aim_camera, set_aspect_ratio};
use super::options::{RenderOptions, ViewOptions};
use anyhow::{Result, bail};
use std::collections::HashSet;
use throng::{Color, Error, Scene, Shading, View};
use throng_demos::plaza::Plaza;
use throng_demos::{Demo, DemoEntry, PLAZA, find_ground_target};

/// The inputs of one [`DemoScene::update`].
#[derive(Clone, Copy, PartialEq)]
struct UpdateInputs {
    time: f32,
    aspect_ratio: f32,
}

/// A demo and its view.
pub struct DemoScene {
    /// The demo's view as of the last [`update`](Self::update).
    pub view: View,
    /// The clear color.
    pub background: Color,
    /// The demo that animates the scene.
    pub demo: Box<dyn Demo>,
    view_options: ViewOptions,
    last_update: Option<UpdateInputs>,
}

impl DemoScene {
    /// Builds the demo `entry` in `scene`. `avatar_count` overrides the number of avatars in the plaza.
    ///
    /// # Errors
    ///
    /// Fails if `avatar_count` is set for a demo other than the plaza, if `view_options` selects a glTF camera, or if
    /// the demo exceeds the scene's limits.
    pub fn new(
        entry: DemoEntry,
        avatar_count: Option<u32>,
        view_options: &ViewOptions,
        render_options: &RenderOptions,
        scene: &mut Scene,
    ) -> Result<Self> {
        if view_options.camera.is_some() {
            bail!("--camera applies only to glTF files; the {} demo has no glTF cameras", entry.name);
        }
        let demo = match avatar_count {
            None => (entry.build)(scene)?,
            Some(count) if entry.name == PLAZA.name => Box::new(Plaza::new(scene, count as usize)?),
            Some(_) => bail!("--avatars applies only to the plaza demo; the {} demo has no avatars", entry.name),
        };

        // `update` sets the actual aspect ratio.
        let mut view = demo.create_view(1.0);
        render_options.apply_to_view(&mut view);
        if view_options.unlit {
            view.shadows = None;
            make_materials_unlit(scene)?;
        }

        let background = render_options.background.unwrap_or(demo.background_color());
        Ok(Self { view, background, demo, view_options: view_options.clone(), last_update: None })
    }

    /// Animates `scene` and the camera to `time`, in seconds. Does nothing if the previous call had the same `time`
    /// and `aspect_ratio`.
    ///
    /// # Errors
    ///
    /// Fails if the scene rejects one of the demo's edits, or with an
    /// [`EyeAtTargetError`](super::camera::EyeAtTargetError) if the options put the camera at its target.
    pub fn update(&mut self, scene: &mut Scene, time: f32, aspect_ratio: f32) -> Result<()> {
        let inputs = Some(UpdateInputs { time, aspect_ratio });
        if self.last_update == inputs {
            return Ok(());
        }
        self.last_update = inputs;

        let initial_camera = self.demo.create_view(aspect_ratio).camera;
        self.view.camera = initial_camera;
        self.demo.update(scene, &mut self.view, time)?;

        let options = &self.view_options;
        let camera = &mut self.view.camera;
        if let Some(fov) = options.fov {
            camera.projection.y_axis.y = (fov / 2.0).tan().recip();
        }
        set_aspect_ratio(camera, aspect_ratio);
        if options.eye.is_some() || options.target.is_some() {
            let eye = options.eye.unwrap_or(camera.position);
            let target = options.target.unwrap_or(find_ground_target(&initial_camera));
            aim_camera(camera, eye, target)?;
        }
        Ok(())
    }
}

/// Changes every material that an object of `scene` uses to [`Shading::Unlit`].
///
/// # Errors
///
/// Forwards the error of [`Scene::replace_material`].
pub fn make_materials_unlit(scene: &mut Scene) -> Result<(), Error> {
    let mut material_ids = HashSet::new();
    for object_id in scene.objects() {
        material_ids.extend(scene.object(object_id)?.shape.parts().map(|part| part.material));
    }

    for material_id in material_ids {
        let mut material = scene.material(material_id)?.clone();
        material.shading = Shading::Unlit;
        scene.replace_material(material_id, material)?;
    }
    Ok(())
}
