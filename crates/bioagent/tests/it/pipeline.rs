//! The pipeline API's quirks, its paging, and the three tasks.

use bioagent_qc::Task;
use futures_util::future::join_all;
use pipeline_api::{GOOD_INDEL, GOOD_SNV, Pipeline};
use serde_json::json;

use crate::world::Source::*;
use crate::world::{Reply, World, ending, gaps, report, request, run, runtime};

#[tokio::test]
async fn one_failing_run_fails_the_sample_whatever_the_summary_says() {
    let result = World::healthy().analyse("DIP").await;
    assert_eq!(ending(&result), ("complete", Some("fail")));
    assert_eq!((&result["latest_verdict"], &result["alerts_found"]), (&json!("pass"), &json!(1)));
    let failing = &result["runs"][1];
    assert_eq!((&failing["run"], &failing["verdict"]), (&json!("DIP_run002"), &json!("fail")));
    assert_eq!((&failing["indel"]["f1"], &failing["indel"]["tp"]), (&json!(0.918), &json!(null)));
}

#[tokio::test]
async fn what_the_pipeline_lacks_is_a_gap_or_a_refusal() {
    let world = World::healthy();
    let result = world.analyse("SNVONLY").await;
    assert_eq!(ending(&result), ("partial", Some("incomplete")));
    assert_eq!(gaps(&result), ["get_concordance_results missing"; 2]);
    for (sample, tool) in [("PENDING", "get_concordance_results"), ("NOBODY", "get_pipeline_runs")] {
        let result = world.analyse(sample).await;
        assert_eq!(ending(&result), ("refused", None));
        assert!(gaps(&result).contains(&format!("{tool} missing")), "{result}");
    }
    assert_eq!(world.calls(Runs), 3);
}

#[tokio::test]
async fn each_task_asks_only_for_what_it_judges() {
    let world = World::healthy();
    let result =
        world.analyse_with("DIP", |settings| settings.criteria.task = Task::ReproducibilityOnly).await;
    assert_eq!(ending(&result), ("complete", Some("pass")));
    assert_eq!(
        result["tools_called"],
        json!(["get_pipeline_runs", "get_reproducibility", "get_active_alerts"])
    );
    assert_eq!((&result["runs"], &result["reproducibility"]["icc"]), (&json!([]), &json!(0.9473)));

    let result = world.analyse_with("DIP", |settings| settings.criteria.task = Task::ConcordanceOnly).await;
    assert_eq!((ending(&result), &result["reproducibility"]), (("complete", Some("fail")), &json!(null)));
    assert_eq!([Concordance, Reproducibility].map(|source| world.calls(source)), [1, 1]);
}

#[tokio::test]
async fn reproducibility_is_required_when_it_is_the_task() {
    for (status, attempts) in [(404, 1), (503, 6)] {
        let world =
            World::new(move |asked| (asked.source == Reproducibility).then(|| Reply::text(status, "")));
        let result =
            world.analyse_with("DIP", |settings| settings.criteria.task = Task::ReproducibilityOnly).await;
        assert_eq!((ending(&result), world.calls(Reproducibility)), (("refused", None), attempts));
    }
}

#[tokio::test]
async fn a_reply_about_another_sample_is_no_evidence() {
    for (source, gap, verdict) in [
        (Reproducibility, "get_reproducibility permanent", "incomplete"),
        (Summary, "get_concordance_summary permanent", "pass"),
    ] {
        let world = World::new(move |asked| {
            let of_another = Pipeline::synthetic().answer(&asked.target.replace("STEADY", "DIP")).1;
            (asked.source == source).then(|| Reply::json(of_another))
        });
        let result = world.analyse("STEADY").await;
        assert_eq!((ending(&result), gaps(&result)), (("partial", Some(verdict)), vec![gap.to_owned()]));
        assert!(!report(&result).contains("0.9473"));
    }
}

/// 260 runs, of which only the oldest fails: it is on the second page of both lists.
fn long_history() -> Pipeline {
    let mut pipeline = Pipeline::default();
    pipeline.add_run("LONG", &[("SNV", GOOD_SNV), ("INDEL", (0.8, 0.8))]);
    (1..260).for_each(|_| pipeline.add_run("LONG", &[("SNV", GOOD_SNV), ("INDEL", GOOD_INDEL)]));
    pipeline.add_reproducibility("LONG", 0.98, 4.0);
    pipeline.add_alert("the oldest, and the only one open", false);
    (0..500).for_each(|_| pipeline.add_alert("resolved", true));
    pipeline
}

#[tokio::test]
async fn every_page_is_read_and_a_failed_one_is_asked_for_again_alone() {
    let world = World::serving(long_history(), |asked| {
        (asked.source == Concordance && (1..=3).contains(&asked.earlier)).then_some(Reply::Drop)
    });
    let result = world.analyse("LONG").await;
    assert_eq!(ending(&result), ("complete", Some("fail")));
    assert_eq!((result["runs"].as_array().unwrap().len(), &result["alerts_found"]), (260, &json!(1)));
    let offsets: Vec<_> =
        world.asked(Concordance).iter().map(|asked| asked.parameter("offset").unwrap()).collect();
    assert_eq!(offsets, ["0", "500", "500", "500", "500"]);
    assert_eq!([Runs, Alerts].map(|source| world.calls(source)), [2, 2]);
}

#[tokio::test]
async fn a_lost_second_page_is_never_judged_as_the_whole() {
    let world = World::serving(long_history(), |asked| {
        (asked.source == Concordance && asked.earlier > 0).then(|| Reply::text(404, ""))
    });
    let result = world.analyse("LONG").await;
    assert_eq!((ending(&result), world.calls(Concordance)), (("refused", None), 2));
}

#[tokio::test]
async fn a_server_that_ignores_offset_is_found_out_on_the_second_page() {
    for (source, gap, outcome) in [
        (Concordance, "get_concordance_results limit", "refused"),
        (Alerts, "get_active_alerts limit", "partial"),
    ] {
        let pipeline = long_history();
        let world = World::serving(pipeline.clone(), move |asked| {
            (asked.source == source)
                .then(|| Reply::json(pipeline.answer(&asked.target.replace("offset", "x")).1))
        });
        let result = world.analyse("LONG").await;
        assert_eq!(
            (ending(&result).0, gaps(&result), world.calls(source)),
            (outcome, vec![gap.to_owned()], 2)
        );
        assert_eq!(result["alerts_found"], json!(null));
    }
}

#[tokio::test]
async fn a_list_that_never_ends_stops_at_200_pages() {
    let run = Pipeline::synthetic().runs.pop().unwrap();
    let world = World::new(move |asked| {
        let mut fresh = run.clone();
        fresh["id"] = json!(format!("page-{}", asked.earlier));
        (asked.source == Runs)
            .then(|| Reply::text(200, format!("[{}]", vec![fresh.to_string(); 200].join(","))))
    });
    let result = world.analyse("STEADY").await;
    assert_eq!(
        (ending(&result), gaps(&result)),
        (("refused", None), vec!["get_pipeline_runs limit".to_owned()])
    );
    assert_eq!(world.calls(Runs), 200);
}

#[tokio::test]
async fn one_analyst_runs_many_samples_at_once() {
    let (world, runtime) = (World::healthy(), runtime().await);
    let analyst = world.analyst(|_| {});
    let samples = ["STEADY", "DIP", "SNVONLY", "NOBODY"];
    let results = join_all(samples.map(|sample| run(&runtime, &analyst, request(sample)))).await;
    let codes: Vec<u8> =
        results.iter().map(|result| bioagent::exit_code(result, bioagent::ExitOn::Outcome)).collect();
    assert_eq!(codes, [0, 1, 5, 3]);
}
