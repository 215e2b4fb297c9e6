//! What earlier releases stored must open, whole.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_store_of_format_1_is_listed_replayed_and_resumed() {
    let script = vec![look_up(&["ACME"]), look_up(&["Globex"]), say("ACME owes $1,240.")];
    let lab = Lab::healthy(AGENT, script);
    std::fs::write(lab.path("runs.db"), include_bytes!("../../../../tests/stores/format-1.db")).unwrap();
    let outcomes = json!({"complete": 1, "partial": 4, "refused": 3, "needs_human": 1});
    assert_eq!(lab.candor(&["stats", "--json"]).json()["outcomes"], outcomes);
    let runs = lab.candor(&["runs", "list", "--json"]).json();
    let id = |agent: &str, outcome: Value| {
        let mut runs = runs.as_array().unwrap().iter();
        runs.find(|run| run["agent"] == agent && run["outcome"] == outcome).unwrap()["id"].as_str().unwrap()
    };

    for outcome in ["complete", "partial", "refused", "needs_human"] {
        let ran = lab.candor(&["runs", "replay", id("invoices", outcome.into())]);
        assert_eq!(ran.code, 0, "{ran:?}");
    }
    let at_gateway = lab.candor(&["runs", "show", id("support", "refused".into()), "--json"]).json();
    assert_eq!((gaps(&at_gateway)[0][1].as_str(), lab.counts()), (Some("unsupported"), (0, 0)));

    lab.candor(&["runs", "resume", id("invoices", Value::Null), "--json"]).ended("complete");
    assert_eq!(lab.counts(), (1, 1));
    let waiting = id("invoices", "needs_human".into());
    assert_eq!(lab.candor(&["runs", "resolve", waiting, "--applied"]).code, 0);
    lab.candor(&["runs", "resume", waiting, "--json"]).ended("complete");
    assert_eq!(lab.counts(), (1, 2));
}
