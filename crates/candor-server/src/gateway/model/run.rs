//! A run is all that follows the user's last message. Earlier turns still give facts, and writes in doubt.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use candor::external::WriteState;
use candor::{Effect, Facts, Fault, Ledger, Record, Usage};
use candor_wire::{Content, ToolCall, Transcript, Turn};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::gateway::evidence::{self, Offered, Seen};
use crate::gateway::settings::Settings;

/// Where the run stands, which is quick to tell.
pub struct Progress {
    /// The index of its first turn after the user's.
    start: usize,
    pub question: String,
    pub model_turns: u32,
    pub tool_calls: usize,
    /// No framework names its runs, so one is known by its question and its calls.
    identity: DefaultHasher,
}

/// What a conversation does not show of its run.
#[derive(Clone)]
pub struct Spent {
    pub started_at: u64,
    pub turns: Vec<Usage>,
    /// An observer has recorded where it would have stopped this run.
    pub is_recorded: bool,
}

impl Progress {
    pub fn of(conversation: &Transcript) -> Self {
        let turns = conversation.turns();
        let asked = (0..turns.len()).rev().find_map(|index| Some((index + 1, question_at(turns, index)?)));
        let (start, question) = asked.unwrap_or((0, ""));
        let mut progress = Self {
            start,
            question: question.to_owned(),
            model_turns: 0,
            tool_calls: 0,
            identity: DefaultHasher::new(),
        };
        question.hash(&mut progress.identity);
        for (index, turn) in turns.iter().enumerate().skip(start) {
            progress.model_turns += u32::from(conversation.opens_reply(index));
            if let Content::Call(call) = &turn.content {
                progress.tool_calls += 1;
                (&call.id, &call.name).hash(&mut progress.identity);
            }
        }
        progress
    }

    /// The run's key, once it has also made these calls.
    pub fn key_after(&self, calls: &[ToolCall]) -> u64 {
        let mut identity = self.identity.clone();
        calls.iter().for_each(|call| (&call.id, &call.name).hash(&mut identity));
        identity.finish()
    }
}

/// Text that shares a message with tool results is a framework's reminder, and begins no new run.
fn question_at(turns: &[Turn], index: usize) -> Option<&str> {
    let Turn { content: Content::User(text), message, .. } = turns.get(index)? else { return None };
    let is_reminder = index
        .checked_sub(1)
        .and_then(|last| turns.get(last))
        .is_some_and(|last| last.result().is_some() && last.message == *message);
    (!is_reminder).then_some(text)
}

/// A write that may or may not have been applied, or whose fate only a person could tell.
#[derive(Clone)]
pub struct Doubt {
    /// The run under which a person resolves it.
    pub run: String,
    pub seen: Seen,
    pub state: WriteState,
    pub is_in_this_run: bool,
}

impl Doubt {
    pub fn is_open(&self) -> bool {
        !matches!(self.state, WriteState::Confirmed | WriteState::Succeeded | WriteState::NotApplied)
    }
}

/// Whether the figures that earlier answers worked out count as evidence. That means checking each of
/// them, so it is done only for an answer that fails without them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EarlierAnswers {
    Skipped,
    Checked,
}

pub struct Evidence {
    pub facts: Facts,
    /// Whether a call succeeded before this run.
    pub has_earlier_success: bool,
    /// This run's calls, whose rounds are the model's turns, counting from 1.
    pub calls: Vec<Seen>,
    /// By [`Rules::write_key`](crate::gateway::evidence::Rules::write_key).
    pub doubts: BTreeMap<(String, Option<String>), Doubt>,
}

impl Evidence {
    /// `states` is what the store says of the doubts that an earlier look found.
    pub fn gather(
        settings: &Settings,
        conversation: &Transcript,
        offered: &Offered,
        progress: &Progress,
        states: &BTreeMap<String, WriteState>,
        answers: EarlierAnswers,
    ) -> Self {
        let mut evidence = Self {
            facts: Facts::new(),
            has_earlier_success: false,
            calls: Vec::new(),
            doubts: BTreeMap::new(),
        };
        let (turns, mut round, mut doubted) = (conversation.turns(), 0, 0);
        let mut question = "";
        for (index, turn) in turns.iter().enumerate() {
            question = question_at(turns, index).unwrap_or(question);
            if let (Content::Assistant(text), EarlierAnswers::Checked) = (&turn.content, answers) {
                evidence.facts.answered(text);
            }
            let is_in_this_run = index >= progress.start;
            round += u32::from(is_in_this_run && conversation.opens_reply(index));
            let mut seen = settings.rules.observe(conversation, offered, turn);
            if let Some(seen) = &mut seen {
                seen.call.round = round;
                if seen.call.is_in_doubt() {
                    (doubted, seen.call.effect) = (doubted + 1, Effect::Write);
                    let derived = || run_for(settings, conversation, question, turn, doubted);
                    let run = seen.run.clone().unwrap_or_else(derived);
                    let state = states.get(&run).copied().unwrap_or(WriteState::NoSuchRun);
                    let key = settings.rules.write_key(&seen.call.tool, &seen.call.arguments);
                    evidence.doubts.insert(key, Doubt { run, seen: seen.clone(), state, is_in_this_run });
                    settle(&mut seen.call, state);
                }
                evidence.has_earlier_success |= !is_in_this_run && seen.call.result.is_ok();
            }
            evidence::learn(&mut evidence.facts, turn, seen.as_ref());
            // A run beyond its limit is refused whatever the rest says.
            let has_room = evidence.calls.len() <= settings.limits.tool_calls as usize;
            evidence.calls.extend(seen.filter(|_| is_in_this_run && has_room));
        }
        evidence
    }

    pub fn ledger(&self) -> Ledger {
        let mut ledger = Ledger::empty();
        self.calls.iter().for_each(|seen| ledger.push(seen.call.clone()));
        ledger
    }
}

/// Puts a person's finding in place of a lost reply.
fn settle(call: &mut Record, state: WriteState) {
    match state {
        WriteState::Confirmed | WriteState::Succeeded => call.result = Ok(Arc::new(json!({"applied": true}))),
        WriteState::NotApplied => {
            let found = Fault::new(candor::Cause::Stated, "a person found that it was not applied");
            call.result = Err(found.classify(Effect::Write, 0));
        }
        WriteState::NoSuchRun | WriteState::Underway | WriteState::Unknown => {}
    }
}

/// An ID that every later request of the conversation leads to again, since none of them carries one.
fn run_for(
    settings: &Settings,
    conversation: &Transcript,
    question: &str,
    turn: &Turn,
    ordinal: u32,
) -> String {
    let call = turn.result().map(|result| json!([conversation.call_of(result), result.text]));
    let mut bytes = [0; 16];
    let digest = Sha256::digest(json!([settings.name, question, call, ordinal]).to_string());
    bytes.iter_mut().zip(digest).for_each(|(byte, from)| *byte = from);
    uuid::Builder::from_custom_bytes(bytes).into_uuid().to_string()
}
