//! Each run against the truth set.

use bioagent_qc::{Assessment, Check, Metric, RunAssessment, Status, Verdict};

use super::cells::{UNKNOWN, check_table, value_cell};
use super::words::{self, thousands};
use super::{figures, history, strata};
use crate::document::{Block, Cell, Column, Medium, Table};
use crate::report::Analysis;
use crate::text::Text;

/// With more runs than this, the table leaves out plain passes.
const RUNS_IN_FULL: usize = 12;

pub fn section(analysis: &Analysis, medium: Medium) -> Vec<Block> {
    let assessment = &analysis.assessment;
    let Some(latest) = assessment.runs.last() else {
        let why = assessment.not_assessed.iter().find(|sentence| sentence.starts_with("Concordance"));
        return vec![Block::Paragraph(why.map_or("No run in scope has results.", String::as_str).into())];
    };
    let mut blocks = Vec::new();
    if medium == Medium::Html {
        blocks.push(Block::Figure(figures::against_thresholds(analysis, &metrics(assessment))));
    }
    if assessment.runs.len() > RUNS_IN_FULL {
        blocks.push(overview(assessment));
    }
    if assessment.runs.len() > 1 {
        blocks.extend(by_run(assessment, latest));
    }

    // The newest failure is the run that a reader will look into.
    let focus = assessment.runs.iter().rfind(|run| run.verdict == Verdict::Fail).unwrap_or(latest);
    let has_counts = |run: &RunAssessment| run.checks.iter().any(|check| check.interval.is_some());
    let is_alone = assessment.runs.len() == 1;
    if is_alone || has_counts(focus) || focus.checks.iter().any(|check| check.stratum.is_some()) {
        let role = if focus.verdict == Verdict::Fail { "failing run" } else { "run with results" };
        blocks.extend((!is_alone).then(|| Block::Heading(format!("{}, the latest {role}", focus.name))));
        blocks.push(check_table(focus.checks.iter()));
        blocks.extend(counts(focus));
    }
    if !is_alone && assessment.runs.iter().any(has_counts) {
        let detail = |run: &RunAssessment| [Block::Heading(run.name.clone()), check_table(run.checks.iter())];
        let others = assessment.runs.iter().filter(|run| run.name != focus.name);
        if assessment.runs.len() <= RUNS_IN_FULL {
            blocks.push(Block::Folded {
                title: "Intervals of the other runs".into(),
                blocks: others.flat_map(detail).collect(),
            });
        }
    }
    let rows = assessment.applied.filter.map(|filter| format!("Judged on {filter} rows. "));
    let intervals = if assessment.runs.iter().any(has_counts) {
        "Intervals are Wilson's, at 95%."
    } else {
        "The source gives no counts, so there are no intervals."
    };
    let date =
        latest.date.filter(|_| is_alone).map(|date| format!("The run is dated {}. ", words::day(date)));
    blocks.push(Block::Note(
        format!("{}{}{intervals}", date.unwrap_or_default(), rows.unwrap_or_default()).into(),
    ));

    let stratified =
        [focus].into_iter().chain(assessment.runs.iter().rev()).find(|run| !run.strata.is_empty());
    blocks.extend(stratified.into_iter().flat_map(|run| strata::blocks(analysis, run)));
    blocks.extend(history::blocks(analysis, medium));
    blocks
}

fn metrics(assessment: &Assessment) -> Vec<Metric> {
    Metric::all().filter(|&metric| assessment.runs.iter().any(|run| run.check(metric).is_some())).collect()
}

fn overview(assessment: &Assessment) -> Block {
    let row = |metric| {
        let checks: Vec<&Check> = assessment.runs.iter().filter_map(|run| run.check(metric)).collect();
        let passing = checks.iter().filter(|check| check.status.verdict() == Some(Verdict::Pass)).count();
        let mut ranked: Vec<(f64, &Check)> =
            checks.iter().filter_map(|&check| Some((check.value?, check))).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let at = |place: Option<&(f64, &Check)>| place.map_or(UNKNOWN.into(), |(_, check)| value_cell(check));
        let threshold = checks.iter().find_map(|check| check.threshold_text());
        let share = Cell {
            text: format!("{passing} of {}", checks.len()).into(),
            bar: Some(passing as f64 / checks.len() as f64),
        };
        let share = if threshold.is_some() { share } else { "not judged".into() };
        vec![
            metric.title().into(),
            threshold.as_deref().unwrap_or("none").into(),
            at(ranked.first()),
            at(ranked.last()),
            share,
        ]
    };
    let columns = [Column::words("Metric")]
        .into_iter()
        .chain(["Threshold", "Lowest", "Highest", "Runs passing"].map(Column::numbers));
    Block::Table(Table {
        columns: columns.collect(),
        rows: metrics(assessment).into_iter().map(row).collect(),
    })
}

fn by_run(assessment: &Assessment, latest: &RunAssessment) -> Vec<Block> {
    let all: Vec<&RunAssessment> = assessment.runs.iter().collect();
    let is_notable = |run: &&RunAssessment| run.verdict != Verdict::Pass || run.name == latest.name;
    let shown: Vec<&RunAssessment> =
        all.iter().copied().filter(|run| all.len() <= RUNS_IN_FULL || is_notable(run)).collect();
    let mut blocks = vec![run_table(assessment, &shown)];
    let has = |wanted: fn(&Check) -> bool| shown.iter().flat_map(|run| &run.checks).any(wanted);
    let mut notes = Vec::from_iter(has(Check::failed).then(|| "✗ fails its threshold.".to_owned()));
    notes.extend(
        has(|check| check.status == Status::UncertainPass)
            .then(|| "? passes, but its interval crosses the threshold.".to_owned()),
    );
    let hidden = all.len() - shown.len();
    notes.extend((hidden > 0).then(|| {
        format!(
            "{} left out of the table above.",
            words::plural(hidden, "earlier passing run is", "earlier passing runs are")
        )
    }));
    blocks.extend((!notes.is_empty()).then(|| Block::Note(notes.join(" ").into())));
    blocks.extend((hidden > 0).then(|| Block::Folded {
        title: format!("All {} runs", all.len()),
        blocks: vec![run_table(assessment, &all)],
    }));
    blocks
}

fn run_table(assessment: &Assessment, runs: &[&RunAssessment]) -> Block {
    let metrics = metrics(assessment);
    let mut columns = vec![Column::words("Run")];
    let has_dates = runs.iter().any(|run| run.date.is_some());
    columns.extend(has_dates.then(|| Column::numbers("Date")));
    columns.extend(metrics.iter().map(|metric| Column::numbers(metric.title())));
    columns.push(Column::results());
    let row = |run: &&RunAssessment| {
        let values = metrics.iter().map(|&metric| run.check(metric).map_or(UNKNOWN.into(), value_cell));
        let result = Text::toned(run.verdict, run.verdict.name()).into();
        let date = has_dates.then(|| run.date.map_or(UNKNOWN.into(), |date| words::day(date).into()));
        [run.name.as_str().into()].into_iter().chain(date).chain(values).chain([result]).collect()
    };
    Block::Table(Table { columns, rows: runs.iter().map(row).collect() })
}

fn counts(run: &RunAssessment) -> Option<Block> {
    let row = |total: &bioagent_qc::Total| {
        let counts = total.accuracy.as_ref()?.counts?;
        let cells = [counts.tp, counts.fn_, counts.fp].map(|count| thousands(count).into());
        Some([total.variant_type.title().into()].into_iter().chain(cells).collect())
    };
    let rows: Vec<Vec<Cell>> = run.totals.iter().filter_map(row).collect();
    let columns = [Column::words("Type")]
        .into_iter()
        .chain(["Found (TP)", "Missed (FN)", "False (FP)"].map(Column::numbers));
    (!rows.is_empty()).then(|| Block::Table(Table { columns: columns.collect(), rows }))
}
