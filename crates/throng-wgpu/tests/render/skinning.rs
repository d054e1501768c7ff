//! Compares skinned and morphed meshes with the same deformation baked into their vertices on the CPU.

use crate::harness::*;
use crate::skinned_model::{SkinnedModel, create_degenerate_skinned_mesh, for_each_tier_facing_model};
use throng::backend::{TableId, UploadMethod};

#[test]
fn skinning_with_non_uniform_scale_matches_baked_for_any_joint_and_influence_count() {
    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        for (joint_count, influence_count) in [(1, 1), (2, 2), (3, 3), (5, 4), (300, 5), (1500, 8)] {
            SkinnedModel::new(joint_count, influence_count).assert_matches_baked(fixture, material)?;
        }
        Ok(())
    });
}

#[test]
fn mesh_deformed_far_from_bind_pose_is_not_culled() {
    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        let offset = Vec3::X * 80.0;
        fixture.set_perspective_camera(offset + Vec3::Z * 5.0, offset);

        let mut skinned = SkinnedModel::new(2, 2);
        skinned.translate_joints(offset);
        skinned.assert_matches_baked(fixture, material)?;

        let mut morphed = SkinnedModel::new(2, 2);
        let vertex_count = morphed.mesh.vertices.positions.len();
        morphed.mesh.vertices.influences.clear();
        morphed.mesh.targets = vec![MorphTarget {
            positions: vec![offset / 10.0; vertex_count],
            normals: vec![Vec3::ZERO; vertex_count],
            tangents: Vec::new(),
        }];
        morphed.morph_weights = vec![10.0];
        morphed.assert_matches_baked(fixture, material)?;
        Ok(())
    });
}

#[test]
fn skinning_keeps_precision_far_from_origin() {
    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        let model = SkinnedModel::new(5, 4);
        let origin_image = model.assert_matches_baked(fixture, material)?;

        let position = vec3(400_000.0, 0.0, -700_000.0);
        fixture.set_perspective_camera(position + Vec3::Z * 5.0, position);
        let distant_image = model.with_translation(position).assert_matches_baked(fixture, material)?;
        distant_image.assert_matches(&origin_image, 0);
        Ok(())
    });
}

#[test]
fn attachments_and_root_motion_keep_precision_far_from_origin() {
    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        let joints = vec![
            Joint::new("root", None, Transform::IDENTITY),
            Joint::new("hand", Some(0), Transform::at(vec3(0.31, 0.17, 0.0))),
        ];
        let rig = fixture.scene.add_rig(Rig { joints })?;
        let tracks = vec![Track::linear("root", vec![0.0, 1.0], Keys::Translations(vec![Vec3::ZERO, Vec3::X]))];
        let clip =
            fixture.scene.add_clip(rig, &Clip { name: "walk".into(), tracks, root_motion: Some("root".into()) })?;
        let cube = fixture.scene.add_mesh(Mesh::cube(0.5))?;

        let mut render_walk_from = |start_position: Vec3| -> TestResult<Image> {
            let skeleton = fixture.scene.spawn(Object::skeleton(rig).at(start_position))?;
            fixture.scene.spawn(Object::new(cube, material).attached(skeleton, 1))?;
            fixture.scene.play(skeleton, Play::new(clip))?;
            for _ in 0..20 {
                fixture.scene.advance(1.0 / 64.0)?;
            }

            fixture.set_perspective_camera(start_position + Vec3::Z * 5.0, start_position);
            let image = fixture.render();
            fixture.scene.remove(skeleton)?;
            Ok(image)
        };

        let origin_image = render_walk_from(Vec3::ZERO)?;
        // Consecutive `f32` values are 0.5 m apart at this distance.
        let distant_image = render_walk_from(vec3(8e6, 8e6, 0.0))?;
        distant_image.assert_matches(&origin_image, 0);
        Ok(())
    });
}

#[test]
fn mirrored_rest_pose_or_world_transform_keeps_front_faces() {
    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        for (rest_scale, world_scale) in [(MIRROR_X, Vec3::ONE), (Vec3::ONE, MIRROR_X), (MIRROR_X, MIRROR_X)] {
            let world_transform = Affine3::from_scale(world_scale);
            let mut model = SkinnedModel { rest_scale, world_transform, ..SkinnedModel::new(3, 2) };
            for joint in &mut model.pose {
                joint.scale *= rest_scale;
            }
            model.assert_matches_baked(fixture, material)?;
        }
        Ok(())
    });
}

/// Creates a model with three joints, whose pose mirrors the first `mirrored_joint_count` of them.
fn create_mirrored_model(mirrored_joint_count: usize) -> SkinnedModel {
    let mut model = SkinnedModel::new(3, 3);
    for joint in &mut model.pose[..mirrored_joint_count] {
        joint.scale *= MIRROR_X;
    }
    model
}

#[test]
fn winding_follows_joints_mirrored_by_clip_or_set_pose() {
    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        create_mirrored_model(3).assert_matches_baked(fixture, material)?;

        for batching in [Batching::Instancing, Batching::Merging] {
            fixture.view.batching = batching;
            let skeleton = create_mirrored_model(0).spawn(fixture, material)?.skeleton;

            // With one of three joints mirrored, most of the mesh is not mirrored, so the winding is not flipped.
            for model in [0, 3, 1, 3, 0].map(create_mirrored_model) {
                fixture.scene.set_pose(skeleton, &model.pose)?;
                let actual = fixture.render();

                fixture.scene.set_visible(skeleton, false)?;
                let baked = model.spawn_baked(fixture, material)?;
                actual.assert_matches(&fixture.render(), 4);
                fixture.scene.remove(baked)?;
                fixture.scene.set_visible(skeleton, true)?;
            }
            fixture.scene.remove(skeleton)?;
        }
        Ok(())
    });
}

#[test]
fn attachment_of_mirrored_joint_keeps_front_faces() {
    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        let rig = fixture.scene.add_rig(Rig { joints: vec![Joint::new("root", None, Transform::IDENTITY)] })?;
        let skeleton = fixture.scene.spawn(Object::skeleton(rig))?;
        let sphere = fixture.scene.add_mesh(Mesh::sphere(1.0, 16))?;
        fixture.scene.spawn(Object::new(sphere, material).attached(skeleton, 0))?;
        let unmirrored_image = fixture.render();

        fixture.scene.set_pose(skeleton, &[Transform { scale: vec3(1.0, 1.0, -1.0), ..Transform::IDENTITY }])?;
        fixture.render().assert_matches(&unmirrored_image, 8);
        Ok(())
    });
}

#[test]
fn morphed_tangents_rotate_normal_map() {
    for_each_tier_facing_model(|fixture| {
        let normal_map = fixture.scene.add_texture(Texture::new(1, 1, ColorSpace::Linear, vec![218, 128, 218, 255]))?;
        let material =
            fixture.scene.add_material(Material { normal_map: Some(normal_map.into()), ..Material::lit(WHITE) })?;

        // At full weight, `rotation_deltas` rotates each tangent by 90 degrees about its normal.
        let mut model = SkinnedModel::new(2, 2);
        let mut rotation_deltas = Vec::new();
        for normal in &model.mesh.vertices.normals {
            let tangent = Vec3::Y.cross(*normal).normalize_or(Vec3::X);
            model.mesh.vertices.tangents.push(tangent.extend(1.0));
            rotation_deltas.push(normal.cross(tangent) - tangent);
        }
        let vertex_count = rotation_deltas.len();
        let zeros = vec![Vec3::ZERO; vertex_count];
        let create_target = |tangents| MorphTarget { positions: zeros.clone(), normals: zeros.clone(), tangents };
        model.mesh.targets = vec![create_target(vec![Vec3::Z; vertex_count]), create_target(rotation_deltas)];

        model.morph_weights = vec![0.0, 0.8];
        let morphed_image = model.assert_matches_baked(fixture, material)?;
        model.morph_weights.clear();
        let rest_image = model.assert_matches_baked(fixture, material)?;

        let changed_pixel_count = rest_image
            .coordinates()
            .filter(|&(x, y)| rest_image.pixel(x, y)[0].abs_diff(morphed_image.pixel(x, y)[0]) > 20)
            .count();
        assert!(changed_pixel_count > 200, "the morph changed {changed_pixel_count} pixels; expected more than 200");
        Ok(())
    });
}

#[test]
fn morph_targets_apply_before_skinning() {
    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        let model = SkinnedModel::new(9, 6).with_morph_targets(&[1.0, 0.0, -0.5, 0.3, 0.8]);
        model.assert_matches_baked(fixture, material)?;
        Ok(())
    });
}

#[test]
fn instances_without_skeleton_have_individual_morph_weights() {
    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        fixture.set_perspective_camera(Vec3::Z * 7.0, Vec3::ZERO);
        let mut model = SkinnedModel::new(2, 2).with_morph_targets(&[]);
        let mesh = fixture.scene.add_mesh(model.mesh.clone())?;
        // The objects have no skeleton, so the baked meshes must not be skinned either.
        model.mesh.vertices.influences.clear();

        let weights_by_object: [&[f32]; 4] = [&[], &[0.9], &[0.0, 1.0, -1.0, 0.5, 0.7, 1.0], &[-0.8, 0.2, 1.0]];
        let grid_position = |index: usize| vec3((index % 2) as f32 - 0.5, (index / 2) as f32 - 0.5, 0.0) * 3.0;

        let mut baked_objects = Vec::new();
        for (index, weights) in weights_by_object.into_iter().enumerate() {
            model.world_transform = Affine3::from_translation(grid_position(index));
            model.morph_weights = weights.to_vec();
            baked_objects.push(model.spawn_baked(fixture, material)?);
        }
        let expected = fixture.render();
        fixture.scene.remove(&baked_objects)?;

        // Each object is rendered once before it gets its weights.
        for (index, weights) in weights_by_object.into_iter().enumerate() {
            let object = fixture.scene.spawn(Object::new(mesh, material).at(grid_position(index)))?;
            fixture.render();
            if !weights.is_empty() {
                fixture.scene.set_weights(object, weights)?;
            }
        }
        fixture.render().assert_matches(&expected, 4);

        // The object without weights keeps the undeformed mesh's bounds, which puts it in a separate bin.
        assert_matches!(fixture.stats.draw_calls, 0..=2);
        Ok(())
    });
}

#[test]
fn custom_material_receives_skinned_vertices() {
    const SOURCE: &str = "
        fn displace(v: Vertex) -> vec3f { return vec3f(0.2 * v.local_position.y, 0.0, 0.0); }
        fn surface(input: Surface) -> Surface {
            var output = input;
            output.base_color = vec4f(abs(input.local_position) * 0.4 + abs(input.normal) * 0.2, 1.0);
            return output;
        }";

    for_each_tier_facing_model(|fixture| {
        let shader = fixture.add_shader(SOURCE, 1.0);
        let material = fixture.scene.add_material(Material::unlit(WHITE).shader(shader))?;
        SkinnedModel::new(4, 3).assert_matches_baked(fixture, material)?;
        Ok(())
    });
}

#[test]
fn picking_uses_skinned_positions() {
    for_each_tier([9, 9], |fixture| {
        fixture.set_perspective_camera(Vec3::Z * 5.0, Vec3::ZERO);
        let mut objects_by_color = Vec::new();
        for (color, x) in [(RED, -1.7), (GREEN, 1.0)] {
            let material = fixture.add_unlit_material(color);
            let mut model = SkinnedModel::new(2, 2);
            model.translate_joints(Vec3::X * x);
            objects_by_color.push((color, model.spawn(fixture, material)?.part));
        }

        fixture.assert_picks_match_image(&objects_by_color);
        Ok(())
    });
}

#[test]
fn skinned_mesh_outside_frustum_casts_shadow_only_when_enabled() {
    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        fixture.view.shadows = Some(Shadows { cascades: 2, size: 256, distance: 20.0 });
        fixture.spawn_mesh(Mesh::quad(Vec2::splat(4.5)), Material::lit(WHITE), Affine3::IDENTITY);
        let unshadowed_image = fixture.render();

        // The model is behind the camera, on the line from the quad to the sun.
        let model = SkinnedModel::new(3, 2).with_translation(vec3(0.6, 0.5, 1.0) * 20.0);
        let baked = model.spawn_baked(fixture, material)?;
        let shadowed_image = fixture.render();
        assert!(shadowed_image.count_pixels(BLACK) > unshadowed_image.count_pixels(BLACK) + 300);
        fixture.scene.remove(baked)?;

        let spawned = model.spawn(fixture, material)?;
        fixture.render().assert_matches(&unshadowed_image, 0);
        assert_eq!(fixture.stats.skeletons_posed, 0);

        fixture.scene.set_shadows(spawned.part, true, true)?;
        fixture.render().assert_matches(&shadowed_image, 8);
        Ok(())
    });
}

#[test]
fn sparse_palette_updates_use_scatter_upload() {
    const MODEL_COUNT: usize = 25;
    /// Each model has three joints, and a skin matrix takes three texels.
    const TEXELS_PER_PALETTE: usize = 9;

    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        fixture.set_perspective_camera(Vec3::Z * 18.0, Vec3::ZERO);

        // Culled models with 1,000 joints each separate the palettes of the visible models.
        let mut culled_model = SkinnedModel::new(1000, 1).with_translation(Vec3::Z * 99.0);
        culled_model.mesh = create_degenerate_skinned_mesh(1000);
        let mut models = Vec::new();
        let mut skeletons = Vec::new();
        for index in 0..MODEL_COUNT {
            let position = vec3((index % 5) as f32 - 2.0, (index / 5) as f32 - 2.0, 0.0) * 3.5;
            let model = SkinnedModel::new(3, 3).with_translation(position);
            skeletons.push(model.spawn(fixture, material)?.skeleton);
            models.push(model);
            culled_model.spawn(fixture, material)?;
        }
        fixture.render();

        for (index, model) in models.iter_mut().enumerate() {
            model.rotate_joints(0.3 + index as f32);
            fixture.scene.set_pose(skeletons[index], &model.pose)?;
        }
        let mut plan = fixture.scene.plan([&fixture.view])?;
        let palette_upload = plan
            .inspect_uploads()
            .table_uploads()
            .find(|upload| upload.id == TableId::Palettes)
            .map(|upload| (upload.method, upload.changed_texel_count));
        assert_eq!(palette_upload, Some((UploadMethod::Scatter, MODEL_COUNT * TEXELS_PER_PALETTE)));
        fixture.canvas.draw(plan, &fixture.view)?;
        let actual = fixture.read_image();

        for (model, skeleton) in models.iter().zip(skeletons) {
            fixture.scene.remove(skeleton)?;
            model.spawn_baked(fixture, material)?;
        }
        actual.assert_matches(&fixture.render(), 8);
        Ok(())
    });
}

#[test]
fn skinned_morphed_and_rigid_meshes_merge_into_one_draw() {
    for_each_tier_facing_model(|fixture| {
        let material = fixture.add_lit_material(WHITE);
        let morphed = SkinnedModel::new(3, 2).with_morph_targets(&[1.0, 0.0, 0.5, -0.4, 0.0, 0.8]);
        let mut flat_shaded = morphed.clone();
        flat_shaded.mesh.vertices.normals.clear();
        let mirrored = SkinnedModel { rest_scale: MIRROR_X, ..SkinnedModel::new(2, 2) };

        let models = [SkinnedModel::new(1, 1), SkinnedModel::new(20, 8), morphed, flat_shaded, mirrored];
        for (index, mut model) in models.into_iter().enumerate() {
            let position = Vec2::from_angle(1.25 * index as f32).extend(0.0) * 1.6;
            model.world_transform = Affine3::from_translation(position) * Affine3::from_scale(Vec3::splat(0.5));
            model.spawn(fixture, material)?;
        }
        let rigid = SkinnedModel { world_transform: Affine3::from_scale(Vec3::splat(0.3)), ..SkinnedModel::new(1, 1) };
        rigid.spawn_baked(fixture, material)?;

        fixture.assert_merged_matches_reference(1);
        Ok(())
    });
}
