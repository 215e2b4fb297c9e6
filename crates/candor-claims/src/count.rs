//! "ACME has three invoices", "two active alerts", "all four runs".

use std::collections::BTreeSet;

use crate::evidence::{Collection, MOST_CANDIDATES};
use crate::facts::Facts;
use crate::figure::Figure;
use crate::finding::{Kind, Notes};
use crate::labels::{LabelKind, Role};
use crate::measure::Measure;
use crate::sentence::Sentence;
use crate::things::{Things, owner, things_after};
use crate::words::*;

pub fn check(sentence: &Sentence, facts: &Facts, notes: &mut Notes) {
    for at in 0..sentence.tokens.len() {
        let Some(count) =
            sentence.count(at).filter(|_| !notes.settled.contains(&at) && !sentence.is_named(at))
        else {
            continue;
        };
        let is_part = matches!(sentence.word(at + 1), "of" | "/" | "out");
        let whole = (at + 2..at + 5).find(|&at| is_part && sentence.count(at).is_some());
        if let Some((end, truth)) =
            counted_by_state(sentence, at, whole, facts).filter(|(_, truth)| *truth != count)
        {
            notes.flag(
                at,
                Kind::Figure,
                sentence.written(at..end + 1),
                format!("The evidence has {truth}, not {count}."),
            );
            notes.settled.push(at);
            continue;
        }
        let Some(things) = things_after(sentence, whole.unwrap_or(at), facts)
            .or_else(|| counted_by_heading(sentence, at, facts))
        else {
            continue;
        };
        if sentence.is_unreal(at)
            || whole.and_then(|at| sentence.count(at)).is_some_and(|whole| count <= whole)
        {
            notes.settled.push(at);
            continue;
        }
        let text = sentence.written(at..things.at.max(at) + 1);
        let kind = LabelKind::named(things.noun);
        let truth = if facts.evidence.labels.role(kind) == Some(Role::Declared) {
            let labelled = facts
                .values
                .iter()
                .map(|(labels, _)| labels)
                .chain(facts.statuses.iter().map(|(labels, _)| labels));
            let known = labelled.flatten().filter(|label| label.kind == kind).collect::<BTreeSet<_>>().len();
            let declared = things.declared(facts).flatten();
            let is_whole = matches!(sentence.before(at, 1), "all" | "of" | "/")
                && things.qualifiers.is_empty()
                && !sentence.is_named(things.at + 2);
            Some(if declared == Some(count) || (count <= known && !is_whole) {
                count
            } else {
                declared.unwrap_or(known)
            })
        } else if let Some(declared) = things.declared(facts) {
            if declared.is_none() {
                notes.flag(at, Kind::Figure, text, crate::absence::unknown(&format!("the {}s", things.noun)));
            }
            Some(
                declared
                    .filter(|known| {
                        !(count < *known && things.is_narrowed(sentence) && !sentence.any(0..at, POSSESSION))
                    })
                    .unwrap_or(count),
            )
        } else {
            listed(sentence, at, count, &things, facts, notes)
        };
        if let Some(truth) = truth {
            notes.settled.push(at);
            if truth != count {
                notes.flag(at, Kind::Figure, text, format!("The evidence has {truth}, not {count}."));
            }
        }
    }
}

/// For "4 of the 5 invoices are overdue", where it ends and how many are. It must be clear which lists are meant.
fn counted_by_state(
    sentence: &Sentence,
    at: usize,
    whole: Option<usize>,
    facts: &Facts,
) -> Option<(usize, usize)> {
    if sentence.word(at + 1) != "of" || sentence.is_unreal(at) || sentence.before(at, 1) == "least" {
        return None;
    }
    let last = whole.or((at + 2..at + 6).take_while(|&at| sentence.is_named(at)).last())?;
    let things = things_after(sentence, last, facts).filter(|things| things.qualifiers.is_empty())?;
    let end = things.at + 2;
    if !sentence.is(things.at + 1, AUXILIARY) || sentence.is_word(end + 1) || sentence.is(end, OPEN) {
        return None;
    }
    let binding = owner(sentence, things.at, facts);
    let lists = things.lists(&binding, facts);
    let size: usize = lists.iter().map(|list| list.items.len()).sum();
    let is_clear = whole.map_or(lists.len() == 1, |whole| sentence.count(whole) == Some(size));
    let has_state = |item: &&usize| facts.evidence.scope(**item).traits.contains(&stem(sentence.word(end)));
    let truth = lists.iter().flat_map(|list| &list.items).take(MOST_CANDIDATES).filter(has_state).count();
    (is_clear && truth > 0 && size <= MOST_CANDIDATES).then_some((end, truth))
}

/// "3 options", "2 of the 4 customers": the text has its own noun for a list, or for the subjects of the calls.
pub fn is_size_of_something(figure: &Figure, facts: &Facts) -> bool {
    let (sentence, at, evidence) = (figure.sentence, figure.at(), &facts.evidence);
    let Some(count) = figure.number.count() else { return false };
    if !facts.values.is_empty() {
        return count <= facts.values.len() && sentence.any(at + 1..at + 4, CHECKS);
    }
    if sentence.word(at + 1) == "of" && matches!(sentence.word(at + 2), "them" | "these" | "those" | "which")
    {
        return evidence.collections.iter().rev().take(64).any(|list| count <= list.items.len());
    }
    let is_plural = |at: &usize| {
        sentence.is_word(*at)
            && singular(sentence.word(*at)) != sentence.word(*at)
            && !sentence.is(*at, AUXILIARY)
    };
    let Some(noun) =
        (at + 1..sentence.clause(at).end.min(at + 5)).find(is_plural).map(|at| sentence.word(at))
    else {
        return false;
    };
    if Measure::named(noun).is_some()
        || (figure.failed_subject(facts).is_some() && !sentence.admits_failure(at))
    {
        return false;
    }
    let words = sentence.stems();
    let fits = |list: &Collection| {
        let is_meant = |item: &&usize| evidence.scope(**item).traits.iter().any(|word| words.contains(word));
        figure.binding.admits(&evidence.scope(list.scope).labels)
            && (list.items.len() == count
                || (count > 0 && list.items.iter().take(256).filter(is_meant).count() == count))
    };
    let is_subject = evidence.labels.role(LabelKind::named(noun)) == Some(Role::Subject)
        || matches!(noun, "lookups" | "requests" | "calls");
    (is_subject && count <= evidence.results.len() + facts.failures.len())
        || evidence.collections.iter().rev().take(64).any(fits)
}

/// A bare number in a table, or after "Invoices:".
fn counted_by_heading<'a>(sentence: &Sentence<'a>, at: usize, facts: &'a Facts) -> Option<Things<'a>> {
    let word = if sentence.before(at, 1) == ":" {
        sentence.before(at, 2)
    } else {
        sentence.setting.noun.as_deref().filter(|_| sentence.tokens.len() == 1)?
    };
    let (noun, _) = facts
        .evidence
        .collections_by_noun
        .get_key_value(singular(word))
        .filter(|_| singular(word) != word)?;
    Some(Things { noun, at, qualifiers: Vec::new() })
}

/// The true count by the results' lists, or `None` where the sentence may be counting something else.
fn listed(
    sentence: &Sentence,
    at: usize,
    count: usize,
    things: &Things,
    facts: &Facts,
    notes: &mut Notes,
) -> Option<usize> {
    let binding = owner(sentence, at, facts);
    let lists = things.lists(&binding, facts);
    if lists.is_empty() {
        let failure = facts.failure_about(&binding.labels()).filter(|_| !sentence.admits_failure(at))?;
        let reason = crate::absence::unknown(&facts.evidence.labels.describe(&failure.subjects));
        notes.flag(at, Kind::FailedSubject, sentence.written(at..things.at.max(at) + 1), reason);
        return Some(count);
    }
    let counts: Option<Vec<usize>> = lists.iter().map(|list| things.among(list, &binding, facts)).collect();
    let most: usize = lists.iter().map(|list| list.items.len()).sum();
    let Some(counts) = counts else { return (count <= most).then_some(count) };
    let total = counts.iter().sum();
    let has_owner = binding.named().next().is_some();
    let is_overall = !has_owner
        && sentence.has(TOTAL | EVERY)
        && lists.iter().all(|list| !facts.evidence.scope(list.scope).labels.is_empty());
    let is_stated = (1..=4)
        .any(|by| sentence.is(at.wrapping_sub(by), POSSESSION) || sentence.before(at, by) == "across")
        || sentence.tokens.len() == 1;
    let is_all = is_stated
        && lists.iter().all(|list| !list.is_partial)
        && !things.is_narrowed(sentence)
        && !sentence.is(at.wrapping_sub(1), OTHER | ABOVE | BELOW);
    // "ACME owes $1,240 across two invoices" leaves out the ones that are paid.
    let open = Things { qualifiers: vec!["unsettled"], ..*things };
    let unsettled: Option<usize> = lists.iter().map(|list| open.among(list, &binding, facts)).sum();
    if total == count
        || counts.contains(&count) && !is_overall
        || (sentence.has(OPEN | TOTAL)
            && things.qualifiers.iter().all(|word| Class::of(word).meets(OPEN))
            && unsettled == Some(count))
    {
        Some(count)
    } else if is_all && ((has_owner && lists.len() == 1) || is_overall) {
        Some(total)
    } else {
        (count <= most).then_some(count)
    }
}
