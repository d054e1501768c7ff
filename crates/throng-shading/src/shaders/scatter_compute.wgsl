// Writes changed texels into a table's storage buffer, with one invocation for each texel.

struct TexelUpdates {
    count: u32,
    // Each record is the index of a table texel, followed by the four words of its new value.
    records: array<array<u32, 5>>,
}

@group(0) @binding(0) var<storage> updates: TexelUpdates;
@group(1) @binding(0) var<storage, read_write> table: array<vec4u>;

@compute @workgroup_size(64)
fn scatter_texels(@builtin(global_invocation_id) invocation_id: vec3u) {
    if invocation_id.x < updates.count {
        let record = updates.records[invocation_id.x];
        table[record[0]] = vec4u(record[1], record[2], record[3], record[4]);
    }
}
