//! What became of one sample or bad row.

use std::collections::BTreeMap;

use bioagent_qc::{Integrity, Metric, Qualifier, SampleId, Verdict};
use bioagent_report::{Report, describe_gap};
use candor::{Gap, RunResult};
use candor_cli::USAGE_ERROR;

const NOT_ANALYSED: &str = "Not analysed: the batch had not finished this sample";

pub(super) struct Figures {
    pub verdict: Verdict,
    pub latest_verdict: Option<Verdict>,
    /// Those judged and those that failed; `None` if concordance was not assessed.
    pub runs: Option<(usize, usize)>,
    /// Each metric's worst value, since a mean would hide a failed run.
    pub worst: BTreeMap<Metric, f64>,
    pub alerts: Option<usize>,
    /// Worst first.
    pub integrity: Vec<Integrity>,
    /// Gravest first.
    pub qualifiers: Vec<Qualifier>,
}

impl Figures {
    pub fn of(report: &Report) -> Option<Self> {
        let Report::Analysis(analysis) = report else { return None };
        let assessment = &analysis.assessment;
        let mut worst = BTreeMap::new();
        for (_, check) in assessment.checks().filter(|(_, check)| check.stratum.is_none()) {
            let Some(value) = check.value else { continue };
            if worst.get(&check.metric).is_none_or(|so_far| !check.metric.meets(value, *so_far)) {
                worst.insert(check.metric, value);
            }
        }
        let failed = assessment.runs.iter().filter(|run| run.verdict == Verdict::Fail).count();
        Some(Self {
            verdict: assessment.verdict,
            latest_verdict: assessment.latest_verdict,
            runs: (!assessment.runs.is_empty()).then_some((assessment.runs.len(), failed)),
            worst,
            alerts: analysis.alerts.available().map(|alerts| alerts.len()),
            integrity: assessment.integrity.clone(),
            qualifiers: assessment.qualifiers(),
        })
    }
}

/// `snv_f1`, `icc`.
pub(super) fn column_name(metric: Metric) -> String {
    metric.to_string().replace('.', "_")
}

pub(crate) struct Done {
    pub(super) sample_id: String,
    /// The ID, made unique in the batch. `None` for a bad row.
    pub(super) name: Option<String>,
    pub(super) result: Option<RunResult>,
    /// `None` unless there is a verdict.
    pub(super) figures: Option<Figures>,
    /// Relative to the output folder.
    pub(super) files: Vec<String>,
    /// The exit code, or else a bad row's fault or a local failure. `None` until the job has ended.
    ending: Option<Result<u8, String>>,
}

impl Done {
    pub(super) fn not_analysed(sample: &SampleId, suffix: &str) -> Self {
        let (sample_id, name) = (sample.to_string(), Some(format!("{sample}{suffix}")));
        Self { sample_id, name, result: None, figures: None, files: Vec::new(), ending: None }
    }

    pub(super) fn bad_row(text: &str, reason: &str) -> Self {
        let ending = Some(Err(reason.to_owned()));
        Self {
            sample_id: text.to_owned(),
            name: None,
            result: None,
            figures: None,
            files: Vec::new(),
            ending,
        }
    }

    pub(super) fn end(&mut self, exit_code: anyhow::Result<u8>) {
        self.ending = Some(exit_code.map_err(|error| format!("{error:#}")));
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    pub(super) fn error(&self) -> Option<&str> {
        self.ending.as_ref().map_or(Some(NOT_ANALYSED), |ending| ending.as_ref().err().map(String::as_str))
    }

    pub(super) fn exit_code(&self) -> u8 {
        if let Some(Ok(code)) = self.ending { code } else { USAGE_ERROR }
    }

    pub(super) fn outcome(&self) -> &'static str {
        let without_result = if self.has_ended() { "error" } else { "not_analysed" };
        self.result.as_ref().map_or(without_result, |result| result.outcome.as_str())
    }

    /// The integrity checks that did not pass, worst first.
    pub(super) fn doubts(&self) -> impl Iterator<Item = &Integrity> {
        self.figures
            .iter()
            .flat_map(|figures| &figures.integrity)
            .filter(|entry| entry.status != Verdict::Pass)
    }

    pub(super) fn qualifiers(&self) -> impl Iterator<Item = &Qualifier> {
        self.figures.iter().flat_map(|figures| &figures.qualifiers)
    }

    /// Each qualifier, with its detail.
    pub(super) fn qualifications(&self) -> impl Iterator<Item = String> {
        self.qualifiers()
            .map(|Qualifier { title, detail }| format!("{title}: {}", detail.trim_end_matches('.')))
    }

    /// The error, what puts the inputs in doubt, and what the run lacked: worst first.
    pub(super) fn problems(&self) -> impl Iterator<Item = String> {
        self.faults().chain(self.gaps())
    }

    /// The error, and what puts the inputs in doubt.
    pub(super) fn faults(&self) -> impl Iterator<Item = String> {
        let doubts = self
            .doubts()
            .map(|doubt| format!("{}: {}", doubt_title(doubt), doubt.detail.trim_end_matches('.')));
        self.error().map(str::to_owned).into_iter().chain(doubts)
    }

    /// Without those that only repeat an integrity check.
    pub(super) fn gaps(&self) -> impl Iterator<Item = String> {
        let is_new = |gap: &&Gap| self.doubts().all(|doubt| doubt.detail.trim_end_matches('.') != gap.detail);
        self.result.iter().flat_map(|result| &result.gaps).filter(is_new).map(describe_gap)
    }
}

/// `Contamination check failed`.
pub(super) fn doubt_title(doubt: &Integrity) -> String {
    let status = if doubt.status == Verdict::Fail { "failed" } else { doubt.status.name() };
    format!("{} check {status}", doubt.check.title())
}
