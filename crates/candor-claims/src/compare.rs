//! Reads statements of passing, failing, and being above or below something. `judge` decides whether they hold.

use std::cmp::Ordering;

use crate::facts::Facts;
use crate::finding::{Kind, Notes};
use crate::judge::{self, Claim, Quantity, Test};
use crate::labels::{Binding, LabelKind, Role};
use crate::number::Number;
use crate::sentence::Sentence;
use crate::words::*;

/// What a comparing word is followed by.
#[derive(Default)]
struct Object {
    is_limit: bool,
    figure: Option<usize>,
    /// A name, as in "higher than indel F1".
    rival: Option<usize>,
}

/// What a statement is said of.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Named(LabelKind),
    /// "The sample", "the verdict".
    Whole,
    /// "All metrics", "it", or nothing, as in a table cell: whatever is being discussed.
    Implied,
}

pub fn check(sentence: &Sentence, facts: &Facts, notes: &mut Notes) {
    for at in 0..sentence.tokens.len() {
        let reading = Reading { sentence, at, facts };
        let objection = if sentence.word(at) == "from" {
            reading.wrong_direction()
        } else if matches!(sentence.word(at), "highest" | "lowest") {
            crate::declared::wrong_extreme(sentence, at, facts)
        } else if sentence.is(at, PASS | FAIL | MEET | MISS | ABOVE | BELOW)
            && !sentence.is_named(at)
            && !sentence.is_unreal(at)
        {
            reading.objection(&mut notes.settled)
        } else {
            None
        };
        if let Some(reason) = objection {
            let from = reading.left_figure().unwrap_or(at).min(sentence.clause(at).start + 1);
            let text = if from > sentence.clause(at).start || from == at {
                sentence.quoted(at)
            } else {
                sentence.written(from..sentence.clause(at).end)
            };
            notes.flag(at, Kind::Comparison, text.trim_end_matches('.'), reason);
        }
    }
}

struct Reading<'a> {
    sentence: &'a Sentence<'a>,
    at: usize,
    facts: &'a Facts,
}

fn order(a: Number, b: Number) -> Option<Ordering> {
    let (a, b) = if a.is_share() == b.is_share() {
        (a.signed(), b.signed())
    } else {
        (a.beside(b.value), b.beside(a.value))
    };
    if (a - b).abs() < 1e-12 { Some(Ordering::Equal) } else { a.partial_cmp(&b) }
}

impl Reading<'_> {
    /// "Rose from 0.96 to 0.91".
    fn wrong_direction(&self) -> Option<String> {
        let (sentence, at) = (self.sentence, self.at);
        let claimed = (1..=2).find_map(|by| match sentence.before(at, by) {
            "rose" | "increased" | "grew" | "climbed" => Some(Ordering::Less),
            "fell" | "dropped" | "decreased" => Some(Ordering::Greater),
            _ => None,
        })?;
        let to = (at + 2..at + 8).find(|&at| sentence.word(at) == "to")?;
        (order(sentence.number(at + 1)?, sentence.number(to + 1)?)? == claimed.reverse())
            .then(|| "These figures move in the other direction.".to_owned())
    }

    fn is_glue(&self, at: usize) -> bool {
        let word = self.sentence.word(at);
        self.sentence.is(at, AUXILIARY | ADVERB | NEGATION | PREPOSITION | ARTICLE | FILLER | HEDGE)
            || word.ends_with("ly")
            || matches!(word, "which" | "or" | "and" | "but" | "longer" | "—" | "–")
    }

    fn object(&self) -> Object {
        let sentence = self.sentence;
        let mut object = Object::default();
        let mut strange = 0;
        for at in self.at + 1..sentence.clause(self.at).end.min(self.at + 10) {
            let word = sentence.word(at);
            if sentence.is(at, LIMIT) || (word == "it" && sentence.has(LIMIT)) {
                object.is_limit = true;
            } else if sentence.number(at).is_some()
                && object.figure.is_none()
                && (strange == 0 || object.is_limit)
            {
                let counts_things = sentence.count(at).is_some()
                    && sentence.is_word(at + 1)
                    && !sentence.is(at + 1, LIMIT | PREPOSITION | BREAK);
                if counts_things {
                    break;
                }
                object.figure = Some(at);
            } else if sentence.is_named(at) {
                object.rival = object.rival.or((strange == 0).then_some(at));
            } else if matches!(word, "by" | "with" | "at" | "for" | "across")
                || (word == "in" && sentence.before(at, 1) != "than")
            {
                break;
            } else if !sentence.is(at, ARTICLE | EVERY)
                && !matches!(word, "than" | "of" | "or" | "equal" | "to" | "=" | "-" | "in")
            {
                strange += 1;
            }
        }
        object
    }

    /// The figure that is being compared, if one stands just before.
    fn left_figure(&self) -> Option<usize> {
        let sentence = self.sentence;
        // In "4 points below" the figure is the distance.
        let is_distance = sentence.number(self.at.wrapping_sub(1)).is_some() && sentence.is_word(self.at);
        let end = self.at - usize::from(is_distance);
        let at = (0..end).rev().find(|&at| !self.is_glue(at) && !sentence.is_named(at))?;
        let new_clause = (at + 1..end).find(|&at| sentence.is(at, BREAK) && sentence.word(at) != ")");
        let has_new_subject = new_clause
            .is_some_and(|start| (start..end).any(|at| sentence.is_named(at) || sentence.is(at, ARTICLE)));
        let is_aside = (1..=3).any(|by| {
            sentence.is(at.wrapping_sub(by), CONTRAST | LIMIT | ABOVE | BELOW)
                || sentence.before(at, by) == "by"
        });
        (sentence.number(at).is_some()
            && !has_new_subject
            && !is_aside
            && sentence.figure_list(at).len() == 1)
            .then_some(at)
    }

    fn subject(&self, object: &Object) -> Option<Subject> {
        let sentence = self.sentence;
        let mut patience = if object.is_limit { 2 } else { 0 };
        for at in (0..self.at).rev() {
            if let Some(mention) = sentence.mentions.iter().rev().find(|mention| mention.span.contains(&at)) {
                return Some(Subject::Named(mention.kind));
            }
            let word = sentence.word(at);
            let is_plural =
                matches!(word, "checks" | "metrics" | "results" | "result" | "status" | "everything");
            let kind = LabelKind::named(word);
            if is_plural || matches!(word, "it" | "they") {
                return Some(Subject::Implied);
            } else if sentence.is(at, WHOLE) && (word != "overall" || at == 0)
                || (word.len() > 3
                    && !sentence.is_word(at)
                    && sentence.number(at).is_none()
                    && self.facts.evidence.holds_code(word))
            {
                return Some(Subject::Whole);
            } else if self.facts.evidence.labels.role(kind) == Some(Role::Declared) {
                return Some(Subject::Named(kind));
            } else if !(self.is_glue(at)
                || sentence.number(at).is_some()
                || sentence.count(at).is_some()
                || sentence.is(at, FAIL | PASS | MEET | OTHER | LIMIT)
                || word == "/")
            {
                if patience == 0 {
                    return None;
                }
                patience -= 1;
            }
        }
        Some(Subject::Implied)
    }

    fn objection(&self, settled: &mut Vec<usize>) -> Option<String> {
        let (sentence, at, facts) = (self.sentence, self.at, self.facts);
        let clause = sentence.clause(at);
        let fails_to = sentence.before(at, 1) == "to" && sentence.is(at.wrapping_sub(2), FAIL);
        if (sentence.before(at, 1) == "to" && !fails_to && !sentence.is(at, ABOVE | BELOW))
            || sentence.word(at + 1) == "to"
            || sentence.word(at + 1) == "/"
            || sentence.before(at, 1) == "/"
        {
            return None;
        }
        let object = self.object();
        let denies_each = (clause.start..at).any(|at| {
            matches!(sentence.word(at), "none" | "neither" | "never" | "nothing" | "without")
                || (sentence.word(at) == "no" && sentence.word(at + 1) != "longer")
        });
        let denial =
            (clause.start..at).find(|&at| sentence.is(at, NEGATION) && sentence.word(at + 1) != "only");
        let is_negated = fails_to || denial.is_some();
        let side = sentence
            .is(at, ABOVE | BELOW)
            .then(|| if sentence.is(at, ABOVE) { Ordering::Greater } else { Ordering::Less });
        let left = self.left_figure().and_then(|at| sentence.number(at));
        let right = object.figure.and_then(|at| sentence.number(at));
        if let (Some(side), Some(left), Some(right)) = (side, left, right)
            && (left.unit == right.unit || left.is_share() || right.is_share())
        {
            let found = order(left, right)?;
            let relation = if found == Ordering::Greater { "above" } else { "below" };
            let written = |at: Option<usize>| at.map_or("", |at| sentence.written(at..at + 1));
            if found != Ordering::Equal && (found == side) == is_negated {
                return Some(format!(
                    "{} is {relation} {}.",
                    written(self.left_figure()),
                    written(object.figure)
                ));
            }
            return None;
        }
        if (facts.values.is_empty() && facts.statuses.is_empty())
            || sentence.has(LITERATURE)
            || sentence.is_second_hand(at)
        {
            return None;
        }
        let test = match (side, right) {
            (Some(side), Some(figure)) => Test::Figure(side, figure),
            (Some(side), None) if object.is_limit => Test::Limit(side),
            (Some(side), None) => Test::Rival(side, sentence.binding(self.end_of_name(object.rival?))),
            _ if sentence.is(at, PASS | FAIL) && !self.is_adjective() => Test::Verdict(sentence.is(at, PASS)),
            _ if sentence.word(at) == "within" && right.is_some() && sentence.word(at + 2) == "of" => {
                return None;
            }
            _ if sentence.is(at, MEET | MISS)
                && (object.is_limit || (right.is_some() && sentence.word(at).starts_with("meet"))) =>
            {
                Test::Verdict(sentence.is(at, MEET))
            }
            _ => return None,
        };
        let tally = self.tally(settled);
        let subject = match tally {
            Some(Quantity::Exactly { kind, .. })
                if self.subject(&object).is_none_or(|subject| !matches!(subject, Subject::Named(_))) =>
            {
                Subject::Named(kind)
            }
            _ => self.subject(&object)?,
        };
        let is_hedged = clause.clone().any(|at| sentence.is(at, SOME) && !sentence.is_named(at));
        let is_partial = sentence.has(EXCLUSION) && !denies_each
            || sentence.any(clause.clone(), OTHER)
            || (is_hedged && !is_negated);
        let quantity = match tally {
            _ if is_partial && (denies_each || sentence.any(clause.clone(), OTHER)) => Quantity::Some,
            Some(tally) if !is_negated || sentence.before(at, 1) == "not" => tally,
            _ if is_partial || denial.is_some_and(|at| sentence.is(at + 1, EVERY)) => Quantity::Some,
            _ if denies_each || (sentence.any(clause.clone(), EVERY) && !is_negated) => Quantity::Every,
            _ => Quantity::Unsaid,
        };
        let kind = match subject {
            Subject::Named(kind) => Some(kind),
            _ => None,
        };
        let claim = Claim { test, is_negated, quantity, kind, value: left };
        let mut objections =
            self.bindings(subject).into_iter().map(|binding| judge::objection(&claim, &binding, facts));
        let first = objections.next()?;
        // A true bound, as in "above 0.99 in every run", needs no source of its own.
        if matches!(claim.test, Test::Figure(..))
            && !object.is_limit
            && !sentence.binding(at).labels().is_empty()
        {
            settled.extend(object.figure);
        }
        first.filter(|_| objections.all(|objection| objection.is_some()))
    }

    fn end_of_name(&self, start: usize) -> usize {
        (start..start + 8).take_while(|&at| self.sentence.is_named(at)).last().unwrap_or(start)
    }

    /// "The failing run", "PASS variants", "a passing score".
    fn is_adjective(&self) -> bool {
        let (sentence, at) = (self.sentence, self.at);
        let is_counted = sentence.count(at.wrapping_sub(1)).is_some() || sentence.before(at, 1) == "no";
        let is_verb =
            matches!(sentence.word(at), "passes" | "fails") || sentence.is_named(at.wrapping_sub(1));
        let has_noun = sentence.word(at + 1) == "-"
            || (sentence.is_word(at + 1)
                && !self.is_glue(at + 1)
                && !sentence.is(at + 1, BREAK | WHOLE | EVERY));
        let follows_subject = sentence.mentions.iter().any(|mention| mention.span.end == at)
            || (at > 1 && sentence.is(at - 1, WHOLE | ADVERB | NEGATION));
        !is_counted
            && ((has_noun && !is_verb && !follows_subject)
                || (sentence.is(at.wrapping_sub(1), ARTICLE | PREPOSITION)
                    && !sentence.any(at.saturating_sub(3)..at, AUXILIARY | WHOLE)))
    }

    /// "Two of the three runs", "3/3", "one failing run".
    fn tally(&self, settled: &mut Vec<usize>) -> Option<Quantity> {
        let (sentence, facts) = (self.sentence, self.facts);
        let clause = sentence.clause(self.at);
        let is_counted = |at: usize| {
            let kind = LabelKind::named(sentence.word(at));
            (facts.evidence.labels.role(kind) == Some(Role::Declared) && !sentence.is_named(at))
                .then_some(kind)
        };
        let first = clause.clone().find(|&at| {
            sentence.count(at).is_some() && !sentence.is_named(at) && !sentence.is(at + 1, LIMIT)
        })?;
        let is_part = matches!(sentence.word(first + 1), "of" | "/" | "out");
        let second = (first + 2..first + 5).find(|&at| is_part && sentence.count(at).is_some());
        let last = second.unwrap_or(first);
        let judged = || {
            facts
                .statuses
                .iter()
                .filter(|(labels, _)| labels.len() == 1)
                .filter_map(|(labels, _)| labels.first())
        };
        let usual = || {
            judged()
                .take(64)
                .max_by_key(|label| judged().filter(|other| other.kind == label.kind).count())
                .map(|label| label.kind)
        };
        let kind = (last + 1..(last + 4).min(clause.end))
            .find_map(is_counted)
            .or_else(|| usual().filter(|_| last + 1 == self.at && !sentence.is(self.at + 1, CHECKS)))?;
        settled.extend([first, last]);
        let is_vague =
            matches!(sentence.before(first, 1), "least" | "than" | "last" | "first" | "latest" | "recent");
        Some(if is_vague {
            Quantity::Some
        } else {
            Quantity::Exactly {
                kind,
                count: sentence.count(first)?,
                of: second.and_then(|at| sentence.count(at)),
            }
        })
    }

    /// What the statement may be about, likeliest first. It stands if it is true of any.
    fn bindings(&self, subject: Subject) -> Vec<Binding> {
        let sentence = self.sentence;
        let full = sentence.binding(self.at);
        let clause = sentence.clause(self.at);
        let own = full.only(|bound| {
            sentence
                .mentions
                .iter()
                .any(|mention| mention.kind == bound.kind && clause.contains(&mention.span.start))
        });
        let mut continued = full.clone();
        continued.inherit(&sentence.setting.earlier);
        let has_status =
            self.facts.statuses.iter().any(|(labels, _)| {
                !labels.is_empty() && labels.iter().all(|label| own.labels().contains(label))
            });
        match subject {
            Subject::Whole
                if sentence.is(0, PREPOSITION)
                    || sentence.is_named(0) && sentence.word(1) == ":"
                    || full.0.iter().all(|bound| bound.inherited) =>
            {
                vec![own, full]
            }
            Subject::Whole => vec![own],
            _ if has_status && clause.start > 0 && !sentence.is(0, PREPOSITION) => vec![full, continued, own],
            _ => vec![full, continued],
        }
    }
}
