//! Parses `[property_sets.NAME]`.

use crate::error::{Error, WithLocation};
use crate::settings::{Field, parse_property_value};
use throng::{BUILT_IN_PROPERTIES, PropertySet, PropertyType, backend::RowLayout};

pub(super) fn parse_property_set(set_name: &str, field: &Field<'_>) -> Result<PropertySet, Error> {
    let types_by_name: Vec<_> = PropertyType::ALL.iter().map(|&variant| (variant.name(), variant)).collect();

    let mut set = PropertySet::new(set_name);
    for (property_name, property_field) in field.parse_entries()? {
        let table = property_field.parse_table(&["type", "default"])?;
        let type_field = table.get_required("type")?;
        let property_type = type_field.parse_enum(&types_by_name)?;

        if let Some((_, built_in_type)) = BUILT_IN_PROPERTIES.iter().find(|(name, _)| *name == property_name)
            && !built_in_type.is_compatible_with(property_type)
        {
            let expected = format!("\"{built_in_type}\", the type of this built-in property");
            return Err(type_field.to_mismatch_error(&expected));
        }
        set = set.with(property_name, parse_property_value(table.get_required("default")?, property_type)?);
    }

    // The scene validates the layout too, but it cannot report the line.
    RowLayout::pack(&set.properties).with_location(&field.location)?;
    Ok(set)
}
