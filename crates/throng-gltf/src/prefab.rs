//! A model whose assets are in a scene, and the instances that are spawned from it.

use crate::animation::{AnimationSet, ClipKey, InitialPlayback};
use crate::camera::ModelCamera;
use crate::error::{Error, ErrorKind, Location, WithLocation};
use crate::prefab_components::{CameraTemplate, Components};
use crate::root_motion::find_root_motion_joint;
use crate::shared::Shared;
use indexmap::IndexMap;
use std::{collections::HashMap, sync::Arc};
use throng::glam::{Affine3, Vec3};
use throng::{Camera, Clip, ClipId, LightId, Object, ObjectId, Play, Rig, RigId, Scene};

/// The object index of an instance's root. An object index is an index in [`Instance::objects`].
pub(crate) const ROOT_OBJECT_INDEX: usize = 0;

/// The description from which one object of each instance is spawned.
#[derive(Clone, Debug)]
pub(crate) struct ObjectTemplate {
    /// The object index of the parent, which is always spawned earlier.
    pub parent_index: usize,
    pub transform: Affine3,
    pub is_visible: bool,
    /// All other fields of the object. The GPU instances of one glTF node can share this allocation.
    pub object: Arc<Object>,
}

impl ObjectTemplate {
    fn to_object(&self, parent: ObjectId) -> Object {
        Object {
            parent: Some(parent),
            transform: self.transform,
            visible: self.is_visible,
            ..Object::clone(&self.object)
        }
    }
}

/// Maps a node name to the object index of each node with that name.
type NameIndex = HashMap<Arc<str>, Vec<usize>>;

/// A skeleton object of a prefab, with the scene's ids for its rig and clips.
#[derive(Clone, Debug)]
pub(crate) struct PrefabSkeleton {
    pub object_index: usize,
    pub animations: Shared<AnimationSet>,
    pub rig_id: RigId,
    /// One id for each of [`AnimationSet::clips`].
    pub clip_ids: Arc<[ClipId]>,
    pub initial_playback: Option<InitialPlayback>,
}

/// A named node that is skinned or attached to a joint, and so can be spawned on another skeleton.
#[derive(Clone, Debug)]
pub(crate) struct AttachablePart {
    /// The index in [`Prefab::skeletons`] of the skeleton that the node was authored for.
    pub skeleton_index: usize,
    /// The object indices of the node and its descendants, in ascending order.
    pub object_indices: Vec<usize>,
}

/// A model whose assets have been added to a scene. It can be spawned in that scene any number of times.
#[derive(Clone, Debug)]
pub struct Prefab {
    location: Location,
    /// All objects except the root, in spawn order. `templates[i]` has the object index `i + 1`.
    pub(crate) templates: Vec<ObjectTemplate>,
    /// For each node of the model, the index of its first object, or [`ROOT_OBJECT_INDEX`] if it has none.
    pub(crate) node_object_indices: Vec<u32>,
    pub(crate) name_index: Arc<NameIndex>,
    pub(crate) skeletons: Arc<Vec<PrefabSkeleton>>,
    pub(crate) attachable_parts: IndexMap<Arc<str>, AttachablePart>,
    pub(crate) components: Components,
    bounds: Option<[Vec3; 2]>,
}

impl Prefab {
    /// Makes a prefab that has only a root object.
    pub(crate) fn new(location: Location, bounds: Option<[Vec3; 2]>) -> Self {
        Self {
            location,
            templates: Vec::new(),
            node_object_indices: Vec::new(),
            name_index: Arc::default(),
            skeletons: Arc::default(),
            attachable_parts: IndexMap::new(),
            components: Components::default(),
            bounds,
        }
    }

    /// Returns the number of objects in each instance, including the root.
    pub(crate) fn object_count(&self) -> usize {
        self.templates.len() + 1
    }

    /// Returns the minimum and maximum corners of the rest-pose bounding box of an instance with the identity
    /// transform, or `None` if there is no geometry.
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        self.bounds
    }

    /// Sets whether later spawns get the point and spot lights of the model's nodes. They are enabled in a prefab from
    /// [`load`](crate::load), which also selects an exposure for them, and disabled in any other.
    pub fn set_lights_enabled(&mut self, is_enabled: bool) {
        self.components.are_lights_enabled = is_enabled;
    }

    /// Returns the cameras of the model's nodes in depth-first order, for [`Instance::camera`].
    pub fn cameras(&self) -> impl ExactSizeIterator<Item = &ModelCamera> {
        self.components.cameras.iter().map(|template| &template.camera)
    }

    /// Spawns one instance whose root has `transform`, and starts the clips that a scene file specifies.
    ///
    /// # Errors
    ///
    /// Returns [`ErrorKind::Scene`] if `scene` rejects an object, for example because a transform is not finite or
    /// an asset has been removed. No object is left in the scene.
    pub fn spawn(&self, scene: &mut Scene, transform: Affine3) -> Result<Instance, Error> {
        let mut lights = Vec::new();
        let objects = self.spawn_atomically(scene, |scene, objects| {
            objects.reserve_exact(self.object_count());
            objects.push(scene.spawn(Object::default().transform(transform))?);
            for template in &self.templates {
                objects.push(scene.spawn(template.to_object(objects[template.parent_index]))?);
            }

            for skeleton in self.skeletons.iter() {
                if let Some(playback) = skeleton.initial_playback {
                    scene.play(objects[skeleton.object_index], playback.to_play(&skeleton.clip_ids))?;
                }
            }

            let find_object = |object_index: usize| Some(objects[object_index]);
            self.components.add_drivers(scene, find_object)?;
            lights = self.components.add_lights(scene, find_object)?;
            Ok(self.components.attach_sun(scene, objects)?)
        })?;

        Ok(Instance {
            root: objects[ROOT_OBJECT_INDEX],
            location: self.location.clone(),
            objects,
            name_index: self.name_index.clone(),
            skeletons: self.skeletons.clone(),
            lights,
            cameras: self.components.cameras.clone(),
        })
    }

    /// Returns the index in [`Instance::objects`] of the object for the node at `node_index` in
    /// [`Model::nodes`](crate::Model::nodes), or `None` if the node has no object.
    #[doc(alias = "node_object_index")]
    pub fn object_of(&self, node_index: usize) -> Option<usize> {
        let object_index = *self.node_object_indices.get(node_index)? as usize;
        (object_index != ROOT_OBJECT_INDEX).then_some(object_index)
    }

    /// Returns the rig of a model that has skins or animations. For a scene file, this is the first such model's rig.
    pub fn rig(&self) -> Option<RigId> {
        self.skeletons.first().map(|skeleton| skeleton.rig_id)
    }

    /// Returns the names of the clips of [`rig`](Self::rig), in file order.
    pub fn clip_names(&self) -> impl Iterator<Item = &str> {
        self.skeleton_clips(0).map(|(name, _)| name)
    }

    /// Returns the name and id of each clip of the skeleton at `skeleton_index` in [`Instance::skeletons`]. The
    /// iterator is empty if the index is out of range.
    pub fn skeleton_clips(&self, skeleton_index: usize) -> impl Iterator<Item = (&str, ClipId)> {
        self.skeletons.get(skeleton_index).into_iter().flat_map(|skeleton| {
            let names = skeleton.animations.clips.iter().map(|clip| clip.name.as_str());
            names.zip(skeleton.clip_ids.iter().copied())
        })
    }

    /// Looks up a clip of [`rig`](Self::rig) by index or name, for [`Scene::play`] on the skeleton of any instance.
    ///
    /// # Errors
    ///
    /// Returns [`ErrorKind::ClipNotFound`], which lists the clips, if none matches `key`.
    #[doc(alias = "find_clip")]
    pub fn clip<'a>(&self, key: impl Into<ClipKey<'a>>) -> Result<ClipId, Error> {
        let (skeleton, clip_index) = self.find_clip(key.into())?;
        Ok(skeleton.clip_ids[clip_index])
    }

    /// Adds one of the prefab's clips to another `rig`, matching joints by name. Each call adds a new clip to the
    /// scene, so keep the returned id.
    ///
    /// # Errors
    ///
    /// - [`ErrorKind::ClipNotFound`] if no clip matches `key`.
    /// - [`ErrorKind::Scene`] if [`Scene::add_clip`] rejects the clip for `rig`.
    #[doc(alias = "retarget")]
    pub fn add_clip_to<'a>(&self, key: impl Into<ClipKey<'a>>, scene: &mut Scene, rig: RigId) -> Result<ClipId, Error> {
        scene.add_clip(rig, self.clip_data(key)?).with_location(&self.location)
    }

    /// Adds one of the prefab's clips to `rig` as [`add_clip_to`](Self::add_clip_to) does, with
    /// [root motion](Clip::root_motion). `rig` can be the prefab's own.
    ///
    /// The root motion joint is the one with the most descendants among those that the clip translates: a root bone
    /// if that moves, or else the hips. A clip that translates only limbs is added without root motion.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`add_clip_to`](Self::add_clip_to).
    pub fn add_root_motion_clip<'a>(
        &self,
        key: impl Into<ClipKey<'a>>,
        scene: &mut Scene,
        rig: RigId,
    ) -> Result<ClipId, Error> {
        let mut clip = self.clip_data(key)?.clone();
        let joint_name = find_root_motion_joint(scene.rig(rig).with_location(&self.location)?, &clip);
        clip.root_motion = joint_name.map(String::from);
        scene.add_clip(rig, &clip).with_location(&self.location)
    }

    /// Returns the tracks of a clip of [`rig`](Self::rig). A modified copy can be passed to [`Scene::add_clip`].
    ///
    /// # Errors
    ///
    /// Returns [`ErrorKind::ClipNotFound`] if no clip matches `key`.
    pub fn clip_data<'a>(&self, key: impl Into<ClipKey<'a>>) -> Result<&Clip, Error> {
        let (skeleton, clip_index) = self.find_clip(key.into())?;
        Ok(&skeleton.animations.clips[clip_index])
    }

    /// Returns the names of the nodes that are skinned or attached to a joint, for [`put_on`](Self::put_on).
    pub fn part_names(&self) -> impl Iterator<Item = &str> {
        self.attachable_parts.keys().map(|name| &**name)
    }

    /// Spawns the node called `part`, with its descendants, on `skeleton`. Joints are matched by name, so the skeleton
    /// may come from another file. The part is visible even if the file hides it.
    ///
    /// Returns the spawned objects. Remove them from the scene to detach the part.
    ///
    /// # Errors
    ///
    /// No object is left in the scene after an error.
    ///
    /// - [`ErrorKind::UnknownName`] if `part` is not among [`part_names`](Self::part_names).
    /// - [`ErrorKind::NotSkeleton`] if `skeleton` has no rig.
    /// - [`ErrorKind::MissingJoint`] if the rig lacks the joint that a rigid part is attached to.
    /// - [`ErrorKind::Scene`] if `skeleton` is an invalid handle, or its rig lacks a joint of the part's skin.
    #[doc(alias = "spawn_part", alias = "attach")]
    pub fn put_on(&self, part: &str, scene: &mut Scene, skeleton: ObjectId) -> Result<Vec<ObjectId>, Error> {
        let Some(AttachablePart { skeleton_index, object_indices }) = self.attachable_parts.get(part) else {
            return Err(self.location.to_error(ErrorKind::unknown_name("part", part, self.part_names())));
        };
        let source_skeleton = &self.skeletons[*skeleton_index];
        let source_rig = &source_skeleton.animations.rig;

        self.spawn_atomically(scene, |scene, objects| {
            let skeleton_binding = scene.object(skeleton)?.animation_binding;
            let target_rig_id = skeleton_binding.and_then(|binding| binding.rig).ok_or(ErrorKind::NotSkeleton)?;

            for object_index in object_indices {
                let template = &self.templates[object_index - 1];
                // `objects` is parallel to `object_indices`. A parent outside the part is replaced with `skeleton`.
                let object = match object_indices.binary_search(&template.parent_index) {
                    Ok(index_in_part) => template.to_object(objects[index_in_part]),
                    Err(_) => {
                        let mut object = Object { visible: true, ..template.to_object(skeleton) };
                        remap_joints(&mut object, source_rig, scene.rig(target_rig_id)?)?;
                        object
                    }
                };
                objects.push(scene.spawn(object)?);
            }

            // Another rig does not have the joints that the drivers read.
            let find_object = |object_index: usize| match object_indices.binary_search(&object_index) {
                Ok(index_in_part) => Some(objects[index_in_part]),
                Err(_) if object_index == source_skeleton.object_index => {
                    (target_rig_id == source_skeleton.rig_id).then_some(skeleton)
                }
                Err(_) => None,
            };
            self.components.add_drivers(scene, find_object)?;
            self.components.add_lights(scene, find_object)?;
            Ok(())
        })
    }

    /// Returns the first skeleton and the index of its clip that matches `key`.
    fn find_clip(&self, key: ClipKey<'_>) -> Result<(&PrefabSkeleton, usize), Error> {
        let skeleton = self.skeletons.first();
        if let Some(skeleton) = skeleton
            && let Some(clip_index) = key.find_index(&skeleton.animations)
        {
            return Ok((skeleton, clip_index));
        }
        Err(self.location.to_error(key.to_not_found_error(skeleton.map(|skeleton| &skeleton.animations))))
    }

    /// Runs `spawn_objects`, which must push each object that it spawns, and returns those objects. If it fails,
    /// they are removed from `scene`.
    fn spawn_atomically(
        &self,
        scene: &mut Scene,
        spawn_objects: impl FnOnce(&mut Scene, &mut Vec<ObjectId>) -> Result<(), ErrorKind>,
    ) -> Result<Vec<ObjectId>, Error> {
        let mut objects = Vec::new();
        if let Err(kind) = spawn_objects(scene, &mut objects) {
            scene.remove(&objects).with_location(&self.location)?;
            return Err(self.location.to_error(kind));
        }
        Ok(objects)
    }
}

/// Replaces the `source_rig` joint indices in `object` with those of the joints of the same name in `target_rig`.
/// If `target_rig` has no joint to drive the morph weights, the object keeps its rest weights.
fn remap_joints(object: &mut Object, source_rig: &Rig, target_rig: &Rig) -> Result<(), ErrorKind> {
    let Some(binding) = &mut object.animation_binding else { return Ok(()) };

    if let Some(source_index) = binding.attachment_joint {
        let name = &source_rig.joints[source_index].name;
        let target_index = target_rig.find(name).ok_or_else(|| ErrorKind::MissingJoint { name: name.clone() })?;
        binding.attachment_joint = Some(target_index);
    }

    if let Some(source_index) = binding.morph_weights_joint {
        let target_index = target_rig.find(&source_rig.joints[source_index].name);
        binding.morph_weights_joint = target_index.filter(|&index| !target_rig.joints[index].weights.is_empty());
    }
    Ok(())
}

/// The objects of one spawned copy of a [`Prefab`].
#[derive(Clone, Debug)]
#[doc(alias = "PrefabInstance")]
pub struct Instance {
    /// The ancestor of all other objects. Moving, hiding or removing it affects the whole instance.
    pub root: ObjectId,
    location: Location,
    objects: Vec<ObjectId>,
    name_index: Arc<NameIndex>,
    skeletons: Arc<Vec<PrefabSkeleton>>,
    lights: Vec<LightId>,
    cameras: Arc<Vec<CameraTemplate>>,
}

impl Instance {
    /// Returns the object of the first node called `name`. A node at or below a joint has no object unless it
    /// has a mesh, a light or a camera; use [`Rig::find`] for a joint.
    pub fn find(&self, name: &str) -> Option<ObjectId> {
        self.find_all(name).next()
    }

    /// Returns the objects of all nodes called `name`.
    pub fn find_all(&self, name: &str) -> impl Iterator<Item = ObjectId> {
        self.name_index.get(name).into_iter().flatten().map(|&object_index| self.objects[object_index])
    }

    /// Returns every name that [`find`](Self::find) accepts, in unspecified order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name_index.keys().map(|name| &**name)
    }

    /// Returns all objects. The root is first, and parents precede their children.
    pub fn objects(&self) -> &[ObjectId] {
        &self.objects
    }

    /// Returns the point and spot lights of the instance. Each is a child of its node's object, and is removed with it.
    pub fn lights(&self) -> &[LightId] {
        &self.lights
    }

    /// Returns the camera at `camera_index` in [`Prefab::cameras`], positioned at its node's current world transform.
    /// `aspect_ratio` is the viewport's width divided by its height. The vertical extent of the view is the file's.
    ///
    /// # Errors
    ///
    /// - [`ErrorKind::IndexOutOfRange`] if there is no such camera.
    /// - [`ErrorKind::Scene`] if the camera's object has been removed.
    pub fn camera(&self, scene: &Scene, camera_index: usize, aspect_ratio: f32) -> Result<Camera, Error> {
        let Some(template) = self.cameras.get(camera_index) else {
            let length = self.cameras.len();
            return Err(self.location.to_error(ErrorKind::IndexOutOfRange {
                list: "cameras".into(),
                index: camera_index,
                length,
            }));
        };
        let transform = scene.world_transform(self.objects[template.object_index]).with_location(&self.location)?;
        Ok(template.camera.to_camera(transform, aspect_ratio))
    }

    /// Returns the skeleton of a model that has skins or animations. For a scene file, this is the first skeleton.
    pub fn skeleton(&self) -> Option<ObjectId> {
        self.skeletons().next()
    }

    /// Returns one skeleton for each animated or skinned model that a scene file places, in file order.
    pub fn skeletons(&self) -> impl Iterator<Item = ObjectId> {
        self.skeletons.iter().map(|skeleton| self.objects[skeleton.object_index])
    }

    /// Plays the clip that matches `key` on each skeleton that has one. `configure` receives looping playback from
    /// time 0, and returns the parameters to use.
    ///
    /// # Errors
    ///
    /// - [`ErrorKind::ClipNotFound`], which lists the clips, if no skeleton has a matching clip.
    /// - [`ErrorKind::Scene`] if a skeleton has been removed, or [`Scene::play`] rejects the parameters.
    #[doc(alias = "play_clip")]
    pub fn play<'a>(
        &self,
        scene: &mut Scene,
        key: impl Into<ClipKey<'a>>,
        configure: impl Fn(Play) -> Play,
    ) -> Result<(), Error> {
        let key = key.into();
        let mut playbacks = Vec::new();
        for skeleton in self.skeletons.iter() {
            let Some(clip_index) = key.find_index(&skeleton.animations) else { continue };
            let object_id = self.objects[skeleton.object_index];
            let playback = configure(Play::new(skeleton.clip_ids[clip_index]));
            // The handles are checked first, so that playback does not start on only some of the skeletons.
            scene.shape(object_id).with_location(&self.location)?;
            scene.clip_duration(playback.clip).with_location(&self.location)?;
            playbacks.push((object_id, playback));
        }

        if playbacks.is_empty() {
            let searched_sets = self.skeletons.iter().map(|skeleton| &skeleton.animations);
            return Err(self.location.to_error(key.to_not_found_error(searched_sets)));
        }
        for (object_id, playback) in playbacks {
            scene.play(object_id, playback).with_location(&self.location)?;
        }
        Ok(())
    }
}
