//! One value held against one threshold.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::accuracy::{Filter, Stratum};
use crate::criteria::Threshold;
use crate::metric::Metric;
use crate::profile::Rules;
use crate::stats::Interval;

/// Ordered from best to worst, so the verdict of a whole is the maximum of its parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Incomplete,
    Fail,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Incomplete => "incomplete",
            Self::Fail => "fail",
        }
    }

    /// The worst of `parts`. Having checked nothing is not a pass.
    pub(crate) fn worst(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().max().unwrap_or(Self::Incomplete)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Why a check could not be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    NoRows,
    /// There is a row for this other filter only.
    OnlyRowsFor(Filter),
    /// 0/0.
    Undefined,
    NoThreshold,
    TooFewVariants {
        have: u64,
        need: u64,
    },
    /// The profile asks for a lower bound or a variant count, and the source gives no counts.
    NoCounts,
    /// The replicates share too few alleles with read depths.
    NoFractions,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pass,
    /// A pass whose interval reaches below the threshold.
    UncertainPass,
    /// A failure within the marginal band.
    MarginalFail,
    Fail,
    /// The value passes, but the profile demands that the interval's lower bound does.
    LowerBoundFail,
    NoData(Lack),
    /// Shown for information: the lab set a threshold on another measure of this type only.
    NotJudged,
}

impl Status {
    pub fn verdict(self) -> Option<Verdict> {
        match self {
            Self::Pass | Self::UncertainPass => Some(Verdict::Pass),
            Self::MarginalFail | Self::Fail | Self::LowerBoundFail => Some(Verdict::Fail),
            Self::NoData(_) => Some(Verdict::Incomplete),
            Self::NotJudged => None,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::UncertainPass => "pass (interval reaches below)",
            Self::MarginalFail => "fail (marginal)",
            Self::Fail => "fail",
            Self::LowerBoundFail => "fail (lower bound)",
            Self::NoData(Lack::NoThreshold) => "no threshold",
            Self::NoData(Lack::TooFewVariants { .. }) => "too few variants",
            Self::NoData(Lack::NoCounts) => "no counts",
            Self::NoData(_) => "no data",
            Self::NotJudged => "not judged",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub metric: Metric,
    /// Set where the profile has a threshold for this stratum.
    pub stratum: Option<Stratum>,
    /// The two replicates of an overlap.
    pub pair: Option<[String; 2]>,
    pub value: Option<f64>,
    pub interval: Option<Interval>,
    pub threshold: Option<Threshold>,
    pub status: Status,
}

/// A value as its source gives it.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub value: f64,
    pub interval: Option<Interval>,
    pub variants: Option<u64>,
}

impl Check {
    pub(crate) fn new(
        metric: Metric,
        reading: Result<Reading, Lack>,
        threshold: Option<Threshold>,
        rules: &Rules,
    ) -> Self {
        let status = match (reading, threshold) {
            (Ok(reading), Some(threshold)) => status(reading, threshold, rules),
            (Err(lack), Some(_)) => Status::NoData(lack),
            (_, None) => Status::NotJudged,
        };
        let (value, interval) =
            reading.map_or((None, None), |reading| (Some(reading.value), reading.interval));
        Self { metric, stratum: None, pair: None, value, interval, threshold, status }
    }

    pub fn failed(&self) -> bool {
        self.status.verdict() == Some(Verdict::Fail)
    }

    /// `SNV F1`, `Indel recall in high.gc`, `Overlap of a and b`.
    pub fn title(&self) -> String {
        match (&self.stratum, &self.pair) {
            (Some(stratum), _) => format!("{} in {}", self.metric.title(), stratum.title()),
            (None, Some([a, b])) => format!("{} of {a} and {b}", self.metric.title()),
            (None, None) => self.metric.title(),
        }
    }

    /// The value, with enough digits to agree with the status.
    pub fn value_text(&self) -> Option<String> {
        self.value.map(|value| self.format(value))
    }

    /// `0.9790 to 0.9812`.
    pub fn interval_text(&self) -> Option<String> {
        self.interval
            .map(|Interval { lower, upper }| format!("{} to {}", self.format(lower), self.format(upper)))
    }

    /// `≥ 0.98` or `≤ 15%`.
    pub fn threshold_text(&self) -> Option<String> {
        let sign = if self.metric.higher_is_better() { '≥' } else { '≤' };
        self.threshold.map(|threshold| format!("{sign} {}", self.metric.format_threshold(threshold.value)))
    }

    fn format(&self, value: f64) -> String {
        let limits = self.threshold.iter().flat_map(|threshold| [Some(threshold.value), threshold.marginal]);
        self.metric.format_against(value, &limits.flatten().collect::<Vec<_>>())
    }

    /// Why there is no data, as a sentence without its full stop. Checks that lack the same thing
    /// give the same sentence.
    pub fn lack_text(&self) -> Option<String> {
        let Status::NoData(lack) = self.status else { return None };
        let kind = self.metric.variant_type().map_or("Reproducibility", |kind| kind.title());
        let kind = match &self.stratum {
            Some(stratum) => format!("{kind} in {}", stratum.title()),
            None => kind.to_owned(),
        };
        Some(match lack {
            Lack::NoRows => format!("{kind} has no results"),
            Lack::OnlyRowsFor(other) => {
                format!("{kind} has only {other} rows; --filter {other} judges those")
            }
            Lack::Undefined => format!("{} is undefined, since there are no variants to count", self.title()),
            Lack::NoThreshold => {
                format!("{kind} has no default threshold; set one, as in --threshold sv.f1=0.9")
            }
            Lack::TooFewVariants { have, need } => {
                format!("{kind} rests on too few variants: {have}, where the profile asks for {need}")
            }
            Lack::NoCounts => format!("{kind} has no counts, which the profile needs for a pass"),
            Lack::NoFractions => {
                format!(
                    "{} is unknown: the replicates lack read depths, or their allele fractions do not vary",
                    self.title()
                )
            }
        })
    }
}

fn status(reading: Reading, threshold: Threshold, rules: &Rules) -> Status {
    let meets = |value, limit| threshold.metric.meets(value, limit);
    if !meets(reading.value, threshold.value) {
        let is_marginal = threshold.marginal.is_some_and(|marginal| meets(reading.value, marginal));
        return if is_marginal { Status::MarginalFail } else { Status::Fail };
    }
    let is_uncertain = reading.interval.is_some_and(|interval| !meets(interval.lower, threshold.value));
    // No interval is defined for the median CV, so none can be demanded.
    let needs_bound = rules.require_lower_bound && threshold.metric != Metric::MedianCv;
    match (reading.variants, rules.min_variants) {
        _ if needs_bound && is_uncertain => Status::LowerBoundFail,
        _ if needs_bound && reading.interval.is_none() => Status::NoData(Lack::NoCounts),
        (None, Some(1..)) => Status::NoData(Lack::NoCounts),
        (Some(have), Some(need)) if have < need => Status::NoData(Lack::TooFewVariants { have, need }),
        _ if is_uncertain => Status::UncertainPass,
        _ => Status::Pass,
    }
}
