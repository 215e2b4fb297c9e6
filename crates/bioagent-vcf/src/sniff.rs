//! Recognises a file by its first lines and its last bytes.

use std::path::Path;

use crate::error::{Cause, Error, Fault};
use crate::header::Header;
use crate::input::{Compression, Input};
use crate::survey::Survey;

/// What a file is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Small variants, perhaps with some structural ones among them.
    Vcf,
    Gvcf,
    /// Copy-number, structural, repeat or ploidy calls, and no small variant.
    Structural,
    /// Sites with neither a sample column nor read fractions, such as a database's.
    SitesOnly,
    /// Genome in a Bottle's or Platinum Genomes' consensus calls.
    TruthSet,
    /// Calls that hap.py, vcfeval, Truvari or Aardvark has marked as true or false.
    Benchmarked,
    /// A tabix, CSI or Tribble index.
    Index,
    /// Anything else, an empty file included.
    Other,
}

/// What a look at a file shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sniffed {
    pub kind: Kind,
    /// The names of a VCF's sample columns.
    pub columns: Vec<String>,
}

/// Says what a file is, from its content, whether plain, gzip or BGZF. BCF counts as VCF.
///
/// A VCF whose header or end is damaged is an error. Damage further in, or at the end of
/// a gzip file that is not BGZF, is found by [`compare`](crate::compare).
pub fn sniff(path: &Path) -> Result<Sniffed, Error> {
    look(path).map_err(|fault| fault.in_file(path))
}

fn look(path: &Path) -> Result<Sniffed, Fault> {
    let no_vcf = |kind| Ok(Sniffed { kind, columns: Vec::new() });
    let input = Input::open(path)?;
    let mut lines = input.lines()?;
    let start = lines.peek()?;
    if [b"TBI\x01", b"CSI\x01", b"TIDX"].iter().any(|magic| start.starts_with(*magic)) {
        return no_vcf(Kind::Index);
    }
    let header = match Header::read(&mut lines) {
        Err(Fault::Content { cause: Cause::NotVcf | Cause::Empty, .. }) => return no_vcf(Kind::Other),
        header => header?,
    };
    if header.is_benchmarked() {
        return Ok(Sniffed { kind: Kind::Benchmarked, columns: header.samples });
    }
    let survey = Survey::read(&mut lines)?;
    input.check_bgzf_end()?;
    if input.compression == Compression::None && !input.is_bcf && !input.ends_with(b"\n")? {
        return Err(Cause::CutOffLine.into());
    }
    Ok(Sniffed { kind: kind(&header, &survey), columns: header.samples })
}

fn kind(header: &Header, survey: &Survey) -> Kind {
    if survey.is_structural(header) {
        Kind::Structural
    } else if survey.is_truth_set() {
        Kind::TruthSet
    } else if survey.is_sites_only(header) {
        Kind::SitesOnly
    } else if survey.is_gvcf() {
        Kind::Gvcf
    } else {
        Kind::Vcf
    }
}
