//! A river city on a late afternoon, generated from a seed.
//!
//! About two dozen pieces are scaled and tinted into everything from benches to towers, so the draw count depends on
//! the number of pieces and not on the size of the city.

mod backdrop;
mod builder;
mod buildings;
mod districts;
mod facades;
mod grid;
mod palette;
mod pieces;
mod river;
mod street_camera;
mod traffic;

use crate::Demo;
use builder::CityBuilder;
use throng::glam::{Affine3, Quat, Vec3, camera::rh::proj::directx, vec3};
use throng::{Camera, Color, Error, ObjectId, Scene, Shadows, View};
use traffic::Vehicle;

const SEED: u64 = 2;
/// The initial position of the aerial camera.
const AERIAL_EYE: Vec3 = vec3(172.0, 136.0, 548.0);
/// The point that the aerial camera orbits.
const AERIAL_TARGET: Vec3 = vec3(-160.0, 37.0, -110.0);
/// The angular speed of the aerial camera, in radians per second.
const ORBIT_SPEED: f32 = 0.015;

#[derive(Clone, Copy, PartialEq)]
enum CameraMode {
    /// The camera orbits the towers.
    Aerial,
    /// The camera moves along a sidewalk.
    Street,
}

/// A city of over 100,000 objects, with moving traffic.
pub struct City {
    sky: ObjectId,
    camera_mode: CameraMode,
    /// `vehicle_ids` and `vehicle_transforms` have the same order.
    vehicles: Vec<Vehicle>,
    vehicle_ids: Vec<ObjectId>,
    vehicle_transforms: Vec<Affine3>,
}

impl City {
    /// Adds the default city to `scene`, and sets the scene's environment.
    pub fn new(scene: &mut Scene) -> Result<Self, Error> {
        Self::with_seed(scene, SEED)
    }

    /// Adds a city to `scene`. The streets and the landmarks do not depend on `seed`.
    fn with_seed(scene: &mut Scene, seed: u64) -> Result<Self, Error> {
        let mut builder = CityBuilder::new(seed);
        let sky = backdrop::spawn_backdrop(scene, &mut builder.rng)?;
        districts::add_districts(&mut builder);
        river::add_riverfront(&mut builder);
        builder.add_reflections();

        let static_count = builder.instance_count();
        let vehicles = traffic::add_vehicles(&mut builder);
        let vehicle_ids = builder.spawn_objects(scene)?.split_off(static_count);

        let mut city =
            Self { sky, camera_mode: CameraMode::Aerial, vehicles, vehicle_ids, vehicle_transforms: Vec::new() };
        city.animate_scene(scene, AERIAL_EYE, 0.0)?;
        Ok(city)
    }

    /// Replaces the aerial camera with one that moves along a sidewalk.
    pub fn with_street_camera(self) -> Self {
        Self { camera_mode: CameraMode::Street, ..self }
    }

    /// Moves the vehicles to their positions at the time `seconds`, and centers the sky on `eye`.
    fn animate_scene(&mut self, scene: &mut Scene, eye: Vec3, seconds: f32) -> Result<(), Error> {
        self.vehicle_transforms.clear();
        self.vehicle_transforms.extend(self.vehicles.iter().map(|vehicle| vehicle.compute_transform(seconds)));
        scene.set_transforms(&self.vehicle_ids, &self.vehicle_transforms)?;
        scene.set_transform(self.sky, Affine3::from_translation(eye))
    }
}

impl Demo for City {
    fn background_color(&self) -> Color {
        Color::srgb(backdrop::HAZE_COLOR)
    }

    fn create_view(&self, aspect: f32) -> View {
        if self.camera_mode == CameraMode::Street {
            return street_camera::create_view(aspect);
        }

        // Reversed depth prevents z-fighting between roads and their markings at a distance of a kilometer.
        let projection = directx::perspective_infinite_reverse(40f32.to_radians(), aspect, 1.0);
        let mut view = View::new(Camera::new(projection).look_at(AERIAL_EYE, AERIAL_TARGET));
        view.shadows = Some(Shadows { cascades: 3, size: 2048, distance: 1500.0 });
        view
    }

    fn update(&mut self, scene: &mut Scene, view: &mut View, seconds: f32) -> Result<(), Error> {
        let [eye, target] = match self.camera_mode {
            CameraMode::Aerial => {
                let rotation = Quat::from_rotation_y(-ORBIT_SPEED * seconds);
                [AERIAL_TARGET + rotation * (AERIAL_EYE - AERIAL_TARGET), AERIAL_TARGET]
            }
            CameraMode::Street => street_camera::compute_eye_and_target(seconds),
        };
        view.camera = view.camera.look_at(eye, target);
        self.animate_scene(scene, eye, seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use throng::{Limits, Value};

    fn build_city(seed: u64) -> (Scene, City) {
        let mut scene = Scene::new(Limits::default());
        let city = City::with_seed(&mut scene, seed).unwrap();
        (scene, city)
    }

    #[test]
    fn city_stays_within_draw_and_triangle_budgets() {
        let (mut scene, mut city) = build_city(SEED);
        let mut view = city.create_view(16.0 / 9.0);
        let stats = scene.plan([&view]).unwrap().stats();
        assert!(stats.objects >= 100_000 && stats.visible_objects >= 20_000, "{stats:?}");
        assert!(stats.draw_calls <= 140, "{stats:?}");
        view.shadows = None;
        for seconds in [0.0, 100.0, 200.0, 300.0] {
            city.update(&mut scene, &mut view, seconds).unwrap();
            let stats = scene.plan([&view]).unwrap().stats();
            assert!(stats.triangles <= 1_500_000, "after {seconds} s: {stats:?}");
        }
    }

    #[test]
    fn generation_is_deterministic_for_each_seed() {
        let snapshot_objects = |seed| -> Vec<(Affine3, Option<Value>)> {
            let (scene, _) = build_city(seed);
            scene.objects().map(|id| (scene.transform(id).unwrap(), scene.value(id, "base_color").ok())).collect()
        };
        let first = snapshot_objects(1);
        assert!(first == snapshot_objects(1));
        assert!(first != snapshot_objects(2));
    }

    #[test]
    fn camera_and_traffic_depend_only_on_time() {
        let (mut scene, mut city) = build_city(SEED);
        let mut view = city.create_view(1.0);
        let [first, later, repeated] = [3.0, 50.0, 3.0].map(|seconds| {
            city.update(&mut scene, &mut view, seconds).unwrap();
            (view.camera, scene.transform(city.vehicle_ids[0]).unwrap())
        });
        assert_eq!(first, repeated);
        assert!(first.0 != later.0 && first.1 != later.1);
    }
}
