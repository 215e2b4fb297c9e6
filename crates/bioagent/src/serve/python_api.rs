//! The routes that clients of the Python BioAgent call.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use bioagent_qc::{SampleId, Task};
use candor::runs::{RunFilter, RunState, RunSummary};
use candor::{AnyWorkflow, Outcome};
use candor_server::{Jobs, JsonBody, Params, Problem, Segments, Submission};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Order;
use crate::KIND;

const MOST_JOBS: u32 = 10_000;

pub(super) fn routes(jobs: Jobs, analyst: Arc<dyn AnyWorkflow>) -> Router {
    Router::new()
        .route("/api/v1/agent/analyse", post(analyse).with_state((jobs.clone(), analyst)))
        .route("/api/v1/agent/results/{job_id}", get(result))
        .route("/api/v1/agent/jobs", get(list))
        .with_state(jobs)
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Queued,
    Running,
    Complete,
    Degraded,
    Error,
}

impl Status {
    fn of(run: &RunSummary) -> Self {
        match run.state {
            RunState::Queued => Self::Queued,
            RunState::Running => Self::Running,
            // No worker takes up an interrupted command, so a client must not wait for it.
            RunState::Interrupted | RunState::Error => Self::Error,
            RunState::Ended if run.outcome == Some(Outcome::Complete) => Self::Complete,
            RunState::Ended => Self::Degraded,
        }
    }
}

/// Other fields are dropped, as those clients are used to.
#[derive(Deserialize)]
struct Body {
    sample_id: SampleId,
    task: Option<Task>,
}

async fn analyse(
    State((jobs, analyst)): State<(Jobs, Arc<dyn AnyWorkflow>)>,
    headers: HeaderMap,
    JsonBody(Body { sample_id, task }): JsonBody<Body>,
) -> Result<(StatusCode, Json<Value>), Problem> {
    let order = Order { sample_id, task };
    let id = jobs.submit(&*analyst, Submission::new(json!(order), &headers)?).await?;
    let message = format!("The report on {} will be at /api/v1/agent/results/{id}", order.sample_id);
    Ok((StatusCode::ACCEPTED, Json(json!({"job_id": id, "status": Status::Queued, "message": message}))))
}

async fn result(State(jobs): State<Jobs>, Segments(id): Segments<String>) -> Result<Json<Value>, Problem> {
    let (run, mut result) = super::find_analysis(&jobs, &id).await?;
    if let Value::Object(fields) = &mut result {
        // A job that is unfinished, set aside or erased has none of the analyst's own fields.
        let stand_ins = [
            ("sample_id", json!(run.title)),
            ("status", json!(Status::of(&run))),
            ("report", json!(fields.get("message"))),
            ("verdict", Value::Null),
            ("alerts_found", Value::Null),
            ("pubmed_citations", json!([])),
            ("tools_called", json!([])),
        ];
        for (name, value) in stand_ins {
            fields.entry(name).or_insert(value);
        }
        if run.outcome.is_none() {
            fields.insert("duration_seconds".to_owned(), Value::Null);
        }
        fields.insert("job_id".to_owned(), run.id.into());
    }
    Ok(Json(result))
}

#[derive(Serialize)]
struct Job {
    status: Status,
    job_id: String,
    sample_id: Option<String>,
}

#[derive(Deserialize)]
struct Window {
    before: Option<String>,
}

/// The newest analyses, in the order of their submission.
async fn list(State(jobs): State<Jobs>, Params(window): Params<Window>) -> Result<Json<Vec<Job>>, Problem> {
    let filter = RunFilter { kind: Some(KIND.to_owned()), before: window.before, ..RunFilter::default() };
    let job = |run: RunSummary| Job { status: Status::of(&run), job_id: run.id, sample_id: run.title };
    Ok(Json(jobs.page(&filter, MOST_JOBS).await?.into_iter().rev().map(job).collect()))
}
