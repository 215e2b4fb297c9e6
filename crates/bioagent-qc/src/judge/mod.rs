//! Evidence and criteria in, verdicts out. Nothing here reads a file or a clock.

mod run;
mod scope;

use serde::{Deserialize, Serialize};

use crate::assessment::{Applied, Assessment, Missing, ReproducibilityAssessment, RunWithoutResults};
use crate::check::{Check, Lack, Reading, Verdict};
use crate::criteria::{Criteria, Since};
use crate::evidence::{Evidence, Origin, Run, RunStatus, Source, Tool};
use crate::findings;
use crate::history::{ControlLimits, History, MIN_DRIFT_RUNS, Signal, Trend};
use crate::metric::Metric;
use crate::replicates::Reproducibility;
use crate::stats::{Interval, wilson};
use crate::value::{Finite, SampleId, short_list};

/// There is nothing to give a verdict on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum JudgeError {
    #[error("{sample} has no concordance results{}", statuses(runs))]
    NoResults { sample: SampleId, origin: Origin, runs: Vec<RunWithoutResults> },
    #[error("{sample} has no reproducibility results")]
    NoReproducibility { sample: SampleId, origin: Origin },
    #[error("no run is named {name:?}; the runs are {}", short_list(known))]
    UnknownRun { name: String, known: Vec<String> },
    #[error("runs cannot be chosen by date, since none is recorded for {}", short_list(runs))]
    Undated { runs: Vec<String> },
    #[error("no run in scope is dated {since} or later; the newest is of {newest}")]
    NoneSince { since: Since, newest: Since },
}

fn statuses(runs: &[RunWithoutResults]) -> String {
    let list = short_list(runs.iter().map(|run| format!("{} ({})", run.name, run.status)));
    if runs.is_empty() { list } else { format!("; its runs are {list}") }
}

impl JudgeError {
    /// The tool that lacks required evidence. `None` means that the scope is at fault: a usage error.
    pub fn tool(&self) -> Option<Tool> {
        match self {
            Self::NoResults { origin, .. } => Some(origin.tool(Tool::GetConcordanceResults)),
            Self::NoReproducibility { origin, .. } => Some(origin.tool(Tool::GetReproducibility)),
            Self::UnknownRun { .. } | Self::Undated { .. } | Self::NoneSince { .. } => None,
        }
    }

    pub fn advice(&self) -> &'static str {
        match self {
            Self::NoResults { origin: Origin::Pipeline, .. } => {
                "Wait for a running run to finish, or check that the benchmarking step stored its results."
            }
            Self::NoResults { origin: Origin::Files, .. } => {
                "Give a summary from hap.py, vcfeval, Truvari or Aardvark, or two or more replicate VCFs."
            }
            Self::NoReproducibility { origin: Origin::Pipeline, .. } => {
                "Run the pipeline's reproducibility step on two or more replicates, or use --task concordance_only."
            }
            Self::NoReproducibility { origin: Origin::Files, .. } => {
                "Give two or more replicate VCFs, or use --task concordance_only."
            }
            Self::UnknownRun { .. } => "Give --run one of these names.",
            Self::Undated { .. } => "Keep hap.py's runinfo.json beside each summary, or use --last or --run.",
            Self::NoneSince { .. } => "Give --since an earlier date.",
        }
    }
}

pub fn judge(evidence: &Evidence, criteria: &Criteria) -> Result<Assessment, JudgeError> {
    let has_results = evidence.runs.iter().any(|run| run.results.is_some());
    let replicates = evidence.reproducibility.available().filter(|_| criteria.task.covers_reproducibility());
    let (sample, origin) = (evidence.sample.clone(), evidence.origin);
    if !criteria.task.covers_concordance() && replicates.is_none() {
        return Err(JudgeError::NoReproducibility { sample, origin });
    }
    let replicates_suffice = origin == Origin::Files && replicates.is_some();
    if criteria.task.covers_concordance() && !has_results && !replicates_suffice {
        let runs = evidence.runs.iter().map(without_results).collect();
        return Err(JudgeError::NoResults { sample, origin, runs });
    }

    let mut assessment = unjudged(evidence, criteria);
    let mut parts = Vec::new();
    if !criteria.task.covers_concordance() {
        assessment.leave_out("Concordance was not assessed: the task is reproducibility only.");
    } else if evidence.runs.is_empty() {
        assessment.leave_out("Concordance was not assessed: no benchmark result was given.");
    } else {
        assessment.judge_runs(evidence, criteria)?;
        parts.extend(assessment.runs.iter().map(|run| run.verdict));
    }

    let tool = origin.tool(Tool::GetReproducibility);
    match (&evidence.reproducibility, origin) {
        _ if !criteria.task.covers_reproducibility() => {
            assessment.leave_out("Reproducibility was not assessed: the task is concordance only.");
        }
        (Source::Available(figures), _) => {
            let judged = judge_reproducibility(figures, criteria);
            for lack in judged.checks.iter().filter_map(Check::lack_text) {
                assessment.miss(tool, None, lack);
            }
            parts.push(judged.verdict);
            assessment.reproducibility = Some(judged);
        }
        (Source::Unavailable, _) => parts.push(Verdict::Incomplete),
        (Source::NoData | Source::NotAsked, Origin::Pipeline) => {
            assessment.miss(tool, None, format!("{sample} has no reproducibility results"));
        }
        (Source::NoData | Source::NotAsked, Origin::Files) => {
            assessment.leave_out("Reproducibility was not assessed: it takes two or more replicate VCFs.");
        }
    }

    parts.extend(assessment.missing.iter().map(|_| Verdict::Incomplete));
    assessment.verdict = Verdict::worst(parts);
    assessment.note_thresholds(criteria);
    assessment.findings = findings::find(evidence, &assessment, criteria.effective_filter());
    Ok(assessment)
}

fn without_results(run: &Run) -> RunWithoutResults {
    RunWithoutResults { name: run.name.clone(), date: run.date, status: run.status.clone() }
}

fn unjudged(evidence: &Evidence, criteria: &Criteria) -> Assessment {
    let rules = criteria.rules();
    Assessment {
        sample: evidence.sample.clone(),
        task: criteria.task,
        verdict: Verdict::Incomplete,
        latest_verdict: None,
        runs: Vec::new(),
        runs_without_results: Vec::new(),
        runs_out_of_scope: Vec::new(),
        reproducibility: None,
        missing: Vec::new(),
        not_assessed: Vec::new(),
        history: History { series: Vec::new(), change: None },
        findings: Vec::new(),
        applied: Applied {
            profile: criteria.profile.as_ref().map(|profile| profile.id.clone()),
            thresholds: Vec::new(),
            filter: None,
            scope: criteria.effective_scope().clone(),
            order: evidence.order,
            min_variants: rules.min_variants,
            require_lower_bound: rules.require_lower_bound,
            fail_on: rules.fail_on.clone(),
        },
    }
}

impl Assessment {
    fn leave_out(&mut self, sentence: impl Into<String>) {
        self.not_assessed.push(sentence.into());
    }

    fn miss(&mut self, tool: Tool, run: Option<&str>, detail: String) {
        let missing = Missing { tool, run: run.map(str::to_owned), detail };
        let mut of_this_run = self.missing.iter().rev().take_while(|other| other.run == missing.run);
        if !of_this_run.any(|other| *other == missing) {
            self.missing.push(missing);
        }
    }

    fn judge_runs(&mut self, evidence: &Evidence, criteria: &Criteria) -> Result<(), JudgeError> {
        let filter = criteria.effective_filter();
        let tool = evidence.origin.tool(Tool::GetConcordanceResults);
        let mut runs = scope::select(&evidence.runs, criteria.effective_scope())?;
        self.runs_out_of_scope =
            runs.iter().filter(|(_, chosen)| !chosen).map(|(run, _)| run.name.clone()).collect();
        while runs.pop_if(|(_, chosen)| !*chosen).is_some() {}
        self.history = History::of(&runs, filter, criteria.rules());

        let mut chosen = runs.iter().filter(|(_, chosen)| *chosen).map(|&(run, _)| run).peekable();
        while let Some(run) = chosen.next() {
            let name = run.name.as_str();
            let Some(results) = &run.results else {
                // A run that failed or is still going owes no results, unless it is the one people will ask about.
                let is_excused = matches!(run.status, RunStatus::Running | RunStatus::Failed);
                if !is_excused || chosen.peek().is_none() {
                    self.miss(tool, Some(name), no_results(run, evidence.origin));
                }
                self.runs_without_results.push(without_results(run));
                self.latest_verdict = Some(Verdict::Incomplete);
                continue;
            };
            let judged = run::judge(run, results, &self.history, criteria);
            let lacks = judged.checks.iter().filter_map(Check::lack_text);
            for lack in run.problems.iter().map(run::describe).chain(lacks) {
                self.miss(tool, Some(name), format!("{name}: {lack}"));
            }
            if results.has_filters() {
                self.applied.filter = Some(filter);
            }
            self.latest_verdict = Some(judged.verdict);
            self.runs.push(judged);
        }
        self.require_history(tool, &criteria.rules().fail_on);
        Ok(())
    }

    /// Where a profile lets history fail a sample, a history too short to tell is not a pass.
    fn require_history(&mut self, tool: Tool, fail_on: &[Signal]) {
        let series = &self.history.series;
        // A lab that fixes some baselines has chosen which metrics it controls.
        let no_limits = !series.iter().any(|series| matches!(series.limits, ControlLimits::Profile(_)))
            && series.iter().any(|series| series.limits.baseline().is_none());
        let no_trend = series.iter().any(|series| matches!(series.trend, Trend::TooFewRuns { .. }));
        if no_limits && fail_on.iter().any(|signal| *signal != Signal::Drift) {
            let detail =
                "The profile requires control rules, but the runs are too few or too alike to set limits";
            self.miss(tool, None, detail.to_owned());
        }
        if no_trend && fail_on.contains(&Signal::Drift) {
            self.miss(
                tool,
                None,
                format!(
                    "The profile requires a drift test, but there are too few runs: it takes {MIN_DRIFT_RUNS}"
                ),
            );
        }
    }

    fn note_thresholds(&mut self, criteria: &Criteria) {
        for threshold in Metric::all().filter_map(|metric| criteria.threshold(metric)) {
            let metric = threshold.metric;
            if self.checks().any(|(_, check)| check.metric == metric) {
                self.applied.thresholds.push(threshold);
            } else if criteria.thresholds.iter().any(|flag| flag.metric() == metric) {
                self.leave_out(format!(
                    "The threshold given for {metric} was not used: no result has that metric."
                ));
            }
        }
    }
}

fn no_results(run: &Run, origin: Origin) -> String {
    match origin {
        Origin::Files => format!("{} has a runinfo.json but no summary", run.name),
        Origin::Pipeline => format!("{} has no results (status: {})", run.name, run.status),
    }
}

fn judge_reproducibility(figures: &Reproducibility, criteria: &Criteria) -> ReproducibilityAssessment {
    let check = |metric, reading| Check::new(metric, reading, criteria.threshold(metric), criteria.rules());
    let of_fractions = |value: Option<Finite>, interval| {
        let value = value.filter(|_| figures.n_variants > 0).ok_or(Lack::NoFractions)?.get();
        Ok(Reading { value, interval, variants: Some(figures.n_variants) })
    };
    let icc_interval =
        figures.icc_ci.map(|[lower, upper]| Interval { lower: lower.get(), upper: upper.get() });
    let mut checks = vec![
        check(Metric::Icc, of_fractions(figures.icc, icc_interval)),
        check(Metric::MedianCv, of_fractions(figures.median_cv, None)),
    ];
    checks.extend(figures.pairs.iter().map(|pair| {
        let reading = pair.overlap.ok_or(Lack::Undefined).map(|overlap| Reading {
            value: overlap.get(),
            interval: wilson(overlap.get(), pair.alleles),
            variants: Some(pair.alleles),
        });
        Check { pair: Some([pair.a.clone(), pair.b.clone()]), ..check(Metric::Overlap, reading) }
    }));
    let verdict = Verdict::worst(checks.iter().filter_map(|check| check.status.verdict()));
    ReproducibilityAssessment { verdict, checks, figures: figures.clone() }
}
