//! One run on its own, so that no mean can hide its failure.

use crate::accuracy::{Accuracy, Filter, Results, Row, Stratum};
use crate::assessment::{HistoryFailure, RunAssessment, StratumScore, Total};
use crate::check::{Check, Lack, Reading, Status, Verdict};
use crate::criteria::{Criteria, Threshold, ThresholdOrigin};
use crate::evidence::{RowProblem, Run};
use crate::history::{History, Signal, Trend};
use crate::metric::{Measure, Metric, VariantType};

pub(super) fn judge(run: &Run, results: &Results, history: &History, criteria: &Criteria) -> RunAssessment {
    let filter = criteria.effective_filter();
    let types = results.variant_types();
    let mut checks: Vec<Check> =
        types.iter().flat_map(|&kind| total_checks(results, kind, criteria)).collect();
    checks.extend(stratum_checks(results, criteria));
    let history_failures = history_failures(run, history, &criteria.rules().fail_on);

    let verdicts = (checks.iter().filter_map(|check| check.status.verdict()))
        .chain(history_failures.iter().map(|_| Verdict::Fail))
        .chain(run.problems.iter().map(|_| Verdict::Incomplete));
    let total = |variant_type| Total { variant_type, accuracy: results.total(variant_type, filter).cloned() };
    RunAssessment {
        name: run.name.clone(),
        date: run.date,
        benchmarker: results.benchmarker,
        verdict: Verdict::worst(verdicts),
        totals: types.into_iter().map(total).collect(),
        checks,
        strata: ranked_strata(results, filter, criteria.rules().tiny_stratum),
        history_failures,
    }
}

pub(super) fn describe(problem: &RowProblem) -> String {
    match problem {
        RowProblem::Conflict { variant_type, rows } => format!(
            "{} has {} rows that disagree; the lowest values are shown, and cannot pass until one row remains",
            variant_type.title(),
            rows.len()
        ),
        RowProblem::UnknownType(name) => format!("a row of the unknown variant type {name:?} was not judged"),
    }
}

fn reading(accuracy: &Accuracy, measure: Measure) -> Result<Reading, Lack> {
    let value = accuracy.value(measure).ok_or(Lack::Undefined)?;
    Ok(Reading { value, interval: accuracy.interval(measure), variants: accuracy.truth_total })
}

fn total_checks(results: &Results, variant_type: VariantType, criteria: &Criteria) -> [Check; 3] {
    let accuracy = results.total(variant_type, criteria.effective_filter()).ok_or_else(|| {
        let other =
            [Filter::Pass, Filter::All].into_iter().find(|&f| results.total(variant_type, f).is_some());
        other.map_or(Lack::NoRows, Lack::OnlyRowsFor)
    });
    let has_threshold = Metric::of_type(variant_type).into_iter().any(|m| criteria.threshold(m).is_some());
    Measure::ALL.map(|measure| {
        let metric = Metric::Accuracy(variant_type, measure);
        let reading = accuracy.and_then(|accuracy| reading(accuracy, measure));
        let check = Check::new(metric, reading, criteria.threshold(metric), criteria.rules());
        if has_threshold { check } else { Check { status: Status::NoData(Lack::NoThreshold), ..check } }
    })
}

fn stratum_checks(results: &Results, criteria: &Criteria) -> Vec<Check> {
    let (rules, types) = (criteria.rules(), results.variant_types());
    let mut checks = Vec::new();
    for (name, thresholds) in &rules.strata {
        for (&metric, &value) in thresholds {
            let Metric::Accuracy(variant_type, measure) = metric else { continue };
            if !types.contains(&variant_type) {
                continue;
            }
            let is_named = |stratum: &Stratum| stratum.name().eq_ignore_ascii_case(name);
            let is_wanted =
                |row: &&Row| row.variant_type == variant_type && row.stratum.as_ref().is_some_and(is_named);
            let row = results.rows_for(criteria.effective_filter()).find(is_wanted);
            let reading = row.ok_or(Lack::NoRows).and_then(|row| reading(&row.accuracy, measure));
            let threshold = Threshold { metric, value, marginal: None, origin: ThresholdOrigin::Profile };
            let stratum = row.map_or_else(|| Some(Stratum::Region(name.clone())), |row| row.stratum.clone());
            checks.push(Check { stratum, ..Check::new(metric, reading, Some(threshold), rules) });
        }
    }
    checks
}

fn ranked_strata(results: &Results, filter: Filter, tiny_below: u64) -> Vec<StratumScore> {
    let score = |row: &Row| {
        let (stratum, f1) = (row.stratum.clone()?, row.accuracy.f1?.get());
        let tiny = row.accuracy.truth_total.is_none_or(|variants| variants < tiny_below);
        Some((
            f1,
            StratumScore { variant_type: row.variant_type, stratum, accuracy: row.accuracy.clone(), tiny },
        ))
    };
    let mut scores: Vec<(f64, StratumScore)> = results.rows_for(filter).filter_map(score).collect();
    scores.sort_by(|(a_f1, a), (b_f1, b)| a.tiny.cmp(&b.tiny).then(a_f1.total_cmp(b_f1)));
    scores.into_iter().map(|(_, score)| score).collect()
}

/// A broken rule is charged to the run that breaks it, and a drift to the newest run.
fn history_failures(run: &Run, history: &History, fail_on: &[Signal]) -> Vec<HistoryFailure> {
    let mut failures = Vec::new();
    for series in &history.series {
        let applies = |signal: &&Signal| match signal {
            Signal::Rule(rule) => {
                series.points.iter().any(|point| point.violations.contains(rule) && point.run == run.name)
            }
            Signal::Drift => {
                matches!(series.trend, Trend::Falling(_))
                    && series.points.last().is_some_and(|point| point.run == run.name)
            }
        };
        let failure = |&signal: &Signal| HistoryFailure { metric: series.metric, signal };
        failures.extend(fail_on.iter().filter(applies).map(failure));
    }
    failures
}
