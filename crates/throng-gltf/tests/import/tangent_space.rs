//! Tests the repair of invalid vertex attributes, and the generation of tangents.

use crate::builder::{FLOAT, GltfBuilder, UNSIGNED_BYTE, UNSIGNED_SHORT, assert_message_contains};
use serde_json::json;
use throng::Mesh;
use throng::glam::{Vec2, Vec3, Vec4, vec4};

/// Two triangles in the XY plane that share the edge between vertices 0 and 1.
const POSITIONS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [1.0, 0.0, 0.0]];
const INDICES: [u16; 6] = [0, 1, 2, 0, 3, 1];
/// The left triangle mirrors the right one.
const MIRRORED_UVS: [[f32; 2]; 4] = [[0.0, 1.0], [0.0, 0.0], [1.0, 1.0], [1.0, 1.0]];
const FRONT: [f32; 3] = [0.0, 0.0, 1.0];

fn build_wings(positions: [[f32; 3]; 4], normals: [[f32; 3]; 4]) -> GltfBuilder {
    let mut gltf = GltfBuilder::new();
    let indices = gltf.add_accessor(&INDICES, UNSIGNED_SHORT, "SCALAR");
    gltf.add_entry("meshes", json!({"primitives": [{"indices": indices}]}));
    set_attribute(&mut gltf, "POSITION", &positions);
    set_attribute(&mut gltf, "NORMAL", &normals);
    gltf.add_entry("nodes", json!({"name": "one", "mesh": 0}));
    gltf
}

fn set_attribute<const N: usize>(gltf: &mut GltfBuilder, name: &str, values: &[[f32; N]; 4])
where
    [f32; N]: bytemuck::Pod,
{
    let accessor = gltf.add_accessor(values, FLOAT, &format!("VEC{N}"));
    gltf.json["meshes"][0]["primitives"][0]["attributes"][name] = accessor.into();
}

/// Builds the wings with a normal map that uses the second UV set.
fn build_normal_mapped_wings() -> GltfBuilder {
    let mut gltf = build_wings(POSITIONS, [FRONT; 4]);
    set_attribute(&mut gltf, "TEXCOORD_0", &MIRRORED_UVS.map(|[u, v]| [v, u]));
    set_attribute(&mut gltf, "TEXCOORD_1", &MIRRORED_UVS);
    let texture = gltf.add_texture(2, [128, 128, 255, 255]);
    let material = gltf.add_entry("materials", json!({"normalTexture": {"index": texture, "texCoord": 1}}));
    gltf.json["meshes"][0]["primitives"][0]["material"] = material.into();
    gltf
}

fn collect_corners<T: Copy>(mesh: &Mesh, values: &[T]) -> Vec<T> {
    mesh.indices.iter().map(|&index| values[index as usize]).collect()
}

#[test]
fn invalid_normals_become_flat_and_valid_ones_are_kept() {
    let mut folded_positions = POSITIONS;
    folded_positions[3] = [0.0, 0.0, -1.0];
    for invalid_normal in [[f32::NAN; 3], [f32::INFINITY, 0.0, 0.0], [0.0; 3]] {
        let gltf = build_wings(folded_positions, [invalid_normal, [0.0, 1.0, 0.0], FRONT, FRONT]);
        assert_message_contains(&gltf.to_model().unwrap().warnings()[0], &["primitives[0]", "NORMAL", "1 of 4"]);
        let fixture = gltf.spawn();
        let mesh = fixture.mesh("one");
        assert_eq!(
            collect_corners(mesh, &mesh.vertices.normals),
            [Vec3::Z, Vec3::Y, Vec3::Z, Vec3::X, Vec3::Z, Vec3::Y]
        );
    }
}

#[test]
fn mesh_without_a_valid_normal_is_flat_shaded() {
    let mut gltf = build_wings(POSITIONS, [[0.0; 3]; 4]);
    set_attribute(&mut gltf, "TANGENT", &[[f32::NAN; 4]; 4]);
    let fixture = gltf.spawn();
    assert!(fixture.mesh("one").vertices.normals.is_empty());
    assert!(fixture.mesh("one").vertices.tangents.is_empty());
}

#[test]
fn non_finite_uvs_and_normal_deltas_become_zero() {
    let mut gltf = build_wings(POSITIONS, [FRONT; 4]);
    set_attribute(&mut gltf, "TEXCOORD_0", &[[1.0, 1.0], [f32::NAN, 1.0], [1.0, 1.0], [1.0, 1.0]]);
    let deltas = gltf.add_accessor(&[[f32::NAN; 3]; 4], FLOAT, "VEC3");
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 1, "NORMAL": deltas}]);
    assert_eq!(gltf.to_model().unwrap().warnings().len(), 2);
    let fixture = gltf.spawn();
    assert_eq!(fixture.mesh("one").vertices.uv0[..2], [Vec2::ONE, Vec2::ZERO]);
    assert_eq!(fixture.mesh("one").targets[0].normals, [Vec3::ZERO; 4]);
}

#[test]
fn missing_tangents_follow_the_uv_set_of_the_normal_map() {
    let fixture = build_normal_mapped_wings().spawn();
    let mesh = fixture.mesh("one");
    let expected = [[vec4(-1.0, 0.0, 0.0, -1.0); 3], [vec4(1.0, 0.0, 0.0, 1.0); 3]].concat();
    assert_eq!(collect_corners(mesh, &mesh.vertices.tangents), expected);
    assert_eq!(mesh.vertices.positions.len(), 6);
}

#[test]
fn tangents_follow_the_transform_of_the_normal_map() {
    let mut gltf = build_normal_mapped_wings();
    gltf.json["materials"][0]["normalTexture"]["extensions"] = json!({"KHR_texture_transform": {"scale": [-2, 3]}});
    let fixture = gltf.spawn();
    assert_eq!(fixture.mesh("one").vertices.tangents[3], vec4(-1.0, 0.0, 0.0, -1.0));
}

#[test]
fn only_invalid_tangents_are_generated() {
    let mut gltf = build_normal_mapped_wings();
    let authored = [0.0, 1.0, 0.0, 1.0];
    set_attribute(&mut gltf, "TANGENT", &[authored, authored, [f32::NAN; 4], [0.0, 0.0, 0.0, 1.0]]);
    let expected = [Vec4::from(authored), authored.into(), vec4(-1.0, 0.0, 0.0, -1.0), vec4(1.0, 0.0, 0.0, 1.0)];
    assert_eq!(gltf.spawn().mesh("one").vertices.tangents, expected);

    gltf.json["materials"][0] = json!({});
    assert!(gltf.spawn().mesh("one").vertices.tangents.is_empty());
}

#[test]
fn split_vertices_keep_their_influences_and_morph_deltas() {
    let mut gltf = build_normal_mapped_wings();
    // The target rotates the mesh by 90 degrees about the Z axis.
    let deltas = POSITIONS.map(|[x, y, _]| [-y - x, x - y, 0.0]);
    let delta_accessor = gltf.add_accessor(&deltas, FLOAT, "VEC3");
    let joints = gltf.add_accessor(&[[0u8; 4], [1; 4], [0; 4], [1; 4]], UNSIGNED_BYTE, "VEC4");
    set_attribute(&mut gltf, "WEIGHTS_0", &[[1.0, 0.0, 0.0, 0.0]; 4]);
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["JOINTS_0"] = joints.into();
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": delta_accessor}]);
    let joint_nodes = ["first", "second"].map(|name| gltf.add_entry("nodes", json!({"name": name})));
    gltf.json["nodes"][0]["skin"] = gltf.add_entry("skins", json!({"joints": joint_nodes})).into();

    let fixture = gltf.spawn();
    let mesh = fixture.mesh("one");
    for (&index, original_index) in mesh.indices.iter().zip(INDICES) {
        let index = index as usize;
        assert_eq!(mesh.targets[0].positions[index], Vec3::from(deltas[usize::from(original_index)]));
        assert_eq!(mesh.vertices.influences[index].iter().next().unwrap().0, original_index % 2);
        let tangent = mesh.vertices.tangents[index].truncate();
        assert!((tangent + mesh.targets[0].tangents[index]).abs_diff_eq(Vec3::Z.cross(tangent), 1e-5));
    }
}
