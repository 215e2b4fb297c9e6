//! Checks as cells and tables.

use bioagent_qc::{Check, Status};

use crate::document::{Block, Cell, Column, Table};
use crate::text::Text;
use crate::tone::Tone;

/// Stands in a table for a figure that is unknown or undefined.
pub const UNKNOWN: &str = "n/a";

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
    columns.extend([Column::numbers("Threshold"), Column::results()]);
    let row = |check: &Check| {
        let mut cells = vec![check.title().into(), value_cell(check)];
        cells.extend(has_intervals.then(|| check.interval_text().as_deref().unwrap_or(UNKNOWN).into()));
        cells.push(check.threshold_text().as_deref().unwrap_or("none").into());
        cells.push(Text::toned(check.status, check.status.label()).into());
        cells
    };
    Block::Table(Table { columns, rows: checks.map(row).collect() })
}
