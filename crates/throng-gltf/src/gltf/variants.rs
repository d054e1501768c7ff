//! Reads `KHR_materials_variants`.

use super::json;
use super::reader::Reader;
use crate::error::{Error, ErrorKind};
use crate::tree::MaterialVariant;
use std::sync::Arc;

impl Reader<'_> {
    /// Adds the names of the file's variants to those of the whole load.
    pub fn declare_variants(&mut self) {
        let variants = self.root.extensions.variants.variants.iter();
        self.variant_names = variants.map(|variant| self.source.declare_variant(&variant.name)).collect();
    }

    /// Checks the material and variant indices of `primitive`.
    pub fn check_material_indices(&self, primitive: &json::Primitive) -> Result<(), ErrorKind> {
        for material_index in primitive.material_indices() {
            self.root.materials.try_get("materials", material_index)?;
        }
        for &variant_index in primitive.variant_mappings().iter().flat_map(|mapping| &*mapping.variants) {
            self.root.extensions.variants.variants.try_get("KHR_materials_variants.variants", variant_index)?;
        }
        Ok(())
    }

    /// Returns the materials that variants assign to `primitive`, whose indices must have been checked.
    pub fn read_variants(&self, primitive: &json::Primitive) -> Result<Arc<[MaterialVariant]>, Error> {
        let mut variants = Vec::new();
        for mapping in primitive.variant_mappings() {
            let material = self.read_material(Some(mapping.material))?;
            for &variant_index in mapping.variants.iter() {
                variants.push(MaterialVariant {
                    name: self.variant_names[variant_index].clone(),
                    material: material.clone(),
                });
            }
        }
        Ok(variants.into())
    }
}
