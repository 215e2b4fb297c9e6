//! From a sample's VCFs to the comparison of its replicates.

use std::path::{Path, PathBuf};

use bioagent_vcf::{Comparison, Regions};

use super::ReadOptions;
use super::candidate::Candidate;
use super::error::ReadError;
use super::names::{natural_key, stem, unique_names};
use super::walk::Found;
use crate::evidence::{Format, Input, Reproducibility};
use crate::text;
use crate::value::SampleId;

/// The figures and the files behind them; `None` without two replicates.
pub(super) fn read(
    sample: &SampleId,
    vcfs: &[(Candidate, bool)],
    bed: Option<&Path>,
    options: &ReadOptions,
    found: &mut Found,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Option<(Reproducibility, Vec<Input>)>, ReadError> {
    let replicates = replicates(vcfs, found);
    if replicates.is_empty() {
        if let Some(bed) = bed {
            found.skip(bed, "regions, which apply only to replicate VCFs");
        }
        return Ok(None);
    }
    let regions = bed.map(Regions::read).transpose()?;
    let wanted = bioagent_vcf::Options { regions: regions.as_ref(), column: options.column.as_deref() };
    let comparison = bioagent_vcf::compare(sample.as_str(), &replicates, wanted, progress)?;
    let inputs = vcf_inputs(&comparison).chain(bed.map(bed_input).transpose()?).collect();
    Ok(Some((Reproducibility::from(comparison), inputs)))
}

/// The named replicates in order: two or more, or none.
fn replicates(vcfs: &[(Candidate, bool)], found: &mut Found) -> Vec<(String, PathBuf)> {
    let mut kept = Vec::new();
    for (file, is_gvcf) in vcfs {
        let is_its_vcf = |(other, is_gvcf): &(Candidate, bool)| {
            !is_gvcf && other.path.parent() == file.path.parent() && stem(&other.path) == stem(&file.path)
        };
        if *is_gvcf && file.below.is_some() && vcfs.iter().any(is_its_vcf) {
            found.skip(&file.path, "a gVCF beside its VCF");
        } else {
            kept.push(file);
        }
    }
    if let [only] = kept.as_slice() {
        found.skip(&only.path, "the only VCF, and reproducibility takes two or more");
        return Vec::new();
    }
    let mut named: Vec<(String, &Candidate)> = unique_names(&kept).into_iter().zip(kept).collect();
    named.sort_by_cached_key(|(name, file)| (file.argument, natural_key(name)));
    named.into_iter().map(|(name, file)| (name, file.path.clone())).collect()
}

fn vcf_inputs(comparison: &Comparison) -> impl Iterator<Item = Input> {
    comparison.replicates.iter().map(|replicate| Input {
        path: replicate.path.display().to_string(),
        format: Format::Vcf,
        sha256: replicate.sha256.clone(),
        run: Some(replicate.name.clone()),
    })
}

fn bed_input(path: &Path) -> Result<Input, ReadError> {
    let bytes = text::read_limited(path, bioagent_vcf::limits::BED_BYTES)
        .map_err(|error| ReadError::io(path, &error))?;
    Ok(Input {
        path: path.display().to_string(),
        format: Format::Bed,
        sha256: text::sha256(&bytes),
        run: None,
    })
}
