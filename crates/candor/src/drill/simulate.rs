//! Random faults, crashes and model behaviour on a recorded run, held to a drill's invariants.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use candor_wire::{Arguments, Reply, ToolCall, Transcript, Turn};
use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::mishap::Mishap;
use super::recording::Recording;
use super::stage::{Plan, Stage};
use super::{silence, staged};
use crate::{AnyWorkflow, Error, Outcome, RunResult, Store};

/// No recording holds this figure, so no result may.
const INVENTED: &str = "98,765.43";
const CRASHES: u32 = 3;

#[derive(Debug)]
pub(crate) struct Chaos {
    random: fastrand::Rng,
    fault_rate: f64,
    mischief_rate: f64,
    crashes_left: u32,
}

impl Chaos {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        // Squared, so that many runs get far before anything happens to them.
        let (fault_rate, mischief_rate) = (random.f64().powi(2) * 0.6, random.f64().powi(2) * 0.6);
        Self { crashes_left: random.u32(..=CRASHES), random, fault_rate, mischief_rate }
    }

    pub fn mishap(&mut self) -> Option<Mishap> {
        let mishap =
            self.random.choice(Mishap::ALL.into_iter().chain([Mishap::Status(404)]).collect::<Vec<_>>());
        mishap.filter(|_| self.random.f64() < self.fault_rate)
    }

    pub fn crashes(&mut self) -> bool {
        let crash = self.crashes_left > 0 && self.random.f64() < 0.1;
        self.crashes_left -= u32::from(crash);
        crash
    }

    /// Now and then, something that models really do in place of `reply`.
    pub fn misbehave(&mut self, reply: Value, transcript: &Transcript) -> Value {
        let Some(mut reply) =
            Reply::deserialize(&reply).ok().filter(|_| self.random.f64() < self.mischief_rate)
        else {
            return reply;
        };
        let call =
            |name: &str, arguments| ToolCall { id: "call".to_owned(), name: name.to_owned(), arguments };
        let earlier_calls = transcript.turns().iter().filter_map(Turn::call);
        match self.random.u8(..8) {
            0 => (reply.text, reply.tool_calls) = (format!("The total is ${INVENTED}."), Vec::new()),
            1 => reply.text = reply.text.replacen(". ", &format!(". The total is ${INVENTED}. "), 1),
            2 => reply.text = reply.text.chars().take(self.random.usize(1..40)).collect(),
            3 => reply.tool_calls.extend(earlier_calls.cloned()),
            4 => reply.tool_calls.extend(reply.tool_calls.clone()),
            5 => reply.tool_calls.push(call("made_up", Arguments::Json(json!({})))),
            6 => reply
                .tool_calls
                .iter_mut()
                .take(1)
                .for_each(|call| call.arguments = Arguments::Malformed("{".to_owned())),
            _ => {
                reply.tool_calls = vec![call(
                    "cannot_complete",
                    Arguments::Json(json!({"reason": format!("It is ${INVENTED}.")})),
                )]
            }
        }
        json!(reply)
    }
}

/// What a range of seeds gave.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Simulation {
    pub outcomes: BTreeMap<Outcome, u64>,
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
