//! The subset of the glTF JSON schema that is imported. Names follow the glTF 2.0 specification, and only types are
//! validated here.

use super::lenient_integer;
use super::list::List;
use super::material_json::{SpecularGlossiness, Transmission, VariantMapping, VariantMappings, Variants, Volume};
use super::scene_json::{Camera, NodeVisibility, TargetExtensions};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

/// The node property that an animation channel targets.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum TargetPath {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// A path that an extension defines, such as `pointer`.
    #[default]
    #[serde(other)]
    Other,
}

/// Declares deserializable structs whose fields are camel case in JSON. All fields of a struct that is marked
/// `#[serde(default)]` are optional.
macro_rules! json_objects {
    ($($(#[$struct_attribute:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $ty:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        $(#[$struct_attribute])*
        pub(super) struct $name { $($(#[$attribute])* pub $field: $ty,)* }
    )*};
}

json_objects! {
    /// The version and the extension lists, which are checked before the rest of the file is parsed.
    Header {
        asset: Asset,
        #[serde(default)] extensions_used: List<String>,
        #[serde(default)] extensions_required: List<String>,
    }

    Asset {
        version: String,
        min_version: Option<String>,
    }

    #[serde(default)]
    Root {
        #[serde(default, with = "lenient_integer")] scene: Option<usize>,
        scenes: List<Scene>,
        nodes: List<Node>,
        meshes: List<Mesh>,
        accessors: List<Accessor>,
        buffer_views: List<BufferView>,
        buffers: List<Buffer>,
        materials: List<Material>,
        textures: List<Texture>,
        samplers: List<Sampler>,
        images: List<Image>,
        skins: List<Skin>,
        animations: List<Animation>,
        cameras: List<Camera>,
        extensions: RootExtensions,
    }

    RootExtensions {
        #[serde(rename = "KHR_lights_punctual", default)] punctual: PunctualLights,
        #[serde(rename = "KHR_materials_variants", default)] variants: Variants,
    }

    #[serde(default)]
    PunctualLights {
        lights: List<Light>,
    }

    #[serde(default)]
    Light {
        r#type: String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: SpotCone,
    }

    #[serde(default)]
    SpotCone {
        inner_cone_angle: f32,
        outer_cone_angle: Option<f32>,
    }

    NodeLight {
        #[serde(with = "lenient_integer")] light: usize,
    }

    Skin {
        #[serde(with = "lenient_integer")] joints: List<usize>,
        #[serde(default, with = "lenient_integer")] inverse_bind_matrices: Option<usize>,
    }

    #[serde(default)]
    Animation {
        name: String,
        channels: List<Channel>,
        samplers: List<AnimationSampler>,
    }

    Channel {
        #[serde(with = "lenient_integer")] sampler: usize,
        target: ChannelTarget,
    }

    ChannelTarget {
        #[serde(default, with = "lenient_integer")] node: Option<usize>,
        path: TargetPath,
        extensions: Option<Box<TargetExtensions>>,
    }

    AnimationSampler {
        #[serde(with = "lenient_integer")] input: usize,
        #[serde(with = "lenient_integer")] output: usize,
        interpolation: Option<String>,
    }

    #[serde(default)]
    Scene {
        #[serde(with = "lenient_integer")] nodes: List<usize>,
    }

    #[serde(default)]
    Node {
        name: Option<Box<str>>,
        #[serde(with = "lenient_integer")] children: List<usize>,
        #[serde(default, with = "lenient_integer")] mesh: Option<usize>,
        #[serde(default, with = "lenient_integer")] skin: Option<usize>,
        #[serde(default, with = "lenient_integer")] camera: Option<usize>,
        weights: List<f32>,
        matrix: Option<Box<[f32; 16]>>,
        translation: [f32; 3],
        rotation: Option<[f32; 4]>,
        scale: Option<[f32; 3]>,
        extensions: Option<Box<NodeExtensions>>,
        extras: Option<Box<RawValue>>,
    }

    NodeExtensions {
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Option<Instancing>,
        #[serde(rename = "MSFT_lod")] lod: Option<Lod>,
        #[serde(rename = "KHR_lights_punctual")] light: Option<NodeLight>,
        #[serde(rename = "KHR_node_visibility")] visibility: Option<NodeVisibility>,
    }

    Instancing {
        #[serde(with = "lenient_integer")] attributes: BTreeMap<String, usize>,
    }

    #[serde(default)]
    Lod {
        #[serde(with = "lenient_integer")] ids: List<usize>,
    }

    Mesh {
        primitives: List<Primitive>,
        #[serde(default)] weights: List<f32>,
    }

    Primitive {
        attributes: Attributes,
        #[serde(default, with = "lenient_integer")] indices: Option<usize>,
        #[serde(default, with = "lenient_integer")] material: Option<usize>,
        #[serde(default, with = "lenient_integer")] mode: Option<u32>,
        #[serde(default)] targets: List<MorphTarget>,
        extensions: Option<Box<PrimitiveExtensions>>,
    }

    PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco>,
        #[serde(rename = "KHR_materials_variants", default)] variants: VariantMappings,
    }

    /// `KHR_draco_mesh_compression`. Its `attributes` hold Draco attribute ids instead of accessor indices.
    #[derive(PartialEq, Eq, Hash)]
    Draco {
        #[serde(with = "lenient_integer")] buffer_view: usize,
        attributes: Attributes,
    }

    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    MorphTarget {
        #[serde(rename = "POSITION", default, with = "lenient_integer")] position: Option<usize>,
        #[serde(rename = "NORMAL", default, with = "lenient_integer")] normal: Option<usize>,
        #[serde(rename = "TANGENT", default, with = "lenient_integer")] tangent: Option<usize>,
    }

    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    Attributes {
        #[serde(rename = "POSITION", default, with = "lenient_integer")] position: Option<usize>,
        #[serde(rename = "NORMAL", default, with = "lenient_integer")] normal: Option<usize>,
        #[serde(rename = "TANGENT", default, with = "lenient_integer")] tangent: Option<usize>,
        #[serde(rename = "TEXCOORD_0", default, with = "lenient_integer")] uv0: Option<usize>,
        #[serde(rename = "TEXCOORD_1", default, with = "lenient_integer")] uv1: Option<usize>,
        #[serde(rename = "COLOR_0", default, with = "lenient_integer")] color: Option<usize>,
        #[serde(rename = "JOINTS_0", default, with = "lenient_integer")] joints0: Option<usize>,
        #[serde(rename = "WEIGHTS_0", default, with = "lenient_integer")] weights0: Option<usize>,
        #[serde(rename = "JOINTS_1", default, with = "lenient_integer")] joints1: Option<usize>,
        #[serde(rename = "WEIGHTS_1", default, with = "lenient_integer")] weights1: Option<usize>,
        #[serde(rename = "JOINTS_2", default, with = "lenient_integer")] joints2: Option<usize>,
        #[serde(rename = "WEIGHTS_2", default, with = "lenient_integer")] weights2: Option<usize>,
        #[serde(rename = "JOINTS_3", default, with = "lenient_integer")] joints3: Option<usize>,
        #[serde(rename = "WEIGHTS_3", default, with = "lenient_integer")] weights3: Option<usize>,
    }

    Accessor {
        #[serde(default, with = "lenient_integer")] buffer_view: Option<usize>,
        #[serde(default, with = "lenient_integer")] byte_offset: u64,
        #[serde(with = "lenient_integer")] component_type: u32,
        #[serde(default)] normalized: bool,
        #[serde(with = "lenient_integer")] count: u64,
        r#type: String,
        sparse: Option<Box<Sparse>>,
    }

    Sparse {
        #[serde(with = "lenient_integer")] count: u64,
        indices: SparseData,
        values: SparseData,
    }

    SparseData {
        #[serde(with = "lenient_integer")] buffer_view: usize,
        #[serde(default, with = "lenient_integer")] byte_offset: u64,
        #[serde(default, with = "lenient_integer")] component_type: u32,
    }

    BufferView {
        #[serde(with = "lenient_integer")] buffer: usize,
        #[serde(default, with = "lenient_integer")] byte_offset: u64,
        #[serde(with = "lenient_integer")] byte_length: u64,
        #[serde(default, with = "lenient_integer")] byte_stride: u64,
        extensions: Option<Box<BufferViewExtensions>>,
    }

    BufferViewExtensions {
        #[serde(rename = "KHR_meshopt_compression")] khr: Option<Meshopt>,
        #[serde(rename = "EXT_meshopt_compression")] ext: Option<Meshopt>,
    }

    #[cfg_attr(not(feature = "meshopt"), expect(dead_code))]
    Meshopt {
        #[serde(with = "lenient_integer")] buffer: usize,
        #[serde(default, with = "lenient_integer")] byte_offset: u64,
        #[serde(with = "lenient_integer")] byte_length: u64,
        #[serde(with = "lenient_integer")] byte_stride: usize,
        #[serde(with = "lenient_integer")] count: usize,
        mode: String,
        filter: Option<String>,
    }

    Buffer {
        uri: Option<String>,
        #[serde(with = "lenient_integer")] byte_length: u64,
    }

    #[serde(default)]
    Material {
        pbr_metallic_roughness: PbrMetallicRoughness,
        normal_texture: Option<Box<TextureInfo>>,
        occlusion_texture: Option<Box<TextureInfo>>,
        emissive_texture: Option<Box<TextureInfo>>,
        emissive_factor: [f32; 3],
        alpha_mode: Option<String>,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }

    PbrMetallicRoughness {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<Box<TextureInfo>>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<Box<TextureInfo>>,
    }

    MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_emissive_strength")] emissive: Option<EmissiveStrength>,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")] specular_glossiness: Option<Box<SpecularGlossiness>>,
        #[serde(rename = "KHR_materials_transmission")] transmission: Option<Box<Transmission>>,
        #[serde(rename = "KHR_materials_volume")] volume: Option<Box<Volume>>,
    }

    EmissiveStrength {
        emissive_strength: Option<f32>,
    }

    TextureInfo {
        #[serde(with = "lenient_integer")] index: usize,
        #[serde(default, with = "lenient_integer")] tex_coord: u32,
        scale: Option<f32>,
        strength: Option<f32>,
        #[serde(default)] extensions: TextureInfoExtensions,
    }

    TextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform", default)] transform: TextureTransform,
    }

    #[serde(default)]
    TextureTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        #[serde(default, with = "lenient_integer")] tex_coord: Option<u32>,
    }

    Texture {
        #[serde(default, with = "lenient_integer")] sampler: Option<usize>,
        #[serde(default, with = "lenient_integer")] source: Option<usize>,
        #[serde(default)] extensions: TextureExtensions,
    }

    #[serde(default)]
    TextureExtensions {
        #[serde(rename = "KHR_texture_basisu")] ktx2: ExtensionSource,
        #[serde(rename = "EXT_texture_webp")] webp: ExtensionSource,
    }

    ExtensionSource {
        #[serde(default, with = "lenient_integer")] source: Option<usize>,
    }

    Sampler {
        #[serde(default, with = "lenient_integer")] mag_filter: Option<u32>,
        #[serde(default, with = "lenient_integer")] min_filter: Option<u32>,
        #[serde(default, with = "lenient_integer")] wrap_s: Option<u32>,
        #[serde(default, with = "lenient_integer")] wrap_t: Option<u32>,
    }

    Image {
        name: Option<String>,
        uri: Option<String>,
        #[serde(default, with = "lenient_integer")] buffer_view: Option<usize>,
    }
}

impl Root {
    /// Returns the first primitive of the mesh of `node`, if both exist.
    fn find_first_primitive(&self, node: &Node) -> Option<&Primitive> {
        self.meshes.get(node.mesh?)?.primitives.first()
    }

    /// Returns the index of the skin of `node`. A skin on a mesh without `JOINTS_0` is ignored.
    pub fn find_skin_index(&self, node: &Node) -> Option<usize> {
        let has_joints = self.find_first_primitive(node)?.attributes.joints0.is_some();
        node.skin.filter(|_| has_joints)
    }

    /// Returns the morph target count of the mesh of `node`, which glTF requires to be equal for all its primitives.
    pub fn count_morph_targets(&self, node: &Node) -> usize {
        self.find_first_primitive(node).map_or(0, |primitive| primitive.targets.len())
    }
}

impl Node {
    /// Returns the index of the node's `KHR_lights_punctual` light.
    pub fn light_index(&self) -> Option<usize> {
        Some(self.extensions.as_ref()?.light.as_ref()?.light)
    }

    /// Returns the node's own `KHR_node_visibility` value, regardless of its ancestors.
    pub fn is_visible(&self) -> bool {
        self.extensions.as_ref().and_then(|extensions| extensions.visibility.as_ref()?.visible).unwrap_or(true)
    }

    /// Returns the `MSFT_lod` node indices of the lower levels, if the node has that extension.
    pub fn lod_ids(&self) -> Option<&[usize]> {
        Some(&self.extensions.as_ref()?.lod.as_ref()?.ids)
    }
}

impl Primitive {
    pub fn draco(&self) -> Option<&Draco> {
        self.extensions.as_ref()?.draco.as_ref()
    }

    pub fn variant_mappings(&self) -> &[VariantMapping] {
        self.extensions.as_ref().map_or(&[], |extensions| &extensions.variants.mappings)
    }

    /// Returns the index of the primitive's own material, and of those that variants assign to it.
    pub fn material_indices(&self) -> impl Iterator<Item = usize> {
        self.material.into_iter().chain(self.variant_mappings().iter().map(|mapping| mapping.material))
    }
}

impl Attributes {
    /// Returns the `JOINTS_n` and `WEIGHTS_n` attributes for each `n` from 0 to 3.
    pub fn influence_sets(&self) -> [[Option<usize>; 2]; 4] {
        [
            [self.joints0, self.weights0],
            [self.joints1, self.weights1],
            [self.joints2, self.weights2],
            [self.joints3, self.weights3],
        ]
    }

    /// Returns every supported attribute, present or not, in a fixed order.
    fn slots(&self) -> impl Iterator<Item = Option<usize>> {
        let surface_attributes = [self.position, self.normal, self.tangent, self.uv0, self.uv1, self.color];
        surface_attributes.into_iter().chain(self.influence_sets().into_iter().flatten())
    }
}

impl Draco {
    /// Returns the accessor index and the Draco attribute id of each compressed attribute of a primitive.
    pub fn match_accessors(&self, primitive_attributes: &Attributes) -> impl Iterator<Item = (usize, usize)> {
        let slots = primitive_attributes.slots().zip(self.attributes.slots());
        slots.filter_map(|(accessor_index, attribute_id)| accessor_index.zip(attribute_id))
    }
}

impl BufferView {
    /// Returns the meshopt extension, preferring the `KHR` version to the `EXT` version.
    pub fn meshopt(&self) -> Option<&Meshopt> {
        let extensions = self.extensions.as_ref()?;
        extensions.khr.as_ref().or(extensions.ext.as_ref())
    }
}

impl Material {
    /// Returns the texture references in the order of [`throng::Material::maps`]. Those of the metallic-roughness
    /// model are omitted if they are only the fallback for a specular-glossiness material.
    pub fn maps(&self) -> [Option<&TextureInfo>; throng::Material::MAP_COUNT] {
        let PbrMetallicRoughness { base_color_texture, metallic_roughness_texture, .. } = &self.pbr_metallic_roughness;
        let Self { normal_texture, occlusion_texture, emissive_texture, .. } = self;
        let mut maps =
            [base_color_texture, metallic_roughness_texture, normal_texture, occlusion_texture, emissive_texture]
                .map(Option::as_deref);
        if self.extensions.specular_glossiness.is_some() {
            maps[..2].fill(None);
        }
        maps
    }

    /// Returns all texture references that are read, including those of extensions.
    pub fn textures(&self) -> impl Iterator<Item = &TextureInfo> {
        let mut textures = self.maps().to_vec();
        if let Some(extension) = &self.extensions.specular_glossiness {
            textures.extend([extension.diffuse_texture.as_ref(), extension.specular_glossiness_texture.as_ref()]);
        }
        if let Some(extension) = &self.extensions.transmission {
            textures.push(extension.transmission_texture.as_ref());
        }
        textures.into_iter().flatten()
    }
}

impl Texture {
    /// Returns the image indices in order of preference: KTX2, WebP, then the fallback. Formats that this build cannot
    /// decode come last, so that their warning names the missing feature if no other image can be read.
    pub fn image_indices(&self) -> impl Iterator<Item = usize> {
        let TextureExtensions { ktx2, webp } = &self.extensions;
        let mut candidates =
            [(ktx2.source, cfg!(feature = "ktx2")), (webp.source, cfg!(feature = "webp")), (self.source, true)];
        candidates.sort_by_key(|&(_, can_decode)| !can_decode);
        candidates.into_iter().filter_map(|(image_index, _)| image_index)
    }
}
