//! What the check reports.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A claim that the evidence does not support.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unsupported {
    /// The sort of claim.
    pub kind: Kind,
    /// The claim as written, such as `$1,240`.
    pub text: String,
    /// One sentence that a model can repair its answer from.
    pub reason: String,
}

impl Unsupported {
    pub(crate) fn new(kind: Kind, text: &str, reason: impl Into<String>) -> Self {
        Self { kind, text: shortened(text), reason: reason.into() }
    }
}

/// A finding goes into prompts and logs, so a megabyte of digits must not.
fn shortened(text: &str) -> String {
    let mut chars = text.chars();
    let mut short: String = chars.by_ref().take(200).collect();
    if chars.next().is_some() {
        short.push('…');
    }
    short
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\": {}", self.text, self.reason)
    }
}

impl std::error::Error for Unsupported {}

/// The sorts of claim that are checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// A number, amount, date, time or identifier that is not in the evidence, or belongs to something else.
    Figure,
    /// A comparison, or a statement of passing or failing, that is false.
    Comparison,
    /// "There are none", where there are some or nobody could find out.
    Absence,
    /// A statement about the data of a subject whose lookup failed.
    FailedSubject,
    /// A paper that was not retrieved, or a quotation that is not in it.
    Citation,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Figure => "figure",
            Self::Comparison => "comparison",
            Self::Absence => "absence",
            Self::FailedSubject => "failed_subject",
            Self::Citation => "citation",
        })
    }
}

/// What has been made of one sentence so far, by the place of each token.
#[derive(Default)]
pub(crate) struct Notes {
    pub found: Vec<(usize, Unsupported)>,
    /// Figures already judged as part of a count or a comparison.
    pub settled: Vec<usize>,
}

impl Notes {
    pub fn flag(&mut self, at: usize, kind: Kind, text: &str, reason: impl Into<String>) {
        self.found.push((at, Unsupported::new(kind, text, reason)));
    }
}
