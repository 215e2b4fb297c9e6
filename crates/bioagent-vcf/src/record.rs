//! Turns a stretch of whole lines into alleles.

use crate::DepthConvention;
use crate::allele::{Allele, Change, contig_key};
use crate::error::Cause;
use crate::genotype::{Layout, number};
use crate::limits;

/// CHROM to FORMAT.
const COLUMNS_BEFORE_SAMPLES: usize = 9;
/// A file rarely has more FORMATs than this.
const LAYOUTS_KEPT: usize = 16;

/// What some lines hold. Line numbers count from the first of them, as 1.
#[derive(Debug, Default)]
pub struct Batch {
    pub runs: Vec<Run>,
    pub alleles: Vec<Allele>,
    pub lines: u64,
    /// Records that gave depths, for each of `DepthConvention::ALL`.
    pub conventions: [u64; 5],
    /// The first two #CHROM lines.
    pub column_lines: Vec<u64>,
    /// What is wrong with the last line, at which reading stopped.
    pub fault: Option<Cause>,
}

/// Consecutive records of one contig, in order.
#[derive(Debug)]
pub struct Run {
    /// As the file spells it.
    pub contig: Vec<u8>,
    pub first_line: u64,
    pub first_position: u32,
    pub last_position: u32,
    /// Where its alleles start in the batch's.
    pub first_allele: usize,
}

#[derive(Debug, Default)]
pub struct Parser {
    samples: usize,
    column: usize,
    /// The one last used comes first.
    layouts: Vec<Layout>,
    called: Vec<usize>,
    counts: Vec<u32>,
}

/// The columns of a record that decide its alleles.
struct Record<'a> {
    position: u32,
    reference: &'a [u8],
    alts: &'a [u8],
    sample: &'a [u8],
}

impl Parser {
    pub fn new(samples: usize, column: usize) -> Self {
        Self { samples, column, ..Self::default() }
    }

    /// Every line of `text` must have its line end.
    pub fn parse(&mut self, mut text: &[u8]) -> Batch {
        let mut batch = Batch { alleles: Vec::with_capacity(text.len() / 64), ..Batch::default() };
        while let Some(end) = memchr::memchr(b'\n', text) {
            let (line, rest) = text.split_at(end + 1);
            text = rest;
            batch.lines += 1;
            if let Err(cause) = self.line(line.trim_ascii_end(), &mut batch) {
                batch.fault = Some(cause);
                break;
            }
        }
        batch
    }

    fn line(&mut self, line: &[u8], batch: &mut Batch) -> Result<(), Cause> {
        if line.first().is_none_or(|&byte| byte == b'#') {
            if line.starts_with(b"#CHROM") && batch.column_lines.len() < 2 {
                batch.column_lines.push(batch.lines);
            }
            return Ok(());
        }
        let [contig, position, reference, alts, filter, format, sample] =
            self.columns(line).ok_or_else(|| Cause::Columns {
                found: memchr::memchr_iter(b'\t', line).count() + 1,
                expected: COLUMNS_BEFORE_SAMPLES + self.samples,
            })?;
        let position = number(position).ok_or_else(|| Cause::field("POS", position))?;
        batch.advance(contig, position)?;
        let passes = filter == b"." || filter.eq_ignore_ascii_case(b"PASS");
        if !passes || matches!(alts, b"." | b"<NON_REF>" | b"<*>") {
            return Ok(());
        }
        self.choose_layout(format);
        self.alleles(&Record { position, reference, alts, sample }, batch)
    }

    /// CHROM, POS, REF, ALT, FILTER, FORMAT and the sample, if the line has the right number of columns.
    fn columns<'a>(&self, line: &'a [u8]) -> Option<[&'a [u8]; 7]> {
        let mut ends = memchr::memchr_iter(b'\t', line).chain([line.len()]);
        let mut start = 0;
        let mut next = || {
            let end = ends.next()?;
            line.get(std::mem::replace(&mut start, end + 1)..end)
        };
        let [contig, position, _, reference, alts] = [next()?, next()?, next()?, next()?, next()?];
        let [_, filter, _, format] = [next()?, next()?, next()?, next()?];
        for _ in 0..self.column {
            next()?;
        }
        let sample = next()?;
        let whole = self.column + 1 + ends.count() == self.samples;
        whole.then_some([contig, position, reference, alts, filter, format, sample])
    }

    fn choose_layout(&mut self, format: &[u8]) {
        match self.layouts.iter().position(|layout| layout.format == format) {
            Some(index) => self.layouts.swap(0, index),
            None => {
                self.layouts.truncate(LAYOUTS_KEPT);
                self.layouts.insert(0, Layout::new(format));
            }
        }
    }

    fn alleles(&mut self, record: &Record, batch: &mut Batch) -> Result<(), Cause> {
        let Record { position, reference, alts, sample } = *record;
        let Some(layout) = self.layouts.first() else { return Err(Cause::NoGenotype) };
        let alt_count = alts.iter().filter(|&&byte| byte == b',').count() + 1;
        if alt_count > limits::ALLELES_AT_A_SITE {
            return Err(Cause::TooManyAlleles);
        }
        layout.genotype(sample, alt_count, &mut self.called)?;
        if self.called.iter().all(|&allele| allele == 0) {
            return Ok(());
        }
        if !is_sequence(reference) {
            return Err(Cause::field("REF", reference));
        }
        let depths = layout.depths(sample, alt_count, &mut self.counts)?;
        if let Some((_, convention)) = depths {
            batch.count_convention(convention);
        }
        for (index, alt) in alts.split(|&byte| byte == b',').enumerate() {
            let copies = self.called.iter().filter(|&&allele| allele == index + 1).count();
            if copies == 0 || alt.eq_ignore_ascii_case(reference) {
                continue;
            }
            if !is_sequence(alt) {
                if is_symbolic(alt) {
                    continue;
                }
                return Err(Cause::field("ALT", alt));
            }
            let (change, shift) = Change::trimmed(reference, alt);
            let position = u32::try_from(u64::from(position) + shift as u64)
                .map_err(|_| Cause::field("POS", position.to_string().as_bytes()))?;
            let (depth, total) = match (depths, self.counts.get(index)) {
                (Some((total, _)), Some(&depth)) => (depth, total),
                _ => (0, 0),
            };
            let homozygous = copies == self.called.len();
            batch.alleles.push(Allele { position, change, depth, total, copies: copies as u8, homozygous });
        }
        Ok(())
    }
}

impl Batch {
    /// Notes that a record stands here, whether or not it has alleles.
    fn advance(&mut self, contig: &[u8], position: u32) -> Result<(), Cause> {
        match self.runs.last_mut() {
            Some(run) if run.contig == contig => {
                if position < run.last_position {
                    return Err(Cause::Unsorted { position, previous: run.last_position });
                }
                run.last_position = position;
            }
            _ if !(1..=limits::CONTIG_NAME_BYTES).contains(&contig_key(contig).len())
                || !contig.iter().all(u8::is_ascii_graphic) =>
            {
                return Err(Cause::field("CHROM", contig));
            }
            _ => self.runs.push(Run {
                contig: contig.to_vec(),
                first_line: self.lines,
                first_position: position,
                last_position: position,
                first_allele: self.alleles.len(),
            }),
        }
        Ok(())
    }

    fn count_convention(&mut self, convention: DepthConvention) {
        if let Some(count) = self.conventions.get_mut(convention as usize) {
            *count += 1;
        }
    }
}

fn is_sequence(bases: &[u8]) -> bool {
    !bases.is_empty() && bases.iter().all(u8::is_ascii_alphabetic)
}

/// `<DEL>` and its like, the `*` of an overlapping deletion, or a breakend.
fn is_symbolic(alt: &[u8]) -> bool {
    alt.iter().any(|byte| b"<*[].".contains(byte))
}
