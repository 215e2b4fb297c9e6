//! What the balance of missed variants and false calls points to. The cut-offs are in docs/verdicts.md.

use super::within_run::{figure, seen};
use crate::assessment::{Pattern, RunAssessment, Sighting};
use crate::evidence::Benchmarker;
use crate::metric::{Measure, VariantType};

const TINY_RECALL: f64 = 0.5;
/// Even a parent's calls match a child's truth set less well than this.
const FAIR: f64 = 0.8;
/// False calls are the problem once their rate is this many times that of missed variants.
const LOPSIDED: f64 = 2.0;
/// With fewer, one error tips the balance.
const MIN_ERRORS: u64 = 5;

pub(super) fn find(run: &RunAssessment, kind: VariantType) -> Option<Sighting> {
    let (recall_metric, recall, recall_text) = figure(run, kind, Measure::Recall)?;
    let (precision_metric, precision, precision_text) = figure(run, kind, Measure::Precision)?;
    let (accuracy, title) = (run.total(kind)?, kind.title());
    let both = format!("{title} recall is {recall_text}, with a precision of {precision_text}");
    let assessed = accuracy.counts.map(|counts| counts.query_tp.saturating_add(counts.fp));
    let few_calls = assessed.zip(accuracy.truth_total).filter(|(calls, truth)| *calls < truth / 2);
    let has_enough_errors = accuracy.counts.is_none_or(|counts| counts.fp >= MIN_ERRORS);
    let is_lopsided = 1.0 - precision >= LOPSIDED * (1.0 - recall);

    let (pattern, text) = if recall < TINY_RECALL && precision >= FAIR {
        (Pattern::LowRecall, both)
    } else if let Some((calls, truth)) = few_calls {
        (Pattern::FewCalls, format!("{calls} {title} calls were compared with {truth} true variants"))
    } else if !has_enough_errors || !run.check(precision_metric)?.failed() {
        return None;
    } else if recall < FAIR && precision < FAIR {
        (Pattern::OtherVariants, both)
    } else if !is_lopsided {
        return None;
    } else if run.benchmarker == Benchmarker::Happy && assessed.is_some() && assessed == accuracy.query_total
    {
        // Of the benchmarkers, only hap.py counts the calls that it set aside.
        (Pattern::NoRegions, format!("{both}, and no call was left unassessed"))
    } else {
        (Pattern::FalseCalls, both)
    };
    let observation = seen(&run.name, text).with_metric(recall_metric, recall);
    Some((pattern, observation.with_metric(precision_metric, precision)))
}
