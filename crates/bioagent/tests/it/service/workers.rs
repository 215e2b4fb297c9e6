//! A server and a worker on one store.

use serde_json::json;

use super::Service;
use crate::world::{Source, World, ending, report};

const STRICT: [&str; 3] = ["--offline", "--threshold", "snv.f1=0.9999"];

#[test]
fn a_worker_with_other_settings_refuses_the_job_and_names_them() {
    let world = World::healthy();
    let front = Service::start(&world, &[&["serve", "--concurrency", "0"], &STRICT[..]].concat());
    let _worker = Service::start(&world, &["worker"]);
    let id = front.submit("STEADY");
    let job = front.ended(&id);
    assert_eq!((ending(&job), &job["status"]), (("refused", None), &json!("error")));
    assert!(report(&job).contains("other settings than its worker has (criteria, offline)"), "{job}");
    assert_eq!((front.report(&id, "fragment").0, world.everything_asked().len()), (404, 0));
}

#[test]
fn a_worker_with_the_same_settings_runs_the_job_and_it_replays() {
    // The key occurs in a setting, and so is masked in the stored copy.
    let world = World::healthy()
        .with("PIPELINE_API_KEY", "synthetic-key")
        .with("PIPELINE_START_COMMAND", "up synthetic-key");
    let front = Service::start(&world, &[&["serve", "--concurrency", "0"], &STRICT[..]].concat());
    let _worker = Service::start(&world, &[&["worker"], &STRICT[..]].concat());
    let id = front.submit("STEADY");
    assert_eq!(ending(&front.ended(&id)), ("complete", Some("fail")));
    assert_eq!((world.bioagent(&["runs", "replay", &id]).code, world.calls(Source::Runs)), (0, 1));
}

#[test]
fn a_setting_that_cannot_work_stops_the_start() {
    let world = World::healthy();
    for (flags, said) in [
        (["--results", "absent"], "cannot read the results folder absent"),
        (["--exit-on", "verdict"], "only `analyse`"),
        (["--run", "DIP_run001"], "only `analyse`"),
    ] {
        for command in ["serve", "worker", "mcp"] {
            let finished = world.bioagent(&[&[command], &flags[..]].concat());
            assert!(finished.code == 2 && finished.stderr.contains(said), "{finished:?}");
        }
    }
}
