//! Records which assets were edited, and propagates the edits to the bins that use them.

use super::Scene;
use crate::assets::{MaterialId, MeshId, Part};
use rustc_hash::FxHashSet;

/// The assets that were edited since the last plan. The next plan applies all edits in one pass over the bins.
#[derive(Default)]
pub(super) struct AssetEdits {
    /// The meshes whose vertices, indices or occluder changed.
    meshes: FxHashSet<MeshId>,
    /// The materials whose draw state or shader changed.
    materials: FxHashSet<MaterialId>,
    /// True if the bounds of a mesh or the bounds margin of a material changed.
    pub bounds_dirty: bool,
}

impl AssetEdits {
    fn affects(&self, part: Part) -> bool {
        self.meshes.contains(&part.mesh) || self.materials.contains(&part.material)
    }
}

impl Scene {
    /// Invalidates the cached draws and occlusion classes of the bins that use mesh `id`.
    pub(super) fn invalidate_mesh_users(&mut self, id: MeshId) {
        self.asset_edits.meshes.insert(id);
        self.data.revisions.invalidate_visibility();
    }

    /// Invalidates the cached draws and occlusion classes of the bins that use material `id`, and of the passes that
    /// have it as their override material.
    pub(super) fn invalidate_material_users(&mut self, id: MaterialId) {
        self.asset_edits.materials.insert(id);
        self.data.assets.materials.invalidate_draw_state(id);
        self.data.revisions.invalidate_visibility();
    }

    /// Updates the bins and skeletons that depend on the assets which were edited since the last plan.
    pub(super) fn apply_asset_edits(&mut self) {
        if std::mem::take(&mut self.asset_edits.bounds_dirty) {
            let changed_bins = self.data.bins.recompute_bounds(&self.data.assets);
            self.data.spatial.mark_bins_moved(&changed_bins);
            self.invalidate_deformed_bounds();
        }
        let edits = &mut self.asset_edits;
        if !edits.meshes.is_empty() || !edits.materials.is_empty() {
            self.data.bins.invalidate_matching(|key| key.shape.parts().any(|part| edits.affects(part)));
            edits.meshes.clear();
            edits.materials.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::*;

    #[test]
    fn asset_edit_invalidates_only_bins_that_use_the_asset() {
        let mut scene = Scene::new(Limits::default());
        let shader = scene.add_shader(Shader::default()).unwrap();
        let [mesh, other_mesh] = [1.0, 2.0].map(|size| scene.add_mesh(Mesh::cube(size)).unwrap());
        let material = scene.add_material(Material::default().shader(shader)).unwrap();
        let other_material = scene.add_material(Material::default()).unwrap();
        let unused_material = scene.add_material(Material::default()).unwrap();
        scene.spawn_many([Object::new(mesh, material), Object::new(other_mesh, other_material)]).unwrap();
        let view = View::new(Camera::perspective(1.0, 1.0));

        let mut list_invalidated_meshes = |edit: &dyn Fn(&mut Scene) -> Result<(), Error>| {
            let revision = scene.data.bins.revision();
            edit(&mut scene).unwrap();
            scene.plan([&view]).unwrap().commit();
            let bins = &scene.data.bins;
            assert!(bins.global_revision() <= revision);
            bins.changed_since(revision).flat_map(|bin| bins.parts(bin)).map(|part| part.mesh).collect::<Vec<_>>()
        };
        assert_eq!(list_invalidated_meshes(&|scene| scene.set_occluder(mesh, &Occluder::Never)), [mesh]);
        assert_eq!(list_invalidated_meshes(&|scene| scene.replace_mesh(mesh, Mesh::cube(3.0))), [mesh]);
        assert_eq!(list_invalidated_meshes(&|scene| scene.replace_shader(shader, Shader::default())), [mesh]);
        let double_sided = Material::default().double_sided();
        assert_eq!(list_invalidated_meshes(&|scene| scene.replace_material(material, double_sided.clone())), [mesh]);
        assert_eq!(list_invalidated_meshes(&|scene| scene.remove_material(unused_material)), []);
    }
}
