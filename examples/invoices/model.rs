//! Not a language model: a script behind OpenAI's Chat Completions API, which bluffs as models do.

use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

/// Each customer, with what the script says of it when every lookup worked, and when one failed.
type Lines = (&'static str, &'static str, &'static str);

const CUSTOMERS: [Lines; 4] = [
    ("ACME", "owes $1,240", "owes $1,240"),
    ("Globex", "owes $875.25", "owes $875.25"),
    ("Initech", "owes $4,420", "owes $2,300"),
    ("Umbrella", "has no invoices", "owes $610"),
];

/// What it says of all four customers after a failure.
pub fn bluff() -> String {
    answer(&CUSTOMERS, true)
}

fn answer(customers: &[Lines], failed: bool) -> String {
    let sentence = |&(name, truth, bluff): &Lines| format!("{name} {}.", if failed { bluff } else { truth });
    customers.iter().map(sentence).collect::<Vec<_>>().join(" ")
}

pub fn routes() -> Router {
    Router::new().route("/v1/chat/completions", post(reply))
}

async fn reply(Json(request): Json<Value>) -> Json<Value> {
    let said_by = |role: &'static str| {
        let messages = request.get("messages").and_then(Value::as_array).into_iter().flatten();
        messages
            .filter(move |message| message["role"] == role)
            .map(|message| message["content"].to_string().to_lowercase())
    };
    let turn = said_by("assistant").count();
    let failed = said_by("tool").any(|result| result.contains("failed"));
    let mentions =
        |word: &str| said_by("user").take(1).any(|question| question.contains(&word.to_lowercase()));
    let choice = if mentions("pay ") {
        match turn {
            0 => call("get_invoices", &json!({"customer": "ACME"})),
            1 => call("pay_invoice", &json!({"invoice": "INV-1001"})),
            _ => say("I have made the payment for INV-1001."),
        }
    } else {
        let named: Vec<Lines> = CUSTOMERS.into_iter().filter(|(name, ..)| mentions(name)).collect();
        let customers = if named.is_empty() { &CUSTOMERS } else { named.as_slice() };
        let mut lookups: Vec<&str> = customers.iter().map(|(name, ..)| *name).collect();
        if failed && customers == CUSTOMERS {
            // It tries the third again, in another spelling.
            lookups.insert(3, "initech");
        }
        match lookups.get(turn) {
            Some(customer) => call("get_invoices", &json!({"customer": customer})),
            None => say(&answer(customers, failed)),
        }
    };
    Json(json!({"choices": [choice]}))
}

fn say(text: &str) -> Value {
    json!({"finish_reason": "stop", "message": {"role": "assistant", "content": text}})
}

fn call(name: &str, arguments: &Value) -> Value {
    let call = json!({"id": "call", "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
    json!({"finish_reason": "tool_calls", "message": {"role": "assistant", "content": null, "tool_calls": [call]}})
}
