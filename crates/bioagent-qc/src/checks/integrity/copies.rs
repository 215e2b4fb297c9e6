//! One result is evidence once, and for one sample.

use std::collections::{BTreeMap, BTreeSet};

use super::{Integrity, IntegrityCheck};
use crate::checks::status::Verdict;
use crate::evidence::{Evidence, Format, SharedFile};
use crate::value::short_list;

/// Each set of runs that are one result, if one of them is judged.
pub(crate) fn copied_runs(evidence: &Evidence, is_judged: impl Fn(&str) -> bool) -> Vec<Vec<&String>> {
    let mut by_hash: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    for input in evidence.inputs.iter().filter(|input| input.format != Format::HappyRunInfo) {
        by_hash.entry(&input.sha256).or_default().extend(&input.run);
    }
    let recorded =
        evidence.copies.iter().map(|copies| [&copies.kept].into_iter().chain(&copies.dropped).collect());
    let is_copied = |runs: &Vec<&String>| runs.len() > 1 && runs.iter().any(|run| is_judged(run));
    // A small panel's runs may be alike to the byte. Each then has a date of its own.
    let dates: BTreeMap<_, _> = evidence.runs.iter().filter_map(|run| Some((&run.name, run.date?))).collect();
    by_hash.retain(|_, runs| {
        runs.iter().filter_map(|run| dates.get(run)).collect::<BTreeSet<_>>().len() < runs.len()
    });
    // A run's summary and its extended table give the same set.
    let sets: BTreeSet<Vec<&String>> = by_hash.into_values().chain(recorded).filter(is_copied).collect();
    sets.into_iter().collect()
}

pub(crate) fn of_copies(runs: &[&String]) -> Integrity {
    let detail = format!(
        "{} are one result, which counts once. Remove the copies, or find the other runs' own results.",
        short_list(runs)
    );
    Integrity::new(IntegrityCheck::Independence, Verdict::Incomplete, detail)
}

/// The file is right for one of the samples at most, and nothing tells which.
pub(crate) fn of_shared_file(SharedFile { path, other_sample, other_path, .. }: &SharedFile) -> Integrity {
    let detail = if path == other_path {
        format!("{path} is given for {other_sample} too, so it is evidence for neither.")
    } else {
        format!("{path} has the same bytes as {other_path} of {other_sample}, so it is evidence for neither.")
    };
    Integrity::new(IntegrityCheck::Independence, Verdict::Incomplete, detail)
}
