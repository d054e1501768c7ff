//! The scene's methods that add, change and remove meshes, textures, materials and shaders.

use super::Scene;
use crate::assets::{
    Material, MaterialId, MaterialStore, Mesh, MeshId, Region, Shader, ShaderId, Texture, TextureId, Vertices,
};
use crate::error::{Error, ResourceKind};
use crate::plan::SceneData;
use crate::{animate::RigId, batch::PropertySetId};

impl Scene {
    /// Adds a mesh.
    ///
    /// # Errors
    ///
    /// - [`Error::Mesh`] if its attributes or indices are invalid, or it exceeds the device's maximum buffer size.
    /// - [`Error::CapacityExceeded`] if the table of morph deltas is full.
    pub fn add_mesh(&mut self, mesh: Mesh) -> Result<MeshId, Error> {
        self.data.assets.meshes.add(mesh, &self.data.limits)
    }

    /// Returns a mesh, with all updates applied.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the mesh is not in the scene.
    pub fn mesh(&self, id: MeshId) -> Result<&Mesh, Error> {
        Ok(&self.data.assets.meshes.get(id)?.mesh)
    }

    /// Replaces a mesh for every object that uses it. The new mesh can have any size.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the mesh is not in the scene.
    /// - [`Error::Mesh`] if the mesh is in use, and `mesh` has other joints or another number of morph targets.
    /// - The errors of [`add_mesh`](Self::add_mesh).
    pub fn replace_mesh(&mut self, id: MeshId, mesh: Mesh) -> Result<(), Error> {
        let has_new_bounds = self.data.assets.meshes.replace(id, mesh, &self.data.limits)?;
        self.asset_edits.bounds_dirty |= has_new_bounds;
        self.merger.edited_meshes.insert(id);
        // The old mesh can have been the last in its pool.
        self.data.assets.has_removals = true;
        self.invalidate_mesh_users(id);
        Ok(())
    }

    /// Overwrites a mesh's vertices from index `first_vertex` on, and uploads only those. Attributes that are empty in
    /// `vertices` keep their values.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the mesh is not in the scene.
    /// - [`Error::Mesh`] if an attribute extends past the end of the mesh's, or has invalid values.
    pub fn update_vertices(&mut self, id: MeshId, first_vertex: usize, vertices: &Vertices) -> Result<(), Error> {
        let SceneData { assets, limits, .. } = &mut self.data;
        let old_layout = assets.meshes.get(id)?.layout;
        let has_new_bounds = assets.meshes.update_vertices(id, first_vertex, vertices, limits)?;
        self.asset_edits.bounds_dirty |= has_new_bounds;
        self.merger.edited_meshes.insert(id);
        // A mesh with a new vertex layout moves to another pool, and can have been the last in its old one.
        assets.has_removals |= assets.meshes.stored[id].layout != old_layout;
        self.invalidate_mesh_users(id);
        Ok(())
    }

    /// Removes a mesh.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the mesh is not in the scene.
    /// - [`Error::InUse`] if an object uses it.
    pub fn remove_mesh(&mut self, id: MeshId) -> Result<(), Error> {
        self.data.assets.meshes.remove(id)?;
        self.data.assets.has_removals = true;
        Ok(())
    }

    /// Adds a texture. A texture that exceeds the device's maximum size is halved until it fits.
    ///
    /// # Errors
    ///
    /// Returns [`Error::Texture`] if its size, layer count or data length is invalid, or if the device does not
    /// support its compression.
    pub fn add_texture(&mut self, texture: Texture) -> Result<TextureId, Error> {
        self.data.assets.textures.add(texture, &self.data.limits, &self.data.workers)
    }

    /// Adds a handle for a GPU texture that the host owns. The host passes the texture itself to the backend.
    #[doc(alias = "add_external_texture")]
    pub fn add_host_texture(&mut self) -> TextureId {
        self.data.assets.textures.add_external()
    }

    /// Overwrites `region` of a texture with RGBA `pixels`. Only that region of each mip level is uploaded.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the texture is not in the scene.
    /// - [`Error::Texture`] if the texture is compressed, downscaled or owned by the host, if `region` is outside it,
    ///   or if the length of `pixels` does not match `region`.
    pub fn update_texture(&mut self, id: TextureId, region: Region, pixels: &[u8]) -> Result<(), Error> {
        let assets = &mut self.data.assets;
        let has_alpha_filtering_changed = assets.textures.update_region(id, region, pixels, &self.data.workers)?;
        if has_alpha_filtering_changed {
            assets.materials.reacquire_texture(id, &mut assets.textures, &self.data.workers);
        }
        self.data.revisions.invalidate_shading();
        Ok(())
    }

    /// Removes a texture.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the texture is not in the scene.
    /// - [`Error::InUse`] if a material uses it.
    pub fn remove_texture(&mut self, id: TextureId) -> Result<(), Error> {
        self.data.assets.textures.remove(id)?;
        self.data.assets.has_removals = true;
        Ok(())
    }

    /// Adds a material.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if its shader or one of its textures is not in the scene.
    /// - [`Error::InvalidParameter`] if one of its fields is out of range.
    /// - [`Error::Property`] if one of its property values is invalid.
    pub fn add_material(&mut self, material: Material) -> Result<MaterialId, Error> {
        let assets = &mut self.data.assets;
        assets.materials.validate(&material, &assets.textures)?;
        Ok(assets.materials.add(material, &mut assets.textures, &self.data.workers))
    }

    /// Returns the current value of a material.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the material is not in the scene.
    pub fn material(&self, id: MaterialId) -> Result<&Material, Error> {
        Ok(&self.data.assets.materials.get(id)?.material)
    }

    /// Replaces a material for every object that uses it.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the material is not in the scene.
    /// - [`Error::Property`] if the new shader reads a property that one of the material's objects does not have.
    /// - The errors of [`add_material`](Self::add_material).
    pub fn replace_material(&mut self, id: MaterialId, material: Material) -> Result<(), Error> {
        let old_material = self.material(id)?;
        let materials = &self.data.assets.materials;
        materials.validate(&material, &self.data.assets.textures)?;

        if !old_material.has_same_draw_state(&material) {
            self.check_material_users(id, materials.material_shader(&material), &material)?;
            self.asset_edits.bounds_dirty |=
                materials.bounds_margin(old_material) != materials.bounds_margin(&material);
            self.invalidate_material_users(id);
        }
        self.data.assets.materials.replace(id, material, &mut self.data.assets.textures, &self.data.workers);
        self.data.revisions.invalidate_shading();
        Ok(())
    }

    /// Removes a material.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the material is not in the scene.
    /// - [`Error::InUse`] if an object uses it.
    pub fn remove_material(&mut self, id: MaterialId) -> Result<(), Error> {
        self.data.assets.materials.remove(id, &mut self.data.assets.textures)?;
        self.data.assets.has_removals = true;
        // A pass can have it as its override material, in which case the next plan must fail.
        self.data.revisions.invalidate_visibility();
        Ok(())
    }

    /// Adds a custom shader. Its source is compiled by the backend, not by this call.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidParameter`] if its bounds margin is out of range.
    pub fn add_shader(&mut self, shader: Shader) -> Result<ShaderId, Error> {
        shader.validate()?;
        Ok(self.data.assets.materials.shaders.insert(shader))
    }

    /// Returns the current value of a custom shader.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the shader is not in the scene.
    pub fn shader(&self, id: ShaderId) -> Result<&Shader, Error> {
        self.data.assets.materials.shader(id)
    }

    /// Replaces a custom shader for every material that uses it.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the shader is not in the scene.
    /// - [`Error::InvalidParameter`] if the bounds margin of `shader` is out of range.
    /// - [`Error::Property`] if `shader` reads a property that an object with one of those materials does not have.
    pub fn replace_shader(&mut self, id: ShaderId, shader: Shader) -> Result<(), Error> {
        let old_bounds_margin = self.shader(id)?.bounds_margin;
        shader.validate()?;
        let material_ids: Vec<MaterialId> = self.data.assets.materials.ids_with_shader(id).collect();
        for &material_id in &material_ids {
            self.check_material_users(material_id, Some(&shader), self.material(material_id)?)?;
        }

        self.asset_edits.bounds_dirty |= old_bounds_margin != shader.bounds_margin;
        self.data.assets.materials.shaders[id] = shader;
        for material_id in material_ids {
            self.data.assets.materials.dirty.insert(material_id);
            self.invalidate_material_users(material_id);
        }
        Ok(())
    }

    /// Removes a custom shader.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the shader is not in the scene.
    /// - [`Error::InUse`] if a material uses it.
    pub fn remove_shader(&mut self, id: ShaderId) -> Result<(), Error> {
        let materials = &mut self.data.assets.materials;
        if materials.ids_with_shader(id).next().is_some() {
            return Err(Error::InUse { kind: ResourceKind::Shader, user: ResourceKind::Material });
        }
        materials.shaders.remove(id).ok_or(Error::InvalidHandle(ResourceKind::Shader))?;
        Ok(())
    }

    /// Returns every material, in an unspecified order.
    pub fn materials(&self) -> impl Iterator<Item = (MaterialId, &Material)> {
        self.data.assets.materials.stored.iter().map(|(id, stored)| (id, &stored.material))
    }

    /// Returns whether an object uses the mesh, which prevents its removal. It is false for an invalid handle.
    pub fn is_mesh_in_use(&self, id: MeshId) -> bool {
        self.data.assets.meshes.get(id).is_ok_and(|stored| stored.ref_count > 0)
    }

    /// Returns whether an object uses the material, which prevents its removal. It is false for an invalid handle.
    pub fn is_material_in_use(&self, id: MaterialId) -> bool {
        self.data.assets.materials.get(id).is_ok_and(|stored| stored.ref_count > 0)
    }

    /// Returns whether an object has the property set, which prevents its removal. It is false for an invalid handle.
    pub fn is_property_set_in_use(&self, id: PropertySetId) -> bool {
        self.data.instances.pages.iter().any(|page| page.set == Some(id) && page.object_count() > 0)
    }

    /// Returns whether a skeleton has the rig, which prevents its removal. It is false for an invalid handle.
    pub fn is_rig_in_use(&self, id: RigId) -> bool {
        let find_rig = |object_id| {
            let node_id = self.object_slots(object_id).ok()?.node?;
            self.hierarchy[node_id].animation.as_ref()?.binding.rig
        };
        self.data.animation.skeletons.values().any(|skeleton| find_rig(skeleton.object) == Some(id))
    }

    /// Checks that every input of `shader` is provided by `material` or by each object that uses material `id`.
    fn check_material_users(&self, id: MaterialId, shader: Option<&Shader>, material: &Material) -> Result<(), Error> {
        if shader.is_none_or(|shader| shader.inputs.is_empty()) {
            return Ok(());
        }
        for (_, key) in self.data.bins.iter_live() {
            if key.shape.parts().any(|part| part.material == id) {
                let layout = &self.data.instances.pages[key.page].info.layout;
                MaterialStore::check_shader_inputs(shader, material, layout)?;
            }
        }
        Ok(())
    }
}
