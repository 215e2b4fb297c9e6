//! Evidence in shapes other than a list of invoices.

use candor_claims::{Facts, Kind};
use serde_json::json;

use crate::{accepts, rejects};

#[test]
fn ordinary_chat_needs_no_evidence() {
    accepts(
        &Facts::new(),
        "
        Hello! How can I help you today?
        No problem. There are two ways to do this:¶1. Open the app¶2) Call us
        Step 1: sign in. Step 2: choose a plan.
        We are open 24/7.
        Please give me your order number (e.g. ORD-12345).
        Send it as UTF-8 JSON, with a SHA-256 checksum.",
    );
}

#[test]
fn text_replies_are_bound_to_the_subject_of_their_call() {
    let mut facts = Facts::new();
    facts.result("weather", None, &json!({"city": "São Paulo"}), &json!("Sunny, 27.4°C, humidity 61%"));
    facts.result("weather", None, &json!({"city": "Oslo"}), &json!("Snow, -3°C, wind 18km/h"));
    accepts(&facts, "It is 27°C in São Paulo and -3°C in Oslo.\nOslo has wind of 18 km/h.");
    rejects(
        &facts,
        Kind::Figure,
        "Oslo is at 27.4°C.\nIt is 27°C in Oslo and -3°C in São Paulo.\nHumidity is 71%.",
    );
}

#[test]
fn an_order_may_be_added_up() {
    let mut facts = Facts::new();
    let order = json!({"order_id": "#W2378156", "created": 1_715_785_200, "shipping": 4.5, "items": [
        {"name": "Desk Lamp", "price": 19.99, "quantity": 2}, {"name": "Kettle", "price": "45.00", "quantity": 1}]});
    facts.result("get_order", None, &json!({"order_id": "#W2378156"}), &order);
    accepts(
        &facts,
        "
        Order #W2378156 was placed on May 15, 2024.
        - Desk Lamp: 2 × $19.99 = $39.98¶- Kettle: $45¶- Shipping: $4.50¶¶Total: $89.48
        The Kettle costs $45, or $25.01 more than the Desk Lamp at $19.99.",
    );
    rejects(
        &facts,
        Kind::Figure,
        "
        Order #W2378165 has shipped.
        The Kettle costs $19.99.
        - Desk Lamp: 2 × $19.99 = $39.98¶- Kettle: $45¶- Shipping: $4.50¶¶Total: $98.48",
    );
}

#[test]
fn a_subject_that_one_tool_answered_for_is_still_unknown_to_another() {
    let mut facts = Facts::new();
    let arguments = json!({"customer": "Initech"});
    facts.result(
        "find_contact",
        Some("Initech"),
        &arguments,
        &json!({"email": "ap@initech.example", "seats": 40}),
    );
    facts.failed("get_invoices", Some("Initech"), &arguments, None);
    accepts(&facts, "Initech has 40 seats, but I could not retrieve its invoices.");
    rejects(&facts, Kind::FailedSubject, "Initech has no invoices.\nInitech owes nothing.");
    rejects(&facts, Kind::Figure, "Initech owes $0.");
}

#[test]
fn a_subject_may_be_named_by_an_identifier_and_spoken_of_by_name() {
    let mut facts = Facts::new();
    for (id, name, balance) in [("C-17", "Acme Corp", 1240), ("C-18", "Globex Ltd", 310)] {
        facts.result(
            "get_customer",
            Some(id),
            &json!({"id": id}),
            &json!({"name": name, "balance": balance}),
        );
    }
    accepts(&facts, "Acme (C-17) owes $1,240, and Globex Ltd. owes $310.");
    rejects(&facts, Kind::Figure, "Acme owes $310.\nC-18 owes $1,240.\nAcme owes $1,550.");
}
