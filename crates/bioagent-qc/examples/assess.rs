//! Prints the verdicts and figures of some result files: `assess SAMPLE PATH… [PROFILE.toml] [REGIONS.bed]`.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use bioagent_qc::{Criteria, Profile, ReadOptions, judge, read_results};

fn assess() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let sample = arguments.next().ok_or("usage: assess SAMPLE PATH…")?.parse()?;
    let (mut paths, mut options, mut criteria) = (Vec::new(), ReadOptions::default(), Criteria::default());
    for path in arguments.map(PathBuf::from) {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("toml") => criteria.profile = Some(Profile::load(&path)?),
            Some("bed") => options.regions = Some(path),
            _ => paths.push(path),
        }
    }
    let assessment = judge(&read_results(&sample, &paths, &options, &|_, _| {})?, &criteria)?;
    println!("{}", assessment.verdict);
    for (_, check) in assessment.checks() {
        let figures = [check.value_text(), check.interval_text(), check.threshold_text()];
        let figures = figures.map(|text| text.unwrap_or_else(|| "-".to_owned())).join("\t");
        println!("{}\t{figures}\t{}", check.title(), check.status.label());
    }
    for finding in &assessment.findings {
        println!("{}", finding.pattern.title());
    }
    Ok(())
}

fn main() -> ExitCode {
    match assess() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
