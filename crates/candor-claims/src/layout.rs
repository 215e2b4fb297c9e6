//! Reads an answer's Markdown into sentences, each knowing its heading, outer list item, row and column.

use crate::facts::Facts;
use crate::labels::{Binding, LabelKind};
use crate::lex::{self, Form, Token, slice};
use crate::sentence::{Sentence, Setting};
use crate::words::{Class, stem};

/// A longer sentence is read in parts, so that the work on one is bounded.
const LONGEST_SENTENCE: usize = 120;

/// How far a line's names reach. A line ends the reach of those of its own rank or a later one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Heading(usize),
    /// A line in bold, or one that only names something.
    Title,
    /// A line that ends in a colon.
    Introduction,
    Item(usize),
}

/// What a table cell passes on to its row or column.
struct Topic {
    binding: Binding,
    classes: Class,
    stems: Vec<u64>,
    noun: Option<String>,
}

#[derive(Default)]
pub struct Layout {
    open: Vec<(Rank, Binding)>,
    columns: Option<Vec<Topic>>,
    /// What "- Customer: ACME" passes on to the items after it.
    field: Binding,
    block: usize,
    line: usize,
    after_gap: bool,
    after_item: bool,
}

pub fn classified<'a>(text: &str, lower: &'a str) -> Vec<Token<'a>> {
    let mut tokens = lex::tokens(text, lower);
    for token in tokens.iter_mut().filter(|token| matches!(token.form, Form::Word | Form::Punctuation)) {
        token.class = Class::of(token.word);
    }
    tokens
}

/// How many tokens the line's bullet or number takes.
fn marker(text: &str, tokens: &[Token]) -> Option<usize> {
    let line = text.trim_start();
    match tokens {
        [first, ..] if line.starts_with("* ") => Some(usize::from(first.word == "*")),
        [first, ..] if matches!(first.word, "-" | "•" | "+" | "–") => Some(1),
        [first, second, ..]
            if first.word.len() <= 3 && first.number().is_some() && matches!(second.word, "." | ")") =>
        {
            Some(2)
        }
        _ => None,
    }
}

fn ends_sentence(tokens: &[Token], at: usize, text: &str) -> bool {
    let Some(token) = tokens.get(at).filter(|token| matches!(token.word, "." | "!" | "?" | "。")) else {
        return false;
    };
    let abbreviated = tokens.get(at.wrapping_sub(1)).is_some_and(|word| {
        matches!(word.word, "vs" | "e.g" | "i.e" | "al" | "approx" | "no" | "dr" | "mr" | "ms")
    });
    let is_company =
        tokens.get(at.wrapping_sub(1)).is_some_and(|word| matches!(word.word, "inc" | "ltd" | "corp" | "co"));
    let goes_on = !slice(text, token.end, text.len()).trim_start().starts_with(char::is_uppercase);
    !(abbreviated || (is_company && goes_on))
}

impl Layout {
    pub fn read<'a>(&mut self, text: &'a str, tokens: &[Token<'a>], facts: &Facts) -> Vec<Sentence<'a>> {
        self.line += 1;
        if tokens.is_empty() {
            (self.after_gap, self.columns, self.field) = (true, None, Binding::default());
            self.block += 1;
            return Vec::new();
        }
        let after_gap = std::mem::take(&mut self.after_gap);
        if tokens.iter().filter(|token| token.word == "|").count() > usize::from(self.columns.is_none()) {
            self.after_item = true;
            return self.row(text, tokens, facts);
        }
        self.columns = None;
        let hashes = tokens.iter().take_while(|token| token.word == "#").count();
        let tokens = tokens.get(hashes..).unwrap_or(&[]);
        let marker = marker(text, tokens);
        let tokens = tokens.get(marker.unwrap_or(0)..).unwrap_or(&[]);
        let indent = text.len() - text.trim_start().len();
        let trimmed = text.trim().trim_end_matches(':');
        let is_bold =
            trimmed.starts_with("**") && trimmed.ends_with("**") && trimmed.matches("**").count() == 2;
        let is_name =
            || facts.evidence.labels.find(None, tokens).is_some_and(|(length, _)| length + 1 >= tokens.len());
        let rank = match marker {
            _ if hashes > 0 => Some(Rank::Heading(hashes)),
            _ if is_bold => Some(Rank::Title),
            // Bullets often stand at the margin under a numbered item.
            Some(length) => Some(Rank::Item(2 * indent + usize::from(length != 2))),
            None if indent > 1 => Some(Rank::Item(2 * indent)),
            None if is_name() => Some(Rank::Title),
            None => tokens.last().filter(|last| last.word == ":").map(|_| Rank::Introduction),
        };
        let is_item = matches!(rank, Some(Rank::Item(_)));
        let ended = match rank {
            None | Some(Rank::Introduction) if after_gap && self.after_item => Rank::Title,
            None if !after_gap && !self.after_item => Rank::Item(0),
            _ => rank.unwrap_or(Rank::Introduction),
        };
        self.open.retain(|(open, _)| *open < ended);
        self.after_item = is_item || rank.is_none();
        if !is_item {
            self.field = Binding::default();
            self.block += usize::from(rank.is_some());
        }
        let sentences = self.sentences(text, tokens, self.setting(), facts);
        if let (Some(rank), Some(last)) = (rank, sentences.last()) {
            let topic = last.topic();
            let is_field = last.mentions.last().is_some_and(|name| {
                name.span.end == last.tokens.len()
                    && last.before(name.span.start, 1) == ":"
                    && opens_with_kind(last, name.kind)
            });
            if is_item && is_field {
                self.field = topic.clone();
            }
            if self.open.len() < 16 {
                self.open.push((rank, topic));
            }
        }
        sentences
    }

    fn setting(&self) -> Setting {
        let mut outer = self.field.clone();
        self.open.iter().rev().for_each(|(_, binding)| outer.inherit(binding));
        Setting { outer, block: self.block, line: self.line, ..Setting::default() }
    }

    fn sentences<'a>(
        &self,
        text: &'a str,
        tokens: &[Token<'a>],
        mut setting: Setting,
        facts: &Facts,
    ) -> Vec<Sentence<'a>> {
        let mut sentences = Vec::new();
        let mut start = 0;
        for at in 0..tokens.len() {
            if at + 1 == tokens.len() || at - start >= LONGEST_SENTENCE || ends_sentence(tokens, at, text) {
                let sentence =
                    Sentence::new(text, tokens.get(start..=at).unwrap_or(&[]), setting.clone(), facts);
                let mut topic = sentence.topic();
                topic.inherit(&setting.earlier);
                setting.earlier = topic;
                sentences.push(sentence);
                start = at + 1;
            }
        }
        sentences
    }

    fn row<'a>(&mut self, text: &'a str, tokens: &[Token<'a>], facts: &Facts) -> Vec<Sentence<'a>> {
        let cells: Vec<&[Token]> = tokens.split(|token| token.word == "|").collect();
        let read = |cell: &&[Token<'a>]| {
            let cell = cell.get(..LONGEST_SENTENCE).unwrap_or(cell);
            let classes = cell.iter().fold(Class::NONE, |all, token| all | token.class);
            let stems = cell.iter().take(8).map(|token| stem(token.word)).collect();
            let noun = cell
                .last()
                .filter(|last| cell.len() == 1 && last.word.len() < 40)
                .map(|last| last.word.to_owned());
            Topic {
                binding: Sentence::new(text, cell, Setting::default(), facts).topic(),
                classes,
                stems,
                noun,
            }
        };
        let topics: Vec<Topic> = cells.iter().map(read).collect();
        let mut row = Binding::default();
        topics.iter().for_each(|topic| row.inherit(&topic.binding));
        let title = cells.iter().zip(&topics).find(|(cell, _)| !cell.is_empty()).map(|(_, topic)| topic);
        let mut sentences = Vec::new();
        for (index, cell) in cells.iter().enumerate() {
            let column = self.columns.as_ref().and_then(|columns| columns.get(index));
            let mut setting = self.setting();
            let mut outer = column.map_or_else(Binding::default, |topic| topic.binding.clone());
            outer.inherit(&row);
            outer.inherit(&setting.outer);
            (setting.outer, setting.column) = (outer, Some(index));
            setting.heading =
                column.map(|topic| topic.classes | title.map_or(Class::NONE, |title| title.classes));
            setting.heading_stems =
                column.into_iter().chain(title).flat_map(|topic| topic.stems.iter().copied()).collect();
            setting.noun = column.and_then(|topic| topic.noun.clone());
            sentences.extend(self.sentences(text, cell, setting, facts));
        }
        self.columns.get_or_insert(topics);
        sentences
    }
}

/// Whether the line opens with the noun for this kind of label, as "Customer: ACME" does.
fn opens_with_kind(line: &Sentence, kind: LabelKind) -> bool {
    LabelKind::named(line.word(0)) == kind
}
