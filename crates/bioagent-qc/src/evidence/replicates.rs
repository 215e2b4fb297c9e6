//! Reproducibility, in one form for replicate VCFs and for the pipeline API.

use bioagent_vcf::{Comparison, Measure, Undefined};
use serde::{Deserialize, Serialize};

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

impl Reproducibility {
    /// Whether a replicate of the pair was called without genotypes, as by some somatic callers.
    pub(crate) fn lacks_genotypes(&self, pair: &Pair) -> bool {
        let mut pairs = self.comparison.iter().flat_map(|comparison| &comparison.overall.pairs);
        pair.genotype_concordance.is_none()
            && pairs.any(|own| {
                (&own.a, &own.b) == (&pair.a, &pair.b)
                    && own.genotype_concordance.reason() == Some(Undefined::NoGenotypes)
            })
    }

    /// The one replicate that is in every pair at odds, where there are two or more such pairs.
    pub(crate) fn odd_one_out<'a>(&self, at_odds: impl Iterator<Item = [&'a String; 2]>) -> Option<&String> {
        let at_odds: Vec<_> = at_odds.collect();
        let mut suspects =
            self.replicates.iter().filter(|name| at_odds.iter().all(|pair| pair.contains(name)));
        suspects.next().filter(|_| suspects.next().is_none())
    }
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

impl Pair {
    /// The alleles in both.
    pub(crate) fn shared(&self) -> u64 {
        self.overlap.map_or(0, |overlap| (overlap.get() * self.alleles as f64).round() as u64)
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
