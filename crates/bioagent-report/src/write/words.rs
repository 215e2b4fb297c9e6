//! Phrases and cells that several sections share.

use std::fmt::Display;

use bioagent_qc::{Assessment, Check, Status, Verdict};
use jiff::Timestamp;

use crate::document::{Block, Cell, Column, Table, Text, Tone};
use crate::report::Analysis;

const NAMES_SHOWN: usize = 6;
/// Fewer runs in a row are named one by one.
const SHORTEST_RANGE: usize = 4;
/// Stands in a table for a figure that is unknown or undefined.
pub const UNKNOWN: &str = "n/a";

/// `a, b and c`; past a few, the rest are counted.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    join(items.into_iter().map(|item| (item.to_string(), 1)).collect())
}

/// Each item comes with the number of things that it stands for.
fn join(mut items: Vec<(String, usize)>) -> String {
    if items.len() > NAMES_SHOWN {
        let more: usize = items.drain(NAMES_SHOWN - 1..).map(|(_, count)| count).sum();
        items.push((format!("{more} more"), more));
    }
    let names: Vec<String> = items.into_iter().map(|(name, _)| name).collect();
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

/// The judged runs among `names`, with neighbours as a range: `run03 and run57 to run64`.
pub fn runs(assessment: &Assessment, names: &[&str]) -> String {
    let streaks = assessment.runs.split(|run| !names.contains(&run.name.as_str()));
    let items = streaks.flat_map(|streak| match streak {
        [first, .., last]
            if streak.len() >= SHORTEST_RANGE
                && streak.iter().all(|run| stem(&run.name) == stem(&first.name)) =>
        {
            vec![(format!("{} to {}", first.name, last.name), streak.len())]
        }
        _ => streak.iter().map(|run| (run.name.clone(), 1)).collect(),
    });
    join(items.collect())
}

/// A range says which runs it covers only if their names differ in nothing but digits.
fn stem(name: &str) -> String {
    name.replace(|c: char| c.is_ascii_digit(), "")
}

pub fn runs_with(assessment: &Assessment, verdict: Verdict) -> Vec<&str> {
    assessment.runs.iter().filter(|run| run.verdict == verdict).map(|run| run.name.as_str()).collect()
}

pub fn plural(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// `48,213`.
pub fn thousands(count: u64) -> String {
    let digits: Vec<char> = count.to_string().chars().collect();
    digits.rchunks(3).rev().map(String::from_iter).collect::<Vec<_>>().join(",")
}

pub fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

/// Why `tool` gave nothing, as the end of a sentence.
pub fn because(analysis: &Analysis, tool: &str) -> String {
    let gap = analysis.gaps.iter().find(|gap| gap.tool == tool);
    gap.map_or_else(|| format!("{tool} failed"), |gap| format!("{tool} failed: {}", gap.reason()))
}

pub fn model_block(analysis: &Analysis, blocks: Vec<Block>) -> Option<Block> {
    let name = analysis.provenance.model.as_ref().map_or_else(String::new, |name| format!(" ({name})"));
    let label = format!("Model-written{name}");
    (!blocks.is_empty()).then_some(Block::Model { label, blocks })
}

pub fn paragraphs(prose: &str) -> Vec<Block> {
    let parts = prose.split("\n\n").map(str::trim).filter(|part| !part.is_empty());
    parts.map(|part| Block::Paragraph(part.into())).collect()
}

/// A check's value, marked by a sign as well as a colour if it is no plain pass.
pub fn value_cell(check: &Check) -> Cell {
    match (check.value_text(), check.status) {
        (None, _) => UNKNOWN.into(),
        (Some(value), _) if check.failed() => Text::toned(Tone::Bad, format!("✗ {value}")).into(),
        (Some(value), Status::UncertainPass) => Text::toned(Tone::Doubtful, format!("? {value}")).into(),
        (Some(value), _) => value.into(),
    }
}

pub fn check_table<'a>(checks: impl Iterator<Item = &'a Check> + Clone) -> Block {
    let has_intervals = checks.clone().any(|check| check.interval.is_some());
    let mut columns = vec![Column::words("Check"), Column::numbers("Value")];
    columns.extend(has_intervals.then(|| Column::numbers("95% interval")));
    columns.extend([Column::numbers("Threshold"), Column::words("Result")]);
    let row = |check: &Check| {
        let mut cells = vec![check.title().into(), value_cell(check)];
        cells.extend(has_intervals.then(|| check.interval_text().as_deref().unwrap_or(UNKNOWN).into()));
        cells.push(check.threshold_text().as_deref().unwrap_or("none").into());
        cells.push(Text::toned(check.status, check.status.label()).into());
        cells
    };
    Block::Table(Table { columns, rows: checks.map(row).collect() })
}
