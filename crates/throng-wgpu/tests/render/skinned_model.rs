//! A procedural skinned and morphed model, and the CPU deformation that the GPU's result is compared with.

use crate::harness::*;

/// A mesh, and its pose on a rig whose joints are all roots.
#[derive(Clone)]
pub struct SkinnedModel {
    pub mesh: Mesh,
    /// The transform of each joint. No joint has a parent, so local space and model space are the same.
    pub pose: Vec<Transform>,
    /// The scale of every joint in the rest pose.
    pub rest_scale: Vec3,
    pub morph_weights: Vec<f32>,
    pub world_transform: Affine3,
}

/// The objects that [`SkinnedModel::spawn`] creates.
#[derive(Clone, Copy)]
pub struct SpawnedModel {
    pub skeleton: ObjectId,
    /// The skinned mesh, which is a child of `skeleton`.
    pub part: ObjectId,
}

/// Runs `test` on each tier, with a sun and a camera that frames a model at the origin.
pub fn for_each_tier_facing_model(test: impl Fn(&mut Fixture) -> TestResult) {
    for_each_tier_lit([96, 96], Vec3::Z * 5.0, test);
}

/// Creates a mesh that covers no pixels and needs `joint_count` skin matrices, because each vertex has its own joint.
pub fn create_degenerate_skinned_mesh(joint_count: usize) -> Mesh {
    let influences = (0..joint_count).map(|joint_index| Influences::new([(joint_index as u16, 1.0)])).collect();
    Mesh::new(Vertices { positions: vec![Vec3::X; joint_count], influences, ..Default::default() }, vec![0, 1, 2])
}

fn joint_name(joint_index: usize) -> String {
    format!("joint {joint_index}")
}

fn inverse_bind_transform(joint_index: usize) -> Affine3 {
    Affine3::from_translation(Vec3::Y * (joint_index % 3) as f32 * 0.1)
}

/// Returns an arbitrary but deterministic transform, with a non-uniform scale.
fn create_joint_pose(joint_index: usize) -> Transform {
    let wave = |frequency: f32| (joint_index as f32 * frequency + 1.0).sin();
    Transform {
        translation: vec3(wave(1.3), wave(2.1), 0.0) * 0.6,
        rotation: Quat::from_rotation_z(0.6 * wave(0.7)),
        scale: vec3(0.6, 1.6 + 0.4 * wave(3.0), 1.0),
    }
}

impl SkinnedModel {
    /// Creates a unit sphere at the origin. Each vertex has `influence_count` joints, evenly spaced over the rig.
    pub fn new(joint_count: usize, influence_count: usize) -> Self {
        let mut mesh = Mesh::sphere(1.0, 16);
        for position in &mesh.vertices.positions {
            mesh.vertices.influences.push(Influences::new((0..influence_count).map(|influence_index| {
                let joint_index = joint_count - 1 - influence_index * joint_count / influence_count;
                let weight = 1.1 + (2.0 * position.y + influence_index as f32).sin();
                (joint_index as u16, weight)
            })));
        }

        Self {
            mesh,
            pose: (0..joint_count).map(create_joint_pose).collect(),
            rest_scale: Vec3::ONE,
            morph_weights: Vec::new(),
            world_transform: Affine3::IDENTITY,
        }
    }

    /// Adds six morph targets, each of which displaces the hemisphere around one axis direction.
    pub fn with_morph_targets(mut self, morph_weights: &[f32]) -> Self {
        let positions = &self.mesh.vertices.positions;
        for direction in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let create_deltas = |max_delta: Vec3| {
                positions.iter().map(|position| max_delta * position.dot(direction).max(0.0)).collect()
            };
            self.mesh.targets.push(MorphTarget {
                positions: create_deltas(direction * 0.4),
                normals: create_deltas(direction.yzx() * -0.7),
                tangents: Vec::new(),
            });
        }
        self.morph_weights = morph_weights.to_vec();
        self
    }

    pub fn with_translation(self, translation: Vec3) -> Self {
        Self { world_transform: Affine3::from_translation(translation), ..self }
    }

    /// Translates every joint by `offset`, in model space.
    pub fn translate_joints(&mut self, offset: Vec3) {
        for joint in &mut self.pose {
            joint.translation += offset;
        }
    }

    /// Rotates every joint about its local Z axis by `angle` radians.
    pub fn rotate_joints(&mut self, angle: f32) {
        for joint in &mut self.pose {
            joint.rotation *= Quat::from_rotation_z(angle);
        }
    }

    /// Spawns a skeleton that plays the pose as a clip, and the skinned mesh.
    pub fn spawn(&self, fixture: &mut Fixture, material: MaterialId) -> TestResult<SpawnedModel> {
        let scene = &mut fixture.scene;
        let rest_pose = Transform { scale: self.rest_scale, ..Transform::IDENTITY };
        let joints = (0..self.pose.len()).map(|index| Joint::new(joint_name(index), None, rest_pose)).collect();
        let rig = scene.add_rig(Rig { joints })?;
        let clip = scene.add_clip(rig, &self.create_pose_clip())?;
        let skeleton = scene.spawn(Object::skeleton(rig).transform(self.world_transform))?;
        scene.play(skeleton, Play::new(clip))?;

        let mesh = scene.add_mesh(self.mesh.clone())?;
        let skin = Skin::new((0..self.pose.len()).map(|index| (joint_name(index), inverse_bind_transform(index))))?;
        let part =
            scene.spawn(Object::new(mesh, material).skinned(skeleton, &skin).weights(self.morph_weights.clone()))?;
        Ok(SpawnedModel { skeleton, part })
    }

    /// Spawns a rigid object whose mesh has been morphed and skinned on the CPU.
    pub fn spawn_baked(&self, fixture: &mut Fixture, material: MaterialId) -> TestResult<ObjectId> {
        let mesh = fixture.scene.add_mesh(self.bake_mesh())?;
        Ok(fixture.scene.spawn(Object::new(mesh, material).transform(self.world_transform))?)
    }

    /// Asserts that the model renders like its baked mesh, and returns its image. The spawned objects are removed.
    #[track_caller]
    pub fn assert_matches_baked(&self, fixture: &mut Fixture, material: MaterialId) -> TestResult<Image> {
        let baked = self.spawn_baked(fixture, material)?;
        let expected = fixture.render();
        fixture.scene.remove(baked)?;

        let spawned = self.spawn(fixture, material)?;
        let actual = fixture.render();
        fixture.scene.remove(spawned.skeleton)?;

        actual.assert_matches(&expected, 4);
        Ok(actual)
    }

    /// Creates a clip whose only keyframe is the pose.
    fn create_pose_clip(&self) -> Clip {
        let mut tracks = Vec::new();
        for (joint_index, joint) in self.pose.iter().enumerate() {
            for keys in [
                Keys::Translations(vec![joint.translation]),
                Keys::Rotations(vec![joint.rotation]),
                Keys::Scales(vec![joint.scale]),
            ] {
                tracks.push(Track::linear(joint_name(joint_index), vec![0.0], keys));
            }
        }
        Clip { tracks, ..Clip::default() }
    }

    /// Applies the morph targets and then the skin, and returns the result as a rigid mesh.
    fn bake_mesh(&self) -> Mesh {
        let mut vertices = self.mesh.vertices.clone();
        self.apply_morph_targets(&mut vertices);
        self.apply_skin(&mut vertices);
        vertices.influences.clear();
        for normal in &mut vertices.normals {
            *normal = normal.normalize();
        }

        // A mirrored pose flips the winding, which reversing the indices restores.
        let mut indices = self.mesh.indices.clone();
        if self.pose.iter().all(|joint| joint.scale.element_product() < 0.0) {
            indices.reverse();
        }
        Mesh::new(vertices, indices)
    }

    fn apply_morph_targets(&self, vertices: &mut Vertices) {
        for (target, weight) in self.mesh.targets.iter().zip(&self.morph_weights) {
            for (position, delta) in vertices.positions.iter_mut().zip(&target.positions) {
                *position += delta * weight;
            }
            for (normal, delta) in vertices.normals.iter_mut().zip(&target.normals) {
                *normal += delta * weight;
            }
            for (tangent, delta) in vertices.tangents.iter_mut().zip(&target.tangents) {
                *tangent += delta.extend(0.0) * weight;
            }
        }
    }

    /// Applies linear blend skinning. It has no effect on vertices without influences.
    fn apply_skin(&self, vertices: &mut Vertices) {
        let skin_matrix = |joint_index: usize| {
            Mat4::from(Affine3::from(self.pose[joint_index]) * inverse_bind_transform(joint_index))
        };

        for (index, influences) in vertices.influences.iter().enumerate() {
            let matrix: Mat4 = influences.iter().map(|(joint, weight)| skin_matrix(joint.into()) * weight).sum();
            vertices.positions[index] = matrix.transform_point3(vertices.positions[index]);
            vertices.normals[index] = Mat3::from_mat4(matrix).inverse().transpose() * vertices.normals[index];
            if let Some(tangent) = vertices.tangents.get_mut(index) {
                let handedness = tangent.w * matrix.determinant().signum();
                *tangent = matrix.transform_vector3(tangent.xyz()).extend(handedness);
            }
        }
    }
}
