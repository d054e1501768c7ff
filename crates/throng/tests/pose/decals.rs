//! The draw order of decals.

use crate::fixture::*;
use throng::{glam::*, *};

fn add_decal_material(scene: &mut Scene, blend: Blend) -> MaterialId {
    let mut material = Material::unlit(Color::WHITE).blend(blend);
    material.state.decal = true;
    scene.add_material(material).unwrap()
}

#[test]
fn decals_are_drawn_oldest_first_between_opaque_and_transparent_objects() {
    for (seed, batching) in [(1, Batching::Auto), (2, Batching::Off), (3, Batching::Merging)] {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut scene = create_scene();
        let mut view = create_view(60.0);
        view.batching = batching;
        let meshes = [1.0, 2.0].map(|size| scene.add_mesh(Mesh::quad(Vec2::splat(size))).unwrap());
        let materials =
            [Blend::Opaque, Blend::Alpha, Blend::Multiply].map(|blend| add_decal_material(&mut scene, blend));
        let property_set = scene.add_property_set(PropertySet::new("tint").with("base_color", Color::WHITE)).unwrap();
        let glass_material = scene.add_material(Material::default().blend(Blend::Alpha)).unwrap();
        let wall_material = scene.add_material(Material::default()).unwrap();
        let glass = scene.spawn(Object::new(meshes[0], glass_material).at(Vec3::NEG_Z * 30.0)).unwrap();
        let wall = scene.spawn(Object::new(meshes[0], wall_material)).unwrap();

        let mut decals = Vec::new();
        for _ in 0..12 {
            for _ in 0..100 {
                let position = vec3(random.f32(), random.f32(), random.f32()) * 20.0 - 10.0;
                let mut decal = Object::new(meshes[random.usize(..2)], materials[random.usize(..3)]).at(position);
                decal.properties = random.bool().then_some(property_set);
                decals.push(scene.spawn(decal).unwrap());
                scene.spawn(Object::new(meshes[0], wall_material).at(position + Vec3::Z * 200.0)).unwrap();
            }
            for _ in 0..30 {
                scene.remove(decals.remove(random.usize(..decals.len()))).unwrap();
                let moved_decal = decals[random.usize(..decals.len())];
                scene.set_transform(moved_decal, Affine3::from_translation(Vec3::Z * random.f32())).unwrap();
            }
            let expected = [&[wall], &decals[..], &[glass]].concat();
            assert_eq!(plan_objects(&mut scene, &view), expected);
        }
    }
}

#[test]
fn consecutive_decals_with_one_shape_share_a_draw() {
    let mut scene = create_scene();
    let view = create_view(10.0);
    let mesh = scene.add_mesh(Mesh::quad(Vec2::ONE)).unwrap();
    for blend in [Blend::Alpha, Blend::Opaque] {
        let material = add_decal_material(&mut scene, blend);
        scene.spawn_many(vec![Object::new(mesh, material); 50]).unwrap();
    }
    assert_eq!(scene.plan([&view]).unwrap().stats().draw_calls, 2);
}
