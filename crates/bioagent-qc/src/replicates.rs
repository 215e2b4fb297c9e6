//! Reproducibility, in one form for replicate VCFs and for the pipeline API.

use serde::{Deserialize, Serialize};

use crate::findings::Sighting;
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
        }
    }
}

impl Reproducibility {
    pub(crate) fn sightings(&self) -> Vec<Sighting> {
        Vec::new()
    }
}
