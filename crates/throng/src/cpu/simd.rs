//! Detection of the SIMD instruction sets that the processor supports.

use fearless_simd::Level;

/// An instruction set for the SIMD kernels. Every level produces the same plan.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel {
    name: &'static str,
    /// The token with which `fearless_simd` dispatches a kernel.
    pub(crate) level: Level,
}

impl SimdLevel {
    /// Returns the levels that this processor supports, fastest first. The list is never empty, and a new scene uses
    /// its first element.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        if best.is_fallback() {
            return vec![Self { name: "scalar", level: best }];
        }
        cfg_select! {
            any(target_arch = "x86", target_arch = "x86_64") => {
                let levels = [
                    best.as_avx512().map(|token| Self { name: "avx512", level: Level::Avx512(token) }),
                    best.as_avx2().map(|token| Self { name: "avx2", level: Level::Avx2(token) }),
                    best.as_sse4_2().map(|token| Self { name: "sse4.2", level: Level::Sse4_2(token) }),
                    best.as_sse2().map(|token| Self { name: "sse2", level: Level::Sse2(token) }),
                ];
                levels.into_iter().flatten().collect()
            }
            target_arch = "aarch64" => vec![Self { name: "neon", level: best }],
            _ => vec![Self { name: "simd128", level: best }],
        }
    }

    /// The name of the instruction set: `avx512`, `avx2`, `sse4.2`, `sse2`, `neon`, `simd128` or `scalar`.
    pub fn name(&self) -> &'static str {
        self.name
    }
}
