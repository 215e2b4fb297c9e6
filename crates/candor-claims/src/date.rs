//! Dates and times of day, which may be incomplete or ambiguous.

use jiff::tz::Offset;
use jiff::{Timestamp, civil};

/// A part that was not written is 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub month: u16,
    pub day: u16,
    pub year: u16,
    /// Written like 03/04/2024, so day and month may be the other way round.
    pub ambiguous: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Time {
    pub minutes: u16,
    /// Written like 3:00, so it may be in the afternoon.
    pub ambiguous: bool,
}

impl Time {
    pub fn readings(self) -> impl Iterator<Item = u16> {
        std::iter::once(self.minutes).chain(self.ambiguous.then_some(self.minutes + 720))
    }
}

/// A time zone's minutes ahead of UTC.
pub fn zone(word: &str) -> Option<i16> {
    Some(match word {
        "pst" => -480,
        "pdt" | "mst" => -420,
        "mdt" | "cst" => -360,
        "cdt" | "est" => -300,
        "edt" => -240,
        "bst" | "cet" => 60,
        "cest" => 120,
        "ist" => 330,
        "jst" => 540,
        _ => return None,
    })
}

pub const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

impl Date {
    pub fn new(year: u16, month: u16, day: u16) -> Self {
        Self { month, day, year, ambiguous: false }
    }

    pub fn readings(self) -> impl Iterator<Item = Self> {
        let swapped = self.ambiguous.then_some(Self::new(self.year, self.day, self.month));
        std::iter::once(Self::new(self.year, self.month, self.day)).chain(swapped)
    }

    /// The first reading that is a real day, in `year` if it names none. A missing month or day is the first.
    fn civil(self, year: u16) -> Option<civil::Date> {
        let year = i16::try_from(if self.year == 0 { year } else { self.year }).ok()?;
        self.readings().find_map(|date| {
            civil::Date::new(year, date.month.max(1).try_into().ok()?, date.day.max(1).try_into().ok()?).ok()
        })
    }

    /// An index into [`WEEKDAYS`], if it is a real day with a year.
    pub fn weekday(self) -> Option<usize> {
        self.civil(0)
            .filter(|_| self.year != 0 && self.day != 0)?
            .weekday()
            .to_monday_zero_offset()
            .try_into()
            .ok()
    }

    /// Days from `earlier`, if both are real days. A missing year is the other date's, or else a common
    /// year if both are in one.
    pub fn days_since(self, earlier: Self) -> Option<i64> {
        let in_year = |year| Some(self.civil(year)?.duration_since(earlier.civil(year)?).as_hours() / 24);
        match self.year.max(earlier.year) {
            0 => in_year(2023).or_else(|| in_year(2024)),
            year => in_year(year),
        }
    }

    /// The UTC date and minute of a Unix time in seconds or milliseconds, from 2001 to 2096.
    pub fn of_timestamp(value: f64) -> Option<(Self, u16)> {
        let seconds = [value, value / 1e3].into_iter().find(|seconds| (1e9..4e9).contains(seconds))?;
        let at = Offset::UTC.to_datetime(Timestamp::from_second(seconds as i64).ok()?);
        let date = Self::new(at.year() as u16, at.month() as u16, at.day() as u16);
        Some((date, at.hour() as u16 * 60 + at.minute() as u16))
    }
}
