//! What to judge, and against what: the flags laid over a profile, laid over the defaults.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::accuracy::Filter;
use crate::metric::Metric;
use crate::profile::{Profile, Rules};
use crate::value::{InvalidValue, choose, parse_instant, serde_as_text};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Task {
    #[default]
    FullAnalysis,
    ConcordanceOnly,
    ReproducibilityOnly,
}
serde_as_text!(Task);

impl Task {
    pub const ALL: [Self; 3] = [Self::FullAnalysis, Self::ConcordanceOnly, Self::ReproducibilityOnly];

    pub fn name(self) -> &'static str {
        match self {
            Self::FullAnalysis => "full_analysis",
            Self::ConcordanceOnly => "concordance_only",
            Self::ReproducibilityOnly => "reproducibility_only",
        }
    }

    pub fn covers_concordance(self) -> bool {
        self != Self::ReproducibilityOnly
    }

    pub fn covers_reproducibility(self) -> bool {
        self != Self::ConcordanceOnly
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Task {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        choose("a task", text, &Self::ALL)
    }
}

/// `--threshold NAME=VALUE`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ThresholdOverride {
    metric: Metric,
    value: f64,
}
serde_as_text!(ThresholdOverride);

impl ThresholdOverride {
    pub fn new(metric: Metric, value: f64) -> Result<Self, InvalidValue> {
        Ok(Self { metric, value: metric.validate(value)? })
    }

    pub fn metric(self) -> Metric {
        self.metric
    }

    pub fn value(self) -> f64 {
        self.value
    }
}

impl fmt::Display for ThresholdOverride {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.metric, self.value)
    }
}

impl FromStr for ThresholdOverride {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let (name, value) = text
            .split_once('=')
            .ok_or_else(|| InvalidValue(format!("{text:?} is not NAME=VALUE, such as indel.f1=0.97")))?;
        let metric: Metric = name.parse()?;
        let value = value.trim();
        // Moving the point in the text is exact, where dividing by 100 is not.
        let digits = match value.strip_suffix('%').map(str::trim) {
            Some(percentage) if metric != Metric::MedianCv => format!("{percentage}e-2"),
            Some(percentage) => percentage.to_owned(),
            None => value.to_owned(),
        };
        let number = digits.replace(',', ".").parse();
        Self::new(
            metric,
            number.map_err(|_| InvalidValue(format!("{metric} takes a number, not {value:?}")))?,
        )
    }
}

/// `--last N`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Last(pub NonZeroUsize);

impl FromStr for Last {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let count = text.trim().parse();
        count.map(Self).map_err(|_| InvalidValue(format!("{text:?} is not a number of runs, from 1 up")))
    }
}

/// `--since DATE`. A bare date starts at midnight UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Since(pub Timestamp);
serde_as_text!(Since);

impl fmt::Display for Since {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.to_string();
        f.write_str(text.strip_suffix("T00:00:00Z").unwrap_or(&text))
    }
}

impl FromStr for Since {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        const SPELLINGS: [&str; 6] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d %b %Y", "%d-%b-%Y"];
        let text = text.trim();
        let spelt = |spelling: &&str| {
            // `%Y` would take the 01 of 01/02/03 as a year.
            let date = jiff::civil::Date::strptime(spelling, text).ok().filter(|date| date.year() >= 1900)?;
            parse_instant(&date.to_string())
        };
        parse_instant(text).or_else(|| SPELLINGS.iter().find_map(spelt)).map(Self).ok_or_else(|| {
            InvalidValue(format!(
                "{text:?} is not a date that can be read one way only; put the year first, \
                 as in 2026-03-31 or 2026-03-31T14:00:00Z"
            ))
        })
    }
}

/// Which runs are judged: those that `runs` and `since` both allow, and of those the `last` few.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub last: Option<Last>,
    pub since: Option<Since>,
    /// `--run NAME`. Empty means any.
    pub runs: Vec<String>,
}

impl Scope {
    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last.map(|last| last.0.get()) {
            Some(1) => f.write_str("the last run")?,
            Some(count) => write!(f, "the last {count} runs")?,
            None if self.is_everything() => f.write_str("all runs")?,
            None => f.write_str("runs")?,
        }
        if !self.runs.is_empty() {
            write!(f, " named {}", self.runs.join(", "))?;
        }
        self.since.map_or(Ok(()), |since| write!(f, " since {since}"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThresholdOrigin {
    Default,
    Profile,
    Flag,
}

/// The limit in force on one metric.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    pub metric: Metric,
    pub value: f64,
    /// A failure is marginal as far as this.
    pub marginal: Option<f64>,
    pub origin: ThresholdOrigin,
}

/// The default judges all runs by the built-in thresholds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Criteria {
    pub task: Task,
    /// The last one for a metric wins, so a what-if question appends its own.
    pub thresholds: Vec<ThresholdOverride>,
    /// Replaces the profile's whole scope if any part of it is set.
    pub scope: Scope,
    pub filter: Option<Filter>,
    pub profile: Option<Profile>,
}

impl Criteria {
    pub fn threshold(&self, metric: Metric) -> Option<Threshold> {
        let rules = self.rules();
        let flag = self.thresholds.iter().rfind(|flag| flag.metric == metric);
        let (value, origin) = flag
            .map(|flag| (flag.value, ThresholdOrigin::Flag))
            .or_else(|| Some((*rules.thresholds.get(&metric)?, ThresholdOrigin::Profile)))
            .or_else(|| Some((metric.default_threshold()?, ThresholdOrigin::Default)))?;
        let marginal = rules.marginal.get(&metric).copied().or(metric.default_marginal());
        let marginal = marginal.filter(|&marginal| !metric.meets(marginal, value));
        Some(Threshold { metric, value, marginal, origin })
    }

    pub fn effective_filter(&self) -> Filter {
        self.filter.or(self.rules().filter).unwrap_or(Filter::Pass)
    }

    pub fn effective_scope(&self) -> &Scope {
        if self.scope.is_everything() { &self.rules().scope } else { &self.scope }
    }

    pub fn rules(&self) -> &Rules {
        static BUILT_IN: Rules = Rules::BUILT_IN;
        self.profile.as_ref().map_or(&BUILT_IN, |profile| &profile.rules)
    }
}
