//! The flags that the `@if` attributes in the shader files test.

bitflags::bitflags! {
    /// The conditional compilation flags of one permutation. A shader file names a flag by its identifier here.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct ShaderFlags: u64 {
        /// Tables are storage buffers, and not data textures.
        const STORAGE_BUFFERS = 1 << 0;
        /// The tables that all pages share are array textures.
        const LAYERED_TABLES = 1 << 1;
        /// The page has a table of the rounding errors of its objects' translations.
        const TRANSLATION_LOW = 1 << 2;

        /// The shader has a fragment stage.
        const FRAGMENT_STAGE = 1 << 3;
        /// The fragment stage outputs the shaded color.
        const OUTPUT_COLOR = 1 << 4;
        /// The fragment stage has no output, and can only discard.
        const OUTPUT_DEPTH = 1 << 5;
        /// The fragment stage outputs a gray level for debug views.
        const OUTPUT_TINT = 1 << 6;
        /// The fragment stage outputs the object's page and row.
        const OUTPUT_PICK = 1 << 7;
        /// The fragment stage applies the sRGB transfer function, because the target's format does not.
        const ENCODE_SRGB = 1 << 8;

        /// The vertex stage reads normals.
        const VERTEX_NORMALS = 1 << 9;
        /// The vertex stage reads tangents.
        const VERTEX_TANGENTS = 1 << 10;
        /// The vertex stage reads the first UV set.
        const VERTEX_UV0 = 1 << 11;
        /// The vertex stage reads the second UV set.
        const VERTEX_UV1 = 1 << 12;
        /// The vertex stage reads at least one UV set.
        const VERTEX_UVS = 1 << 13;
        /// The vertex stage reads colors.
        const VERTEX_COLORS = 1 << 14;
        /// The mesh is merged from meshes of which only some have normals or tangents.
        const MIXED_ATTRIBUTES = 1 << 15;
        /// Some or all vertices have no normal, so the triangle's normal is computed from derivatives.
        const FLAT_NORMALS = 1 << 16;
        /// Some or all vertices have no tangent, so a normal map's tangent is computed from derivatives.
        const DERIVED_TANGENTS = 1 << 17;

        /// The mesh is skinned, has morph targets, or both.
        const DEFORMED = 1 << 18;
        /// Vertices have four joints and weights.
        const SKINNED = 1 << 19;
        /// Vertices have a second set of four joints and weights.
        const EIGHT_JOINTS = 1 << 20;
        /// The mesh has morph targets.
        const MORPHED = 1 << 21;

        /// Vertex colors or the `base_color` property multiply the material's base color.
        const COLOR_FACTOR = 1 << 22;
        /// At least one built-in property multiplies a material factor other than the base color.
        const INSTANCE_FACTORS = 1 << 23;
        /// The `layer` property selects the layer of array textures.
        const INSTANCE_LAYER = 1 << 24;
        /// The fragment stage reads the instance id.
        const NEEDS_INSTANCE_ID = 1 << 25;
        /// The draw is part of a dithered cross-fade between two levels of detail.
        const LOD_FADE = 1 << 26;
        /// Each object is two instances, one for its back faces and one for its front faces.
        const SPLIT_FACES = 1 << 27;

        /// The custom material has a `displace` function.
        const CUSTOM_DISPLACE = 1 << 28;
        /// The custom material has a `surface` function.
        const CUSTOM_SURFACE = 1 << 29;
        /// The surface needs its normal and its other lighting inputs, and not only its base color.
        const NEEDS_NORMAL = 1 << 30;
        /// A normal map perturbs the surface's normal.
        const NORMAL_MAP = 1 << 31;
        /// The surface reflects the sun, the sky and the view's lights.
        const LIT = 1 << 32;
        /// The material is lit but the geometry has no normal, so the color is the base color plus the emissive color.
        const EMISSIVE_ONLY = 1 << 33;
        /// The surface receives the sun's shadows.
        const SHADOWS = 1 << 34;
        /// The scene's fog applies to the surface.
        const FOG = 1 << 35;
        /// Fragments whose alpha is below the material's cutoff are discarded.
        const ALPHA_CUTOFF = 1 << 36;

        /// The blend mode is `Blend::Opaque`.
        const OPAQUE = 1 << 37;
        /// The blend mode is `Blend::Premultiplied`.
        const PREMULTIPLIED = 1 << 38;
        /// The color covers the destination: the blend mode is neither additive nor multiplicative.
        const BLEND_OVER = 1 << 39;

        /// In `map.wesl`: the material has this map.
        const MAP_BOUND = 1 << 40;
        /// In `map.wesl`: the map's texture is an array texture.
        const MAP_ARRAY = 1 << 41;
        /// In `map.wesl`: the map uses the second UV set.
        const MAP_UV1 = 1 << 42;

        /// The alpha test reads the base color map, so its coverage must be preserved under minification.
        const ALPHA_MASK = 1 << 43;
        /// A blended surface is drawn into a shadow map, where a dither pattern represents its alpha.
        const DITHERED_SHADOW = 1 << 44;
    }
}
