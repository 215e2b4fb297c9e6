//! Figures that follow from the values and limits that an agent declared.

use crate::derive::Work;
use crate::evidence::MOST_CANDIDATES;
use crate::labels::Label;
use crate::number::Unit;
use crate::words::*;

impl Work<'_> {
    /// A distance from a limit or from a like value, a mean, or a ratio's complement, among declared values.
    pub fn follows_from_values(&self) -> bool {
        let (figure, facts) = (self.figure, self.facts);
        let named = facts.values.iter().filter(|(labels, _)| figure.binding.admits(labels));
        let named: Vec<&(Vec<Label>, f64)> = named.take(64).collect();
        let is_gap =
            |a: f64, b: f64| self.is(a - b) || (figure.number.unit == Unit::Percent && self.is((a - b) / b));
        let differ_in_one = |a: &[Label], b: &[Label]| {
            a.len() == b.len() && a.iter().zip(b).filter(|(a, b)| a != b).count() == 1
        };
        let mentioned = figure.sentence.topic();
        // Where two of a kind are named, the gap is between those; otherwise along the first label, as between runs.
        let is_peer = |a: &[Label], b: &[Label]| {
            differ_in_one(a, b)
                && (a.first() != b.first()
                    || b.iter().all(|label| a.contains(label) || mentioned.labels().contains(label)))
        };
        let is_to_limit = figure.is_near(LIMIT);
        let is_change = figure.is_near(DIFFERENCE)
            || figure.sentence.tokens.iter().any(|token| {
                matches!(token.word, "varies" | "varied" | "differ" | "differs" | "range" | "down" | "up")
            });
        let follows = |(labels, value): &&(Vec<Label>, f64)| {
            let to_limit =
                self.says(LIMIT) && facts.limit_for(labels).is_some_and(|limit| is_gap(*value, limit.value));
            let peers =
                || facts.values.iter().take(MOST_CANDIDATES).filter(|(other, _)| is_peer(labels, other));
            let series = || {
                peers()
                    .filter(|(other, _)| other.first() != labels.first())
                    .map(|(_, value)| *value)
                    .chain([*value])
            };
            (is_change && (to_limit || (!is_to_limit && peers().any(|(_, other)| is_gap(*value, *other)))))
                || (self.says(AVERAGE) && self.is(series().sum::<f64>() / series().count() as f64))
                || (self.says(COMPLEMENT)
                    && figure.number.is_share()
                    && *value <= 1.0
                    && self.is(1.0 - value))
        };
        named.iter().any(follows)
    }
}
