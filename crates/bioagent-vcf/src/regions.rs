//! The regions of a BED file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::bed::{Span, region};
use crate::error::{Cause, Error, Fault};
use crate::input::{Input, check_expansion};
use crate::limits;

/// Where to compare. An allele is inside if its position, after trimming, is.
#[derive(Debug, Clone)]
pub struct Regions {
    path: PathBuf,
    /// Sorted, and apart from each other.
    spans: BTreeMap<Vec<u8>, Vec<Span>>,
}

impl Regions {
    /// Reads a BED file, plain or compressed. Regions may overlap and come in any order.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut spans = read_spans(path).map_err(|fault| fault.in_file(path))?;
        spans.values_mut().for_each(join_overlaps);
        Ok(Self { path: path.to_owned(), spans })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How many regions there are, once those that overlap or touch are joined.
    pub fn count(&self) -> usize {
        self.spans.values().map(Vec::len).sum()
    }

    /// How many bases they cover.
    pub fn bases(&self) -> u64 {
        self.spans.values().flatten().map(|(start, end)| u64::from(end - start)).sum()
    }

    pub(crate) fn contigs(&self) -> impl Iterator<Item = &Vec<u8>> + Clone {
        self.spans.keys()
    }

    pub(crate) fn on(&self, contig: &[u8]) -> &[Span] {
        self.spans.get(contig).map_or(&[], Vec::as_slice)
    }
}

fn read_spans(path: &Path) -> Result<BTreeMap<Vec<u8>, Vec<Span>>, Fault> {
    let input = Input::open(path)?;
    input.check_bgzf_end()?;
    let mut lines = input.lines()?;
    match lines.peek()? {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err(Cause::Utf16.into()),
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => return Err(Cause::Workbook.into()),
        _ => {}
    }
    let mut spans = BTreeMap::<_, Vec<_>>::new();
    let mut number = 0;
    while let Some(line) = lines.next()? {
        number += 1;
        let region = region(&String::from_utf8_lossy(line), spans.is_empty());
        if let Some((contig, span)) = region.map_err(|cause| cause.at(number))? {
            spans.entry(contig).or_default().push(span);
        }
        check_expansion(input.bytes, lines.bytes)?;
        if lines.bytes > limits::BED_BYTES {
            return Err(Cause::LongBed.into());
        }
        if spans.len() > limits::CONTIGS {
            return Err(Cause::TooManyContigs.at(number));
        }
    }
    if spans.is_empty() { Err(Cause::NoRegions.into()) } else { Ok(spans) }
}

fn join_overlaps(spans: &mut Vec<Span>) {
    spans.sort_unstable();
    spans.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
}
