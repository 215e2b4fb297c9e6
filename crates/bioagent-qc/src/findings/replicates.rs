//! What the comparison of replicate VCFs noticed.

use bioagent_vcf::Warning;

use crate::assessment::{Observation, Pattern, ReproducibilityAssessment, Sighting};
use crate::evidence::{Evidence, Misnamed, Pair, Reproducibility};

/// A pair whose limits of agreement reach this many times as far as the closest pair's is at odds.
const WIDER_LIMITS: f64 = 1.5;

pub(super) fn find(judged: &ReproducibilityAssessment) -> Vec<Sighting> {
    warnings(&judged.figures)
        .map(|warning| sighting(&judged.figures, warning))
        .chain(odd_one(judged))
        .collect()
}

pub(super) fn misnamed<'a>(
    evidence: &'a Evidence,
    assessment: &'a crate::assessment::Assessment,
) -> impl Iterator<Item = Sighting> {
    let seen = |file: &Misnamed| Observation::new([&file.path], file.sentence(&evidence.sample));
    let is_judged =
        |file: &&Misnamed| file.run.as_ref().is_none_or(|run| !assessment.runs_out_of_scope.contains(run));
    evidence.misnamed.iter().filter(is_judged).map(move |file| (Pattern::WrongSample, seen(file)))
}

fn warnings(figures: &Reproducibility) -> impl Iterator<Item = &Warning> {
    figures.comparison.iter().flat_map(|comparison| &comparison.warnings)
}

fn odd_one(
    ReproducibilityAssessment { figures, checks, .. }: &ReproducibilityAssessment,
) -> Option<Sighting> {
    let failed = || checks.iter().filter(|check| check.failed());
    let failed_pairs = failed().filter_map(|check| Some(check.pair.as_ref()?.each_ref()));
    let reach = |pair: &Pair| pair.limits.map(|[lower, upper]| upper.get().max(-lower.get()));
    let closest = figures.pairs.iter().filter_map(reach).fold(f64::INFINITY, f64::min);
    let fractions_fail = failed().any(|check| check.pair.is_none());
    let is_wide =
        |pair: &&Pair| fractions_fail && reach(pair).is_some_and(|reach| reach > WIDER_LIMITS * closest);
    let wide_pairs = figures.pairs.iter().filter(is_wide).map(|pair| [&pair.a, &pair.b]);
    let mismatched = warnings(figures).filter_map(Warning::mismatched_pair);
    let odd = figures.odd_one_out(mismatched.chain(failed_pairs).chain(wide_pairs))?;
    let text = format!("{odd} is the odd one out: every pair that disagrees includes it.");
    Some((Pattern::OddReplicate, Observation::new([odd], text)))
}

fn sighting(figures: &Reproducibility, warning: &Warning) -> Sighting {
    let seen = |names: &[&String]| Observation::new(names.iter().copied(), warning.to_string());
    let seen_in_all = || Observation::new(&figures.replicates, warning.to_string());
    match warning {
        Warning::SampleSwap { a, b, conflicts, snvs } => (
            Pattern::SampleSwap,
            seen(&[a, b]).with("Conflicting genotypes", *conflicts as f64).with("Shared SNVs", *snvs as f64),
        ),
        Warning::Contamination { replicate, other_reads, cleanest_other_reads, .. } => (
            Pattern::Contamination,
            seen(&[replicate])
                .with("Share of other reads", *other_reads)
                .with("Share in the cleanest replicate", *cleanest_other_reads),
        ),
        Warning::OtherReads { replicate, other_reads, .. } => {
            (Pattern::Contamination, seen(&[replicate]).with("Share of other reads", *other_reads))
        }
        Warning::Lopsided { replicate, lopsided, .. } => {
            (Pattern::Contamination, seen(&[replicate]).with("Lopsided heterozygous SNVs", *lopsided as f64))
        }
        Warning::ContaminationRemoved { replicate, share } => {
            (Pattern::Contamination, seen(&[replicate]).with("Share of reads removed", *share))
        }
        Warning::GenomeBuild { a, b, a_length, b_length, .. } => (
            Pattern::BuildMismatch,
            seen(&[a, b])
                .with(format!("Contig length in {a}"), *a_length as f64)
                .with(format!("Contig length in {b}"), *b_length as f64),
        ),
        Warning::AlmostNothingShared { a, b, shared, alleles } => (
            Pattern::BuildMismatch,
            seen(&[a, b]).with("Shared alleles", *shared as f64).with("Alleles", *alleles as f64),
        ),
        Warning::OtherSample { replicate, .. } => (Pattern::WrongSample, seen(&[replicate])),
        Warning::SameCalls { a, b, .. } | Warning::SameReads { a, b, .. } => {
            (Pattern::IdenticalResults, seen(&[a, b]))
        }
        Warning::RegionsWithoutCalls { .. } => (Pattern::RegionsNotCompared, seen_in_all()),
        Warning::MostlyHeterozygous { heterozygous, .. } => {
            (Pattern::IccBlindSpot, seen_in_all().with("Heterozygous alleles", *heterozygous as f64))
        }
        Warning::MostlyHomozygous { homozygous, .. } => {
            (Pattern::CvBlindSpot, seen_in_all().with("Homozygous alleles", *homozygous as f64))
        }
        Warning::UnrelatedColumns { a, b, .. } | Warning::IndependenceUnknown { a, b, .. } => {
            (Pattern::OtherReplicateWarning, seen(&[a, b]))
        }
        Warning::PartNotCompared { .. } => (Pattern::OtherReplicateWarning, seen_in_all()),
    }
}
