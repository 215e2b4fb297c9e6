//! The regions of a BED file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::allele::contig_key;
use crate::error::{Cause, Error, Fault, excerpt};
use crate::input::{Input, check_expansion};
use crate::limits;

/// A start, counted from 0, and an end that is not included.
pub(crate) type Span = (u32, u32);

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
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = lines.peek()? {
        return Err(Cause::Utf16.into());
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

fn region(line: &str, may_be_heading: bool) -> Result<Option<(Vec<u8>, Span)>, Cause> {
    // A line has one separator, so "1,000" or "1 000" between tabs is never taken for two columns.
    let fields_between = |separator| {
        line.split(separator).map(|field| field.trim().trim_matches('"')).filter(|field| !field.is_empty())
    };
    let first_separator = line.chars().find(|c| ['\t', ' ', ',', ';'].contains(c));
    let is_tabbed = fields_between('\t').nth(2).is_some();
    let mut fields = fields_between(first_separator.filter(|_| !is_tabbed).unwrap_or('\t'));
    let Some(contig) = fields.next() else { return Ok(None) };
    if contig.starts_with('#') || matches!(contig.split(' ').next(), Some("track" | "browser")) {
        return Ok(None);
    }
    if contig.starts_with('@') {
        // A Picard interval list has the same columns, but its starts count from 1.
        return Err(Cause::NotBed(excerpt(line.as_bytes())));
    }
    let (start, end) = (fields.next(), fields.next());
    if let (Some(start), Some(end)) = (start.and_then(coordinate), end.and_then(coordinate)) {
        if end <= start {
            return Err(Cause::EmptyRegion { start, end });
        }
        return Ok(Some((contig_key(contig.as_bytes()).to_vec(), (start, end))));
    }
    let is_number = |field: &str| field.starts_with(|c: char| c.is_ascii_digit() || c == '-');
    let is_locus = contig.split_once(':').is_some_and(|(_, position)| is_number(position));
    if may_be_heading && !is_locus && !start.is_some_and(is_number) && !end.is_some_and(is_number) {
        return Ok(None);
    }
    Err(Cause::NotBed(excerpt(line.as_bytes())))
}

/// Also as pandas (`100000.0`) and R (`1e+05`) write one. A spreadsheet's `1.23E+08` has lost digits.
fn coordinate(text: &str) -> Option<u32> {
    if text.contains("e+") {
        let value: f64 = text.parse().ok()?;
        return Some(value as u32).filter(|&whole| f64::from(whole) == value);
    }
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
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
