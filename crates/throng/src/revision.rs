//! Change counters, with which caches detect that their inputs have changed.

/// A counter that increases whenever the data that it belongs to changes.
///
/// A cache stores the revision of its input when it is built, and is valid while the two are equal. Only the owner
/// of the data increments a revision, in a method named `invalidate_*`. `docs/architecture.md` lists which edits
/// invalidate which caches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Revision(u64);

impl Revision {
    #[inline(always)]
    pub fn increment(&mut self) {
        self.0 += 1;
    }
}

/// The revisions that decide how much of a view's previous plan can be reused.
#[derive(Default)]
pub(crate) struct SceneRevisions {
    visibility: Revision,
    shading: Revision,
}

impl SceneRevisions {
    /// The revision of everything that culling and draw generation read.
    pub fn visibility(&self) -> Revision {
        self.visibility
    }

    /// The revision of everything that only shaders read.
    pub fn shading(&self) -> Revision {
        self.shading
    }

    /// Records an edit that can change which objects are drawn, or in which order. Every view is culled again.
    #[inline(always)]
    pub fn invalidate_visibility(&mut self) {
        self.visibility.increment();
    }

    /// Records an edit that changes pixels but no draw. Views keep their draws, and must be rendered again.
    #[inline(always)]
    pub fn invalidate_shading(&mut self) {
        self.shading.increment();
    }
}
