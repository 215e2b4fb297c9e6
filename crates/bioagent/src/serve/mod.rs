//! The analyst as an HTTP service: what it takes, and the routes that it adds to the common ones.

mod python_api;
mod reports;

use std::sync::Arc;

use axum::http::StatusCode;
use bioagent_qc::{SampleId, Task};
use candor::runs::RunSummary;
use candor::{AnyWorkflow, Environment, Store};
use candor_cli::serve::Hosting;
use candor_server::{Jobs, Problem, Server};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::ask::Asker;
use crate::{Analyst, KIND, Settings};

/// What the service adds to the OpenAPI document.
#[derive(Deserialize)]
struct Description {
    run_request: Value,
    paths: Map<String, Value>,
}

/// All that a client may say of an analysis. Unlike a [`Request`](crate::Request), it cannot name a file.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Order {
    sample_id: SampleId,
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<Task>,
}

pub(crate) struct Service {
    analyst: Arc<dyn AnyWorkflow>,
    asker: Arc<dyn AnyWorkflow>,
    description: Description,
}

impl Service {
    pub fn new(settings: Settings, environment: &Environment, store: Store) -> anyhow::Result<Self> {
        Ok(Self {
            asker: Arc::new(Asker::new(&settings, environment, store)?),
            analyst: Arc::new(Analyst::new(settings, environment)?),
            description: serde_json::from_str(include_str!("openapi.json"))?,
        })
    }

    /// A verdict must never be stored beside thresholds that did not give it.
    pub fn hosting(&self) -> Hosting {
        Hosting { workflows: vec![self.analyst.clone(), self.asker.clone()], same_settings: true }
    }

    pub fn server(self, jobs: Jobs) -> Server {
        let routes =
            python_api::routes(jobs.clone(), self.analyst.clone()).merge(reports::routes(jobs.clone()));
        let read =
            |body| Order::deserialize(body).and_then(serde_json::to_value).map_err(|error| error.to_string());
        Server::new(KIND, jobs, self.analyst, self.description.run_request, read)
            .with_script(include_str!("../../assets/bioagent.js"))
            .with_routes(routes, self.description.paths)
            .with_other_run("about", self.asker.clone())
            .with_other_run("question", self.asker)
    }
}

/// As [`Jobs::find`], but another agent's run in a shared store is not found.
async fn find_analysis(jobs: &Jobs, id: &str) -> Result<(RunSummary, Value), Problem> {
    let (run, result) = jobs.find(id).await?;
    if run.kind != KIND {
        return Err(Problem::new(StatusCode::NOT_FOUND, format!("run {id} is not an analysis")));
    }
    Ok((run, result))
}
