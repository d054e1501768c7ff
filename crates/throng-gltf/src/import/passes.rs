//! The passes of a loaded file, whose node lists are resolved after its prefab has been spawned.

use crate::prefab::Instance;
use throng::{NodeList, Pass, Source};

/// A pass whose node list, if it has one, has no object ids yet.
#[derive(Clone, Debug)]
pub(super) struct PassTemplate {
    pub pass: Pass,
    /// The index in [`Passes::node_lists`] of the list that replaces `pass.source`.
    pub node_list_index: Option<usize>,
}

/// The render passes of a file. Call [`over`](Self::over) to get them for a view.
#[derive(Clone, Debug)]
pub struct Passes {
    pub(super) templates: Vec<PassTemplate>,
    /// Each list holds indices in [`Instance::objects`].
    pub(super) node_lists: Vec<Vec<usize>>,
}

impl Passes {
    /// Returns the passes for [`throng::View::passes`]. Each node list is filled with the matching objects of all
    /// `instances`, which must have been spawned from the same file's prefab.
    #[doc(alias = "resolve")]
    pub fn over(&self, instances: &[Instance]) -> Vec<Pass> {
        let node_lists: Vec<NodeList> =
            self.node_lists.iter().map(|object_indices| build_node_list(object_indices, instances)).collect();

        let mut passes = Vec::with_capacity(self.templates.len());
        for template in &self.templates {
            let mut pass = template.pass.clone();
            if let Some(list_index) = template.node_list_index {
                pass.source = Source::List(node_lists[list_index].clone());
            }
            passes.push(pass);
        }
        passes
    }
}

/// Collects the objects at `object_indices` from each of `instances`.
fn build_node_list(object_indices: &[usize], instances: &[Instance]) -> NodeList {
    NodeList::new(instances.iter().flat_map(|instance| {
        object_indices.iter().filter_map(|&object_index| instance.objects().get(object_index).copied())
    }))
}
