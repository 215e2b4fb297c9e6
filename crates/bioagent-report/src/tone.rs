//! Whether something is good news. Each format shows it by more than colour.

use bioagent_qc::{Status, Verdict};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Doubtful,
    Bad,
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Good,
            Verdict::Incomplete => Self::Doubtful,
            Verdict::Fail => Self::Bad,
        }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::UncertainPass => Self::Doubtful,
            _ => status.verdict().map_or(Self::Doubtful, Self::from),
        }
    }
}
