//! Whether one file's reads are of one person.
//!
//! A light mixture puts other reads at homozygous SNVs, but only at those where the other person differs,
//! and it unsettles the heterozygous ones. A heavy one turns homozygous SNVs into lopsided heterozygous ones.
//!
//! Other reads are unlike sequencing error given the first of these signs with any other, or the second with
//! the third:
//!
//! 1. They gather at some sites: their variance exceeds sampling's by a quarter of the squared mean, and by
//!    three standard errors.
//! 2. They exceed the cleanest replicate's by one percentage point and three standard errors.
//! 3. Heterozygous fractions average under 0.47, by two standard errors. Reference bias gives about 0.49.
//! 4. Heterozygous fractions scatter more than sampling explains, by two standard errors.
//!
//! In a real trio, 1.1 % to 1.3 % of heterozygous SNVs are lopsided.

use crate::allele::{Allele, Class};
use crate::moments::Moments;

/// Fewer SNVs than this say nothing of a swap or contamination.
pub const MIN_SNVS: u64 = 20;
/// So that one mismapped site cannot decide.
const MOST_AT_A_SITE: f64 = 0.2;
const CLEAN_OTHER_READS: f64 = 0.005;
const RAISED_OTHER_READS: f64 = 0.012;
const ABOVE_CLEANEST: f64 = 0.01;
const STANDARD_ERRORS: f64 = 3.0;
/// The variance between sites, over the squared mean. A mixture gives about 1, and even error 0.
const PATCHY: f64 = 0.25;
const LOPSIDED_FRACTION: f64 = 0.65;
const LOPSIDED_Z: f64 = 2.5;
const CLEAN_LOPSIDED: f64 = 0.02;
const RAISED_LOPSIDED: f64 = 0.05;
/// Reference bias alone leaves the mean fraction of heterozygous SNVs above this.
const LOWEST_BALANCE: f64 = 0.47;
/// One person has up to about 2.2 heterozygous SNVs for each homozygous one.
const MOST_HETEROZYGOUS: u64 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mixture {
    Absent,
    /// Shown by other reads at homozygous SNVs.
    Light,
    /// Shown by lopsided heterozygous SNVs.
    Heavy,
    /// Other reads that sequencing error could explain.
    LightOrError,
    /// Lopsided SNVs that copy-number changes could explain.
    HeavyOrCopyNumber,
    TooFewSnvs,
}

/// Sums over a file's SNVs of enough depth.
#[derive(Debug, Default, Clone, Copy)]
pub struct Purity {
    /// The share of reads that show another allele, at homozygous SNVs.
    other_reads: Moments,
    inverse_depths: f64,
    /// The allele fraction of heterozygous SNVs.
    balance: Moments,
    /// Their squared z-scores about one half, each capped at 9.
    imbalance: f64,
    pub lopsided: u64,
}

impl Purity {
    #[inline(always)]
    pub fn add(&mut self, allele: &Allele) {
        let Some(fraction) = allele.fraction().filter(|_| allele.change.class() == Class::Snv) else {
            return;
        };
        let total = f64::from(allele.total);
        if allele.is_homozygous() {
            self.other_reads.add((1.0 - fraction).min(MOST_AT_A_SITE));
            self.inverse_depths += 1.0 / total;
        } else {
            let square = (2.0 * fraction - 1.0).powi(2) * total;
            self.balance.add(fraction);
            self.imbalance += square.min(9.0);
            self.lopsided += u64::from((fraction > LOPSIDED_FRACTION) & (square > LOPSIDED_Z * LOPSIDED_Z));
        }
    }

    pub fn homozygous(&self) -> u64 {
        self.other_reads.count
    }

    pub fn heterozygous(&self) -> u64 {
        self.balance.count
    }

    /// The mean share of other reads, where there are enough homozygous SNVs.
    pub fn other_reads(&self) -> Option<f64> {
        self.estimate().map(|(mean, _)| mean)
    }

    /// `cleanest` is the replicate with the fewest other reads. Long reads have errors as patchy as a mixture.
    pub fn mixture(&self, cleanest: &Self, has_long_reads: bool) -> Mixture {
        let Some((mean, error)) = self.estimate() else {
            // A caller that never writes a homozygous genotype does not claim that 0/1 means a half.
            let is_suspect = self.homozygous() > 0 && self.is_lopsided();
            return if is_suspect { Mixture::HeavyOrCopyNumber } else { Mixture::TooFewSnvs };
        };
        let is_raised = mean >= RAISED_OTHER_READS;
        let is_certain = is_raised && mean - CLEAN_OTHER_READS >= STANDARD_ERRORS * error;
        let is_above_cleanest = cleanest.estimate().is_some_and(|(least, its_error)| {
            mean - least >= ABOVE_CLEANEST.max(STANDARD_ERRORS * error.hypot(its_error))
        });
        let is_not_error = self.is_patchy() && (is_above_cleanest || self.is_scattered())
            || self.is_shifted() && (is_above_cleanest || self.is_patchy());
        if is_certain && !has_long_reads && is_not_error {
            Mixture::Light
        } else if self.is_lopsided() {
            let lacks_homozygous = self.heterozygous() > MOST_HETEROZYGOUS * self.homozygous();
            if lacks_homozygous { Mixture::Heavy } else { Mixture::HeavyOrCopyNumber }
        } else if is_raised {
            Mixture::LightOrError
        } else {
            Mixture::Absent
        }
    }

    /// The mean share of other reads, and its standard error.
    fn estimate(&self) -> Option<(f64, f64)> {
        let (mean, variance) = self.other_reads.spread().filter(|_| self.homozygous() >= MIN_SNVS)?;
        Some((mean, (variance / self.homozygous() as f64).sqrt()))
    }

    /// Whether the other reads gather at some sites, more than an even error rate would have them.
    fn is_patchy(&self) -> bool {
        let sites = self.homozygous() as f64;
        self.other_reads.spread().is_some_and(|(mean, variance)| {
            let inverse_depth = self.inverse_depths / sites;
            let even = mean * (1.0 - mean) * inverse_depth;
            let error = even * ((2.0 + inverse_depth / mean) / sites).sqrt();
            variance - even >= (PATCHY * mean * mean).max(STANDARD_ERRORS * error)
        })
    }

    /// Whether heterozygous SNVs stray from one half by more than sampling has them.
    fn is_scattered(&self) -> bool {
        let sites = self.heterozygous() as f64;
        self.imbalance / sites >= 1.03 + 2.0 * (2.0 / sites).sqrt()
    }

    /// Whether they lean to REF, which the other person mostly has.
    fn is_shifted(&self) -> bool {
        let sites = self.heterozygous() as f64;
        self.balance
            .spread()
            .is_some_and(|(mean, variance)| mean + 2.0 * (variance / sites).sqrt() < LOWEST_BALANCE)
    }

    /// Only high fractions count, since artefacts give low ones in clean samples too.
    fn is_lopsided(&self) -> bool {
        let sites = self.heterozygous() as f64;
        let chance = CLEAN_LOPSIDED * sites + STANDARD_ERRORS * (CLEAN_LOPSIDED * sites).sqrt();
        self.heterozygous() >= MIN_SNVS && self.lopsided as f64 > chance.max(RAISED_LOPSIDED * sites)
    }
}
