//! The grounds of the verdict, in a few sentences.

use bioagent_qc::{Assessment, Verdict};

use super::gaps::is_reproducibility_lost;
use super::words::{runs, runs_with};
use crate::report::Analysis;

fn verb(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "passes",
        Verdict::Incomplete => "is incomplete",
        Verdict::Fail => "fails",
    }
}

pub fn headline(analysis: &Analysis) -> String {
    let assessment = &analysis.assessment;
    let mut sentences = Vec::from_iter(of_runs(assessment));
    sentences.extend(of_latest(assessment));
    match &assessment.reproducibility {
        Some(judged) => sentences.push(format!("Reproducibility {}.", verb(judged.verdict))),
        None if is_reproducibility_lost(analysis) => sentences.push("Reproducibility is unknown.".to_owned()),
        None => {}
    }
    if assessment.verdict == Verdict::Incomplete {
        sentences.push("This is not a pass.".to_owned());
    }
    sentences.extend(assessment.warnings().iter().map(|title| format!("Warning: {title}.")));
    sentences.join(" ")
}

fn of_runs(assessment: &Assessment) -> Option<String> {
    let total = assessment.runs.len();
    let [failing, open] = [Verdict::Fail, Verdict::Incomplete].map(|verdict| runs_with(assessment, verdict));
    let share = |names: &[&str], one, many| {
        let verb = if names.len() == 1 { one } else { many };
        format!("{} of {total} runs {verb} ({})", names.len(), runs(assessment, names))
    };
    let (fail, lack) = (share(&failing, "fails", "fail"), share(&open, "is incomplete", "are incomplete"));
    Some(match (assessment.runs.as_slice(), failing.len(), open.len()) {
        ([], ..) => return None,
        ([only], ..) => format!("Run {} {}.", only.name, verb(only.verdict)),
        (_, 0, 0) if total == 2 => "Both runs pass.".to_owned(),
        (_, 0, 0) => format!("All {total} runs pass."),
        (_, count, _) if count == total => format!("Each of the {total} runs fails."),
        (_, _, 0) => format!("{fail}."),
        (_, 0, _) => format!("{lack}."),
        _ => format!("{fail}, and {lack}."),
    })
}

fn of_latest(assessment: &Assessment) -> Option<String> {
    let verdict = assessment.latest_verdict?;
    match assessment.runs.last().filter(|run| run.verdict == verdict) {
        None => Some("The latest run has no results.".to_owned()),
        Some(_) if assessment.runs.iter().all(|run| run.verdict == verdict) => None,
        // The latest may be a run without results, so an incomplete one goes unnamed.
        Some(_) if verdict == Verdict::Incomplete => Some("The latest run is incomplete.".to_owned()),
        Some(run) => Some(format!("The latest, {}, {}.", run.name, verb(verdict))),
    }
}
