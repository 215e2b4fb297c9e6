//! Whether two files were called from the same reads.
//!
//! Independent reads sample a heterozygous site afresh, so its two allele fractions differ by a known amount
//! at any depth. The same reads give equal depths or, through two callers, nearly equal fractions.

use std::ops::AddAssign;

use crate::allele::{Allele, MIN_DEPTH};

/// With fewer reads of either allele in the two files together, chance has too little room to differ.
const MIN_READS: f64 = 6.0;
/// The mean and SD of a squared standard normal that is capped at 1, which keeps odd sites from deciding.
const INDEPENDENT_SCATTER: f64 = 0.516;
const SCATTER_SD: f64 = 0.4;
const SHARED_SCATTER: f64 = 0.35;
const SHARED_STANDARD_ERRORS: f64 = 4.0;
const ENOUGH_SCATTER: f64 = 0.3;
const ENOUGH_SITES: u64 = 5;
/// No depth, even one capped at 10, makes equal depths likelier than this in independent reads.
const EQUAL_BY_CHANCE: f64 = 0.25;
/// Four sites of four reach this.
const EQUAL_STANDARD_ERRORS: f64 = 3.4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    /// One file's calls are all in the other, unchanged.
    Copied,
    Same,
    Independent,
    Unknown,
}

#[derive(Debug, Default, Clone, Copy)]
pub struct Likeness {
    /// Shared alleles at which both files have reads for and against.
    pub sites: u64,
    /// Those of `sites` with equal depths.
    pub equal: u64,
    scatter: f64,
    /// Shared alleles of any kind that differ in genotype or depths.
    pub changed: u64,
}

impl Likeness {
    /// Without a branch, since which sites are heterozygous cannot be predicted.
    #[inline(always)]
    pub fn add(&mut self, a: &Allele, b: &Allele) {
        let is_equal = (a.depth == b.depth) & (a.total == b.total);
        self.changed += u64::from(!is_equal | (a.genotype != b.genotype));

        let [a_depth, a_total, b_depth, b_total] = [a.depth, a.total, b.depth, b.total].map(f64::from);
        let (carrying, total) = (a_depth + b_depth, a_total + b_total);
        let counts = !(a.is_homozygous() | b.is_homozygous())
            & (a.total.min(b.total) >= MIN_DEPTH)
            & (carrying >= MIN_READS)
            & (total - carrying >= MIN_READS);
        // The squared z-score of a 2 × 2 table with fixed margins.
        let cross = a_depth * b_total - b_depth * a_total;
        let square =
            cross * cross * (total - 1.0) / (a_total * b_total * carrying * (total - carrying) + 1.0);
        self.sites += u64::from(counts);
        self.equal += u64::from(counts & is_equal);
        self.scatter += f64::from(u8::from(counts)) * square.min(1.0);
    }

    pub fn reads(&self) -> Reads {
        if self.sites == 0 {
            return Reads::Unknown;
        }
        let sites = self.sites as f64;
        let (equal, scatter) = (self.equal as f64 / sites, self.scatter / sites);
        let equal_error = (EQUAL_BY_CHANCE * (1.0 - EQUAL_BY_CHANCE) / sites).sqrt();
        let too_equal = (EQUAL_BY_CHANCE + EQUAL_STANDARD_ERRORS * equal_error).max(0.5);
        let too_close =
            (INDEPENDENT_SCATTER - SHARED_STANDARD_ERRORS * SCATTER_SD / sites.sqrt()).min(SHARED_SCATTER);
        if equal >= too_equal || scatter < too_close {
            Reads::Same
        } else if self.sites >= ENOUGH_SITES && scatter >= ENOUGH_SCATTER && equal < 0.5 {
            Reads::Independent
        } else {
            Reads::Unknown
        }
    }
}

impl AddAssign for Likeness {
    fn add_assign(&mut self, other: Self) {
        self.sites += other.sites;
        self.equal += other.equal;
        self.scatter += other.scatter;
        self.changed += other.changed;
    }
}
