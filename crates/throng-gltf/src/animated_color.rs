//! Moves animated base colors from materials to per-object properties, so that each instance has its own.

use crate::declarations::{ResolvedSettings, build_built_in_set};
use crate::material::MaterialDescriptor;
use crate::tree::Node;
use std::{convert::Infallible, sync::Arc};
use throng::glam::Vec4;
use throng::{BUILT_IN_PROPERTIES, PropertyType, Value};

const BASE_COLOR_PROPERTY: &str = "base_color";

/// Gives each node that has an animated base color that property, and divides the color out of its material. A node
/// is not animated if its settings replace the material, set the color, or select a property set without it.
pub(crate) fn bind_animated_colors(nodes: &mut [Node], node_settings: &mut [Arc<ResolvedSettings>]) {
    for (node, settings) in nodes.iter_mut().zip(node_settings) {
        node.binding.color.take_if(|_| !can_animate_color(settings));
        let Some(binding) = node.binding.color else { continue };

        let settings = Arc::make_mut(settings);
        let is_base_color = |property_index: usize| BUILT_IN_PROPERTIES[property_index].0 == BASE_COLOR_PROPERTY;
        settings.property_set.get_or_insert_with(|| build_built_in_set(is_base_color));
        settings.object.values.push((BASE_COLOR_PROPERTY.into(), Value::Color(binding.rest_color.into())));

        let Ok(renderable) = node.renderable.try_map_parts::<Infallible>(|part| {
            // The quotient is white, unless converting the material has changed its color or opacity.
            let mut material = MaterialDescriptor::clone(&part.material);
            let quotient = Vec4::from(material.parameters.base_color) / binding.rest_color;
            material.parameters.base_color = Vec4::select(quotient.is_finite_mask(), quotient, Vec4::ONE).into();
            part.material = material.into();
            Ok(())
        });
        node.renderable = renderable;
    }
}

fn can_animate_color(settings: &ResolvedSettings) -> bool {
    let has_color_value = settings.object.values.iter().any(|(name, _)| name == BASE_COLOR_PROPERTY);
    let can_have_property = settings.property_set.as_ref().is_none_or(|set| {
        set.properties.iter().any(|(name, value)| name == BASE_COLOR_PROPERTY && value.ty() == PropertyType::Color)
    });
    settings.material_override.is_none() && !has_color_value && can_have_property
}
