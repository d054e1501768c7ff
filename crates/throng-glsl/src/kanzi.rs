//! The names of attributes, uniforms and batch variables in Kanzi's shader conventions.

pub use crate::role::Role;

/// The `int` attribute that holds the index, within the batch, of the object that a vertex belongs to.
pub const BATCH_ID: &str = "BatchId";
/// The flat varying that passes [`BATCH_ID`] to the fragment shader.
pub const BATCH_ID_VARYING: &str = "vBatchID";
/// The array that holds the [`Role::World`] matrix of each object in the batch.
pub const BATCH_WORLD_MATRIX: &str = "BatchWorldMatrix";
/// The array that holds the [`Role::Normal`] matrix of each object in the batch.
pub const BATCH_NORMAL_MATRIX: &str = "BatchNormalMatrix";
/// The uniform block that holds the per-object arrays in the UBO form.
pub const BATCH_BLOCK: &str = "DynamicBatchUBO";
/// The binding point of [`BATCH_BLOCK`]. Shader source can specify it from GLSL ES 3.10 on.
pub const BATCH_BLOCK_BINDING: u32 = 2;
/// The default number of objects in a batch, which Kanzi calls Batch Uniform Count.
pub const DEFAULT_COUNT: u32 = 25;
/// The names that occur only in a batched shader.
pub const BATCH_NAMES: [&str; 5] = [BATCH_ID, BATCH_ID_VARYING, BATCH_WORLD_MATRIX, BATCH_NORMAL_MATRIX, BATCH_BLOCK];

/// The previous frame's [`Role::ProjectionCameraWorld`] matrix. It cannot be derived from the current camera, so it is
/// batched like a property.
pub const PREVIOUS_MATRIX: &str = "kzPreviousProjectionCameraWorldMatrix";
/// The skinning matrices of a skinned mesh, as three `vec4` rows per joint.
pub const MATRIX_PALETTE: &str = "kzMatrixPalette";
/// The morph target weights of a mesh.
pub const MORPH_WEIGHTS: &str = "kzMorphWeights";

/// The two arrays from which all per-object matrices are derived.
pub(crate) const BATCH_MATRIX_ARRAYS: [&str; 2] = [BATCH_WORLD_MATRIX, BATCH_NORMAL_MATRIX];

/// The uniforms, other than matrices, that change only with the camera or the frame.
pub(crate) const FRAME_UNIFORMS: [&str; 6] =
    ["kzCameraPosition", "kzViewPosition", "kzCameraNearFarPlane", "kzViewport", "kzWindowSize", "kzTime"];

/// Returns whether `path` names one of Kanzi's stock blit materials, such as `DefaultBlit.vert.glsl`. They transform
/// their quad with a per-object matrix, so only the file name distinguishes them from an object's material.
pub(crate) fn is_blit_material(path: &str) -> bool {
    let stem = path.rsplit(['/', '\\']).next().and_then(|file_name| file_name.split('.').next());
    stem.is_some_and(|stem| stem.starts_with("Default") && stem.ends_with("Blit"))
}

/// The names of the vertex attributes.
pub mod attribute {
    /// The vertex position, in object space.
    pub const POSITION: &str = "kzPosition";
    /// The vertex normal, in object space.
    pub const NORMAL: &str = "kzNormal";
    /// The tangent, in object space.
    pub const TANGENT: &str = "kzTangent";
    /// The bitangent, in object space.
    pub const BINORMAL: &str = "kzBinormal";
    /// The vertex colors, indexed by color set.
    pub const COLORS: [&str; 4] = ["kzColor0", "kzColor1", "kzColor2", "kzColor3"];
    /// The texture coordinates, indexed by UV set.
    pub const TEXTURE_COORDINATES: [&str; 4] =
        ["kzTextureCoordinate0", "kzTextureCoordinate1", "kzTextureCoordinate2", "kzTextureCoordinate3"];
    /// The skinning weights of four joints.
    pub const WEIGHT: &str = "kzWeight";
    /// The indices of the four joints that [`WEIGHT`] refers to.
    pub const MATRIX_INDICES: &str = "kzMatrixIndices";
}
