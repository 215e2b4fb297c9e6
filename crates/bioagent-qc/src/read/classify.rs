//! What a file is. Content decides; a name only marks a by-product, or a result that went wrong.

use std::path::Path;

use bioagent_vcf::Kind;

use super::ReadError;
use super::candidate::Candidate;
use super::formats::{self, Flaw};
use super::names::file_name;
use crate::criteria::Task;
use crate::text;

/// `runinfo.json` may put a long environment before the keys that identify it.
const START_BYTES: u64 = 256 << 10;

const BY_ENDING: [(&str, &[&str]); 7] = [
    ("an index", &[".tbi", ".csi", ".idx", ".gzi", ".bai", ".crai", ".fai"]),
    ("a log", &[".log", ".err", ".stderr", ".stdout", "log.txt"]),
    ("a checksum", &[".md5", ".md5sum", ".sha256"]),
    ("reads", &[".bam", ".cram", ".fastq", ".fastq.gz", ".fq", ".fq.gz"]),
    ("hap.py's metrics, which repeat its tables", &["metrics.json", "metrics.json.gz"]),
    ("a coverage summary", &[".mosdepth.summary.txt"]),
    ("a truth set", &["_benchmark.vcf", "_benchmark.vcf.gz"]),
];
/// The VCFs into which vcfeval and Truvari sort the calls.
const SORTED_CALLS: [&str; 7] = ["tp", "fp", "fn", "tp-baseline", "tp-base", "tp-comp", "tp-call"];
const RESULT_ENDINGS: [&str; 6] =
    ["summary.csv", "extended.csv", "summary.tsv", "summary.txt", "summary.json", "runinfo.json"];

pub(super) enum Class {
    Benchmark,
    Vcf { is_gvcf: bool },
    Skip(String),
}

/// Why a file in a folder is passed over without being opened.
pub(super) fn by_product_name(path: &Path) -> Option<&'static str> {
    let name = file_name(path).to_lowercase();
    let plain = name.trim_end_matches(".gz");
    let vcf_stem = plain.strip_suffix(".vcf");
    let is_beside_aardvark = || path.with_file_name("summary.tsv").exists();
    if vcf_stem.and_then(|stem| stem.rsplit('.').next()).is_some_and(|part| SORTED_CALLS.contains(&part))
        || matches!(vcf_stem, Some("truth" | "query")) && is_beside_aardvark()
    {
        Some("a benchmarker's annotated VCF")
    } else if (name.contains(".roc.") || name.starts_with("roc.") || plain.ends_with("_roc.tsv"))
        && !is_named_like_result(&name)
    {
        Some("a ROC table")
    } else if name.starts_with("~$") || name.ends_with('~') {
        Some("an editor's temporary file")
    } else {
        let matching =
            BY_ENDING.iter().find(|(_, endings)| endings.iter().any(|ending| name.ends_with(ending)));
        matching.map(|&(reason, _)| reason)
    }
}

fn is_named_like_result(name: &str) -> bool {
    let starts_a_part = |before: &str| before.is_empty() || before.ends_with('.');
    RESULT_ENDINGS
        .iter()
        .any(|ending| name.trim_end_matches(".gz").strip_suffix(ending).is_some_and(starts_a_part))
}

pub(super) fn classify(candidate: &Candidate, task: Task) -> Result<Class, ReadError> {
    let (path, is_named) = (candidate.path.as_path(), candidate.below.is_none());
    let name = file_name(path).to_lowercase();
    let is_vcf_name = [".vcf", ".gvcf", ".bcf"].iter().any(|end| name.trim_end_matches(".gz").ends_with(end));
    let not_needed = || Ok(Class::Skip(format!("not needed for the task {task}")));
    if !is_named && !path.is_file() {
        return Ok(Class::Skip("not a regular file".to_owned()));
    }
    if (is_vcf_name && !task.covers_reproducibility())
        || (is_named_like_result(&name) && !task.covers_concordance())
    {
        return not_needed();
    }

    let bytes = text::read_start(path, START_BYTES).map_err(|error| ReadError::io(path, &error))?;
    let start = text::decode(&bytes);
    if formats::is_recognised(&start) {
        return if task.covers_concordance() { Ok(Class::Benchmark) } else { not_needed() };
    }
    let must_be_read = is_named || is_vcf_name || is_named_like_result(&name);
    let could_be_result = [".csv", ".tsv", ".json"].iter().any(|ending| name.ends_with(ending));
    if let Some(flaw) = stump(&start).filter(|_| must_be_read || could_be_result) {
        return Err(ReadError::damaged(path, flaw));
    }

    // Only a file that could be a VCF can be a damaged one.
    let is_gzip = bytes.starts_with(&[0x1f, 0x8b]);
    let could_be_vcf =
        is_gzip || is_vcf_name || start.trim_start().starts_with('#') || start.starts_with("BCF");
    let kind = if could_be_vcf { bioagent_vcf::sniff(path)?.kind } else { Kind::Other };
    let what = match kind {
        Kind::Vcf | Kind::Gvcf if !task.covers_reproducibility() => return not_needed(),
        Kind::Vcf | Kind::Gvcf => return Ok(Class::Vcf { is_gvcf: kind == Kind::Gvcf }),
        Kind::Structural => "copy-number, structural, repeat or ploidy calls",
        Kind::SitesOnly => "a sites-only VCF, which has no sample",
        Kind::TruthSet => "a truth set",
        Kind::Benchmarked => "a benchmarker's annotated VCF",
        Kind::Index => "an index",
        Kind::Other => by_product_name(path).unwrap_or_else(|| describe(&start, is_gzip)),
    };
    if is_named || (must_be_read && kind == Kind::Other) {
        return Err(ReadError::NotAResult { path: path.display().to_string(), what: what.to_owned() });
    }
    Ok(Class::Skip(what.to_owned()))
}

/// A file that ends too early to show what it was.
fn stump(start: &str) -> Option<Flaw> {
    let content = start.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    if content.is_empty() {
        return Some(Flaw::new("the file is empty"));
    }
    let is_all_there = start.len() < START_BYTES as usize / 4;
    if content.starts_with('{') {
        let error = serde_json::from_str::<serde::de::IgnoredAny>(start).err()?;
        return (is_all_there && error.is_eof()).then(|| error.into());
    }
    let is_text = !start.contains(['\0', char::REPLACEMENT_CHARACTER]) && !content.starts_with(['<', '[']);
    (is_all_there && is_text && !start.contains('\n'))
        .then(|| Flaw { line: Some(1), ..Flaw::new("the file is cut off within its first line") })
}

/// Says what a file is without quoting it, since it could be any file on the machine.
fn describe(start: &str, is_gzip: bool) -> &'static str {
    match start.trim_start() {
        _ if is_gzip => "compressed, and only VCFs are read that way",
        start if start.starts_with("PK\u{3}\u{4}") => "a workbook or zip archive; save the sheet as CSV",
        start if start.contains('\0') => "binary data",
        start if start.starts_with('<') => "a web page or XML",
        start if start.starts_with("version https://git-lfs") => "a Git LFS pointer; run `git lfs pull`",
        start if start.starts_with(['{', '[']) => "JSON without Truvari's TP-base or hap.py's final_args",
        _ => {
            "text without the columns of hap.py (TRUTH.TOTAL), vcfeval (True-pos) or Aardvark (region_label)"
        }
    }
}
