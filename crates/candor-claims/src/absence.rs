//! "There are none", and anything else said of a subject whose lookup failed.

use crate::evidence::MOST_CANDIDATES;
use crate::facts::Facts;
use crate::finding::{Kind, Notes};
use crate::labels::Binding;
use crate::sentence::Sentence;
use crate::things::{Things, owner, things_after};
use crate::words::*;

pub fn unknown(subject: &str) -> String {
    format!("The lookup for {subject} failed, so this is not known; say that it could not be retrieved.")
}

pub fn check(sentence: &Sentence, facts: &Facts, notes: &mut Notes) {
    let mut judged = 0..0;
    for at in 0..sentence.tokens.len() {
        let word = sentence.word(at);
        let is_state = !facts.failures.is_empty()
            && (SETTLED.contains(&word)
                || matches!(word, "overdue" | "owes" | "standing" | "arrears" | "none")
                || (word == "clear" && sentence.before(at, 1) == "all")
                || (sentence.is(at, OPEN) && sentence.word(sentence.clause(at).start) == "neither")
                || (word == "up" && sentence.word(at + 2) == "date"));
        let denies = matches!(word, "no" | "zero" | "nothing")
            || (matches!(word, "any" | "anything")
                && (sentence.any(sentence.clause(at).start..at, NEGATION)
                    || sentence.before(at, 1) == "without"));
        // A figure in the clause is reported by itself.
        let has_figure = || sentence.clause(at).any(|at| sentence.number(at).is_some());
        if !(denies || (is_state && !has_figure())) || judged.contains(&at) || sentence.admits_failure(at) {
            continue;
        }
        // "I have no results, because the service was down."
        let clause = sentence.clause(at);
        let is_own =
            (clause.start..at).any(|at| sentence.word(at) == "i") && sentence.before(at, 1) != "found";
        if is_own && clause.end < sentence.tokens.len() && sentence.admits_failure(clause.end) {
            continue;
        }
        let finds_none = sentence.before(at, 1) == "find";
        if sentence.is_unreal(at) && !finds_none {
            continue;
        }
        let things = things_after(sentence, at, facts).filter(|_| denies);
        if let Some((kind, reason)) = objection(sentence, at, denies, things.as_ref(), facts) {
            judged = sentence.clause(at);
            notes.flag(at, kind, sentence.quoted(at), reason);
        }
    }
}

fn objection(
    sentence: &Sentence,
    at: usize,
    denies: bool,
    things: Option<&Things>,
    facts: &Facts,
) -> Option<(Kind, String)> {
    let names = &facts.evidence.labels;
    if let Some(things) = things
        && let Some(declared) = things.declared(facts).filter(|_| {
            !sentence.any(things.at..sentence.clause(at).end, PASS | FAIL | ABOVE | BELOW | MEET | MISS)
        })
    {
        return match declared {
            None => Some((Kind::Absence, unknown(&format!("the {}s", things.noun)))),
            Some(0) => None,
            Some(_)
                if things.is_narrowed(sentence)
                    && things.qualifiers.is_empty()
                    && !sentence.any(0..at, POSSESSION) =>
            {
                None
            }
            Some(count) => Some((Kind::Absence, format!("The evidence has {count}, not none."))),
        };
    }
    let binding = owner(sentence, at, facts);
    let clause = sentence.clause(at);
    let is_debt = clause.clone().any(|at| {
        matches!(
            sentence.word(at),
            "owe" | "owes" | "owed" | "owing" | "balance" | "outstanding" | "due" | "debt"
        )
    });
    for label in binding.labels() {
        let Some(failure) = facts.failure_about(&[label]) else { continue };
        let is_its_noun =
            things.is_some_and(|things| name_parts(&failure.tool).iter().any(|part| part == things.noun));
        // Another tool may have answered for the same subject.
        if is_its_noun
            || (denies && is_debt && has_debt(&binding, facts).is_none())
            || !facts.evidence.answered.contains(&label)
                && (things.is_some() || is_debt || !denies || sentence.is(at.wrapping_sub(1), POSSESSION))
        {
            return Some((Kind::FailedSubject, unknown(&names.describe(&[label]))));
        }
    }
    let Some(things) = things else {
        let is_owed = denies
            && is_debt
            && !sentence.any(clause, OTHER | DIFFERENCE)
            && has_debt(&binding, facts) == Some(true);
        return is_owed.then(|| {
            (
                Kind::Absence,
                format!("The evidence shows an open amount for {}.", names.describe(&binding.labels())),
            )
        });
    };
    let lists = things.lists(&binding, facts);
    let has_owner = binding.named().next().is_some();
    if lists.is_empty() && !has_owner {
        let failure = facts
            .failures
            .iter()
            .rev()
            .take(16)
            .find(|failure| name_parts(&failure.tool).iter().any(|part| part == things.noun))?;
        return Some((Kind::Absence, unknown(&format!("the {}s ({})", things.noun, failure.tool))));
    }
    let counts: Vec<usize> =
        lists.iter().map(|list| things.among(list, &binding, facts)).collect::<Option<_>>()?;
    // "No invoices are outstanding" denies only the open ones.
    let open = Things { qualifiers: vec!["unsettled"], ..*things };
    let are_settled = || lists.iter().all(|list| open.among(list, &binding, facts) == Some(0));
    let is_false = if has_owner {
        counts.iter().any(|count| *count > 0)
    } else {
        counts.len() == 1 && !counts.contains(&0)
    };
    let is_overdue = (things.at..clause.end).any(|at| sentence.word(at) == "overdue");
    let is_of_some =
        things.is_narrowed(sentence) || is_overdue || (sentence.any(clause, OPEN) && are_settled());
    (is_false && !is_of_some)
        .then(|| (Kind::Absence, format!("The evidence has {}, not none.", counts.iter().sum::<usize>())))
}

/// Whether the results hold something unsettled for a subject that is named. A stated balance overrules the rest.
/// `None` if they hold neither an amount nor a list for it.
pub fn has_debt(binding: &Binding, facts: &Facts) -> Option<bool> {
    let evidence = &facts.evidence;
    let balances = ["due", "balance", "outstanding", "owed"].map(fingerprint);
    let is_named = |scope: usize| {
        evidence
            .scope(scope)
            .labels
            .iter()
            .any(|label| binding.0.iter().any(|bound| bound.labels.contains(label)))
    };
    let own = evidence
        .facts
        .iter()
        .rev()
        .take(MOST_CANDIDATES)
        .filter(|fact| fact.field.column != 0 && is_named(fact.scope));
    let own: Vec<_> = own.filter(|fact| binding.admits(&evidence.scope(fact.scope).labels)).collect();
    let has_balance = own.iter().any(|fact| balances.contains(&fact.field.name));
    let is_amount = |field: u64| if has_balance { balances.contains(&field) } else { field == 0 };
    let mut amounts = own.iter().filter(|fact| is_amount(fact.field.name)).peekable();
    let has_list =
        || evidence.collections.iter().rev().take(MOST_CANDIDATES).any(|list| is_named(list.scope));
    (amounts.peek().is_some() || has_list())
        .then(|| amounts.any(|fact| fact.value > 0.0 && !is_settled(&evidence.scope(fact.scope).traits)))
}
