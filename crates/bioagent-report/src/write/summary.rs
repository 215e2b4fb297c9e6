//! The notice, the verdict and what led to it.

use bioagent_qc::{Assessment, Check, Metric, Signal, Status, Tool, Verdict};

use super::causes;
use super::words::{self, list, plural, runs, runs_with};
use crate::document::{Block, Text};
use crate::report::Analysis;

/// With more gaps than this, the notice counts those of a tool after its first.
const GAPS_SPELT_OUT: usize = 6;

/// Checks of one kind, each with its run.
type Group<'a> = Vec<(Option<&'a str>, &'a Check)>;

pub fn notice(analysis: &Analysis) -> Option<String> {
    if analysis.notice.is_some() && analysis.gaps.len() <= GAPS_SPELT_OUT {
        return analysis.notice.clone();
    }
    let mut gaps: Vec<(&str, String)> = analysis.gaps.iter().map(|gap| (&*gap.tool, gap.reason())).collect();
    if gaps.is_empty() {
        gaps.extend(analysis.assessment.missing.iter().map(|lack| (lack.tool.name(), lack.detail.clone())));
    }
    let is_long = gaps.len() > GAPS_SPELT_OUT;
    let by_tool = group_by(gaps, |(tool, reason)| (*tool, (!is_long).then(|| reason.clone())));
    let parts = by_tool.iter().filter_map(|gaps| {
        let ((tool, reason), rest) = gaps.split_first()?;
        let more = if rest.is_empty() { String::new() } else { format!(" (and {} more)", rest.len()) };
        Some(format!("{tool}: {reason}{more}"))
    });
    let parts: Vec<String> = parts.collect();
    analysis.is_partial().then(|| format!("Notice: this answer is partial. {}.", parts.join("; ")))
}

/// Groups in the order of their first items.
pub fn group_by<T, K: PartialEq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let own = key(&item);
        match groups.iter_mut().find(|(other, _)| *other == own) {
            Some((_, group)) => group.push(item),
            None => groups.push((own, vec![item])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

fn verb(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "passes",
        Verdict::Incomplete => "is incomplete",
        Verdict::Fail => "fails",
    }
}

pub fn headline(analysis: &Analysis) -> String {
    let assessment = &analysis.assessment;
    let mut sentences = Vec::from_iter(of_runs(assessment));
    sentences.extend(of_latest(assessment));
    match &assessment.reproducibility {
        Some(judged) => sentences.push(format!("Reproducibility {}.", verb(judged.verdict))),
        None if is_reproducibility_lost(analysis) => sentences.push("Reproducibility is unknown.".to_owned()),
        None => {}
    }
    if assessment.verdict == Verdict::Incomplete {
        sentences.push("This is not a pass.".to_owned());
    }
    sentences.extend(assessment.warnings().iter().map(|title| format!("Warning: {title}.")));
    sentences.join(" ")
}

pub fn is_reproducibility_lost(analysis: &Analysis) -> bool {
    let assessment = &analysis.assessment;
    assessment.reproducibility.is_none()
        && (analysis.gaps.iter().any(|gap| gap.tool == Tool::GetReproducibility.name())
            || assessment.missing.iter().any(|lack| lack.tool == Tool::GetReproducibility))
}

fn of_runs(assessment: &Assessment) -> Option<String> {
    let total = assessment.runs.len();
    let [failing, open] = [Verdict::Fail, Verdict::Incomplete].map(|verdict| runs_with(assessment, verdict));
    let share = |names: &[&str], one, many| {
        let verb = if names.len() == 1 { one } else { many };
        format!("{} of {total} runs {verb} ({})", names.len(), runs(assessment, names))
    };
    let (fail, lack) = (share(&failing, "fails", "fail"), share(&open, "is incomplete", "are incomplete"));
    Some(match (assessment.runs.as_slice(), failing.len(), open.len()) {
        ([], ..) => return None,
        ([only], ..) => format!("Run {} {}.", only.name, verb(only.verdict)),
        (_, 0, 0) if total == 2 => "Both runs pass.".to_owned(),
        (_, 0, 0) => format!("All {total} runs pass."),
        (_, count, _) if count == total => format!("Each of the {total} runs fails."),
        (_, _, 0) => format!("{fail}."),
        (_, 0, _) => format!("{lack}."),
        _ => format!("{fail}, and {lack}."),
    })
}

fn of_latest(assessment: &Assessment) -> Option<String> {
    let verdict = assessment.latest_verdict?;
    match assessment.runs.last().filter(|run| run.verdict == verdict) {
        None => Some("The latest run has no results.".to_owned()),
        Some(_) if assessment.runs.iter().all(|run| run.verdict == verdict) => None,
        // The latest may be a run without results, so an incomplete one goes unnamed.
        Some(_) if verdict == Verdict::Incomplete => Some("The latest run is incomplete.".to_owned()),
        Some(run) => Some(format!("The latest, {}, {}.", run.name, verb(verdict))),
    }
}

pub fn section(analysis: &Analysis) -> Vec<Block> {
    let assessment = &analysis.assessment;
    let mut points: Vec<Text> =
        groups(assessment, Check::failed).iter().filter_map(|group| failure(assessment, group)).collect();
    points.extend(history_failures(assessment));
    points.extend(lacks(analysis));
    points.extend(uncertain(assessment));
    if points.is_empty() {
        points.extend(closest_pass(assessment));
    }
    if !assessment.runs_without_results.is_empty() {
        let named =
            assessment.runs_without_results.iter().map(|run| format!("{} ({})", run.name, run.status));
        points.push(format!("Without results, and so not judged: {}.", list(named)).into());
    }
    if !assessment.runs_out_of_scope.is_empty() {
        let others = plural(assessment.runs_out_of_scope.len(), "other run is", "other runs are");
        points.push(format!("The verdict covers {}; {others} not judged.", assessment.applied.scope).into());
    }
    points.extend(super::reproducibility::restriction(assessment).map(Text::from));
    points.extend(assessment.not_assessed.iter().map(|sentence| sentence.as_str().into()));

    let mut blocks = vec![Block::Bullets(points)];
    blocks.extend(causes::blocks(assessment));
    let summary = analysis.prose.iter().flat_map(|prose| [&prose.summary, &prose.interpretation]);
    blocks.extend(words::model_block(analysis, summary.flat_map(|text| words::paragraphs(text)).collect()));
    blocks
}

fn groups(assessment: &Assessment, is_wanted: impl Fn(&Check) -> bool) -> Vec<Group<'_>> {
    group_by(assessment.checks().filter(|(_, check)| is_wanted(check)), |(_, check)| {
        (check.metric, &check.stratum)
    })
}

/// How far a value lies on the good side of its threshold.
fn margin(check: &Check) -> Option<f64> {
    let above = check.value? - check.threshold?.value;
    Some(if check.metric.higher_is_better() { above } else { -above })
}

fn tightest<'a>(checks: &Group<'a>) -> Option<(Option<&'a str>, &'a Check)> {
    let margins = checks.iter().filter_map(|&(run, check)| Some((margin(check)?, run, check)));
    margins.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, run, check)| (run, check))
}

/// `0.0400 below its threshold of 0.95`. The distance is between the two figures as they are shown.
fn distance(check: &Check) -> Option<String> {
    let threshold = check.threshold?.value;
    let (value, limit) = (check.value_text()?, check.metric.format_threshold(threshold));
    let digits = [&value, &limit].map(|text| text.trim_end_matches('%'));
    let decimals = digits.iter().filter_map(|text| Some(text.split_once('.')?.1.len())).max()?;
    let above = value.trim_end_matches('%').parse::<f64>().ok()? - threshold;
    let unit = if check.metric == Metric::MedianCv { " points" } else { "" };
    let side = if above > 0.0 { "above" } else { "below" };
    Some(if above == 0.0 {
        format!("at its threshold of {limit}")
    } else {
        format!("{:.decimals$}{unit} {side} its threshold of {limit}", above.abs())
    })
}

fn failure(assessment: &Assessment, group: &Group) -> Option<Text> {
    let (run, worst) = tightest(group)?;
    let place =
        run.filter(|_| assessment.runs.len() > 1).map_or_else(String::new, |run| format!(" in {run}"));
    let (value, distance) = (worst.value_text()?, distance(worst)?);
    let mut text = match (group.len(), run) {
        (1, _) => format!(" is {value}{place}, {distance}."),
        (count, None) => format!(" is {value}, {distance}: the worst of {count} failing pairs."),
        (count, Some(_)) => {
            let names: Vec<&str> = group.iter().filter_map(|(run, _)| *run).collect();
            // The headline has named them already if they are all the failing runs.
            let is_named = names == runs_with(assessment, Verdict::Fail);
            let names = if is_named { String::new() } else { format!(" ({})", runs(assessment, &names)) };
            format!(" fails in {count} runs{names}. The worst is {value}{place}, {distance}.")
        }
    };
    let marginal = group.iter().filter(|(_, check)| check.status == Status::MarginalFail).count();
    let band = worst.threshold?.marginal.map(|limit| worst.metric.format_threshold(limit));
    text += &match (worst.status, band) {
        (Status::LowerBoundFail, _) => {
            format!(
                " It fails because the profile demands that its whole interval ({}) pass.",
                worst.interval_text()?
            )
        }
        (_, None) => String::new(),
        (Status::MarginalFail, Some(_)) if group.len() == 1 => " This is marginal.".to_owned(),
        (_, Some(_)) if marginal == group.len() => " Each failure is marginal.".to_owned(),
        (_, Some(band)) if marginal == 0 && group.len() > 1 => {
            format!(" None is marginal: that band ends at {band}.")
        }
        (_, Some(band)) if marginal == 0 => format!(" This is not marginal: that band ends at {band}."),
        (_, Some(_)) => format!(" Of these, {} marginal.", plural(marginal, "is", "are")),
    };
    Some(Text::strong(worst.title()).and(text))
}

fn history_failures(assessment: &Assessment) -> Vec<Text> {
    let all = assessment.runs.iter().flat_map(|run| run.history_failures.iter().map(move |why| (run, why)));
    let sentence = |group: &Vec<_>| {
        let &(_, why): &(&bioagent_qc::RunAssessment, &bioagent_qc::HistoryFailure) = group.first()?;
        let names: Vec<&str> = group.iter().map(|(run, _)| run.name.as_str()).collect();
        let metrics = group_by(group.iter().map(|(_, why)| why.metric), |metric| *metric);
        let metrics = list(metrics.iter().filter_map(|same| Some(same.first()?.title())));
        let text = format!(" in {metrics} fails {}, as the profile demands.", runs(assessment, &names));
        Some(
            Text::strong(match why.signal {
                Signal::Drift => "Drift".to_owned(),
                rule => format!("Control rule {rule}"),
            })
            .and(text),
        )
    };
    group_by(all, |(_, why)| why.signal).iter().filter_map(sentence).collect()
}

fn lacks(analysis: &Analysis) -> Vec<Text> {
    let assessment = &analysis.assessment;
    let bare = assessment.missing.iter().map(|lack| {
        let own = lack
            .run
            .as_deref()
            .and_then(|run| Some((run, lack.detail.strip_prefix(run)?.strip_prefix(": ")?)));
        own.map_or((None, lack.detail.as_str()), |(run, what)| (Some(run), what))
    });
    // A run with no results at all is named once, with its status.
    let is_empty_run = |detail: &str| {
        let without = |name: &str| assessment.runs_without_results.iter().any(|run| run.name == name);
        assessment
            .missing
            .iter()
            .any(|lack| lack.detail == detail && lack.run.as_deref().is_some_and(without))
    };
    let groups = group_by(bare.filter(|(run, what)| run.is_some() || !is_empty_run(what)), |(_, what)| *what);
    let sentence = |group: &Vec<(Option<&str>, &str)>| {
        let names: Vec<&str> = group.iter().filter_map(|(run, _)| *run).collect();
        let place =
            if names.is_empty() { String::new() } else { format!(" in {}", runs(assessment, &names)) };
        Some(Text::strong("Not checked").and(format!("{place}: {}.", group.first()?.1)))
    };
    let mut lacks: Vec<Text> = groups.iter().filter_map(sentence).collect();
    let tool = Tool::GetReproducibility;
    if is_reproducibility_lost(analysis) && !assessment.missing.iter().any(|lack| lack.tool == tool) {
        let why = words::because(analysis, tool.name());
        lacks.push(Text::strong("Not checked").and(format!(": reproducibility, since {why}.")));
    }
    lacks
}

fn uncertain(assessment: &Assessment) -> Option<Text> {
    let checks: Group =
        assessment.checks().filter(|(_, check)| check.status == Status::UncertainPass).collect();
    let (run, check) = tightest(&checks)?;
    let place = run.map_or_else(String::new, |run| format!(" in {run}"));
    let lead = plural(checks.len(), "pass is uncertain", "passes are uncertain");
    let example = if checks.len() > 1 { "for one, " } else { "" };
    Some(Text::strong(lead).and(format!(
        ": {example}{} is {}{place}, but its 95% interval ({}) reaches below {}.",
        check.title(),
        check.value_text()?,
        check.interval_text()?,
        check.metric.format_threshold(check.threshold?.value)
    )))
}

fn closest_pass(assessment: &Assessment) -> Option<Text> {
    // The CV is on another scale, so its margin cannot be ranked with the others.
    let is_ranked = |check: &Check| check.status == Status::Pass && check.metric != Metric::MedianCv;
    let (run, check) = tightest(&assessment.checks().filter(|(_, check)| is_ranked(check)).collect())?;
    let place = run.map_or_else(String::new, |run| format!(" in {run}"));
    let (title, value) = (check.title(), check.value_text()?);
    Some(format!("The narrowest margin: {title} is {value}{place}, {}.", distance(check)?).into())
}
