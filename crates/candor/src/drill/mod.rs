//! Fault drills: a recorded run, played again with each fault at each call.

mod chaos;
mod mishap;
mod recording;
mod report;
mod silence;
mod simulate;
mod stage;

use std::sync::Arc;

use self::mishap::Mishap;
use self::recording::Recording;
pub use self::report::{Drill, DrillCase};
pub use self::simulate::{Simulation, simulate};
use self::stage::{Mode, Plan, Stage};
use crate::testing::VirtualClock;
use crate::{AnyWorkflow, Error, RunResult, Runtime, Store};

/// Plays the finished run `id` again with each fault at each of its calls, once and from that call on.
///
/// The model is replaced by a stubborn one, which retries what failed and then gives the recorded answer
/// regardless. Time is virtual, no tool is called, and `store` is only read. Assert that
/// [`Drill::silent`] is 0.
pub async fn drill(store: &Store, agent: &dyn AnyWorkflow, id: &str) -> Result<Drill, Error> {
    let recording = Recording::load(store, agent, id).await?;
    let scratch = Store::open("memory").await?;
    let mut rows = Vec::new();
    for (target, call) in recording.calls.iter().enumerate() {
        for mishap in Mishap::ALL {
            for mode in [Mode::Once, Mode::Onwards] {
                let stage = Stage::new(recording.clone(), Plan::Drill { target, mishap, mode });
                let result = play(&scratch, agent, &stage).await?;
                rows.push(DrillCase::new(
                    call,
                    mishap,
                    mode,
                    result.outcome,
                    silence::find(agent, &stage, &result),
                ));
            }
        }
        scratch.forget_runs().await?;
    }
    Ok(Drill::new(rows))
}

/// A runtime of its own, so that no case inherits another's open circuit.
fn staged(scratch: &Store, stage: &Arc<Stage>) -> Runtime {
    let mut runtime =
        Runtime::new(scratch.clone()).with_clock(Arc::new(VirtualClock::default())).with_seed(0);
    runtime.stage = Some(stage.clone());
    runtime
}

async fn play(scratch: &Store, agent: &dyn AnyWorkflow, stage: &Arc<Stage>) -> Result<RunResult, Error> {
    let id = Runtime::new(scratch.clone()).new_id();
    staged(scratch, stage).run_as(&id, agent, stage.recording.input.clone()).await
}

impl Store {
    /// Keeps a scratch store from growing with the number of cases.
    async fn forget_runs(&self) -> Result<(), Error> {
        let all = crate::store::Prune { before: u64::MAX, keep: None, payloads_only: false };
        self.prune(all, 0).await?;
        Ok(())
    }
}
