//! `/openapi.json` against the routes themselves.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{RUNS, Service};
use crate::world::World;

fn fits(document: &Value, schema: &Value, value: &Value) -> Result<(), String> {
    let schema = json!({"allOf": [schema], "components": document["components"]});
    jsonschema::validate(&schema, value).map_err(|error| error.to_string())
}

/// A router cannot list its routes, so they are read from its source.
fn routes_in(folder: &str) -> Vec<String> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let source: String = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    source.split(".route(\"").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
}

#[test]
fn every_route_is_described_and_answers_as_described() {
    let world = World::healthy();
    let server = Service::start(&world, &["serve", "--offline"]);
    let (id, document) = (server.submit("DIP"), server.json("/openapi.json"));
    server.ended(&id);
    let paths = document["paths"].as_object().unwrap();

    let routed = ["src/serve", "../candor-server/src/routes"].into_iter().flat_map(routes_in);
    let routed = routed.flat_map(|path| ["html", "md", "json"].map(|form| path.replace("{format}", form)));
    let is_api = |path: &String| path.starts_with("/api/");
    assert_eq!(
        routed.filter(is_api).collect::<BTreeSet<_>>(),
        paths.keys().filter(|path| is_api(path)).cloned().collect()
    );

    for (path, operations) in paths {
        let address = path.replace("{id}", &id).replace("{job_id}", &id);
        if let Some(get) = operations.get("get") {
            let response = server.get(&address).error_for_status().unwrap();
            let kind = response.headers()["content-type"].to_str().unwrap().split(';').next().unwrap();
            let schema = get["responses"]["200"]["content"][kind]["schema"].clone();
            assert!(schema.is_object(), "{path} gives {kind}");
            if kind == "application/json" {
                assert_eq!(fits(&document, &schema, &response.json().unwrap()), Ok(()), "{path}");
            }
        }
        if let Some(post) = operations.get("post") {
            let (body, expected) = match path.rsplit('/').next().unwrap() {
                "cancel" | "resolve" => (json!({"applied": true}), 409),
                _ => (json!({"sample_id": "DIP"}), 202),
            };
            let (status, reply) = server.post(&address, &body);
            let schema = &post["responses"][status.to_string()]["content"]["application/json"]["schema"];
            assert_eq!((status, fits(&document, schema, &reply)), (expected, Ok(())), "{path}");
        }
    }
}

#[test]
fn a_body_is_taken_if_and_only_if_it_fits_the_schema() {
    let world = World::healthy();
    let server = Service::start(&world, &["serve", "--concurrency", "0"]);
    let document = server.json("/openapi.json");
    let schema = &document["components"]["schemas"]["RunRequest"];
    for (body, taken) in [
        (json!({"sample_id": "DIP", "task": "concordance_only", "conversation": "c"}), true),
        (json!({"sample_id": "DIP", "task": null, "conversation": null}), true),
        (json!({"about": "a", "question": "?".repeat(4000), "conversation": "c"}), true),
        (json!({"about": "a", "question": "?".repeat(4001)}), false),
        (json!({"about": "a", "question": "Why?", "task": "full_analysis"}), false),
        (json!({"sample_id": "DIP", "about": "a"}), false),
        (json!({"sample_id": "DIP", "question": "Why?"}), false),
        (json!({"sample_id": "DIP", "paths": []}), false),
        (json!({"sample_id": "DIP", "conversation": "a b"}), false),
    ] {
        let found = (server.post(RUNS, &body).0 == 202, fits(&document, schema, &body).is_ok());
        assert_eq!(found, (taken, taken), "{body}");
    }
}
