//! A vertical scale, with its ticks on the left and its rules named on the right.

use maud::{Markup, html};

use super::pen::{LINE_HEIGHT, WIDTH, label, line, width};
use super::scale::Scale;
use crate::plot::{Rule, RuleKind};
use crate::render::markup::each;

const GAP: f64 = 4.0;
/// Plots side by side line up, unless a label needs more.
const LEAST_MARGIN: f64 = 40.0;

pub struct Frame {
    pub left: f64,
    pub right: f64,
    pub grid: Markup,
    pub rules: Markup,
}

impl Frame {
    pub fn new(y: &Scale, ticks: &[(f64, String)], rules: &[Rule]) -> Self {
        let left = margin(ticks.iter().map(|(_, text)| text));
        let right = WIDTH - margin(rules.iter().map(|rule| &rule.label));
        let across = |class, at| line(class, (left, at), (right, at));
        let grid = html! {
            @for (value, text) in ticks {
                (across("grid", y.at(*value))) (label("tick", "end", left - GAP, y.at(*value) + 3.5, text))
            }
        };
        let mut ranked: Vec<&Rule> = rules.iter().collect();
        ranked.sort_by_key(|rule| rule.kind == RuleKind::Warning);
        let mut taken: Vec<f64> = Vec::new();
        let rules = each(ranked.into_iter().map(|rule| {
            let at = y.at(rule.value);
            let class = match rule.kind {
                RuleKind::Centre => "centre",
                RuleKind::Warning => "warning",
                RuleKind::Limit => "limit",
            };
            let has_room = taken.iter().all(|other| (other - at).abs() >= LINE_HEIGHT);
            taken.extend(has_room.then_some(at));
            html! { (across(class, at)) @if has_room { (label("tick", "start", right + GAP, at + 3.5, &rule.label)) } }
        }));
        Self { left, right, grid, rules }
    }
}

fn margin<'a>(labels: impl Iterator<Item = &'a String>) -> f64 {
    labels.map(|text| width(text)).fold(LEAST_MARGIN, f64::max) + GAP + 1.0
}
