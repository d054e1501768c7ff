//! Formats a batch report as JSON.

use super::names::ObjectNames;
use serde_json::{Value, json};
use throng::{Cost, Report};

/// The number of objects in each list whose names are included.
const MAX_NAMED_OBJECTS: usize = 1000;

pub fn report_to_json(file_name: &str, report: &Report, names: &ObjectNames) -> Value {
    let memory = report.memory;
    let reasons: Vec<Value> = report.costs.iter().map(|cost| cost_to_json(cost, names)).collect();
    json!({
        "file": file_name,
        "objects": report.objects,
        "visible_objects": report.visible_objects,
        "unbatched_draws": report.unbatched_draws,
        "draws": report.draws,
        "shadow_draws": report.shadow_draws,
        "fewest_draws": report.fewest_draws,
        "skeletons": report.skeletons,
        "skin_matrices": report.skin_matrices,
        "memory_bytes": {
            "meshes": memory.meshes,
            "textures": memory.textures,
            "objects": memory.objects,
            "poses": memory.poses,
            "merged": memory.merged,
            "total": memory.total(),
        },
        "reasons": reasons,
    })
}

fn cost_to_json(cost: &Cost, names: &ObjectNames) -> Value {
    json!({
        "reason": cost.reason.name(),
        "draws": cost.draws,
        "draws_at_last": cost.draws_at_last,
        "estimated": cost.estimated,
        "cause": cost.reason.cause(),
        "advice": cost.reason.advice(),
        "object_count": cost.objects.len(),
        "objects": names.collect_distinct_names(&cost.objects, MAX_NAMED_OBJECTS),
        "joined": names.collect_distinct_names(&cost.joined, MAX_NAMED_OBJECTS),
    })
}
