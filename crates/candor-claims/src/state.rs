//! Statements without a figure about the state of a record, or of a subject whose lookup failed.

use crate::absence::unknown;
use crate::evidence::{MOST_CANDIDATES, Mark};
use crate::facts::Facts;
use crate::finding::{Kind, Notes};
use crate::labels::LabelKind;
use crate::sentence::{Mention, Sentence};
use crate::words::*;

pub fn check(sentence: &Sentence, facts: &Facts, notes: &mut Notes) {
    let is_plain = !sentence.has(ADMISSION | NEGATION | EXCLUSION | RETRIEVAL | LOOKUP);
    for mention in sentence.mentions.iter().filter(|mention| !sentence.is_unreal(mention.span.end)) {
        let at = mention.span.start;
        if let Some(reason) = contradiction(sentence, mention, facts) {
            notes.flag(at, Kind::Comparison, sentence.quoted(at), reason);
        } else if is_plain
            && notes.found.is_empty()
            && let Some(subject) = unknown_subject(sentence, mention, facts)
        {
            notes.flag(at, Kind::FailedSubject, sentence.quoted(at), unknown(&subject));
        }
    }
}

/// "web-03 is healthy" and "all three hosts are healthy", when nothing answered for web-03.
fn unknown_subject(sentence: &Sentence, mention: &Mention, facts: &Facts) -> Option<String> {
    let (evidence, span) = (&facts.evidence, &mention.span);
    let clause = sentence.clause(span.start);
    let is_verb = |at| {
        sentence.is(at, AUXILIARY)
            || matches!(sentence.word(at), "looks" | "look" | "seems" | "appears" | "owe")
    };
    let opens_clause = (clause.start..span.start)
        .all(|at| sentence.is(at, BREAK | ARTICLE) || LabelKind::named(sentence.word(at)) == mention.kind);
    if facts.failures.is_empty() || !opens_clause || !(span.end..clause.end.min(span.end + 3)).any(is_verb) {
        return None;
    }
    let failed = if mention.members.is_empty() {
        let answered =
            evidence.answered.iter().take(MOST_CANDIDATES).filter(|label| label.kind == mention.kind).count();
        sentence
            .count(span.start + 1)
            .filter(|count| sentence.word(span.start) == "all" && *count > answered)?;
        let subjects = facts.failures.iter().rev().take(16).flat_map(|failure| &failure.subjects);
        subjects.copied().find(|label| label.kind == mention.kind && facts.is_unknown(*label))?
    } else if clause.clone().any(|at| {
        !sentence.is_word(at)
            && !sentence.is_named(at)
            && sentence.word(at).contains(|c: char| c.is_ascii_digit())
    }) {
        // A figure is judged by itself, and may be one that the user gave.
        return None;
    } else {
        mention.members.iter().flatten().copied().find(|label| facts.is_unknown(*label))?
    };
    Some(evidence.labels.describe(&[failed]))
}

/// "INV-1 has been paid", when the last that was heard of it says overdue.
fn contradiction(sentence: &Sentence, mention: &Mention, facts: &Facts) -> Option<String> {
    let end = mention.span.end;
    let at = (end..end + 4).find(|&at| !sentence.is(at, AUXILIARY | ADVERB)).filter(|&at| at > end)?;
    let excluded_by: &[&str] = match sentence.word(at) {
        "paid" | "settled" if !matches!(sentence.word(at + 1), "in" | "partly" | "partially") => {
            &["unpaid", "overdue"]
        }
        "overdue" | "unpaid" if sentence.word(end) == "is" => &["paid"],
        "delivered" | "shipped" | "cancelled" | "canceled" | "refunded" => &["pending", "processing"],
        _ => return None,
    };
    let code = Mark::Code(fingerprint(sentence.word(end - 1)));
    let (_, latest, _) = facts.evidence.marks(code, code).take(MOST_CANDIDATES).last()?;
    let traits = &facts.evidence.scope(latest).traits;
    let state = excluded_by.iter().find(|state| traits.contains(&stem(state)))?;
    (!traits.contains(&stem(sentence.word(at)))).then(|| format!("The evidence says that it is {state}."))
}
