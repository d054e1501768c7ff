//! Shapes: the meshes and materials that an object draws, optionally in several levels of detail.

use super::material::MaterialId;
use super::mesh::MeshId;
use crate::error::Error;
use std::sync::Arc;

/// One mesh with its material. It corresponds to a primitive in glTF.
#[doc(alias = "Submesh", alias = "Primitive")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    /// The geometry of the part.
    pub mesh: MeshId,
    /// The material with which `mesh` is drawn.
    pub material: MaterialId,
}

/// The renderable content of an object: nothing (the default), a list of parts, or a LOD group.
///
/// A shape is an immutable value, and cloning it does not allocate. Objects with equal shapes can be instanced.
#[doc(alias = "Renderable")]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape(ShapeKind);

/// The representation of a [`Shape`]. Each content has exactly one representation, so derived equality is correct.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
enum ShapeKind {
    #[default]
    Empty,
    /// One part, which is stored inline because it is the most common case.
    SinglePart(Part),
    /// Two or more parts.
    MultipleParts(Arc<[Part]>),
    /// One or more levels, with the most detailed first.
    LodGroup(Arc<[ShapeLevel]>),
}

/// One level of a LOD group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct ShapeLevel {
    /// The content of the level, which is never a LOD group.
    shape: Shape,
    /// The minimum screen height as a bit pattern, because `f32` implements neither `Eq` nor `Hash`.
    min_screen_height_bits: u32,
}

impl ShapeLevel {
    fn min_screen_height(&self) -> f32 {
        f32::from_bits(self.min_screen_height_bits)
    }
}

impl Shape {
    /// The maximum number of levels in a LOD group.
    pub const MAX_LEVELS: usize = 16;

    /// Creates a shape with one part.
    pub fn new(mesh: MeshId, material: MaterialId) -> Self {
        Self(ShapeKind::SinglePart(Part { mesh, material }))
    }

    /// Creates a shape from any number of parts, which have one transform and are culled together.
    pub fn from_parts(parts: impl IntoIterator<Item = (MeshId, MaterialId)>) -> Self {
        let parts: Arc<[Part]> = parts.into_iter().map(|(mesh, material)| Part { mesh, material }).collect();
        Self(match *parts {
            [] => ShapeKind::Empty,
            [part] => ShapeKind::SinglePart(part),
            _ => ShapeKind::MultipleParts(parts),
        })
    }

    /// Creates a LOD group from pairs of a shape and its minimum screen height, with the most detailed level first.
    ///
    /// The screen height is the diameter of the group's bounding sphere, as a fraction of the view's height. Nothing is
    /// drawn below the last level's minimum, so set that to 0 to draw the object at any distance.
    ///
    /// # Errors
    ///
    /// - [`Error::LodCount`] if the number of levels is 0, or greater than [`MAX_LEVELS`](Self::MAX_LEVELS).
    /// - [`Error::NestedLod`] if a level is itself a LOD group.
    /// - [`Error::LodHeight`] if a screen height is negative, is not finite, or is not less than the previous one.
    #[doc(alias = "from_lod_levels")]
    pub fn lods(levels: impl IntoIterator<Item = (Shape, f32)>) -> Result<Self, Error> {
        let levels: Arc<[ShapeLevel]> = levels
            .into_iter()
            .map(|(shape, height)| ShapeLevel { shape, min_screen_height_bits: height.to_bits() })
            .collect();
        if levels.is_empty() || levels.len() > Self::MAX_LEVELS {
            return Err(Error::LodCount(levels.len()));
        }

        let mut previous_height = f32::INFINITY;
        for (level_index, level) in levels.iter().enumerate() {
            if matches!(level.shape.0, ShapeKind::LodGroup(_)) {
                return Err(Error::NestedLod(level_index));
            }
            let height = level.min_screen_height();
            if !(0.0..previous_height).contains(&height) {
                return Err(Error::LodHeight { level: level_index, height });
            }
            previous_height = height;
        }
        Ok(Self(ShapeKind::LodGroup(levels)))
    }

    /// Iterates over all parts. For a LOD group, it yields the parts of each level in level order.
    ///
    /// The part indices of `Scene::set_mesh` and `Scene::set_material` refer to this order.
    pub fn parts(&self) -> impl Iterator<Item = Part> + Clone + '_ {
        let level_parts = self.levels().iter().flat_map(|level| level.shape.direct_parts());
        self.direct_parts().iter().chain(level_parts).copied()
    }

    /// Iterates over the shape and the minimum screen height of each level. It is empty unless this is a LOD group.
    pub fn lod_levels(&self) -> impl Iterator<Item = (&Shape, f32)> {
        self.levels().iter().map(|level| (&level.shape, level.min_screen_height()))
    }

    /// Returns a shape with the same structure, in which each part is replaced with the result of `map_part`. The calls
    /// are in the order of [`parts`](Self::parts).
    pub fn map_parts(&self, map_part: &mut impl FnMut(Part) -> Part) -> Self {
        Self(match &self.0 {
            ShapeKind::Empty => ShapeKind::Empty,
            ShapeKind::SinglePart(part) => ShapeKind::SinglePart(map_part(*part)),
            ShapeKind::MultipleParts(parts) => ShapeKind::MultipleParts(parts.iter().copied().map(map_part).collect()),
            ShapeKind::LodGroup(levels) => {
                let map_level = |level: &ShapeLevel| ShapeLevel { shape: level.shape.map_parts(map_part), ..*level };
                ShapeKind::LodGroup(levels.iter().map(map_level).collect())
            }
        })
    }

    /// Returns the parts that are not within a LOD level. The slice is empty for a LOD group.
    pub(crate) fn direct_parts(&self) -> &[Part] {
        match &self.0 {
            ShapeKind::SinglePart(part) => std::slice::from_ref(part),
            ShapeKind::MultipleParts(parts) => parts,
            ShapeKind::Empty | ShapeKind::LodGroup(_) => &[],
        }
    }

    /// Returns the levels of a LOD group, and an empty slice for any other shape.
    fn levels(&self) -> &[ShapeLevel] {
        match &self.0 {
            ShapeKind::LodGroup(levels) => levels,
            _ => &[],
        }
    }
}
