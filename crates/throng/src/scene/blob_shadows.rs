//! The scene's methods for blob shadows. All blobs share one mesh and material, so that they can share one draw.

use super::{Blob, Object, Scene};
use crate::assets::{Blend, Color, ColorSpace, Map, Material, Mesh, PropertySet, Sampler, Shape, Texture, Wrap};
use crate::batch::{ObjectId, PropertySetId};
use crate::error::Error;
use glam::{Vec2, Vec3, vec2};

/// The per-instance property whose alpha is a blob's opacity.
pub(super) const BLOB_COLOR_PROPERTY: &str = "base_color";
/// The width and height of the falloff texture, in texels.
const TEXTURE_SIZE: u32 = 64;

/// The assets that all blob shadows of a scene share.
#[derive(Clone)]
pub(super) struct BlobAssets {
    shape: Shape,
    property_set: PropertySetId,
}

impl Scene {
    /// Sets the ground plane below a blob shadow, from a world-space `point` on it and its upward `normal`.
    ///
    /// # Errors
    ///
    /// - [`Error::InvalidHandle`] if the object is not in the scene.
    /// - [`Error::NotBlob`] if it is not a blob shadow.
    /// - [`Error::InvalidParameter`] if `point` is not finite, or if `normal` does not point upward.
    #[doc(alias = "set_blob_ground")]
    pub fn set_ground(&mut self, blob: ObjectId, point: Vec3, normal: Vec3) -> Result<(), Error> {
        let node_id = self.object_slots(blob)?.node.ok_or(Error::NotBlob)?;
        let old_blob = *self.hierarchy[node_id].blob().ok_or(Error::NotBlob)?;
        let new_blob = Blob { ground: Some((point, normal)), ..old_blob };
        new_blob.validate()?;

        self.hierarchy[node_id].animation_state_mut().binding.blob = Some(new_blob);
        if new_blob != old_blob {
            self.hierarchy.invalidate_transform(node_id);
            self.data.revisions.invalidate_visibility();
        }
        Ok(())
    }

    /// Gives `object` the shape and the property set that all blob shadows share. They are created if they do not
    /// exist, or if the application has removed one of them.
    pub(super) fn assign_blob_assets(&mut self, object: &mut Object) -> Result<(), Error> {
        let assets = match &self.blob_assets {
            Some(assets) if self.contains_blob_assets(assets) => assets.clone(),
            _ => self.create_blob_assets()?,
        };
        object.shape = assets.shape.clone();
        object.properties = Some(assets.property_set);
        object.cast_shadows = false;
        self.blob_assets = Some(assets);
        Ok(())
    }

    fn contains_blob_assets(&self, assets: &BlobAssets) -> bool {
        self.property_set(assets.property_set).is_ok()
            && assets.shape.parts().all(|part| self.mesh(part.mesh).is_ok() && self.material(part.material).is_ok())
    }

    fn create_blob_assets(&mut self) -> Result<BlobAssets, Error> {
        let texture = self.add_texture(create_falloff_texture())?;
        let sampler = Sampler { wrap: [Wrap::Clamp; 2], ..Sampler::default() };
        let mut material =
            Material::unlit(Color::WHITE).textured(Map { sampler, ..texture.into() }).blend(Blend::Multiply);
        material.state.decal = true;

        // The quad spans -1 to 1, so the scale of its transform is the blob's radius.
        let mesh = self.add_mesh(Mesh::quad(Vec2::splat(2.0)))?;
        let material = self.add_material(material)?;
        let property_set = self.add_property_set(PropertySet::new("blob").with(BLOB_COLOR_PROPERTY, Color::WHITE))?;
        Ok(BlobAssets { shape: Shape::new(mesh, material), property_set })
    }
}

/// Creates a black texture whose alpha is `(1 - r²)²`, where `r` is 0 at the center and 1 at the edges.
fn create_falloff_texture() -> Texture {
    let mut pixels = Vec::with_capacity((4 * TEXTURE_SIZE * TEXTURE_SIZE) as usize);
    for y in 0..TEXTURE_SIZE {
        for x in 0..TEXTURE_SIZE {
            let offset = vec2(x as f32, y as f32) * 2.0 / (TEXTURE_SIZE - 1) as f32 - 1.0;
            let alpha = (1.0 - offset.length_squared()).max(0.0).powi(2);
            pixels.extend([0, 0, 0, (alpha * 255.0).round() as u8]);
        }
    }
    Texture::new(TEXTURE_SIZE, TEXTURE_SIZE, ColorSpace::Linear, pixels)
}
