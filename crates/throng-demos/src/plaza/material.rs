//! The material that all lit objects of the plaza share.

use throng::glam::Vec3;
use throng::{Color, Error, Material, MaterialId, MeshId, Object, PropertySet, PropertySetId, Scene};

/// A white material, and a property set that gives each object its `base_color`.
#[derive(Clone, Copy)]
pub struct SharedMaterial {
    material: MaterialId,
    property_set: PropertySetId,
}

impl SharedMaterial {
    pub fn new(scene: &mut Scene) -> Result<Self, Error> {
        let material = scene.add_material(Material { roughness: 0.7, ..Material::lit(Color::WHITE) })?;
        let property_set = scene.add_property_set(PropertySet::new("plaza").with("base_color", Color::WHITE))?;
        Ok(Self { material, property_set })
    }

    /// Returns an object of `mesh` with this material. `tint` is in linear RGB.
    pub fn create_object(self, mesh: MeshId, tint: Vec3) -> Object {
        Object::new(mesh, self.material).properties(self.property_set).value("base_color", Color::from(tint))
    }
}
