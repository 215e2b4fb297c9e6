//! What the comparison of replicate VCFs noticed.

use bioagent_vcf::Warning;

use crate::assessment::{Observation, Pattern, Sighting};
use crate::evidence::Reproducibility;

pub(super) fn find(figures: &Reproducibility) -> Vec<Sighting> {
    let warnings = figures.comparison.iter().flat_map(|comparison| &comparison.warnings);
    warnings.map(|warning| sighting(figures, warning)).collect()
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
        Warning::SameCalls { a, b, .. } => (Pattern::IdenticalResults, seen(&[a, b])),
        Warning::RegionsWithoutCalls { .. } => (Pattern::RegionsNotCompared, seen_in_all()),
        Warning::MostlyHeterozygous { heterozygous, .. } => {
            (Pattern::IccBlindSpot, seen_in_all().with("Heterozygous alleles", *heterozygous as f64))
        }
        Warning::MostlyHomozygous { homozygous, .. } => {
            (Pattern::CvBlindSpot, seen_in_all().with("Homozygous alleles", *homozygous as f64))
        }
        _ => (Pattern::OtherReplicateWarning, seen_in_all()),
    }
}
