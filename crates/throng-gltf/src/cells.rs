//! Builds the cells and portals for portal culling from the nodes that have a `cell` or `portal` setting.

use crate::declarations::ResolvedSettings;
use crate::error::{Error, ErrorKind};
use crate::geometry::Aabb;
use crate::settings::{Name, Proxy};
use crate::tree::{Node, Renderable};
use indexmap::IndexMap;
use std::sync::Arc;
use throng::Cell;
use throng::glam::{Affine3, Vec3};

/// A [`throng::Portal`] between cells that are not in a scene yet.
#[derive(Clone, Debug)]
pub(crate) struct PortalDescriptor {
    /// The name of the portal's node.
    pub name: Option<Arc<str>>,
    /// The corners of the rectangle in model space, in order around its perimeter.
    pub corners: [Vec3; 4],
    /// An index in [`CellGraph::cells`].
    pub from_cell_index: usize,
    /// An index in [`CellGraph::cells`], or `None` for a portal to the outside.
    pub to_cell_index: Option<usize>,
    pub is_open: bool,
}

/// The cells and portals of a model, in model space.
#[derive(Clone, Debug, Default)]
pub(crate) struct CellGraph {
    /// The tag and layer masks use the bits of the model's declarations.
    pub cells: Vec<Cell>,
    pub portals: Vec<PortalDescriptor>,
}

impl CellGraph {
    /// Builds the graph, and removes the meshes of all proxy nodes so that they are not rendered. `settings` and
    /// `world_transforms` have one entry for each of `nodes`.
    pub fn extract_from_nodes(
        nodes: &mut [Node],
        settings: &[Arc<ResolvedSettings>],
        world_transforms: &[Affine3],
    ) -> Result<Self, Error> {
        let root_indices = find_root_indices(nodes);
        let mut graph = Self::default();

        let mut cell_lookup = CellLookup::default();
        for (node_index, node) in nodes.iter().enumerate() {
            let Some(Proxy::Cell(name)) = node.proxy() else { continue };
            let corners = compute_local_bounds(node, Vec3::ONE).transform_corners(world_transforms[node_index]);
            let bounds = Aabb::from_points(corners).unwrap_or_default();
            let object = &settings[node_index].object;

            cell_lookup.insert_cell(&name.text, root_indices[node_index], graph.cells.len());
            graph.cells.push(Cell { min: bounds.min, max: bounds.max, layers: object.layers, tags: object.tags });
        }

        for (node_index, node) in nodes.iter().enumerate() {
            let Some(Proxy::Portal { from, to, is_open }) = node.proxy() else { continue };
            let find_cell = |name| cell_lookup.find_cell(name, root_indices[node_index]);
            graph.portals.push(PortalDescriptor {
                name: node.name.clone(),
                corners: compute_portal_corners(node, world_transforms[node_index]),
                from_cell_index: find_cell(from)?,
                to_cell_index: to.as_ref().map(find_cell).transpose()?,
                is_open: *is_open,
            });
        }

        for node in nodes {
            if node.proxy().is_some() {
                node.renderable = Renderable::default();
            }
        }
        Ok(graph)
    }
}

/// Finds cells by name. Names are scoped to the root of their tree, so that a model with cells can be placed twice.
#[derive(Default)]
struct CellLookup<'a> {
    /// Maps a name and then a root node index to a cell index, or to `None` if that tree has several such cells.
    cells_by_name: IndexMap<&'a str, IndexMap<usize, Option<usize>>>,
}

impl<'a> CellLookup<'a> {
    fn insert_cell(&mut self, name: &'a str, root_index: usize, cell_index: usize) {
        let cells_by_root = self.cells_by_name.entry(name).or_default();
        cells_by_root.entry(root_index).and_modify(|cell| *cell = None).or_insert(Some(cell_index));
    }

    /// Returns the cell called `name` in the tree of `root_index`, or else the only cell with that name.
    fn find_cell(&self, name: &Name, root_index: usize) -> Result<usize, Error> {
        let Some(cells_by_root) = self.cells_by_name.get(name.text.as_str()) else {
            return Err(name.to_unknown_error("cell", self.cells_by_name.keys().copied()));
        };
        let cell_index = match cells_by_root.get(&root_index) {
            Some(&cell_index) => cell_index,
            None if cells_by_root.len() == 1 => cells_by_root[0],
            None => None,
        };
        cell_index.ok_or_else(|| {
            name.location.to_error(ErrorKind::DuplicateName { category: "cell name", name: name.text.clone() })
        })
    }
}

/// Returns, for each node, the index of the root of its tree.
fn find_root_indices(nodes: &[Node]) -> Vec<usize> {
    let mut root_indices = Vec::with_capacity(nodes.len());
    for (node_index, node) in nodes.iter().enumerate() {
        root_indices.push(node.parent_index(node_index).map_or(node_index, |parent_index| root_indices[parent_index]));
    }
    root_indices
}

/// Returns the bounds of the node's meshes, or a box with `default_half_extents` if it has none.
fn compute_local_bounds(node: &Node, default_half_extents: Vec3) -> Aabb {
    let mesh_bounds = node.renderable.parts().map(|part| part.geometry.bounds).reduce(Aabb::union);
    mesh_bounds.unwrap_or(Aabb { min: -default_half_extents, max: default_half_extents })
}

/// Returns the cross-section through the center of the node's bounds, perpendicular to the axis that is thinnest
/// after `world_transform`. A node without a mesh is the square from -1 to 1 in its XY plane.
fn compute_portal_corners(node: &Node, world_transform: Affine3) -> [Vec3; 4] {
    let bounds = compute_local_bounds(node, Vec3::ONE.with_z(0.0));
    let center = bounds.min.midpoint(bounds.max);
    let half_extents = (bounds.max - bounds.min) / 2.0;

    let axis_scales = Vec3::from(Vec3::AXES.map(|axis| (world_transform.matrix3 * axis).length()));
    let normal_axis = (half_extents * axis_scales).min_position();
    let half_u = half_extents * Vec3::AXES[(normal_axis + 1) % 3];
    let half_v = half_extents * Vec3::AXES[(normal_axis + 2) % 3];

    let offsets = [-half_u - half_v, half_u - half_v, half_u + half_v, half_v - half_u];
    offsets.map(|offset| world_transform.transform_point3(center + offset))
}
