//! The workloads of `throng bench`. Those that `bench/bevy` also has use exactly the same positions and edits.
//!
//! Each call of [`update`](crate::Demo::update) makes one frame's edits, which accumulate over the frames.

mod crowd;
mod cuboids;
mod edge_cases;
mod edits;
mod lcg;

pub use crowd::spawn_foxes;

use crate::plaza::Plaza;
use crate::{BuildResult, CITY, DemoEntry, INTERIOR, STREET};
use crowd::SharedAssets;
use cuboids::Cuboids;
use edge_cases::{EditRandomObjects, MoveIndividually, StreamMeshes};
use edits::{Churn, MoveAll, MoveRandom, Recolor};
use throng::{Scene, Throttle};

/// The number of frames in one second of a workload's simulated time.
pub const FRAME_RATE: f32 = 60.0;

/// A benchmark scene and its per-frame edits.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// The name on the command line.
    pub name: &'static str,
    /// One line of help text.
    pub description: &'static str,
    constructor: Constructor,
}

/// Adds a workload to a scene. The second parameter is its number of objects, avatars or materials.
type ScalableBuildFn = fn(&mut Scene, usize) -> BuildResult;

#[derive(Clone, Copy, Debug)]
enum Constructor {
    FixedSize(fn(&mut Scene) -> BuildResult),
    /// `build` receives `default_count` multiplied by the scale.
    Scalable {
        default_count: usize,
        build: ScalableBuildFn,
    },
}

impl Workload {
    const fn new(name: &'static str, default_count: usize, description: &'static str, build: ScalableBuildFn) -> Self {
        Self { name, description, constructor: Constructor::Scalable { default_count, build } }
    }

    const fn from_demo(demo: DemoEntry) -> Self {
        Self { name: demo.name, description: demo.description, constructor: Constructor::FixedSize(demo.build) }
    }

    /// Returns the entry of [`WORKLOADS`] that has `name`, if there is one.
    pub fn find_by_name(name: &str) -> Option<&'static Self> {
        WORKLOADS.iter().find(|workload| workload.name == name)
    }

    /// Adds the workload to `scene`, with its numbers of objects and edits multiplied by `scale`. The workloads `city`,
    /// `street` and `interior` ignore `scale`.
    ///
    /// # Errors
    ///
    /// Returns the [`Error`](throng::Error) of the scene edit that failed, if the workload exceeds the capacity or the
    /// limits of `scene`.
    pub fn build(&self, scene: &mut Scene, scale: f64) -> BuildResult {
        match self.constructor {
            Constructor::FixedSize(build) => build(scene),
            Constructor::Scalable { default_count, build } => {
                let count = (default_count as f64 * scale).round().max(1.0) as usize;
                build(scene, count)
            }
        }
    }
}

/// All workloads that need no input file and no specific backend.
pub const WORKLOADS: &[Workload] = &[
    Workload::new("floor", 1, "One moving cuboid: the fixed cost of a frame in wgpu and the driver", build_unique),
    Workload::new(
        "static-100k",
        100_000,
        "100,000 cuboids of 16 meshes and 16 materials, and a rotating camera that sees 21%",
        build_static,
    ),
    Workload::new("static-1m", 1_000_000, "The same with 1,000,000", build_static),
    Workload::new("moving-all", 100_000, "100,000, all moved each frame", |scene, count| {
        Cuboids::spawn_scattered(scene, count)?.into_workload(MoveAll)
    }),
    Workload::new("moving-1pct", 100_000, "100,000, a random 1% moved each frame", |scene, count| {
        Cuboids::spawn_scattered(scene, count)?.into_workload(MoveRandom::new(count / 100))
    }),
    Workload::new("churn", 100_000, "100,000, with 1,000 removed and 1,000 spawned each frame", |scene, count| {
        Cuboids::spawn_scattered(scene, count)?.into_workload(Churn::new(count / 100))
    }),
    Workload::new("unique", 5_000, "5,000 distinct meshes in one material, all moved each frame", build_unique),
    Workload::new("avatars-32", 32, "32 animated avatars of 25 skinned parts on 64 joints", build_avatars),
    Workload::new("avatars-1000", 1_000, "The same with 1,000 avatars", build_avatars),
    Workload::new(
        "properties",
        100_000,
        "static-100k with a base_color each, a random 10% rewritten each frame",
        |scene, count| Recolor::build_workload(scene, count, count / 10),
    ),
    Workload::new("growth", 100_000, "static-100k and 900,000 more objects outside the frustum", |scene, count| {
        Cuboids::spawn_scattered(scene, count)?.spawn_outside_frustum(scene, 9 * count)?.into_static_workload()
    }),
    Workload::from_demo(CITY),
    Workload::from_demo(STREET),
    Workload::from_demo(INTERIOR),
    Workload::new(
        "plaza-1000",
        1_000,
        "The plaza with 1,000 avatars, throttled to 2 pixels in a view 1,080 high",
        |scene, count| build_plaza(scene, count, Some(Throttle { pixels: 2.0, height: 1080 })),
    ),
    Workload::new(
        "plaza-1000-unthrottled",
        1_000,
        "The same, with every visible avatar evaluated in each frame",
        |scene, count| build_plaza(scene, count, None),
    ),
    Workload::new("ten", 10, "Ten distinct meshes, all moved each frame", build_unique),
    Workload::new("moving-singly", 100_000, "moving-all with a call for each object", |scene, count| {
        Cuboids::spawn_scattered(scene, count)?.into_workload(MoveIndividually)
    }),
    Workload::new("families", 100_000, "100,000 in groups of 11, whose parents all move each frame", |scene, count| {
        edge_cases::spawn_hierarchies(scene, count)?.into_workload(MoveAll)
    }),
    Workload::new(
        "teleporting",
        100_000,
        "100,000, a random 1% moved to a random position each frame",
        |scene, count| Cuboids::spawn_scattered(scene, count)?.into_workload(EditRandomObjects::TELEPORT),
    ),
    Workload::new(
        "repainting",
        100_000,
        "100,000, a random 1% assigned another material each frame",
        |scene, count| Cuboids::spawn_scattered(scene, count)?.into_workload(EditRandomObjects::CHANGE_MATERIAL),
    ),
    Workload::new("one-spot", 100_000, "churn that starts with all 100,000 at one visible position", |scene, count| {
        edge_cases::spawn_coincident(scene, count)?.into_workload(Churn::new(count / 100))
    }),
    Workload::new(
        "transparent",
        20_000,
        "20,000 transparent cuboids of 16 meshes, with a color each",
        |scene, count| edge_cases::spawn_transparent(scene, count)?.into_static_workload(),
    ),
    Workload::new("many-meshes", 20_000, "20,000 cuboids with a mesh each, and a rotating camera", |scene, count| {
        edge_cases::spawn_many_meshes(scene, count)?.into_static_workload()
    }),
    Workload::new("streaming", 20_000, "The same, with 20 meshes removed and 20 added each frame", |scene, count| {
        edge_cases::spawn_many_meshes(scene, count)?.into_workload(StreamMeshes)
    }),
    Workload::new("many-materials", 2_000, "20,000 cuboids of 2,000 materials with a texture each", |scene, count| {
        edge_cases::spawn_many_materials(scene, count)?.into_static_workload()
    }),
    Workload::new("many-clips", 1_000, "avatars-1000 with a clip each", |scene, count| {
        crowd::spawn_avatars(scene, count, SharedAssets::MeshesAndRig)
    }),
    Workload::new("many-rigs", 1_000, "avatars-1000 with a rig and a clip each", |scene, count| {
        crowd::spawn_avatars(scene, count, SharedAssets::MeshesOnly)
    }),
];

fn build_static(scene: &mut Scene, object_count: usize) -> BuildResult {
    Cuboids::spawn_scattered(scene, object_count)?.into_static_workload()
}

fn build_unique(scene: &mut Scene, object_count: usize) -> BuildResult {
    Cuboids::spawn_unique(scene, object_count)?.into_workload(MoveAll)
}

fn build_avatars(scene: &mut Scene, avatar_count: usize) -> BuildResult {
    crowd::spawn_avatars(scene, avatar_count, SharedAssets::All)
}

fn build_plaza(scene: &mut Scene, avatar_count: usize, throttle: Option<Throttle>) -> BuildResult {
    Ok(Box::new(Plaza::new(scene, avatar_count)?.with_throttle(throttle)))
}
