//! A library of 400 furnished rooms, generated from a seed. Each room is a cell, and each doorway is a portal.

mod dimensions;
mod pieces;
mod room;

pub use dimensions::{ROOM_HEIGHT, ROOM_SPACING, ROOMS_PER_SIDE};

use crate::Demo;
use crate::math::{direction_from_yaw, linear_rgb};
use crate::random::RngExt;
use dimensions::DOOR_SIZE;
use fastrand::Rng;
use pieces::{Piece, PieceInstance};
use room::WHITE_PAINT;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;
use std::f32::consts::FRAC_PI_2;
use throng::glam::{Affine3, IVec2, Quat, Vec3, camera::rh::proj::directx, ivec2, vec2, vec3};
use throng::{Camera, Cell, CellId, Color, Environment, Error, Light, Material, Object, ObjectId, Portal, PortalId};
use throng::{PropertySet, Scene, Shape, Sky, Sun, View};

const SEED: u64 = 5;
/// The probability that a wall between two rooms has a doorway.
const DOORWAY_PROBABILITY: f32 = 0.75;
const CLOSED_DOOR_PROBABILITY: f32 = 0.3;
/// Doors within this distance of the origin are animated, in meters.
const ANIMATED_DOOR_RADIUS: f32 = 13.0;
/// The angle of a fully open door, in radians.
const OPEN_DOOR_ANGLE: f32 = 1.7;
/// The angular speed at which the camera circles the origin through the four central rooms, in radians per second.
const CAMERA_SPEED: f32 = 0.2;

/// A door that repeatedly opens and closes.
struct AnimatedDoor {
    /// The index of the door's leaf among all instances.
    instance_index: usize,
    portal: PortalId,
    closed_transform: Affine3,
    /// The phase of the animation at time 0, in radians.
    phase: f32,
}

/// A building of over 200,000 objects, with a camera that moves from room to room.
pub(crate) struct Interior {
    /// Each animated door, with the object of its leaf.
    doors: Vec<(ObjectId, AnimatedDoor)>,
}

impl Interior {
    /// Adds the building to `scene`, and sets the scene's environment.
    pub fn new(scene: &mut Scene) -> Result<Self, Error> {
        scene.set_environment(Environment {
            sun: Sun { direction: vec3(-0.6, -0.5, -0.35), color: Color::linear(1.0, 0.93, 0.82), intensity: 0.55 },
            sky: Sky { above: Color::linear(0.42, 0.4, 0.4), below: Color::linear(0.34, 0.3, 0.26) },
            ..Environment::default()
        })?;

        let mut builder = InteriorBuilder::new();
        for room in room_coordinates() {
            builder.add_room(scene, room)?;
        }
        for room in room_coordinates() {
            builder.furnish_room(room);
        }

        let ids = spawn_instances(scene, &builder.instances)?;
        let doors = builder.animated_doors.into_iter().map(|door| (ids[door.instance_index], door)).collect();
        Ok(Self { doors })
    }
}

/// Returns the grid coordinates of all rooms in row-major order. Their `y` is along the world's Z axis.
fn room_coordinates() -> impl Iterator<Item = IVec2> {
    (0..ROOMS_PER_SIDE * ROOMS_PER_SIDE).map(|index| ivec2(index % ROOMS_PER_SIDE, index / ROOMS_PER_SIDE))
}

/// Returns the world position of the center of a room's floor.
fn room_center(room: IVec2) -> Vec3 {
    let center = ((room - ROOMS_PER_SIDE / 2).as_vec2() + 0.5) * ROOM_SPACING;
    vec3(center.x, 0.0, center.y)
}

/// Identifies the wall between two rooms, by the room on its positive side.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct WallId {
    room: IVec2,
    /// 0 for the room's -Z wall, and 1 for its -X wall.
    side: usize,
}

/// The building under construction.
struct InteriorBuilder {
    rng: Rng,
    instances: Vec<PieceInstance>,
    cells: FxHashMap<IVec2, CellId>,
    doorways: FxHashSet<WallId>,
    animated_doors: Vec<AnimatedDoor>,
}

impl InteriorBuilder {
    fn new() -> Self {
        Self {
            rng: Rng::with_seed(SEED),
            instances: Vec::new(),
            cells: FxHashMap::default(),
            doorways: FxHashSet::default(),
            animated_doors: Vec::new(),
        }
    }

    /// Adds the cell and the light of `room`, and the doorways to its -Z and -X neighbors, which must have been added.
    fn add_room(&mut self, scene: &mut Scene, room: IVec2) -> Result<(), Error> {
        let center = room_center(room);
        let half_extent = vec3(ROOM_SPACING / 2.0, 0.0, ROOM_SPACING / 2.0);
        let cell = scene
            .add_cell(Cell::new(center - half_extent - Vec3::Y * 0.05, center + half_extent + Vec3::Y * ROOM_HEIGHT))?;
        self.cells.insert(room, cell);
        scene.add_light(Light::point(center + Vec3::Y * (ROOM_HEIGHT - 1.0), Color::srgb(0xffe2b8), 13.0, 7.0))?;

        for (side, offset) in [IVec2::NEG_Y, IVec2::NEG_X].into_iter().enumerate() {
            if let Some(&neighbor_cell) = self.cells.get(&(room + offset)) {
                self.add_random_doorway(scene, WallId { room, side }, [cell, neighbor_cell])?;
            }
        }
        Ok(())
    }

    /// With `DOORWAY_PROBABILITY`, adds a portal between `cells`, a door frame and a door to `wall`. A wall on the
    /// camera's path always gets an open doorway without a door.
    fn add_random_doorway(&mut self, scene: &mut Scene, wall: WallId, cells: [CellId; 2]) -> Result<(), Error> {
        let yaw = wall.side as f32 * FRAC_PI_2;
        let position = room_center(wall.room) - direction_from_yaw(yaw) * ROOM_SPACING / 2.0;
        let is_on_camera_path = position.length() < ROOM_SPACING * 0.6;
        if !is_on_camera_path && !self.rng.sample_bool(DOORWAY_PROBABILITY) {
            return Ok(());
        }
        self.doorways.insert(wall);

        let transform = Affine3::from_rotation_translation(Quat::from_rotation_y(yaw), position);
        let corners = [(-0.5, -0.02), (0.5, -0.02), (0.5, 1.0), (-0.5, 1.0)]
            .map(|(x, y)| transform.transform_point3((vec2(x, y) * DOOR_SIZE).extend(0.0)));
        let is_open = is_on_camera_path || self.rng.f32() > CLOSED_DOOR_PROBABILITY;
        let portal = scene.add_portal(Portal { open: is_open, ..Portal::new(corners, cells[0], cells[1]) })?;
        let tint = linear_rgb(WHITE_PAINT);
        self.instances.push(PieceInstance { piece: Piece::DoorFrame, transform, tint });
        if is_on_camera_path {
            return Ok(());
        }

        let closed_transform = transform * Affine3::from_translation(Vec3::X * -DOOR_SIZE.x / 2.0);
        if position.length() < ANIMATED_DOOR_RADIUS {
            let phase = self.rng.f32() * 6.0;
            self.animated_doors.push(AnimatedDoor {
                instance_index: self.instances.len(),
                portal,
                closed_transform,
                phase,
            });
        }
        let angle = if is_open { OPEN_DOOR_ANGLE } else { 0.0 };
        self.instances.push(PieceInstance {
            piece: Piece::Door,
            transform: closed_transform * Affine3::from_rotation_y(angle),
            tint,
        });
        Ok(())
    }

    /// Adds the walls and the furniture of `room`. All doorways must have been added.
    fn furnish_room(&mut self, room: IVec2) {
        let walls = [
            WallId { room, side: 0 },
            WallId { room, side: 1 },
            WallId { room: room + IVec2::Y, side: 0 },
            WallId { room: room + IVec2::X, side: 1 },
        ];
        let has_doorway = walls.map(|wall| self.doorways.contains(&wall));
        room::add_contents(&mut self.rng, room_center(room), has_doorway, &mut self.instances);
    }
}

/// Adds the assets and the objects to `scene`. Returns the objects in the order of `instances`.
fn spawn_instances(scene: &mut Scene, instances: &[PieceInstance]) -> Result<Vec<ObjectId>, Error> {
    let lit_material = scene.add_material(Material { roughness: 0.75, ..Material::lit(Color::WHITE) })?;
    let globe_material = scene.add_material(Material::unlit(Color::srgb(0xfff3d6)))?;
    let property_set = scene.add_property_set(PropertySet::new("interior").with("base_color", Color::WHITE))?;

    let mut shapes = FxHashMap::default();
    for &PieceInstance { piece, .. } in instances {
        if let Entry::Vacant(entry) = shapes.entry(piece) {
            let material = if piece == Piece::Globe { globe_material } else { lit_material };
            entry.insert(Shape::new(scene.add_mesh(piece.build_mesh().into())?, material));
        }
    }

    scene.spawn_many(instances.iter().map(|instance| {
        let object = Object::of(shapes[&instance.piece].clone()).transform(instance.transform).shadows(false, false);
        object.properties(property_set).value("base_color", Color::from(instance.tint))
    }))
}

/// Returns `camera` with its position and direction at the time `seconds`.
fn animate_camera(camera: Camera, seconds: f32) -> Camera {
    let angle = CAMERA_SPEED * seconds + 0.12;
    let eye = direction_from_yaw(angle) * ROOM_SPACING / 2.0 + Vec3::Y * 1.6;
    let yaw = angle + 1.25 + 0.2 * (2.0 * angle).sin();
    camera.look_at(eye, eye + direction_from_yaw(yaw) - Vec3::Y * 0.08)
}

impl Demo for Interior {
    fn background_color(&self) -> Color {
        Color::srgb(0x201a16)
    }

    fn create_view(&self, aspect: f32) -> View {
        let projection = directx::perspective_infinite_reverse(55f32.to_radians(), aspect, 0.1);
        let mut view = View::new(animate_camera(Camera::new(projection), 0.0));
        view.culling = throng::Culling::All;
        view
    }

    fn update(&mut self, scene: &mut Scene, view: &mut View, seconds: f32) -> Result<(), Error> {
        view.camera = animate_camera(view.camera, seconds);
        for (leaf, door) in &self.doors {
            // The clamp holds the door fully open or closed for a part of each cycle.
            let angle = OPEN_DOOR_ANGLE * (0.7 + 1.5 * (0.5 * seconds + door.phase).sin()).clamp(0.0, 1.0);
            scene.set_transform(*leaf, door.closed_transform * Affine3::from_rotation_y(angle))?;
            scene.set_portal_open(door.portal, angle > 0.0)?;
        }
        Ok(())
    }
}
