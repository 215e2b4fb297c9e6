//! Finds the fact behind a number in the answer.

use crate::evidence::{Fact, MOST_CANDIDATES, Origin};
use crate::exact::Moments;
use crate::facts::Facts;
use crate::finding::{Kind, Unsupported};
use crate::labels::{Binding, Label, Role};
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
pub fn read<'a>(
    sentence: &'a Sentence<'a>,
    place: (usize, usize),
    facts: &Facts,
    moments: &Moments,
) -> Option<Figure<'a>> {
    let at = place.1;
    let mut number = sentence.number(at)?;
    // In "91–96 %" and "between 91 and 96 %" the unit is written once.
    if number.unit == Unit::Plain && matches!(sentence.word(at + 1), "-" | "–" | "to" | "and") {
        number.unit =
            sentence.number(at + 2).filter(|next| next.is_share()).map_or(Unit::Plain, |next| next.unit);
    }
    if claims_nothing(sentence, at, number, facts) || moments.span(number.value, sentence.word(at + 1), facts)
    {
        return None;
    }
    if sentence.is(at.wrapping_sub(1), HEDGE)
        || (sentence.is(at.wrapping_sub(2), HEDGE) && sentence.before(at, 1) == "to")
    {
        number = number.roughly();
    }
    let mut figure = Figure { sentence, place, number, binding: sentence.binding(at), source: None };
    let source = figure
        .candidates(facts)
        .enumerate()
        .find(|(tried, fact)| *tried >= MOST_CANDIDATES || figure.rests_on(fact, facts));
    figure.source = source.map(|(_, fact)| facts.evidence.scope(fact.scope).labels.clone());
    Some(figure)
}

fn claims_nothing(sentence: &Sentence, at: usize, number: Number, facts: &Facts) -> bool {
    let (before, after) = (sentence.before(at, 1), sentence.word(at + 1));
    let is_level = |word| matches!(word, "ci" | "confidence" | "limits" | "loa" | "credible" | "interval");
    let is_convention =
        matches!(after, "sd" | "sds" | "σ" | "sigma") || (after == "standard" && number.value <= 4.0);
    let is_setting = number.unit == Unit::Other
        || (number.unit == Unit::Plain && number.step >= 1.0 && sentence.is_word(at + 1));
    if (number.is_share() && is_level(after)) || is_convention || (is_setting && sentence.is_unreal(at)) {
        return true;
    }
    let Some(count) = number.count() else { return false };
    let is_titled = sentence.is_word(at.wrapping_sub(1))
        && !sentence.is_named(at - 1)
        && !sentence.is(at - 1, PREPOSITION | ARTICLE | HEDGE | TOTAL | ADVERB | AUXILIARY);
    let is_titled = is_titled && sentence.written(at - 1..at).starts_with(char::is_uppercase);
    // "Option 2", "(2)", "[2]", and names such as "ISO 15189".
    let is_ordinal = count <= 20
        && (is_titled
            || matches!(before, "option" | "step" | "#" | "[")
            || (before == "("
                && after == ")"
                && sentence.is_word(at + 2)
                && (at == 1 || !sentence.is_word(at - 2))));
    let is_year = u16::try_from(count).is_ok_and(|year| {
        facts.evidence.years.contains(&year) || ((1950..2100).contains(&year) && sentence.has(LITERATURE))
    });
    let is_status = (400..600).contains(&count)
        && !facts.failures.is_empty()
        && matches!(
            before,
            "http" | "status" | "answered" | "returned" | "error" | "code" | "a" | "with" | "("
        )
        && sentence.has(ADMISSION)
        && facts
            .evidence
            .between(400.0, 599.0)
            .take(MOST_CANDIDATES)
            .all(|fact| fact.origin != Origin::Error);
    let is_row_number = sentence.setting.column.is_some_and(|column| column <= 1)
        && count <= 50
        && sentence.tokens.len() == 1;
    let word = sentence.word(at);
    is_ordinal
        || is_status
        || is_row_number
        || sentence.is(at.wrapping_sub(1), STANDARD)
        || [at, at.saturating_sub(2)].into_iter().any(|start| sentence.written(start..start + 3) == "24/7")
        || (!word.contains(',') && (is_year || (word.len() > 2 && facts.evidence.holds_code(word))))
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

    fn candidates<'f>(&self, facts: &'f Facts) -> impl Iterator<Item = &'f Fact> + use<'f> {
        let (sentence, at, value) = (self.sentence, self.at(), self.number.value);
        // "Over $1,200" is a fair way to say $1,240.
        let side = at.wrapping_sub(if sentence.before(at, 1) == "than" { 2 } else { 1 });
        let reach = if facts.values.is_empty() { self.number.roughly().step } else { 0.0 };
        let above = (sentence.is(side, ABOVE) && reach > self.number.step).then_some((value, value + reach));
        let below = (sentence.is(side, BELOW) && reach > self.number.step).then_some((value - reach, value));
        self.number
            .readings()
            .chain(above)
            .chain(below)
            .flat_map(|(low, high)| facts.evidence.between(low, high))
    }

    /// The subject, if the figure is said of one that no lookup answered for.
    pub fn failed_subject(&self, facts: &Facts) -> Option<Label> {
        let is_failed = |label: &Label| {
            !facts.evidence.answered.contains(label) && facts.failure_about(&[*label]).is_some()
        };
        let mut subjects = self.binding.named().filter(|bound| bound.labels.iter().all(is_failed));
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
                        && name_parts(&facts.evidence.labels.describe(labels))
                            .iter()
                            .any(|part| part == singular(sentence.word(at + 1)))
                };
                (is_about_it() || (self.binding.conflicts(labels) == 1 && is_its_noun()))
                    && !self.is_called_limit()
            }
            Origin::Result => {
                let is_owned = || self.failed_subject(facts).is_none_or(|failed| labels.contains(&failed));
                is_about_it() && is_owned() && !self.names_another_field(fact, facts)
            }
        }
    }

    /// "$300 paid", where the record has $300 due and something else paid.
    fn names_another_field(&self, fact: &Fact, facts: &Facts) -> bool {
        let (sentence, at) = (self.sentence, self.at());
        if fact.field == 0
            || sentence.has(NEGATION)
            || sentence.is_unreal(at)
            || sentence.tokens.iter().any(|token| fingerprint(token.word) == fact.field)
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
        named.into_iter().any(|field| siblings().any(|other| other.field == field))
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
