//! The reasons that can split draws, each with a description and the change that removes it.

use crate::merge::Unmerged;

/// Defines [`Reason`] and its text accessors from a table of variant, name, cause and advice.
macro_rules! define_reasons {
    ($($variant:ident $name:literal $cause:literal $advice:literal,)*) => {
        /// A reason why objects do not share a draw.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Reason {
            $(#[doc = $cause] $variant,)*
        }

        impl Reason {
            /// All reasons, in declaration order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The short name that the report prints, such as "blend mode".
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// A sentence that describes the cause.
            pub fn cause(self) -> &'static str {
                match self { $(Self::$variant => $cause),* }
            }

            /// A description of the change that removes the cause. The report counts the draws that it saves.
            pub fn advice(self) -> &'static str {
                match self { $(Self::$variant => $advice),* }
            }
        }
    };
}

define_reasons! {
    Material "material"
        "Materials differ in color or other factors, or are copies of one another."
        "Use one material, and move the differences to per-object properties or vertex colors.",
    Texture "texture"
        "Materials differ in their textures, or in how they sample or transform them."
        "Use one material, with the images in an atlas or array texture and any transform in the UVs.",
    BlendMode "blend mode"
        "Materials differ in how they use alpha: opaque, blended, or cut out at some threshold."
        "Give them one mode, opaque if any of them is, and use one material.",
    RenderState "render state"
        "Materials differ in sidedness, or in depth, stencil or decal settings."
        "Give them the same settings, and use one material.",
    Shader "shader"
        "Materials differ in their shader, or in being lit or fogged."
        "Give them the same shader, lighting and fog settings, and use one material.",
    PropertySet "property set"
        "Objects have different property sets: their own, or those that materials became on import."
        "Give them one set that has the properties of all.",
    Winding "winding"
        "A negative scale mirrors some copies of a mesh."
        "Rotate them instead of mirroring them.",
    TransparentOrder "transparent order"
        "Transparent objects of different kinds alternate in depth."
        "Where their overlap does not show, give each kind an `order` of its own.",
    Order "order"
        "Objects have different values of `order`."
        "Where the layering is not needed, give them the same order.",
    Size "size"
        "Meshes are so large that merging them may cost more than their draws."
        "Set `merging` to `on` for them, at the cost of a copy of each mesh.",
    Capacity "capacity"
        "The merge budget, a batch or a page of objects is full."
        "Raise the merge budget, the batch size or the limit on a page.",
    MergingSetting "merging setting"
        "Objects have `merging` set to `off`."
        "Set it to `auto`.",
    BatchingMode "batching mode"
        "The view or a pass has batching or merging turned off."
        "Set its batching to `auto`.",
    EditedMesh "edited mesh"
        "Meshes have been edited, and merging would copy them again at each edit."
        "If the edits are rare, set `merging` to `on` for their objects.",
    ManyCopies "many copies"
        "Meshes have so many copies that instancing each costs less CPU time than merging them."
        "Usually nothing. For the fewest draws, set `merging` to `on`, at the cost of a mesh for each copy.",
    FewMeshes "few meshes"
        "So few meshes share a material that merging them saves no CPU time."
        "Usually nothing. For the fewest draws, set `merging` to `on` for them.",
    LodFade "LOD fade"
        "Objects are fading between two levels of detail."
        "Nothing, since a fade is temporary; or set the view's `lod.fade_frames` to 0.",
    TwoSided "two-sided"
        "Transparent double-sided meshes draw their back faces first, so they cannot be merged."
        "Make their material single-sided, and set `merging` to `on` for them.",
    Decal "decal"
        "Decals are never merged."
        "Use one mesh for them all, scaled to fit.",
    Deformed "deformed"
        "A backend with a batch size cannot merge skinned or morphed meshes."
        "Use rigid meshes for those that do not move.",
}

impl Reason {
    /// The reason under which the report lists an unmerged draw.
    pub(super) fn from_unmerged(unmerged: Unmerged) -> Self {
        match unmerged {
            Unmerged::Mode => Self::BatchingMode,
            Unmerged::Setting => Self::MergingSetting,
            Unmerged::Instanced => Self::ManyCopies,
            Unmerged::Alone => Self::FewMeshes,
            Unmerged::Size => Self::Size,
            Unmerged::Edited => Self::EditedMesh,
            Unmerged::Budget => Self::Capacity,
            Unmerged::Fading => Self::LodFade,
            Unmerged::TwoSided => Self::TwoSided,
            Unmerged::Decal => Self::Decal,
            Unmerged::Deformed => Self::Deformed,
        }
    }
}

/// A set of reasons, with one bit for each. In a scenario it is the set of reasons that have been removed.
#[derive(Clone, Copy)]
pub(super) struct ReasonSet(u32);

const _: () = assert!(Reason::ALL.len() <= u32::BITS as usize);

impl ReasonSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(!0);

    fn bit_mask(reason: Reason) -> u32 {
        1 << reason as u32
    }

    pub fn contains(self, reason: Reason) -> bool {
        self.0 & Self::bit_mask(reason) != 0
    }

    pub fn with(self, reason: Reason) -> Self {
        Self(self.0 | Self::bit_mask(reason))
    }

    pub fn without(self, reason: Reason) -> Self {
        Self(self.0 & !Self::bit_mask(reason))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Reason> {
        Reason::ALL.iter().copied().filter(move |&reason| self.contains(reason))
    }
}

impl FromIterator<Reason> for ReasonSet {
    fn from_iter<T: IntoIterator<Item = Reason>>(reasons: T) -> Self {
        reasons.into_iter().fold(Self::NONE, Self::with)
    }
}
