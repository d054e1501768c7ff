//! Describes one edit of a scene file and the object that it applies to.

use std::sync::Arc;
use throng::glam::Vec3;
use throng::{Merging, Value};

/// Identifies the table of a scene file that holds an object's settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsPath {
    /// The index of an entry of `[[objects]]`.
    pub placement_index: usize,
    /// `None` selects the entry itself. A name selects `[models.MODEL.nodes.NAME]` for the entry's model, which
    /// applies to all nodes with that name in all placements of the model.
    pub node_name: Option<Arc<str>>,
}

/// One change to the settings of an object in a scene file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edit {
    /// Sets `visible`.
    Visible(bool),
    /// Sets `order`.
    Order(i32),
    /// Sets `cast_shadows`.
    CastShadows(bool),
    /// Sets `receive_shadows`.
    ReceiveShadows(bool),
    /// Sets `merging`.
    Merging(Merging),
    /// Adds the tag with this name to `tags`.
    AddTag(String),
    /// Removes the tag with this name from `tags`. An inherited tag is not affected.
    RemoveTag(String),
    /// Replaces `layers` with these names.
    Layers(Vec<String>),
    /// Sets `properties` to the name of a property set.
    Properties(String),
    /// Sets an entry of `values`.
    Value {
        /// The name of the property.
        name: String,
        /// The new value.
        value: Value,
    },
    /// Sets `position`, in meters. It is valid only for an entry of `[[objects]]`.
    Position(Vec3),
    /// Sets `rotation`, in degrees about the X, Y and Z axes. It is valid only for an entry of `[[objects]]`.
    Rotation(Vec3),
    /// Sets `scale`. It is valid only for an entry of `[[objects]]`.
    Scale(Vec3),
    /// Removes this key, so that the object has the inherited or default value.
    Reset(&'static str),
    /// Removes the entry of `values` with this name.
    ResetValue(String),
    /// Adds this name to the file's top-level `tags`. The [`SettingsPath`] is ignored.
    DeclareTag(String),
    /// Adds this name to the file's top-level `layers`. The [`SettingsPath`] is ignored.
    DeclareLayer(String),
}
