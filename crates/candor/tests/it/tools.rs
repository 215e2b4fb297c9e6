//! How HTTP tools send their arguments, and how their failures are sorted.

use std::sync::Barrier;

use serde_json::{Value, json};

use crate::lab::*;

fn one_lookup() -> Vec<Value> {
    vec![look_up(&["Globex"]), say("Done.")]
}

#[test]
fn each_fault_on_a_read_gets_its_class_and_attempts() {
    let deep = "[".repeat(110) + &"]".repeat(110);
    let faults = [
        (Reply::text(401, ""), json!(["permanent", 401, 1])),
        (Reply::text(403, ""), json!(["permanent", 403, 1])),
        (Reply::text(404, ""), json!(["permanent", 404, 1])),
        (Reply::text(422, ""), json!(["arguments", 422, 1])),
        (Reply::text(302, "").header("location", "/login"), json!(["permanent", 302, 1])),
        (Reply::text(408, ""), json!(["transient", 408, 3])),
        (Reply::text(429, "").header("retry-after", "0"), json!(["transient", 429, 3])),
        (Reply::text(429, "").header("retry-after", "3600"), json!(["transient", 429, 1])),
        (
            Reply::text(503, "").header("retry-after", "Fri, 31 Dec 2100 23:59:59 GMT"),
            json!(["transient", 503, 1]),
        ),
        (Reply::text(500, ""), json!(["transient", 500, 3])),
        (Reply::Drop, json!(["transient", null, 3])),
        (Reply::Hang, json!(["transient", null, 3])),
        (Reply::CutOff, json!(["transient", 200, 3])),
        (Reply::text(200, "[{\"id\":"), json!(["transient", 200, 3])),
        (Reply::text(200, ""), json!(["permanent", 200, 1])),
        (Reply::login_page(), json!(["permanent", 200, 1])),
        (Reply::json(json!({"error": "no"})), json!(["permanent", 200, 1])),
        (Reply::Endless, json!(["limit", 200, 1])),
        (Reply::text(200, deep), json!(["limit", null, 1])),
    ];
    std::thread::scope(|scope| {
        for (reply, expected) in faults {
            scope.spawn(move || {
                let timeout = if matches!(reply, Reply::Hang) { "1s" } else { "60s" };
                let agent =
                    with_lookup_keys(&format!("timeout = \"{timeout}\"\nreturns = {{ type = \"array\" }}"));
                let lab = Lab::new(&agent, move |_, _| reply.clone(), one_lookup());
                assert_eq!(
                    gaps(&lab.ask().ended("refused")),
                    json!([["get_invoices", expected[0], expected[1], expected[2]]])
                );
                assert_eq!(json!(lab.api.count()), expected[2]);
            });
        }
    });
}

#[test]
fn a_passing_fault_is_retried_unseen_by_the_model() {
    let api = |request: &Request, earlier| if earlier < 2 { Reply::text(503, "") } else { invoices(request) };
    let lab = Lab::new(AGENT, api, one_lookup());
    assert_eq!(lab.ask().ended("complete")["calls"], json!({"succeeded": 1, "failed": 0}));
    assert_eq!(lab.counts(), (3, 2));
    assert!(lab.told()[0].contains("875.25"));
}

#[test]
fn a_stubborn_model_cannot_multiply_attempts() {
    for (status, attempts) in [(403, 1), (404, 1), (503, 6), (400, 4)] {
        let mut script = vec![look_up(&["Globex"]); 8];
        script.push(say("Done."));
        let lab = Lab::new(AGENT, move |_, _| Reply::text(status, ""), script);
        lab.ask().ended("refused");
        assert_eq!(lab.api.count(), attempts, "{status}");
    }
}

#[test]
fn three_permanent_failures_in_a_row_close_a_tool_but_not_if_they_are_404s() {
    for (status, sent) in [(403, 3), (404, 5)] {
        let mut script = ["A", "B", "C", "D", "E"].map(|customer| look_up(&[customer])).to_vec();
        script.push(say("Done."));
        let lab = Lab::new(AGENT, move |_, _| Reply::text(status, ""), script);
        lab.ask().ended("refused");
        assert_eq!(lab.api.count(), sent);
    }
}

#[test]
fn bad_arguments_are_not_sent_and_the_model_can_correct_them() {
    let mistakes = [
        (("get_invoices", json!({"client": "Globex"})), "\"customer\" is a required property"),
        (("get_invoices", json!({"customer": 7})), "/customer"),
        (("get_invoices", json!("{\"customer\": ")), "not valid JSON"),
        (("get_invoices", json!({"customer": ".."})), "path segment"),
        (("get_invoices", json!({"customer": "../../admin"})), "path segment"),
        (("get_invoices", json!({"customer": ""})), "must not be empty"),
        (("get_bills", json!({})), "there are: get_invoices, pay_invoice, cannot_complete"),
    ];
    for (mistake, reason) in mistakes {
        let lab =
            Lab::healthy(AGENT, vec![call(&[mistake]), look_up(&["Globex"]), say("Globex owes $875.25.")]);
        lab.ask().ended("complete");
        assert_eq!(lab.counts(), (1, 3));
        assert!(lab.told()[0].contains(reason), "{:?}", lab.told());
    }
}

#[test]
fn a_rejection_by_the_service_reaches_the_model_shortened() {
    let api = |request: &Request, earlier| {
        if earlier == 0 { Reply::text(400, "use the short name ".repeat(500)) } else { invoices(request) }
    };
    let lab = Lab::new(
        AGENT,
        api,
        vec![look_up(&["Globex Ltd"]), look_up(&["Globex"]), say("Globex owes $875.25.")],
    );
    lab.ask().ended("complete");
    assert!(lab.told()[0].contains("use the short name") && lab.told()[0].len() < 500);
    assert_eq!(lab.counts(), (2, 3));
}

#[test]
fn arguments_stay_text_in_the_path_and_query() {
    let arguments =
        json!({"customer": "a/b?c=d#e @f%2F", "status": ["open", "a&b"], "page": 2, "note": null});
    let lab = Lab::new(
        AGENT,
        |_, _| Reply::json(json!([])),
        vec![call(&[("get_invoices", arguments)]), say("Done.")],
    );
    lab.ask().ended("complete");
    let [request] = &lab.api.requests()[..] else { panic!("not one request") };
    assert_eq!(
        request.target,
        "/customers/a%2Fb%3Fc%3Dd%23e%20%40f%252F/invoices?status=open&status=a%26b&page=2"
    );
    assert_eq!(request.headers["authorization"], format!("Bearer {TOKEN}"));
}

#[test]
fn an_argument_cannot_override_a_fixed_query_parameter() {
    let agent = AGENT.replace("/invoices\"", "/invoices?tenant=ours\"");
    let lab = Lab::healthy(
        &agent,
        vec![call(&[("get_invoices", json!({"customer": "ACME", "tenant": "theirs"}))]), say("Done.")],
    );
    assert_eq!(gaps(&lab.ask().ended("refused")), json!([["get_invoices", "arguments", null, 0]]));
    assert_eq!(lab.api.count(), 0);
}

#[test]
fn reads_of_one_turn_run_concurrently() {
    // No request is answered until all three have arrived.
    let all_here = Barrier::new(3);
    let api = move |request: &Request, _| {
        all_here.wait();
        invoices(request)
    };
    let lab = Lab::new(AGENT, api, vec![look_up(&["ACME", "Globex", "Initech"]), say("Done.")]);
    lab.ask().ended("complete");
    assert_eq!(lab.counts(), (3, 2));
    assert!(lab.told()[0].contains("INV-1001") && lab.told()[2].contains("INV-3001"));
}

#[test]
fn a_file_can_give_statuses_and_replies_its_own_meaning() {
    let cases = [
        ("empty_statuses = [404]", Reply::text(404, "<html>"), "complete", 1),
        ("classify = { 403 = \"transient\" }", Reply::text(403, ""), "refused", 3),
        ("classify = { 500 = \"permanent\" }", Reply::text(500, ""), "refused", 1),
        ("reply = \"text\"", Reply::text(200, "nothing due"), "complete", 1),
        ("reply = \"text\"", Reply::login_page(), "refused", 1),
    ];
    for (keys, reply, outcome, sent) in cases {
        let lab = Lab::new(&with_lookup_keys(keys), move |_, _| reply.clone(), one_lookup());
        lab.ask().ended(outcome);
        assert_eq!(lab.api.count(), sent, "{keys}");
    }
}

#[test]
fn a_secret_that_an_error_echoes_in_escapes_is_masked() {
    let echoed = TOKEN.replace('+', "\\u002B");
    let reply = Reply::text(400, format!(r#"{{"header": "{echoed}"}}"#));
    let lab = Lab::new(AGENT, move |_, _| reply.clone(), vec![look_up(&["ACME"]), say("I could not.")]);
    lab.ask().ended("refused");
    let told = lab.told().concat();
    assert!(told.contains("header") && !(told + &lab.stored()).contains("5f1c"));
}
