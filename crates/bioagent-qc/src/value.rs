//! Values that are checked once, when they are made or read back.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::{Deserialize, Deserializer, Serialize, de};

/// A value that a person or a source gave is unusable. The text says what would be accepted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidValue(pub(crate) String);

/// Serialises a type as its `Display` text and reads it back through `FromStr`.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_as_text;

/// A number from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Ratio(f64);

impl Ratio {
    pub const ZERO: Self = Self(0.0);

    pub fn new(value: f64) -> Result<Self, InvalidValue> {
        if (0.0..=1.0).contains(&value) {
            Ok(Self(value.abs()))
        } else {
            Err(InvalidValue(format!("{value} is not a ratio from 0 to 1")))
        }
    }

    /// `part / (part + rest)`; 0/0 is undefined.
    pub fn share(part: u64, rest: u64) -> Option<Self> {
        (part > 0 || rest > 0).then(|| Self(part as f64 / (part as f64 + rest as f64)))
    }

    /// The F1 of a precision and a recall. Finding nothing scores 0, even with no precision.
    pub fn f1(precision: Option<Self>, recall: Option<Self>) -> Option<Self> {
        let Self(recall) = recall?;
        if recall == 0.0 {
            return Some(Self::ZERO);
        }
        let Self(precision) = precision?;
        Some(Self((2.0 * precision * recall / (precision + recall)).min(1.0)))
    }

    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Ratio {
    type Error = InvalidValue;

    fn try_from(value: f64) -> Result<Self, InvalidValue> {
        Self::new(value)
    }
}

/// A number that is neither NaN nor infinite.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Finite(f64);

impl Finite {
    pub fn new(value: f64) -> Result<Self, InvalidValue> {
        if value.is_finite() {
            Ok(Self(value))
        } else {
            Err(InvalidValue(format!("{value} is not a number")))
        }
    }

    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Finite {
    type Error = InvalidValue;

    fn try_from(value: f64) -> Result<Self, InvalidValue> {
        Self::new(value)
    }
}

/// A sample's name: safe in a URL path, a file name and a table cell.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
#[schema(min_length = 1, max_length = 128, examples("HG002"))]
pub struct SampleId(String);
serde_as_text!(SampleId);

impl SampleId {
    const MAX_LENGTH: usize = 128;

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The few of `known` for which this ID may be a slip, nearest first.
    pub fn near_misses<'a>(&self, known: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let bare = |id: &Self| id.0.to_lowercase().replace(['.', '_', '-'], "");
        let typed = bare(self);
        let slips = if typed.chars().count() < 8 { 1 } else { 2 };
        let distances = known.into_iter().map(|id| (strsim::osa_distance(&typed, &bare(id)), id));
        let mut near: Vec<_> = distances.filter(|&(distance, id)| distance <= slips && id != self).collect();
        near.sort();
        near.into_iter().take(3).map(|(_, id)| id.clone()).collect()
    }
}

impl FromStr for SampleId {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let id = text.trim();
        let problem = if id.is_empty() {
            "the sample ID is empty".to_owned()
        } else if id.chars().count() > Self::MAX_LENGTH {
            format!("the sample ID is longer than {} characters", Self::MAX_LENGTH)
        } else if id.contains(char::REPLACEMENT_CHARACTER) {
            return Err(InvalidValue(format!(
                "the sample ID {id:?} is not UTF-8 text; save its file as UTF-8"
            )));
        } else if let Some(bad) = id.chars().find(|&c| !c.is_alphanumeric() && !"._-+".contains(c)) {
            format!("the sample ID {id:?} holds {bad:?}")
        } else if !id.starts_with(char::is_alphanumeric) {
            format!("the sample ID {id:?} does not start with a letter or digit")
        } else {
            return Ok(Self(id.to_owned()));
        };
        Err(InvalidValue(format!("{problem}; an ID has letters, digits and . _ - +, such as HG002")))
    }
}

impl fmt::Display for SampleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// `None` if there is nothing to suggest.
pub fn did_you_mean(near: &[SampleId]) -> Option<String> {
    let names: Vec<&str> = near.iter().map(SampleId::as_str).collect();
    (!near.is_empty()).then(|| format!("did you mean {}?", names.join(" or ")))
}

/// Reads an ISO 8601 date or time. One without an offset is taken as UTC, so that the machine's
/// time zone never changes a result.
pub(crate) fn parse_instant(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| in_utc(text.parse().ok()?))
}

/// For serde: on SQLite, the pipeline API writes its UTC times without an offset.
pub(crate) fn instant<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    let text = String::deserialize(deserializer)?;
    parse_instant(&text).ok_or_else(|| de::Error::custom(format!("{text:?} is not a date")))
}

pub(crate) fn in_utc(time: DateTime) -> Option<Timestamp> {
    Offset::UTC.to_timestamp(time).ok()
}

/// Joins the first few of `names`, and counts the rest.
pub(crate) fn short_list<T: fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    let mut names = names.into_iter();
    let shown = names.by_ref().take(12).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Finds the option that `text` names, ignoring letter case and `-` for `_`.
pub(crate) fn choose<T: Copy + fmt::Display>(
    what: &str,
    text: &str,
    options: &[T],
) -> Result<T, InvalidValue> {
    let plain = |name: &str| name.trim().to_lowercase().replace('-', "_");
    options.iter().copied().find(|option| plain(&option.to_string()) == plain(text)).ok_or_else(|| {
        let names: Vec<String> = options.iter().map(T::to_string).collect();
        InvalidValue(format!("{text:?} is not {what}; use one of {}", names.join(", ")))
    })
}
