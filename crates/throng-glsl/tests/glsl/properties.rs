//! Property tests on randomly generated shaders. The environment variable `THRONG_CASES` sets the number of cases.

use crate::generator::{UNIFORM_NAMES, USE_COMMENT, generate_options, generate_shaders};
use crate::support::*;
use fastrand::Rng;
use throng_glsl::{ErrorKind, Pair, convert, expand, inspect, revert, update, vars};

/// Returns the seed and the random number generator of each case.
fn seed_cases(default_count: u64) -> impl Iterator<Item = (u64, Rng)> {
    let count = std::env::var("THRONG_CASES").map_or(default_count, |count| count.parse().unwrap());
    (0..count).map(|seed| (seed, Rng::with_seed(seed)))
}

#[test]
fn only_uses_of_batched_uniforms_are_indexed() {
    for (seed, mut rng) in seed_cases(300) {
        let shaders = generate_shaders(&mut rng);
        let options = generate_options(&mut rng);
        let converted = convert_with_includes(&shaders.pair, &shaders, &options).pair;
        for (source, batch_id) in converted.sources().into_iter().zip(["BatchId", "vBatchID"]) {
            let text = decode_source(source);
            let count_matches = |pattern: String| text.matches(&pattern).count();
            for name in UNIFORM_NAMES {
                let indexed_count;
                let mut unindexed_use_count = count_matches(format!("{name}{USE_COMMENT}"));
                if name == "Lights" {
                    // An array is indexed inside its existing subscript, which follows the comment.
                    indexed_count = count_matches(format!("{name}{USE_COMMENT}[{batch_id} * 3 + "));
                    unindexed_use_count -= indexed_count;
                } else {
                    indexed_count = count_matches(format!("{name}[{batch_id}]"));
                    let indexed_use_count = count_matches(format!("{name}[{batch_id}]{USE_COMMENT}"));
                    assert_eq!(indexed_count, indexed_use_count, "seed {seed}, {name}:\n{text}");
                }

                let is_batched = options.vars.iter().any(|batched_name| batched_name == name);
                let incorrect_count = if is_batched { unindexed_use_count } else { indexed_count };
                assert_eq!(incorrect_count, 0, "seed {seed}, {name}:\n{text}");
            }
        }
    }
}

#[test]
fn update_equals_conversion_of_original() {
    for (seed, mut rng) in seed_cases(200) {
        let shaders = generate_shaders(&mut rng);
        let first_options = generate_options(&mut rng);
        let second_options = generate_options(&mut rng);
        let batched = convert(&shaders.pair, &shaders, &first_options).unwrap().pair;
        assert_eq!(
            update(&batched, &shaders, &second_options),
            convert(&shaders.pair, &shaders, &second_options),
            "seed {seed}"
        );
        let recorded_options = inspect(&batched, &shaders, &[]).unwrap().unwrap().options.unwrap();
        assert_eq!(update(&batched, &shaders, &recorded_options).unwrap().pair, batched, "seed {seed}");
    }
}

#[test]
fn editing_and_converting_commute() {
    let edits = [
        ("sum += ", "sum -= sum.yzwx * "),
        ("vec4(0.0);", "vec4(0.25);\n  // später\n  sum.x++;\n"),
        ("helper", "renamed_function"),
    ];
    for (seed, mut rng) in seed_cases(200) {
        let shaders = generate_shaders(&mut rng);
        let options = generate_options(&mut rng);
        if shaders.pair.sources().iter().any(|source| decode_source(source).contains("#include")) {
            continue;
        }
        let (old_text, new_text) = edits[rng.usize(..edits.len())];
        let apply_edit = |original: &Pair| {
            let [vertex, fragment] = original.sources().map(|source| decode_source(source).replace(old_text, new_text));
            create_pair(vertex, fragment)
        };
        let batched = convert(&shaders.pair, &shaders, &options).unwrap().pair;
        assert_eq!(revert(&apply_edit(&batched)).unwrap(), apply_edit(&shaders.pair), "seed {seed}");
    }
}

/// Applies one to three random truncations, deletions, insertions or duplications to `bytes`.
fn mutate_bytes(rng: &mut Rng, bytes: &mut Vec<u8>) {
    let tokens = "( ) [ ] { } ; , . = # ## \\ /* */ // \" \n \r \n#if\n \n#else\n \n#endif\n \n#define \
                  \n#include \n#version uniform struct layout main Tint Lights model BatchId vBatchID kzCameraMatrix \
                  0 99999999999999999999 é";
    let tokens: Vec<_> = tokens.split(' ').collect();
    for _ in 0..rng.u32(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = (start + rng.usize(..40)).min(bytes.len());
        let (removed_range, inserted_bytes) = match rng.u32(..8) {
            0 => (start..bytes.len(), Vec::new()),
            1 | 2 => (start..end, Vec::new()),
            3 => (start..start, vec![rng.u8(..)]),
            4 => {
                let destination = rng.usize(..=bytes.len());
                (destination..destination, bytes[start..end].to_vec())
            }
            _ => (start..start, format!(" {} ", tokens[rng.usize(..tokens.len())]).into_bytes()),
        };
        bytes.splice(removed_range, inserted_bytes);
    }
}

#[test]
fn mutated_shaders_convert_reversibly_or_fail() {
    let mut accepted_count = 0;
    let mut rejected_count = 0;
    for (seed, mut rng) in seed_cases(1500) {
        let shaders = generate_shaders(&mut rng);
        let options = generate_options(&mut rng);
        let mut mutated =
            if rng.bool() { shaders.pair.clone() } else { convert(&shaders.pair, &shaders, &options).unwrap().pair };
        let source = if rng.bool() { &mut mutated.vertex } else { &mut mutated.fragment };
        mutate_bytes(&mut rng, &mut source.bytes);
        let errors = [
            expand(source, &shaders, &[]).err(),
            vars(&mutated, &shaders, &options).err(),
            update(&mutated, &shaders, &options).err(),
        ];
        assert!(errors.iter().flatten().all(|error| !error.file.is_empty() && error.line != Some(0)), "seed {seed}");
        match convert(&mutated, &shaders, &options) {
            Ok(conversion) => {
                assert_eq!(revert(&conversion.pair), revert(&mutated), "seed {seed}");
                accepted_count += 1;
            }
            Err(error) if error.kind == ErrorKind::Irreversible => {}
            Err(_) => rejected_count += 1,
        }
    }
    assert!(accepted_count > 100 && rejected_count > 100, "{accepted_count} accepted, {rejected_count} rejected");
}
