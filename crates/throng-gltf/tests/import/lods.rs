//! Tests LOD groups from `MSFT_lod` and from node names.

use crate::builder::{GltfBuilder, assert_message_contains};
use crate::fixture::Fixture;
use serde_json::json;
use throng::glam::vec3;

/// Returns, for each LOD level, the x coordinate of vertex 1 of each part, and the minimum screen height.
fn describe_levels(fixture: &Fixture, name: &str) -> Vec<(Vec<f32>, f32)> {
    let get_size = |part: throng::Part| fixture.scene.mesh(part.mesh).unwrap().vertices.positions[1].x;
    fixture
        .object(name)
        .shape
        .lod_levels()
        .map(|(shape, height)| (shape.parts().map(get_size).collect(), height))
        .collect()
}

#[test]
fn msft_lod_uses_screen_coverage_or_default_heights() {
    let mut gltf = GltfBuilder::triangle();
    let ids = [gltf.add_mesh_node("medium", &[(2.0, None)]), gltf.add_mesh_node("low", &[(3.0, None)])];
    gltf.json["nodes"][0]["extensions"] = json!({"MSFT_lod": {"ids": ids}});
    let expected = |heights: [f32; 3]| [(vec![1.0], heights[0]), (vec![2.0], heights[1]), (vec![3.0], heights[2])];
    assert_eq!(describe_levels(&gltf.spawn(), "one"), expected([0.25, 0.125, 0.0]));
    assert_eq!(gltf.spawn().instance.find("low"), None);

    for (coverage, heights) in [(&[0.5, 0.2, 0.01][..], [0.5, 0.2, 0.01]), (&[0.5, 0.2], [0.5, 0.2, 0.0])] {
        gltf.json["nodes"][0]["extras"] = json!({"MSFT_screencoverage": coverage});
        assert_eq!(describe_levels(&gltf.spawn(), "one"), expected(heights));
    }
    gltf.json["nodes"][0]["extras"] = json!({"MSFT_screencoverage": [0.1, 0.2, 0.3]});
    assert_message_contains(&gltf.to_model().unwrap().warnings()[0], &["MSFT_screencoverage"]);
}

#[test]
fn siblings_are_grouped_by_lod_suffix() {
    let mut gltf = GltfBuilder::new();
    let names = ["Oak_LOD1", "Oak_LOD0", "Oak_lod1.001", "Oak_LOD0.001", "Rock_LOD0", "Bush_LOD1", "Bush_LOD2"];
    for (name, size) in names.into_iter().zip(1u8..) {
        gltf.add_mesh_node(name, &[(size.into(), None)]);
    }
    let mut fixture = gltf.spawn();
    assert_eq!(describe_levels(&fixture, "Oak_LOD0"), [(vec![2.0], 0.25), (vec![1.0], 0.0)]);
    assert_eq!(describe_levels(&fixture, "Oak_LOD0.001"), [(vec![4.0], 0.25), (vec![3.0], 0.0)]);
    assert_eq!(describe_levels(&fixture, "Rock_LOD0"), vec![]);
    assert_eq!(fixture.plan_stats().visible_objects, 5);
}

#[test]
fn lod_level_bakes_subtree_transforms() {
    let mut gltf = GltfBuilder::new();
    let leaves = gltf.add_mesh_node("leaves", &[(1.0, None)]);
    let [near, far] = ["Oak_LOD0", "Oak_LOD1"].map(|name| gltf.add_mesh_node(name, &[(1.0, None)]));
    let sibling = gltf.add_mesh_node("sibling", &[(1.0, None)]);
    gltf.json["nodes"][leaves]["translation"] = json!([5, 0, 0]);
    gltf.json["nodes"][near]["children"] = json!([leaves]);
    gltf.json["nodes"][near]["scale"] = json!([2, 2, 2]);
    gltf.json["nodes"][far]["scale"] = json!([-8, 2, 2]);
    gltf.add_entry("nodes", json!({"children": [near, far, sibling]}));
    let fixture = gltf.spawn();
    assert_eq!(describe_levels(&fixture, "Oak_LOD0"), [(vec![1.0, 6.0], 0.25), (vec![-4.0], 0.0)]);
    assert_eq!(fixture.scene.mesh(fixture.parts("Oak_LOD0")[2].mesh).unwrap().indices, [2, 1, 0]);
    assert_eq!(fixture.parts("leaves").len(), 0);
    assert_eq!(fixture.parts("sibling").len(), 1);
    assert_eq!(fixture.world_transform("leaves").translation, vec3(10.0, 0.0, 0.0));
}
