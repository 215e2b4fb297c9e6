//! Which parts of an analysis are asked for.

use std::fmt;
use std::str::FromStr;

use crate::value::{InvalidValue, choose, serde_as_text};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, utoipa::ToSchema)]
#[schema(rename_all = "snake_case")]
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
