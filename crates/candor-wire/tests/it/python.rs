use std::process::Command;

use candor_wire::{Api, encode_error};
use serde_json::{Value, json};

use crate::samples::{APIS, TEXT, body, read};

/// What the API's official SDK makes of a reply.
fn seen_by_sdk(replies: &[Value]) -> Value {
    let python = candor_testkit::python();
    let output = Command::new(python)
        .arg("tests/read_with_sdk.py")
        .arg(json!(replies).to_string())
        .env_clear()
        .output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn reply(api: Api, status: u16, streamed: bool, body: Vec<u8>) -> Value {
    json!({"api": api, "status": status, "streamed": streamed, "body": String::from_utf8(body).unwrap()})
}

#[test]
#[ignore = "needs the official SDKs in CANDOR_TEST_PYTHON"]
fn the_official_sdks_show_our_notices_and_raise_our_errors() {
    let (mut replies, mut expected) = (Vec::new(), Vec::new());
    for api in APIS {
        for streamed in [false, true] {
            let noticed = read(api, &body(api, streamed), streamed).unwrap().with_notice("Gap").unwrap();
            replies.push(reply(api, 200, streamed, noticed));
            expected.push(format!("Gap\n\n{TEXT}"));
        }
        replies.push(reply(api, 424, false, encode_error(api, "candor_refused", "why")));
        expected.push("424 candor_refused why".to_owned());
    }
    assert_eq!(seen_by_sdk(&replies), json!(expected));
}
