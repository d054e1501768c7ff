//! Implements fog of war with a custom culler: an object is drawn only if it is near one of the player's scouts.

use std::sync::Arc;
use throng::glam::{Vec3, vec3};
use throng::{Camera, Candidates, Color, Culler, Material, Mesh, Object, Scene, View};
use throng_wgpu::offscreen::{Canvas, Gpu};

const WIDTH: u32 = 960;
const HEIGHT: u32 = 540;
const SAMPLE_COUNT: u32 = 4;

/// The number of tiles along each side of the terrain.
const GRID_SIZE: i32 = 200;

/// The distance from a scout within which objects are visible, in meters.
const VISIBILITY_RADIUS: f32 = 14.0;

/// Culls every object that is not within [`VISIBILITY_RADIUS`] of a scout.
struct FogOfWarCuller {
    scout_positions: Vec<Vec3>,
}

impl FogOfWarCuller {
    /// Returns true if any point of the axis-aligned box from `min` to `max` is within range of a scout.
    fn is_box_visible(&self, min: Vec3, max: Vec3) -> bool {
        self.scout_positions.iter().any(|&position| position.clamp(min, max).distance(position) < VISIBILITY_RADIUS)
    }
}

impl Culler for FogOfWarCuller {
    // This test culls most of the terrain, up to 64 objects at a time.
    fn clusters(&self, _camera: &Camera, cluster_bounds: &[[Vec3; 2]], keep_flags: &mut [bool]) {
        for (&[min, max], keep) in cluster_bounds.iter().zip(keep_flags) {
            *keep = self.is_box_visible(min, max);
        }
    }

    fn objects(&self, _camera: &Camera, candidates: &mut Candidates) {
        candidates.retain(|candidate| {
            let center = candidate.sphere().truncate();
            self.is_box_visible(center, center)
        });
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut canvas = Canvas::new(&Gpu::new(None)?, [WIDTH, HEIGHT], SAMPLE_COUNT)?;
    canvas.background = Color::srgb(0x161a22);
    let mut scene = Scene::new(canvas.renderer.limits());
    spawn_terrain(&mut scene)?;

    // When the scouts move, assign a new culler to the view, or mutate this one and change its `revision`.
    let mut view = View::new(Camera::perspective(0.7, 16.0 / 9.0).look_at(vec3(0.0, 55.0, 65.0), Vec3::ZERO));
    let scout_positions = vec![vec3(-24.0, 0.0, 6.0), vec3(-4.0, 0.0, -8.0), vec3(27.0, 0.0, 2.0)];
    view.culler = Some(Arc::new(FogOfWarCuller { scout_positions }));

    let plan = scene.plan([&view])?;
    println!("{} of {} objects are drawn", plan.stats().visible_objects, plan.stats().objects);
    canvas.draw(plan, &view)?;

    image::save_buffer("fog_of_war.png", &canvas.read()?, WIDTH, HEIGHT, image::ColorType::Rgba8)?;
    Ok(())
}

/// Spawns a grid of tiles, centered on the origin, whose elevations form hills.
fn spawn_terrain(scene: &mut Scene) -> Result<(), throng::Error> {
    let mesh = scene.add_mesh(Mesh::cuboid(vec3(0.95, 2.0, 0.95)))?;
    let material = scene.add_material(Material::lit(Color::srgb(0x7fae62)))?;
    scene.spawn_many((0..GRID_SIZE * GRID_SIZE).map(|tile_index| {
        let x = (tile_index % GRID_SIZE - GRID_SIZE / 2) as f32;
        let z = (tile_index / GRID_SIZE - GRID_SIZE / 2) as f32;
        let elevation = (x / 5.0).sin() + (z / 7.0).cos();
        Object::new(mesh, material).at(vec3(x, elevation, z))
    }))?;
    Ok(())
}
