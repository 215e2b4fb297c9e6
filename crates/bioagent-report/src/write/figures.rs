//! The plots, each with the source of its data.

use bioagent_qc::{
    Baseline, Check, ControlLimits, Format, Measure, Metric, RunAssessment, Series, StratumScore, VariantType,
};
use bioagent_vcf::{Comparison, Density};

use super::concordance::{metrics, stratum_value};
use super::provenance::without_secrets;
use super::words::{list, thousands};
use crate::document::Tone;
use crate::plot::{Figure, Kind, Plot, Point, Row, Rule, RuleKind};
use crate::report::Analysis;

/// More runs than this are drawn along a time axis, not as a named row each.
const RUNS_AS_ROWS: usize = 6;
const STRATA_DRAWN: usize = 10;

/// The files behind `run`, or behind all runs; or else the API.
fn source(analysis: &Analysis, run: Option<&str>) -> String {
    let provenance = &analysis.provenance;
    let files = provenance.inputs.iter().filter(|input| {
        !matches!(input.format, Format::Vcf | Format::Bed | Format::HappyRunInfo)
            && run.is_none_or(|run| input.run.as_deref() == Some(run))
    });
    let paths: Vec<&str> = files.map(|input| input.path.as_str()).collect();
    let rows =
        analysis.assessment.applied.filter.map_or_else(String::new, |filter| format!(", {filter} rows"));
    match paths.len() {
        0 => {
            let addresses =
                provenance.sources.iter().map(|source| format!(" at {}", without_secrets(source)));
            format!("get_concordance_results{}", addresses.take(1).collect::<String>())
        }
        1..=3 => format!("{}{rows}", list(paths)),
        count => format!("the {count} benchmark files under Data Provenance{rows}"),
    }
}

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

fn row(label: &str, check: Option<&Check>) -> Row {
    Row { point: point(label, check), threshold: check.and_then(|check| Some(check.threshold?.value)) }
}

pub fn against_thresholds(analysis: &Analysis) -> Figure {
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
            _ => metrics(&analysis.assessment).into_iter().map(of_metric).collect(),
        },
    }
}

pub fn strata(analysis: &Analysis, run: &RunAssessment) -> Figure {
    let plot = |kind: VariantType| {
        let metric = Metric::Accuracy(kind, Measure::F1);
        let of_score = |score: &StratumScore| {
            let own = run
                .checks
                .iter()
                .find(|check| check.metric == metric && check.stratum.as_ref() == Some(&score.stratum));
            let size = score
                .accuracy
                .truth_total
                .map_or_else(String::new, |count| format!(", n = {}", thousands(count)));
            let point = Point {
                label: score.stratum.title(),
                value: score.accuracy.value(Measure::F1),
                value_text: format!("{}{size}", stratum_value(run, score, Measure::F1)),
                interval: score.accuracy.interval(Measure::F1),
                tone: own.map(|check| check.status.into()),
            };
            Row { point, threshold: own.and_then(|check| Some(check.threshold?.value)) }
        };
        let scores = run.strata.iter().filter(|score| score.variant_type == kind && !score.tiny);
        let rows: Vec<Row> = scores
            .take(STRATA_DRAWN)
            .map(of_score)
            .chain([row("Whole run", Some(run.check(metric)?))])
            .collect();
        Some(Plot { title: metric.title(), kind: Kind::Rows(rows) })
    };
    Figure {
        title: format!("F1 by stratum in {}", run.name),
        key: "Weakest first, with 95% intervals; ○ is not judged. Tiny strata are left out.".into(),
        source: source(analysis, Some(&run.name)),
        plots: VariantType::ALL.into_iter().filter_map(plot).collect(),
    }
}

pub fn control_charts(analysis: &Analysis) -> Option<Figure> {
    let plot = |series: &Series| {
        let Baseline { mean, sd } = series.limits.baseline()?;
        let lines = [
            (-3, RuleKind::Limit),
            (-2, RuleKind::Warning),
            (0, RuleKind::Centre),
            (2, RuleKind::Warning),
            (3, RuleKind::Limit),
        ];
        let rule = |(sds, kind): (i8, _)| {
            let label = if sds == 0 { "mean".to_owned() } else { format!("{sds:+} SD") };
            Rule { value: mean + f64::from(sds) * sd, label, kind }
        };
        let limits =
            analysis.assessment.applied.thresholds.iter().filter(|limit| limit.metric == series.metric);
        let limits: Vec<f64> = limits.map(|limit| limit.value).collect();
        let point = |point: &bioagent_qc::Point| {
            let tone = match point.violations.as_slice() {
                [] => Tone::Good,
                rules if rules.iter().any(|rule| rule.rejects()) => Tone::Bad,
                _ => Tone::Doubtful,
            };
            Point {
                label: point.run.clone(),
                value: Some(point.value),
                value_text: format!(
                    "{} {}",
                    series.metric.format_against(point.value, &limits),
                    list(&point.violations)
                ),
                interval: None,
                tone: point.z.map(|_| tone),
            }
        };
        let origin = match series.limits {
            ControlLimits::FirstRuns { runs, .. } => format!("first {runs} runs"),
            _ => "profile".to_owned(),
        };
        let kind =
            Kind::Series { points: series.points.iter().map(point).collect(), rules: lines.map(rule).into() };
        Some(Plot { title: format!("{} (limits: {origin})", series.metric.title()), kind })
    };
    let plots: Vec<Plot> = analysis.assessment.history.series.iter().filter_map(plot).collect();
    (!plots.is_empty()).then(|| Figure {
        title: "Levey-Jennings charts".into(),
        key: "○ baseline run, ● in control, ▲ 1-2s warning, ✕ breaks a Westgard rule. Dots mark 2 SD and dashes 3 SD: control limits, not thresholds.".into(),
        source: source(analysis, None),
        plots,
    })
}

pub fn bland_altman(comparison: &Comparison) -> Option<Figure> {
    let plot = |density: &Density| {
        let pair = comparison.overall.pairs.iter().find(|pair| pair.a == density.a && pair.b == density.b)?;
        let agreement = pair.bland_altman.value()?;
        let rule = |value: f64, kind| Rule { value, label: format!("{value:+.3}"), kind };
        let mut rules = vec![rule(agreement.bias, RuleKind::Centre)];
        rules.extend(agreement.limits.map(|limit| rule(limit, RuleKind::Limit)));
        Some(Plot {
            title: format!("{} minus {}", pair.a, pair.b),
            kind: Kind::Density { cells: density.cells.clone(), rules },
        })
    };
    let plots: Vec<Plot> = comparison.densities.iter().filter_map(plot).collect();
    (!plots.is_empty()).then(|| Figure {
        title: "Bland-Altman plots of allele fractions".into(),
        key: "The difference against the mean; darker cells hold more alleles. The solid line is the bias, and dashes are the limits of agreement (± 1.96 SD).".into(),
        source: list(comparison.replicates.iter().map(|file| file.path.display())),
        plots,
    })
}
