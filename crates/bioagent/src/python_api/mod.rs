//! All that is kept for the clients and `.env` files of the Python BioAgent: its routes, its `status`, and
//! the variables that only it named. `AGENT_MODEL`, `AGENT_MAX_TOKENS` and `MAX_RUNS_PER_SESSION` are any
//! Candor agent's too.

mod routes;

use candor::Outcome;
use candor::runs::{RunState, RunSummary};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use self::routes::routes;

pub(crate) const PIPELINE: &str = "PIPELINE_API_BASE";
pub(crate) const FETCH_RETRIES: &str = "AGENT_MAX_FETCH_RETRIES";
pub(crate) const PUBMED_RETRIES: &str = "AGENT_MAX_PUBMED_RETRIES";

/// `complete` does not mean that the sample passed: read `verdict`.
#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Queued,
    Running,
    Complete,
    Degraded,
    Error,
}

impl Status {
    pub fn after(outcome: Outcome) -> Self {
        if outcome == Outcome::Complete { Self::Complete } else { Self::Degraded }
    }

    fn of(run: &RunSummary) -> Self {
        match run.state {
            RunState::Queued => Self::Queued,
            RunState::Running => Self::Running,
            // No worker takes up an interrupted command, so a client must not wait for it.
            RunState::Interrupted | RunState::Error => Self::Error,
            RunState::Ended => run.outcome.map_or(Self::Degraded, Self::after),
        }
    }
}
