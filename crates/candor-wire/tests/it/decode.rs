use candor_wire::Api::{Anthropic, ChatCompletions, Responses};
use candor_wire::Unusable::{Empty, Failed, Refused, Stopped, Truncated};
use candor_wire::{
    Api, ApiError, Arguments, Decoded, Price, Tokens, decode, decode_error, encode_error, price,
};
use serde_json::{Value, json};

use crate::samples::{APIS, TEXT, TOKENS, bytes, call, whole};

fn altered(api: Api, path: &str, value: Value) -> Vec<u8> {
    let mut reply = whole(api);
    let (parent, name) = path.rsplit_once('/').unwrap();
    reply.pointer_mut(parent).unwrap()[name] = value;
    bytes(&reply)
}

#[test]
fn a_body_that_is_no_reply_is_malformed() {
    let deep = format!("{}1{}", "[".repeat(80), "]".repeat(80));
    for api in APIS {
        let reply = bytes(&whole(api));
        let nested = altered(api, "/extra", serde_json::from_str(&deep).unwrap());
        let other_api = bytes(&whole(if api == Anthropic { Responses } else { Anthropic }));
        let cut_off = &reply[..reply.len() - 1];
        for body in [b"", &b"<html>Sign in</html>"[..], b"{}", b"[]", b"null", cut_off, &nested, &other_api] {
            assert!(decode(api, body).is_err(), "{api:?}: {}", String::from_utf8_lossy(body));
        }
    }
}

#[test]
fn an_unfinished_reply_is_unusable_and_still_counted() {
    let (finish, message) = ("/choices/0/finish_reason", "/choices/0/message");
    let choice = &whole(ChatCompletions)["choices"][0];
    let no_call = || Stopped("it announced a tool call and made none".into());
    let cases = [
        (Anthropic, "/stop_reason", json!("max_tokens"), Truncated),
        (Anthropic, "/stop_reason", json!("model_context_window_exceeded"), Truncated),
        (Anthropic, "/stop_reason", json!("refusal"), Refused("no reason was given".into())),
        (Anthropic, "/stop_reason", json!("pause_turn"), Stopped("pause_turn".into())),
        (
            Anthropic,
            "/stop_reason",
            json!("schema_enforcement_failed"),
            Stopped("schema_enforcement_failed".into()),
        ),
        (Anthropic, "/stop_reason", Value::Null, Stopped("no reason was given".into())),
        (Anthropic, "/content", json!([{"type": "thinking", "thinking": "hm"}]), Empty),
        (Anthropic, "/content", json!([{"type": "text", "text": "Let me look."}]), no_call()),
        (ChatCompletions, finish, json!("length"), Truncated),
        (ChatCompletions, finish, json!("content_filter"), Refused("content_filter".into())),
        (ChatCompletions, finish, json!("abort"), Stopped("abort".into())),
        (ChatCompletions, message, json!({"content": null, "refusal": "No."}), Refused("No.".into())),
        (ChatCompletions, message, json!({"content": " \n"}), Empty),
        (ChatCompletions, message, json!({"content": "Let me look."}), no_call()),
        (ChatCompletions, "/choices", json!([]), Empty),
        (ChatCompletions, "/choices", json!([choice, choice]), Stopped("it gave several choices".into())),
        (Responses, "/status", json!("queued"), Stopped("queued".into())),
        (Responses, "/status", json!("incomplete"), Stopped("incomplete".into())),
        (Responses, "/output", json!([]), Empty),
        (Responses, "/output/2/status", json!("incomplete"), Truncated),
        (
            Responses,
            "/output/1/content",
            json!([{"type": "refusal", "refusal": "No."}]),
            Refused("No.".into()),
        ),
        (Responses, "/error", json!({"code": "bio_policy", "message": "No."}), Refused("No.".into())),
    ];
    for (api, path, value, expected) in cases {
        let decoded = decode(api, &altered(api, path, value.clone())).unwrap();
        assert_eq!(
            decoded,
            Decoded { tokens: Some(TOKENS), reply: Err(expected) },
            "{api:?} {path} = {value}"
        );
    }
}

#[test]
fn the_stated_cause_of_a_stop_is_kept() {
    let refusal = json!({"content": [], "stop_reason": "refusal", "stop_details": {"category": "bio"}});
    assert_eq!(decode(Anthropic, &bytes(&refusal)).unwrap().reply, Err(Refused("category bio".into())));
    let cut =
        json!({"output": [], "status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}});
    assert_eq!(decode(Responses, &bytes(&cut)).unwrap().reply, Err(Truncated));
}

#[test]
fn error_bodies_are_sorted_by_their_labels() {
    let spend_limit = json!({"error_code": "enforced_spend_limit_reached"});
    // The error, whether a quota is spent, and whether a 200 that holds it is worth retrying.
    let cases = [
        (json!({"type": "overloaded_error", "message": "m"}), false, true),
        (json!({"type": "rate_limit_error", "message": "m"}), false, true),
        (json!({"type": "rate_limit_error", "message": "m", "details": spend_limit}), true, false),
        (json!({"type": "insufficient_quota", "code": null, "message": "m"}), true, false),
        (
            json!({"type": "rate_limit_error", "code": "credit_balance_exhausted", "message": "m"}),
            true,
            false,
        ),
        (json!({"code": "server_error", "message": "m"}), false, true),
        (json!({"code": 503, "type": "unavailable_error", "message": "m"}), false, true),
        (json!({"code": 400, "type": "exceed_context_size_error", "message": "m"}), false, false),
        (json!({"type": "never_seen", "message": "m"}), false, false),
        (json!("m"), false, false),
    ];
    for (error, quota_spent, retryable) in cases {
        let body = bytes(&json!({"error": error}));
        assert_eq!(decode_error(&body), Some(ApiError { message: "m".into(), quota_spent }), "{error}");
        for api in APIS {
            assert_eq!(
                decode(api, &body).unwrap().reply,
                Err(Failed { retryable, message: "m".into() }),
                "{error}"
            );
        }
    }
}

#[test]
fn other_servers_error_bodies_are_read_and_other_bodies_are_not() {
    let message = |body: &str| decode_error(body.as_bytes()).map(|error| error.message);
    for body in [r#"{"object":"error","message":"m"}"#, r#"{"detail":"m"}"#, r#"[{"error":{"message":"m"}}]"#]
    {
        assert_eq!(message(body).as_deref(), Some("m"), "{body}");
    }
    for body in ["", "<h1>Bad gateway</h1>", "{}", "[]", r#"{"error":null}"#] {
        assert_eq!(message(body), None, "{body}");
    }
}

#[test]
fn errors_are_written_in_each_apis_form() {
    let written = |api| serde_json::from_slice::<Value>(&encode_error(api, "k", "a \"b\"")).unwrap();
    assert_eq!(written(Anthropic), json!({"type": "error", "error": {"type": "k", "message": "a \"b\""}}));
    assert_eq!(
        written(Responses),
        json!({"error": {"type": "k", "code": "k", "param": null, "message": "a \"b\""}})
    );
}

#[test]
fn broken_arguments_spoil_only_their_call() {
    let deep = format!("{}{}", "[".repeat(100), "]".repeat(100));
    let cases = [
        (json!("{\"who\":"), Arguments::Malformed("{\"who\":".into())),
        (json!(deep), Arguments::Malformed(deep)),
        (json!(""), Arguments::Json(json!({}))),
        (json!({"who": 1}), Arguments::Json(json!({"who": 1}))),
    ];
    let paths = [
        (ChatCompletions, "/choices/0/message/tool_calls/0/function/arguments"),
        (Responses, "/output/2/arguments"),
    ];
    for (written, expected) in cases {
        for (api, path) in paths {
            let reply = decode(api, &altered(api, path, written.clone())).unwrap().reply.unwrap();
            assert_eq!((reply.text.as_str(), &reply.tool_calls[0].arguments), (TEXT, &expected));
        }
    }
}

#[test]
fn a_call_without_an_id_is_given_one() {
    let body = altered(ChatCompletions, "/choices/0/message/tool_calls/0/id", json!(""));
    let reply = decode(ChatCompletions, &body).unwrap().reply.unwrap();
    assert_eq!((reply.tool_calls[0].id.as_str(), reply.native), ("call_0", Value::Null));
}

#[test]
fn unreported_tokens_are_not_zero() {
    for api in APIS {
        for usage in [Value::Null, json!({}), json!({"input_tokens": 3, "prompt_tokens": 3})] {
            assert_eq!(decode(api, &altered(api, "/usage", usage)).unwrap().tokens, None);
        }
    }
}

#[test]
fn a_finished_reply_reads_the_same_in_every_api() {
    for api in APIS {
        let decoded = decode(api, &bytes(&whole(api))).unwrap();
        let reply = decoded.reply.unwrap();
        assert_eq!(
            (decoded.tokens, reply.text.as_str(), reply.tool_calls),
            (Some(TOKENS), TEXT, vec![call()])
        );
    }
}

#[test]
fn only_listed_models_have_a_price() {
    for model in ["", "smollm2", "claude-sonnet", "claude-sonnet-5-6-pro"] {
        assert_eq!(price(model), None);
    }
    let sonnet = price("claude-sonnet-5-6").unwrap();
    assert_eq!(sonnet, Price { input: 2.0, output: 10.0 });
    let tokens = Tokens { input: 3_000_000, output: 100_000, cache_read: 1_000_000, cache_write: 1_000_000 };
    assert!((sonnet.cost(tokens) - (2.0 + 0.2 + 2.5 + 1.0)).abs() < 1e-9);
}
