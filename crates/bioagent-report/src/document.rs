//! A report's words and structure, free of markup. Every string in it is only ever text.

use bioagent_qc::Verdict;

use crate::plot::Figure;
use crate::text::Text;
use crate::tone::Tone;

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
