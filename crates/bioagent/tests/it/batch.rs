//! `bioagent batch`, as a scheduler runs it.

use std::collections::BTreeMap;
use std::fs;

use pipeline_api::{GOOD_INDEL, GOOD_SNV, Pipeline};
use serde_json::{Value, json};

use crate::world::{Asked, Finished, Reply, Source, World, examples};

pub fn batch(world: &World, arguments: &[&str]) -> Finished {
    world.bioagent(&[&["batch", "--json", "--offline", "--out", "out"], arguments].concat())
}

/// One field of each sample's result.
pub fn each(finished: &Finished, field: &str) -> Value {
    finished.json()["samples"].as_array().unwrap().iter().map(|sample| sample[field].clone()).collect()
}

fn table(path: std::path::PathBuf) -> Vec<BTreeMap<String, String>> {
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_path(path).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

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

#[test]
fn the_exit_code_is_the_first_of_2_1_3_5_0() {
    let (world, samples) = (World::healthy(), ["STEADY", "SNVONLY", "UNKNOWN", "DIP", "not an ID"]);
    let codes = [0, 5, 3, 1, 2];
    for count in 1..=samples.len() {
        let finished = batch(&world, &samples[..count]);
        assert_eq!((finished.code, each(&finished, "exit_code")), (codes[count - 1], json!(codes[..count])));
        assert_eq!(finished.json()["outcome"], if count == 1 { "complete" } else { "partial" });
    }
    assert_eq!(fs::read_dir(world.path("out/reports")).unwrap().count(), 4);
}

#[test]
fn the_summary_has_the_worst_run_and_never_0_for_unknown() {
    let world = World::new(|asked| (asked.source == Source::Alerts).then(|| Reply::Http(403, String::new())));
    batch(&world, &["DIP", "SNVONLY", "UNKNOWN"]);
    let columns = ["verdict", "latest_verdict", "outcome", "runs_failed", "indel_recall", "alerts"];
    let rows: Vec<String> = table(world.path("out/summary.tsv"))
        .iter()
        .map(|row| columns.map(|name| &*row[name]).join(" "))
        .collect();
    assert_eq!(
        rows,
        ["fail pass partial 1 0.9046 NA", "incomplete incomplete partial 0 NA NA", "NA NA refused NA NA NA"]
    );
}

#[test]
fn text_from_a_sheet_is_no_formula_or_markup() {
    let world = World::healthy();
    fs::write(world.path("=s.tsv"), "sample\tnote\n=1+1\n@SUM(A1)\n\"a,-2\n+3\"\n<b>x</b>\n../up\nSTEADY\n")
        .unwrap();
    assert_eq!(each(&batch(&world, &["=s.tsv"]), "exit_code"), json!([2, 2, 2, 2, 2, 0]));
    let rows = table(world.path("out/summary.tsv"));
    let ids: Vec<&str> = rows.iter().map(|row| &*row["sample_id"]).collect();
    assert_eq!(ids, ["'=1+1", "'@SUM(A1)", "a,'-2 +3", "<b>x</b>", "../up", "STEADY"]);
    assert!(rows[0]["problems"].starts_with("'=s.tsv:2: "), "{rows:?}");
    assert!(!fs::read_to_string(world.path("out/bioagent_mqc.tsv")).unwrap().contains("<b>x"));
}

#[test]
fn reports_never_share_a_file() {
    let world = World::healthy();
    fs::write(
        world.path("s.csv"),
        "sample,task\nDIP,\ndip,\nDIP,concordance_only\nDIP,full_analysis\nZoë,\nZoé,\n",
    )
    .unwrap();
    let files = each(&batch(&world, &["s.csv", "--format", "md"]), "files");
    assert_eq!(
        files,
        json!(["DIP", "dip~2", "DIP~3", "Zo_", "Zo_~2"].map(|stem| [format!("reports/{stem}.md")]))
    );
}

#[test]
fn a_report_that_cannot_be_written_costs_only_its_own_sample() {
    let world = World::healthy();
    fs::create_dir_all(world.path("out/reports/DIP.md")).unwrap();
    let finished = batch(&world, &["DIP", "STEADY", "--format", "md"]);
    assert_eq!(
        (each(&finished, "exit_code"), each(&finished, "verdict")),
        (json!([2, 0]), json!(["fail", "pass"]))
    );
}

#[test]
fn nothing_is_fetched_for_a_batch_that_cannot_start() {
    let world = World::healthy();
    fs::write(world.path("file"), "").unwrap();
    for arguments in [
        &["DIP", "absent.csv"][..],
        &["DIP", "--results", "absent"],
        &["DIP", "--out", "file"],
        &["DIP", "-j0"],
    ] {
        assert_eq!(world.bioagent(&[&["batch"], arguments].concat()).code, 2);
    }
    assert_eq!(world.everything_asked().len(), 0);
}

#[test]
fn a_results_folder_takes_the_pipelines_place_and_the_options_apply() {
    let (world, folder) = (World::healthy(), examples());
    let verdicts = |more: &[&str]| {
        each(
            &batch(
                &world,
                &[&["DEMO", "DEMO2", "ABSENT", "--results", folder.to_str().unwrap()], more].concat(),
            ),
            "verdict",
        )
    };
    assert_eq!(verdicts(&[]), json!(["pass", "fail", null]));
    assert_eq!(verdicts(&["--last", "1"]), json!(["pass", "pass", null]));
    assert_eq!(world.everything_asked().len(), 0);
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
    for fault in
        [Reply::Http(403, String::new()), Reply::Http(200, "<html>Sign in".into()), Reply::json(json!([1]))]
    {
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
    let (world, ids) = many(50, |_| Some(Reply::Http(503, String::new())));
    let finished = batch(&world, &[&ids]);
    assert_eq!((finished.code, each(&finished, "outcome")), (3, json!(vec!["refused"; 50])));
    // The first four samples' five calls, tried three times, and a second pass. Unchecked, it would be 1,050.
    let requests = world.everything_asked().len();
    assert!(requests <= 84, "{requests}");
}

#[test]
fn one_samples_failures_do_not_open_the_circuit_for_the_rest() {
    let (world, ids) = many(12, |asked| asked.target.contains("S0").then(|| Reply::Http(500, String::new())));
    let codes = each(&batch(&world, &[&ids]), "exit_code");
    assert_eq!(codes, json!([3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]));
}

mod python {
    use super::*;

    #[test]
    #[ignore = "needs MultiQC"]
    fn multiqc_shows_the_custom_content() {
        let world = World::healthy();
        batch(&world, &["STEADY", "DIP", "SNVONLY", "UNKNOWN", "DIP.sorted"]);
        let ran = std::process::Command::new(std::env::var("CANDOR_TEST_PYTHON").unwrap())
            .args(["-m", "multiqc", "--strict", "--no-version-check", "--no-ai", "out"])
            .env_clear()
            .env("HOME", world.folder.path())
            .current_dir(world.folder.path())
            .output()
            .unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        for file in ["multiqc_general_stats.txt", "multiqc_bioagent_table.txt"] {
            let cell = |row: &BTreeMap<String, String>, end| {
                row.iter().find(|(name, _)| name.ends_with(end)).unwrap().1.clone()
            };
            let rows = table(world.path("multiqc_data").join(file));
            let verdicts: Vec<&String> =
                rows[0].keys().filter(|name| name.ends_with("verdict") && !name.contains("latest")).collect();
            let shown = rows
                .iter()
                .map(|row| format!("{} {} {}", row["Sample"], row[verdicts[0]], cell(row, "indel_f1")));
            assert_eq!(
                shown.collect::<Vec<_>>(),
                [
                    "DIP fail 0.918",
                    "DIP.sorted no verdict ",
                    "SNVONLY incomplete ",
                    "STEADY pass 0.9676",
                    "UNKNOWN no verdict "
                ]
            );
        }
    }
}
