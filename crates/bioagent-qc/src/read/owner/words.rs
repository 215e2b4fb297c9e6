//! A file's or folder's name, or an ID, as words.

use std::ffi::OsStr;
use std::ops::Range;

use bioagent_vcf::giab_sample;

use super::vocabulary::{Role, is_number, is_sheet_number, is_specimen, is_tag, phrase};

/// Some of a name's words, by their positions.
pub(super) type Span = Range<usize>;

/// Stands for bytes that are not UTF-8. It is a letter, since those mostly are: `PT\xe9` does not name `PT`.
const UNDECODED: char = 'ʔ';

struct Word {
    spelt: Range<usize>,
    plain: Range<usize>,
    role: Role,
    /// It is a later word of a phrase, as the `1` of `run_1`.
    continues: bool,
    follows_dot: bool,
}

pub(super) struct Words {
    spelt: String,
    /// In lower case, and with NIST's name for a Coriell number.
    plain: String,
    words: Vec<Word>,
}

fn is_in_word(c: char) -> bool {
    let is_accent = ('\u{300}'..='\u{36f}').contains(&c);
    c.is_alphanumeric() || c == '+' || is_accent
}

/// NIST's name, if the word is one of a Genome in a Bottle sample's names and nothing more.
pub(super) fn giab(word: &str) -> Option<&'static str> {
    word.get(2..)
        .filter(|number| is_number(number) && matches!(number.len(), 3 | 5))
        .and_then(|_| giab_sample(word))
}

impl Words {
    pub fn of_name(name: &OsStr) -> Self {
        let mut text = String::new();
        for chunk in name.as_encoded_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().first().map(|_| UNDECODED));
        }
        Self::of(&text)
    }

    pub fn of(text: &str) -> Self {
        let (mut plain, mut words, mut rest) = (String::new(), Vec::new(), text);
        while let Some(start) = rest.find(is_in_word) {
            let (gap, from_word) = rest.split_at(start);
            let (word, after) =
                from_word.split_at(from_word.find(|c| !is_in_word(c)).unwrap_or(from_word.len()));
            plain.push_str(gap);
            let (spelt_at, plain_at) = (text.len() - from_word.len(), plain.len());
            plain.push_str(&giab(word).unwrap_or(word).to_lowercase());
            words.push(Word {
                spelt: spelt_at..spelt_at + word.len(),
                plain: plain_at..plain.len(),
                role: Role::Name,
                continues: false,
                follows_dot: gap.ends_with('.'),
            });
            rest = after;
        }
        plain.push_str(rest);

        let texts: Vec<&str> = words.iter().filter_map(|word| plain.get(word.plain.clone())).collect();
        let mut at = 0;
        while let (Some(word), Some(ahead)) = (words.get(at), texts.get(at..)) {
            let follows = plain.get(..word.plain.start).and_then(|before| before.chars().next_back());
            let (role, count) = phrase(ahead, follows);
            for (place, word) in words.iter_mut().skip(at).take(count).enumerate() {
                (word.role, word.continues) = (role, place > 0);
            }
            at += count;
        }
        Self { spelt: text.to_owned(), plain, words }
    }

    /// The same for every spelling of one ID.
    pub fn key(&self) -> &str {
        &self.plain
    }

    pub fn whole(&self) -> &str {
        &self.spelt
    }

    pub fn all(&self) -> Span {
        0..self.words.len()
    }

    fn text<'a>(&self, text: &'a str, span: &Span, place: fn(&Word) -> &Range<usize>) -> &'a str {
        let words = self.words.get(span.clone()).unwrap_or_default();
        let ends = words.first().zip(words.last());
        ends.and_then(|(first, last)| text.get(place(first).start..place(last).end)).unwrap_or_default()
    }

    pub fn spelt(&self, span: &Span) -> &str {
        self.text(&self.spelt, span, |word| &word.spelt)
    }

    pub fn plain(&self, span: &Span) -> &str {
        self.text(&self.plain, span, |word| &word.plain)
    }

    /// Empty past the last word.
    pub fn word(&self, at: usize) -> &str {
        self.plain(&(at..at + 1))
    }

    pub fn has_role(&self, at: usize, role: Role) -> bool {
        self.words.get(at).is_some_and(|word| word.role == role)
    }

    pub fn is_name(&self, at: usize) -> bool {
        self.has_role(at, Role::Name)
    }

    /// `S1` or `R12`, which some labs use as IDs.
    pub fn is_lettered_stamp(&self, at: usize) -> bool {
        self.has_role(at, Role::Stamp)
            && self.word(at).strip_prefix(char::is_alphabetic).is_some_and(is_number)
    }

    pub fn is_all_labels(&self) -> bool {
        self.all().all(|at| self.has_role(at, Role::Label))
    }

    /// Not the `1` of `run_1`, nor the `S1` of `CTRL_S1`.
    pub fn could_be_id(&self, span: &Span) -> bool {
        let continues = |at| self.words.get(at).is_some_and(|word: &Word| word.continues);
        let is_a_name = |at| self.is_name(at) || self.is_lettered_stamp(at);
        let stands_alone =
            || !continues(span.start) && !continues(span.end) && !(0..span.start).any(is_a_name);
        span.clone().any(|at| self.is_name(at)) || stands_alone()
    }

    /// Each word, or the words of one phrase such as `run_1`.
    pub fn phrases(&self) -> impl Iterator<Item = Span> + '_ {
        let continues = |at: &usize| self.words.get(*at).is_some_and(|word| word.continues);
        self.all()
            .filter(move |at| !continues(at))
            .map(move |at| at..at + 1 + (at + 1..).take_while(continues).count())
    }

    /// An unknown word after a dot, as the `repeats` of `HG002.repeats.vcf`.
    pub fn is_ending(&self, at: usize) -> bool {
        let word = self.word(at);
        let is_dotted = self.words.iter().take(at + 1).any(|word| word.follows_dot);
        is_dotted
            && (self.is_name(at) || word.len() <= 2)
            && word.chars().all(char::is_alphabetic)
            && !(self.is_name(at) && is_tag(word))
    }

    /// Where `id` stands as whole words.
    pub fn mentions<'a>(&'a self, id: &'a Self) -> impl Iterator<Item = Span> + 'a {
        let starts_here = |span: &Span| {
            let rest = self.words.get(span.start).and_then(|word| self.plain.get(word.plain.start..));
            self.plain(span) == id.plain(&id.all()) && rest.is_some_and(|rest| rest.starts_with(id.key()))
        };
        self.all().map(|at| at..at + id.words.len()).filter(starts_here).filter(|span| self.could_be_id(span))
    }

    /// The span with the unknown words that lead up to it.
    pub fn with_words_before(&self, span: &Span) -> Span {
        span.start - (0..span.start).rev().take_while(|&at| self.is_name(at)).count()..span.end
    }

    /// The span with the unknown words that follow it. After a dot only a tag goes on; the rest are endings.
    pub fn with_words_after(&self, span: &Span) -> Span {
        let goes_on = |&at: &usize| {
            self.is_name(at)
                && (self.words.get(at).is_some_and(|word| !word.follows_dot) || is_tag(self.word(at)))
        };
        span.start..span.end + (span.end..).take_while(goes_on).count()
    }

    /// A word in lower case that marks no specimen, as the `monday` of `CTRL_monday`.
    fn is_ordinary(&self, at: usize) -> bool {
        let word = self.spelt(&(at..at + 1));
        self.is_name(at) && word.chars().all(char::is_lowercase) && !is_tag(word) && !is_specimen(word)
    }

    /// The longer ID that the words around `span` may make. An ordinary word ends one that has an ID's look.
    pub fn widest_id(&self, span: &Span) -> Span {
        let ends = |at: usize, id: Span| {
            self.is_ordinary(at) && (self.looks_like_id(&id) || self.is_lettered_stamp(id.start))
        };
        let (first, last) = (self.with_words_before(span).start, self.with_words_after(span).end);
        let start = (first..span.start).rfind(|&at| ends(at, at + 1..span.end)).map_or(first, |at| at + 1);
        start..(span.end..last).find(|&at| ends(at, start..at)).unwrap_or(last)
    }

    /// The first words that could be an ID.
    pub fn first_name(&self) -> Option<Span> {
        let at = self.all().find(|&at| self.is_name(at))?;
        if self.words.iter().take(at + 1).any(|word| word.follows_dot) && !self.looks_like_id(&(at..at + 1)) {
            return None;
        }
        if at > 0 && self.is_lettered_stamp(at - 1) && self.is_ordinary(at) {
            return None;
        }
        // A number alone says little, so the ID of `WGS-001` is all of it.
        let follows_letters = at > 0 && self.word(at - 1).chars().all(char::is_alphabetic);
        let start = at - usize::from(follows_letters && is_number(self.word(at)));
        let end = self.with_words_after(&(start..at + 1)).end;
        // That of `sample_PT-2` is all but the ordinary word.
        let after_ordinary = (at..end).find(|&at| !self.is_ordinary(at)).filter(|&first| first > at);
        let own = after_ordinary.filter(|&first| self.looks_like_id(&(first..end)));
        Some(match own {
            Some(first) => first..self.widest_id(&(first..first + 1)).end,
            None => start..self.widest_id(&(start..at + 1)).end,
        })
    }

    pub fn is_before_sheet_number(&self, span: &Span) -> bool {
        is_sheet_number(self.word(span.end))
    }

    /// Labs write IDs in capitals or with digits, and what was done to a sample in ordinary words.
    pub fn looks_like_id(&self, span: &Span) -> bool {
        let has_the_look = |at: usize| {
            let spelt = self.spelt(&(at..at + 1));
            spelt.contains(|c: char| c.is_ascii_digit())
                || !spelt.contains(char::is_lowercase)
                || is_specimen(self.word(at))
        };
        let is_slight = span.len() == 1 && is_tag(self.word(span.start)) && self.word(span.start).len() <= 3;
        !is_slight && span.clone().any(|at| self.is_name(at) && has_the_look(at))
    }
}
