//! Tests the conditions under which an object may occlude, and under which it may be occluded.

use super::{OCCLUDER_POSITION, OccluderFixture};
use crate::fixture::VIEW_CENTER;
use std::f32::consts::PI;
use throng::glam::camera::rh::proj::directx;
use throng::glam::{Affine3, Vec2, Vec3, vec2, vec3};
use throng::*;

/// A description for failure messages, and an edit of a new fixture.
type Case = (&'static str, fn(&mut OccluderFixture));

/// Applies each case to a new fixture, and asserts that the occludee is then drawn.
fn assert_each_reveals_occludee(cases: &[Case]) {
    for (description, apply_edit) in cases {
        let mut fixture = OccluderFixture::new();
        apply_edit(&mut fixture);
        assert!(!fixture.is_occludee_culled(), "{description}");
    }
}

fn enable_blending_with_depth_write(material: &mut Material) {
    material.state.blend = Blend::Alpha;
    material.state.depth_write = Some(true);
}

fn enable_stencil(material: &mut Material) {
    material.state.stencil = Some(Stencil::default());
}

fn disable_depth_test(material: &mut Material) {
    material.state.depth_test = Compare::Always;
}

#[test]
fn occluder_excluded_by_view_or_pass_does_not_occlude() {
    assert_each_reveals_occludee(&[
        ("frustum culling only", |fixture| fixture.view.culling = Culling::Frustum),
        ("automatic culling with unknown depth bits", |fixture| fixture.view.culling = Culling::Auto),
        ("hidden", |fixture| fixture.scene.set_visible(fixture.occluder, false).unwrap()),
        ("removed", |fixture| fixture.scene.remove(fixture.occluder).unwrap()),
        ("excluded by layer", |fixture| {
            fixture.scene.set_layers(fixture.occluder, 2).unwrap();
            fixture.view.layers = 1;
        }),
        ("excluded by tag", |fixture| {
            fixture.scene.set_tags(fixture.occludee, 1).unwrap();
            fixture.view.passes = vec![Pass::tagged(1)];
        }),
        ("not in the node list", |fixture| {
            fixture.view.passes = vec![Pass::listed(&NodeList::new([fixture.occludee]))];
        }),
        ("pass of transparent surfaces", |fixture| {
            fixture.assign_material(fixture.occludee, |material| material.state.blend = Blend::Alpha);
            fixture.view.passes[0].surfaces = Surfaces::Transparent;
        }),
        ("transparent override material", |fixture| {
            let material = fixture.add_material(|material| material.state.blend = Blend::Additive);
            fixture.view.passes[0].material = Some(material);
        }),
        ("override material that culls front faces", |fixture| {
            let material = fixture.add_material(|material| material.state.cull = Cull::Front);
            fixture.view.passes[0].material = Some(material);
        }),
    ]);
}

#[test]
fn occluder_without_plain_opaque_material_does_not_occlude() {
    assert_each_reveals_occludee(&[
        ("transparent", |fixture| fixture.assign_material(fixture.occluder, enable_blending_with_depth_write)),
        ("alpha-tested", |fixture| {
            fixture.assign_material(fixture.occluder, |material| material.alpha_cutoff = Some(0.5));
        }),
        ("no depth write", |fixture| {
            fixture.assign_material(fixture.occluder, |material| material.state.depth_write = Some(false));
        }),
        ("no color write", |fixture| {
            fixture.assign_material(fixture.occluder, |material| material.state.color_write = false);
        }),
        ("depth test never passes", |fixture| {
            fixture.assign_material(fixture.occluder, |material| material.state.depth_test = Compare::Never);
        }),
        ("stencil test", |fixture| fixture.assign_material(fixture.occluder, enable_stencil)),
        ("custom shader", |fixture| {
            let shader = fixture.scene.add_shader(Shader::default()).unwrap();
            fixture.scene.replace_material(fixture.occluder_material, Material::default().shader(shader)).unwrap();
        }),
    ]);
}

#[test]
fn occluder_whose_faces_do_not_cover_occludee_does_not_occlude() {
    assert_each_reveals_occludee(&[
        ("back-facing", |fixture| fixture.transform_occluder(Affine3::from_rotation_y(PI))),
        ("back-facing by mirroring", |fixture| fixture.transform_occluder(Affine3::from_scale(vec3(1.0, 1.0, -1.0)))),
        ("closer than the near plane", |fixture| fixture.view.camera.position.z = -4.95),
        ("`Occluder::Never`", |fixture| fixture.scene.set_occluder(fixture.quad, &Occluder::Never).unwrap()),
        ("vertices updated", |fixture| {
            let update = Vertices { positions: vec![Vec3::ZERO], ..Vertices::default() };
            fixture.scene.update_vertices(fixture.quad, 0, &update).unwrap();
        }),
        ("mesh replaced", |fixture| fixture.scene.replace_mesh(fixture.quad, Mesh::quad(vec2(12.0, 0.1))).unwrap()),
        ("morphed", |fixture| {
            let targets = vec![MorphTarget { positions: vec![Vec3::X * 20.0; 4], ..MorphTarget::default() }];
            let mesh = fixture.scene.add_mesh(Mesh { targets, ..Mesh::quad(Vec2::splat(12.0)) }).unwrap();
            fixture.scene.remove(fixture.occluder).unwrap();
            let object = Object::new(mesh, fixture.occluder_material).at(OCCLUDER_POSITION).weights([1.0]);
            fixture.scene.spawn(object).unwrap();
        }),
        ("coplanar at a depth that vertex welding rounds", |fixture| {
            let transform = Affine3::from_translation(Vec3::Z * -(1.0 - 2.6 / 16384.0));
            fixture.view.camera = Camera::orthographic(8.0, 1.0, 0.0, 1.0);
            fixture.scene.set_mesh(fixture.occludee, 0, fixture.quad).unwrap();
            fixture.scene.set_transforms(&[fixture.occluder, fixture.occludee], &[transform; 2]).unwrap();
        }),
        ("a 40 micrometer gap that a zoomed view magnifies", |fixture| {
            let [left, right] =
                [-6.000_02, 6.000_02].map(|x| Affine3::from_translation(OCCLUDER_POSITION + Vec3::X * x));
            fixture.view.camera = Camera::orthographic(1e-4, 1.0, 0.0, 50.0);
            fixture.scene.set_transform(fixture.occluder, left).unwrap();
            fixture.scene.spawn(Object::new(fixture.quad, fixture.occluder_material).transform(right)).unwrap();
        }),
        ("coplanar with the occludee's front face", |fixture| {
            let transform = Affine3::from_translation(OCCLUDER_POSITION - Vec3::Z * 0.5);
            fixture.scene.set_transform(fixture.occludee, transform).unwrap();
        }),
    ]);
}

#[test]
fn object_that_can_affect_image_from_behind_occluder_is_not_culled() {
    assert_each_reveals_occludee(&[
        ("inverted depth test", |fixture| {
            fixture.assign_material(fixture.occludee, |material| {
                material.state.depth_test = Compare::Greater;
                material.state.depth_write = Some(false);
            });
        }),
        ("second pass without a depth test", |fixture| {
            let material = fixture.add_material(|material| {
                material.state.depth_test = Compare::Always;
                material.state.blend = Blend::Alpha;
            });
            fixture.scene.set_tags(fixture.occludee, 1).unwrap();
            fixture.view.passes.push(Pass::tagged(1).material(material));
        }),
        ("stencil write", |fixture| fixture.assign_material(fixture.occludee, enable_stencil)),
        ("displaced by its shader", |fixture| {
            let shader = fixture.scene.add_shader(Shader::default().bounds_margin(5.0)).unwrap();
            fixture.assign_material(fixture.occludee, |material| material.shader = Some(shader));
        }),
        ("displaced by an override material", |fixture| {
            let shader = fixture.scene.add_shader(Shader::default().bounds_margin(5.0)).unwrap();
            let material = fixture.add_material(|material| material.shader = Some(shader));
            fixture.view.passes.push(Pass::default().material(material));
        }),
        ("a later draw can increase depth", |fixture| fixture.spawn_foreground_cube(1, disable_depth_test)),
        ("a depth mask is drawn between occludee and occluder", |fixture| {
            fixture.scene.set_order(fixture.occludee, -2).unwrap();
            fixture.spawn_foreground_cube(-1, |material| material.state.color_write = false);
        }),
    ]);
}

#[test]
fn occlusion_is_preserved_under_irrelevant_changes() {
    let cases: &[Case] = &[
        ("depth pre-pass", |fixture| fixture.view.passes.insert(0, Pass { depth_only: true, ..Pass::default() })),
        ("an earlier draw can increase depth", |fixture| fixture.spawn_foreground_cube(-1, disable_depth_test)),
        ("transparent depth write", |fixture| fixture.spawn_foreground_cube(0, enable_blending_with_depth_write)),
        ("another object is never occluded", |fixture| fixture.spawn_foreground_cube(0, enable_stencil)),
        ("mirrored", |fixture| fixture.transform_occluder(Affine3::from_scale(vec3(-1.0, 1.0, 1.0)))),
        ("clipped by the near plane", |fixture| fixture.transform_occluder(Affine3::from_rotation_y(1.2))),
        ("double-sided and back-facing", |fixture| {
            fixture.assign_material(fixture.occluder, |material| material.state.cull = Cull::None);
            fixture.transform_occluder(Affine3::from_rotation_y(PI));
        }),
        ("mirrored projection", |fixture| fixture.view.camera.projection.x_axis.x *= -1.0),
        ("orthographic projection", |fixture| fixture.view.camera = Camera::orthographic(8.0, 1.0, 0.0, 50.0)),
        ("reversed Z", |fixture| {
            fixture.view.camera = Camera::new(directx::perspective_infinite_reverse(1.0, 1.0, 0.1));
        }),
        ("far from the origin", |fixture| {
            let offset = Vec3::splat(300_000.0);
            let transforms =
                [OCCLUDER_POSITION, VIEW_CENTER].map(|position| Affine3::from_translation(position + offset));
            fixture.scene.set_transforms(&[fixture.occluder, fixture.occludee], &transforms).unwrap();
            fixture.view.camera.position = offset.as_dvec3();
        }),
    ];
    for (description, apply_edit) in cases {
        let mut fixture = OccluderFixture::new();
        apply_edit(&mut fixture);
        assert!(fixture.is_occludee_culled(), "{description}");
    }
}

#[test]
fn selected_lod_occludes_unless_it_is_fading() {
    let mut fixture = OccluderFixture::new();
    // Only the second level is large enough to cover the occludee.
    let thin_quad = fixture.scene.add_mesh(Mesh::quad(vec2(12.0, 0.1))).unwrap();
    let material = fixture.occluder_material;
    let levels = [(Shape::new(thin_quad, material), 3.0), (Shape::new(fixture.quad, material), 0.5)];
    fixture.scene.set_shape(fixture.occluder, &Shape::lods(levels).unwrap()).unwrap();
    fixture.view.lod.fade_frames = 3;
    assert!(fixture.is_occludee_culled());

    // The biases select the first level, the second level, and no level.
    let steps = [(4.0, [false; 5]), (1.0, [false, false, false, true, true]), (0.1, [false; 5])];
    for (bias, expected) in steps {
        fixture.view.lod.bias = bias;
        let is_culled_by_frame: [bool; 5] = std::array::from_fn(|_| fixture.is_occludee_culled());
        assert_eq!(is_culled_by_frame, expected, "bias {bias}");
    }
}

#[test]
fn detailed_mesh_occludes_only_if_marked_or_given_a_proxy() {
    let mut fixture = OccluderFixture::new();
    let sphere = fixture.scene.add_mesh(Mesh::sphere(3.0, 48)).unwrap();
    fixture.scene.set_mesh(fixture.occluder, 0, sphere).unwrap();
    assert!(!fixture.is_occludee_culled());

    for occluder in [Occluder::Marked, Occluder::StandIn(Box::new(Mesh::cube(3.0)))] {
        fixture.scene.set_occluder(sphere, &occluder).unwrap();
        assert!(fixture.is_occludee_culled());
    }

    // The camera is inside the sphere, but outside its proxy.
    fixture.view.camera.position.z = -2.5;
    assert!(!fixture.is_occludee_culled());

    let oversized_proxy = Mesh::sphere(1.0, 128);
    let expected = MeshError::OccluderTooLarge { triangle_count: oversized_proxy.indices.len() / 3, limit: 4096 };
    let result = fixture.scene.set_occluder(sphere, &Occluder::StandIn(Box::new(oversized_proxy)));
    assert_eq!(result, Err(expected.into()));
}

#[test]
fn occluded_object_still_casts_shadow() {
    let mut fixture = OccluderFixture::new();
    fixture.view.shadows = Some(Shadows { cascades: 1, ..Shadows::default() });
    assert!(fixture.is_occludee_culled());

    let plan = fixture.plan_frame();
    let (_, draws) = plan.reader().views()[0].cascades().next().unwrap();
    assert_eq!(draws.iter().map(|draw| draw.instances.len()).sum::<usize>(), 2);
}

#[test]
fn occluded_skeleton_is_not_posed_and_attachment_does_not_occlude() {
    let mut fixture = OccluderFixture::new();
    fixture.view.throttle = None;
    let scene = &mut fixture.scene;
    let rig = scene.add_rig(Rig { joints: vec![Joint::new("hand", None, Transform::IDENTITY)] }).unwrap();
    let track = Track::linear("hand", vec![0.0, 1.0], Keys::Translations(vec![Vec3::ZERO, Vec3::X]));
    let clip = scene.add_clip(rig, &Clip { tracks: vec![track], ..Clip::default() }).unwrap();
    let skeleton = scene.spawn(Object::skeleton(rig).at(VIEW_CENTER)).unwrap();
    scene.spawn(Object::new(fixture.cube, fixture.occluder_material).attached(skeleton, 0)).unwrap();
    scene.play(skeleton, Play::new(clip)).unwrap();

    for (is_occluder_visible, expected_posed_count) in [(true, 0), (false, 1), (true, 0)] {
        fixture.scene.set_visible(fixture.occluder, is_occluder_visible).unwrap();
        fixture.scene.advance(0.1).unwrap();
        assert_eq!(fixture.plan_frame().stats().skeletons_posed, expected_posed_count);
    }

    fixture.scene.set_transform(skeleton, Affine3::IDENTITY).unwrap();
    fixture.scene.attach(fixture.occluder, skeleton, 0).unwrap();
    for _ in 0..2 {
        assert!(!fixture.is_occludee_culled());
    }
}

#[test]
fn occlusion_culling_backs_off_when_ineffective_and_retries() {
    // Returns the number of frames, out of 300 with a moving camera, that rasterize occluders.
    fn count_occlusion_frames(fixture: &mut OccluderFixture) -> usize {
        let mut frame_count = 0;
        for frame_index in 0..300 {
            fixture.view.camera.position.y = f64::from(frame_index) * 1e-4;
            if fixture.plan_frame().stats().occluder_faces > 0 {
                frame_count += 1;
            }
        }
        frame_count
    }

    // These cubes are in front of the occluder, so it culls only one object of about 2000.
    let mut fixture = OccluderFixture::new();
    let mut foreground_cubes = Vec::new();
    for index in 0..2000 {
        let translation = Affine3::from_translation(vec3(index as f32 / 1000.0 - 1.0, 0.0, -3.0));
        foreground_cubes.push(fixture.describe_cube(translation * Affine3::from_scale(Vec3::splat(0.01))));
    }
    let foreground_ids = fixture.scene.spawn_many(foreground_cubes).unwrap();
    assert_eq!(count_occlusion_frames(&mut fixture), 3);

    fixture.scene.remove(foreground_ids).unwrap();
    assert!(count_occlusion_frames(&mut fixture) > 200);
}

#[test]
fn occlusion_culled_view_is_stable_and_rejects_retain_draws() {
    let mut fixture = OccluderFixture::new();
    fixture.plan_frame().commit();
    assert!(!fixture.plan_frame().changed());

    for culling in [Culling::All, Culling::Auto] {
        fixture.view.culling = culling;
        let mut plan = fixture.scene.plan([&fixture.view]).unwrap();
        assert_eq!(plan.retain_draws(&fixture.view, 0, |_| false), Err(Error::FilterNeedsFrustumCulling));
    }
}

#[test]
fn occlusion_depends_on_depth_bits_and_pass_count() {
    // `separation` is the distance in meters from the occluder to the occludee.
    let cases = [
        (Some(24), Culling::Auto, 1, 0.01, true),
        (Some(24), Culling::Auto, 2, 5.0, false),
        (Some(24), Culling::All, 2, 5.0, true),
        (Some(16), Culling::Auto, 1, 0.01, false),
        (Some(16), Culling::Auto, 1, 5.0, true),
        (Some(0), Culling::Auto, 1, 5.0, false),
        (Some(0), Culling::All, 1, 5.0, false),
    ];
    for case @ (depth_bits, culling, pass_count, separation, is_occluded) in cases {
        let mut scene = Scene::new(Limits { depth_bits, ..Limits::default() });
        let quad = scene.add_mesh(Mesh::quad(Vec2::splat(12.0))).unwrap();
        let material = scene.add_material(Material::default()).unwrap();
        let positions = [OCCLUDER_POSITION, OCCLUDER_POSITION - Vec3::Z * separation];
        scene.spawn_many(positions.map(|position| Object::new(quad, material).at(position))).unwrap();

        let mut view = View::new(Camera::perspective(1.0, 1.0));
        view.culling = culling;
        view.passes = vec![Pass::default(); pass_count];
        assert_eq!(scene.plan([&view]).unwrap().stats().visible_objects == 1, is_occluded, "{case:?}");
    }
}
