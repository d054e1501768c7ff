//! The state of one glTF import, and accessor reading. The modules for assets and nodes add methods to [`Reader`].

use super::accessor::Accessor;
use super::document::Document;
use super::json;
use crate::animation::SkinBinding;
use crate::error::{ErrorKind, Location};
use crate::geometry::Geometry;
use crate::images::Image;
use crate::material::MaterialDescriptor;
use crate::shared::{Digest, Shared};
use crate::source::Source;
use crate::tangent_space::TangentBasis;
use crate::tree::Renderable;
use std::{cell::RefCell, collections::HashMap, hash::Hash, rc::Rc, sync::Arc};
use throng::Color;

/// A map of lazily computed values. It is filled through a shared reference, so computations can be nested.
pub(super) struct Memo<K, V>(RefCell<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// Returns the value for `key`, and computes it first if it is absent. An error is not cached.
    pub fn get_or_compute<E>(&self, key: K, compute_value: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if let Some(value) = self.0.borrow().get(&key) {
            return Ok(value.clone());
        }
        let value = compute_value()?;
        self.insert(key, value.clone());
        Ok(value)
    }

    pub fn insert(&self, key: K, value: V) {
        self.0.borrow_mut().insert(key, value);
    }
}

/// Everything that determines the vertices of a primitive. Primitives with equal keys share one [`Geometry`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct GeometryKey<'a> {
    pub attributes: &'a json::Attributes,
    pub index_accessor: Option<usize>,
    pub mode: u32,
    pub morph_targets: &'a [json::MorphTarget],
    pub draco: Option<&'a json::Draco>,
    /// The texture coordinates of the normal map, if the primitive's material has one.
    pub tangent_basis: Option<TangentBasis>,
}

/// The items that have been decoded. An integer key is the index in the corresponding list of the file.
#[derive(Default)]
pub(super) struct Cache<'a> {
    pub accessors: Memo<usize, Rc<Accessor<'a>>>,
    /// The images that were computed from other images, by the digest of their inputs.
    pub baked_images: Memo<Digest, Shared<Image>>,
    /// The value is `None` for an empty primitive.
    pub geometries: Memo<GeometryKey<'a>, Option<Shared<Geometry>>>,
    /// The value is `None` for an image that is missing or corrupt.
    pub images: Memo<usize, Option<Shared<Image>>>,
    /// The key `None` is glTF's default material.
    pub materials: Memo<Option<usize>, Shared<MaterialDescriptor>>,
    pub meshes: Memo<usize, Renderable>,
    pub skins: Memo<usize, Arc<SkinBinding>>,
}

/// Decodes the items of a [`Document`] on demand.
pub(super) struct Reader<'a> {
    pub document: &'a Document<'a>,
    pub root: &'a json::Root,
    pub source: &'a Source<'a>,
    pub cache: Cache<'a>,
    /// The name of each material variant. [`Self::declare_variants`] fills it.
    pub variant_names: Vec<Arc<str>>,
}

impl<'a> Reader<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        Self {
            document,
            root: &document.root,
            source: document.source,
            cache: Cache::default(),
            variant_names: Vec::new(),
        }
    }

    /// Returns the location `list_name[index]`.
    pub fn locate_item(&self, list_name: &str, index: usize) -> Location {
        self.document.location.with_item(format_args!("{list_name}[{index}]"))
    }

    /// Returns the location of a node, including its name if it has one.
    pub fn locate_node(&self, node_index: usize) -> Location {
        match &self.root.nodes[node_index].name {
            Some(name) => self.document.location.with_item(format_args!("nodes[{node_index}] {name:?}")),
            None => self.locate_item("nodes", node_index),
        }
    }

    pub fn get_accessor(&self, accessor_index: usize) -> Result<Rc<Accessor<'a>>, ErrorKind> {
        let json = self.root.accessors.try_get("accessors", accessor_index)?;
        self.cache.accessors.get_or_compute(accessor_index, || {
            // Decoding a Draco primitive caches its accessors, so this one was not decoded and has no fallback.
            if json.buffer_view.is_none() && self.document.draco_accessors.contains(&accessor_index) {
                let requirement =
                    format!("reading accessors[{accessor_index}] without decoding its KHR_draco_mesh_compression data");
                return Err(ErrorKind::Unsupported { requirement });
            }
            let accessor = Accessor::new(self.document, accessor_index, json);
            accessor.map(Rc::new).map_err(|kind| kind.in_item(format_args!("accessors[{accessor_index}]")))
        })
    }

    /// Reads the elements at `element_indices` from an accessor that must have `expected_count` elements of `N`
    /// components. Returns no elements if `accessor_index` is `None`.
    pub fn read_selected_elements<const N: usize, T>(
        &self,
        accessor_index: Option<usize>,
        expected_count: usize,
        element_indices: impl ExactSizeIterator<Item = usize>,
        convert_element: impl Fn([f32; N]) -> T,
    ) -> Result<Vec<T>, ErrorKind> {
        let Some(accessor_index) = accessor_index else { return Ok(Vec::new()) };
        let accessor = self.get_accessor(accessor_index)?;
        if accessor.element_count != expected_count {
            let parameter = format!("accessors[{accessor_index}].count");
            return Err(ErrorKind::count_mismatch(parameter, accessor.element_count, expected_count));
        }

        self.source.budget.reserve::<T>(element_indices.len())?;
        Ok(element_indices.map(accessor.create_float_reader()?).map(convert_element).collect())
    }

    /// Reads linear RGB or RGBA colors, as [`Self::read_selected_elements`] does.
    pub fn read_selected_colors(
        &self,
        accessor_index: Option<usize>,
        expected_count: usize,
        element_indices: impl ExactSizeIterator<Item = usize>,
    ) -> Result<Vec<Color>, ErrorKind> {
        if let Some(index) = accessor_index
            && self.get_accessor(index)?.component_count() == 3
        {
            let convert_rgb = |[r, g, b]: [f32; 3]| Color::linear(r, g, b);
            return self.read_selected_elements(accessor_index, expected_count, element_indices, convert_rgb);
        }
        self.read_selected_elements(accessor_index, expected_count, element_indices, |[r, g, b, a]| Color {
            r,
            g,
            b,
            a,
        })
    }

    /// Reads all elements of an accessor that must have `expected_count` elements of `N` components.
    pub fn read_elements<const N: usize, T>(
        &self,
        accessor_index: usize,
        expected_count: usize,
        convert_element: impl Fn([f32; N]) -> T,
    ) -> Result<Vec<T>, ErrorKind> {
        self.read_selected_elements(Some(accessor_index), expected_count, 0..expected_count, convert_element)
    }
}
