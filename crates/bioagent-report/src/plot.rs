//! What a plot shows, in the units of its data.

use crate::tone::Tone;

pub struct Figure {
    pub title: String,
    /// How to read it.
    pub key: String,
    pub source: String,
    pub plots: Vec<Plot>,
}

pub struct Plot {
    pub title: String,
    pub kind: Kind,
}

pub enum Kind {
    /// Named values on one horizontal scale.
    Rows(Vec<Row>),
    /// A value for each run, oldest first.
    Series { points: Vec<Point>, rules: Vec<Rule> },
    /// Bland-Altman.
    Density { cells: Vec<bioagent_vcf::Cell>, rules: Vec<Rule> },
}

pub struct Row {
    pub point: Point,
    pub threshold: Option<f64>,
}

pub struct Point {
    pub label: String,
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
