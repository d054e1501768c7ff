//! Tests the equivalents of Kanzi's batching render passes against the same passes with batching disabled.

use crate::fixture::*;
use std::assert_matches;
use std::ops::RangeInclusive;
use throng::glam::{Vec3, vec2};
use throng::*;
use throng_gles::{Error, Form, Reason};

const RED_CHANNEL: usize = 0;
const GREEN_CHANNEL: usize = 1;

/// A pass over the fixture's 60 objects, and its expected results.
struct PassCase {
    pass: Pass,
    /// The number of objects that the pass draws, which is its draw count without batching.
    object_count: usize,
    batched_draw_counts: RangeInclusive<usize>,
    /// The color channel that must be zero in every pixel, which shows that the right material was used.
    empty_channel: usize,
}

#[test]
fn batched_passes_match_unbatched_passes() {
    for form in ALL_FORMS {
        let mut fixture = Fixture::new(form);
        let red_material = fixture.add_material(Material::unlit(RED), Some(&create_unbatched_shader()));
        let green_override = fixture.add_material(Material::unlit(GREEN), Some(&create_unbatched_shader()));
        let objects = fixture.spawn_grid(red_material);
        let node_list = NodeList::new(objects[..20].iter().copied());

        // The first pass merges all 60 objects into three batches, which the later passes draw subsets of.
        let cases = [
            PassCase {
                pass: Pass::default(),
                object_count: 60,
                batched_draw_counts: 3..=3,
                empty_channel: GREEN_CHANNEL,
            },
            PassCase {
                pass: Pass::default().material(green_override),
                object_count: 60,
                batched_draw_counts: 3..=3,
                empty_channel: RED_CHANNEL,
            },
            PassCase {
                pass: Pass::tagged(1).material(green_override),
                object_count: 30,
                batched_draw_counts: 2..=3,
                empty_channel: RED_CHANNEL,
            },
            PassCase {
                pass: Pass::listed(&node_list),
                object_count: 20,
                batched_draw_counts: 1..=3,
                empty_channel: GREEN_CHANNEL,
            },
        ];
        for PassCase { pass, object_count, batched_draw_counts, empty_channel } in cases {
            fixture.view.passes = vec![pass.clone()];
            let batched_image = fixture.render();
            let draw_count = fixture.draw_count();
            assert!(batched_draw_counts.contains(&draw_count), "{draw_count} draws; expected {batched_draw_counts:?}");
            assert_eq!(fixture.diagnostics(), [Reason::Adapted]);
            assert!(batched_image.pixels.iter().all(|pixel| pixel[empty_channel] == 0));

            fixture.view.passes = vec![Pass { batching: Some(Batching::Off), ..pass }];
            batched_image.assert_similar(&fixture.render());
            assert_eq!(fixture.draw_count(), object_count);
            assert_eq!(fixture.diagnostics(), [Reason::PlainPass]);
        }
    }
}

#[test]
fn transparent_objects_are_sorted_across_batches() {
    for form in ALL_FORMS {
        let mut fixture = Fixture::new(form);
        let material = Material::unlit(Color::WHITE.with_alpha(0.6)).blend(Blend::Alpha).double_sided();
        let material = fixture.add_material(material, None);
        let objects = fixture.spawn_grid(material);
        fixture.render_and_verify_batching();

        // Moving the camera to the opposite side reverses the order within and between the batches.
        fixture.view.camera = fixture.view.camera.look_at([0.0, 0.0, -10.0], [0.0; 3]);
        fixture.scene.remove(&objects[10..14]).unwrap();
        fixture.render_and_verify_batching();
    }
}

#[test]
fn depth_only_pass_occludes_without_writing_color() {
    let mut fixture = Fixture::new(Form::Uniforms);
    let material = fixture.add_material(Material::unlit(RED), None);
    let occluder = fixture.spawn_mesh(Mesh::quad(vec2(1.0, 1.0)), material, Vec3::Z);
    let background = fixture.spawn_quad(material);
    let depth_pass = Pass { depth_only: true, ..Pass::listed(&NodeList::new([occluder])) };
    let color_pass = Pass::listed(&NodeList::new([background]));
    fixture.view.passes = vec![depth_pass, color_pass];

    let image = fixture.render_and_verify_batching();
    assert_eq!(image.sample_color(0.0, 0.0), [0, 0, 0]);
    assert_eq!(image.sample_color(1.5, 0.0), [255, 0, 0]);
}

#[test]
fn frame_rejects_unplanned_view_and_out_of_range_pass() {
    let mut fixture = Fixture::new(Form::Uniforms);
    fixture.view.passes = vec![Pass::default()];
    let unplanned_view = View::new(fixture.view.camera);
    let frame = fixture.canvas.renderer().upload(fixture.scene.plan([&fixture.view]).unwrap()).unwrap();

    assert_matches!(frame.draw(&unplanned_view), Err(Error::ViewNotUploaded));
    assert_matches!(frame.draw_pass(&fixture.view, 1), Err(Error::PassOutOfRange { pass_index: 1, pass_count: 1 }));
}
