//! Good figures earn no pass where the inputs are not what they were taken for.

use bioagent_qc::IntegrityCheck::{Build, Identity, Independence};
use bioagent_qc::Verdict::{Fail, Incomplete, Pass};
use bioagent_qc::*;

use crate::fixtures::*;

/// Good runs of `sample`, each with this truth set and these confident regions.
fn benchmarked(sample: &str, setups: &[(&str, &str)]) -> Evidence {
    let mut evidence = indel_scores(&vec![0.99; setups.len()]);
    evidence.sample = sample.parse().unwrap();
    for (run, (truth, regions)) in evidence.runs.iter_mut().zip(setups) {
        let (truth, confident_regions) = (Some(truth.to_string()), Some(regions.to_string()));
        run.info = Some(RunInfo { truth, confident_regions, ..RunInfo::default() });
    }
    evidence
}

fn outcome(assessment: &Assessment) -> (Verdict, Vec<(IntegrityCheck, Verdict)>) {
    (assessment.verdict, assessment.integrity.iter().map(|entry| (entry.check, entry.status)).collect())
}

#[test]
fn a_truth_set_of_another_person_or_build_fails() {
    for (sample, truth, regions, expected) in [
        ("HG003", "/giab/HG002_benchmark.vcf.gz", "all.bed", (Fail, vec![(Identity, Fail)])),
        ("HG002", "/HG002/NA12878.vcf", "all.bed", (Fail, vec![(Identity, Fail)])),
        ("CTRL", "HG002.vcf", "HG003.bed", (Fail, vec![(Identity, Fail)])),
        ("HG002", "HG002_GRCh38.vcf", "HG002_hg19.bed", (Fail, vec![(Build, Fail), (Identity, Pass)])),
        ("HG002", "/HG001/NA24385.vcf", "/HG001/panel.bed", (Pass, vec![(Identity, Pass)])),
        ("NA24385", "HG002_GRCh38.vcf", "exome.hg38.bed", (Pass, vec![(Identity, Pass), (Build, Pass)])),
        ("CTRL", "HG002_GRCh38.vcf", "hg19_to_hg38.bed", (Pass, vec![])),
    ] {
        let assessment = assess(&benchmarked(sample, &[(truth, regions)]));
        assert_eq!(outcome(&assessment), expected, "{sample} against {truth} and {regions}");
        assert_eq!(assessment.latest_verdict, Some(expected.0));
        assert_eq!(assessment.warnings().is_empty(), expected.0 == Pass);
    }
}

#[test]
fn one_control_is_one_person_among_the_runs_that_are_judged() {
    let two_people = benchmarked("CTRL", &[("HG001.vcf", "all.bed"), ("HG002.vcf", "all.bed")]);
    assert_eq!(outcome(&assess(&two_people)), (Fail, vec![(Identity, Fail)]));
    assert_eq!(outcome(&assess_by(&two_people, &profile("scope.last = 1"))), (Pass, vec![]));
}

#[test]
fn copies_withhold_a_pass_and_leave_a_failure() {
    let copied = |scores: &[f64]| Evidence {
        copies: vec![Copies { kept: "run1".into(), dropped: vec!["copy".into()], ..Copies::default() }],
        ..indel_scores(scores)
    };
    let assessment = assess(&copied(&[0.99]));
    assert_eq!(outcome(&assessment), (Incomplete, vec![(Independence, Incomplete)]));
    assert_eq!(gaps(&assessment).len(), 1);
    assert_eq!(assess(&copied(&[0.9])).verdict, Fail);
    assert_eq!(assess_by(&copied(&[0.99, 0.98]), &profile("scope.last = 1")).verdict, Pass);
}

#[test]
fn a_file_that_is_also_another_samples_is_evidence_for_neither() {
    let shared = SharedFile {
        path: "A.csv".into(),
        run: Some("run2".into()),
        other_sample: "B".into(),
        other_path: "B.csv".into(),
    };
    let assessment = assess(&Evidence { shared: vec![shared], ..indel_scores(&[0.99, 0.98]) });
    assert_eq!(outcome(&assessment), (Incomplete, vec![(Independence, Incomplete)]));
    assert_eq!(assessment.runs.iter().map(|run| run.verdict).collect::<Vec<_>>(), [Pass, Incomplete]);
}
