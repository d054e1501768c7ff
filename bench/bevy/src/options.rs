//! The command line. Every argument has the form `key=value`; `bench/README.md` lists the keys.

use std::fmt::Debug;
use std::str::FromStr;

/// The benchmark scene.
#[derive(Clone, Copy, PartialEq)]
pub enum Scene {
    Empty,
    Static,
    Moving,
    Churn,
    /// Every object has its own mesh.
    Unique,
    /// Copies of an animated glTF model.
    Model,
    /// Generated avatars of many skinned parts.
    Avatar,
}

impl Scene {
    pub fn is_crowd(self) -> bool {
        matches!(self, Self::Model | Self::Avatar)
    }
}

/// The configuration of Bevy's renderer.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Default,
    /// Culling runs on the GPU only.
    Fast,
    /// GPU preprocessing is disabled, as on Bevy's GL backend.
    Cpu,
    /// The device has WebGL2's limits.
    WebGl2,
}

/// The parsed command line.
pub struct Options {
    pub scene: Scene,
    pub mode: Mode,
    pub object_count: usize,
    /// The percentage of the objects that move in each frame of [`Scene::Moving`].
    pub moving_percent: usize,
    pub is_single_threaded: bool,
    /// The minimum size of the compute thread pool, or 0 for Bevy's default.
    pub min_thread_count: usize,
    /// Whether Bevy skips transform propagation for subtrees that did not change.
    pub optimizes_static_transforms: bool,
    pub disables_indirect_draws: bool,
    pub asset_directory: String,
    pub model_path: String,
    pub clip_index: usize,
    pub part_count: usize,
    /// The length of each avatar part's joint list. `None` lists every joint.
    pub joints_per_part: Option<usize>,
    /// Whether the avatars' clip animates the translation of every joint, and not only of the root.
    pub animates_translations: bool,
    pub width: u32,
    pub height: u32,
    /// Whether materials are lit by a sun with three shadow cascades.
    pub is_lit: bool,
    pub warm_up_frame_count: usize,
    pub max_frame_count: usize,
    pub max_seconds: f64,
    pub screenshot_path: Option<String>,
}

impl Options {
    /// Parses the process's arguments, and panics if a value is invalid.
    pub fn parse() -> Self {
        let scene = match get_argument::<String>("scene").as_deref() {
            Some("empty") => Scene::Empty,
            Some("static") | None => Scene::Static,
            Some("moving") => Scene::Moving,
            Some("churn") => Scene::Churn,
            Some("unique") => Scene::Unique,
            Some("fox") => Scene::Model,
            Some("avatar") => Scene::Avatar,
            Some(name) => panic!("`scene` is {name:?}; expected empty, static, moving, churn, unique, fox or avatar"),
        };
        let mode = match get_argument::<String>("mode").as_deref() {
            Some("default") | None => Mode::Default,
            Some("fast") => Mode::Fast,
            Some("cpu") => Mode::Cpu,
            Some("webgl2") => Mode::WebGl2,
            Some(name) => panic!("`mode` is {name:?}; expected default, fast, cpu or webgl2"),
        };
        let moving_percent = get_argument("pct").unwrap_or(100);
        let everything_moves =
            scene.is_crowd() || scene == Scene::Unique || (scene == Scene::Moving && moving_percent == 100);
        Self {
            scene,
            mode,
            object_count: get_argument("n").unwrap_or(100_000),
            moving_percent,
            is_single_threaded: get_argument::<String>("exec").is_some_and(|executor| executor == "st"),
            min_thread_count: get_argument("pool").unwrap_or(0),
            optimizes_static_transforms: get_flag("sto").unwrap_or(!(mode == Mode::Fast && everything_moves)),
            disables_indirect_draws: mode == Mode::Cpu || get_flag("noindirect").unwrap_or(false),
            asset_directory: get_argument("assets").unwrap_or_else(|| "assets".into()),
            model_path: get_argument("model").unwrap_or_else(|| "Fox.glb".into()),
            clip_index: get_argument("clip").unwrap_or(2),
            part_count: get_argument("parts").unwrap_or(25),
            joints_per_part: get_argument("subset"),
            animates_translations: get_flag("trans").unwrap_or(false),
            width: get_argument("width").unwrap_or(256),
            height: get_argument("height").unwrap_or(144),
            is_lit: get_flag("lit").unwrap_or(false),
            warm_up_frame_count: get_argument("warm").unwrap_or(30),
            max_frame_count: get_argument("frames").unwrap_or(300),
            max_seconds: get_argument("secs").unwrap_or(4.0),
            screenshot_path: get_argument("shot"),
        }
    }
}

/// Parses the value of the last argument that starts with `key=`.
fn get_argument<T: FromStr<Err: Debug>>(key: &str) -> Option<T> {
    let prefix = format!("{key}=");
    let value = std::env::args().rev().find_map(|argument| argument.strip_prefix(&prefix).map(String::from))?;
    Some(value.parse().unwrap_or_else(|error| panic!("`{key}` is {value:?}: {error:?}")))
}

/// Parses an argument whose value is 0 or 1.
fn get_flag(key: &str) -> Option<bool> {
    get_argument::<u8>(key).map(|value| value != 0)
}
