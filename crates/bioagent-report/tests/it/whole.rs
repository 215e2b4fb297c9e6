//! One whole report of each kind, as its reader gets it.

use bioagent_qc::{Origin, ReadOptions, Source, Verdict, read_results};
use bioagent_report::{Analysis, Literature, Refusal, Report};
use candor_core::failure::{Cause, Class, Fault};
use candor_core::gap::Gap;
use candor_core::outcome::Outcome;
use insta::assert_snapshot;

use crate::fixtures::*;

/// So that a release changes no snapshot.
fn timeless(text: String) -> String {
    text.replace(env!("CARGO_PKG_VERSION"), "X.Y.Z")
}

fn shown(report: impl Into<Report>) -> String {
    timeless(markdown(report))
}

#[test]
fn a_pass() {
    assert_snapshot!(shown(of_indels(&[97_000])));
}

#[test]
fn a_qualified_pass() {
    assert_snapshot!(shown(of_indels(&[95_001])));
}

#[test]
fn a_failure_says_where_by_how_much_and_what_to_do() {
    assert_snapshot!(shown(of_indels(&[97_000, 91_000, 97_100])));
}

#[test]
fn a_failure_on_a_terminal() {
    assert_snapshot!(timeless(
        Report::from(of_indels(&[97_000, 91_000, 97_100])).terminal_without_colour(80)
    ));
}

#[test]
fn an_integrity_failure() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    let of_someone_else = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tNA12878\n\
        chr1\t100\t.\tA\tG\t50\tPASS\t.\tGT:AD\t0/1:30,30\n";
    let good_results = include_str!("../../../../examples/results/DEMO_run01.summary.csv");
    std::fs::write(root.join("HG002.vcf"), of_someone_else).unwrap();
    std::fs::write(root.join("HG002.summary.csv"), good_results).unwrap();
    let paths = [root.clone()];
    let evidence = read_results(&"HG002".parse().unwrap(), &paths, &ReadOptions::default(), &|_, _| {});
    let analysis = analyse(&evidence.unwrap());
    assert_eq!(analysis.assessment.verdict, Verdict::Fail);
    assert_snapshot!(shown(analysis).replace(root.to_str().unwrap(), "FOLDER"));
}

#[test]
fn an_incomplete_never_says_none_for_unavailable() {
    let mut lost = evidence(vec![run("a", 97_000)]);
    (lost.origin, lost.reproducibility, lost.alerts) =
        (Origin::Pipeline, Source::Unavailable, Source::Unavailable);
    let gaps = ["get_reproducibility", "get_active_alerts", "search_pubmed"]
        .map(|tool| gap(tool, Fault::http(503, "")));
    let report =
        Report::from(Analysis { gaps: gaps.into(), literature: Literature::Unavailable, ..analyse(&lost) });
    check_and_keep("partial", &report);
    assert_eq!(report.outcome(), Outcome::Partial);
    assert_says(&report.html(), &["PARTIAL REPORT", "This report is partial"]);
    assert_snapshot!(shown(report));
}

#[test]
fn a_refusal_for_a_server_that_is_down() {
    let report = Report::from(refusal(gap("get_pipeline_runs", Fault::new(Cause::NotConnected, ""))));
    check_and_keep("refused", &report);
    assert!(!report.html().contains("Signature"));
    assert_snapshot!(shown(report));
}

#[test]
fn a_refusal_for_a_damaged_file() {
    let damaged = refusal(Gap::new("read_results", Class::Missing, "a_1.csv, line 3: it is cut off"));
    assert_snapshot!(shown(Refusal {
        address: None,
        advice: Some("Copy the file again.".into()),
        ..damaged
    }));
}
