//! Plans and renders the viewport's frames, and picks objects in them.

use super::coloring::{
    AnimationRates, ColorMode, DrawColors, SubDraw, build_tints, collect_sub_draws, select_lod_color,
};
use super::occlusion_image::create_occlusion_image;
use super::profile::{FrameProfile, FrameStage, FrameTimer};
use super::render_targets::{COLOR_FORMAT, RenderTargets, RenderTargetsKey, create_present_pipeline};
use crate::common::options::RenderOptions;
use crate::window::scene::{LoadedScene, Session};
use anyhow::Result;
use eframe::egui::{Color32, ColorImage};
use eframe::egui_wgpu::RenderState;
use std::collections::HashSet;
use std::task::Poll;
use throng::{Camera, Color, ObjectId};
use throng_wgpu::offscreen::Gpu;
use throng_wgpu::{Pick, Renderer, Target, Tier, wgpu};

/// The sRGB clear color of the debug color modes.
const DEBUG_BACKGROUND: u32 = 0x202227;

/// Everything that a frame depends on, other than the scene and its view.
#[derive(Clone, Copy, PartialEq)]
pub struct DisplayOptions {
    /// The width and height of the image, in pixels.
    pub size: [u32; 2],
    pub tier: Tier,
    /// The camera to render from while the view's own camera, which is used for culling, is frozen.
    pub debug_camera: Option<Camera>,
    pub color_mode: ColorMode,
    pub selected_object: Option<ObjectId>,
    /// Whether to fill [`ViewportRenderer::drawn_objects`].
    pub collect_drawn_objects: bool,
    /// Whether to fill [`ViewportRenderer::occlusion_image`].
    pub capture_occlusion_buffer: bool,
}

/// The selected object and its descendants.
#[derive(Default)]
struct SelectedSubtree {
    root: Option<ObjectId>,
    /// The scene's object count when `objects` was collected. A change indicates that parts have been spawned.
    scene_object_count: usize,
    objects: HashSet<ObjectId>,
}

impl SelectedSubtree {
    /// Collects the objects again if the root or the scene's object count has changed.
    fn update(&mut self, loaded_scene: &LoadedScene, root: Option<ObjectId>) {
        let Some(root_id) = root else {
            *self = Self::default();
            return;
        };
        let scene_object_count = loaded_scene.scene.objects().len();
        if self.root != root || self.scene_object_count != scene_object_count {
            let objects = loaded_scene.collect_subtree(root_id).into_iter().collect();
            *self = Self { root, scene_object_count, objects };
        }
    }
}

/// Renders the scene to offscreen textures on the window's device.
pub struct ViewportRenderer {
    pub gpu: Gpu,
    pub target: Target,
    pub backend: Renderer,
    /// `None` until the first frame has been rendered.
    pub render_targets: Option<RenderTargets>,
    /// The objects that the last frame drew. If there is a selection, only the selected ones are included.
    pub drawn_objects: Vec<ObjectId>,
    /// The occlusion buffer of the last frame.
    pub occlusion_image: Option<ColorImage>,
    animation_rates: AnimationRates,
    draw_colors: DrawColors,
    selected_subtree: SelectedSubtree,
    pending_pick: Option<Pick>,
    present_pipeline: wgpu::RenderPipeline,
    /// The options of the frame that `render_targets` holds, or `None` if that frame is of another scene.
    last_options: Option<DisplayOptions>,
}

impl ViewportRenderer {
    pub fn new(render_state: &RenderState, options: &RenderOptions) -> Result<Self> {
        let gpu = Gpu {
            tier: Tier::detect(&render_state.adapter, &render_state.device.limits()),
            adapter: render_state.adapter.clone(),
            device: render_state.device.clone(),
            queue: render_state.queue.clone(),
        };
        let sample_count = options.sample_count.unwrap_or(RenderOptions::DEFAULT_SAMPLE_COUNT);
        let target = Target::new(COLOR_FORMAT, gpu.depth_format()).samples(sample_count);
        Ok(Self {
            backend: Renderer::with_tier(&gpu.adapter, &gpu.device, target, options.tier.unwrap_or(gpu.tier))?,
            present_pipeline: create_present_pipeline(&gpu.device, render_state.target_format),
            gpu,
            target,
            render_targets: None,
            drawn_objects: Vec::new(),
            occlusion_image: None,
            animation_rates: AnimationRates::default(),
            draw_colors: DrawColors::default(),
            selected_subtree: SelectedSubtree::default(),
            pending_pick: None,
            last_options: None,
        })
    }

    /// Discards all state that refers to objects. Call this when the scene is replaced.
    pub fn clear_scene_state(&mut self) {
        self.drawn_objects = Vec::new();
        self.animation_rates = AnimationRates::default();
        self.draw_colors = DrawColors::default();
        self.selected_subtree = SelectedSubtree::default();
        self.pending_pick = None;
        self.last_options = None;
    }

    /// Renders a frame, and returns its profile. Returns `None` without rendering if the image would be unchanged.
    /// After an error, the render targets keep the previous image.
    pub fn render_frame(
        &mut self,
        session: &mut Session,
        options: DisplayOptions,
        mut timer: FrameTimer,
    ) -> Result<Option<FrameProfile>> {
        if self.backend.tier() != options.tier {
            self.backend = Renderer::with_tier(&self.gpu.adapter, &self.gpu.device, self.target, options.tier)?;
        }
        self.selected_subtree.update(&session.loaded_scene, options.selected_object);
        let selected_objects = &self.selected_subtree.objects;
        let has_selection = !selected_objects.is_empty();
        timer.skip_interval();

        let LoadedScene { scene, view, background, .. } = &mut session.loaded_scene;
        let plan = scene.plan_in_stages([&*view], &mut |stage| timer.record_interval(FrameStage::Plan(stage)))?;
        if !plan.changed() && self.last_options == Some(options) {
            return Ok(None);
        }

        // The upload consumes the plan, so the debug displays read what they need from it first.
        let stats = plan.stats();
        let needs_all_objects = matches!(options.color_mode, ColorMode::ByLod | ColorMode::ByAnimationRate)
            || (options.collect_drawn_objects && !has_selection);
        let mut sub_draws = Vec::new();
        if needs_all_objects || has_selection {
            sub_draws = collect_sub_draws(&plan, view, |id| needs_all_objects || selected_objects.contains(&id))?;
        }
        let mut draw_tints = Vec::new();
        match options.color_mode {
            ColorMode::ByDraw => draw_tints = self.draw_colors.build_tints(&plan, view)?,
            ColorMode::ByAnimationRate if session.player.is_playing => self.animation_rates.record_frame(&plan),
            _ => {}
        }
        self.occlusion_image =
            if options.capture_occlusion_buffer { create_occlusion_image(&plan, view) } else { None };
        timer.skip_interval();

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        self.backend.set_observer(view, options.debug_camera);
        let frame = self.backend.upload(&self.gpu.queue, &mut encoder, plan)?;
        timer.record_interval(FrameStage::Upload);

        let key = RenderTargetsKey { size: options.size, has_selection_mask: has_selection };
        self.render_targets.take_if(|targets| targets.key != key);
        let RenderTargets { color, selection_mask, attachments, .. } = self
            .render_targets
            .get_or_insert_with(|| RenderTargets::new(&self.gpu, &self.present_pipeline, self.target, key));

        let debug_tints = match options.color_mode {
            ColorMode::Shaded => None,
            ColorMode::ByDraw => Some(draw_tints),
            ColorMode::ByLod => Some(build_tints(&sub_draws, |sub_draw| select_lod_color(scene, sub_draw))),
            ColorMode::ByAnimationRate => {
                Some(build_tints(&sub_draws, |sub_draw| self.animation_rates.select_color(scene, sub_draw.object())))
            }
        };
        let selected_sub_draws = sub_draws.iter().filter(|sub_draw| selected_objects.contains(&sub_draw.object()));
        let selection_tints = build_tints(selected_sub_draws, |_| Color32::WHITE);

        self.drawn_objects.clear();
        if options.collect_drawn_objects {
            let objects = sub_draws.iter().map(SubDraw::object);
            self.drawn_objects.extend(objects.filter(|id| !has_selection || selected_objects.contains(id)));
        }
        timer.skip_interval();

        let camera = options.debug_camera.unwrap_or(view.camera);
        if let Some(tints) = debug_tints {
            let mut pass = attachments.begin_pass(&mut encoder, color, Color::srgb(DEBUG_BACKGROUND), &camera);
            self.backend.draw_tinted(view, &tints, &mut pass)?;
        } else {
            frame.draw(view, &mut attachments.begin_pass(&mut encoder, color, *background, &camera))?;
        }
        if let Some(selection_mask) = selection_mask {
            let mut pass = attachments.begin_pass(&mut encoder, selection_mask, Color::BLACK.with_alpha(0.0), &camera);
            self.backend.draw_tinted(view, &selection_tints, &mut pass)?;
        }
        let command_buffer = encoder.finish();
        timer.record_interval(FrameStage::Encode);

        // The submission is not timed, because drivers may block on the GPU during it.
        self.gpu.queue.submit([command_buffer]);
        self.last_options = Some(options);
        Ok(Some(timer.into_profile(stats)))
    }

    /// Starts an asynchronous query for the object at pixel `[x, y]` of the last frame.
    pub fn start_pick(&mut self, loaded_scene: &LoadedScene, [x, y]: [u32; 2]) -> Result<()> {
        if let Some(DisplayOptions { size: size @ [width, height], .. }) = self.last_options {
            let pixel = [x.min(width - 1), y.min(height - 1)];
            self.pending_pick = Some(self.backend.pick(&self.gpu.queue, &loaded_scene.view, pixel, size)?);
        }
        Ok(())
    }

    pub fn has_pending_pick(&self) -> bool {
        self.pending_pick.is_some()
    }

    /// Returns the result of the pending query once, when it completes: the picked object, or `None` for the
    /// background. Returns `Poll::Pending` at all other times.
    pub fn poll_pick(&mut self, loaded_scene: &LoadedScene) -> Poll<Result<Option<ObjectId>, throng_wgpu::Error>> {
        let Some(pick) = &self.pending_pick else { return Poll::Pending };
        _ = self.gpu.device.poll(wgpu::PollType::Poll);
        let result = pick.poll(&loaded_scene.scene);
        if result.is_ready() {
            self.pending_pick = None;
        }
        result
    }
}
