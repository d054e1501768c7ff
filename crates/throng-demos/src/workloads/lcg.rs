//! The random number generator of the workloads.

use throng::glam::{Vec3, vec3};

/// The 64-bit linear congruential generator that `bench/bevy` uses, so that both programs build and edit the same
/// scene.
pub(super) struct Lcg {
    state: u64,
}

impl Lcg {
    /// Creates a generator with the seed of `bench/bevy`.
    pub fn new() -> Self {
        Self { state: 1 }
    }

    /// Advances the state with Knuth's MMIX constants, and returns its upper 31 bits.
    #[inline]
    fn next_bits(&mut self) -> u32 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as u32
    }

    /// Returns an index in `0..count`.
    #[inline]
    pub fn sample_index(&mut self, count: usize) -> usize {
        (self.next_bits() % count as u32) as usize
    }

    /// Returns a value from 0 to 1.
    #[inline]
    pub fn sample_fraction(&mut self) -> f32 {
        self.next_bits() as f32 / (1u32 << 31) as f32
    }

    /// Returns a point whose coordinates are each from 0 to 1.
    #[inline]
    pub fn sample_unit_cube(&mut self) -> Vec3 {
        vec3(self.sample_fraction(), self.sample_fraction(), self.sample_fraction())
    }

    /// Returns a point inside the sphere of `radius` around the origin, by rejection sampling.
    #[inline]
    pub fn sample_sphere(&mut self, radius: f32) -> Vec3 {
        loop {
            let point = self.sample_unit_cube() * 2.0 - 1.0;
            if point.length_squared() < 1.0 {
                return point * radius;
            }
        }
    }
}
