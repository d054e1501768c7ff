//! A renderer whose frames are recorded into encoders that the test submits, and image comparison.

use std::sync::{Mutex, MutexGuard, PoisonError};
use throng::{Color, Scene, View};
use throng_wgpu::offscreen::{Attachments, Gpu};
use throng_wgpu::wgpu::{CommandEncoder, Texture, TextureFormat};
use throng_wgpu::{Frame, Renderer, Target, Tier};

pub type TestResult<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub const IMAGE_SIZE: [u32; 2] = [96, 96];
pub const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

/// The largest difference of a channel for which two pixels are equal.
const CHANNEL_TOLERANCE: u8 = 2;

/// Serializes the tests. wgpu and `throng-gles` share one EGL display, which wgpu terminates with its instance.
pub fn lock_display() -> MutexGuard<'static, ()> {
    static DISPLAY: Mutex<()> = Mutex::new(());
    DISPLAY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `test` with a new host on each tier that the adapter supports.
pub fn run_on_each_tier(mut test: impl FnMut(&mut Host) -> TestResult) -> TestResult {
    let _display = lock_display();
    for tier in [Tier::Low, Tier::Full] {
        match Gpu::new(Some(tier)) {
            Err(throng_wgpu::Error::UnsupportedDevice(_)) if tier == Tier::Full => {}
            gpu => test(&mut Host::new(&gpu?)?)?,
        }
    }
    Ok(())
}

pub fn create_target() -> Target {
    Target::new(COLOR_FORMAT, TextureFormat::Depth32Float)
}

/// The state of an application that renders with wgpu.
pub struct Host {
    pub gpu: Gpu,
    pub renderer: Renderer,
    attachments: Attachments,
}

impl Host {
    pub fn new(gpu: &Gpu) -> TestResult<Self> {
        let target = create_target();
        let renderer = Renderer::with_tier(&gpu.adapter, &gpu.device, target, gpu.tier)?;
        Ok(Self { gpu: gpu.clone(), renderer, attachments: Attachments::new(&gpu.device, target, IMAGE_SIZE) })
    }

    pub fn create_encoder(&self) -> CommandEncoder {
        self.gpu.device.create_command_encoder(&Default::default())
    }

    pub fn submit(&self, encoder: CommandEncoder) {
        self.gpu.queue.submit([encoder.finish()]);
    }

    /// Uploads a plan of `view` into `encoder`.
    pub fn upload(
        &mut self,
        scene: &mut Scene,
        view: &View,
        encoder: &mut CommandEncoder,
    ) -> Result<Frame<'_>, throng_wgpu::Error> {
        self.renderer.upload(&self.gpu.queue, encoder, scene.plan([view])?)
    }

    /// Uploads into `upload_encoder`, and draws into `draw_encoder` or else into the same encoder. Returns the texture
    /// that has the frame's image after both are submitted.
    pub fn record_frame(
        &mut self,
        scene: &mut Scene,
        view: &View,
        upload_encoder: &mut CommandEncoder,
        draw_encoder: Option<&mut CommandEncoder>,
    ) -> TestResult<Texture> {
        let texture = self.gpu.attachment(IMAGE_SIZE, COLOR_FORMAT);
        let output = texture.create_view(&Default::default());
        let frame = self.renderer.upload(&self.gpu.queue, upload_encoder, scene.plan([view])?)?;

        let draw_encoder = draw_encoder.unwrap_or(upload_encoder);
        frame.draw(view, &mut self.attachments.begin_pass(draw_encoder, &output, Color::BLACK, &view.camera))?;
        Ok(texture)
    }

    /// Records one frame, submits it, and returns its pixels.
    pub fn render_image(&mut self, scene: &mut Scene, view: &View) -> TestResult<Vec<u8>> {
        let mut encoder = self.create_encoder();
        let texture = self.record_frame(scene, view, &mut encoder, None)?;
        self.submit(encoder);
        Ok(self.gpu.read(&texture)?)
    }
}

/// Returns the number of RGBA pixels in which two images differ.
pub fn count_different_pixels(actual: &[u8], expected: &[u8]) -> usize {
    assert_eq!(actual.len(), expected.len());
    let is_different = |(actual_pixel, expected_pixel): &(&[u8], &[u8])| {
        actual_pixel.iter().zip(*expected_pixel).any(|(left, right)| left.abs_diff(*right) > CHANNEL_TOLERANCE)
    };
    actual.chunks(4).zip(expected.chunks(4)).filter(is_different).count()
}
