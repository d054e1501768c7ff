//! Groups the uniforms of a GLSL shader pair, for `throng shader vars` and the viewer's shader window.

use std::collections::HashSet;
use throng::{Error, Scene};
use throng_glsl::{Uniform, UniformStatus};

/// The heading that a uniform is listed under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UniformGroup {
    /// Batchable uniforms for which an object of the scene has a property of the same name.
    SetPerObject,
    /// The remaining batchable uniforms.
    OtherVariables,
    /// Matrices that depend on the object's transform, which are always batched.
    Matrices,
    /// Uniforms that cannot have a value per object.
    Unbatchable,
}

impl UniformGroup {
    /// All groups, in display order.
    pub const ALL: [Self; 4] = [Self::SetPerObject, Self::OtherVariables, Self::Matrices, Self::Unbatchable];

    /// Returns the group of `uniform`. `property_names` is the result of [`collect_property_names`].
    pub fn classify(uniform: &Uniform, property_names: &HashSet<String>) -> Self {
        match uniform.status {
            UniformStatus::Batchable | UniformStatus::Batched if property_names.contains(&uniform.name) => {
                Self::SetPerObject
            }
            UniformStatus::Batchable | UniformStatus::Batched => Self::OtherVariables,
            UniformStatus::Matrix(_) => Self::Matrices,
            UniformStatus::Unbatchable(_) => Self::Unbatchable,
        }
    }

    /// The group's title in a listing.
    pub fn heading(self) -> &'static str {
        match self {
            Self::SetPerObject => "Set per object in the scene",
            Self::OtherVariables => "Other variables",
            Self::Matrices => "Per-object matrices",
            Self::Unbatchable => "Cannot be batched",
        }
    }
}

/// Returns the remark that follows `uniform` in a listing. It is empty for a batchable uniform that is not batched.
pub fn describe_status(uniform: &Uniform) -> String {
    match &uniform.status {
        UniformStatus::Batchable => String::new(),
        UniformStatus::Batched => "batched".into(),
        UniformStatus::Matrix(role) => role.to_string(),
        UniformStatus::Unbatchable(reason) => reason.to_string(),
    }
}

/// Returns the property names of all property sets that an object of `scene` uses.
///
/// # Errors
///
/// Forwards the errors of [`Scene::object`] and [`Scene::property_set`].
pub fn collect_property_names(scene: &Scene) -> Result<HashSet<String>, Error> {
    let mut visited_sets = HashSet::new();
    let mut names = HashSet::new();
    for object_id in scene.objects() {
        if let Some(set_id) = scene.object(object_id)?.properties
            && visited_sets.insert(set_id)
        {
            names.extend(scene.property_set(set_id)?.properties.iter().map(|(name, _)| name.clone()));
        }
    }
    Ok(names)
}
