use std::path::PathBuf;

use bioagent_qc::{ReadOptions, read_results};
use bioagent_report::{Refusal, Report};
use candor_core::failure::Class;
use candor_core::gap::Gap;

use crate::fixtures::*;

fn files(folder: &str, prefix: &str) -> Vec<PathBuf> {
    let data = candor_testkit::shared_data("");
    let mut paths: Vec<PathBuf> =
        data.join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.file_name().unwrap().to_str().unwrap().starts_with(prefix));
    paths.sort();
    paths
}

fn report(paths: &[PathBuf]) -> Report {
    match read_results(&"NA12878".parse().unwrap(), paths, &ReadOptions::default(), &|_, _| {}) {
        Ok(evidence) => analyse(&evidence).into(),
        Err(error) => {
            let refused = refusal(Gap::new("read_results", Class::Missing, error.to_string()));
            Refusal { address: None, advice: Some(error.advice().into()), ..refused }.into()
        }
    }
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn every_benchmark_file_renders() {
    let mut analysed = 0;
    for path in files("benchmarks", "") {
        let report = report(std::slice::from_ref(&path));
        check_and_keep(path.file_name().unwrap().to_str().unwrap(), &report);
        let Report::Analysis(analysis) = &report else { continue };
        analysed += 1;
        let text = report.markdown();
        for value in analysis.assessment.checks().filter_map(|(_, check)| check.value_text()) {
            assert_says(&text, &[&value]);
        }
    }
    assert!(analysed >= 25, "{analysed}");
}

#[test]
#[ignore = "needs CANDOR_TEST_DATA"]
fn strata_and_replicates_render() {
    let both = report(&[files("benchmarks", "happyr_"), files("vcf", "NA12878_chr20_gatk4")].concat());
    check_and_keep("strata", &both);
    assert_says(&both.html(), &["Weakest strata", "(tiny)", "F1 by stratum", "Bland-Altman", "0.9858"]);

    let contaminated = report(&files("vcf", "NA12878_chr20b_"));
    check_and_keep("contaminated", &contaminated);
    assert_says(&contaminated.markdown(), &["ICC is 0.8588", "removed 15.0 % of reads as contamination"]);
}
