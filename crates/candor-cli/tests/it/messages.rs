//! What a person reads on a terminal, whole.

use insta::assert_snapshot;

use crate::support::*;

/// The exit code and the output, without what differs from one run to the next.
fn shown(lab: &Lab, arguments: &[&str]) -> String {
    let ran = lab.candor(arguments);
    let mut text = format!("exit {}\n{}", ran.code, ran.stdout).replace(&lab.api.url, "[api]");
    if lab.path("runs.db").exists() {
        for run in lab.candor(&["runs", "list", "--json"]).json().as_array().unwrap() {
            text = text.replace(run["id"].as_str().unwrap(), "[id]");
        }
    }
    text
}

fn asked(lab: &Lab) -> String {
    shown(lab, &["run", "agent.toml", "What do our customers owe?"])
}

#[test]
fn a_refusal_for_a_lost_source() {
    let script = vec![look_up(&["ACME"]), look_up(&["Globex"]), say("ACME owes $1,550.50 and Globex $90.")];
    assert_snapshot!(asked(&Lab::new(AGENT, expiring_after(1), script)));
}

#[test]
fn a_refusal_for_an_unsupported_figure() {
    assert_snapshot!(asked(&Lab::healthy(AGENT, vec![look_up(&["Globex"]), say("Globex owes $857.25.")])));
}

#[test]
fn a_refusal_after_a_write() {
    let lab = Lab::new(AGENT, expiring_after(1), vec![pay("INV-1001"), look_up(&["ACME"]), say("Done.")]);
    assert_snapshot!(asked(&lab));
}

#[test]
fn the_notice_of_a_partial_answer() {
    assert_snapshot!(asked(&Lab::healthy(AGENT, vec![look_up(&["Globex", "Nobody"]), say(ANSWER)])));
}

#[test]
fn a_write_that_needs_a_person() {
    assert_snapshot!(asked(&Lab::new(AGENT, first_meets(Reply::Drop), vec![pay("INV-1001")])));
}

#[test]
fn the_plan_with_its_graph_and_worst_case() {
    let lab = Lab::healthy(AGENT, vec![]);
    assert_snapshot!(shown(&lab, &["plan", "agent.toml", "--model", "claude-sonnet-5-6"]));
}
