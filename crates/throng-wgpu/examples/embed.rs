//! Embeds Throng in an existing wgpu program. The host owns the device, the attachments and the render pass.

use throng::glam::vec3;
use throng::{Camera, Color, Material, Mesh, Object, Scene, View};
use throng_wgpu::offscreen::Gpu;
use throng_wgpu::wgpu::{self, LoadOp, Operations, StoreOp, TextureFormat};
use throng_wgpu::{Renderer, Target};

const WIDTH: u32 = 960;
const HEIGHT: u32 = 540;
const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// The number of cubes along each side of the grid.
const GRID_SIZE: u32 = 100;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A real host already has a device and attachments.
    let host = Gpu::new(None)?;
    let color_view = host.attachment([WIDTH, HEIGHT], COLOR_FORMAT).create_view(&Default::default());
    let depth_view = host.attachment([WIDTH, HEIGHT], DEPTH_FORMAT).create_view(&Default::default());

    // The renderer, the scene and the view are created once.
    let mut renderer = Renderer::new(&host.adapter, &host.device, Target::new(COLOR_FORMAT, DEPTH_FORMAT))?;
    let mut scene = Scene::new(renderer.limits());
    spawn_cubes(&mut scene)?;
    let view = View::new(Camera::perspective(0.9, 16.0 / 9.0).look_at(vec3(-6.0, 12.0, -6.0), vec3(20.0, 0.0, 20.0)));

    // Each frame, the host plans the view, uploads the plan, and draws it in its own render pass.
    let mut encoder = host.device.create_command_encoder(&Default::default());
    let plan = scene.plan([&view])?;
    let frame = renderer.upload(&host.queue, &mut encoder, plan)?;
    frame.draw(&view, &mut begin_host_pass(&mut encoder, &color_view, &depth_view))?;
    host.queue.submit([encoder.finish()]);

    let pixels = host.read(color_view.texture())?;
    image::save_buffer("embed.png", &pixels, WIDTH, HEIGHT, image::ColorType::Rgba8)?;
    Ok(())
}

/// Spawns a grid of cubes. They share a mesh and a material, so they are one draw call.
fn spawn_cubes(scene: &mut Scene) -> Result<(), throng::Error> {
    let mesh = scene.add_mesh(Mesh::cube(0.7))?;
    let material = scene.add_material(Material::lit(Color::srgb(0xf08a4b)))?;
    scene.spawn_many((0..GRID_SIZE * GRID_SIZE).map(|cube_index| {
        let column = cube_index % GRID_SIZE;
        let row = cube_index / GRID_SIZE;
        let elevation = (cube_index as f32 * 0.251).sin();
        Object::new(mesh, material).at(vec3(column as f32, elevation, row as f32))
    }))?;
    Ok(())
}

/// Begins the host's render pass, which clears the color to transparent black and the depth to the far plane.
fn begin_host_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color_view: &wgpu::TextureView,
    depth_view: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: color_view,
            depth_slice: None,
            resolve_target: None,
            ops: Operations::default(),
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth_view,
            depth_ops: Some(Operations { load: LoadOp::Clear(1.0), store: StoreOp::Discard }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
