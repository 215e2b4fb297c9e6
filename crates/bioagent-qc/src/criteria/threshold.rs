//! The limit on one metric, and who set it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::metric::{Metric, Unit};
use crate::value::{InvalidValue, serde_as_text};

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

impl Threshold {
    /// The built-in limit, if this one lets through values that it would not.
    pub fn looser_than(self) -> Option<f64> {
        self.metric.definition().threshold.filter(|&built_in| !self.metric.meets(self.value, built_in))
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
            Some(percentage) if metric.definition().unit == Unit::Fraction => format!("{percentage}e-2"),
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
