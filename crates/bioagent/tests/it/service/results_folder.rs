//! `--results DIR`, and that no request reaches any other file.

use std::fs;

use serde_json::json;

use super::{ANALYSE, RUNS, Service};
use crate::world::{World, ending, examples, report};

/// `results` holds a sound sample and a damaged one, and `private` one that must stay unread.
pub fn with_folders() -> World {
    let (world, sound) = (World::healthy(), examples().join("DEMO_run01.summary.csv"));
    for (folder, sample) in [("results", "DEMO"), ("private", "OTHER")] {
        fs::create_dir(world.path(folder)).unwrap();
        fs::copy(&sound, world.path(&format!("{folder}/{sample}.summary.csv"))).unwrap();
    }
    fs::write(world.path("results/EMPTY.summary.csv"), "").unwrap();
    world
}

#[test]
fn a_request_cannot_name_a_file() {
    let world = with_folders();
    let outside = world.path("private/OTHER.summary.csv");
    for flags in [&["serve", "--offline"][..], &["serve", "--offline", "--results", "results"]] {
        let server = Service::start(&world, flags);
        for path in [json!(outside), json!("../private")] {
            let body = json!({"sample_id": "OTHER", "paths": [path]});
            assert_eq!(server.post(RUNS, &body).0, 422);
            assert_eq!(server.post(RUNS, &json!({"sample_id": path})).0, 422);
            // This route drops what it does not know.
            let job = server.ended(server.post(ANALYSE, &body).1["job_id"].as_str().unwrap());
            assert_eq!(ending(&job), ("refused", None));
            assert!(
                !server
                    .json(&format!("{RUNS}/{}/trace", job["id"].as_str().unwrap()))
                    .to_string()
                    .contains("private")
            );
        }
    }
}

#[cfg(unix)]
#[test]
fn links_that_arrive_later_are_followed_out_of_the_folder() {
    let world = with_folders();
    fs::create_dir(world.path("work")).unwrap();
    for (number, copy) in [(2, "private/file.csv"), (3, "work/summary.csv")] {
        fs::copy(examples().join(format!("DEMO_run0{number}.summary.csv")), world.path(copy)).unwrap();
    }
    let server = Service::start(&world, &["serve", "--offline", "--results", "results"]);
    for (sample, target, link) in
        [("FILE", "private/file.csv", "results/FILE.summary.csv"), ("FOLDER", "work", "results/FOLDER")]
    {
        assert_eq!(ending(&server.ended(&server.submit(sample))), ("refused", None));
        std::os::unix::fs::symlink(world.path(target), world.path(link)).unwrap();
        let job = server.ended(&server.submit(sample));
        assert_eq!(ending(&job), ("complete", Some("pass")));
        assert!(!job.to_string().contains("private"), "{job}");
    }
    assert_eq!(ending(&server.ended(&server.submit("OTHER"))), ("refused", None));
}

#[test]
fn the_folder_takes_the_pipelines_place_and_its_path_is_not_told() {
    let world = with_folders();
    for folder in ["results", "private"] {
        fs::write(world.path(&format!("{folder}/panel.bed")), "chr1\t0\t100\n").unwrap();
    }
    let outside = world.bioagent(&["mcp", "--results", "results", "--regions", "private/panel.bed"]);
    assert!(outside.code == 2 && outside.stderr.contains("must be inside"), "{outside:?}");
    let server = Service::start(
        &world,
        &["serve", "--offline", "--results", "results/", "--regions", "results/panel.bed"],
    );
    let place = world.folder.path().file_name().unwrap().to_str().unwrap();
    for (sample, outcome, named) in [
        ("DEMO", "complete", "DEMO.summary.csv"),
        ("EMPTY", "refused", "EMPTY.summary.csv"),
        ("ABSENT", "refused", "DEMO.summary.csv"),
    ] {
        let id = server.submit(sample);
        let job = server.ended(&id);
        assert!(
            job["outcome"] == outcome && report(&job).contains(named) && !report(&job).contains("./"),
            "{job}"
        );
        let trace = server.json(&format!("/api/v1/runs/{id}/trace"));
        for shown in [job.to_string(), trace.to_string(), server.report(&id, "html").1] {
            assert!(!shown.contains(place), "{shown}");
        }
    }
    assert_eq!(world.everything_asked().len(), 0);
}
