//! Figures that follow from others. With enough operands any number can be reached, so each operation needs a word
//! that announces it, and takes its operands only from where a reader would look for them.

mod totals;

use std::cell::OnceCell;

use self::totals::Totals;
use crate::evidence::Origin;
use crate::facts::Facts;
use crate::figure::Figure;
use crate::labels::{Binding, Label, Role};
use crate::number::Unit;
use crate::sentence::Sentence;
use crate::words::*;

const LONGEST_SUM: usize = 100;
const NEAREST: usize = 4;

/// Gives a source to each unsupported figure that follows from supported ones, and returns those figures.
pub fn support(figures: &mut [Figure], sentences: &[Sentence], facts: &Facts) -> Vec<(Vec<Label>, f64)> {
    let mut derived = Vec::new();
    let totals = OnceCell::new();
    // Twice, since an operand may itself be derived further on.
    for index in (0..figures.len()).chain(0..figures.len()) {
        let Some((before, [figure, after @ ..])) = figures.split_at_mut_checked(index) else { continue };
        if figure.source.is_some() || figure.failed_subject(facts).is_some() {
            continue;
        }
        let subject =
            figure.binding.only(|bound| facts.evidence.labels.role(bound.kind) != Some(Role::Record));
        let work = Work { figure, before, after, subject, sentences, facts };
        if work.is_nothing_owed()
            || work.repeats(&derived)
            || work.is_written_sum()
            || work.is_arithmetic()
            || work.follows_from_values()
            || work.follows_from_results(totals.get_or_init(|| Totals::of(&facts.evidence)))
        {
            derived.push((figure.binding.labels(), figure.number.signed()));
            figure.source = Some(figure.binding.labels());
        }
    }
    derived
}

/// A figure without a source, and what it might be worked out from.
pub struct Work<'a> {
    pub figure: &'a Figure<'a>,
    before: &'a [Figure<'a>],
    after: &'a [Figure<'a>],
    /// The figure's binding, less the records: a total may stand beside one of the records that it adds up.
    pub subject: Binding,
    sentences: &'a [Sentence<'a>],
    pub facts: &'a Facts,
}

impl Work<'_> {
    pub fn is(&self, value: f64) -> bool {
        self.figure.number.prints(value)
    }

    /// It was worked out elsewhere in the answer, for the same subject.
    fn repeats(&self, derived: &[(Vec<Label>, f64)]) -> bool {
        let is_same_subject = |labels: &[Label]| {
            self.figure.binding.admits(labels)
                && (!labels.is_empty() || self.subject.named().all(|bound| bound.inherited))
        };
        derived
            .iter()
            .rev()
            .take(LONGEST_SUM)
            .any(|(labels, value)| self.is(*value) && is_same_subject(labels))
    }

    fn is_nothing_owed(&self) -> bool {
        let is_answered =
            self.subject.labels().iter().any(|label| self.facts.evidence.answered.contains(label));
        self.figure.number.value == 0.0
            && is_answered
            && crate::absence::has_debt(&self.subject, self.facts) == Some(false)
    }

    pub fn says(&self, class: Class) -> bool {
        self.figure.sentence.has(class)
    }

    fn is_operand(&self, other: &Figure) -> bool {
        let (unit, wanted) = (other.number.unit, self.figure.number.unit);
        let is_table = other.sentence.setting.column.is_some();
        other.source.is_some()
            && (unit == wanted
                || self.figure.number.is_share()
                || self.figure.is_factor()
                || (is_table && unit == Unit::Plain))
    }

    fn is_about_subject(&self, other: &Figure) -> bool {
        let is_overall = self.figure.is_near(EVERY)
            || self
                .figure
                .sentence
                .tokens
                .iter()
                .any(|token| matches!(token.word, "overall" | "grand" | "combined" | "altogether"));
        let subject = self.subject.only(|bound| !(bound.inherited && is_overall));
        other.source.as_ref().is_some_and(|labels| subject.admits(labels))
    }

    /// A sum of a whole run of figures: a list, a column, a sentence, or all since the last total. Never a part of one.
    fn is_written_sum(&self) -> bool {
        let setting = &self.figure.sentence.setting;
        let is_total = |figure: &Figure| {
            figure.is_near(TOTAL)
                && figure
                    .sentence
                    .tokens
                    .iter()
                    .any(|token| token.word.contains("total") || token.word == "=")
        };
        let sums = |run: &mut dyn Iterator<Item = &Figure>, keep: &dyn Fn(&Figure) -> bool| {
            let run: Vec<&Figure> = run
                .take(LONGEST_SUM)
                .filter(|other| self.is_operand(other) && self.is_about_subject(other) && keep(other))
                .collect();
            let mut sum = 0.0;
            run.iter().enumerate().any(|(index, part)| {
                sum += part.number.value;
                let ends = run.get(index + 1).is_none_or(|next| {
                    let leaves_sentence = part.place.0 == self.figure.place.0 && next.place.0 != part.place.0;
                    is_total(next) != is_total(part)
                        || next.sentence.setting.block != part.sentence.setting.block
                        || leaves_sentence
                        || next.sentence.before(next.at(), 1) == "="
                });
                ends && index > 0 && self.is(sum)
            })
        };
        let in_column = |other: &Figure| other.sentence.setting.column == setting.column;
        let in_line = |other: &Figure| other.sentence.setting.line == setting.line;
        // Of "2 × $5 = $10", only the $10 goes into the total.
        let is_last = |other: &Figure| {
            (other.at() + 1..other.sentence.tokens.len()).all(|at| other.sentence.number(at).is_none())
        };
        let in_line_above = |other: &Figure| other.sentence.setting.line + 1 == setting.line;
        let selections: [&dyn Fn(&Figure) -> bool; 7] =
            [&|_| true, &in_line_above, &is_last, &in_column, &in_line, &is_total, &|other| !is_total(other)];
        self.says(TOTAL)
            && selections
                .iter()
                .any(|keep| sums(&mut self.before.iter().rev(), keep) || sums(&mut self.after.iter(), keep))
    }

    /// The supported figures nearest to this one.
    pub fn near(&self) -> Vec<&Figure<'_>> {
        let sentence = self.figure.sentence;
        let usable = |other: &&Figure| self.is_operand(other);
        let earlier = self.before.iter().rev().take(LONGEST_SUM).filter(usable).take(NEAREST);
        let later = self
            .after
            .iter()
            .take(NEAREST)
            .filter(usable)
            .filter(|other| other.sentence.setting.block == sentence.setting.block);
        earlier.chain(later).collect()
    }

    /// The small counts in this sentence, the few before it and the next, which a figure may be a multiple of.
    fn counts(&self) -> impl Iterator<Item = f64> {
        let index = self.figure.place.0;
        let around = self.sentences.iter().enumerate().take(index + 2).skip(index.saturating_sub(3));
        let written = around.flat_map(move |(place, sentence)| {
            (0..sentence.tokens.len()).filter_map(move |at| {
                let is_two = place == index && matches!(sentence.word(at), "both" | "twice" | "double");
                sentence.count(at).or(is_two.then_some(2))
            })
        });
        let stated = self.before.iter().rev().take(2 * NEAREST).filter_map(|other| other.number.count());
        written.chain(stated).filter(|count| (2..=100).contains(count)).take(16).map(|count| count as f64)
    }

    /// A difference, multiple or share of the figures nearest to this one.
    fn is_arithmetic(&self) -> bool {
        let (figure, sentence, near) = (self.figure, self.figure.sentence, self.near());
        let pairs = || {
            near.iter().enumerate().flat_map(|(index, a)| near.iter().skip(index + 1).map(move |b| (*a, *b)))
        };
        let values = || {
            pairs()
                .filter(|(a, b)| self.is_about_subject(a) || self.is_about_subject(b))
                .map(|(a, b)| (a.number.beside(b.number.value), b.number.beside(a.number.value)))
        };
        if figure.number.is_share() {
            let is_share = |(a, b): (f64, f64)| {
                [a / b, b / a, (a - b) / a, (a - b) / b]
                    .into_iter()
                    .any(|share| self.is(100.0 * share) && share < 10.0)
            };
            let is_gap = self.says(DIFFERENCE) && values().any(|(a, b)| self.is(a - b));
            return is_gap
                || values().any(|(a, b)| {
                    (self.facts.values.is_empty() || (a.fract() == 0.0 && b.fract() == 0.0))
                        && is_share((a, b))
                });
        }
        if figure.is_factor() {
            return values().any(|(a, b)| self.is(a / b) || self.is(b / a));
        }
        // One of two parts that make up a stated whole, as when a payment is split.
        let is_neighbour = |other: &Figure| other.sentence.setting.line.abs_diff(sentence.setting.line) == 1;
        let is_remainder = |whole: &Figure, part: &Figure| {
            whole.is_near(TOTAL)
                && is_neighbour(part)
                && whole.number.value > part.number.value
                && self.is(whole.number.value - part.number.value)
        };
        let is_difference = self.says(DIFFERENCE)
            && (values().any(|(a, b)| self.is(a - b)) || self.is_left_of_named_record(&near));
        let is_multiple = |other: &&Figure| {
            let value = other.number.value;
            let scales = self.says(TOTAL | MULTIPLE) && self.counts().any(|count| self.is(value * count));
            self.is_about_subject(other)
                && (scales
                    || (self.says(MULTIPLE | AVERAGE) && self.counts().any(|count| self.is(value / count))))
        };
        let rates = (0..sentence.tokens.len())
            .filter_map(|at| sentence.number(at))
            .filter(|rate| rate.unit == Unit::Percent);
        let is_rated = |rate: f64| {
            near.iter().any(|other| {
                [rate, 1.0 + rate, 1.0 - rate].into_iter().any(|factor| self.is(other.number.value * factor))
            })
        };
        is_difference
            || pairs().any(|(a, b)| is_remainder(a, b) || is_remainder(b, a))
            || near.iter().any(is_multiple)
            || rates.map(|rate| rate.value / 100.0).any(is_rated)
    }

    /// "After using your voucher you have $201 left": the voucher's value is in the evidence alone.
    fn is_left_of_named_record(&self, near: &[&Figure]) -> bool {
        let evidence = &self.facts.evidence;
        let words = self.figure.sentence.stems();
        let named = self.figure.binding.labels();
        near.iter().take(2).any(|other| {
            let whole = other.number.value + self.figure.number.value;
            evidence.between(whole - 0.005, whole + 0.005).take(64).any(|fact| {
                let scope = evidence.scope(fact.scope);
                let is_named = scope.traits.iter().any(|word| words.contains(word))
                    || scope.labels.last().is_some_and(|label| named.contains(label));
                fact.origin == Origin::Result && is_named && self.subject.admits(&scope.labels)
            })
        })
    }
}
