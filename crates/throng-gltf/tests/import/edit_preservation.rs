//! Tests that an edit changes only the bytes of the edited values, in fixed and in random layouts.

use fastrand::Rng;
use throng::glam::{Vec3, vec3};
use throng::{Color, Merging, Value};
use throng_gltf::{Edit, SceneFile, SettingsPath};

const TARGET: SettingsPath = SettingsPath { placement_index: 0, node_name: None };
const TAG_NAMES: [&str; 4] = ["door", "a#b", "c,d", "e]"];
/// Numbers whose text differs from the one that their `f32` value is formatted as.
const NUMBER_TEXTS: [&str; 5] = ["0.123456789012", "1_000", "+2.50", "16777217", "1E-3"];

fn set_color(color: Color) -> Edit {
    Edit::Value { name: "tint".into(), value: color.into() }
}

#[test]
fn edit_changes_only_edited_elements() {
    let set_layers = |names: &[&str]| Edit::Layers(names.iter().map(|name| name.to_string()).collect());
    let remove_tag = || Edit::RemoveTag("a".into());
    for (original, edit, expected) in [
        ("scale = 0.10000000001", Edit::Scale(vec3(0.1, 2.0, 0.1)), "scale = [0.10000000001, 2, 0.10000000001]"),
        ("scale = 2", Edit::Scale(Vec3::splat(3.0)), "scale = 3"),
        ("order = 0x10", Edit::Order(16), "order = 0x10"),
        ("merging = 'on'", Edit::Merging(Merging::Off), "merging = 'off'"),
        ("values.tint = '#AA0000'", set_color(Color::srgb(0xaa00ff)), "values.tint = '#AA00FF'"),
        ("values.tint = [1.0, # r\n0, 0]", set_color(Color::WHITE), "values.tint = [1.0, # r\n1, 1]"),
        ("values.tint = [1.0, 1, 1]", set_color(Color::WHITE.with_alpha(0.5)), "values.tint = [1.0, 1, 1, 0.5]"),
        ("layers = ['b', 'a']", set_layers(&["a", "b", "c"]), "layers = ['b', 'a', \"c\"]"),
        ("layers = 'b, a'", set_layers(&["a", "b"]), "layers = 'b, a'"),
        ("layers = [\n  'a',\n  'b' # why\n]", set_layers(&["b", "c"]), "layers = [\n  'b', # why\n  \"c\"\n]"),
        ("tags = ['a', 'b', 'a']", remove_tag(), "tags = ['b']"),
        ("tags = [\n  'a', # why\n]", remove_tag(), "tags = [\n  # why\n]"),
        ("  tags = [ # one\n'a', # two\n] # three", Edit::Reset("tags"), "  # one\n  # two\n  # three"),
        ("values = { a = 1 }\norder = 1", Edit::Reset("values"), "order = 1"),
    ] {
        let mut file = SceneFile::new("hall.throng.toml", format!("[[objects]]\n{original}\n")).unwrap();
        file.edit(&TARGET, &edit).unwrap();
        assert_eq!(file.text(), format!("[[objects]]\n{expected}\n"));
    }
}

/// Generates a scene file with random whitespace and numbered comments between its tokens.
struct LayoutGenerator {
    rng: Rng,
    comment_count: usize,
}

impl LayoutGenerator {
    fn generate_comment(&mut self) -> String {
        self.comment_count += 1;
        format!("# note {}, 'x' ] }} \"\n", self.comment_count)
    }

    fn generate_gap(&mut self) -> String {
        match self.rng.u8(..5) {
            0 => format!(" {}  ", self.generate_comment()),
            1 => "\n\t".into(),
            2 => " ".into(),
            _ => String::new(),
        }
    }

    /// Joins `entries` with commas, between the two characters of `brackets`.
    fn generate_list(&mut self, brackets: &str, entries: &[String]) -> String {
        let mut text = brackets[..1].to_string();
        for (index, entry) in entries.iter().enumerate() {
            text += &format!("{}{entry}{}", self.generate_gap(), self.generate_gap());
            if index + 1 < entries.len() || self.rng.bool() {
                text.push(',');
            }
        }
        text + &self.generate_gap() + &brackets[1..]
    }

    fn generate_numbers(&mut self) -> String {
        let numbers = [(); 3].map(|()| self.rng.choice(NUMBER_TEXTS).unwrap().to_string());
        self.generate_list("[]", &numbers)
    }

    fn generate_names(&mut self) -> String {
        let names = Vec::from_iter(TAG_NAMES.iter().filter(|_| self.rng.bool()).map(|name| format!("'{name}'")));
        self.generate_list("[]", &names)
    }

    fn generate_file(&mut self) -> String {
        let mut entries = vec!["order = +1".to_string(), "visible=true".into(), "properties = 'p'".into()];
        for key in ["position", "rotation", "scale", "values.tint"] {
            entries.push(format!("{key} = {}", self.generate_numbers()));
        }
        for key in ["tags", "layers"] {
            entries.push(format!("{key} = {}", self.generate_names()));
        }
        self.rng.shuffle(&mut entries);

        let mut text = format!("version = 1\ntags = {}\n", self.generate_names());
        if self.rng.bool() {
            text += &format!("objects = [{}]\n", self.generate_list("{}", &entries));
        } else {
            text += "[[objects]]\n";
            for entry in entries {
                text += &format!("{entry} {}", self.generate_comment());
            }
        }
        if self.rng.bool() { text.replace('\n', "\r\n") } else { text }
    }
}

fn generate_edit(rng: &mut Rng) -> Edit {
    let name = rng.choice(TAG_NAMES).unwrap().to_string();
    let vector = vec3(rng.f32(), rng.f32(), rng.f32());
    let keys = ["position", "rotation", "scale", "tags", "layers", "order", "visible", "properties"];
    let edits = [
        Edit::Visible(rng.bool()),
        Edit::Order(rng.i32(..)),
        Edit::CastShadows(rng.bool()),
        Edit::ReceiveShadows(rng.bool()),
        Edit::Merging(Merging::Off),
        Edit::AddTag(name.clone()),
        Edit::RemoveTag(name.clone()),
        Edit::Layers(TAG_NAMES.into_iter().filter(|_| rng.bool()).map(String::from).collect()),
        Edit::Properties("other".into()),
        set_color(Color::from(vector).with_alpha(0.5)),
        Edit::Value { name: "tint".into(), value: Value::Vec2(vector.truncate()) },
        Edit::Value { name: "tint".into(), value: Value::Float(vector.x) },
        Edit::Position(vector),
        Edit::Rotation(vector),
        Edit::Scale(vector),
        Edit::Reset(rng.choice(keys).unwrap()),
        Edit::ResetValue("tint".into()),
        Edit::DeclareTag(name.clone()),
        Edit::DeclareLayer(name),
    ];
    rng.choice(edits).unwrap()
}

fn list_comments(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| Some(&line[line.find("# note")?..])).collect()
}

#[test]
fn random_edits_keep_comments_and_line_endings() {
    for seed in 0..500 {
        let original = LayoutGenerator { rng: Rng::with_seed(seed), comment_count: 0 }.generate_file();
        let mut file = SceneFile::new("hall.throng.toml", &original).unwrap();
        let mut rng = Rng::with_seed(!seed);
        for _ in 0..12 {
            let edit = generate_edit(&mut rng);
            let context = format!("seed {seed}: {edit:?} in\n{}", file.text());
            let mut expected_tags = file.tags(&TARGET);
            file.edit(&TARGET, &edit).expect(&context);
            let text = file.text().to_string();

            assert_eq!(list_comments(&text), list_comments(&original), "{context}");
            let expected_crlf_count = if original.contains('\r') { text.matches('\n').count() } else { 0 };
            assert_eq!(text.matches("\r\n").count(), expected_crlf_count, "{context}");

            match &edit {
                Edit::AddTag(name) if !expected_tags.contains(name) => expected_tags.push(name.clone()),
                Edit::RemoveTag(name) => expected_tags.retain(|tag| tag != name),
                Edit::Reset("tags") => expected_tags.clear(),
                Edit::Reset(key) => assert!(!file.has_key(&TARGET, &[key]), "{context}"),
                Edit::Position(position) => assert_eq!(file.placement_transform(0).position, *position, "{context}"),
                _ => {}
            }
            assert_eq!(file.tags(&TARGET), expected_tags, "{context}");

            file.edit(&TARGET, &edit).unwrap();
            assert_eq!(file.text(), text, "the edit is not idempotent; {context}");
        }
    }
}

#[test]
fn editing_one_component_replaces_only_its_number() {
    for seed in 0..500 {
        let original = LayoutGenerator { rng: Rng::with_seed(seed), comment_count: 0 }.generate_file();
        let mut file = SceneFile::new("hall.throng.toml", &original).unwrap();
        let mut transform = file.placement_transform(0);
        let (vector, to_edit): (_, fn(Vec3) -> Edit) = match seed / 3 % 3 {
            0 => (&mut transform.position, Edit::Position),
            1 => (&mut transform.rotation_degrees, Edit::Rotation),
            _ => (&mut transform.scale, Edit::Scale),
        };
        vector[seed as usize % 3] = -7.25;
        file.edit(&TARGET, &to_edit(*vector)).unwrap();

        assert_eq!(file.placement_transform(0), transform, "seed {seed}");
        let is_restorable = NUMBER_TEXTS.iter().any(|number| file.text().replace("-7.25", number) == original);
        assert!(is_restorable, "seed {seed}:\n{original}\n{}", file.text());
    }
}
