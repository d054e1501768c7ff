//! Tests the layout, validation and upload of per-object properties.

use crate::fixture::{Fixture, TEXEL_BYTES, VIEW_CENTER, assert_error_contains};
use throng::backend::{InstanceId, RowLayout};
use throng::glam::{Mat4, Vec2, Vec3, Vec4};
use throng::*;

const WORDS_PER_TEXEL: usize = 4;

/// Returns a value of a random type, whose words differ from those for any other `property_index`.
fn generate_value(rng: &mut fastrand::Rng, property_index: usize) -> Value {
    let scalar = property_index as f32 + 1.0;
    let vector = Vec4::new(scalar, scalar + 0.1, scalar + 0.2, scalar + 0.3);
    let candidates: [Value; 7] = [
        scalar.into(),
        (-1 - property_index as i32).into(),
        Vec2::splat(scalar).into(),
        vector.truncate().into(),
        vector.into(),
        Color::from(vector).into(),
        Mat4::from_diagonal(vector).into(),
    ];
    candidates[rng.usize(..candidates.len())]
}

#[test]
fn packed_fields_never_overlap_or_straddle_texels() {
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..500 {
        let property_count = rng.usize(..9);
        let properties: Vec<_> =
            (0..property_count).map(|index| (format!("p{index}"), generate_value(&mut rng, index))).collect();

        let (layout, row_words) = RowLayout::pack(&properties).unwrap();
        assert_eq!(row_words.len(), layout.stride as usize);
        // Rows of one or two words share a texel. Longer rows consist of whole texels.
        assert!(row_words.len() <= 2 || row_words.len().is_multiple_of(WORDS_PER_TEXEL));

        for ((name, value), field) in properties.iter().zip(&layout.fields) {
            let offset = field.offset as usize;
            let words = value.words();
            assert_eq!(&field.name, name);
            assert_eq!(&row_words[offset..][..words.len()], words);
            assert!(offset % WORDS_PER_TEXEL + words.len().min(WORDS_PER_TEXEL) <= WORDS_PER_TEXEL);
        }
    }
}

#[test]
fn invalid_property_set_error_names_its_cause() {
    let mut scene = Fixture::new().scene;
    let create_set = || PropertySet::new("set");
    // 64 matrices are 1024 words, which is the limit.
    let largest_set = (0..64).fold(create_set(), |set, index| set.with(index.to_string(), Mat4::IDENTITY));

    let cases = [
        (create_set().with("duplicate", 1).with("duplicate", 1.0), "\"duplicate\" is declared twice"),
        (create_set().with("metallic", 1), "\"metallic\" is of type float, not int"),
        (create_set().with("invalid", Vec3::NAN), "\"invalid\" is NaN"),
        (largest_set.clone().with("extra", 1), "1025 words"),
    ];
    for (set, expected_message) in cases {
        assert_error_contains(scene.add_property_set(set), expected_message);
    }
    scene.add_property_set(largest_set).unwrap();
}

#[test]
fn per_instance_colors_share_one_draw_and_write_uploads_one_texel() {
    let mut fixture = Fixture::new();
    let set = fixture.scene.add_property_set(PropertySet::new("tinted").with("base_color", Color::WHITE)).unwrap();
    let cube = fixture.describe_cube(VIEW_CENTER).properties(set);
    // The red channel of each color is the object's index in `ids`.
    let objects = (0..100_000).map(|index| cube.clone().value("base_color", Color::linear(index as f32, 0.0, 0.0)));
    let ids = fixture.scene.spawn_many(objects).unwrap();

    let recorded = fixture.execute_single_draw();
    assert_eq!(recorded.instances.len(), ids.len());
    let reader = fixture.backend.page_reader(recorded.draw.page, WORDS_PER_TEXEL as u32);
    for instance in &recorded.instances {
        let red = f32::from_bits(reader.property_words(InstanceId(instance.id).row(), 0)[0]);
        assert_eq!(ids[red as usize], instance.object);
    }

    fixture.scene.set_value(ids[777], "base_color", Vec4::ONE).unwrap();
    assert_eq!(fixture.plan_frame().stats().instance_bytes, TEXEL_BYTES);
}

#[test]
fn page_of_removed_property_set_is_reused() {
    let mut fixture = Fixture::new();
    for iteration in 0..5000_i32 {
        // The set has one to five integers, so the layout of the reused page changes each time.
        let last_offset = iteration as usize % 5;
        let set = (0..=last_offset).fold(PropertySet::new("set"), |set, index| set.with(index.to_string(), iteration));
        let set_id = fixture.scene.add_property_set(set).unwrap();
        let id = fixture.scene.spawn(fixture.describe_cube(VIEW_CENTER).properties(set_id)).unwrap();

        // The object is in row 0, so the stride does not matter.
        let page = fixture.execute_frame()[0].draw.page;
        assert_eq!(fixture.backend.page_reader(page, 0).property_words(0, last_offset)[0], iteration as u32);

        fixture.scene.remove(id).unwrap();
        fixture.scene.remove_property_set(set_id).unwrap();
    }
}
