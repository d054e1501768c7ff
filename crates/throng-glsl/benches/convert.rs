//! Measures the conversion time for pairs of increasing size. Run it with `cargo bench -p throng-glsl`.

use std::hint::black_box;
use std::time::Instant;
use throng_glsl::{Error, NoIncludes, Options, Pair, Source, convert};

const SAMPLE_COUNT: usize = 9;
/// The number of lines that [`generate_layer`] returns.
const LINES_PER_LAYER: usize = 10;

/// Returns one uniform, one macro and one function, whose names end in `index`.
fn generate_layer(index: usize) -> String {
    format!(
        "// Layer {index}
uniform vec4 Layer{index};
#define LAYER{index} (Layer{index} * 0.5)
vec4 layer{index}(vec4 p) {{
#ifdef DETAIL
    p += texture2D(Map, p.xy) * LAYER{index};
#endif
    vec4 q = kzWorldMatrix * p;
    return mix(q, Layer{index}, clamp(dot(p, q), 0.0, 1.0));
}}
"
    )
}

/// Returns a GLSL ES 1.00 shader that has `layer_count` layers and writes to the built-in variable `output_name`.
fn generate_shader(layer_count: usize, output_name: &str) -> String {
    let header = "precision highp float;\nuniform sampler2D Map;\nuniform mat4 kzWorldMatrix;";
    let layers: String = (0..layer_count).map(generate_layer).collect();
    format!("{header}\n{layers}void main() {{ {output_name} = layer0(vec4(1)); }}\n")
}

fn main() -> Result<(), Error> {
    for line_count in [2_000, 20_000, 200_000] {
        let layer_count = line_count / 2 / LINES_PER_LAYER;
        let pair = Pair {
            vertex: Source::new("vertex", generate_shader(layer_count, "gl_Position")),
            fragment: Source::new("fragment", generate_shader(layer_count, "gl_FragColor")),
        };
        let options =
            Options { vars: (0..layer_count).map(|index| format!("Layer{index}")).collect(), ..Options::default() };

        let mut durations = Vec::new();
        for _ in 0..SAMPLE_COUNT {
            let start = Instant::now();
            black_box(convert(&pair, &NoIncludes, &options)?);
            durations.push(start.elapsed());
        }
        durations.sort();
        println!("{line_count:>7} lines: {:.1?} (median of {SAMPLE_COUNT})", durations[SAMPLE_COUNT / 2]);
    }
    Ok(())
}
