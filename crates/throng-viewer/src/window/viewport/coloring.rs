//! Debug color modes, which show each object's draw call, LOD level or animation update rate.

use crate::common::copies::golden_ratio_sequence;
use crate::window::theme::PALETTE;
use eframe::egui::ecolor::Hsva;
use eframe::egui::{Color32, Rgba};
use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use throng::{Color, DrawPiece, Error, ObjectId, Plan, Scene, View};
use throng_wgpu::Tint;

/// A color and its label.
pub type LegendEntry = (Color32, &'static str);

/// The color of an object that the color mode does not apply to.
const NOT_APPLICABLE_COLOR: Color32 = Color32::from_rgb(0x86, 0x8a, 0x92);

/// Higher LOD levels have the same color as this one.
const MAX_COLORED_LOD_LEVEL: usize = 4;
const LOD_LEGEND: [LegendEntry; 6] = [
    (PALETTE[0], "Level 0"),
    (PALETTE[1], "1"),
    (PALETTE[2], "2"),
    (PALETTE[3], "3"),
    (PALETTE[4], "4 and up"),
    (NOT_APPLICABLE_COLOR, "No LODs"),
];
const ANIMATION_RATE_LEGEND: [LegendEntry; 5] = [
    (PALETTE[4], "Posed in every frame"),
    (PALETTE[2], "Every 2nd"),
    (PALETTE[1], "3rd or 4th"),
    (PALETTE[0], "Less often"),
    (NOT_APPLICABLE_COLOR, "No skeleton"),
];

/// What determines the color of an object in the viewport.
#[derive(Clone, Copy, PartialEq)]
pub enum ColorMode {
    Shaded,
    ByDraw,
    ByLod,
    ByAnimationRate,
}

impl ColorMode {
    /// Every mode, with its label.
    pub const OPTIONS: [(Self, &str); 4] = [
        (Self::Shaded, "Shaded"),
        (Self::ByDraw, "By draw"),
        (Self::ByLod, "By LOD"),
        (Self::ByAnimationRate, "By animation rate"),
    ];

    pub fn legend(self) -> &'static [LegendEntry] {
        match self {
            Self::Shaded | Self::ByDraw => &[],
            Self::ByLod => &LOD_LEGEND,
            Self::ByAnimationRate => &ANIMATION_RATE_LEGEND,
        }
    }
}

/// The index and instance ranges of a draw that belong to one object.
pub struct SubDraw {
    pass_index: usize,
    draw_index: usize,
    piece: DrawPiece,
}

impl SubDraw {
    pub fn object(&self) -> ObjectId {
        self.piece.instance.object
    }
}

/// Splits the draws of `view` by object, and returns the sub-draws of the objects that pass `filter`, in draw order.
pub fn collect_sub_draws(plan: &Plan, view: &View, filter: impl Fn(ObjectId) -> bool) -> Result<Vec<SubDraw>, Error> {
    let mut sub_draws = Vec::new();
    for pass_index in 0..view.passes.len() {
        for (draw_index, draw) in plan.draws(view, pass_index)?.iter().enumerate() {
            for piece in plan.pieces(view, draw)? {
                if filter(piece.instance.object) {
                    sub_draws.push(SubDraw { pass_index, draw_index, piece });
                }
            }
        }
    }
    Ok(sub_draws)
}

/// Returns tints that give each sub-draw its color. Adjacent sub-draws of the same color share a tint.
pub fn build_tints<'a>(
    sub_draws: impl IntoIterator<Item = &'a SubDraw>,
    select_color: impl Fn(&SubDraw) -> Color32,
) -> Vec<Tint> {
    let mut tints: Vec<Tint> = Vec::new();
    for sub_draw in sub_draws {
        let tint = Tint {
            pass_index: sub_draw.pass_index,
            draw_index: sub_draw.draw_index,
            indices: sub_draw.piece.indices.clone(),
            instances: sub_draw.piece.instances.clone(),
            color: to_linear_color(select_color(sub_draw)),
        };
        let is_joined = tints.last_mut().is_some_and(|previous| previous.try_merge(&tint));
        if !is_joined {
            tints.push(tint);
        }
    }
    tints
}

fn to_linear_color(color: impl Into<Rgba>) -> Color {
    let [r, g, b, _] = color.into().to_array();
    Color::linear(r, g, b)
}

/// Returns the color of the LOD level that a sub-draw's mesh belongs to.
pub fn select_lod_color(scene: &Scene, sub_draw: &SubDraw) -> Color32 {
    let Ok(shape) = scene.shape(sub_draw.object()) else { return NOT_APPLICABLE_COLOR };
    let mesh = sub_draw.piece.instance.mesh;
    let level = shape.lod_levels().position(|(level_shape, _)| level_shape.parts().any(|part| part.mesh == mesh));
    level.map_or(NOT_APPLICABLE_COLOR, |level| LOD_LEGEND[level.min(MAX_COLORED_LOD_LEVEL)].0)
}

/// Assigns each draw a color that stays the same while other draws appear and disappear.
#[derive(Default)]
pub struct DrawColors {
    /// Maps the hash of a draw's state to a color index. Indices are assigned in order of first appearance.
    color_indices: HashMap<u64, u32>,
}

impl DrawColors {
    /// Returns one tint for each draw of `view`.
    pub fn build_tints(&mut self, plan: &Plan, view: &View) -> Result<Vec<Tint>, Error> {
        let mut tints = Vec::new();
        let mut used_keys = HashSet::new();
        for pass_index in 0..view.passes.len() {
            for (draw_index, draw) in plan.draws(view, pass_index)?.iter().enumerate() {
                let hasher = self.color_indices.hasher();
                let state = (pass_index, draw.mesh, draw.material, draw.page, draw.pool, draw.order, draw.mirrored);
                let mut key = hasher.hash_one(state);
                if !used_keys.insert(key) {
                    // Draws with the same state are distinguished by their first object.
                    let first_object = plan.instances(view, draw)?.next().map(|instance| instance.object);
                    key = hasher.hash_one((key, first_object));
                }

                let next_color_index = self.color_indices.len() as u32;
                let color_index = *self.color_indices.entry(key).or_insert(next_color_index);
                tints.push(Tint {
                    pass_index,
                    draw_index,
                    indices: draw.indices.clone(),
                    instances: draw.instances.clone(),
                    color: generate_distinct_color(color_index),
                });
            }
        }
        Ok(tints)
    }
}

/// Returns a color whose hue is far from those of all lower indices. It cycles through three brightness levels.
fn generate_distinct_color(color_index: u32) -> Color {
    const FIRST_HUE: f32 = 0.58;

    let hue = (FIRST_HUE + golden_ratio_sequence(color_index)).fract();
    let brightness_level = (color_index % 3) as f32;
    to_linear_color(Hsva::new(hue, 0.9 - 0.08 * brightness_level, 0.7 + 0.12 * brightness_level, 1.0))
}

/// The most recent pose update of a skeleton.
struct PoseUpdate {
    frame_index: u32,
    /// The number of frames since the update before it.
    frame_interval: u32,
}

/// Measures how often each skeleton's pose is updated.
#[derive(Default)]
pub struct AnimationRates {
    frame_index: u32,
    last_updates: HashMap<ObjectId, PoseUpdate>,
}

impl AnimationRates {
    /// Records the skeletons that `plan` has posed. Call this only for frames in which the clock has advanced.
    pub fn record_frame(&mut self, plan: &Plan) {
        self.frame_index += 1;
        for skeleton in plan.posed() {
            let frame_interval = self.last_updates.get(&skeleton).map_or(1, |last| self.frame_index - last.frame_index);
            self.last_updates.insert(skeleton, PoseUpdate { frame_index: self.frame_index, frame_interval });
        }
    }

    /// Returns the color for the update rate of the skeleton that `object` belongs to.
    pub fn select_color(&self, scene: &Scene, object: ObjectId) -> Color32 {
        let Ok(Some(skeleton)) = scene.skeleton_of(object) else { return NOT_APPLICABLE_COLOR };
        // The interval in progress counts as soon as it is certain to exceed the last complete one.
        let frame_interval = match self.last_updates.get(&skeleton) {
            Some(last) => last.frame_interval.max(self.frame_index - last.frame_index + 1),
            None => u32::MAX,
        };
        let legend_index = match frame_interval {
            0..=1 => 0,
            2 => 1,
            3..=4 => 2,
            _ => 3,
        };
        ANIMATION_RATE_LEGEND[legend_index].0
    }
}
