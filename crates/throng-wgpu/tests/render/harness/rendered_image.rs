//! An image that was read back from the GPU, and assertions about its pixels.

use throng::Color;

/// The largest difference, in 8-bit sRGB units, at which two channel values count as equal.
const CHANNEL_TOLERANCE: u8 = 2;

/// A rendered frame. A failed assertion saves it as a PNG and reports the path.
pub struct Image {
    /// The width and height, in pixels.
    pub size: [u32; 2],
    /// RGBA8 pixels in sRGB, in row-major order from the top left.
    pub bytes: Vec<u8>,
}

impl Image {
    /// The RGB bytes of the pixel in column `x` and row `y`.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        let [width, height] = self.size;
        assert!(x < width && y < height, "pixel ({x}, {y}) is outside the {width}x{height} image");

        let offset = 4 * (y * width + x) as usize;
        [self.bytes[offset], self.bytes[offset + 1], self.bytes[offset + 2]]
    }

    /// The `(x, y)` coordinates of all pixels, in row-major order.
    pub fn coordinates(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let [width, height] = self.size;
        (0..width * height).map(move |index| (index % width, index / width))
    }

    /// Whether the pixel at `(x, y)` equals `color` within [`CHANNEL_TOLERANCE`].
    pub fn has_color(&self, x: u32, y: u32, color: impl Into<Color>) -> bool {
        is_within_tolerance(self.pixel(x, y), encode_srgb(color.into()))
    }

    /// Counts the pixels that equal `color` within [`CHANNEL_TOLERANCE`].
    pub fn count_pixels(&self, color: Color) -> usize {
        self.coordinates().filter(|&(x, y)| self.has_color(x, y, color)).count()
    }

    /// Asserts that the pixel at `(x, y)` equals `color` within [`CHANNEL_TOLERANCE`].
    #[track_caller]
    pub fn assert_pixel(&self, x: u32, y: u32, color: impl Into<Color>) {
        let actual = self.pixel(x, y);
        let expected = encode_srgb(color.into());
        assert!(
            is_within_tolerance(actual, expected),
            "pixel ({x}, {y}) is {actual:?}; expected {expected:?}; see {}",
            self.save("actual")
        );
    }

    /// Asserts that the image starts with `colors`, in row-major order. The remaining pixels are not checked.
    #[track_caller]
    pub fn assert_pixels<C: Into<Color>>(&self, colors: impl IntoIterator<Item = C>) {
        for ((x, y), color) in self.coordinates().zip(colors) {
            self.assert_pixel(x, y, color);
        }
    }

    /// Asserts that at most `max_mismatch_count` pixels differ from `expected`.
    ///
    /// Two blank images would match trivially, so many more pixels than that must differ from the top left pixel,
    /// which is assumed to be background.
    #[track_caller]
    pub fn assert_matches(&self, expected: &Self, max_mismatch_count: usize) {
        let background = self.pixel(0, 0);
        let foreground_count = self.coordinates().filter(|&(x, y)| self.pixel(x, y) != background).count();
        let foreground_threshold = 10 * (max_mismatch_count + 1);
        assert!(
            foreground_count > foreground_threshold,
            "{foreground_count} pixels differ from the background; expected more than {foreground_threshold}; see {}",
            self.save("actual")
        );

        let mismatch_count =
            self.coordinates().filter(|&(x, y)| !is_within_tolerance(self.pixel(x, y), expected.pixel(x, y))).count();
        assert!(
            mismatch_count <= max_mismatch_count,
            "{mismatch_count} pixels differ; expected at most {max_mismatch_count}; see {} and {}",
            self.save("actual"),
            expected.save("expected")
        );
    }

    /// Writes a PNG that is named after the running test and `suffix`, and returns its path.
    pub fn save(&self, suffix: &str) -> String {
        let test_name = std::thread::current().name().unwrap_or("image").replace("::", "-");
        let path = format!("{}/{test_name}-{suffix}.png", env!("CARGO_TARGET_TMPDIR"));
        let [width, height] = self.size;
        image::save_buffer(&path, &self.bytes, width, height, image::ColorType::Rgba8).unwrap();
        path
    }
}

/// Applies the sRGB transfer function and quantizes to 8 bits, independently of Throng's own conversion.
fn encode_srgb(color: Color) -> [u8; 3] {
    color.rgb().to_array().map(|linear| {
        let encoded = if linear <= 0.0031308 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
        (255.0 * encoded).round() as u8
    })
}

fn is_within_tolerance(actual: [u8; 3], expected: [u8; 3]) -> bool {
    (0..3).all(|channel| actual[channel].abs_diff(expected[channel]) <= CHANNEL_TOLERANCE)
}
