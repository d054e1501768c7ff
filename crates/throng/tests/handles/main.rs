//! Handles across scenes, and edits of a whole subtree.

use std::assert_matches;
use throng::glam::{Affine3, Vec3, vec3};
use throng::*;

/// A scene with one resource of every kind. All fixtures are built alike, so their handles have equal slot indices.
struct Fixture {
    scene: Scene,
    mesh: MeshId,
    texture: TextureId,
    shader: ShaderId,
    material: MaterialId,
    set: PropertySetId,
    property: Property<f32>,
    rig: RigId,
    clip: ClipId,
    light: LightId,
    cell: CellId,
    portal: PortalId,
    object: ObjectId,
    skeleton: ObjectId,
}

impl Fixture {
    fn new() -> Result<Self, Error> {
        let mut scene = Scene::new(Limits::default());
        let mesh = scene.add_mesh(Mesh::cube(1.0))?;
        let material = scene.add_material(Material::default())?;
        let set = scene.add_property_set(PropertySet::new("set").with("amount", 0.0))?;
        let rig = scene.add_rig(Rig { joints: vec![Joint::new("root", None, Transform::IDENTITY)] })?;
        let cell = scene.add_cell(Cell::new(Vec3::splat(100.0), Vec3::splat(101.0)))?;
        Ok(Self {
            texture: scene.add_host_texture(),
            shader: scene.add_shader(Shader::default())?,
            property: scene.property(set, "amount")?,
            clip: scene.add_clip(rig, &create_clip())?,
            light: scene.add_light(create_light())?,
            portal: scene.add_portal(create_portal(cell))?,
            object: scene.spawn(Object::new(mesh, material).properties(set).at(Vec3::Z * -5.0))?,
            skeleton: scene.spawn(Object::skeleton(rig))?,
            scene,
            mesh,
            material,
            set,
            rig,
            cell,
        })
    }
}

fn create_clip() -> Clip {
    Clip { tracks: vec![Track::linear("root", vec![0.0], Keys::Translations(vec![Vec3::X]))], ..Clip::default() }
}

fn create_light() -> Light {
    Light::point(Vec3::ZERO, Color::WHITE, 1.0, 1.0)
}

fn create_portal(cell: CellId) -> Portal {
    Portal::new([Vec3::ZERO, Vec3::X, Vec3::Y], cell, None)
}

fn create_view(pass: Pass) -> View {
    let mut view = View::new(Camera::perspective(1.0, 1.0));
    view.passes = vec![pass];
    view
}

#[test]
fn every_kind_of_foreign_handle_is_rejected() {
    let foreign = Fixture::new().unwrap();
    let Fixture { mut scene, mesh, material, object, skeleton, .. } = Fixture::new().unwrap();
    let results = [
        scene.remove(foreign.object),
        scene.set_transform(foreign.object, Affine3::IDENTITY),
        scene.set_transforms(&[object, foreign.skeleton], &[Affine3::IDENTITY; 2]),
        scene.set_visible(foreign.object, false),
        scene.spawn(Object::default().parent(foreign.object)).map(drop),
        scene.spawn(Object::new(foreign.mesh, material)).map(drop),
        scene.spawn(Object::new(mesh, foreign.material)).map(drop),
        scene.spawn(Object::new(mesh, material).properties(foreign.set)).map(drop),
        scene.spawn(Object::skeleton(foreign.rig)).map(drop),
        scene.replace_mesh(foreign.mesh, Mesh::cube(2.0)),
        scene.replace_material(foreign.material, Material::default()),
        scene.add_material(Material::default().textured(foreign.texture)).map(drop),
        scene.add_material(Material::default().shader(foreign.shader)).map(drop),
        scene.remove_texture(foreign.texture),
        scene.remove_shader(foreign.shader),
        scene.set_property(object, foreign.property, 1.0),
        scene.add_clip(foreign.rig, &create_clip()).map(drop),
        scene.play(skeleton, Play::new(foreign.clip)),
        scene.remove_clip(foreign.clip),
        scene.replace_light(foreign.light, create_light()),
        scene.remove_light(foreign.light),
        scene.add_portal(create_portal(foreign.cell)).map(drop),
        scene.set_portal_open(foreign.portal, false),
        scene.remove_portal(foreign.portal),
        // No object has this tag, so the pass has nothing to draw.
        scene.plan([&create_view(Pass::tagged(1).material(foreign.material))]).map(drop),
        scene.plan([&create_view(Pass::listed(&NodeList::new([object, foreign.object])))]).map(drop),
    ];
    for (index, result) in results.into_iter().enumerate() {
        assert_matches!(result, Err(Error::InvalidHandle(_)), "call {index}");
    }
    let stats = scene.plan([&create_view(Pass::default())]).unwrap().stats();
    assert_eq!((stats.objects, stats.visible_objects), (2, 1));
}

#[test]
fn handle_of_dropped_scene_is_rejected_by_its_replacement() {
    let old_object = Fixture::new().unwrap().object;
    let mut scene = Fixture::new().unwrap().scene;
    assert_eq!(scene.remove(old_object), Err(Error::InvalidHandle(ResourceKind::Object)));
}

#[test]
fn node_list_skips_removed_objects_whose_slots_were_reused() {
    let Fixture { mut scene, mesh, material, object, .. } = Fixture::new().unwrap();
    let mut listed_objects = vec![object];
    for _ in 0..10 {
        let removed = scene.spawn(Object::new(mesh, material).at(Vec3::Z * -5.0)).unwrap();
        scene.remove(removed).unwrap();
        listed_objects.push(removed);
    }
    let view = create_view(Pass::listed(&NodeList::new(listed_objects)));
    assert_eq!(scene.plan([&view]).unwrap().stats().visible_objects, 1);
}

#[test]
fn subtree_edits_reach_every_descendant_and_keep_other_tags() {
    const FOLIAGE: u64 = 1;
    const SELECTED: u64 = 2;
    let Fixture { mut scene, mesh, material, .. } = Fixture::new().unwrap();
    let root = scene.spawn(Object::default().at(vec3(0.0, 0.0, -5.0))).unwrap();
    let trunk = scene.spawn(Object::new(mesh, material).parent(root)).unwrap();
    let leaves = scene.spawn(Object { tags: FOLIAGE, ..Object::new(mesh, material).parent(trunk) }).unwrap();
    assert_eq!(scene.subtree(root), Ok(vec![root, trunk, leaves]));

    let view = create_view(Pass::tagged(SELECTED));
    let count_triangles = |scene: &mut Scene| scene.plan([&view]).unwrap().stats().triangles;
    scene.add_tags(scene.subtree(root).unwrap(), SELECTED).unwrap();
    assert_eq!(count_triangles(&mut scene), 24);
    assert_eq!(scene.object(leaves).unwrap().tags, FOLIAGE | SELECTED);

    scene.remove_tags(scene.subtree(root).unwrap(), SELECTED).unwrap();
    assert_eq!(count_triangles(&mut scene), 0);
    assert_eq!(scene.object(leaves).unwrap().tags, FOLIAGE);
}
