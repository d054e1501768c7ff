//! Tests reflection through `inspect` and `vars`.

use crate::support::*;
use throng_glsl::{
    Batching, Form, NoIncludes, Options, Role, Stage, UnbatchableReason, UniformStatus, Warning, convert, inspect, vars,
};

/// Returns the name, type, count, stride and block membership of each array, for comparison.
fn collect_array_fields(batching: &Batching) -> Vec<(&str, &str, u32, u32, bool)> {
    batching.arrays.iter().map(|array| (&*array.name, &*array.ty, array.count, array.stride, array.in_block)).collect()
}

#[test]
fn inspect_reports_arrays_and_options() {
    let original = create_pair_with_fragment("uniform vec4 A[3]; uniform float B, C[25];", "color = A[1] * B * C[0];");
    assert_eq!(inspect(&original, &NoIncludes, &[]).unwrap(), None);
    for options in [create_uniform_options(&["A", "B"]), Options { count: 9, ..create_ubo_options(&["A", "B"]) }] {
        let batching = inspect(&convert_and_verify(&original, &options), &NoIncludes, &[]).unwrap().unwrap();
        let count = options.count;
        let in_block = options.form == Form::Ubo;
        let expected_arrays = [("BatchWorldMatrix", "mat4", 1), ("A", "vec4", 3), ("B", "float", 1)];
        assert_eq!(
            collect_array_fields(&batching),
            expected_arrays.map(|(name, ty, stride)| (name, ty, count, stride, in_block))
        );
        assert_eq!((batching.form, batching.count, batching.options), (options.form, count, Some(options)));
    }
}

#[test]
fn manually_batched_pair_is_detected_and_unchanged() {
    let globals = "#define N 10\nin int BatchId; uniform mat4 BatchWorldMatrix[N]; uniform float Size[2 * 4];";
    let adapted =
        create_pair_with_vertex(globals, "int id = BatchId; gl_Position = BatchWorldMatrix[id] * p * Size[id];");
    let batching = inspect(&adapted, &NoIncludes, &[]).unwrap().unwrap();
    assert_eq!(
        collect_array_fields(&batching),
        [("BatchWorldMatrix", "mat4", 10, 1, false), ("Size", "float", 8, 1, false)]
    );
    assert_eq!((batching.count, batching.options), (8, None));
    let conversion = convert(&adapted, &NoIncludes, &create_uniform_options(&[])).unwrap();
    assert_eq!((conversion.pair, conversion.warnings), (adapted, vec![Warning::ManuallyBatched]));
}

#[test]
fn vars_reports_status_of_each_uniform() {
    let original = create_pair_with_fragment(
        "uniform sampler2D S; uniform vec3 A[2]; uniform float B, kzTime;",
        "color = vec4(B);",
    );
    let list_uniforms = |pair| vars(pair, &NoIncludes, &Options::default()).unwrap();
    let uniforms = list_uniforms(&original);
    let expected = [
        ("kzProjectionCameraWorldMatrix", "mat4", UniformStatus::Matrix(Role::ProjectionCameraWorld)),
        ("S", "sampler2D", UniformStatus::Unbatchable(UnbatchableReason::OpaqueType)),
        ("A", "vec3[2]", UniformStatus::Batchable),
        ("B", "float", UniformStatus::Batchable),
        ("kzTime", "float", UniformStatus::Unbatchable(UnbatchableReason::PerFrame)),
    ];
    assert_eq!(
        uniforms.iter().map(|uniform| (&*uniform.name, &*uniform.ty, uniform.status)).collect::<Vec<_>>(),
        expected
    );
    assert_eq!(uniforms[1].stages, [Stage::Fragment]);
    let batched = convert_and_verify(&original, &create_ubo_options(&["B"]));
    let batched_uniforms: Vec<_> =
        list_uniforms(&batched).into_iter().filter(|uniform| uniform.status == UniformStatus::Batched).collect();
    assert_eq!(batched_uniforms.iter().map(|uniform| &uniform.name).collect::<Vec<_>>(), ["B"]);
}
