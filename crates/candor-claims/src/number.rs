//! Numbers as people write them, with the precision at which they were written.

use crate::text::slice;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Plain,
    Money,
    Percent,
    /// Percentage points.
    Points,
    Ordinal,
    /// A unit tied to the digits, as in `30x`.
    Other,
}

/// Prose often gives the sign in words ("a refund of"), so it is kept apart from the magnitude.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Number {
    pub value: f64,
    /// The worth of the last digit.
    pub step: f64,
    pub unit: Unit,
    pub has_minus: bool,
}

impl Number {
    pub fn signed(self) -> f64 {
        if self.has_minus { -self.value } else { self.value }
    }

    pub fn scale(&mut self, factor: f64) {
        self.value *= factor;
        self.step *= factor;
    }

    /// The value as a count of things, if it could be one.
    pub fn count(self) -> Option<usize> {
        (self.unit == Unit::Plain && self.step == 1.0 && self.value < 1e15).then_some(self.value as usize)
    }

    /// After "about", trailing zeros are not significant, up to a tenth of the value.
    pub fn roughly(self) -> Self {
        let mut step = self.step;
        while step >= 1.0 && self.value > 0.0 && self.value % (step * 10.0) == 0.0 {
            step *= 10.0;
        }
        // A rough gap is often one between several values.
        let least = if self.unit == Unit::Points { self.step.max(self.value * 0.1) } else { self.step };
        Self { step: step.min(self.value * 0.2).max(least), ..self }
    }

    /// The ranges of values that print as this number: 91 % is both 91 and 0.91.
    pub fn readings(self) -> impl Iterator<Item = (f64, f64)> {
        let half = self.step * 0.500_001;
        // No one rounds a ratio to 0 or 1.
        let half = if self.value <= 1.0 && self.step >= 1.0 && !self.is_share() { 1e-9 } else { half };
        let (low, high) = ((self.value - half).max(0.0), self.value + half);
        std::iter::once((low, high)).chain(self.is_share().then_some((low / 100.0, high / 100.0)))
    }

    pub fn is_share(self) -> bool {
        matches!(self.unit, Unit::Percent | Unit::Points)
    }

    pub fn prints(self, value: f64) -> bool {
        self.readings().any(|(low, high)| (low..=high).contains(&value.abs()))
    }

    /// This number on the scale of `other`: as a ratio, if it is a percentage and `other` is a ratio.
    pub fn beside(self, other: f64) -> f64 {
        if self.is_share() && other.abs() <= 1.0 { self.value / 100.0 } else { self.value }
    }
}

/// A value for a message, without the noise of binary fractions.
pub fn shown(value: f64) -> String {
    format!("{value:.6}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

pub fn digits(text: &str) -> &str {
    slice(text, 0, text.bytes().take(32).take_while(u8::is_ascii_digit).count())
}

/// Reads `1,240.50`, `1.240,50`, `.95` or `1e-5`. A version such as `4.2.1` is no number.
pub fn parse(text: &str, after_euro: bool) -> Option<(usize, Number)> {
    let from = |at: usize| slice(text, at, text.len());
    let mut plain = digits(text).to_owned();
    let mut at = plain.len();
    let mut grouped_by = None;
    if (1..=3).contains(&at) && !text.starts_with('0') {
        while let Some(mark) = from(at).chars().next()
            && plain.len() < 16
        {
            let next = at + mark.len_utf8();
            let groups = match mark {
                ',' | '\'' | '’' | '\u{a0}' | '\u{2009}' | '\u{202f}' => true,
                '.' | ' ' if grouped_by == Some(mark) => true,
                '.' => continues_in_european_style(from(next + 3)) || starts_with_euro(from(next + 3)),
                ' ' => {
                    let rest = from(
                        next + from(next)
                            .bytes()
                            .take(16)
                            .take_while(|byte| byte.is_ascii_digit() || *byte == b' ')
                            .count(),
                    );
                    starts_with_euro(
                        rest.strip_prefix(',').map_or(rest, |cents| slice(cents, 2, cents.len())),
                    )
                }
                _ => false,
            };
            if !groups || digits(from(next)).len() != 3 || grouped_by.is_some_and(|first| first != mark) {
                break;
            }
            plain.push_str(digits(from(next)));
            (at, grouped_by) = (next + 3, Some(mark));
        }
    }
    if plain.len() > 15 {
        return None;
    }
    let fraction = digits(from(at + 1));
    let tail = from(at + 1 + fraction.len());
    let decimal_comma = grouped_by.is_some_and(|mark| mark != ',')
        || after_euro
        || starts_with_euro(tail)
        || tail.trim_start_matches(' ').starts_with('%');
    let mut step = 1.0;
    if !fraction.is_empty() && (from(at).starts_with('.') || (from(at).starts_with(',') && decimal_comma)) {
        if tail.strip_prefix('.').is_some_and(|more| !digits(more).is_empty()) {
            return None;
        }
        plain.push('.');
        plain.push_str(fraction);
        at += 1 + fraction.len();
        step = 0.1_f64.powi(fraction.len() as i32);
    }
    let mut number = Number { value: plain.parse().ok()?, step, unit: Unit::Plain, has_minus: false };
    if let Some(power) =
        from(at).strip_prefix("e-").map(digits).filter(|power| (1..=2).contains(&power.len()))
    {
        number.scale(0.1_f64.powi(power.parse().ok()?));
        at += 2 + power.len();
    }
    Some((at, number))
}

fn starts_with_euro(text: &str) -> bool {
    let text = text.strip_prefix([' ', '\u{a0}']).unwrap_or(text);
    text.starts_with('€') || text.starts_with("eur")
}

fn continues_in_european_style(rest: &str) -> bool {
    let next = digits(slice(rest, 1, rest.len())).len();
    (rest.starts_with(',') && next == 2) || (rest.starts_with('.') && next == 3)
}

/// Whether a minus sign, rather than a hyphen or a dash, ends at `at`.
pub fn follows_minus(text: &str, at: usize) -> bool {
    let before = slice(text, 0, at);
    before.ends_with("minus ")
        || before.strip_suffix(['-', '−', '–']).is_some_and(|rest| {
            rest.chars().next_back().is_none_or(|c| c.is_whitespace() || "([|*:=/~$€£".contains(c))
        })
}

pub fn spelt(word: &str) -> Option<usize> {
    [
        "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
        "twelve",
    ]
    .iter()
    .position(|name| *name == word)
}
