//! Adds the meshes of the avatars' parts to a scene, and creates the objects that bind them to a skeleton.

use super::body::{self, SkinnedPart};
use super::head::{self, HAT_COMPATIBLE_HAIR_COUNT};
use super::material::SharedMaterial;
use super::rig::{self, CHEST, HEAD};
use super::skinning::build_skinned_mesh;
use crate::AvatarPart;
use crate::math::linear_rgb;
use crate::random::RngExt;
use fastrand::Rng;
use std::slice;
use throng::glam::{Vec3, vec2};
use throng::{Blob, Error, Mesh, MeshId, Object, ObjectId, Rig, Scene, Skin};

// The palettes are in sRGB.
const SKIN_COLORS: &[u32] = &[0xffd9c0, 0xf9c6a0, 0xeeb184, 0xd6955f, 0xb0714a, 0x8c583c];
const HAIR_COLORS: &[u32] =
    &[0x38282c, 0x38282c, 0x4c2c22, 0xb83c30, 0xf07828, 0xf6c85c, 0xff8fb8, 0x58c8d0, 0x9a7ce0, 0xe8e4ec];
const BRIGHT_COLORS: &[u32] = &[0xff5a5a, 0xff9238, 0xffcf30, 0x52cc7a, 0x22bfc4, 0x4496f5, 0x9a70ee, 0xff7ab4];
const PALE_COLORS: &[u32] = &[0xffffff, 0xffffff, 0xfff0c0, 0xffe0ea];
const DARK_COLORS: &[u32] = &[0x3558a8, 0x4a80c8, 0x3a3860, 0x1f8a84, 0x8c3058, 0x5c4098, 0xf4e8d0];
const WHITE_ONLY: &[u32] = &[0xffffff];

/// The slot whose parts take their morph weights from the head joint.
const FACE_SLOT: &str = "Face";
/// The names of the parts that `body::build_body_parts` returns, in the same order.
const BODY_PART_NAMES: [&str; 17] = [
    "Head",
    "Neck",
    "Chest",
    "Abdomen",
    "Hips",
    "Left upper arm",
    "Left forearm",
    "Left hand",
    "Left thigh",
    "Left shin",
    "Left foot",
    "Right upper arm",
    "Right forearm",
    "Right hand",
    "Right thigh",
    "Right shin",
    "Right foot",
];

/// A mesh, and how it is bound to a skeleton.
enum PartAsset {
    Skinned {
        mesh: MeshId,
        skin: Skin,
    },
    /// The mesh is rigidly attached to a joint, whose position in the mesh's space is `joint_position`.
    Attached {
        mesh: MeshId,
        joint_index: usize,
        joint_position: Vec3,
    },
}

impl PartAsset {
    fn add_skinned(scene: &mut Scene, rig: &Rig, part: SkinnedPart) -> Result<Self, Error> {
        let (mesh, skin) = build_skinned_mesh(rig, part)?;
        Ok(Self::Skinned { mesh: scene.add_mesh(mesh)?, skin })
    }

    fn add_attached(scene: &mut Scene, rig: &Rig, mesh: impl Into<Mesh>, joint_index: usize) -> Result<Self, Error> {
        let joint_position = rig::rest_position(&rig.joints, joint_index);
        Ok(Self::Attached { mesh: scene.add_mesh(mesh.into())?, joint_index, joint_position })
    }
}

fn add_skinned_parts(scene: &mut Scene, rig: &Rig, parts: Vec<SkinnedPart>) -> Result<Vec<PartAsset>, Error> {
    parts.into_iter().map(|part| PartAsset::add_skinned(scene, rig, part)).collect()
}

fn add_head_attachments(scene: &mut Scene, rig: &Rig, meshes: Vec<impl Into<Mesh>>) -> Result<Vec<PartAsset>, Error> {
    meshes.into_iter().map(|mesh| PartAsset::add_attached(scene, rig, mesh, HEAD)).collect()
}

/// All parts that the avatars share.
pub struct AvatarAssets {
    material: SharedMaterial,
    body_parts: Vec<PartAsset>,
    faces: Vec<PartAsset>,
    hairstyles: Vec<PartAsset>,
    hats: Vec<PartAsset>,
    tops: Vec<PartAsset>,
    /// The trim of each top, in the order of `tops`.
    trims: Vec<PartAsset>,
    bottoms: Vec<PartAsset>,
    shoes: PartAsset,
    socks_and_soles: PartAsset,
    glasses: PartAsset,
    backpack: PartAsset,
}

impl AvatarAssets {
    /// Builds all meshes, and adds them to `scene`.
    pub fn new(scene: &mut Scene, rig: &Rig, material: SharedMaterial) -> Result<Self, Error> {
        let body_parts = add_skinned_parts(scene, rig, body::build_body_parts())?;
        let mut tops = Vec::new();
        let mut trims = Vec::new();
        for [top, trim] in body::build_tops() {
            tops.push(PartAsset::add_skinned(scene, rig, top)?);
            trims.push(PartAsset::add_skinned(scene, rig, trim)?);
        }

        let [shoes, socks_and_soles] = body::build_shoes();
        let faces =
            vec![head::build_face(vec2(0.025, 0.035), 0.012, 0.046), head::build_face(vec2(0.028, 0.03), 0.0, 0.038)];
        Ok(Self {
            material,
            body_parts,
            tops,
            trims,
            bottoms: add_skinned_parts(scene, rig, body::build_bottoms())?,
            shoes: PartAsset::add_skinned(scene, rig, shoes)?,
            socks_and_soles: PartAsset::add_skinned(scene, rig, socks_and_soles)?,
            glasses: PartAsset::add_attached(scene, rig, head::build_glasses(), HEAD)?,
            backpack: PartAsset::add_attached(scene, rig, body::build_backpack(), CHEST)?,
            faces: add_head_attachments(scene, rig, faces)?,
            hairstyles: add_head_attachments(scene, rig, head::build_hairstyles())?,
            hats: add_head_attachments(scene, rig, head::build_hats())?,
        })
    }

    /// Returns an object that binds `asset` to `skeleton`. `tint` is in linear RGB.
    fn create_object(&self, skeleton: ObjectId, asset: &PartAsset, tint: Vec3) -> Object {
        match *asset {
            PartAsset::Skinned { mesh, ref skin } => self.material.create_object(mesh, tint).skinned(skeleton, skin),
            PartAsset::Attached { mesh, joint_index, joint_position } => {
                self.material.create_object(mesh, tint).attached(skeleton, joint_index).at(-joint_position)
            }
        }
    }

    /// Returns all parts with their display names and default colors. Each body part has a separate slot.
    pub fn list_parts(&self) -> Vec<AvatarPart> {
        let mut parts = Vec::new();
        let mut add_slot = |slot: &'static str, assets: &[PartAsset], names: &[&'static str], palette: &[u32]| {
            let skeleton = ObjectId::default();
            for (index, (asset, &name)) in assets.iter().zip(names).enumerate() {
                let mut object = self.create_object(skeleton, asset, linear_rgb(palette[index % palette.len()]));
                if slot == FACE_SLOT {
                    object = object.weights_from(skeleton, HEAD);
                }
                parts.push(AvatarPart { slot, name, object });
            }
        };

        let hair_names = ["Swept hair", "Bob", "Pigtails", "Buns", "Topknot", "Curls", "Quiff"];
        add_slot("Hair", &self.hairstyles, &hair_names, HAIR_COLORS);
        add_slot("Hat", &self.hats, &["Bobble hat", "Sun hat", "Cap", "Cat's ears"], BRIGHT_COLORS);
        add_slot(FACE_SLOT, &self.faces, &["Wide eyes", "Round eyes"], WHITE_ONLY);
        add_slot("Glasses", slice::from_ref(&self.glasses), &["Glasses"], DARK_COLORS);
        add_slot("Top", &self.tops, &["T-shirt", "Jumper", "Hoodie", "Blouse"], BRIGHT_COLORS);
        add_slot("Trim", &self.trims, &["T-shirt trim", "Jumper trim", "Hoodie trim", "Blouse trim"], PALE_COLORS);
        add_slot("Bottom", &self.bottoms, &["Trousers", "Shorts", "Skirt"], DARK_COLORS);
        add_slot("Shoes", slice::from_ref(&self.shoes), &["Shoes"], BRIGHT_COLORS);
        add_slot("Socks", slice::from_ref(&self.socks_and_soles), &["Socks and soles"], PALE_COLORS);
        add_slot("Backpack", slice::from_ref(&self.backpack), &["Backpack"], BRIGHT_COLORS);
        for (asset, name) in self.body_parts.iter().zip(BODY_PART_NAMES) {
            add_slot(name, slice::from_ref(asset), &[name], SKIN_COLORS);
        }
        parts
    }

    /// Returns the objects of the 17 body parts of `skeleton`, with a random skin color.
    pub fn create_body(&self, skeleton: ObjectId, rng: &mut Rng) -> Vec<Object> {
        let skin_color = rng.choose_color(SKIN_COLORS);
        self.body_parts.iter().map(|asset| self.create_object(skeleton, asset, skin_color)).collect()
    }

    /// Returns the other objects of `skeleton`: random hair, clothes, accessories and face, and a blob shadow.
    pub fn create_outfit(&self, skeleton: ObjectId, rng: &mut Rng) -> Vec<Object> {
        let top_index = rng.u32(0..self.tops.len() as u32) as usize;
        let has_hat = rng.sample_bool(0.3);
        let hair =
            rng.choose_ref(if has_hat { &self.hairstyles[..HAT_COMPATIBLE_HAIR_COUNT] } else { &self.hairstyles });
        let mut outfit = vec![
            (hair, HAIR_COLORS),
            (&self.tops[top_index], BRIGHT_COLORS),
            (&self.trims[top_index], PALE_COLORS),
            (rng.choose_ref(&self.bottoms), DARK_COLORS),
            (&self.shoes, BRIGHT_COLORS),
            (&self.socks_and_soles, WHITE_ONLY),
        ];

        let hat = rng.choose_ref(&self.hats);
        if has_hat {
            outfit.push((hat, BRIGHT_COLORS));
        }
        if rng.sample_bool(0.22) {
            outfit.push((&self.glasses, DARK_COLORS));
        }
        if rng.sample_bool(0.3) {
            outfit.push((&self.backpack, BRIGHT_COLORS));
        }
        let face = rng.choose_ref(&self.faces);

        let mut objects = Vec::new();
        for (asset, palette) in outfit {
            objects.push(self.create_object(skeleton, asset, rng.choose_color(palette)));
        }
        objects.push(self.create_object(skeleton, face, Vec3::ONE).weights_from(skeleton, HEAD));
        // With the exact ground, the disc lies below the shoes and does not darken them.
        let blob = Blob { fade_height: 0.5, ground: Some((Vec3::ZERO, Vec3::Y)), ..Blob::new(0.46) };
        objects.push(Object::blob(blob).parent(skeleton));
        objects
    }
}
