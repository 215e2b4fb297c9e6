//! Each metric's name, title, default threshold and number format, declared once.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::value::{InvalidValue, choose, serde_as_text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VariantType {
    Snv,
    Indel,
    /// Small variants, pooled.
    All,
    /// Structural variants.
    Sv,
}

impl VariantType {
    pub const ALL: [Self; 4] = [Self::Snv, Self::Indel, Self::All, Self::Sv];

    pub fn name(self) -> &'static str {
        match self {
            Self::Snv => "snv",
            Self::Indel => "indel",
            Self::All => "all",
            Self::Sv => "sv",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Snv => "SNV",
            Self::Indel => "Indel",
            Self::All => "Pooled",
            Self::Sv => "SV",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Precision,
    Recall,
    F1,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::Precision, Self::Recall, Self::F1];

    pub fn name(self) -> &'static str {
        match self {
            Self::Precision => "precision",
            Self::Recall => "recall",
            Self::F1 => "f1",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::F1 => "F1",
            Self::Precision | Self::Recall => self.name(),
        }
    }
}

/// Something that a threshold can be set on. It is written as in `--threshold`: `snv.f1`, `icc`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Metric {
    Accuracy(VariantType, Measure),
    Icc,
    /// In per cent. The only metric where lower is better.
    MedianCv,
    Overlap,
}
serde_as_text!(Metric);

/// Absorbs floating-point noise, so that a value equal to its threshold passes. One variant in a
/// whole genome weighs a hundred thousand times more.
const NOISE: f64 = 1e-12;
const MAX_DECIMALS: usize = 13;

impl Metric {
    pub fn all() -> impl Iterator<Item = Self> {
        VariantType::ALL.into_iter().flat_map(Self::of_type).chain([Self::Icc, Self::MedianCv, Self::Overlap])
    }

    /// Precision, recall and F1 of one variant type.
    pub fn of_type(variant_type: VariantType) -> [Self; 3] {
        Measure::ALL.map(|measure| Self::Accuracy(variant_type, measure))
    }

    pub fn variant_type(self) -> Option<VariantType> {
        match self {
            Self::Accuracy(variant_type, _) => Some(variant_type),
            Self::Icc | Self::MedianCv | Self::Overlap => None,
        }
    }

    pub fn title(self) -> String {
        match self {
            Self::Accuracy(variant_type, measure) => format!("{} {}", variant_type.title(), measure.title()),
            Self::Icc => "ICC".to_owned(),
            Self::MedianCv => "Median CV".to_owned(),
            Self::Overlap => "Overlap".to_owned(),
        }
    }

    pub fn higher_is_better(self) -> bool {
        self != Self::MedianCv
    }

    pub(crate) fn default_threshold(self) -> Option<f64> {
        match self {
            Self::Accuracy(VariantType::Snv, _) => Some(0.98),
            Self::Accuracy(VariantType::Indel | VariantType::All, _) => Some(0.95),
            Self::Accuracy(VariantType::Sv, _) => None,
            Self::Icc | Self::Overlap => Some(0.90),
            Self::MedianCv => Some(15.0),
        }
    }

    pub(crate) fn default_marginal(self) -> Option<f64> {
        match self.variant_type()? {
            VariantType::Snv => Some(0.95),
            VariantType::Indel | VariantType::All => Some(0.90),
            VariantType::Sv => None,
        }
    }

    /// Whether `value` is at `limit` or on its good side.
    pub fn meets(self, value: f64, limit: f64) -> bool {
        if self.higher_is_better() { value >= limit - NOISE } else { value <= limit + NOISE }
    }

    /// `0.9908`, or `7.80%`. For a value that has a threshold, use [`crate::Check::value_text`].
    pub fn format(self, value: f64) -> String {
        self.format_against(value, &[])
    }

    /// Like [`Self::format`], with as many more digits as it takes to stay on the true side of each
    /// limit: 0.97996 is not shown as 0.9800 beside 0.98, nor an imperfect score as 1.0000.
    pub fn format_against(self, value: f64, limits: &[f64]) -> String {
        let perfect = self.higher_is_better().then_some(1.0);
        let limits = || limits.iter().copied().chain(perfect);
        self.shortest(value, self.decimals(), |shown| {
            limits().all(|limit| self.meets(shown, limit) == self.meets(value, limit))
        })
    }

    /// A threshold in full: `0.98`, `0.99995`, `15%`.
    pub fn format_threshold(self, threshold: f64) -> String {
        let decimals = if self == Self::MedianCv { 0 } else { 2 };
        self.shortest(threshold, decimals, |shown| shown == threshold)
    }

    fn decimals(self) -> usize {
        if self == Self::MedianCv { 2 } else { 4 }
    }

    fn shortest(self, value: f64, decimals: usize, is_faithful: impl Fn(f64) -> bool) -> String {
        let digits = (decimals..=MAX_DECIMALS)
            .map(|decimals| format!("{value:.decimals$}"))
            .find(|text| text.parse().is_ok_and(&is_faithful))
            .unwrap_or_else(|| value.to_string());
        if self == Self::MedianCv { digits + "%" } else { digits }
    }

    /// Checks that `value` makes sense as a limit on this metric.
    pub(crate) fn validate(self, value: f64) -> Result<f64, InvalidValue> {
        let (fits, range) = match self {
            Self::MedianCv => (value.is_finite() && value >= 0.0, "a percentage from 0 up, such as 15"),
            _ => ((0.0..=1.0).contains(&value), "a fraction from 0 to 1, such as 0.98"),
        };
        if fits { Ok(value) } else { Err(InvalidValue(format!("{self} takes {range}, not {value}"))) }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accuracy(variant_type, measure) => write!(f, "{}.{}", variant_type.name(), measure.name()),
            Self::Icc => f.write_str("icc"),
            Self::MedianCv => f.write_str("median_cv"),
            Self::Overlap => f.write_str("overlap"),
        }
    }
}

impl FromStr for Metric {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        choose("a metric", text, &Self::all().collect::<Vec<_>>())
    }
}
