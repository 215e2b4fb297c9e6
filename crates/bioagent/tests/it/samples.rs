//! `bioagent samples`, and how the commands tell samples apart.

use std::fs;

use pipeline_api::{GOOD_SNV, Pipeline};
use serde_json::json;

use crate::batch::{batch, each};
use crate::world::{Reply, Source, World, examples};

/// `results` has a passing example under each name, by its number.
fn with_results(files: &[(&str, u32)]) -> World {
    let world = World::healthy();
    fs::create_dir(world.path("results")).unwrap();
    for (name, number) in files {
        let example = examples().join(format!("DEMO_run0{number}.summary.csv"));
        fs::copy(example, world.path(&format!("results/{name}.summary.csv"))).unwrap();
    }
    world
}

#[test]
fn a_folders_samples_are_listed_with_their_runs() {
    let finished = World::healthy().bioagent(&["samples", "--json", examples().to_str().unwrap()]);
    let expected = json!([{"sample_id": "DEMO", "runs": 10}, {"sample_id": "DEMO2", "runs": 3}]);
    assert_eq!((finished.code, finished.json()), (0, expected));
}

#[test]
fn a_doubtful_id_is_left_out_until_a_pattern_settles_it() {
    let world = with_results(&[("PT-2_run1", 1), ("PT-2_T_run1", 2)]);
    let code = |arguments: &[&str]| world.bioagent(arguments).code;
    let finished = world.bioagent(&["samples", "results", "--json"]);
    assert_eq!((finished.code, finished.json()), (5, json!([{"sample_id": "PT-2_T", "runs": 1}])));
    assert!(finished.stderr.contains("PT-2 is left out"), "{finished:?}");
    assert_eq!(code(&["analyse", "PT-2", "results", "--offline"]), 3);
    assert_eq!(code(&["analyse", "PT-2", "results", "--offline", "--pattern", "{sample}_{run}"]), 0);
    assert_eq!(code(&["samples", "results", "--pattern", "{run}"]), 2);
    fs::write(world.path("bioagent.toml"), "pattern = \"{sample}_{run}\"\n").unwrap();
    assert_eq!(code(&["samples", "results"]), 0);
}

#[test]
fn no_sample_of_a_batch_passes_on_anothers_file_or_bytes() {
    let world = with_results(&[("CTRL-2", 1), ("PT", 2), ("PT-1", 3), ("ONE", 4), ("TWO", 4)]);
    let finished = batch(&world, &["CTRL,CTRL-2,PT,PT-1,ONE,TWO", "--results", "results"]);
    assert_eq!(each(&finished, "verdict"), json!([null, "pass", "pass", "pass", "incomplete", "incomplete"]));
}

#[test]
fn the_pipelines_samples_come_from_every_page() {
    let mut pipeline = Pipeline::default();
    for sample in ["A"; 201].into_iter().chain(["B"]) {
        pipeline.add_run(sample, &[("SNV", GOOD_SNV)]);
    }
    let world = World::serving(pipeline, |_| None);
    let finished = world.bioagent(&["samples", "--json"]);
    assert_eq!(finished.json(), json!([{"sample_id": "A", "runs": 201}, {"sample_id": "B", "runs": 1}]));
    assert_eq!((finished.code, world.calls(Source::Runs)), (0, 2));
}

#[test]
fn a_pipeline_that_refuses_is_not_an_empty_one() {
    let world = World::new(|_| Some(Reply::text(401, "")));
    let finished = world.bioagent(&["samples"]);
    assert!(
        finished.code == 3 && finished.stdout.is_empty() && finished.stderr.contains("401"),
        "{finished:?}"
    );
    assert_eq!(world.calls(Source::Runs), 1);
}

#[test]
fn an_id_that_the_pipeline_lacks_gets_a_suggestion() {
    let finished = World::healthy().bioagent(&["analyse", "STAEDY", "--offline"]);
    assert!(finished.code == 3 && finished.stderr.contains("did you mean STEADY?"), "{finished:?}");
}

#[cfg(unix)]
#[test]
fn doctor_fails_on_a_link_only_if_it_is_broken() {
    let world = with_results(&[]);
    std::os::unix::fs::symlink(world.path("work.csv"), world.path("results/DEMO.summary.csv")).unwrap();
    let doctor = || world.bioagent(&["doctor", "--offline", "--results", "results"]);
    let broken = doctor();
    assert!(broken.code == 2 && broken.stdout.contains("DEMO.summary.csv does not exist"), "{broken:?}");
    fs::write(world.path("work.csv"), "").unwrap();
    assert_eq!(doctor().code, 0);
}
