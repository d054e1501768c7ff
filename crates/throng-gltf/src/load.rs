//! The entry points that add a [`Model`] to a scene.

use crate::error::{Error, Warning};
use crate::import::{Library, Options, Passes, import_atomically};
use crate::lighting::{NodeSun, scale_emission};
use crate::model::Model;
use crate::prefab::Prefab;
use crate::prefab_components::SunTemplate;
use crate::render_settings::CameraSettings;
use std::{borrow::Cow, path::Path, sync::Arc};
use throng::{Environment, LightId, PortalId, Scene, Shadows};

/// The result of [`load`]: a prefab, and the settings of the file that the host applies to its view.
#[derive(Debug)]
#[non_exhaustive]
#[doc(alias = "LoadedScene")]
pub struct Loaded {
    /// The objects of the file, which are not spawned yet.
    pub prefab: Prefab,
    /// A warning for each item that was skipped.
    pub warnings: Vec<Warning>,
    /// The passes of a scene file, or one pass that draws all objects if the file has none.
    pub passes: Passes,
    /// The `[camera]` of a scene file.
    pub camera: Option<CameraSettings>,
    /// The `[shadows]` of a scene file, for [`throng::View::shadows`].
    pub shadows: Option<Shadows>,
    /// The `[[lights]]` of a scene file. The lights of glTF nodes belong to [each instance](crate::Instance::lights).
    pub lights: Vec<LightId>,
    /// The node name and id of each named portal. Cells and portals were added to the scene, positioned for an
    /// instance with the identity transform.
    pub portals: Vec<(Arc<str>, PortalId)>,
    /// The assets of the file, and the masks and ids for its tag, layer and property set names.
    pub library: Library,
}

impl Loaded {
    /// Returns the first portal whose node is called `name`, for [`Scene::set_portal_open`].
    #[doc(alias = "find_portal")]
    pub fn portal(&self, name: &str) -> Option<PortalId> {
        self.portals.iter().find(|(portal_name, _)| **portal_name == *name).map(|&(_, id)| id)
    }
}

/// Opens the glTF file or scene file at `path`, and [loads](Model::load) it into `scene`.
///
/// # Errors
///
/// Returns the errors of [`Model::open`] and [`Model::load`].
pub fn load(path: impl AsRef<Path>, scene: &mut Scene, options: &Options) -> Result<Loaded, Error> {
    Model::open(path)?.load(scene, options)
}

impl Model {
    /// Adds the model's meshes, textures, materials, rigs and clips to `scene`. Use a [`Library`] to share them
    /// between models, or to remove them later.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`Library::add`].
    pub fn add_to(&self, scene: &mut Scene, options: &Options) -> Result<Prefab, Error> {
        Library::default().add(self, scene, options)
    }

    /// Adds the model's assets as [`add_to`](Self::add_to) does, and also its environment, lights, cells and portals.
    ///
    /// Each instance of the prefab gets the point and spot lights of the model's nodes. The brightest directional light
    /// of a glTF file becomes the sun, and follows its node in the first instance. If these lights would turn the image
    /// white, the exposure is lowered to suit them, unless the scene or the scene file already has an exposure.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`Library::add`], and [`ErrorKind::Scene`](crate::ErrorKind::Scene) if `scene` rejects
    /// the environment, a light, a cell or a portal. The scene is left unchanged.
    pub fn load(&self, scene: &mut Scene, options: &Options) -> Result<Loaded, Error> {
        let mut library = Library::default();
        let model = self.adapt_to_node_lights(scene.environment());
        let (mut prefab, passes, lights, portals) =
            import_atomically(&mut library, &model, scene, options, |importer| {
                let prefab = importer.build_prefab()?;
                let passes = importer.build_passes()?;
                let lights = importer.add_lights()?;
                let portals = importer.add_cells_and_portals()?;
                // The environment is set last, because it is the only step that is not rolled back.
                importer.apply_environment()?;
                Ok((prefab, passes, lights, portals))
            })?;

        prefab.set_lights_enabled(true);
        prefab.components.sun = self.create_sun_template(&prefab);

        let warnings = self.warnings().to_vec();
        let camera = self.render_settings.camera;
        let shadows = self.render_settings.shadows;
        Ok(Loaded { prefab, warnings, passes, camera, shadows, lights, portals, library })
    }

    /// Returns the model with the environment that the lights of its nodes need in a scene that has `environment`.
    fn adapt_to_node_lights(&self, environment: Environment) -> Cow<'_, Self> {
        let environment = self.render_settings.environment.unwrap_or(environment);
        let has_exposure = self.render_settings.has_exposure || environment.exposure != Environment::default().exposure;
        let exposure = self.lighting.exposure.filter(|_| !has_exposure);
        if exposure.is_none() && self.lighting.sun.is_none() {
            return Cow::Borrowed(self);
        }

        let mut model = self.clone();
        model.render_settings.environment = Some(self.lighting.apply_to_environment(environment, exposure));
        // Exporters do not convert emission to the units of their lights, and `[[lights]]` assume an exposure of 1.
        if let Some(exposure) = exposure {
            scale_emission(&mut model.nodes, exposure.recip());
            for light in &mut model.render_settings.lights {
                light.intensity /= exposure;
            }
        }
        Cow::Owned(model)
    }

    fn create_sun_template(&self, prefab: &Prefab) -> Option<SunTemplate> {
        // The object of a skinned node does not have the node's rotation.
        let NodeSun { node_index, sun } =
            self.lighting.sun.filter(|sun| self.nodes[sun.node_index].binding.skin.is_none())?;
        Some(SunTemplate { object_index: prefab.object_of(node_index)?, loaded_direction: sun.direction })
    }
}

impl Library {
    /// Adds those assets of `model` that the library does not have yet to `scene`, and returns the prefab.
    ///
    /// # Errors
    ///
    /// The library and the scene are left unchanged after an error. Its [`ErrorKind`](crate::ErrorKind) is:
    ///
    /// - `MissingShaderCompiler` or `ShaderCompilation` if a material's shader cannot be compiled.
    /// - `UnknownName`, `InvalidSetting` or `Property` if a shader's inputs do not match the values provided.
    /// - `LimitExceeded` if the library would have more than 64 tags or 32 layers.
    /// - `InvalidReference` if a KTX2 level is corrupt, or `OutOfMemory` if a texture cannot be allocated.
    /// - `Scene` if `scene` rejects an asset, or if the library has assets in another scene.
    #[doc(alias = "add_model")]
    pub fn add(&mut self, model: &Model, scene: &mut Scene, options: &Options) -> Result<Prefab, Error> {
        import_atomically(self, model, scene, options, |importer| importer.build_prefab())
    }
}
