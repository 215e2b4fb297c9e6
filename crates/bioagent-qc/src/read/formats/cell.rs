//! One value of a table, and the checks that tie it to the others.

use bioagent_vcf::ungrouped;

use super::Flaw;
use crate::evidence::Accuracy;
use crate::value::{Finite, Ratio};

/// No genome has this many variants, and sums of counts stay exact in a float.
pub(super) const MAX_COUNT: u64 = 1 << 40;
const MISSING: [&str; 7] = ["", ".", "nan", "na", "n/a", "none", "null"];

#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub text: &'a str,
    pub name: &'a str,
    pub line: usize,
    pub column: usize,
}

impl Cell<'_> {
    pub fn flaw(self, problem: &str) -> Flaw {
        let excerpt: String = self.text.chars().take(40).collect();
        let cause = format!("{} is {excerpt:?}, {problem}", self.name);
        Flaw { line: Some(self.line), column: Some(self.column), cause }
    }

    pub fn is(self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    fn is_missing(self) -> bool {
        MISSING.iter().any(|spelling| self.is(spelling))
    }

    /// A whole number: `8330`, `8330.0`, or with its thousands set apart.
    pub fn count(self) -> Result<u64, Flaw> {
        let digits = ungrouped(self.text).unwrap_or_else(|| self.text.replace(',', "."));
        let is_count = |value: &f64| value.fract() == 0.0 && (0.0..=MAX_COUNT as f64).contains(value);
        digits
            .parse()
            .ok()
            .filter(is_count)
            .map(|value| value as u64)
            .ok_or_else(|| self.flaw("which is not a count"))
    }

    pub fn optional_count(self) -> Result<Option<u64>, Flaw> {
        if self.is_missing() { Ok(None) } else { self.count().map(Some) }
    }

    pub fn number(self) -> Result<Option<Finite>, Flaw> {
        if self.is_missing() {
            return Ok(None);
        }
        let digits = match self.text.strip_suffix('%') {
            Some(percentage) => format!("{}e-2", percentage.trim()),
            None => self.text.to_owned(),
        };
        let value = digits.replace(',', ".").parse().ok().and_then(|value| Finite::new(value).ok());
        value.map(Some).ok_or_else(|| self.flaw("which is not a number"))
    }

    pub fn ratio(self) -> Result<Option<Ratio>, Flaw> {
        let checked =
            |number: Finite| Ratio::new(number.get()).map_err(|_| self.flaw("which is not from 0 to 1"));
        self.number()?.map(checked).transpose()
    }

    /// Checks a printed metric against what the counts give, to the digits that were printed.
    pub fn confirm(self, computed: Option<Ratio>) -> Result<(), Flaw> {
        let Some(printed) = self.ratio()? else { return Ok(()) };
        let decimals = self.text.split_once(['.', ',']).map_or(0, |(_, fraction)| fraction.len());
        let tolerance = match decimals {
            _ if self.text.ends_with('%') => 0.005,
            2 => 0.005,
            0 | 1 | 3 => 1e-3,
            4 => 1e-4,
            _ => 1e-5,
        };
        contradiction(printed, computed, tolerance).map_or(Ok(()), |problem| Err(self.flaw(&problem)))
    }
}

/// What the counts give instead, if not `printed`. Benchmarkers print 0/0 as 0.
pub(super) fn contradiction(printed: Ratio, computed: Option<Ratio>, tolerance: f64) -> Option<String> {
    match computed.map(Ratio::get) {
        Some(value) if (value - printed.get()).abs() > tolerance => {
            Some(format!("but the counts give {value:.6}"))
        }
        None if printed != Ratio::ZERO => Some("but the counts leave it undefined".to_owned()),
        _ => None,
    }
}

/// Checks printed precision, recall and F1, in that order.
pub(super) fn confirm_metrics(accuracy: &Accuracy, printed: [Option<Cell<'_>>; 3]) -> Result<(), Flaw> {
    let mut pairs = printed.into_iter().zip([accuracy.precision, accuracy.recall, accuracy.f1]);
    pairs.try_for_each(|(cell, computed)| cell.map_or(Ok(()), |cell| cell.confirm(computed)))
}

/// Checks that a total is the sum of its parts.
pub(super) fn confirm_total(total: Cell<'_>, sum: u64) -> Result<(), Flaw> {
    if total.count()? == sum { Ok(()) } else { Err(total.flaw(&format!("but its parts add up to {sum}"))) }
}
