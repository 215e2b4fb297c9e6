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

use super::Reader;
use crate::lookup::summary;
use crate::{Problem, Segments};

/// How often the store is asked for what other processes have written.
const POLL: Duration = Duration::from_millis(250);
/// A run that was last heard of in this process is unlikely to have moved.
const POLL_IF_LOCAL: Duration = Duration::from_secs(2);

#[derive(Serialize)]
struct Shown<'a> {
    seq: u32,
    at: u64,
    elapsed: u64,
    #[serde(flatten)]
    event: &'a Event,
    payload: Option<Value>,
    /// Its payload is a model's text that has not passed the claim check.
    unchecked: bool,
}

fn show(entry: &Entry, with_unchecked: bool) -> Value {
    let unchecked = match &entry.event {
        Event::Succeeded { tool, .. } => tool == MODEL,
        Event::Note { name } => name.contains("draft") || name.starts_with("rejected"),
        _ => false,
    };
    let mut payload = entry.payload.as_deref().filter(|_| with_unchecked || !unchecked).cloned();
    if let (Event::Started { .. }, Some(Value::Object(fields))) = (&entry.event, &mut payload) {
        fields.shift_remove("config");
    }
    json!(Shown {
        seq: entry.seq,
        at: entry.at,
        elapsed: entry.elapsed,
        event: &entry.event,
        payload,
        unchecked
    })
}

pub(super) async fn trace(
    State(reader): State<Reader>,
    Segments(id): Segments<String>,
) -> Result<Json<Value>, Problem> {
    let ended = summary(&reader.store, &id).await?.outcome.is_some();
    let entries = reader.store.entries(&id, 0).await?;
    Ok(Json(json!({"events": entries.iter().map(|entry| show(entry, ended)).collect::<Vec<_>>()})))
}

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
            sse::Event::default().id(entry.seq.to_string()).data(show(&entry, false).to_string())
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
