//! A run's report, for the chat and for download.

use axum::Router;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use candor::StoreError;
use candor_server::{Jobs, Problem};

use crate::Stored;

pub(super) fn routes(jobs: Jobs) -> Router {
    Router::new().route("/api/v1/reports/{id}/{format}", get(download)).with_state(jobs)
}

fn not_found(detail: String) -> Problem {
    Problem::new(StatusCode::NOT_FOUND, detail)
}

async fn download(
    State(jobs): State<Jobs>,
    Path((id, format)): Path<(String, String)>,
) -> Result<Response, Problem> {
    let (run, result) = super::find_analysis(&jobs, &id).await?;
    if run.outcome.is_none() {
        return Err(not_found(format!("run {id} has not ended")));
    }
    let report = Stored::load(jobs.store(), &id).await?.report()?;
    let (Some(report), Some(sample)) = (report, run.title) else {
        return Err(not_found(format!("run {id} has no report: it was set aside, or has been erased")));
    };
    let (media_type, text) = match format.as_str() {
        "md" => ("text/markdown; charset=utf-8", report.markdown()),
        "json" => {
            ("application/json", serde_json::to_string_pretty(&result).map_err(StoreError::from)? + "\n")
        }
        _ => return Err(not_found("a report comes as html, md or json".to_owned())),
    };
    let name = format!("{sample}-{id}.{format}")
        .replace(|c: char| !c.is_ascii_alphanumeric() && !".-+".contains(c), "_");
    let disposition = format!("attachment; filename=\"{name}\"");
    Ok(([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], text)
        .into_response())
}
