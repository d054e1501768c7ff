//! Tests a page that one property set frees and another takes between two frames.

use crate::fixture::*;
use throng::glam::{Vec2, Vec3};
use throng::*;

#[test]
fn reused_page_does_not_keep_the_morph_weights_of_removed_objects() -> TestResult {
    run_on_each_tier(|host| {
        let mut scene = Scene::new(host.renderer.limits());
        let view = View::new(Camera::orthographic(4.0, 1.0, -1.0, 1.0));
        let mut mesh = Mesh::quad(Vec2::ONE);
        mesh.targets = vec![MorphTarget { positions: vec![Vec3::Y; 4], ..MorphTarget::default() }];
        let object = Object::new(scene.add_mesh(mesh)?, scene.add_material(Material::unlit(Color::WHITE))?);
        let tinted = PropertySet::new("tinted").with("base_color", Color::WHITE);

        let first_set = scene.add_property_set(tinted.clone())?;
        let morphed = scene.spawn(object.clone().properties(first_set).weights([1.0]))?;
        host.render_image(&mut scene, &view)?;

        scene.remove(morphed)?;
        scene.remove_property_set(first_set)?;
        let second_set = scene.add_property_set(tinted)?;
        scene.spawn(object.properties(second_set))?;

        let actual = host.render_image(&mut scene, &view)?;
        let expected = Host::new(&host.gpu)?.render_image(&mut scene, &view)?;
        assert_eq!(count_different_pixels(&actual, &expected), 0);
        Ok(())
    })
}
