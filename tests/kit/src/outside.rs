//! What `.ci/run` provides for the tests that are ignored by default, and the variables that name it.

use std::path::PathBuf;
use std::process::Command;

/// A path among the third-party recordings, which are not in the repository.
pub fn shared_data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("CANDOR_TEST_DATA").expect("CANDOR_TEST_DATA names the data folder"))
        .join(path)
}

/// An interpreter that has the official SDKs and the frameworks.
pub fn python() -> String {
    std::env::var("CANDOR_TEST_PYTHON").expect("CANDOR_TEST_PYTHON names an interpreter")
}

/// How many seeds a simulation runs.
pub fn seeds(usually: u64) -> u64 {
    std::env::var("CANDOR_TEST_SEEDS").map_or(usually, |seeds| seeds.parse().unwrap())
}

/// Runs a file of `tests/browser` on `program`, and asserts that it passes.
#[track_caller]
pub fn in_browser(program: &str, file: &str) {
    let status = Command::new("node")
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../browser"))
        .args(["--test-reporter=spec", file])
        .env("CANDOR_TEST_PROGRAM", program)
        .status();
    assert!(status.expect("Node.js is not installed").success(), "{file} failed; its output is above");
}
