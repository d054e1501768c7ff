//! The description of one object of the dashboard: its mesh, layer, color and animation.

use super::flat_mesh::{FlatMesh, linear_rgba};
use super::motion::{Gauge, Motion, VehicleState};
use throng::Color;
use throng::glam::{Vec2, Vec4};

/// The draw order, from back to front. Within a layer, transparent parts are drawn over opaque ones.
#[derive(Clone, Copy)]
pub enum Layer {
    Backdrop,
    Road,
    Traffic,
    Faces,
    Marks,
    Needles,
}

/// The material of a part. The discriminant is the index into `Dashboard::materials`.
#[derive(Clone, Copy)]
pub enum BlendMode {
    Opaque,
    Alpha,
    Additive,
}

/// A color that switches when the reading of `gauge` reaches `threshold`. The colors are in linear RGBA.
#[derive(Clone, Copy)]
pub struct Lamp {
    gauge: Gauge,
    threshold: f32,
    off_color: Vec4,
    on_color: Vec4,
}

impl Lamp {
    /// Returns the lamp's color, which fades in while the reading is within 1/60 below the threshold.
    #[inline]
    pub fn compute_color(&self, state: &VehicleState) -> Color {
        let brightness = ((state.reading(self.gauge) - self.threshold) * 60.0 + 1.0).clamp(0.0, 1.0);
        self.off_color.lerp(self.on_color, brightness).into()
    }
}

/// Marks a part as visible only while the readout `readout_index` displays `value`.
#[derive(Clone, Copy)]
pub struct ReadoutDigit {
    pub readout_index: usize,
    pub value: usize,
}

/// One object with a distinct mesh.
pub struct Part {
    pub mesh: FlatMesh,
    pub layer: Layer,
    pub blend_mode: BlendMode,
    /// The position of the mesh's origin on the display, in pixels.
    pub origin: Vec2,
    pub motion: Motion,
    /// The `base_color` property, in linear RGBA. `lamp` overrides it.
    pub color: Vec4,
    pub lamp: Option<Lamp>,
    pub digit: Option<ReadoutDigit>,
}

impl FlatMesh {
    /// Returns a static, opaque and white part with this mesh.
    pub fn into_part(self, layer: Layer, origin: impl Into<Vec2>) -> Part {
        Part {
            mesh: self,
            layer,
            blend_mode: BlendMode::Opaque,
            origin: origin.into(),
            motion: Motion::Static,
            color: Vec4::ONE,
            lamp: None,
            digit: None,
        }
    }
}

impl Part {
    pub fn with_color(self, srgb: u32) -> Self {
        Self { color: linear_rgba(srgb), ..self }
    }

    pub fn with_alpha_blending(self) -> Self {
        Self { blend_mode: BlendMode::Alpha, ..self }
    }

    /// Makes the part add the color `srgb`, multiplied by `intensity`, to what is behind it.
    pub fn with_additive_color(self, srgb: u32, intensity: f32) -> Self {
        Self { blend_mode: BlendMode::Additive, color: linear_rgba(srgb).with_w(intensity), ..self }
    }

    pub fn with_motion(self, motion: Motion) -> Self {
        Self { motion, ..self }
    }

    /// Gives the part the color `off_srgb` while the reading of `gauge` is below `threshold`. Its current color becomes
    /// the lit color, so set that first.
    pub fn with_lamp(self, gauge: Gauge, threshold: f32, off_srgb: u32) -> Self {
        let lamp = Lamp { gauge, threshold, off_color: linear_rgba(off_srgb), on_color: self.color };
        Self { lamp: Some(lamp), ..self }
    }
}
