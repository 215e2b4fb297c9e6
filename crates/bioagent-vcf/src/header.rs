//! A VCF's header.

use std::collections::BTreeMap;

use crate::allele::contig_key;
use crate::error::{Cause, Fault};
use crate::input::Lines;
use crate::limits;

const SITE_COLUMNS: [&str; 8] = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"];

#[derive(Debug, Default)]
pub struct Header {
    pub samples: Vec<String>,
    pub contig_lengths: BTreeMap<String, u64>,
    /// The share of reads that GATK was told to discard as contamination, if above 0.
    pub contamination_removed: Option<f64>,
    /// The number of the #CHROM line.
    pub lines: u64,
}

impl Header {
    pub fn read(lines: &mut Lines) -> Result<Self, Fault> {
        check_start(lines.peek()?)?;
        let mut header = Self::default();
        while let Some(line) = lines.next()? {
            let line = String::from_utf8_lossy(line);
            if line.starts_with("#CHROM") {
                let samples = samples(&line);
                header.lines = lines.number;
                header.samples = samples.ok_or(Cause::BadColumnLine.at(lines.number))?;
                return Ok(header);
            } else if let Some(fields) = line.strip_prefix("##contig=<") {
                header.contig_lengths.extend(contig_length(fields));
            } else if line.starts_with("##GATKCommandLine") {
                header.contamination_removed = header.contamination_removed.or(contamination(&line));
            } else if !line.is_empty() && !line.starts_with('#') {
                return Err(Cause::NoColumnLine.at(lines.number));
            }
            if lines.bytes > limits::HEADER_BYTES {
                return Err(Cause::LongHeader.at(lines.number));
            }
        }
        Err(Cause::NoColumnLine.at(lines.number))
    }

    pub fn is_happy_output(&self) -> bool {
        self.samples == ["TRUTH", "QUERY"]
    }

    /// Which sample column holds `sample`, and its name. A lone column does, whatever it is called.
    pub fn column(&self, sample: &str) -> Result<(usize, &str), Cause> {
        match self.samples.as_slice() {
            [] => Err(Cause::SitesOnly),
            [only] => Ok((0, only)),
            _ if self.is_happy_output() => Err(Cause::HappyOutput),
            samples => {
                let mut named = samples.iter().enumerate().filter(|(_, name)| *name == sample);
                match (named.next(), named.next()) {
                    (Some((index, name)), None) => Ok((index, name)),
                    (Some(_), Some(_)) => Err(Cause::SampleRepeated(sample.to_owned())),
                    _ => Err(Cause::SampleMissing { sample: sample.to_owned(), samples: samples.to_vec() }),
                }
            }
        }
    }
}

fn check_start(start: &[u8]) -> Result<(), Cause> {
    let is_header = |line: &&[u8]| line.trim_ascii().first().is_none_or(|&byte| byte == b'#');
    let declares_vcf = |line: &[u8]| line.starts_with(b"##fileformat=VCF");
    match start.trim_ascii_start() {
        [] => Err(Cause::Empty),
        [b'B', b'C', b'F', 2, ..] => Err(Cause::Bcf),
        [0xff, 0xfe, b'#', 0, b'#', ..] | [0xfe, 0xff, 0, b'#', 0, b'#', ..] => Err(Cause::Utf16),
        text if text.starts_with(b"#CHROM\tPOS\t") => Ok(()),
        text if text.split(|&byte| byte == b'\n').take_while(is_header).any(declares_vcf) => Ok(()),
        _ => Err(Cause::NotVcf),
    }
}

fn samples(line: &str) -> Option<Vec<String>> {
    let mut columns = line.split('\t').map(str::trim);
    let valid = columns.by_ref().take(SITE_COLUMNS.len()).eq(SITE_COLUMNS)
        && columns.next().is_none_or(|c| c == "FORMAT");
    valid.then(|| columns.map(str::to_owned).collect())
}

fn contig_length(fields: &str) -> Option<(String, u64)> {
    let field = |key| fields.trim_end_matches('>').split(',').find_map(|field| field.strip_prefix(key));
    let name = String::from_utf8_lossy(contig_key(field("ID=")?.as_bytes())).into_owned();
    Some((name, field("length=")?.parse().ok()?))
}

fn contamination(command: &str) -> Option<f64> {
    let spellings = ["--contamination-fraction-to-filter ", "contamination_fraction_to_filter="];
    let (_, rest) = spellings.iter().find_map(|flag| command.split_once(flag))?;
    let share: f64 = rest.split([' ', '"']).next()?.parse().ok()?;
    (share > 0.0 && share <= 1.0).then_some(share)
}
