//! Internal to BioAgent: reproducibility of replicate VCFs. No stable API.
//!
//! [`compare`] streams each file once, on all cores, into a compact spool of sorted alleles, then
//! merges the spools a contig at a time. Files may therefore order their contigs as they like.
//! This crate knows nothing of agents, thresholds or verdicts.

mod allele;
mod bcf;
mod bed;
mod choice;
mod chunk;
mod collect;
mod columns;
mod comparison;
mod convention;
mod cv;
mod depths;
mod error;
mod fields;
mod genotype;
mod giab;
mod header;
mod icc;
mod input;
pub mod limits;
mod merge;
mod record;
mod regions;
mod scan;
mod sniff;
mod source;
mod spool;
mod survey;
mod tally;
mod warning;

use std::path::PathBuf;

pub use bed::ungrouped;
pub use comparison::{
    Agreement, BlandAltman, Cell, Comparison, Density, Measure, Pair, Replicate, Restriction, Undefined,
};
pub use convention::DepthConvention;
pub use error::{Cause, Error};
pub use giab::giab_sample;
pub use regions::Regions;
pub use sniff::{Kind, Sniffed, sniff};
pub use warning::Warning;

use header::Header;
use scan::Scanned;

/// What to read of each file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options<'a> {
    /// Only alleles inside these are compared.
    pub regions: Option<&'a Regions>,
    /// The column to read from a file that has several, in place of the sample's or the tumour's.
    pub column: Option<&'a str>,
}

/// Compares two or more replicates of `sample`, each given as a name and a path.
///
/// This blocks, and uses every core. `progress` is told the bytes read so far and the bytes in all.
/// The result, or the error, does not depend on the timing of threads.
pub fn compare(
    sample: &str,
    replicates: &[(String, PathBuf)],
    Options { regions, column }: Options,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Comparison, Error> {
    if !(2..=limits::REPLICATES).contains(&replicates.len()) {
        return Err(Error::ReplicateCount(replicates.len()));
    }
    let sources = replicates
        .iter()
        .map(|(name, path)| source::Source::open(sample, column, name, path))
        .collect::<Result<Vec<_>, _>>()?;
    let mut files = scan::all(&sources, regions, progress)?;
    check_comparable(&files, regions)?;
    let tally = merge::merge(&mut files).map_err(Error::Spool)?;

    let replicates: Vec<Replicate> = files.iter().map(Scanned::summary).collect();
    let headers: Vec<&Header> = sources.iter().map(|source| &source.header).collect();
    let purity: Vec<_> = files.iter().map(|file| file.calls.purity).collect();
    let [overall, snv, indel] = tally.agreements(&replicates);
    let mut warnings = warning::find(sample, &replicates, &headers, &purity, &tally, &overall);
    warnings.extend(regions.and_then(|regions| regions_without_calls(&files, regions)));
    let regions = regions.map(|regions| Restriction { regions: regions.count(), bases: regions.bases() });
    let densities = tally.densities(&replicates);
    Ok(Comparison { replicates, overall, snv, indel, densities, warnings, regions })
}

/// A contig that a header declares may rightly have no calls.
fn regions_without_calls(files: &[Scanned], regions: &Regions) -> Option<Warning> {
    let is_known = |contig: &Vec<u8>| {
        let name = String::from_utf8_lossy(contig);
        let declares = |file: &Scanned| file.source.header.contig_lengths.contains_key(&*name);
        files.iter().any(|file| file.calls.contigs.contains_key(contig) || declares(file))
    };
    let unknown: Vec<&Vec<u8>> = regions.contigs().filter(|contig| !is_known(contig)).collect();
    (!unknown.is_empty())
        .then(|| Warning::RegionsWithoutCalls { contigs: error::list(unknown.into_iter(), 3) })
}

fn check_comparable(files: &[Scanned], regions: Option<&Regions>) -> Result<(), Error> {
    for (index, later) in files.iter().enumerate() {
        for earlier in files.iter().take(index) {
            let (a, b) = (earlier.source.path.to_owned(), later.source.path.to_owned());
            if earlier.text == later.text {
                return Err(Error::SameFile { a, b });
            }
            if !earlier.calls.contigs.keys().any(|contig| later.calls.contigs.contains_key(contig)) {
                let (a_contigs, b_contigs) = (earlier.contig_list(), later.contig_list());
                return Err(Error::NoCommonContig { a, a_contigs, b, b_contigs });
            }
        }
    }
    match regions {
        Some(regions) if files.iter().all(|file| file.calls.alleles == 0) => {
            Err(Error::file(regions.path(), Cause::RegionsMatchNothing))
        }
        _ => Ok(()),
    }
}
