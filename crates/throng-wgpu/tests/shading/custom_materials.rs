//! The time that custom materials read, and their derivatives after `discard`.

use crate::fixture::*;
use throng::*;

fn spawn_quad_with_shader(fixture: &mut Fixture, source: &str) -> TestResult {
    let shader = fixture.scene.add_shader(throng_wgpu::compile("test.wgsl", source)?)?;
    let quad = fixture.create_quad(1.0, Material::unlit(Color::WHITE).shader(shader))?;
    fixture.scene.spawn(quad)?;
    Ok(())
}

#[test]
fn time_advances_smoothly_after_one_year() {
    const SOURCE: &str = "
        fn surface(input: Surface) -> Surface {
            var output = input;
            output.base_color.r = (input.time_offset - 31536000.0) + input.time;
            output.base_color.g = fract(input.time);
            return output;
        }";
    run_on_each_tier(|fixture| {
        spawn_quad_with_shader(fixture, SOURCE)?;
        for frame_index in 0..10 {
            let elapsed_seconds = frame_index as f32 / 60.0;
            fixture.scene.set_time(31_536_000.0 + f64::from(elapsed_seconds))?;
            let pixel = fixture.render()?[0];
            assert_near(pixel.x, elapsed_seconds, 0.004, "elapsed time");
            assert_near(pixel.y, elapsed_seconds, 0.004, "wrapped time");
        }
        Ok(())
    });
}

#[test]
fn derivatives_are_defined_next_to_discarded_fragments() {
    const SOURCE: &str = "
        fn surface(input: Surface) -> Surface {
            if fract(input.uv0.x * 32.0) < 0.5 {
                discard;
            }
            var output = input;
            output.base_color.g = 64.0 * abs(dpdx(input.uv0.x));
            return output;
        }";
    run_on_each_tier(|fixture| {
        spawn_quad_with_shader(fixture, SOURCE)?;
        assert_near(compute_mean_green(&fixture.render()?), 0.5, 0.01, "mean of every second column");
        Ok(())
    });
}
