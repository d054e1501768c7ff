//! The diagnostics of a conversion that succeeded.

use crate::error::format_names;
use crate::kanzi::BATCH_BLOCK;
use crate::stage::Stage;

/// A condition that the author of a converted pair may need to act on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// Both stages were already converted by this crate.
    #[error("the pair is already batched and was not changed; use `update` to change its options")]
    AlreadyConverted,
    /// The pair supports batching but was not converted by this crate.
    #[error("the pair was adapted for batching by hand and was not changed")]
    ManuallyBatched,
    /// The batch needs more uniform storage than OpenGL ES 3.0 guarantees.
    #[error(
        "{} needs {vector_count} uniform vectors, and ES 3.0 guarantees {limit}; {}",
        format_storage_name(*.stage), format_max_count(*.max_count)
    )]
    UniformLimitExceeded {
        /// The stage whose limit is exceeded, or `None` for the uniform block.
        stage: Option<Stage>,
        /// The number of uniform vectors that are needed.
        vector_count: u64,
        /// The number of uniform vectors that are guaranteed.
        limit: u64,
        /// The largest batch size that fits both stages and the block, or 0 if none fits.
        max_count: u64,
    },
    /// A uniform or an attribute was renamed, because the new version reserves its name.
    #[error("`{old_name}` is reserved in the newer GLSL ES, so the application must now call it `{new_name}`")]
    Renamed {
        /// The name in the original shader.
        old_name: String,
        /// The name in the converted shader.
        new_name: String,
    },
    /// The named uniform is batched as a plain uniform array although the form is UBO.
    #[error("`{0}` stays outside the block, as a uniform array: its type or size is defined by the shader")]
    OutsideBlock(String),
    /// The named matrix uniforms have no role, so they are not batched.
    #[error("these matrices have no role, so each has one value for the whole batch: {}", format_names(.0))]
    MatricesWithoutRole(Vec<String>),
    /// The named included file was copied into the shader.
    #[error("{0} needs changes, so it was inlined; the file itself is unchanged")]
    IncludeInlined(String),
    /// The vertex shader reads `gl_InstanceID`.
    #[error("the shader reads gl_InstanceID, which is 0 throughout a batch")]
    ReadsInstanceId,
}

fn format_storage_name(stage: Option<Stage>) -> String {
    match stage {
        Some(stage) => format!("the {stage} shader"),
        None => BATCH_BLOCK.into(),
    }
}

fn format_max_count(max_count: u64) -> String {
    if max_count == 0 { "no count fits".into() } else { format!("the largest count that fits is {max_count}") }
}
