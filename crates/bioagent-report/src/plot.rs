//! What a plot shows, in the units of its data.

use std::ops::RangeInclusive;

use crate::tone::Tone;

/// A series has room to name this many of its points.
pub const CALLOUTS: usize = 3;

pub struct Figure {
    pub title: String,
    /// How to read it.
    pub key: String,
    pub source: String,
    pub plots: Vec<Plot>,
}

pub struct Plot {
    pub title: String,
    /// Small print under the plot.
    pub note: Option<String>,
    /// The values that the measure can take. No tick lies outside them.
    pub range: RangeInclusive<f64>,
    pub kind: Kind,
}

pub enum Kind {
    /// Named values on one horizontal scale.
    Rows(Vec<Row>),
    Series(Series),
    /// Bland-Altman.
    Density {
        cells: Vec<bioagent_vcf::Cell>,
        rules: Vec<Rule>,
    },
}

pub struct Row {
    pub point: Point,
    pub threshold: Option<f64>,
}

/// A value for each run, oldest first.
pub struct Series {
    pub points: Vec<Point>,
    pub rules: Vec<Rule>,
    /// `None` lets the scale hold every value, and choose its own ticks.
    pub window: Option<Window>,
    /// The places of the points to name, in order.
    pub callouts: Vec<usize>,
}

/// A fixed scale. A value outside it is pinned to its edge.
pub struct Window {
    pub span: RangeInclusive<f64>,
    pub ticks: Vec<(f64, String)>,
}

pub struct Point {
    pub name: String,
    /// As much of the name as tells it from the others.
    pub label: String,
    pub day: Option<String>,
    /// `None` leaves a gap, never a zero.
    pub value: Option<f64>,
    pub value_text: String,
    pub interval: Option<bioagent_qc::Interval>,
    /// `None` for a value that is not judged.
    pub tone: Option<Tone>,
}

/// A horizontal line.
pub struct Rule {
    pub value: f64,
    pub label: String,
    pub kind: RuleKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RuleKind {
    Centre,
    Warning,
    Limit,
}
