//! An animated scene paired with its reference model, and the random edits that are applied to both.

use super::generators::*;
use crate::animation::reference::{LayerEntry, ReferenceClip, ReferenceSkeleton};
use crate::fixture::Fixture;
use fastrand::Rng;
use std::collections::BTreeMap;
use throng::glam::Affine3;
use throng::*;

/// A rig and the clips that have been added to it.
struct RigAssets {
    id: RigId,
    rig: Rig,
    clips: Vec<(ClipId, Clip)>,
}

/// The reference state of a skeleton object.
pub struct ModelSkeleton {
    /// An index into `World::rigs`.
    rig_index: usize,
    pub reference: ReferenceSkeleton,
}

/// A scene and its model.
pub struct World {
    pub fixture: Fixture,
    pub rng: Rng,
    rigs: Vec<RigAssets>,
    meshes: Vec<MeshId>,
    property_set: PropertySetId,
    /// The objects that the scene is expected to contain.
    pub objects: BTreeMap<ObjectId, Object>,
    pub skeletons: BTreeMap<ObjectId, ModelSkeleton>,
}

fn choose_speed(rng: &mut Rng) -> f32 {
    choose(rng, [1.0, 1.0, 0.5, 2.5, -1.0, 0.0])
}

impl World {
    /// Creates a world with no objects, and with one rig and two clips for each of `joint_counts`.
    pub fn new(seed: u64, joint_counts: &[usize]) -> Self {
        let mut fixture = Fixture::new();
        fixture.view.throttle = None;
        let scene = &mut fixture.scene;
        let mut rng = Rng::with_seed(seed);
        let meshes = (0..12).map(|_| scene.add_mesh(generate_mesh(&mut rng)).unwrap()).collect();
        let property_set = scene.add_property_set(PropertySet::new("tint").with("base_color", Color::WHITE)).unwrap();
        let mut rigs = Vec::new();
        for &joint_count in joint_counts {
            let rig = generate_rig(&mut rng, joint_count);
            rigs.push(RigAssets { id: scene.add_rig(rig.clone()).unwrap(), rig, clips: Vec::new() });
        }

        let mut world =
            Self { fixture, rng, rigs, meshes, property_set, objects: BTreeMap::new(), skeletons: BTreeMap::new() };
        for rig_index in 0..joint_counts.len() {
            world.add_clip(rig_index);
            world.add_clip(rig_index);
        }
        world
    }

    pub fn advance_clock(&mut self, seconds: f32) {
        self.fixture.scene.advance(seconds).unwrap();
        for skeleton in self.skeletons.values_mut() {
            skeleton.reference.advance_clock(seconds.into());
        }
    }

    pub fn apply_random_edit(&mut self) {
        let Some(&skeleton) = self.rng.choice(self.skeletons.keys()) else {
            self.spawn_skeleton(None);
            return;
        };
        let joint_index = self.rng.usize(..self.joint_count(skeleton));
        match self.rng.u8(..24) {
            0 => _ = self.spawn_skeleton(None),
            1 => _ = self.spawn_skeleton(Some((skeleton, joint_index))),
            2 => self.add_clip(self.skeletons[&skeleton].rig_index),
            3..7 => self.spawn_part(skeleton),
            7..10 => self.play_clip(skeleton),
            10..14 => self.edit_playback(skeleton),
            _ => self.edit_object(skeleton),
        }
    }

    fn joint_count(&self, skeleton: ObjectId) -> usize {
        self.skeletons[&skeleton].reference.rig.joints.len()
    }

    fn add_clip(&mut self, rig_index: usize) {
        let assets = &mut self.rigs[rig_index];
        let clip = generate_clip(&mut self.rng, &assets.rig);
        assets.clips.push((self.fixture.scene.add_clip(assets.id, &clip).unwrap(), clip));
    }

    fn spawn_object(&mut self, object: Object) -> ObjectId {
        let id = self.fixture.scene.spawn(object.clone()).unwrap();
        self.objects.insert(id, object);
        id
    }

    fn generate_mesh_object(&mut self) -> Object {
        let transform = if self.rng.bool() { Affine3::IDENTITY } else { generate_transform(&mut self.rng).into() };
        Object::new(*self.rng.choice(&self.meshes).unwrap(), self.fixture.material).transform(transform)
    }

    /// Spawns a skeleton with one part and one playing clip. `parent_joint` is a skeleton and an index into its joints.
    pub fn spawn_skeleton(&mut self, parent_joint: Option<(ObjectId, usize)>) -> ObjectId {
        let rig_index = self.rng.usize(..self.rigs.len());
        let object = Object::skeleton(self.rigs[rig_index].id).transform(generate_transform(&mut self.rng).into());
        let root_position = generate_vector(&mut self.rng) * 20.0;
        let id = self.spawn_object(match parent_joint {
            Some((parent, joint_index)) => object.attached(parent, joint_index),
            None => object.at(root_position),
        });

        let reference = ReferenceSkeleton { rig: self.rigs[rig_index].rig.clone(), ..ReferenceSkeleton::default() };
        self.skeletons.insert(id, ModelSkeleton { rig_index, reference });
        self.spawn_part(id);
        self.play_clip(id);
        id
    }

    /// Spawns a child of `skeleton` that is skinned or attached, or takes its morph weights from a joint, or both.
    pub fn spawn_part(&mut self, skeleton: ObjectId) {
        let object = self.generate_mesh_object();
        let skin = generate_skin(&mut self.rng, &self.skeletons[&skeleton].reference.rig);
        let attachment_joint = self.rng.usize(..self.joint_count(skeleton));
        let morph_joint = self.rng.usize(..self.joint_count(skeleton));
        let part = match self.rng.u8(..7) {
            0..3 => object.skinned(skeleton, &skin),
            3 => object.skinned(skeleton, &skin).weights_from(skeleton, morph_joint),
            4 => object.attached(skeleton, attachment_joint),
            5 => object.attached(skeleton, attachment_joint).weights_from(skeleton, morph_joint),
            _ => object.weights_from(skeleton, morph_joint),
        };
        self.spawn_object(part);
    }

    fn play_clip(&mut self, skeleton: ObjectId) {
        let rng = &mut self.rng;
        let ModelSkeleton { rig_index, reference } = self.skeletons.get_mut(&skeleton).unwrap();
        let speed = choose_speed(rng);
        let (clip_id, clip) = rng.choice(&self.rigs[*rig_index].clips).unwrap().clone();
        let has_mask = rng.u8(..4) == 0;
        let fade_seconds = if rng.bool() { 0.0 } else { rng.f32() * 0.5 };
        let mut joint_weights = vec![1.0; reference.rig.joints.len()];
        if has_mask {
            joint_weights.fill_with(|| (2.0 * generate_signed(rng)).clamp(0.0, 1.0));
        }

        let looped = rng.u8(..4) > 0;
        let weight = (4.0 * rng.f32()).min(1.0);
        let start_time = 3.0 * generate_signed(rng);
        let layer = choose(rng, [0, 0, 0, 1, 7]);
        let mask = has_mask.then(|| Mask::new(joint_weights.clone()));
        let play = Play {
            looped,
            weight,
            mask,
            ..Play::new(clip_id).at(start_time).speed(speed).fade(fade_seconds).layer(layer)
        };
        self.fixture.scene.play(skeleton, play.clone()).unwrap();

        let clip = Some(ReferenceClip { clip, play, joint_weights, time: start_time.into() });
        reference.layers.entry(layer).or_default().push(LayerEntry { clip, fade_seconds, elapsed_seconds: 0.0 });
        reference.host_pose = None;
    }

    /// Stops or adjusts a layer of `skeleton`, or replaces its playback with a pose from the host.
    pub fn edit_playback(&mut self, skeleton: ObjectId) {
        let rng = &mut self.rng;
        let scene = &mut self.fixture.scene;
        let reference = &mut self.skeletons.get_mut(&skeleton).unwrap().reference;
        let speed = choose_speed(rng);
        let layer = choose(rng, [0, 1, 7]);
        // Depending on the edit, this is a fade duration, a layer weight, or the extra scale of the root's translation.
        let parameter = choose(rng, [0.0, 0.3, 1.0]);

        reference.host_pose = None;
        let entries = reference.layers.entry(layer).or_default();
        match rng.u8(..5) {
            0 => {
                scene.stop(skeleton, layer, parameter).unwrap();
                entries.push(LayerEntry { clip: None, fade_seconds: parameter, elapsed_seconds: 0.0 });
            }
            1 | 2 => {
                scene.adjust(skeleton, layer, speed, parameter).unwrap();
                if let Some(LayerEntry { clip: Some(clip), .. }) = entries.last_mut() {
                    clip.time = clip.compute_local_time();
                    clip.play.speed = speed;
                    clip.play.weight = parameter;
                }
            }
            edit_kind => {
                let mut local_pose: Vec<_> = reference.rig.joints.iter().map(|_| generate_transform(rng)).collect();
                local_pose[0].translation *= 1.0 + 20.0 * parameter;
                reference.layers.clear();
                reference.host_pose = Some(local_pose.clone());

                if edit_kind == 3 {
                    scene.set_pose(skeleton, &local_pose).unwrap();
                } else {
                    let mut model_pose = Vec::new();
                    for joint in reference.evaluate_pose() {
                        let elements = joint.model_transform.to_cols_array().map(|element| element as f32);
                        model_pose.push(Affine3::from_cols_array(&elements));
                    }
                    scene.set_model_pose(skeleton, &model_pose).unwrap();
                }
            }
        }
    }

    /// Edits a random object, which may make it a child of `skeleton`. If the scene rejects the edit, the object must
    /// be unchanged.
    fn edit_object(&mut self, skeleton: ObjectId) {
        let id = *self.rng.choice(self.objects.keys()).unwrap();
        let other_id = *self.rng.choice(self.objects.keys()).unwrap();
        let source = self.generate_mesh_object();
        // The largest index is out of range.
        let joint_index = self.rng.usize(..self.joint_count(skeleton) + 1);

        let rng = &mut self.rng;
        let scene = &mut self.fixture.scene;
        let old_object = scene.object(id).unwrap();
        let mut object = self.objects[&id].clone();
        let binding = object.animation_binding.get_or_insert_default();
        let result = match rng.u8(..9) {
            0 => {
                object.parent = Some(skeleton);
                binding.attachment_joint = Some(joint_index);
                scene.attach(id, skeleton, joint_index)
            }
            1 => {
                object.parent = choose(rng, [None, Some(skeleton), Some(other_id)]);
                binding.attachment_joint = None;
                scene.set_parent(id, object.parent)
            }
            2 => {
                binding.morph_weights = (0..rng.usize(..4)).map(|_| 6.0 * generate_signed(rng)).collect();
                binding.morph_weights_joint = None;
                scene.set_weights(id, &binding.morph_weights)
            }
            3 => {
                object.shape = source.shape;
                scene.set_shape(id, &object.shape)
            }
            4 => scene.set_property_set(id, rng.bool().then_some(self.property_set)),
            5 => {
                object.transform = source.transform;
                scene.set_transform(id, object.transform)
            }
            6 => {
                object.visible = rng.u8(..3) > 0;
                scene.set_visible(id, object.visible)
            }
            7 => {
                self.spawn_object(source.parent(id));
                return;
            }
            _ => scene.remove(id),
        };

        if result.is_ok() {
            self.objects.insert(id, object);
        } else {
            assert_eq!(scene.object(id).unwrap(), old_object);
        }
        self.objects.retain(|&id, _| scene.contains(id));
        self.skeletons.retain(|&id, _| scene.contains(id));
    }
}
