//! Reads glTF 2.0 models (`.gltf`, `.glb`) and scene files (`NAME.throng.toml`) into a [`throng::Scene`].
//!
//! A [`Model`] is a file that has been parsed and validated. Adding it to a scene stores its assets and returns a
//! [`Prefab`], and each spawn of the prefab returns an [`Instance`]. [`load`] opens and adds in one call.
//!
//! ```no_run
//! use throng::glam::{Affine3, vec3};
//! use throng_gltf::{Model, Options};
//!
//! let mut scene = throng::Scene::new(throng::Limits::default());
//! let chest = Model::open("chest.glb")?.add_to(&mut scene, &Options::default())?;
//! let instance = chest.spawn(&mut scene, Affine3::from_translation(vec3(2.0, 0.0, 0.0)))?;
//! if let Some(lid) = instance.find("lid") {
//!     scene.remove(lid)?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Cargo features
//!
//! | Feature | Default | Enables |
//! |---|---|---|
//! | `scene-file` | On | Reading scene files, and editing them with `SceneFile` |
//! | `draco` | Off | `KHR_draco_mesh_compression` |
//! | `meshopt` | Off | `EXT_meshopt_compression` and `KHR_meshopt_compression` |
//! | `ktx2` | Off | `KHR_texture_basisu` |
//! | `webp` | Off | `EXT_texture_webp` |
//! | `threads` | Off | Parallel image decoding on the current `rayon` pool |

// The modules form layers. A module imports only from lower layers, or from its own layer without forming a cycle.

// Layer 1: errors, resource limits, content hashing and text encoding.
mod error;
pub mod limits;
mod shared;
mod text;

// Layer 2: file access and image decoding.
mod decoder;
mod images;
mod paths;
mod source;

// Layer 3: per-object settings, as written in glTF `extras` and in scene files.
mod settings;

// Layer 4: assets that are not in a scene yet.
mod animation;
mod camera;
mod geometry;
mod material;
mod root_motion;
mod tangent_space;

// Layer 5: the node tree that both file formats are read into, and the processing of that tree.
mod animated_color;
mod cells;
mod declarations;
mod exposure;
mod flatten;
mod lighting;
mod occluders;
mod render_settings;
mod tree;

// Layer 6: the parsers. A scene file refers to glTF files, so `scene_file` imports `gltf`.
mod gltf;
#[cfg(feature = "scene-file")]
mod scene_file;

// Layer 7: a parsed file, and the files that it names.
mod model;
mod referenced_files;

// Layer 8: adding a model to a scene, spawning it, and editing a scene file's text.
#[cfg(feature = "scene-file")]
mod edit;
mod import;
mod load;
mod prefab;
mod prefab_components;

pub use animation::ClipKey;
pub use camera::{ModelCamera, Projection};
pub use decoder::silence_decoder_panics;
#[cfg(feature = "scene-file")]
pub use edit::{Edit, PlacementTransform, SceneFile, SettingsPath};
pub use error::{Error, ErrorKind, HierarchyError, Location, Warning};
pub use import::{Compile, Library, Options, Passes};
pub use load::{Loaded, load};
pub use material::Glsl;
pub use model::{Model, SourceNode};
pub use paths::read_file;
pub use prefab::{Instance, Prefab};
pub use referenced_files::ReferencedFiles;
pub use render_settings::CameraSettings;
