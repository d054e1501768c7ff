//! A parsed and validated input file, independent of any scene.

use crate::animated_color::bind_animated_colors;
use crate::cells::CellGraph;
use crate::declarations::{Declarations, ResolvedSettings};
use crate::error::{Error, ErrorKind, Location, Warning};
use crate::geometry::Aabb;
use crate::gltf::read_gltf;
use crate::lighting::NodeLighting;
use crate::occluders::assign_occluders;
use crate::paths::{is_scene_file_path, read_file};
use crate::render_settings::RenderSettings;
use crate::source::Source;
use crate::tree::{Node, compute_world_transforms};
use std::{io, path::Path, sync::Arc};
use throng::glam::{Affine3, Vec3};
use throng::{Object, PropertySet};

/// A glTF file or scene file that has been parsed, validated and decoded. Creating one needs no scene, so it can be
/// done on any thread.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) location: Location,
    pub(crate) nodes: Vec<Node>,
    /// One entry for each of `nodes`.
    pub(crate) node_settings: Vec<Arc<ResolvedSettings>>,
    pub(crate) declarations: Declarations,
    pub(crate) render_settings: RenderSettings,
    pub(crate) lighting: NodeLighting,
    pub(crate) cell_graph: CellGraph,
    bounds: Option<Aabb>,
    variant_names: Vec<Arc<str>>,
    warnings: Vec<Warning>,
}

/// A node of a [`Model`] with its own and inherited settings, before material folding.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SourceNode<'a> {
    /// The name of the glTF node, or of the entry of `[[objects]]`.
    pub name: Option<&'a Arc<str>>,
    /// True for an entry of `[[objects]]`. The nodes between it and the next placement belong to its model.
    pub is_placement: bool,
    /// The index of the parent in [`Model::nodes`], or `None` for a root.
    pub parent_index: Option<usize>,
    /// The property set, if the node has a `properties` setting or any property value.
    pub property_set: Option<&'a PropertySet>,
    /// The order, merging mode, shadow flags, tags and layers, and the property values that settings specify.
    pub object: &'a Object,
}

impl Model {
    /// Reads the file at `path` and the files that it refers to. A name that ends in `.toml` is read as a scene file,
    /// and any other as glTF.
    ///
    /// # Errors
    ///
    /// Returns [`ErrorKind::Io`] if `path` cannot be read, and otherwise the errors of [`Model::from_bytes`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = read_file(path).map_err(|error| {
            Location::from_path(path).to_error(ErrorKind::Io { path: path.display().to_string(), error })
        })?;
        Self::parse(path, &bytes, Source::new(&read_file))
    }

    /// Parses `bytes` as the content of the file `path`, without accessing the file system.
    ///
    /// `resolve` is called for each referenced file. Its argument is joined to the directory of `path`, and has its
    /// percent-escapes decoded.
    ///
    /// # Errors
    ///
    /// - [`ErrorKind::Io`] if `resolve` fails for a buffer, model or shader. An unreadable image is only a warning.
    /// - [`ErrorKind::Unsupported`] or [`ErrorKind::MissingFeature`] if the file requires a version, an extension or
    ///   a Cargo feature that this build lacks.
    /// - [`ErrorKind::LimitExceeded`] or [`ErrorKind::OutOfMemory`] if the file is too large.
    /// - [`ErrorKind::Malformed`], [`ErrorKind::InvalidValue`] or another validation kind if the file is corrupt or
    ///   inconsistent.
    pub fn from_bytes(
        path: impl AsRef<Path>,
        bytes: &[u8],
        resolve: impl Fn(&Path) -> io::Result<Vec<u8>>,
    ) -> Result<Self, Error> {
        Self::parse(path.as_ref(), bytes, Source::new(&resolve))
    }

    /// Returns a warning for each item that was skipped, such as a missing texture.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Returns all nodes, with parents before their children.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = SourceNode<'_>> {
        (0..self.nodes.len()).map(|node_index| self.node(node_index))
    }

    /// Returns the node at `node_index` in [`nodes`](Self::nodes).
    ///
    /// # Panics
    ///
    /// Panics if `node_index` is out of range.
    pub fn node(&self, node_index: usize) -> SourceNode<'_> {
        let node = &self.nodes[node_index];
        let settings = &self.node_settings[node_index];
        SourceNode {
            name: node.name.as_ref(),
            is_placement: node.is_placement,
            parent_index: node.parent_index(node_index),
            property_set: settings.property_set.as_deref(),
            object: &settings.object,
        }
    }

    /// Returns the minimum and maximum corners of the rest-pose bounding box, or `None` if there is no geometry.
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        self.bounds.map(Aabb::to_array)
    }

    /// Returns the names of the material variants (`KHR_materials_variants`), for
    /// [`Options::variant`](crate::Options::variant). A scene file has those of all its models.
    pub fn variant_names(&self) -> impl Iterator<Item = &str> {
        self.variant_names.iter().map(Arc::as_ref)
    }

    /// Returns the tag names, starting with that of bit 0.
    pub fn tag_names(&self) -> impl Iterator<Item = &str> {
        self.declarations.tags.names()
    }

    /// Returns the layer names, starting with that of bit 0.
    pub fn layer_names(&self) -> impl Iterator<Item = &str> {
        self.declarations.layers.names()
    }

    /// Returns the property sets that a scene file declares.
    pub fn property_sets(&self) -> impl Iterator<Item = &PropertySet> {
        self.declarations.property_sets.values().map(|set| &**set)
    }

    /// Returns the property set of an object that has `values` but no `properties` setting.
    pub fn built_in_set(&self) -> &PropertySet {
        &self.declarations.built_in_set
    }

    fn parse(path: &Path, bytes: &[u8], source: Source<'_>) -> Result<Self, Error> {
        let location = Location::from_path(path);
        let mut declarations = Declarations::default();
        let (mut nodes, render_settings) = read_nodes(path, bytes, &source, &mut declarations)?;

        let mut node_settings = declarations.resolve_settings(&nodes, &source, &location)?;
        bind_animated_colors(&mut nodes, &mut node_settings);
        let world_transforms = compute_world_transforms(&nodes, |root| root.transform);

        // These two steps remove the meshes of proxy nodes, which must not contribute to the bounds.
        assign_occluders(&mut nodes, &node_settings, &source.budget, &location)?;
        let cell_graph = CellGraph::extract_from_nodes(&mut nodes, &node_settings, &world_transforms)?;

        let bounds = compute_rest_bounds(&nodes, &world_transforms);
        if bounds.is_some_and(|bounds| !(bounds.max - bounds.min).is_finite()) {
            return Err(location.to_error(ErrorKind::not_finite("the bounding box of the transformed nodes")));
        }

        let lighting = NodeLighting::new(&nodes, &world_transforms, is_scene_file_path(path), &source, &location);
        let variant_names = source.variant_names().iter().cloned().collect();
        let warnings = source.into_warnings();
        Ok(Self {
            location,
            nodes,
            node_settings,
            declarations,
            render_settings,
            lighting,
            cell_graph,
            bounds,
            variant_names,
            warnings,
        })
    }
}

/// Runs the parser that the extension of `path` selects, and adds the file's names to `declarations`.
fn read_nodes(
    path: &Path,
    bytes: &[u8],
    source: &Source<'_>,
    declarations: &mut Declarations,
) -> Result<(Vec<Node>, RenderSettings), Error> {
    if is_scene_file_path(path) {
        return cfg_select! {
            feature = "scene-file" => crate::scene_file::read_scene_file(path, bytes, source, declarations),
            _ => Err(Location::from_path(path)
                .to_error(ErrorKind::MissingFeature { requirement: "a scene file".into(), feature: "scene-file" })),
        };
    }

    let nodes = read_gltf(path, bytes, source)?;
    declarations.declare_names_in_extras(&nodes)?;
    Ok((nodes, RenderSettings::default()))
}

/// Returns the model-space bounds of all geometry in the rest pose, including the rest morph weights. The bounds are
/// infinite if a transform is not finite.
fn compute_rest_bounds(nodes: &[Node], world_transforms: &[Affine3]) -> Option<Aabb> {
    let mut total_bounds: Option<Aabb> = None;
    let mut include_box = |local_bounds: Aabb, transform: Affine3| {
        // `min` and `max` can discard NaN, so it is replaced with infinity.
        let corners = local_bounds.transform_corners(transform);
        let corners = corners.map(|corner| if corner.is_finite() { corner } else { Vec3::INFINITY });
        total_bounds = Aabb::from_points(corners).into_iter().chain(total_bounds).reduce(Aabb::union);
    };

    let mut skeleton_transform = Affine3::IDENTITY;
    for (node, &world_transform) in nodes.iter().zip(world_transforms) {
        if node.binding.animations.is_some() {
            skeleton_transform = world_transform;
        }

        let morph_weights = node.binding.morph_weights.as_deref().unwrap_or_default();
        for geometry in node.renderable.parts().map(|part| &part.geometry) {
            let weighted_targets = morph_weights.iter().zip(&geometry.max_morph_displacements);
            let morph_margin: Vec3 = weighted_targets.map(|(weight, displacement)| weight.abs() * displacement).sum();

            for &instance_transform in node.instance_transforms() {
                let Some(skin) = &node.binding.skin else {
                    include_box(geometry.bounds.expand_by(morph_margin), world_transform * instance_transform);
                    continue;
                };
                for joint in &geometry.joint_bounds {
                    let transform =
                        skeleton_transform * instance_transform * skin.rest_skin_matrices[joint.joint_index];
                    include_box(joint.bounds.expand_by(morph_margin), transform);
                }
            }
        }
    }
    total_bounds
}
