use std::sync::Arc;

use candor_core::failure::{Effect, Fault};
use candor_core::history::{History, Standing, Unusable};
use candor_core::journal::{Entry, Event, FORMAT, Tally};
use candor_core::limits::Usage;
use candor_core::outcome::Outcome;
use serde_json::json;

fn journal(format: u32, events: impl IntoIterator<Item = Event>) -> Vec<Entry> {
    let started = Event::Started { format, version: "0".into(), agent: "a".into(), kind: "k".into() };
    let entry = |(seq, event)| {
        let payload = if seq == 1 { json!({"config": 1, "input": 2}) } else { json!("said") };
        Entry { seq, at: 0, elapsed: 0, event, payload: Some(Arc::new(payload)) }
    };
    (1..).zip([started].into_iter().chain(events)).map(entry).collect()
}

fn asked(call: u32, tool: &str) -> Event {
    Event::Call { call, tool: tool.into(), effect: Effect::Read }
}

fn succeeded(call: u32, tool: &str) -> Event {
    Event::Succeeded { call, tool: tool.into(), attempts: 2, usage: Some(Usage::new(7, 3, None, false)) }
}

fn failed(call: u32, tool: &str, effect: Effect) -> Event {
    let failure = Fault::http(503, "").classify(effect, 0).diagnosis();
    Event::Failed { call, tool: tool.into(), attempts: 1, failure, usage: None }
}

#[test]
fn a_journal_that_is_newer_damaged_or_erased_is_not_run_again() {
    let read = |entries: &[Entry]| History::read(entries).map(drop);
    assert_eq!(read(&journal(FORMAT + 1, [])), Err(Unusable::NewerFormat(FORMAT + 1)));
    assert_eq!(read(&journal(FORMAT, [succeeded(0, "get")])), Err(Unusable::Damaged(2)));
    let mut entries = journal(FORMAT, [asked(0, "get"), asked(1, "get")]);
    assert_eq!(read(&entries), Ok(()));
    assert_eq!(read(&[entries[0].clone(), entries[2].clone()]), Err(Unusable::Damaged(2)));
    entries[1].payload = None;
    assert_eq!(read(&entries), Err(Unusable::Erased));
}

#[test]
fn each_call_stands_where_its_last_event_left_it() {
    let mut events = vec![asked(0, "get"), failed(0, "get", Effect::Read), Event::Note { name: "n".into() }];
    events.extend([
        asked(1, "get"),
        succeeded(1, "get"),
        asked(2, "pay"),
        Event::Attempt { call: 2, attempt: 1 },
    ]);
    let history = History::read(&journal(FORMAT, events.clone())).unwrap();
    assert_eq!(history.calls[&1].standing, Standing::Ended(Ok(Arc::new(json!("said")))));
    assert_eq!((history.calls[&1].attempts, history.calls[&1].usage.tokens(), history.notes), (2, 10, 1));
    assert_eq!((&history.calls[&2].standing, history.ambiguous_call()), (&Standing::InFlight, None));

    let waiting =
        |events: &[Event]| History::read(&journal(FORMAT, events.to_vec())).unwrap().ambiguous_call();
    events.push(failed(2, "pay", Effect::Write));
    assert_eq!(waiting(&events), Some(2));
    events.push(Event::Resolved { call: 2, applied: true });
    assert_eq!(waiting(&events), None);
}

#[test]
fn a_tally_counts_tool_calls_and_all_usage_and_a_resolved_run_is_unfinished_again() {
    let failure = Fault::http(503, "").classify(Effect::Read, 0).diagnosis();
    let retry = Event::Retry { call: 0, tool: "get".into(), attempt: 1, failure, resume_at: 0, usage: None };
    let mut events =
        vec![retry.clone(), retry, succeeded(0, "get"), succeeded(1, "get"), succeeded(2, "model")];
    events.extend(["get", "get", "model"].map(|tool| failed(3, tool, Effect::Read)));
    events.push(Event::Finished { outcome: Outcome::NeedsHuman, label: None });
    let mut tally = Tally::of(&journal(FORMAT, events));
    assert_eq!(
        (tally.calls.succeeded, tally.calls.failed, tally.retries, tally.usage.tokens()),
        (2, 2, 2, 30)
    );
    assert_eq!(tally.outcome, Some(Outcome::NeedsHuman));
    tally.apply(&Event::Resolved { call: 3, applied: false });
    assert_eq!(tally.outcome, None);
}
