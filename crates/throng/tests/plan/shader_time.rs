//! The time that shaders read.

use crate::fixture::Fixture;

#[test]
fn time_is_smooth_after_one_year() {
    // The time wraps in the middle of these frames.
    let start_seconds = 2221.0 * 14_200.0 - 0.5;
    let mut fixture = Fixture::new();
    let mut initial_phase_error = None;
    for frame_index in 0..60 {
        let seconds = start_seconds + f64::from(frame_index) / 60.0;
        fixture.scene.set_time(seconds).unwrap();
        let plan = fixture.plan_frame();
        let time = f64::from(plan.reader().time());
        assert!((f64::from(plan.reader().time_offset()) + time - seconds).abs() < 1e-3);

        let phase_error = (1.5 * (seconds - time)).sin();
        assert!((phase_error - *initial_phase_error.get_or_insert(phase_error)).abs() < 5e-3);
    }
}
