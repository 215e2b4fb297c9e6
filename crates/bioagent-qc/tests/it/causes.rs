//! A cause must concern the failing run.

use bioagent_qc::*;

use crate::fixtures::*;

fn causes(assessment: &Assessment) -> Vec<(Pattern, String)> {
    assessment.explanation().causes.iter().map(|cause| (cause.pattern, cause.runs().join(" "))).collect()
}

/// SNVs and indels alike, so that neither type is singled out.
fn scores(value: impl Fn(u32) -> f64) -> Evidence {
    evidence((1..=40).map(|run| (scoring(value(run)), scoring(value(run)))))
}

#[test]
fn a_drift_explains_only_the_runs_that_it_brought_down() {
    let late_drift = |run: u32| 0.994 - 0.0003 * f64::from(run.saturating_sub(22));
    let fails_at = |failing| assess(&scores(|run| if run == failing { 0.96 } else { late_drift(run) }));
    for failing in [7, 40] {
        let assessment = fails_at(failing);
        assert!(patterns(&assessment).contains(&Pattern::DownwardDrift));
        assert_eq!(causes(&assessment), []);
        assert_eq!(assessment.explanation().unexplained, [format!("run{failing}")]);
    }
    let step = assess(&scores(|run| if run < 23 { 0.994 } else { 0.97 }));
    assert_eq!((patterns(&step).contains(&Pattern::DownwardDrift), causes(&step)), (true, vec![]));

    let gradual = assess(&scores(|run| if run == 5 { 0.96 } else { 0.9991 - 0.0005 * f64::from(run) }));
    assert_eq!(causes(&gradual), [(Pattern::DownwardDrift, "run39 run40".into())]);
}

#[test]
fn filters_are_not_blamed_for_rows_that_they_did_not_touch() {
    let (all, pass, indel) = (figures(9700, 300, 20), figures(9400, 600, 10), figures(9600, 400, 20));
    let text = format!(
        "Type,Filter,{COLUMNS}\nINDEL,ALL,{indel}\nINDEL,PASS,{indel}\nSNP,ALL,{all}\nSNP,PASS,{pass}\n"
    );
    let blames_filters = |body| {
        let assessment = assess_by(&read_text(&text).unwrap(), &profile(body));
        assert_eq!(assessment.verdict, Verdict::Fail);
        patterns(&assessment).contains(&Pattern::OverFiltering)
    };
    assert!(!blames_filters("filter = \"ALL\""));
    assert!(blames_filters(""));
}

#[test]
fn each_failing_run_is_told_what_changed_since_the_last_good_one() {
    let setups = [
        ("0.3.14", 0.99),
        ("0.3.15", 0.9),
        ("0.3.15", 0.9),
        ("0.3.15", 0.99),
        ("0.3.15", 0.9),
        ("0.3.16", 0.99),
    ];
    let mut evidence = evidence(setups.map(|(_, score)| (scoring(score), scoring(score))));
    for (run, (version, _)) in evidence.runs.iter_mut().zip(setups) {
        run.info = Some(RunInfo {
            version: Some(version.into()),
            truth: None,
            confident_regions: None,
            engine: None,
            ..RunInfo::default()
        });
    }
    let explanation = assess(&evidence).explanation();
    assert_eq!(causes(&assess(&evidence)), [(Pattern::SetupChanged, "run2 run3".into())]);
    assert_eq!(
        explanation.causes[0].observations[0].text,
        "From run1 to run2: The hap.py version changed from 0.3.14 to 0.3.15."
    );
    assert_eq!(explanation.unexplained, ["run5"]);
}

#[test]
fn the_balance_of_missed_and_false_calls_names_a_cause() {
    let with_unassessed = |accuracy: Accuracy| Accuracy {
        query_total: accuracy.query_total.map(|calls| calls + 900),
        ..accuracy
    };
    for (snv, expected) in [
        (counted(19_700, 300, 12_000), vec![Pattern::NoRegions]),
        (with_unassessed(counted(19_700, 300, 1000)), vec![Pattern::FalseCalls]),
        (counted(310, 3_327_000, 460), vec![Pattern::FewCalls]),
        (counted(10_000, 10_000, 9000), vec![Pattern::OtherVariants]),
        (counted(19_400, 600, 600), vec![]),
        (counted(19_990, 10, 200), vec![]),
    ] {
        let assessment = assess(&evidence([(snv.clone(), snv)]));
        assert_eq!(causes(&assessment).into_iter().map(|(pattern, _)| pattern).collect::<Vec<_>>(), expected);
    }
}
