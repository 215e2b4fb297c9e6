//! The worst thing comes first, in every format.

use bioagent_qc::{Criteria, Finding, Integrity, IntegrityCheck, Observation, Pattern, Verdict, judge};
use bioagent_report::{Analysis, Report};
use candor_core::failure::Fault;

use crate::fixtures::*;

/// Each format's words, on one line.
fn formats(name: &str, analysis: Analysis) -> [String; 3] {
    let report = Report::from(analysis);
    check_and_keep(name, &report);
    let page = report.html().split_once("<body>").unwrap().1.to_owned();
    [report.markdown(), report.terminal_without_colour(120), page]
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn with_integrity(entries: &[(IntegrityCheck, Verdict)]) -> Analysis {
    let mut analysis = of_indels(&[97_000, 97_100, 97_200]);
    for &(check, status) in entries {
        analysis.assessment.integrity.push(Integrity { check, status, detail: format!("Why {status}.") });
        analysis.assessment.verdict = analysis.assessment.verdict.max(status);
    }
    analysis
}

#[test]
fn a_doubt_about_the_inputs_leads_and_good_figures_are_not_praised() {
    use IntegrityCheck::*;
    let entries = [(Identity, Verdict::Fail), (Independence, Verdict::Incomplete), (Build, Verdict::Pass)];
    for text in formats("integrity", with_integrity(&entries)) {
        let banner = text.split_once("Verdict: FAIL").unwrap().1;
        let banner = banner.trim_start_matches("</strong>").trim_start_matches(['.', '*', ' ']);
        assert!(banner.starts_with("The identity check fails"), "{banner}");
        assert_says(banner, &["The independence check is incomplete.", "Genome build"]);
        assert!(!text.contains("runs pass"), "{text}");
        assert_eq!(
            ["Why fail.", "Why incomplete.", "Why pass."].map(|why| text.matches(why).count()),
            [1; 3]
        );
    }
}

#[test]
fn a_clean_pass_is_not_qualified() {
    for text in formats("clean", with_integrity(&[(IntegrityCheck::Build, Verdict::Pass)])) {
        assert_says(&text, &["Verdict: PASS", "All 3 runs pass."]);
        assert!(!text.contains("qualified"), "{text}");
    }
}

#[test]
fn every_qualifier_of_a_pass_is_in_the_banner_and_the_sign_off() {
    let runs = (0..30).map(|at| run(&format!("r{at:02}"), 96_000 - at * at * 2));
    let criteria =
        Criteria { thresholds: vec!["indel.recall=0.9425".parse().unwrap()], ..Criteria::default() };
    let evidence = evidence(runs.collect());
    let analysis = Analysis { assessment: judge(&evidence, &criteria).unwrap(), ..analyse(&evidence) };
    let qualifiers = analysis.assessment.qualifiers();
    assert!(qualifiers.len() >= 4, "{qualifiers:?}");
    let texts = formats("qualified", analysis);
    for text in &texts {
        let banner = text.split_once("Verdict: PASS, qualified").unwrap().1;
        let banner = banner.split_once("Concordance Analysis").unwrap().0;
        for qualifier in &qualifiers {
            assert_eq!(banner.matches(qualifier.title).count(), 1, "{} in {banner}", qualifier.title);
        }
    }
    let sign_off = texts[2].split_once("Sign-off").unwrap().1.split_once("Signature").unwrap().0;
    assert_says(sign_off, &qualifiers.iter().map(|qualifier| qualifier.title).collect::<Vec<_>>());
    assert_says(&texts[2], &["verdict doubtful qualified"]);
}

#[test]
fn a_stored_pass_keeps_its_warning() {
    let mut analysis = of_indels(&[97_000]);
    let observation: Observation = serde_json::from_str(
        r#"{"runs": [], "variant_type": null, "figures": [], "text": "They conflict."}"#,
    )
    .unwrap();
    analysis
        .assessment
        .findings
        .push(Finding { pattern: Pattern::SampleSwap, observations: vec![observation] });
    for text in formats("stored", analysis) {
        assert_says(&text, &["Verdict: PASS", "Warning: Possible sample swap.", "They conflict."]);
    }
}

#[test]
fn a_failure_comes_before_a_gap_except_where_programs_look_for_the_notice() {
    let analysis =
        Analysis { gaps: vec![gap("search_pubmed", Fault::http(503, ""))], ..of_indels(&[91_000]) };
    let notice_is_first =
        formats("partial-fail", analysis).map(|text| text.find("Notice:") < text.find("Verdict: FAIL"));
    assert_eq!(notice_is_first, [true, false, false]);
}
