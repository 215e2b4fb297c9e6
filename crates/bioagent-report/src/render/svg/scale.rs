//! From data to coordinates.

use std::ops::RangeInclusive;

pub struct Scale {
    pub low: f64,
    pub high: f64,
    pub from: f64,
    pub to: f64,
}

impl Scale {
    /// Holds all of `values`, with a margin.
    pub fn around(values: impl Iterator<Item = f64>, from: f64, to: f64) -> Self {
        let ends = values.filter(|value| value.is_finite()).map(|value| (value, value));
        let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let margin = if high - low > 1e-9 { (high - low) * 0.08 } else { high.abs().max(1.0) * 0.01 };
        Self { low: low - margin, high: high + margin, from, to }
    }

    pub fn at(&self, value: f64) -> f64 {
        self.from + (value - self.low) / (self.high - self.low) * (self.to - self.from)
    }

    /// A few round values within `range`, with their labels.
    pub fn ticks(&self, range: &RangeInclusive<f64>) -> Vec<(f64, String)> {
        let rough = (self.high - self.low) / 5.0;
        let power = 10f64.powf(rough.log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|times| times * power);
        let step = steps.into_iter().find(|&step| step >= rough).unwrap_or(10.0 * power);
        let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let slack = step * 1e-6;
        let (low, high) = (self.low.max(*range.start() - slack), self.high.min(*range.end() + slack));
        let values = (0..6).map(|count| ((low / step).ceil() + f64::from(count)) * step);
        values.filter(|&value| value <= high).map(|value| (value, format!("{value:.decimals$}"))).collect()
    }
}
