//! Random sampling whose results are the same on every target.

use crate::math::linear_rgb;
use fastrand::Rng;
use throng::glam::Vec3;

/// Sampling methods for the seeded generator. The order of calls determines the generated scene.
pub trait RngExt {
    /// Returns a uniformly distributed value from `min` to `max`.
    fn sample_range(&mut self, min: f32, max: f32) -> f32;

    /// Returns true with `probability`, which is from 0 to 1.
    fn sample_bool(&mut self, probability: f32) -> bool;

    /// Returns a reference to a random element of `items`, which must not be empty.
    fn choose_ref<'a, T>(&mut self, items: &'a [T]) -> &'a T;

    /// Returns a copy of a random element of `items`, which must not be empty.
    fn choose_item<T: Copy>(&mut self, items: &[T]) -> T {
        *self.choose_ref(items)
    }

    /// Returns a random color of the sRGB `palette`, converted to linear RGB.
    fn choose_color(&mut self, palette: &[u32]) -> Vec3 {
        linear_rgb(self.choose_item(palette))
    }
}

impl RngExt for Rng {
    fn sample_range(&mut self, min: f32, max: f32) -> f32 {
        min + (max - min) * self.f32()
    }

    fn sample_bool(&mut self, probability: f32) -> bool {
        self.f32() < probability
    }

    fn choose_ref<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        // The index is drawn as a `u32`, because `usize` has a different width on wasm32.
        &items[self.u32(0..items.len() as u32) as usize]
    }
}
