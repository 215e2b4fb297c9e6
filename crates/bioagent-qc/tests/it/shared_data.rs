//! Real benchmarkers' files and a recording of the real pipeline API, from `CANDOR_TEST_DATA`.

use std::fs;
use std::path::PathBuf;

use bioagent_qc::pipeline::{Replies, join};
use bioagent_qc::*;
use candor_testkit::shared_data;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::fixtures::*;

fn load(path: &str) -> Value {
    serde_json::from_slice(&fs::read(shared_data(path)).unwrap()).unwrap()
}

fn read(sample: &str, paths: &[&str]) -> Result<Evidence, ReadError> {
    let paths: Vec<PathBuf> = paths.iter().map(|path| shared_data(path)).collect();
    read_results(&sample.parse().unwrap(), &paths, &ReadOptions::default(), &|_, _| {})
}

/// `expected` holds what the file prints, where we give 0/0 as undefined and compute a missing F1.
fn assert_figures(name: &str, found: &Value, expected: &Value) {
    if expected.is_null() {
        return assert!(found["precision"].is_null() && found["recall"].is_null(), "{name}");
    }
    for count in ["tp", "query_tp", "fp", "fn"] {
        assert_eq!(found[count], expected[count], "{name} {count}");
    }
    let has_no_calls = expected["query_tp"] == 0 && expected["fp"] == 0;
    let (precision, recall) =
        (expected["precision"].as_f64().filter(|_| !has_no_calls), expected["recall"].as_f64());
    let derived =
        if recall == Some(0.0) { recall } else { precision.zip(recall).map(|(p, r)| 2.0 * p * r / (p + r)) };
    let tolerance = if name.starts_with("vcfeval") { 5e-5 } else { 1e-6 };
    for (measure, value) in
        [("precision", precision), ("recall", recall), ("f1", expected["f1"].as_f64().or(derived))]
    {
        match value {
            Some(value) => assert_close(found[measure].as_f64().unwrap(), value, tolerance),
            None => assert!(found[measure].is_null(), "{name} {measure}"),
        }
    }
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn every_benchmark_file_is_read_rightly_or_refused_for_a_true_reason() {
    let expected = load("benchmarks/expected.json");
    let (mut matched, mut refused) = (0, Vec::new());
    for entry in fs::read_dir(shared_data("benchmarks")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        match read("HG002", &[&format!("benchmarks/{name}")]) {
            Ok(evidence) => {
                let run = json!(assess(&evidence).runs_json()[0]);
                let types = expected[&name].as_object().unwrap();
                // Pooled figures are used only where there are no others.
                for (kind, figures) in types.iter().filter(|(kind, _)| *kind != "all" || types.len() == 1) {
                    assert_figures(&name, run.get(kind).unwrap(), figures);
                }
                matched += 1;
            }
            Err(ReadError::NotAResult { .. }) => refused.push(name),
            Err(error) => panic!("{error}"),
        }
    }
    refused.sort();
    assert_eq!(refused, ["expected.json", "lookalike_build_metrics.summary.csv"]);
    assert_eq!(matched, expected.as_object().unwrap().len());
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn a_real_folder_gives_the_samples_runs_and_patterns() {
    let evidence = read("NA12878", &["benchmarks"]).unwrap();
    assert_eq!((evidence.runs.len(), evidence.inputs.len()), (6, 10));
    let found = patterns(&assess(&evidence));
    for pattern in [Pattern::OverFiltering, Pattern::GenotypeErrors, Pattern::IndelLossInRepeats] {
        assert!(found.contains(&pattern), "{pattern:?} is not in {found:?}");
    }
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn real_replicates_are_judged() {
    let same = [
        "vcf/NA12878_chr20_gatk4.vcf",
        "vcf/NA12878_chr20_gatk4.g.vcf",
        "vcf/NA12878_chr20_gatk4_dragenmode.vcf",
    ];
    let assessment = assess(&read("NA12878", &same).unwrap());
    assert_eq!(
        (assessment.verdict, assessment.reproducibility_json().unwrap().n_variants),
        (Verdict::Incomplete, 248)
    );
    let mixed = assess(
        &read("NA12878", &["vcf/NA12878_chr20b_clean.vcf", "vcf/NA12878_chr20b_contaminated15.vcf"]).unwrap(),
    );
    assert_eq!(
        (mixed.verdict, mixed.integrity[0].check),
        (Verdict::Fail, bioagent_qc::IntegrityCheck::Contamination)
    );
    assert_eq!(mixed.reproducibility.unwrap().checks[0].value_text().unwrap(), "0.8588");
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn sompy_and_the_printed_table_are_judged() {
    for (path, snvs, verdict) in [
        ("cases/somatic/CTRL.stats.csv", [3950, 20, 50], Verdict::Pass),
        ("cases/happy-console.txt", [9990, 9, 10], Verdict::Pass),
        ("qc/HD827_panel.sompy.stats.csv", [43, 1, 1], Verdict::Fail),
        ("qc/strelka_snvs_by_af.sompy.stats.csv", [13_575, 66, 2005], Verdict::Fail),
    ] {
        let evidence = read("CTRL", &[path]).unwrap();
        let Counts { tp, fp, fn_, .. } =
            evidence.runs[0].total(VariantType::Snv, Filter::Pass).unwrap().counts.unwrap();
        assert_eq!(([tp, fp, fn_], assess(&evidence).verdict), (snvs, verdict), "{path}");
    }
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn a_copy_number_vcf_beside_a_result_is_skipped() {
    let evidence = read("CTRL", &["cases/cnv-beside"]).unwrap();
    assert_says(
        &evidence.skipped.iter().find(|file| file.path.ends_with("cnv.vcf")).unwrap().reason,
        "copy-number",
    );
    assert_eq!(assess(&evidence).verdict, Verdict::Pass);
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn a_refined_folder_passes_on_its_refined_counts() {
    let evidence = read("CTRL", &["cases/truvari-refine"]).unwrap();
    let assessment = assess_by(&evidence, &profile("[thresholds]\nsv.f1 = 0.9\n"));
    assert_eq!((names(&evidence), assessment.verdict), (vec!["CTRL"], Verdict::Pass));
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn no_real_result_has_a_shifted_ti_tv() {
    let mut with_titv = 0;
    for name in load("benchmarks/expected.json").as_object().unwrap().keys() {
        let evidence = read("CTRL", &[&format!("benchmarks/{name}")]).unwrap();
        with_titv += usize::from(
            evidence.runs[0]
                .total(VariantType::Snv, Filter::All)
                .is_some_and(|snvs| snvs.query_titv.is_some()),
        );
        for filter in [Filter::Pass, Filter::All] {
            let found =
                patterns(&assess_by(&evidence, &Criteria { filter: Some(filter), ..Criteria::default() }));
            assert!(!found.contains(&Pattern::TiTvShift), "{name} {filter}");
        }
    }
    assert!(with_titv >= 15, "{with_titv}");
    let extended = read("CTRL", &["benchmarks/happyr_NA12878-I30.extended.csv"]).unwrap();
    let snvs = extended.runs[0].total(VariantType::Snv, Filter::Pass).unwrap();
    assert_eq!((snvs.unassessed, snvs.assessed_titv.unwrap().get()), (Some(6921), 32_226.0 / 13_558.0));
}

fn recorded(sample: &str) -> Result<Assessment, JudgeError> {
    fn reply<T: DeserializeOwned>(recording: &Value, route: &str, query: Value) -> Source<T> {
        let is_wanted =
            |exchange: &&Value| exchange["path"] == format!("/api/v1/{route}") && exchange["query"] == query;
        match recording.as_array().unwrap().iter().find(is_wanted).unwrap() {
            exchange if exchange["status"] == 404 => Source::NoData,
            exchange => Source::Available(serde_json::from_value(exchange["body"].clone()).unwrap()),
        }
    }
    let recording = load("pipeline-api/recorded.json");
    let replies = Replies {
        runs: reply(&recording, "runs", json!({"sample_id": sample, "limit": "200"}))
            .available()
            .cloned()
            .unwrap(),
        concordance: reply(&recording, "concordance", json!({"limit": "500"})),
        summary: reply(&recording, &format!("concordance/summary/{sample}"), json!({})),
        reproducibility: reply(&recording, &format!("reproducibility/{sample}/latest"), json!({})),
        alerts: reply(&recording, "alerts", json!({"unresolved_only": "false", "limit": "500"})),
    };
    judge(&join(&sample.parse().unwrap(), replies).unwrap(), &Criteria::default())
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn the_recorded_samples_get_their_verdicts() {
    use Verdict::{Fail, Incomplete, Pass};
    for (sample, verdict, latest, runs, failing, disagrees) in [
        ("HG001", Pass, Pass, 3, 0, false),
        ("HG002", Fail, Pass, 3, 1, true),
        ("HG003", Incomplete, Incomplete, 2, 0, true),
        ("HG005", Fail, Fail, 64, 8, true),
    ] {
        let found = recorded(sample).unwrap();
        assert_eq!(
            (found.verdict, found.latest_verdict, found.runs.len()),
            (verdict, Some(latest), runs),
            "{sample}"
        );
        assert_eq!(found.runs.iter().filter(|run| run.verdict == Fail).count(), failing, "{sample}");
        assert_eq!(patterns(&found).contains(&Pattern::SummaryDisagrees), disagrees, "{sample}");
        assert_eq!(patterns(&found).contains(&Pattern::DownwardDrift), sample == "HG005");
    }
    assert!(matches!(recorded("HG004"), Err(JudgeError::NoResults { runs, .. }) if runs.len() == 3));
}
