//! Reads `images`, and selects the image of each texture.

use super::json;
use super::reader::Reader;
use crate::error::{Error, ErrorKind};
use crate::images::Image;
use crate::shared::Shared;
use crate::source::ImageFile;
use std::{borrow::Cow, collections::BTreeSet};

impl Reader<'_> {
    /// Returns the most preferred image of `texture` that can be decoded. Each one that cannot gives a warning.
    pub fn read_texture_image(&self, texture: &json::Texture) -> Result<Option<Shared<Image>>, ErrorKind> {
        for image_index in texture.image_indices() {
            let image = self.cache.images.get_or_compute::<ErrorKind>(image_index, || {
                let mut images =
                    self.source.decode_images(vec![self.read_image_file(image_index)?]).map_err(|error| *error.kind)?;
                Ok(images.pop().flatten())
            })?;
            if image.is_some() {
                return Ok(image);
            }
        }
        Ok(None)
    }

    /// Decodes the images that the trees at `root_indices` use in one batch, so that they are decoded in parallel.
    /// Invalid references are skipped here, and reported when their material is read.
    pub fn prefetch_images(&self, root_indices: &[usize]) -> Result<(), Error> {
        if self.root.images.is_empty() {
            return Ok(());
        }

        let image_indices = self.collect_used_images(root_indices);
        let files = image_indices.iter().map_while(|&image_index| self.read_image_file(image_index).ok()).collect();
        for (image_index, image) in image_indices.into_iter().zip(self.source.decode_images(files)?) {
            self.cache.images.insert(image_index, image);
        }
        Ok(())
    }

    /// Returns the index of the preferred image of each texture that the trees at `root_indices` use.
    fn collect_used_images(&self, root_indices: &[usize]) -> BTreeSet<usize> {
        let root = self.root;
        let mut mesh_indices = BTreeSet::new();
        let mut stack = root_indices.to_vec();
        while let Some(node_index) = stack.pop() {
            mesh_indices.extend(root.nodes[node_index].mesh);
            stack.extend(root.nodes[node_index].children.iter());
        }

        let meshes = mesh_indices.into_iter().filter_map(|mesh_index: usize| root.meshes.get(mesh_index));
        let primitives = meshes.flat_map(|mesh| &*mesh.primitives);
        let material_indices: BTreeSet<usize> = primitives.flat_map(json::Primitive::material_indices).collect();
        let materials = material_indices.into_iter().filter_map(|material_index| root.materials.get(material_index));
        let textures = materials.flat_map(json::Material::textures).filter_map(|info| root.textures.get(info.index));
        textures.filter_map(|texture| texture.image_indices().next()).collect()
    }

    /// Reads the encoded bytes of an image. An invalid index or buffer view is an error, while an unreadable URI is
    /// stored in the result and becomes a warning.
    fn read_image_file(&self, image_index: usize) -> Result<ImageFile<'_>, ErrorKind> {
        let json = self.root.images.try_get("images", image_index)?;
        let bytes = match (&json.uri, json.buffer_view) {
            (_, Some(view_index)) => Ok(Cow::Borrowed(self.document.read_buffer_view(view_index)?.bytes)),
            (Some(uri), None) => self.source.read_uri(self.document.path, uri).map(Cow::Owned),
            (None, None) => Err(ErrorKind::MissingKey { key: "uri".into() }),
        };

        let file_uri = json.uri.as_deref().filter(|uri| !uri.contains(";base64,"));
        let name = file_uri.or(json.name.as_deref()).unwrap_or("embedded");
        Ok(ImageFile { bytes, location: self.locate_item("images", image_index), name })
    }
}
