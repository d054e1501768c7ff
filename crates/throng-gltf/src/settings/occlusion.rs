//! The settings that make a node an occluder, a cell or a portal.

use super::field::{Field, Table};
use super::name::Name;
use crate::error::{Error, ErrorKind, Location};

/// Selects the [`throng::Occluder`] for the meshes of a node and its descendants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OccluderMode {
    Auto,
    Marked,
    Never,
}

/// The purpose of a node whose mesh is used for culling and is not rendered.
#[derive(Clone, Debug)]
pub(crate) enum Proxy {
    /// The mesh is a simplified occluder for the parent's mesh. The location is that of the settings table.
    Occluder(Location),
    /// The bounding box is a cell with this name.
    Cell(Name),
    /// The bounding rectangle is a portal between two cells, or from a cell to the outside if `to` is `None`.
    Portal { from: Name, to: Option<Name>, is_open: bool },
}

/// The parsed `occluder`, `cell`, `portal` and `open` keys of one settings table.
#[derive(Debug)]
pub(crate) struct OcclusionSettings {
    /// Descendants inherit this mode.
    pub occluder_mode: Option<OccluderMode>,
    /// This applies to the node alone.
    pub proxy: Option<Proxy>,
}

/// A value of the `occluder` key.
#[derive(Clone, Copy)]
enum OccluderValue {
    Mode(OccluderMode),
    Proxy,
}

const OCCLUDER_VALUES: &[(&str, OccluderValue)] = &[
    ("auto", OccluderValue::Mode(OccluderMode::Auto)),
    ("marked", OccluderValue::Mode(OccluderMode::Marked)),
    ("never", OccluderValue::Mode(OccluderMode::Never)),
    ("stand_in", OccluderValue::Proxy),
];

impl OcclusionSettings {
    pub(super) fn parse(table: &Table<'_>) -> Result<Self, Error> {
        let occluder = table.parse_enum("occluder", OCCLUDER_VALUES)?;
        let is_open: Option<bool> = table.parse("open")?;
        let portal = table.parse_with("portal", |field| parse_portal(field, is_open.unwrap_or(true)))?;
        if is_open.is_some() && portal.is_none() {
            let kind = ErrorKind::MissingDependency { key: "open".into(), required: "portal".into() };
            return Err(table.location.to_error(kind));
        }

        let mut occluder_mode = None;
        let mut proxies_by_key = Vec::new();
        match occluder {
            Some(OccluderValue::Mode(mode)) => occluder_mode = Some(mode),
            Some(OccluderValue::Proxy) => proxies_by_key.push(("occluder", Proxy::Occluder(table.location.clone()))),
            None => {}
        }
        if let Some(cell_name) = table.parse("cell")? {
            proxies_by_key.push(("cell", Proxy::Cell(cell_name)));
        }
        if let Some(portal) = portal {
            proxies_by_key.push(("portal", portal));
        }

        if let [(first, _), (second, _), ..] = proxies_by_key[..] {
            return Err(table.location.to_error(ErrorKind::ConflictingKeys { first, second }));
        }
        Ok(Self { occluder_mode, proxy: proxies_by_key.pop().map(|(_, proxy)| proxy) })
    }
}

fn parse_portal(field: &Field<'_>, is_open: bool) -> Result<Proxy, Error> {
    match field.parse::<Vec<Name>>()?.as_slice() {
        [from] => Ok(Proxy::Portal { from: from.clone(), to: None, is_open }),
        [from, to] => Ok(Proxy::Portal { from: from.clone(), to: Some(to.clone()), is_open }),
        _ => Err(field.to_mismatch_error("the names of two cells, or of one cell for a portal to the outside")),
    }
}
