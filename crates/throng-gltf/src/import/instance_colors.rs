//! Draws the colors of GPU instances through the built-in `base_color` property.

use crate::shared::Shared;
use std::sync::Arc;
use throng::glam::Vec4;
use throng::{Color, Object, PropertySet, Value};

const BASE_COLOR: &str = "base_color";

/// Returns `set`, or an empty built-in set, with a white `base_color` property added if it has none.
pub(super) fn include_base_color(set: Option<&PropertySet>) -> Shared<PropertySet> {
    let set = set.cloned().unwrap_or_else(|| PropertySet::new("built-in"));
    if find_base_color(&set).is_some() { set.into() } else { set.with(BASE_COLOR, Color::WHITE).into() }
}

/// Gives `object` an explicit `base_color` value, for [`tint_objects`] to multiply. `set` is its property set.
pub(super) fn insert_base_color_value(object: &mut Object, set: &PropertySet) {
    if object.values.iter().all(|(name, _)| name != BASE_COLOR) {
        object.values.extend(find_base_color(set).map(|default| (BASE_COLOR.into(), default)));
    }
}

/// Returns copies of `objects` whose `base_color` value is multiplied by `tint`.
pub(super) fn tint_objects(objects: &[Arc<Object>], tint: Color) -> Vec<Arc<Object>> {
    let mut objects = objects.to_vec();
    for (name, value) in objects.iter_mut().flat_map(|object| &mut Arc::make_mut(object).values) {
        if name == BASE_COLOR
            && let Value::Color(color) = value
        {
            *color = (Vec4::from(*color) * Vec4::from(tint)).into();
        }
    }
    objects
}

fn find_base_color(set: &PropertySet) -> Option<Value> {
    set.properties.iter().find(|(name, _)| name == BASE_COLOR).map(|&(_, default)| default)
}
