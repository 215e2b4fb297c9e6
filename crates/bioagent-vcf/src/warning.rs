//! Signs that the figures do not mean what they seem to.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::header::Header;
use crate::tally::{Moments, PairSums, Tally, pairs};
use crate::{Agreement, Pair, Replicate, giab_sample};

/// Fewer SNVs than this say nothing of a swap or contamination.
const MIN_SNVS: u64 = 20;
const SWAP_SHARE: f64 = 0.1;
const SWAP_CONFLICTS: u64 = 5;
const CONTAMINATION_EXCESS: f64 = 0.01;
const CONTAMINATION_STANDARD_ERRORS: f64 = 4.0;
/// Even unrelated people share a third of their alleles; two builds share almost no position.
const OTHER_BUILD_SHARE: f64 = 0.05;
const OTHER_BUILD_ALLELES: u64 = 100;
const MOSTLY_HETEROZYGOUS: f64 = 0.9;
const MOSTLY_HOMOZYGOUS: f64 = 0.5;

/// Something a reader should know. It displays as whole sentences; replicates go by their names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Warning {
    /// Genotypes conflict at `conflicts` of the `snvs` that both have at good depth.
    SampleSwap { a: String, b: String, conflicts: u64, snvs: u64 },
    /// The mean share of other reads at this replicate's homozygous SNVs is above the cleanest one's.
    Contamination {
        replicate: String,
        other_reads: f64,
        snvs: u64,
        cleanest: String,
        cleanest_other_reads: f64,
    },
    /// The header says that the caller discarded this share of reads as contamination.
    ContaminationRemoved { replicate: String, share: f64 },
    /// The headers give a contig different lengths.
    GenomeBuild { a: String, b: String, contig: String, a_length: u64, b_length: u64 },
    /// Almost none of the smaller file's `alleles` are shared, though the headers show no mismatch.
    AlmostNothingShared { a: String, b: String, shared: u64, alleles: u64 },
    /// The sample column names one Genome in a Bottle sample where another is expected.
    OtherSample { replicate: String, column: String, names: String, expected: String },
    /// Two files differ, but not in any allele, genotype or allele fraction.
    SameCalls { a: String, b: String, alleles: u64 },
    /// No replicate has a record on these contigs of the regions, which `contigs` begins to list.
    RegionsWithoutCalls { contigs: String },
    /// The ICC's blind spot.
    MostlyHeterozygous { heterozygous: u64, n_variants: u64 },
    /// The median CV's blind spot.
    MostlyHomozygous { homozygous: u64, n_variants: u64 },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SampleSwap { a, b, conflicts, snvs } => write!(
                f,
                "Likely sample swap: {a} and {b} have conflicting genotypes at {conflicts} of {snvs} shared SNVs."
            ),
            Self::Contamination { replicate, other_reads, snvs, cleanest, cleanest_other_reads } => write!(
                f,
                "Likely contamination: at its {snvs} homozygous SNVs, {:.1} % of the reads of {replicate} show \
                 another allele, against {:.1} % in {cleanest}.",
                100.0 * other_reads,
                100.0 * cleanest_other_reads
            ),
            Self::ContaminationRemoved { replicate, share } => write!(
                f,
                "The header of {replicate} says that the caller removed {:.1} % of reads as contamination, \
                 which hides it from the allele fractions.",
                100.0 * share
            ),
            Self::GenomeBuild { a, b, contig, a_length, b_length } => write!(
                f,
                "Mismatched genome builds: contig {contig} has {a_length} bases in {a} and {b_length} in {b}."
            ),
            Self::AlmostNothingShared { a, b, shared, alleles } => write!(
                f,
                "Likely mismatched genome builds or target regions: {a} and {b} share {shared} of the smaller \
                 file's {alleles} alleles."
            ),
            Self::OtherSample { replicate, column, names, expected } => {
                write!(
                    f,
                    "The sample column of {replicate} is {column}, which names {names}, not {expected}."
                )
            }
            Self::SameCalls { a, b, alleles } => write!(
                f,
                "{a} and {b} have the same {alleles} alleles, genotypes and allele fractions. One is a copy, or \
                 both come from the same reads, so they show nothing of the assay's reproducibility."
            ),
            Self::RegionsWithoutCalls { contigs } => write!(
                f,
                "No replicate has a record on {contigs}, so the regions there were not compared. Check how the \
                 BED file names its contigs."
            ),
            Self::MostlyHeterozygous { heterozygous, n_variants } => write!(
                f,
                "{heterozygous} of {n_variants} alleles are heterozygous. Their fractions differ mostly by \
                 sampling noise, so the ICC understates agreement; see the CV and overlap."
            ),
            Self::MostlyHomozygous { homozygous, n_variants } => write!(
                f,
                "{homozygous} of {n_variants} alleles are homozygous. Their fractions hardly vary, so the \
                 median CV overstates agreement; see the CV of heterozygous alleles."
            ),
        }
    }
}

pub(crate) fn find(
    sample: &str,
    replicates: &[Replicate],
    headers: &[&Header],
    purity: &[Moments],
    tally: &Tally,
    overall: &Agreement,
) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for ((pair, snvs), (a, b)) in overall.pairs.iter().zip(tally.snv_pairs()).zip(pairs(headers)) {
        warnings
            .extend(genome_build(pair, a, b).or_else(|| nothing_shared(pair)).or_else(|| swap(pair, snvs)));
    }
    warnings.extend(overall.pairs.iter().filter_map(same_calls));
    warnings.extend(other_samples(sample, replicates));
    warnings.extend(contamination(replicates, purity));
    warnings.extend(replicates.iter().zip(headers).filter_map(|(file, header)| {
        Some(Warning::ContaminationRemoved {
            replicate: file.name.clone(),
            share: header.contamination_removed?,
        })
    }));
    warnings.extend(blind_spot(overall));
    warnings
}

fn genome_build(pair: &Pair, a: &Header, b: &Header) -> Option<Warning> {
    // Editions of one build differ in their mitochondrion.
    a.contig_lengths.iter().filter(|(contig, _)| !matches!(contig.as_str(), "M" | "MT")).find_map(
        |(contig, &a_length)| {
            let &b_length = b.contig_lengths.get(contig).filter(|&&length| length != a_length)?;
            let (a, b, contig) = (pair.a.clone(), pair.b.clone(), contig.clone());
            Some(Warning::GenomeBuild { a, b, contig, a_length, b_length })
        },
    )
}

fn nothing_shared(pair: &Pair) -> Option<Warning> {
    let (shared, alleles) = (pair.shared, pair.shared + pair.only_a.min(pair.only_b));
    (alleles >= OTHER_BUILD_ALLELES && (shared as f64) < OTHER_BUILD_SHARE * alleles as f64)
        .then(|| Warning::AlmostNothingShared { a: pair.a.clone(), b: pair.b.clone(), shared, alleles })
}

fn same_calls(pair: &Pair) -> Option<Warning> {
    let has_same_alleles = pair.only_a + pair.only_b == 0 && pair.same_genotype == pair.shared;
    (has_same_alleles && pair.bland_altman.value()?.limits == [0.0; 2]).then(|| Warning::SameCalls {
        a: pair.a.clone(),
        b: pair.b.clone(),
        alleles: pair.shared,
    })
}

fn swap(pair: &Pair, sums: &PairSums) -> Option<Warning> {
    let (conflicts, snvs) = (sums.conflicts, sums.comparable);
    (snvs >= MIN_SNVS && conflicts >= SWAP_CONFLICTS && conflicts as f64 >= SWAP_SHARE * snvs as f64)
        .then(|| Warning::SampleSwap { a: pair.a.clone(), b: pair.b.clone(), conflicts, snvs })
}

/// Under a lab's own sample ID, the columns must at least agree with each other.
fn other_samples(sample: &str, replicates: &[Replicate]) -> impl Iterator<Item = Warning> {
    let expected =
        giab_sample(sample).or_else(|| replicates.iter().find_map(|file| giab_sample(&file.column)));
    replicates.iter().filter_map(move |file| {
        let (names, expected) = (giab_sample(&file.column)?, expected?);
        (names != expected).then(|| Warning::OtherSample {
            replicate: file.name.clone(),
            column: file.column.clone(),
            names: names.to_owned(),
            expected: expected.to_owned(),
        })
    })
}

/// Sequencing error also shows as other reads, and differs by platform, so the cleanest replicate is the baseline.
fn contamination(replicates: &[Replicate], purity: &[Moments]) -> Vec<Warning> {
    let measured = replicates.iter().zip(purity).filter(|(_, sums)| sums.count >= MIN_SNVS).filter_map(
        |(file, sums)| {
            sums.spread().map(|(mean, variance)| (file, sums.count, mean, variance / sums.count as f64))
        },
    );
    let Some((cleanest, _, baseline, baseline_variance)) =
        measured.clone().min_by(|a, b| a.2.total_cmp(&b.2))
    else {
        return Vec::new();
    };
    measured
        .filter(|&(_, _, mean, variance)| {
            let chance = CONTAMINATION_STANDARD_ERRORS * (variance + baseline_variance).sqrt();
            mean - baseline >= CONTAMINATION_EXCESS.max(chance)
        })
        .map(|(file, snvs, other_reads, _)| Warning::Contamination {
            replicate: file.name.clone(),
            other_reads,
            snvs,
            cleanest: cleanest.name.clone(),
            cleanest_other_reads: baseline,
        })
        .collect()
}

fn blind_spot(overall: &Agreement) -> Option<Warning> {
    let Agreement { n_variants, n_heterozygous: heterozygous, n_homozygous: homozygous, .. } = *overall;
    if heterozygous as f64 > MOSTLY_HETEROZYGOUS * n_variants as f64 {
        Some(Warning::MostlyHeterozygous { heterozygous, n_variants })
    } else if homozygous as f64 > MOSTLY_HOMOZYGOUS * n_variants as f64 {
        Some(Warning::MostlyHomozygous { homozygous, n_variants })
    } else {
        None
    }
}
