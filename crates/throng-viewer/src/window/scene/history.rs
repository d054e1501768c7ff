//! Undo and redo stacks.

/// The direction of a step through the history.
#[derive(Clone, Copy)]
pub enum Direction {
    Undo,
    Redo,
}

/// Snapshots of type `T` that undo and redo restore. The last element of each stack is restored first.
pub struct History<T> {
    undo_stack: Vec<T>,
    redo_stack: Vec<T>,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self { undo_stack: Vec::new(), redo_stack: Vec::new() }
    }
}

impl<T> History<T> {
    /// Records the state before an edit, and discards the oldest states in excess of `max_step_count`.
    pub fn record_state(&mut self, previous_state: T, max_step_count: usize) {
        self.redo_stack.clear();
        self.undo_stack.push(previous_state);
        let excess_count = self.undo_stack.len().saturating_sub(max_step_count);
        self.undo_stack.drain(..excess_count);
    }

    pub fn can_step(&self, direction: Direction) -> bool {
        match direction {
            Direction::Undo => !self.undo_stack.is_empty(),
            Direction::Redo => !self.redo_stack.is_empty(),
        }
    }

    /// Undoes or redoes one step, if there is one. `restore_state` applies a snapshot, and returns the state that it
    /// replaced. If it fails, the history is unchanged.
    pub fn step<E>(&mut self, direction: Direction, restore_state: impl FnOnce(&T) -> Result<T, E>) -> Result<(), E> {
        let (source, destination) = match direction {
            Direction::Undo => (&mut self.undo_stack, &mut self.redo_stack),
            Direction::Redo => (&mut self.redo_stack, &mut self.undo_stack),
        };
        if let Some(state) = source.last() {
            destination.push(restore_state(state)?);
            source.pop();
        }
        Ok(())
    }
}
