//! The state that all files of one load share: the file resolver, the memory budget, warnings and decoded images.

use crate::decoder::map_in_parallel;
use crate::error::{Error, ErrorKind, Location, Warning};
use crate::images::{Image, ImageDescriptor, decode_image, read_image_descriptor};
use crate::limits::{MemoryBudget, check_available_memory};
use crate::paths::resolve_uri;
use crate::shared::{Digest, Shared, compute_digest};
use crate::text::strip_prefix_ignoring_case;
use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT};
use indexmap::{IndexMap, IndexSet};
use std::{
    borrow::Cow,
    cell::{Ref, RefCell},
    collections::HashMap,
    io,
    path::Path,
    sync::Arc,
};

/// Provides the files and images of one load, and collects its warnings.
pub(crate) struct Source<'a> {
    resolver: &'a dyn Fn(&Path) -> io::Result<Vec<u8>>,
    pub budget: MemoryBudget,
    warnings: RefCell<IndexSet<Warning>>,
    /// The names of the material variants of all glTF files.
    variant_names: RefCell<IndexSet<Arc<str>>>,
    /// Decoded images or their error messages, by the digest of the encoded file. The models of an asset pack often
    /// embed the same texture atlas, which is then decoded once.
    image_cache: RefCell<HashMap<Digest, Result<Shared<Image>, String>>>,
}

/// An encoded image that an input file refers to.
pub(crate) struct ImageFile<'a> {
    /// The content of the image file, or the reason why it could not be read.
    pub bytes: Result<Cow<'a, [u8]>, ErrorKind>,
    pub location: Location,
    /// The name that warnings and errors use for the image.
    pub name: &'a str,
}

/// An image whose header has been validated and whose pixels are not decoded yet.
struct DecodeJob<'a> {
    bytes: Cow<'a, [u8]>,
    descriptor: ImageDescriptor,
    name: &'a str,
}

/// The images that one call of [`Source::decode_images`] has to decode.
#[derive(Default)]
struct DecodeQueue<'a> {
    jobs: IndexMap<Digest, DecodeJob<'a>>,
    /// The total RGBA size of the images in `jobs`.
    byte_count: u64,
}

impl<'a> Source<'a> {
    pub fn new(resolver: &'a dyn Fn(&Path) -> io::Result<Vec<u8>>) -> Self {
        Self {
            resolver,
            budget: MemoryBudget::default(),
            warnings: RefCell::default(),
            variant_names: RefCell::default(),
            image_cache: RefCell::default(),
        }
    }

    /// Records a warning, unless an identical one has been recorded.
    pub fn add_warning(&self, location: Location, message: impl Into<String>) {
        self.warnings.borrow_mut().insert(Warning { location, message: message.into() });
    }

    /// Records the name of a material variant, and returns a shared copy of it.
    pub fn declare_variant(&self, name: &str) -> Arc<str> {
        let mut names = self.variant_names.borrow_mut();
        let (name_index, _) = names.insert_full(name.into());
        names[name_index].clone()
    }

    pub fn variant_names(&self) -> Ref<'_, IndexSet<Arc<str>>> {
        self.variant_names.borrow()
    }

    pub fn into_warnings(self) -> Vec<Warning> {
        self.warnings.into_inner().into_iter().collect()
    }

    /// Reads a file through the resolver, and counts its size against the budget.
    pub fn read_file(&self, path: &Path) -> Result<Vec<u8>, ErrorKind> {
        let bytes = (self.resolver)(path).map_err(|error| ErrorKind::Io { path: path.display().to_string(), error })?;
        self.budget.reserve_bytes(bytes.len())?;
        Ok(bytes)
    }

    /// Reads a base64 data URI, a local `file:` URI, or a path relative to `referring_file`.
    pub fn read_uri(&self, referring_file: &Path, uri: &str) -> Result<Vec<u8>, ErrorKind> {
        if let Some(data) = strip_prefix_ignoring_case(uri, "data:") {
            let Some((_media_type, encoded)) = data.split_once(";base64,") else {
                return Err(ErrorKind::unsupported("a data URI without base64"));
            };
            self.budget.reserve_bytes(encoded.len())?;
            return STANDARD_PAD_INDIFFERENT.decode(encoded).map_err(|error| ErrorKind::malformed("base64", error));
        }

        self.read_file(&resolve_uri(referring_file, uri)?)
    }

    /// Decodes `files` and returns one entry for each. All headers are checked against the limits before any pixels
    /// are decoded. A missing or corrupt image gives a warning and `None`; an exceeded limit is an error.
    pub fn decode_images(&self, files: Vec<ImageFile<'_>>) -> Result<Vec<Option<Shared<Image>>>, Error> {
        let mut queue = DecodeQueue::default();
        let mut requests = Vec::new();
        for ImageFile { bytes, location, name } in files {
            let digest = match bytes.and_then(|bytes| self.enqueue_image(&mut queue, bytes, name)) {
                Ok(digest) => Ok(digest),
                Err(kind @ (ErrorKind::LimitExceeded { .. } | ErrorKind::OutOfMemory { .. })) => {
                    return Err(location.to_error(kind));
                }
                Err(kind) => Err(kind.to_string()),
            };
            requests.push((digest, location, name));
        }

        let jobs = Vec::from_iter(queue.jobs);
        let mut cache = self.image_cache.borrow_mut();
        cache.extend(map_in_parallel(&jobs, |(digest, job)| {
            let image = decode_image(&job.bytes, job.descriptor, job.name);
            (*digest, image.map(|image| Shared::new(*digest, image)).map_err(|kind| kind.to_string()))
        }));

        let mut images = Vec::with_capacity(requests.len());
        for (digest, location, name) in requests {
            let image = digest.and_then(|digest| cache[&digest].clone());
            if let Err(reason) = &image {
                self.add_warning(location, format!("the texture {name:?} is skipped: {reason}"));
            }
            images.push(image.ok());
        }
        Ok(images)
    }

    /// Returns the digest of an encoded image. If the image is neither cached nor queued, validates its header,
    /// reserves its memory and adds it to `queue`.
    fn enqueue_image<'b>(
        &self,
        queue: &mut DecodeQueue<'b>,
        bytes: Cow<'b, [u8]>,
        name: &'b str,
    ) -> Result<Digest, ErrorKind> {
        let digest = compute_digest(&bytes);
        if self.image_cache.borrow().contains_key(&digest) || queue.jobs.contains_key(&digest) {
            return Ok(digest);
        }

        let descriptor = read_image_descriptor(&bytes)?;
        let byte_count = descriptor.rgba_byte_count();
        self.budget.reserve_bytes(byte_count)?;
        queue.byte_count += byte_count as u64;
        // The image counts twice, because the decoder's buffer and the RGBA copy briefly coexist.
        check_available_memory(queue.byte_count + byte_count as u64)?;

        queue.jobs.insert(digest, DecodeJob { bytes, descriptor, name });
        Ok(digest)
    }
}
