//! Levey-Jennings charts.

use bioagent_qc::{Assessment, Baseline, ControlLimits};

use super::figures::{callouts, range, run_labels};
use super::labels::Labels;
use super::sources::source;
use super::words::day;
use crate::plot::{Figure, Kind, Plot, Point, Rule, RuleKind, Series, Window};
use crate::report::Analysis;
use crate::tone::Tone;

/// The scale, in SDs on each side of the mean. It is fixed, so that no outlier squeezes the limits.
const REACH: f64 = 4.2;
const LINES: [(i8, RuleKind); 5] = [
    (-3, RuleKind::Limit),
    (-2, RuleKind::Warning),
    (0, RuleKind::Centre),
    (2, RuleKind::Warning),
    (3, RuleKind::Limit),
];

pub fn figure(analysis: &Analysis) -> Option<Figure> {
    let (assessment, labels) = (&analysis.assessment, run_labels(&analysis.assessment));
    let plots: Vec<Plot> =
        assessment.history.series.iter().filter_map(|series| chart(assessment, &labels, series)).collect();
    (!plots.is_empty()).then(|| Figure {
        title: "Levey-Jennings charts".into(),
        key: "○ baseline run, ● in control, ▲ 1-2s warning, ✕ fails a check or breaks a Westgard rule. An arrow pins a value beyond the scale to its edge. Dots mark 2 SD and dashes 3 SD: control limits, not thresholds.".into(),
        source: source(analysis, None),
        plots,
    })
}

fn chart(assessment: &Assessment, labels: &Labels, series: &bioagent_qc::Series) -> Option<Plot> {
    let (metric, Baseline { mean, sd }) = (series.metric, series.limits.baseline()?);
    let definition = metric.definition();
    // Enough digits to tell lines that are one SD apart.
    let decimals = definition.decimals.max(-sd.log10().floor() as usize);
    let shown = |value: f64, decimals: usize| format!("{value:.decimals$}{}", definition.unit.symbol());
    let rules = LINES.map(|(sds, kind)| {
        let label = if sds == 0 { "mean".to_owned() } else { format!("{sds:+} SD").replace('-', "−") };
        Rule { value: mean + f64::from(sds) * sd, label, kind }
    });
    let possible = rules.iter().map(|rule| rule.value).filter(|value| range(metric).contains(value));
    let window = Window {
        span: mean - REACH * sd..=mean + REACH * sd,
        ticks: possible.map(|value| (value, shown(value, decimals))).collect(),
    };

    let limits = assessment.applied.thresholds.iter().filter(|limit| limit.metric == metric);
    let limits: Vec<f64> = limits.map(|limit| limit.value).collect();
    let point = |point: &bioagent_qc::Point| {
        let value = metric.format_against(point.value, &limits);
        let (tone, why) = standing(point);
        Point {
            name: point.run.clone(),
            label: labels.of(&point.run),
            day: point.date.map(day),
            value: Some(point.value),
            value_text: why.map_or_else(|| value.clone(), |why| format!("{value}, {why}")),
            interval: None,
            tone,
        }
    };
    let points: Vec<Point> = series.points.iter().map(point).collect();
    let is_pinned = |point: &Point| point.value.is_some_and(|value| !window.span.contains(&value));
    let (callouts, rest) = callouts(&points, mean, |point| point.tone == Some(Tone::Bad) || is_pinned(point));

    let origin = match series.limits {
        ControlLimits::FirstRuns { runs, .. } => format!("{runs} baseline runs"),
        _ => "the profile".to_owned(),
    };
    let [mean, sd] = [mean, sd].map(|value| shown(value, decimals + 1));
    let rest = rest.map_or_else(String::new, |rest| format!(" {rest}"));
    Some(Plot {
        title: metric.title(),
        note: Some(format!("Mean {mean} and SD {sd}, from {origin}.{rest}")),
        range: range(metric),
        kind: Kind::Series(Series { points, rules: rules.into(), window: Some(window), callouts }),
    })
}

/// A run's mark, and the reason for it in a word or two.
fn standing(point: &bioagent_qc::Point) -> (Option<Tone>, Option<String>) {
    match (point.violations.iter().find(|rule| rule.rejects()), point.violations.first()) {
        (Some(rule), _) => (Some(Tone::Bad), Some(rule.to_string())),
        _ if point.failed => (Some(Tone::Bad), Some("run fails".to_owned())),
        (None, Some(warning)) => (Some(Tone::Doubtful), Some(warning.to_string())),
        (None, None) => (point.z.map(|_| Tone::Good), None),
    }
}
