//! Reads per-object settings from the `extras` of a glTF node.

use super::field::Field;
use super::input::OwnedValue;
use super::object::{Settings, SettingsOrigin};
use crate::error::{Error, ErrorKind, Location};
use indexmap::IndexMap;
use serde_json::{Map, Value as Json};

/// The `extras` key that holds settings, either as an object or as the first segment of dotted keys.
pub(crate) const EXTRAS_PREFIX: &str = "throng";

/// The segment count of the longest dotted key, `throng.values.NAME`. `NAME` may itself contain dots.
const MAX_KEY_SEGMENTS: usize = 3;

/// The deepest nesting of arrays and objects that a setting needs, as in `"throng": {"values": {"NAME": [0, 1]}}`.
const MAX_VALUE_DEPTH: u32 = 3;

/// Merges the object `throng` and dotted keys such as `throng.order` into one table, and parses it. Other keys of
/// `extras` are ignored.
pub(crate) fn parse_extras(extras: &Map<String, Json>, node_location: &Location) -> Result<Settings, Error> {
    let mut root = OwnedValue::Table(IndexMap::new());
    for (key, json) in extras {
        let mut segments = key.splitn(MAX_KEY_SEGMENTS, '.');
        if segments.next() != Some(EXTRAS_PREFIX) {
            continue;
        }

        let Some(slot) = find_vacant_slot(&mut root, segments) else {
            return Err(node_location.to_error(ErrorKind::DuplicateName { category: "extras key", name: key.clone() }));
        };
        *slot = convert_json(json, MAX_VALUE_DEPTH).ok_or_else(|| {
            let expected = format!("a value without null and with at most {MAX_VALUE_DEPTH} levels of nesting");
            node_location.to_error(ErrorKind::invalid_value(format!("{key:?}"), "null or nested too deeply", expected))
        })?;
    }

    let location = node_location.with_item(format_args!("{}: {EXTRAS_PREFIX}", node_location.item));
    let table = Field::new(&root, location).parse_table(Settings::KEYS)?;
    Settings::parse(&table, SettingsOrigin::Extras)
}

/// Follows `path` from `root`, creating empty tables as needed. Returns `None` if the path already has a value or
/// leads through one that is not a table.
fn find_vacant_slot<'a, 'b>(
    root: &'a mut OwnedValue,
    path: impl Iterator<Item = &'b str>,
) -> Option<&'a mut OwnedValue> {
    let mut slot = root;
    for key in path {
        let OwnedValue::Table(entries) = slot else { return None };
        slot = entries.entry(key.into()).or_insert_with(|| OwnedValue::Table(IndexMap::new()));
    }
    let is_vacant = matches!(slot, OwnedValue::Table(entries) if entries.is_empty());
    is_vacant.then_some(slot)
}

/// Converts `json`. Returns `None` if it contains null, or more than `max_depth` levels of arrays and objects.
fn convert_json(json: &Json, max_depth: u32) -> Option<OwnedValue> {
    let convert_child = |child| convert_json(child, max_depth.checked_sub(1)?);
    match json {
        Json::Null => None,
        Json::Bool(boolean) => Some(OwnedValue::Boolean(*boolean)),
        Json::Number(number) => number.as_i64().map(OwnedValue::Integer).or(number.as_f64().map(OwnedValue::Float)),
        Json::String(text) => Some(OwnedValue::String(text.clone())),
        Json::Array(elements) => elements.iter().map(convert_child).collect::<Option<_>>().map(OwnedValue::Array),
        Json::Object(entries) => {
            let entries = entries.iter().map(|(key, child)| Some((key.clone(), convert_child(child)?)));
            entries.collect::<Option<_>>().map(OwnedValue::Table)
        }
    }
}
