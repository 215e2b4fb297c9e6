//! Finds the names in a sentence, and which of them each place in it is about.

use std::ops::Range;

use super::Sentence;
use crate::facts::Facts;
use crate::labels::{Binding, Bound, Label, LabelKind, Role};
use crate::number::Unit;
use crate::words::*;

/// One name, or several of a kind joined by "and".
#[derive(Debug, Clone)]
pub struct Mention {
    pub span: Range<usize>,
    pub kind: LabelKind,
    /// The labels that each name may stand for; none for "the other runs".
    pub members: Vec<Vec<Label>>,
    /// The figure that it trails, as in "0.91 for indels".
    trails: Option<usize>,
}

impl Sentence<'_> {
    pub fn find_mentions(&mut self, facts: &Facts) {
        let labels = &facts.evidence.labels;
        let mut at = 0;
        let mut numbered: Option<(usize, &str)> = None;
        while let Some(rest @ [first, ..]) = self.tokens.get(at..) {
            let continues = |(end, _): &(usize, &str)| {
                at - end <= 2 && (*end..at).all(|at| matches!(self.word(at), "," | "and" | "&" | "or"))
            };
            let implied =
                numbered.filter(continues).map(|(_, word)| word).filter(|_| first.number().is_some());
            let found = labels
                .find(implied, rest)
                .filter(|_| first.number().is_none_or(|number| number.unit == Unit::Plain));
            let Some((length, found)) = found else {
                self.note_plural(at, facts);
                at += 1;
                continue;
            };
            let span = at..at + length;
            if rest.get(length - 1).is_some_and(|last| last.number().is_some()) {
                numbered = Some((span.end, implied.unwrap_or(first.word)));
            }
            self.named.iter_mut().take(span.end).skip(at).for_each(|named| *named = true);
            let excluded = (1..=3).any(|by| {
                let word = at.wrapping_sub(by);
                let excludes = self.is(word, EXCLUSION)
                    || (matches!(self.word(word), "include" | "including" | "counting")
                        && self.before(word, 1) == "not");
                excludes && (word + 1..at).all(|at| self.is(at, PREPOSITION | ARTICLE))
            });
            let mut kinds: Vec<LabelKind> = found.iter().map(|label| label.kind).collect();
            kinds.dedup();
            for kind in kinds {
                let member = found.iter().copied().filter(|label| label.kind == kind && !excluded).collect();
                self.add_mention(span.clone(), kind, member);
            }
            at = span.end;
        }
    }

    /// "The other runs" and "all customers" name no one, but end the reach of a name before them.
    fn note_plural(&mut self, at: usize, facts: &Facts) {
        let word = self.word(at);
        if matches!(word, "others" | "elsewhere" | "rest" | "otherwise")
            || (word == "other" && self.count(at + 1).is_some())
        {
            let last =
                self.mentions.iter().rev().find(|mention| mention.trails.is_some()).or(self.mentions.first());
            if let Some(kind) = last.map(|mention| mention.kind) {
                self.mentions.push(Mention {
                    span: at..at + 1,
                    kind,
                    members: Vec::new(),
                    trails: self.trailed(at),
                });
            }
            return;
        }
        let kind = LabelKind::named(word);
        if !self.is_word(at) || facts.evidence.labels.role(kind).is_none_or(|role| role == Role::Record) {
            return;
        }
        let start = (at.saturating_sub(3)..at).find(|&at| {
            self.is(at, OTHER | EVERY | SOME) || self.count(at).is_some() || self.word(at) == "no"
        });
        if start.is_some()
            || (word != singular(word)
                && facts.evidence.labels.find(None, self.tokens.get(at + 1..).unwrap_or(&[])).is_none())
        {
            let start = start.unwrap_or(at).max(self.mentions.last().map_or(0, |last| last.span.end)).min(at);
            self.mentions.push(Mention {
                span: start..at + 1,
                kind,
                members: Vec::new(),
                trails: self.trailed(start),
            });
        }
    }

    fn add_mention(&mut self, span: Range<usize>, kind: LabelKind, member: Vec<Label>) {
        let previous = self.mentions.iter().rposition(|mention| mention.kind == kind);
        let continues = previous.and_then(|index| self.mentions.get(index)).is_some_and(|previous| {
            let gap = || previous.span.end..span.start;
            let is_link = |at| matches!(self.word(at), "," | "and" | "or" | "nor" | "&" | "/" | "the");
            let is_numeral = self.tokens.get(span.start).is_some_and(|first| first.number().is_some());
            // "One of the runs, run002, …" goes on to name one.
            if previous.members.is_empty() && self.word(previous.span.end) == "," && !member.is_empty() {
                return false;
            }
            let is_new_clause = !is_numeral
                && previous.members.len() == 1
                && self.word(previous.span.end) == ","
                && (previous.trails.is_some() || self.word(previous.span.end + 1) == "and");
            gap().all(|at| is_link(at) || self.is_named(at)) && gap().any(is_link) && !is_new_clause
        });
        let trails = self.trailed(span.start);
        match previous.and_then(|index| self.mentions.get_mut(index)) {
            Some(previous) if continues => {
                previous.span.end = span.end;
                previous.members.extend((!previous.members.is_empty()).then_some(member));
            }
            _ => self.mentions.push(Mention {
                span,
                kind,
                members: Vec::from_iter((!member.is_empty()).then_some(member)),
                trails,
            }),
        }
    }

    /// The figure that a name at `at` is attached to from behind.
    fn trailed(&self, at: usize) -> Option<usize> {
        let is_link = |at| {
            self.is(at, PREPOSITION | ARTICLE)
                || self.is_named(at)
                || matches!(self.word(at), "(" | "owed" | "due" | "invoice" | "run")
        };
        let figure = (at.saturating_sub(6)..at).rev().find(|&at| !is_link(at))?;
        let is_aside = self.word(figure + 1) == "(" && self.aside_has_figure(figure + 1);
        self.number(figure).filter(|_| !is_aside).map(|_| figure)
    }

    fn aside_has_figure(&self, open: usize) -> bool {
        (open..self.tokens.len()).take_while(|&at| self.word(at) != ")").any(|at| self.number(at).is_some())
    }

    /// Whether `at` is the comma, dash or "and" in a list or range of figures.
    pub fn joins_figures(&self, at: usize) -> bool {
        let is_link = |at| matches!(self.word(at), "," | "and" | "/" | "–");
        let side = |first: usize, second: usize| {
            self.number(first).is_some() || (is_link(first) && self.number(second).is_some())
        };
        is_link(at) && side(at.wrapping_sub(1), at.wrapping_sub(2)) && side(at + 1, at + 2)
    }

    /// The places of the figures listed together with the one at `at`.
    pub fn figure_list(&self, at: usize) -> Vec<usize> {
        let is_part = |at: &usize| self.number(*at).is_some() || self.joins_figures(*at);
        let start = (0..at).rev().take_while(is_part).last().unwrap_or(at);
        (start..self.tokens.len()).take_while(is_part).filter(|&at| self.number(at).is_some()).collect()
    }

    fn nearest(&self, kind: LabelKind, at: usize) -> Option<&Mention> {
        let clause = self.clause(at);
        let of_kind = || self.mentions.iter().filter(move |mention| mention.kind == kind);
        let is_figure = self.number(at).is_some();
        let list = if is_figure { self.figure_list(at) } else { Vec::new() };
        let is_free = |mention: &&Mention| !is_figure || mention.trails.is_none();
        // What follows "than" or "from" is the other side of a comparison.
        let is_rival = |mention: &Mention| (at..mention.span.start).any(|at| self.is(at, CONTRAST));
        let is_closed_aside = |mention: &&Mention| {
            let open = (0..mention.span.start)
                .rev()
                .find(|&at| matches!(self.word(at), "(" | ")"))
                .filter(|&open| self.word(open) == "(");
            open.is_some_and(|open| {
                self.aside_has_figure(open) && (mention.span.end..at).any(|at| self.word(at) == ")")
            })
        };
        let earlier = || {
            of_kind()
                .rev()
                .filter(|mention| mention.span.start <= at)
                .filter(|mention| !is_closed_aside(mention))
        };
        let shares_trailer = |mention: &&Mention| {
            mention.trails.is_some_and(|figure| list.contains(&figure))
                && self.word(list.first().map_or(0, |first| first + 1)) != "("
        };
        of_kind()
            .find(|mention| mention.trails == Some(at))
            .or_else(|| self.first_of_pair(kind, at))
            .or_else(|| of_kind().find(shares_trailer))
            .or_else(|| earlier().filter(is_free).find(|mention| mention.span.end > clause.start))
            .or_else(|| {
                of_kind()
                    .filter(is_free)
                    .find(|mention| clause.contains(&mention.span.start) && !is_rival(mention))
            })
            .or_else(|| {
                // "Indel F1 (0.91) in run002": the clause goes on after the aside.
                let resumed = self.word(clause.end) == ")" && self.is(clause.end + 1, PREPOSITION);
                of_kind()
                    .find(|mention| resumed && (clause.end + 2..clause.end + 4).contains(&mention.span.start))
            })
            .or_else(|| earlier().find(|mention| !is_figure || !self.admits_failure(mention.span.start)))
    }

    /// In "Checking (4402) and $90 in Savings", the name in brackets ends with the one that it explains.
    fn is_superseded(&self, mention: &Mention, at: usize) -> bool {
        let is_explained = |host: &&Mention| {
            (host.span.end + 1..host.span.end + 6).contains(&mention.span.start)
                && self.word(host.span.end) == "("
                && self.word(mention.span.end) == ")"
        };
        let host = self.mentions.iter().find(is_explained);
        host.is_some_and(|host| self.nearest(host.kind, at).is_some_and(|nearest| nearest.span != host.span))
    }

    /// In "A is slower than B (9 s vs 2 s)", the first figure is A's.
    fn first_of_pair(&self, kind: LabelKind, at: usize) -> Option<&Mention> {
        let opens_pair =
            self.before(at, 1) == "(" && (at + 1..at + 4).any(|at| matches!(self.word(at), "vs" | "versus"));
        self.mentions
            .iter()
            .rev()
            .filter(|mention| opens_pair && mention.kind == kind && mention.span.end < at)
            .nth(1)
            .filter(|first| (first.span.end..at).any(|at| matches!(self.word(at), "than" | "that" | "as")))
    }

    /// What the token at `at` is about.
    pub fn binding(&self, at: usize) -> Binding {
        let mut binding = Binding::default();
        for kind in self.mentions.iter().map(|mention| mention.kind) {
            if binding.0.iter().all(|bound| bound.kind != kind)
                && let Some(mention) =
                    self.nearest(kind, at).filter(|mention| !self.is_superseded(mention, at))
            {
                let list = self.figure_list(at);
                let is_range = list
                    .first()
                    .is_some_and(|&first| self.before(first, 1) == "between" || self.word(first + 1) == "–");
                let place = list
                    .iter()
                    .position(|&figure| figure == at)
                    .filter(|_| list.len() == mention.members.len() && !is_range);
                let labels = place
                    .and_then(|place| mention.members.get(place).cloned())
                    .unwrap_or_else(|| mention.members.concat());
                binding.0.push(Bound { kind, labels, inherited: false });
            }
        }
        if self.is(0, PRONOUN)
            && (matches!(self.word(0), "it" | "its" | "they" | "their") || self.is(1, AUXILIARY))
        {
            binding.inherit(&self.setting.earlier);
        }
        binding.inherit(&self.setting.outer);
        binding
    }

    /// Everything that the sentence names, which is what a heading passes on.
    pub fn topic(&self) -> Binding {
        let mut topic = Binding::default();
        for mention in &self.mentions {
            match topic.0.iter_mut().find(|bound| bound.kind == mention.kind) {
                Some(bound) => bound.labels.extend(mention.members.concat()),
                None => topic.0.push(Bound {
                    kind: mention.kind,
                    labels: mention.members.concat(),
                    inherited: false,
                }),
            }
        }
        topic
    }
}
