//! Turns a stretch of whole lines into alleles.

use crate::DepthConvention;
use crate::allele::{Allele, Change, contig_key};
use crate::columns::Columns;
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

/// The columns that decide a record's alleles.
struct Record<'a> {
    contig: &'a [u8],
    position: &'a [u8],
    reference: &'a [u8],
    alts: &'a [u8],
    filter: &'a [u8],
    format: &'a [u8],
    sample: &'a [u8],
    /// The sample's column and all the text after it.
    from_sample: &'a [u8],
}

impl Parser {
    pub fn new(samples: usize, column: usize) -> Self {
        Self { samples, column, ..Self::default() }
    }

    /// Every line of `text` must have its line end.
    pub fn parse(&mut self, mut text: &[u8]) -> Batch {
        let mut batch = Batch { alleles: Vec::with_capacity(text.len() / 128), ..Batch::default() };
        while !text.is_empty() {
            batch.lines += 1;
            match self.line(text, &mut batch) {
                Ok(rest) => text = rest,
                Err(cause) => return Batch { fault: Some(cause), ..batch },
            }
        }
        batch
    }

    /// Reads the line that `text` starts with, and gives the text after it.
    fn line<'a>(&mut self, text: &'a [u8], batch: &mut Batch) -> Result<&'a [u8], Cause> {
        let mut columns = Columns::new(text);
        let Some(record) = self.record(&mut columns) else { return self.other_line(text, batch) };
        let position = number(record.position).ok_or_else(|| Cause::field("POS", record.position))?;
        batch.advance(record.contig, position)?;
        let passes =
            record.filter == b"PASS" || record.filter == b"." || record.filter.eq_ignore_ascii_case(b"PASS");
        if passes && !matches!(record.alts, b"." | b"<NON_REF>" | b"<*>") {
            self.choose_layout(record.format);
            match self.usual_allele(&record, position) {
                Some(allele) => {
                    batch.alleles.push(allele);
                    batch.count_convention(DepthConvention::Ad);
                }
                None => self.alleles([record.reference, record.alts, record.sample], position, batch)?,
            }
        }
        Ok(columns.rest())
    }

    /// `None` unless the line is a record with as many columns as the header.
    fn record<'a>(&self, columns: &mut Columns<'a>) -> Option<Record<'a>> {
        let contig = columns.inner().filter(|contig| !contig.starts_with(b"#"))?;
        let (position, _id) = (columns.inner().filter(|position| !position.is_empty())?, columns.inner()?);
        let (reference, alts) = (columns.inner()?, columns.inner()?);
        let (_quality, filter) = (columns.inner()?, columns.inner()?);
        let (_info, format) = (columns.inner()?, columns.inner()?);
        let mut chosen = None;
        for index in 0..self.samples {
            let from_sample = columns.rest();
            let sample = if index + 1 < self.samples { columns.inner()? } else { columns.last()? };
            if index == self.column {
                chosen = Some((sample, from_sample));
            }
        }
        let (sample, from_sample) = chosen?;
        Some(Record { contig, position, reference, alts, filter, format, sample, from_sample })
    }

    /// Skips a header line or a blank one, and says what is wrong with any other.
    #[cold]
    fn other_line<'a>(&self, text: &'a [u8], batch: &mut Batch) -> Result<&'a [u8], Cause> {
        let (line, rest) = text.split_at(memchr::memchr(b'\n', text).map_or(text.len(), |end| end + 1));
        let line = line.trim_ascii();
        if line.starts_with(b"#CHROM") && batch.column_lines.len() < 2 {
            batch.column_lines.push(batch.lines);
        }
        let (found, expected) =
            (memchr::memchr_iter(b'\t', line).count() + 1, COLUMNS_BEFORE_SAMPLES + self.samples);
        match line {
            [] | [b'#', ..] => Ok(rest),
            _ if found == expected => Err(Cause::field("CHROM or POS", line)),
            _ => Err(Cause::Columns { found, expected }),
        }
    }

    fn choose_layout(&mut self, format: &[u8]) {
        match self.layouts.iter().position(|layout| same(&layout.format, format)) {
            Some(0) => {}
            Some(index) => self.layouts.swap(0, index),
            None => {
                self.layouts.truncate(LAYOUTS_KEPT);
                self.layouts.insert(0, Layout::new(format));
            }
        }
    }

    /// A short cut for nearly every record: one ALT, carried by a diploid sample that has AD.
    fn usual_allele(&self, record: &Record, position: u32) -> Option<Allele> {
        let (copies, depth, total) =
            self.layouts.first()?.usual_call(record.sample.len(), record.from_sample)?;
        let (change, shift) = match (record.reference, record.alts) {
            (&[reference], &[alt]) => (Change::snv(reference, alt)?, 0),
            (reference, alt)
                if reference.len() != alt.len() && is_sequence(reference) && is_sequence(alt) =>
            {
                Change::trimmed(reference, alt)
            }
            _ => return None,
        };
        let position = position.checked_add(shift.try_into().ok()?)?;
        Some(Allele { position, change, depth, total, copies, homozygous: copies == 2 })
    }

    #[inline(never)]
    fn alleles(
        &mut self,
        [reference, alts, sample]: [&[u8]; 3],
        position: u32,
        batch: &mut Batch,
    ) -> Result<(), Cause> {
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
            Some(run) if same(&run.contig, contig) => {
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

/// Equality for the few bytes of a contig or FORMAT, where a call to `memcmp` would cost more.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && match a.len() {
            4..=8 => a.first_chunk::<4>() == b.first_chunk() && a.last_chunk::<4>() == b.last_chunk(),
            9..=16 => a.first_chunk::<8>() == b.first_chunk() && a.last_chunk::<8>() == b.last_chunk(),
            _ => a == b,
        }
}

fn is_sequence(bases: &[u8]) -> bool {
    !bases.is_empty() && bases.iter().all(u8::is_ascii_alphabetic)
}

/// `<DEL>` and its like, the `*` of an overlapping deletion, or a breakend.
fn is_symbolic(alt: &[u8]) -> bool {
    alt.iter().any(|byte| b"<*[].".contains(byte))
}
