//! A batch's results side by side: as a table, a TSV file and JSON.

use std::collections::BTreeMap;
use std::time::Duration;

use bioagent_qc::{Check, Metric, Verdict};
use bioagent_report::Report;
use candor::{Outcome, Usage};
use candor_commands::output;
use serde_json::{Value, json};

use super::{Done, Output, multiqc};

pub(super) const TSV_FILE: &str = "summary.tsv";
/// R and pandas read this as missing, and a spreadsheet will not count it as 0.
const UNKNOWN: &str = "NA";
const WORST_FIRST: [u8; 4] = [2, 1, 3, 5];

pub(super) struct Figures {
    pub verdict: Verdict,
    pub latest_verdict: Option<Verdict>,
    /// Those judged and those that failed; `None` if concordance was not assessed.
    pub runs: Option<(usize, usize)>,
    /// Each metric's worst check, since a mean would hide a failed run.
    pub worst: BTreeMap<Metric, Check>,
    pub alerts: Option<usize>,
    pub warnings: Vec<&'static str>,
}

impl Figures {
    pub fn of(report: &Report) -> Option<Self> {
        let Report::Analysis(analysis) = report else { return None };
        let assessment = &analysis.assessment;
        let mut worst = BTreeMap::<Metric, Check>::new();
        for (_, check) in assessment.checks().filter(|(_, check)| check.stratum.is_none()) {
            let Some(value) = check.value else { continue };
            let so_far = worst.get(&check.metric).and_then(|check| check.value);
            if so_far.is_none_or(|so_far| !check.metric.meets(value, so_far)) {
                worst.insert(check.metric, check.clone());
            }
        }
        let failed = assessment.runs.iter().filter(|run| run.verdict == Verdict::Fail).count();
        Some(Self {
            verdict: assessment.verdict,
            latest_verdict: assessment.latest_verdict,
            runs: (!assessment.runs.is_empty()).then_some((assessment.runs.len(), failed)),
            worst,
            alerts: analysis.alerts.available().map(Vec::len),
            warnings: assessment.warnings(),
        })
    }
}

/// `snv_f1`, `icc`.
pub(super) fn column_name(metric: Metric) -> String {
    metric.to_string().replace('.', "_")
}

impl Done {
    pub(super) fn outcome(&self) -> &'static str {
        self.result.as_ref().map_or("error", |result| result.outcome.as_str())
    }

    /// The error, the warnings, and what the run lacked.
    pub(super) fn problems(&self) -> String {
        let gaps = self.result.iter().flat_map(|result| &result.gaps).map(ToString::to_string);
        let warnings = self
            .figures
            .iter()
            .flat_map(|figures| &figures.warnings)
            .map(|title| format!("Warning: {title}"));
        self.error.iter().cloned().chain(warnings).chain(gaps).collect::<Vec<_>>().join("; ")
    }

    fn cells(&self) -> Vec<String> {
        let known = |cell: Option<String>| cell.unwrap_or_else(|| UNKNOWN.to_owned());
        let figures = self.figures.as_ref();
        let runs = figures.and_then(|figures| figures.runs);
        let worst = |metric| Some(figures?.worst.get(&metric)?.value?.to_string());
        let before = [
            Some(inert(&self.sample_id)),
            figures.map(|figures| figures.verdict.to_string()),
            figures.and_then(|figures| figures.latest_verdict).map(|verdict| verdict.to_string()),
            Some(self.outcome().to_owned()),
            runs.map(|(judged, _)| judged.to_string()),
            runs.map(|(_, failed)| failed.to_string()),
        ];
        let after = [
            figures.and_then(|figures| figures.alerts).map(|alerts| alerts.to_string()),
            Some(inert(&self.problems())),
            self.files.first().cloned(),
            self.result.as_ref().map(|result| result.id.clone()),
            Some(self.exit_code.to_string()),
        ];
        before.into_iter().chain(Metric::all().map(worst)).chain(after).map(known).collect()
    }

    fn json(&self) -> Value {
        let unrun = || json!({"id": null, "outcome": null, "sample_id": self.sample_id, "verdict": null});
        let mut object = self.result.as_ref().map_or_else(unrun, |result| json!(result));
        if let Value::Object(fields) = &mut object {
            let own = [
                ("files", json!(self.files)),
                ("error", json!(self.error)),
                ("exit_code", json!(self.exit_code)),
            ];
            fields.extend(own.map(|(name, value)| (name.to_owned(), value)));
        }
        object
    }
}

/// Text that a spreadsheet takes for no formula, even if it is told to split at commas or semicolons.
fn inert(text: &str) -> String {
    let (mut cell, mut may_start) = (String::new(), true);
    for c in text.chars().map(|c| if c.is_control() { ' ' } else { c }) {
        if may_start && "=+-@".contains(c) {
            cell.push('\'');
        }
        may_start = ",;".contains(c) || (may_start && (c.is_whitespace() || c == '"'));
        cell.push(c);
    }
    cell
}

pub(crate) struct Summary {
    pub id: String,
    /// In the order asked for.
    pub samples: Vec<Done>,
    pub duration: Duration,
}

impl Summary {
    pub fn exit_code(&self) -> u8 {
        let any_had = |code: &u8| self.samples.iter().any(|done| done.exit_code == *code);
        WORST_FIRST.into_iter().find(any_had).unwrap_or(0)
    }

    pub fn write(&self, output: &Output) -> anyhow::Result<()> {
        let mut tsv = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
        let before =
            ["sample_id", "verdict", "latest_verdict", "outcome", "runs", "runs_failed"].map(str::to_owned);
        let after = ["alerts", "problems", "report", "id", "exit_code"].map(str::to_owned);
        tsv.write_record(before.into_iter().chain(Metric::all().map(column_name)).chain(after))?;
        self.samples.iter().try_for_each(|done| tsv.write_record(done.cells()))?;
        output.write(TSV_FILE, &tsv.into_inner()?)?;
        multiqc::write(self, output)
    }

    /// For a person.
    pub fn table(&self) -> String {
        let row = |done: &Done| {
            let figures = done.figures.as_ref();
            let runs = figures.and_then(|figures| figures.runs);
            [
                done.name.clone().unwrap_or_else(|| candor::internal::excerpt(&done.sample_id, 40)),
                figures.map_or("-", |figures| figures.verdict.name()).to_owned(),
                done.outcome().to_owned(),
                runs.map_or("-".to_owned(), |(judged, failed)| format!("{failed} of {judged}")),
                candor::internal::excerpt(&done.problems(), 200),
            ]
        };
        let header = ["SAMPLE", "VERDICT", "OUTCOME", "FAILED RUNS", "PROBLEMS"].map(str::to_owned);
        output::table(&std::iter::once(header).chain(self.samples.iter().map(row)).collect::<Vec<_>>())
    }

    pub fn json(&self) -> Value {
        let results = || self.samples.iter().filter_map(|done| done.result.as_ref());
        let is_whole = |done: &Done| done.error.is_none() && done.outcome() == Outcome::Complete.as_str();
        let outcome = match self.samples.iter().any(|done| done.figures.is_some()) {
            true if self.samples.iter().all(is_whole) => Outcome::Complete,
            true => Outcome::Partial,
            false => Outcome::Refused,
        };
        let gaps = self.samples.iter().flat_map(|done| {
            done.result.iter().flat_map(|result| &result.gaps).map(|gap| {
                let mut gap = json!(gap);
                gap.as_object_mut()
                    .map(|fields| fields.insert("sample_id".to_owned(), json!(done.sample_id)));
                gap
            })
        });
        json!({
            "id": self.id,
            "outcome": outcome,
            "exit_code": self.exit_code(),
            "samples": self.samples.iter().map(Done::json).collect::<Vec<_>>(),
            "gaps": gaps.collect::<Vec<_>>(),
            "usage": results().map(|result| result.usage).fold(Usage::NONE, Usage::plus),
            "duration_seconds": self.duration.as_secs_f64(),
        })
    }
}
