//! A sample's runs over time: control charts, drift, and the latest change.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::accuracy::Filter;
use crate::evidence::Run;
use crate::metric::Metric;
use crate::profile::{Baseline, Rules};
use crate::stats::{MannKendall, mann_kendall, mean_and_sd};
use crate::value::{InvalidValue, choose, serde_as_text};

/// The normal approximation to Mann-Kendall's S is poor on fewer runs.
pub(crate) const MIN_DRIFT_RUNS: usize = 10;
/// The test compares every pair, so it is held to the newest runs.
const MAX_DRIFT_RUNS: usize = 500;
/// Keeps a value that lies on a control limit inside it, and tells no spread from rounding noise.
const NOISE: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WestgardRule {
    OneTwoS,
    OneThreeS,
    TwoTwoS,
    RFourS,
    FourOneS,
    TenX,
}
serde_as_text!(WestgardRule);

impl WestgardRule {
    pub const ALL: [Self; 6] =
        [Self::OneTwoS, Self::OneThreeS, Self::TwoTwoS, Self::RFourS, Self::FourOneS, Self::TenX];

    /// 1-2s only warns.
    pub fn rejects(self) -> bool {
        self != Self::OneTwoS
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::OneTwoS => "one run more than 2 SD from the mean",
            Self::OneThreeS => "one run more than 3 SD from the mean",
            Self::TwoTwoS => "two runs in a row more than 2 SD from the mean, on the same side",
            Self::RFourS => "two runs in a row more than 2 SD from the mean, on opposite sides",
            Self::FourOneS => "four runs in a row more than 1 SD from the mean, on the same side",
            Self::TenX => "ten runs in a row on the same side of the mean",
        }
    }

    /// Whether the last of these z-scores breaks the rule.
    fn is_broken_by(self, z: &[f64]) -> bool {
        let streak = |length: usize, limit: f64| {
            let beyond = |side: f64| z.iter().rev().take(length).all(|z| z * side > limit + NOISE);
            z.len() >= length && (beyond(1.0) || beyond(-1.0))
        };
        match self {
            Self::OneTwoS => streak(1, 2.0),
            Self::OneThreeS => streak(1, 3.0),
            Self::TwoTwoS => streak(2, 2.0),
            Self::RFourS => matches!(z, [.., a, b] if a * b < 0.0 && a.abs().min(b.abs()) > 2.0 + NOISE),
            Self::FourOneS => streak(4, 1.0),
            Self::TenX => streak(10, 0.0),
        }
    }
}

impl fmt::Display for WestgardRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OneTwoS => "1-2s",
            Self::OneThreeS => "1-3s",
            Self::TwoTwoS => "2-2s",
            Self::RFourS => "R-4s",
            Self::FourOneS => "4-1s",
            Self::TenX => "10-x",
        })
    }
}

impl FromStr for WestgardRule {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        choose("a Westgard rule", text, &Self::ALL)
    }
}

/// A history finding that a profile can turn into a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    Rule(WestgardRule),
    /// A downward drift.
    Drift,
}
serde_as_text!(Signal);

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(rule) => rule.fmt(f),
            Self::Drift => f.write_str("drift"),
        }
    }
}

impl FromStr for Signal {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let signals: Vec<Self> = WestgardRule::ALL.into_iter().map(Self::Rule).chain([Self::Drift]).collect();
        choose("a history finding", text, &signals)
    }
}

/// One run on a Levey-Jennings chart.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub run: String,
    pub date: Option<Timestamp>,
    pub value: f64,
    pub in_scope: bool,
    /// Standard deviations from the mean. `None` if there are no limits, or this run helped to set them.
    pub z: Option<f64>,
    pub violations: Vec<WestgardRule>,
}

/// Where a chart's control limits come from, or why it has none.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ControlLimits {
    Profile(Baseline),
    FirstRuns {
        runs: usize,
        baseline: Baseline,
    },
    TooFewRuns {
        have: usize,
        need: usize,
    },
    /// The baseline runs all have the same value.
    NoVariation {
        runs: usize,
    },
}

impl ControlLimits {
    pub fn baseline(self) -> Option<Baseline> {
        match self {
            Self::Profile(baseline) | Self::FirstRuns { baseline, .. } => Some(baseline),
            Self::TooFewRuns { .. } | Self::NoVariation { .. } => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    TooFewRuns { have: usize, need: usize },
    Steady(MannKendall),
    Falling(MannKendall),
    Rising(MannKendall),
}

/// One metric over the runs that have it, oldest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub metric: Metric,
    pub points: Vec<Point>,
    pub limits: ControlLimits,
    pub trend: Trend,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MetricChange {
    pub metric: Metric,
    pub before: f64,
    pub after: f64,
    /// Whether the two confidence intervals lie apart. `None` without counts.
    pub beyond_chance: Option<bool>,
}

/// What changed between the latest run with results and the one before it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub previous: String,
    pub latest: String,
    pub metrics: Vec<MetricChange>,
    /// Differences in how the two were benchmarked, in words.
    pub setup: Vec<String>,
}

/// The newest run in scope and all before it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub series: Vec<Series>,
    pub change: Option<Change>,
}

impl History {
    /// `runs` pairs each run with whether it is in scope.
    pub(crate) fn of(runs: &[(&Run, bool)], filter: Filter, rules: &Rules) -> Self {
        let series = Metric::all().filter_map(|metric| series(metric, runs, filter, rules)).collect();
        let mut with_results = runs.iter().rev().map(|&(run, _)| run).filter(|run| run.results.is_some());
        let pair = with_results.next().zip(with_results.next());
        Self { series, change: pair.map(|(latest, previous)| change(previous, latest, filter)) }
    }
}

fn series(metric: Metric, runs: &[(&Run, bool)], filter: Filter, rules: &Rules) -> Option<Series> {
    let Metric::Accuracy(variant_type, measure) = metric else { return None };
    let point = |&(run, in_scope): &(&Run, bool)| {
        let value = run.total(variant_type, filter)?.value(measure)?;
        Some(Point {
            run: run.name.clone(),
            date: run.date,
            value,
            in_scope,
            z: None,
            violations: Vec::new(),
        })
    };
    let mut points: Vec<Point> = runs.iter().filter_map(point).collect();
    if !points.iter().any(|point| point.in_scope) {
        return None;
    }
    let values: Vec<f64> = points.iter().map(|point| point.value).collect();
    let limits = control_limits(&values, rules.baselines.get(&metric).copied(), rules.baseline_runs);
    if let Some(Baseline { mean, sd }) = limits.baseline() {
        let in_baseline = if let ControlLimits::FirstRuns { runs, .. } = limits { runs } else { 0 };
        let mut scores = Vec::new();
        for point in points.iter_mut().skip(in_baseline) {
            let z = (point.value - mean) / sd;
            scores.push(z);
            point.z = Some(z);
            point.violations =
                WestgardRule::ALL.into_iter().filter(|rule| rule.is_broken_by(&scores)).collect();
        }
    }
    Some(Series { metric, points, limits, trend: trend(&values, rules.drift_alpha) })
}

fn control_limits(values: &[f64], fixed: Option<Baseline>, runs: usize) -> ControlLimits {
    if let Some(baseline) = fixed {
        return ControlLimits::Profile(baseline);
    }
    match values.get(..runs).filter(|_| values.len() > runs).and_then(mean_and_sd) {
        Some((mean, sd)) if sd > NOISE => ControlLimits::FirstRuns { runs, baseline: Baseline { mean, sd } },
        Some(_) => ControlLimits::NoVariation { runs },
        None => ControlLimits::TooFewRuns { have: values.len(), need: runs.saturating_add(1) },
    }
}

fn trend(values: &[f64], alpha: f64) -> Trend {
    let newest = values.rchunks(MAX_DRIFT_RUNS).next().filter(|newest| newest.len() >= MIN_DRIFT_RUNS);
    match newest.and_then(mann_kendall) {
        None => Trend::TooFewRuns { have: values.len(), need: MIN_DRIFT_RUNS },
        Some(test) if test.p_value >= alpha => Trend::Steady(test),
        Some(test) if test.s < 0 => Trend::Falling(test),
        Some(test) => Trend::Rising(test),
    }
}

fn change(previous: &Run, latest: &Run, filter: Filter) -> Change {
    let compare = |metric| {
        let Metric::Accuracy(variant_type, measure) = metric else { return None };
        let (before, after) = (previous.total(variant_type, filter)?, latest.total(variant_type, filter)?);
        let intervals = before.interval(measure).zip(after.interval(measure));
        Some(MetricChange {
            metric,
            before: before.value(measure)?,
            after: after.value(measure)?,
            beyond_chance: intervals.map(|(a, b)| a.upper < b.lower || b.upper < a.lower),
        })
    };
    let setup = setup(previous).into_iter().zip(setup(latest)).filter_map(|((what, before), (_, after))| {
        let (before, after) = before.zip(after)?;
        (before != after).then(|| format!("The {what} changed from {before} to {after}."))
    });
    Change {
        previous: previous.name.clone(),
        latest: latest.name.clone(),
        metrics: Metric::all().filter_map(compare).collect(),
        setup: setup.collect(),
    }
}

fn setup(run: &Run) -> [(&'static str, Option<&str>); 5] {
    let info = run.info.as_ref();
    [
        ("benchmarker", run.results.as_ref().map(|results| results.benchmarker.title())),
        ("hap.py version", info.and_then(|info| info.version.as_deref())),
        ("comparison engine", info.and_then(|info| info.engine.as_deref())),
        ("truth set", info.and_then(|info| info.truth.as_deref())),
        ("file of confident regions", info.and_then(|info| info.confident_regions.as_deref())),
    ]
}
