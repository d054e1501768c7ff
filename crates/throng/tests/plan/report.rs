//! Tests the batch report. Each test applies the change that the report advises, and compares the draws saved with
//! the prediction.

use crate::fixture::{Fixture, TRANSFORM_BYTES, VIEW_CENTER};
use fastrand::Rng;
use std::assert_matches;
use std::collections::BTreeSet;
use throng::glam::{Affine3, Vec2, Vec3, vec3};
use throng::*;

impl Fixture {
    fn create_report(&mut self) -> Report {
        self.scene.plan([&self.view]).unwrap().report(&self.view).unwrap()
    }

    /// Returns the number of draws in a clone of the view, which has no LOD state or cached draws.
    fn count_draws(&mut self) -> usize {
        self.scene.plan([&self.view.clone()]).unwrap().stats().draw_calls
    }

    /// Spawns a cube at `VIEW_CENTER`. `configure` edits the object's description first.
    fn spawn_cube_with(&mut self, configure: impl FnOnce(Object) -> Object) -> ObjectId {
        self.scene.spawn(configure(self.describe_cube(VIEW_CENTER))).unwrap()
    }

    fn spawn_cube_with_material(&mut self, material: Material) -> ObjectId {
        let material_id = self.scene.add_material(material).unwrap();
        self.scene.spawn(Object::new(self.cube, material_id).at(VIEW_CENTER)).unwrap()
    }

    /// Adds `count` copies of `mesh` as separate meshes, and spawns one object with each.
    fn spawn_mesh_copies(&mut self, count: usize, mesh: &Mesh, material: MaterialId) -> Vec<ObjectId> {
        let mesh_ids = Vec::from_iter((0..count).map(|_| self.scene.add_mesh(mesh.clone()).unwrap()));
        mesh_ids.into_iter().map(|id| self.scene.spawn(Object::new(id, material).at(VIEW_CENTER)).unwrap()).collect()
    }

    /// Adds a texture of 2x2 pixels.
    fn add_white_texture(&mut self) -> TextureId {
        self.scene.add_texture(Texture::new(2, 2, ColorSpace::Srgb, vec![255; 16])).unwrap()
    }

    /// Asserts that the report's highest cost is `draw_count` draws for `reason`, attributed to `objects`. Then calls
    /// `apply_fix`, and asserts that it saves that many draws.
    #[track_caller]
    fn assert_top_cost(
        &mut self,
        reason: Reason,
        draw_count: usize,
        objects: &[ObjectId],
        apply_fix: impl FnOnce(&mut Self),
    ) {
        let report = self.create_report();
        let cost = &report.costs[0];
        assert_eq!(cost.reason, reason, "{report:?}");
        assert_eq!(cost.draws, draw_count, "{report:?}");
        assert!(!cost.estimated, "{report:?}");
        assert_eq!(BTreeSet::from_iter(&cost.objects), BTreeSet::from_iter(objects));
        assert_eq!(cost.objects.len(), objects.len());

        apply_fix(self);
        assert_eq!(self.count_draws(), report.draws - draw_count);
    }
}

fn mirror_object(object: Object) -> Object {
    let transform = object.transform * Affine3::from_scale(vec3(-1.0, 1.0, 1.0));
    object.transform(transform)
}

#[test]
fn report_has_no_costs_for_zero_or_one_draw() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    let report = fixture.create_report();
    assert_eq!(report.draws, 0);
    assert_eq!(report.unbatched_draws, 0);
    assert!(report.costs.is_empty());

    for _ in 0..100 {
        fixture.spawn_cube(VIEW_CENTER);
    }
    fixture.spawn_cube(-VIEW_CENTER);
    fixture.add_white_texture();
    let report = fixture.create_report();
    assert_eq!(report.objects, 101);
    assert_eq!(report.visible_objects, 100);
    assert_eq!(report.unbatched_draws, 100);
    assert_eq!(report.draws, 1);
    assert_eq!(report.fewest_draws, 1);
    assert!(report.costs.is_empty());

    // The texture has mip levels of 16 and 4 bytes. The cube has 24 vertices and 36 indices.
    let memory = report.memory;
    assert_eq!(memory.textures, 16 + 4);
    assert_eq!(memory.merged, 0);
    assert_eq!(memory.poses, 0);
    assert!(memory.objects >= 101 * TRANSFORM_BYTES);
    assert!(memory.meshes > 24 * 12 + 36 * 2);
    assert!(memory.meshes < 24 * 48);

    let unplanned_view = View::new(Camera::perspective(1.0, 1.0));
    assert_matches!(fixture.plan_frame().report(&unplanned_view), Err(Error::ViewNotPlanned));
}

#[test]
fn report_classifies_material_differences() {
    type MaterialFactory = fn(&mut Fixture) -> Material;
    let cases: [(Reason, MaterialFactory); 7] = [
        (Reason::Material, |_| Material::lit(Color::BLACK)),
        (Reason::Material, |_| Material::default()),
        (Reason::Texture, |fixture| Material::default().textured(fixture.add_white_texture())),
        (Reason::BlendMode, |_| Material::default().blend(Blend::Additive)),
        (Reason::BlendMode, |_| Material { alpha_cutoff: Some(0.5), ..Material::default() }),
        (Reason::RenderState, |_| Material::default().double_sided()),
        (Reason::Shader, |_| Material::unlit(Color::WHITE)),
    ];
    for (reason, create_material) in cases {
        let mut fixture = Fixture::with_batching(Batching::Auto);
        let material = create_material(&mut fixture);
        let outlier = fixture.spawn_cube_with_material(material);
        let majority = [fixture.spawn_cube(VIEW_CENTER), fixture.spawn_cube(VIEW_CENTER)];

        let costs = fixture.create_report().costs;
        assert_eq!(costs.len(), 1, "{costs:?}");
        assert_eq!(costs[0].joined.len(), 1, "{costs:?}");
        assert!(majority.contains(&costs[0].joined[0]), "{costs:?}");
        fixture.assert_top_cost(reason, 1, &[outlier], |fixture| {
            fixture.scene.set_material(outlier, 0, fixture.material).unwrap();
        });
    }
}

#[test]
fn report_ranks_costs_and_includes_shadow_draws() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    fixture.view.shadows = Some(Shadows { cascades: 1, ..Shadows::default() });
    for _ in 0..3 {
        fixture.spawn_cube(VIEW_CENTER);
    }
    let set = fixture.scene.add_property_set(PropertySet::new("tint").with("base_color", Color::WHITE)).unwrap();
    let tinted_cube = fixture.spawn_cube_with(|cube| cube.properties(set));
    let ordered_cubes = [1, 2, 3].map(|order| fixture.spawn_cube_with(|cube| cube.order(order)));
    let mirrored_cubes = [fixture.spawn_cube_with(mirror_object), fixture.spawn_cube_with(mirror_object)];

    let report = fixture.create_report();
    assert_eq!(report.unbatched_draws, 18);
    assert_eq!(report.draws, 12);
    assert_eq!(report.shadow_draws, 6);
    assert_eq!(report.fewest_draws, 2);
    let top_costs = Vec::from_iter(report.costs.iter().take(3).map(|cost| (cost.reason, cost.draws)));
    assert_eq!(top_costs, [(Reason::Order, 6), (Reason::PropertySet, 2), (Reason::Winding, 2)]);

    fixture.assert_top_cost(Reason::Order, 6, &ordered_cubes, |fixture| {
        fixture.scene.set_order(ordered_cubes, 0).unwrap();
    });
    fixture.assert_top_cost(Reason::PropertySet, 2, &[tinted_cube], |fixture| {
        fixture.scene.set_property_set(tinted_cube, None).unwrap();
    });
    fixture.assert_top_cost(Reason::Winding, 2, &mirrored_cubes, |fixture| {
        fixture.scene.set_transforms(&mirrored_cubes, &[Affine3::from_translation(VIEW_CENTER); 2]).unwrap();
    });
}

#[test]
fn report_predicts_no_saving_for_one_of_two_differences() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    fixture.spawn_mesh_copies(2, &Mesh::cube(1.0), fixture.material);
    let texture = fixture.add_white_texture();
    fixture.spawn_cube(VIEW_CENTER);
    let outlier = fixture.spawn_cube_with_material(Material::lit(Color::BLACK).textured(texture));

    let mut costs = fixture.create_report().costs;
    costs.retain(|cost| cost.reason != Reason::FewMeshes);
    assert_eq!(Vec::from_iter(costs.iter().map(|cost| cost.reason)), [Reason::Material, Reason::Texture]);
    for cost in &costs {
        assert_eq!(cost.draws, 0);
        assert_eq!(cost.draws_at_last, 1);
        assert_eq!(cost.objects, [outlier]);
    }
}

#[test]
fn report_counts_draws_for_interleaved_transparent_materials() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    let texture = fixture.add_white_texture();
    let materials =
        [Material::default().blend(Blend::Alpha), Material::default().blend(Blend::Additive).textured(texture)]
            .map(|material| fixture.scene.add_material(material).unwrap());
    let mut ids = Vec::new();
    for index in 0..10 {
        let cube = Object::new(fixture.cube, materials[index % 2]).at(VIEW_CENTER - Vec3::Z * index as f32);
        ids.push(fixture.scene.spawn(cube).unwrap());
    }

    fixture.assert_top_cost(Reason::TransparentOrder, 8, &ids, |fixture| {
        fixture.scene.set_order(Vec::from_iter(ids.iter().copied().step_by(2)), 1).unwrap();
    });
    // The render order is not a cost now, because the materials would interleave again without it.
    assert!(fixture.create_report().costs.iter().all(|cost| cost.draws == 0));
}

#[test]
fn report_names_reasons_that_prevent_merging() {
    fn set_merging(ids: &[ObjectId], merging: Merging) -> impl FnOnce(&mut Fixture) {
        move |fixture| fixture.scene.set_merging(ids, merging).unwrap()
    }

    let mut fixture = Fixture::with_batching(Batching::Auto);
    let ids = fixture.spawn_mesh_copies(5, &Mesh::sphere(1.0, 100), fixture.material);
    fixture.assert_top_cost(Reason::Size, 4, &ids, set_merging(&ids, Merging::On));

    let mut fixture = Fixture::with_batching(Batching::Auto);
    let ids = fixture.spawn_mesh_copies(3, &Mesh::cube(1.0), fixture.material);
    fixture.assert_top_cost(Reason::FewMeshes, 2, &ids, set_merging(&ids, Merging::On));

    let mut fixture = Fixture::with_batching(Batching::Auto);
    let ids = fixture.spawn_mesh_copies(8, &Mesh::cube(1.0), fixture.material);
    fixture.scene.set_merging(&ids[..3], Merging::Off).unwrap();
    fixture.assert_top_cost(Reason::MergingSetting, 3, &ids[..3], set_merging(&ids[..3], Merging::Auto));

    let first_mesh = fixture.scene.object(ids[0]).unwrap().shape.parts().next().unwrap().mesh;
    fixture.scene.replace_mesh(first_mesh, Mesh::cube(2.0)).unwrap();
    fixture.assert_top_cost(Reason::EditedMesh, 1, &ids[..1], set_merging(&ids[..1], Merging::On));

    fixture.view.batching = Batching::Instancing;
    fixture.assert_top_cost(Reason::BatchingMode, 7, &ids, |fixture| fixture.view.batching = Batching::Auto);

    let instanced_ids = Vec::from_iter((0..60).map(|_| fixture.spawn_cube(VIEW_CENTER)));
    fixture.assert_top_cost(Reason::ManyCopies, 1, &instanced_ids, set_merging(&instanced_ids, Merging::On));

    let mut fixture = Fixture::with_batching(Batching::Auto);
    let single_sided = Material::default().blend(Blend::Alpha);
    let material = fixture.scene.add_material(single_sided.clone().double_sided()).unwrap();
    let ids = fixture.spawn_mesh_copies(6, &Mesh::cube(1.0), material);
    assert_eq!(fixture.create_report().unbatched_draws, 12);
    fixture.assert_top_cost(Reason::TwoSided, 5, &ids, |fixture| {
        fixture.scene.replace_material(material, single_sided).unwrap();
        fixture.scene.set_merging(&ids, Merging::On).unwrap();
    });

    let mut fixture = Fixture::with_batching(Batching::Auto);
    let decal = Material { state: RenderState { decal: true, ..RenderState::default() }, ..Material::default() };
    let material = fixture.scene.add_material(decal).unwrap();
    let ids = fixture.spawn_mesh_copies(5, &Mesh::quad(Vec2::ONE), material);
    fixture.assert_top_cost(Reason::Decal, 4, &ids, |fixture| fixture.scene.set_mesh(&ids, 0, fixture.cube).unwrap());
}

#[test]
fn report_attributes_budget_batch_and_page_limits_to_capacity() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    let ids = fixture.spawn_mesh_copies(20, &Mesh::cube(1.0), fixture.material);
    let merged_bytes = fixture.create_report().memory.merged;
    fixture.scene.set_merge_budget(merged_bytes / 2);
    fixture.assert_top_cost(Reason::Capacity, 10, &ids, |fixture| fixture.scene.set_merge_budget(merged_bytes));

    fixture.scene.set_batch_size(Some(6)).unwrap();
    fixture.assert_top_cost(Reason::Capacity, 3, &ids, |fixture| fixture.scene.set_batch_size(Some(20)).unwrap());

    // A transform takes three texels, so a page holds 100 objects.
    let mut scene = Scene::new(Limits { page_texels: 300, ..Limits::default() });
    let cube = scene.add_mesh(Mesh::cube(1.0)).unwrap();
    let material = scene.add_material(Material::default()).unwrap();
    scene.spawn_many(vec![Object::new(cube, material).at(VIEW_CENTER); 400]).unwrap();
    let report = scene.plan([&fixture.view]).unwrap().report(&fixture.view).unwrap();
    assert_eq!(report.draws, 4);
    assert_eq!(report.costs[0].reason, Reason::Capacity);
    assert_eq!(report.costs[0].draws, 3);
}

#[test]
fn report_counts_extra_draw_for_lod_fade() {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    fixture.view.lod.fade_frames = 10;
    let near_level = Shape::new(fixture.cube, fixture.material);
    let far_level = Shape::new(fixture.scene.add_mesh(Mesh::cube(1.0)).unwrap(), fixture.material);
    let shape = Shape::lods([(near_level, 0.05), (far_level, 0.0)]).unwrap();
    let id = fixture.scene.spawn(Object::of(shape).at(VIEW_CENTER)).unwrap();
    fixture.execute_frame();

    fixture.scene.set_transform(id, Affine3::from_translation(VIEW_CENTER * 4.0)).unwrap();
    fixture.assert_top_cost(Reason::LodFade, 1, &[id], |fixture| fixture.view.lod.fade_frames = 0);
}

/// The bits of an index into the result of [`add_material_variants`], each with the difference that it selects.
const MATERIAL_BITS: [(Reason, usize); 3] = [(Reason::Material, 1), (Reason::Texture, 2), (Reason::BlendMode, 4)];

/// Adds a material for each combination of two blend modes, two textures and two colors.
fn add_material_variants(fixture: &mut Fixture) -> Vec<MaterialId> {
    let textures = [fixture.add_white_texture(), fixture.add_white_texture()];
    let mut materials = Vec::new();
    for blend in [Blend::Opaque, Blend::Alpha] {
        for texture in textures {
            for color in [Color::WHITE, Color::BLACK] {
                let material = Material::lit(color).textured(texture).blend(blend);
                materials.push(fixture.scene.add_material(material).unwrap());
            }
        }
    }
    materials
}

/// Generates objects with random meshes, materials and settings. The scene for a `seed` is always the same, except
/// that no objects differ in `eliminated_reason`.
fn generate_scene(seed: u64, eliminated_reason: Option<Reason>) -> Fixture {
    let mut fixture = Fixture::with_batching(Batching::Auto);
    let mut rng = Rng::with_seed(seed);
    if rng.bool() {
        fixture.view.shadows = Some(Shadows { cascades: 2, ..Shadows::default() });
    }
    let meshes = [Mesh::cube(1.0), Mesh::quad(Vec2::ONE), Mesh::sphere(1.0, 6), Mesh::sphere(1.0, 24), Mesh::cube(2.0)];
    let meshes = meshes.map(|mesh| fixture.scene.add_mesh(mesh).unwrap());
    let materials = add_material_variants(&mut fixture);
    let set = fixture.scene.add_property_set(PropertySet::new("set").with("wave", 0.0)).unwrap();

    // Every material is visible, so that each has a counterpart to batch with when any difference is eliminated.
    let eliminated_bit =
        MATERIAL_BITS.iter().find(|(reason, _)| eliminated_reason == Some(*reason)).map_or(0, |&(_, bit)| bit);
    for material_index in 0..materials.len() {
        let material = materials[material_index & !eliminated_bit];
        fixture.scene.spawn(Object::new(meshes[0], material).at(VIEW_CENTER)).unwrap();
    }

    for _ in 0..rng.usize(20..400) {
        let position = VIEW_CENTER + vec3(rng.f32() * 30.0 - 15.0, rng.f32(), rng.f32() * -20.0);
        let mut part_meshes = vec![meshes[rng.usize(..meshes.len())]];
        if rng.u8(..10) == 0 {
            part_meshes.push(meshes[0]);
        }

        // The number is drawn first, so that the random sequence does not depend on `eliminated_reason`.
        let mut should_differ = |reason| rng.u8(..5) == 0 && eliminated_reason != Some(reason);
        let mut material_index = 0;
        for (reason, bit) in MATERIAL_BITS {
            if should_differ(reason) {
                material_index |= bit;
            }
        }

        let shape = Shape::from_parts(part_meshes.into_iter().map(|mesh| (mesh, materials[material_index])));
        let mut object = Object::of(shape).at(position);
        if should_differ(Reason::PropertySet) {
            object.properties = Some(set);
        }
        if should_differ(Reason::Order) {
            object.order = 1;
        }
        if should_differ(Reason::MergingSetting) {
            object.merging = Merging::Off;
        }
        if should_differ(Reason::Winding) {
            object = mirror_object(object);
        }
        fixture.scene.spawn(object).unwrap();
    }
    fixture
}

#[test]
fn predicted_savings_match_actual_savings_in_random_scenes() {
    let reasons = [
        Reason::Material,
        Reason::Texture,
        Reason::BlendMode,
        Reason::PropertySet,
        Reason::Order,
        Reason::MergingSetting,
        Reason::Winding,
    ];
    let mut total_saving = 0;
    for seed in 0..30 {
        let mut fixture = generate_scene(seed, None);
        let report = fixture.create_report();
        for cost in &report.costs {
            assert!(!cost.estimated && !cost.objects.is_empty(), "seed {seed}: {report:?}");
        }

        for reason in reasons {
            let predicted_saving = report.costs.iter().find(|cost| cost.reason == reason).map_or(0, |cost| cost.draws);
            let actual_saving = report.draws.saturating_sub(generate_scene(seed, Some(reason)).count_draws());
            assert_eq!(predicted_saving, actual_saving, "seed {seed}: {reason:?}");
            total_saving += predicted_saving;
        }

        fixture.view.batching = Batching::Off;
        assert_eq!(fixture.count_draws(), report.unbatched_draws, "seed {seed}");
    }
    assert!(total_saving > 1000);
}
