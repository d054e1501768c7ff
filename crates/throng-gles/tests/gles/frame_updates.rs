//! Tests the state that the renderer keeps between frames: batches, GL resources and linked programs.

use crate::fixture::*;
use throng::glam::{Affine3, vec3};
use throng::*;
use throng_gles::Form;

#[test]
fn scene_edits_update_existing_batches() {
    for form in ALL_FORMS {
        let mut fixture = Fixture::new(form);
        let material = fixture.add_material(Material::unlit(RED), Some(&create_unbatched_shader()));
        let mut objects = fixture.spawn_grid(material);
        let mut previous_image = fixture.render_and_verify_batching();

        for step in 0..10 {
            let scene = &mut fixture.scene;
            let object = objects.remove(4 * step);
            match step % 5 {
                0 => scene.set_transform(object, Affine3::from_translation(vec3(4.3, step as f32 / 2.0, 7.0))).unwrap(),
                1 => scene.set_value(object, "Level", 0.0).unwrap(),
                2 => scene.set_visible(object, false).unwrap(),
                3 => scene.remove(object).unwrap(),
                _ => {
                    let mesh = scene.object(object).unwrap().shape.parts().next().unwrap().mesh;
                    scene.replace_mesh(mesh, Mesh::sphere(1.2, 30)).unwrap();
                }
            }

            let image = fixture.render();
            image.assert_similar(&fixture.render_and_verify_batching());
            assert!(image != previous_image, "the edit in step {step} did not change the image");
            previous_image = image;
        }
    }
}

#[test]
fn restored_context_renders_identical_image() {
    let mut fixture = Fixture::new(Form::Ubo);
    let host_material = fixture.add_material(Material::unlit(RED), Some(&create_unbatched_shader()));
    fixture.canvas.renderer().set_uniform(host_material, "Diffuse", &[0.0, 0.0, 1.0, 1.0]);
    fixture.spawn_grid(host_material);
    let texture = fixture.scene.add_texture(Texture::new(1, 1, ColorSpace::Srgb, vec![0, 255, 0, 255])).unwrap();
    let textured_material = fixture.add_material(Material::default().textured(texture), None);
    fixture.spawn_quad(textured_material);
    let expected = fixture.render_and_verify_batching();

    fixture.canvas = fixture.canvas.lose_context().unwrap();
    assert!(fixture.render() == expected);
}

#[test]
fn warm_up_links_programs_of_invisible_objects() {
    let mut fixture = Fixture::new(Form::Uniforms);
    let material = fixture.add_material(Material::unlit(RED), Some(&create_unbatched_shader()));
    let objects = fixture.spawn_grid(material);
    fixture.scene.set_visible(&objects, false).unwrap();

    // The two programs are the batched and the unbatched variant of the shader.
    fixture.canvas.renderer().warm_up(&mut fixture.scene.plan([&fixture.view]).unwrap()).unwrap();
    assert_eq!(fixture.canvas.renderer().linked_program_count(), 2);

    fixture.scene.set_visible(&objects, true).unwrap();
    fixture.render_and_verify_batching();
    assert_eq!(fixture.canvas.renderer().linked_program_count(), 2);
}
