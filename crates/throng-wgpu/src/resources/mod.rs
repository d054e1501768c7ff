//! The GPU copies of a scene's meshes, textures, materials and tables.

mod geometry;
mod materials;
mod scatter;
mod table;
mod table_store;
mod textures;

pub(crate) use table_store::select_deform_layout;
pub use textures::COMPRESSION_FEATURES;
pub(crate) use textures::{TextureStore, max_texture_layer_count, supported_compressions};

use geometry::GeometryStore;
use materials::MaterialStore;
use table_store::TableStore;

/// Every GPU resource that belongs to the scene and not to one view.
#[derive(Default)]
pub(crate) struct SceneResources {
    pub geometry: GeometryStore,
    pub textures: TextureStore,
    pub materials: MaterialStore,
    pub tables: TableStore,
}

impl SceneResources {
    /// Releases every resource that a full upload recreates. Host textures and the scatter pipelines are kept.
    pub fn release(&mut self) {
        self.geometry = GeometryStore::default();
        self.materials = MaterialStore::default();
        self.tables.release();
        self.textures.release();
    }
}
