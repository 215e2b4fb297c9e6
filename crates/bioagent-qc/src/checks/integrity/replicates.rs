//! What the comparison of replicate VCFs says of their soundness.

use bioagent_vcf::Warning;

use super::{Integrity, IntegrityCheck};
use crate::checks::status::Verdict;
use crate::evidence::Reproducibility;

pub(crate) fn of_replicates(figures: &Reproducibility) -> Vec<Integrity> {
    let doubt = |warning: &Warning| {
        let (check, status) = match warning {
            Warning::SampleSwap { .. } | Warning::OtherSample { .. } => {
                (IntegrityCheck::Identity, Verdict::Fail)
            }
            Warning::Contamination { .. } | Warning::ContaminationRemoved { .. } => {
                (IntegrityCheck::Contamination, Verdict::Fail)
            }
            Warning::GenomeBuild { .. } | Warning::AlmostNothingShared { .. } => {
                (IntegrityCheck::Build, Verdict::Fail)
            }
            Warning::SameCalls { .. } => (IntegrityCheck::Independence, Verdict::Incomplete),
            _ => return None,
        };
        Some(Integrity::new(check, status, warning.to_string()))
    };
    figures.comparison.iter().flat_map(|comparison| &comparison.warnings).filter_map(doubt).collect()
}
