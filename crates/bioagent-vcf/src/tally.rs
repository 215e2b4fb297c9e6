//! Running sums over the merged alleles, and the statistics that follow from them.

use std::ops::AddAssign;

use crate::allele::{Allele, Class, Genotype};
use crate::cv::{Cvs, quantile};
use crate::icc::Anova;
use crate::likeness::Likeness;
use crate::moments::Moments;
use crate::sampling::Scatter;
use crate::{Agreement, BlandAltman, Cell, Density, Measure, Pair, Replicate, Undefined};

/// Cells of the density grid from 0 to 1.
const STEPS: usize = 40;
const GRID_COLUMNS: usize = STEPS + 1;
const GRID_CELLS: usize = GRID_COLUMNS * (2 * STEPS + 1);
/// Genotypes that differ while the fractions are closer than this differ by the callers' habits.
const CONFLICTING_FRACTIONS: f64 = 0.25;

#[derive(Debug, Default, Clone, Copy)]
pub struct PairSums {
    pub shared: u64,
    pub only_a: u64,
    pub only_b: u64,
    same_genotype: u64,
    /// Shared alleles that lack a genotype in either file.
    ungenotyped: u64,
    /// Shared alleles that are not known to be shallow in either file.
    pub comparable: u64,
    /// Those of them whose genotypes differ, with the reads bearing that out.
    pub conflicts: u64,
    pub likeness: Likeness,
    differences: Moments,
}

impl PairSums {
    #[inline(always)]
    fn add(&mut self, a: &Option<Allele>, b: &Option<Allele>) {
        match (a, b) {
            (Some(a), Some(b)) => {
                let usable = |allele: &Allele| allele.total == 0 || allele.fraction().is_some();
                let comparable = usable(a) && usable(b);
                self.shared += 1;
                self.likeness.add(a, b);
                if a.genotype == Genotype::Unknown || b.genotype == Genotype::Unknown {
                    self.ungenotyped += 1;
                    return;
                }
                self.comparable += u64::from(comparable);
                if a.genotype == b.genotype {
                    self.same_genotype += 1;
                } else if comparable {
                    let fractions = a.fraction().zip(b.fraction());
                    self.conflicts +=
                        u64::from(fractions.is_none_or(|(a, b)| (a - b).abs() >= CONFLICTING_FRACTIONS));
                }
            }
            (Some(_), None) => self.only_a += 1,
            (None, Some(_)) => self.only_b += 1,
            (None, None) => {}
        }
    }

    fn pair(&self, a: &Replicate, b: &Replicate, no_fractions: Undefined) -> Pair {
        let Self { shared, only_a, only_b, same_genotype, ungenotyped, .. } = *self;
        let no_genotypes = if shared > 0 { Undefined::NoGenotypes } else { Undefined::NoSharedAlleles };
        let ratio = |part: u64, whole: u64| (whole > 0).then(|| part as f64 / whole as f64);
        let bland_altman = self.differences.spread().map(|(bias, variance)| {
            let reach = 1.96 * variance.sqrt();
            BlandAltman { bias, limits: [bias - reach, bias + reach] }
        });
        Pair {
            a: a.name.clone(),
            b: b.name.clone(),
            shared,
            only_a,
            only_b,
            same_genotype,
            overlap: Measure::or(ratio(shared, shared + only_a + only_b), Undefined::NoAlleles),
            genotype_concordance: Measure::or(ratio(same_genotype, shared - ungenotyped), no_genotypes),
            bland_altman: Measure::or(bland_altman, no_fractions),
        }
    }
}

impl AddAssign for PairSums {
    fn add_assign(&mut self, other: Self) {
        self.shared += other.shared;
        self.only_a += other.only_a;
        self.only_b += other.only_b;
        self.same_genotype += other.same_genotype;
        self.ungenotyped += other.ungenotyped;
        self.comparable += other.comparable;
        self.conflicts += other.conflicts;
        self.likeness += other.likeness;
        self.differences += other.differences;
    }
}

/// The sums of one class of allele.
#[derive(Default)]
struct Sums {
    pairs: Vec<PairSums>,
    /// Each allele's mean fraction, less the first allele's so that equal means give exactly no variance.
    means: Moments,
    heterozygous: u64,
    homozygous: u64,
    heterozygous_cvs: Cvs,
    other_cvs: Cvs,
}

pub struct Tally {
    snv: Sums,
    indel: Sums,
    substitution: Sums,
    grids: Vec<Vec<u64>>,
    first_mean: Option<f64>,
    fractions: Vec<f64>,
    /// As the ICC weighs it, and relative to each allele's mean as the CV does.
    scatters: [Scatter; 2],
}

/// Each item with each later one.
pub fn pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    items.iter().enumerate().flat_map(|(index, a)| items.iter().skip(index + 1).map(move |b| (a, b)))
}

/// The same order as [`pairs`], as the plain loops that the compiler makes fastest.
#[inline(always)]
fn for_pairs<T, S>(mut items: &[T], states: &mut [S], mut visit: impl FnMut(&mut S, &T, &T)) {
    let mut states = states.iter_mut();
    while let [a, later @ ..] = items {
        for (b, state) in later.iter().zip(&mut states) {
            visit(state, a, b);
        }
        items = later;
    }
}

impl Tally {
    pub fn new(replicates: usize) -> Self {
        let pairs = replicates * replicates.saturating_sub(1) / 2;
        let sums = || Sums { pairs: vec![PairSums::default(); pairs], ..Sums::default() };
        Self {
            snv: sums(),
            indel: sums(),
            substitution: sums(),
            grids: vec![vec![0; GRID_CELLS]; pairs.min(Density::PAIRS)],
            first_mean: None,
            fractions: vec![0.0; replicates],
            scatters: Default::default(),
        }
    }

    /// Counts one allele, as each replicate has it.
    #[inline(always)]
    pub fn add(&mut self, class: Class, site: &[Option<Allele>]) {
        let sums = match class {
            Class::Snv => &mut self.snv,
            Class::Indel => &mut self.indel,
            Class::Substitution => &mut self.substitution,
        };
        for_pairs(site, &mut sums.pairs, PairSums::add);

        let fractions = self.fractions.split_at_mut(site.len()).0;
        let (mut homozygous, mut heterozygous, mut sum, mut inverse_depths) = (0, 0, 0.0, 0.0);
        for (call, slot) in site.iter().zip(&mut *fractions) {
            let Some(allele) = call else { return };
            let Some(fraction) = allele.fraction() else { return };
            *slot = fraction;
            sum += fraction;
            homozygous += usize::from(allele.is_homozygous());
            heterozygous += usize::from(allele.is_heterozygous());
            inverse_depths += 1.0 / f64::from(allele.total);
        }
        let mut squares = 0.0;
        for_pairs(fractions, &mut sums.pairs, |pair, a, b| {
            pair.differences.add(a - b);
            squares += (a - b) * (a - b);
        });
        for_pairs(fractions, &mut self.grids, |grid, a, b| {
            let step = |value: f64| (value * STEPS as f64 + 0.5) as u32 as usize;
            if let Some(count) = grid.get_mut(step(a - b + 1.0) * GRID_COLUMNS + step((a + b) / 2.0)) {
                *count += 1;
            }
        });
        let k = site.len() as f64;
        let mean = sum / k;
        sums.means.add(mean - *self.first_mean.get_or_insert(mean));
        sums.heterozygous += u64::from(heterozygous == site.len());
        sums.homozygous += u64::from(homozygous == site.len());
        // An allele with no read in any replicate has no CV.
        if mean > 0.0 {
            let cvs =
                if heterozygous == site.len() { &mut sums.heterozygous_cvs } else { &mut sums.other_cvs };
            // The sample variance is half the mean squared difference of the pairs.
            let variance = squares / (k * (k - 1.0));
            cvs.add((100.0 * variance.sqrt() / mean) as f32);
            let (binomial, weight) = (mean * (1.0 - mean) * inverse_depths / k, 1.0 / (mean * mean));
            let [absolute, relative] = &mut self.scatters;
            absolute.add(variance, binomial);
            relative.add(variance * weight, binomial * weight);
        }
    }

    /// Whether sampling explains the scatter behind the ICC, and that behind the CV.
    pub fn is_sampling(&self) -> [bool; 2] {
        self.scatters.map(|scatter| scatter.is_sampling(self.fractions.len()))
    }

    /// Over every class of allele.
    pub fn pairs(&self) -> Vec<PairSums> {
        pair_sums(&[&self.snv, &self.indel, &self.substitution])
    }

    pub fn snv_pairs(&self) -> &[PairSums] {
        &self.snv.pairs
    }

    /// Overall, SNVs and indels.
    pub fn agreements(&self, replicates: &[Replicate]) -> [Agreement; 3] {
        [&[&self.snv, &self.indel, &self.substitution][..], &[&self.snv], &[&self.indel]]
            .map(|classes| agreement(classes, replicates))
    }

    pub fn densities(&self, replicates: &[Replicate]) -> Vec<Density> {
        let cell = |(index, &count): (usize, &u64)| {
            let mean = (index % GRID_COLUMNS) as f64 / STEPS as f64;
            let difference = ((index / GRID_COLUMNS) as f64 - STEPS as f64) / STEPS as f64;
            (count > 0).then_some(Cell { mean, difference, count })
        };
        pairs(replicates)
            .zip(&self.grids)
            .map(|((a, b), grid)| Density {
                a: a.name.clone(),
                b: b.name.clone(),
                cells: grid.iter().enumerate().filter_map(cell).collect(),
            })
            .collect()
    }
}

fn pair_sums(classes: &[&Sums]) -> Vec<PairSums> {
    let mut totals = vec![PairSums::default(); classes.first().map_or(0, |class| class.pairs.len())];
    for class in classes {
        totals.iter_mut().zip(&class.pairs).for_each(|(total, pair)| *total += *pair);
    }
    totals
}

fn agreement(classes: &[&Sums], replicates: &[Replicate]) -> Agreement {
    let mut means = Moments::default();
    classes.iter().for_each(|class| means += class.means);
    let pair_sums = pair_sums(classes);
    let heterozygous_cvs: Vec<_> = classes.iter().map(|class| &class.heterozygous_cvs).collect();
    let cvs: Vec<_> = classes.iter().flat_map(|class| [&class.heterozygous_cvs, &class.other_cvs]).collect();

    let lacks_depths =
        replicates.iter().any(|file| file.alleles > 0 && file.alleles_without_depth == file.alleles);
    let too_few = if lacks_depths { Undefined::NoDepths } else { Undefined::TooFewVariants };
    let anova = anova(&means, &pair_sums, replicates.len());
    let no_icc = if anova.is_some() { Undefined::NoVariation } else { too_few };
    let no_heterozygous = if means.count > 0 { Undefined::NoHeterozygous } else { too_few };
    Agreement {
        n_variants: means.count,
        n_heterozygous: classes.iter().map(|class| class.heterozygous).sum(),
        n_homozygous: classes.iter().map(|class| class.homozygous).sum(),
        icc: Measure::or(anova.as_ref().and_then(Anova::icc), no_icc),
        icc_ci: Measure::or(anova.as_ref().and_then(Anova::interval), no_icc),
        median_cv: Measure::or(quantile(&cvs, 0.5), too_few),
        p90_cv: Measure::or(quantile(&cvs, 0.9), too_few),
        heterozygous_median_cv: Measure::or(quantile(&heterozygous_cvs, 0.5), no_heterozygous),
        pairs: pairs(replicates).zip(&pair_sums).map(|((a, b), sums)| sums.pair(a, b, too_few)).collect(),
    }
}

/// The column and error mean squares follow from the pairs' differences, which are summed anyway.
fn anova(means: &Moments, pairs: &[PairSums], replicates: usize) -> Option<Anova> {
    let (n, k) = (means.count as f64, replicates as f64);
    let (mut columns, mut error) = (0.0, 0.0);
    for pair in pairs {
        let (bias, variance) = pair.differences.spread()?;
        columns += n * bias * bias / (k * (k - 1.0));
        error += variance / (k * (k - 1.0));
    }
    Some(Anova { n, k, rows: k * means.spread()?.1, columns, error })
}
