//! Tests uploads on a destroyed device.

use crate::fixture::*;
use std::sync::mpsc::channel;
use throng::glam::Affine3;
use throng::*;

#[test]
fn every_upload_on_a_destroyed_device_fails_and_the_host_keeps_its_callback() -> TestResult {
    for should_move_object in [true, false] {
        run_on_each_tier(|host| {
            let (sender, receiver) = channel();
            host.gpu.device.set_device_lost_callback(move |reason, _| _ = sender.send(reason));
            let mut host = Host::new(&host.gpu)?;

            let mut scene = Scene::new(host.renderer.limits());
            let view = View::new(Camera::orthographic(4.0, 1.0, -4.0, 4.0));
            let object =
                Object::new(scene.add_mesh(Mesh::cube(1.0))?, scene.add_material(Material::unlit(Color::WHITE))?);
            let object = scene.spawn(object)?;
            host.render_image(&mut scene, &view)?;

            host.gpu.device.destroy();
            for frame_index in 1..4 {
                if should_move_object {
                    scene.set_transform(object, Affine3::from_rotation_z(0.1 * frame_index as f32))?;
                }
                let mut encoder = host.create_encoder();
                assert!(host.upload(&mut scene, &view, &mut encoder).is_err());
            }

            _ = host.gpu.wait_until_idle();
            assert_eq!(receiver.try_recv(), Ok(throng_wgpu::wgpu::DeviceLostReason::Destroyed));
            Ok(())
        })?;
    }
    Ok(())
}
