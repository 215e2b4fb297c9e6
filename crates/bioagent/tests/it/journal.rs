//! What is stored: notes, resume, replay, and no secret.

use std::fs;
use std::process::Stdio;
use std::sync::{Mutex, mpsc};

use bioagent::Stored;
use bioagent_qc::{Verdict, judge};
use bioagent_report::Report;
use serde_json::json;

use crate::world::Source::*;
use crate::world::{Ran, Reply, World, ending, examples, request, run, runtime};

#[tokio::test]
async fn a_stored_run_gives_its_report_and_can_be_judged_again() {
    let runtime = runtime().await;
    let result = run(&runtime, &World::healthy().analyst(|_| {}), request("DIP")).await;
    let stored = Stored::load(runtime.store(), &result.id).await.unwrap();
    assert_eq!(Some(&*stored.report().unwrap().unwrap().markdown()), bioagent::markdown(&result));

    let mut basis = stored.basis().unwrap().unwrap();
    let lenient = ["indel.f1=0.9", "indel.precision=0.9", "indel.recall=0.9"];
    basis
        .criteria
        .thresholds
        .extend(lenient.map(|text| text.parse::<bioagent_qc::ThresholdOverride>().unwrap()));
    assert_eq!(judge(&basis.evidence, &basis.criteria).unwrap().verdict, Verdict::Pass);
    assert_eq!(runtime.store().run(&result.id).await.unwrap().unwrap().label.as_deref(), Some("fail"));
}

#[tokio::test]
async fn a_killed_run_has_its_verdict_stored_and_resumes_without_repeating_a_call() {
    let (reached, waiting) = mpsc::channel();
    let reached = Mutex::new(reached);
    let world = World::new(move |asked| {
        let is_first_draft = asked.source == Prose && asked.earlier == 0;
        is_first_draft.then(|| reached.lock().unwrap().send(()).map(|()| Reply::Hang).unwrap())
    });
    let world = world.with("OPENAI_API_KEY", "model-key-1234");
    let mut child =
        world.command(&["analyse", "DIP", "--model", "openai:mock"]).stdout(Stdio::null()).spawn().unwrap();
    waiting.recv_timeout(std::time::Duration::from_secs(120)).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();

    let listed = world.bioagent(&["runs", "list", "--json"]).json();
    let id = listed[0]["id"].as_str().unwrap();
    assert_eq!(listed[0]["outcome"], json!(null));
    let store = candor::Store::open(world.path("runs.db").to_str().unwrap()).await.unwrap();
    let stored = Stored::load(&store, id).await.unwrap();
    let Some(Report::Analysis(so_far)) = stored.latest_report().unwrap() else { panic!("no verdict yet") };
    assert_eq!((so_far.assessment.verdict, stored.report().unwrap()), (Verdict::Fail, None));

    let resumed = world.bioagent(&["runs", "resume", id, "--json"]);
    assert_eq!((resumed.code, ending(&resumed.json())), (1, ("complete", Some("fail"))));
    assert_eq!(
        [Runs, Concordance, Query, Search, Abstracts, Prose].map(|source| world.calls(source)),
        [1, 1, 1, 1, 1, 2]
    );
    assert!(world.asked(Prose)[1].headers.contains("model-key-1234"));
}

#[test]
fn a_replay_needs_no_file_variable_or_server() {
    let world = World::healthy().with_model();
    fs::copy(examples().join("DEMO2_run02.summary.csv"), world.path("one.summary.csv")).unwrap();
    fs::write(world.path("lab.toml"), "name = \"lab\"\nversion = \"1\"\n").unwrap();
    let result =
        world.bioagent(&["analyse", "DEMO2", "one.summary.csv", "--profile", "lab.toml", "--json"]).json();
    assert_eq!((ending(&result), &result["writer"]), (("complete", Some("fail")), &json!("model")));
    ["one.summary.csv", "lab.toml"].iter().for_each(|name| fs::remove_file(world.path(name)).unwrap());

    let calls = world.everything_asked().len();
    let replay = Ran::of(world.command(&["runs", "replay", "last", "--store", "runs.db"]).env_clear());
    assert_eq!((replay.code, world.everything_asked().len()), (0, calls), "{replay:?}");
    assert_eq!(world.bioagent(&["runs", "show", "last", "--json"]).json(), result);
}

#[test]
fn no_key_reaches_the_store_a_log_the_report_or_a_prompt_even_if_echoed() {
    let keys = [
        ("PIPELINE_API_KEY", "pipe-key-1234"),
        ("NCBI_API_KEY", "ncbi+key/1234"),
        ("OPENAI_API_KEY", "model-key-1234"),
    ];
    let mut pipeline = pipeline_api::Pipeline::synthetic();
    pipeline.add_alert("rotate pipe-key-1234", false);
    let world = World::serving(pipeline, |asked| {
        matches!(asked.source, Summary | Search | Query).then(|| Reply::text(403, asked.headers.clone()))
    });
    let world = keys
        .iter()
        .fold(world.with_model(), |world, (name, key)| world.with(name, key))
        .with("CANDOR_LOG", "trace");
    let finished = world.bioagent(&["analyse", "DIP", "--json"]);
    assert_eq!(finished.json()["gaps"].as_array().unwrap().len(), 3);
    assert!(world.asked(Runs)[0].headers.contains("Bearer pipe-key-1234"));
    assert!(!world.asked(Search)[0].headers.contains("pipe-key"));

    let files =
        fs::read_dir(world.folder.path()).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    let stored = String::from_utf8_lossy(&files.flatten().collect::<Vec<u8>>()).into_owned();
    for text in [stored, finished.stdout, finished.stderr, world.asked(Prose)[0].body.clone()] {
        assert!(text.contains("redacted"));
        assert!(!["key-1234", "key/1234", "key%2F1234"].iter().any(|part| text.contains(part)));
    }
}
