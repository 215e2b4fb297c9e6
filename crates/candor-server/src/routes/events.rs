//! A run's journal: live as server-sent events, and whole as a trace.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use candor::journal::{Entry, Event};
use candor::{MODEL, Store, StoreError};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use utoipa::ToSchema;
use utoipa::openapi::{ObjectBuilder, Type};

use super::Reader;
use crate::lookup::summary;
use crate::{Problem, Segments};

/// How often the store is asked for what other processes have written.
const POLL: Duration = Duration::from_millis(250);
/// A run that was last heard of in this process is unlikely to have moved.
const POLL_IF_LOCAL: Duration = Duration::from_secs(2);

/// Each `type` adds fields of its own.
#[derive(Serialize, ToSchema)]
#[schema(as = Event)]
struct Shown {
    seq: u32,
    /// Milliseconds since the Unix epoch.
    at: u64,
    /// Milliseconds of running time.
    elapsed: u64,
    #[serde(flatten)]
    #[schema(schema_with = event_type)]
    event: Event,
    #[schema(required)]
    payload: Option<Value>,
    /// Its payload is a model's text that has not passed the claim check.
    unchecked: bool,
}

fn event_type() -> ObjectBuilder {
    let types = "started, step, call, attempt, retry, succeeded, failed, resolved, note or finished. More may be added.";
    let name = ObjectBuilder::new().schema_type(Type::String).description(Some(types));
    ObjectBuilder::new().property("type", name).required("type")
}

#[derive(Serialize, ToSchema)]
pub(super) struct Trace {
    events: Vec<Shown>,
}

fn show(entry: Entry, with_unchecked: bool) -> Shown {
    let unchecked = match &entry.event {
        Event::Succeeded { tool, .. } => tool == MODEL,
        Event::Note { name } => name.contains("draft") || name.starts_with("rejected"),
        _ => false,
    };
    let mut payload = entry.payload.as_deref().filter(|_| with_unchecked || !unchecked).cloned();
    if let (Event::Started { .. }, Some(Value::Object(fields))) = (&entry.event, &mut payload) {
        fields.shift_remove("config");
    }
    Shown { seq: entry.seq, at: entry.at, elapsed: entry.elapsed, event: entry.event, payload, unchecked }
}

/// Get a run's events so far
#[utoipa::path(get, path = "/api/v1/runs/{id}/trace", operation_id = "getTrace",
    responses((status = 200, body = Trace,
        description = "Once the run has ended, they include the model's unchecked text.")))]
pub(super) async fn trace(
    State(reader): State<Reader>,
    Segments(id): Segments<String>,
) -> Result<Json<Trace>, Problem> {
    let ended = summary(&reader.store, &id).await?.outcome.is_some();
    let entries = reader.store.entries(&id, 0).await?;
    Ok(Json(Trace { events: entries.into_iter().map(|entry| show(entry, ended)).collect() }))
}

/// Follow a run's events
#[utoipa::path(get, path = "/api/v1/runs/{id}/events", operation_id = "followRun",
    params(("Last-Event-ID" = Option<u32>, Header, nullable = false, description = "Begin after this event.")),
    responses(
        (status = 200, body = String, content_type = "text/event-stream",
            description = "Server-sent events, each an Event as JSON, closing after the last."),
        (status = 204, description = "The run has ended, and there is nothing after Last-Event-ID.")))]
pub(super) async fn stream(
    State(reader): State<Reader>,
    Segments(id): Segments<String>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let after = match headers.get("last-event-id") {
        None => 0,
        Some(value) => value
            .to_str()
            .ok()
            .and_then(|text| text.parse::<u32>().ok())
            .ok_or_else(|| Problem::invalid("Last-Event-ID must be the number of an event"))?,
    };
    let ended = summary(&reader.store, &id).await?.outcome.is_some();
    if after > 0 && reader.store.entries(&id, after - 1).await?.is_empty() && !ended {
        return Err(Problem::invalid("Last-Event-ID is past this run's last event"));
    }
    if ended && reader.store.entries(&id, after).await?.is_empty() {
        // The one status at which a browser stops reconnecting.
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let follower = Follower {
        changes: reader.feed.subscribe(&id),
        store: reader.store,
        id,
        after,
        poll: POLL,
        ended: false,
    };
    let events = stream::try_unfold(follower, Follower::next)
        .map_ok(|entries| stream::iter(entries).map(Ok::<_, StoreError>))
        .try_flatten()
        .map_ok(|entry| {
            sse::Event::default().id(entry.seq.to_string()).data(json!(show(entry, false)).to_string())
        });
    // The header keeps nginx from holding events back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

struct Follower {
    store: Store,
    changes: watch::Receiver<()>,
    id: String,
    after: u32,
    poll: Duration,
    ended: bool,
}

impl Follower {
    async fn next(mut self) -> Result<Option<(Vec<Entry>, Self)>, StoreError> {
        while !self.ended {
            let entries = self.store.entries(&self.id, self.after).await?;
            if let Some(last) = entries.last() {
                (self.after, self.ended) = (last.seq, matches!(last.event, Event::Finished { .. }));
                return Ok(Some((entries, self)));
            }
            tokio::select! {
                Ok(()) = self.changes.changed() => self.poll = POLL_IF_LOCAL,
                () = tokio::time::sleep(self.poll) => {}
            }
        }
        Ok(None)
    }
}
