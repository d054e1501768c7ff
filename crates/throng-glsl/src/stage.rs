//! The two shader stages of a program.

use crate::kanzi;
use std::fmt;

/// A shader stage. Arrays with one element per stage are indexed by `stage as usize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// The vertex shader.
    Vertex,
    /// The fragment shader.
    Fragment,
}

impl Stage {
    /// Both stages, in pipeline order.
    pub const BOTH: [Self; 2] = [Self::Vertex, Self::Fragment];

    /// Returns the name of the variable that holds the batch ID in this stage.
    pub(crate) const fn batch_id_name(self) -> &'static str {
        match self {
            Self::Vertex => kanzi::BATCH_ID,
            Self::Fragment => kanzi::BATCH_ID_VARYING,
        }
    }

    /// Calls `create` for each stage in pipeline order, and stops at the first error.
    pub(crate) fn try_map_both<T, E>(mut create: impl FnMut(Self) -> Result<T, E>) -> Result<[T; 2], E> {
        Ok([create(Self::Vertex)?, create(Self::Fragment)?])
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Vertex => "vertex",
            Self::Fragment => "fragment",
        })
    }
}
