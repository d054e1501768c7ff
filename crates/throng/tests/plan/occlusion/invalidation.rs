//! Tests that edits between two plans invalidate the cached state of occlusion culling.

use super::{OCCLUDER_POSITION, OccluderFixture};
use crate::fixture::VIEW_CENTER;
use throng::glam::{Affine3, Quat, Vec2, Vec3, vec3};
use throng::*;

#[test]
fn static_cluster_bounds_are_recomputed_after_edit() {
    // Each edit makes the occludee extend in front of the occluder. The slice has the distant cubes.
    let edits: [fn(&mut OccluderFixture, &[ObjectId]); 3] = [
        |fixture, _| {
            fixture.scene.set_transform(fixture.occludee, Affine3::from_translation(OCCLUDER_POSITION / 2.0)).unwrap();
        },
        |fixture, _| fixture.scene.replace_mesh(fixture.cube, Mesh::cuboid(vec3(1.0, 1.0, 150.0))).unwrap(),
        |fixture, distant_cubes| {
            let stretched = Affine3::from_translation(7.0 * VIEW_CENTER) * Affine3::from_scale(vec3(1.0, 1.0, 150.0));
            fixture.occludee = distant_cubes[0];
            fixture.scene.set_transform(fixture.occludee, stretched).unwrap();
        },
    ];
    for apply_edit in edits {
        let mut fixture = OccluderFixture::new();
        let mut distant_cubes = Vec::new();
        for index in 0..200 {
            let transform = Affine3::from_translation(7.0 * VIEW_CENTER + Vec3::X * index as f32 / 10.0);
            distant_cubes.push(fixture.scene.spawn(fixture.describe_cube(transform)).unwrap());
        }

        // The camera moves in each frame, so that the view is culled again.
        for step in 0..3 {
            fixture.view.camera.position.y = f64::from(step) * 1e-3;
            assert_eq!(fixture.collect_pass_objects(0), [fixture.occluder]);
        }

        apply_edit(&mut fixture, &distant_cubes);
        for step in 0..3 {
            fixture.view.camera.position.x = f64::from(step) * 1e-3;
            assert!(!fixture.is_occludee_culled());
        }
    }
}

#[test]
fn fused_occluder_is_invalidated_when_one_prism_changes() {
    const PRISM_COUNT: u8 = 48;
    /// The prism that is directly in front of the occludee.
    const CENTER_INDEX: u8 = 24;

    fn compute_prism_transform(index: u8) -> Affine3 {
        let position = OCCLUDER_POSITION + Vec3::Y * (f32::from(index) - f32::from(CENTER_INDEX)) / 16.0;
        Affine3::from_scale_rotation_translation(vec3(2.0, 1.0 / 16.0, 0.01), Quat::IDENTITY, position)
    }

    type ObjectEdit = fn(&mut Scene, ObjectId) -> Result<(), Error>;
    let edits: [ObjectEdit; 4] = [
        |scene, id| scene.set_visible(id, false),
        |scene, id| scene.remove(id),
        |scene, id| {
            scene.set_transform(id, Affine3::from_translation(Vec3::Y * 0.001) * compute_prism_transform(CENTER_INDEX))
        },
        |scene, id| {
            scene.set_transform(id, compute_prism_transform(CENTER_INDEX) * Affine3::from_scale(vec3(0.1, 1.0, 1.0)))
        },
    ];
    for apply_edit in edits {
        let mut fixture = OccluderFixture::new();
        fixture.scene.remove(fixture.occluder).unwrap();
        // Occlusion culling runs only if some occluder is large enough, which this floor is.
        let floor = Affine3::from_translation(OCCLUDER_POSITION - Vec3::Y * 3.0) * Affine3::from_rotation_x(-1.5);
        fixture.scene.spawn(Object::new(fixture.quad, fixture.occluder_material).transform(floor)).unwrap();
        let prisms: Vec<_> =
            (0..PRISM_COUNT).map(|index| fixture.describe_cube(compute_prism_transform(index))).collect();
        let prism_ids = fixture.scene.spawn_many(prisms).unwrap();

        // The low face count shows that the prisms are rasterized as one occluder.
        for step in 0..3 {
            fixture.view.camera.position.x = f64::from(step) * 1e-3;
            assert!(fixture.is_occludee_culled());
            assert!(fixture.plan_frame().stats().occluder_faces < 6);
        }

        apply_edit(&mut fixture.scene, prism_ids[usize::from(CENTER_INDEX)]).unwrap();
        assert!(!fixture.is_occludee_culled());
    }
}

#[test]
fn depth_increasing_object_disables_occlusion_only_until_removed() {
    let mut fixture = OccluderFixture::new();
    let material = fixture.add_material(|material| {
        material.state.depth_test = Compare::Always;
        material.state.depth_write = Some(true);
    });
    let depth_increasing_cube = Object::new(fixture.cube, material).at(OCCLUDER_POSITION / 2.0).order(1);

    for _ in 0..2 {
        let id = fixture.scene.spawn(depth_increasing_cube.clone()).unwrap();
        assert!(!fixture.is_occludee_culled());

        // The new cube reuses the bin that the removal frees.
        fixture.scene.remove(id).unwrap();
        fixture.spawn_foreground_cube(1, |material| material.alpha_cutoff = Some(0.5));
        assert!(fixture.is_occludee_culled());
    }

    fixture.scene.replace_mesh(fixture.quad, Mesh::quad(Vec2::splat(0.01))).unwrap();
    assert!(!fixture.is_occludee_culled());
}

#[test]
fn occluder_mode_is_preserved_when_mesh_is_replaced() {
    let mut fixture = OccluderFixture::new();
    for (occluder, is_occluded) in [(Occluder::Never, false), (Occluder::Auto, true)] {
        fixture.scene.set_occluder(fixture.quad, &occluder).unwrap();
        fixture.scene.replace_mesh(fixture.quad, Mesh::quad(Vec2::splat(13.0))).unwrap();
        assert_eq!(fixture.is_occludee_culled(), is_occluded);
    }
}

/// No object uses an override material, so its edits invalidate no bin and must reach the pass directly. The view is
/// not edited after the first plan, because that would also invalidate the pass.
#[test]
fn override_material_edits_invalidate_draws_and_occlusion() {
    #[track_caller]
    fn assert_first_pass_draws(fixture: &mut OccluderFixture, expected: &[ObjectId]) {
        assert!(fixture.plan_frame().changed());
        assert_eq!(fixture.collect_pass_objects(0), expected);
        assert!(!fixture.plan_frame().changed());
    }

    let mut fixture = OccluderFixture::new();
    let occluder = fixture.occluder;
    let occludee = fixture.occludee;
    let material = fixture.add_material(|_| {});
    fixture.view.passes[0].material = Some(material);
    assert_first_pass_draws(&mut fixture, &[occluder]);

    // A transparent material occludes nothing, and is sorted back to front.
    let transparent = Material::default().blend(Blend::Alpha);
    fixture.scene.replace_material(material, transparent.clone()).unwrap();
    assert_first_pass_draws(&mut fixture, &[occludee, occluder]);

    // The visible set stays the same, but a double-sided transparent object takes two instances.
    fixture.scene.replace_material(material, transparent.double_sided()).unwrap();
    assert_first_pass_draws(&mut fixture, &[occludee, occludee, occluder, occluder]);

    fixture.scene.replace_material(material, Material::default()).unwrap();
    assert_first_pass_draws(&mut fixture, &[occluder]);

    fixture.scene.remove_material(material).unwrap();
    assert_eq!(fixture.scene.plan([&fixture.view]).err(), Some(Error::InvalidHandle(ResourceKind::Material)));
}

#[test]
fn override_shader_edits_invalidate_draws_and_occlusion() {
    // A custom shader never occludes, so the override material is in a second pass, which draws only the occludee.
    let mut fixture = OccluderFixture::new();
    let shader = fixture.scene.add_shader(Shader::default()).unwrap();
    let material = fixture.add_material(|material| material.shader = Some(shader));
    fixture.scene.set_tags(fixture.occludee, 1).unwrap();
    fixture.view.passes.push(Pass::tagged(1).material(material));
    assert_eq!(fixture.collect_pass_objects(1), []);

    // A margin of 5 m lets the shader displace the occludee through the occluder.
    for (bounds_margin, expected) in [(5.0, vec![fixture.occludee]), (0.0, vec![])] {
        assert!(!fixture.plan_frame().changed());
        fixture.scene.replace_shader(shader, Shader::default().bounds_margin(bounds_margin)).unwrap();
        assert!(fixture.plan_frame().changed());
        assert_eq!(fixture.collect_pass_objects(1), expected, "bounds margin {bounds_margin}");
    }

    // A plan resolves an override material only if its pass has an object to draw, so the occluder is hidden.
    fixture.scene.set_visible(fixture.occluder, false).unwrap();
    assert_eq!(fixture.collect_pass_objects(1), [fixture.occludee]);
    fixture.scene.remove_material(material).unwrap();
    assert_eq!(fixture.scene.plan([&fixture.view]).err(), Some(Error::InvalidHandle(ResourceKind::Material)));
}
