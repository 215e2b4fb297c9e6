//! Finding stored runs, with the answer for a client that names none.

use candor::runs::{RunFilter, RunState, RunSummary};
use candor::{Error, Store};
use serde_json::{Value, json};

use crate::Problem;

pub(crate) async fn summary(store: &Store, id: &str) -> Result<RunSummary, Problem> {
    Ok(store.run(id).await?.ok_or_else(|| Error::NoSuchRun(id.to_owned()))?)
}

/// Until a run has a result, and once that is erased, its line in the list stands for it.
pub(crate) async fn find(store: &Store, id: &str) -> Result<(RunSummary, Value), Problem> {
    let mut run = summary(store, id).await?;
    if run.outcome.is_some() && run.title.is_some() {
        match store.result(id).await? {
            Some(result) => return Ok((run, json!(result))),
            // It was resolved in between.
            None => (run.outcome, run.state) = (None, RunState::Queued),
        }
    }
    let line = json!(run);
    Ok((run, line))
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
