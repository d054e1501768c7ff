//! Generated scenes: the demos of `throng demo` and the workloads of `throng bench`.
//!
//! They use only the public API of `throng`, and need no GPU.

mod city;
pub mod dashboard;
pub mod interior;
mod math;
mod mesh_builder;
mod orbit;
pub mod plaza;
mod random;
pub mod workloads;

pub use orbit::{OrbitCamera, find_ground_target};

use throng::{Color, Error, Object, Scene, View};

/// The animation and the camera of a generated scene.
pub trait Demo: Send {
    /// Returns the clear color.
    fn background_color(&self) -> Color;

    /// Creates the demo's initial view. `aspect` is the image's width divided by its height.
    fn create_view(&self, aspect: f32) -> View;

    /// Updates `scene` and the camera of `view` to the time `seconds`, measured from the start of the demo.
    ///
    /// # Errors
    ///
    /// Returns the [`Error`] of the scene edit that failed, for example if one of the demo's objects was removed.
    fn update(&mut self, scene: &mut Scene, view: &mut View, seconds: f32) -> Result<(), Error>;

    /// Returns all parts that can be spawned on the demo's avatars. It is empty for a demo without avatars.
    fn avatar_parts(&self) -> Vec<AvatarPart> {
        Vec::new()
    }
}

/// A body part, clothing item or accessory that fits any of a demo's avatars.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AvatarPart {
    /// The name of the equipment slot, such as "Hat". An avatar has at most one part in each slot.
    pub slot: &'static str,
    /// The display name, which is unique within `slot`.
    pub name: &'static str,
    /// The object to spawn. The caller must set its parent to the avatar's skeleton.
    pub object: Object,
}

/// The result of adding a demo or a workload to a scene.
pub type BuildResult = Result<Box<dyn Demo>, Error>;

/// The name, help text and constructor of a demo.
#[derive(Clone, Copy, Debug)]
pub struct DemoEntry {
    /// The name on the command line.
    pub name: &'static str,
    /// One line of help text.
    pub description: &'static str,
    /// Adds the demo to a scene.
    pub build: fn(&mut Scene) -> BuildResult,
}

/// All demos. The first is the default.
pub const DEMOS: &[DemoEntry] = &[PLAZA, CITY, STREET, INTERIOR, DASHBOARD];

/// The only demo that has avatars.
pub const PLAZA: DemoEntry = DemoEntry {
    name: "plaza",
    description: "A sunny square with a crowd of modular avatars",
    build: |scene| Ok(Box::new(plaza::Plaza::new(scene, plaza::Plaza::DEFAULT_AVATAR_COUNT)?)),
};

const STREET: DemoEntry = DemoEntry {
    name: "street",
    description: "The city at street level, where buildings occlude nearly all of it",
    build: |scene| Ok(Box::new(city::City::new(scene)?.with_street_camera())),
};

const INTERIOR: DemoEntry = DemoEntry {
    name: "interior",
    description: "400 furnished rooms of over 200,000 objects, with doors that open and close",
    build: |scene| Ok(Box::new(interior::Interior::new(scene)?)),
};

const CITY: DemoEntry = DemoEntry {
    name: "city",
    description: "A generated city of over 100,000 objects, with LODs",
    build: |scene| Ok(Box::new(city::City::new(scene)?)),
};

const DASHBOARD: DemoEntry = DemoEntry {
    name: "dashboard",
    description: "An instrument cluster of 900 distinct moving meshes, merged into a few draws",
    build: |scene| Ok(Box::new(dashboard::Dashboard::new(scene)?)),
};
