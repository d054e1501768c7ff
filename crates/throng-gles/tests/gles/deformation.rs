//! Tests skinning, morphing and LOD cross-fades, which are all drawn unbatched.

use crate::fixture::*;
use throng::glam::{Affine3, Quat, Vec3, vec2, vec3};
use throng::*;
use throng_gles::{CpuDeformReason, Form, Reason, Shader};

/// Creates a shader that skins each vertex with its first joint, and whose palette holds `joint_count` joints. Kanzi's
/// palette has the three columns of each matrix, with the translation in their `w` components.
fn create_skinning_shader(joint_count: usize) -> Shader {
    let vertex = format!(
        "attribute vec4 kzPosition; attribute vec4 kzWeight; attribute vec4 kzMatrixIndices;
        uniform mat4 kzProjectionCameraWorldMatrix; uniform vec4 kzMatrixPalette[{joint_count} * 3];
        varying float vFacing;
        void main() {{
            int offset = 3 * int(kzMatrixIndices.x);
            vec4 x = kzMatrixPalette[offset], y = kzMatrixPalette[offset + 1], z = kzMatrixPalette[offset + 2];
            vec3 skinnedPosition = mat3(x.xyz, y.xyz, z.xyz) * kzPosition.xyz + vec3(x.w, y.w, z.w);
            vFacing = kzWeight.x;
            gl_Position = kzProjectionCameraWorldMatrix * vec4(skinnedPosition, 1.0);
        }}"
    );
    Shader::from_text("skinning", &vertex, FRAGMENT_SOURCE).unwrap()
}

/// Spawns a quad of 2 by 1 meters that is bound to the second of two joints, which moves its center to (2, 3).
fn spawn_skinned_quad(scene: &mut Scene, material: MaterialId) {
    let arm_transform = Transform {
        translation: vec3(2.0, 0.0, 0.0),
        rotation: Quat::from_rotation_z(90f32.to_radians()),
        ..Transform::default()
    };
    let joints = vec![Joint::new("root", None, Transform::IDENTITY), Joint::new("arm", Some(0), arm_transform)];
    let rig = scene.add_rig(Rig { joints }).unwrap();
    let skeleton = scene.spawn(Object::skeleton(rig)).unwrap();
    let skin = Skin::new(["root", "arm"].map(|name| (name.into(), Affine3::IDENTITY))).unwrap();

    let mut mesh = Mesh::quad(vec2(2.0, 1.0));
    for position in &mut mesh.vertices.positions {
        position.x += 3.0;
    }
    mesh.vertices.influences = vec![Influences::new([(1, 1.0)]); 4];
    let mesh = scene.add_mesh(mesh).unwrap();
    scene.spawn(Object::new(mesh, material).skinned(skeleton, &skin)).unwrap();
}

#[test]
fn skinning_uses_palette_or_falls_back_to_cpu() {
    let mut fixture = Fixture::new(Form::Uniforms);
    let material = fixture.add_material(Material::unlit(RED).value("Level", 1.0), None);
    spawn_skinned_quad(&mut fixture.scene, material);
    // A rigid mesh with the same material must not be moved by the palette.
    fixture.spawn_mesh(Mesh::quad(vec2(1.0, 1.0)), material, vec3(-3.0, 0.0, 0.0));

    let cases = [
        (None, None),
        (Some(create_skinning_shader(2)), None),
        (Some(create_skinning_shader(1)), Some(CpuDeformReason::PaletteTooShort)),
        (Some(create_unbatched_shader()), Some(CpuDeformReason::NoPalette)),
    ];
    for (shader, expected_fallback) in cases {
        fixture.canvas.renderer().set_shader(material, shader.as_ref());
        let image = fixture.render_and_verify_batching();
        assert_eq!(image.sample_color(2.0, 3.8), [255, 0, 0]);
        assert_eq!(image.sample_color(-3.0, 0.0), [255, 0, 0]);
        assert_eq!(image.count_covered_pixels(), 16 * 8 + 8 * 8);

        let actual_fallback = fixture.diagnostics().into_iter().find_map(|reason| match reason {
            Reason::CpuDeformed(fallback) => Some(fallback),
            _ => None,
        });
        assert_eq!(actual_fallback, expected_fallback);
    }
}

#[test]
fn morph_weights_displace_vertices_per_object() {
    let mut fixture = Fixture::new(Form::Ubo);
    let material = fixture.add_material(Material::unlit(RED), None);
    let targets =
        [Vec3::X, Vec3::Y].map(|axis| MorphTarget { positions: vec![4.0 * axis; 4], ..MorphTarget::default() });
    let mesh = fixture.scene.add_mesh(Mesh { targets: targets.into(), ..Mesh::quad(vec2(1.0, 1.0)) }).unwrap();
    for weights in [[0.0, 0.0], [0.5, 1.0], [-1.0, 0.0]] {
        fixture.scene.spawn(Object::new(mesh, material).weights(weights)).unwrap();
    }

    let image = fixture.render_and_verify_batching();
    assert_eq!(image.sample_color(0.0, 0.0), [255, 0, 0]);
    assert_eq!(image.sample_color(2.0, 4.0), [255, 0, 0]);
    assert_eq!(image.sample_color(-4.0, 0.0), [255, 0, 0]);
}

#[test]
fn lod_cross_fade_covers_each_pixel_exactly_once() {
    const LAST_FRAME_INDEX: usize = 6;

    for shader in [None, Some(create_unbatched_shader())] {
        // With additive blending, a pixel that both levels cover would be yellow.
        let mut fixture = Fixture::new(Form::Uniforms);
        let mesh = fixture.scene.add_mesh(Mesh::quad(vec2(4.0, 4.0))).unwrap();
        let [red_level, green_level] = [RED, GREEN].map(|color| {
            let material = Material::unlit(color).blend(Blend::Additive).value("Level", 1.0);
            Shape::new(mesh, fixture.add_material(material, shader.as_ref()))
        });
        fixture.scene.spawn(Object::of(Shape::lods([(red_level, 0.3), (green_level, 0.0)]).unwrap())).unwrap();
        fixture.view.lod.fade_frames = 4;

        let mut has_dithered_frame = false;
        for frame_index in 0..=LAST_FRAME_INDEX {
            let image = fixture.render();
            let red_count = image.count_pixels([255, 0, 0]);
            let green_count = image.count_pixels([0, 255, 0]);
            assert_eq!(red_count + green_count, QUAD_PIXEL_COUNT, "frame {frame_index}");
            match frame_index {
                0 => assert_eq!(green_count, 0),
                LAST_FRAME_INDEX => assert_eq!(red_count, 0),
                _ => {}
            }
            has_dithered_frame |= red_count > 0 && green_count > 0;

            // This bias selects the green level from the second frame on.
            fixture.view.lod.bias = 0.1;
        }

        // Only the built-in shader reads `throngFade`.
        assert_eq!(has_dithered_frame, shader.is_none());
    }
}
