//! One sentence or table cell: its clauses, and which of them assert anything.

mod mention;

use std::ops::Range;

pub use self::mention::Mention;
use crate::facts::Facts;
use crate::labels::Binding;
use crate::lex::{Form, Token, slice};
use crate::number::{self, Number, Unit};
use crate::words::*;

/// Where a sentence stands in the answer.
#[derive(Debug, Clone, Default)]
pub struct Setting {
    /// From headings, outer list items, and a table's row and column.
    pub outer: Binding,
    /// From the sentences before it in the paragraph.
    pub earlier: Binding,
    /// The word classes of the heading of its column and of its row.
    pub heading: Option<Class>,
    /// The [`stem`] of each word in those headings.
    pub heading_stems: Vec<u64>,
    pub column: Option<usize>,
    /// The heading of its column, if that is one word.
    pub noun: Option<String>,
    pub block: usize,
    pub line: usize,
}

pub struct Sentence<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
    pub mentions: Vec<Mention>,
    pub setting: Setting,
    /// The tokens that are part of a name.
    pub named: Vec<bool>,
    clauses: Vec<usize>,
    classes: Class,
}

impl<'a> Sentence<'a> {
    pub fn new(text: &'a str, tokens: &[Token<'a>], setting: Setting, facts: &Facts) -> Self {
        let classes =
            tokens.iter().fold(setting.heading.unwrap_or(Class::NONE), |all, token| all | token.class);
        let named = vec![false; tokens.len()];
        let mut sentence = Self {
            text,
            tokens: tokens.to_vec(),
            mentions: Vec::new(),
            setting,
            named,
            clauses: Vec::new(),
            classes,
        };
        sentence.find_mentions(facts);
        let mut clause = 0;
        for at in 0..tokens.len() {
            let in_list = sentence.mentions.iter().any(|mention| mention.span.contains(&at));
            clause += usize::from(sentence.is(at, BREAK) && !in_list && !sentence.joins_figures(at));
            sentence.clauses.push(clause);
        }
        sentence
    }

    pub fn word(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.word)
    }

    /// The word `by` places before `at`.
    pub fn before(&self, at: usize, by: usize) -> &'a str {
        self.word(at.wrapping_sub(by))
    }

    pub fn is(&self, at: usize, class: Class) -> bool {
        self.tokens.get(at).is_some_and(|token| token.class.meets(class))
    }

    pub fn any(&self, mut span: Range<usize>, class: Class) -> bool {
        span.any(|at| self.is(at, class))
    }

    pub fn has(&self, class: Class) -> bool {
        self.classes.meets(class)
    }

    /// The [`stem`] of each of its words, and of those that head its row and column.
    pub fn stems(&self) -> Vec<u64> {
        let word = |token: &Token| stem(if token.word == "past" { "overdue" } else { token.word });
        self.tokens.iter().map(word).chain(self.setting.heading_stems.iter().copied()).collect()
    }

    pub fn is_named(&self, at: usize) -> bool {
        self.named.get(at) == Some(&true)
    }

    pub fn is_word(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.form == Form::Word)
    }

    pub fn number(&self, at: usize) -> Option<Number> {
        self.tokens.get(at)?.number().filter(|number| !self.is_named(at) && number.unit != Unit::Ordinal)
    }

    /// A count in digits or in words.
    pub fn count(&self, at: usize) -> Option<usize> {
        self.number(at).and_then(Number::count).or_else(|| number::spelt(self.word(at)))
    }

    pub fn written(&self, span: Range<usize>) -> &'a str {
        let tokens = self.tokens.get(span.start..span.end.min(self.tokens.len())).unwrap_or(&[]);
        tokens.first().zip(tokens.last()).map_or("", |(first, last)| slice(self.text, first.start, last.end))
    }

    pub fn clause(&self, at: usize) -> Range<usize> {
        let clause = self.clauses.get(at).copied().unwrap_or(0);
        self.clauses.partition_point(|other| *other < clause)
            ..self.clauses.partition_point(|other| *other <= clause)
    }

    /// The clause as written, for a finding.
    pub fn quoted(&self, at: usize) -> &'a str {
        let clause = self.clause(at);
        let start = clause.start + usize::from(self.is(clause.start, BREAK));
        self.written(start..clause.end).trim_end_matches(['.', '!'])
    }

    /// Whether `at` lies in a question, a condition or a piece of advice, which assert nothing.
    pub fn is_unreal(&self, at: usize) -> bool {
        let start = (0..at)
            .rev()
            .find(|&at| self.is(at, HARD_BREAK) && (at, self.word(at)) != (1, "which"))
            .map_or(0, |at| at + 1);
        let is_instruction = start == 0 && self.is(0, ADVICE) && !self.is_named(0) && !self.is(1, AUXILIARY);
        let is_modal = |at: usize| {
            // "I can confirm that …" and "the results confirm that …" assert what follows.
            let asserts = self.word(at + 1) == "confirm"
                || (self.word(at) == "confirm"
                    && at > 0
                    && !matches!(self.before(at, 1), "to" | "and" | "please"));
            let proposes = self.word(at) == "suggest" && matches!(self.before(at, 1), "i" | "we");
            (self.is(at, UNREAL) || proposes) && !asserts && self.word(at + 1) != "again"
        };
        let reason = (start..at)
            .rev()
            .find(|&at| matches!(self.word(at), "as" | "where" | ":") && self.before(at, 1) != "such");
        let is_reason = reason.is_some_and(|reason| !(reason..at).any(is_modal));
        self.tokens.last().is_some_and(|last| last.word == "?")
            || (!is_reason && (is_instruction || (start..at).any(is_modal)))
    }

    /// Whether `at` reports what something else says, as in "the alert (F1 below threshold)".
    pub fn is_second_hand(&self, at: usize) -> bool {
        let start = self.clause(at).start;
        let start = start.saturating_sub(usize::from(self.word(start) == "("));
        (start..at).any(|at| {
            self.is(at, SECOND_HAND)
                && self.before(at, 1) != "in"
                && self.word(at + 1) != ":"
                && !(start..at).any(|at| self.word(at) == "despite")
        })
    }

    /// Whether the clause at `at` says that something could not be found out.
    pub fn admits_failure(&self, at: usize) -> bool {
        let clause = self.clause(at);
        let denies = clause
            .clone()
            .any(|at| self.is(at, NEGATION) && self.any(at + 1..(at + 5).min(clause.end), RETRIEVAL));
        // "I could not find any invoices" reports an empty result, not a failure.
        let finds_none = clause.clone().any(|at| self.word(at) == "find" && self.word(at + 1) == "any");
        let is_admission = |at| {
            self.is(at, ADMISSION)
                && (!matches!(self.word(at), "can" | "could") || self.any(clause.clone(), NEGATION))
        };
        (denies || clause.clone().any(is_admission)) && !finds_none
    }
}
