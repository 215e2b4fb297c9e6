//! Units of measurement, so that `latency_ms: 1840` supports "1.84 s".

use crate::lex::{Form, Token};
use crate::words::singular;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dimension {
    Time,
    Data,
    Length,
    Speed,
    Mass,
    Temperature,
    /// Hundredths of a currency.
    Cents,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measure {
    pub dimension: Dimension,
    /// In the dimension's base unit.
    size: f32,
}

const FAHRENHEIT: f32 = 5.0 / 9.0;

impl Measure {
    pub fn named(word: &str) -> Option<Self> {
        use Dimension::*;
        let (dimension, size) = match singular(word) {
            "ms" | "milli" | "millisecond" => (Time, 1.0),
            "s" | "sec" | "second" => (Time, 1e3),
            "min" | "minute" => (Time, 6e4),
            "h" | "hr" | "hour" => (Time, 3.6e6),
            "day" => (Time, 8.64e7),
            "week" => (Time, 6.048e8),
            "byte" => (Data, 1.0),
            "kb" | "kib" => (Data, 1e3),
            "mb" | "mib" => (Data, 1e6),
            "gb" | "gib" => (Data, 1e9),
            "tb" | "tib" => (Data, 1e12),
            "mm" => (Length, 1.0),
            "cm" => (Length, 10.0),
            "inch" => (Length, 25.4),
            "ft" | "feet" => (Length, 304.8),
            "m" | "meter" | "metre" => (Length, 1e3),
            "km" | "kilometer" | "kilometre" => (Length, 1e6),
            "mi" | "mile" => (Length, 1_609_344.0),
            "kph" | "kmh" => (Speed, 1.0),
            "mph" => (Speed, 1.609_344),
            "g" | "gram" => (Mass, 1.0),
            "lb" => (Mass, 453.592_4),
            "kg" => (Mass, 1e3),
            "c" | "celsiu" | "temp" | "temperature" => (Temperature, 1.0),
            "f" | "fahrenheit" => (Temperature, FAHRENHEIT),
            "cent" | "minor" => (Cents, 1.0),
            _ => return None,
        };
        Some(Self { dimension, size })
    }

    /// The unit of the number that `tokens` begin with.
    pub fn after(tokens: &[Token]) -> Option<Self> {
        let word = |at: usize| tokens.get(at).map_or("", |token| token.word);
        let suffix = word(0).trim_start_matches(|c: char| !c.is_alphabetic());
        let next = if suffix.is_empty() { 2 + usize::from(word(1) == "-") } else { 1 };
        match if suffix.is_empty() { word(next - 1) } else { suffix } {
            "°" | "degree" | "degrees" => Self::named(word(next)).or(Self::named("c")),
            "km" if word(next) == "/" => Self::named("kph"),
            unit => Self::named(unit)
                .filter(|_| matches!(tokens.first(), Some(Token { form: Form::Number(_), .. }))),
        }
    }

    /// `value` in another unit. A gigabyte is read both as 10⁹ and as 2³⁰ bytes.
    pub fn convert(self, value: f64, to: Self) -> Option<[f64; 2]> {
        let ratio = f64::from(self.size) / f64::from(to.size);
        let zero = |unit: Self| if unit.size == FAHRENHEIT { 32.0 } else { 0.0 };
        (self.dimension == to.dimension && self != to).then(|| match self.dimension {
            Dimension::Data => [value * ratio, value * 1024_f64.powf((ratio.log10() / 3.0).round())],
            _ => [(value - zero(self)) * ratio + zero(to); 2],
        })
    }
}
