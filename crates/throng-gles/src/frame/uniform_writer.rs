//! Computes the value of a uniform for the objects of one draw call, and writes it in the program's memory layout.

use crate::binding::{HostInputs, UniformSource, VECTORS_PER_JOINT, ViewUniforms};
use crate::program::ActiveUniform;
use throng::backend::{InstanceId, PageReader};
use throng::glam::{Affine3, Mat4};
use throng_glsl::Role;

/// The number of words in a `vec4`, which is also one column of a `mat4`.
const VEC4_WORDS: usize = 4;
/// The number of words in a `mat4`, which is the largest GLSL type.
const MAT4_WORDS: usize = 16;

/// The objects of one draw call.
#[derive(Clone, Copy)]
pub(super) struct DrawObjects<'a> {
    /// The instance id of the object in each batch slot. An unbatched draw has one slot. For a merged batch these are
    /// page rows, which are valid instance ids with no flags set.
    pub instance_ids: &'a [u32],
    /// The number of palette entries to fill from the skin of the object in slot 0. Later entries are the identity.
    pub joint_count: usize,
}

impl DrawObjects<'_> {
    /// One placeholder object, for writing a uniform whose value does not depend on the object.
    pub const PLACEHOLDER: Self = Self { instance_ids: &[0], joint_count: 0 };

    /// The page row of the object in each slot.
    #[inline(always)]
    fn rows(self) -> impl Iterator<Item = usize> {
        self.instance_ids.iter().map(|&instance_id| InstanceId(instance_id).row())
    }
}

/// Writes uniform values for the objects of one page in one view.
pub(super) struct UniformWriter<'a> {
    pub view: &'a ViewUniforms,
    pub page: PageReader<'a>,
    pub host_inputs: &'a HostInputs,
}

impl UniformWriter<'_> {
    /// Writes the value of `uniform` for as many of `objects` as it has slots for. `output` must start at the first
    /// word of the uniform, and must be filled with zeros.
    ///
    /// This is the innermost loop of recording. The cases that nearly every object has are inlined: a column-major
    /// `mat4`, a four-component property and a scalar property.
    #[inline(always)]
    pub fn write_uniform(
        &self,
        uniform: &ActiveUniform,
        source: &UniformSource,
        objects: DrawObjects,
        output: &mut [u32],
    ) {
        let slot_count = objects.instance_ids.len().min(uniform.slot_count.unwrap_or(1));
        let objects = DrawObjects { instance_ids: &objects.instance_ids[..slot_count], ..objects };
        let slot_stride = uniform.slot_stride();
        let strides = uniform.strides;

        match (source, uniform.glsl_type.column_count, uniform.glsl_type.row_count) {
            (&UniformSource::Matrix(role), 4, 4) if strides.column == VEC4_WORDS && strides.row == 1 => {
                for (slot, row) in objects.rows().enumerate() {
                    // Batched shaders read the world matrix, so its computation is always inlined.
                    let transform = self.page.transform(row);
                    let matrix = if role == Role::World {
                        self.view.compute_world_matrix(transform)
                    } else {
                        self.view.compute_matrix(role, transform)
                    };
                    output[slot * slot_stride..][..MAT4_WORDS].copy_from_slice(&matrix_to_words(matrix));
                }
            }
            (&UniformSource::Property { word_offset }, 1, 4) => {
                for (slot, row) in objects.rows().enumerate() {
                    let words = &self.page.property_words(row, word_offset)[..VEC4_WORDS];
                    output[slot * slot_stride..][..VEC4_WORDS].copy_from_slice(words);
                }
            }
            (&UniformSource::Property { word_offset }, 1, 1) => {
                for (slot, row) in objects.rows().enumerate() {
                    output[slot * slot_stride] = self.page.property_words(row, word_offset)[0];
                }
            }
            _ => self.write_uniform_generic(uniform, source, objects, output),
        }
    }

    /// The general case of [`write_uniform`](Self::write_uniform), for any source, type and layout.
    #[inline(never)]
    fn write_uniform_generic(
        &self,
        uniform: &ActiveUniform,
        source: &UniformSource,
        objects: DrawObjects,
        output: &mut [u32],
    ) {
        let slot_count = objects.instance_ids.len();
        let slot_stride = uniform.slot_stride();

        match *source {
            UniformSource::Matrix(role) => {
                for (slot, row) in objects.rows().enumerate() {
                    let words = matrix_to_words(self.view.compute_matrix(role, self.page.transform(row)));
                    write_element(uniform, &words, VEC4_WORDS, &mut output[slot * slot_stride..]);
                }
            }
            UniformSource::Property { word_offset } => {
                for (slot, row) in objects.rows().enumerate() {
                    let words = self.page.property_words(row, word_offset);
                    write_element(uniform, words, uniform.glsl_type.row_count, &mut output[slot * slot_stride..]);
                }
            }
            UniformSource::LodFade => {
                let instance_id = InstanceId(objects.instance_ids[0]);
                let words = [instance_id.fade(), u32::from(instance_id.is_fading_out())];
                broadcast_words(uniform, slot_count, &words, output);
            }
            UniformSource::SkinPalette => self.write_skin_palette(uniform, objects, output),
            UniformSource::Lights => broadcast_words(uniform, slot_count, self.view.light_words(), output),
            UniformSource::ViewVector(vector) => {
                let words: [u32; VEC4_WORDS] = bytemuck::cast(self.view.compute_vector(vector));
                broadcast_words(uniform, slot_count, &words, output);
            }
            UniformSource::Host(scope) => {
                let components =
                    self.host_inputs.uniform_values.get(scope, &uniform.name).map_or(&[][..], Vec::as_slice);
                let scalar_type = uniform.glsl_type.scalar_type;
                let read_word =
                    |index: usize| components.get(index).map_or(0, |&component| scalar_type.encode_word(component));
                broadcast_value(uniform, slot_count, read_word, output);
            }
            UniformSource::Constant(ref words) => broadcast_words(uniform, slot_count, words, output),
            // The viewport is set at replay time.
            UniformSource::Viewport { .. } => {}
        }
    }

    /// Writes the skin matrices of the object in slot 0. In Kanzi's format, vector `i` of a joint has column `i` of
    /// the matrix in `xyz`, and component `i` of the translation in `w`.
    fn write_skin_palette(&self, uniform: &ActiveUniform, objects: DrawObjects, output: &mut [u32]) {
        let pose = self.page.pose(InstanceId(objects.instance_ids[0]).row());

        for joint_index in 0..uniform.elements_per_object / VECTORS_PER_JOINT {
            let matrix =
                if joint_index < objects.joint_count { pose.skin_matrix(joint_index) } else { Affine3::IDENTITY };
            for axis in 0..VECTORS_PER_JOINT {
                let words: [u32; VEC4_WORDS] =
                    bytemuck::cast(matrix.matrix3.col(axis).extend(matrix.translation[axis]));
                let element_index = joint_index * VECTORS_PER_JOINT + axis;
                write_element(uniform, &words, VEC4_WORDS, &mut output[element_index * uniform.strides.element..]);
            }
        }
    }
}

/// Returns the bits of the components of `matrix`, in column-major order.
#[inline(always)]
fn matrix_to_words(matrix: Mat4) -> [u32; MAT4_WORDS] {
    bytemuck::cast(matrix)
}

/// Writes the tightly packed value `words` to each of the first `slot_count` slots. A short value is padded with zeros.
fn broadcast_words(uniform: &ActiveUniform, slot_count: usize, words: &[u32], output: &mut [u32]) {
    broadcast_value(uniform, slot_count, |index| words.get(index).copied().unwrap_or(0), output);
}

/// Writes the same value to each of the first `slot_count` slots. `read_word` returns the word at an index of the
/// tightly packed value, and must accept indices past its end.
fn broadcast_value(uniform: &ActiveUniform, slot_count: usize, read_word: impl Fn(usize) -> u32, output: &mut [u32]) {
    for element_index in 0..uniform.elements_per_object {
        let first_word = element_index * uniform.glsl_type.component_count();
        let words: [u32; MAT4_WORDS] = std::array::from_fn(|index| read_word(first_word + index));
        for slot in 0..slot_count {
            let output_offset = slot * uniform.slot_stride() + element_index * uniform.strides.element;
            write_element(uniform, &words, uniform.glsl_type.row_count, &mut output[output_offset..]);
        }
    }
}

/// Copies one array element to the start of `output`, with the column and row strides of `uniform`. `input` is
/// column-major, and its columns start `input_column_stride` words apart.
fn write_element(uniform: &ActiveUniform, input: &[u32], input_column_stride: usize, output: &mut [u32]) {
    let strides = uniform.strides;
    for column in 0..uniform.glsl_type.column_count {
        for row in 0..uniform.glsl_type.row_count {
            output[column * strides.column + row * strides.row] = input[column * input_column_stride + row];
        }
    }
}
