//! Under the official Python client, which checks each result against its tool's output schema.

use std::process::Command;

use serde_json::json;

use crate::world::{Finished, World, examples};

#[test]
#[ignore = "needs CANDOR_TEST_PYTHON"]
fn the_official_client_can_use_every_tool() {
    let python = std::env::var("CANDOR_TEST_PYTHON").expect("CANDOR_TEST_PYTHON names an interpreter");
    for mode in ["legacy", "auto"] {
        let (world, mut client) = (World::healthy(), Command::new(&python));
        client.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp_client.py"), mode]);
        client.args([env!("CARGO_BIN_EXE_bioagent"), "mcp", "--offline", "--store", "memory", "--results"]);
        let finished =
            Finished::from(client.arg(examples()).env_clear().current_dir(world.path("")).output().unwrap());
        assert_eq!(
            finished.json(),
            json!({
                "read_only": {"analyse": false, "get_report": true, "what_if": true},
                "errors": [true, false, false, false],
                "verdicts": [null, "fail", "fail", "pass"],
            })
        );
    }
}
