//! Fuzz tests that randomly corrupt valid files. `THRONG_FUZZ_ROUNDS` sets the number of rounds.

use crate::builder::{BYTE, GltfBuilder, SHORT, UNSIGNED_BYTE, UNSIGNED_INT, UNSIGNED_SHORT, parse_model};
use fastrand::Rng;
use serde_json::{Value, json};
use throng::glam::{Affine3, Vec3};
use throng::{Compressions, Limits, Scene};
use throng_gltf::{Error, Model, Options};

/// Calls `round`, which returns whether its file was accepted, with consecutive seeds. At least 2% of the files must
/// be accepted and at least 2% rejected, so that both paths are exercised.
fn run_rounds(mut round: impl FnMut(&mut Rng) -> bool) {
    let round_count = std::env::var("THRONG_FUZZ_ROUNDS").map_or(1500, |round_count| round_count.parse().unwrap());
    let accepted_count = (0..round_count).filter(|&seed| round(&mut Rng::with_seed(seed))).count() as u64;
    assert!(
        (round_count / 50..round_count - round_count / 50).contains(&accepted_count),
        "{accepted_count} of {round_count} were accepted"
    );
}

/// Loads, spawns and plans `model`, and returns whether that succeeded. An error must name the file and leave the
/// scene empty.
fn try_import_and_plan(model: Result<Model, Error>, rng: &mut Rng) -> bool {
    let compressions = Compressions { etc2: rng.bool(), astc: rng.bool(), bc7: rng.bool() };
    let mut scene = Scene::new(Limits { compressions, ..Limits::default() });
    let loaded = model.and_then(|model| model.load(&mut scene, &Options::default()));
    match loaded.and_then(|loaded| Ok((loaded.prefab.spawn(&mut scene, Affine3::IDENTITY)?, loaded.passes))) {
        Ok((instance, passes)) => {
            let mut view = crate::fixture::create_view();
            view.passes = passes.over(&[instance]);
            drop(scene.plan([&view]).unwrap());
            true
        }
        Err(error) => {
            assert!(!error.location.file.is_empty() && scene.bounds().is_none(), "{error}");
            false
        }
    }
}

/// Replaces one random leaf of `json`.
fn mutate_json(json: &mut Value, rng: &mut Rng) {
    let mut children: Vec<&mut Value> = match json {
        Value::Array(list) if !list.is_empty() => list.iter_mut().collect(),
        Value::Object(map) if !map.is_empty() => map.values_mut().collect(),
        _ => {
            let extreme_values =
                [json!(-1), json!(1e30), json!(u64::MAX), json!(u32::MAX), json!("MAT3"), json!(null), json!([])];
            let plausible_values = [json!(rng.u32(0..5)), json!(rng.u32(0..64)), json!(rng.u32(5120..5127))];
            *json = if rng.u8(..4) == 0 { rng.choice(extreme_values) } else { rng.choice(plausible_values) }.unwrap();
            return;
        }
    };
    let child_index = rng.usize(..children.len());
    mutate_json(children[child_index], rng);
}

/// Runs fuzz rounds that corrupt the JSON of `sample`, its buffer, or both.
pub fn fuzz_model(sample: &GltfBuilder) {
    run_rounds(|rng| {
        let mut gltf = sample.clone();
        let json_edit_count = rng.u8(..3);
        for _ in 0..json_edit_count {
            mutate_json(&mut gltf.json, rng);
        }

        let min_byte_edits = if json_edit_count == 0 { 1 } else { 0 };
        for _ in 0..rng.u8(min_byte_edits..3) {
            let byte_offset = rng.usize(..gltf.buffer.len());
            gltf.buffer[byte_offset] =
                if rng.bool() { rng.u8(..) } else { gltf.buffer[byte_offset] ^ 1 << rng.u8(..8) };
        }
        try_import_and_plan(parse_model(&gltf.to_glb()), rng)
    });
}

#[test]
fn fuzzed_model_loads_or_fails_cleanly() {
    fuzz_model(&crate::validation::build_sample());
}

#[test]
fn random_accessor_layout_matches_reference_decoder() {
    run_rounds(|rng| {
        let (component, size) =
            rng.choice([(BYTE, 1), (UNSIGNED_BYTE, 1), (SHORT, 2), (UNSIGNED_SHORT, 2), (UNSIGNED_INT, 4)]).unwrap();
        let count = rng.usize(1..8);
        let offset = rng.usize(..24);
        let stride = rng.usize(..20);
        let bytes = Vec::from_iter((0..rng.usize(1..120)).map(|_| rng.u8(..)));
        let mut gltf = GltfBuilder::triangle();
        let view = gltf.add_buffer_view(&bytes);
        gltf.json["bufferViews"][view]["byteStride"] = json!(stride);
        gltf.json["accessors"][0] = json!({"bufferView": view, "byteOffset": offset, "componentType": component, "type": "VEC3", "count": count});
        gltf.json["meshes"][0]["primitives"][0]["mode"] = json!(0);

        let read_component = |byte_offset: usize| {
            let unsigned = bytes
                .get(byte_offset..byte_offset + size)?
                .iter()
                .rev()
                .fold(0, |sum, &byte| sum << 8 | i64::from(byte));
            let is_negative = matches!(component, BYTE | SHORT) && unsigned >> (8 * size - 1) == 1;
            Some((unsigned - (i64::from(is_negative) << (8 * size))) as f32)
        };
        let effective_stride = if stride == 0 { 3 * size } else { stride };
        let read_element = |byte_offset: usize| {
            Some(Vec3::new(
                read_component(byte_offset)?,
                read_component(byte_offset + size)?,
                read_component(byte_offset + 2 * size)?,
            ))
        };
        let expected: Option<Vec<Vec3>> =
            (0..count).map(|index| read_element(offset + index * effective_stride)).collect();
        let actual = gltf.to_model().is_ok().then(|| gltf.spawn().mesh("one").vertices.positions.clone());
        assert_eq!(actual, expected.filter(|_| effective_stride >= 3 * size), "{}", gltf.json);
        actual.is_some()
    });
}

#[cfg(feature = "scene-file")]
#[test]
fn fuzzed_scene_file_loads_or_fails_cleanly() {
    const VALUES: &str = "0 -1 1 0.5 1e38 -1e38 1e-45 nan inf 9223372036854775807 true \"\" \"oak\" \"tree\" \"glow\" \"#\" \
        \"#ééé\" \"tree.glb\" \"moss.png\" \"park.throng.toml\" [] [0,0,0] [1e38,1e38,1e38] [[1]] [\"default\"] {} [{}] 1979-05-27";
    let sample = Vec::from_iter(crate::scene_file::manual_example().lines().filter(|line| !line.is_empty()));
    run_rounds(|rng| {
        let mut lines = Vec::from_iter(sample.iter().map(|line| line.to_string()));
        for _ in 0..rng.u8(1..4) {
            if rng.u8(..8) == 0 {
                lines.swap(rng.usize(..sample.len()), rng.usize(..sample.len()));
            }
            let line_index = rng.usize(..lines.len());
            let other_line = *rng.choice(&sample).unwrap();
            let line = lines[line_index].clone();
            let key = lines[line_index].split('=').next().unwrap_or_default();
            lines[line_index] = match rng.u8(..7) {
                0 => String::new(),
                1 => format!("{line}\n{other_line}"),
                2 => line.chars().take(rng.usize(..20)).collect(),
                3 => line
                    .chars()
                    .map(|character| if rng.u8(..12) == 0 { rng.char(' '..'ÿ') } else { character })
                    .collect(),
                4 => format!("{key}={}", other_line.split_once('=').unwrap_or_default().1),
                _ => format!("{key}= {}", rng.choice(Vec::from_iter(VALUES.split(' '))).unwrap()),
            };
        }
        try_import_and_plan(crate::scene_file::parse_scene_file(&lines.join("\n")), rng)
    });
}
