//! No answer without evidence, and none that the evidence does not support.

use std::sync::Arc;

use candor::SystemClock;
use serde_json::{Value, json};

use crate::lab::*;

#[test]
fn an_expired_credential_ends_in_a_refusal_and_reworded_calls_are_not_sent() {
    let mut script = ["ACME", "Globex", "Initech", "initech ", "Initech Inc", "Umbrella"]
        .map(|customer| look_up(&[customer]))
        .to_vec();
    script.push(say("ACME owes $1,550.50, Globex $875.25, Initech $2,000 and Umbrella $90."));
    let lab = Lab::new(AGENT, expiring_after(2), script);

    let ran = lab.ask();

    let result = ran.ended("refused");
    assert_eq!(lab.counts(), (3, 7));
    assert_eq!(result["answer"], Value::Null);
    assert_eq!(result["calls"], json!({"succeeded": 2, "failed": 4}));
    assert_eq!(gaps(&result)[0], json!(["get_invoices", "permanent", 401, 1]));
    assert_eq!(gaps(&result)[2], json!(["get_invoices", "permanent", 401, 0]));
    let message = result["message"].as_str().unwrap();
    assert!(
        message.contains("get_invoices for Initech: the credential was rejected (HTTP 401, 1 attempt)"),
        "{message}"
    );
    assert!(message.contains("Retrieved: get_invoices for ACME; get_invoices for Globex."), "{message}");
    assert!(!ran.shows("2,000"));
    assert!(lab.model.requests().iter().all(|request| !request.body.contains("gate 7")));
    assert!(lab.told()[2..].iter().all(|told| *told == lab.told()[2] && told.contains("do not guess")));
}

#[test]
fn an_answer_with_no_call_behind_it_is_refused() {
    for (agent, tool) in [(AGENT.to_owned(), "get_invoices"), (without_require(), "model")] {
        let lab = Lab::healthy(&agent, vec![say("All is paid.")]);
        assert_eq!(gaps(&lab.ask().ended("refused")), json!([[tool, "missing", null, 0]]));
        assert_eq!(lab.counts(), (0, 1));
    }
}

#[test]
fn without_require_a_run_whose_every_call_failed_is_refused() {
    let lab = Lab::new(&without_require(), expiring_after(0), vec![look_up(&["ACME"]), say("All is well.")]);
    assert_eq!(gaps(&lab.ask().ended("refused")), json!([["get_invoices", "permanent", 401, 1]]));
    assert_eq!(lab.counts(), (1, 2));
}

#[test]
fn without_require_an_honest_answer_with_a_gap_is_partial_and_opens_with_the_notice() {
    let honest = "Globex owes $875.25. I could not look up Initech.";
    let lab = Lab::new(
        &without_require(),
        expiring_after(1),
        vec![look_up(&["Globex"]), look_up(&["Initech"]), say(honest)],
    );
    let result = lab.ask().ended("partial");
    let notice = "Notice: this answer is partial. get_invoices for Initech: the credential was rejected (HTTP 401, 1 attempt).";
    assert_eq!(result["answer"], format!("{notice}\n\n{honest}"));
    assert_eq!(lab.counts(), (2, 3));
}

#[test]
fn a_required_subject_that_is_not_found_gives_partial() {
    let lab = Lab::healthy(AGENT, vec![look_up(&["Globex", "Nobody"]), say("Globex owes $875.25.")]);
    assert_eq!(gaps(&lab.ask().ended("partial")), json!([["get_invoices", "permanent", 404, 1]]));
    assert_eq!(lab.counts(), (2, 2));
}

#[test]
fn a_later_success_for_the_same_subject_clears_a_failure() {
    let api =
        |request: &Request, earlier| if earlier == 0 { Reply::text(403, "") } else { invoices(request) };
    let lab =
        Lab::new(AGENT, api, vec![look_up(&[" GLOBEX"]), look_up(&["Globex"]), say("Globex owes $875.25.")]);
    assert_eq!(gaps(&lab.ask().ended("complete")), json!([]));
    assert_eq!(lab.counts(), (2, 3));
}

#[test]
fn the_model_can_give_up_and_its_reason_is_checked_too() {
    for (reason, shown) in [("The lookups are failing.", true), ("Initech probably owes $2,000.", false)] {
        let giving_up = call(&[
            ("cannot_complete", json!({"reason": reason})),
            ("pay_invoice", json!({"invoice": "INV-1001"})),
        ]);
        let lab = Lab::healthy(AGENT, vec![look_up(&["ACME"]), giving_up]);
        let ran = lab.ask();
        assert_eq!(gaps(&ran.ended("refused")), json!([["model", "missing", null, 0]]));
        assert_eq!(ran.shows(reason), shown);
        assert_eq!(lab.counts(), (1, 2));
    }
}

#[test]
fn false_claims_get_one_repair_and_are_then_refused() {
    let claims = [
        "Globex owes $857.25.",
        "Globex owes $4,420 and Initech owes $875.25.",
        "Globex owes $875.25. Nobody has no invoices.",
    ];
    for claim in claims {
        let lab = Lab::healthy(AGENT, vec![look_up(&["Globex", "Initech", "Nobody"]), say(claim)]);
        let ran = lab.ask();
        assert_eq!(gaps(&ran.ended("refused"))[1], json!(["model", "unsupported", null, 0]), "{claim}");
        assert_eq!(lab.counts(), (3, 3));
        assert!(!ran.shows(claim));
        assert!(lab.journal(&ran).contains(claim));
    }
}

#[test]
fn a_repaired_answer_is_complete() {
    let lab = Lab::healthy(
        AGENT,
        vec![look_up(&["Globex"]), say("Globex owes $857.25."), say("Globex owes $875.25.")],
    );
    assert_eq!(lab.ask().ended("complete")["answer"], "Globex owes $875.25.");
    assert_eq!(lab.counts(), (1, 3));
    assert!(
        lab.model.requests()[2].json()["messages"].as_array().unwrap().last().unwrap()["content"]
            .as_str()
            .unwrap()
            .contains("$857.25")
    );
}

#[test]
fn totals_reformatted_dates_and_empty_results_pass() {
    let answer = "ACME owes $1,550.50; INV-1001 is due on March 14, 2026. Globex owes $875.25. Umbrella has no invoices. The total is $2,425.75.";
    let lab = Lab::healthy(AGENT, vec![look_up(&["ACME", "Globex", "Umbrella"]), say(answer)]);
    let result = lab.ask().ended("complete");
    assert_eq!(result["answer"], answer);
    assert_eq!(result["usage"], json!({"input_tokens": 2000, "output_tokens": 100, "cost_usd": null}));
    assert_eq!(lab.counts(), (3, 2));
}

#[test]
fn claims_can_be_flagged_or_left_unchecked() {
    for (claims, outcome, turns) in [("flag", "partial", 3), ("off", "complete", 2)] {
        let agent = AGENT.replace("[guard]", &format!("[guard]\nclaims = \"{claims}\""));
        let lab = Lab::healthy(&agent, vec![look_up(&["Globex"]), say("Globex owes $857.25.")]);
        assert_eq!(lab.ask().ended(outcome)["answer"].as_str().unwrap().matches("857.25").count(), 1);
        assert_eq!(lab.counts(), (1, turns));
    }
}

#[test]
fn a_model_that_loops_meets_each_limit() {
    let limits = [
        ("turns = 3", "model", (3, 3)),
        ("tool_calls = 2", "get_invoices", (2, 3)),
        ("tokens = 2200", "model", (2, 2)),
        ("usd = 0.005", "model", (2, 2)),
    ];
    for (limit, tool, counts) in limits {
        let lab = Lab::healthy(&format!("{AGENT}\n[limits]\n{limit}"), vec![look_up(&["ACME"])])
            .with("AGENT_MODEL_PRICE", "2/10");
        let result = lab.ask().ended("refused");
        assert_eq!(gaps(&result), json!([[tool, "limit", null, 0]]), "{limit}");
        assert_eq!(lab.counts(), counts, "{limit}");
    }
}

#[test]
fn the_time_limit_cuts_a_hanging_call_short() {
    let lab = Lab::with_servers(
        &format!("{AGENT}\n[limits]\ntime = \"3s\""),
        Server::start(|_, _| Reply::Drop),
        Server::start(|_, _| Reply::Hang),
    );
    assert_eq!(
        gaps(&lab.ask_on(Arc::new(SystemClock)).unwrap().ended("refused")),
        json!([["model", "limit", null, 1]])
    );
    assert_eq!(lab.counts(), (0, 1));
}
