//! What a batch asks of the pipeline API, and what each of its runs keeps.

use std::fs;

use pipeline_api::{GOOD_INDEL, GOOD_SNV, Pipeline};
use serde_json::json;

use super::{batch, each};
use crate::world::{Asked, Reply, Source, World, gaps};

/// Samples that pass, and their IDs as one argument.
fn many(
    count: usize,
    interfere: impl Fn(&Asked) -> Option<Reply> + Send + Sync + 'static,
) -> (World, String) {
    let (mut pipeline, ids) = (Pipeline::default(), (0..count).map(|n| format!("S{n}")).collect::<Vec<_>>());
    for id in &ids {
        pipeline.add_run(id, &[("SNV", GOOD_SNV), ("INDEL", GOOD_INDEL)]);
        pipeline.add_reproducibility(id, 0.98, 5.0);
    }
    (World::serving(pipeline, interfere), ids.join(","))
}

/// `FIRST` is the oldest sample and fails. With 600 others, its rows are on the third page.
fn crowded(others: usize) -> Pipeline {
    let mut pipeline = Pipeline::default();
    pipeline.add_run("FIRST", &[("SNV", GOOD_SNV), ("INDEL", (0.8, 0.8))]);
    pipeline.add_reproducibility("FIRST", 0.98, 5.0);
    for n in 0..others {
        pipeline.add_run(&format!("OTHER{n}"), &[("SNV", GOOD_SNV), ("INDEL", GOOD_INDEL)]);
        pipeline.add_alert("Synthetic", false);
    }
    pipeline
}

fn offsets(world: &World, source: Source) -> Vec<String> {
    world.asked(source).iter().map(|asked| asked.parameter("offset").unwrap()).collect()
}

#[tokio::test]
async fn what_a_sample_stores_does_not_grow_with_the_other_samples() {
    let mut sizes = Vec::new();
    for (others, pages) in [(120, [1, 1]), (600, [3, 2])] {
        let world = World::serving(crowded(others), |_| None);
        let finished = batch(&world, &["FIRST,OTHER1,OTHER2", "--format", "md"]);
        assert_eq!(each(&finished, "verdict"), json!(["fail", "incomplete", "incomplete"]));
        assert_eq!(each(&finished, "alerts_found"), json!(vec![others; 3]));
        assert_eq!([Source::Concordance, Source::Alerts].map(|source| world.calls(source)), pages);
        assert_eq!(world.everything_asked().len(), 3 * 3 + pages[0] + pages[1]);

        let id = each(&finished, "id")[0].as_str().unwrap().to_owned();
        let store = candor::Store::open(world.path("runs.db").to_str().unwrap()).await.unwrap();
        let entries = store.entries(&id, 0).await.unwrap();
        let stored: String =
            entries.iter().filter_map(|entry| Some(entry.payload.as_ref()?.to_string())).collect();
        assert!(stored.contains("\"run-0\"") && !stored.contains("\"run-1\""));
        // Times, ports, counts and run IDs differ in their digits.
        sizes.push(stored.chars().filter(|c| !c.is_ascii_hexdigit()).count());

        let report = fs::read_to_string(world.path("out/reports/FIRST.md")).unwrap();
        assert!(report.contains(&format!("Older: {} warning", others - 10)), "{report}");
        assert_eq!(world.bioagent(&["runs", "replay", &id]).code, 0);
        let answer = world.bioagent(&["ask", &id, "Are there any alerts?"]).stdout;
        assert!(answer.contains(&format!("whole pipeline: {others}.")), "{answer}");
        assert_eq!(world.everything_asked().len(), 3 * 3 + pages[0] + pages[1]);
    }
    assert_eq!(sizes[0], sizes[1]);
}

#[test]
fn a_lost_page_is_never_taken_for_the_end_of_its_list() {
    for (source, gap, verdict) in [
        (Source::Concordance, "get_concordance_results permanent", json!(null)),
        (Source::Alerts, "get_active_alerts permanent", json!("fail")),
    ] {
        let world = World::serving(crowded(600), move |asked| {
            (asked.source == source && asked.earlier > 0).then(|| Reply::text(404, ""))
        });
        let result = batch(&world, &["FIRST"]).json()["samples"][0].take();
        assert_eq!(
            (gaps(&result), &result["verdict"], &result["alerts_found"]),
            (vec![gap.to_owned()], &verdict, &json!(null))
        );
        assert_eq!(offsets(&world, source), ["0", "500"]);
    }
}

#[test]
fn a_page_that_hangs_or_fails_is_asked_for_again_alone() {
    for fault in [Reply::Hang, Reply::Drop] {
        let world = World::serving(crowded(600), move |asked| {
            (asked.source == Source::Concordance && asked.earlier == 1).then(|| fault.clone())
        });
        let world = world.with("AGENT_TOOL_TIMEOUT", "3s");
        assert_eq!(each(&batch(&world, &["FIRST"]), "verdict"), json!(["fail"]));
        assert_eq!(offsets(&world, Source::Concordance), ["0", "500", "500", "1000"]);
    }
}

#[test]
fn a_row_that_shifts_to_the_next_page_counts_once() {
    let pipeline = crowded(600);
    let mut later = pipeline.clone();
    later.add_run("NEW", &[("SNV", GOOD_SNV), ("INDEL", GOOD_INDEL)]);
    let world = World::serving(pipeline, move |asked| {
        (asked.source == Source::Concordance && asked.earlier > 0)
            .then(|| Reply::json(later.answer(&asked.target).1))
    });
    let finished = batch(&world, &["OTHER350,FIRST", "--task", "concordance_only"]);
    assert_eq!(
        (each(&finished, "verdict"), each(&finished, "gaps")),
        (json!(["pass", "fail"]), json!([[], []]))
    );
}

#[test]
fn a_list_without_an_end_is_found_out_once_and_lost_for_every_sample() {
    for (source, gap, outcome) in [
        (Source::Concordance, "get_concordance_results limit", "refused"),
        (Source::Alerts, "get_active_alerts limit", "partial"),
    ] {
        let pipeline = crowded(600);
        let world = World::serving(pipeline.clone(), move |asked| {
            (asked.source == source)
                .then(|| Reply::json(pipeline.answer(&asked.target.replace("offset", "x")).1))
        });
        let finished = batch(&world, &["OTHER599,FIRST", "--task", "concordance_only"]);
        for result in finished.json()["samples"].as_array().unwrap() {
            assert_eq!(
                (gaps(result), &result["outcome"], &result["alerts_found"]),
                (vec![gap.to_owned()], &json!(outcome), &json!(null))
            );
        }
        assert_eq!(world.calls(source), 2);
    }
}

#[test]
fn shared_pages_are_fetched_once_and_each_run_replays_alone() {
    let (world, ids) = many(12, |_| None);
    let finished = batch(&world, &[&ids, "--jobs", "12"]);
    let calls = || [Source::Concordance, Source::Alerts, Source::Runs].map(|source| world.calls(source));
    assert_eq!((finished.code, calls()), (0, [1, 1, 12]));
    for id in each(&finished, "id").as_array().unwrap().iter().step_by(11) {
        assert_eq!(world.bioagent(&["runs", "replay", id.as_str().unwrap()]).code, 0);
    }
    assert_eq!(calls(), [1, 1, 12]);
}

#[test]
fn a_failed_page_is_not_remembered() {
    for fault in [Reply::text(403, ""), Reply::text(200, "<html>Sign in"), Reply::json(json!([1]))] {
        let (world, ids) = many(4, move |asked| {
            (asked.source == Source::Concordance && asked.earlier == 0).then(|| fault.clone())
        });
        let outcomes = each(&batch(&world, &[&ids]), "outcome");
        let complete = outcomes.as_array().unwrap().iter().filter(|outcome| *outcome == "complete").count();
        assert_eq!((complete, world.calls(Source::Concordance)), (3, 2));
    }
}

#[test]
fn a_dead_server_is_left_alone() {
    let (world, ids) = many(50, |_| Some(Reply::text(503, "")));
    let finished = batch(&world, &[&ids]);
    assert_eq!((finished.code, each(&finished, "outcome")), (3, json!(vec!["refused"; 50])));
    // The first four samples' calls, tried three times, and a second pass. Unchecked, it would be 1,050.
    let requests = world.everything_asked().len();
    assert!(requests <= 84, "{requests}");
}

#[test]
fn one_samples_failures_do_not_open_the_circuit_for_the_rest() {
    let (world, ids) = many(12, |asked| asked.target.contains("S0").then(|| Reply::text(500, "")));
    let codes = each(&batch(&world, &[&ids]), "exit_code");
    assert_eq!(codes, json!([3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]));
}
