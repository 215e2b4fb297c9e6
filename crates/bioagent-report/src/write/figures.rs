//! Checks as plots, and what all plots of runs share.

use std::ops::RangeInclusive;

use bioagent_qc::{Assessment, Check, Metric, RunAssessment, VariantType};

use super::labels::Labels;
use super::sources::source;
use super::words::{day, list};
use crate::plot::{CALLOUTS, Figure, Kind, Plot, Point, Row, Rule, RuleKind, Series};
use crate::report::Analysis;
use crate::tone::Tone;

/// More runs than this are drawn along a time axis, not as a named row each.
const RUNS_AS_ROWS: usize = 6;
pub const NAME_CHARS: usize = 16;

/// A run has the same label in every plot.
pub fn run_labels(assessment: &Assessment) -> Labels<'_> {
    let charted = assessment.history.series.iter().flat_map(|series| &series.points).map(|point| &point.run);
    Labels::new(assessment.runs.iter().map(|run| &run.name).chain(charted).map(String::as_str), NAME_CHARS)
}

pub fn range(metric: Metric) -> RangeInclusive<f64> {
    let range = metric.definition().range;
    range.lowest..=range.highest.unwrap_or(f64::INFINITY)
}

/// Of the `notable` points, those that the plot names: the farthest from `level`, the latest and the
/// first. The rest are listed.
pub fn callouts(
    points: &[Point],
    level: f64,
    notable: impl Fn(&Point) -> bool,
) -> (Vec<usize>, Option<String>) {
    let notable: Vec<(usize, &Point)> =
        points.iter().enumerate().filter(|(_, point)| notable(point)).collect();
    let distance = |point: &Point| point.value.map_or(0.0, |value| (value - level).abs());
    let mut ranked = notable.clone();
    ranked.sort_by(|a, b| distance(b.1).total_cmp(&distance(a.1)));
    let mut named = Vec::new();
    for &(place, _) in ranked.first().into_iter().chain(notable.last()).chain(notable.first()).chain(&ranked)
    {
        if named.len() < CALLOUTS && !named.contains(&place) {
            named.push(place);
        }
    }
    named.sort_unstable();
    ranked.retain(|(place, _)| !named.contains(place));
    let rest = ranked.iter().map(|(_, point)| format!("{} ({})", point.label, point.value_text));
    (named, (!ranked.is_empty()).then(|| format!("Also {}.", list(rest))))
}

fn point(name: &str, check: Option<&Check>) -> Point {
    let text = |check: &Check| {
        let result = check.status.verdict().map_or("not judged", |verdict| verdict.name());
        Some(format!("{} {result}", check.value_text()?))
    };
    Point {
        name: name.to_owned(),
        label: name.to_owned(),
        day: None,
        value: check.and_then(|check| check.value),
        value_text: check.and_then(text).unwrap_or_else(|| "no data".to_owned()),
        interval: check.and_then(|check| check.interval),
        tone: check.filter(|check| check.threshold.is_some()).map(|check| check.status.into()),
    }
}

pub fn row(name: &str, check: Option<&Check>) -> Row {
    Row { point: point(name, check), threshold: check.and_then(|check| Some(check.threshold?.value)) }
}

pub fn against_thresholds(analysis: &Analysis, metrics: &[Metric]) -> Figure {
    let (runs, labels) = (&analysis.assessment.runs, run_labels(&analysis.assessment));
    Figure {
        title: "Each run against its thresholds".into(),
        key: "● pass, ▲ uncertain, ✕ fail. Dashes mark the threshold, and whiskers the 95% interval where there are counts. Each plot has its own scale.".into(),
        source: source(analysis, None),
        plots: match runs.as_slice() {
            [run] => run.totals.iter().map(|total| of_type(run, total.variant_type)).collect(),
            _ => metrics.iter().map(|&metric| of_metric(runs, &labels, metric)).collect(),
        },
    }
}

fn of_type(run: &RunAssessment, kind: VariantType) -> Plot {
    let metrics @ [first, ..] = Metric::of_type(kind);
    let rows = metrics.map(|metric| row(&metric.title(), run.check(metric)));
    Plot { title: kind.title().to_owned(), note: None, range: range(first), kind: Kind::Rows(rows.into()) }
}

fn of_metric(runs: &[RunAssessment], labels: &Labels, metric: Metric) -> Plot {
    let rows = runs.iter().map(|run| {
        let Row { point, threshold } = row(&run.name, run.check(metric));
        Row { point: Point { label: labels.of(&run.name), day: run.date.map(day), ..point }, threshold }
    });
    let plot = |kind| Plot { title: metric.title(), note: None, range: range(metric), kind };
    if runs.len() <= RUNS_AS_ROWS {
        return plot(Kind::Rows(rows.collect()));
    }
    let rule = runs.iter().filter_map(|run| run.check(metric)).find_map(|check| {
        Some(Rule { value: check.threshold?.value, label: check.threshold_text()?, kind: RuleKind::Limit })
    });
    let points: Vec<Point> = rows.map(|row| row.point).collect();
    // With no threshold, no point fails. The table that follows has those left unnamed.
    let callouts = rule
        .as_ref()
        .map_or_else(Vec::new, |rule| callouts(&points, rule.value, |point| point.tone == Some(Tone::Bad)).0);
    plot(Kind::Series(Series { points, rules: Vec::from_iter(rule), window: None, callouts }))
}
