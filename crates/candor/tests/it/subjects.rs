//! A subject must be an argument that the tool's calls can have.

use std::collections::BTreeMap;

use candor::testing::{Turn, scripted_model};
use candor::{Agent, AnyWorkflow, Effect, Error, FnTool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code)]
struct Lookup {
    customer: String,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code)]
struct Wrapped(Lookup);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[expect(dead_code)]
enum Either {
    Named(Lookup),
    Numbered { account: u32 },
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

fn agent<A: DeserializeOwned + JsonSchema + 'static>(subject: &str) -> Result<Agent, Error> {
    let tool = FnTool::new("balance", "", Effect::Read, |_: A| async { Ok(1) })?.subject(subject);
    Agent::builder("test", scripted_model([Turn::say("Done.")])).tool(tool).build()
}

#[test]
fn one_that_the_schema_lacks_does_not_build() {
    let built = [
        agent::<Lookup>("typo"),
        agent::<Wrapped>("typo"),
        agent::<Either>("typo"),
        agent::<Nothing>("typo"),
    ];
    for (built, known) in built.into_iter().zip(["customer", "customer", "account, customer", "none"]) {
        assert_eq!(
            built.err().unwrap().to_string(),
            format!(
                "the subject of `balance`: `typo` is not one of the tool's `parameters`; it has: {known}"
            )
        );
    }
}

#[test]
fn one_that_a_call_can_have_builds() {
    agent::<Lookup>("customer").unwrap();
    agent::<Wrapped>("customer").unwrap();
    agent::<Either>("account").unwrap();
    agent::<BTreeMap<String, String>>("anything").unwrap();
    agent::<Value>("anything").unwrap();
}

#[test]
fn a_run_that_was_stored_with_a_wrong_one_still_gives_its_agent() {
    let mut config = agent::<Lookup>("customer").unwrap().stored_config();
    config["tools"][0]["subject"] = "typo".into();
    assert_eq!(Agent::for_replay(&config).unwrap().stored_config()["tools"][0]["subject"], "typo");
}
