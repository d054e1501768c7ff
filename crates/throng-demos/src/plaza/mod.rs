//! A sunny square with a crowd of modular avatars, generated from a seed.
//!
//! Each avatar is one skeleton with 17 separately skinned body parts, plus clothes, hair and accessories. The avatars
//! and the level share one material, and take their colors from one per-instance property.

mod avatar_assets;
mod body;
mod clips;
mod crowd;
mod head;
mod houses;
mod layout;
mod level;
mod material;
mod props;
mod rig;
mod skinning;
#[cfg(test)]
mod tests;

use crate::{AvatarPart, Demo};
use crowd::Crowd;
use fastrand::Rng;
use layout::Layout;
use level::Level;
use material::SharedMaterial;
use throng::glam::{camera::rh::proj::directx, vec3};
use throng::{Camera, Color, Error, Scene, Shadows, Throttle, View};

const SEED: u64 = 1;

/// A square whose size depends on its number of avatars, with a camera at its edge.
pub struct Plaza {
    level: Level,
    crowd: Crowd,
    /// The radius of the crowd, in meters.
    radius: f32,
    throttle: Option<Throttle>,
}

impl Plaza {
    pub(crate) const DEFAULT_AVATAR_COUNT: usize = 32;

    /// Adds the square and `avatar_count` avatars to `scene`, and sets the scene's environment.
    ///
    /// # Errors
    ///
    /// Returns the [`Error`] of the scene edit that failed, if the plaza exceeds the capacity or the limits of `scene`.
    pub fn new(scene: &mut Scene, avatar_count: usize) -> Result<Self, Error> {
        Self::with_seed(scene, avatar_count, SEED)
    }

    fn with_seed(scene: &mut Scene, avatar_count: usize, seed: u64) -> Result<Self, Error> {
        let material = SharedMaterial::new(scene)?;
        let mut rng = Rng::with_seed(seed);
        let layout = Layout::new(avatar_count, &mut rng);
        let crowd = Crowd::new(scene, material, &layout.spawn_points, &mut rng)?;
        let level = Level::new(scene, material, &layout, &mut rng)?;

        let mut plaza = Self { level, crowd, radius: layout.radius, throttle: Some(Throttle::default()) };
        plaza.animate_scene(scene, 0.0)?;
        Ok(plaza)
    }

    /// Sets the animation throttle of the views that it creates.
    pub(crate) fn with_throttle(self, throttle: Option<Throttle>) -> Self {
        Self { throttle, ..self }
    }

    fn animate_scene(&mut self, scene: &mut Scene, seconds: f32) -> Result<(), Error> {
        self.level.update(scene, seconds)?;
        self.crowd.update(scene, seconds.into())
    }

    /// Returns `camera` at the time `seconds`. It oscillates along X, and is higher for a larger crowd.
    fn animate_camera(&self, camera: Camera, seconds: f32) -> Camera {
        let eye = vec3(1.6 * (seconds * 0.12).sin(), 2.15 + 0.028 * self.radius, self.radius + 5.0);
        camera.look_at(eye, vec3(0.0, eye.y - 0.8, eye.z - 13.0))
    }
}

impl Demo for Plaza {
    fn background_color(&self) -> Color {
        Color::srgb(level::HAZE_COLOR)
    }

    fn create_view(&self, aspect: f32) -> View {
        // Reversed depth prevents z-fighting between the layers of paving at the far side of a large square.
        let projection = directx::perspective_infinite_reverse(46f32.to_radians(), aspect, 0.1);
        let mut view = View::new(self.animate_camera(Camera::new(projection), 0.0));
        view.shadows = Some(Shadows { cascades: 2, size: 2048, distance: 2.0 * self.radius + 28.0 });
        view.throttle = self.throttle;
        view
    }

    fn update(&mut self, scene: &mut Scene, view: &mut View, seconds: f32) -> Result<(), Error> {
        view.camera = self.animate_camera(view.camera, seconds);
        self.animate_scene(scene, seconds)
    }

    fn avatar_parts(&self) -> Vec<AvatarPart> {
        self.crowd.assets.list_parts()
    }
}
