//! Figures and superlatives that follow from the values and limits that an agent declared.

use crate::derive::Work;
use crate::evidence::{Fact, MOST_CANDIDATES, Origin};
use crate::facts::Facts;
use crate::figure::Figure;
use crate::labels::Label;
use crate::number::{Unit, shown};
use crate::sentence::Sentence;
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
        };
        // In "with 1,653 false negatives, 18 % were missed" the metric that is named is not the one meant.
        let names_ratio = named.iter().any(|(_, value)| *value <= 1.0);
        let is_complement = |(labels, value): &(Vec<Label>, f64)| {
            *value <= 1.0
                && self.is(1.0 - value)
                && figure.binding.conflicts(labels) <= usize::from(!names_ratio)
        };
        named.iter().any(follows)
            || (self.says(COMPLEMENT)
                && figure.number.is_share()
                && facts.values.iter().take(MOST_CANDIDATES).any(is_complement))
            || self.is_gap_in_text()
    }

    /// The points between two ratios that one text reply gives.
    fn is_gap_in_text(&self) -> bool {
        let evidence = &self.facts.evidence;
        let is_gap = |[a, b]: &[Fact; 2]| {
            a.scope == b.scope
                && a.origin == Origin::Result
                && a.value.max(b.value) <= 1.0
                && self.is(a.value - b.value)
                && self.figure.binding.admits(&evidence.scope(a.scope).labels)
        };
        self.figure.number.unit == Unit::Points
            && evidence.facts.array_windows().rev().take(MOST_CANDIDATES).any(is_gap)
    }
}

/// Why "run002 has the highest indel F1" is false, if the sentence plainly says that and it is.
pub fn wrong_extreme(sentence: &Sentence, at: usize, facts: &Facts) -> Option<String> {
    let end = (at + 1..sentence.tokens.len()).find(|&at| !sentence.is_named(at))?;
    let is_qualified = sentence.is_word(end) && !sentence.is(end, AUXILIARY | BREAK);
    if sentence.before(at, 1) != "the"
        || is_qualified
        || sentence.is_unreal(at)
        || sentence.has(NEGATION | OTHER | PASS | FAIL)
    {
        return None;
    }
    let names = sentence.mentions.iter().filter(|name| (at..end).contains(&name.span.start));
    let measure: Vec<Label> = names.flat_map(|name| name.members.concat()).collect();
    let series = || {
        facts.values.iter().take(MOST_CANDIDATES).filter(|(labels, _)| {
            labels.len() == measure.len() + 1 && measure.iter().all(|label| labels.contains(label))
        })
    };
    let clause = sentence.clause(at);
    let is_named = |label: &Label| {
        sentence.mentions.iter().any(|name| clause.contains(&name.span.start) && name.members == [[*label]])
    };
    let (_, claimed) = series().find(|(labels, _)| !measure.is_empty() && labels.iter().all(is_named))?;
    let side = if sentence.word(at) == "highest" { 1.0 } else { -1.0 };
    let (labels, value) = series().find(|(_, value)| side * (value - claimed) > 1e-4)?;
    Some(format!("This is false: {} is {}.", facts.evidence.labels.describe(labels), shown(*value)))
}

impl Figure<'_> {
    /// Whether the text gives it as a declared value, which a figure from a text reply, such as an alert, is not.
    pub fn misstates_value(&self, fact: &Fact, facts: &Facts) -> bool {
        let (sentence, at) = (self.sentence, self.at());
        let named = self.binding.labels();
        let is_meant = |labels: &[Label]| {
            self.binding.admits(labels) && labels.last().is_some_and(|last| named.contains(last))
        };
        let values = || facts.values.iter().take(MOST_CANDIDATES);
        // A measure that could not be judged has a status, but no value.
        let unmeasured = || {
            facts
                .statuses
                .iter()
                .take(MOST_CANDIDATES)
                .map(|(labels, _)| labels)
                .filter(|labels| labels.len() > 1)
        };
        let declared = || values().map(|(labels, _)| labels).chain(unmeasured());
        if !declared().any(|labels| is_meant(labels))
            || self.number.count().is_some()
            || sentence.has(SECOND_HAND)
        {
            return false;
        }
        let is_known = |at: usize| {
            !sentence.is_word(at)
                || sentence.is_named(at)
                || sentence.tokens.get(at).is_some_and(|token| token.class != Class::NONE)
        };
        let is_link = sentence.is(at.wrapping_sub(1), AUXILIARY)
            || matches!(sentence.before(at, 1), "of" | "(" | ":" | "=");
        let is_stated = (sentence.is_named(at.wrapping_sub(1))
            || (is_link && sentence.is_named(at.wrapping_sub(2))))
            && is_known(at + 1);
        let is_copy = values().any(|(_, value)| (value - fact.value).abs() < 5e-5);
        let is_ownerless = facts.evidence.scope(fact.scope).labels.is_empty()
            && declared().any(|labels| labels.len() > 1 && labels.iter().all(|label| named.contains(label)));
        // Any other word may say which figure is meant: "before filtering", "in repeats".
        let is_bare = (0..sentence.tokens.len()).all(|at| {
            let is_name = sentence.is_named(at) || facts.evidence.labels.knows(sentence.word(at));
            is_name
                || !sentence.word(at).starts_with(char::is_alphabetic)
                || sentence.is(at, AUXILIARY | ARTICLE | PREPOSITION)
        });
        is_stated && (is_copy || is_ownerless || is_bare)
    }
}
