use bioagent_qc::pipeline::*;
use bioagent_qc::*;
use serde_json::{Value, from_value, json};

use crate::fixtures::*;

fn run(number: u32, sample: &str, status: &str) -> PipelineRun {
    let run = json!({"id": format!("id{number}"), "run_id": format!("run{number}"), "sample_id": sample,
                     "replicate": number, "status": status, "created_at": format!("2026-01-0{number}T10:00:00")});
    from_value(run).unwrap()
}

fn row_json(run: u32, kind: &str, value: f64) -> Value {
    json!({"id": format!("{run}{kind}{value}"), "run_id": format!("id{run}"), "variant_type": kind,
           "precision": value, "recall": value, "f1_score": value, "f1_pass": true})
}

fn reproducibility_json() -> Value {
    json!({"sample_id": "HG002", "run_ids": "run1,run2", "n_variants": 900, "icc": 0.97,
           "icc_ci_lower": 0.96, "icc_ci_upper": 0.98, "median_cv": 5.0})
}

/// Two passing runs, newest first, and these further rows.
fn replies(more: &[(u32, &str, f64)]) -> Replies {
    let rows = [(2, "SNP", 0.99), (2, "INDEL", 0.97), (1, "SNP", 0.99), (1, "INDEL", 0.97)];
    let rows =
        rows.iter().chain(more).map(|&(run, kind, value)| from_value(row_json(run, kind, value)).unwrap());
    Replies {
        runs: vec![run(2, "HG002", "completed"), run(1, "HG002", "completed")],
        concordance: Source::Available(rows.collect()),
        summary: Source::NotAsked,
        reproducibility: Source::Available(from_value(reproducibility_json()).unwrap()),
        alerts: Source::Unavailable,
    }
}

fn assessed(replies: Replies) -> Assessment {
    assess(&join(&sample(), replies).unwrap())
}

#[test]
fn a_wrong_shape_is_an_error() {
    for (field, value) in
        [("f1_score", json!(null)), ("f1_score", json!("0.99")), ("recall", json!(1.2)), ("run_id", json!(7))]
    {
        let mut row = row_json(1, "SNP", 0.99);
        row[field] = value;
        assert!(from_value::<ConcordanceRow>(row.clone()).is_err());
        row.as_object_mut().unwrap().remove(field);
        assert!(from_value::<ConcordanceRow>(row).is_err());
    }
    for (field, value) in [("icc", 97.0), ("median_cv", -1.0)] {
        let mut reply = reproducibility_json();
        reply[field] = json!(value);
        assert!(from_value::<ReproducibilityReply>(reply).is_err());
    }
}

#[test]
fn repeats_and_other_samples_are_dropped() {
    let mut noisy = replies(&[(1, "INDEL", 0.97), (3, "SNP", 0.5)]);
    noisy.runs.extend([run(1, "HG002", "completed"), run(3, "HG003", "completed")]);
    let evidence = join(&sample(), noisy).unwrap();
    assert_eq!(evidence, join(&sample(), replies(&[])).unwrap());
    assert_eq!((names(&evidence), assess(&evidence).verdict), (vec!["run1", "run2"], Verdict::Pass));
}

#[test]
fn conflicting_or_unknown_rows_cannot_pass() {
    for (row, verdict, words) in [
        ((1, "INDEL", 0.98), Verdict::Incomplete, "run1: Indel has 2 rows that disagree"),
        ((1, "INDEL", 0.90), Verdict::Fail, "run1: Indel has 2 rows that disagree"),
        ((1, "CNV", 0.99), Verdict::Incomplete, "unknown variant type \"CNV\""),
    ] {
        let assessment = assessed(replies(&[row]));
        assert_eq!((assessment.verdict, assessment.runs[0].verdict), (verdict, verdict));
        assert_says(&assessment.missing[0].detail, words);
    }
}

#[test]
fn a_run_without_results_is_a_gap_if_completed_or_newest() {
    let with = |status, is_newest: bool| {
        let mut replies = replies(&[(4, "SNP", 0.99), (4, "INDEL", 0.97)]);
        replies.runs.push(run(3, "HG002", status));
        replies.runs.extend((!is_newest).then(|| run(4, "HG002", "completed")));
        let assessment = assessed(replies);
        assert_eq!(assessment.runs_without_results[0].name, "run3");
        (assessment.verdict, assessment.latest_verdict.unwrap(), assessment.missing.len())
    };
    assert_eq!(with("failed", false), (Verdict::Pass, Verdict::Pass, 0));
    assert_eq!(with("completed", false), (Verdict::Incomplete, Verdict::Pass, 1));
    assert_eq!(with("running", true), (Verdict::Incomplete, Verdict::Incomplete, 1));
}

#[test]
fn lost_reproducibility_is_incomplete_unless_the_task_leaves_it_out() {
    let no_data = Replies { reproducibility: Source::NoData, ..replies(&[]) };
    assert_eq!(gaps(&assessed(no_data)), [("get_reproducibility", "HG002 has no reproducibility results")]);
    let down = join(&sample(), Replies { reproducibility: Source::Unavailable, ..replies(&[]) }).unwrap();
    assert_eq!((assess(&down).verdict, assess(&down).missing.len()), (Verdict::Incomplete, 0));
    let task = |task| judge(&down, &Criteria { task, ..Criteria::default() });
    assert_eq!(task(Task::ConcordanceOnly).unwrap().verdict, Verdict::Pass);
    assert_eq!(task(Task::ReproducibilityOnly).unwrap_err().tool(), Some(Tool::GetReproducibility));
}

#[test]
fn required_evidence_has_no_substitute() {
    let joined = |replies| join(&sample(), replies);
    assert_eq!(joined(Replies { runs: vec![], ..replies(&[]) }), Err(JoinError::UnknownSample(sample())));
    assert_eq!(
        joined(Replies { concordance: Source::Unavailable, ..replies(&[]) }),
        Err(JoinError::ConcordanceUnavailable)
    );
    let no_rows = joined(Replies { concordance: Source::Available(vec![]), ..replies(&[]) }).unwrap();
    assert_says(
        judge(&no_rows, &Criteria::default()).unwrap_err(),
        "no concordance results; its runs are run1 (completed)",
    );
    let mut other = reproducibility_json();
    other["sample_id"] = json!("HG003");
    let reproducibility = Source::Available(from_value(other).unwrap());
    assert_says(joined(Replies { reproducibility, ..replies(&[]) }).unwrap_err(), "answered about \"HG003\"");
}

#[test]
fn the_summary_and_alerts_inform_and_do_not_judge() {
    let alert = |id, resolved| json!({"id": id, "alert_type": "t", "severity": "critical", "message": "m", "resolved": resolved, "created_at": "2026-01-01T00:00:00Z"});
    let alerts = Source::Available(
        from_value(json!([alert("a", false), alert("a", false), alert("b", true)])).unwrap(),
    );
    let summary = json!({"sample_id": "HG002", "n_runs": 2, "snv_f1_mean": 0.99, "indel_f1_mean": 0.97, "runs_passing": 2, "runs_failing": 0});
    let evidence = join(
        &sample(),
        Replies { alerts, summary: Source::Available(from_value(summary).unwrap()), ..replies(&[]) },
    )
    .unwrap();
    assert_eq!(evidence.alerts.available().unwrap().len(), 1);
    assert_eq!((assess(&evidence).verdict, patterns(&assess(&evidence))), (Verdict::Pass, vec![]));
    let stricter = assess_by(&evidence, &profile("[thresholds]\nsnv.f1 = 0.999"));
    assert_eq!((stricter.verdict, patterns(&stricter)), (Verdict::Fail, vec![]));

    let summary = json!({"sample_id": "HG002", "n_runs": 2, "snv_f1_mean": 0.99, "indel_f1_mean": 0.97, "runs_passing": 1, "runs_failing": 1});
    let evidence =
        join(&sample(), Replies { summary: Source::Available(from_value(summary).unwrap()), ..replies(&[]) })
            .unwrap();
    assert_eq!(
        (assess(&evidence).verdict, patterns(&assess(&evidence))),
        (Verdict::Pass, vec![Pattern::SummaryDisagrees])
    );
}
