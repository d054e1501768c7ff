//! Meshes as an application provides them, and their validation.

use super::MAX_MAGNITUDE;
use super::color::Color;
use super::morph::MorphTarget;
use super::skin::Influences;
use crate::error::{MeshAttribute, MeshError};
use crate::formats::Topology;
use glam::{Vec2, Vec3, Vec4};

slotmap::new_key_type! {
    /// A generational handle of a mesh.
    pub struct MeshId;
}

/// The vertex attributes of a mesh, in mesh space. Each list is either empty or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vertices {
    /// The positions, in meters.
    pub positions: Vec<Vec3>,
    /// The normals. Without them, triangles are flat shaded, and lines and points are unlit.
    pub normals: Vec<Vec3>,
    /// The tangents, with the sign of the bitangent in `w`, as in glTF. Without them, normal mapping derives the
    /// tangent frame from screen-space derivatives.
    pub tangents: Vec<Vec4>,
    /// The first set of texture coordinates. (0, 0) is the top left corner of a texture.
    pub uv0: Vec<Vec2>,
    /// The second set of texture coordinates.
    pub uv1: Vec<Vec2>,
    /// The vertex colors, which are clamped to `0..=1` and multiply the base color.
    pub colors: Vec<Color>,
    /// The skinning joints and weights. They apply only to objects that have a skin.
    pub influences: Vec<Influences>,
}

impl Vertices {
    /// Returns every attribute whose components are floats, which is all except `influences`.
    fn float_attributes(&self) -> [FloatAttribute<'_>; 6] {
        [
            FloatAttribute::new(MeshAttribute::Positions, &self.positions),
            FloatAttribute::new(MeshAttribute::Normals, &self.normals),
            FloatAttribute::new(MeshAttribute::Tangents, &self.tangents),
            FloatAttribute::new(MeshAttribute::Uv0, &self.uv0),
            FloatAttribute::new(MeshAttribute::Uv1, &self.uv1),
            FloatAttribute::new(MeshAttribute::Colors, &self.colors),
        ]
    }

    /// Overwrites each attribute that is not empty in `update`, from `first_vertex` on. Nothing is written on failure.
    ///
    /// Returns the index after the last vertex that was written, or `first_vertex` if `update` is empty.
    pub(super) fn apply_update(&mut self, first_vertex: usize, update: &Self) -> Result<usize, MeshError> {
        let end_vertex = self.validate_update(first_vertex, update)?;
        overwrite_elements(&mut self.positions, first_vertex, &update.positions);
        overwrite_elements(&mut self.normals, first_vertex, &update.normals);
        overwrite_elements(&mut self.tangents, first_vertex, &update.tangents);
        overwrite_elements(&mut self.uv0, first_vertex, &update.uv0);
        overwrite_elements(&mut self.uv1, first_vertex, &update.uv1);
        overwrite_elements(&mut self.colors, first_vertex, &update.colors);
        Ok(end_vertex)
    }

    /// Checks the values and the lengths of `update`, and returns the highest end index of its attributes.
    fn validate_update(&self, first_vertex: usize, update: &Self) -> Result<usize, MeshError> {
        for attribute in update.float_attributes() {
            attribute.check_values()?;
        }
        if !update.influences.is_empty() {
            return Err(MeshError::InfluencesNotUpdatable { influence_count: update.influences.len() });
        }

        let mut max_end_vertex = first_vertex;
        for (destination, source) in self.float_attributes().into_iter().zip(update.float_attributes()) {
            let end_vertex = first_vertex.saturating_add(source.vertex_count());
            let attribute_length = destination.vertex_count();
            if source.vertex_count() > 0 && end_vertex > attribute_length {
                return Err(MeshError::UpdateOutOfRange { attribute: source.kind, end_vertex, attribute_length });
            }
            max_end_vertex = max_end_vertex.max(end_vertex);
        }
        Ok(max_end_vertex)
    }
}

/// Indexed geometry that is drawn with one material.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// The kind of primitive that `indices` describes.
    pub topology: Topology,
    /// The vertex attributes.
    pub vertices: Vertices,
    /// The vertex indices of the primitives. A mesh without indices draws nothing.
    pub indices: Vec<u32>,
    /// The morph targets, at most [`MorphTarget::MAX`]. Each object has its own weights for them.
    #[doc(alias = "morph_targets")]
    pub targets: Vec<MorphTarget>,
}

impl Mesh {
    /// Creates a triangle list without morph targets.
    pub fn new(vertices: Vertices, indices: Vec<u32>) -> Self {
        Self { topology: Topology::Triangles, vertices, indices, targets: Vec::new() }
    }

    /// Performs the checks of [`Scene::add_mesh`](crate::Scene::add_mesh) that do not depend on the scene.
    ///
    /// # Errors
    ///
    /// - [`MeshError::AttributeLength`] if a per-vertex list is neither empty nor as long as the positions.
    /// - [`MeshError::MorphTargetCount`] if there are more than [`MorphTarget::MAX`] morph targets.
    /// - [`MeshError::IndexCount`] if the indices do not form whole primitives.
    /// - [`MeshError::IndexOutOfRange`] if an index is not less than the number of positions.
    /// - [`MeshError::ValueOutOfRange`] if a component is NaN, or its magnitude exceeds 1e18.
    pub fn validate(&self) -> Result<(), MeshError> {
        for attribute in self.vertices.float_attributes() {
            self.check_attribute_length(attribute.kind, attribute.vertex_count())?;
        }
        self.validate_deformation()?;
        self.validate_indices()?;
        for attribute in self.vertices.float_attributes() {
            attribute.check_values()?;
        }
        Ok(())
    }

    /// Iterates over the vertex positions of each group of three indices, regardless of the topology.
    pub(super) fn triangle_positions(&self) -> impl Iterator<Item = [Vec3; 3]> + '_ {
        let (triangles, _) = self.indices.as_chunks::<3>();
        triangles.iter().map(|triangle| triangle.map(|index| self.vertices.positions[index as usize]))
    }

    /// Checks the morph targets and the influences.
    fn validate_deformation(&self) -> Result<(), MeshError> {
        if self.targets.len() > MorphTarget::MAX {
            return Err(MeshError::MorphTargetCount { actual: self.targets.len(), limit: MorphTarget::MAX });
        }
        let morph_attributes = self.targets.iter().flat_map(MorphTarget::attributes);
        for (attribute, offsets) in morph_attributes.clone() {
            self.check_attribute_length(attribute, offsets.len())?;
        }
        self.check_attribute_length(MeshAttribute::Influences, self.vertices.influences.len())?;
        for (attribute, offsets) in morph_attributes {
            FloatAttribute::new(attribute, offsets).check_values()?;
        }
        Ok(())
    }

    fn validate_indices(&self) -> Result<(), MeshError> {
        if !self.indices.len().is_multiple_of(self.topology.indices_per_primitive()) {
            return Err(MeshError::IndexCount { index_count: self.indices.len(), topology: self.topology });
        }
        let vertex_count = self.vertices.positions.len();
        if let Some(offset) = self.indices.iter().position(|&index| index as usize >= vertex_count) {
            return Err(MeshError::IndexOutOfRange { offset, vertex_index: self.indices[offset], vertex_count });
        }
        Ok(())
    }

    /// Checks that `length` is 0 or the number of positions.
    fn check_attribute_length(&self, attribute: MeshAttribute, length: usize) -> Result<(), MeshError> {
        let vertex_count = self.vertices.positions.len();
        if length != 0 && length != vertex_count {
            return Err(MeshError::AttributeLength { attribute, actual: length, vertex_count });
        }
        Ok(())
    }
}

/// A per-vertex list viewed as floats, so that validation can treat all element types alike.
struct FloatAttribute<'a> {
    kind: MeshAttribute,
    components_per_vertex: usize,
    components: &'a [f32],
}

impl<'a> FloatAttribute<'a> {
    /// Creates a view of `elements`, whose type must consist of `f32` components only.
    fn new<T: bytemuck::Pod>(kind: MeshAttribute, elements: &'a [T]) -> Self {
        let components_per_vertex = size_of::<T>() / size_of::<f32>();
        Self { kind, components_per_vertex, components: bytemuck::cast_slice(elements) }
    }

    fn vertex_count(&self) -> usize {
        self.components.len() / self.components_per_vertex
    }

    /// Checks that no component is NaN or has a magnitude above [`MAX_MAGNITUDE`].
    fn check_values(&self) -> Result<(), MeshError> {
        match self.components.iter().position(|value| value.is_nan() || value.abs() > MAX_MAGNITUDE) {
            Some(component_index) => Err(MeshError::ValueOutOfRange {
                attribute: self.kind,
                vertex_index: component_index / self.components_per_vertex,
                value: self.components[component_index],
            }),
            None => Ok(()),
        }
    }
}

/// Copies `source` into `destination` at `first_index`. If `source` is empty, `first_index` may be out of bounds.
fn overwrite_elements<T: Copy>(destination: &mut [T], first_index: usize, source: &[T]) {
    if !source.is_empty() {
        destination[first_index..first_index + source.len()].copy_from_slice(source);
    }
}
