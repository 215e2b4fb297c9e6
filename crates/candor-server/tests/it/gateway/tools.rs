//! The tool side.

use super::*;

#[test]
fn a_failing_service_is_left_to_recover() {
    let gateway = Gateway::serving(&with_tools(), |_, _| Reply::text(503, "").header("retry-after", "0"));
    let shielded = (0..100).map(|_| (gateway.lab.api.count(), gateway.look_up("ACME")));
    let (before, _) = shielded.into_iter().find(|(_, text)| text.contains("cause=circuit_open")).unwrap();
    assert_eq!(gateway.lab.api.count(), before);
}

#[test]
fn clients_that_hang_up_or_race_still_pay_once() {
    let gateway = Gateway::serving(&with_tools(), |request, _| {
        std::thread::sleep(std::time::Duration::from_millis(300));
        invoices(request)
    });
    let impatient = gateway.begin_call("pay_invoice", json!({"invoice": "INV-1001"}));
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
    let gateway = Gateway::failing(&with_tools(), "get_invoices=401@3");
    let failed =
        ["ACME", "Globex", "Initech", "Umbrella"].map(|name| gateway.look_up(name).contains("status=401"));
    assert_eq!((failed, gateway.lab.api.count()), ([false, false, true, true], 2));
}
