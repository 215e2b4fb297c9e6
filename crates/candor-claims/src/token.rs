//! One word, number, identifier, date or time.

use crate::date::{Date, Time};
use crate::number::{Number, Unit, digits, follows_minus};
use crate::text::slice;
use crate::words::Class;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Form {
    Word,
    Punctuation,
    Number(Number),
    /// Letters and digits together, or more digits than a quantity has.
    Code,
    /// An e-mail address or a telephone number.
    Contact,
    /// A version or an IP address.
    Dotted,
    Date(Date),
    Time(Time),
    Link,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    /// The token in lower case.
    pub word: &'a str,
    pub start: usize,
    pub end: usize,
    pub form: Form,
    pub class: Class,
}

impl Token<'_> {
    pub fn number(&self) -> Option<Number> {
        match self.form {
            Form::Number(number) => Some(number),
            _ => None,
        }
    }
}

/// Merges the last two tokens if they are a number and its currency, scale or per cent sign.
pub fn absorb_unit<'a>(tokens: &mut Vec<Token<'a>>, lower: &'a str) {
    let [.., first, second] = tokens.as_mut_slice() else { return };
    let is_currency = |word| matches!(word, "$" | "€" | "£" | "¥" | "₹" | "usd" | "eur" | "gbp" | "chf");
    let merged = match (first.form, second.form) {
        (_, Form::Number(number)) if is_currency(first.word) => Number {
            unit: Unit::Money,
            has_minus: number.has_minus || follows_minus(lower, first.start),
            ..number
        },
        (Form::Number(mut number), Form::Word | Form::Punctuation) => {
            let before_digits = || !digits(slice(lower, second.end, lower.len())).is_empty();
            match second.word {
                "%" | "percent" => number.unit = Unit::Percent,
                "percentage" | "point" | "points" | "pp" => number.unit = Unit::Points,
                "thousand" => number.scale(1e3),
                "million" => number.scale(1e6),
                "billion" => number.scale(1e9),
                "dollars" | "euros" => number.unit = Unit::Money,
                word if is_currency(word) && !before_digits() => number.unit = Unit::Money,
                _ => return,
            }
            if !number.value.is_finite() {
                return;
            }
            number
        }
        _ => return,
    };
    *first = Token {
        word: slice(lower, first.start, second.end),
        end: second.end,
        form: Form::Number(merged),
        ..*first
    };
    tokens.pop();
}
