//! Decodes the GPU tables on the CPU, as a vertex shader does. [`TableId`] documents the layouts.

use crate::plan::PlanReader;
use crate::table::{PageId, TableId, Texel};
use glam::{Affine3, Mat4, Vec3, Vec4};
use half::f16;

impl PlanReader<'_> {
    /// A decoder for the objects of a page. If the page does not exist, the decoder has no rows.
    #[inline]
    pub fn page_reader(&self, page: PageId) -> PageReader<'_> {
        let property_stride = self.page(page).map_or(0, |info| info.layout.stride);
        PageReader::new(page, property_stride, |table_id| self.table(table_id))
    }
}

/// Reads the per-object data of one page. A `row` is an [`InstanceId::row`](crate::backend::InstanceId::row).
#[derive(Clone, Copy)]
pub struct PageReader<'a> {
    transforms: &'a [Affine3],
    translation_low: &'a [Texel],
    property_words: &'a [u32],
    /// The number of words in one row of `property_words`.
    property_stride: usize,
    /// For each row, the object's [`PoseReader::palette_start`] and [`PoseReader::deform_offset`].
    deform_offsets: &'a [[u32; 2]],
    deform_words: &'a [u32],
    /// Each skin matrix is three rows.
    skin_matrices: &'a [[Texel; 3]],
    morph_texels: &'a [Texel],
}

impl<'a> PageReader<'a> {
    /// Creates a decoder for a copy of the tables. `table` returns the texels of a table, or an empty slice, and
    /// `property_stride` is the [`stride`](crate::backend::RowLayout::stride) of the page's layout.
    #[inline]
    pub fn new(page: PageId, property_stride: u32, table: impl Fn(TableId) -> &'a [Texel]) -> Self {
        Self {
            transforms: bytemuck::cast_slice(table(TableId::Transforms(page)).as_chunks::<3>().0),
            translation_low: table(TableId::TranslationLow(page)),
            property_words: table(TableId::Properties(page)).as_flattened(),
            property_stride: property_stride as usize,
            deform_offsets: table(TableId::DeformOffsets(page)).as_flattened().as_chunks().0,
            deform_words: table(TableId::DeformData).as_flattened(),
            skin_matrices: table(TableId::Palettes).as_chunks().0,
            morph_texels: table(TableId::MorphDeltas),
        }
    }

    /// The object-to-world transform of the object in `row`.
    ///
    /// # Panics
    ///
    /// Panics if `row` is not a row of the page.
    #[inline(always)]
    pub fn transform(&self, row: usize) -> &'a Affine3 {
        &self.transforms[row]
    }

    /// The difference between the object's exact world translation and the `f32` one in its transform.
    #[inline]
    pub fn translation_low(&self, row: usize) -> Vec3 {
        self.translation_low.get(row).map_or(Vec3::ZERO, decode_vec3)
    }

    /// The property table from word `offset` of `row` to the table's end. The caller reads as many words as the
    /// property's type has. `offset` is a [`Field::offset`](crate::backend::Field::offset).
    ///
    /// # Panics
    ///
    /// Panics if the start lies past the end of the table.
    #[inline(always)]
    pub fn property_words(&self, row: usize, offset: usize) -> &'a [u32] {
        &self.property_words[row * self.property_stride + offset..]
    }

    /// The skin matrices and morph weights of the object in `row`.
    #[inline]
    pub fn pose(&self, row: usize) -> PoseReader<'a> {
        // The table ends at the last deformed object.
        let [palette_start, deform_offset] = self.deform_offsets.get(row).copied().unwrap_or_default();
        PoseReader {
            skin_matrices: self.skin_matrices,
            deform_words: self.deform_words,
            palette_start: palette_start as usize,
            deform_offset: deform_offset as usize,
        }
    }

    /// The nonzero morph deltas of a vertex. `address` is the vertex's morph attribute; 0 means that it has none.
    #[inline]
    pub fn morph_deltas(&self, address: u32) -> impl Iterator<Item = MorphDelta> + use<'a> {
        let texels = if address == 0 { &[] } else { self.morph_texels.get(address as usize..).unwrap_or_default() };
        // Every delta of a vertex stores the vertex's delta count in the high half of its fourth word.
        let delta_count = texels.first().map_or(0, |texel| texel[3] >> 16);
        texels.as_chunks().0.iter().take(delta_count as usize).map(MorphDelta::decode)
    }
}

/// Reads the skin matrices and the morph weights of one object.
#[derive(Clone, Copy)]
pub struct PoseReader<'a> {
    skin_matrices: &'a [[Texel; 3]],
    deform_words: &'a [u32],
    /// The index of the first skin matrix of the object's skeleton, or 0 if the object is not skinned.
    palette_start: usize,
    /// An index into `deform_words`, or 0 if the object is not deformed. The palette index of each joint starts here,
    /// and the morph weights precede it in reverse order.
    deform_offset: usize,
}

impl<'a> PoseReader<'a> {
    /// Returns true if the object is bound to a skeleton's palette.
    #[inline]
    pub fn is_skinned(&self) -> bool {
        self.palette_start != 0
    }

    /// The skin matrix for a joint index in the mesh's vertices. It is the identity if the object is not skinned.
    #[inline]
    pub fn skin_matrix(&self, joint_index: usize) -> Affine3 {
        if self.is_skinned()
            && let Some(&palette_index) = self.deform_words.get(self.deform_offset + joint_index)
            && let Some(rows) = self.skin_matrices.get(self.palette_start + palette_index as usize)
        {
            let [x_row, y_row, z_row] = rows.map(bytemuck::cast::<Texel, Vec4>);
            Affine3::from_mat4(Mat4::from_cols(x_row, y_row, z_row, Vec4::W).transpose())
        } else {
            Affine3::IDENTITY
        }
    }

    /// The morph weights, in target order. The table does not store their count, so zip the iterator with the mesh's
    /// targets: later values are unrelated. The iterator is empty if the object is not deformed.
    #[inline]
    pub fn morph_weights(&self) -> impl Iterator<Item = f32> + use<'a> {
        self.deform_words[..self.deform_offset].iter().rev().map(|&word| f32::from_bits(word))
    }
}

/// The displacement of one vertex by one morph target at weight 1, in mesh space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MorphDelta {
    /// The index of the morph target in the mesh.
    pub target_index: usize,
    /// The change in position.
    pub position: Vec3,
    /// The change in the normal, rounded to half precision.
    pub normal: Vec3,
    /// The change in the tangent, rounded to half precision.
    pub tangent: Vec3,
}

impl MorphDelta {
    #[inline]
    fn decode([position_texel, direction_texel]: &[Texel; 2]) -> Self {
        // Each word of `direction_texel` has one axis: the normal in its low half, and the tangent in its high half.
        let decode_halves = |shift: u32| {
            let decode_axis = |axis: usize| f16::from_bits((direction_texel[axis] >> shift) as u16).to_f32();
            Vec3::from_array(std::array::from_fn(decode_axis))
        };
        Self {
            target_index: (position_texel[3] & 0xffff) as usize,
            position: decode_vec3(position_texel),
            normal: decode_halves(0),
            tangent: decode_halves(16),
        }
    }
}

/// Reads the first three words of a texel as floats.
#[inline]
fn decode_vec3(texel: &Texel) -> Vec3 {
    Vec3::from_slice(bytemuck::cast_slice(texel))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Camera, Limits, Mesh, MorphTarget, Scene, View};

    #[test]
    fn morph_deltas_decode_to_the_nonzero_deltas_of_the_mesh() {
        let mut mesh = Mesh::cube(1.0);
        let vertex_count = mesh.vertices.positions.len();
        let zeros = vec![Vec3::ZERO; vertex_count];
        mesh.targets = vec![MorphTarget { positions: zeros.clone(), normals: zeros, ..MorphTarget::default() }; 3];
        mesh.targets[0].positions[1] = Vec3::new(0.1, 0.2, 0.3);
        mesh.targets[2].normals[1] = Vec3::new(0.5, -0.25, 1.0);
        mesh.targets[1].positions[2] = Vec3::X;

        let mut scene = Scene::new(Limits::default());
        let mesh_id = scene.add_mesh(mesh).unwrap();
        let view = View::new(Camera::perspective(1.0, 1.0));
        let plan = scene.plan([&view]).unwrap();
        let addresses = &plan.reader.scene.assets.meshes.stored[mesh_id].deformation.delta_addresses;
        let reader = plan.reader().page_reader(PageId::default());

        assert_eq!(reader.morph_deltas(addresses[0]).count(), 0);
        let zero = MorphDelta { target_index: 0, position: Vec3::ZERO, normal: Vec3::ZERO, tangent: Vec3::ZERO };
        let expected = [
            MorphDelta { position: Vec3::new(0.1, 0.2, 0.3), ..zero },
            MorphDelta { target_index: 2, normal: Vec3::new(0.5, -0.25, 1.0), ..zero },
        ];
        assert_eq!(Vec::from_iter(reader.morph_deltas(addresses[1])), expected);
    }
}
