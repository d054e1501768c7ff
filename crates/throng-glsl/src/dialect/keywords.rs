//! The keywords and built-in names that differ between versions of GLSL ES.

use crate::text::lexer::{TokenKind, Tokens};
use crate::version::Essl;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

pub const FRAG_COLOR: &str = "gl_FragColor";
pub const FRAG_DATA: &str = "gl_FragData";

/// Pairs each built-in name of 1.00 and its extensions with its name in 3.00. Where several map to the same name,
/// reverting assumes the first, so the order is part of the storage format.
pub const RENAMED_BUILT_INS: [(&str, &str); 22] = [
    ("texture2D", "texture"),
    ("texture2DProj", "textureProj"),
    ("texture2DLod", "textureLod"),
    ("texture2DProjLod", "textureProjLod"),
    ("textureCube", "texture"),
    ("textureCubeLod", "textureLod"),
    ("texture2DLodEXT", "textureLod"),
    ("texture2DProjLodEXT", "textureProjLod"),
    ("textureCubeLodEXT", "textureLod"),
    ("texture2DGradEXT", "textureGrad"),
    ("texture2DProjGradEXT", "textureProjGrad"),
    ("textureCubeGradEXT", "textureGrad"),
    ("texture3D", "texture"),
    ("texture3DProj", "textureProj"),
    ("texture3DLod", "textureLod"),
    ("texture3DProjLod", "textureProjLod"),
    ("shadow2DEXT", "texture"),
    ("shadow2DProjEXT", "textureProj"),
    ("gl_FragDepthEXT", "gl_FragDepth"),
    ("gl_MaxVaryingVectors", "gl_MaxFragmentInputVectors"),
    ("gl_InstanceIDEXT", "gl_InstanceID"),
    ("GL_OES_EGL_image_external", "GL_OES_EGL_image_external_essl3"),
];

/// The extensions of 1.00 that are core features of 3.00.
pub const PROMOTED_EXTENSIONS: [&str; 7] = [
    "GL_OES_standard_derivatives",
    "GL_OES_texture_3D",
    "GL_EXT_shader_texture_lod",
    "GL_EXT_frag_depth",
    "GL_EXT_draw_buffers",
    "GL_EXT_draw_instanced",
    "GL_EXT_shadow_samplers",
];

/// The built-in names whose meaning in 1.00 cannot be preserved by renaming them.
pub const NON_UPGRADABLE_NAMES: [&str; 2] = ["__VERSION__", "gl_LastFragData"];

/// The keywords, reserved words and operators that 3.00 adds.
const KEYWORDS_300: &str = "\
    layout centroid flat smooth switch case default uint uvec2 uvec3 uvec4 mat2x2 mat2x3 mat2x4 \
    mat3x2 mat3x3 mat3x4 mat4x2 mat4x3 mat4x4 samplerCubeShadow sampler2DArray sampler2DArrayShadow isampler2D \
    isampler3D isamplerCube isampler2DArray usampler2D usampler3D usamplerCube usampler2DArray gl_VertexID coherent \
    restrict readonly writeonly resource atomic_uint noperspective patch sample subroutine common partition active \
    filter image1D image2D image3D imageCube imageBuffer samplerBuffer sampler2DMS \
    % %= << <<= >> >>= & &= | |= ^ ^= ~";

/// The built-in functions that 3.00 adds.
const FUNCTIONS_300: &str = "sinh cosh tanh asinh acosh atanh trunc round roundEven modf isnan isinf floatBitsToInt \
    floatBitsToUint intBitsToFloat uintBitsToFloat packSnorm2x16 unpackSnorm2x16 packUnorm2x16 unpackUnorm2x16 \
    packHalf2x16 unpackHalf2x16 outerProduct transpose determinant inverse textureSize texture textureProj textureLod \
    textureOffset texelFetch texelFetchOffset textureProjOffset textureLodOffset textureProjLod textureProjLodOffset \
    textureGrad textureGradOffset textureProjGrad textureProjGradOffset dFdx dFdy fwidth";

/// The keywords and reserved words that 3.10 adds.
const KEYWORDS_310: &str = "buffer shared precise";

/// The built-in functions that 3.10 adds.
const FUNCTIONS_310: &str = "frexp ldexp packUnorm4x8 packSnorm4x8 unpackUnorm4x8 unpackSnorm4x8 bitfieldExtract \
    bitfieldInsert bitfieldReverse bitCount findLSB findMSB uaddCarry usubBorrow umulExtended imulExtended \
    textureGather textureGatherOffset imageSize imageLoad imageStore memoryBarrier";

/// A keyword, operator or function that was added after 1.00.
#[derive(Clone, Copy)]
struct Feature {
    min_version: Essl,
    is_function: bool,
}

/// Maps the text of each token in the lists above to its feature.
static FEATURES: LazyLock<FxHashMap<&str, Feature>> = LazyLock::new(|| {
    let lists = [
        (KEYWORDS_300, Feature { min_version: Essl::V300, is_function: false }),
        (FUNCTIONS_300, Feature { min_version: Essl::V300, is_function: true }),
        (KEYWORDS_310, Feature { min_version: Essl::V310, is_function: false }),
        (FUNCTIONS_310, Feature { min_version: Essl::V310, is_function: true }),
    ];
    let mut features = FxHashMap::default();
    for (names, feature) in lists {
        features.extend(names.split_whitespace().map(|name| (name, feature)));
    }
    features
});

/// Returns whether `name` is available as an identifier in `original`, but is reserved or built in by `target`.
pub fn is_newly_reserved(name: &str, original: Essl, target: Essl) -> bool {
    FEATURES.get(name).is_some_and(|feature| original < feature.min_version && feature.min_version <= target)
}

/// Returns the name of the feature that the token at `index` needs, if `essl` lacks that feature.
pub fn find_unsupported_feature<'a>(tokens: &Tokens<'a>, index: usize, essl: Essl) -> Option<&'a str> {
    let token = &tokens.code[index];
    match token.kind {
        TokenKind::Number => (essl == Essl::V100 && token.text.ends_with(['u', 'U'])).then_some("uint"),
        // The preprocessor has all operators in every version.
        TokenKind::Other if token.in_directive => None,
        _ => {
            let feature = FEATURES.get(token.text)?;
            let is_used_as_feature = !feature.is_function || tokens.text(index + 1) == "(";
            (feature.min_version > essl && is_used_as_feature).then_some(token.text)
        }
    }
}
