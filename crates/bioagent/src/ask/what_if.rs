//! Judging a stored run again by other rules.

use std::collections::BTreeMap;
use std::fmt;

use bioagent_qc::{
    Assessment, Criteria, Filter, JudgeError, Metric, Scope, ThresholdOverride, Verdict, judge,
};
use serde::Serialize;

use super::sections::{failures, listed, shortened};
use crate::Basis;

/// What a what-if changes. All else stays as it was in the run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Changes {
    pub thresholds: Vec<ThresholdOverride>,
    /// Replaces the run's whole scope, and its profile's.
    pub scope: Option<Scope>,
    pub filter: Option<Filter>,
}

impl From<Vec<ThresholdOverride>> for Changes {
    fn from(thresholds: Vec<ThresholdOverride>) -> Self {
        Self { thresholds, ..Self::default() }
    }
}

impl Changes {
    fn laid_over(&self, criteria: &Criteria) -> Criteria {
        let mut criteria = criteria.clone();
        criteria.thresholds.extend(&self.thresholds);
        criteria.filter = self.filter.or(criteria.filter);
        if let Some(scope) = &self.scope {
            criteria.scope = scope.clone();
            criteria.profile.iter_mut().for_each(|profile| profile.rules.scope = Scope::default());
        }
        criteria
    }
}

/// A sample's verdict before and after some [`Changes`]. `Display` says it in words.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct WhatIf {
    pub before: Verdict,
    pub after: Verdict,
    pub thresholds: Vec<ThresholdChange>,
    /// The runs that are judged instead, in words.
    pub scope: Option<String>,
    pub filter: Option<Filter>,
    /// The runs whose verdict differs, oldest first.
    pub changed_runs: Vec<RunChange>,
    /// Every run that would fail, changed or not.
    pub failing_runs: Vec<String>,
    /// Every check that would fail, a sentence each.
    pub failed_checks: Vec<String>,
    /// What could not be judged, and changes that had nothing to act on.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(super) assessment: Assessment,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct ThresholdChange {
    pub metric: Metric,
    /// `None` if the metric had no threshold.
    pub before: Option<f64>,
    pub after: f64,
}

/// A verdict is `None` where the run is not judged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RunChange {
    pub run: String,
    pub before: Option<Verdict>,
    pub after: Option<Verdict>,
}

/// Judges the run's evidence again. `stored` is the verdict in its report. It reads and stores nothing.
pub fn what_if(basis: &Basis, stored: Verdict, changes: &Changes) -> Result<WhatIf, JudgeError> {
    let before = judge(&basis.evidence, &basis.criteria)?;
    let after = judge(&basis.evidence, &changes.laid_over(&basis.criteria))?;
    let (was, now) = (verdicts(&before), verdicts(&after));
    let changed_runs = basis.evidence.runs.iter().filter_map(|run| {
        let (before, after) = (was.get(&*run.name).copied(), now.get(&*run.name).copied());
        (before != after).then(|| RunChange { run: run.name.clone(), before, after })
    });
    let thresholds: BTreeMap<Metric, f64> =
        changes.thresholds.iter().map(|threshold| (threshold.metric(), threshold.value())).collect();
    let change = |(metric, after)| ThresholdChange {
        metric,
        before: basis.criteria.threshold(metric).map(|threshold| threshold.value),
        after,
    };
    let failing = after.runs.iter().filter(|run| run.verdict == Verdict::Fail);
    let outdated = (stored != before.verdict).then(|| {
        format!(
            "The report says {stored}, by an earlier release's rules. With nothing changed, this one says {}",
            before.verdict
        )
    });
    Ok(WhatIf {
        before: before.verdict,
        after: after.verdict,
        thresholds: thresholds.into_iter().map(change).collect(),
        scope: changes.scope.as_ref().map(Scope::to_string),
        filter: changes.filter,
        changed_runs: changed_runs.collect(),
        failing_runs: failing.map(|run| run.name.clone()).collect(),
        failed_checks: failures(&after),
        notes: outdated.into_iter().chain(notes(changes, &after)).collect(),
        assessment: after,
    })
}

fn verdicts(assessment: &Assessment) -> BTreeMap<&str, Verdict> {
    assessment.runs.iter().map(|run| (&*run.name, run.verdict)).collect()
}

fn notes(changes: &Changes, after: &Assessment) -> Vec<String> {
    let mut notes: Vec<String> = after.missing.iter().map(|missing| missing.detail.clone()).collect();
    for metric in changes.thresholds.iter().map(|threshold| threshold.metric()) {
        if !after.checks().any(|(_, check)| check.metric == metric) {
            notes.push(format!(
                "The threshold on {} was not used: this analysis has no such figure",
                metric.title()
            ));
        }
    }
    if changes.filter.is_some() && after.applied.filter.is_none() {
        notes.push("The filter was not used: these results have no separate PASS and ALL rows".to_owned());
    }
    notes
}

impl WhatIf {
    /// What was supposed, so that a reader sees how the question was taken.
    pub(super) fn conditions(&self) -> String {
        let threshold = |&ThresholdChange { metric, before, after }: &ThresholdChange| {
            let side = metric.definition().better.limit();
            let was = before.map_or("none".to_owned(), |before| metric.format_threshold(before));
            format!(
                "a {side} {} of {} (in the analysis: {was})",
                metric.title(),
                metric.format_threshold(after)
            )
        };
        let parts = (self.thresholds.iter().map(threshold))
            .chain(self.scope.iter().map(|scope| format!("{scope} judged")))
            .chain(self.filter.map(|filter| format!("the {filter} rows")));
        let parts: Vec<String> = parts.collect();
        if parts.is_empty() { "nothing changed".to_owned() } else { parts.join(", and ") }
    }

    pub(super) fn headline(&self) -> String {
        let (conditions, sample, before, after) =
            (self.conditions(), &self.assessment.sample, self.before, self.after);
        if before == after {
            format!("With {conditions}, the verdict for {sample} would still be {after}.")
        } else {
            format!("With {conditions}, the verdict for {sample} would change from {before} to {after}.")
        }
    }
}

impl fmt::Display for WhatIf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.headline())?;
        let (failing, judged) = (&self.failing_runs, self.assessment.runs.len());
        match (failing.len(), judged) {
            (_, 0) => {}
            (0, _) => write!(f, "\n\nRuns that would fail: 0 of {judged}.")?,
            (count, _) => write!(f, "\n\nRuns that would fail: {count} of {judged} ({}).", listed(failing))?,
        }
        let change = |RunChange { run, before, after }: &RunChange| {
            let name = |verdict: &Option<Verdict>| verdict.map_or("not judged", Verdict::name);
            format!("{run}: from {} to {}", name(before), name(after))
        };
        let changed: Vec<String> = self.changed_runs.iter().map(change).collect();
        for (title, lines) in [
            ("Runs that would change", &changed),
            ("Checks that would fail", &self.failed_checks),
            ("Notes", &self.notes),
        ] {
            if !lines.is_empty() {
                write!(f, "\n\n{title}:")?;
                shortened(lines.clone()).iter().try_for_each(|line| write!(f, "\n- {line}"))?;
            }
        }
        Ok(())
    }
}
