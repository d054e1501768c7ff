//! Tests the import of skins, morph targets and clips.

use crate::builder::{FLOAT, GltfBuilder, TRIANGLE, UNSIGNED_BYTE, UNSIGNED_SHORT, assert_message_contains};
use crate::fixture::{Fixture, plan_stats};
use serde_json::{Value, json};
use std::f32::consts::FRAC_1_SQRT_2;
use throng::glam::{Affine3, Mat4, Vec3, vec3};
use throng::{ObjectId, Play, Scene};
use throng_gltf::{Library, Options};

const ROTATION_90_Z: [f32; 4] = [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2];

impl GltfBuilder {
    /// Adds a triangle whose vertices are fully weighted to `joint`.
    fn add_skinned_mesh(&mut self, joint: u8, material: Option<usize>) -> usize {
        let mesh = self.add_mesh(&[(1.0, material)]);
        let joints = self.add_accessor(&[[joint, 0, 0, 0]; 3], UNSIGNED_BYTE, "VEC4");
        let weights = self.add_accessor(&[[1f32, 0.0, 0.0, 0.0]; 3], FLOAT, "VEC4");
        let attributes = &mut self.json["meshes"][mesh]["primitives"][0]["attributes"];
        attributes["JOINTS_0"] = joints.into();
        attributes["WEIGHTS_0"] = weights.into();
        mesh
    }

    /// Adds an animation with one channel, whose keyframes are at 0 and 1 seconds.
    fn add_clip<T: bytemuck::Pod>(&mut self, name: &str, node: usize, path: &str, interpolation: &str, values: &[T]) {
        let element_type = ["SCALAR", "VEC2", "VEC3", "VEC4"][size_of::<T>() / 4 - 1];
        let input = self.add_accessor(&[0f32, 1.0], FLOAT, "SCALAR");
        let output = self.add_accessor(values, FLOAT, element_type);
        let samplers = json!([{"input": input, "output": output, "interpolation": interpolation}]);
        let channels = json!([{"sampler": 0, "target": {"node": node, "path": path}}]);
        self.add_entry("animations", json!({"name": name, "samplers": samplers, "channels": channels}));
    }

    /// Creates a rig whose `arm` joint is 2 m above its `hip` joint. `sleeve` is skinned to the arm, and `sword` is
    /// attached 3 m along it. The clip `raise` rotates the arm by 90 degrees about Z.
    pub fn character() -> Self {
        let mut gltf = Self::new();
        let sleeve = gltf.add_skinned_mesh(1, None);
        let sword = gltf.add_mesh(&[(0.5, None)]);
        gltf.json["nodes"] = json!([
            {"name": "armature", "translation": [10, 0, 0], "children": [1, 3]},
            {"name": "hip", "children": [2]},
            {"name": "arm", "matrix": Mat4::from_translation(Vec3::Y * 2.0).to_cols_array(), "children": [4]},
            {"name": "sleeve", "mesh": sleeve, "skin": 0, "translation": [0, 0, 99]},
            {"name": "grip", "translation": [2, 0, 0], "children": [5]},
            {"name": "sword", "mesh": sword, "translation": [1, 0, 0]},
        ]);
        gltf.add_entry("skins", json!({"joints": [1, 2]}));
        gltf.add_clip("raise", 2, "rotation", "LINEAR", &[[0.0, 0.0, 0.0, 1.0], ROTATION_90_Z]);
        gltf
    }

    /// Creates a triangle with two morph targets, which displace it along X and along Y.
    fn morphed_triangle() -> Self {
        let mut gltf = Self::triangle();
        let targets = [Vec3::X, Vec3::Y]
            .map(|displacement| json!({"POSITION": gltf.add_accessor(&[displacement; 3], FLOAT, "VEC3")}));
        gltf.json["meshes"][0]["primitives"][0]["targets"] = json!(targets);
        gltf.json["meshes"][0]["weights"] = json!([0.25, 0.5]);
        gltf
    }
}

/// Skins vertex 1, at (1, 0, 0), of the part at `part_index` on the CPU, and returns its world-space position.
fn compute_skinned_vertex(scene: &Scene, id: ObjectId, part_index: usize) -> Vec3 {
    let object = scene.object(id).unwrap();
    let skeleton = object.parent.unwrap();
    let skin = object.animation_binding.unwrap().skin.unwrap();
    let rig = scene.rig(scene.object(skeleton).unwrap().animation_binding.unwrap().rig.unwrap()).unwrap();
    let pose = scene.pose(skeleton).unwrap();
    let mesh = scene.mesh(object.shape.parts().nth(part_index).unwrap().mesh).unwrap();
    let weighted_positions = mesh.vertices.influences[1].iter().map(|(joint, weight)| {
        let (name, inverse_bind_matrix) = &skin.joints()[usize::from(joint)];
        (pose[rig.find(name).unwrap()] * *inverse_bind_matrix).transform_point3(mesh.vertices.positions[1]) * weight
    });
    scene.world_transform(id).unwrap().transform_point3(weighted_positions.sum())
}

#[track_caller]
fn assert_near(actual: Vec3, expected: [f32; 3]) {
    assert!(actual.abs_diff_eq(expected.into(), 2e-3), "{actual} differs from {expected:?}");
}

impl Fixture {
    fn play_clip_once(&mut self, clip: &str, time: f32) {
        self.instance.play(&mut self.scene, clip, |play| play.once().at(time)).unwrap();
    }

    fn joint_names(&self) -> Vec<&str> {
        self.scene.rig(self.prefab.rig().unwrap()).unwrap().joints.iter().map(|joint| &*joint.name).collect()
    }
}

#[test]
fn skinned_mesh_ignores_node_transform_and_rigid_mesh_follows_joint() {
    let mut fixture = GltfBuilder::character().spawn();
    assert_eq!(fixture.joint_names(), ["hip", "arm"]);
    assert_eq!(fixture.prefab.bounds(), Some([vec3(10.0, 2.0, 0.0), vec3(13.5, 3.0, 0.0)]));
    assert_near(compute_skinned_vertex(&fixture.scene, fixture.object_id("sleeve"), 0), [11.0, 2.0, 0.0]);

    fixture.play_clip_once("raise", 7.0);
    assert_near(compute_skinned_vertex(&fixture.scene, fixture.object_id("sleeve"), 0), [10.0, 3.0, 0.0]);
    assert_near(fixture.world_transform("sword").translation, [10.0, 5.0, 0.0]);
    assert_eq!(fixture.instance.find("grip"), None);
}

#[test]
fn instances_share_rig_and_draws_but_not_skeletons() {
    let model = GltfBuilder::character().to_model().unwrap();
    let mut library = Library::default();
    let mut scene = Scene::new(throng::Limits::default());
    let [first, second] = [0, 1].map(|_| library.add(&model, &mut scene, &Options::default()).unwrap());
    assert_eq!(first.rig(), second.rig());
    assert_eq!(first.clip(0).unwrap(), second.clip("raise").unwrap());
    assert_eq!(first.clip_names().next(), Some("raise"));

    let instances = [&first, &second, &first].map(|prefab| prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap());
    let actual = plan_stats(&mut scene);
    assert_eq!(actual.draw_calls, 2);
    assert_eq!(actual.visible_objects, 6);
    assert_eq!(actual.skeletons_posed, 3);

    scene.remove(instances.map(|instance| instance.root)).unwrap();
    library.clear(&mut scene).unwrap();
    assert!(scene.rig(first.rig().unwrap()).is_err());
}

#[test]
fn multiple_skins_share_one_rig_with_unique_joint_names() {
    let mut gltf = GltfBuilder::new();
    let mesh = gltf.add_skinned_mesh(0, None);
    for (set, joints) in [[0u16, 1, 2, 3], [4, 5, 6, 7]].into_iter().enumerate() {
        let joints = gltf.add_accessor(&[joints; 3], UNSIGNED_SHORT, "VEC4");
        let weights = gltf.add_accessor(&[[0.125f32; 4]; 3], FLOAT, "VEC4");
        let attributes = &mut gltf.json["meshes"][mesh]["primitives"][0]["attributes"];
        attributes[format!("JOINTS_{set}")] = joints.into();
        attributes[format!("WEIGHTS_{set}")] = weights.into();
    }
    let names = [json!("a"), json!("a"), json!("a#1"), Value::Null, json!("e"), json!("f"), json!("g"), json!("h")];
    for (height, name) in names.iter().enumerate() {
        gltf.add_entry("nodes", json!({"name": name, "translation": [0, height, 0]}));
    }
    let bind_matrices = gltf.add_accessor(&[Mat4::from_translation(Vec3::Z).to_cols_array(); 9], FLOAT, "MAT4");
    gltf.json["skins"] = json!([{"joints": [0, 1, 2, 3, 4, 5, 6, 7]}, {"joints": [7, 6, 5, 4, 3, 2, 1, 0], "inverseBindMatrices": bind_matrices}]);
    gltf.add_entry("nodes", json!({"name": "plain", "mesh": mesh, "skin": 0}));
    gltf.add_entry("nodes", json!({"name": "bound", "mesh": mesh, "skin": 1}));
    let fixture = gltf.spawn();
    assert_eq!(fixture.joint_names(), ["a", "a#1#", "a#1", "#3", "e", "f", "g", "h"]);
    assert_near(compute_skinned_vertex(&fixture.scene, fixture.object_id("plain"), 0), [1.0, 3.5, 0.0]);
    assert_near(compute_skinned_vertex(&fixture.scene, fixture.object_id("bound"), 0), [1.0, 3.5, 1.0]);
}

#[test]
fn every_interpolation_mode_animates_node() {
    let mut gltf = GltfBuilder::triangle();
    let end_position = Vec3::X * 8.0;
    gltf.add_clip("step", 0, "translation", "STEP", &[Vec3::ZERO, end_position]);
    gltf.add_clip("linear", 0, "translation", "LINEAR", &[Vec3::ZERO, end_position]);
    gltf.add_clip(
        "cubic",
        0,
        "translation",
        "CUBICSPLINE",
        &[end_position, Vec3::ZERO, Vec3::Y * 8.0, Vec3::ZERO, end_position, end_position],
    );
    gltf.add_clip("grow", 0, "scale", "LINEAR", &[Vec3::ONE, Vec3::splat(5.0)]);
    let mut fixture = gltf.spawn();
    for (clip, expected) in [
        ("step", [1.0, 0.0, 0.0]),
        ("linear", [3.0, 0.0, 0.0]),
        ("cubic", [2.25, 1.125, 0.0]),
        ("grow", [2.0, 0.0, 0.0]),
    ] {
        fixture.play_clip_once(clip, 0.25);
        assert_near(fixture.world_transform("one").transform_point3(TRIANGLE[1].into()), expected);
    }
    assert_message_contains(
        fixture.prefab.clip("walk").unwrap_err(),
        &["test.glb", "\"walk\"", "0 \"step\", 1 \"linear\""],
    );
    assert_message_contains(GltfBuilder::triangle().spawn().prefab.clip(0).unwrap_err(), &["no clip 0"]);
}

#[test]
fn static_nodes_have_no_binding_and_only_characters_disable_shadows() {
    let mut gltf = GltfBuilder::character();
    let mesh = gltf.add_mesh(&[(1.0, None)]);
    let door = gltf.add_entry("nodes", json!({"name": "door", "mesh": mesh}));
    gltf.add_entry("nodes", json!({"name": "wall", "mesh": mesh, "scale": [2, 2, 2], "children": [door]}));
    let camera = gltf.add_entry("nodes", json!({"name": "camera"}));
    for node in [door, camera] {
        gltf.add_clip("open", node, "translation", "LINEAR", &[Vec3::ZERO, Vec3::Z]);
    }
    let mut fixture = gltf.spawn();
    assert_eq!(fixture.joint_names(), ["armature", "hip", "arm", "wall", "door", "/animations/duration"]);
    assert_eq!(fixture.object("wall").animation_binding, None);

    fixture.play_clip_once("open", 1.0);
    assert_near(fixture.world_transform("door").translation, [0.0, 0.0, 2.0]);
    assert_near(compute_skinned_vertex(&fixture.scene, fixture.object_id("sleeve"), 0), [11.0, 2.0, 0.0]);

    let get_shadow_flags =
        |fixture: &Fixture| ["wall", "door", "sleeve", "sword"].map(|name| fixture.object(name).cast_shadows);
    assert_eq!(get_shadow_flags(&fixture), [true, true, false, false]);

    let shadow_options = Options { character_shadows: true, ..Options::default() };
    assert_eq!(get_shadow_flags(&Fixture::new(&gltf.to_model().unwrap(), &shadow_options)), [true; 4]);

    gltf.json["nodes"][3]["extras"] = json!({"throng.cast_shadows": true});
    assert_eq!(get_shadow_flags(&gltf.spawn()), [true, true, true, false]);
}

#[test]
fn hidden_joint_hides_attached_meshes() {
    let mut gltf = GltfBuilder::character();
    gltf.json["nodes"][2]["extras"] = json!({"throng.visible": false});
    let fixture = gltf.spawn();
    assert_eq!(["sleeve", "sword"].map(|name| fixture.object(name).visible), [true, false]);
}

#[test]
fn morph_weights_come_from_node_mesh_or_clip() {
    let mut gltf = GltfBuilder::morphed_triangle();
    gltf.add_entry("nodes", json!({"name": "overridden", "mesh": 0, "weights": [1, 0]}));
    let fixture = gltf.spawn();
    assert_eq!(
        ["one", "overridden"].map(|name| fixture.object(name).animation_binding.unwrap().morph_weights),
        [[0.25, 0.5], [1.0, 0.0]]
    );
    assert_eq!(fixture.mesh("one").targets[1].positions[2], Vec3::Y);
    assert_eq!(fixture.instance.skeleton(), None);

    gltf.add_clip("smile", 0, "weights", "LINEAR", &[0f32, 0.0, 1.0, 1.0]);
    let instances = gltf.add_accessor(&[Vec3::ZERO, Vec3::X], FLOAT, "VEC3");
    gltf.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": instances}}});
    let mut fixture = gltf.spawn();
    let get_weights_joint = |&id: &ObjectId| fixture.scene.object(id).unwrap().animation_binding?.morph_weights_joint;
    assert_eq!(Vec::from_iter(fixture.instance.objects().iter().filter_map(get_weights_joint)), [0, 0]);
    assert_eq!(fixture.plan_stats().visible_objects, 3);
    assert_eq!(fixture.joint_names(), vec!["one"]);
}

#[test]
fn skinned_lod_levels_fold_and_may_use_different_skins() {
    let mut gltf = GltfBuilder::character();
    gltf.add_entry("skins", json!({"joints": [2, 1]}));
    for (name, joint, skin, red) in [("boot_LOD0", 0, 0, 0.1), ("boot_LOD1", 0, 1, 0.1), ("cuff", 0, 0, 0.9)] {
        let material = gltf.add_color_material([red, 0.0, 0.0, 1.0]);
        let mesh = gltf.add_skinned_mesh(joint, material);
        gltf.add_entry("nodes", json!({"name": name, "mesh": mesh, "skin": skin, "translation": [0, 0, 5 * skin]}));
    }
    let fixture = gltf.spawn();
    assert_eq!(fixture.object("boot_LOD0").shape.lod_levels().count(), 2);
    assert_near(compute_skinned_vertex(&fixture.scene, fixture.object_id("boot_LOD0"), 0), [11.0, 0.0, 0.0]);
    assert_near(compute_skinned_vertex(&fixture.scene, fixture.object_id("boot_LOD0"), 1), [11.0, 2.0, 0.0]);
    assert_eq!(fixture.parts("cuff")[0], fixture.parts("boot_LOD0")[0]);
}

#[test]
fn lod_level_with_animated_descendant_falls_back_with_warning() {
    let mut gltf = GltfBuilder::triangle();
    gltf.add_entry("nodes", json!({"name": "mill_LOD0", "mesh": 0, "children": [0]}));
    gltf.add_mesh_node("mill_LOD1", &[(2.0, None)]);
    gltf.add_clip("slide", 0, "translation", "LINEAR", &[Vec3::ZERO, Vec3::X]);
    assert_message_contains(&gltf.to_model().unwrap().warnings()[0], &["mill_LOD0", "only the first LOD level"]);
    assert_eq!(gltf.spawn().plan_stats().visible_objects, 2);
}

#[test]
fn parts_and_clips_retarget_by_joint_name() {
    let mut target_gltf = GltfBuilder::new();
    let mesh = target_gltf.add_skinned_mesh(0, None);
    target_gltf.json["nodes"] = json!([{"name": "arm", "translation": [0, 0, 4]}, {"mesh": mesh, "skin": 0}]);
    target_gltf.add_entry("skins", json!({"joints": [0]}));
    let Fixture { mut scene, prefab, instance, .. } = target_gltf.spawn();
    let source_prefab = GltfBuilder::character().to_model().unwrap().add_to(&mut scene, &Options::default()).unwrap();
    assert_eq!(Vec::from_iter(source_prefab.part_names()), ["sword", "sleeve"]);

    let skeleton = instance.skeleton().unwrap();
    let [sleeve, sword] = ["sleeve", "sword"].map(|name| source_prefab.put_on(name, &mut scene, skeleton).unwrap()[0]);
    let clip = source_prefab.add_clip_to("raise", &mut scene, prefab.rig().unwrap()).unwrap();
    scene.play(skeleton, Play::new(clip).once().at(1.0)).unwrap();
    assert_near(compute_skinned_vertex(&scene, sleeve, 0), [0.0, 1.0, 4.0]);
    assert_near(scene.world_transform(sword).unwrap().translation, [0.0, 3.0, 4.0]);

    target_gltf.json["nodes"][0]["name"] = json!("wing");
    let incompatible = target_gltf.to_model().unwrap().add_to(&mut scene, &Options::default()).unwrap();
    let incompatible = incompatible.spawn(&mut scene, Affine3::IDENTITY).unwrap();
    let object_count = scene.objects().len();
    for (part, target, fragments) in [
        ("sleeve", incompatible.skeleton().unwrap(), ["has no joints named", "\"arm\""]),
        ("sword", incompatible.skeleton().unwrap(), ["lacks", "\"arm\""]),
        ("sward", skeleton, ["unknown part", "\"sword\""]),
        ("sword", incompatible.root, ["not a", "skeleton"]),
    ] {
        assert_message_contains(source_prefab.put_on(part, &mut scene, target).unwrap_err(), &fragments);
    }
    assert_eq!(scene.objects().len(), object_count);
}

#[test]
fn file_without_meshes_keeps_clips_for_retargeting() {
    let mut clip_library = GltfBuilder::new();
    let mut fixture = GltfBuilder::character().spawn();
    clip_library.add_entry("nodes", json!({"name": "hip"}));
    clip_library.add_clip("jump", 0, "translation", "STEP", &[Vec3::Y; 2]);
    let clip_library = clip_library.to_model().unwrap().add_to(&mut fixture.scene, &Options::default()).unwrap();
    let clip = clip_library.add_clip_to(0, &mut fixture.scene, fixture.prefab.rig().unwrap()).unwrap();
    fixture.scene.play(fixture.instance.skeleton().unwrap(), Play::new(clip)).unwrap();
    assert_near(fixture.world_transform("sword").translation, [13.0, 3.0, 0.0]);
}

#[test]
fn invalid_skins_targets_and_clips_report_location() {
    let mut character = GltfBuilder::character();
    let descending_times = character.add_accessor(&[1f32, 0.0], FLOAT, "SCALAR");
    let [single_matrix, nan_matrices] = [&[[0f32; 16]][..], &[[f32::NAN; 16]; 2]]
        .map(|bind_matrices| character.add_accessor(bind_matrices, FLOAT, "MAT4"));
    let nan_rotations = character.add_accessor(&[[f32::NAN; 4]; 2], FLOAT, "VEC4");
    character.json["skins"][0]["inverseBindMatrices"] = Value::Null;
    let morphed = GltfBuilder::morphed_triangle();
    for (gltf, pointer, value, fragments) in [
        (&character, "/nodes/3/skin", json!(4), ["sleeve", "skins[4]"]),
        (&character, "/skins/0/joints", json!([1, 40]), ["skins[0]", "nodes[40]"]),
        (&character, "/skins/0/joints", json!([1]), ["sleeve", "skins[0].joints[1] does not exist"]),
        (
            &character,
            "/skins/0/inverseBindMatrices",
            json!(single_matrix),
            ["skins[0]", "inverse bind matrix count of skins[0] is 1; expected at least 2"],
        ),
        (&character, "/skins/0/inverseBindMatrices", json!(nan_matrices), ["sleeve", "`inverse_bind_matrix` is (NaN"]),
        (&character, "/meshes/0/primitives/0/attributes/WEIGHTS_0", Value::Null, ["meshes[0]", "WEIGHTS_0"]),
        (&character, "/animations/0/channels/0/target/node", json!(40), ["animations[0]", "nodes[40]"]),
        (&character, "/animations/0/channels/0/sampler", json!(3), ["channels[0]", "samplers[3]"]),
        (&character, "/animations/0/samplers/0/interpolation", json!("BEZIER"), ["channels[0]", "BEZIER"]),
        (
            &character,
            "/animations/0/samplers/0/interpolation",
            json!("CUBICSPLINE"),
            ["channels[0]", "count is 2; expected 6"],
        ),
        (
            &character,
            "/animations/0/samplers/0/input",
            json!(descending_times),
            ["channels[0]", "is 0; expected finite, non-decreasing times"],
        ),
        (&character, "/animations/0/samplers/0/output", json!(nan_rotations), ["raise", "arm"]),
        (&morphed, "/meshes/0/weights", json!([1]), ["one", "morph weight count is 1; expected 2"]),
        (&morphed, "/accessors/1/count", json!(2), ["meshes[0]", "count is 2; expected 3"]),
    ] {
        let mut gltf = gltf.clone();
        let mut scene = Scene::new(throng::Limits::default());
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert_message_contains(
            gltf.to_model().and_then(|model| model.add_to(&mut scene, &Options::default())).unwrap_err(),
            &fragments,
        );
    }
}
