//! The scene's read-only queries about objects, for tools and backends.

use super::{Object, Scene};
use crate::assets::Shape;
use crate::batch::ObjectId;
use crate::error::Error;
use crate::table::PageId;
use glam::Vec4;

impl Scene {
    /// Returns whether `id` refers to an object of this scene that has not been removed.
    pub fn contains(&self, id: ObjectId) -> bool {
        self.slots.contains_key(id)
    }

    /// Returns every object, in an unspecified order.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = ObjectId> {
        self.slots.keys()
    }

    /// Returns a copy of an object's current state, with the values of all its properties. The queries for a single
    /// field, such as [`shape`](Self::shape) and [`transform`](Self::transform), are faster.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the object is not in the scene.
    pub fn object(&self, id: ObjectId) -> Result<Object, Error> {
        let slots = self.object_slots(id)?;
        let key = self.bin_key(id)?;
        let page = &self.data.instances.pages[slots.gpu.page()];
        let node = slots.node.map(|node_id| &self.hierarchy[node_id]);
        let animation_state = node.and_then(|node| node.animation.as_ref());

        // For an object with a node, the spatial index has the inherited visibility in place of the object's own.
        let is_hidden = match node {
            Some(node) => node.is_hidden,
            None => self.data.spatial.is_hidden(slots.spatial),
        };
        let values = page.info.layout.fields.iter().map(|field| {
            let words = page.properties.row_words(slots.gpu.row(), field.offset as usize);
            (field.name.clone().into(), field.ty.decode_value(words))
        });

        Ok(Object {
            shape: key.shape.clone(),
            transform: self.transform(id)?,
            parent: slots.node.and_then(|node_id| self.hierarchy.parent_object(node_id)),
            visible: !is_hidden,
            layers: key.layer_mask,
            tags: key.tag_mask,
            order: key.render_order,
            cast_shadows: key.cast_shadows,
            receive_shadows: key.receive_shadows,
            merging: key.merging,
            properties: page.set,
            values: values.collect(),
            animation_binding: animation_state.map(|state| Box::new(state.binding.clone())),
        })
    }

    /// Returns an object's meshes and materials.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the object is not in the scene.
    pub fn shape(&self, id: ObjectId) -> Result<&Shape, Error> {
        Ok(&self.bin_key(id)?.shape)
    }

    /// Returns an object's ancestors, from its parent to the root.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the object is not in the scene.
    pub fn ancestors(&self, id: ObjectId) -> Result<impl Iterator<Item = ObjectId>, Error> {
        let node = self.object_slots(id)?.node;
        let ancestors = node.into_iter().flat_map(|node_id| self.hierarchy.ancestors(node_id));
        Ok(ancestors.map(|ancestor| self.hierarchy[ancestor].object))
    }

    /// Returns an object's children, in an unspecified order.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the object is not in the scene.
    pub fn children(&self, id: ObjectId) -> Result<impl Iterator<Item = ObjectId>, Error> {
        let node = self.object_slots(id)?.node;
        let children = node.into_iter().flat_map(|node_id| self.hierarchy.children(node_id));
        Ok(children.map(|child| self.hierarchy[child].object))
    }

    /// Returns `root` and all its descendants, with each parent before its children.
    ///
    /// Settings such as tags, layers and the render order are not inherited. Pass the result to a setter to change them
    /// for a whole model, as a scene file does.
    ///
    /// ```
    /// # use throng::*;
    /// # let mut scene = Scene::new(Limits::default());
    /// let root = scene.spawn(Object::default())?;
    /// let child = scene.spawn(Object::default().parent(root))?;
    /// scene.set_layers(scene.subtree(root)?, 0b10)?;
    /// assert_eq!(scene.object(child)?.layers, 0b10);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if `root` is not in the scene.
    #[doc(alias = "descendants")]
    pub fn subtree(&self, root: ObjectId) -> Result<Vec<ObjectId>, Error> {
        let mut objects = vec![root];
        let mut next_index = 0;
        while let Some(&parent) = objects.get(next_index) {
            objects.extend(self.children(parent)?);
            next_index += 1;
        }
        Ok(objects)
    }

    /// Returns the object itself if it is a skeleton, and otherwise its nearest ancestor that is one.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the object is not in the scene.
    #[doc(alias = "find_skeleton")]
    pub fn skeleton_of(&self, id: ObjectId) -> Result<Option<ObjectId>, Error> {
        let Some(node_id) = self.object_slots(id)?.node else { return Ok(None) };
        let mut nodes = self.hierarchy.path_to_root(node_id).map(|node_id| &self.hierarchy[node_id]);
        Ok(nodes.find(|node| node.skeleton.is_some()).map(|node| node.object))
    }

    /// Returns the bounding sphere with which the last plan culled an object: the world-space center in `xyz`, and the
    /// radius in `w`. Returns `None` if the object was hidden or has nothing to draw.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if the object is not in the scene.
    #[doc(alias = "bounding_sphere")]
    pub fn sphere(&self, id: ObjectId) -> Result<Option<Vec4>, Error> {
        let slot = self.object_slots(id)?.spatial;
        let cluster = &self.data.spatial.clusters[slot.cluster_index()];
        if cluster.masks.drawable() & slot.lane_mask() == 0 {
            return Ok(None);
        }
        Ok(Some(cluster.spheres[slot.lane()].into()))
    }

    /// Returns the object in `row` of `page`, for backends that read back object ids.
    ///
    /// `spawn_count` is that of the plan which drew the row. The result is `None` if the row is empty, or has been
    /// reused by an object that was spawned after that plan.
    pub fn find_object_by_row(&self, page: PageId, row: u32, spawn_count: u64) -> Option<ObjectId> {
        let page = self.data.instances.pages.get(page.index())?;
        let id = *page.object_ids.get(row as usize)?;
        let existed_in_plan = page.spawn_indices[row as usize] < spawn_count;
        (existed_in_plan && self.contains(id)).then_some(id)
    }
}
