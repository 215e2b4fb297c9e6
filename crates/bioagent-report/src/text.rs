//! A line of styled words. Every string in it is only ever text.

use crate::tone::Tone;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    Strong,
    Code,
    Toned(Tone),
    /// Digits, and the only thing that becomes a link.
    Pmid,
}

#[derive(Clone, PartialEq)]
pub struct Span {
    pub style: Style,
    pub text: String,
}

/// One line of styled words, with no control characters.
#[derive(Clone, Default, PartialEq)]
pub struct Text(Vec<Span>);

impl Text {
    pub fn styled(style: Style, text: &str) -> Self {
        Self::default().and_span(Span { style, text: printable(text) })
    }

    pub fn strong(text: impl AsRef<str>) -> Self {
        Self::styled(Style::Strong, text.as_ref())
    }

    pub fn code(text: impl AsRef<str>) -> Self {
        Self::styled(Style::Code, text.as_ref())
    }

    pub fn toned(tone: impl Into<Tone>, text: impl AsRef<str>) -> Self {
        Self::styled(Style::Toned(tone.into()), text.as_ref())
    }

    pub fn pmid(pmid: &str) -> Self {
        let is_number = !pmid.is_empty() && pmid.bytes().all(|byte| byte.is_ascii_digit());
        if is_number { Self::styled(Style::Pmid, pmid) } else { format!("PMID {pmid}").into() }
    }

    /// Our own words, in which backticks mark code. Being `'static`, they cannot be a user's.
    pub fn ours(words: &'static str) -> Self {
        let parts = words.split('`').zip([Style::Plain, Style::Code].into_iter().cycle());
        parts.fold(Self::default(), |text, (part, style)| text.and(Self::styled(style, part)))
    }

    #[must_use]
    pub fn and(self, more: impl Into<Self>) -> Self {
        more.into().0.into_iter().fold(self, Self::and_span)
    }

    /// Neighbours of one style are merged, so that escaping sees each word whole.
    fn and_span(mut self, span: Span) -> Self {
        match self.0.last_mut() {
            _ if span.text.is_empty() => {}
            Some(last) if last.style == span.style && span.style != Style::Pmid => last.text += &span.text,
            _ => self.0.push(span),
        }
        self
    }

    pub fn spans(&self) -> &[Span] {
        &self.0
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::styled(Style::Plain, text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

/// `text` on one line, without what could command a terminal or reorder the characters shown.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let shown = |c: char| match c {
        c if c.is_whitespace() => ' ',
        c if is_unsafe(c) => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.chars().map(shown).collect()
}

pub fn pubmed_address(pmid: &str) -> String {
    format!("https://pubmed.ncbi.nlm.nih.gov/{pmid}/")
}

/// `text`, or as much of its two ends as `fits`.
pub fn clipped(text: &str, fits: impl Fn(&str) -> bool) -> String {
    const LONGEST: usize = 80;
    if fits(text) {
        return text.to_owned();
    }
    let chars: Vec<char> = text.chars().collect();
    let ends = |count: usize| {
        let (start, end) = (chars.iter().take(count.div_ceil(2)), chars.iter().skip(chars.len() - count / 2));
        start.chain(&['…']).chain(end).collect::<String>()
    };
    (0..chars.len().min(LONGEST)).rev().map(ends).find(|text| fits(text)).unwrap_or_default()
}
