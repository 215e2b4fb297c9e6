//! The tool side.

use super::*;

const ACCEPT: &str = "accept: application/json, text/event-stream\r\nmcp-protocol-version: 2025-11-25\r\n";

fn request(tool: &str, arguments: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}).to_string()
}

impl Gateway {
    fn serving(file: &str, api: impl Fn(&Request, usize) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(Lab::new(file, api, vec![say("ACME owes $1,240.")]), &[])
    }

    /// The result's text, each time on a new connection.
    fn call(&self, tool: &str, arguments: Value) -> String {
        let result = self.send("POST /mcp", ACCEPT, &request(tool, arguments)).json()["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        let marker = text.split_once("[candor:").unwrap().1.split_once(']').unwrap().0;
        assert!(
            result["structuredContent"].to_string().contains(marker) && result["isError"] == (marker != "ok")
        );
        text
    }

    fn look_up(&self, customer: &str) -> String {
        self.call("get_invoices", json!({"customer": customer}))
    }

    fn pay(&self, invoice: &str) -> String {
        self.call("pay_invoice", json!({"invoice": invoice}))
    }
}

fn first_meets(reply: Reply) -> impl Fn(&Request, usize) -> Reply {
    move |request, earlier| if earlier == 0 { reply.clone() } else { invoices(request) }
}

#[test]
fn a_read_is_retried_and_classified_and_the_model_side_knows_its_class() {
    let gateway =
        Gateway::serving(&with_tools(), |request, earlier| match request.target.contains("Globex") {
            true => Reply::text(503, &format!("raw words {TOKEN}")),
            false => first_meets(Reply::Drop)(request, earlier),
        });
    let (found, failed) = (gateway.look_up("ACME"), gateway.look_up("Globex"));
    assert!(found.contains("1240") && failed.contains("do not guess") && !failed.contains("raw words"));
    assert!(gateway.call("get_invoices", json!({})).contains("class=arguments"));
    assert_eq!(gateway.lab.api.count(), 5);

    let messages = conversation(&[(look_up(&["ACME"]), &found), (look_up(&["Globex"]), &failed)]);
    assert_eq!(gateway.post(CHAT, &json!({"messages": messages})).verdict(), (200, "partial"));
    gateway.runs(1);
    let result = gateway.lab.candor(&["runs", "show", "last", "--json"]).json();
    assert_eq!(gaps(&result), json!([["get_invoices", "transient", 503, 3]]));
    assert!(!gateway.log().contains(TOKEN));
}

#[test]
fn a_failing_service_is_left_to_recover() {
    let gateway = Gateway::serving(&with_tools(), |_, _| Reply::text(503, "").header("retry-after", "0"));
    let shielded = (0..100).map(|_| (gateway.lab.api.count(), gateway.look_up("ACME")));
    let (before, _) = shielded.into_iter().find(|(_, text)| text.contains("cause=circuit_open")).unwrap();
    assert_eq!(gateway.lab.api.count(), before);
}

#[test]
fn an_ambiguous_write_blocks_its_subject_across_restarts_until_it_is_resolved() {
    for (finding, payments) in [("--applied", 2), ("--not-applied", 3)] {
        let mut gateway = Gateway::serving(&with_tools(), first_meets(Reply::Drop));
        let lost = gateway.pay("INV-1001");
        assert!(lost.contains("class=ambiguous") && lost.contains("Never repeat it"));
        let run = gateway.runs(1)[0]["id"].as_str().unwrap().to_owned();
        let messages = conversation(&[(pay("INV-1001"), &lost)]);
        let stopped = gateway.post(CHAT, &json!({"messages": messages}));
        assert!(stopped.verdict() == (424, "needs_human") && stopped.body.contains(&run));

        gateway.crash_and_restart();
        assert!(
            gateway
                .call("pay_invoice", json!({"invoice": "inv-1001 ", "memo": "again"}))
                .contains("class=ambiguous")
        );
        assert!(gateway.pay("INV-1002").contains("candor:ok"));
        assert_eq!(gateway.lab.api.count(), 2);

        assert_eq!(gateway.lab.candor(&["runs", "resolve", &run, finding]).code, 0);
        gateway.lab.candor(&["runs", "resume", &run]);
        assert_eq!(gateway.lab.api.count(), 2);
        assert!(gateway.pay("INV-1001").contains("candor:ok"));
        assert_eq!(gateway.lab.api.count(), payments);
    }
}

#[test]
fn a_write_during_which_the_gateway_died_goes_to_a_person() {
    let file = with_tools().replace("method = \"POST\"", "method = \"POST\"\ntimeout = \"2m\"");
    let mut gateway = Gateway::serving(&file, first_meets(Reply::Hang));
    let _waiting =
        gateway.begin("POST /mcp", ACCEPT, &request("pay_invoice", json!({"invoice": "INV-1001"})));
    gateway.lab.api.wait_for(1);
    gateway.crash_and_restart();
    assert!(gateway.pay("INV-1001").contains("class=ambiguous"));
    let result = gateway.lab.candor(&["runs", "show", "last", "--json"]).json();
    assert!(
        result["outcome"] == "needs_human" && result["message"].as_str().unwrap().contains("/payments {")
    );
    assert_eq!(gateway.lab.api.count(), 1);
}

#[test]
fn clients_that_hang_up_or_race_still_pay_once() {
    let gateway = Gateway::serving(&with_tools(), |request, _| {
        std::thread::sleep(std::time::Duration::from_millis(300));
        invoices(request)
    });
    let impatient =
        gateway.begin("POST /mcp", ACCEPT, &request("pay_invoice", json!({"invoice": "INV-1001"})));
    gateway.lab.api.wait_for(1);
    drop(impatient);
    std::thread::scope(|scope| {
        for invoice in ["INV-1001", "INV-1002"].repeat(4) {
            let gateway = &gateway;
            scope.spawn(move || assert!(gateway.pay(invoice).contains("\"status\":\"paid\"")));
        }
    });
    assert_eq!(gateway.lab.api.count(), 2);
}

#[test]
fn a_rejected_write_blocks_nothing() {
    let gateway = Gateway::serving(&with_tools(), first_meets(Reply::text(403, "")));
    assert!(
        gateway.pay("INV-1001").contains("class=permanent") && gateway.pay("INV-1001").contains("candor:ok")
    );
    assert_eq!(gateway.lab.api.count(), 2);
}

#[test]
fn a_repeat_after_a_failure_keeps_its_idempotency_key() {
    let file = with_tools().replace("method = \"POST\"", "method = \"POST\"\nidempotency_header = \"key\"");
    let mut gateway =
        Gateway::serving(&file, |request, earlier| if earlier < 3 { Reply::Drop } else { invoices(request) });
    assert!(gateway.pay("INV-1001").contains("class=transient"));
    gateway.crash_and_restart();
    assert!(gateway.pay("INV-1001").contains("candor:ok") && gateway.pay("INV-1002").contains("candor:ok"));
    let keys: Vec<String> =
        gateway.lab.api.requests().iter().map(|request| request.headers["key"].clone()).collect();
    assert_eq!(keys.iter().map(|key| *key == keys[0]).collect::<Vec<_>>(), [true, true, true, true, false]);
}

#[test]
fn an_upstream_mcp_servers_tools_are_served_too() {
    let inner = Gateway::serving(&with_tools(), |request, _| invoices(request));
    let server = format!(
        "[[mcp]]\nname = \"inner\"\nurl = \"http://{}/mcp\"\ntrust_annotations = true",
        inner.address
    );
    let outer = Gateway::serving(&minimal(&server), |_, _| Reply::Drop);
    assert!(outer.look_up("ACME").contains("1240"));
    assert_eq!(inner.lab.api.count(), 1);
}

#[test]
fn a_fault_begins_at_its_call_and_sends_nothing() {
    let gateway = Gateway::echoing(&with_tools(), &["--fault", "get_invoices=401@3"]);
    let failed =
        ["ACME", "Globex", "Initech", "Umbrella"].map(|name| gateway.look_up(name).contains("status=401"));
    assert_eq!((failed, gateway.lab.api.count()), ([false, false, true, true], 2));
}
