//! Every source by every fault: the outcome, the gap and the number of calls.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::world::Source::{self, *};
use crate::world::{Asked, Reply, World, ending, gaps, report};

const PIPELINE: [Source; 5] = [Runs, Summary, Concordance, Reproducibility, Alerts];
const LATER: [Source; 4] = [Query, Search, Abstracts, Prose];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    Status(u16),
    UnavailableOnce,
    Hang,
    Dropped,
    Html,
    WrongShape,
    CutOff,
    Shortened,
}

const FAULTS: [Fault; 13] = [
    Fault::Status(401),
    Fault::Status(403),
    Fault::Status(404),
    Fault::Status(429),
    Fault::Status(500),
    Fault::Status(503),
    Fault::UnavailableOnce,
    Fault::Hang,
    Fault::Dropped,
    Fault::Html,
    Fault::WrongShape,
    Fault::CutOff,
    Fault::Shortened,
];

impl Fault {
    fn reply(self, asked: &Asked) -> Option<Reply> {
        Some(match self {
            Self::Status(status) => Reply::text(status, json!({"detail": "no"}).to_string()),
            Self::UnavailableOnce if asked.earlier == 0 => Reply::text(503, ""),
            Self::UnavailableOnce => return None,
            Self::Hang => Reply::Hang,
            Self::Dropped => Reply::Drop,
            Self::Html => Reply::text(200, "<!DOCTYPE html><html><body>Please sign in<br></body></html>"),
            Self::WrongShape => Reply::json(json!({"items": [1, 2]})),
            Self::CutOff => Reply::CutOff,
            Self::Shortened => asked.usual.clone().shortened(),
        })
    }

    fn is_permanent(self) -> bool {
        matches!(self, Self::Status(401 | 403 | 404) | Self::Html | Self::WrongShape)
    }
}

fn tool(source: Source) -> &'static str {
    match source {
        Runs => "get_pipeline_runs",
        Summary => "get_concordance_summary",
        Concordance => "get_concordance_results",
        Reproducibility => "get_reproducibility",
        Alerts => "get_active_alerts",
        Search | Abstracts => "search_pubmed",
        Query | Prose => "model",
    }
}

/// The sample passes, so that any verdict which the fault should have cost is seen.
async fn case(source: Source, fault: Fault) {
    let mut world =
        World::new(move |asked| fault.reply(asked).filter(|_| asked.source == source)).with_model();
    if fault == Fault::Hang {
        let deadline = if tool(source) == "model" { "AGENT_MODEL_TIMEOUT" } else { "AGENT_TOOL_TIMEOUT" };
        world = world.with(deadline, "2s");
    }
    let result =
        world.analyse_with("STEADY", |settings| settings.literature = bioagent::LiteratureMode::Always).await;
    let name = format!("{source:?} with {fault:?}: {:?}", result["gaps"]);

    let recovers = fault == Fault::UnavailableOnce;
    let is_refused = !recovers && matches!(source, Runs | Concordance);
    let attempts = match fault {
        Fault::UnavailableOnce => 2,
        _ if fault.is_permanent() => 1,
        _ if is_refused => 6,
        _ => 3,
    };
    for other in PIPELINE.into_iter().chain(LATER) {
        let expected = match (source, other) {
            _ if other == source => attempts,
            _ if is_refused && LATER.contains(&other) => 0,
            (Search, Abstracts) if !recovers => 0,
            (Query, Prose) if fault == Fault::Status(401) => 0,
            _ => 1,
        };
        // Under the short deadline of a hang, a loaded machine may have to retry a healthy source.
        let calls = if fault == Fault::Hang && other != source {
            world.calls(other).min(1)
        } else {
            world.calls(other)
        };
        assert_eq!(calls, expected, "calls of {other:?}, for {name}");
    }
    if recovers {
        return assert_eq!((ending(&result), gaps(&result)), (("complete", Some("pass")), vec![]), "{name}");
    }

    let expected = match source {
        Runs | Concordance => ("refused", None),
        Reproducibility => ("partial", Some("incomplete")),
        _ => ("partial", Some("pass")),
    };
    assert_eq!((ending(&result), &result["status"]), (expected, &json!("degraded")), "{name}");
    let mut named = gaps(&result);
    named.dedup();
    let class = if fault.is_permanent() { "permanent" } else { "transient" };
    assert_eq!(named, [format!("{} {class}", tool(source))], "{name}");
    assert_eq!(result["gaps"][0]["attempts"], attempts, "{name}");
    if let Fault::Status(status) = fault {
        assert_eq!(result["gaps"][0]["status"], status, "{name}");
    }
    let gap: candor::Gap = serde_json::from_value(result["gaps"][0].clone()).unwrap();
    assert!(report(&result).contains(&gap.reason()) && !report(&result).contains("get_"), "{name}");
    assert_eq!(
        result["alerts_found"],
        if is_refused || source == Alerts { Value::Null } else { json!(1) },
        "{name}"
    );
    assert_eq!(report(&result).contains("0.9931"), !is_refused, "{name}");
    assert_eq!(result["runs"].as_array().unwrap().len(), if is_refused { 0 } else { 3 }, "{name}");
}

#[tokio::test]
async fn every_source_by_every_fault_but_a_hang() {
    for source in PIPELINE.into_iter().chain(LATER) {
        for fault in FAULTS.into_iter().filter(|fault| *fault != Fault::Hang) {
            case(source, fault).await;
        }
    }
}

/// A deadline is in real time, so these wait together.
#[tokio::test]
async fn every_source_hangs() {
    join_all(PIPELINE.into_iter().chain(LATER).map(|source| case(source, Fault::Hang))).await;
}

#[tokio::test]
async fn the_extra_pass_asks_only_for_what_is_missing() {
    let world = World::new(|asked| {
        (matches!(asked.source, Concordance | Alerts) && asked.earlier < 3).then(|| Reply::text(503, ""))
    });
    let result = world.analyse("STEADY").await;
    assert_eq!(ending(&result), ("complete", Some("pass")));
    assert_eq!(PIPELINE.map(|source| world.calls(source)), [1, 1, 4, 1, 4]);
}

#[tokio::test]
async fn there_is_no_extra_pass_when_other_required_evidence_is_lost_for_good() {
    let world = World::new(|asked| match asked.source {
        Runs => Some(Reply::text(403, "")),
        Concordance => Some(Reply::text(503, "")),
        _ => None,
    });
    assert_eq!(ending(&world.analyse("STEADY").await), ("refused", None));
    assert_eq!(PIPELINE.map(|source| world.calls(source)), [1, 1, 3, 1, 1]);
}

#[tokio::test]
async fn the_number_of_extra_passes_can_be_set() {
    for (passes, attempts) in [("0", 3), ("2", 9)] {
        let world = World::new(|asked| (asked.source == Runs).then_some(Reply::Drop));
        let world = world.with("AGENT_MAX_FETCH_RETRIES", passes);
        assert_eq!(ending(&world.analyse("STEADY").await), ("refused", None));
        assert_eq!(world.calls(Runs), attempts);
    }
}
