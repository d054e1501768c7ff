//! A device's support for compressed texture formats.

use crate::formats::Compression;

/// The families of [`Compression`] formats that a device supports. By default it supports none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Compressions {
    /// True if the device supports [`Compression::Etc2Rgb`] and [`Compression::Etc2Rgba`].
    pub etc2: bool,
    /// True if the device supports [`Compression::Astc4x4`].
    pub astc: bool,
    /// True if the device supports [`Compression::Bc7`].
    pub bc7: bool,
}

impl Compressions {
    /// Returns true if the device can sample textures in the format `compression`.
    pub fn supports(self, compression: Compression) -> bool {
        match compression {
            Compression::Etc2Rgb | Compression::Etc2Rgba => self.etc2,
            Compression::Astc4x4 => self.astc,
            Compression::Bc7 => self.bc7,
        }
    }
}
