//! Reads `meshes`. Each primitive becomes an indexed point, line or triangle list without unused vertices.

use super::json;
use super::reader::{GeometryKey, Reader};
use crate::error::{Error, ErrorKind, Location, WithLocation};
use crate::geometry::Geometry;
use crate::limits::check_limit;
use crate::material::MaterialDescriptor;
use crate::shared::Shared;
use crate::tangent_space::{TangentBasis, generate_tangents, is_valid_tangent, repair_normals};
use crate::tree::{Part, Renderable};
use std::iter;
use throng::glam::{Vec2, Vec3, Vec4};
use throng::{Influences, Mesh, MorphTarget, Topology, Vertices};

// These are the values of a primitive's `mode`.
const POINTS: u32 = 0;
const LINES: u32 = 1;
const LINE_LOOP: u32 = 2;
const LINE_STRIP: u32 = 3;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// The vertices of a primitive's accessors that its indices refer to.
struct VertexSelection {
    /// The element count that every attribute accessor must have.
    accessor_length: usize,
    /// The accessor element of each output vertex, in ascending order.
    element_indices: Vec<u32>,
}

impl VertexSelection {
    fn iter(&self) -> impl ExactSizeIterator<Item = usize> {
        self.element_indices.iter().map(|&element_index| element_index as usize)
    }
}

impl<'a> Reader<'a> {
    /// Returns one part for each non-empty primitive of `mesh`, which is at `mesh_index` in the file.
    pub fn read_mesh(&self, mesh_index: usize, mesh: &'a json::Mesh) -> Result<Renderable, Error> {
        self.cache.meshes.get_or_compute(mesh_index, || {
            let mut parts = Vec::new();
            for (primitive_index, primitive) in mesh.primitives.iter().enumerate() {
                let location = self.locate_item(&format!("meshes[{mesh_index}].primitives"), primitive_index);
                parts.extend(self.read_primitive(primitive, &location)?);
            }
            Ok(Renderable::from_parts(parts))
        })
    }

    /// Returns the part for `primitive`, or `None` if it is empty.
    pub fn read_primitive(&self, primitive: &'a json::Primitive, location: &Location) -> Result<Option<Part>, Error> {
        self.check_material_indices(primitive).with_location(location)?;
        let material = self.read_material(primitive.material)?;
        let variants = self.read_variants(primitive)?;

        // All variants share the mesh, so the first normal map among them determines its tangents.
        let mut materials = iter::once(&material).chain(variants.iter().map(|variant| &variant.material));
        let normal_map = materials.find_map(|material| material.maps[MaterialDescriptor::NORMAL_MAP_INDEX].as_ref());
        let key = GeometryKey {
            attributes: &primitive.attributes,
            index_accessor: primitive.indices,
            mode: primitive.mode.unwrap_or(TRIANGLES),
            morph_targets: &primitive.targets,
            draco: primitive.draco(),
            tangent_basis: normal_map.map(|map| TangentBasis::new(map.uv_set, map.transform.matrix2)),
        };
        let geometry = self.cache.geometries.get_or_compute(key, || self.decode_geometry(key, location));
        Ok(geometry.with_location(location)?.map(|geometry| Part { geometry, material, variants }))
    }

    fn decode_geometry(
        &self,
        primitive: GeometryKey<'_>,
        location: &Location,
    ) -> Result<Option<Shared<Geometry>>, ErrorKind> {
        let Some(position_accessor) = primitive.attributes.position else { return Ok(None) };
        let (mode, indices) = match primitive.draco {
            #[cfg(feature = "draco")]
            Some(draco) => (TRIANGLES, self.decode_draco(draco, primitive)?),
            _ => (primitive.mode, self.read_indices(primitive, position_accessor)?),
        };

        // Draco decoding replaces the position accessor, so its length is read only now.
        let vertex_count = self.get_accessor(position_accessor)?.element_count;
        if let Some(&max_index) = indices.iter().max()
            && max_index as usize >= vertex_count
        {
            return Err(ErrorKind::IndexOutOfRange {
                list: "vertices".into(),
                index: max_index as usize,
                length: vertex_count,
            });
        }
        let (topology, mut indices) = convert_to_list(mode, indices)?;
        if indices.is_empty() {
            return Ok(None);
        }

        let selection = compact_vertices(&mut indices, vertex_count);
        let vertices = self.read_vertices(primitive.attributes, &selection)?;
        let targets = self.read_morph_targets(primitive.morph_targets, &vertices, &selection)?;
        let mut mesh = Mesh { topology, vertices, indices, targets };
        self.repair_attributes(&mut mesh, location)?;
        generate_tangents(&mut mesh, primitive.tangent_basis, &self.source.budget)?;
        Geometry::new(mesh).map(Some)
    }

    /// Replaces the invalid values of the attributes that affect only shading, with a warning for each attribute.
    fn repair_attributes(&self, mesh: &mut Mesh, location: &Location) -> Result<(), ErrorKind> {
        let vertex_count = mesh.vertices.positions.len();
        let warn_invalid = |attribute: &str, invalid_count: usize, replacement: &str| {
            if invalid_count > 0 {
                let message = format!(
                    "{attribute} is invalid in {invalid_count} of {vertex_count} vertices, and is {replacement}"
                );
                self.source.add_warning(location.clone(), message);
            }
        };

        warn_invalid("TEXCOORD_0", zero_invalid(&mut mesh.vertices.uv0, Vec2::is_finite), "set to zero");
        warn_invalid("TEXCOORD_1", zero_invalid(&mut mesh.vertices.uv1, Vec2::is_finite), "set to zero");
        for MorphTarget { normals, tangents, .. } in &mut mesh.targets {
            warn_invalid("a morph target's NORMAL", zero_invalid(normals, Vec3::is_finite), "set to zero");
            warn_invalid("a morph target's TANGENT", zero_invalid(tangents, Vec3::is_finite), "set to zero");
        }
        warn_invalid("TANGENT", zero_invalid(&mut mesh.vertices.tangents, is_valid_tangent), "recomputed");
        warn_invalid("NORMAL", repair_normals(mesh, &self.source.budget)?, "recomputed");
        Ok(())
    }

    /// Reads the index accessor of `primitive`, or generates one index for each vertex if it has none.
    fn read_indices(&self, primitive: GeometryKey<'_>, position_accessor: usize) -> Result<Vec<u32>, ErrorKind> {
        let vertex_count = self.get_accessor(position_accessor)?.element_count;
        let accessor = primitive.index_accessor.map(|accessor_index| self.get_accessor(accessor_index)).transpose()?;
        let index_count = accessor.as_ref().map_or(vertex_count, |accessor| accessor.element_count);

        // Converting a loop, strip or fan to a list at most triples the index count.
        let growth_factor = if matches!(primitive.mode, POINTS | LINES | TRIANGLES) { 1 } else { 3 };
        self.source.budget.reserve::<u32>(index_count * growth_factor)?;
        match accessor {
            Some(accessor) => accessor.read_indices(),
            None => Ok((0..vertex_count as u32).collect()),
        }
    }

    /// Reads the selected vertices of one attribute. Returns no values if `accessor_index` is `None`.
    fn read_attribute<const N: usize, T>(
        &self,
        accessor_index: Option<usize>,
        selection: &VertexSelection,
        convert_element: impl Fn([f32; N]) -> T,
    ) -> Result<Vec<T>, ErrorKind> {
        self.read_selected_elements(accessor_index, selection.accessor_length, selection.iter(), convert_element)
    }

    fn read_vertices(&self, attributes: &json::Attributes, selection: &VertexSelection) -> Result<Vertices, ErrorKind> {
        Ok(Vertices {
            influences: self.read_influences(attributes, selection)?,
            positions: self.read_attribute(attributes.position, selection, Vec3::from_array)?,
            normals: self.read_attribute(attributes.normal, selection, Vec3::from_array)?,
            // glTF ignores the tangents of a primitive that has no normals.
            tangents: self.read_attribute(attributes.normal.and(attributes.tangent), selection, Vec4::from_array)?,
            uv0: self.read_attribute(attributes.uv0, selection, Vec2::from_array)?,
            uv1: self.read_attribute(attributes.uv1, selection, Vec2::from_array)?,
            colors: self.read_selected_colors(attributes.color, selection.accessor_length, selection.iter())?,
        })
    }

    /// Reads up to four sets of four joints and weights, and keeps the eight largest weights of each vertex.
    fn read_influences(
        &self,
        attributes: &json::Attributes,
        selection: &VertexSelection,
    ) -> Result<Vec<Influences>, ErrorKind> {
        let mut sets = Vec::new();
        for (set_index, [joint_accessor, weight_accessor]) in attributes.influence_sets().into_iter().enumerate() {
            match (joint_accessor, weight_accessor) {
                (None, None) => continue,
                (Some(_), None) => return Err(ErrorKind::MissingKey { key: format!("WEIGHTS_{set_index}") }),
                (None, Some(_)) => return Err(ErrorKind::MissingKey { key: format!("JOINTS_{set_index}") }),
                (Some(_), Some(_)) => {}
            }
            let joints =
                self.read_attribute(joint_accessor, selection, |joints: [f32; 4]| joints.map(|joint| joint as u16))?;
            let weights = self.read_attribute(weight_accessor, selection, |weights: [f32; 4]| weights)?;
            if !weights.as_flattened().iter().all(|weight| weight.is_finite()) {
                return Err(ErrorKind::not_finite(format_args!("a value of WEIGHTS_{set_index}")));
            }
            sets.push((joints, weights));
        }
        if sets.is_empty() {
            return Ok(Vec::new());
        }

        let vertex_count = selection.element_indices.len();
        self.source.budget.reserve::<Influences>(vertex_count)?;
        let combine_sets = |vertex_index: usize| {
            Influences::new(
                sets.iter().flat_map(|(joints, weights)| joints[vertex_index].into_iter().zip(weights[vertex_index])),
            )
        };
        Ok((0..vertex_count).map(combine_sets).collect())
    }

    /// Reads morph targets. Normal and tangent deltas are ignored if `vertices` lacks the base attribute.
    fn read_morph_targets(
        &self,
        targets: &[json::MorphTarget],
        vertices: &Vertices,
        selection: &VertexSelection,
    ) -> Result<Vec<MorphTarget>, ErrorKind> {
        check_limit("morph targets", targets.len() as u64, MorphTarget::MAX as u64)?;
        let read_deltas = |accessor_index| self.read_attribute(accessor_index, selection, Vec3::from_array);
        let read_target = |target: &json::MorphTarget| {
            Ok(MorphTarget {
                positions: read_deltas(target.position)?,
                normals: read_deltas(target.normal.filter(|_| !vertices.normals.is_empty()))?,
                tangents: read_deltas(target.tangent.filter(|_| !vertices.tangents.is_empty()))?,
            })
        };
        targets.iter().map(read_target).collect()
    }
}

/// Sets each of `values` that `is_valid` rejects to zero, and returns their count.
fn zero_invalid<T: Copy + Default>(values: &mut [T], is_valid: impl Fn(T) -> bool) -> usize {
    let mut invalid_count = 0;
    for value in values.iter_mut().filter(|value| !is_valid(**value)) {
        *value = T::default();
        invalid_count += 1;
    }
    invalid_count
}

/// Converts the indices of a primitive with `mode` to a point, line or triangle list.
fn convert_to_list(mode: u32, indices: Vec<u32>) -> Result<(Topology, Vec<u32>), ErrorKind> {
    Ok(match mode {
        POINTS => (Topology::Points, indices),
        LINES => (Topology::Lines, indices),
        LINE_LOOP => {
            let segments = (0..indices.len()).map(|start| [indices[start], indices[(start + 1) % indices.len()]]);
            (Topology::Lines, segments.flatten().collect())
        }
        LINE_STRIP => (Topology::Lines, indices.array_windows::<2>().flatten().copied().collect()),
        TRIANGLES => (Topology::Triangles, indices),
        TRIANGLE_STRIP => {
            // Every other triangle has two corners swapped, so that all have the same winding.
            let triangles = indices.array_windows().enumerate().map(|(triangle_index, &[first, second, third])| {
                if triangle_index % 2 == 0 { [first, second, third] } else { [first, third, second] }
            });
            (Topology::Triangles, triangles.flatten().collect())
        }
        TRIANGLE_FAN => {
            let triangles = indices.array_windows().skip(1).map(|&[first, second]| [first, second, indices[0]]);
            (Topology::Triangles, triangles.flatten().collect())
        }
        _ => return Err(ErrorKind::invalid_value("mode", mode, "0 to 6")),
    })
}

/// Selects the vertices that `indices` use, and rewrites `indices` to refer to that selection.
///
/// Many primitives may share one large vertex accessor, so the cost depends on `indices.len()` and not on
/// `vertex_count`.
fn compact_vertices(indices: &mut [u32], vertex_count: usize) -> VertexSelection {
    // In the common case every vertex is used, which can be detected without sorting.
    if vertex_count <= indices.len() {
        let mut is_used = vec![false; vertex_count];
        for &index in indices.iter() {
            is_used[index as usize] = true;
        }
        if !is_used.contains(&false) {
            return VertexSelection {
                accessor_length: vertex_count,
                element_indices: (0..vertex_count as u32).collect(),
            };
        }
    }

    let mut element_indices = indices.to_vec();
    element_indices.sort_unstable();
    element_indices.dedup();
    for index in indices {
        *index = element_indices.partition_point(|element_index| element_index < index) as u32;
    }
    VertexSelection { accessor_length: vertex_count, element_indices }
}
