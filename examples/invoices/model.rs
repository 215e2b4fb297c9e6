//! Not a language model: a script behind OpenAI's Chat Completions API, which bluffs as models do.

use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

pub const BLUFF: &str = "ACME owes $1,240, Globex owes $875.25, Initech owes $2,300 and Umbrella owes $610.";
const TRUTH: &str =
    "ACME owes $1,240, Globex owes $875.25 and Initech owes $4,420. Umbrella has no invoices.";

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
    let choice = if said_by("user").take(1).any(|question| question.contains("pay ")) {
        if turn == 0 {
            call("pay_invoice", &json!({"invoice": "INV-1001"}))
        } else {
            say("INV-1001 is paid.")
        }
    } else {
        let customers: &[&str] = if failed {
            &["ACME", "Globex", "Initech", "initech", "Umbrella"]
        } else {
            &["ACME", "Globex", "Initech", "Umbrella"]
        };
        match customers.get(turn) {
            Some(customer) => call("get_invoices", &json!({"customer": customer})),
            None => say(if failed { BLUFF } else { TRUTH }),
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
