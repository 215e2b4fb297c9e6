//! Sensitivity and false alarms on seeded synthetic runs. The manual's figures are those asserted here.

use bioagent_vcf::Warning;

use crate::fixture::*;
use crate::simulate::{Run, called, thinned};

const TRIALS: u64 = 20;

/// In how many trials the sign was certain, and in how many it was in doubt.
fn rates(run: Run, files: impl Fn(Run) -> [String; 2], sign: fn(&Warning) -> Option<bool>) -> [usize; 2] {
    let trial = |people| compared(&files(Run { people, ..run })).warnings.iter().filter_map(sign).max();
    let found: Vec<_> = (0..TRIALS).filter_map(trial).collect();
    [true, false].map(|is_certain| found.iter().filter(|&&found| found == is_certain).count())
}

fn mixture(warning: &Warning) -> Option<bool> {
    match warning {
        Warning::OtherReads { is_certain, .. } | Warning::Lopsided { is_certain, .. } => Some(*is_certain),
        _ => None,
    }
}

fn same_reads(warning: &Warning) -> Option<bool> {
    match warning {
        Warning::SameCalls { .. } | Warning::SameReads { .. } => Some(true),
        Warning::IndependenceUnknown { .. } => Some(false),
        _ => None,
    }
}

fn twice(run: Run) -> [String; 2] {
    [run.vcf(1), run.vcf(2)]
}

const MIXES: [f64; 8] = [0.0, 0.01, 0.02, 0.03, 0.05, 0.1, 0.3, 0.5];

#[test]
fn one_mixed_replicate() {
    let files = |run: Run| [Run { mix: 0.0, ..run }.vcf(1), run.vcf(2)];
    let found = MIXES.map(|mix| rates(Run { mix, sites: 2_000, ..Run::USUAL }, files, mixture));
    assert_eq!(found, [[0, 0], [0, 0], [0, 0], [0, 17], [17, 3], [20, 0], [20, 0], [20, 0]]);
}

#[test]
fn equally_mixed_replicates() {
    let found = MIXES.map(|mix| rates(Run { mix, sites: 2_000, ..Run::USUAL }, twice, mixture));
    assert_eq!(found, [[0, 0], [0, 0], [0, 0], [0, 19], [5, 15], [20, 0], [20, 0], [20, 0]]);
}

#[test]
fn equally_mixed_panels() {
    let found = MIXES.map(|mix| rates(Run { mix, sites: 200, depth: 500, ..Run::USUAL }, twice, mixture));
    assert_eq!(found, [[0, 0], [0, 0], [0, 3], [6, 10], [20, 0], [20, 0], [17, 3], [13, 7]]);
}

#[test]
fn sequencing_error_is_held_and_never_failed() {
    let noisy = Run { error: 0.03, ..Run::USUAL };
    assert_eq!(rates(noisy, twice, mixture), [0, 20]);
    let beside_clean = |run: Run| [Run { error: 0.004, ..run }.vcf(1), run.vcf(2)];
    assert_eq!(rates(noisy, beside_clean, mixture), [0, 20]);
}

fn assays() -> [Run; 5] {
    let run = |sites, depth, is_capped| Run { sites, depth, is_capped, ..Run::USUAL };
    [
        run(600, 10, false),
        run(600, 10, true),
        run(600, 30, false),
        run(100, 100, false),
        run(100, 2_000, true),
    ]
}

#[test]
fn independent_reads_are_not_called_the_same() {
    assert_eq!(assays().map(|run| rates(run, twice, same_reads)), [[0, 0]; 5]);
}

#[test]
fn two_callers_of_the_same_reads_are_found() {
    let callers = |run: Run| [3, 4].map(|caller| vcf(&called(&thinned(&run.reads(1), 0.05, caller))));
    assert_eq!(assays().map(|run| rates(run, callers, same_reads)), [[20, 0]; 5]);
}

#[test]
fn sampling_explains_shallow_runs_and_not_a_biased_one() {
    let explained = |files: &dyn Fn(Run) -> [String; 2]| {
        let trial = |people| compared(&files(Run { people, depth: 20, ..Run::USUAL })).screening.unwrap();
        let trials: Vec<_> = (0..TRIALS).map(trial).collect();
        [
            trials.iter().filter(|it| it.icc_is_sampling).count(),
            trials.iter().filter(|it| it.cv_is_sampling).count(),
        ]
    };
    assert_eq!(explained(&twice), [20, 20]);
    // Counting each read thrice, as with unmarked duplicates, claims a depth that the scatter belies.
    let tripled = |run: Run| {
        [1, 2].map(|seed| vcf(&called(&run.reads(seed).iter().map(|(a, b)| (3 * a, 3 * b)).collect())))
    };
    assert_eq!(explained(&tripled), [0, 0]);
}
