//! Parses `[[passes]]` and `[node_lists]`.

use crate::declarations::Declarations;
use crate::error::{Error, ErrorKind, WithLocation};
use crate::limits::{MAX_PASSES, check_limit};
use crate::render_settings::{NodeNameList, PassDescriptor, PassMaterial};
use crate::settings::{Field, Name, Table};
use crate::tree::Node;
use indexmap::{IndexMap, IndexSet};
use std::{collections::HashSet, sync::Arc};
use throng::{Surfaces, TagFilter};

const SURFACE_FILTERS: &[(&str, Surfaces)] =
    &[("all", Surfaces::All), ("opaque", Surfaces::Opaque), ("transparent", Surfaces::Transparent)];

pub(super) fn parse_passes(
    root: &Table<'_>,
    declarations: &Declarations,
    nodes: &[Node],
) -> Result<Vec<PassDescriptor>, Error> {
    let pass_fields = root.parse_array("passes")?;
    let node_lists = root.parse_with("node_lists", |field| parse_node_lists(field, nodes))?.unwrap_or_default();
    check_limit("passes", pass_fields.len() as u64, MAX_PASSES).with_location(&root.location)?;

    pass_fields.iter().map(|field| parse_pass(field, declarations, &node_lists)).collect()
}

/// Parses each list, and checks that every name in it belongs to one of `nodes`.
fn parse_node_lists(field: &Field<'_>, nodes: &[Node]) -> Result<IndexMap<String, NodeNameList>, Error> {
    let known_names: IndexSet<&str> = nodes.iter().filter_map(|node| node.name.as_deref()).collect();

    let mut node_lists = IndexMap::new();
    for (list_name, list_field) in field.parse_entries()? {
        let mut node_names = HashSet::new();
        for name in list_field.parse::<Vec<Name>>()? {
            if !known_names.contains(name.text.as_str()) {
                return Err(name.to_unknown_error("object or node", known_names.iter().copied()));
            }
            node_names.insert(name.text);
        }
        node_lists.insert(list_name.into(), Arc::new(node_names));
    }
    Ok(node_lists)
}

fn parse_pass(
    field: &Field<'_>,
    declarations: &Declarations,
    node_lists: &IndexMap<String, NodeNameList>,
) -> Result<PassDescriptor, Error> {
    let table = field.parse_table(&["include", "exclude", "list", "surfaces", "material", "depth_only"])?;
    if let Some(list_field) = table.get("list")
        && let Some(tag_key) = ["include", "exclude"].into_iter().find(|key| table.get(key).is_some())
    {
        return Err(list_field.location.to_error(ErrorKind::ConflictingKeys { first: "list", second: tag_key }));
    }

    let parse_tag_mask = |key| declarations.tags.resolve_mask(&table.parse::<Vec<Name>>(key)?.unwrap_or_default());
    let parse_node_list = |field: &Field<'_>| field.parse::<Name>()?.resolve("node list", node_lists).cloned();
    let parse_material = |field: &Field<'_>| {
        let descriptor = field.parse::<Name>()?.resolve("material", &declarations.materials)?.clone();
        Ok(PassMaterial { descriptor, location: field.location.clone() })
    };

    Ok(PassDescriptor {
        tag_filter: TagFilter { include: parse_tag_mask("include")?, exclude: parse_tag_mask("exclude")? },
        node_list: table.parse_with("list", parse_node_list)?,
        surfaces: table.parse_enum("surfaces", SURFACE_FILTERS)?.unwrap_or(Surfaces::All),
        material: table.parse_with("material", parse_material)?,
        depth_only: table.parse("depth_only")?.unwrap_or(false),
    })
}
