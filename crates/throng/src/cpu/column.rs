//! The growth policy for columns, which are the vectors that have one element for each object.
//!
//! A column can have millions of elements, so it grows by one eighth of its length where `Vec` would double.

/// A full column grows by its length divided by this value, plus [`MIN_GROWTH`].
const GROWTH_DIVISOR: usize = 8;

/// The minimum number of elements by which a column grows, so that a short column does not reallocate on every push.
const MIN_GROWTH: usize = 8;

/// Reserves capacity for at least `additional` more elements.
#[inline]
pub(crate) fn reserve_column<T>(column: &mut Vec<T>, additional: usize) {
    if column.capacity() - column.len() < additional {
        let default_growth = column.len() / GROWTH_DIVISOR + MIN_GROWTH;
        column.reserve_exact(additional.max(default_growth));
    }
}

/// Appends `element`, with the growth policy of [`reserve_column`].
#[inline]
pub(crate) fn push_to_column<T>(column: &mut Vec<T>, element: T) {
    reserve_column(column, 1);
    column.push(element);
}
