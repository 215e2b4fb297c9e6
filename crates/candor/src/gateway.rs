//! What the gateway needs of the runtime. Its runs belong to agents elsewhere, so they are recorded
//! here but never resumed: a person's finding ends one.

use std::sync::Arc;

use candor_core::failure::Effect;
use candor_core::gap::Gap;
use candor_core::journal::{CallId, Entry, Event, FORMAT, Tally};
use candor_core::ledger::{Ledger, Record};
use candor_core::outcome::{Ending, Outcome};
use serde_json::{Value, json};

use crate::driver::Recorder;
use crate::error::Error;
use crate::runtime::Runtime;
use crate::secret::Redactor;
use crate::store::{Commit, Lease, RunState, StoreError};

/// The `kind` under which the gateway's runs are stored.
pub const GATEWAY_KIND: &str = "gateway";
const APPLIED: &str = "applied";
const NOT_APPLIED: &str = "not_applied";

/// A run that happened elsewhere, and has ended.
pub struct Witnessed {
    /// Its ID, from [`Runtime::new_id`].
    pub id: String,
    /// The agent's name.
    pub agent: String,
    /// A line for lists of runs.
    pub title: String,
    /// In milliseconds since the Unix epoch.
    pub started_at: u64,
    /// All that lies between its start and its end, with payloads.
    pub events: Vec<(Event, Value)>,
    /// How it ended.
    pub ending: Ending,
    /// One word for lists.
    pub label: Option<String>,
    /// Masks its payloads. Without one, none is stored.
    pub redactor: Option<Redactor>,
}

/// What is known of the write that a gateway's run made, or stopped at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteState {
    /// The store has no such run.
    NoSuchRun,
    /// It is being sent.
    Underway,
    /// It waits for a person.
    Unknown,
    /// The service accepted it.
    Succeeded,
    /// A person found that it was applied.
    Confirmed,
    /// It was turned away, or a person found that it was not applied.
    NotApplied,
}

impl Runtime {
    /// Stores a finished run in one commit.
    pub async fn record(&self, run: Witnessed) -> Result<(), Error> {
        let Witnessed { id, agent, title, started_at, events, ending, label, redactor } = run;
        let mut recorder = Recorder::new(self, &id, Some(self.store.lease_new(&id)), &[]).since(started_at);
        let kept = |payload: Value| redactor.as_ref().map(|redactor| Arc::new(redactor.value(payload)));
        let (version, kind) = (env!("CARGO_PKG_VERSION").to_owned(), GATEWAY_KIND.to_owned());
        let started = Event::Started { format: FORMAT, version, agent: agent.clone(), kind };
        recorder.push_at(started_at, started, kept(json!({"title": title, "config": null, "input": null})));
        for (event, payload) in events {
            recorder.push(event, kept(payload));
        }
        let result = recorder.result(&agent, &ending);
        let payload = kept(serde_json::to_value(&result).map_err(StoreError::from)?);
        if payload.is_none() && ending.message().is_some() {
            tracing::error!(run = id, outcome = result.outcome.as_str(), "run ended without an answer");
        }
        recorder.push(Event::Finished { outcome: result.outcome, label }, payload);
        recorder.commit(Commit { durable: result.outcome == Outcome::NeedsHuman, last: true }).await
    }

    /// A run whose process died during its write is first handed to a person.
    pub async fn write_state(&self, id: &str) -> Result<WriteState, Error> {
        let Some(run) = self.store.run(id).await? else { return Ok(WriteState::NoSuchRun) };
        Ok(match (run.outcome, run.label.as_deref()) {
            (None, _) if run.state == RunState::Interrupted => {
                let lease = self.store.lease_stored(id).await?;
                self.conclude(id, lease, &self.store.entries(id, 0).await?, None).await?;
                // It may have ended after all while we took the lease.
                return Box::pin(self.write_state(id)).await;
            }
            (None, _) => WriteState::Underway,
            (_, Some(APPLIED)) => WriteState::Confirmed,
            (Some(Outcome::Complete), _) => WriteState::Succeeded,
            (Some(Outcome::Refused), _) => WriteState::NotApplied,
            (Some(_), _) => WriteState::Unknown,
        })
    }

    /// Ends a gateway's run: with a person's finding, or without one by asking for it.
    pub(crate) async fn conclude(
        &self,
        id: &str,
        lease: Lease,
        entries: &[Entry],
        applied: Option<bool>,
    ) -> Result<(), Error> {
        let tally = Tally::of(entries);
        let is_open =
            tally.outcome.is_none() || tally.outcome == Some(Outcome::NeedsHuman) && applied.is_some();
        let (Some((call, tool, asked)), Some(Event::Started { agent, .. }), true) =
            (last_write(entries), entries.first().map(|first| &first.event), is_open)
        else {
            lease.release().await?;
            return applied
                .map_or(Ok(()), |_| Err(Error::unusable(id, "it has no write that waits for a person")));
        };
        let mut recorder = Recorder::new(self, id, Some(lease), entries);
        let text = |name: &str| Some(asked?.get(name)?.as_str()?.to_owned());
        let mut ledger = Ledger::empty();
        let ending = match applied {
            None => {
                let failure =
                    recorder.lose_write(call, tool, 1, "this process stopped before the reply was stored");
                ledger.push(Record::new(0, tool.to_owned(), text("subject"), Value::Null, 1, Err(failure)));
                Ending::needs_human(&ledger, text("request").as_deref().unwrap_or(tool))
            }
            Some(applied) => {
                self.store.renew_hold(id, self.clock.now()).await?;
                recorder.push(Event::Resolved { call, applied }, None);
                let found = if applied { "applied" } else { "not applied, so the agent may send it again" };
                let detail = format!("its reply was lost, and a person found that it was {found}");
                Ending::refuse(&ledger, vec![Gap::new(tool, crate::Class::Missing, detail)])
            }
        };
        let result = recorder.result(agent, &ending);
        let label = applied.map(|applied| if applied { APPLIED } else { NOT_APPLIED }.to_owned());
        recorder.finish(result, label, true).await.map(drop)
    }
}

pub(crate) fn is_the_gateways(entries: &[Entry]) -> bool {
    matches!(entries.first(), Some(Entry { event: Event::Started { kind, .. }, .. }) if kind == GATEWAY_KIND)
}

/// The gateway records the write that it stopped at after all others.
fn last_write(entries: &[Entry]) -> Option<(CallId, &str, Option<&Value>)> {
    entries.iter().rev().find_map(|entry| match &entry.event {
        Event::Call { call, tool, effect: Effect::Write } => {
            Some((*call, tool.as_str(), entry.payload.as_deref()))
        }
        _ => None,
    })
}
