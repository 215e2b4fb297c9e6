//! Under the official Python client, which checks each result against its tool's output schema.

use candor_testkit::{command, python};
use serde_json::json;

use crate::world::{Ran, World, examples};

#[test]
#[ignore = "needs CANDOR_TEST_PYTHON"]
fn the_official_client_can_use_every_tool() {
    for mode in ["legacy", "auto"] {
        let world = World::healthy();
        let mut client = command(python(), world.path(""));
        client.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp_client.py"), mode]);
        client.args([env!("CARGO_BIN_EXE_bioagent"), "mcp", "--offline", "--store", "memory", "--results"]);
        let finished = Ran::of(client.arg(examples()));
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
