//! Random faults, crashes and model behaviour on a recorded run, held to a drill's invariants.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use futures_util::FutureExt;
use serde_json::json;

use super::chaos::{Chaos, INVENTED};
use super::recording::Recording;
use super::stage::{Plan, Stage};
use super::{silence, staged};
use crate::{AnyWorkflow, Error, Outcome, RunResult, Store};

/// What a range of seeds gave.
#[derive(Debug, Default)]
pub struct Simulation {
    /// How many runs ended in each way.
    pub outcomes: BTreeMap<Outcome, u64>,
    /// How often a run was killed and resumed.
    pub crashes: u64,
    /// Each seed that broke an invariant, and how.
    pub violations: Vec<(u64, String)>,
}

/// Plays the finished run `id` once for each seed.
pub async fn simulate(
    store: &Store,
    agent: &dyn AnyWorkflow,
    id: &str,
    seeds: Range<u64>,
) -> Result<Simulation, Error> {
    let recording = Recording::load(store, agent, id).await?;
    let mut simulation = Simulation::default();
    let mut scratch = Store::open("memory").await?;
    for seed in seeds {
        if seed % 256 == 255 {
            scratch = Store::open("memory").await?;
        }
        let stage = Stage::new(recording.clone(), Plan::Chaos(Chaos::new(seed)));
        let violation =
            match play_through_crashes(&scratch, agent, &stage, &seed.to_string(), &mut simulation.crashes)
                .await
            {
                Ok((result, differences)) => {
                    *simulation.outcomes.entry(result.outcome).or_default() += 1;
                    let invents = json!(result)
                        .to_string()
                        .contains(INVENTED)
                        .then(|| "it shows an invented figure".to_owned());
                    let differs =
                        (!differences.is_empty()).then(|| format!("its replay differs in {differences:?}"));
                    silence::find(agent, &stage, &result).map(|silence| silence.what).or(invents).or(differs)
                }
                Err(error) => Some(error.to_string()),
            };
        simulation.violations.extend(violation.map(|violation| (seed, violation)));
    }
    Ok(simulation)
}

/// Gives the result, and how its replay differs.
async fn play_through_crashes(
    scratch: &Store,
    agent: &dyn AnyWorkflow,
    stage: &Arc<Stage>,
    id: &str,
    crashes: &mut u64,
) -> Result<(RunResult, Vec<String>), Error> {
    let runtime = staged(scratch, stage);
    let mut running = runtime.run_as(id, agent, stage.recording.input.clone()).boxed();
    loop {
        // Dropping the run loses all that it had not committed, as the death of its process would.
        tokio::select! {
            biased;
            () = stage.crashed.notified() => *crashes += 1,
            result = running => return Ok((result?, runtime.replay(agent, id).await?.differences)),
        }
        // Lets the dropped run give up its lease.
        tokio::task::yield_now().await;
        running = runtime.resume(agent, id).boxed();
    }
}
