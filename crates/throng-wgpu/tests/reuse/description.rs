//! The contents of a scene as plain data without handles, and random values for them.

use fastrand::Rng;
use std::array::from_fn;
use throng::glam::{Affine3, Quat, Vec2, Vec3, vec3};
use throng::*;

pub const TEXTURE_COUNT: usize = 2;
pub const MATERIAL_COUNT: usize = 7;
pub const MESH_COUNT: usize = 5;
pub const PROPERTY_SET_COUNT: usize = 2;
pub const RIG_COUNT: usize = 2;
pub const LIGHT_COUNT: usize = 2;
pub const MARKER_COUNT: usize = 8;

/// The materials below this index are lit, and have the texture with the same index.
const TEXTURED_MATERIAL_COUNT: usize = TEXTURE_COUNT;
pub const SHADER_MATERIAL_INDEX: usize = 2;
const BLENDED_MATERIAL_INDEX: usize = 3;
pub const FIRST_DECAL_MATERIAL_INDEX: usize = 4;

/// Mesh 0 is the decals' quad. The meshes from this index on have joint influences and one morph target.
const FIRST_DEFORMABLE_MESH_INDEX: usize = 3;

pub const JOINT_NAMES: [&str; 2] = ["root", "tip"];

/// The z coordinate of the wall that receives the shadows and the decals.
pub const WALL_Z: f32 = -2.0;

/// The skeleton of one skinned object. It is paused in its rig's clip.
#[derive(Clone, Copy)]
pub struct SkeletonDescription {
    pub rig_index: usize,
    pub clip_time: f32,
}

#[derive(Clone, Copy)]
pub struct ObjectDescription {
    pub mesh_index: usize,
    pub material_index: usize,
    pub property_set_index: Option<usize>,
    /// The `base_color` property, or `None` for the default of the property set.
    pub tint: Option<Color>,
    pub transform: Affine3,
    pub skeleton: Option<SkeletonDescription>,
    pub morph_weight: Option<f32>,
}

#[derive(Clone)]
pub struct SceneDescription {
    pub textures: [Texture; TEXTURE_COUNT],
    /// The distance by which the custom shader displaces vertices along the y axis.
    pub shader_displacement: f32,
    pub material_colors: [Color; MATERIAL_COUNT],
    pub meshes: [Mesh; MESH_COUNT],
    pub property_sets: [PropertySet; PROPERTY_SET_COUNT],
    pub rigs: [Rig; RIG_COUNT],
    /// The clip of each rig.
    pub clips: [Clip; RIG_COUNT],
    pub lights: [Light; LIGHT_COUNT],
    /// The transforms of permanent cubes whose rows are far apart, so that moving all of them takes a sparse upload.
    pub marker_transforms: [Affine3; MARKER_COUNT],
    /// The objects, oldest first.
    pub objects: Vec<ObjectDescription>,
    pub camera: Camera,
    pub shadows: Shadows,
    pub batching: Batching,
}

impl SceneDescription {
    pub fn generate(rng: &mut Rng) -> Self {
        Self {
            textures: from_fn(|_| generate_texture(rng)),
            shader_displacement: rng.f32(),
            material_colors: from_fn(|_| generate_color(rng)),
            meshes: from_fn(|mesh_index| generate_mesh(rng, mesh_index)),
            property_sets: from_fn(|_| generate_property_set(rng)),
            rigs: from_fn(|_| generate_rig(rng)),
            clips: from_fn(|_| generate_clip(rng)),
            lights: from_fn(|_| generate_light(rng)),
            marker_transforms: from_fn(|_| generate_transform(rng)),
            objects: (0..24).map(|_| generate_object(rng)).collect(),
            camera: generate_camera(rng),
            shadows: generate_shadows(rng),
            batching: Batching::Merging,
        }
    }

    pub fn build_material(&self, material_index: usize, textures: &[TextureId], shader: ShaderId) -> Material {
        let color = self.material_colors[material_index];
        match material_index {
            0..TEXTURED_MATERIAL_COUNT => Material::lit(color).textured(textures[material_index]),
            SHADER_MATERIAL_INDEX => Material::unlit(color).shader(shader),
            BLENDED_MATERIAL_INDEX => Material::unlit(color.with_alpha(0.5)).blend(Blend::Alpha),
            _ => {
                let mut material = Material::unlit(color);
                material.state.decal = true;
                material
            }
        }
    }

    pub fn compile_shader(&self) -> Result<Shader, throng_wgpu::Error> {
        let displacement = self.shader_displacement;
        let source = format!("fn displace(v: Vertex) -> vec3f {{ return vec3f(0.0, {displacement:?}, 0.0); }}");
        Ok(throng_wgpu::compile("displace.wgsl", &source)?.bounds_margin(1.0))
    }
}

/// Returns a point whose coordinates are between -1 and 1.
pub fn generate_point(rng: &mut Rng) -> Vec3 {
    vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

pub fn generate_color(rng: &mut Rng) -> Color {
    Color::srgb(rng.u32(..1 << 24) | 0x404040)
}

pub fn generate_transform(rng: &mut Rng) -> Affine3 {
    let rotation = Quat::from_scaled_axis(generate_point(rng));
    Affine3::from_rotation_translation(rotation, generate_point(rng) * vec3(4.0, 4.0, 1.0))
}

pub fn generate_texture(rng: &mut Rng) -> Texture {
    let size = 2 << rng.u32(..2);
    let pixels = (0..size * size).flat_map(|_| generate_pixel(rng)).collect();
    Texture::new(size, size, ColorSpace::Srgb, pixels)
}

pub fn generate_pixel(rng: &mut Rng) -> [u8; 4] {
    [rng.u8(..), rng.u8(..), rng.u8(..), u8::MAX]
}

pub fn generate_mesh(rng: &mut Rng, mesh_index: usize) -> Mesh {
    let size = 0.7 + 0.6 * rng.f32();
    if mesh_index == 0 {
        return Mesh::quad(Vec2::splat(2.5 * size));
    }

    let mut mesh = if rng.bool() { Mesh::cube(size) } else { Mesh::sphere(0.6 * size, rng.u32(4..8)) };
    if mesh_index >= FIRST_DEFORMABLE_MESH_INDEX {
        let positions = &mesh.vertices.positions;
        let scale = generate_point(rng) * 0.6;
        let deltas = positions.iter().map(|&position| position * scale).collect();
        mesh.targets = vec![MorphTarget { positions: deltas, ..MorphTarget::default() }];
        mesh.vertices.influences =
            positions.iter().map(|position| Influences::new([(u16::from(position.y > 0.0), 1.0)])).collect();
    }
    mesh
}

pub fn generate_property_set(rng: &mut Rng) -> PropertySet {
    PropertySet::new("tinted").with("base_color", generate_color(rng))
}

pub fn generate_rig(rng: &mut Rng) -> Rig {
    let root = Joint::new(JOINT_NAMES[0], None, Transform::at(generate_point(rng) * 0.7));
    let tip = Joint::new(JOINT_NAMES[1], Some(0), Transform::at(Vec3::Y * 0.5 * rng.f32()));
    Rig { joints: vec![root, tip] }
}

pub fn generate_clip(rng: &mut Rng) -> Clip {
    let rotations: [Quat; 2] = from_fn(|_| Quat::from_scaled_axis(generate_point(rng)));
    let track = Track::linear(JOINT_NAMES[rng.usize(..2)], vec![0.0, 1.0], Keys::Rotations(rotations.into()));
    Clip { tracks: vec![track], ..Clip::default() }
}

pub fn generate_light(rng: &mut Rng) -> Light {
    Light::point(generate_point(rng) * 3.0 + Vec3::Z * 2.0, generate_color(rng), 8.0, 12.0)
}

pub fn generate_camera(rng: &mut Rng) -> Camera {
    Camera::perspective(1.0, 1.0).look_at(generate_point(rng) + Vec3::Z * 8.0, generate_point(rng) * 2.0)
}

pub fn generate_shadows(rng: &mut Rng) -> Shadows {
    Shadows { cascades: rng.u32(1..3), size: 64 << rng.u32(..2), distance: 20.0 }
}

/// Returns a decal, a rigid object or a deformable object. Each kind has few materials, which limits the number of
/// pipelines and thus the duration of the tests.
pub fn generate_object(rng: &mut Rng) -> ObjectDescription {
    let mut object = ObjectDescription {
        mesh_index: rng.usize(1..FIRST_DEFORMABLE_MESH_INDEX),
        material_index: rng.usize(..TEXTURED_MATERIAL_COUNT),
        property_set_index: Some(rng.usize(..PROPERTY_SET_COUNT)),
        tint: rng.bool().then(|| generate_color(rng)),
        transform: generate_transform(rng),
        skeleton: None,
        morph_weight: None,
    };
    match rng.u8(..8) {
        0..2 => {
            object.mesh_index = 0;
            object.material_index = rng.usize(FIRST_DECAL_MATERIAL_INDEX..MATERIAL_COUNT);
            object.transform = Affine3::from_translation((generate_point(rng) * 2.0).with_z(WALL_Z));
        }
        2..4 => {
            object.material_index = rng.usize(..FIRST_DECAL_MATERIAL_INDEX);
            object.property_set_index = None;
            object.tint = None;
        }
        4 => {}
        _ => {
            // A deformable mesh without a skeleton or weights reads its row of the deform offsets table too.
            object.mesh_index = rng.usize(FIRST_DEFORMABLE_MESH_INDEX..MESH_COUNT);
            let skeleton = SkeletonDescription { rig_index: rng.usize(..RIG_COUNT), clip_time: rng.f32() };
            object.skeleton = rng.bool().then_some(skeleton);
            object.morph_weight = (rng.u8(..3) == 0).then(|| rng.f32());
        }
    }
    object
}
