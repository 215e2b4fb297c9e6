//! The result of a comparison. No figure in it is NaN or infinite.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::convention::DepthConvention;
use crate::warning::Warning;

/// How well replicates agree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// In the order given.
    pub replicates: Vec<Replicate>,
    /// Every allele. Multi-base substitutions count here, but as neither SNV nor indel.
    pub overall: Agreement,
    pub snv: Agreement,
    pub indel: Agreement,
    /// Bland-Altman plots of the first [`Density::PAIRS`] of `overall.pairs`.
    pub densities: Vec<Density>,
    pub warnings: Vec<Warning>,
    /// What the absence of a warning rests on. `None` in a comparison stored by version 0.1.
    #[serde(default)]
    pub screening: Option<Screening>,
    /// `None` if the whole of each file was compared.
    pub regions: Option<Restriction>,
}

/// How much the files could show of their identity, independence and purity.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Screening {
    /// The fewest SNVs at which a pair agrees; `None` unless every pair has enough to show one person.
    pub agreeing_snvs: Option<u64>,
    pub columns_name_sample: bool,
    /// The fewest heterozygous sites at which a pair's depths were compared.
    pub heterozygous_sites: u64,
    /// For each replicate, the mean share of other reads at homozygous SNVs; `None` where it can't be told.
    pub other_reads: Vec<Option<f64>>,
    /// Whether binomial sampling at the observed depths explains the scatter behind the overall ICC.
    pub icc_is_sampling: bool,
    /// Likewise for the overall CV.
    pub cv_is_sampling: bool,
}

/// The size of the regions that a comparison was kept to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Restriction {
    pub regions: usize,
    pub bases: u64,
}

/// One file, as it was read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replicate {
    pub name: String,
    pub path: PathBuf,
    /// Of the bytes on disk, as `sha256sum` prints it.
    pub sha256: String,
    pub bytes: u64,
    /// The name of the sample column that was read. It is empty if the file has none, as LoFreq's.
    pub column: String,
    /// Whether the calls are known to be somatic: a somatic caller's, a tumour column's, or without genotypes.
    #[serde(default)]
    pub somatic: bool,
    /// The convention of most records; `None` if no allele has depths.
    pub depth_convention: Option<DepthConvention>,
    /// Distinct alleles, within the regions if there are any.
    pub alleles: u64,
    /// Those of `alleles` that have no allele fraction.
    pub alleles_without_depth: u64,
    /// Repeats of an allele anywhere in the file. The first record counts.
    pub duplicates: u64,
}

/// The statistics of one type of allele.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    /// Alleles in every replicate with a total depth of at least 10: the basis of ICC, CV and Bland-Altman.
    pub n_variants: u64,
    /// Those of `n_variants` that are heterozygous in every replicate.
    pub n_heterozygous: u64,
    /// Those of `n_variants` that are homozygous in every replicate.
    pub n_homozygous: u64,
    /// ICC(A,1): two-way, absolute agreement, single measure.
    pub icc: Measure<f64>,
    /// Its 95 % interval.
    pub icc_ci: Measure<[f64; 2]>,
    /// In per cent, like the other CVs.
    pub median_cv: Measure<f64>,
    pub p90_cv: Measure<f64>,
    pub heterozygous_median_cv: Measure<f64>,
    /// First with second, first with third, …, second with third, …
    pub pairs: Vec<Pair>,
}

/// Two replicates, `a` being the earlier.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub a: String,
    pub b: String,
    pub shared: u64,
    pub only_a: u64,
    pub only_b: u64,
    /// Shared alleles that are homozygous in both, or heterozygous with the same copy count.
    pub same_genotype: u64,
    /// Shared alleles over alleles in either.
    pub overlap: Measure<f64>,
    /// `same_genotype` over the shared alleles that have a genotype in both.
    pub genotype_concordance: Measure<f64>,
    pub bland_altman: Measure<BlandAltman>,
}

/// Allele fraction in `a` minus that in `b`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct BlandAltman {
    pub bias: f64,
    /// The bias ± 1.96 SD.
    pub limits: [f64; 2],
}

/// The points of a Bland-Altman plot, counted on a square grid.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Density {
    pub a: String,
    pub b: String,
    /// The cells that are not empty.
    pub cells: Vec<Cell>,
}

impl Density {
    /// The width and height of a cell.
    pub const STEP: f64 = 0.025;
    /// Pairs that get a plot: every pair of up to five replicates.
    pub const PAIRS: usize = 10;
}

/// A cell of the grid, by its centre.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// From 0 to 1.
    pub mean: f64,
    /// From −1 to 1.
    pub difference: f64,
    pub count: u64,
}

/// A figure, or the reason that there is none.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure<T> {
    Value(T),
    Undefined(Undefined),
}

impl<T> Measure<T> {
    pub fn value(self) -> Option<T> {
        match self {
            Self::Value(value) => Some(value),
            Self::Undefined(_) => None,
        }
    }

    pub fn reason(self) -> Option<Undefined> {
        match self {
            Self::Value(_) => None,
            Self::Undefined(reason) => Some(reason),
        }
    }

    pub(crate) fn or(value: Option<T>, reason: Undefined) -> Self {
        value.map_or(Self::Undefined(reason), Self::Value)
    }
}

/// Why a figure is undefined. It displays as a clause: "undefined, since …".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Undefined {
    NoAlleles,
    NoSharedAlleles,
    NoGenotypes,
    NoDepths,
    TooFewVariants,
    NoHeterozygous,
    NoVariation,
}

impl fmt::Display for Undefined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoAlleles => "neither replicate has such an allele",
            Self::NoSharedAlleles => "the replicates share no such allele",
            Self::NoGenotypes => "a replicate has no genotypes",
            Self::NoDepths => "a replicate has no allele depths",
            Self::TooFewVariants => "too few alleles are in every replicate at a depth of 10 or more",
            Self::NoHeterozygous => "no allele is heterozygous in every replicate at a depth of 10 or more",
            Self::NoVariation => "the allele fractions do not vary",
        })
    }
}
