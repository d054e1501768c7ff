//! Outlines selected objects with the inverted-hull technique. A second pass draws the objects that have a tag, with an
//! override material that extrudes them and culls their front faces.

use throng::glam::{Vec3, vec3};
use throng::{Camera, Color, Cull, Material, MaterialId, Mesh, Object, Pass, Scene, View};
use throng_wgpu::offscreen::{Canvas, Gpu};

const WIDTH: u32 = 960;
const HEIGHT: u32 = 540;
const SAMPLE_COUNT: u32 = 4;

const COLUMN_COUNT: i32 = 7;
const ROW_COUNT: i32 = 5;

/// The tag bit of the objects that get an outline.
const SELECTED_TAG: u64 = 1;

/// The width of an outline, in meters.
const OUTLINE_WIDTH: f32 = 0.05;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut canvas = Canvas::new(&Gpu::new(None)?, [WIDTH, HEIGHT], SAMPLE_COUNT)?;
    canvas.background = Color::srgb(0x20242c);

    let mut scene = Scene::new(canvas.renderer.limits());
    let mesh = scene.add_mesh(Mesh::sphere(0.42, 48))?;
    let material = scene.add_material(Material::lit(Color::srgb(0x5f8fd0)))?;
    let spheres = scene.spawn_many((0..COLUMN_COUNT * ROW_COUNT).map(|sphere_index| {
        let column = sphere_index % COLUMN_COUNT - COLUMN_COUNT / 2;
        let row = sphere_index / COLUMN_COUNT - ROW_COUNT / 2;
        Object::new(mesh, material).at(vec3(column as f32, 0.0, row as f32) * 1.2)
    }))?;
    scene.set_tags([spheres[8], spheres[17], spheres[26], spheres[29]], SELECTED_TAG)?;

    let mut view = View::new(Camera::perspective(0.6, 16.0 / 9.0).look_at(vec3(0.0, 5.5, 9.0), Vec3::ZERO));
    view.passes.push(Pass::tagged(SELECTED_TAG).material(add_outline_material(&mut scene)?));
    canvas.draw(scene.plan([&view])?, &view)?;

    image::save_buffer("outline.png", &canvas.read()?, WIDTH, HEIGHT, image::ColorType::Rgba8)?;
    Ok(())
}

/// Adds a material that draws only the back faces of an extruded mesh. The object itself hides all but their rim.
fn add_outline_material(scene: &mut Scene) -> Result<MaterialId, throng_wgpu::Error> {
    let shader = throng_wgpu::compile("outline.wgsl", include_str!("outline.wgsl"))?;
    let shader = scene.add_shader(shader.bounds_margin(OUTLINE_WIDTH))?;

    let mut material = Material::unlit(Color::srgb(0xffb020)).shader(shader).value("width", OUTLINE_WIDTH);
    material.state.cull = Cull::Front;
    Ok(scene.add_material(material)?)
}
