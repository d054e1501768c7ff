//! Tests the shaders, node lists, lights, shadows and initial clips of scene files.

use crate::builder::{GltfBuilder, assert_message_contains};
use throng::glam::{Affine3, vec3};
use throng::{Color, Limits, PropertyError, PropertyType, Scene, Shader, Shadows, Source, View};
use throng_gltf::{Error, ErrorKind, Loaded, Model, Options};

/// Options with a mock compiler, which treats a shader's source as the name of its only input, a `vec4`.
const OPTIONS: Options = Options {
    variant: None,
    unlit: false,
    fold: true,
    character_shadows: false,
    compile: Some(|name, text| match text {
        "" => Err(format!("{name}:1:1: the source is empty").into()),
        _ => Ok(Shader { source: text.into(), inputs: vec![(text.into(), PropertyType::Vec4)], ..Shader::default() }),
    }),
};

fn load_scene_file(text: &str, options: &Options) -> Result<(Scene, Loaded), Error> {
    let text = format!("version = 1\nmodels.man.file = 'man.glb'\n{text}");
    let model = Model::from_bytes("a.throng.toml", text.as_bytes(), |path| match path.to_str() {
        Some("man.glb") => Ok(GltfBuilder::character().to_glb()),
        Some("tint.wgsl") => Ok(b"tint".into()),
        Some("empty.wgsl") => Ok(Vec::new()),
        _ => Err(std::io::ErrorKind::NotFound.into()),
    })?;
    let mut scene = Scene::new(Limits::default());
    model.load(&mut scene, options).map(|loaded| (scene, loaded))
}

#[test]
fn materials_share_shader_with_separate_values() {
    let text = "
        materials.a = { shader = 'tint.wgsl', bounds_margin = 2, values.tint = '#ff0000', decal = true }
        materials.b = { shader = 'tint.wgsl', bounds_margin = 2, values.tint = [0, 1, 0, 1], decal = true }
        objects = [{ model = 'man', material = 'a' }, { model = 'man', material = 'b' }]";
    let (mut scene, loaded) = load_scene_file(text, &OPTIONS).unwrap();
    let instance = loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap();
    let material = |id| scene.material(scene.object(id).unwrap().shape.parts().next().unwrap().material).unwrap();
    let [first, second] = Vec::from_iter(instance.find_all("sleeve").map(material))[..] else {
        panic!("expected two sleeve objects")
    };
    assert!(first.shader == second.shader && first.state.decal);
    assert_eq!(scene.shader(first.shader.unwrap()).unwrap().bounds_margin, 2.0);
    assert_eq!(
        [first.values[0].1, second.values[0].1],
        [Color::srgb(0xff0000).into(), throng::glam::vec4(0.0, 1.0, 0.0, 1.0).into()]
    );
    assert_message_contains(
        load_scene_file(text, &Options::default()).map(drop).unwrap_err(),
        &[":4", "Options::compile"],
    );
}

#[test]
fn each_placement_has_separate_skeleton_and_clip() {
    let text = "objects = [
        { model = 'man' },
        { model = 'man', position = [0, 0, 5], clip = { name = 'raise', time = 1, speed = 2, loop = false } },
        { model = 'man', clip = 0 }]";
    let (mut scene, loaded) = load_scene_file(text, &OPTIONS).unwrap();
    let instance = loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap();
    let get_playback = |id| scene.playing(id, 0).unwrap().map(|play| (play.time, play.speed, play.looped));
    assert_eq!(
        Vec::from_iter(instance.skeletons().map(get_playback)),
        [None, Some((1.0, 2.0, false)), Some((0.0, 1.0, true))]
    );

    let sword = scene.world_transform(instance.find_all("sword").nth(1).unwrap()).unwrap();
    assert!(sword.translation.abs_diff_eq(vec3(10.0, 5.0, 5.0), 1e-3), "{sword}");
}

#[test]
fn lights_and_shadows_load_and_library_clear_removes_lights() {
    let text = "shadows = { size = 512 }\nlights = [{ position = [0, 1, 0] }, { position = [0, 2, 0], spot = {} }]";
    let (mut scene, mut loaded) = load_scene_file(text, &OPTIONS).unwrap();
    assert_eq!(loaded.lights.len(), 2);
    assert_eq!(loaded.shadows, Some(Shadows { cascades: 3, size: 512, distance: 100.0 }));

    scene.remove_light(loaded.lights[0]).unwrap();
    loaded.library.clear(&mut scene).unwrap();
    assert!(scene.remove_light(loaded.lights[1]).is_err());
}

#[test]
fn invalid_render_settings_report_line() {
    for (text, fragments) in [
        ("materials.a.shader = 'none.wgsl'", "none.wgsl"),
        ("materials.a.shader = 'empty.wgsl'", "empty.wgsl:1:1: the source is empty"),
        ("materials.a = { shader = 'tint.wgsl', values.tnit = 1 }", "the nearest is \"tint\""),
        ("materials.a = { shader = 'tint.wgsl', values.tint = 1 }", "an array of 4"),
        ("materials.a.bounds_margin = 1", "requires the key \"shader\""),
        ("objects = [{ model = 'man', clip = 'rise' }]", "the clips are 0 \"raise\""),
        ("objects = [{ clip = 0 }]", "no clip 0"),
        ("objects = [{ model = 'man', clip = -1 }]", "a clip's name or index"),
        ("lights = [{ color = '#ffffff' }]", "\"position\" is missing"),
        ("lights = [{ position = [0, 0, 0], spot.inner_angle = 50 }]", "0 to 45"),
        ("shadows.cascades = 5", "1 to 4"),
        ("node_lists.a = ['sowrd']\nobjects = [{ model = 'man' }]", "the nearest is \"sword\""),
        ("passes = [{ list = 'hero' }]\nnode_lists.heroes = []", "the nearest is \"heroes\""),
        (
            "passes = [{ list = 'a', exclude = [] }]\nnode_lists.a = []",
            "\"list\" and \"exclude\" are mutually exclusive",
        ),
    ] {
        assert_message_contains(
            load_scene_file(text, &OPTIONS).map(drop).unwrap_err(),
            &["a.throng.toml:3", fragments],
        );
    }
}

#[test]
fn missing_or_mistyped_shader_input_reports_line() {
    let load_with_declarations = |line: &str| {
        let declarations = "
            tags = ['odd']
            node_lists.swords = 'sword'
            property_sets.matching.tint = { type = 'color', default = '#ffffff' }
            property_sets.mistyped.tint = { type = 'float', default = 1 }
            materials.without_value.shader = 'tint.wgsl'
            materials.with_value = { shader = 'tint.wgsl', values.tint = '#ffffff' }";
        load_scene_file(&format!("{line}{declarations}"), &OPTIONS)
    };
    for (line, fragments, is_type_mismatch) in [
        ("objects = [{ model = 'man', material = 'without_value' }]", "objects[0].material, for \"", false),
        (
            "objects = [{ model = 'man', material = 'with_value', properties = 'mistyped' }]",
            "objects[0].material",
            true,
        ),
        (
            "objects = [{ name = 'a', material = 'with_value' }, { parent = 'a', model = 'man', properties = 'mistyped' }]",
            "objects[1].properties",
            true,
        ),
        ("passes = [{ material = 'without_value' }]\nobjects = [{ model = 'man' }]", "passes[0].material", false),
        (
            "passes = [{ material = 'with_value', list = 'swords' }]\nobjects = [{ model = 'man', properties = 'mistyped' }]",
            "passes[0].material, for \"sword\"",
            true,
        ),
    ] {
        let error = load_with_declarations(line).map(drop).unwrap_err();
        let ErrorKind::Property(cause) = &*error.kind else { panic!("{error}") };
        assert_eq!(matches!(cause, PropertyError::ShaderType { .. }), is_type_mismatch, "{error}");
        assert_message_contains(error, &["a.throng.toml:3: ", fragments, "\"tint\""]);
    }

    // In these files, every object that a shader draws provides its input.
    for line in [
        "objects = [{ name = 'a', material = 'without_value' }, { parent = 'a', model = 'man', properties = 'matching' }]",
        "passes = [{ material = 'without_value', include = 'odd' }]\nobjects = [{ model = 'man' }]",
        "passes = [{ material = 'without_value', surfaces = 'transparent' }]\nobjects = [{ model = 'man' }]",
    ] {
        let (mut scene, loaded) = load_with_declarations(line).unwrap();
        let mut view = create_unculled_view();
        view.passes = loaded.passes.over(&[loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap()]);
        assert!(scene.plan([&view]).is_ok(), "{line}");
    }
}

fn create_unculled_view() -> View {
    let mut view = View::new(throng::Camera::perspective(1.0, 1.0));
    view.culling = throng::Culling::Off;
    view
}

#[test]
fn node_list_is_shared_and_includes_descendants_of_all_instances() {
    let text = "
        objects = [{ name = 'hero', model = 'man' }, { model = 'man' }, { parent = 'hero', model = 'man' }]
        node_lists = { heroes = ['hero'], swords = 'sword' }
        passes = [{}, { list = 'heroes', depth_only = true }, { list = 'swords' }, { list = 'heroes' }]";
    let (mut scene, loaded) = load_scene_file(text, &OPTIONS).unwrap();
    let instances = [(); 2].map(|()| loaded.prefab.spawn(&mut scene, Affine3::IDENTITY).unwrap());
    let mut view = create_unculled_view();
    view.passes = loaded.passes.over(&instances);
    let [Source::List(first), Source::List(second)] = [1, 3].map(|pass_index| &view.passes[pass_index].source) else {
        panic!("expected node lists")
    };
    assert!(std::ptr::eq(first.objects(), second.objects()));

    let plan = scene.plan([&view]).unwrap();
    let [all, depth, swords, heroes] = [0, 1, 2, 3].map(|pass| {
        let instances = plan.draws(&view, pass).unwrap().iter().flat_map(|draw| plan.instances(&view, draw).unwrap());
        std::collections::BTreeSet::from_iter(instances.map(|instance| instance.object))
    });
    assert_eq!(swords, instances.iter().flat_map(|instance| instance.find_all("sword")).collect());
    assert_eq!(swords.len(), 6);
    assert_eq!(3 * heroes.len(), 2 * all.len());
    assert_eq!(&depth, &heroes);
    assert_eq!(Vec::from_iter(instances[1].find_all("sword").map(|id| heroes.contains(&id))), [true, false, true]);
}
