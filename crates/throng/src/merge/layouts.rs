//! The vertex layout that the meshes of a batch are converted to.

use super::batch::BatchKey;
use crate::assets::VertexLayout;
use rustc_hash::FxHashMap;

/// For each batch key, the layout that has every attribute of the meshes that were included under that key.
#[derive(Default)]
pub(crate) struct UnionLayouts(FxHashMap<BatchKey, VertexLayout>);

impl UnionLayouts {
    pub fn get(&self, key: BatchKey) -> Option<VertexLayout> {
        self.0.get(&key).copied()
    }

    /// Adds the attributes of `layout` to the union for `key`.
    pub fn include(&mut self, key: BatchKey, layout: VertexLayout) {
        let union = self.0.entry(key).or_insert(layout);
        *union = union.union(layout);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
