//! A lab's agent, run in this process. Each step opens the store anew, as a command would.

use std::sync::Arc;

use candor::journal::History;
use candor::testing::VirtualClock;
use candor::{Agent, AgentFile, Clock, Environment, Error, RunResult, Runtime, Store};
pub use candor_testkit::invoices::*;
pub use candor_testkit::*;
use serde_json::{Value, json};

/// A run's result, as JSON.
#[derive(Debug)]
pub struct Run(Value);

impl Run {
    /// Asserts the outcome, and gives the result.
    #[track_caller]
    pub fn ended(&self, outcome: &str) -> Value {
        assert_eq!(self.0["outcome"], outcome, "{}", self.0);
        self.0.clone()
    }

    /// Whether any part of the result holds `text`.
    pub fn shows(&self, text: &str) -> bool {
        self.0.to_string().contains(text)
    }

    fn id(&self) -> &str {
        self.0["id"].as_str().unwrap()
    }
}

impl From<RunResult> for Run {
    fn from(result: RunResult) -> Self {
        Self(json!(result))
    }
}

pub trait InProcess {
    fn lab(&self) -> &Lab;

    /// On virtual time, so that no retry waits.
    fn ask(&self) -> Run {
        self.ask_on(Arc::new(VirtualClock::default())).unwrap()
    }

    fn ask_on(&self, clock: Arc<dyn Clock>) -> Result<Run, Error> {
        let lab = self.lab();
        step(lab, async |runtime| {
            let agent = AgentFile::read(&lab.path("agent.toml"))?.into_agent(None, &environment(lab)).await?;
            Ok(runtime.with_clock(clock).run(&agent, "What do our customers owe?".into()).await?.into())
        })
    }

    /// Why the agent's file is turned down, without the lab's folder.
    fn mistake(&self) -> String {
        let error = self.ask_on(Arc::new(VirtualClock::default())).unwrap_err();
        error.to_string().replace(self.lab().path("").to_str().unwrap(), "")
    }

    fn resume(&self, run: &Run) -> Run {
        step(self.lab(), async |runtime| {
            let agent = Agent::for_resume(&config(&runtime, run).await, &environment(self.lab())).await;
            runtime.resume(&agent.unwrap(), run.id()).await.unwrap().into()
        })
    }

    /// How a replay, with no variable set, differs from the run.
    fn replay(&self, run: &Run) -> Vec<String> {
        step(self.lab(), async |runtime| {
            let agent = Agent::for_replay(&config(&runtime, run).await).unwrap();
            runtime.replay(&agent, run.id()).await.unwrap().differences
        })
    }

    fn journal(&self, run: &Run) -> String {
        step(self.lab(), async |runtime| {
            json!(runtime.store().entries(run.id(), 0).await.unwrap()).to_string()
        })
    }

    fn stats(&self) -> Value {
        step(self.lab(), async |runtime| json!(runtime.store().stats(0, None).await.unwrap()))
    }
}

impl InProcess for Lab {
    fn lab(&self) -> &Lab {
        self
    }
}

fn environment(lab: &Lab) -> Environment {
    lab.variables.iter().cloned().collect()
}

async fn config(runtime: &Runtime, run: &Run) -> Value {
    History::read(&runtime.store().entries(run.id(), 0).await.unwrap()).unwrap().config
}

fn step<T>(lab: &Lab, work: impl AsyncFnOnce(Runtime) -> T) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let store = Store::open(lab.path("runs.db").to_str().unwrap()).await.unwrap();
        let done = work(Runtime::new(store.clone())).await;
        store.close().await;
        done
    })
}
