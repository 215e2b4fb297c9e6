//! The chat of `bioagent serve` in a real browser.

#[test]
#[ignore = "needs Chromium, Node.js and `npm ci`"]
fn chat() {
    let mut node = std::process::Command::new("node");
    node.args(["--test-reporter=spec", "../../tests/browser/bioagent.test.js"]);
    node.env("CANDOR_TEST_PROGRAM", env!("CARGO_BIN_EXE_bioagent"));
    assert!(node.status().expect("Node.js is not installed").success(), "the browser's output is above");
}
