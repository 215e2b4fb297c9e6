//! The chat of `bioagent serve`, and the HTML report, in a real browser.

fn run(script: &str) {
    let mut node = std::process::Command::new("node");
    node.args(["--test-reporter=spec", &format!("../../tests/browser/{script}")]);
    node.env("CANDOR_TEST_PROGRAM", env!("CARGO_BIN_EXE_bioagent"));
    assert!(node.status().expect("Node.js is not installed").success(), "the browser's output is above");
}

#[test]
#[ignore = "needs Chromium, Node.js and `npm ci`"]
fn chat() {
    run("bioagent.test.js");
}

#[test]
#[ignore = "needs Chromium, Node.js and `npm ci`"]
fn report() {
    run("report.test.js");
}
