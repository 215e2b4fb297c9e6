//! The files behind the evidence: those read, those passed over, and those that are copies.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    HappySummary,
    HappyExtended,
    HappyRunInfo,
    HappyPrinted,
    Sompy,
    Vcfeval,
    Truvari,
    Aardvark,
    Vcf,
    Bed,
}

impl Format {
    pub fn title(self) -> &'static str {
        match self {
            Self::HappySummary => "hap.py summary",
            Self::HappyExtended => "hap.py extended table",
            Self::HappyRunInfo => "hap.py run information",
            Self::HappyPrinted => "hap.py printed table",
            Self::Sompy => "som.py statistics",
            Self::Vcfeval => "vcfeval summary",
            Self::Truvari => "Truvari summary",
            Self::Aardvark => "Aardvark summary",
            Self::Vcf => "VCF",
            Self::Bed => "BED regions",
        }
    }
}

/// A file that was read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    pub path: String,
    pub format: Format,
    pub sha256: String,
    /// The run or replicate that it belongs to.
    pub run: Option<String>,
}

/// A file or folder that was passed over.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub path: String,
    /// What it is: "an index", "a log".
    pub reason: String,
}

/// One result that posed as several runs. It counts once.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Copies {
    pub kept: String,
    pub dropped: Vec<String>,
}

/// A file of this sample that is also another sample's, byte for byte.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedFile {
    pub path: String,
    /// The run or replicate that it belongs to.
    pub run: Option<String>,
    pub other_sample: String,
    pub other_path: String,
}
