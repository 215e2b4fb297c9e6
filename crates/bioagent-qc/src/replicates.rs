//! Reproducibility, in one form for replicate VCFs and for the pipeline API.

use bioagent_vcf::{Comparison, Measure, Warning};
use serde::{Deserialize, Serialize};

use crate::findings::{Observation, Pattern, Sighting};
use crate::pipeline::ReproducibilityReply;
use crate::value::{Finite, Ratio};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reproducibility {
    /// The names of the runs or files that were compared.
    pub replicates: Vec<String>,
    /// The alleles behind the ICC and the CV.
    pub n_variants: u64,
    pub icc: Option<Finite>,
    pub icc_ci: Option<[Finite; 2]>,
    /// In per cent.
    pub median_cv: Option<Finite>,
    /// From VCFs only.
    pub pairs: Vec<Pair>,
    /// From VCFs only: the figures by variant type, the plots, and why a figure is undefined.
    pub comparison: Option<Comparison>,
}

/// Two replicates, the earlier first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub a: String,
    pub b: String,
    /// The alleles in either.
    pub alleles: u64,
    pub overlap: Option<Ratio>,
    pub genotype_concordance: Option<Ratio>,
    /// Bland-Altman: the mean difference in allele fraction, `a` minus `b`.
    pub bias: Option<Finite>,
    pub limits: Option<[Finite; 2]>,
}

impl From<ReproducibilityReply> for Reproducibility {
    fn from(reply: ReproducibilityReply) -> Self {
        let names = reply.run_ids.split(',').map(str::trim).filter(|name| !name.is_empty());
        Self {
            replicates: names.map(str::to_owned).collect(),
            n_variants: reply.n_variants,
            icc: Some(reply.icc),
            icc_ci: Some([reply.icc_ci_lower, reply.icc_ci_upper]),
            median_cv: Some(reply.median_cv),
            pairs: Vec::new(),
            comparison: None,
        }
    }
}

impl From<Comparison> for Reproducibility {
    fn from(comparison: Comparison) -> Self {
        let finite = |value: f64| Finite::new(value).ok();
        let bounds = |[lower, upper]: [f64; 2]| Some([finite(lower)?, finite(upper)?]);
        let ratio = |measure: Measure<f64>| Ratio::new(measure.value()?).ok();
        let pair = |pair: &bioagent_vcf::Pair| Pair {
            a: pair.a.clone(),
            b: pair.b.clone(),
            alleles: pair.shared + pair.only_a + pair.only_b,
            overlap: ratio(pair.overlap),
            genotype_concordance: ratio(pair.genotype_concordance),
            bias: pair.bland_altman.value().and_then(|agreement| finite(agreement.bias)),
            limits: pair.bland_altman.value().and_then(|agreement| bounds(agreement.limits)),
        };
        let overall = &comparison.overall;
        Self {
            replicates: comparison.replicates.iter().map(|replicate| replicate.name.clone()).collect(),
            n_variants: overall.n_variants,
            icc: overall.icc.value().and_then(finite),
            icc_ci: overall.icc_ci.value().and_then(bounds),
            median_cv: overall.median_cv.value().and_then(finite),
            pairs: overall.pairs.iter().map(pair).collect(),
            comparison: Some(comparison),
        }
    }
}

impl Reproducibility {
    pub(crate) fn sightings(&self) -> Vec<Sighting> {
        let warnings = self.comparison.iter().flat_map(|comparison| &comparison.warnings);
        warnings.map(|warning| self.sighting(warning)).collect()
    }

    fn sighting(&self, warning: &Warning) -> Sighting {
        let seen = |names: &[&String]| Observation::new(names.iter().copied(), warning.to_string());
        let seen_in_all = || Observation::new(&self.replicates, warning.to_string());
        match warning {
            Warning::SampleSwap { a, b, conflicts, snvs } => (
                Pattern::SampleSwap,
                seen(&[a, b])
                    .with("Conflicting genotypes", *conflicts as f64)
                    .with("Shared SNVs", *snvs as f64),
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
}
