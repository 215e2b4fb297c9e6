//! Everything known about a sample, in one form for files and for the pipeline API.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::accuracy::{Accuracy, Filter, Results};
use crate::metric::VariantType;
use crate::pipeline::{Alert, Summary};
use crate::replicates::Reproducibility;
use crate::value::SampleId;

/// What an optional source gave. Only `Available` may be shown as a fact, even when it is empty.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source<T> {
    Available(T),
    /// It answered that it has nothing on this sample.
    NoData,
    /// It was asked, and failed.
    Unavailable,
    NotAsked,
}

impl<T> Source<T> {
    pub fn available(&self) -> Option<&T> {
        match self {
            Self::Available(value) => Some(value),
            Self::NoData | Self::Unavailable | Self::NotAsked => None,
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Source<U> {
        match self {
            Self::Available(value) => Source::Available(convert(value)),
            Self::NoData => Source::NoData,
            Self::Unavailable => Source::Unavailable,
            Self::NotAsked => Source::NotAsked,
        }
    }
}

/// The tools whose answers a check can lack.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    GetPipelineRuns,
    GetConcordanceSummary,
    GetConcordanceResults,
    GetReproducibility,
    ReadResults,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::GetPipelineRuns => "get_pipeline_runs",
            Self::GetConcordanceSummary => "get_concordance_summary",
            Self::GetConcordanceResults => "get_concordance_results",
            Self::GetReproducibility => "get_reproducibility",
            Self::ReadResults => "read_results",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Files,
    Pipeline,
}

impl Origin {
    /// The tool that stands for `route` when the evidence has this origin.
    pub fn tool(self, route: Tool) -> Tool {
        match self {
            Self::Files => Tool::ReadResults,
            Self::Pipeline => route,
        }
    }
}

/// What put the runs in their order. It displays as the end of "Runs are ordered …".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunOrder {
    RecordedDate,
    CommandLine,
    CommandLineThenName,
    Name,
}

impl fmt::Display for RunOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RecordedDate => "by their recorded date",
            Self::CommandLine => "as named on the command line",
            Self::CommandLineThenName => "as named on the command line, and by name within a folder",
            Self::Name => "by name, in natural order",
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum RunStatus {
    Completed,
    Running,
    Failed,
    /// The API's schema allows any text.
    Other(String),
}

impl From<String> for RunStatus {
    fn from(text: String) -> Self {
        match text.trim().to_lowercase().as_str() {
            "completed" => Self::Completed,
            "running" => Self::Running,
            "failed" => Self::Failed,
            _ => Self::Other(text),
        }
    }
}

impl From<RunStatus> for String {
    fn from(status: RunStatus) -> Self {
        status.to_string()
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Completed => "completed",
            Self::Running => "running",
            Self::Failed => "failed",
            Self::Other(text) => text,
        })
    }
}

/// How hap.py was run, from its `runinfo.json`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunInfo {
    pub version: Option<String>,
    pub truth: Option<String>,
    pub confident_regions: Option<String>,
    pub engine: Option<String>,
}

/// Something wrong with a run's rows in the pipeline API. It keeps the run from passing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowProblem {
    /// Rows that disagree. The run's results hold the lowest value of each measure.
    Conflict {
        variant_type: VariantType,
        rows: Vec<Accuracy>,
    },
    UnknownType(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Unique within the sample.
    pub name: String,
    pub date: Option<Timestamp>,
    pub status: RunStatus,
    pub results: Option<Results>,
    pub info: Option<RunInfo>,
    pub problems: Vec<RowProblem>,
}

impl Run {
    /// A completed run of which only the results are known.
    pub fn new(name: impl Into<String>, results: Option<Results>) -> Self {
        let status = RunStatus::Completed;
        Self { name: name.into(), date: None, status, results, info: None, problems: Vec::new() }
    }

    pub fn total(&self, variant_type: VariantType, filter: Filter) -> Option<&Accuracy> {
        self.results.as_ref()?.total(variant_type, filter)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    HappySummary,
    HappyExtended,
    HappyRunInfo,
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub sample: SampleId,
    pub origin: Origin,
    /// Oldest first, with or without results.
    pub runs: Vec<Run>,
    pub order: RunOrder,
    pub reproducibility: Source<Reproducibility>,
    /// The pipeline's own summary. It is never judged, only compared with the runs.
    pub summary: Source<Summary>,
    /// Unresolved alerts of the whole pipeline, newest first. They name no sample.
    pub alerts: Source<Vec<Alert>>,
    pub inputs: Vec<Input>,
    pub skipped: Vec<Skipped>,
}
