//! Assigns typed values, and rewrites only those components and list elements that differ from the existing ones.
//!
//! Each function that takes a [`PathLookup`] returns the edited text, or `None` if nothing changes.

use super::format::{format_array, format_float, format_property_value, format_string, format_string_like};
use super::list::{ElementEdit, edit_array};
use super::splice::PathLookup;
use super::syntax::list_comments;
use crate::error::Location;
use crate::settings::{Field, FromField, Name, parse_property_value};
use throng::Value;
use throng::glam::Vec3;
use toml_edit::Item;

/// Assigns a boolean or an integer.
pub(super) fn set_scalar<T>(lookup: &PathLookup<'_>, value: T) -> Option<String>
where
    T: for<'a> FromField<'a> + PartialEq + ToString,
{
    if lookup.item.and_then(parse_item::<T>).is_some_and(|old_value| old_value == value) {
        return None;
    }
    lookup.set_value(&value.to_string())
}

pub(super) fn set_string(lookup: &PathLookup<'_>, text: &str) -> Option<String> {
    if lookup.item.and_then(Item::as_str) == Some(text) {
        return None;
    }
    lookup.set_value(&format_string_like(text, lookup.value_text()))
}

/// Assigns `scale`. A uniform factor stays a single number while all components are equal.
pub(super) fn set_scale(lookup: &PathLookup<'_>, scale: Vec3) -> Option<String> {
    let Some(old_factor) = lookup.item.and_then(parse_item::<f32>) else {
        return set_floats(lookup, &scale.to_array());
    };

    let format_factor = |factor| if factor == old_factor { lookup.value_text().into() } else { format_float(factor) };
    if scale == Vec3::splat(scale.x) {
        return lookup.set_value(&format_factor(scale.x));
    }
    lookup.set_value(&format_array(scale.to_array().into_iter().map(format_factor)))
}

/// Assigns an array of numbers. An element that is already parsed as its new `f32` keeps its text and its precision.
pub(super) fn set_floats(lookup: &PathLookup<'_>, floats: &[f32]) -> Option<String> {
    let Some(array) = lookup.item.and_then(Item::as_array) else {
        return lookup.set_value(&format_array(floats.iter().copied().map(format_float)));
    };

    let mut edits = Vec::new();
    for (index, element) in array.iter().enumerate() {
        edits.push(match floats.get(index) {
            Some(&float) if parse_value(element) == Some(float) => ElementEdit::Keep,
            Some(&float) => ElementEdit::Replace(format_float(float)),
            None => ElementEdit::Remove,
        });
    }
    let new_elements: Vec<String> = floats.iter().skip(array.len()).copied().map(format_float).collect();
    edit_array(lookup.text, array, &edits, &new_elements)
}

/// Assigns the value of a property. A color that is written as an array stays an array.
pub(super) fn set_property_value(lookup: &PathLookup<'_>, value: &Value) -> Option<String> {
    if let Some(item) = lookup.item
        && let Ok(old_value) = parse_property_value(&Field::new(item, Location::default()), value.ty())
        && old_value == *value
    {
        return None;
    }

    let array_length = lookup.item.and_then(Item::as_array).map(|array| array.len());
    match (value, array_length) {
        (Value::Float(_) | Value::Int(_), _) | (_, None) => {
            lookup.set_value(&format_property_value(value, lookup.value_text()))
        }
        (Value::Color(color), Some(3)) if color.a == 1.0 => set_floats(lookup, &color.rgb().to_array()),
        (_, Some(_)) => set_floats(lookup, bytemuck::cast_slice(value.words())),
    }
}

/// Assigns a list of names, whose order has no meaning. Existing names keep their order, and new ones are appended. A
/// comma-separated string is rewritten as an array.
pub(super) fn set_names(lookup: &PathLookup<'_>, names: &[String]) -> Option<String> {
    let old_names = parse_names(lookup.item);
    let new_names: Vec<&String> = names.iter().filter(|name| !old_names.contains(name)).collect();

    let Some(array) = lookup.item.and_then(Item::as_array) else {
        let is_string = lookup.item.is_some_and(Item::is_str);
        if is_string && new_names.is_empty() && old_names.iter().all(|name| names.contains(name)) {
            return None;
        }
        return lookup.set_value(&format_array(names.iter().map(|name| format_string(name))));
    };

    let mut edits = Vec::new();
    for element in array {
        let is_removed = element.as_str().is_some_and(|old_name| !names.iter().any(|name| name == old_name));
        edits.push(if is_removed { ElementEdit::Remove } else { ElementEdit::Keep });
    }
    let new_elements: Vec<String> = new_names.into_iter().map(|name| format_string(name)).collect();
    edit_array(lookup.text, array, &edits, &new_elements)
}

pub(super) fn add_name(lookup: &PathLookup<'_>, name: &str) -> Option<String> {
    let mut names = parse_names(lookup.item);
    names.push(name.into());
    set_names(lookup, &names)
}

/// Removes `name` from a list of names. A list that becomes empty and has no comments is removed with its key.
pub(super) fn remove_name(lookup: &PathLookup<'_>, name: &str) -> Option<String> {
    let mut names = parse_names(lookup.item);
    if !names.iter().any(|old_name| old_name == name) {
        return None;
    }

    names.retain(|old_name| old_name != name);
    if names.is_empty() && list_comments(lookup.value_text()).next().is_none() {
        return lookup.remove_value();
    }
    set_names(lookup, &names)
}

/// Parses `value` by the rules of the scene file reader. Returns `None` if it is invalid.
fn parse_value<'a, T: FromField<'a>>(value: &'a toml_edit::Value) -> Option<T> {
    Field::new(value, Location::default()).parse().ok()
}

pub(super) fn parse_item<'a, T: FromField<'a>>(item: &'a Item) -> Option<T> {
    parse_value(item.as_value()?)
}

/// Parses a list of names. An absent or invalid item gives an empty list, and invalid elements are skipped.
pub(super) fn parse_names(item: Option<&Item>) -> Vec<String> {
    if let Some(array) = item.and_then(Item::as_array) {
        return array.iter().filter_map(|element| element.as_str().map(String::from)).collect();
    }
    let names: Vec<Name> = item.and_then(parse_item).unwrap_or_default();
    names.into_iter().map(|name| name.text).collect()
}
