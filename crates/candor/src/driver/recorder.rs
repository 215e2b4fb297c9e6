//! Collects a run's events, and commits them whenever the run is about to wait for the outside world.

use std::sync::Arc;
use std::time::Duration;

use candor_core::failure::{Cause, Effect, Failure, Fault};
use candor_core::journal::{CallId, Entry, Event, Tally};
use candor_core::outcome::Ending;
use serde_json::{Map, Value};

use crate::error::Error;
use crate::result::RunResult;
use crate::runtime::Runtime;
use crate::store::{Commit, Lease, StoreError};

pub(crate) struct Recorder<'a> {
    runtime: &'a Runtime,
    run: String,
    /// `None` if nothing is stored.
    lease: Option<Lease>,
    /// A replay reports nothing either.
    is_replay: bool,
    pending: Vec<Entry>,
    tally: Tally,
    next_seq: u32,
    elapsed_before: u64,
    began_at: u64,
}

impl<'a> Recorder<'a> {
    /// Continues after `stored`, which is empty for a new run.
    pub fn new(runtime: &'a Runtime, run: &str, lease: Option<Lease>, stored: &[Entry]) -> Self {
        let (next_seq, elapsed_before) = stored.last().map_or((1, 0), |last| (last.seq + 1, last.elapsed));
        let (run, began_at) = (run.to_owned(), runtime.clock.now());
        Self {
            runtime,
            run,
            is_replay: lease.is_none(),
            lease,
            pending: Vec::new(),
            tally: Tally::of(stored),
            next_seq,
            elapsed_before,
            began_at,
        }
    }

    /// For a new run that is logged and observed, but not stored.
    pub fn unstored(runtime: &'a Runtime, run: &str) -> Self {
        Self { is_replay: false, ..Self::new(runtime, run, None, &[]) }
    }

    /// For a run that began before we heard of it.
    pub fn since(self, began_at: u64) -> Self {
        Self { began_at, ..self }
    }

    pub fn run(&self) -> &str {
        &self.run
    }

    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    pub fn elapsed(&self) -> Duration {
        Duration::from_millis(self.elapsed_at(self.runtime.clock.now()))
    }

    fn elapsed_at(&self, now: u64) -> u64 {
        self.elapsed_before.saturating_add(now.saturating_sub(self.began_at))
    }

    /// Gives the event's time.
    pub fn push(&mut self, event: Event, payload: Option<Arc<Value>>) -> u64 {
        self.push_at(self.runtime.clock.now(), event, payload)
    }

    pub fn push_at(&mut self, at: u64, event: Event, payload: Option<Arc<Value>>) -> u64 {
        self.tally.apply(&event);
        self.pending.push(Entry { seq: self.next_seq, at, elapsed: self.elapsed_at(at), event, payload });
        self.next_seq += 1;
        at
    }

    /// Records that a write's process died before its reply was stored.
    pub fn lose_write(&mut self, call: CallId, tool: &str, attempts: u32, detail: &str) -> Failure {
        let failure = Fault::new(Cause::Crash, detail).classify(Effect::Write, 0);
        let (tool, diagnosis) = (tool.to_owned(), failure.diagnosis());
        let event = Event::Failed { call, tool, attempts, failure: diagnosis, usage: None };
        self.push(event, Some(Arc::new(detail.into())));
        failure
    }

    /// The result as the events tell it.
    pub fn result(&self, agent: &str, ending: &Ending) -> RunResult {
        RunResult {
            id: self.run.clone(),
            agent: agent.to_owned(),
            outcome: ending.outcome(),
            fields: Map::from_iter([("answer".to_owned(), ending.answer().into())]),
            message: ending.message().map(str::to_owned),
            gaps: ending.gaps().to_vec(),
            calls: self.tally.calls,
            usage: self.tally.usage,
            duration_seconds: self.elapsed().as_secs_f64(),
        }
    }

    pub async fn finish(
        mut self,
        result: RunResult,
        label: Option<String>,
        durable: bool,
    ) -> Result<RunResult, Error> {
        let payload = serde_json::to_value(&result).map_err(StoreError::from)?;
        self.push(Event::Finished { outcome: result.outcome, label }, Some(Arc::new(payload)));
        self.commit(Commit { durable, last: true }).await.map(|()| result)
    }

    pub async fn commit(&mut self, commit: Commit) -> Result<(), Error> {
        let entries = std::mem::take(&mut self.pending);
        match &mut self.lease {
            Some(lease) => lease.append(&entries, &self.tally, commit).await?,
            None if self.is_replay => return Ok(()),
            None => {}
        }
        // Faults that a drill threw are nobody's alarm.
        for entry in entries.iter().filter(|_| self.runtime.stage.is_none()) {
            log(&self.run, entry);
            self.runtime.observers.iter().for_each(|observer| observer(&self.run, entry));
        }
        Ok(())
    }
}

/// A warning for each failed call, a line for each retry, an error for each refusal or stop.
fn log(run: &str, entry: &Entry) {
    let text = |field: &str| {
        entry.payload.as_deref().and_then(|payload| payload.as_str().or_else(|| payload.get(field)?.as_str()))
    };
    match &entry.event {
        Event::Retry { tool, attempt, failure, resume_at, .. } => {
            let wait_ms = resume_at.saturating_sub(entry.at);
            tracing::info!(
                run,
                tool,
                status = failure.status,
                attempt,
                wait_ms,
                detail = text(""),
                "retrying"
            );
        }
        Event::Failed { tool, attempts, failure, .. } => {
            let class = failure.class.to_string();
            tracing::warn!(
                run,
                tool,
                status = failure.status,
                class,
                attempts,
                detail = text(""),
                "call failed"
            );
        }
        Event::Finished { outcome, .. } => {
            if let Some(message) = text("message") {
                let reason = candor_core::text::excerpt(message, 400);
                tracing::error!(run, outcome = outcome.as_str(), reason, "run ended without an answer");
            }
        }
        _ => {}
    }
}
