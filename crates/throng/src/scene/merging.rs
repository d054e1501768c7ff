//! The scene's settings for merging (dynamic batching), which draws different meshes in one call.

use super::Scene;
use crate::batch::ObjectId;
use crate::bins::{BinKey, Merging};
use crate::error::{Error, check_range};

impl Scene {
    /// Sets when `objects` are merged with other objects.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidHandle`] if an object is not in the scene.
    pub fn set_merging(&mut self, objects: impl AsRef<[ObjectId]>, merging: Merging) -> Result<(), Error> {
        self.update_bin_keys(objects.as_ref(), |key| Ok(BinKey { merging, ..key.clone() }))
    }

    /// Limits the size of all merged vertices and indices to `bytes`. The default is 32 MiB.
    ///
    /// Objects that exceed the budget are drawn unmerged, and [`Draw::unmerged`](crate::Draw::unmerged) reports it. The
    /// unused capacity of the GPU buffers does not count toward the budget.
    pub fn set_merge_budget(&mut self, bytes: usize) {
        self.merger.budget_bytes = bytes;
        if self.merger.used_bytes > bytes {
            self.merger.clear();
        }
        self.invalidate_all_draws();
    }

    /// Sets [`Limits::batch_size`](crate::Limits::batch_size), for another backend or other shaders. A new value
    /// discards all merged geometry, which the next plan rebuilds.
    ///
    /// # Errors
    ///
    /// Returns [`Error::InvalidParameter`] if `batch_size` is `Some(0)`.
    pub fn set_batch_size(&mut self, batch_size: Option<u32>) -> Result<(), Error> {
        if let Some(batch_size) = batch_size {
            check_range("batch_size", batch_size, 1..)?;
        }
        if self.data.limits.batch_size != batch_size {
            self.merger.clear();
            self.data.limits.batch_size = batch_size;
            self.invalidate_all_draws();
        }
        Ok(())
    }
}
