//! The paged list of runs.

use axum::Json;
use axum::extract::State;
use candor::runs::{RunFilter, RunSummary};
use serde::{Deserialize, Serialize};

use super::{Reader, moment};
use crate::lookup::page;
use crate::{Params, Problem};

const PAGE: u32 = 50;
const LARGEST_PAGE: u32 = 1000;

/// A misspelt filter is an error, since the list would otherwise seem to match it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Filters {
    id: Option<String>,
    agent: Option<String>,
    kind: Option<String>,
    conversation: Option<String>,
    outcome: Option<String>,
    since: Option<String>,
    until: Option<String>,
    #[serde(default)]
    no_success: bool,
    #[serde(default)]
    retried: bool,
    failed_tool: Option<String>,
    failed_status: Option<u16>,
    before: Option<String>,
    limit: Option<u32>,
}

#[derive(Serialize)]
pub(super) struct Page {
    runs: Vec<RunSummary>,
    /// The `before` of the next page.
    next: Option<String>,
}

pub(super) async fn runs(
    State(reader): State<Reader>,
    Params(asked): Params<Filters>,
) -> Result<Json<Page>, Problem> {
    let limit = asked.limit.unwrap_or(PAGE);
    if !(1..=LARGEST_PAGE).contains(&limit) {
        return Err(Problem::invalid(format!("`limit` must be 1 to {LARGEST_PAGE}")));
    }
    if asked.failed_status.is_some() && asked.failed_tool.is_none() {
        return Err(Problem::invalid("`failed_status` needs `failed_tool`"));
    }
    let outcome = |name: String| if name == "unfinished" { Ok(None) } else { name.parse().map(Some) };
    let filter = RunFilter {
        id: asked.id,
        agent: asked.agent,
        kind: asked.kind,
        conversation: asked.conversation,
        outcome: asked.outcome.map(outcome).transpose().map_err(Problem::invalid)?,
        since: asked.since.map(|text| moment("since", &text)).transpose()?,
        until: asked.until.map(|text| moment("until", &text)).transpose()?,
        no_success: asked.no_success,
        retried: asked.retried,
        failure: asked.failed_tool.map(|tool| (tool, asked.failed_status)),
        before: asked.before,
    };
    let mut runs = page(&reader.store, &filter, limit + 1).await?;
    let more = runs.len() > limit as usize;
    runs.truncate(limit as usize);
    Ok(Json(Page { next: runs.last().filter(|_| more).map(|last| last.id.clone()), runs }))
}
