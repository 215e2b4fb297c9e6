//! A report's words and structure, free of markup. Every string in it is only ever text.

use bioagent_qc::{Status, Verdict};

use crate::plot::Figure;

/// What the document is written for. Each has room for a different amount of detail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Markdown,
    Terminal,
    Html,
}

pub struct Document {
    pub title: String,
    /// Only a partial report has one.
    pub notice: Option<String>,
    /// `None` for a refusal.
    pub verdict: Option<Verdict>,
    /// The verdict's grounds, or the refusal, in one sentence.
    pub headline: String,
    /// The run's ID and time.
    pub stamp: String,
    pub sections: Vec<Section>,
}

impl Document {
    pub fn verdict_label(&self) -> String {
        self.verdict
            .map_or("REFUSED".to_owned(), |verdict| format!("Verdict: {}", verdict.name().to_uppercase()))
    }

    pub fn tone(&self) -> Tone {
        self.verdict.map_or(Tone::Bad, Tone::from)
    }
}

pub struct Section {
    pub title: &'static str,
    /// Whether a chat page shows its tables and plots.
    pub has_results: bool,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Heading(String),
    Paragraph(Text),
    /// Small print.
    Note(Text),
    Bullets(Vec<Text>),
    Steps(Vec<Step>),
    Facts(Vec<(&'static str, Text)>),
    Table(Table),
    Quote(String),
    /// Only HTML shows it.
    Figure(Figure),
    /// Detail that only HTML has room for. It opens on a click, and in print.
    Folded {
        title: String,
        blocks: Vec<Block>,
    },
    /// What a model wrote, under a label that says so.
    Model {
        label: String,
        blocks: Vec<Block>,
    },
}

#[derive(PartialEq)]
pub struct Step {
    pub text: Text,
    pub command: Option<String>,
}

impl Step {
    pub fn new(text: impl Into<Text>) -> Self {
        Self { text: text.into(), command: None }
    }

    pub fn run(text: impl Into<Text>, command: impl Into<String>) -> Self {
        Self { text: text.into(), command: Some(command.into()) }
    }
}

pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

pub struct Column {
    pub title: String,
    pub is_numeric: bool,
}

impl Column {
    pub fn words(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_numeric: false }
    }

    pub fn numbers(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_numeric: true }
    }
}

pub struct Cell {
    pub text: Text,
    /// From 0 to 1: the length of a bar behind the text, where there can be one.
    pub bar: Option<f64>,
}

impl<T: Into<Text>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), bar: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Doubtful,
    Bad,
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Good,
            Verdict::Incomplete => Self::Doubtful,
            Verdict::Fail => Self::Bad,
        }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::UncertainPass => Self::Doubtful,
            _ => status.verdict().map_or(Self::Doubtful, Self::from),
        }
    }
}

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
