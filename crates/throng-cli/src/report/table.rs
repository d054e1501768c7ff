//! Formats a batch report as text.

use super::names::ObjectNames;
use crate::terminal::escape_control_characters;
use std::io::{Result, Write};
use throng::{Cost, Memory, ObjectId, Report};
use throng_viewer::common::stats::{format_byte_count, format_count};

/// The maximum number of names in one list.
const MAX_NAME_COUNT: usize = 6;
/// The number of objects that are searched for distinct names. All copies of a node have the same name.
const MAX_SEARCHED_OBJECTS: usize = 100 * MAX_NAME_COUNT;
/// Names with more characters are truncated.
const MAX_NAME_LENGTH: usize = 60;

pub fn write_report(output: &mut impl Write, file_name: &str, report: &Report, names: &ObjectNames) -> Result<()> {
    let object_count = format_count(report.objects);
    let visible_count = format_count(report.visible_objects);
    writeln!(output, "{}: objects {object_count}, drawn {visible_count}\n", escape_control_characters(file_name))?;
    write_totals(output, report)?;
    write_memory(output, &report.memory)?;

    if report.costs.is_empty() {
        return writeln!(output, "\nNo change to materials or settings would save a draw.");
    }
    write_savings(output, &report.costs)?;
    for cost in &report.costs {
        write_cost_details(output, cost, names)?;
    }
    Ok(())
}

fn format_row(label: &str, value: String) -> String {
    format!("{label:24}{value:>12}")
}

fn write_totals(output: &mut impl Write, report: &Report) -> Result<()> {
    writeln!(output, "{}", format_row("Draws without batching", format_count(report.unbatched_draws)))?;

    write!(output, "{}", format_row("Draws with batching", format_count(report.draws)))?;
    if report.shadow_draws > 0 {
        write!(output, "  ({} in shadow maps)", format_count(report.shadow_draws))?;
    }
    writeln!(output)?;

    if !report.costs.is_empty() {
        writeln!(output, "{}", format_row("With every change below", format_count(report.fewest_draws)))?;
    }

    write!(output, "{}", format_row("Skin matrices", format_count(report.skin_matrices)))?;
    if report.skeletons > 0 {
        write!(output, "  (skeletons: {})", format_count(report.skeletons))?;
    }
    writeln!(output)
}

fn write_memory(output: &mut impl Write, memory: &Memory) -> Result<()> {
    writeln!(output, "{}", format_row("Memory", format_byte_count(memory.total())))?;
    for (label, byte_count) in [
        ("  meshes", memory.meshes),
        ("  textures", memory.textures),
        ("  objects", memory.objects),
        ("  poses", memory.poses),
        ("  merged copies", memory.merged),
    ] {
        if byte_count > 0 {
            writeln!(output, "{}", format_row(label, format_byte_count(byte_count)))?;
        }
    }
    Ok(())
}

/// Writes a table of the draws that each suggested change would save.
fn write_savings(output: &mut impl Write, costs: &[Cost]) -> Result<()> {
    writeln!(output, "\n{:24}{:>12}{:>18}{:>10}", "Draws saved by a change", "alone", "after the others", "objects")?;
    for cost in costs {
        let qualifier = if cost.estimated { "about " } else { "" };
        let saving = format!("{qualifier}{}", format_count(cost.draws));
        let marginal_saving = format_count(cost.draws_at_last);
        let object_count = format_count(cost.objects.len());
        writeln!(output, "  {:22}{saving:>12}{marginal_saving:>18}{object_count:>10}", cost.reason.name())?;
    }
    Ok(())
}

fn write_cost_details(output: &mut impl Write, cost: &Cost, names: &ObjectNames) -> Result<()> {
    writeln!(output, "\n{}", cost.reason.name())?;
    writeln!(output, "  Why      {}", cost.reason.cause())?;
    writeln!(output, "  Change   {}", cost.reason.advice())?;
    for (label, objects) in [("Objects", &cost.objects), ("To join", &cost.joined)] {
        if !objects.is_empty() {
            writeln!(output, "  {label}  {}", format_name_list(objects, names))?;
        }
    }
    Ok(())
}

fn format_name_list(objects: &[ObjectId], names: &ObjectNames) -> String {
    let distinct_names = names.collect_distinct_names(objects, MAX_SEARCHED_OBJECTS);
    let quoted_names: Vec<String> = distinct_names.iter().take(MAX_NAME_COUNT).map(|name| quote_name(name)).collect();

    let mut list = quoted_names.join(", ");
    if distinct_names.len() > MAX_NAME_COUNT || objects.len() > MAX_SEARCHED_OBJECTS {
        list += " and more";
    }
    list
}

/// Truncates, escapes and quotes `name`.
fn quote_name(name: &str) -> String {
    match name.char_indices().nth(MAX_NAME_LENGTH) {
        Some((end_offset, _)) => format!("\"{}...\"", name[..end_offset].escape_debug()),
        None => format!("\"{}\"", name.escape_debug()),
    }
}
