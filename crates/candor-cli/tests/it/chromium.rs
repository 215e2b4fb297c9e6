//! The pages of `candor serve` in a real browser. The tests themselves are in `tests/browser`.

use std::process::Command;

fn passes(file: &str) {
    let status = Command::new("node")
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/browser"))
        .args(["--test-reporter=spec", file])
        .env("CANDOR_TEST_PROGRAM", env!("CARGO_BIN_EXE_candor"))
        .status();
    assert!(status.expect("Node.js is not installed").success(), "{file} failed; its output is above");
}

#[test]
#[ignore = "needs Chromium, Node.js and `npm ci`"]
fn chat() {
    passes("chat.test.js");
}

#[test]
#[ignore = "needs Chromium, Node.js and `npm ci`"]
fn operations() {
    passes("operations.test.js");
}
