//! The manual's examples, executed.

#[path = "../../../../tests/manual.rs"]
mod manual;

use candor::AgentFile;

use crate::support::*;

#[test]
fn every_command_in_the_manual_works() {
    let lab = Lab::healthy(AGENT, vec![look_up(&["ACME"]), say("I looked ACME up.")]);
    let calls = manual::calls("candor", "candor-cli");
    assert!(calls.len() > 5, "{calls:?}");
    for call in calls {
        let mut arguments: Vec<&str> = call.iter().map(String::as_str).collect();
        // These would not end, or need a state that their own tests set up, so only their flags are checked.
        if let ["serve" | "worker" | "gateway" | "check", ..] | ["runs", "resolve", ..] | ["example", _] =
            arguments[..]
        {
            arguments.push("--help");
        }
        let ran = lab.candor(&arguments);
        assert!(ran.code == 0 && !ran.stdout.is_empty(), "{arguments:?}: {ran:?}");
    }
}

#[test]
fn every_agent_file_in_the_manual_is_valid() {
    let files: Vec<String> = manual::blocks("toml")
        .into_iter()
        .filter(|block| !block.contains("[thresholds]") && !block.contains("[dependencies]"))
        .collect();
    assert!(files.len() > 1, "{files:?}");
    for file in files {
        let file = if file.starts_with("name =") { file } else { format!("name = \"excerpt\"\n{file}") };
        AgentFile::from_text("agent.toml", &file).unwrap();
        // Planning would start an MCP server.
        if file.contains("model =") && !file.contains("[[mcp]]") {
            let ran = Lab::healthy(&file, vec![]).candor(&["plan", "agent.toml"]);
            assert_eq!(ran.code, 0, "{ran:?}");
        }
    }
}
