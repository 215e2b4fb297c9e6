//! Splits text into words, numbers, identifiers, dates and times. Evidence and answers share this one
//! reading, so a figure that is copied always matches its source.

use crate::calendar;
use crate::number::{self, Unit};
pub use crate::text::{has_digit, slice};
use crate::token::absorb_unit;
pub use crate::token::{Form, Token};
use crate::words::Class;

/// `lower` is `text` in ASCII lower case, which keeps every offset.
pub fn tokens<'a>(text: &str, lower: &'a str) -> Vec<Token<'a>> {
    let mut out: Vec<Token<'a>> = Vec::new();
    let mut at = 0;
    while let Some(rest) = lower.get(at..)
        && let Some(first) = rest.chars().next()
    {
        let joined = out.last().is_some_and(|last| last.end == at && last.form != Form::Punctuation);
        let after = slice(rest, first.len_utf8(), rest.len());
        if first.is_whitespace() || matches!(first, '`' | '_' | '\\' | '\u{fe0f}' | '\u{200b}') {
            at += first.len_utf8();
            continue;
        }
        if first == '*' && !(after.starts_with(' ') && slice(lower, 0, at).ends_with(' ')) {
            at += 1;
            continue;
        }
        if joined && matches!(first, '\'' | '’') {
            // A possessive ending says nothing, and "n't" is a word of its own.
            let ending = after.bytes().take(4).take_while(u8::is_ascii_alphabetic).count();
            let end = at + first.len_utf8() + ending;
            let words = [("t", "not"), ("ll", "will"), ("d", "would")];
            if let Some((_, word)) = words.into_iter().find(|(short, _)| *short == slice(after, 0, ending)) {
                out.push(Token { word, start: at, end, form: Form::Word, class: Class::NONE });
            }
            at = end;
            continue;
        }
        if after.starts_with(|c: char| c.is_ascii_digit() || "$€£".contains(c))
            && number::follows_minus(lower, at + first.len_utf8())
        {
            at += first.len_utf8();
            continue;
        }
        let starts_fraction = first == '.' && !joined && after.starts_with(|c: char| c.is_ascii_digit());
        let (length, mut form) = if let Some(length) = telephone(rest) {
            (length, Form::Contact)
        } else if first.is_ascii_digit() || starts_fraction {
            numeric(slice(text, at, text.len()), rest, out.last().is_some_and(|last| last.word == "€"))
        } else if is_letter(first) {
            word(slice(text, at, text.len()), rest)
        } else {
            (first.len_utf8(), Form::Punctuation)
        };
        if let Form::Number(number) = &mut form {
            number.has_minus = number::follows_minus(lower, at);
        }
        let end = at + length.max(first.len_utf8());
        out.push(Token { word: slice(lower, at, end), start: at, end, form, class: Class::NONE });
        absorb_unit(&mut out, lower);
        at = end;
    }
    calendar::join_spelt_dates(out, text, lower)
}

/// Scripts written without spaces would swallow the figures between their words.
fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || (!c.is_ascii() && c < '\u{2e80}' && c.is_alphanumeric())
}

fn letters(text: &str) -> usize {
    text.find(|c| !is_letter(c)).unwrap_or(text.len())
}

/// The length of a word with whatever is tied to it: `INV-1001`, `gift_card_7`, `hap.py`, an email address.
fn chunk(text: &str) -> usize {
    let mut end = letters(text);
    let mut digits = has_digit(slice(text, 0, end));
    while let Some(joint @ (b'_' | b'-' | b'.' | b'@')) = text.as_bytes().get(end) {
        let rest = slice(text, end + 1, text.len());
        let piece = slice(rest, 0, letters(rest));
        let tied = match joint {
            b'-' => has_digit(piece) || (digits && !piece.bytes().any(|byte| byte.is_ascii_lowercase())),
            b'.' => !piece.starts_with(char::is_uppercase),
            _ => true,
        };
        if piece.is_empty() || !tied {
            break;
        }
        digits |= has_digit(piece);
        end += 1 + piece.len();
    }
    end
}

fn word(text: &str, lower: &str) -> (usize, Form) {
    if lower.starts_with("http://") || lower.starts_with("https://") {
        let end = lower.find(|c: char| c.is_whitespace() || ")]>\"|`*'".contains(c)).unwrap_or(lower.len());
        return (slice(lower, 0, end).trim_end_matches(['.', ',', ';']).len(), Form::Link);
    }
    let end = chunk(text);
    let word = slice(lower, 0, end);
    let form = match word.bytes().find(|byte| !byte.is_ascii_lowercase()) {
        None => Form::Word,
        _ if word.contains('@') && word.contains('.') => Form::Contact,
        _ if word.strip_prefix('v').is_some_and(is_dotted) => Form::Dotted,
        _ if has_digit(word) => Form::Code,
        _ => Form::Word,
    };
    (end, form)
}

fn is_dotted(word: &str) -> bool {
    word.contains('.') && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// The length of `+44 20 7946 0958`, `(415) 555-0132` or `415.555.0132`.
fn telephone(text: &str) -> Option<usize> {
    const SHAPES: [&str; 5] =
        ["(999) 999-9999", "(999)999-9999", "999-999-9999", "999.999.9999", "9-999-999-9999"];
    let bytes = text.as_bytes();
    let length = match bytes {
        [b'+', b'1'..=b'9', ..] => {
            let run = bytes
                .iter()
                .skip(1)
                .take(22)
                .take_while(|byte| byte.is_ascii_digit() || b" -()".contains(byte));
            let number = slice(text, 0, 1 + run.count());
            let number = number.split(" - ").next()?.trim_end_matches(|c: char| !c.is_ascii_digit());
            (10..=15).contains(&number.bytes().filter(u8::is_ascii_digit).count()).then_some(number.len())?
        }
        [b'(' | b'0'..=b'9', ..] => {
            let shape = |length| {
                bytes.iter().take(length).map(|byte| if byte.is_ascii_digit() { b'9' } else { *byte })
            };
            SHAPES.into_iter().find(|known| known.bytes().eq(shape(known.len())))?.len()
        }
        _ => return None,
    };
    bytes.get(length).is_none_or(|next| !next.is_ascii_alphanumeric() && *next != b'-').then_some(length)
}

fn numeric(text: &str, lower: &str, after_euro: bool) -> (usize, Form) {
    if let Some(found) = calendar::numeric_date(lower).or_else(|| calendar::time(lower)) {
        return found;
    }
    let whole = chunk(text);
    let Some((length, mut number)) = number::parse(lower, after_euro) else {
        let form = if is_dotted(slice(lower, 0, whole)) {
            Form::Dotted
        } else if whole > 15 {
            Form::Code
        } else {
            Form::Word
        };
        return (whole, form);
    };
    if whole <= length {
        return (length, Form::Number(number));
    }
    let suffix = slice(lower, length, whole);
    if let Some(tail) = suffix.strip_prefix('-') {
        if tail.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b'k') {
            return (length, Form::Number(number));
        }
        // A rule's name such as 1-3s, or a range with its unit.
        let unit = tail.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_name = (1..=3).contains(&unit.len()) && unit.bytes().all(|byte| byte.is_ascii_lowercase());
        return (whole, if is_name { Form::Word } else { Form::Code });
    }
    let shouted = suffix.len() > 1 && slice(text, length, whole) == suffix.to_ascii_uppercase();
    match suffix {
        "st" | "nd" | "rd" | "th" => number.unit = Unit::Ordinal,
        "k" => number.scale(1e3),
        "m" if slice(text, length, whole) == "M" => number.scale(1e6),
        "b" if slice(text, length, whole) == "B" && number.step < 1.0 => number.scale(1e9),
        "bn" => number.scale(1e9),
        "pp" => number.unit = Unit::Points,
        "usd" | "eur" | "gbp" => number.unit = Unit::Money,
        "s" | "sd" | "σ" if number.value < 10.0 && number.step >= 1.0 => return (whole, Form::Word),
        // A size, such as reads of 2x150 bases.
        _ if suffix.strip_prefix('x').is_some_and(|size| has_digit(size) && size.len() < 6)
            && number.value > 0.0
            && length < 3
            && !shouted =>
        {
            return (whole, Form::Word);
        }
        _ if has_digit(suffix) || suffix.len() > 5 || (shouted && whole > 4) => return (whole, Form::Code),
        _ if !suffix.is_ascii() => return (whole, Form::Word),
        _ => number.unit = Unit::Other,
    }
    (whole, Form::Number(number))
}
