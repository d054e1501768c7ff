//! Tests `throng bench`.

use crate::model::RED;
use crate::test_directory::{TestDirectory, count_pixels};
use serde_json::Value;

#[test]
fn json_has_one_line_per_workload_and_image_is_of_last_workload() {
    let directory = TestDirectory::new();
    let stdout = directory
        .run_expecting_success("bench churn unique --json --frames 3 --tier low --threads 2 -o last.png")
        .stdout;
    let lines: Vec<Value> = stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 2);

    for (line, (name, object_count)) in lines.iter().zip([("churn", 100_000), ("unique", 5_000)]) {
        let read_number = |key: &str| line[key].as_f64().unwrap_or_else(|| panic!("no {key} in {line}"));
        assert_eq!(line["workload"], name, "{line}");
        assert_eq!(line["tier"], "low", "{line}");
        assert_eq!(line["objects"], object_count, "{line}");
        assert_eq!(line["frames"], 3, "{line}");
        assert_eq!(line["threads"], 2, "{line}");
        assert!(read_number("cpu_ms") <= read_number("cpu_p99_ms"), "{line}");
        assert!(read_number("edit_ms").max(read_number("plan_ms")) < read_number("wall_ms"), "{line}");
        assert!(read_number("draw_calls") >= 1.0, "{line}");
        assert!(read_number("visible_objects") >= 5_000.0, "{line}");
        // A 3x4 transform alone takes 48 bytes.
        assert!(read_number("heap_bytes_per_object") > 48.0, "{line}");
        assert_eq!(line["peak_rss_mb"].is_u64(), cfg!(target_os = "linux"));
    }
    let image = directory.read_image("last.png");
    assert!(count_pixels(&image, RED) > 500);
    assert_eq!(count_pixels(&image, RED) + count_pixels(&image, [0x2b, 0x2c, 0x2f]), 256 * 144);
}

#[test]
fn table_values_align_with_header() {
    let stdout = TestDirectory::new().run_expecting_success("bench unique --frames 2 --batching off").stdout;
    let [_, header, row] = stdout.lines().collect::<Vec<_>>()[..] else { panic!("{stdout}") };
    let read_column = |title: &str| row[..header.find(title).unwrap() + title.len()].rsplit(' ').next().unwrap();
    assert_eq!(
        [read_column("draws"), read_column("in view"), read_column("frames")],
        ["5000", "5000", "2"],
        "{stdout}"
    );
}
