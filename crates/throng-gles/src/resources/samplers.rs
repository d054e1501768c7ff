//! Caches one GL sampler object for each combination of filtering and wrapping.

use crate::context::{GlContext, GlObject};
use crate::error::Error;
use glow::HasContext;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;
use throng::{Filter, Sampler, Wrap};

/// The sampler objects of one scene.
#[derive(Default)]
pub(crate) struct SamplerCache {
    samplers: FxHashMap<Sampler, GlObject<glow::Sampler>>,
}

impl SamplerCache {
    /// Returns the sampler object for `descriptor`, and creates it if it is not cached.
    pub fn get_or_create(&mut self, gl: &Rc<GlContext>, descriptor: Sampler) -> Result<glow::Sampler, Error> {
        match self.samplers.entry(descriptor) {
            Entry::Occupied(entry) => Ok(entry.get().handle),
            Entry::Vacant(entry) => Ok(entry.insert(create_sampler(gl, descriptor)?).handle),
        }
    }
}

/// Creates a sampler object. Anisotropy is clamped to the device's limit, and applies only to trilinear filtering.
fn create_sampler(gl: &Rc<GlContext>, descriptor: Sampler) -> Result<GlObject<glow::Sampler>, Error> {
    let mag_filter = to_gl_filter(descriptor.mag, None);
    let min_filter = to_gl_filter(descriptor.min, descriptor.mip);
    let [wrap_s, wrap_t] = descriptor.wrap.map(to_gl_wrap_mode);
    let anisotropy = f32::from(descriptor.anisotropy).min(gl.max_anisotropy);
    let is_trilinear = mag_filter == glow::LINEAR && min_filter == glow::LINEAR_MIPMAP_LINEAR;

    // SAFETY: The context is current.
    unsafe {
        let sampler = GlObject::new(gl, gl.create_sampler(), glow::Context::delete_sampler)?;
        gl.sampler_parameter_i32(sampler.handle, glow::TEXTURE_MAG_FILTER, mag_filter as i32);
        gl.sampler_parameter_i32(sampler.handle, glow::TEXTURE_MIN_FILTER, min_filter as i32);
        gl.sampler_parameter_i32(sampler.handle, glow::TEXTURE_WRAP_S, wrap_s as i32);
        gl.sampler_parameter_i32(sampler.handle, glow::TEXTURE_WRAP_T, wrap_t as i32);
        if anisotropy > 1.0 && is_trilinear {
            gl.sampler_parameter_f32(sampler.handle, glow::TEXTURE_MAX_ANISOTROPY, anisotropy);
        }
        Ok(sampler)
    }
}

/// Combines the filter within a mip level with the filter between levels. A `mip_filter` of `None` disables mipmaps.
fn to_gl_filter(texel_filter: Filter, mip_filter: Option<Filter>) -> u32 {
    match (texel_filter, mip_filter) {
        (Filter::Nearest, None) => glow::NEAREST,
        (Filter::Linear, None) => glow::LINEAR,
        (Filter::Nearest, Some(Filter::Nearest)) => glow::NEAREST_MIPMAP_NEAREST,
        (Filter::Linear, Some(Filter::Nearest)) => glow::LINEAR_MIPMAP_NEAREST,
        (Filter::Nearest, Some(Filter::Linear)) => glow::NEAREST_MIPMAP_LINEAR,
        (Filter::Linear, Some(Filter::Linear)) => glow::LINEAR_MIPMAP_LINEAR,
    }
}

fn to_gl_wrap_mode(wrap: Wrap) -> u32 {
    match wrap {
        Wrap::Repeat => glow::REPEAT,
        Wrap::Mirror => glow::MIRRORED_REPEAT,
        Wrap::Clamp => glow::CLAMP_TO_EDGE,
    }
}
