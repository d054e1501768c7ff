//! The identifiers of a scene's tables, and the data layout of each table.

/// Identifies a page: the per-object tables of as many objects of one property set as fit in one GPU buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PageId(pub(crate) u32);

impl PageId {
    /// The index of the page. Indices are dense and start at 0, so a backend can store pages in a `Vec`.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Identifies one of a scene's tables.
///
/// A table with a [`PageId`] has one row for each object of that page, and at most
/// [`Limits::page_texels`](crate::Limits::page_texels) texels. The other tables belong to the whole scene, and grow to
/// at most 2^26 texels each. Address 0 of a scene-wide table is never allocated, so it can mean "none".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TableId {
    /// The object-to-world transforms. A row is 12 floats: the three columns of the linear part, then the translation.
    ///
    /// ```text
    /// [ x.x x.y x.z y.x ] [ y.y y.z z.x z.y ] [ z.z t.x t.y t.z ]
    /// ```
    Transforms(PageId),
    /// The per-instance property values. [`PageInfo::layout`](crate::batch::PageInfo::layout) describes a row.
    Properties(PageId),
    /// The location of each object's skinning and morphing data. A row is two words, so a texel holds two rows.
    ///
    /// ```text
    /// [ palette start | data origin | palette start | data origin ]
    ///  `---------- row 2n ---------' `-------- row 2n + 1 -------'
    /// ```
    ///
    /// The palette start is the index of the skeleton's first entry in [`Palettes`](Self::Palettes), and the data
    /// origin is a word address in [`DeformData`](Self::DeformData). Each is 0 if the object has none. The table may
    /// end after the last deformed object, and a backend must treat the rows past its end as 0.
    DeformOffsets(PageId),
    /// The low part of each object's double-float translation, as the floats `[x, y, z, 0]`.
    ///
    /// It is the rounding error of the `f32` translation in [`Transforms`](Self::Transforms), and matters far from the
    /// origin. The table may end after the last nonzero row. A backend that ignores it has `f32` precision.
    TranslationLow(PageId),
    /// The skin matrices of all skeletons. An entry is three texels, which are the rows of a 3x4 matrix.
    Palettes,
    /// The morph weights and the joint mapping of each deformed object, one word each, around its data origin.
    ///
    /// ```text
    ///                            data origin
    ///                            v
    /// ... | weight 1 | weight 0 | joint 0 | joint 1 | ...
    /// ```
    ///
    /// The weight of morph target `t` is the float at `origin - 1 - t`. The word at `origin + j` is the palette entry
    /// of skin joint `j`, relative to the object's palette start.
    DeformData,
    /// The nonzero morph target deltas of all meshes, two texels each. The deltas of one vertex are consecutive.
    ///
    /// ```text
    ///           word 0       word 1       word 2       word 3
    ///           31  16 15  0 31  16 15  0 31  16 15  0 31   16 15    0
    /// texel 0 [ position.x | position.y | position.z | count : target ]
    /// texel 1 [ t.x : n.x  | t.y : n.y  | t.z : n.z  |       0        ]
    /// ```
    ///
    /// The position is three floats. The normal `n` and the tangent `t` are half floats. `target` is the index of the
    /// morph target, and `count` is the number of deltas that the vertex has.
    MorphDeltas,
}
