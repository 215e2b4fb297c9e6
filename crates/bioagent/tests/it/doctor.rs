//! `bioagent doctor`.

use std::fs;

use serde_json::{Value, json};

use crate::world::{Reply, Source, World};

/// The exit code, and each check that is neither `ok` nor `skipped`.
fn problems(world: &World, flags: &[&str]) -> (i32, Vec<Value>) {
    let finished = world.bioagent(&[&["doctor", "--json"], flags].concat());
    let found = finished.json();
    assert_eq!(found["ok"], finished.code == 0);
    let checks = found["checks"].as_array().unwrap().iter();
    (finished.code, checks.filter(|check| !check["fix"].is_null()).cloned().collect())
}

#[track_caller]
fn assert_only_failure(world: &World, flags: &[&str], name: &str, said: &str) {
    let (code, problems) = problems(world, flags);
    assert_eq!((code, problems.len()), (2, 1), "{problems:?}");
    assert!(problems[0]["name"] == name && problems[0].to_string().contains(said), "{problems:?}");
}

fn failing(source: Source, status: u16, body: &'static str) -> World {
    World::new(move |asked| (asked.source == source).then(|| Reply::text(status, body))).with_model()
}

#[test]
fn each_broken_service_is_named_with_its_fix() {
    let quota =
        r#"{"error": {"code": "insufficient_quota", "type": "insufficient_quota", "message": "No credit."}}"#;
    for (source, status, body, name, said) in [
        (Source::Runs, 401, "", "pipeline", "PIPELINE_API_KEY"),
        (Source::Runs, 200, "<html>Sign in</html>", "pipeline", "sign-in page"),
        (Source::Runs, 404, "", "pipeline", "PIPELINE_API_BASE"),
        (Source::Search, 503, "", "pubmed", "--offline"),
        (Source::Query, 401, "", "model", "OPENAI_API_KEY"),
        (Source::Query, 404, "", "model", "the model's name"),
        (Source::Query, 429, quota, "model", "Add credit"),
    ] {
        assert_only_failure(&failing(source, status, body), &[], name, said);
    }
}

#[test]
fn each_broken_setting_is_named() {
    let world = World::healthy();
    fs::write(world.path("text"), "This is neither TOML nor a database, however long it goes on.\n").unwrap();
    for (flags, name, said) in [
        (["--config", "text"], "configuration", "text:1"),
        (["--pipeline", "nowhere"], "configuration", "--pipeline"),
        (["--profile", "text"], "profile", "text"),
        (["--store", "text"], "store", "not a database"),
        (["--results", "text"], "results", "--results"),
        (["--regions", "absent.bed"], "regions", "absent.bed"),
        (["--model", "llama"], "model", "names no model"),
        (["--listen", "0.0.0.0:8001"], "server_key", "CANDOR_API_KEY"),
    ] {
        assert_only_failure(&world, &flags, name, said);
    }
}

#[test]
fn no_secret_is_printed_even_if_a_service_quotes_it() {
    for status in [400, 401] {
        let mut world =
            World::new(move |asked| Some(Reply::text(status, asked.headers.clone()))).with_model();
        for name in ["PIPELINE_API_KEY", "NCBI_API_KEY", "OPENAI_API_KEY", "CANDOR_API_KEY"] {
            world = world.with(name, &format!("hush-hush-{name}"));
        }
        let collector = world.address.replace("//", "//user:hush-hush@");
        let finished = world.with("OTEL_EXPORTER_OTLP_ENDPOINT", &collector).bioagent(&["doctor"]);
        assert_eq!((finished.code, finished.stdout.matches("Fix: ").count()), (2, 4), "{finished:?}");
        assert!(!format!("{finished:?}").contains("hush"), "{finished:?}");
    }
}

#[test]
fn a_sound_installation_costs_one_small_call_each_and_leaves_no_run() {
    let cut_off =
        json!({"choices": [{"message": {"role": "assistant", "content": ""}, "finish_reason": "length"}]});
    let world =
        World::new(move |asked| (asked.source == Source::Query).then(|| Reply::json(cut_off.clone())));
    let world = world.with_model().with("PIPELINE_API_KEY", "synthetic-key");
    assert_eq!(problems(&world, &[]), (0, vec![]));
    assert_eq!([Source::Runs, Source::Search, Source::Query].map(|source| world.calls(source)), [1; 3]);
    assert_eq!(world.everything_asked().len(), 3);
    assert!(world.asked(Source::Runs)[0].headers.contains("Bearer synthetic-key"));
    assert!(world.asked(Source::Query)[0].body.contains("tokens\":16"));
    assert_eq!(world.bioagent(&["stats", "--json"]).json()["runs"], 0);
}

#[test]
fn what_is_not_in_use_is_not_called() {
    let world = World::healthy();
    assert_eq!(problems(&world, &["--offline", "--results", "."]), (0, vec![]));
    assert_eq!(world.everything_asked().len(), 0);
}

#[test]
fn a_collector_that_takes_no_spans_is_only_a_warning() {
    for (status, warnings) in [(200, 0), (404, 1)] {
        let world = World::new(move |_| Some(Reply::text(status, "")));
        let address = world.address.clone();
        let world = world
            .with("OTEL_EXPORTER_OTLP_ENDPOINT", &address)
            .with("OTEL_EXPORTER_OTLP_HEADERS", "x-team=a%20b");
        let (code, problems) = problems(&world, &["--offline", "--results", "."]);
        assert_eq!((code, problems.len()), (0, warnings));
        let asked = world.everything_asked();
        assert!(
            asked.len() == 1 && asked[0].target == "/v1/traces" && asked[0].headers.contains("x-team: a b")
        );
    }
}
