//! Creates an OpenGL ES context through EGL, with no window or surface.

use crate::error::{ContextError, Error};
use glow::HasContext;
use khronos_egl as egl;
use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

type EglLibrary = egl::DynamicInstance<egl::EGL1_5>;

/// `EGL_PLATFORM_SURFACELESS_MESA`, from the extension `EGL_MESA_platform_surfaceless`.
const PLATFORM_SURFACELESS: egl::Enum = 0x31dd;

/// An OpenGL ES context of version 3.0 or later.
///
/// It is current on its thread for its whole lifetime, so a thread can have only one at a time. The environment
/// variable `MESA_GLES_VERSION_OVERRIDE=3.0` restricts Mesa to OpenGL ES 3.0.
pub struct Context {
    /// The GL functions of the context.
    pub gl: Arc<glow::Context>,
    egl: &'static EglLibrary,
    display: egl::Display,
    handle: egl::Context,
}

impl Context {
    /// Creates a context, and makes it current on the calling thread.
    ///
    /// # Errors
    ///
    /// Returns [`Error::ContextCreationFailed`] if EGL 1.5 or OpenGL ES 3 is unavailable, or if the thread already has
    /// a current EGL context.
    pub fn new() -> Result<Self, Error> {
        let egl = load_library()?;
        if egl.get_current_context().is_some() {
            return Err(ContextError::AlreadyCurrent.into());
        }

        let display = find_display(egl).ok_or(ContextError::NoDisplay)?;
        check_egl_call("eglInitialize", egl.initialize(display))?;
        check_egl_call("eglBindAPI", egl.bind_api(egl::OPENGL_ES_API))?;

        let config_attributes =
            [egl::RENDERABLE_TYPE, egl::OPENGL_ES3_BIT, egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::NONE];
        let config = check_egl_call("eglChooseConfig", egl.choose_first_config(display, &config_attributes))?
            .ok_or(ContextError::NoConfig)?;

        let context_attributes = [egl::CONTEXT_MAJOR_VERSION, 3, egl::NONE];
        let handle =
            check_egl_call("eglCreateContext", egl.create_context(display, config, None, &context_attributes))?;
        check_egl_call("eglMakeCurrent", egl.make_current(display, None, None, Some(handle)))?;

        // SAFETY: The context is current, and EGL returns the addresses of its functions.
        let gl = unsafe { glow::Context::from_loader_function(|name| get_proc_address(egl, name)) };
        Ok(Self { gl: Arc::new(gl), egl, display, handle })
    }

    /// Returns the address of the GL function `name`, or null if EGL does not provide it.
    pub fn get_proc_address(&self, name: &str) -> *const c_void {
        get_proc_address(self.egl, name)
    }

    /// The `GL_RENDERER` and `GL_VERSION` strings, formatted as one line.
    pub fn driver_description(&self) -> String {
        // SAFETY: The context is current.
        unsafe {
            let device_name = self.gl.get_parameter_string(glow::RENDERER);
            let version = self.gl.get_parameter_string(glow::VERSION);
            format!("{device_name} on {version}")
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        _ = self.egl.make_current(self.display, None, None, None);
        _ = self.egl.destroy_context(self.display, self.handle);
    }
}

/// Loads the system's EGL library on the first call. It is never unloaded, because drivers do not support that.
fn load_library() -> Result<&'static EglLibrary, ContextError> {
    static LIBRARY: OnceLock<Result<EglLibrary, ContextError>> = OnceLock::new();

    let load_result = LIBRARY.get_or_init(|| {
        // SAFETY: The system's libEGL implements the EGL API.
        unsafe { EglLibrary::load_required() }.map_err(|error| ContextError::LibraryUnavailable(error.to_string()))
    });
    load_result.as_ref().map_err(ContextError::clone)
}

/// Returns Mesa's surfaceless display, which needs no window system, or else the platform's default display.
fn find_display(egl: &EglLibrary) -> Option<egl::Display> {
    // SAFETY: `EGL_DEFAULT_DISPLAY` is a valid native display on every platform.
    unsafe {
        let surfaceless = egl.get_platform_display(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE]);
        surfaceless.ok().or_else(|| egl.get_display(egl::DEFAULT_DISPLAY))
    }
}

fn get_proc_address(egl: &EglLibrary, name: &str) -> *const c_void {
    egl.get_proc_address(name).map_or(std::ptr::null(), |function| function as *const c_void)
}

/// Converts the error in `result` to a [`ContextError`] that names the EGL function.
fn check_egl_call<T>(function_name: &'static str, result: Result<T, egl::Error>) -> Result<T, ContextError> {
    result.map_err(|error| ContextError::EglCallFailed { function_name, message: error.to_string() })
}
