//! Draw instances: the mesh and material of each part of each bin.

use crate::assets::{Assets, MaterialId, MeshId, Part};

/// The index of a row in [`DrawInstances`].
#[derive(Clone, Copy)]
pub(super) struct DrawInstanceId(u32);

impl DrawInstanceId {
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// Columns with one row for each part of each bin. The rows of one bin form a singly linked list.
///
/// A row holds a reference to its mesh and its material, which prevents their removal from the scene.
#[derive(Default)]
pub(super) struct DrawInstances {
    meshes: Vec<MeshId>,
    materials: Vec<MaterialId>,
    /// The next row of the same bin. For a free row, it is the next free row.
    next_rows: Vec<Option<DrawInstanceId>>,
    /// The head of the list of free rows.
    first_free_row: Option<DrawInstanceId>,
}

impl DrawInstances {
    /// Adds a list with one row for each of `parts`, and increments the reference counts of their assets. Returns the
    /// head of the list, which is `None` if `parts` is empty.
    pub fn add_list(&mut self, parts: &[Part], assets: &mut Assets) -> Option<DrawInstanceId> {
        // Each row is prepended, so the reverse iteration leaves the list in the order of `parts`.
        let mut head = None;
        for &part in parts.iter().rev() {
            assets.meshes.stored[part.mesh].ref_count += 1;
            assets.materials.stored[part.material].ref_count += 1;
            head = Some(self.insert_row(part, head));
        }
        head
    }

    /// Stores `part` and the link `next_row` in a free row, or in a new row if none is free.
    fn insert_row(&mut self, part: Part, next_row: Option<DrawInstanceId>) -> DrawInstanceId {
        if let Some(row) = self.first_free_row {
            self.first_free_row = self.next_rows[row.index()];
            self.meshes[row.index()] = part.mesh;
            self.materials[row.index()] = part.material;
            self.next_rows[row.index()] = next_row;
            return row;
        }
        let row = DrawInstanceId(self.next_rows.len() as u32);
        self.meshes.push(part.mesh);
        self.materials.push(part.material);
        self.next_rows.push(next_row);
        row
    }

    /// Frees the list that starts at `head`, and decrements the reference counts of its assets.
    pub fn remove_list(&mut self, mut head: Option<DrawInstanceId>, assets: &mut Assets) {
        while let Some(row) = head {
            assets.meshes.stored[self.meshes[row.index()]].ref_count -= 1;
            assets.materials.stored[self.materials[row.index()]].ref_count -= 1;

            head = self.next_rows[row.index()];
            self.next_rows[row.index()] = self.first_free_row;
            self.first_free_row = Some(row);
        }
    }

    /// Iterates over the parts in the list that starts at `head`.
    pub fn iter_list(&self, head: Option<DrawInstanceId>) -> impl Iterator<Item = Part> + '_ {
        let rows = std::iter::successors(head, |row| self.next_rows[row.index()]);
        rows.map(|row| Part { mesh: self.meshes[row.index()], material: self.materials[row.index()] })
    }
}
