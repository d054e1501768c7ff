//! Builds a scene from a demo or a scene file, together with the data that the panels display. This runs on a
//! background thread.

use super::imported_file::ImportedFile;
use super::tree::{ItemDescriptor, ItemKind, SceneTree};
use super::watcher::FileWatcher;
use crate::common::camera::SceneBounds;
use crate::common::copies::spawn_grid;
use crate::common::demo_scene::DemoScene;
use crate::common::import::{import_options, select_background};
use crate::common::model_camera::select_model_camera;
use crate::common::uniform_groups::collect_property_names;
use crate::request::Request;
use crate::window::job::Progress;
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use throng::{Color, Limits, ObjectId, Scene, View};
use throng_demos::{AvatarPart, DemoEntry};
use throng_gltf::{Instance, Model, Prefab, SceneFile, SettingsPath, read_file};

/// The aspect ratio of the camera until the viewport sets the actual one.
const PLACEHOLDER_ASPECT_RATIO: f32 = 1.0;
const COPIES_PER_PROGRESS_UPDATE: u32 = 1024;

/// What a scene was built from.
pub enum Content {
    Demo {
        demo_scene: Box<DemoScene>,
        /// The parts that the demo's avatars can be equipped with.
        avatar_parts: Vec<AvatarPart>,
    },
    File(Box<ImportedFile>),
}

/// A scene that is ready to be rendered and inspected.
pub struct LoadedScene {
    pub scene: Scene,
    pub view: View,
    pub background: Color,
    pub tree: SceneTree,
    /// All skeletons, ordered by copy. A skeleton index elsewhere in the viewer refers to this list.
    pub skeletons: Vec<ObjectId>,
    pub content: Content,
}

impl LoadedScene {
    pub fn from_demo(
        entry: DemoEntry,
        avatar_count: Option<u32>,
        request: &Request,
        limits: Limits,
        progress: &Progress,
    ) -> Result<Self> {
        progress.set("Generating the scene", 0.1);
        let mut scene = request.render_options.create_scene(limits)?;
        let mut demo_scene =
            DemoScene::new(entry, avatar_count, &request.view_options, &request.render_options, &mut scene)?;
        demo_scene.update(&mut scene, request.spawn_options.time, PLACEHOLDER_ASPECT_RATIO)?;

        progress.set("Listing the objects", 0.7);
        let avatar_parts = demo_scene.demo.avatar_parts();
        let tree = SceneTree::new(&scene, describe_demo_objects(&scene, &avatar_parts)?)?;
        let skeleton_items = tree.items.iter().filter(|item| item.kind == ItemKind::Skeleton);
        let skeletons = skeleton_items.map(|item| item.object).collect();

        Ok(Self {
            scene,
            view: demo_scene.view.clone(),
            background: demo_scene.background,
            tree,
            skeletons,
            content: Content::Demo { demo_scene: Box::new(demo_scene), avatar_parts },
        })
    }

    /// Imports `file`. Each file that it reads is added to `watcher` even if the import fails, so that fixing the
    /// file triggers a reload.
    pub fn from_file(
        file: &SceneFile,
        request: &Request,
        limits: Limits,
        watcher: &FileWatcher,
        progress: &Progress,
    ) -> Result<Self> {
        let Request { view_options, render_options, .. } = request;
        let copy_count = request.spawn_options.copy_count;

        progress.set("Reading the scene", 0.1);
        let model = Model::from_bytes(file.path(), file.text().as_bytes(), |path| {
            progress.set(format!("Reading {}", path.file_name().unwrap_or_default().display()), 0.2);
            watcher.add_file(path);
            read_file(path)
        })?;

        progress.set("Adding meshes and textures", 0.4);
        let mut scene = render_options.create_scene(limits)?;
        let loaded = model.load(&mut scene, &import_options(view_options, render_options))?;
        for (_, glsl) in loaded.library.glsl() {
            watcher.add_file(&glsl.vertex);
            watcher.add_file(&glsl.fragment);
        }

        let copies = spawn_grid(&loaded.prefab, &mut scene, copy_count, file.path(), |_, _, copy_index| {
            if copy_index.is_multiple_of(COPIES_PER_PROGRESS_UPDATE) {
                progress.set("Spawning objects", 0.5 + 0.2 * copy_index as f32 / copy_count as f32);
            }
            Ok(())
        })?;

        progress.set("Listing the objects", 0.7);
        let skeletons: Vec<ObjectId> = copies.iter().flat_map(Instance::skeletons).collect();
        let tree = SceneTree::new(&scene, describe_file_objects(&model, &loaded.prefab, &copies))?;
        let has_glsl_material = loaded.library.glsl().next().is_some();
        let placements = model.nodes().zip(0..).filter(|(node, _)| node.is_placement);
        let imported = ImportedFile {
            placement_node_indices: placements.map(|(_, node_index)| node_index).collect(),
            property_names: if has_glsl_material { collect_property_names(&scene)? } else { HashSet::new() },
            bounds: SceneBounds::from_scene(&scene),
            model_camera: select_model_camera(view_options, &loaded.prefab, &copies[0], &scene)?,
            skeletons_per_copy: skeletons.len() / copy_count as usize,
            model: Arc::new(model),
            loaded,
        };

        let mut view = View::new(imported.create_initial_camera(view_options, PLACEHOLDER_ASPECT_RATIO)?.camera);
        view.passes = imported.loaded.passes.over(&copies);
        view.shadows = imported.select_shadows(view_options, &view.camera, &scene);
        render_options.apply_to_view(&mut view);

        let background = select_background(render_options, &scene);
        Ok(Self { scene, view, background, tree, skeletons, content: Content::File(Box::new(imported)) })
    }

    /// The imported file, or `None` for a demo.
    pub fn imported_file(&self) -> Option<&ImportedFile> {
        match &self.content {
            Content::File(imported) => Some(imported),
            Content::Demo { .. } => None,
        }
    }

    /// The number of skeletons in each copy of the imported file. It is 0 for a demo.
    pub fn skeletons_per_copy(&self) -> usize {
        self.imported_file().map_or(0, |imported| imported.skeletons_per_copy)
    }

    /// Returns where the scene file stores the settings of an item, or `None` if it cannot refer to the item.
    pub fn find_settings_path(&self, item_index: u32) -> Option<SettingsPath> {
        self.imported_file()?.find_settings_path(self.tree.item(item_index).node_index?)
    }

    /// Returns the index of the entry of `[[objects]]` that contains an item, or is that item.
    pub fn find_placement_item(&self, item_index: u32) -> Option<u32> {
        let is_placement =
            |index| self.find_settings_path(index).is_some_and(|settings_path| settings_path.node_name.is_none());
        self.tree.path_to_root(item_index).find(|&index| is_placement(index))
    }

    /// Returns the index of the nearest item that has an settings_path, starting at `item_index` and moving to the root.
    pub fn find_editable_item(&self, item_index: u32) -> Option<u32> {
        self.tree.path_to_root(item_index).find(|&index| self.find_settings_path(index).is_some())
    }

    /// Returns the index of the item that a click on `object` selects.
    ///
    /// The first click on an avatar of a demo, or on one of several placed models, selects all of it. Once the
    /// selection is within it, a click selects the part under the pointer.
    pub fn resolve_click(&self, object: ObjectId, selected_index: Option<u32>) -> Option<u32> {
        let tree = &self.tree;
        // An object that was spawned after the tree was built is represented by its nearest ancestor in the tree.
        let mut object_path = std::iter::once(object).chain(self.scene.ancestors(object).ok()?);
        let clicked_index = object_path.find_map(|id| tree.find_item_index(id))?;

        let owner_index = match self.imported_file() {
            None => tree.path_to_root(clicked_index).find(|&index| tree.item(index).kind == ItemKind::Skeleton),
            Some(imported) if imported.placement_node_indices.len() > 1 => self.find_placement_item(clicked_index),
            Some(_) => None,
        };
        if let Some(owner_index) = owner_index {
            let is_selection_within_owner =
                selected_index.is_some_and(|selected| tree.path_to_root(selected).any(|index| index == owner_index));
            if !is_selection_within_owner {
                return Some(owner_index);
            }
        }
        Some(self.find_editable_item(clicked_index).unwrap_or(clicked_index))
    }

    /// Returns `root` and all its descendants, in breadth-first order.
    pub fn collect_subtree(&self, root: ObjectId) -> Vec<ObjectId> {
        let mut objects = vec![root];
        let mut next_index = 0;
        while let Some(&parent) = objects.get(next_index) {
            objects.extend(self.scene.children(parent).into_iter().flatten());
            next_index += 1;
        }
        objects
    }

    /// Returns the index of the skeleton that an item is or belongs to. If there is none, returns that of the item's
    /// only descendant skeleton.
    pub fn find_skeleton_index(&self, item_index: u32) -> Option<usize> {
        let object = self.tree.item(item_index).object;
        if let Some(skeleton) = self.scene.skeleton_of(object).ok()? {
            return self.skeletons.iter().position(|&id| id == skeleton);
        }

        let is_descendant = |id| self.scene.ancestors(id).into_iter().flatten().any(|ancestor| ancestor == object);
        let mut descendant_indices = (0..self.skeletons.len()).filter(|&index| is_descendant(self.skeletons[index]));
        let first_index = descendant_indices.next()?;
        descendant_indices.next().is_none().then_some(first_index)
    }
}

/// Lists the objects of a demo. Only avatars, their parts and their blob shadows get names.
fn describe_demo_objects(scene: &Scene, avatar_parts: &[AvatarPart]) -> Result<Vec<ItemDescriptor>> {
    let part_names: HashMap<_, Arc<str>> =
        avatar_parts.iter().map(|part| (&part.object.shape, part.name.into())).collect();

    let mut descriptors = Vec::new();
    let mut avatar_count = 0;
    for object in scene.objects() {
        let name = match scene.skeleton_of(object)? {
            None => None,
            Some(skeleton) if skeleton == object => {
                avatar_count += 1;
                Some(format!("Avatar {avatar_count}").into())
            }
            Some(_) if let Some(part_name) = part_names.get(scene.shape(object)?) => Some(part_name.clone()),
            Some(_) => {
                let blob_shadow = scene.object(object)?.animation_binding.and_then(|binding| binding.blob);
                blob_shadow.map(|_| "Blob shadow".into())
            }
        };
        descriptors.push(ItemDescriptor { object, name, node_index: None });
    }
    Ok(descriptors)
}

/// Lists the objects of all copies of a file.
///
/// The objects that correspond to nodes come first. An edit can split a node into additional objects, and this order
/// keeps the item indices of the nodes stable across such an edit.
fn describe_file_objects(model: &Model, prefab: &Prefab, copies: &[Instance]) -> Vec<ItemDescriptor> {
    /// A node, and the index of its object in each copy.
    struct SpawnedNode<'a> {
        object_index: usize,
        node_index: u32,
        name: Option<&'a Arc<str>>,
    }

    let mut nodes = Vec::new();
    for (node_index, node) in model.nodes().enumerate() {
        if let Some(object_index) = prefab.object_of(node_index) {
            nodes.push(SpawnedNode { object_index, node_index: node_index as u32, name: node.name });
        }
    }

    let mut descriptors = Vec::new();
    let mut extra_descriptors = Vec::new();
    for (copy_index, copy) in copies.iter().enumerate() {
        if copies.len() > 1 {
            let name = Some(format!("Copy {}", copy_index + 1).into());
            descriptors.push(ItemDescriptor { object: copy.root, name, node_index: None });
        }

        let objects = copy.objects();
        descriptors.extend(nodes.iter().map(|node| ItemDescriptor {
            object: objects[node.object_index],
            name: node.name.cloned(),
            node_index: Some(node.node_index),
        }));

        // The first object is the root of the copy.
        for (object_index, &object) in objects.iter().enumerate().skip(1) {
            if nodes.binary_search_by_key(&object_index, |node| node.object_index).is_err() {
                extra_descriptors.push(ItemDescriptor { object, name: None, node_index: None });
            }
        }
    }
    descriptors.extend(extra_descriptors);
    descriptors
}
