//! The whole service, put together.

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use candor::{AnyWorkflow, Error};
use futures_util::FutureExt;
use serde_json::{Map, Value};
use tokio::net::TcpListener;

use crate::routes::{self, Intake};
use crate::{Jobs, Security, jobs, listen, openapi, pages};

/// An API and a worker on one queue.
#[must_use]
pub struct Server {
    service: &'static str,
    jobs: Jobs,
    intake: Intake,
    body_schema: Value,
    routes: Router,
    paths: Map<String, Value>,
    script: &'static str,
}

impl Server {
    /// `POST /api/v1/runs` starts `workflow`, which `jobs` hosts. `read` turns a request's body, which
    /// `body_schema` describes, into the workflow's input, or says what is wrong with it: whatever it
    /// lets through, any client may ask for.
    pub fn new(
        service: &'static str,
        jobs: Jobs,
        workflow: Arc<dyn AnyWorkflow>,
        body_schema: Value,
        read: impl Fn(Value) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        let intake = Intake { workflow, read: Box::new(read), others: Vec::new() };
        let script = pages::QUESTION_AND_ANSWER;
        Self { service, jobs, intake, body_schema, routes: Router::new(), paths: Map::new(), script }
    }

    /// Fits the pages to the program. `script` is a module that exports a `Program`; see `assets/types.d.ts`.
    pub fn with_script(self, script: &'static str) -> Self {
        Self { script, ..self }
    }

    /// A body that has `field` starts `workflow` instead, and is its input as it stands.
    pub fn with_other_run(mut self, field: &'static str, workflow: Arc<dyn AnyWorkflow>) -> Self {
        self.intake.others.push((field, workflow));
        self
    }

    /// Adds the program's own routes behind the same security, with their OpenAPI `paths`.
    pub fn with_routes(mut self, routes: Router, paths: Map<String, Value>) -> Self {
        self.paths.extend(paths);
        Self { routes: self.routes.merge(routes), ..self }
    }

    /// Answers requests and runs jobs until `stop`. Results can be read until the last run has wound up.
    pub async fn serve(
        self,
        listener: TcpListener,
        security: Security,
        stop: impl Future<Output = ()> + Send + 'static,
    ) -> Result<(), Error> {
        let Self { service, jobs, intake, body_schema, routes, paths, script } = self;
        let schema = Arc::new(openapi::document(service, body_schema, paths)?);
        let routes = routes
            .merge(pages::with_chat(intake.workflow.identity().name, script))
            .merge(routes::reading(jobs.store().clone(), jobs.feed().clone()))
            .merge(routes::changing(jobs.clone(), intake))
            .route("/openapi.json", get(async move || Json(schema)));
        run(service, jobs, Some((listener, security, routes)), stop).await
    }
}

/// Runs jobs until `stop`. With `http`, it also answers `/health` and `/metrics`.
pub async fn work(
    service: &'static str,
    jobs: Jobs,
    http: Option<(Security, TcpListener)>,
    stop: impl Future<Output = ()> + Send + 'static,
) -> Result<(), Error> {
    run(service, jobs, http.map(|(security, listener)| (listener, security, Router::new())), stop).await
}

async fn run(
    service: &'static str,
    jobs: Jobs,
    http: Option<(TcpListener, Security, Router)>,
    stop: impl Future<Output = ()> + Send + 'static,
) -> Result<(), Error> {
    let (working, stopped) = tokio::sync::oneshot::channel::<()>();
    let worker = jobs::work(jobs.clone(), stop).inspect(|_| drop(working));
    let server = async {
        let Some((listener, security, routes)) = http else { return Ok(()) };
        let routes =
            routes.merge(routes::health(service, jobs.store().clone())).merge(jobs.metrics().routes());
        listen(listener, security.protect(routes), stopped.map(drop)).await
    };
    tokio::try_join!(worker, server)?;
    if let Some(traces) = jobs.options().traces.clone() {
        traces.flush().await;
    }
    Ok(())
}
