//! Every figure in the evidence, indexed by value, with what it is about and where it came from.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use crate::date::Date;
use crate::labels::{Label, Labels};
use crate::lex::{self, Form, Token, has_digit, slice};
use crate::measure::{Dimension, Measure};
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
    pub field: Field,
}

/// What a number's JSON key, or the text around it, says about it.
#[derive(Debug, Default, Clone, Copy)]
pub struct Field {
    /// The distinctive word of the key, or 0.
    pub name: u64,
    /// Shared by the same field of sibling records, which may be added up; or 0.
    pub column: u64,
    pub measure: Option<Measure>,
}

impl Field {
    pub fn is_cents(self) -> bool {
        self.measure.is_some_and(|measure| measure.dimension == Dimension::Cents)
    }

    pub fn in_whole_units(self) -> Self {
        Self { column: self.column.rotate_left(1), measure: None, ..self }
    }
}

/// A list in a result.
#[derive(Debug, Clone)]
pub struct Collection {
    pub scope: usize,
    pub items: Vec<usize>,
    pub tool: u64,
    /// Its key says that it holds only some of its kind, as `saved_passengers` does.
    pub is_partial: bool,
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
    /// The columns that hold a negative value, in which a sign therefore means something.
    pub signed: HashSet<u64>,
    /// The results' dates, with their scopes.
    pub dates: Vec<(Date, usize)>,
    pub today: Option<Date>,
    pub years: BTreeSet<u16>,
    /// The first full dates that were given, among which is today's if anything says it.
    pub given_dates: Vec<Date>,
    /// The [`family`] of each code in the results.
    pub code_families: HashSet<u64>,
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

/// What identifies an address, a version or a telephone number, however it is spelt.
pub fn identity(token: &Token) -> u64 {
    match token.form {
        Form::Dotted => fingerprint(token.word.trim_start_matches('v')),
        // The country and trunk codes may be left out.
        Form::Contact | Form::Number(_) if !token.word.contains('@') => {
            fingerprint(&token.word.chars().rev().filter(char::is_ascii_digit).take(9).collect::<String>())
        }
        _ => fingerprint(token.word),
    }
}

/// What codes of one family begin with: letters, a major version, or a link's site.
pub fn family(token: &Token) -> Option<u64> {
    match token.form {
        Form::Dotted => token.word.trim_start_matches('v').split('.').next().map(fingerprint),
        Form::Link => token.word.split('/').nth(2).map(fingerprint),
        _ => token
            .word
            .split(|c: char| c.is_ascii_digit())
            .next()
            .filter(|stem| stem.len() > 2)
            .map(fingerprint),
    }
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

    /// These labels after those of whatever holds them, as a customer holds an invoice.
    pub fn with_owners(&self, labels: Vec<Label>) -> Vec<Label> {
        let owners = self.scopes.iter().rev().take(MOST_CANDIDATES).find_map(|scope| {
            scope.labels.get(..scope.labels.iter().position(|label| labels.contains(label))?)
        });
        [owners.unwrap_or(&[]), &labels].concat()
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

    pub fn add_number(&mut self, value: f64, scope: usize, origin: Origin, field: Field) {
        if value.is_finite() {
            self.signed.extend((value < 0.0 && field.column != 0).then_some(field.column));
            // The bits of a positive float sort as the float does.
            self.by_value.insert((value.abs().to_bits(), self.facts.len()));
            self.facts.push(Fact { value, scope, origin, field });
        }
    }

    pub fn add_date(&mut self, date: Date, scope: usize, origin: Origin) {
        self.marks.extend(date.readings().map(|date| (Mark::Date(date), scope, origin)));
        if date.year != 0 {
            self.years.insert(date.year);
            self.dates.extend((origin == Origin::Result).then_some((date, scope)));
            if origin == Origin::Given && self.given_dates.len() < 8 {
                self.given_dates.push(date);
            }
        }
    }

    pub fn add_time(&mut self, minutes: u16, scope: usize, origin: Origin) {
        self.marks.insert((Mark::Time(minutes), scope, origin));
    }

    /// Takes in the figures of a piece of text.
    pub fn read(&mut self, text: &str, scope: usize, origin: Origin) {
        self.read_field(text, scope, origin, Field::default());
    }

    pub fn read_field(&mut self, text: &str, scope: usize, origin: Origin, field: Field) {
        let is_marked = |byte: u8| byte.is_ascii_digit() || matches!(byte, b'@' | b'/');
        if text.len() < 40 && !text.bytes().any(is_marked) && !text.split(' ').any(is_capital_code) {
            return;
        }
        let lower = text.to_ascii_lowercase();
        let tokens = lex::tokens(text, &lower);
        for (at, token) in tokens.iter().enumerate() {
            let written = slice(text, token.start, token.end);
            match token.form {
                Form::Number(number) => {
                    // The amounts in a piece of prose may be added up too.
                    let column = if number.unit == Unit::Money { field.column } else { 0 };
                    let field = if tokens.len() == 1 { field } else { Field { column, ..Field::default() } };
                    let measure = tokens.get(at..).and_then(Measure::after).or(field.measure);
                    self.read_number(number, scope, origin, Field { measure, ..field });
                    if number.count().is_some_and(|count| count >= 100_000_000) {
                        self.marks.insert((Mark::Code(identity(token)), scope, origin));
                    }
                }
                Form::Date(date) => {
                    let is_cue = |before: &Token| matches!(before.word, "today" | "current");
                    if origin == Origin::Given && tokens.iter().take(at).rev().take(5).any(is_cue) {
                        self.today = Some(date);
                    }
                    self.add_date(date, scope, origin);
                }
                Form::Time(time) => time.readings().for_each(|minutes| self.add_time(minutes, scope, origin)),
                Form::Word if !is_capital_code(written) => {
                    if let Some(count) = crate::number::spelt(token.word) {
                        self.add_number(count as f64, scope, origin, Field::default());
                    }
                }
                Form::Punctuation => {}
                Form::Word | Form::Code | Form::Contact | Form::Dotted | Form::Link => {
                    self.add_code(written, scope, origin);
                    if !matches!(token.form, Form::Word | Form::Code) {
                        self.marks.insert((Mark::Code(identity(token)), scope, origin));
                    }
                    self.code_families.extend(family(token).filter(|_| origin == Origin::Result));
                }
            }
        }
    }

    fn read_number(&mut self, number: Number, scope: usize, origin: Origin, field: Field) {
        self.add_value(number.signed(), scope, origin, field);
        match number.unit {
            Unit::Percent => self.add_number(number.value / 100.0, scope, origin, Field::default()),
            Unit::Ordinal if number.value <= 31.0 => {
                self.add_date(Date::new(0, 0, number.value as u16), scope, origin)
            }
            Unit::Plain if number.step == 1.0 && number.value >= 1e5 => {
                let last_four = fingerprint(&format!("{:04}", number.value % 1e4));
                self.marks.insert((Mark::Code(last_four), scope, origin));
            }
            _ => {}
        }
    }

    /// Adds a number, and an amount in cents in whole units too.
    pub fn add_value(&mut self, value: f64, scope: usize, origin: Origin, field: Field) {
        self.add_number(value, scope, origin, field);
        if field.is_cents() {
            self.add_number(value / 100.0, scope, origin, field.in_whole_units());
        }
    }

    /// A code may be quoted whole, by one of its parts, by its last four digits or, if it is a hash, by its start.
    fn add_code(&mut self, code: &str, scope: usize, origin: Origin) {
        let parts = code
            .split(|c: char| !c.is_alphanumeric())
            .filter(|part| part.len() < code.len() && has_digit(part));
        let digits = slice(code, code.trim_end_matches(|c: char| c.is_ascii_digit()).len(), code.len());
        let endings = [digits, slice(digits, digits.len().saturating_sub(4), digits.len())];
        let is_hash = code.len() >= 32 && code.bytes().all(|byte| byte.is_ascii_hexdigit());
        let starts = [7, 8, 10, 12].into_iter().filter(|_| is_hash).map(|length| slice(code, 0, length));
        for part in
            parts.chain(starts).chain(endings.into_iter().filter(|ending| ending.len() > 2)).chain([code])
        {
            self.marks.insert((Mark::Code(fingerprint(part)), scope, origin));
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
