//! A slot map whose handles are not valid in any other map.

use slotmap::{Key, KeyData, SlotMap};
use std::hash::{BuildHasher, RandomState};
use std::ops::{Index, IndexMut};

/// The position of the generation in the bits of [`KeyData::as_ffi`]. The slot index is below it.
const GENERATION_SHIFT: u32 = 32;
/// The number of random bits in an offset. `SecondaryMap` treats a generation of 2^31 or more as older than that of an
/// empty slot, so offsets stay below 2^30.
const OFFSET_BIT_COUNT: u32 = 29;

/// Returns the index of the slot that `handle` refers to. Unlike the whole handle, it is the same in every run, so it
/// is what any hash that affects an order must use.
pub(crate) fn get_slot_index(handle: impl Key) -> u32 {
    handle.data().as_ffi() as u32
}

/// Stores the resources of one kind that a scene exposes through public handles.
///
/// A handle is a slot index and a generation. Every `SlotMap` starts at the same generation, so a handle from one scene
/// would be valid in another. This map adds a random offset to the generation in each handle, which keeps handles at 8
/// bytes and needs no global counter. A handle of another map matches with a probability of 2^-29.
pub(crate) struct HandleMap<K: Key, V> {
    slots: SlotMap<K, V>,
    /// The value that is added to the bits of a key of `slots` to make its handle. It changes only the generation, and
    /// keeps it odd, as `slotmap` requires.
    handle_offset: u64,
    /// The greatest generation of any key that `slots` has issued.
    max_generation: u32,
}

impl<K: Key, V> Default for HandleMap<K, V> {
    fn default() -> Self {
        let random_bits = RandomState::new().hash_one(()) >> (u64::BITS - OFFSET_BIT_COUNT);
        let handle_offset = random_bits << (GENERATION_SHIFT + 1);
        Self { slots: SlotMap::with_key(), handle_offset, max_generation: 0 }
    }
}

#[inline(always)]
fn add_offset<K: Key>(key: K, offset: u64) -> K {
    KeyData::from_ffi(key.data().as_ffi().wrapping_add(offset)).into()
}

fn get_generation(key: impl Key) -> u32 {
    (key.data().as_ffi() >> GENERATION_SHIFT) as u32
}

impl<K: Key, V> HandleMap<K, V> {
    #[inline(always)]
    fn to_key(&self, handle: K) -> K {
        add_offset(handle, self.handle_offset.wrapping_neg())
    }

    /// Returns true if another map issued `handle`. It returns false for a handle whose resource was removed.
    pub fn is_foreign(&self, handle: K) -> bool {
        !handle.is_null() && get_generation(self.to_key(handle)) > self.max_generation
    }

    #[inline]
    pub fn insert(&mut self, value: V) -> K {
        self.insert_with_key(|_| value)
    }

    /// Inserts the value that `create_value` returns for the new handle.
    #[inline]
    pub fn insert_with_key(&mut self, create_value: impl FnOnce(K) -> V) -> K {
        let offset = self.handle_offset;
        let key = self.slots.insert_with_key(|key| create_value(add_offset(key, offset)));
        self.max_generation = self.max_generation.max(get_generation(key));
        add_offset(key, offset)
    }

    #[inline]
    pub fn remove(&mut self, handle: K) -> Option<V> {
        self.slots.remove(self.to_key(handle))
    }

    #[inline(always)]
    pub fn get(&self, handle: K) -> Option<&V> {
        self.slots.get(self.to_key(handle))
    }

    #[inline(always)]
    pub fn get_mut(&mut self, handle: K) -> Option<&mut V> {
        self.slots.get_mut(self.to_key(handle))
    }

    #[inline(always)]
    pub fn contains_key(&self, handle: K) -> bool {
        self.slots.contains_key(self.to_key(handle))
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn capacity(&self) -> usize {
        self.slots.capacity()
    }

    /// Removes every value for which `should_keep` returns false.
    pub fn retain(&mut self, mut should_keep: impl FnMut(K, &mut V) -> bool) {
        self.slots.retain(|key, value| should_keep(add_offset(key, self.handle_offset), value));
    }

    pub fn reserve(&mut self, additional_count: usize) {
        self.slots.reserve(additional_count);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (K, &V)> + Clone {
        self.slots.iter().map(|(key, value)| (add_offset(key, self.handle_offset), value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (K, &mut V)> {
        let offset = self.handle_offset;
        self.slots.iter_mut().map(move |(key, value)| (add_offset(key, offset), value))
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = K> + Clone {
        self.iter().map(|(handle, _)| handle)
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &V> + Clone {
        self.slots.values()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.slots.values_mut()
    }
}

impl<K: Key, V> Index<K> for HandleMap<K, V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, handle: K) -> &V {
        &self.slots[self.to_key(handle)]
    }
}

impl<K: Key, V> IndexMut<K> for HandleMap<K, V> {
    #[inline(always)]
    fn index_mut(&mut self, handle: K) -> &mut V {
        let key = self.to_key(handle);
        &mut self.slots[key]
    }
}
