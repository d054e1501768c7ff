//! An instrument cluster of hundreds of small, distinct meshes that all move in each frame.
//!
//! It lies in the plane z = 0, and its unit is a pixel of a 1920x800 display. Its meshes have only positions and
//! colors, and its three materials are unlit. There is no depth test, so `Object::order` determines the layering.

mod dial;
mod flat_mesh;
mod font;
mod motion;
mod palette;
mod part;
mod road;
mod status;

use crate::Demo;
use motion::{Gauge, Motion, VehicleState};
use palette::NIGHT;
use part::{Lamp, Part};
use throng::glam::{Affine3, Vec2, Vec3, vec2};
use throng::{
    Blend, Camera, Color, Compare, Error, Material, MaterialId, Object, ObjectId, Property, PropertySet, PropertySetId,
    RenderState, Scene, View,
};

const SEED: u64 = 3;
const DEFAULT_PART_COUNT: usize = 900;
const DISPLAY_SIZE: Vec2 = vec2(1920.0, 800.0);
/// The distance from the camera to the display, in pixels.
const EYE_DISTANCE: f32 = 3000.0;

/// Two dials, indicator lights and a view of the road. Each part's color is in its `base_color` property.
pub struct Dashboard {
    /// The opaque, the alpha-blended and the additive material, in that order.
    pub materials: [MaterialId; 3],
    base_color: Property<Color>,
    /// The object of each part. `animations` and `transforms` have the same order.
    part_ids: Vec<ObjectId>,
    animations: Vec<PartAnimation>,
    transforms: Vec<Affine3>,
    /// The object of each part that is a lamp. `lamps` and `lamp_colors` have the same order.
    lamp_ids: Vec<ObjectId>,
    lamps: Vec<Lamp>,
    lamp_colors: Vec<Color>,
    /// The hundreds, tens and ones of the speed, and the gear.
    readouts: [Readout; 4],
}

/// The inputs from which a part's transform is computed in each frame.
struct PartAnimation {
    origin: Vec2,
    motion: Motion,
}

/// A display of one decimal digit, made of ten objects of which one is visible.
#[derive(Default)]
struct Readout {
    digit_ids: [ObjectId; 10],
    visible_digit: usize,
}

impl Readout {
    fn set_digit(&mut self, scene: &mut Scene, digit: usize) -> Result<(), Error> {
        if digit != self.visible_digit {
            scene.set_visible(self.digit_ids[self.visible_digit], false)?;
            scene.set_visible(self.digit_ids[digit], true)?;
            self.visible_digit = digit;
        }
        Ok(())
    }
}

/// Adds an unlit material that neither tests nor writes depth.
fn add_material(scene: &mut Scene, blend: Blend) -> Result<MaterialId, Error> {
    let state = RenderState { blend, depth_test: Compare::Always, depth_write: Some(false), ..Default::default() };
    scene.add_material(Material { state, fog: false, ..Material::unlit(Color::WHITE) })
}

impl Dashboard {
    /// Adds the default cluster of 900 parts to `scene`.
    pub(crate) fn new(scene: &mut Scene) -> Result<Self, Error> {
        Self::with_part_count(scene, DEFAULT_PART_COUNT)
    }

    /// Adds a cluster of `part_count` parts to `scene`. The instruments always have about 500 parts, even if
    /// `part_count` is lower. The remaining parts are dots that form the hills beside the road.
    ///
    /// # Errors
    ///
    /// Returns the [`Error`] of the scene edit that failed, if the parts exceed the capacity or the limits of `scene`.
    pub fn with_part_count(scene: &mut Scene, part_count: usize) -> Result<Self, Error> {
        let mut parts = Vec::new();
        let mut rng = fastrand::Rng::with_seed(SEED);
        dial::add_dials(&mut parts);
        road::add_road_view(&mut parts, &mut rng);
        status::add_status_displays(&mut parts, &mut rng);
        let dot_count = part_count.saturating_sub(parts.len());
        road::add_hill_dots(&mut parts, dot_count, &mut rng);

        let materials = [
            add_material(scene, Blend::Opaque)?,
            add_material(scene, Blend::Alpha)?,
            add_material(scene, Blend::Additive)?,
        ];
        let property_set = scene.add_property_set(PropertySet::new("instrument").with("base_color", Color::WHITE))?;
        let mut dashboard = Self {
            materials,
            base_color: scene.property(property_set, "base_color")?,
            part_ids: Vec::new(),
            animations: Vec::new(),
            transforms: Vec::new(),
            lamp_ids: Vec::new(),
            lamps: Vec::new(),
            lamp_colors: Vec::new(),
            readouts: Default::default(),
        };
        for part in parts {
            dashboard.spawn_part(scene, part, property_set)?;
        }

        dashboard.animate_scene(scene, 0.0)?;
        Ok(dashboard)
    }

    /// Spawns `part`, and records what is needed to animate it.
    fn spawn_part(&mut self, scene: &mut Scene, part: Part, property_set: PropertySetId) -> Result<(), Error> {
        let mesh = scene.add_mesh(part.mesh.into())?;
        let mut object = Object::new(mesh, self.materials[part.blend_mode as usize])
            .order(part.layer as i32)
            .shadows(false, false)
            .properties(property_set)
            .value("base_color", Color::from(part.color));
        object.visible = part.digit.is_none_or(|digit| digit.value == 0);
        let id = scene.spawn(object)?;

        self.part_ids.push(id);
        self.animations.push(PartAnimation { origin: part.origin, motion: part.motion });
        if let Some(lamp) = part.lamp {
            self.lamp_ids.push(id);
            self.lamps.push(lamp);
        }
        if let Some(digit) = part.digit {
            self.readouts[digit.readout_index].digit_ids[digit.value] = id;
        }
        Ok(())
    }

    /// Sets all transforms, lamp colors and readouts to their values at the time `seconds`.
    fn animate_scene(&mut self, scene: &mut Scene, seconds: f32) -> Result<(), Error> {
        let state = VehicleState::from_time(seconds);

        // Real displays shift the whole image by a few pixels to prevent burn-in. It makes every part move.
        let pixel_shift = Vec2::from_angle(0.2 * seconds) * 3.0;
        self.transforms.clear();
        self.transforms.extend(
            self.animations.iter().map(|part| part.motion.compute_transform(part.origin + pixel_shift, &state)),
        );
        scene.set_transforms(&self.part_ids, &self.transforms)?;

        self.lamp_colors.clear();
        self.lamp_colors.extend(self.lamps.iter().map(|lamp| lamp.compute_color(&state)));
        scene.set_properties(&self.lamp_ids, self.base_color, &self.lamp_colors)?;

        let speed = (state.reading(Gauge::Speed) * dial::MAX_SPEED as f32).round() as usize;
        for (readout, value) in self.readouts.iter_mut().zip([speed / 100, speed / 10, speed, state.gear]) {
            readout.set_digit(scene, value % 10)?;
        }
        Ok(())
    }
}

impl Demo for Dashboard {
    fn background_color(&self) -> Color {
        Color::srgb(NIGHT)
    }

    fn create_view(&self, aspect: f32) -> View {
        // The field of view is the smallest that contains the whole display.
        let fov = 2.0 * (DISPLAY_SIZE.y.max(DISPLAY_SIZE.x / aspect) / 2.0 / EYE_DISTANCE).atan();
        View::new(Camera::perspective(fov, aspect).look_at(Vec3::Z * EYE_DISTANCE, Vec3::ZERO))
    }

    fn update(&mut self, scene: &mut Scene, _: &mut View, seconds: f32) -> Result<(), Error> {
        self.animate_scene(scene, seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;
    use throng::Limits;

    #[test]
    fn distinct_moving_meshes_merge_into_few_draws() {
        let mut scene = Scene::new(Limits::default());
        let mut dashboard = Dashboard::with_part_count(&mut scene, 2000).unwrap();
        let meshes = scene.objects().map(|id| scene.object(id).unwrap().shape.parts().next().unwrap().mesh);
        assert_eq!(meshes.collect::<HashSet<_>>().len(), 2000);
        let mut view = dashboard.create_view(16.0 / 9.0);
        let mut previous_transforms = dashboard.transforms.clone();

        for frame in 1..300 {
            dashboard.update(&mut scene, &mut view, frame as f32 / 10.0).unwrap();
            assert!(
                previous_transforms.iter().zip(&dashboard.transforms).all(|(previous, current)| previous != current)
            );
            previous_transforms.clone_from(&dashboard.transforms);
            let stats = scene.plan([&view]).unwrap().stats();
            // Nine digits of each readout are hidden.
            assert!(stats.visible_objects == 2000 - 36 && stats.draw_calls <= 40, "{stats:?}");
        }
    }
}
