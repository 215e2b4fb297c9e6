use bioagent_qc::*;
use serde_json::json;

use crate::fixtures::*;

fn scoped(last: Option<&str>, since: Option<&str>, runs: &[&str]) -> Criteria {
    let (last, since) = (last.map(|text| text.parse().unwrap()), since.map(|text| text.parse().unwrap()));
    Criteria {
        scope: Scope { last, since, runs: runs.iter().map(|&run| run.to_owned()).collect() },
        ..Criteria::default()
    }
}

#[test]
fn one_failing_run_fails_the_sample_whatever_the_mean() {
    let assessment = assess(&indel_scores(&[0.99, 0.94, 0.99]));
    assert_eq!((assessment.verdict, assessment.latest_verdict), (Verdict::Fail, Some(Verdict::Pass)));
    assert_eq!(assessment.failed_checks().map(|(run, _)| run.unwrap()).collect::<Vec<_>>(), ["run2"; 3]);
    assert!(assessment.has_something_to_explain());
    assert!(!assess(&indel_scores(&[0.99])).has_something_to_explain());
}

#[test]
fn boundaries_belong_to_the_better_side() {
    for (value, status) in [
        (0.95, Status::Pass),
        (0.949999, Status::MarginalFail),
        (0.9, Status::MarginalFail),
        (0.8999, Status::Fail),
    ] {
        assert_eq!(check(&assess(&indel_scores(&[value])), "indel.f1").status, status);
    }
    assert_eq!(assess(&evidence([(counted(196, 4, 4), counted(95, 5, 5))])).verdict, Verdict::Pass);
}

#[test]
fn a_shown_value_is_on_the_same_side_as_its_verdict() {
    let shown =
        |value| check(&assess(&evidence([(scoring(value), scoring(1.0))])), "snv.f1").value_text().unwrap();
    assert_eq!(
        [0.97996, 0.98004, 0.9499996, 0.99999, 1.0, 0.9921].map(shown),
        ["0.97996", "0.9800", "0.9499996", "0.99999", "1.0000", "0.9921"]
    );
    let f1: Metric = "snv.f1".parse().unwrap();
    assert_eq!(f1.format_against(0.98004, &[0.98003]), "0.98004");
    assert_eq!([f1.format_threshold(0.9), f1.format_threshold(0.98003)], ["0.90", "0.98003"]);
    assert_eq!(Metric::MedianCv.format_against(15.004, &[15.0]), "15.004%");
}

#[test]
fn wilson_intervals_match_scipy() {
    // scipy.stats.binomtest(k, n).proportion_ci(method="wilson"), SciPy 1.17.1.
    for (k, n, lower, upper) in [
        (81, 263, 0.2552885198782742, 0.36620957698280004),
        (0, 20, 0.0, 0.16112515805281935),
        (29, 29, 0.8830302015002592, 1.0),
        (3_221_814, 3_365_127, 0.9571960389200784, 0.9576275281378481),
    ] {
        let interval = counted(k, n - k, 0).interval(Measure::Recall).unwrap();
        assert_close(interval.lower, lower, 1e-12);
        assert_close(interval.upper, upper, 1e-12);
    }
    let jaccard_lower = 0.8256343384950865; // 90 of 100
    assert_close(
        counted(90, 6, 4).interval(Measure::F1).unwrap().lower,
        2.0 * jaccard_lower / (1.0 + jaccard_lower),
        1e-12,
    );
}

#[test]
fn a_thin_pass_is_flagged_and_a_profile_can_reject_it() {
    let thin = evidence([(counted(196, 4, 0), counted(9900, 100, 100))]);
    let status = |criteria| check(&assess_by(&thin, &criteria), "snv.recall").status;
    assert_eq!(status(Criteria::default()), Status::UncertainPass);
    assert_eq!(status(profile("require_lower_bound = true")), Status::LowerBoundFail);
    assert_eq!(
        status(profile("min_variants = 201")),
        Status::NoData(Lack::TooFewVariants { have: 200, need: 201 })
    );
    assert_eq!(status(profile("min_variants = 200")), Status::UncertainPass);
    for demand in ["require_lower_bound = true", "min_variants = 1"] {
        assert_eq!(assess_by(&indel_scores(&[0.99]), &profile(demand)).verdict, Verdict::Incomplete);
    }
}

#[test]
fn a_pass_takes_enough_variants_to_show_its_threshold() {
    let perfect = |snvs, indels| evidence([(counted(snvs, 0, 0), counted(indels, 0, 0))]);
    let verdict = |evidence: &Evidence, body| assess_by(evidence, &profile(body)).verdict;
    assert_eq!(verdict(&perfect(189, 73), ""), Verdict::Pass);
    assert_eq!(verdict(&perfect(188, 73), ""), Verdict::Incomplete);
    assert_eq!(verdict(&perfect(189, 72), ""), Verdict::Incomplete);
    let lower = "[thresholds]\nindel = { precision = 0.9, recall = 0.9, f1 = 0.9 }";
    assert_eq!(
        [35, 34].map(|indels| verdict(&perfect(189, indels), lower)),
        [Verdict::Pass, Verdict::Incomplete]
    );
    assert_eq!(
        gaps(&assess(&perfect(3, 100))),
        [("read_results", "run1: SNV rests on too few variants: 3, and it takes 189 to show 0.98")]
    );

    // A profile's minimum replaces the rule, a failure stands, and a source without counts is judged as it is.
    assert_eq!(verdict(&perfect(3, 3), "min_variants = 3"), Verdict::Pass);
    assert_eq!(verdict(&evidence([(counted(2, 1, 0), counted(3, 0, 0))]), ""), Verdict::Fail);
    assert_eq!(verdict(&indel_scores(&[0.99]), ""), Verdict::Pass);
    let flawless = assess_by(&perfect(9000, 9000), &profile("[thresholds]\nsnv.recall = 1"));
    assert_says(gaps(&flawless)[0].1, "no number can show 1.00, so set min_variants");
}

#[test]
fn whatever_qualifies_a_pass_is_named_and_a_clean_pass_has_nothing() {
    let titles = |evidence: &Evidence, body| {
        let assessment = assess_by(evidence, &profile(body));
        assert_eq!(assessment.verdict, Verdict::Pass);
        assessment.qualifiers().iter().map(|qualifier| qualifier.title).collect::<Vec<_>>()
    };
    let good = indel_scores(&[0.99]);
    assert_eq!(titles(&good, "[thresholds]\nindel.f1 = 0.97\nicc = 0.5"), [""; 0]);
    assert_eq!(titles(&good, "[thresholds]\nindel.f1 = 0.9"), ["A threshold is looser than the default"]);
    let baseline = "[history.baseline]\nindel.f1 = { mean = 0.999, sd = 0.001 }";
    assert_eq!(titles(&good, baseline), ["Control rules are broken"]);
    let falling: Vec<f64> = (0..12).map(|run| 0.99 - 0.002 * f64::from(run)).collect();
    assert_eq!(titles(&indel_scores(&falling), ""), ["Downward drift"]);
    let thin = evidence([(counted(196, 4, 0), counted(9900, 100, 100))]);
    assert_eq!(titles(&thin, ""), ["An interval reaches below its threshold"]);
}

#[test]
fn the_filter_chooses_rows_and_never_falls_back() {
    let text = format!("Type,Filter,{COLUMNS}\nSNP,ALL,{}\n", figures(9990, 10, 10));
    let only_all = read_text(&text).unwrap();
    let assessment = assess(&only_all);
    assert_eq!(assessment.applied.filter, Some(Filter::Pass));
    let expected =
        ["result: SNV has only ALL rows; --filter ALL judges those", "result: Indel has no results"];
    assert_eq!(gaps(&assessment), expected.map(|detail| ("read_results", detail)));
    assert_eq!(check(&assess_by(&only_all, &profile("filter = \"all\"")), "snv.f1").status, Status::Pass);
}

#[test]
fn structural_variants_are_incomplete_until_a_threshold_is_set() {
    let evidence = read_text(r#"{"TP-base": 900, "TP-comp": 900, "FP": 100, "FN": 100}"#).unwrap();
    assert_eq!((assess(&evidence).verdict, assess(&evidence).missing.len()), (Verdict::Incomplete, 1));
    let thresholds = ["sv.f1=0.99", "sv.f1=0.8", "icc=0.5"].map(|flag| flag.parse().unwrap()).to_vec();
    let assessment = assess_by(&evidence, &Criteria { thresholds, ..profile("[thresholds]\nsv.f1 = 0.95") });
    assert_eq!(
        (assessment.verdict, check(&assessment, "sv.recall").status),
        (Verdict::Pass, Status::NotJudged)
    );
    assert_eq!(assessment.applied.thresholds[0].origin, ThresholdOrigin::Flag);
    assert_says(assessment.not_assessed.last().unwrap(), "given for icc was not used");
}

#[test]
fn scope_chooses_runs_and_keeps_earlier_ones_as_history() {
    let mut evidence = indel_scores(&[0.8, 0.97, 0.98, 0.7]);
    assert!(matches!(
        judge(&evidence, &scoped(None, Some("2026-01-01"), &[])),
        Err(JudgeError::Undated { .. })
    ));
    for (run, day) in evidence.runs.iter_mut().zip(1..) {
        run.date = Some(format!("2026-01-0{day}T00:00:00Z").parse().unwrap());
    }
    let judged =
        |criteria| assess_by(&evidence, &criteria).runs.into_iter().map(|run| run.name).collect::<Vec<_>>();
    assert_eq!(judged(scoped(Some("2"), None, &[])), ["run3", "run4"]);
    assert_eq!(judged(scoped(None, Some("2026-01-02"), &[])), ["run2", "run3", "run4"]);
    assert_eq!(judged(scoped(Some("1"), None, &["run2", "run1"])), ["run2"]);
    assert_eq!(judged(profile("[scope]\nlast = 1")), ["run4"]);

    let third = assess_by(
        &evidence,
        &Criteria {
            profile: profile("[scope]\nsince = 2026-01-04").profile,
            ..scoped(None, None, &["run3"])
        },
    );
    assert_eq!((third.verdict, third.history.series[0].points.len()), (Verdict::Pass, 3));
    assert_says(
        judge(&evidence, &scoped(None, None, &["run9"])).unwrap_err(),
        "the runs are run1, run2, run3, run4",
    );
    assert_says(
        judge(&evidence, &scoped(None, Some("2027-01-01"), &[])).unwrap_err(),
        "the newest is of 2026-01-04",
    );
}

#[test]
fn strata_rank_weakest_first_and_fail_only_by_a_profile() {
    let evidence = read_text(&extended()).unwrap();
    let assessment = assess(&evidence);
    let ranked: Vec<_> =
        assessment.runs[0].strata.iter().map(|score| (score.stratum.title(), score.tiny)).collect();
    let expected = [
        ("homopolymers", false),
        ("deletions of 16 bp or more", false),
        ("homopolymers", false),
        ("one_gene", true),
        ("one_gene", true),
    ];
    assert_eq!(ranked, expected.map(|(title, tiny)| (title.to_owned(), tiny)));
    let verdict = |body| assess_by(&evidence, &profile(body)).verdict;
    assert_eq!(verdict("[strata.homopolymers]\nindel.recall = 0.8"), Verdict::Pass);
    assert_eq!(verdict("[strata.d16_plus]\nindel.recall = 0.91"), Verdict::Fail);
    assert_eq!(verdict("[strata.misspelt]\nindel.recall = 0.1"), Verdict::Incomplete);
    let strict = assess_by(&evidence, &profile("[strata.d16_plus]\nindel.recall = 0.91"));
    let failed = strict.checks().filter(|(_, check)| check.failed());
    let places: Vec<_> = failed.map(|(_, check)| check.stratum.as_ref().map(Stratum::title)).collect();
    assert_eq!(places, [Some("deletions of 16 bp or more".to_owned())]);
}

#[test]
fn a_run_dated_exactly_at_the_start_of_the_scope_is_in_it() {
    let mut evidence = indel_scores(&[0.99]);
    evidence.runs[0].date = Some("2026-03-01T00:00:00Z".parse().unwrap());
    assert_eq!(assess_by(&evidence, &scoped(None, Some("2026-03-01"), &[])).runs.len(), 1);
}

#[test]
fn figures_that_rest_on_no_variant_are_not_a_pass() {
    let figures = json!({"replicates": [], "n_variants": 0, "icc": 1.0, "median_cv": 0.0, "pairs": []});
    let reproducibility = Source::Available(serde_json::from_value(figures).unwrap());
    assert_eq!(assess(&Evidence { reproducibility, ..indel_scores(&[0.99]) }).verdict, Verdict::Incomplete);
}

#[test]
fn json_has_null_for_what_is_unknown() {
    let mut evidence = indel_scores(&[0.99]);
    evidence.runs[0].results.as_mut().unwrap().rows.pop();
    let runs = assess(&evidence).runs_json();
    let snv = json!({"precision": 0.995, "recall": 0.995, "f1": 0.995, "tp": null, "fp": null, "fn": null,
                     "query_tp": null, "precision_ci": null, "recall_ci": null, "f1_ci": null});
    assert_eq!(json!(runs), json!([{"run": "run1", "verdict": "incomplete", "snv": snv, "indel": null}]));
    assert_eq!(serde_json::from_value::<Vec<RunJson>>(json!(runs)).unwrap(), runs);
}
