//! Checks as plots.

use bioagent_qc::{Check, Metric, RunAssessment, VariantType};

use super::sources::source;
use crate::plot::{Figure, Kind, Plot, Point, Row, Rule, RuleKind};
use crate::report::Analysis;

/// More runs than this are drawn along a time axis, not as a named row each.
const RUNS_AS_ROWS: usize = 6;

fn point(label: &str, check: Option<&Check>) -> Point {
    let text = |check: &Check| {
        Some(format!(
            "{} {}",
            check.value_text()?,
            check.status.verdict().map_or("not judged", |verdict| verdict.name())
        ))
    };
    Point {
        label: label.to_owned(),
        value: check.and_then(|check| check.value),
        value_text: check.and_then(text).unwrap_or_else(|| "no data".to_owned()),
        interval: check.and_then(|check| check.interval),
        tone: check.filter(|check| check.threshold.is_some()).map(|check| check.status.into()),
    }
}

pub fn row(label: &str, check: Option<&Check>) -> Row {
    Row { point: point(label, check), threshold: check.and_then(|check| Some(check.threshold?.value)) }
}

pub fn against_thresholds(analysis: &Analysis, metrics: &[Metric]) -> Figure {
    let runs = &analysis.assessment.runs;
    let of_type = |run: &RunAssessment, kind: VariantType| Plot {
        title: kind.title().to_owned(),
        kind: Kind::Rows(Metric::of_type(kind).map(|metric| row(&metric.title(), run.check(metric))).into()),
    };
    let of_metric = |metric: Metric| {
        let judged = runs.iter().filter_map(|run| run.check(metric)).find(|check| check.threshold.is_some());
        let kind = if runs.len() <= RUNS_AS_ROWS {
            Kind::Rows(runs.iter().map(|run| row(&run.name, run.check(metric))).collect())
        } else {
            let rule = judged.and_then(|check| {
                Some(Rule {
                    value: check.threshold?.value,
                    label: check.threshold_text()?,
                    kind: RuleKind::Limit,
                })
            });
            Kind::Series {
                points: runs.iter().map(|run| point(&run.name, run.check(metric))).collect(),
                rules: Vec::from_iter(rule),
            }
        };
        Plot { title: metric.title(), kind }
    };
    Figure {
        title: "Each run against its thresholds".into(),
        key: "● pass, ▲ uncertain, ✕ fail. Dashes mark the threshold, and whiskers the 95% interval where there are counts. Each plot has its own scale.".into(),
        source: source(analysis, None),
        plots: match runs.as_slice() {
            [run] => run.totals.iter().map(|total| of_type(run, total.variant_type)).collect(),
            _ => metrics.iter().copied().map(of_metric).collect(),
        },
    }
}
