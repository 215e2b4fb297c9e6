//! Keeps a write from being applied twice, whoever asks again: the model, its framework or another process.

use std::time::{Duration, Instant};

use candor::external::{Hold, WriteState};
use candor::{Cause, Class, Effect, Error, Fault, Runtime};
use candor_core::retry::millis;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Answer;
use super::one_call::{OneCall, answer};
use crate::gateway::settings::Settings;
use crate::now;

const POLL: Duration = Duration::from_millis(50);
/// Enough for the store to notice that a process has died.
const DEATH_NOTICED: Duration = Duration::from_secs(10);
/// A hold whose run has not appeared by now was taken by a process that died before it sent anything.
const NEVER_BEGUN_MS: u64 = 60_000;
/// How long after a person's confirmation the same call still counts as that write.
const CONFIRMED_MS: u64 = 24 * 3_600_000;

/// Sends a write, unless the last one to its subject is in doubt, or was this same call a moment ago:
/// a client that timed out never saw that it succeeded.
pub(super) async fn once(
    runtime: &Runtime,
    settings: &Settings,
    call: &OneCall<'_>,
    arguments: Value,
) -> Result<Answer, Error> {
    let (spec, store) = (call.tool.spec(), runtime.store());
    let name = digest(json!([settings.name, settings.rules.write_key(&spec.name, &arguments)]));
    let mut ours = Hold { name, arguments: digest(arguments.clone()), run: runtime.new_id(), at: 0 };
    let patience = Instant::now() + spec.timeout + DEATH_NOTICED;
    while Instant::now() < patience {
        let last = store.hold(&ours.name).await?;
        let is_free = match &last {
            None => true,
            Some(last) => {
                let (age, is_same) = (now().saturating_sub(last.at), last.arguments == ours.arguments);
                match runtime.write_state(&last.run).await? {
                    WriteState::Unknown => return Ok(blocked(&spec.name, &last.run)),
                    WriteState::Confirmed if is_same && age < CONFIRMED_MS => {
                        let note = "A person confirmed that this was applied. Its reply was lost.";
                        return Ok(Answer::AlreadyDone(json!({"applied": true, "note": note})));
                    }
                    WriteState::Succeeded if is_same && age < millis(settings.limits.time) => {
                        return Ok(Answer::AlreadyDone(result_of(runtime, &last.run).await?));
                    }
                    WriteState::Confirmed | WriteState::Succeeded | WriteState::NotApplied => true,
                    WriteState::NoSuchRun => age > NEVER_BEGUN_MS,
                    WriteState::Underway => false,
                }
            }
        };
        ours.at = now();
        if is_free && store.take_hold(&ours, last.as_ref().map(|last| last.run.as_str())).await? {
            return Ok(answer(runtime.run_as(&ours.run, call, arguments).await?, Some(ours.run)));
        }
        tokio::time::sleep(POLL).await;
    }
    let busy = Fault::new(Cause::Stated, "another write to this subject is still on its way")
        .with_class(Class::Transient);
    Ok(Answer::Failed { failure: busy.classify(Effect::Write, 0), attempts: 0, run: None })
}

fn blocked(tool: &str, run: &str) -> Answer {
    tracing::warn!(tool, run, "a write was blocked until `candor runs resolve` settles this run");
    let doubt = Fault::new(Cause::Stated, "an earlier write to this subject is in doubt")
        .with_class(Class::Ambiguous);
    Answer::Failed { failure: doubt.classify(Effect::Write, 0), attempts: 0, run: Some(run.to_owned()) }
}

async fn result_of(runtime: &Runtime, run: &str) -> Result<Value, Error> {
    match runtime.store().result(run).await {
        Ok(result) => Ok(result.and_then(|mut result| result.fields.remove("result")).into()),
        Err(Error::Unusable { .. }) => Ok(json!({"applied": true, "note": "Its reply has been erased."})),
        Err(error) => Err(error),
    }
}

/// Sends a write that is safe to repeat under its idempotency key. The key comes from the run's ID, so
/// the same call keeps that ID for as long as it could be a repeat.
pub(super) async fn with_one_key(
    runtime: &Runtime,
    settings: &Settings,
    call: &OneCall<'_>,
    arguments: Value,
) -> Result<Answer, Error> {
    let (name, store) = (digest(json!([settings.name, call.tool.spec().name, arguments])), runtime.store());
    let run = loop {
        let last = store.hold(&name).await?;
        let is_current = last.as_ref().is_some_and(|last| now().saturating_sub(last.at) < CONFIRMED_MS);
        let ours = Hold { name: name.clone(), arguments: String::new(), run: runtime.new_id(), at: now() };
        match last.map(|last| last.run) {
            Some(run) if is_current => break run,
            last if store.take_hold(&ours, last.as_deref()).await? => break ours.run,
            _ => {}
        }
    };
    let result = runtime.run_unstored(&run, call, arguments).await?;
    if result.gaps.is_empty() {
        store.drop_hold(&run).await?;
    }
    Ok(answer(result, None))
}

fn digest(mut value: Value) -> String {
    value.sort_all_objects();
    hex::encode(Sha256::digest(value.to_string()))
}
