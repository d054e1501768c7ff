//! The public handles of objects, property sets and properties.

use std::marker::PhantomData;

slotmap::new_key_type! {
    /// A generational handle of an object. It is invalid once the object is removed, even if its slot is reused.
    pub struct ObjectId;
    /// A generational handle of a property set.
    pub struct PropertySetId;
}

/// A handle of one property of one property set, whose values have the type `T`.
///
/// [`Scene::property`](crate::Scene::property) resolves the name once, so that writes need no lookup.
#[derive(Clone, Copy, Debug)]
pub struct Property<T> {
    pub(crate) set: PropertySetId,
    /// The index of the property in the set's `RowLayout::fields`.
    pub(crate) field_index: usize,
    pub(crate) value_type: PhantomData<T>,
}
