//! Generates random cameras and passes, and random edits of a view.

use super::world::{TAG_SHIFT, WORLD_HALF_EXTENT, World, choose};
use throng::glam::{Mat4, Quat, camera::rh::proj::directx, vec3};
use throng::*;

/// Creates a view that the model can predict: it has no occlusion culling, and its LODs depend on no earlier frame.
pub fn create_stateless_view(camera: Camera) -> View {
    let mut view = View::new(camera);
    view.lod = Lod { bias: 1.0, hysteresis: 0.0, fade_frames: 0 };
    view.culling = Culling::Frustum;
    view
}

impl World {
    pub fn generate_camera(&mut self) -> Camera {
        let fov = self.generate_float(0.3, 2.0);
        let aspect = self.generate_float(0.5, 2.0);
        let near = self.generate_float(0.1, 5.0);
        let far = self.generate_float(30.0, 300.0);
        let projection = match self.rng.u32(..8) {
            0 => directx::perspective(fov, aspect, near, far),
            1 => directx::perspective(fov, aspect, far, near),
            2 => directx::perspective_infinite(fov, aspect, near),
            3 => directx::perspective_infinite_reverse(fov, aspect, near),
            4 => directx::orthographic(-20.0, 70.0, -40.0, 30.0, -near, far),
            5 => directx::orthographic(-50.0, 50.0, -40.0, 40.0, far, near),
            6 => {
                let lens_shift = Mat4::from_translation(self.generate_vector(1.2).with_z(0.0));
                lens_shift * directx::perspective(fov, aspect, near, far)
            }
            _ => Mat4::from_scale(vec3(-1.0, 1.0, 1.0)) * directx::perspective_infinite(fov, aspect, near),
        };
        let position = self.center.as_dvec3() + self.generate_vector(0.7 * WORLD_HALF_EXTENT).as_dvec3();
        Camera { position, rotation: Quat::from_scaled_axis(self.generate_vector(3.0)), projection }
    }

    fn generate_batching(&mut self) -> Batching {
        use Batching::{Auto, Instancing, Merging, Off};
        choose(&mut self.rng, &[Auto, Auto, Auto, Merging, Merging, Instancing, Off])
    }

    fn generate_passes(&mut self) -> Vec<Pass> {
        let node_lists = [NodeList::new(self.choose_objects(100)), NodeList::new(self.choose_objects(100))];
        let pass_count = self.rng.u32(..5);
        (0..pass_count).map(|_| self.generate_pass(&node_lists)).collect()
    }

    fn generate_pass(&mut self, node_lists: &[NodeList]) -> Pass {
        Pass {
            batching: self.sample_one_in(4).then(|| self.generate_batching()),
            source: match self.rng.u32(..4) {
                0 => Source::Tags(TagFilter {
                    include: self.rng.u64(..4) << TAG_SHIFT,
                    exclude: self.rng.u64(..3) << TAG_SHIFT,
                }),
                1 => Source::List(choose(&mut self.rng, node_lists)),
                _ => Source::Everything,
            },
            surfaces: choose(&mut self.rng, &[Surfaces::All, Surfaces::All, Surfaces::Opaque, Surfaces::Transparent]),
            material: self.sample_one_in(4).then(|| choose(&mut self.rng, &self.materials)),
            depth_only: self.sample_one_in(5),
        }
    }

    /// Changes one setting of `view`, or nothing in a quarter of the calls.
    pub fn edit_view(&mut self, view: &mut View) {
        match self.rng.u32(..20) {
            // A clone has a new id, and therefore no cached state.
            0 => *view = view.clone(),
            1..4 => view.camera = self.generate_camera(),
            4..8 => view.camera.rotation *= Quat::from_rotation_y(0.02),
            8 | 9 => view.passes = self.generate_passes(),
            10 => view.layers = choose(&mut self.rng, &[u32::MAX, u32::MAX, 1, 2, 6]),
            11 => view.lod.bias = self.generate_float(0.3, 3.0),
            12 => view.culling = if self.sample_one_in(3) { Culling::Off } else { Culling::Frustum },
            13 => view.batching = self.generate_batching(),
            14 => {
                let shadows =
                    Shadows { cascades: self.rng.u32(1..5), size: 256, distance: self.generate_float(20.0, 120.0) };
                view.shadows = self.rng.bool().then_some(shadows);
            }
            _ => {}
        }
    }
}
