//! Random edits, each of which is applied to both the scene and its model.

use super::world::{World, choose};
use rustc_hash::FxHashSet;
use std::assert_matches;
use throng::glam::{Affine3, Vec2, Vec3};
use throng::*;

/// How `move_objects` computes a new transform.
#[derive(Clone, Copy)]
enum Motion {
    /// Translates the object by at most 0.5 m on each axis.
    Step,
    /// Generates an unrelated transform.
    Teleport,
}

impl World {
    /// Applies one random edit to at most `max_object_count` objects.
    pub fn apply_random_edit(&mut self, max_object_count: usize) {
        let ids = &self.choose_objects(max_object_count);
        let first_ids = &ids[..ids.len().min(20)];
        match self.rng.u32(..22) {
            0..3 => self.spawn_objects(ids.len() + 1, 8, 1.0),
            3 | 4 => self.remove_objects(ids),
            5 => self.move_objects(ids, Motion::Step),
            6 => self.move_objects(ids, Motion::Teleport),
            7 => {
                let is_visible = !self.sample_one_in(3);
                self.scene.set_visible(ids, is_visible).unwrap();
                self.update_model(ids, |object| object.visible = is_visible);
            }
            8 => {
                for &id in first_ids {
                    self.change_parent(id);
                }
            }
            9 => {
                for &id in first_ids {
                    self.change_property_set(id);
                }
            }
            10 | 11 => self.change_property_values(ids),
            12 => self.change_part(ids),
            13..17 => self.change_object_setting(ids),
            17 | 18 => self.change_asset(),
            19 => self.change_merge_limits(),
            _ => self.attempt_invalid_edit(ids),
        }

        for id in first_ids {
            assert_eq!(self.scene.object(*id).ok().as_ref(), self.model.objects.get(id));
        }
    }

    fn update_model(&mut self, ids: &[ObjectId], mut update: impl FnMut(&mut Object)) {
        for id in ids {
            update(self.model.objects.get_mut(id).unwrap());
        }
    }

    /// Spawns `count` objects from `generate_object(rarity)`. `spread` scales each root's offset from the world's
    /// center, so a value below 1 concentrates the objects in a few BVH nodes.
    pub fn spawn_objects(&mut self, count: usize, rarity: u32, spread: f32) {
        let mut descriptions: Vec<Object> = Vec::new();
        let mut model_objects = Vec::new();
        for _ in 0..count {
            let mut object = self.generate_object(rarity);
            if object.parent.is_none() {
                object.transform.translation = self.center.lerp(object.transform.translation, spread);
            }
            // Duplicates produce ties in the depth sort.
            if let Some(previous) = descriptions.last()
                && self.sample_one_in(20)
            {
                object = Object { properties: object.properties, values: Vec::new(), ..previous.clone() };
            }

            // The description overrides about half of the defaults, and the model has all values.
            let mut values = self.collect_default_values(object.properties);
            for (name, value) in &mut values {
                if self.rng.bool() {
                    *value = self.generate_value(value.ty());
                    object.values.push((name.clone(), *value));
                }
            }
            model_objects.push(Object { values, ..object.clone() });
            descriptions.push(object);
        }

        let ids = if self.rng.bool() {
            self.scene.spawn_many(descriptions).unwrap()
        } else {
            descriptions.into_iter().map(|object| self.scene.spawn(object).unwrap()).collect()
        };
        self.model.objects.extend(ids.iter().copied().zip(model_objects));
        let first_spawn_index = self.model.spawn_indices.len();
        self.model.spawn_indices.extend(ids.iter().copied().zip(first_spawn_index..));
        self.object_ids.extend(ids);
    }

    /// Removes `ids` and their descendants.
    fn remove_objects(&mut self, ids: &[ObjectId]) {
        self.scene.remove(ids).unwrap();

        let subtree_roots: FxHashSet<_> = ids.iter().collect();
        let is_removed = |id: &mut ObjectId| self.model.path_to_root(*id).any(|id| subtree_roots.contains(&id));
        let removed_ids: Vec<_> = self.object_ids.extract_if(.., is_removed).collect();
        for id in removed_ids {
            assert!(!self.scene.contains(id));
            self.model.objects.remove(&id);
            self.removed_id = id;
        }
        self.dynamic_ids.retain(|id| self.model.objects.contains_key(id));
    }

    /// Removes each object, with its descendants, with a probability of `1 - 1 / denominator`.
    pub fn retain_one_in(&mut self, denominator: u32) {
        let ids: Vec<_> = self.object_ids.iter().copied().filter(|_| self.rng.u32(..denominator) != 0).collect();
        self.remove_objects(&ids);
    }

    fn move_objects(&mut self, ids: &[ObjectId], motion: Motion) {
        let mut transforms = Vec::new();
        for &id in ids {
            let Object { mut transform, parent, .. } = self.model.objects[&id];
            transform.translation += self.generate_vector(0.5);
            if let Motion::Teleport = motion {
                transform = self.generate_transform(parent.is_some());
            }
            self.update_model(&[id], |object| object.transform = transform);
            transforms.push(transform);
        }

        if self.sample_one_in(3) {
            for (&id, transform) in ids.iter().zip(transforms) {
                self.scene.set_transform(id, transform).unwrap();
            }
        } else {
            self.scene.set_transforms(ids, &transforms).unwrap();
        }
    }

    /// Makes every `stride`th object dynamic and the others static. `None` makes all objects static.
    pub fn select_dynamic_objects(&mut self, stride: Option<usize>) {
        self.dynamic_ids.clear();
        if let Some(stride) = stride {
            self.dynamic_ids.extend(self.object_ids.iter().step_by(stride));
        }
    }

    pub fn move_dynamic_objects(&mut self) {
        self.move_objects(&self.dynamic_ids.clone(), Motion::Step);
    }

    fn change_parent(&mut self, id: ObjectId) {
        let parent = match self.rng.u32(..4) {
            0 => None,
            1 => self.object_ids.iter().copied().find(|child| self.model.objects[child].parent == Some(id)),
            _ => self.choose_object(),
        };
        if parent.is_some_and(|parent| self.model.path_to_root(parent).any(|ancestor| ancestor == id)) {
            assert_eq!(self.scene.set_parent(id, parent), Err(Error::ParentCycle));
            return;
        }

        let had_parent = self.model.objects[&id].parent.is_some();
        self.scene.set_parent(id, parent).unwrap();
        self.update_model(&[id], |object| object.parent = parent);
        // Roots and children have translations in different ranges.
        if had_parent != parent.is_some() {
            self.move_objects(&[id], Motion::Teleport);
        }
    }

    fn change_property_set(&mut self, id: ObjectId) {
        let set = if self.sample_one_in(4) { None } else { Some(choose(&mut self.rng, &self.property_sets)) };
        self.scene.set_property_set(id, set).unwrap();

        // A property keeps its value if the old set has one of the same name and type.
        let mut values = self.collect_default_values(set);
        let object = self.model.objects.get_mut(&id).unwrap();
        for (name, value) in &mut values {
            for (old_name, old_value) in &object.values {
                if old_name == name && old_value.ty() == value.ty() {
                    *value = *old_value;
                }
            }
        }
        object.properties = set;
        object.values = values;
    }

    /// Writes one property of one set, in those of `ids` that have the set.
    fn change_property_values(&mut self, ids: &[ObjectId]) {
        let set = choose(&mut self.rng, &self.property_sets);
        let ids: Vec<_> = ids.iter().copied().filter(|id| self.model.objects[id].properties == Some(set)).collect();
        let defaults = self.collect_default_values(Some(set));
        let property_index = self.rng.usize(..defaults.len());
        let (name, default) = &defaults[property_index];
        let values: Vec<_> = ids.iter().map(|_| self.generate_value(default.ty())).collect();

        // Floats go through the typed bulk setter, and other types through the setter by name.
        if let Ok(property) = self.scene.property::<f32>(set, name) {
            let floats: Vec<_> = values.iter().map(|value| f32::from_bits(value.words()[0])).collect();
            self.scene.set_properties(&ids, property, &floats).unwrap();
        } else {
            for (&id, &value) in ids.iter().zip(&values) {
                self.scene.set_value(id, name, value).unwrap();
            }
        }
        for (&id, value) in ids.iter().zip(values) {
            self.update_model(&[id], |object| object.values[property_index].1 = value);
        }
    }

    /// Sets the mesh or the material of one part. The scene must reject this if any of `ids` lacks the part.
    fn change_part(&mut self, ids: &[ObjectId]) {
        let new_part = self.generate_part();
        let part_index = self.rng.usize(..2);
        let changes_mesh = self.rng.bool();
        let result = if changes_mesh {
            self.scene.set_mesh(ids, part_index, new_part.mesh)
        } else {
            self.scene.set_material(ids, part_index, new_part.material)
        };
        if ids.iter().any(|id| self.model.objects[id].shape.parts().count() <= part_index) {
            assert_matches!(result, Err(Error::PartOutOfRange { .. }));
            return;
        }
        result.unwrap();

        self.update_model(ids, |object| {
            let mut indices = 0..;
            object.shape = object.shape.map_parts(&mut |old_part| {
                if indices.next() != Some(part_index) {
                    old_part
                } else if changes_mesh {
                    Part { mesh: new_part.mesh, ..old_part }
                } else {
                    Part { material: new_part.material, ..old_part }
                }
            });
        });
    }

    /// Copies one setting of a generated object to `ids`.
    fn change_object_setting(&mut self, ids: &[ObjectId]) {
        let source = self.generate_object(2);
        match self.rng.u32(..6) {
            0 => {
                self.scene.set_shape(ids, &source.shape).unwrap();
                self.update_model(ids, |object| object.shape = source.shape.clone());
            }
            1 => {
                self.scene.set_layers(ids, source.layers).unwrap();
                self.update_model(ids, |object| object.layers = source.layers);
            }
            2 => {
                self.scene.set_tags(ids, source.tags).unwrap();
                self.update_model(ids, |object| object.tags = source.tags);
            }
            3 => {
                self.scene.set_order(ids, source.order).unwrap();
                self.update_model(ids, |object| object.order = source.order);
            }
            4 => {
                self.scene.set_merging(ids, source.merging).unwrap();
                self.update_model(ids, |object| object.merging = source.merging);
            }
            _ => {
                self.scene.set_shadows(ids, source.cast_shadows, source.receive_shadows).unwrap();
                self.update_model(ids, |object| {
                    object.cast_shadows = source.cast_shadows;
                    object.receive_shadows = source.receive_shadows;
                });
            }
        }
    }

    fn change_merge_limits(&mut self) {
        const LARGE_BUDGET: usize = 1 << 25;
        if self.rng.bool() {
            self.model.batch_size = choose(&mut self.rng, &[None, None, None, Some(1), Some(3), Some(25)]);
            self.scene.set_batch_size(self.model.batch_size).unwrap();
        } else {
            let budget = choose(&mut self.rng, &[0, 3000, 40_000, LARGE_BUDGET, LARGE_BUDGET, LARGE_BUDGET]);
            self.model.merge_budget = Some(budget);
            self.scene.set_merge_budget(budget);
        }
    }

    /// Edits a mesh, a material, the shader or the environment.
    fn change_asset(&mut self) {
        let part = self.generate_part();
        match self.rng.u32(..5) {
            0 => {
                let mesh = self.generate_mesh();
                self.scene.replace_mesh(part.mesh, mesh.clone()).unwrap();
                self.model.meshes.get_mut(&part.mesh).unwrap().replace(mesh);
            }
            1 => self.change_vertex(part.mesh),
            2 => {
                let material = self.generate_material();
                self.scene.replace_material(part.material, material.clone()).unwrap();
                self.model.materials.insert(part.material, material);
            }
            3 => {
                let margin = self.generate_float(0.0, 4.0);
                self.scene.replace_shader(self.shader, Shader::default().bounds_margin(margin)).unwrap();
                self.model.shader_margin = margin;
            }
            _ => {
                let mut environment = self.scene.environment();
                environment.sun.direction = self.generate_vector(1.0);
                self.scene.set_environment(environment).unwrap();
            }
        }
    }

    fn change_vertex(&mut self, mesh_id: MeshId) {
        let mut mesh = self.model.meshes[&mesh_id].mesh.clone();
        let Some(vertex_index) = self.rng.choice(0..mesh.vertices.positions.len()) else { return };
        let position = self.generate_vector(4.0);
        // Texture coordinates outside 0..=1 move the mesh to a pool with another vertex format.
        let uv = Vec2::splat(self.generate_float(0.0, 1.5));

        let update = Vertices { positions: vec![position], uv0: vec![uv], ..Vertices::default() };
        self.scene.update_vertices(mesh_id, vertex_index, &update).unwrap();
        mesh.vertices.positions[vertex_index] = position;
        self.model.meshes.get_mut(&mesh_id).unwrap().replace(mesh);
    }

    /// Makes a call whose last item is invalid. The model is not edited, so later checks detect a partial edit.
    fn attempt_invalid_edit(&mut self, ids: &[ObjectId]) {
        let invalid_ids = [ids, &[self.removed_id]].concat();
        let result = match self.rng.u32(..6) {
            0 => self.scene.remove(&invalid_ids),
            1 => self.scene.set_visible(&invalid_ids, false),
            2 => self.scene.set_order(&invalid_ids, 7),
            3 => {
                let mut transforms = vec![Affine3::IDENTITY; ids.len()];
                let Some(last_transform) = transforms.last_mut() else { return };
                last_transform.translation.y = f32::NAN;
                self.scene.set_transforms(ids, &transforms)
            }
            4 => self.scene.spawn(Object::new(MeshId::default(), self.materials[0])).map(drop),
            _ => {
                let mut objects: Vec<_> = ids.iter().map(|_| self.generate_object(4)).collect();
                objects.push(Object::default().at(Vec3::INFINITY));
                self.scene.spawn_many(objects).map(drop)
            }
        };
        result.unwrap_err();
    }
}
