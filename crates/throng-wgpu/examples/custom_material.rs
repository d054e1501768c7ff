//! Draws a field of reeds in one draw call. The custom material in `reeds.wgsl` bends and colors each reed from its
//! per-instance properties, and the shadow maps show the same displacement.

use throng::glam::{Affine3, Quat, Vec3, vec3};
use throng::{Camera, Color, Material, Mesh, Object, PropertySet, Scene, Shadows, View};
use throng_wgpu::offscreen::{Canvas, Gpu};

const WIDTH: u32 = 960;
const HEIGHT: u32 = 540;
const SAMPLE_COUNT: u32 = 4;

const REED_COUNT: usize = 900;

/// The maximum distance by which the wind displaces the tip of a reed, in meters.
const WIND_STRENGTH: f32 = 0.45;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut canvas = Canvas::new(&Gpu::new(None)?, [WIDTH, HEIGHT], SAMPLE_COUNT)?;
    canvas.background = Color::srgb(0xbcd6ea);

    let mut scene = Scene::new(canvas.renderer.limits());
    spawn_reeds(&mut scene)?;
    let ground_mesh = scene.add_mesh(Mesh::cuboid(vec3(400.0, 0.02, 400.0)))?;
    let ground_material = scene.add_material(Material::lit(Color::srgb(0xcdb992)))?;
    scene.spawn(Object::new(ground_mesh, ground_material))?;
    scene.set_time(1.0)?;

    let mut view = View::new(Camera::perspective(0.7, 16.0 / 9.0).look_at(vec3(-1.5, 3.5, 9.5), Vec3::Y * 0.6));
    view.shadows = Some(Shadows { distance: 25.0, ..Shadows::default() });
    canvas.draw(scene.plan([&view])?, &view)?;

    image::save_buffer("custom_material.png", &canvas.read()?, WIDTH, HEIGHT, image::ColorType::Rgba8)?;
    Ok(())
}

/// Spawns reeds with random heights, positions, wind phases and tip colors.
fn spawn_reeds(scene: &mut Scene) -> Result<(), throng_wgpu::Error> {
    // The bounds margin keeps a reed from being culled while its displaced tip is visible.
    let shader = throng_wgpu::compile("reeds.wgsl", include_str!("reeds.wgsl"))?;
    let shader = scene.add_shader(shader.bounds_margin(WIND_STRENGTH))?;

    // The material provides the shader's `strength`, and each object provides its `phase` and `tip_color`.
    let material = Material::lit(Color::srgb(0x5c8a3a)).shader(shader).value("strength", WIND_STRENGTH);
    let material = scene.add_material(material)?;
    let property_set = PropertySet::new("reed").with("phase", 0.0).with("tip_color", Color::WHITE);
    let property_set = scene.add_property_set(property_set)?;

    let mesh = scene.add_mesh(Mesh::sphere(0.5, 16))?;
    let tip_colors = [0xe8c15a, 0xd9773b, 0xb8475f].map(Color::srgb);
    let mut rng = fastrand::Rng::with_seed(1);
    scene.spawn_many((0..REED_COUNT).map(|_| {
        let scale = vec3(0.07, 1.0 + 0.6 * rng.f32(), 0.07);
        let translation = vec3(10.0 * rng.f32() - 5.0, 0.45 * scale.y, 6.0 * rng.f32() - 3.0);
        Object::new(mesh, material)
            .transform(Affine3::from_scale_rotation_translation(scale, Quat::IDENTITY, translation))
            .properties(property_set)
            .value("phase", rng.f32())
            .value("tip_color", tip_colors[rng.usize(..tip_colors.len())])
    }))?;
    Ok(())
}
