//! Finding stored runs, with the answer for a client that names none.

use candor::runs::{RunFilter, RunState, RunSummary};
use candor::{Error, RunResult, Store};

use crate::Problem;

pub(crate) async fn summary(store: &Store, id: &str) -> Result<RunSummary, Problem> {
    Ok(store.run(id).await?.ok_or_else(|| Error::NoSuchRun(id.to_owned()))?)
}

/// A run's line, and its result if it has one that is not erased.
pub(crate) async fn find(store: &Store, id: &str) -> Result<(RunSummary, Option<RunResult>), Problem> {
    let mut run = summary(store, id).await?;
    if run.outcome.is_none() || run.title.is_none() {
        return Ok((run, None));
    }
    let result = store.result(id).await?;
    if result.is_none() {
        // It was resolved in between.
        (run.outcome, run.state) = (None, RunState::Queued);
    }
    Ok((run, result))
}

/// A cursor that names no run is an error, since the list would otherwise seem to have ended.
pub(crate) async fn page(store: &Store, filter: &RunFilter, limit: u32) -> Result<Vec<RunSummary>, Problem> {
    let runs = store.runs(filter, limit).await?;
    if let (Some(cursor), true) = (&filter.before, runs.is_empty())
        && store.run(cursor).await?.is_none()
    {
        return Err(Problem::invalid("`before` must be the ID of a stored run; list again from the start"));
    }
    Ok(runs)
}
