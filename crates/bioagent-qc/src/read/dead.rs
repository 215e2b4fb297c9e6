//! Runs that went wrong, and left only a log or a VCF without calls.

use std::path::Path;

use bioagent_vcf::{Aside, Offered};

use super::by_products::log_end;
use super::candidate::Candidate;
use super::error::ReadError;
use super::owner::RunName;

const BENCHMARKERS: [&str; 6] = ["hap.py", "happy", "som.py", "vcfeval", "truvari", "aardvark"];

/// One log for each run that has no result. A benchmarker's log shows that one was due. Any other counts
/// only if it is plainly of a run that left nothing else.
pub(super) fn logs(
    logs: Vec<Candidate>,
    results: &[Candidate],
    vcfs: &[(Candidate, bool)],
) -> Vec<Candidate> {
    let run_of = |file: &Candidate| RunName::of(&file.path);
    let mut benchmarked: Vec<RunName> = results.iter().map(run_of).collect();
    let called: Vec<RunName> = vcfs.iter().map(|(file, _)| run_of(file)).collect();
    let mut dead = Vec::new();
    for log in logs {
        let (run, below) = (run_of(&log), log.below.clone().unwrap_or_default());
        // A workflow keeps there the attempts that it repeated.
        let is_staged = below.iter().any(|name| name == "work");
        if is_staged || benchmarked.iter().any(|other| run.may_be_of(other)) {
            continue;
        }
        let mut others = benchmarked.iter().chain(&called).peekable();
        if others.peek().is_some()
            && (others.all(|other| run.is_plainly_not(other)) || is_benchmarkers(&log.path, &below))
        {
            benchmarked.push(run);
            dead.push(log);
        }
    }
    dead
}

fn is_benchmarkers(path: &Path, below: &Path) -> bool {
    let text = format!("{} {}", below.display(), log_end(path).unwrap_or_default()).to_lowercase();
    BENCHMARKERS.iter().any(|name| text.contains(name))
}

/// Refuses a VCF that was set aside for its lack of calls, unless another file of its run has them.
pub(super) fn check_calls(offered: &[Offered], asides: &[Option<Aside>]) -> Result<(), ReadError> {
    let files = || offered.iter().zip(asides).map(|(file, aside)| (file, RunName::of(&file.path), aside));
    let has_calls = |aside: &Option<Aside>| matches!(aside, None | Some(Aside::SameReads { .. }));
    let sound: Vec<RunName> = files().filter(|(.., aside)| has_calls(aside)).map(|(_, run, _)| run).collect();
    for (file, run, aside) in files() {
        let Some(aside) = aside.as_ref().filter(|_| !has_calls(aside)) else { continue };
        let belongs = if *aside == Aside::NoCalls { RunName::is_step_of } else { RunName::may_be_of };
        if !sound.iter().any(|other| belongs(&run, other)) {
            return Err(ReadError::DeadRun {
                path: file.path.display().to_string(),
                what: aside.to_string(),
            });
        }
    }
    Ok(())
}
