//! Levey-Jennings charts.

use bioagent_qc::{Baseline, ControlLimits, Series};

use super::sources::source;
use super::words::list;
use crate::plot::{Figure, Kind, Plot, Point, Rule, RuleKind};
use crate::report::Analysis;
use crate::tone::Tone;

pub fn figure(analysis: &Analysis) -> Option<Figure> {
    let plot = |series: &Series| {
        let Baseline { mean, sd } = series.limits.baseline()?;
        let lines = [
            (-3, RuleKind::Limit),
            (-2, RuleKind::Warning),
            (0, RuleKind::Centre),
            (2, RuleKind::Warning),
            (3, RuleKind::Limit),
        ];
        let rule = |(sds, kind): (i8, _)| {
            let label = if sds == 0 { "mean".to_owned() } else { format!("{sds:+} SD") };
            Rule { value: mean + f64::from(sds) * sd, label, kind }
        };
        let limits =
            analysis.assessment.applied.thresholds.iter().filter(|limit| limit.metric == series.metric);
        let limits: Vec<f64> = limits.map(|limit| limit.value).collect();
        let point = |point: &bioagent_qc::Point| {
            let tone = match point.violations.as_slice() {
                [] => Tone::Good,
                rules if rules.iter().any(|rule| rule.rejects()) => Tone::Bad,
                _ => Tone::Doubtful,
            };
            Point {
                label: point.run.clone(),
                value: Some(point.value),
                value_text: format!(
                    "{} {}",
                    series.metric.format_against(point.value, &limits),
                    list(&point.violations)
                ),
                interval: None,
                tone: point.z.map(|_| tone),
            }
        };
        let origin = match series.limits {
            ControlLimits::FirstRuns { runs, .. } => format!("first {runs} runs"),
            _ => "profile".to_owned(),
        };
        let kind =
            Kind::Series { points: series.points.iter().map(point).collect(), rules: lines.map(rule).into() };
        Some(Plot { title: format!("{} (limits: {origin})", series.metric.title()), kind })
    };
    let plots: Vec<Plot> = analysis.assessment.history.series.iter().filter_map(plot).collect();
    (!plots.is_empty()).then(|| Figure {
        title: "Levey-Jennings charts".into(),
        key: "○ baseline run, ● in control, ▲ 1-2s warning, ✕ breaks a Westgard rule. Dots mark 2 SD and dashes 3 SD: control limits, not thresholds.".into(),
        source: source(analysis, None),
        plots,
    })
}
