//! Tests that cached shadow maps follow host textures, whose changes are not in any plan.

use crate::fixture::*;
use throng::glam::{Vec2, Vec3, vec3};
use throng::*;
use throng_wgpu::wgpu::{TextureFormat, TextureUsages};

#[test]
fn shadow_follows_the_alpha_of_a_host_texture_in_a_static_scene() -> TestResult {
    run_on_each_tier(|host| {
        let mut scene = Scene::new(host.renderer.limits());
        let mut environment = scene.environment();
        environment.sun.direction = vec3(0.6, 0.0, -0.8);
        scene.set_environment(environment)?;
        let mut view = View::new(Camera::perspective(1.0, 1.0).look_at(Vec3::Z * 6.0, Vec3::ZERO));
        view.shadows = Some(Shadows { cascades: 1, size: 128, distance: 10.0 });

        let wall = Object::new(
            scene.add_mesh(Mesh::quad(Vec2::splat(8.0)))?,
            scene.add_material(Material::lit(Color::WHITE))?,
        );
        scene.spawn(wall)?;
        let texture_id = scene.add_host_texture();
        let masked = Material { alpha_cutoff: Some(0.5), ..Material::lit(Color::WHITE).textured(texture_id) };
        let caster = Object::new(scene.add_mesh(Mesh::quad(Vec2::ONE))?, scene.add_material(masked)?);
        scene.spawn(caster.at(Vec3::Z * 2.0))?;

        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let texture = host.gpu.create_texture([1, 1], TextureFormat::Rgba8Unorm, usage);
        let texture_view = texture.create_view(&Default::default());
        host.renderer.set_host_texture(texture_id, &texture_view)?;

        // A new texture is transparent. Three frames let the plan become static.
        for _ in 0..3 {
            host.render_image(&mut scene, &view)?;
        }
        host.gpu.queue.write_texture(texture.as_image_copy(), &[u8::MAX; 4], Default::default(), texture.size());
        assert!(!scene.plan([&view])?.changed());
        let actual = host.render_image(&mut scene, &view)?;

        let mut reference = Host::new(&host.gpu)?;
        reference.renderer.set_host_texture(texture_id, &texture_view)?;
        assert_eq!(count_different_pixels(&actual, &reference.render_image(&mut scene, &view)?), 0);
        Ok(())
    })
}
