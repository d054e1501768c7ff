//! Builds the selected scene, and applies its edits in each frame.

use crate::crowds;
use crate::options::{Mode, Options, Scene};
use crate::random::Rng;
use bevy::asset::RenderAssetUsages;
use bevy::camera::RenderTarget;
use bevy::camera::visibility::NoCpuCulling;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::light::cluster::{ClusterConfig, GlobalClusterSettings};
use bevy::light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap};
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::NoIndirectDrawing;
use std::f32::consts::FRAC_PI_2;

const MATERIAL_COUNT: usize = 16;
const SHARED_MESH_COUNT: usize = 16;
/// The number of objects that [`Scene::Churn`] removes, and then spawns, in each frame.
const CHURN_COUNT: usize = 1000;

/// A scene with its per-frame edits.
pub struct Workload<'a> {
    /// The image that the camera renders to.
    pub target: Handle<Image>,
    options: &'a Options,
    rng: Rng,
    camera: Entity,
    meshes: Vec<Handle<Mesh>>,
    materials: Vec<Handle<StandardMaterial>>,
    cuboids: Vec<Entity>,
    transforms: QueryState<&'static mut Transform, With<Mesh3d>>,
}

impl<'a> Workload<'a> {
    pub fn new(app: &mut App, options: &'a Options) -> Self {
        let world = app.world_mut();
        if let Some(mut settings) = world.get_resource_mut::<GlobalClusterSettings>() {
            settings.gpu_clustering = None;
        }
        if options.is_lit {
            spawn_sun(world);
        }
        let image = Image::new_target_texture(options.width, options.height, TextureFormat::Rgba8UnormSrgb, None);
        let target = world.add_asset(image);
        let mut workload = Self {
            camera: spawn_camera(world, options, &target),
            target,
            options,
            rng: Rng(1),
            materials: add_materials(world, options),
            meshes: add_meshes(world, options),
            cuboids: Vec::new(),
            transforms: world.query_filtered(),
        };
        match options.scene {
            Scene::Empty => {}
            Scene::Avatar => crowds::spawn_avatars(world, options, &workload.materials, &mut workload.rng),
            Scene::Model => crowds::spawn_models(app, options, &mut workload.rng),
            _ => workload.spawn_cuboids(world, options.object_count),
        }
        workload
    }

    /// Spawns `count` cuboids at random positions around the origin.
    fn spawn_cuboids(&mut self, world: &mut World, count: usize) {
        let is_unique = self.options.scene == Scene::Unique;
        let bundles = (0..count).map(|index| {
            let mesh_index = if is_unique { index } else { self.rng.next_usize() % SHARED_MESH_COUNT };
            let material_index = if is_unique { 0 } else { self.rng.next_usize() % MATERIAL_COUNT };
            let position = self.rng.sample_ball(if is_unique { 100.0 } else { 500.0 });
            (
                Mesh3d(self.meshes[mesh_index].clone()),
                MeshMaterial3d(self.materials[material_index].clone()),
                Transform::from_translation(position),
            )
        });
        if self.options.mode == Mode::Fast {
            self.cuboids.extend(world.spawn_batch(bundles.map(|bundle| (bundle, NoCpuCulling))));
        } else {
            self.cuboids.extend(world.spawn_batch(bundles));
        }
    }

    /// Applies the application's edits for frame `frame_index`.
    pub fn update(&mut self, world: &mut World, frame_index: usize) {
        let &Options { scene, object_count, moving_percent, .. } = self.options;
        if !scene.is_crowd() && scene != Scene::Unique {
            let mut camera = world.get_mut::<Transform>(self.camera).expect("the camera has a transform");
            camera.rotation = Quat::from_rotation_y((frame_index as f32 * 0.5).to_radians());
        }
        let angle = frame_index as f32 * 0.1;
        let step = vec3(angle.cos(), angle.sin(), 0.0) * 0.05;
        match scene {
            Scene::Moving if moving_percent < 100 => {
                for _ in 0..object_count * moving_percent / 100 {
                    let entity = self.cuboids[self.rng.next_usize() % object_count];
                    self.transforms.get_mut(world, entity).expect("the cuboid exists").translation += step;
                }
            }
            Scene::Moving | Scene::Unique => {
                self.transforms.iter_mut(world).for_each(|mut transform| transform.translation += step);
            }
            Scene::Churn => {
                for _ in 0..CHURN_COUNT {
                    let index = self.rng.next_usize() % self.cuboids.len();
                    world.despawn(self.cuboids.swap_remove(index));
                }
                self.spawn_cuboids(world, CHURN_COUNT);
            }
            _ => {}
        }
    }
}

fn spawn_sun(world: &mut World) {
    world.insert_resource(DirectionalLightShadowMap { size: 1024 });
    world.spawn((
        DirectionalLight { shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder { num_cascades: 3, maximum_distance: 100.0, ..default() }.build(),
        Transform::from_xyz(1.0, 2.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
}

fn spawn_camera(world: &mut World, options: &Options, target: &Handle<Image>) -> Entity {
    let transform = if options.scene.is_crowd() {
        let grid_side = (options.object_count as f32).sqrt() * 2.0;
        Transform::from_xyz(0.0, grid_side * 0.6, grid_side * 0.7).looking_at(Vec3::ZERO, Vec3::Y)
    } else if options.scene == Scene::Unique {
        Transform::from_xyz(0.0, 0.0, 150.0)
    } else {
        default()
    };
    let mut camera = world.spawn((
        Camera3d::default(),
        RenderTarget::Image(target.clone().into()),
        Msaa::Off,
        Tonemapping::None,
        DebandDither::Disabled,
        ClusterConfig::None,
        Projection::Perspective(PerspectiveProjection { fov: FRAC_PI_2, far: 1000.0, ..default() }),
        transform,
    ));
    if options.mode == Mode::Fast {
        camera.insert(NoCpuCulling);
    }
    if options.disables_indirect_draws {
        camera.insert(NoIndirectDrawing);
    }
    camera.id()
}

fn add_materials(world: &mut World, options: &Options) -> Vec<Handle<StandardMaterial>> {
    let colors = (0..MATERIAL_COUNT).map(|index| Color::hsl(index as f32 * 22.0, 1.0, 0.5));
    colors
        .map(|base_color| world.add_asset(StandardMaterial { base_color, unlit: !options.is_lit, ..default() }))
        .collect()
}

/// Adds cuboids whose heights range from 1 to 2 m.
fn add_meshes(world: &mut World, options: &Options) -> Vec<Handle<Mesh>> {
    let mesh_count = if options.scene == Scene::Unique { options.object_count } else { SHARED_MESH_COUNT };
    let meshes = (0..mesh_count).map(|index| {
        let mut mesh = Mesh::from(Cuboid::new(1.0, 1.0 + index as f32 / mesh_count as f32, 1.0));
        mesh.asset_usage = RenderAssetUsages::all();
        world.add_asset(mesh)
    });
    meshes.collect()
}
