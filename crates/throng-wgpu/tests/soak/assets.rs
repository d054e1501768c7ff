//! The meshes, materials and animation assets of the soak test's scene.

use crate::harness::*;

pub const MESH_COUNT: usize = 6;
pub const MATERIAL_COUNT: usize = 4;
pub const AVATAR_PART_COUNT: usize = 4;

// The indices of materials. The remaining material has a custom shader.
pub const LIT_MATERIAL_INDEX: usize = 0;
pub const TEXTURED_MATERIAL_INDEX: usize = 1;
const TRANSPARENT_MATERIAL_INDEX: usize = 2;

/// The rig is a chain of these joints, from the root to the leaf.
const JOINT_NAMES: [&str; 3] = ["hips", "chest", "head"];
pub const HEAD_JOINT_INDEX: usize = 2;

/// The parameters of the assets that random edits change. They are sufficient to recreate the assets in another scene.
#[derive(Clone, Default)]
pub struct AssetParameters {
    /// For each mesh, 0 selects a cube, and higher values select spheres with more segments.
    pub mesh_detail_levels: [u32; MESH_COUNT],
    /// For each material, the argument of [`indexed_color`].
    pub color_indices: [u32; MATERIAL_COUNT],
    /// The RGBA value of all four texels of the texture.
    pub texel: [u8; 4],
    /// The custom shader's displacement along +Y, in units of 1/256 m.
    pub displacement: u8,
}

impl AssetParameters {
    /// Creates one mesh. The last mesh has vertex colors, so merging it widens the vertex layout of its batch.
    pub fn create_mesh(&self, mesh_index: usize) -> Mesh {
        let mut mesh = match self.mesh_detail_levels[mesh_index] {
            0 => Mesh::cube(0.6 + 0.1 * mesh_index as f32),
            detail_level => Mesh::sphere(0.5, 3 + detail_level),
        };
        if mesh_index == MESH_COUNT - 1 {
            mesh.vertices.colors = (0..mesh.vertices.positions.len() as u32).map(indexed_color).collect();
        }
        mesh
    }

    pub fn create_texture(&self) -> Texture {
        Texture::new(2, 2, ColorSpace::Srgb, self.texel.repeat(4))
    }

    pub fn compile_shader(&self) -> TestResult<Shader> {
        let displacement = self.displacement;
        let source = format!("fn displace(v: Vertex) -> vec3f {{ return vec3f(0.0, {displacement}.0 / 256.0, 0.0); }}");
        Ok(throng_wgpu::compile("displace.wgsl", &source)?.bounds_margin(1.0))
    }

    pub fn create_material(&self, material_index: usize, texture: TextureId, shader: ShaderId) -> Material {
        let color = indexed_color(self.color_indices[material_index]);
        match material_index {
            LIT_MATERIAL_INDEX => Material::lit(color),
            TEXTURED_MATERIAL_INDEX => Material::unlit(color).textured(texture),
            TRANSPARENT_MATERIAL_INDEX => Material::unlit(color.with_alpha(0.5)).blend(Blend::Alpha),
            _ => Material::unlit(color).shader(shader),
        }
    }
}

/// The handles of the assets in one scene.
pub struct Assets {
    pub meshes: Vec<MeshId>,
    pub materials: Vec<MaterialId>,
    pub texture: TextureId,
    pub shader: ShaderId,
    pub tint_set: PropertySetId,
    pub rig: RigId,
    pub clips: Vec<ClipId>,
    pub skin: Skin,
    /// Skinned meshes that have one morph target each, and that use different joints.
    pub avatar_parts: Vec<Shape>,
}

impl Assets {
    /// Adds all assets to `scene`.
    pub fn new(scene: &mut Scene, parameters: &AssetParameters) -> TestResult<Self> {
        let texture = scene.add_texture(parameters.create_texture())?;
        let shader = scene.add_shader(parameters.compile_shader()?)?;
        let meshes =
            (0..MESH_COUNT).map(|index| scene.add_mesh(parameters.create_mesh(index))).collect::<Result<_, _>>()?;
        let materials = (0..MATERIAL_COUNT)
            .map(|index| scene.add_material(parameters.create_material(index, texture, shader)))
            .collect::<Result<_, _>>()?;

        let rig = scene.add_rig(create_rig())?;
        let mut clips = Vec::new();
        for joint_name in JOINT_NAMES {
            clips.push(scene.add_clip(rig, &create_swing_clip(joint_name))?);
        }
        let skin = Skin::new(JOINT_NAMES.map(|joint_name| (joint_name.into(), Affine3::IDENTITY)))?;

        let part_material = scene.add_material(Material::unlit(WHITE))?;
        let mut avatar_parts = Vec::new();
        for part_index in 0..AVATAR_PART_COUNT {
            avatar_parts.push(Shape::new(scene.add_mesh(create_avatar_part_mesh(part_index))?, part_material));
        }

        let tint_set = scene.add_property_set(create_tint_set(WHITE))?;
        Ok(Self { meshes, materials, texture, shader, tint_set, rig, clips, skin, avatar_parts })
    }
}

fn create_rig() -> Rig {
    let mut joints = Vec::new();
    for (joint_index, name) in JOINT_NAMES.into_iter().enumerate() {
        let parent_index = joint_index.checked_sub(1);
        joints.push(Joint::new(name, parent_index, Transform::at(Vec3::Y * 0.5)));
    }
    Rig { joints }
}

/// Creates a one-second clip that rotates one joint back and forth about Z.
fn create_swing_clip(joint_name: &str) -> Clip {
    let keys = Keys::Rotations([-0.7, 0.7, -0.7].map(Quat::from_rotation_z).into());
    Clip { tracks: vec![Track::linear(joint_name, vec![0.0, 0.5, 1.0], keys)], ..Clip::default() }
}

/// Creates a sphere that is skinned to one joint. Parts 2 and 3 have a second influence, from the head joint.
fn create_avatar_part_mesh(part_index: usize) -> Mesh {
    let mut mesh = Mesh::sphere(0.3 + 0.1 * part_index as f32, 5);
    let positions = &mesh.vertices.positions;

    let main_joint_index = (part_index % JOINT_NAMES.len()) as u16;
    for position in positions {
        let head_weight = position.y * (part_index / 2) as f32;
        mesh.vertices
            .influences
            .push(Influences::new([(main_joint_index, 1.0), (HEAD_JOINT_INDEX as u16, head_weight)]));
    }
    mesh.vertices.colors = vec![indexed_color(part_index as u32 + 1); positions.len()];
    mesh.targets = vec![MorphTarget { positions: positions.clone(), ..MorphTarget::default() }];
    mesh
}
