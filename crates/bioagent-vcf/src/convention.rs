//! The ways in which callers write depths.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The fields that give an allele's depth and the site's total. They are FORMAT's unless said otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DepthConvention {
    /// Ion Torrent, after it has weighed the flow signal.
    FroFao,
    /// VarScan.
    RdAd,
    /// GATK, DeepVariant, DRAGEN, Octopus and most others.
    Ad,
    /// VCF 4.5's local alleles.
    LaaLad,
    /// FreeBayes.
    RoAo,
    /// FreeBayes, without RO.
    AoDp,
    /// An AD without REF's depth.
    AdDp,
    /// Older bcftools.
    DvDp,
    /// Strelka's somatic SNVs and indels.
    Tiers,
    /// AF or VAF.
    AfDp,
    /// LoFreq.
    InfoAfDp,
    /// bcftools, when it is not asked for AD.
    InfoDp4,
}

impl DepthConvention {
    /// The first that a record has is used.
    pub(crate) const ALL: [Self; 12] = [
        Self::FroFao,
        Self::RdAd,
        Self::Ad,
        Self::LaaLad,
        Self::RoAo,
        Self::AoDp,
        Self::AdDp,
        Self::DvDp,
        Self::Tiers,
        Self::AfDp,
        Self::InfoAfDp,
        Self::InfoDp4,
    ];
}

impl fmt::Display for DepthConvention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FroFao => "FRO and FAO",
            Self::RdAd => "RD and AD",
            Self::Ad => "AD",
            Self::LaaLad => "LAA and LAD",
            Self::RoAo => "RO and AO",
            Self::AoDp => "AO and DP",
            Self::AdDp => "AD and DP",
            Self::DvDp => "DV and DP",
            Self::Tiers => "Strelka's tier 1 counts",
            Self::AfDp => "AF and DP",
            Self::InfoAfDp => "INFO's AF and DP",
            Self::InfoDp4 => "INFO's DP4",
        })
    }
}

/// How many records used each convention.
#[derive(Debug, Default, Clone, Copy)]
pub struct Usage([u64; DepthConvention::ALL.len()]);

impl Usage {
    pub fn count(&mut self, convention: DepthConvention) {
        if let Some(count) = self.0.get_mut(convention as usize) {
            *count += 1;
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(total, count)| *total += count);
    }

    pub fn commonest(&self) -> Option<DepthConvention> {
        let count = |&convention: &DepthConvention| self.0.get(convention as usize).copied();
        DepthConvention::ALL.into_iter().filter(|used| count(used) > Some(0)).max_by_key(count)
    }
}
