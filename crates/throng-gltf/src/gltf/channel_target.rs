//! Resolves the target of an animation channel, which is a node and a path or a `KHR_animation_pointer`.

use super::json::{self, TargetPath};

/// The property that a channel animates. Indices come from the file, and are not validated.
#[derive(Clone, Copy)]
pub(super) enum ChannelTarget<'a> {
    /// The translation, rotation, scale or morph weights of a node. `path` is never [`TargetPath::Other`].
    Node {
        node_index: usize,
        path: TargetPath,
    },
    /// One morph weight of a node.
    MorphWeight {
        node_index: usize,
        weight_index: usize,
    },
    Visibility {
        node_index: usize,
    },
    BaseColor {
        material_index: usize,
    },
    UnsupportedPointer(&'a str),
    /// The channel has no target, or one that another extension defines.
    None,
}

impl<'a> ChannelTarget<'a> {
    pub fn from_channel(channel: &'a json::Channel) -> Self {
        let target = &channel.target;
        let pointer = target.extensions.as_ref().and_then(|extensions| extensions.pointer.as_ref());
        match (target.node, target.path, pointer) {
            (_, TargetPath::Other, Some(extension)) => {
                Self::parse_pointer(&extension.pointer).unwrap_or(Self::UnsupportedPointer(&extension.pointer))
            }
            (_, TargetPath::Other, None) | (None, _, _) => Self::None,
            (Some(node_index), path, _) => Self::Node { node_index, path },
        }
    }

    fn parse_pointer(pointer: &str) -> Option<Self> {
        let (list_name, remainder) = pointer.strip_prefix('/')?.split_once('/')?;
        let (index, property) = remainder.split_once('/')?;
        let index = index.parse().ok()?;

        Some(match (list_name, property) {
            ("materials", "pbrMetallicRoughness/baseColorFactor") => Self::BaseColor { material_index: index },
            ("nodes", "translation") => Self::Node { node_index: index, path: TargetPath::Translation },
            ("nodes", "rotation") => Self::Node { node_index: index, path: TargetPath::Rotation },
            ("nodes", "scale") => Self::Node { node_index: index, path: TargetPath::Scale },
            ("nodes", "weights") => Self::Node { node_index: index, path: TargetPath::Weights },
            ("nodes", "extensions/KHR_node_visibility/visible") => Self::Visibility { node_index: index },
            ("nodes", _) => {
                Self::MorphWeight { node_index: index, weight_index: property.strip_prefix("weights/")?.parse().ok()? }
            }
            _ => return None,
        })
    }
}
