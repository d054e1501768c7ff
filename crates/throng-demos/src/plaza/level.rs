//! Builds the level: an octagonal square, with houses on five sides and a park behind the camera.

use super::houses::{self, Gable, HOUSE_WIDTH};
use super::layout::Layout;
use super::material::SharedMaterial;
use super::props::{self, JET_COUNT, LAMP_HEIGHT, PAVING_TILE_SIZE, Prop};
use crate::math::{direction_from_yaw, linear_rgb, smoothstep, upright_transform};
use crate::mesh_builder::MeshBuilder;
use crate::random::RngExt;
use fastrand::Rng;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, FRAC_PI_8, PI, TAU};
use throng::glam::{Affine3, Mat3, Quat, Vec3, vec3};
use throng::{Color, Environment, Error, Fog, Material, Mesh, MeshId, Object, ObjectId, Scene, Sky, Sun};

/// The color of the fog, and of the sky at the horizon. All colors here are in sRGB.
pub const HAZE_COLOR: u32 = 0xd4f0fa;
/// The distance from the outermost avatars to the houses, in meters.
const HOUSE_MARGIN: f32 = 6.0;
const SKY_RADIUS: f32 = 1500.0;
const DROPLET_COUNT: u32 = 3 * JET_COUNT;

const WALL_COLORS: &[u32] = &[0xffb0a0, 0xffdc80, 0x98dcc8, 0xffc4d4, 0x9cccf8, 0xffe8c8, 0xd0b8f0];
const ACCENT_COLORS: &[u32] = &[0x20a8b0, 0xf05058, 0xff8c38, 0x3c84e0, 0xf868a0];
const FLAG_COLORS: &[u32] = &[0xff5060, 0xffd030, 0x30c0d0, 0xffffff, 0xff88c0, 0x70d060, 0xff9030];
const LEAF_COLORS: &[u32] = &[0x7cd050, 0x58c064, 0xa4dc50, 0xffb0cc];

/// The untinted, primary and secondary mesh of a [`Prop`] in the scene. An empty mesh is `None`.
type PropMeshes = [Option<MeshId>; 3];

/// Adds the level's assets to `scene`, and collects its static objects.
struct LevelBuilder<'a> {
    scene: &'a mut Scene,
    rng: &'a mut Rng,
    material: SharedMaterial,
    objects: Vec<Object>,
}

impl LevelBuilder<'_> {
    fn add_meshes(&mut self, prop: Prop) -> Result<PropMeshes, Error> {
        let mut ids = [None; 3];
        for (id, builder) in ids.iter_mut().zip([prop.untinted, prop.primary, prop.secondary]) {
            let mesh = Mesh::from(builder);
            if !mesh.indices.is_empty() {
                *id = Some(self.scene.add_mesh(mesh)?);
            }
        }
        Ok(ids)
    }

    /// Adds an object for each mesh of a prop. `tints` has the sRGB colors of its primary and secondary meshes.
    fn add_instance(&mut self, meshes: PropMeshes, transform: Affine3, tints: &[u32]) {
        for (mesh, &tint) in meshes.into_iter().zip([0xffffff].iter().chain(tints)) {
            if let Some(mesh) = mesh {
                self.objects.push(self.material.create_object(mesh, linear_rgb(tint)).transform(transform));
            }
        }
    }

    /// Adds the paving of an octagon with the inradius `apothem`, the mosaic and the lawn. They cast no shadows.
    fn add_ground(&mut self, apothem: f32) -> Result<(), Error> {
        let paving_tile = props::build_paving_tile(self.rng);
        let mosaic = props::build_mosaic(self.rng);
        let lawn = Prop::from_untinted(MeshBuilder::lathe(&[[SKY_RADIUS, -0.05], [0.0, -0.05]], 24).tint(0x8cd068));
        let first_object_index = self.objects.len();

        let paving_tile = self.add_meshes(paving_tile)?;
        let max_tile = (apothem / PAVING_TILE_SIZE) as i32 + 1;
        for x in -max_tile..=max_tile {
            for z in -max_tile..=max_tile {
                let position = vec3(x as f32, 0.0, z as f32) * PAVING_TILE_SIZE;
                let diagonal_distance = (position.x.abs() + position.z.abs()) * FRAC_PI_4.cos();
                if diagonal_distance < apothem + PAVING_TILE_SIZE {
                    self.add_instance(paving_tile, Affine3::from_translation(position), &[]);
                }
            }
        }
        for prop in [mosaic, lawn] {
            let meshes = self.add_meshes(prop)?;
            self.add_instance(meshes, Affine3::IDENTITY, &[]);
        }

        for object in &mut self.objects[first_object_index..] {
            object.cast_shadows = false;
        }
        Ok(())
    }

    /// Adds a chain of pennants that sags in a parabola from `start` to `end`.
    fn add_bunting(&mut self, pennant: PropMeshes, start: Vec3, end: Vec3) {
        let pennant_count = (start.distance(end) / 0.42) as usize;
        let cord_point = |index: usize| {
            let fraction = index as f32 / pennant_count as f32;
            start.lerp(end, fraction) - Vec3::Y * 0.3 * start.distance(end) * fraction * (1.0 - fraction)
        };
        for index in 0..pennant_count {
            let segment = cord_point(index + 1) - cord_point(index);
            let length = segment.length();
            let normal =
                segment.cross(Vec3::Y).normalize().rotate_axis(segment / length, self.rng.sample_range(-0.3, 0.3));
            let axes = Mat3::from_cols(segment, normal.cross(segment), normal * length);
            let transform = Affine3::from_mat3_translation(axes, cord_point(index) + segment / 2.0);
            self.add_instance(pennant, transform, &[FLAG_COLORS[index % FLAG_COLORS.len()]]);
        }
    }

    /// Adds rows of houses on five sides of an octagon with the inradius `apothem`, and the clock tower behind them.
    fn add_houses(&mut self, apothem: f32) -> Result<(), Error> {
        let mut styles = Vec::new();
        for (story_count, gable) in
            [(1, Gable::Pointed), (2, Gable::Round), (1, Gable::Stepped), (2, Gable::Pointed), (1, Gable::Round)]
        {
            styles.push(self.add_meshes(houses::build_house(story_count, gable))?);
        }

        let side_length = 2.0 * apothem * FRAC_PI_8.tan();
        let houses_per_side = (side_length / HOUSE_WIDTH).round() as usize;
        let width = side_length / houses_per_side as f32;
        for index in 0..5 * houses_per_side {
            let x = (index % houses_per_side) as f32 * width + (width - side_length) / 2.0;
            let z = -apothem - self.rng.sample_range(0.0, 0.3);
            let scale = vec3(width / HOUSE_WIDTH, self.rng.sample_range(0.94, 1.06), 1.0);
            let side_rotation = Affine3::from_rotation_y((2.0 - (index / houses_per_side) as f32) * FRAC_PI_4);
            let transform = side_rotation * upright_transform(vec3(x, 0.0, z), 0.0, 1.0) * Affine3::from_scale(scale);
            let tints =
                [WALL_COLORS[index % WALL_COLORS.len()], ACCENT_COLORS[(index + index / 7) % ACCENT_COLORS.len()]];
            self.add_instance(styles[index % styles.len()], transform, &tints);
        }

        let tower = self.add_meshes(houses::build_clock_tower())?;
        self.add_instance(tower, upright_transform(vec3(0.6, 0.0, -apothem - 7.5), -0.25, 1.0), &[0xffe4b8, 0x40b8b0]);
        Ok(())
    }

    /// Adds a ring of lamps around the crowd, with bunting and a stall or a bench in each bay between them. It also
    /// adds the trees.
    fn add_furniture(&mut self, layout: &Layout) -> Result<(), Error> {
        let lamp = self.add_meshes(props::build_lamp())?;
        let pennant = self.add_meshes(props::build_pennant())?;
        let tree = self.add_meshes(props::build_tree())?;
        let stall = self.add_meshes(props::build_stall())?;
        let bench = self.add_meshes(props::build_bench())?;
        let bush = self.add_meshes(props::build_bush())?;
        let balloon = self.add_meshes(props::build_balloon())?;

        let radius = layout.radius + 2.6;
        let bay_count = (PI * radius / 5.6) as usize * 2;
        let bay_angle = |bay: f32| TAU * bay / bay_count as f32;
        let lamp_position = |bay: usize| direction_from_yaw(bay_angle(bay as f32 + 0.5)) * radius;
        // Bay 0 is empty, because it is in front of the camera.
        for bay in 1..bay_count {
            let yaw = bay_angle(bay as f32);
            let accent_color = ACCENT_COLORS[bay % ACCENT_COLORS.len()];
            let bay_frame = upright_transform(direction_from_yaw(yaw) * radius, yaw + PI, 1.0);
            self.add_bunting(
                pennant,
                lamp_position(bay - 1).with_y(LAMP_HEIGHT),
                lamp_position(bay).with_y(LAMP_HEIGHT),
            );
            if bay % 2 == 1 {
                self.add_instance(stall, bay_frame, &[accent_color]);
                self.add_balloons(balloon, bay_frame);
                continue;
            }

            self.add_instance(bench, bay_frame, &[accent_color]);
            self.add_instance(bush, bay_frame * upright_transform(vec3(0.0, 0.0, -1.1), 0.0, 1.0), &[LEAF_COLORS[1]]);
            let is_in_front_of_tower = 2 * bay == bay_count;
            if !is_in_front_of_tower {
                let leaf_color = LEAF_COLORS[(bay / 2 + 1) % LEAF_COLORS.len()];
                self.add_instance(tree, bay_frame * upright_transform(vec3(1.7, 0.0, -1.2), yaw, 1.05), &[leaf_color]);
            }
        }
        for bay in 0..bay_count {
            self.add_instance(lamp, upright_transform(lamp_position(bay), 0.0, 1.0), &[]);
        }

        self.add_trees(tree, layout, bay_count);
        Ok(())
    }

    /// Adds a bunch of balloons beside the stall at `stall_frame`.
    fn add_balloons(&mut self, balloon: PropMeshes, stall_frame: Affine3) {
        for (index, &color) in FLAG_COLORS.iter().enumerate() {
            let rotation =
                Quat::from_rotation_y(index as f32 * 2.4) * Quat::from_rotation_x(0.08 + 0.025 * index as f32);
            let anchor = vec3(1.6, 0.55 - 0.09 * index as f32, 0.5);
            self.add_instance(balloon, stall_frame * Affine3::from_rotation_translation(rotation, anchor), &[color]);
        }
    }

    /// Adds the trees of `layout`, and an arc of `park_tree_count` trees behind the camera.
    fn add_trees(&mut self, tree: PropMeshes, layout: &Layout, park_tree_count: usize) {
        let park_radius = layout.radius * 1.1 + 2.0 * HOUSE_MARGIN;
        let park_positions = (0..park_tree_count).map(|index| {
            let fraction = index as f32 / (park_tree_count - 1) as f32;
            direction_from_yaw((fraction - 0.5) * 2.2) * park_radius
        });
        for position in layout.tree_positions.iter().copied().chain(park_positions) {
            let yaw = self.rng.sample_range(0.0, TAU);
            let scale = self.rng.sample_range(0.95, 1.2);
            let leaf_color = self.rng.choose_item(LEAF_COLORS);
            self.add_instance(tree, upright_transform(position, yaw, scale), &[leaf_color]);
        }
    }

    /// Adds the sky sphere and the clouds, as one unlit mesh.
    fn add_sky(&mut self) -> Result<(), Error> {
        const CLOUD_COUNT: u32 = 16;

        let sky_color = |position: Vec3| {
            linear_rgb(HAZE_COLOR).lerp(linear_rgb(0x58b4f4), smoothstep(0.0, 0.42, position.y / SKY_RADIUS))
        };
        let mut sky = MeshBuilder::faceted_sphere(SKY_RADIUS, 16, 32).add_back_faces().tint_with(sky_color);
        for index in 0..CLOUD_COUNT {
            let scale = self.rng.sample_range(40.0, 62.0);
            let height = 290.0 + 90.0 * (index as f32 * 2.4).sin();
            let cloud = props::build_cloud().scale(Vec3::splat(scale)).translate(0.0, height, 1200.0);
            sky = sky.append(cloud.rotate(Vec3::Y, TAU * (index as f32 + 0.45) / CLOUD_COUNT as f32));
        }

        let material = self.scene.add_material(Material { fog: false, ..Material::unlit(Color::WHITE) })?;
        self.objects.push(Object::new(self.scene.add_mesh(sky.into())?, material).shadows(false, false));
        Ok(())
    }
}

/// The level's animated objects, which are all in the fountain.
pub struct Level {
    droplets: Vec<ObjectId>,
    duck: ObjectId,
}

impl Level {
    /// Adds a level that is large enough for `layout` to `scene`, and sets the scene's environment.
    pub fn new(scene: &mut Scene, material: SharedMaterial, layout: &Layout, rng: &mut Rng) -> Result<Self, Error> {
        scene.set_environment(Environment {
            sun: Sun { direction: vec3(0.5, -0.72, -0.55), color: Color::linear(1.0, 0.9, 0.74), intensity: 2.3 },
            sky: Sky { above: Color::linear(0.54, 0.6, 0.76), below: Color::linear(0.64, 0.52, 0.44) },
            fog: Some(Fog { color: Color::srgb(HAZE_COLOR), start: 18.0, density: 1.0 / 400.0 }),
            ..Environment::default()
        })?;

        let apothem = layout.radius + HOUSE_MARGIN;
        let mut builder = LevelBuilder { scene, rng, material, objects: Vec::new() };
        builder.add_ground(apothem)?;
        builder.add_houses(apothem)?;
        builder.add_furniture(layout)?;
        builder.add_sky()?;
        let fountain = builder.add_meshes(props::build_fountain())?;
        builder.add_instance(fountain, Affine3::IDENTITY, &[]);
        let static_objects = builder.objects;
        scene.spawn_many(static_objects)?;

        let droplet_mesh = scene.add_mesh(MeshBuilder::sphere(0.05, 6).into())?;
        let duck_mesh = scene.add_mesh(props::build_duck().into())?;
        let droplet = material.create_object(droplet_mesh, linear_rgb(props::SPRAY_COLOR)).shadows(false, true);
        let droplets = scene.spawn_many(std::iter::repeat_n(droplet, DROPLET_COUNT as usize))?;
        let duck = scene.spawn(material.create_object(duck_mesh, Vec3::ONE).shadows(false, true))?;
        Ok(Self { droplets, duck })
    }

    /// Moves the droplets along the jets, and the duck around the basin, to their positions at the time `seconds`.
    pub fn update(&self, scene: &mut Scene, seconds: f32) -> Result<(), Error> {
        for (&droplet, index) in self.droplets.iter().zip(0..) {
            let jet_yaw = TAU * (index % JET_COUNT) as f32 / JET_COUNT as f32;
            let fraction = (seconds * 1.1 + index as f32 * 0.337).fract();
            scene.set_transform(droplet, Affine3::from_translation(props::jet_position(jet_yaw, fraction)))?;
        }

        let angle = 0.5 - seconds * 0.15;
        let height = 0.4 + 0.012 * (seconds * 3.0).sin();
        let position = (direction_from_yaw(angle) * 1.15).with_y(height);
        scene.set_transform(self.duck, upright_transform(position, angle - FRAC_PI_2, 1.3))
    }
}
