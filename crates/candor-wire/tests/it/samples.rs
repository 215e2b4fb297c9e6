//! Synthetic replies in the shapes that the official SDKs declare. Each says the same: some thinking,
//! [`TEXT`], and one call, for 30 tokens in (20 of them cached) and 7 out.

use candor_wire::{Api, Arguments, Buffered, Malformed, Tokens, ToolCall};
use serde_json::{Value, json};

pub const APIS: [Api; 3] = [Api::Anthropic, Api::ChatCompletions, Api::Responses];
pub const TEXT: &str = "It is €12.";
pub const TOKENS: Tokens = Tokens { input: 30, output: 7, cache_read: 15, cache_write: 5 };
const ARGUMENTS: &str = r#"{"who":"ACME"}"#;

pub fn call() -> ToolCall {
    ToolCall { id: "c1".into(), name: "look".into(), arguments: Arguments::Json(json!({"who": "ACME"})) }
}

pub fn bytes(value: &Value) -> Vec<u8> {
    value.to_string().into_bytes()
}

pub fn read(api: Api, body: &[u8], streamed: bool) -> Result<Buffered<'_>, Malformed> {
    if streamed { Buffered::streamed(api, body) } else { Buffered::whole(api, body) }
}

pub fn body(api: Api, streamed: bool) -> Vec<u8> {
    if streamed { sse(&events(api)).into_bytes() } else { bytes(&whole(api)) }
}

pub fn whole(api: Api) -> Value {
    let cached = json!({"cached_tokens": 15, "cache_write_tokens": 5});
    match api {
        Api::Anthropic => json!({
            "id": "r1", "type": "message", "role": "assistant", "model": "m", "stop_reason": "tool_use",
            "content": [
                {"type": "thinking", "thinking": "hm", "signature": "sig"},
                {"type": "text", "text": TEXT},
                {"type": "tool_use", "id": "c1", "name": "look", "input": {"who": "ACME"}},
            ],
            "usage": {"input_tokens": 10, "output_tokens": 7, "cache_read_input_tokens": 15, "cache_creation_input_tokens": 5},
        }),
        Api::ChatCompletions => json!({
            "id": "r1", "object": "chat.completion", "created": 1, "model": "m",
            "choices": [{"index": 0, "finish_reason": "tool_calls", "message": {
                "role": "assistant", "content": TEXT,
                "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "look", "arguments": ARGUMENTS}}],
            }}],
            "usage": {"prompt_tokens": 30, "completion_tokens": 7, "total_tokens": 37, "prompt_tokens_details": cached},
        }),
        Api::Responses => json!({
            "id": "r1", "object": "response", "status": "completed", "error": null, "model": "m",
            "output": [
                {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "sig"},
                {"type": "message", "id": "msg", "role": "assistant", "status": "completed",
                 "content": [{"type": "output_text", "text": TEXT, "annotations": []}]},
                {"type": "function_call", "id": "fc", "call_id": "c1", "name": "look", "arguments": ARGUMENTS},
            ],
            "usage": {"input_tokens": 30, "output_tokens": 7, "input_tokens_details": cached},
        }),
    }
}

pub fn events(api: Api) -> Vec<Value> {
    let whole = whole(api);
    match api {
        Api::Anthropic => {
            let start =
                |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
            let delta = |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
            let stop = |index| json!({"type": "content_block_stop", "index": index});
            let mut opening = whole;
            (opening["content"], opening["stop_reason"]) = (json!([]), Value::Null);
            opening["usage"]["output_tokens"] = json!(1);
            vec![
                json!({"type": "message_start", "message": opening}),
                start(0, json!({"type": "thinking", "thinking": "", "signature": ""})),
                delta(0, json!({"type": "thinking_delta", "thinking": "hm"})),
                delta(0, json!({"type": "signature_delta", "signature": "sig"})),
                stop(0),
                json!({"type": "ping"}),
                start(1, json!({"type": "text", "text": ""})),
                delta(1, json!({"type": "text_delta", "text": "It is "})),
                delta(1, json!({"type": "text_delta", "text": "€12."})),
                stop(1),
                start(2, json!({"type": "tool_use", "id": "c1", "name": "look", "input": {}})),
                delta(2, json!({"type": "input_json_delta", "partial_json": "{\"who\":"})),
                delta(2, json!({"type": "input_json_delta", "partial_json": "\"ACME\"}"})),
                stop(2),
                json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"},
                       "usage": {"output_tokens": 7, "input_tokens": null}}),
                json!({"type": "message_stop"}),
            ]
        }
        Api::ChatCompletions => {
            let chunk = |choices, usage| json!({"id": "r1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices, "usage": usage});
            let delta =
                |delta| chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]), Value::Null);
            vec![
                delta(json!({"role": "assistant", "content": ""})),
                delta(json!({"content": "It is "})),
                delta(json!({"content": "€12."})),
                delta(json!({"tool_calls": [{"index": 0, "id": "c1", "type": "function",
                                             "function": {"name": "look", "arguments": "{\"who\":"}}]})),
                delta(json!({"tool_calls": [{"index": 0, "function": {"arguments": "\"ACME\"}"}}]})),
                chunk(json!([{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]), Value::Null),
                chunk(json!([]), whole["usage"].clone()),
                json!("[DONE]"),
            ]
        }
        Api::Responses => {
            let item = |stage: &str, index: usize, item: &Value| json!({"type": format!("response.output_item.{stage}"), "output_index": index, "item": item});
            let part = |kind: &str, name: &str, value| json!({"type": format!("response.{kind}"), "item_id": "msg", "output_index": 1, "content_index": 0, "logprobs": [], name: value});
            let output = &whole["output"];
            let mut events = vec![
                json!({"type": "response.created", "response": {"id": "r1", "status": "in_progress", "output": []}}),
                item("added", 0, &output[0]),
                item("done", 0, &output[0]),
                item(
                    "added",
                    1,
                    &json!({"type": "message", "id": "msg", "role": "assistant", "content": []}),
                ),
                part(
                    "content_part.added",
                    "part",
                    json!({"type": "output_text", "text": "", "annotations": []}),
                ),
                part("output_text.delta", "delta", json!("It is ")),
                part("output_text.delta", "delta", json!("€12.")),
                part("output_text.done", "text", json!(TEXT)),
                part("content_part.done", "part", output[1]["content"][0].clone()),
                item("done", 1, &output[1]),
                item("added", 2, &output[2]),
                item("done", 2, &output[2]),
                json!({"type": "response.completed", "response": whole}),
            ];
            events
                .iter_mut()
                .enumerate()
                .for_each(|(number, event)| event["sequence_number"] = number.into());
            events
        }
    }
}

pub fn sse(events: &[Value]) -> String {
    let event = |event: &Value| match (event.as_str(), event["type"].as_str()) {
        (Some(bare), _) => format!("data: {bare}\n\n"),
        (None, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
        (None, None) => format!("data: {event}\n\n"),
    };
    events.iter().map(event).collect()
}
