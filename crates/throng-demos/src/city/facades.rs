//! Generates the facade textures. Each style occupies a few layers of one array texture, so all walls share a material.

use super::palette::WHITE;
use fastrand::Rng;
use throng::glam::Vec3;
use throng::{Color, ColorSpace, Error, Map, Material, Sampler, Scene, Texture};

/// The number of window bays across a texture layer. A layer is one story high.
pub const BAYS_PER_LAYER: usize = 8;
/// The width and the height of a bay, in pixels.
const BAY_SIZE: usize = 64;
/// The layers of a style differ in their blinds and lit windows.
const LAYERS_PER_STYLE: usize = 6;
/// The approximate linear brightness of the walls in the texture, which are darker than their trim. Tints are divided
/// by it to compensate.
pub const WALL_SHADE: f32 = 0.72;

/// The architectural style of a story's windows.
#[derive(Clone, Copy, PartialEq)]
pub enum FacadeStyle {
    Sash,
    Shutters,
    Ribbon,
    Piers,
    Curtain,
    Shop,
}

impl FacadeStyle {
    const ALL: [Self; 6] = [Self::Sash, Self::Shutters, Self::Ribbon, Self::Piers, Self::Curtain, Self::Shop];

    /// Returns the index of a random texture layer of this style.
    pub fn choose_layer(self, rng: &mut Rng) -> i32 {
        (self as usize * LAYERS_PER_STYLE) as i32 + rng.i32(0..LAYERS_PER_STYLE as i32)
    }

    /// Returns the rectangles of one random bay in drawing order, each as `[left, top, right, bottom]` in pixels.
    fn generate_bay(self, rng: &mut Rng) -> Vec<([usize; 4], Surface)> {
        let trim = Surface::matte(WHITE);
        let shadow = Surface::matte(0x8c8c94);
        let lit_probability = if self == Self::Shop { 0.45 } else { 0.05 };
        let is_lit = rng.f32() < lit_probability;
        let sky_reflection = [0x141e2e, 0x1c2e44, 0x2a425c, 0x182638][rng.u8(0..4) as usize];
        let glass = if is_lit {
            Surface::new(0x302820, 0x005000, 0xf0b060)
        } else {
            Surface::new(0x343e4c, 0x005000, sky_reflection)
        };
        let blind_height = usize::from(rng.u8(0..14));

        match self {
            Self::Sash => vec![
                ([0, 61, 64, 64], Surface::matte(0xeeeeee)),
                ([15, 9, 49, 52], trim),
                ([19, 14, 45, 49], glass),
                ([19, 14, 45, 14 + blind_height], shadow),
                ([31, 14, 33, 49], trim),
                ([19, 27, 45, 29], trim),
                ([15, 52, 49, 54], shadow),
            ],
            Self::Shutters => vec![
                ([9, 14, 55, 50], Surface::matte(0x6c8c8c)),
                ([19, 11, 45, 52], trim),
                ([22, 14, 42, 49], glass),
                ([31, 14, 33, 49], trim),
                ([22, 25, 42, 27], trim),
                ([19, 52, 45, 54], shadow),
            ],
            Self::Ribbon => vec![
                ([0, 12, 64, 46], glass),
                ([0, 12, 64, 14 + blind_height / 2], shadow),
                ([0, 12, 2, 46], shadow),
                ([0, 46, 64, 49], trim),
            ],
            Self::Piers => vec![
                ([0, 0, 7, 64], trim),
                ([57, 0, 64, 64], trim),
                ([14, 0, 50, 64], shadow),
                ([14, 8, 50, 48], glass),
                ([31, 0, 33, 64], Surface::matte(0xcccccc)),
            ],
            Self::Curtain => {
                let pane_color = [0xb8b8b8, 0xc4c4c4, 0xd2d2d2, 0xbebebe][rng.u8(0..4) as usize];
                let emissive = if is_lit && blind_height < 4 { 0xb08448 } else { 0x142434 };
                vec![
                    ([0, 0, 64, 64], Surface::new(pane_color, 0x007028, emissive)),
                    ([0, 50, 64, 64], Surface::new(0x8c8c8c, 0x007028, 0x101c28)),
                    ([0, 0, 4, 64], Surface::new(WHITE, 0x00a000, 0x30343c)),
                ]
            }
            Self::Shop => {
                let sill_y = if blind_height < 5 { 63 } else { 53 };
                vec![
                    ([0, 0, 64, 5], trim),
                    ([0, 57, 64, 64], shadow),
                    ([6, 15, 58, sill_y + 1], Surface::matte(0x50484c)),
                    ([8, 17, 31, 25], glass),
                    ([33, 17, 56, 25], glass),
                    ([8, 27, 31, sill_y - 1], glass),
                    ([33, 27, 56, sill_y - 1], glass),
                ]
            }
        }
    }
}

/// The `0xRRGGBB` value of a texel in each of the three maps.
#[derive(Clone, Copy)]
struct Surface {
    base_color: u32,
    /// Green is roughness and blue is metalness, as in glTF.
    metallic_roughness: u32,
    /// It also holds the reflections in glass, because a wall's tint does not affect emission.
    emissive: u32,
}

impl Surface {
    fn new(base_color: u32, metallic_roughness: u32, emissive: u32) -> Self {
        Self { base_color, metallic_roughness, emissive }
    }

    fn matte(base_color: u32) -> Self {
        Self::new(base_color, 0x00e000, 0)
    }

    /// Returns the opaque RGBA pixels of the base color, metallic-roughness and emissive maps.
    fn to_pixels(self) -> [[u8; 4]; 3] {
        [self.base_color, self.metallic_roughness, self.emissive].map(|rgb| (rgb << 8 | 0xff).to_be_bytes())
    }
}

const LAYER_WIDTH: usize = BAYS_PER_LAYER * BAY_SIZE;
const LAYER_COUNT: usize = FacadeStyle::ALL.len() * LAYERS_PER_STYLE;

/// Returns the pixels of all layers of the base color, metallic-roughness and emissive maps.
fn generate_images(rng: &mut Rng) -> [Vec<[u8; 4]>; 3] {
    let mut images =
        Surface::matte(0xdcdcdc).to_pixels().map(|pixel| vec![pixel; LAYER_WIDTH * BAY_SIZE * LAYER_COUNT]);
    for layer_index in 0..LAYER_COUNT {
        let style = FacadeStyle::ALL[layer_index / LAYERS_PER_STYLE];
        for bay_index in 0..BAYS_PER_LAYER {
            for ([left, top, right, bottom], surface) in style.generate_bay(rng) {
                for (image, pixel) in images.iter_mut().zip(surface.to_pixels()) {
                    for row in top..bottom {
                        let row_offset = (layer_index * BAY_SIZE + row) * LAYER_WIDTH + bay_index * BAY_SIZE;
                        image[row_offset + left..row_offset + right].fill(pixel);
                    }
                }
            }
        }
    }
    images
}

/// Adds the facade textures to `scene`, and returns the material of all walls.
pub fn create_material(scene: &mut Scene, rng: &mut Rng) -> Result<Material, Error> {
    let mut add_map = |pixels: Vec<[u8; 4]>, color_space| -> Result<Map, Error> {
        let texture = Texture::new(LAYER_WIDTH as u32, BAY_SIZE as u32, color_space, pixels.into_flattened());
        let texture = scene.add_texture(Texture { layers: LAYER_COUNT as u32, ..texture })?;
        Ok(Map { sampler: Sampler { anisotropy: 4, ..Sampler::default() }, ..texture.into() })
    };

    let [base_color, metallic_roughness, emissive] = generate_images(rng);
    Ok(Material {
        base_color_map: Some(add_map(base_color, ColorSpace::Srgb)?),
        metallic_roughness_map: Some(add_map(metallic_roughness, ColorSpace::Linear)?),
        emissive_map: Some(add_map(emissive, ColorSpace::Srgb)?),
        metallic: 1.0,
        roughness: 1.0,
        emissive: Vec3::ONE,
        ..Material::lit(Color::WHITE)
    })
}
