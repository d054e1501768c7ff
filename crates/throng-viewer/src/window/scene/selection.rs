//! The editable state of the selected object.

use super::loaded_scene::LoadedScene;
use anyhow::Result;
use std::borrow::Cow;
use throng::glam::{Affine3, EulerRot, Quat, Vec3};
use throng::{Error, Object, ObjectId, PropertySet, Scene, Value};
use throng_gltf::{Edit, SceneFile, SettingsPath};

/// The transform of an entry of `[[objects]]`, as the scene file states it.
#[derive(Clone, Copy)]
pub struct PlacementTransform {
    pub position: Vec3,
    /// Extrinsic XYZ Euler angles, in degrees.
    pub rotation_degrees: Vec3,
    pub scale: Vec3,
}

impl PlacementTransform {
    fn to_affine(self) -> Affine3 {
        let [x, y, z] = self.rotation_degrees.to_array().map(f32::to_radians);
        Affine3::from_scale_rotation_translation(self.scale, Quat::from_euler(EulerRot::XYZEx, x, y, z), self.position)
    }
}

/// The selected object's settings as the Inspector shows them. An edit changes them immediately, whereas the scene
/// changes only after it has been reloaded.
pub struct Selection {
    pub item_index: u32,
    pub object_id: ObjectId,
    /// `None` in a demo, and for an object that a scene file cannot refer to.
    pub settings_path: Option<SettingsPath>,
    /// The settings. For a node, `values` has an entry for each property of `property_set`, or for each built-in
    /// property if there is no set.
    pub object: Object,
    pub property_set: Option<PropertySet>,
    /// `None` unless the object is an entry of `[[objects]]`.
    pub transform: Option<PlacementTransform>,
    /// The index in [`LoadedScene::skeletons`] of the skeleton that the object is associated with.
    pub skeleton_index: Option<usize>,
}

impl Selection {
    /// Reads the settings of an item. `file` is `None` for a demo.
    pub fn new(loaded_scene: &LoadedScene, file: Option<&SceneFile>, item_index: u32) -> Result<Self> {
        let item = loaded_scene.tree.item(item_index);
        let settings_path = loaded_scene.find_settings_path(item_index);
        let mut object = loaded_scene.scene.object(item.object)?;
        let mut property_set = match object.properties {
            Some(set_id) => Some(loaded_scene.scene.property_set(set_id)?.clone()),
            None => None,
        };

        // Material merging adds property values that are not in the file, so the source node's values are shown.
        if let Some(imported) = loaded_scene.imported_file()
            && let Some(node_index) = item.node_index
        {
            let node = imported.model.node(node_index as usize);
            object.values.clear();
            for (name, default_value) in &node.property_set.unwrap_or(imported.model.built_in_set()).properties {
                let explicit_value = node.object.values.iter().find(|(value_name, _)| value_name == name);
                let value = explicit_value.map_or(*default_value, |&(_, value)| value);
                object.values.push((Cow::Owned(name.clone()), value));
            }
            property_set = node.property_set.cloned();
        }

        let mut transform = None;
        if let Some(file) = file
            && let Some(SettingsPath { placement_index: placement, node_name: None }) = settings_path
        {
            let throng_gltf::PlacementTransform { position, rotation_degrees, scale, .. } =
                file.placement_transform(placement);
            transform = Some(PlacementTransform { position, rotation_degrees, scale });
        }

        let skeleton_index = loaded_scene.find_skeleton_index(item_index);
        Ok(Self { item_index, object_id: item.object, settings_path, object, property_set, transform, skeleton_index })
    }

    /// Applies `edit` directly to the scene, which gives immediate feedback during a drag. Returns false if the edit
    /// can be shown only by reloading the scene.
    pub fn try_preview_edit(&self, loaded_scene: &mut LoadedScene, edit: &Edit) -> bool {
        match edit {
            Edit::Position(_) | Edit::Rotation(_) | Edit::Scale(_) if let Some(transform) = self.transform => {
                loaded_scene.scene.set_transform(self.object_id, transform.to_affine()).is_ok()
            }
            Edit::Value { name, value } if self.property_set.is_some() => {
                self.try_preview_value(loaded_scene, name, *value)
            }
            _ => false,
        }
    }

    /// Sets the property `name` on the object, and on the descendants that inherit it. A descendant is assumed to
    /// inherit the property if it has the same value as the object.
    fn try_preview_value(&self, loaded_scene: &mut LoadedScene, name: &str, value: Value) -> bool {
        let mut objects = loaded_scene.collect_subtree(self.object_id);
        let scene = &mut loaded_scene.scene;
        let previous_value = scene.value(self.object_id, name).ok();
        objects.retain(|&id| {
            scene.value(id, name).is_ok_and(|current| previous_value.is_none_or(|previous| previous == current))
        });
        !objects.is_empty() && objects.iter().all(|&id| scene.set_value(id, name, value).is_ok())
    }
}

/// Copies the settings that the Inspector edits from `settings` to the object `id`. Returns the previous settings.
pub fn replace_object_settings(scene: &mut Scene, id: ObjectId, settings: &Object) -> Result<Object, Error> {
    let previous_settings = scene.object(id)?;
    scene.set_visible(id, settings.visible)?;
    scene.set_order(id, settings.order)?;
    scene.set_shadows(id, settings.cast_shadows, settings.receive_shadows)?;
    scene.set_merging(id, settings.merging)?;
    scene.set_tags(id, settings.tags)?;
    scene.set_layers(id, settings.layers)?;
    for (name, value) in &settings.values {
        scene.set_value(id, name, *value)?;
    }
    Ok(previous_settings)
}
