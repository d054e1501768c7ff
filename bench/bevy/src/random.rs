//! The seeded random numbers that lay out the scenes.

use bevy::prelude::*;

/// A 64-bit linear congruential generator. `throng-demos` uses the same one, so both programs build the same scenes.
pub struct Rng(pub u64);

impl Rng {
    /// Returns 31 random bits.
    pub fn next_usize(&mut self) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize
    }

    /// Returns a uniform value from 0 to 1.
    pub fn next_f32(&mut self) -> f32 {
        self.next_usize() as f32 / (1u64 << 31) as f32
    }

    /// Returns a uniform point within `radius` of the origin.
    pub fn sample_ball(&mut self, radius: f32) -> Vec3 {
        loop {
            let point = vec3(self.next_f32(), self.next_f32(), self.next_f32()) * 2.0 - 1.0;
            if point.length_squared() < 1.0 {
                return point * radius;
            }
        }
    }
}
