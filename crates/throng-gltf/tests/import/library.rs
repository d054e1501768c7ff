//! Tests that a call of `Library` that fails changes neither the library nor the scene.

use crate::builder::{GltfBuilder, assert_message_contains};
use std::assert_matches;
use throng::glam::Affine3;
use throng::{Error, Limits, Material, Object, Part, Scene, Shape};
use throng_gltf::{Library, Model, Options, Prefab};

fn create_textured_model(size: u8) -> Model {
    let mut gltf = GltfBuilder::new();
    let material = gltf.add_textured_material(2, [size; 4]);
    gltf.add_mesh_node("tile", &[(size.into(), material)]);
    gltf.to_model().unwrap()
}

/// Spawns `prefab`, removes the instance again, and returns its mesh and material.
fn probe_prefab(prefab: &Prefab, scene: &mut Scene) -> Part {
    let instance = prefab.spawn(scene, Affine3::IDENTITY).unwrap();
    let part = scene.shape(instance.find("tile").unwrap()).unwrap().parts().next().unwrap().to_owned();
    scene.remove(instance.root).unwrap();
    part
}

#[test]
fn clear_changes_nothing_while_any_asset_is_in_use() {
    let mut scene = Scene::new(Limits::default());
    let mut library = Library::default();
    let prefabs =
        [1, 2].map(|size| library.add(&create_textured_model(size), &mut scene, &Options::default()).unwrap());
    let Part { mesh, material, .. } = probe_prefab(&prefabs[0], &mut scene);
    let mut assert_clear_fails = |scene: &mut Scene| {
        assert_matches!(library.clear(scene), Err(Error::InUse { .. }));
        for prefab in &prefabs {
            probe_prefab(prefab, scene);
        }
    };

    let host_material = scene.add_material(Material::default()).unwrap();
    for part in [(mesh, material), (mesh, host_material)] {
        let object = scene.spawn(Object { shape: Shape::from_parts([part]), ..Object::default() }).unwrap();
        assert_clear_fails(&mut scene);
        scene.remove(object).unwrap();
    }

    let textured_material = scene.add_material(scene.material(material).unwrap().clone()).unwrap();
    assert_clear_fails(&mut scene);
    scene.remove_material(textured_material).unwrap();

    // An asset that the host has removed does not prevent the removal of the others.
    scene.remove_mesh(mesh).unwrap();
    library.clear(&mut scene).unwrap();
    assert_eq!(Vec::from_iter(scene.materials().map(|(id, _)| id)), [host_material]);
}

#[test]
fn library_with_assets_rejects_second_scene() {
    let model = create_textured_model(1);
    let options = Options::default();
    let [mut first_scene, mut second_scene] = [(); 2].map(|()| Scene::new(Limits::default()));
    let mut library = Library::default();
    let first_prefab = library.add(&model, &mut first_scene, &options).unwrap();
    let second_prefab = model.add_to(&mut second_scene, &options).unwrap();

    assert_message_contains(library.add(&model, &mut second_scene, &options).unwrap_err(), &["another scene"]);
    assert_matches!(library.clear(&mut second_scene), Err(Error::InvalidHandle(_)));
    probe_prefab(&first_prefab, &mut first_scene);
    probe_prefab(&second_prefab, &mut second_scene);

    library.clear(&mut first_scene).unwrap();
    assert_eq!(first_scene.materials().count(), 0);
    probe_prefab(&library.add(&model, &mut second_scene, &options).unwrap(), &mut second_scene);
}
