//! Finds the fact behind a number in the answer.

use crate::evidence::{Fact, MOST_CANDIDATES, Origin};
use crate::exempt;
use crate::facts::Facts;
use crate::finding::{Kind, Unsupported};
use crate::labels::{Binding, Label, Role};
use crate::measure::{Dimension, Measure};
use crate::number::{Number, Unit, shown};
use crate::sentence::Sentence;
use crate::words::*;

pub struct Figure<'a> {
    pub sentence: &'a Sentence<'a>,
    /// The sentence's index and the token's.
    pub place: (usize, usize),
    pub number: Number,
    pub binding: Binding,
    /// The labels of what supports it, once something does.
    pub source: Option<Vec<Label>>,
}

/// `None` if the token is no number, or one that claims nothing.
pub fn read<'a>(sentence: &'a Sentence<'a>, place: (usize, usize), facts: &Facts) -> Option<Figure<'a>> {
    let at = place.1;
    let mut number = sentence.number(at)?;
    // In "91–96 %" and "between 91 and 96 %" the unit is written once.
    if number.unit == Unit::Plain && matches!(sentence.word(at + 1), "-" | "–" | "to" | "and") {
        number.unit =
            sentence.number(at + 2).filter(|next| next.is_share()).map_or(Unit::Plain, |next| next.unit);
    }
    if exempt::claims_nothing(sentence, at, number, facts) {
        return None;
    }
    if sentence.is(at.wrapping_sub(1), HEDGE)
        || (sentence.is(at.wrapping_sub(2), HEDGE) && sentence.before(at, 1) == "to")
    {
        number = number.roughly();
    }
    let mut figure = Figure { sentence, place, number, binding: sentence.binding(at), source: None };
    let supports = |(tried, fact): &(usize, &Fact)| {
        *tried >= MOST_CANDIDATES || (figure.is_written_like(fact, facts) && figure.rests_on(fact, facts))
    };
    let source = figure
        .candidates(facts)
        .enumerate()
        .find(supports)
        .map(|(_, fact)| fact)
        .or_else(|| figure.converted(facts));
    figure.source = source.map(|fact| facts.evidence.scope(fact.scope).labels.clone());
    (figure.source.is_some() || !exempt::is_advice(sentence, at, number, facts)).then_some(figure)
}

impl Figure<'_> {
    pub fn at(&self) -> usize {
        self.place.1
    }

    /// Whether a word of this class stands in the figure's clause, or heads its row or column.
    pub fn is_near(&self, class: Class) -> bool {
        self.sentence.any(self.sentence.clause(self.at()), class)
            || self.sentence.setting.heading.is_some_and(|heading| heading.meets(class))
    }

    /// Whether the text presents it as a limit: "the 0.95 threshold", "a minimum of 0.95".
    fn is_called_limit(&self) -> bool {
        let (sentence, at) = (self.sentence, self.at());
        let is_limit =
            |at: usize| matches!(singular(sentence.word(at)), "threshold" | "cutoff" | "requirement");
        let is_of = matches!(sentence.before(at, 1), "of" | "is")
            && is_limit(at.wrapping_sub(2))
            && self.number.unit != Unit::Points;
        is_limit(at + 1) || is_of
    }

    fn may_be_limit(&self) -> bool {
        let (sentence, at) = (self.sentence, self.at());
        let is_stated = sentence.is(at.wrapping_sub(1), AUXILIARY) || sentence.before(at, 1) == "of";
        let is_measured = is_stated && sentence.is_named(at.wrapping_sub(2)) && !sentence.any(0..at, LIMIT);
        let cues = LIMIT | ABOVE | BELOW | MEET | MISS | CONTRAST;
        sentence.is_unreal(at) || sentence.before(at, 1) == "least" || (sentence.has(cues) && !is_measured)
    }

    /// "8x", "three times as many".
    pub fn is_factor(&self) -> bool {
        self.sentence.word(self.at()).ends_with('x') || self.sentence.word(self.at() + 1) == "times"
    }

    fn measure(&self) -> Option<Measure> {
        self.sentence.tokens.get(self.at()..).and_then(Measure::after)
    }

    /// Whether the sign and the unit allow it. A refund may be written with a minus or without, so a sign counts
    /// only in a temperature, or where it is written and the fact's field uses signs too.
    fn is_written_like(&self, fact: &Fact, facts: &Facts) -> bool {
        let is_temperature =
            self.measure().is_some_and(|measure| measure.dimension == Dimension::Temperature);
        let is_worded =
            self.sentence.any(self.sentence.clause(self.at()), BELOW | DIFFERENCE) && !self.number.has_minus;
        let has_its_sign = self.number.has_minus == (fact.value < 0.0) || self.number.value == 0.0;
        let has_plus = self.sentence.before(self.at(), 1) == "+"
            && self.sentence.written(self.at().wrapping_sub(1)..self.at() + 1).len()
                == self.sentence.word(self.at()).len() + 1;
        let needs_sign = (is_temperature && !is_worded)
            || ((self.number.has_minus || has_plus) && facts.evidence.signed.contains(&fact.field.column));
        (has_its_sign || !needs_sign) && !(fact.field.is_cents() && self.number.unit == Unit::Money)
    }

    /// A fact that equals it in another unit.
    fn converted<'f>(&self, facts: &'f Facts) -> Option<&'f Fact> {
        let unit = self.measure()?;
        facts.evidence.facts.iter().rev().take(MOST_CANDIDATES).find(|fact| {
            let values = fact.field.measure.and_then(|from| from.convert(fact.value, unit));
            values.into_iter().flatten().any(|value| self.number.prints(value)) && self.rests_on(fact, facts)
        })
    }

    fn candidates<'f>(&self, facts: &'f Facts) -> impl Iterator<Item = &'f Fact> + use<'f> {
        self.ranges(facts).flat_map(|(low, high)| facts.evidence.between(low, high))
    }

    /// The values that it may stand for.
    pub fn ranges(&self, facts: &Facts) -> impl Iterator<Item = (f64, f64)> + use<> {
        let (sentence, at, value) = (self.sentence, self.at(), self.number.value);
        // "Over $1,200" is a fair way to say $1,240.
        let side = at.wrapping_sub(if sentence.before(at, 1) == "than" { 2 } else { 1 });
        let reach = if facts.values.is_empty() { self.number.roughly().step } else { 0.0 };
        let above = (sentence.is(side, ABOVE) && reach > self.number.step).then_some((value, value + reach));
        let below = (sentence.is(side, BELOW) && reach > self.number.step).then_some((value - reach, value));
        self.number.readings().chain(above).chain(below)
    }

    /// The subject, if the figure is said of one that no lookup answered for.
    pub fn failed_subject(&self, facts: &Facts) -> Option<Label> {
        let mut subjects =
            self.binding.named().filter(|bound| bound.labels.iter().all(|label| facts.is_unknown(*label)));
        subjects.next().and_then(|bound| bound.labels.first().copied())
    }

    fn rests_on(&self, fact: &Fact, facts: &Facts) -> bool {
        let (sentence, at) = (self.sentence, self.at());
        let labels = &facts.evidence.scope(fact.scope).labels;
        let is_declared = |kind| facts.evidence.labels.role(kind) == Some(Role::Declared);
        // In "0.91, down from 0.96" the second figure is about some other run.
        let is_contrasted = (1..=3).any(|by| sentence.is(at.wrapping_sub(by), CONTRAST))
            && !sentence.is_named(at.wrapping_sub(1))
            && !sentence.is_named(at + 2);
        let is_about_it = || self.binding.conflicts(labels) <= usize::from(is_contrasted);
        match fact.origin {
            Origin::Given | Origin::Error => true,
            Origin::Attempt => sentence.has(ADMISSION | NEGATION) || sentence.is_unreal(at),
            Origin::Paper => {
                sentence.has(LITERATURE)
                    || !self.binding.named().any(|bound| is_declared(bound.kind))
                    || facts.values.is_empty()
                    || sentence.text.contains("PMID")
            }
            Origin::Limit => self.binding.admits(labels) && self.may_be_limit(),
            Origin::Measured => {
                // "48,213 variants" says by its noun what it counts.
                let is_its_noun = || {
                    self.number.count().is_some()
                        && labels
                            .get(..labels.len().min(2).saturating_sub(1))
                            .is_some_and(|series| self.binding.admits(series))
                        && name_parts(&facts.evidence.labels.describe(labels))
                            .iter()
                            .any(|part| part == singular(sentence.word(at + 1)))
                };
                (is_about_it() || (self.binding.conflicts(labels) == 1 && is_its_noun()))
                    && !self.is_called_limit()
            }
            Origin::Result => {
                let is_owned = || self.failed_subject(facts).is_none_or(|failed| labels.contains(&failed));
                is_about_it()
                    && is_owned()
                    && !self.names_another_field(fact, facts)
                    && !self.misstates_value(fact, facts)
            }
        }
    }

    /// "$300 paid", where the record has $300 due and something else paid.
    fn names_another_field(&self, fact: &Fact, facts: &Facts) -> bool {
        let (sentence, at) = (self.sentence, self.at());
        if fact.field.name == 0
            || sentence.has(NEGATION)
            || sentence.is_unreal(at)
            || sentence.tokens.iter().any(|token| fingerprint(token.word) == fact.field.name)
        {
            return false;
        }
        let before = (at.saturating_sub(3)..at)
            .rev()
            .find(|&at| !sentence.is(at, AUXILIARY) && !matches!(sentence.word(at), ":" | "of"));
        let named = [before, Some(at + 1)]
            .into_iter()
            .flatten()
            .filter(|&at| sentence.is_word(at))
            .map(|at| fingerprint(sentence.word(at)));
        let siblings =
            || facts.evidence.facts_in(fact.scope).take(32).filter(|other| other.scope == fact.scope);
        named.into_iter().any(|field| siblings().any(|other| other.field.name == field))
    }

    pub fn finding(&self, facts: &Facts) -> Unsupported {
        let names = &facts.evidence.labels;
        let written = self.sentence.written(self.at()..self.at() + 1);
        if let Some(subject) = self.failed_subject(facts) {
            return Unsupported::new(
                Kind::FailedSubject,
                written,
                crate::absence::unknown(&names.describe(&[subject])),
            );
        }
        let labels_of = |fact: &Fact| &facts.evidence.scope(fact.scope).labels;
        let owner =
            self.candidates(facts).take(MOST_CANDIDATES).find(|fact| !self.binding.admits(labels_of(fact)));
        let about = self.binding.labels();
        let mut meant = facts
            .values
            .iter()
            .filter(|(labels, _)| !about.is_empty() && about.iter().all(|label| labels.contains(label)));
        let reason = match (meant.next(), meant.next(), owner) {
            _ if self.is_called_limit() => "This is not the threshold that applies here.".to_owned(),
            (Some((labels, value)), None, _) => format!("This does not follow from the evidence, where {} is {}.", names.describe(labels), shown(*value)),
            (.., Some(owner)) => format!("This figure belongs to {}, not to {}.", names.describe(labels_of(owner)), names.describe(&about)),
            _ => "The evidence does not give this figure for what is named here; copy it from a result, or show the sum behind it.".to_owned(),
        };
        Unsupported::new(Kind::Figure, written, reason)
    }
}
