//! The names that facts are about, and how to find them in a sentence.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::lex::{self, Form, Token};
use crate::words::{self, Class, fingerprint, singular};

/// One name: a customer, an invoice, a run, a metric.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label {
    pub kind: LabelKind,
    name: u64,
}

/// Names of one kind exclude each other: a fact about one customer is not about another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LabelKind(u64);

impl LabelKind {
    pub fn named(noun: &str) -> Self {
        Self(fingerprint(singular(noun)))
    }
}

/// How a kind of label came to be known, from the least certain up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It identifies a record within a result.
    Record,
    /// A call was about it.
    Subject,
    /// The agent declared it.
    Declared,
}

const LONGEST_NAME: usize = 6;

#[derive(Debug, Default, Clone)]
pub struct Labels {
    known: HashMap<u64, (Label, String)>,
    roles: HashMap<LabelKind, Role>,
    /// The names that a phrase stands for. The start of a longer phrase has an entry too, perhaps empty.
    phrases: HashMap<u64, Vec<u64>>,
}

fn extend(phrase: u64, word: &str) -> u64 {
    let word = if word.is_ascii() {
        fingerprint(singular(word))
    } else {
        fingerprint(singular(&word.to_lowercase()))
    };
    phrase.rotate_left(7).wrapping_mul(31) ^ word
}

impl Labels {
    /// A name keeps the kind that it was first seen with.
    pub fn add(&mut self, kind: LabelKind, name: &str, role: Role) -> Label {
        let id = fingerprint(name);
        if let Entry::Vacant(entry) = self.known.entry(id) {
            entry.insert((Label { kind, name: id }, name.chars().take(80).collect()));
            self.alias(name, name);
            if name.contains('_') {
                self.alias(name, &name.replace('_', " "));
            }
            // "Acme Corporation" is "Acme" in prose.
            if let Some((first, _)) = name.split_once(' ')
                && role != Role::Declared
                && first.len() > 2
                && first.starts_with(char::is_uppercase)
            {
                self.alias(name, first);
            }
        }
        let label = self.known.get(&id).map_or(Label { kind, name: id }, |(label, _)| *label);
        self.roles.entry(label.kind).and_modify(|known| *known = role.max(*known)).or_insert(role);
        label
    }

    pub fn alias(&mut self, name: &str, alias: &str) {
        let lower = alias.to_ascii_lowercase();
        let mut tokens = lex::tokens(alias, &lower);
        tokens.retain(|token| token.form != Form::Punctuation && token.word != "the");
        let grammar = words::ARTICLE | words::PREPOSITION | words::EVERY | words::NEGATION | words::AUXILIARY;
        let too_common = |token: &Token| match token.form {
            Form::Word => token.word.len() < 2 || Class::of(token.word).meets(grammar),
            Form::Code => false,
            _ => token.word.len() < 4,
        };
        if tokens.is_empty()
            || tokens.len() > LONGEST_NAME
            || matches!(tokens.as_slice(), [only] if too_common(only))
        {
            return;
        }
        let mut phrase = 0;
        for token in &tokens {
            phrase = extend(phrase, token.word);
            self.phrases.entry(phrase).or_default();
        }
        let names = self.phrases.entry(phrase).or_default();
        if names.len() < 16 && !names.contains(&fingerprint(name)) {
            names.push(fingerprint(name));
        }
    }

    /// The longest name at the start of `tokens`, with the count of tokens that it takes. `implied` is a first
    /// word left out, as "run" is before the 3 in "runs 1 and 3".
    pub fn find(&self, implied: Option<&str>, tokens: &[Token]) -> Option<(usize, Vec<Label>)> {
        let mut phrase = implied.map_or(0, |word| extend(0, word));
        let mut longest = None;
        for (index, token) in tokens.iter().enumerate().take(2 * LONGEST_NAME) {
            if index > 0 && matches!(token.word, "-" | "#" | "&" | "." | "‑") {
                continue;
            }
            phrase = extend(phrase, token.word);
            let Some(names) = self.phrases.get(&phrase).filter(|_| token.form != Form::Punctuation) else {
                break;
            };
            let labels: Vec<Label> = names.iter().filter_map(|name| Some(self.known.get(name)?.0)).collect();
            if !labels.is_empty() {
                longest = Some((index + 1, labels));
            }
        }
        longest
    }

    pub fn knows(&self, name: &str) -> bool {
        self.known.contains_key(&fingerprint(name))
    }

    pub fn role(&self, kind: LabelKind) -> Option<Role> {
        self.roles.get(&kind).copied()
    }

    pub fn describe(&self, labels: &[Label]) -> String {
        let names = labels.iter().filter_map(|label| Some(self.known.get(&label.name)?.1.as_str()));
        names.collect::<Vec<_>>().join(" ")
    }
}

/// What a place in the text is about, for one kind of label.
#[derive(Debug, Clone, PartialEq)]
pub struct Bound {
    pub kind: LabelKind,
    /// Empty for "the other runs" or "all customers", which lift any binding from further out.
    pub labels: Vec<Label>,
    /// It comes from a heading or an earlier sentence.
    pub inherited: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Binding(pub Vec<Bound>);

impl Binding {
    /// Takes from `outer` the kinds that are still open.
    pub fn inherit(&mut self, outer: &Binding) {
        for bound in &outer.0 {
            if self.0.len() < 16 && self.0.iter().all(|own| own.kind != bound.kind) {
                self.0.push(Bound { inherited: true, ..bound.clone() });
            }
        }
    }

    /// In how many kinds a fact with these labels is about something else.
    pub fn conflicts(&self, labels: &[Label]) -> usize {
        let differs = |bound: &&Bound| {
            labels.iter().any(|label| label.kind == bound.kind)
                && !bound.labels.iter().any(|named| labels.contains(named))
        };
        self.named().filter(differs).count()
    }

    pub fn admits(&self, labels: &[Label]) -> bool {
        self.conflicts(labels) == 0
    }

    pub fn named(&self) -> impl Iterator<Item = &Bound> {
        self.0.iter().filter(|bound| !bound.labels.is_empty())
    }

    pub fn labels(&self) -> Vec<Label> {
        self.0.iter().flat_map(|bound| bound.labels.iter().copied()).collect()
    }

    pub fn only(&self, keep: impl Fn(&Bound) -> bool) -> Self {
        Self(self.0.iter().filter(|bound| keep(bound)).cloned().collect())
    }
}
