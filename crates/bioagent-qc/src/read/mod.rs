//! Files and folders into [`Evidence`].

mod classify;
mod error;
mod names;
mod runs;
mod walk;

use std::path::{Path, PathBuf};

use bioagent_vcf::{Comparison, Regions};

use self::classify::{Class, classify};
pub use self::error::ReadError;
use self::names::{natural_key, stem, unique_names};
use self::walk::{Candidate, Found, Walk};
use crate::criteria::Task;
use crate::evidence::{Evidence, Format, Input, Origin, Source};
use crate::replicates::Reproducibility;
use crate::text;
use crate::value::SampleId;

#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// Files that the task does not need are skipped unread.
    pub task: Task,
    /// A BED file that restricts the comparison of replicate VCFs.
    pub regions: Option<PathBuf>,
    /// Which column of a joint VCF to read, in place of the sample's own.
    pub column: Option<String>,
    /// For a server: nothing outside this folder is read, through `..` or through a link, and
    /// relative paths start here.
    pub root: Option<PathBuf>,
    pub limits: ReadLimits,
}

#[derive(Debug, Clone, Copy)]
pub struct ReadLimits {
    /// Of one benchmark file. VCFs are streamed, under limits of their own.
    pub file_bytes: u64,
    /// Folders within folders.
    pub depth: usize,
    /// Files and folders that are looked at.
    pub entries: usize,
    /// Files that belong to the sample.
    pub files: usize,
}

impl Default for ReadLimits {
    fn default() -> Self {
        Self { file_bytes: 64 << 20, depth: 32, entries: 500_000, files: 10_000 }
    }
}

/// Reads all of the sample's results, or none: one damaged file is an error.
///
/// This blocks. `progress` is told the bytes of replicate VCFs read so far and in all.
pub fn read_results(
    sample: &SampleId,
    paths: &[PathBuf],
    options: &ReadOptions,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Evidence, ReadError> {
    let mut walk = Walk::new(sample, options)?;
    let bed = options.regions.as_deref().map(|bed| walk.locate(bed)).transpose()?.map(|(path, _)| path);
    for (argument, path) in paths.iter().enumerate() {
        walk.add(argument, path)?;
    }
    let mut found = walk.found;

    let (mut benchmarks, mut vcfs) = (Vec::new(), Vec::new());
    for candidate in std::mem::take(&mut found.candidates) {
        match classify(&candidate, options.task)? {
            Class::Benchmark => benchmarks.push(candidate),
            Class::Vcf { is_gvcf } => vcfs.push((candidate, is_gvcf)),
            Class::Skip(reason) => found.skip(&candidate.path, reason),
        }
    }
    let (runs, order, mut inputs) = runs::read_runs(benchmarks, options.limits.file_bytes)?;

    let replicates = replicates(&vcfs, &mut found);
    let reproducibility = if replicates.is_empty() {
        if let Some(bed) = &bed {
            found.skip(bed, "regions, which apply only to replicate VCFs");
        }
        if options.task.covers_reproducibility() { Source::NoData } else { Source::NotAsked }
    } else {
        let regions = bed.as_deref().map(Regions::read).transpose()?;
        let wanted = bioagent_vcf::Options { regions: regions.as_ref(), column: options.column.as_deref() };
        let comparison = bioagent_vcf::compare(sample.as_str(), &replicates, wanted, progress)?;
        inputs.extend(vcf_inputs(&comparison));
        inputs.extend(bed.as_deref().map(bed_input).transpose()?);
        Source::Available(Reproducibility::from(comparison))
    };

    let Found { skipped, others, .. } = found;
    if runs.is_empty() && replicates.is_empty() {
        return Err(ReadError::NothingForSample { sample: sample.clone(), skipped, others });
    }
    Ok(Evidence {
        sample: sample.clone(),
        origin: Origin::Files,
        runs,
        order,
        reproducibility,
        summary: Source::NotAsked,
        alerts: Source::NotAsked,
        inputs,
        skipped,
    })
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
