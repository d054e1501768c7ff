//! Translates Throng's render state into GL's fixed-function state.

use glow::HasContext;
use throng::{Blend, Compare, Cull, RenderState, Stencil, StencilOp};

/// The `factor` argument of `glPolygonOffset` for decals, which is multiplied by the depth slope of the polygon.
const DECAL_OFFSET_FACTOR: f32 = 2.0;
/// The `units` argument of `glPolygonOffset` for decals, in multiples of the smallest resolvable depth difference.
const DECAL_OFFSET_UNITS: f32 = 4.0;

/// All fixed-function state that a draw call depends on.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct PipelineState {
    pub render_state: RenderState,
    /// True if greater depth values are nearer to the camera.
    pub is_reversed_z: bool,
    /// True if front faces have clockwise winding.
    pub is_front_clockwise: bool,
}

impl PipelineState {
    /// Makes the GL calls that change the context from `previous` to this state. If `previous` is `None`, the state of
    /// the context is unknown, and everything is set. Otherwise both states must have the same `is_reversed_z`.
    ///
    /// # Safety
    ///
    /// The context must be current.
    pub unsafe fn apply_changes(&self, gl: &glow::Context, previous: Option<&Self>) {
        // Evaluates to true if the named field or method of the state differs from that of `previous`.
        macro_rules! has_changed {
            ($($accessor:tt)*) => { previous.is_none_or(|previous| previous.$($accessor)* != self.$($accessor)*) };
        }
        let state = &self.render_state;

        // SAFETY: The caller guarantees that the context is current.
        unsafe {
            let set_enabled = |capability, is_enabled| {
                if is_enabled { gl.enable(capability) } else { gl.disable(capability) }
            };

            if previous.is_none() {
                gl.enable(glow::DEPTH_TEST);
                gl.blend_equation(glow::FUNC_ADD);
            }
            if has_changed!(render_state.blend) {
                set_enabled(glow::BLEND, state.is_transparent());
                let color = BlendFactors::for_color(state.blend);
                let alpha = BlendFactors::for_alpha(state.blend);
                gl.blend_func_separate(color.source, color.destination, alpha.source, alpha.destination);
            }
            if has_changed!(render_state.cull) {
                set_enabled(glow::CULL_FACE, state.cull != Cull::None);
                gl.cull_face(if state.cull == Cull::Front { glow::FRONT } else { glow::BACK });
            }
            if has_changed!(is_front_clockwise) {
                gl.front_face(if self.is_front_clockwise { glow::CW } else { glow::CCW });
            }
            if has_changed!(render_state.depth_test) {
                gl.depth_func(to_gl_compare_function(state.depth_test.for_depth(self.is_reversed_z)));
            }
            if has_changed!(render_state.writes_depth()) {
                gl.depth_mask(state.writes_depth());
            }
            if has_changed!(render_state.color_write) {
                gl.color_mask(state.color_write, state.color_write, state.color_write, state.color_write);
            }
            if has_changed!(render_state.decal) {
                set_enabled(glow::POLYGON_OFFSET_FILL, state.decal);
                let toward_camera = if self.is_reversed_z { 1.0 } else { -1.0 };
                gl.polygon_offset(DECAL_OFFSET_FACTOR * toward_camera, DECAL_OFFSET_UNITS * toward_camera);
            }
            if has_changed!(render_state.stencil) {
                set_enabled(glow::STENCIL_TEST, state.stencil.is_some());
                if let Some(Stencil { test, reference, read_mask, write_mask, fail, depth_fail, pass }) = state.stencil
                {
                    gl.stencil_func(to_gl_compare_function(test), reference.into(), read_mask.into());
                    gl.stencil_mask(write_mask.into());
                    gl.stencil_op(to_gl_stencil_op(fail), to_gl_stencil_op(depth_fail), to_gl_stencil_op(pass));
                }
            }
        }
    }

    /// Resets the capabilities, the winding and the write masks to those of a new context. The masks matter because
    /// they also apply to the host's next `glClear`.
    ///
    /// # Safety
    ///
    /// The context must be current.
    pub unsafe fn restore_defaults(gl: &glow::Context) {
        // SAFETY: The caller guarantees that the context is current.
        unsafe {
            gl.disable(glow::BLEND);
            gl.disable(glow::CULL_FACE);
            gl.disable(glow::DEPTH_TEST);
            gl.disable(glow::POLYGON_OFFSET_FILL);
            gl.disable(glow::STENCIL_TEST);
            gl.front_face(glow::CCW);
            gl.depth_mask(true);
            gl.color_mask(true, true, true, true);
            gl.stencil_mask(u32::MAX);
        }
    }
}

/// The GL blend factors for either the color channels or the alpha channel.
struct BlendFactors {
    source: u32,
    destination: u32,
}

impl BlendFactors {
    /// The Porter-Duff "over" operator for a premultiplied source.
    const OVER: Self = Self { source: glow::ONE, destination: glow::ONE_MINUS_SRC_ALPHA };

    /// Returns the `srcRGB` and `dstRGB` arguments of `glBlendFuncSeparate` for `blend`.
    fn for_color(blend: Blend) -> Self {
        match blend {
            Blend::Opaque | Blend::Premultiplied => Self::OVER,
            Blend::Alpha => Self { source: glow::SRC_ALPHA, destination: glow::ONE_MINUS_SRC_ALPHA },
            Blend::Additive => Self { source: glow::SRC_ALPHA, destination: glow::ONE },
            Blend::Multiply => Self { source: glow::DST_COLOR, destination: glow::ONE_MINUS_SRC_ALPHA },
        }
    }

    /// Returns the `srcAlpha` and `dstAlpha` arguments of `glBlendFuncSeparate` for `blend`.
    fn for_alpha(blend: Blend) -> Self {
        match blend {
            Blend::Opaque | Blend::Premultiplied | Blend::Alpha => Self::OVER,
            // These modes add no coverage, so the destination's alpha is preserved.
            Blend::Additive | Blend::Multiply => Self { source: glow::ZERO, destination: glow::ONE },
        }
    }
}

fn to_gl_compare_function(compare: Compare) -> u32 {
    match compare {
        Compare::Never => glow::NEVER,
        Compare::Always => glow::ALWAYS,
        Compare::Equal => glow::EQUAL,
        Compare::NotEqual => glow::NOTEQUAL,
        Compare::Less => glow::LESS,
        Compare::Greater => glow::GREATER,
        Compare::LessEqual => glow::LEQUAL,
        Compare::GreaterEqual => glow::GEQUAL,
    }
}

fn to_gl_stencil_op(operation: StencilOp) -> u32 {
    match operation {
        StencilOp::Keep => glow::KEEP,
        StencilOp::Zero => glow::ZERO,
        StencilOp::Replace => glow::REPLACE,
        StencilOp::Invert => glow::INVERT,
        StencilOp::IncrementClamp => glow::INCR,
        StencilOp::DecrementClamp => glow::DECR,
        StencilOp::IncrementWrap => glow::INCR_WRAP,
        StencilOp::DecrementWrap => glow::DECR_WRAP,
    }
}
