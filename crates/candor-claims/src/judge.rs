//! Decides a comparison against the declared values, limits and statuses.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::facts::Facts;
use crate::labels::{Binding, Label, LabelKind};
use crate::number::{Number, shown};

pub enum Test {
    Verdict(bool),
    Limit(Ordering),
    Figure(Ordering, Number),
    Rival(Ordering, Binding),
}

#[derive(Clone, Copy)]
pub enum Quantity {
    Every,
    Some,
    Exactly {
        kind: LabelKind,
        count: usize,
        of: Option<usize>,
    },
    /// Good news must then be true throughout, and bad news somewhere.
    Unsaid,
}

pub struct Claim {
    pub test: Test,
    pub is_negated: bool,
    pub quantity: Quantity,
    /// The kind of label that it is said of.
    pub kind: Option<LabelKind>,
    /// The figure that it is said of.
    pub value: Option<Number>,
}

/// The claim, tried on one value or status.
struct Case<'a> {
    labels: &'a [Label],
    value: Option<f64>,
    passed: Option<bool>,
    holds: bool,
    is_good_news: bool,
}

/// Why the claim is false of what `binding` names; `None` if it is true, or about nothing that was declared.
pub fn objection(claim: &Claim, binding: &Binding, facts: &Facts) -> Option<String> {
    // "Run 1 and run 3 pass" is said of each.
    match binding.0.iter().find(|bound| bound.labels.len() > 1) {
        Some(list) if !matches!(claim.quantity, Quantity::Exactly { .. }) => {
            list.labels.iter().take(16).find_map(|label| {
                let mut one = binding.clone();
                one.0
                    .iter_mut()
                    .filter(|bound| bound.kind == list.kind)
                    .for_each(|bound| bound.labels = vec![*label]);
                objection_to_one(claim, &one, facts)
            })
        }
        _ => objection_to_one(claim, binding, facts),
    }
}

fn objection_to_one(claim: &Claim, binding: &Binding, facts: &Facts) -> Option<String> {
    let cases = cases(claim, binding, facts);
    let is_good_news = cases.first()?.is_good_news;
    let holds = match claim.quantity {
        Quantity::Exactly { kind, count, of } => {
            let mut groups = BTreeMap::new();
            for case in &cases {
                if let Some(label) = case.labels.iter().find(|label| label.kind == kind) {
                    let holds = groups.entry(label).or_insert(case.holds);
                    *holds = if is_good_news { *holds && case.holds } else { *holds || case.holds };
                }
            }
            let found = groups.values().filter(|holds| **holds).count();
            let is_named = binding.named().any(|bound| bound.kind == kind);
            let is_wrong = !groups.is_empty()
                && (found != count || of.is_some_and(|of| of != groups.len() && !is_named));
            return is_wrong.then(|| format!("This is true of {found} out of {}.", groups.len()));
        }
        Quantity::Every => cases.iter().all(|case| case.holds),
        Quantity::Unsaid if is_good_news => cases.iter().all(|case| case.holds),
        Quantity::Some | Quantity::Unsaid => cases.iter().any(|case| case.holds),
    };
    let case = cases.iter().find(|case| !case.holds && !holds)?;
    let name = if case.labels.is_empty() {
        "the whole".to_owned()
    } else {
        facts.evidence.labels.describe(case.labels)
    };
    let verdict = case.passed.map_or("could not be judged", |passed| if passed { "passes" } else { "fails" });
    Some(match (case.value, facts.limit_for(case.labels)) {
        (Some(value), Some(limit)) => {
            let side = if limit.is_minimum { "minimum" } else { "maximum" };
            format!(
                "This is false: {name} is {} and {verdict} its {side} of {}.",
                shown(value),
                shown(limit.value)
            )
        }
        (Some(value), None) => format!("This is false: {name} is {}.", shown(value)),
        (None, _) => format!("This is false: {name} {verdict}."),
    })
}

fn cases<'a>(claim: &Claim, binding: &Binding, facts: &'a Facts) -> Vec<Case<'a>> {
    let has = |labels: &[Label], kind| labels.iter().any(|label| label.kind == kind);
    let is_meant =
        |labels: &[Label]| binding.admits(labels) && claim.kind.is_none_or(|kind| has(labels, kind));
    let values = facts.values.iter().filter(|(labels, _)| is_meant(labels));
    let mut cases: Vec<Case> =
        values.filter_map(|(labels, value)| try_value(claim, labels, *value, facts)).collect();
    if let Test::Verdict(claimed) = claim.test {
        let is_good_news = claimed != claim.is_negated;
        cases.extend(facts.statuses.iter().filter(|(labels, _)| is_meant(labels)).map(|(labels, passed)| {
            let holds = if claim.is_negated { *passed != Some(claimed) } else { *passed == Some(claimed) };
            Case { labels, value: None, passed: *passed, holds, is_good_news }
        }));
    }
    let coverage = |case: &Case| binding.named().filter(|bound| has(case.labels, bound.kind)).count();
    let best = cases.iter().map(coverage).max();
    cases.retain(|case| Some(coverage(case)) == best);
    let mut prefer = |is_preferred: &dyn Fn(&Case) -> bool| {
        if cases.iter().any(is_preferred) {
            cases.retain(is_preferred);
        }
    };
    prefer(&|case| claim.value.zip(case.value).is_some_and(|(written, value)| written.prints(value)));
    // A status says it all, where there is one for exactly what is named.
    let is_spoken_of = |label: &Label| {
        claim.kind == Some(label.kind) || binding.0.iter().any(|bound| bound.kind == label.kind)
    };
    prefer(&|case| {
        case.value.is_none()
            && case.labels.iter().all(is_spoken_of)
            && (claim.kind.is_none() || !case.labels.is_empty())
    });
    // "Every metric is above its threshold" is not meant of the few that have a maximum.
    if !matches!(claim.test, Test::Verdict(_)) {
        prefer(&|case| facts.limit_for(case.labels).is_some_and(|limit| limit.is_minimum));
    }
    cases
}

fn try_value<'a>(claim: &Claim, labels: &'a [Label], value: f64, facts: &Facts) -> Option<Case<'a>> {
    let limit = facts.limit_for(labels);
    let passed = limit.map(|limit| limit.is_met_by(value));
    let is_good = |side: Ordering| limit.is_none_or(|limit| limit.is_minimum == (side == Ordering::Greater));
    // A tie counts for the good side, as a value equal to its limit passes.
    let lies = |side: Ordering, other: f64| {
        if (value - other).abs() < 1e-12 { is_good(side) } else { value.total_cmp(&other) == side }
    };
    let (holds, is_good_news) = match &claim.test {
        Test::Verdict(claimed) => (passed? == *claimed, *claimed),
        Test::Limit(side) => (lies(*side, limit?.value), is_good(*side)),
        Test::Figure(side, figure) => (lies(*side, figure.beside(value)), is_good(*side)),
        Test::Rival(side, rival) => {
            let is_counterpart = |other: &[Label]| {
                let is_like = |label: &Label| {
                    labels.contains(label) || rival.0.iter().any(|bound| bound.kind == label.kind)
                };
                other != labels
                    && other.len() == labels.len()
                    && rival.admits(other)
                    && other.iter().all(is_like)
            };
            let mut rivals = facts
                .values
                .iter()
                .take(crate::evidence::MOST_CANDIDATES)
                .filter(|(other, _)| is_counterpart(other))
                .peekable();
            rivals.peek()?;
            (rivals.any(|(_, other)| lies(*side, *other)), false)
        }
    };
    Some(Case {
        labels,
        value: Some(value),
        passed,
        holds: holds != claim.is_negated,
        is_good_news: is_good_news != claim.is_negated,
    })
}
