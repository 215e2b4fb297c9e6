//! The pipeline's alerts. They never move the verdict, and "unavailable" is never "none".

use bioagent_qc::Source;
use bioagent_qc::pipeline::Alert;
use candor_core::text::excerpt;

use super::gaps::{because, unavailable};
use super::words::{self, day, plural};
use crate::document::{Block, Column, Table};
use crate::report::Analysis;

const ALERTS_SHOWN: usize = 10;
const MESSAGE_CHARS: usize = 300;

pub fn section(analysis: &Analysis) -> Vec<Block> {
    let say = |words: &str| vec![Block::Paragraph(words.into())];
    let alerts = match &analysis.alerts {
        Source::Available(alerts) if alerts.is_empty() => {
            return say("The pipeline has no unresolved alerts.");
        }
        Source::Available(alerts) => alerts,
        Source::NotAsked => {
            return say("Not checked: alerts come from the pipeline API, which was not asked for them.");
        }
        Source::Unavailable | Source::NoData => {
            return unavailable(format!(
                " Alerts may be active, but {}.",
                because(analysis, "get_active_alerts")
            ));
        }
    };
    let table = |alerts: &[Alert]| {
        let row = |alert: &Alert| {
            let cells =
                [day(alert.created_at), alert.severity.clone(), excerpt(&alert.message, MESSAGE_CHARS)];
            cells.map(Into::into).into()
        };
        let columns = vec![Column::numbers("Raised"), Column::words("Severity"), Column::words("Message")];
        Block::Table(Table { columns, rows: alerts.iter().map(row).collect() })
    };
    let (newest, older) = alerts.listed.split_at(alerts.listed.len().min(ALERTS_SHOWN));
    let count = plural(alerts.len(), "unresolved alert", "unresolved alerts");
    let mut blocks = say(&format!(
        "{count}, pipeline-wide. An alert names no sample or run, and does not move the verdict."
    ));
    blocks.push(table(newest));
    let severities = alerts.clone().listing_only(ALERTS_SHOWN).unlisted;
    if !severities.is_empty() {
        let counts = severities.iter().map(|(severity, count)| format!("{count} {severity}"));
        blocks.push(Block::Note(
            format!("These are the newest {}. Older: {}.", newest.len(), words::list(counts)).into(),
        ));
    }
    if !older.is_empty() {
        blocks.push(Block::Folded {
            title: format!("Older alerts ({})", older.len()),
            blocks: vec![table(older)],
        });
    }
    blocks
}
