//! The routes that read the store, which need no job queue, and those that change it.

mod events;
mod list;
mod stats;
mod submit;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use candor::Store;
use serde_json::{Value, json};

pub(crate) use self::submit::{Intake, changing};
use crate::jobs::Feed;
use crate::lookup::find;
use crate::{Problem, Segments};

#[derive(Clone)]
struct Reader {
    store: Store,
    feed: Feed,
}

/// `GET /health`, which fails while the store cannot be written.
pub fn health(service: &'static str, store: Store) -> Router {
    let answer = async move |State(store): State<Store>| {
        if !store.is_writable().await {
            return Err(Problem::new(
                axum::http::StatusCode::SERVICE_UNAVAILABLE,
                "the store cannot be written",
            ));
        }
        Ok(Json(json!({"status": "ok", "service": service, "version": env!("CARGO_PKG_VERSION")})))
    };
    Router::new().route("/health", get(answer)).with_state(store)
}

/// The operations page, and the lists, results, event streams, traces and statistics that it reads.
pub fn operations(store: Store) -> Router {
    reading(store, Feed::default()).merge(crate::pages::without_chat())
}

pub(crate) fn reading(store: Store, feed: Feed) -> Router {
    Router::new()
        .route("/api/v1/runs", get(list::runs))
        .route("/api/v1/runs/{id}", get(result))
        .route("/api/v1/runs/{id}/events", get(events::stream))
        .route("/api/v1/runs/{id}/trace", get(events::trace))
        .route("/api/v1/stats", get(stats::stats))
        .with_state(Reader { store, feed })
}

async fn result(
    State(reader): State<Reader>,
    Segments(id): Segments<String>,
) -> Result<Json<Value>, Problem> {
    Ok(Json(find(&reader.store, &id).await?.1))
}

/// `7d` ago, or a date or time such as `2026-12-01T08:00:00Z`, in milliseconds since the Unix epoch.
fn moment(name: &str, text: &str) -> Result<u64, Problem> {
    if let Ok(ago) = humantime::parse_duration(text) {
        return Ok(crate::now().saturating_sub(u64::try_from(ago.as_millis()).unwrap_or(u64::MAX)));
    }
    let time = text.parse::<jiff::Timestamp>().or_else(|_| format!("{text}T00:00Z").parse());
    let time = time.map_err(|_| {
        Problem::invalid(format!("`{name}` must be like 7d, 2026-12-01 or 2026-12-01T08:00:00Z"))
    })?;
    Ok(time.as_millisecond().max(0).unsigned_abs())
}
