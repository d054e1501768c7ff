//! The application side of the soak test, which records, submits and sometimes abandons frames.

use crate::harness::*;
use crate::random_scene::RandomScene;
use fastrand::Rng;
use throng_wgpu::Renderer;

const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

/// A renderer, and a render target that follows the scene's `target_size`.
pub struct Host {
    pub gpu: Gpu,
    pub renderer: Renderer,
    target: Target,
    framebuffer: Framebuffer,
}

/// The textures that are recreated when the target is resized.
struct Framebuffer {
    size: [u32; 2],
    color_view: wgpu::TextureView,
    attachments: Attachments,
}

impl Framebuffer {
    fn new(gpu: &Gpu, target: Target, size: [u32; 2]) -> Self {
        Self {
            size,
            color_view: gpu.attachment(size, COLOR_FORMAT).create_view(&Default::default()),
            attachments: Attachments::new(&gpu.device, target, size),
        }
    }
}

impl Host {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> TestResult<Self> {
        let target = Target::new(COLOR_FORMAT, gpu.depth_format());
        let renderer = Renderer::with_tier(&gpu.adapter, &gpu.device, target, gpu.tier)?;
        Ok(Self { gpu: gpu.clone(), renderer, target, framebuffer: Framebuffer::new(gpu, target, size) })
    }

    /// Edits the scene and draws it. At random, the frame is dropped after planning or after recording, or is followed
    /// by a pick whose result is never read.
    pub fn run_frame(&mut self, random_scene: &mut RandomScene, rng: &mut Rng) -> TestResult {
        random_scene.apply_random_edits(rng)?;
        match rng.u32(..2000) {
            0 => drop(self.record_frame(random_scene)?),
            1..20 => drop(random_scene.scene.plan([&random_scene.view])?),
            20..30 => {
                self.submit_frame(random_scene)?;
                let pixel = random_scene.target_size.map(|side| rng.u32(..side));
                self.renderer.pick(&self.gpu.queue, &random_scene.view, pixel, random_scene.target_size)?;
            }
            _ => self.submit_frame(random_scene)?,
        }

        // Only one frame in four waits, so that several frames are usually in flight.
        if rng.u8(..4) == 0 {
            self.gpu.wait_until_idle()?;
        }
        Ok(())
    }

    /// Draws the scene without editing it, and reads the image back.
    pub fn render_image(&mut self, random_scene: &mut RandomScene) -> TestResult<Image> {
        self.submit_frame(random_scene)?;
        Ok(Image { size: self.framebuffer.size, bytes: self.gpu.read(self.framebuffer.color_view.texture())? })
    }

    fn submit_frame(&mut self, random_scene: &mut RandomScene) -> TestResult {
        let commands = self.record_frame(random_scene)?.finish();
        self.gpu.queue.submit([commands]);
        Ok(())
    }

    /// Resizes the framebuffer if necessary, plans a frame, and records its uploads and draws.
    fn record_frame(&mut self, random_scene: &mut RandomScene) -> TestResult<wgpu::CommandEncoder> {
        if self.framebuffer.size != random_scene.target_size {
            self.framebuffer = Framebuffer::new(&self.gpu, self.target, random_scene.target_size);
        }

        let view = &random_scene.view;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let frame = self.renderer.upload(&self.gpu.queue, &mut encoder, random_scene.scene.plan([view])?)?;
        let Framebuffer { color_view, attachments, .. } = &self.framebuffer;
        frame.draw(view, &mut attachments.begin_pass(&mut encoder, color_view, BLACK, &view.camera))?;
        Ok(encoder)
    }
}
