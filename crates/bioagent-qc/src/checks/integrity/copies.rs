//! One result is evidence once, and for one sample.

use std::collections::{BTreeMap, BTreeSet};

use super::{Integrity, IntegrityCheck};
use crate::checks::status::Verdict;
use crate::criteria::Scope;
use crate::evidence::{Copies, Evidence, Format, SharedFile};
use crate::value::short_list;

/// Each set of runs that are one result, if one of them is judged or would be, were it not a copy.
pub(crate) fn copied_runs<'a>(
    evidence: &'a Evidence,
    scope: &Scope,
    is_judged: impl Fn(&str) -> bool,
) -> Vec<Vec<&'a String>> {
    let mut by_hash: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    for input in evidence.inputs.iter().filter(|input| input.format != Format::HappyRunInfo) {
        by_hash.entry(&input.sha256).or_default().extend(&input.run);
    }
    let is_in_scope = |copies: &&Copies| {
        let is_recent = scope.last.is_none()
            && scope.since.is_some_and(|since| copies.date.is_none_or(|date| date >= since.0));
        is_judged(&copies.kept)
            || scope.runs.is_empty() && (is_recent || copies.follows.iter().any(|run| is_judged(run)))
    };
    let recorded = evidence
        .copies
        .iter()
        .filter(is_in_scope)
        .map(|copies| [&copies.kept].into_iter().chain(&copies.dropped).collect());
    let is_copied = |runs: &Vec<&String>| runs.len() > 1 && runs.iter().any(|run| is_judged(run));
    // A small panel's runs may be alike to the byte. Each then has a date of its own.
    let dates: BTreeMap<_, _> = evidence.runs.iter().filter_map(|run| Some((&run.name, run.date?))).collect();
    by_hash.retain(|_, runs| {
        runs.iter().filter_map(|run| dates.get(run)).collect::<BTreeSet<_>>().len() < runs.len()
    });
    // A run's summary and its extended table give the same set.
    let sets: BTreeSet<Vec<&String>> = by_hash.into_values().filter(is_copied).chain(recorded).collect();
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
        format!("{path} holds the same as {other_path} of {other_sample}, so it is evidence for neither.")
    };
    Integrity::new(IntegrityCheck::Independence, Verdict::Incomplete, detail)
}
