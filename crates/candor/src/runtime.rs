//! Starting, resuming, resolving and replaying runs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use candor_core::history::History;
use candor_core::journal::{Entry, Event, FORMAT};
use candor_core::service::ServiceHealth;
use serde_json::{Value, json};

use crate::clock::{Clock, SystemClock};
use crate::drill::Stage;
use crate::driver::{Context, Recorder};
use crate::error::Error;
use crate::job::Interrupt;
use crate::result::RunResult;
use crate::secret::Redactor;
use crate::store::{Commit, Lease, Store, StoreError};
use crate::transport::{Network, Transport};
use crate::workflow::{AnyWorkflow, Workflow};

const VERSION: &str = env!("CARGO_PKG_VERSION");

type Observer = dyn Fn(&str, &Entry) + Send + Sync;

/// Runs agents against a store. Make one for a process: its clones share connections, retry allowances
/// and circuit breakers.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) store: Store,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) observers: Vec<Arc<Observer>>,
    pub(crate) interrupt: Interrupt,
    /// In a drill, what answers in place of every tool and the model.
    pub(crate) stage: Option<Arc<Stage>>,
    random: Arc<Mutex<fastrand::Rng>>,
    services: Arc<Mutex<BTreeMap<String, ServiceHealth>>>,
}

/// What running a journal again gave.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Replay {
    /// The result that the journal leads to now.
    pub result: RunResult,
    /// The fields in which it differs from the stored result; none if it is the same. A run from another
    /// release is compared by its outcome and label alone.
    pub differences: Vec<String>,
}

impl Runtime {
    /// A runtime on the real clock and network.
    pub fn new(store: Store) -> Self {
        Self {
            store,
            clock: Arc::new(SystemClock),
            transport: Arc::new(Network::default()),
            observers: Vec::new(),
            stage: None,
            interrupt: Interrupt::default(),
            random: Arc::new(Mutex::new(fastrand::Rng::new())),
            services: Arc::default(),
        }
    }

    /// Replaces the clock by which runs wait and count their time.
    #[must_use]
    pub fn with_clock(self, clock: Arc<dyn Clock>) -> Self {
        Self { clock, ..self }
    }

    /// Replaces the network.
    #[must_use]
    pub fn with_transport(self, transport: Arc<dyn Transport>) -> Self {
        Self { transport, ..self }
    }

    /// Makes jitter and run IDs repeatable.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { random: Arc::new(Mutex::new(fastrand::Rng::with_seed(seed))), ..self }
    }

    /// Calls `observer` with a run's ID and each of its events, once that is stored.
    #[doc(hidden)]
    #[must_use]
    pub fn with_observer(mut self, observer: impl Fn(&str, &Entry) + Send + Sync + 'static) -> Self {
        self.observers.push(Arc::new(observer));
        self
    }

    /// Where its runs are kept.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Runs an agent to its outcome. A refusal is a result, not an error.
    pub async fn run<W: Workflow>(&self, agent: &W, input: W::Input) -> Result<RunResult, Error> {
        let input = serde_json::to_value(input)
            .map_err(|error| Error::Config(format!("the input cannot be stored: {error}")))?;
        self.run_as(&self.new_id(), agent, input).await
    }

    /// As [`run`](Self::run), under an ID that the caller already knows.
    #[doc(hidden)]
    pub async fn run_as(&self, id: &str, agent: &dyn AnyWorkflow, input: Value) -> Result<RunResult, Error> {
        let (recorder, history) =
            self.start(Recorder::new(self, id, Some(self.store.lease_new(id)), &[]), agent, input)?;
        Ok(self.drive(agent, recorder, history).await?.0)
    }

    /// Continues an interrupted run: its budgets stay spent, no finished call is repeated, and a write
    /// that may have been sent goes to a person. A run that has ended gives its stored result.
    ///
    /// If the run's process has just died, this waits a few seconds for its lease to run out.
    pub async fn resume(&self, agent: &dyn AnyWorkflow, id: &str) -> Result<RunResult, Error> {
        if let Some(result) = self.store.result(id).await? {
            return Ok(result);
        }
        self.resume_with(agent, id, self.store.lease_stored(id).await?).await
    }

    pub(crate) async fn resume_with(
        &self,
        agent: &dyn AnyWorkflow,
        id: &str,
        lease: Lease,
    ) -> Result<RunResult, Error> {
        self.resume_from(agent, id, lease, self.store.entries(id, 0).await?).await
    }

    pub(crate) async fn resume_from(
        &self,
        agent: &dyn AnyWorkflow,
        id: &str,
        lease: Lease,
        entries: Vec<Entry>,
    ) -> Result<RunResult, Error> {
        // Its holder may have finished it while we waited.
        if let Some(result) = entries.last().map(|last| RunResult::stored_in(id, last)).transpose()?.flatten()
        {
            lease.release().await?;
            return Ok(result);
        }
        let (history, recorder) =
            (history_for(agent, id, &entries)?, Recorder::new(self, id, Some(lease), &entries));
        drop(entries);
        Ok(self.drive(agent, recorder, history).await?.0)
    }

    /// Records whether the write that stopped a run was applied. On [`resume`](Self::resume), one that
    /// was counts as done, and one that was not is sent.
    pub async fn resolve(&self, id: &str, applied: bool) -> Result<(), Error> {
        self.resolve_then(id, applied, false).await
    }

    /// As [`resolve`](Self::resolve), and if `requeue`, makes the run a job in the same transaction.
    #[doc(hidden)]
    pub async fn resolve_then(&self, id: &str, applied: bool, requeue: bool) -> Result<(), Error> {
        let mut lease = self.store.lease_stored(id).await?;
        let entries = self.store.entries(id, 0).await?;
        if crate::gateway::is_the_gateways(&entries) {
            return self.conclude(id, lease, &entries, Some(applied)).await;
        }
        lease.requeue = requeue;
        let history = History::read(&entries).map_err(|reason| Error::unusable(id, reason))?;
        let Some(call) = history.ambiguous_call() else {
            lease.release().await?;
            return Err(Error::unusable(id, "it has no write that waits for a person"));
        };
        let mut recorder = Recorder::new(self, id, Some(lease), &entries);
        recorder.push(Event::Resolved { call, applied }, None);
        recorder.commit(Commit { durable: true, last: true }).await
    }

    /// Runs a finished run again from its journal alone: nothing is called, and nothing is stored.
    pub async fn replay(&self, agent: &dyn AnyWorkflow, id: &str) -> Result<Replay, Error> {
        let entries = self.store.entries(id, 0).await?;
        let last = entries.last().ok_or_else(|| Error::NoSuchRun(id.to_owned()))?;
        let (Some(stored), Event::Finished { label: stored_label, .. }) =
            (RunResult::stored_in(id, last)?, &last.event)
        else {
            return Err(Error::unusable(id, "it has not ended; resume it first"));
        };
        let history = history_for(agent, id, &entries)?;
        let same_release = history.version == VERSION;
        let (mut result, label) = self.drive(agent, Recorder::new(self, id, None, &entries), history).await?;
        result.duration_seconds = stored.duration_seconds;
        let compared = |result: &RunResult, label: &Option<String>| {
            let fields = if same_release {
                serde_json::to_value(result)?
            } else {
                json!({"outcome": result.outcome, "label": label})
            };
            serde_json::from_value::<BTreeMap<String, Value>>(fields).map_err(StoreError::from)
        };
        let (now, then) = (compared(&result, &label)?, compared(&stored, stored_label)?);
        let names: std::collections::BTreeSet<&String> = now.keys().chain(then.keys()).collect();
        let differences =
            names.into_iter().filter(|name| now.get(*name) != then.get(*name)).cloned().collect();
        Ok(Replay { result, differences })
    }

    /// A UUID that sorts by time.
    #[doc(hidden)]
    pub fn new_id(&self) -> String {
        let mut bytes = [0; 10];
        self.random.lock().unwrap_or_else(PoisonError::into_inner).fill(&mut bytes);
        uuid::Builder::from_unix_timestamp_millis(self.clock.now(), &bytes).into_uuid().to_string()
    }

    /// The first entry of a new run.
    pub(crate) fn opening(&self, agent: &dyn AnyWorkflow, input: Value) -> Result<Entry, Error> {
        let identity = agent.identity();
        if let (Some(_), Some(model)) = (identity.limits.usd, identity.model) {
            model.require_price()?;
        }
        let redactor = Redactor::new(identity.secrets);
        let input = redactor.value(input);
        let payload = json!({"title": agent.title_of(&input)?, "config": redactor.value(agent.stored_config()), "input": input});
        let (agent, kind) = (identity.name.to_owned(), identity.kind.to_owned());
        let (event, payload) = (
            Event::Started { format: FORMAT, version: VERSION.to_owned(), agent, kind },
            Some(Arc::new(payload)),
        );
        Ok(Entry { seq: 1, at: self.clock.now(), elapsed: 0, event, payload })
    }

    pub(crate) fn start<'a>(
        &self,
        mut recorder: Recorder<'a>,
        agent: &dyn AnyWorkflow,
        input: Value,
    ) -> Result<(Recorder<'a>, History), Error> {
        let Entry { event, payload, .. } = self.opening(agent, input)?;
        let at = recorder.push(event.clone(), payload.clone());
        let history = History::read(&[Entry { seq: 1, at, elapsed: 0, event, payload }]);
        let history = history.map_err(|reason| Error::unusable(recorder.run(), reason))?;
        Ok((recorder, history))
    }

    pub(crate) async fn drive<'a>(
        &'a self,
        agent: &'a dyn AnyWorkflow,
        recorder: Recorder<'a>,
        mut history: History,
    ) -> Result<(RunResult, Option<String>), Error> {
        let input = history.input.take();
        agent.drive(input, Context::new(self, agent.identity(), recorder, history)).await
    }

    pub(crate) fn random(&self) -> u64 {
        self.random.lock().unwrap_or_else(PoisonError::into_inner).u64(..)
    }

    pub(crate) fn service<T>(&self, name: &str, consult: impl FnOnce(&mut ServiceHealth) -> T) -> T {
        let mut services = self.services.lock().unwrap_or_else(PoisonError::into_inner);
        consult(services.entry(name.to_owned()).or_insert_with(|| ServiceHealth::new(self.clock.now())))
    }
}

pub(crate) fn history_for(agent: &dyn AnyWorkflow, id: &str, entries: &[Entry]) -> Result<History, Error> {
    let history = History::read(entries).map_err(|reason| Error::unusable(id, reason))?;
    if history.kind != agent.identity().kind {
        return Err(Error::unusable(id, format!("it belongs to another kind of agent ({})", history.kind)));
    }
    Ok(history)
}
