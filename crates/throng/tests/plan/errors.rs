//! Tests that invalid input returns an error that names the cause, and leaves the scene unchanged.

use crate::fixture::{Fixture, RecordedDraw, SceneEdit, VIEW_CENTER, assert_error_contains};
use crate::mock_backend::Subresource;
use rustc_hash::FxHashMap;
use std::assert_matches;
use throng::backend::PageId;
use throng::glam::{Affine3, DVec3, Mat4, Quat, Vec3};
use throng::*;

/// The observable state that a rejected edit must not change.
#[derive(Debug, PartialEq)]
struct SceneSnapshot {
    draws: Vec<RecordedDraw>,
    objects: Vec<Object>,
    mesh: Mesh,
    material: Material,
    shader: Shader,
    environment: Environment,
    images: FxHashMap<Subresource, Vec<u8>>,
}

impl SceneSnapshot {
    /// Executes a frame, and copies the fixture's state and that of `shader`.
    fn capture(fixture: &mut Fixture, shader: ShaderId) -> Self {
        let draws = fixture.execute_frame();
        let scene = &fixture.scene;
        Self {
            draws,
            objects: scene.objects().map(|id| scene.object(id).unwrap()).collect(),
            mesh: scene.mesh(fixture.cube).unwrap().clone(),
            material: scene.material(fixture.material).unwrap().clone(),
            shader: scene.shader(shader).unwrap().clone(),
            environment: scene.environment(),
            images: fixture.backend.images.clone(),
        }
    }
}

/// Returns a shader that reads the float property `input_name`.
fn create_shader(input_name: &str) -> Shader {
    Shader { inputs: vec![(input_name.into(), PropertyType::Float)], ..Shader::default() }
}

fn create_cube_with_indices(indices: &[u32]) -> Mesh {
    Mesh { indices: indices.into(), ..Mesh::cube(2.0) }
}

fn create_position_update(positions: &[Vec3]) -> Vertices {
    Vertices { positions: positions.into(), ..Vertices::default() }
}

#[test]
fn rejected_edit_leaves_scene_unchanged() {
    let mut fixture = Fixture::new();
    let cube = fixture.cube;
    let material = fixture.material;
    let object = fixture.describe_cube(VIEW_CENTER);
    let scene = &mut fixture.scene;

    let set = scene.add_property_set(PropertySet::new("set").with("sway", 1.0)).unwrap();
    let sway = scene.property::<f32>(set, "sway").unwrap();
    let shader = scene.add_shader(create_shader("sway")).unwrap();
    let image = Texture::new(2, 2, ColorSpace::Srgb, vec![0; 16]);
    let texture = scene.add_texture(image.clone()).unwrap();
    let host_texture = scene.add_host_texture();
    let custom_material = scene.add_material(Material::default().shader(shader).textured(texture)).unwrap();

    // Only `parent` has the property that the shader reads.
    let parent = scene.spawn(Object::new(cube, custom_material).at(VIEW_CENTER).properties(set)).unwrap();
    let child = scene.spawn(object.clone().parent(parent)).unwrap();
    let removed = scene.spawn(object.clone()).unwrap();
    scene.remove(removed).unwrap();

    let nan_transform = Affine3::from_translation(Vec3::NAN);
    let shape = Shape::new(cube, material);
    let pixel = Region { width: 1, height: 1, ..Region::default() };

    // In a call with several items, the invalid one is last, so that a partial edit would show in the snapshot.
    let cases: &[(&str, SceneEdit)] = &[
        ("invalid object handle", &|scene| scene.remove([parent, removed])),
        ("invalid object handle", &|scene| scene.set_visible([parent, removed], false)),
        ("invalid object handle", &|scene| scene.set_layers([parent, removed], 0)),
        ("invalid object handle", &|scene| scene.set_transforms(&[parent, removed], &[Affine3::IDENTITY; 2])),
        ("invalid object handle", &|scene| scene.set_parent(child, Some(removed))),
        ("invalid object handle", &|scene| scene.spawn(object.clone().parent(removed)).map(drop)),
        ("invalid object handle", &|scene| scene.set_properties(&[parent, removed], sway, &[5.0; 2])),
        ("invalid mesh handle", &|scene| scene.set_mesh([parent, child], 0, MeshId::default())),
        ("invalid material handle", &|scene| scene.set_material([parent, child], 0, MaterialId::default())),
        ("invalid texture handle", &|scene| {
            scene.replace_material(material, Material::default().textured(TextureId::default()))
        }),
        ("invalid shader handle", &|scene| {
            scene.replace_material(material, Material::default().shader(ShaderId::default()))
        }),
        ("invalid property set handle", &|scene| scene.set_property_set(child, Some(PropertySetId::default()))),
        ("invalid light handle", &|scene| scene.remove_light(LightId::default())),
        ("transform 0", &|scene| scene.set_transform(parent, Affine3::from_scale(Vec3::splat(-1e19)))),
        ("transform 1", &|scene| scene.set_transforms(&[parent, child], &[Affine3::IDENTITY, nan_transform])),
        ("transform 1", &|scene| {
            scene.spawn_many([object.clone().parent(child), object.clone().transform(nan_transform)]).map(drop)
        }),
        ("has 1 values; expected 2", &|scene| scene.set_transforms(&[parent, child], &[Affine3::IDENTITY])),
        ("part index 1 is out of range", &|scene| scene.set_mesh(parent, 1, cube)),
        ("own ancestor", &|scene| scene.set_parent(parent, Some(child))),
        ("own ancestor", &|scene| scene.set_parent(parent, Some(parent))),
        ("cannot remove the mesh", &|scene| scene.remove_mesh(cube)),
        ("cannot remove the material", &|scene| scene.remove_material(material)),
        ("cannot remove the texture", &|scene| scene.remove_texture(texture)),
        ("cannot remove the shader", &|scene| scene.remove_shader(shader)),
        ("cannot remove the property set", &|scene| scene.remove_property_set(set)),
        ("index 2 is 24", &|scene| scene.replace_mesh(cube, create_cube_with_indices(&[0, 1, 24]))),
        ("2 indices", &|scene| scene.replace_mesh(cube, create_cube_with_indices(&[0, 1]))),
        ("vertex 0 has inf in its positions", &|scene| scene.replace_mesh(cube, Mesh::cube(f32::INFINITY))),
        ("vertex 1 has NaN", &|scene| scene.update_vertices(cube, 0, &create_position_update(&[Vec3::X, Vec3::NAN]))),
        ("end at vertex 25; expected at most 24", &|scene| {
            scene.update_vertices(cube, 23, &create_position_update(&[Vec3::X; 2]))
        }),
        ("end at vertex 18446744073709551615", &|scene| {
            scene.update_vertices(cube, usize::MAX, &create_position_update(&[Vec3::X]))
        }),
        ("is 0x2", &|scene| scene.add_texture(Texture { width: 0, ..image.clone() }).map(drop)),
        ("257 layers", &|scene| scene.add_texture(Texture { layers: 257, ..image.clone() }).map(drop)),
        ("3 bytes", &|scene| scene.update_texture(texture, pixel, &[1; 3])),
        ("outside the texture", &|scene| scene.update_texture(texture, Region { x: u32::MAX, ..pixel }, &[1; 4])),
        ("cannot update an external texture", &|scene| scene.update_texture(host_texture, pixel, &[1; 4])),
        ("roughness", &|scene| {
            scene.replace_material(material, Material { roughness: f32::NAN, ..Material::default() })
        }),
        ("bounds_margin", &|scene| scene.replace_shader(shader, Shader::default().bounds_margin(-1.0))),
        ("reads \"bend\"", &|scene| scene.replace_shader(shader, create_shader("bend"))),
        ("reads \"sway\"", &|scene| scene.set_material([parent, child], 0, custom_material)),
        ("reads \"sway\"", &|scene| scene.set_property_set(parent, None)),
        ("reads \"sway\"", &|scene| scene.replace_material(material, Material::default().shader(shader))),
        ("no property \"bend\"", &|scene| scene.spawn(object.clone().properties(set).value("bend", 1.0)).map(drop)),
        ("no property set", &|scene| scene.set_value(child, "sway", 2.0)),
        ("float, not int", &|scene| scene.set_value(parent, "sway", 2)),
        ("float, not vec3", &|scene| scene.property::<Vec3>(set, "sway").map(drop)),
        ("\"sway\" is NaN", &|scene| scene.set_properties(&[parent, parent], sway, &[2.0, f32::NAN])),
        ("does not have property set", &|scene| scene.set_properties(&[parent, child], sway, &[2.0; 2])),
        ("range", &|scene| scene.add_light(Light::point(VIEW_CENTER, Color::WHITE, 1.0, 0.0)).map(drop)),
        ("exposure", &|scene| scene.set_environment(Environment { exposure: -1.0, ..Environment::default() })),
        ("`seconds` is NaN; expected a finite value", &|scene| scene.set_time(f32::NAN)),
        ("has 17 levels; expected 1..=16", &|_| {
            Shape::lods((0..17).map(|level| (shape.clone(), 20.0 - level as f32))).map(drop)
        }),
        ("level 1 has screen height", &|_| Shape::lods([(shape.clone(), 0.1), (shape.clone(), 0.1)]).map(drop)),
        ("itself a LOD group", &|_| Shape::lods([(Shape::lods([(shape.clone(), 0.0)])?, 0.0)]).map(drop)),
    ];
    let expected_snapshot = SceneSnapshot::capture(&mut fixture, shader);
    for (expected_message, apply_edit) in cases {
        assert_error_contains(apply_edit(&mut fixture.scene), expected_message);
        assert_eq!(SceneSnapshot::capture(&mut fixture, shader), expected_snapshot, "{expected_message}");
    }

    // These removals would fail if a rejected call had leaked a reference to an asset.
    let scene = &mut fixture.scene;
    scene.remove(parent).unwrap();
    scene.remove_mesh(cube).unwrap();
    scene.remove_material(material).unwrap();
    scene.remove_material(custom_material).unwrap();
    scene.remove_texture(texture).unwrap();
    scene.remove_shader(shader).unwrap();
    scene.remove_property_set(set).unwrap();
}

#[test]
fn rejected_view_does_not_lose_pending_changes() {
    let mut fixture = Fixture::new();
    let id = fixture.spawn_cube(VIEW_CENTER);
    // A clone has its own id, and this one is never planned.
    let valid_view = fixture.view.clone();

    type ViewEdit = fn(&mut View);
    let cases: [(&str, ViewEdit); 10] = [
        ("camera.position", |view| view.camera.position = DVec3::NAN),
        ("camera.rotation", |view| view.camera.rotation = Quat::from_array([0.0; 4])),
        ("camera.projection", |view| view.camera.projection = Mat4::ZERO),
        ("camera.projection", |view| view.camera = Camera::perspective(1.0, f32::NAN)),
        ("lod.bias", |view| view.lod.bias = f32::NAN),
        ("`View::lod.hysteresis` is 1; expected a value >= 0 and < 1", |view| view.lod.hysteresis = 1.0),
        ("shadows.cascades", |view| view.shadows = Some(Shadows { cascades: 5, ..Shadows::default() })),
        ("`View::shadows.size` is 4096; expected 64..=2048", |view| {
            view.shadows = Some(Shadows { size: 4096, ..Shadows::default() })
        }),
        ("shadows.distance", |view| view.shadows = Some(Shadows { distance: 0.0, ..Shadows::default() })),
        ("invalid material handle", |view| view.passes.push(Pass::default().material(MaterialId::default()))),
    ];
    for (case_index, (expected_message, invalidate_view)) in cases.into_iter().enumerate() {
        let transform = Affine3::from_translation(VIEW_CENTER * (case_index + 1) as f32);
        fixture.scene.set_transform(id, transform).unwrap();
        invalidate_view(&mut fixture.view);
        assert_error_contains(fixture.scene.plan([&fixture.view]).map(drop), expected_message);

        // The view is restored field by field, so that it keeps its id.
        fixture.view.camera = valid_view.camera;
        fixture.view.lod = valid_view.lod;
        fixture.view.shadows = None;
        fixture.view.passes = valid_view.passes.clone();
        assert_eq!(fixture.collect_visible_objects(), [id]);
        assert_eq!(fixture.backend.read_transform(PageId::default(), 0), transform);
    }

    let plan = fixture.scene.plan([&fixture.view]).unwrap();
    assert_eq!(plan.draws(&valid_view, 0), Err(Error::ViewNotPlanned));
    assert_eq!(plan.draws(&fixture.view, 1), Err(Error::PassOutOfRange { pass_index: 1, pass_count: 1 }));
}

#[test]
fn exceeding_device_limits_returns_errors() {
    // A page of three texels holds one object, and a scene has at most 4096 pages.
    let mut scene = Scene::new(Limits { page_texels: 3, max_buffer_bytes: 4 << 20, ..Limits::default() });
    assert_matches!(scene.add_mesh(Mesh::sphere(1.0, 700)), Err(Error::Mesh(MeshError::TooLarge { .. })));
    assert_matches!(scene.spawn_many(vec![Object::default(); 5000]), Err(Error::CapacityExceeded { .. }));
    assert_eq!(scene.objects().len(), 0);
    scene.spawn_many(vec![Object::default(); 4096]).unwrap();
}
