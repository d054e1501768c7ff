//! The viewport settings that the toolbar edits.

use super::coloring::ColorMode;
use crate::common::options::{RenderOptions, ShadowMode};
use throng::{Batching, Culling, Throttle};
use throng_wgpu::Tier;

/// The renderer settings and the debug displays. They persist when another source is opened.
pub struct ViewportSettings {
    pub tier: Tier,
    pub batching: Batching,
    pub culling: Culling,
    /// Whether distant skeletons are animated at a reduced rate.
    pub is_throttling_enabled: bool,
    /// The maximum screen-space error that animation throttling may cause, in pixels.
    pub throttle_tolerance: f32,
    pub has_shadows: bool,
    pub color_mode: ColorMode,
    /// Whether culling keeps using the camera from the moment when this was enabled.
    pub is_culling_frozen: bool,
    pub show_bounds: bool,
    pub show_portals: bool,
    pub show_occlusion_buffer: bool,
}

impl ViewportSettings {
    pub fn new(options: &RenderOptions, tier: Tier) -> Self {
        Self {
            tier,
            batching: options.batching,
            culling: options.culling,
            is_throttling_enabled: true,
            throttle_tolerance: Throttle::default().pixels,
            has_shadows: options.shadows != ShadowMode::Off,
            color_mode: ColorMode::Shaded,
            is_culling_frozen: false,
            show_bounds: false,
            show_portals: false,
            show_occlusion_buffer: false,
        }
    }
}
