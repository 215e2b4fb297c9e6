//! Which runs are to be judged.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::value::{InvalidValue, parse_instant, serde_as_text};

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
