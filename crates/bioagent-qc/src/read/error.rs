//! Why files gave no evidence.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::formats::Flaw;
use crate::evidence::Skipped;
use crate::value::{SampleId, short_list};

/// The message names the file and the cause, and [`Self::advice`] says what to do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum ReadError {
    /// The paths are sound, but hold nothing to assess. `others` are the first files of other names.
    #[error("nothing to assess for {sample} was found{}", what_is_there(skipped, others))]
    NothingForSample { sample: SampleId, skipped: Vec<Skipped>, others: Vec<String> },
    #[error("{path} does not exist")]
    NotFound { path: String },
    #[error("{path} cannot be read: {cause}")]
    Unreadable { path: String, cause: String },
    /// A result file that is empty, cut off, or at odds with itself. In a table, `column` counts cells.
    #[error("{path}{}: {cause}", place(*line, *column))]
    Damaged { path: String, line: Option<usize>, column: Option<usize>, cause: String },
    /// A file that was named, or is named like a result, and is something else.
    #[error("{path} is not a benchmark result or a replicate VCF: it is {what}")]
    NotAResult { path: String, what: String },
    #[error("{second} is given twice{}", if first == second { String::new() } else { format!(", the first time as {first}") })]
    GivenTwice { first: String, second: String },
    #[error("{path} is outside the folder that may be read")]
    OutsideRoot { path: String },
    #[error("{path} is past a limit: {limit}")]
    Limit { path: String, limit: String },
    /// The VCFs or the BED file, in the VCF reader's words.
    #[error("{0}")]
    Replicates(String),
}

fn place(line: Option<usize>, column: Option<usize>) -> String {
    match (line, column) {
        (Some(line), Some(column)) => format!(", line {line}, column {column}"),
        (Some(line), None) => format!(", line {line}"),
        (None, _) => String::new(),
    }
}

fn what_is_there(skipped: &[Skipped], others: &[String]) -> String {
    let mut text = String::new();
    // The folder that was searched needs no mention beside its own files.
    let skipped: Vec<_> = skipped.iter().filter(|file| file.path != ".").collect();
    if !skipped.is_empty() {
        let described = skipped.iter().map(|file| format!("{} ({})", file.path, file.reason));
        text += &format!("; skipped: {}", short_list(described));
    }
    if !others.is_empty() {
        text += &format!("; files of other names: {}", short_list(others));
    }
    text
}

impl ReadError {
    pub fn advice(&self) -> &'static str {
        match self {
            Self::NothingForSample { skipped, .. }
                if skipped.iter().any(|file| file.reason.contains("replicate")) =>
            {
                "Give two or more replicate VCFs, or a benchmark's results, and check --task."
            }
            Self::NothingForSample { .. } => {
                "Check the sample ID and --task. In a folder, a file's path below that folder must hold the ID as \
                 a whole word; a file that you name is read whatever it is called."
            }
            Self::NotFound { .. } => "Check the path, and that a link's target still exists.",
            Self::Unreadable { .. } => "Check the file's permissions, and that its disk is mounted.",
            Self::Damaged { .. } => {
                "Copy the file again from where it was made, or run the benchmark again. To judge the other runs \
                 without it, name their files."
            }
            Self::NotAResult { .. } => {
                "Give hap.py's summary.csv or extended.csv, a summary from vcfeval, Truvari or Aardvark, or \
                 replicate VCFs. If it lies in a folder, move it out or name the files to read."
            }
            Self::GivenTwice { .. } => "Give each file once, by its name or by its folder.",
            Self::OutsideRoot { .. } => "Give a path inside that folder, with no link that leads out of it.",
            Self::Limit { .. } => "Give a folder closer to the results, or name the result files.",
            Self::Replicates(_) => {
                "Correct what is named above, and run this again. If there are benchmark results too, --task \
                 concordance_only judges them alone."
            }
        }
    }

    pub(super) fn io(path: &Path, error: &io::Error) -> Self {
        let path = path.display().to_string();
        match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound { path },
            io::ErrorKind::FileTooLarge => Self::Limit { path, limit: error.to_string() },
            _ => Self::Unreadable { path, cause: error.to_string() },
        }
    }

    pub(super) fn damaged(path: &Path, Flaw { line, column, cause }: Flaw) -> Self {
        Self::Damaged { path: path.display().to_string(), line, column, cause }
    }
}

impl From<bioagent_vcf::Error> for ReadError {
    fn from(error: bioagent_vcf::Error) -> Self {
        match &error {
            bioagent_vcf::Error::File { path, cause: bioagent_vcf::Cause::Io(cause), .. } => {
                Self::io(path, cause)
            }
            _ => Self::Replicates(error.to_string()),
        }
    }
}
