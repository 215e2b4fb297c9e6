//! From a sample's VCFs to the comparison of its replicates.

use std::path::Path;

use bioagent_vcf::{Comparison, Offered, Regions, Warning, giab_sample};

use super::ReadOptions;
use super::candidate::Candidate;
use super::error::ReadError;
use super::names::{natural_key, stem, unique_names};
use super::owner::{Id, other_in_column};
use super::walk::Found;
use crate::evidence::{Format, Input, Misnamed, Reproducibility};
use crate::text;
use crate::value::SampleId;

#[derive(Default)]
pub(super) struct Replicates {
    /// `None` without two call sets.
    pub figures: Option<Reproducibility>,
    pub inputs: Vec<Input>,
    pub misnamed: Vec<Misnamed>,
}

pub(super) fn read(
    sample: &SampleId,
    vcfs: &[(Candidate, bool)],
    bed: Option<&Path>,
    options: &ReadOptions,
    found: &mut Found,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Replicates, ReadError> {
    let offered = offered(vcfs, found);
    let (mut comparison, mut asides) = (None, vec![None; offered.len()]);
    if offered.len() > 1 {
        let regions = bed.map(Regions::read).transpose()?;
        let wanted = bioagent_vcf::Options { regions: regions.as_ref(), column: options.column.as_deref() };
        let selection = bioagent_vcf::select(sample.as_str(), &offered, wanted, progress)?;
        (comparison, asides) = (selection.comparison, selection.asides);
    }

    let mut read = Replicates::default();
    for (file, aside) in offered.iter().zip(asides) {
        let reason = match aside {
            Some(aside) => aside.to_string(),
            None if comparison.is_some() => continue,
            None => "the only call set, and reproducibility takes two or more".to_owned(),
        };
        found.skip(&file.path, reason);
        if let [column] = bioagent_vcf::sniff(&file.path)?.columns.as_slice() {
            read.misnamed.extend(misnamed(sample, &file.path, column, found));
        }
    }
    if let Some(mut comparison) = comparison {
        warn_of_other_samples(sample, &mut comparison, found);
        read.inputs = vcf_inputs(&comparison).chain(bed.map(bed_input).transpose()?).collect();
        read.figures = Some(comparison.into());
    } else if let Some(bed) = bed {
        found.skip(bed, "regions, which apply only to replicate VCFs");
    }
    Ok(read)
}

/// The files that may be replicates, named and in order. A gVCF is large, and its VCF says the same.
fn offered(vcfs: &[(Candidate, bool)], found: &mut Found) -> Vec<Offered> {
    let mut kept = Vec::new();
    for (file, is_gvcf) in vcfs {
        let is_its_vcf = |(other, is_gvcf): &(Candidate, bool)| {
            !is_gvcf && other.path.parent() == file.path.parent() && stem(&other.path) == stem(&file.path)
        };
        if *is_gvcf && file.below.is_some() && vcfs.iter().any(is_its_vcf) {
            found.skip(&file.path, "a gVCF beside its VCF");
        } else {
            kept.push((file, *is_gvcf));
        }
    }
    let files: Vec<_> = kept.iter().map(|&(file, _)| file).collect();
    let mut named: Vec<_> = unique_names(&files).into_iter().zip(kept).collect();
    named.sort_by_cached_key(|(name, (file, _))| (file.argument, natural_key(name)));
    let offer = |(name, (file, is_gvcf)): (String, (&Candidate, bool))| Offered {
        name,
        path: file.path.clone(),
        is_named: file.below.is_none(),
        is_gvcf,
    };
    named.into_iter().map(offer).collect()
}

fn misnamed(sample: &SampleId, path: &Path, column: &str, found: &Found) -> Option<Misnamed> {
    let names = match giab_sample(column).zip(giab_sample(sample.as_str())) {
        Some((names, expected)) => (names != expected).then(|| names.to_owned()),
        None => other_in_column(&Id::of(sample.as_str()), column, &found.catalog.declared),
    };
    Some(Misnamed { path: path.display().to_string(), column: column.to_owned(), names: names? })
}

/// The comparison knows the Genome in a Bottle samples, but not the batch's.
fn warn_of_other_samples(sample: &SampleId, comparison: &mut Comparison, found: &Found) {
    for file in &comparison.replicates {
        let is_its = |warning: &Warning| matches!(warning, Warning::OtherSample { replicate, .. } if *replicate == file.name);
        if !comparison.warnings.iter().any(is_its)
            && let Some(Misnamed { column, names, .. }) = misnamed(sample, &file.path, &file.column, found)
        {
            let (replicate, expected) = (file.name.clone(), sample.to_string());
            comparison.warnings.push(Warning::OtherSample { replicate, column, names, expected });
        }
    }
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
