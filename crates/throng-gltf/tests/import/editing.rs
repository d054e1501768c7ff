//! Tests that scene file edits have the intended effect and change no other bytes.

use crate::builder::{GltfBuilder, assert_message_contains};
use crate::fixture::Fixture;
use throng::glam::{Vec3, vec3};
use throng::{Color, Merging, Value};
use throng_gltf::{Edit, Model, Options, SceneFile, SettingsPath};

const FIRST_PLACEMENT: SettingsPath = SettingsPath { placement_index: 0, node_name: None };

fn leaves_path() -> SettingsPath {
    SettingsPath { placement_index: 0, node_name: Some("Leaves \"1\"".into()) }
}

fn parse_edited_model(file: &SceneFile) -> Model {
    let mut tree = GltfBuilder::new();
    for name in ["Trunk", "Leaves \"1\""] {
        tree.add_mesh_node(name, &[(1.0, None)]);
    }
    let model = Model::from_bytes(file.path(), file.text().as_bytes(), |_| Ok(tree.to_glb()));
    model.unwrap_or_else(|error| panic!("{error} in\n{}", file.text()))
}

fn set_value(name: &str, value: Value) -> Edit {
    Edit::Value { name: name.into(), value }
}

fn apply_edits(text: &str, target: &SettingsPath, edits: &[Edit]) -> SceneFile {
    let mut file = SceneFile::new("park.throng.toml", text).unwrap();
    for edit in edits {
        file.edit(target, edit).unwrap();
    }
    file
}

#[test]
fn edits_preserve_comments_key_order_and_line_endings() {
    let original = "\u{feff}# A park\nversion = 1\ntags = [\n  \"old\", # why\n]\nmodels.tree.file = 'tree.glb'\n\n\
        [[objects]] # first\nvalues.metallic = 1 # shiny\nmodel = \"tree\"\norder=3\t# late\nvalues.roughness = 1\n\n# The end";
    let expected = "\u{feff}# A park\nversion = 1\ntags = [\n  \"old\", # why\n  \"new\",\n]\nmodels.tree.file = 'tree.glb'\n\n\
        [[objects]] # first\nvalues.metallic = 0.1 # shiny\nmodel = \"tree\"\n# late\n\
        values.base_color = \"#ff8000\"\ntags = [\"new\"]\n\n# The end";
    let edits = [
        set_value("metallic", Value::Float(0.1)),
        set_value("base_color", Color::srgb(0xff8000).into()),
        Edit::Reset("order"),
        Edit::ResetValue("roughness".into()),
        Edit::DeclareTag("new".into()),
        Edit::AddTag("new".into()),
    ];
    for newline in ["\n", "\r\n"] {
        let file = apply_edits(&original.replace('\n', newline), &FIRST_PLACEMENT, &edits);
        assert_eq!(file.text(), expected.replace('\n', newline));
        parse_edited_model(&file);
    }
    let utf16_bytes = Vec::from_iter(original.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(
        Some(SceneFile::new("park.throng.toml", utf16_bytes).unwrap().text()),
        original.strip_prefix('\u{feff}')
    );
}

#[test]
fn edits_apply_to_every_toml_table_syntax() {
    let header = "version = 1\nlayers = 'map, ui'\ntags = ['a', 'b']\n";
    let placement = "[[objects]]\nmodel = 'tree'";
    let layouts = [
        format!("[models.tree]\nfile = 't.glb'\n{placement}"),
        format!("models.tree.file = 't.glb'\n{placement}\n[objects.values]\n"),
        format!("[models.tree]\nfile = 't.glb'\n[models.tree.nodes.Trunk]\norder = 1\n{placement}\ntags = 'b'\n"),
        format!("[models.tree]\nnodes.Trunk.order = 1\nfile = 't.glb'\n{placement}\nvalues = {{}}"),
        format!("[models.tree]\nfile = 't.glb'\n[models.tree.nodes.'Leaves \"1\"'.values]\nmetallic = 0\n{placement}"),
        format!("[models]\ntree = {{ file = 't.glb', nodes = {{}} }}\n{placement}\nvalues = {{ metallic = 0 }}"),
        "models = { tree.file = 't.glb' }\nobjects = [{ model = 'tree' }]".into(),
    ];
    let tint = Color::linear(0.123, 2.0, 0.0).with_alpha(0.5);
    let edits = [
        set_value("base_color", tint.into()),
        set_value("roughness", Value::Float(1e-7)),
        Edit::Order(-4),
        Edit::AddTag("a".into()),
        Edit::AddTag("b".into()),
        Edit::RemoveTag("a".into()),
        Edit::Merging(Merging::Off),
        Edit::CastShadows(false),
        Edit::DeclareLayer("sky".into()),
        Edit::Layers(vec!["map".into(), "sky".into()]),
    ];
    for (text, target) in layouts
        .iter()
        .flat_map(|layout| [FIRST_PLACEMENT, leaves_path()].map(|target| (format!("{header}{layout}"), target)))
    {
        let file = apply_edits(&text, &target, &edits);
        let object = Fixture::new(&parse_edited_model(&file), &Options::default()).object("Leaves \"1\"");
        assert_eq!(object.order, -4, "{}", file.text());
        assert_eq!(object.tags, 0b10, "{}", file.text());
        assert_eq!(object.layers, 0b1010, "{}", file.text());
        assert_eq!(object.merging, Merging::Off, "{}", file.text());
        assert!(!object.cast_shadows, "{}", file.text());
        assert!(object.values.contains(&("base_color".into(), tint.into())));
        assert!(object.values.contains(&("roughness".into(), Value::Float(1e-7))));
        assert!(file.has_key(&target, &["values", "base_color"]) && !file.has_key(&target, &["values", "layer"]));

        let resets = [Edit::ResetValue("base_color".into()), Edit::Reset("order"), Edit::Reset("layers")];
        let model = parse_edited_model(&apply_edits(file.text(), &target, &resets));
        let object = Fixture::new(&model, &Options::default()).object("Leaves \"1\"");
        assert_eq!(object.order, 0);
        assert_eq!(object.layers, 1);
        assert_eq!(object.merging, Merging::Off);
        assert!(object.values.contains(&("base_color".into(), Color::WHITE.into())));
    }
}

#[test]
fn node_key_matches_after_unicode_normalization() {
    let text = "objects = [{ model = 'm' }]\n[models.m.nodes.'caf\u{e9}']\norder = 1\n";
    let file = apply_edits(
        text,
        &SettingsPath { placement_index: 0, node_name: Some("cafe\u{301}".into()) },
        &[Edit::Order(2)],
    );
    assert_eq!(file.text(), text.replace('1', "2"));
}

#[test]
fn from_models_deduplicates_names_and_exposes_nodes() {
    let models = [("a/my tree.glb".into(), Vec3::ZERO), ("b/my tree.glb".into(), vec3(2.5, 0.0, 0.0))];
    let mut file = SceneFile::from_models("park.throng.toml", &models).unwrap();
    file.edit(&FIRST_PLACEMENT, &Edit::Scale(vec3(-1.0, 2.0, 2.0))).unwrap();
    let transform = file.placement_transform(0);
    assert_eq!(transform.position, Vec3::ZERO);
    assert_eq!(transform.rotation_degrees, Vec3::ZERO);
    assert_eq!(transform.scale, vec3(-1.0, 2.0, 2.0));
    assert_eq!(file.placement_transform(1).position, models[1].1);
    assert_eq!(file.model_name(1).as_deref(), Some("my tree-2"));

    let model = parse_edited_model(&file);
    let nodes = Vec::from_iter(model.nodes().map(|node| (node.is_placement, node.parent_index)));
    assert_eq!(
        nodes,
        [(true, None), (false, Some(0)), (false, Some(0)), (true, None), (false, Some(3)), (false, Some(3))]
    );
    assert_eq!(Fixture::new(&model, &Options::default()).prefab.object_of(3), Some(4));

    let original = file.text().to_string();
    assert_message_contains(
        file.edit(&SettingsPath { placement_index: 2, node_name: None }, &Edit::Order(1)).unwrap_err(),
        &["objects[2]"],
    );
    assert_eq!(file.text(), original);
}
