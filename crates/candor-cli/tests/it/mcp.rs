//! MCP tools, against a server made with the official Python SDK, over both transports and in both revisions.

use std::process::{Child, Command};

use candor_testkit::crm::{HEAD, READ, find};
use serde_json::{Value, json};

use crate::support::*;

const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp_server.py");
const KINDS: [(&str, &str); 4] =
    [("stdio", "2026-07-28"), ("stdio", "2025-11-25"), ("http", "2026-07-28"), ("http", "2025-11-25")];

struct Crm {
    lab: Lab,
    process: Option<Child>,
}

impl Crm {
    fn new((transport, revision): (&str, &str), keys: &str, script: Vec<Value>) -> Self {
        let python = python();
        let (words, lab) = ([&python, SERVER, transport, revision], Lab::healthy("", script));
        let mut command = Command::new(&python);
        command.args(&words[1..]).env_clear().current_dir(lab.path(""));
        let crm = Self { process: (transport == "http").then(|| command.spawn().unwrap()), lab };
        let place = if transport == "http" {
            let port = || std::fs::read_to_string(crm.lab.path("port")).unwrap_or_default();
            wait_until("the server's port", || port().ends_with('\n'));
            format!("url = \"http://127.0.0.1:{}/mcp\"", port().trim())
        } else {
            format!("command = {}", json!(words))
        };
        std::fs::write(crm.lab.path("agent.toml"), format!("{HEAD}{place}\n{keys}")).unwrap();
        crm
    }

    fn calls(&self) -> Vec<String> {
        std::fs::read_to_string(self.lab.path("calls")).unwrap().lines().map(str::to_owned).collect()
    }
}

impl Drop for Crm {
    fn drop(&mut self) {
        self.process.iter_mut().for_each(|process| drop(process.kill().and_then(|()| process.wait())));
    }
}

#[test]
#[ignore = "needs CANDOR_TEST_PYTHON"]
fn a_bad_value_can_be_corrected_and_a_failed_lookup_stays_a_gap() {
    for kind in KINDS {
        let script = vec![find("acme"), find("Globex"), find("Ærø"), say("Ærø has $1,240.")];
        let crm = Crm::new(kind, "trust_annotations = true\nsubject = { crm_find = \"name\" }", script);
        assert_eq!(gaps(&crm.lab.ask().ended("partial")), json!([["crm_find", "permanent", null, 1]]));
        assert_eq!(crm.calls(), vec![format!("{} crm.find", kind.1); 3]);
        let told = crm.lab.told();
        assert!(
            told[0].contains("write the name with a capital") && !told[1].contains("password"),
            "{told:?}"
        );
        assert_eq!(Ran::of(&mut crm.lab.bare_command(&["runs", "replay", "last"])).code, 0);
    }
}

#[test]
#[ignore = "needs CANDOR_TEST_PYTHON"]
fn a_write_whose_server_dies_or_hangs_is_sent_once() {
    for (kind, how) in
        KINDS.into_iter().map(|kind| (kind, "die")).chain([(KINDS[1], "hang"), (KINDS[2], "hang")])
    {
        let crm = Crm::new(kind, "timeout = \"3s\"", vec![call(&[("refund", json!({"how": how}))])]);
        assert_eq!(gaps(&crm.lab.ask().ended("needs_human")), json!([["refund", "ambiguous", null, 1]]));
        assert_eq!(crm.calls().len(), 1);
    }
}

#[test]
#[ignore = "needs CANDOR_TEST_PYTHON"]
fn a_dead_program_is_started_again_for_a_read() {
    let script = vec![find("Fatal"), say("Its credit is $1,240.")];
    let crm = Crm::new(KINDS[0], &format!("{READ}timeout = \"1m\""), script);
    crm.lab.ask().ended("complete");
    assert_eq!(crm.calls().len(), 2);
}

#[test]
#[ignore = "needs CANDOR_TEST_PYTHON"]
fn a_program_gets_none_of_our_keys_shows_none_of_its_own_and_ends_with_us() {
    let script = vec![call(&[("surroundings", json!({}))]), say("Done.")];
    let crm = Crm::new(KINDS[0], "env = { CRM_TOKEN = \"${INVOICE_TOKEN}\" }", script);
    let ran = Ran::of(crm.lab.asking().env("CANDOR_LOG", "debug").env("TZ", "UTC"));
    ran.ended("complete");
    let seen: Value = serde_json::from_str(&crm.lab.told()[0]).unwrap();
    assert_eq!((&seen["env"]["CRM_TOKEN"], &seen["env"]["TZ"]), (&json!("[redacted]"), &json!("UTC")));
    assert!(seen["env"]["OPENAI_API_KEY"].is_null() && seen["env"]["INVOICE_API"].is_null());
    assert!(ran.stderr.contains("my token is [redacted]") && !ran.stderr.contains(TOKEN), "{ran:?}");
    let is_alive = Command::new("sh").args(["-c", &format!("kill -0 {}", seen["pid"])]).output().unwrap();
    assert!(!is_alive.status.success());
}
