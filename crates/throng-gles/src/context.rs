//! The host's GL context with its limits, and an owning wrapper for the objects that are created in it.

use crate::error::Error;
use glow::HasContext;
use std::cell::Cell;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;
use throng::Compressions;

/// The size of a word in bytes. Every uniform component and vertex component in this crate is one 32-bit word.
pub(crate) const WORD_BYTES: usize = size_of::<u32>();

/// The minimum alignment of a uniform block in its buffer, which is the size of a `vec4`.
const MIN_BLOCK_ALIGNMENT_WORDS: usize = 4;

/// The host's context, which is current whenever this value is used. It dereferences to the GL functions.
pub(crate) struct GlContext {
    functions: Arc<glow::Context>,
    /// True once the context is lost. Its objects must not be deleted then, because the same handles may identify
    /// unrelated objects in the context that replaces it.
    is_lost: Cell<bool>,
    /// The maximum width and height of a texture, in texels.
    pub max_texture_size: u32,
    pub max_texture_layers: u32,
    /// The compressed texture formats that the device supports.
    pub compressions: Compressions,
    /// The required alignment of a uniform block's offset in its buffer.
    pub block_alignment_words: usize,
    /// The maximum size of a uniform block.
    pub max_block_bytes: u32,
    /// The maximum degree of anisotropic filtering. It is 1 if the device lacks the extension.
    pub max_anisotropy: f32,
}

impl Deref for GlContext {
    type Target = glow::Context;

    fn deref(&self) -> &glow::Context {
        &self.functions
    }
}

impl GlContext {
    /// Checks that `gl` is OpenGL ES 3.0 or later, and queries its limits.
    ///
    /// # Safety
    ///
    /// `gl` must be current now, and whenever the result or an object created with it is used or dropped.
    pub unsafe fn new(gl: Arc<glow::Context>) -> Result<Rc<Self>, Error> {
        if !gl.version().is_embedded || gl.version().major < 3 {
            // SAFETY: The caller guarantees that the context is current.
            let version = unsafe { gl.get_parameter_string(glow::VERSION) };
            return Err(Error::UnsupportedVersion { version });
        }

        // SAFETY: The caller guarantees that the context is current.
        let query_limit = |parameter| unsafe { gl.get_parameter_i32(parameter) }.max(0) as u32;
        let has_extension = |name| gl.supported_extensions().contains(name);

        let compressions = Compressions {
            // ETC2 is part of OpenGL ES 3.0, but not of WebGL2.
            etc2: cfg!(not(target_family = "wasm")),
            astc: has_extension("GL_KHR_texture_compression_astc_ldr"),
            bc7: has_extension("GL_EXT_texture_compression_bptc"),
        };
        let block_alignment_bytes = query_limit(glow::UNIFORM_BUFFER_OFFSET_ALIGNMENT) as usize;
        let max_anisotropy = if has_extension("GL_EXT_texture_filter_anisotropic") {
            // SAFETY: The caller guarantees that the context is current.
            unsafe { gl.get_parameter_f32(glow::MAX_TEXTURE_MAX_ANISOTROPY) }
        } else {
            1.0
        };

        Ok(Rc::new(Self {
            is_lost: Cell::new(false),
            max_texture_size: query_limit(glow::MAX_TEXTURE_SIZE),
            max_texture_layers: query_limit(glow::MAX_ARRAY_TEXTURE_LAYERS),
            compressions,
            block_alignment_words: block_alignment_bytes.div_ceil(WORD_BYTES).max(MIN_BLOCK_ALIGNMENT_WORDS),
            max_block_bytes: query_limit(glow::MAX_UNIFORM_BLOCK_SIZE),
            max_anisotropy,
            functions: gl,
        }))
    }

    /// Marks the context as lost, so that dropping its objects makes no GL call.
    pub fn mark_lost(&self) {
        self.is_lost.set(true);
    }

    /// Returns [`Error::OutOfMemory`] if the preceding allocation failed. GL reports that only through `glGetError`,
    /// so this also clears error flags that the host has not read.
    pub fn check_allocation(&self) -> Result<(), Error> {
        // A context has one flag for each error code. The loop is bounded, because a lost context may never return
        // `NO_ERROR`.
        const MAX_ERROR_FLAG_COUNT: usize = 8;

        for _ in 0..MAX_ERROR_FLAG_COUNT {
            // SAFETY: The context is current.
            match unsafe { self.get_error() } {
                glow::NO_ERROR => break,
                glow::OUT_OF_MEMORY => return Err(Error::OutOfMemory),
                _ => {}
            }
        }
        Ok(())
    }
}

/// The `glDelete*` function for objects with handles of type `T`.
type DeleteFn<T> = unsafe fn(&glow::Context, T);

/// Owns a GL object, and deletes it on drop unless the context is lost.
pub(crate) struct GlObject<T: Copy> {
    pub handle: T,
    gl: Rc<GlContext>,
    delete: DeleteFn<T>,
}

impl<T: Copy> GlObject<T> {
    /// Takes ownership of the object in `creation_result`, which is the result of one of `glow`'s `create_*` calls.
    pub fn new(gl: &Rc<GlContext>, creation_result: Result<T, String>, delete: DeleteFn<T>) -> Result<Self, Error> {
        let handle = creation_result.map_err(Error::ObjectCreationFailed)?;
        Ok(Self { handle, gl: gl.clone(), delete })
    }

    /// The context that the object was created in.
    pub fn context(&self) -> &GlContext {
        &self.gl
    }
}

impl<T: Copy> Drop for GlObject<T> {
    fn drop(&mut self) {
        if !self.gl.is_lost.get() {
            // SAFETY: The context is current, and this value is the only owner of the object.
            unsafe { (self.delete)(&self.gl, self.handle) }
        }
    }
}
