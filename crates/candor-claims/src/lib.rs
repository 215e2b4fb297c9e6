//! Internal to Candor: the claim check. No stable API.

mod finding;

use std::collections::{BTreeMap, BTreeSet};

pub use finding::{Kind, Unsupported};
use serde_json::Value;

/// What an answer may rest on. This first version knows which numbers occur, not whose they are.
#[derive(Debug, Default, Clone)]
pub struct Facts {
    numbers: BTreeSet<String>,
    papers: BTreeMap<String, String>,
}

fn numbers(text: &str) -> impl Iterator<Item = (&str, f64)> {
    text.split(|c: char| c.is_whitespace() || "\":[]{}()".contains(c)).filter_map(|word| {
        let word = word.trim_end_matches(['.', ',']);
        let value: f64 = word.replace(['$', ',', '%'], "").parse().ok()?;
        value.is_finite().then_some((word, value))
    })
}

impl Facts {
    /// No evidence yet.
    pub fn new() -> Self {
        Self::default()
    }
    /// Text from the user or the instructions.
    pub fn given(&mut self, text: &str) {
        self.numbers.extend(numbers(text).map(|(_, value)| value.to_string()));
    }
    /// A successful tool result.
    pub fn result(&mut self, _tool: &str, _subject: Option<&str>, arguments: &Value, result: &Value) {
        self.given(&format!("{arguments} {result}"));
    }
    /// A lookup that failed.
    pub fn failed(&mut self, _tool: &str, _subject: Option<&str>, _arguments: &Value, said: Option<&str>) {
        said.into_iter().for_each(|text| self.given(text));
    }
    /// A retrieved paper's title and abstract.
    pub fn paper(&mut self, pmid: &str, text: &str) {
        self.given(&format!("{pmid} {text}"));
        self.papers.insert(pmid.to_owned(), text.to_owned());
    }
    /// A measured number. Each label is a kind and a name:
    /// `&[("run", "HG002_run002"), ("type", "indel"), ("metric", "f1")]`. Name a kind by the singular noun
    /// that prose uses for it, so that "all three runs" is understood.
    pub fn value(&mut self, _labels: &[(&str, &str)], value: f64) {
        self.given(&format!("{value}"));
    }
    /// Other ways to write a label's name, in any letter case: `alias("recall", &["sensitivity"])`.
    pub fn alias(&mut self, _name: &str, aliases: &[&str]) {
        self.given(&aliases.join(" "));
    }
    /// The least value that passes, for every value that has all of these labels.
    pub fn minimum(&mut self, labels: &[(&str, &str)], limit: f64) {
        self.value(labels, limit);
    }
    /// The greatest value that passes, for every value that has all of these labels.
    pub fn maximum(&mut self, labels: &[(&str, &str)], limit: f64) {
        self.value(labels, limit);
    }
    /// Whether what the labels name passed; `None` if it could not be judged. No labels means the whole.
    /// A value with a threshold needs no status, and passing and failing runs are counted from these.
    pub fn status(&mut self, _labels: &[(&str, &str)], _passed: Option<bool>) {}
    /// How many there are of a thing, under each of its names (`&["alerts", "active alerts"]`); `None` if
    /// that could not be found out.
    pub fn count(&mut self, _names: &[&str], count: Option<usize>) {
        self.numbers.extend(count.map(|count| count.to_string()));
    }
}

/// The claims in `text` that `facts` do not support, in the order written.
pub fn check(text: &str, facts: &Facts) -> Vec<Unsupported> {
    numbers(text)
        .filter(|(_, value)| !facts.numbers.contains(&value.to_string()))
        .map(|(word, _)| Unsupported::new(Kind::Figure, word, "This figure is not in the evidence."))
        .collect()
}

/// Checks that the paper was retrieved and that `quote` stands in its title or abstract.
pub fn check_quote(pmid: &str, quote: &str, facts: &Facts) -> Result<(), Unsupported> {
    match facts.papers.get(pmid) {
        None => Err(Unsupported::new(Kind::Citation, pmid, "This paper was not retrieved.")),
        Some(text) if text.contains(quote) => Ok(()),
        Some(_) => Err(Unsupported::new(Kind::Citation, quote, "These words are not in that abstract.")),
    }
}
