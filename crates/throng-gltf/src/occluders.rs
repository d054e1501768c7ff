//! Applies the `occluder` setting of each node to its meshes.

use crate::declarations::ResolvedSettings;
use crate::error::{Error, ErrorKind, Location, WithLocation};
use crate::flatten::flatten_nodes;
use crate::geometry::Geometry;
use crate::limits::MemoryBudget;
use crate::settings::{OccluderMode, Proxy};
use crate::shared::{Digest, Shared, compute_digest};
use crate::tree::{Node, Part, Renderable};
use std::{collections::HashMap, sync::Arc};
use throng::{Mesh, Occluder, Topology};

/// Sets [`Geometry::occluder`] for nodes that are `marked` or `never`, and moves the mesh of each `stand_in` node
/// to the occluder of its parent's first part. `settings` has one entry for each of `nodes`.
pub(crate) fn assign_occluders(
    nodes: &mut [Node],
    settings: &[Arc<ResolvedSettings>],
    budget: &MemoryBudget,
    file_location: &Location,
) -> Result<(), Error> {
    let mut assigner = OccluderAssigner { variants: HashMap::new(), budget };
    for (node_index, node_settings) in settings.iter().enumerate() {
        if let Some(Proxy::Occluder(location)) = nodes[node_index].proxy().cloned() {
            assigner.move_proxy_to_parent(nodes, node_index).with_location(&location)?;
        } else if let Some(mode) = node_settings.occluder_mode {
            assigner.apply_mode(&mut nodes[node_index], mode).with_location(file_location)?;
        }
    }
    Ok(())
}

/// Creates the mesh variants that occluder settings need. An occluder is a property of a mesh, so a mesh that is
/// used with two different occluders is duplicated.
struct OccluderAssigner<'a> {
    /// The variants created so far, by the combined digest of the original geometry and the occluder.
    variants: HashMap<Digest, Shared<Geometry>>,
    budget: &'a MemoryBudget,
}

impl OccluderAssigner<'_> {
    /// Applies `mode` to every triangle mesh of `node`.
    fn apply_mode(&mut self, node: &mut Node, mode: OccluderMode) -> Result<(), ErrorKind> {
        let occluder = match mode {
            OccluderMode::Auto => return Ok(()),
            OccluderMode::Marked => Occluder::Marked,
            OccluderMode::Never => Occluder::Never,
        };
        node.renderable = node.renderable.try_map_parts::<ErrorKind>(|part| {
            if part.geometry.mesh.topology == Topology::Triangles {
                part.geometry = self.get_or_create_variant(&part.geometry, &occluder, compute_digest(mode))?;
            }
            Ok(())
        })?;
        Ok(())
    }

    /// Makes the triangles of the node at `proxy_index` the occluder of its parent's first part, and removes them
    /// from the proxy node.
    fn move_proxy_to_parent(&mut self, nodes: &mut [Node], proxy_index: usize) -> Result<(), ErrorKind> {
        let proxy_parts = flatten_nodes(&nodes[proxy_index..=proxy_index], |node| node.transform, self.budget)?;
        let proxy_mesh = merge_triangle_positions(&proxy_parts);
        if proxy_mesh.indices.is_empty() {
            return Err(ErrorKind::InvalidOccluderProxy);
        }

        let parent_index = nodes[proxy_index].parent_index(proxy_index).ok_or(ErrorKind::InvalidOccluderProxy)?;
        let mut parent_levels = nodes[parent_index].renderable.levels.to_vec();
        let Some(first_part) = parent_levels.first_mut().and_then(|level| level.parts.first_mut()) else {
            return Err(ErrorKind::InvalidOccluderProxy);
        };

        let occluder = Occluder::StandIn(proxy_mesh.into());
        let occluder_digest = compute_digest(Vec::from_iter(proxy_parts.iter().map(|part| part.geometry.digest())));
        first_part.geometry = self.get_or_create_variant(&first_part.geometry, &occluder, occluder_digest)?;

        nodes[parent_index].renderable = Renderable { levels: parent_levels.into() };
        nodes[proxy_index].renderable = Renderable::default();
        Ok(())
    }

    /// Returns the copy of `geometry` that has `occluder`. `occluder_digest` must identify `occluder` uniquely.
    fn get_or_create_variant(
        &mut self,
        geometry: &Shared<Geometry>,
        occluder: &Occluder,
        occluder_digest: Digest,
    ) -> Result<Shared<Geometry>, ErrorKind> {
        let digest = compute_digest((geometry.digest(), occluder_digest));
        if !self.variants.contains_key(&digest) {
            self.budget.reserve_bytes(geometry.byte_count)?;
            let variant = Geometry { occluder: occluder.clone(), ..Geometry::clone(geometry) };
            self.variants.insert(digest, Shared::new(digest, variant));
        }
        Ok(self.variants[&digest].clone())
    }
}

/// Concatenates the triangle meshes of `parts` into one mesh that has only positions.
fn merge_triangle_positions(parts: &[Part]) -> Mesh {
    let mut merged = Mesh::default();
    for mesh in parts.iter().map(|part| &part.geometry.mesh) {
        if mesh.topology == Topology::Triangles {
            let base_vertex = merged.vertices.positions.len() as u32;
            merged.indices.extend(mesh.indices.iter().map(|index| index + base_vertex));
            merged.vertices.positions.extend(&mesh.vertices.positions);
        }
    }
    merged
}
