//! Every figure in the evidence, indexed by value, with what it is about and where it came from.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use crate::calendar::Date;
use crate::labels::{Label, Labels};
use crate::lex::{self, Form, has_digit, slice};
use crate::number::{Number, Unit};
use crate::words::fingerprint;

/// How many facts are examined for one claim, which keeps the cost linear.
pub const MOST_CANDIDATES: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Given,
    Result,
    Measured,
    Limit,
    Paper,
    /// The text of a failure.
    Error,
    /// The arguments of a call that failed.
    Attempt,
}

/// A result, or a record within one. Scope 0 is about nothing in particular.
#[derive(Debug, Default, Clone)]
pub struct Scope {
    pub labels: Vec<Label>,
    /// Its short text values, such as "overdue", and the names of its true flags.
    pub traits: Vec<u64>,
    pub numbers: Range<usize>,
}

#[derive(Debug, Clone, Copy)]
pub struct Fact {
    pub value: f64,
    pub scope: usize,
    pub origin: Origin,
    /// The distinctive word of its JSON key, or 0.
    pub field: u64,
    /// Shared by the same field of sibling records, which may be added up; or 0.
    pub column: u64,
}

/// A list in a result.
#[derive(Debug, Clone)]
pub struct Collection {
    pub scope: usize,
    pub items: Vec<usize>,
    pub tool: u64,
}

/// A figure that is matched exactly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Code(u64),
    Date(Date),
    Time(u16),
}

#[derive(Debug, Default, Clone)]
pub struct Evidence {
    pub labels: Labels,
    scopes: Vec<Scope>,
    pub facts: Vec<Fact>,
    by_value: BTreeSet<(u64, usize)>,
    marks: BTreeSet<(Mark, usize, Origin)>,
    pub years: BTreeSet<u16>,
    /// The first full dates that were given, among which is today's if anything says it.
    pub given_dates: Vec<Date>,
    /// The letters that the results' identifiers begin with.
    pub code_stems: HashSet<u64>,
    /// The lengths of the results' codes in capitals.
    pub code_lengths: BTreeSet<usize>,
    /// Each code in capitals with one character left out, to recognise a slip of one character.
    pub code_outlines: HashSet<u64>,
    pub collections: Vec<Collection>,
    pub collections_by_noun: HashMap<String, Vec<usize>>,
    /// The scopes of whole results, with their tools.
    pub results: Vec<(usize, u64)>,
    pub answered: HashSet<Label>,
}

pub fn is_capital_code(text: &str) -> bool {
    (5..=12).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        && !text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn outlines(code: &str) -> impl Iterator<Item = u64> {
    (0..code.len()).map(|at| {
        fingerprint(slice(code, 0, at)).rotate_left(9) ^ fingerprint(slice(code, at + 1, code.len()))
    })
}

pub fn stem(code: &str) -> Option<u64> {
    code.split(|c: char| c.is_ascii_digit()).next().filter(|stem| stem.len() > 2).map(fingerprint)
}

impl Evidence {
    pub fn scope(&self, scope: usize) -> &Scope {
        static GENERAL: Scope = Scope { labels: Vec::new(), traits: Vec::new(), numbers: 0..0 };
        self.scopes.get(scope.wrapping_sub(1)).unwrap_or(&GENERAL)
    }

    pub fn add_scope(&mut self, labels: Vec<Label>) -> usize {
        self.scopes.push(Scope { labels, traits: Vec::new(), numbers: self.facts.len()..self.facts.len() });
        self.scopes.len()
    }

    /// Gives the scope every number added since it was opened.
    pub fn close_scope(&mut self, scope: usize, traits: Vec<u64>) {
        if let Some(scope) = self.scopes.get_mut(scope.wrapping_sub(1)) {
            scope.numbers.end = self.facts.len();
            scope.traits = traits;
        }
    }

    pub fn facts_in(&self, scope: usize) -> impl Iterator<Item = &Fact> {
        self.facts.get(self.scope(scope).numbers.clone()).into_iter().flatten()
    }

    pub fn add_number(&mut self, value: f64, scope: usize, origin: Origin, field: u64, column: u64) {
        if value.is_finite() {
            // The bits of a positive float sort as the float does.
            self.by_value.insert((value.abs().to_bits(), self.facts.len()));
            self.facts.push(Fact { value, scope, origin, field, column });
        }
    }

    pub fn add_date(&mut self, date: Date, scope: usize, origin: Origin) {
        self.marks.extend(date.readings().map(|date| (Mark::Date(date), scope, origin)));
        if date.year != 0 {
            self.years.insert(date.year);
            if origin == Origin::Given && self.given_dates.len() < 8 {
                self.given_dates.push(date);
            }
        }
    }

    /// Takes in the figures of a piece of text.
    pub fn read(&mut self, text: &str, scope: usize, origin: Origin) {
        self.read_field(text, scope, origin, 0, 0);
    }

    pub fn read_field(&mut self, text: &str, scope: usize, origin: Origin, field: u64, column: u64) {
        if text.len() < 40 && !has_digit(text) && !text.split(' ').any(is_capital_code) {
            return;
        }
        let lower = text.to_ascii_lowercase();
        let tokens = lex::tokens(text, &lower);
        let (field, column) = if tokens.len() == 1 { (field, column) } else { (0, 0) };
        for token in &tokens {
            let written = slice(text, token.start, token.end);
            match token.form {
                Form::Number(number) => self.read_number(number, scope, origin, field, column),
                Form::Date(date) => self.add_date(date, scope, origin),
                Form::Time(time) => {
                    self.marks.insert((Mark::Time(time.minutes), scope, origin));
                    if time.ambiguous {
                        self.marks.insert((Mark::Time(time.minutes + 720), scope, origin));
                    }
                }
                Form::Code | Form::Link => self.add_code(written, scope, origin),
                Form::Word if is_capital_code(written) => self.add_code(written, scope, origin),
                Form::Word => {
                    if let Some(count) = crate::number::spelt(token.word) {
                        self.add_number(count as f64, scope, origin, 0, 0);
                    }
                }
                Form::Punctuation => {}
            }
        }
    }

    fn read_number(&mut self, number: Number, scope: usize, origin: Origin, field: u64, column: u64) {
        self.add_number(number.value, scope, origin, field, column);
        match number.unit {
            Unit::Percent => self.add_number(number.value / 100.0, scope, origin, 0, 0),
            Unit::Ordinal if number.value <= 31.0 => {
                self.add_date(Date::new(0, 0, number.value as u16), scope, origin)
            }
            Unit::Plain if number.step == 1.0 && number.value >= 1e5 => {
                self.marks.insert((
                    Mark::Code(fingerprint(&format!("{:04}", number.value % 1e4))),
                    scope,
                    origin,
                ));
            }
            _ => {}
        }
    }

    /// A code may be quoted whole, by one of its parts, or by its last four digits.
    fn add_code(&mut self, code: &str, scope: usize, origin: Origin) {
        let parts = code
            .split(|c: char| !c.is_alphanumeric())
            .filter(|part| part.len() < code.len() && has_digit(part));
        let digits = slice(code, code.trim_end_matches(|c: char| c.is_ascii_digit()).len(), code.len());
        let endings = [digits, slice(digits, digits.len().saturating_sub(4), digits.len())];
        for part in parts.chain(endings.into_iter().filter(|ending| ending.len() > 2)).chain([code]) {
            self.marks.insert((Mark::Code(fingerprint(part)), scope, origin));
        }
        if origin == Origin::Result {
            self.code_stems.extend(stem(code));
        }
        if is_capital_code(code) && origin != Origin::Paper && self.code_outlines.insert(fingerprint(code)) {
            self.code_lengths.insert(code.len());
            self.code_outlines.extend(outlines(code));
        }
    }

    pub fn between(&self, low: f64, high: f64) -> impl Iterator<Item = &Fact> {
        let (low, high) = (low.max(0.0).abs().to_bits(), high.abs().to_bits());
        let found = self.by_value.range((low, 0)..).take_while(move |(value, _)| *value <= high);
        found.filter_map(|(_, index)| self.facts.get(*index))
    }

    pub fn marks(&self, from: Mark, to: Mark) -> impl Iterator<Item = (Mark, usize, Origin)> {
        self.marks.range((from, 0, Origin::Given)..).copied().take_while(move |(mark, ..)| *mark <= to)
    }

    pub fn holds_code(&self, code: &str) -> bool {
        let mark = Mark::Code(fingerprint(code));
        self.marks(mark, mark).next().is_some()
    }
}
