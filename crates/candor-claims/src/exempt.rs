//! Figures that claim nothing about the evidence: examples, advice, commands, numbering and conventions.

use crate::evidence::{MOST_CANDIDATES, Origin};
use crate::facts::Facts;
use crate::labels::Role;
use crate::lex::{Form, Token, slice};
use crate::number::{Number, Unit};
use crate::sentence::Sentence;
use crate::words::*;

/// Follows an answer's code fences.
#[derive(Default)]
pub struct Code {
    /// Within a fence, whether it holds a program rather than data.
    fence: Option<bool>,
}

impl Code {
    /// Removes the line's commands and program text.
    pub fn remove(&mut self, lower: &str, tokens: &mut Vec<Token>) {
        if let Some(language) = lower.trim().strip_prefix("```").filter(|rest| !rest.contains('`')) {
            let is_data = matches!(
                language,
                "" | "json" | "csv" | "tsv" | "yaml" | "text" | "txt" | "plaintext" | "markdown" | "md"
            );
            self.fence = self.fence.xor(Some(!is_data));
            tokens.clear();
        } else if self.fence == Some(true) {
            tokens.clear();
        } else if lower.contains('`') {
            let ticks: Vec<usize> = lower.match_indices('`').map(|(at, _)| at).collect();
            let is_command = |[open, close]: &&[usize; 2]| {
                let code = slice(lower, open + 1, *close);
                code.contains(" -") || code.starts_with("--") || code.starts_with("select ")
            };
            let mut commands = ticks.as_chunks().0.iter().filter(is_command).peekable();
            tokens.retain(|token| {
                while commands.next_if(|[_, close]| *close < token.start).is_some() {}
                commands.peek().is_none_or(|[open, _]| token.start < *open)
            });
        }
    }
}

/// "Please give the date (e.g. 2026-01-31)". In a statement, "for example" introduces a claim like any other.
pub fn is_example(sentence: &Sentence, at: usize) -> bool {
    let is_cue = |at: usize| match sentence.word(at) {
        "e.g" | "example" | "instance" | "format" | "like" => {
            sentence.before(at, 1) != "you" && sentence.before(at, 1) != "would"
        }
        word => word == "such" && sentence.word(at + 1) == "as",
    };
    let is_alone = (at + 1..sentence.clause(at).end).all(|at| !sentence.is_word(at));
    let is_money = sentence.number(at).is_some_and(|number| number.unit == Unit::Money);
    let follows = |cue: usize| {
        (at - cue <= 3 && is_alone && !is_money && sentence.number(at).is_none()) || sentence.is_unreal(at)
    };
    (0..at).rev().find(|&at| is_cue(at)).is_some_and(follows)
}

pub fn claims_nothing(sentence: &Sentence, at: usize, number: Number, facts: &Facts) -> bool {
    is_convention(sentence, at, number)
        || is_example(sentence, at)
        || number
            .count()
            .is_some_and(|count| is_numbering(sentence, at, count) || is_name(sentence, at, count, facts))
}

fn is_convention(sentence: &Sentence, at: usize, number: Number) -> bool {
    let (before, after) = (sentence.before(at, 1), sentence.word(at + 1));
    let is_level = matches!(after, "ci" | "confidence" | "limits" | "loa" | "credible" | "interval");
    let is_scale = matches!(number.count(), Some(5 | 10 | 100))
        && ((before == "/" && sentence.number(at.wrapping_sub(2)).is_some())
            || (before == "of" && sentence.before(at, 2) == "out"))
        && (!sentence.is_word(at + 1) || after == "stars" || sentence.is(at + 1, BREAK));
    // Invoices are aged in "31–60 days" and "90+ days".
    let ends_bucket = |at| matches!(sentence.word(at), "30" | "60" | "90") && sentence.word(at + 1) == "days";
    let is_dash = |word| matches!(word, "-" | "–");
    let is_bucket = (is_dash(after)
        && ends_bucket(at + 2)
        && matches!(number.count(), Some(0 | 1 | 31 | 61)))
        || (is_dash(before) && ends_bucket(at) && matches!(sentence.before(at, 2), "0" | "1" | "31" | "61"))
        || (after == "+" && sentence.word(at + 2) == "days" && number.value % 30.0 == 0.0);
    // The 2 in "2–3:30 PM".
    let is_hour = is_dash(after)
        && number.value <= 12.0
        && sentence.tokens.get(at + 2).is_some_and(|end| matches!(end.form, Form::Time(_)));
    let is_idiom = |start| matches!(sentence.written(start..start + 3), "24/7" | "1:1");
    (number.is_share() && is_level)
        || matches!(after, "sd" | "sds" | "σ" | "sigma")
        || (after == "standard" && number.value <= 4.0)
        || is_scale
        || is_bucket
        || is_hour
        || is_idiom(at)
        || is_idiom(at.saturating_sub(2))
}

/// A setting or period that is proposed, or a rule of thumb. An amount of money is never one, nor a declared measure.
pub fn is_advice(sentence: &Sentence, at: usize, number: Number, facts: &Facts) -> bool {
    let is_range =
        matches!(sentence.word(at + 1), "-" | "–" | "to" | "×" | "x") && sentence.number(at + 2).is_some();
    let last = if is_range { at + 2 } else { at };
    let has_unit = sentence.number(last).is_some_and(|last| last.unit == Unit::Other)
        || sentence.is_word(last + 1)
        || sentence.word(last + 1) == "×"
        || (sentence.word(last + 1) == "-" && sentence.is_word(last + 2));
    let is_setting = number.unit == Unit::Other || (number.count().is_some() && has_unit);
    // "Coverage under 30x can lower recall" is supposed, though the word that says so comes later.
    let is_supposed = || {
        !facts.values.is_empty()
            && sentence.setting.column.is_none()
            && !sentence.any(sentence.clause(at).start..at, AUXILIARY)
            && !sentence.is_named(last + 1)
            && (at..sentence.clause(at).end)
                .any(|at| matches!(sentence.word(at), "can" | "could" | "would" | "may" | "might"))
    };
    if is_setting && (sentence.is_unreal(at) || is_supposed()) {
        return true;
    }
    let first_name =
        sentence.mentions.iter().find(|name| !name.members.is_empty()).map_or(at, |name| name.span.start);
    let is_general = sentence.any(0..at.min(first_name), GENERAL)
        && !(0..at).any(|at| matches!(sentence.word(at), "you" | "your"));
    let previous = at.wrapping_sub(1);
    let is_bound =
        sentence.is(previous, ABOVE | BELOW) || matches!(sentence.word(previous), "least" | "than" | "=");
    let is_version = at > 1
        && !sentence.is_named(previous)
        && sentence.written(previous..at).starts_with(char::is_uppercase);
    let is_proposed = (sentence.any(0..at, PROPOSAL) || is_bound || is_version) && sentence.is_unreal(at);
    let is_measure = || {
        let is_declared = |kind| facts.evidence.labels.role(kind) == Some(Role::Declared);
        let clause = sentence.clause(at);
        !is_setting
            && sentence.mentions.iter().any(|name| {
                is_declared(name.kind)
                    && (clause.contains(&name.span.start)
                        || (0.5..=1.0).contains(&number.value)
                        || number.value > 85.0)
            })
    };
    number.unit != Unit::Money && (is_general || is_proposed) && !is_measure()
}

/// "Option 2", "(2)", "[2]", a table's row number, and "here are 5 tips:".
fn is_numbering(sentence: &Sentence, at: usize, count: usize) -> bool {
    let (before, after) = (sentence.before(at, 1), sentence.word(at + 1));
    let is_titled = sentence.is_word(at.wrapping_sub(1))
        && !sentence.is_named(at - 1)
        && !sentence.is(at - 1, PREPOSITION | ARTICLE | HEDGE | TOTAL | ADVERB | AUXILIARY)
        && sentence.written(at - 1..at).starts_with(char::is_uppercase);
    let is_bracketed =
        before == "(" && after == ")" && sentence.is_word(at + 2) && (at == 1 || !sentence.is_word(at - 2));
    let announces_list = sentence.word(0) == "here" && at < 5 && sentence.is_word(at + 1);
    let is_row_number =
        sentence.setting.column.is_some_and(|column| column <= 1) && sentence.tokens.len() == 1;
    let is_ordinal =
        is_titled || is_bracketed || announces_list || matches!(before, "option" | "step" | "#" | "[");
    (count <= 20 && is_ordinal) || (count <= 22 && before == "chromosome") || (count <= 50 && is_row_number)
}

/// Digits that name something: a year, an HTTP status, "ISO 15189", or part of a known code.
fn is_name(sentence: &Sentence, at: usize, count: usize, facts: &Facts) -> bool {
    let (evidence, word) = (&facts.evidence, sentence.word(at));
    let is_year = u16::try_from(count).is_ok_and(|year| {
        evidence.years.contains(&year) || ((1950..2100).contains(&year) && sentence.has(LITERATURE))
    });
    let is_status = (400..600).contains(&count)
        && !facts.failures.is_empty()
        && matches!(
            sentence.before(at, 1),
            "http" | "status" | "answered" | "returned" | "error" | "code" | "a" | "with" | "("
        )
        && sentence.has(ADMISSION)
        && evidence.between(400.0, 599.0).take(MOST_CANDIDATES).all(|fact| fact.origin != Origin::Error);
    is_status
        || sentence.is(at.wrapping_sub(1), STANDARD)
        || (!word.contains(',') && (is_year || (word.len() > 2 && evidence.holds_code(word))))
}
