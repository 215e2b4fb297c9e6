//! Starting, cancelling and resolving runs, and their conversations.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use candor::AnyWorkflow;
use candor::runs::RunFilter;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{Jobs, JsonBody, Problem, Segments, Submission};

/// What `POST /api/v1/runs` starts, and how its body becomes that workflow's input.
pub(crate) struct Intake {
    pub workflow: Arc<dyn AnyWorkflow>,
    pub read: Box<dyn Fn(Value) -> Result<Value, String> + Send + Sync>,
    /// Each is started in its place by a body with that field.
    pub others: Vec<(&'static str, Arc<dyn AnyWorkflow>)>,
}

pub(crate) fn changing(jobs: Jobs, intake: Intake) -> Router {
    Router::new()
        .route("/api/v1/runs", post(submit).with_state((jobs.clone(), Arc::new(intake))))
        .route("/api/v1/runs/{id}/cancel", post(cancel))
        .route("/api/v1/runs/{id}/resolve", post(resolve))
        .route("/api/v1/conversations/{id}", get(conversation))
        .with_state(jobs)
}

fn accepted(id: &str) -> impl IntoResponse + use<> {
    (StatusCode::ACCEPTED, [(header::LOCATION, format!("/api/v1/runs/{id}"))], Json(json!({"id": id})))
}

async fn submit(
    State((jobs, intake)): State<(Jobs, Arc<Intake>)>,
    headers: HeaderMap,
    JsonBody(mut body): JsonBody<Map<String, Value>>,
) -> Result<impl IntoResponse, Problem> {
    let conversation = match body.shift_remove("conversation") {
        None | Some(Value::Null) => None,
        Some(Value::String(id)) => Some(id),
        Some(_) => return Err(Problem::invalid("`conversation` must be a string")),
    };
    let (workflow, input) = match intake.others.iter().find(|(field, _)| body.contains_key(*field)) {
        Some((_, other)) => (other, body.into()),
        None => (&intake.workflow, (intake.read)(body.into()).map_err(Problem::invalid)?),
    };
    let submission = Submission { conversation, ..Submission::new(input, &headers)? };
    Ok(accepted(&jobs.submit(&**workflow, submission).await?))
}

async fn cancel(
    State(jobs): State<Jobs>,
    Segments(id): Segments<String>,
) -> Result<impl IntoResponse, Problem> {
    jobs.cancel(&id).await?;
    Ok(accepted(&id))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Finding {
    applied: bool,
}

async fn resolve(
    State(jobs): State<Jobs>,
    Segments(id): Segments<String>,
    JsonBody(finding): JsonBody<Finding>,
) -> Result<impl IntoResponse, Problem> {
    jobs.resolve(&id, finding.applied).await?;
    Ok(accepted(&id))
}

/// A conversation begins with its first run, so one that is not known is empty.
async fn conversation(
    State(jobs): State<Jobs>,
    Segments(id): Segments<String>,
) -> Result<Json<Value>, Problem> {
    let filter = RunFilter { conversation: Some(id.clone()), ..RunFilter::default() };
    let mut runs = jobs.store().runs(&filter, u32::MAX).await?;
    runs.reverse();
    let tokens: u64 = runs.iter().map(|run| run.tokens).sum();
    let cost_usd = runs.iter().try_fold(0.0, |sum, run| Some(sum + run.cost_usd?));
    let limit = jobs.options().max_runs_per_conversation;
    Ok(Json(json!({"id": id, "runs": runs, "tokens": tokens, "cost_usd": cost_usd, "limit": limit})))
}
