//! The things that a sentence counts or denies, and the lists and declared counts that they stand for.

use std::collections::BTreeMap;

use crate::evidence::{Collection, MOST_CANDIDATES};
use crate::facts::{Count, Facts};
use crate::labels::{Binding, LabelKind, Role};
use crate::sentence::Sentence;
use crate::words::*;

/// A noun that the evidence can count, with the words between it and its number.
pub struct Things<'a> {
    pub noun: &'a str,
    pub at: usize,
    pub qualifiers: Vec<&'a str>,
}

/// The countable things named just after `at`.
pub fn things_after<'a>(sentence: &Sentence<'a>, at: usize, facts: &Facts) -> Option<Things<'a>> {
    let mut qualifiers = Vec::new();
    for at in at + 1..at + 6 {
        let noun = singular(sentence.word(at));
        let is_known = facts.counts.contains_key(noun)
            || facts.evidence.collections_by_noun.contains_key(noun)
            || facts.evidence.labels.role(LabelKind::named(noun)) == Some(Role::Declared)
            || facts
                .failures
                .iter()
                .rev()
                .take(16)
                .any(|failure| name_parts(&failure.tool).last().is_some_and(|last| last == noun));
        if is_known && sentence.is_word(at) {
            return Some(Things { noun, at, qualifiers });
        }
        if noun != "-" && noun != "or" {
            let is_qualifier = sentence.is_word(at)
                && !sentence.is(at, BREAK | PREPOSITION | AUXILIARY | ARTICLE)
                && noun != "per";
            qualifiers.push(is_qualifier.then_some(noun)?);
        }
    }
    None
}

impl Things<'_> {
    /// The declared count that fits best; the inner `None` is a count that could not be found out.
    pub fn declared(&self, facts: &Facts) -> Option<Option<usize>> {
        let counts = facts.counts.get(self.noun)?;
        let is_idle = |word: &&str| {
            matches!(*word, "current" | "currently" | "pipeline" | "wide" | "known" | "single")
                || Class::of(word).meets(OPEN)
        };
        let fits = |count: &&Count| {
            count
                .qualifiers
                .iter()
                .all(|word| self.qualifiers.contains(&word.as_str()) || is_idle(&word.as_str()))
                && self.qualifiers.iter().all(|word| {
                    count.qualifiers.iter().any(|known| known == word)
                        || is_idle(word)
                        || count.count.is_none()
                })
        };
        let shared = |count: &&Count| {
            let shared =
                count.qualifiers.iter().filter(|word| self.qualifiers.contains(&word.as_str())).count();
            (shared, std::cmp::Reverse(count.qualifiers.len()))
        };
        counts.iter().filter(fits).max_by_key(shared).map(|count| count.count)
    }

    /// The latest list of these things for each subject that `binding` admits.
    pub fn lists<'f>(&self, binding: &Binding, facts: &'f Facts) -> Vec<&'f Collection> {
        let evidence = &facts.evidence;
        let indexes = evidence.collections_by_noun.get(self.noun).into_iter().flatten().rev().take(256);
        let mut latest = BTreeMap::new();
        for list in indexes.filter_map(|index| evidence.collections.get(*index)) {
            let labels = &evidence.scope(list.scope).labels;
            if binding.admits(labels) {
                latest.entry((labels, list.tool, labels.is_empty().then_some(list.scope))).or_insert(list);
            }
        }
        latest.into_values().collect()
    }

    /// How many of a list's members fit the binding and the qualifiers; `None` if a qualifier is not understood.
    pub fn among(&self, list: &Collection, binding: &Binding, facts: &Facts) -> Option<usize> {
        if list.items.len() > MOST_CANDIDATES {
            return self.qualifiers.is_empty().then_some(list.items.len());
        }
        let items = || list.items.iter().map(|item| facts.evidence.scope(*item));
        let mut members: Vec<_> = items().filter(|item| binding.admits(&item.labels)).collect();
        for word in self.qualifiers.iter().filter(|word| **word != "total") {
            let name = stem(word);
            if items().any(|item| item.traits.contains(&name)) {
                members.retain(|item| item.traits.contains(&name));
            } else if Class::of(word).meets(OPEN) {
                members.retain(|item| !is_settled(&item.traits));
            } else if !members.is_empty() {
                return None;
            }
        }
        Some(members.len())
    }

    /// Whether the words after the noun narrow it, as in "invoices due in March".
    pub fn is_narrowed(&self, sentence: &Sentence) -> bool {
        let is_idle = |at: usize| {
            !sentence.is_word(at)
                && sentence
                    .tokens
                    .get(at)
                    .is_some_and(|token| !matches!(token.form, crate::lex::Form::Date(_)))
                || sentence.is_named(at)
                || sentence.is(at, PREPOSITION | ARTICLE | AUXILIARY | TOTAL | EVERY | OPEN | EXISTENCE)
        };
        !(self.at + 1..sentence.clause(self.at).end).all(is_idle)
    }
}

/// The binding at `at`, less the records, since a count is often followed by the records that it counts.
pub fn owner(sentence: &Sentence, at: usize, facts: &Facts) -> Binding {
    let binding = sentence.binding(at);
    let is_before = |kind| {
        sentence.mentions.iter().any(|mention| {
            mention.kind == kind
                && mention.span.end <= at
                && sentence.is(mention.span.end, POSSESSION | TOTAL)
        })
    };
    binding
        .only(|bound| facts.evidence.labels.role(bound.kind) != Some(Role::Record) || is_before(bound.kind))
}
