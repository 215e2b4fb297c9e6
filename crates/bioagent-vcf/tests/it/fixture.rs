//! Synthetic VCFs, written to a temporary folder.

use std::io::Write;
use std::path::PathBuf;

use bioagent_vcf::{Comparison, Error, Measure, Options, Regions, compare};
use tempfile::TempDir;

pub const COLUMNS: &str = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO";

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }

    /// Compares the files as a.vcf, b.vcf and so on.
    pub fn compare(
        &self,
        files: &[impl AsRef<[u8]>],
        regions: Option<&Regions>,
    ) -> Result<Comparison, Error> {
        self.compare_with(files, Options { regions, column: None })
    }

    pub fn compare_with(&self, files: &[impl AsRef<[u8]>], options: Options) -> Result<Comparison, Error> {
        let replicates: Vec<_> = ('a'..)
            .zip(files)
            .map(|(name, bytes)| (name.to_string(), self.write(&format!("{name}.vcf"), bytes)))
            .collect();
        compare("HG001", &replicates, options, &|_, _| {})
    }

    /// The message, without the folder's path.
    pub fn message(&self, error: Error) -> String {
        error.to_string().replace(&format!("{}{}", self.0.path().display(), std::path::MAIN_SEPARATOR), "")
    }
}

pub fn compared(files: &[impl AsRef<[u8]>]) -> Comparison {
    Folder::new().compare(files, None).unwrap()
}

/// Three header lines, then a line for each record of "CHROM POS REF ALT FILTER FORMAT SAMPLE…".
pub fn vcf_of(meta: &str, samples: &str, records: &[impl AsRef<str>]) -> String {
    let mut text =
        format!("##fileformat=VCFv4.2\n##{meta}\n{COLUMNS}\tFORMAT\t{}\n", samples.replace(' ', "\t"));
    for record in records {
        let fields: Vec<_> = record.as_ref().split(' ').collect();
        let line =
            [&fields[..2], &["."], &fields[2..4], &["50"], &fields[4..5], &["."], &fields[5..]].concat();
        text += &(line.join("\t") + "\n");
    }
    text
}

pub fn vcf(records: &[impl AsRef<str>]) -> String {
    vcf_of("source=synthetic", "HG001", records)
}

/// The same records in a file whose content differs.
pub fn twin(records: &[impl AsRef<str>]) -> String {
    vcf_of("source=synthetic twin", "HG001", records)
}

/// SNVs on contig 1 at positions 1, 2, …, each with the "GT:AD" that `call` gives for its index.
pub fn snvs(count: usize, call: impl Fn(usize) -> String) -> Vec<String> {
    (0..count).map(|index| format!("1 {} A G PASS GT:AD {}", index + 1, call(index))).collect()
}

/// Two heterozygous calls to each homozygous one.
pub fn usual_call(index: usize) -> String {
    if index.is_multiple_of(3) { "1/1:0,40".into() } else { format!("0/1:20,{}", 16 + index % 9) }
}

pub fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn bgzf_block(text: &[u8]) -> Vec<u8> {
    // A gzip member's header is ten bytes; BGZF's has an extra field with the block's size.
    let body = gzip(text).split_off(10);
    let size = u16::try_from(18 + body.len() - 1).unwrap().to_le_bytes();
    [b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0", &size[..], &body].concat()
}

pub fn bgzf(text: impl AsRef<[u8]>, block: usize) -> Vec<u8> {
    text.as_ref().chunks(block).chain([&[][..]]).flat_map(bgzf_block).collect()
}

#[track_caller]
pub fn assert_near(found: Measure<f64>, expected: f64, tolerance: f64) {
    assert!(
        found.value().is_some_and(|found| (found - expected).abs() <= tolerance),
        "{found:?} is not {expected}"
    );
}
