//! Content-addressed values. Assets compare by a hash of their content, so that identical ones are stored once.

use std::hash::{Hash, Hasher};
use std::{ops::Deref, sync::Arc};
use twox_hash::XxHash3_128;

/// A 128-bit content hash. Values with equal digests are treated as equal.
pub(crate) type Digest = u128;

pub(crate) fn compute_digest(value: impl Hash) -> Digest {
    let mut hasher = DigestHasher(XxHash3_128::new());
    value.hash(&mut hasher);
    hasher.0.finish_128()
}

/// Adapts XXH3-128 to [`Hasher`], so that any [`Hash`] type can be digested.
struct DigestHasher(XxHash3_128);

impl Hasher for DigestHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.finish_128() as u64
    }
}

/// A reference-counted value that is cloned, hashed and compared in constant time by its [`Digest`].
#[derive(Debug)]
pub(crate) struct Shared<T>(Arc<DigestedValue<T>>);

#[derive(Debug)]
struct DigestedValue<T> {
    digest: Digest,
    value: T,
}

impl<T> Shared<T> {
    /// Wraps `value`. `digest` must cover all content that distinguishes it from other values.
    pub fn new(digest: Digest, value: T) -> Self {
        Self(Arc::new(DigestedValue { digest, value }))
    }

    pub fn digest(&self) -> Digest {
        self.0.digest
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl<T> Eq for Shared<T> {}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest().hash(state);
    }
}
