//! The pipeline API's replies, and their join into [`Evidence`].
//!
//! A reply that lacks a field, or holds a ratio out of range, does not deserialise. The `*_pass`
//! flags are left out on purpose: the verdict follows our thresholds.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::accuracy::{Accuracy, Benchmarker, Results, Row};
use crate::evidence::{Evidence, Origin, RowProblem, Run, RunOrder, RunStatus, Source, Tool};
use crate::metric::VariantType;
use crate::replicates::Reproducibility;
use crate::value::{Finite, Ratio, SampleId, parse_instant};

/// The largest `limit` that `runs` takes.
pub const RUNS_PAGE: usize = 200;
/// The largest `limit` that `concordance` and `alerts` take.
pub const ROWS_PAGE: usize = 500;

/// An item of `runs`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PipelineRun {
    pub id: String,
    /// The name that people use.
    pub run_id: String,
    pub sample_id: String,
    pub replicate: i64,
    pub status: RunStatus,
    #[serde(deserialize_with = "instant")]
    pub created_at: Timestamp,
}

/// An item of `concordance`, which lists the rows of every sample.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConcordanceRow {
    pub id: String,
    /// A run's `id`, not its `run_id`.
    pub run_id: String,
    pub variant_type: String,
    pub precision: Ratio,
    pub recall: Ratio,
    pub f1_score: Ratio,
}

/// `concordance/summary/{sample}`. Its means are 0.0 for a type with no rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub sample_id: String,
    pub n_runs: usize,
    pub snv_f1_mean: Ratio,
    pub indel_f1_mean: Ratio,
    pub runs_passing: usize,
    pub runs_failing: usize,
}

/// `reproducibility/{sample}/latest`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReproducibilityReply {
    pub sample_id: String,
    /// Run names, joined by commas.
    pub run_ids: String,
    pub n_variants: u64,
    #[serde(deserialize_with = "correlation")]
    pub icc: Finite,
    pub icc_ci_lower: Finite,
    pub icc_ci_upper: Finite,
    #[serde(deserialize_with = "percentage")]
    pub median_cv: Finite,
}

/// An item of `alerts`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub id: String,
    pub alert_type: String,
    pub severity: String,
    pub metric: Option<String>,
    pub variant_type: Option<String>,
    pub value: Option<Finite>,
    pub threshold: Option<Finite>,
    pub message: String,
    pub resolved: bool,
    #[serde(deserialize_with = "instant")]
    pub created_at: Timestamp,
}

/// On SQLite the server writes its UTC times without an offset.
fn instant<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    let text = String::deserialize(deserializer)?;
    parse_instant(&text).ok_or_else(|| de::Error::custom(format!("{text:?} is not a date")))
}

fn correlation<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Finite, D::Error> {
    let value = Finite::deserialize(deserializer)?;
    if value.get() > 1.0 { Err(de::Error::custom("an ICC cannot exceed 1")) } else { Ok(value) }
}

fn percentage<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Finite, D::Error> {
    let value = Finite::deserialize(deserializer)?;
    if value.get() < 0.0 { Err(de::Error::custom("a CV cannot be negative")) } else { Ok(value) }
}

/// All pages of each route, end to end. Repeats and other samples' items may be among them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replies {
    pub runs: Vec<PipelineRun>,
    pub concordance: Source<Vec<ConcordanceRow>>,
    pub summary: Source<Summary>,
    pub reproducibility: Source<ReproducibilityReply>,
    /// Asked for with `unresolved_only=false`.
    pub alerts: Source<Vec<Alert>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum JoinError {
    #[error("the pipeline has no run of {0}")]
    UnknownSample(SampleId),
    #[error("the concordance results could not be retrieved")]
    ConcordanceUnavailable,
    #[error("{} answered about {found:?} when asked about {asked}", tool.name())]
    WrongSample { tool: Tool, asked: SampleId, found: String },
}

impl JoinError {
    pub fn tool(&self) -> Tool {
        match self {
            Self::UnknownSample(_) => Tool::GetPipelineRuns,
            Self::ConcordanceUnavailable => Tool::GetConcordanceResults,
            Self::WrongSample { tool, .. } => *tool,
        }
    }
}

/// Checks a reply's `sample_id`. A caller that does this as the reply arrives can treat an optional
/// source as unavailable, where [`join`] would fail as a whole.
pub fn check_sample(tool: Tool, asked: &SampleId, found: &str) -> Result<(), JoinError> {
    if found == asked.as_str() {
        return Ok(());
    }
    Err(JoinError::WrongSample { tool, asked: asked.clone(), found: found.to_owned() })
}

pub fn join(sample: &SampleId, replies: Replies) -> Result<Evidence, JoinError> {
    // A run that shifts between pages comes twice, and the later copy is the fresher.
    let own = replies.runs.iter().filter(|run| run.sample_id == sample.as_str());
    let by_id: BTreeMap<&str, &PipelineRun> = own.map(|run| (run.id.as_str(), run)).collect();
    let mut listed: Vec<&PipelineRun> = by_id.into_values().collect();
    if listed.is_empty() {
        return Err(JoinError::UnknownSample(sample.clone()));
    }
    listed.sort_by_key(|&run| (run.created_at, run.replicate, &run.run_id));

    if replies.concordance == Source::Unavailable {
        return Err(JoinError::ConcordanceUnavailable);
    }
    if let Some(summary) = replies.summary.available() {
        check_sample(Tool::GetConcordanceSummary, sample, &summary.sample_id)?;
    }
    if let Some(reply) = replies.reproducibility.available() {
        check_sample(Tool::GetReproducibility, sample, &reply.sample_id)?;
    }

    let mut rows: BTreeMap<&str, Vec<&ConcordanceRow>> = BTreeMap::new();
    for row in replies.concordance.available().into_iter().flatten() {
        rows.entry(&row.run_id).or_default().push(row);
    }
    let mut names = BTreeSet::new();
    let to_run = |listed: &PipelineRun| {
        let is_first = names.insert(listed.run_id.clone());
        let name =
            if is_first { listed.run_id.clone() } else { format!("{} ({})", listed.run_id, listed.id) };
        let (results, problems) = results_of(rows.get(listed.id.as_str()).map_or(&[], Vec::as_slice));
        Run {
            date: Some(listed.created_at),
            status: listed.status.clone(),
            problems,
            ..Run::new(name, results)
        }
    };

    Ok(Evidence {
        sample: sample.clone(),
        origin: Origin::Pipeline,
        runs: listed.into_iter().map(to_run).collect(),
        order: RunOrder::RecordedDate,
        reproducibility: replies.reproducibility.map(Reproducibility::from),
        summary: replies.summary,
        alerts: replies.alerts.map(unresolved),
        inputs: Vec::new(),
        skipped: Vec::new(),
    })
}

/// Repeats are dropped by their values, which also catches a row that changed between two pages.
fn results_of(rows: &[&ConcordanceRow]) -> (Option<Results>, Vec<RowProblem>) {
    let mut by_type: BTreeMap<VariantType, Vec<Accuracy>> = BTreeMap::new();
    let mut unknown = BTreeSet::new();
    for row in rows {
        let Some(variant_type) = variant_type(&row.variant_type) else {
            unknown.insert(row.variant_type.clone());
            continue;
        };
        let accuracy = Accuracy::from_ratios(Some(row.precision), Some(row.recall), Some(row.f1_score));
        let distinct = by_type.entry(variant_type).or_default();
        if !distinct.contains(&accuracy) {
            distinct.push(accuracy);
        }
    }
    let mut problems: Vec<RowProblem> = unknown.into_iter().map(RowProblem::UnknownType).collect();
    let mut totals = Vec::new();
    for (variant_type, rows) in by_type {
        let lowest = |of: fn(&Accuracy) -> Option<Ratio>| {
            rows.iter().filter_map(of).min_by(|a, b| a.get().total_cmp(&b.get()))
        };
        let accuracy = Accuracy::from_ratios(lowest(|a| a.precision), lowest(|a| a.recall), lowest(|a| a.f1));
        totals.push(Row::total(variant_type, accuracy));
        if rows.len() > 1 {
            problems.push(RowProblem::Conflict { variant_type, rows });
        }
    }
    ((!rows.is_empty()).then_some(Results { benchmarker: Benchmarker::Pipeline, rows: totals }), problems)
}

fn variant_type(text: &str) -> Option<VariantType> {
    match text.trim().to_lowercase().as_str() {
        "snp" => Some(VariantType::Snv),
        name => VariantType::ALL.into_iter().find(|known| known.name() == name),
    }
}

fn unresolved(alerts: Vec<Alert>) -> Vec<Alert> {
    let by_id: BTreeMap<String, Alert> = alerts.into_iter().map(|alert| (alert.id.clone(), alert)).collect();
    let mut active: Vec<Alert> = by_id.into_values().filter(|alert| !alert.resolved).collect();
    active.sort_by_key(|alert| std::cmp::Reverse(alert.created_at));
    active
}
