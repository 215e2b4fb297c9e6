//! Dates and times of day in their usual spellings.

use crate::date::{Date, Time};
use crate::number::{Unit, digits};
use crate::text::slice;
use crate::token::{Form, Token};

/// `2024-05-20`, `5/20/2024` or `20.05.2024`. The `T` before a time goes with the date.
pub fn numeric_date(text: &str) -> Option<(usize, Form)> {
    let first = digits(text);
    let rest = text.get(first.len()..)?;
    let mark = rest.chars().next().filter(|mark| matches!(mark, '-' | '/' | '.' | '‑'))?;
    let rest = rest.strip_prefix(mark)?;
    let second = digits(rest);
    let rest = rest.get(second.len()..)?.strip_prefix(mark)?;
    let third = digits(rest);
    let rest = rest.get(third.len()..)?;
    let (a, b, c): (u16, u16, u16) = (first.parse().ok()?, second.parse().ok()?, third.parse().ok()?);
    let date = match (first.len(), second.len(), third.len()) {
        (4, 1 | 2, 1 | 2) => Date::new(a, b, c),
        (1 | 2, 1 | 2, 4) => Date { ambiguous: true, ..Date::new(c, a, b) },
        (2, 2, 2) if mark == '/' && a.min(b) <= 12 && a.max(b) <= 31 => {
            Date { ambiguous: true, ..Date::new(2000 + c, a, b) }
        }
        _ => return None,
    };
    let timed = rest.strip_prefix('t').is_some_and(|time| !digits(time).is_empty());
    Some((text.len() - rest.len() + usize::from(timed), Form::Date(date)))
}

/// `14:00`, `14:00:00Z`, `2:00 PM` or `2pm`. Seconds are not compared.
pub fn time(text: &str) -> Option<(usize, Form)> {
    let hours = digits(text);
    let mut hour: u16 = hours.parse().ok().filter(|hour| *hour <= 24 && hours.len() <= 2)?;
    let mut rest = text.get(hours.len()..)?;
    let mut minute = None;
    if let Some(more) = rest.strip_prefix(':').filter(|more| digits(more).len() == 2) {
        minute = Some(digits(more).parse::<u16>().ok()?);
        rest = more.get(2..)?;
        for mark in [':', '.'] {
            if let Some(more) = rest.strip_prefix(mark).filter(|more| !digits(more).is_empty()) {
                rest = more.get(digits(more).len()..)?;
            }
        }
    }
    let spaced = rest.strip_prefix([' ', '\u{202f}']).unwrap_or(rest);
    let half = ["am", "pm", "a.m.", "p.m."].into_iter().find_map(|half| {
        let after = spaced.strip_prefix(half).filter(|after| !after.starts_with(char::is_alphanumeric))?;
        Some((half.starts_with('p'), after))
    });
    if let Some((afternoon, after)) = half {
        hour = hour % 12 + if afternoon { 12 } else { 0 };
        rest = after;
    } else if minute.is_none() {
        return None;
    }
    let minutes = hour % 24 * 60 + minute.unwrap_or(0);
    Some((
        text.len() - rest.len(),
        Form::Time(Time { minutes, ambiguous: half.is_none() && hours.len() == 1 }),
    ))
}

fn month(token: &Token, text: &str) -> Option<u16> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    // "may" is far more often a verb.
    if token.form != Form::Word || token.word.len() < 3 || slice(text, token.start, token.end) == "may" {
        return None;
    }
    let named = |name: &&str| *name == token.word || (token.word.len() <= 4 && name.starts_with(token.word));
    MONTHS.iter().zip(1..).find(|(name, _)| named(name)).map(|(_, number)| number)
}

/// Reads "May 20, 2024", "20th of May", "Sept. 3" or "May 2024" at the start of `tokens`.
fn spelt_date(tokens: &[Token], text: &str) -> Option<(usize, Date)> {
    let whole = |at: usize, range: std::ops::RangeInclusive<f64>| {
        let number = tokens.get(at)?.number()?;
        (matches!(number.unit, Unit::Plain | Unit::Ordinal)
            && number.step == 1.0
            && range.contains(&number.value))
        .then_some(number.value as u16)
    };
    let past =
        |at: usize, words: &[&str]| at + usize::from(tokens.get(at).is_some_and(|t| words.contains(&t.word)));
    let (next, month, day) = if let Some(day) = whole(0, 1.0..=31.0) {
        let at = past(1, &["of", "-"]);
        (at + 1, month(tokens.get(at)?, text)?, day)
    } else {
        // The cheap test first: nearly every word is followed by no number.
        let at = if tokens.first()?.word.len() <= 4 { past(1, &["."]) } else { 1 };
        tokens.get(at)?.number()?;
        let month = month(tokens.first()?, text)?;
        whole(at, 1.0..=31.0).map_or((at, month, 0), |day| (at + 1, month, day))
    };
    let at = past(next, &[",", "-"]);
    match whole(at, 1900.0..=2199.0) {
        Some(year) => Some((at + 1, Date::new(year, month, day))),
        None => (day != 0).then_some((next, Date::new(0, month, day))),
    }
}

pub fn join_spelt_dates<'a>(mut tokens: Vec<Token<'a>>, text: &str, lower: &'a str) -> Vec<Token<'a>> {
    let (mut read, mut kept) = (0, 0);
    while let Some(rest @ [first, ..]) = tokens.get(read..) {
        let mut token = *first;
        read += 1;
        if let Some((length, date)) = spelt_date(rest, text)
            && let Some(last) = rest.get(length - 1)
        {
            token = Token {
                word: slice(lower, token.start, last.end),
                end: last.end,
                form: Form::Date(date),
                ..token
            };
            read += length - 1;
        }
        if let Some(slot) = tokens.get_mut(kept) {
            *slot = token;
        }
        kept += 1;
    }
    tokens.truncate(kept);
    tokens
}
