//! The evidence that an answer is checked against.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use crate::evidence::{Evidence, Field, Origin};
use crate::labels::{Label, LabelKind, Role};
use crate::records;
use crate::words::name_parts;

/// What an answer may rest on: what the user said, what tools returned, and which lookups failed.
///
/// Facts only grow, so a conversation can be walked once, checking each answer against what came before it.
/// [`given`](Self::given), [`result`](Self::result) and [`failed`](Self::failed) serve any agent. One that
/// knows its domain can also declare values, limits, verdicts and counts, and have statements about those checked.
#[derive(Debug, Default, Clone)]
pub struct Facts {
    pub(crate) evidence: Evidence,
    pub(crate) failures: Vec<Failure>,
    pub(crate) papers: BTreeMap<String, String>,
    pub(crate) values: Vec<(Vec<Label>, f64)>,
    pub(crate) limits: Vec<(Vec<Label>, Limit)>,
    pub(crate) statuses: Vec<(Vec<Label>, Option<bool>)>,
    /// By the noun that is counted.
    pub(crate) counts: HashMap<String, Vec<Count>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Failure {
    pub tool: String,
    pub subjects: Vec<Label>,
}

#[derive(Debug, Clone)]
pub(crate) struct Count {
    /// The words before the noun: "active" in "active alerts".
    pub qualifiers: Vec<String>,
    pub count: Option<usize>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Limit {
    pub value: f64,
    pub is_minimum: bool,
}

impl Limit {
    pub fn is_met_by(self, value: f64) -> bool {
        if self.is_minimum { value >= self.value } else { value <= self.value }
    }
}

impl Facts {
    /// No evidence yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Text from the user or the instructions. Its figures may be repeated about any subject.
    pub fn given(&mut self, text: &str) {
        self.evidence.read(text, 0, Origin::Given);
    }

    /// A successful tool result; a JSON string is a text reply. `subject` is the value of the argument that says
    /// whom the call was about, and is inferred from `arguments` if `None`. It clears an earlier failure of the same
    /// tool and subject.
    pub fn result(&mut self, tool: &str, subject: Option<&str>, arguments: &Value, result: &Value) {
        let subjects = records::subjects(&mut self.evidence, subject, arguments);
        self.failures.retain(|failure| failure.tool != tool || failure.subjects != subjects);
        records::add_result(&mut self.evidence, tool, subjects, arguments, result);
    }

    /// A lookup that failed: nothing may be said of its subject's data. `said` is the error text that the model saw.
    pub fn failed(&mut self, tool: &str, subject: Option<&str>, arguments: &Value, said: Option<&str>) {
        let subjects = records::subjects(&mut self.evidence, subject, arguments);
        records::add_arguments(&mut self.evidence, arguments, 0, Origin::Attempt);
        if let Some(subject) = subject {
            self.evidence.read(subject, 0, Origin::Attempt);
        }
        if let Some(said) = said {
            self.evidence.read(said, 0, Origin::Error);
        }
        self.failures.push(Failure { tool: tool.to_owned(), subjects });
    }

    /// An earlier answer in the conversation. The figures that it worked out correctly may be repeated and built on;
    /// the rest of it is no evidence.
    pub fn answered(&mut self, text: &str) {
        if !crate::lex::has_digit(text) {
            return;
        }
        for (labels, value) in crate::review(text, self).derived {
            let scope = self.evidence.add_scope(self.evidence.with_owners(labels));
            self.evidence.add_number(value, scope, Origin::Result, Field::default());
        }
    }

    /// A retrieved paper's title and abstract.
    pub fn paper(&mut self, pmid: &str, text: &str) {
        self.evidence.read(pmid, 0, Origin::Given);
        self.evidence.read(text, 0, Origin::Paper);
        self.papers.insert(pmid.trim().to_owned(), crate::text::plain(text));
    }

    /// A measured number; one that is not finite is left out. Each label is a kind and a name:
    /// `&[("run", "HG002_run002"), ("type", "indel"), ("metric", "f1")]`. Name a kind by the singular noun
    /// that prose uses for it, so that "all three runs" is understood.
    pub fn value(&mut self, labels: &[(&str, &str)], value: f64) {
        if let Some(labels) = self.declare_number(labels, value, Origin::Measured) {
            self.values.push((labels, value));
        }
    }

    /// Other ways to write a label's name, in any letter case, singular or plural:
    /// `alias("recall", &["sensitivity"])`. Several names may share an alias.
    pub fn alias(&mut self, name: &str, aliases: &[&str]) {
        for alias in aliases {
            self.evidence.labels.alias(name, alias);
        }
    }

    /// The least value that passes, for every value that has all of these labels.
    pub fn minimum(&mut self, labels: &[(&str, &str)], limit: f64) {
        self.limit(labels, Limit { value: limit, is_minimum: true });
    }

    /// The greatest value that passes, for every value that has all of these labels.
    pub fn maximum(&mut self, labels: &[(&str, &str)], limit: f64) {
        self.limit(labels, Limit { value: limit, is_minimum: false });
    }

    /// Whether what the labels name passed; `None` if it could not be judged. No labels means the whole.
    /// A value with a limit needs no status, and passing and failing runs are counted from these.
    pub fn status(&mut self, labels: &[(&str, &str)], passed: Option<bool>) {
        let labels = self.declare(labels);
        self.statuses.push((labels, passed));
    }

    /// How many there are of a thing, under each of its names (`&["alerts", "active alerts"]`); `None` if
    /// that could not be found out.
    pub fn count(&mut self, names: &[&str], count: Option<usize>) {
        for name in names {
            let mut qualifiers = name_parts(name);
            if let Some(noun) = qualifiers.pop() {
                self.counts.entry(noun).or_default().push(Count { qualifiers, count });
            }
        }
        if let Some(count) = count {
            self.evidence.add_number(count as f64, 0, Origin::Result, Field::default());
        }
    }

    fn limit(&mut self, labels: &[(&str, &str)], limit: Limit) {
        if let Some(labels) = self.declare_number(labels, limit.value, Origin::Limit) {
            self.limits.push((labels, limit));
        }
    }

    fn declare_number(&mut self, labels: &[(&str, &str)], value: f64, origin: Origin) -> Option<Vec<Label>> {
        let labels = self.declare(labels);
        let scope = self.evidence.add_scope(labels.clone());
        self.evidence.add_number(value, scope, origin, Field::default());
        value.is_finite().then_some(labels)
    }

    fn declare(&mut self, labels: &[(&str, &str)]) -> Vec<Label> {
        let declare = |(kind, name): &(&str, &str)| {
            if !self.evidence.labels.knows(name) {
                self.evidence.read(name, 0, Origin::Result);
            }
            self.evidence.labels.add(LabelKind::named(kind), name, Role::Declared)
        };
        labels.iter().map(declare).collect()
    }

    /// The most specific limit that applies to a value with these labels.
    pub(crate) fn limit_for(&self, labels: &[Label]) -> Option<Limit> {
        let applicable =
            self.limits.iter().filter(|(needs, _)| needs.iter().all(|label| labels.contains(label)));
        applicable.max_by_key(|(needs, _)| needs.len()).map(|(_, limit)| *limit)
    }

    /// Whether a lookup about it failed, and none answered.
    pub(crate) fn is_unknown(&self, label: Label) -> bool {
        !self.evidence.answered.contains(&label) && self.failure_about(&[label]).is_some()
    }

    /// The latest failed lookup about one of these labels.
    pub(crate) fn failure_about(&self, labels: &[Label]) -> Option<&Failure> {
        let mut recent = self.failures.iter().rev().take(crate::evidence::MOST_CANDIDATES);
        recent.find(|failure| failure.subjects.iter().any(|subject| labels.contains(subject)))
    }
}
