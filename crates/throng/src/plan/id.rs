//! Unique ids for views and scenes. An id is the address of a small allocation, so no global counter is needed.

use std::sync::{Arc, Weak};

/// Owns the allocation behind the id of one view or scene. A clone has a new id.
#[derive(Debug, Default)]
pub(super) struct IdOwner(Arc<()>);

impl IdOwner {
    pub fn view_id(&self) -> ViewId {
        ViewId(WeakId(Arc::downgrade(&self.0)))
    }

    pub fn scene_id(&self) -> SceneId {
        SceneId(WeakId(Arc::downgrade(&self.0)))
    }
}

impl Clone for IdOwner {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// Compares by address. The weak reference keeps the allocation, so the address is not reused while the id exists.
#[derive(Clone, Debug, Default)]
struct WeakId(Weak<()>);

impl WeakId {
    fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl PartialEq for WeakId {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

impl Eq for WeakId {}

/// Identifies a [`View`](crate::View). The default value is the id of no view.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ViewId(WeakId);

impl ViewId {
    /// Returns false once the view has been dropped. A backend can then release its resources for the view.
    pub fn is_alive(&self) -> bool {
        self.0.is_alive()
    }
}

/// Identifies a [`Scene`](crate::Scene). The default value is the id of no scene.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SceneId(WeakId);

impl SceneId {
    /// Returns false once the scene has been dropped. A backend can then release its resources for the scene.
    pub fn is_alive(&self) -> bool {
        self.0.is_alive()
    }
}
