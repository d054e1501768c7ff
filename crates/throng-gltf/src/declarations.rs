//! The tags, layers, property sets and materials that a file declares, and the resolution of per-object settings
//! against them.

use crate::error::{Error, ErrorKind, Location, WithLocation};
use crate::limits::check_limit;
use crate::material::MaterialDescriptor;
use crate::settings::{Name, OccluderMode, Settings, SettingsOrigin, parse_property_value};
use crate::shared::{Shared, compute_digest};
use crate::source::Source;
use crate::tree::Node;
use indexmap::{IndexMap, IndexSet};
use std::sync::Arc;
use throng::glam::Vec3;
use throng::{BUILT_IN_PROPERTIES, Color, Object, PropertySet, PropertyType};

/// Assigns names to the bits of a tag mask or a layer mask, in order of declaration.
#[derive(Clone, Debug)]
pub(crate) struct BitNames {
    /// Error messages use this noun and `plural_noun`.
    singular_noun: &'static str,
    plural_noun: &'static str,
    bit_count: u32,
    /// The index of a name is the index of its bit.
    names: IndexSet<String>,
}

impl BitNames {
    pub fn for_tags() -> Self {
        Self { singular_noun: "tag", plural_noun: "tags", bit_count: u64::BITS, names: IndexSet::new() }
    }

    /// Makes the table for layers, in which bit 0 is `default`: the layer of objects that specify none.
    pub fn for_layers() -> Self {
        Self {
            singular_noun: "layer",
            plural_noun: "layers",
            bit_count: u32::BITS,
            names: IndexSet::from(["default".into()]),
        }
    }

    /// Returns the names, starting with that of bit 0.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn find_mask(&self, name: &str) -> Option<u64> {
        self.names.get_index_of(name).map(|bit_index| 1 << bit_index)
    }

    /// Returns the mask of `name`, and assigns it the next free bit if it is new.
    pub fn declare_name(&mut self, name: &str) -> Result<u64, ErrorKind> {
        if let Some(mask) = self.find_mask(name) {
            return Ok(mask);
        }
        let bit_index = self.names.len();
        check_limit(self.plural_noun, bit_index as u64 + 1, self.bit_count.into())?;
        self.names.insert(name.into());
        Ok(1 << bit_index)
    }

    pub fn declare_names(&mut self, names: &[Name]) -> Result<(), Error> {
        for name in names {
            self.declare_name(&name.text).with_location(&name.location)?;
        }
        Ok(())
    }

    /// Returns the union of the masks of `names`, all of which must be declared.
    pub fn resolve_mask(&self, names: &[Name]) -> Result<u64, Error> {
        let mut mask = 0;
        for name in names {
            mask |=
                self.find_mask(&name.text).ok_or_else(|| name.to_unknown_error(self.singular_noun, self.names()))?;
        }
        Ok(mask)
    }
}

impl From<PropertySet> for Shared<PropertySet> {
    fn from(set: PropertySet) -> Self {
        let properties: Vec<_> = set.properties.iter().map(|(name, value)| (name, value.ty(), value.words())).collect();
        Self::new(compute_digest((&set.name, properties)), set)
    }
}

/// Builds the set `built-in` from the [`BUILT_IN_PROPERTIES`] whose index `is_included` accepts. The defaults leave
/// the material unchanged: factors are 1, and the texture layer is 0.
pub(crate) fn build_built_in_set(is_included: impl Fn(usize) -> bool) -> Shared<PropertySet> {
    let mut set = PropertySet::new("built-in");
    for (property_index, &(name, property_type)) in BUILT_IN_PROPERTIES.iter().enumerate() {
        if is_included(property_index) {
            set = match property_type {
                PropertyType::Color => set.with(name, Color::WHITE),
                PropertyType::Vec3 => set.with(name, Vec3::ONE),
                PropertyType::Int => set.with(name, 0),
                _ => set.with(name, 1.0),
            };
        }
    }
    set.into()
}

/// The settings of a node after inheritance and name resolution.
#[derive(Clone, Debug, Default)]
pub(crate) struct ResolvedSettings {
    /// Holds the order, merging mode, shadow flags, property values, tags and layers. The masks use the bits of the
    /// model's [`Declarations`].
    pub object: Object,
    /// True if the node or an ancestor sets `cast_shadows`, which then overrides the default for characters.
    pub has_explicit_cast_shadows: bool,
    pub occluder_mode: Option<OccluderMode>,
    pub property_set: Option<Shared<PropertySet>>,
    /// The material that replaces those of all parts.
    pub material_override: Option<Shared<MaterialDescriptor>>,
    /// The name of the material variant to draw, which overrides [`Options::variant`](crate::Options::variant).
    pub variant_name: Option<Arc<str>>,
    /// The innermost scene file key that selected the material or the property set. A mismatch between the
    /// material's shader and the set is reported there.
    pub selection_location: Option<Arc<Location>>,
}

/// Everything that settings can refer to by name.
#[derive(Clone, Debug)]
pub(crate) struct Declarations {
    pub tags: BitNames,
    pub layers: BitNames,
    pub property_sets: IndexMap<String, Shared<PropertySet>>,
    pub materials: IndexMap<String, Shared<MaterialDescriptor>>,
    /// The property set of an object that has `values` but no `properties` setting.
    pub built_in_set: Shared<PropertySet>,
}

impl Default for Declarations {
    fn default() -> Self {
        Self {
            tags: BitNames::for_tags(),
            layers: BitNames::for_layers(),
            property_sets: IndexMap::new(),
            materials: IndexMap::new(),
            built_in_set: build_built_in_set(|_| true),
        }
    }
}

impl Declarations {
    /// Declares every tag and layer that the `extras` of a glTF file's `nodes` use.
    pub fn declare_names_in_extras(&mut self, nodes: &[Node]) -> Result<(), Error> {
        for settings in nodes.iter().flat_map(|node| &node.settings) {
            self.tags.declare_names(&settings.tags)?;
            self.layers.declare_names(settings.layers.as_deref().unwrap_or_default())?;
        }
        Ok(())
    }

    /// Propagates settings down the tree, and returns one result for each of `nodes`. A node without settings shares
    /// the result of its parent.
    pub fn resolve_settings(
        &self,
        nodes: &[Node],
        source: &Source<'_>,
        file_location: &Location,
    ) -> Result<Vec<Arc<ResolvedSettings>>, Error> {
        let root_settings = Arc::<ResolvedSettings>::default();
        let mut results: Vec<Arc<ResolvedSettings>> = Vec::with_capacity(nodes.len());
        for (node_index, node) in nodes.iter().enumerate() {
            let inherited = node.parent_index(node_index).map_or(&root_settings, |parent_index| &results[parent_index]);
            let mut resolved = Arc::clone(inherited);
            for settings in &node.settings {
                let resolved = Arc::make_mut(&mut resolved);
                self.apply_object_settings(settings, resolved)?;
                self.apply_material_and_property_set(settings, resolved, source)?;
                self.apply_property_values(settings, resolved, source)?;
            }

            let value_bytes = resolved.object.values.iter().map(|entry @ (name, _)| size_of_val(entry) + name.len());
            source.budget.reserve_bytes(value_bytes.sum()).with_location(file_location)?;
            results.push(resolved);
        }
        Ok(results)
    }

    /// Applies the order, merging mode, shadow flags, occluder mode, tags and layers of `settings`.
    fn apply_object_settings(&self, settings: &Settings, resolved: &mut ResolvedSettings) -> Result<(), Error> {
        resolved.has_explicit_cast_shadows |= settings.cast_shadows.is_some();
        resolved.occluder_mode = settings.occlusion.occluder_mode.or(resolved.occluder_mode);

        let object = &mut resolved.object;
        object.order = settings.order.unwrap_or(object.order);
        object.cast_shadows = settings.cast_shadows.unwrap_or(object.cast_shadows);
        object.receive_shadows = settings.receive_shadows.unwrap_or(object.receive_shadows);
        object.merging = settings.merging.unwrap_or(object.merging);
        object.tags |= self.tags.resolve_mask(&settings.tags)?;
        if let Some(layer_names) = &settings.layers {
            object.layers = self.layers.resolve_mask(layer_names)? as u32;
        }
        Ok(())
    }

    fn apply_material_and_property_set(
        &self,
        settings: &Settings,
        resolved: &mut ResolvedSettings,
        source: &Source<'_>,
    ) -> Result<(), Error> {
        let is_from_extras = settings.origin == SettingsOrigin::Extras;

        if let Some(name) = &settings.material {
            if is_from_extras && !self.materials.contains_key(&name.text) {
                warn_undeclared(source, "material", name);
            } else {
                resolved.material_override = Some(name.resolve("material", &self.materials)?.clone());
            }
        }

        if let Some(name) = &settings.variant {
            let known_names = source.variant_names();
            let to_unknown_error = || name.to_unknown_error("variant", known_names.iter().map(Arc::as_ref));
            resolved.variant_name = Some(known_names.get(name.text.as_str()).ok_or_else(to_unknown_error)?.clone());
        }

        if let Some(name) = &settings.property_set {
            if is_from_extras && !self.property_sets.contains_key(&name.text) {
                warn_undeclared(source, "property set", name);
            } else {
                // An inherited value is kept only if the new set has a property with the same name and type.
                let set = name.resolve("property set", &self.property_sets)?;
                resolved.object.values.retain(|(value_name, value)| {
                    set.properties.iter().any(|(name, default)| name == value_name && default.ty() == value.ty())
                });
                resolved.property_set = Some(set.clone());
            }
        }

        if !is_from_extras && let Some(name) = settings.material.as_ref().or(settings.property_set.as_ref()) {
            resolved.selection_location = Some(Arc::new(name.location.clone()));
        }
        Ok(())
    }

    /// Parses the `values` of `settings` with the types of the node's property set, or else of the built-in set.
    fn apply_property_values(
        &self,
        settings: &Settings,
        resolved: &mut ResolvedSettings,
        source: &Source<'_>,
    ) -> Result<(), Error> {
        for entry in &settings.values {
            let name = &entry.name;
            let set = resolved.property_set.as_ref().unwrap_or(&self.built_in_set);
            let Some((_, default)) = set.properties.iter().find(|(property_name, _)| *property_name == name.text)
            else {
                if settings.origin == SettingsOrigin::Extras && *set == self.built_in_set {
                    warn_undeclared(source, "property", name);
                    continue;
                }
                let property_names = set.properties.iter().map(|(property_name, _)| property_name.as_str());
                return Err(name.to_unknown_error("property", property_names));
            };

            let value = parse_property_value(&entry.to_field(), default.ty())?;
            resolved.object.values.retain(|(value_name, _)| *value_name != name.text);
            resolved.object.values.push((name.text.clone().into(), value));
            resolved.property_set = Some(set.clone());
        }
        Ok(())
    }
}

/// Warns that a setting in `extras` is ignored because it refers to an undeclared `name`.
fn warn_undeclared(source: &Source<'_>, category: &str, name: &Name) {
    let message = format!("the setting is ignored, because no scene file declares the {category} {:?}", name.text);
    source.add_warning(name.location.clone(), message);
}
