//! Identifiers, dates and times, which match the evidence exactly or not at all.

use crate::date::{self, Date, WEEKDAYS};
use crate::evidence::{MOST_CANDIDATES, Mark, Origin, family, identity, is_capital_code, outlines};
use crate::exempt::is_example;
use crate::facts::Facts;
use crate::figure::Figure;
use crate::finding::{Kind, Unsupported};
use crate::labels::{Binding, Role};
use crate::lex::{Form, has_digit};
use crate::sentence::Sentence;
use crate::words::*;

/// The supported dates and times that the answer has stated so far, from which it may work out others.
#[derive(Default)]
pub struct Moments {
    dates: Vec<Date>,
    times: Vec<u16>,
}

impl Moments {
    fn dates<'a>(&'a self, facts: &'a Facts) -> impl Iterator<Item = Date> + Clone + 'a {
        self.dates.iter().rev().take(4).chain(&facts.evidence.given_dates).copied()
    }

    /// Whether the figure is the time between two of them, or the days from a given date to one of the named record's.
    pub fn span(&self, figure: &Figure, facts: &Facts) -> bool {
        let (sentence, amount) = (figure.sentence, figure.number.value);
        let unit = if sentence.setting.heading_stems.contains(&stem("days")) {
            "day"
        } else {
            sentence.word(figure.at() + 1)
        };
        let recorded = || recorded_dates(&figure.binding, facts).take(16);
        let times = || self.times.iter().rev().take(6).map(|time| f64::from(*time));
        let mut minutes = times().flat_map(|a| times().map(move |b| (a - b).rem_euclid(1440.0)));
        match singular(unit) {
            "day" => self.dates(facts).chain(recorded()).any(|a| {
                self.dates(facts).any(|b| a.days_since(b).is_some_and(|days| days.abs() as f64 == amount))
            }),
            "hour" => minutes.any(|span| (span / 60.0).floor() == amount || span / 60.0 == amount),
            "minute" => minutes.any(|span| span == amount || span % 60.0 == amount),
            _ => false,
        }
    }
}

fn recorded_dates<'a>(binding: &'a Binding, facts: &'a Facts) -> impl Iterator<Item = Date> + 'a {
    let dates = facts.evidence.dates.iter().rev().take(MOST_CANDIDATES);
    dates.filter(|(_, scope)| binding.admits(&facts.evidence.scope(*scope).labels)).map(|(date, _)| *date)
}

/// "Until July 3, 30 days from delivery": the sentence gives the period that leads to the date.
fn ends_period(date: Date, sentence: &Sentence, binding: &Binding, facts: &Facts) -> bool {
    let days = (0..sentence.tokens.len()).filter_map(|at| {
        let unit = singular(sentence.word(at + 1 + usize::from(sentence.word(at + 1) == "-")));
        let (_, days) = [("day", 1), ("week", 7)].into_iter().find(|(name, _)| *name == unit)?;
        Some(sentence.count(at)? as i64 * days)
    });
    days.take(4).any(|days| {
        let mut starts =
            recorded_dates(binding, facts).take(16).chain(facts.evidence.given_dates.iter().copied());
        starts.any(|start| date.days_since(start) == Some(days))
    })
}

/// "Monday, July 21", when that day in the evidence is a Tuesday.
fn wrong_weekday(sentence: &Sentence, at: usize, sources: &[(Mark, usize, Origin)]) -> Option<Unsupported> {
    let start = at.checked_sub(1 + usize::from(sentence.before(at, 1) == ","))?;
    let said = WEEKDAYS.iter().position(|day| day.eq_ignore_ascii_case(sentence.word(start)))?;
    let weekdays: Vec<usize> = sources
        .iter()
        .filter_map(|(mark, ..)| match mark {
            Mark::Date(date) => date.weekday(),
            _ => None,
        })
        .collect();
    let day = WEEKDAYS.get(*weekdays.first().filter(|_| !weekdays.contains(&said))?)?;
    Some(Unsupported::new(Kind::Figure, sentence.written(start..at + 1), format!("That date is a {day}.")))
}

/// Whether a token is meant as an identifier, rather than as a name with digits in it, like F1, or a word in capitals.
fn is_identifier(sentence: &Sentence, at: usize, is_familiar: bool, facts: &Facts) -> bool {
    let evidence = &facts.evidence;
    let written = sentence.written(at..at + 1);
    let is_shaped = is_capital_code(written) && evidence.code_lengths.contains(&written.len());
    if sentence.is_word(at) {
        let is_introduced = || {
            (1..=3).any(|by| sentence.is(at.wrapping_sub(by), NAMING))
                || evidence.collections_by_noun.contains_key(singular(sentence.before(at, 1)))
        };
        let is_slip = || outlines(written).any(|outline| evidence.code_outlines.contains(&outline));
        let is_unspeakable =
            || written.split(['A', 'E', 'I', 'O', 'U', 'Y']).any(|run| run.len() > 3) && written.len() > 5;
        return is_shaped && !sentence.is_named(at) && (is_introduced() || is_slip() || is_unspeakable());
    }
    let is_standard =
        Class::of(sentence.word(at).trim_end_matches(|c: char| !c.is_alphabetic())).meets(STANDARD);
    let is_plan =
        sentence.is_unreal(at) && written.split('-').all(|part| part.len() < 3 && part.parse::<u8>().is_ok());
    !is_standard
        && !is_plan
        && (is_shaped || is_familiar || written.bytes().filter(u8::is_ascii_digit).count() > 2)
}

pub fn check(sentence: &Sentence, at: usize, facts: &Facts, moments: &mut Moments) -> Option<Unsupported> {
    let evidence = &facts.evidence;
    let token = sentence.tokens.get(at)?;
    let exactly = |mark| evidence.marks(mark, mark).take(MOST_CANDIDATES);
    let is_familiar = token.form != Form::Word
        && family(token).is_some_and(|family| evidence.code_families.contains(&family));
    let same = || exactly(Mark::Code(identity(token))).collect();
    let (noun, sources): (_, Vec<_>) = match token.form {
        Form::Contact => ("address or number", same()),
        // Other versions and links may be general knowledge.
        Form::Dotted if is_familiar && !sentence.is_unreal(at) => ("identifier", same()),
        Form::Link
            if !token.word.contains("pubmed")
                && ((is_familiar && has_digit(token.word)) || sentence.word(0) == "your") =>
        {
            ("link", same())
        }
        Form::Code | Form::Word if is_identifier(sentence, at, is_familiar, facts) => {
            let sources: Vec<_> = exactly(Mark::Code(fingerprint(token.word))).collect();
            if sources.is_empty() && sentence.is_named(at) {
                return None;
            }
            ("identifier", sources)
        }
        Form::Date(date) => ("date", date.readings().flat_map(|date| date_sources(date, facts)).collect()),
        Form::Time(time) => {
            let utc = date::zone(sentence.word(at + 1))
                .map(|ahead| (i32::from(time.minutes) - i32::from(ahead)).rem_euclid(1440) as u16);
            ("time", time.readings().chain(utc).flat_map(|time| exactly(Mark::Time(time))).collect())
        }
        _ => return None,
    };
    // An identifier names its own record, so only the subject of a call can contradict it.
    let is_own =
        |kind| sentence.mentions.iter().any(|mention| mention.kind == kind && mention.span.contains(&at));
    let binds = |kind| {
        evidence.labels.role(kind) == Some(Role::Subject)
            || (token.form != Form::Code && token.form != Form::Word)
    };
    let binding = sentence.binding(at).only(|bound| binds(bound.kind) && !is_own(bound.kind));
    let supports = |(_, scope, origin): &(Mark, usize, Origin)| match origin {
        Origin::Attempt => sentence.has(ADMISSION | NEGATION) || sentence.is_unreal(at),
        _ => binding.admits(&evidence.scope(*scope).labels),
    };
    let is_supported = sources.len() >= MOST_CANDIDATES || sources.iter().any(supports);
    match token.form {
        Form::Date(date) if is_supported => {
            moments.dates.push(date);
            return wrong_weekday(sentence, at, &sources);
        }
        Form::Date(date) if ends_period(date, sentence, &binding, facts) => return None,
        Form::Date(date)
            if sentence.has(NEARBY_DAY)
                && moments.dates(facts).any(|known| matches!(date.days_since(known), Some(-1 | 1))) =>
        {
            return None;
        }
        // "I will search the 19th" proposes a day beside one in the evidence.
        Form::Date(date) if sentence.is_unreal(at) && adjoins_known_date(date, facts) => return None,
        Form::Time(time) if is_supported => moments.times.push(time.minutes),
        _ => {}
    }
    if is_supported || is_example(sentence, at) {
        return None;
    }
    let reason = match sources.iter().find(|(.., origin)| *origin != Origin::Attempt) {
        Some((_, scope, _)) => format!(
            "This {noun} belongs to {}, not to {}.",
            evidence.labels.describe(&evidence.scope(*scope).labels),
            evidence.labels.describe(&binding.labels())
        ),
        None => format!("This {noun} is not in the evidence; copy it from a result or leave it out."),
    };
    Some(Unsupported::new(Kind::Figure, sentence.written(at..at + 1), reason))
}

fn adjoins_known_date(date: Date, facts: &Facts) -> bool {
    let days = [date.day.saturating_sub(1), date.day.saturating_add(1)];
    days.into_iter().any(|day| day != 0 && date_sources(Date { day, ..date }, facts).next().is_some())
}

fn date_sources(date: Date, facts: &Facts) -> impl Iterator<Item = (Mark, usize, Origin)> {
    let evidence = &facts.evidence;
    let (first, last) = if date.day == 0 { (0, 31) } else { (date.day, date.day) };
    let days = move |month| {
        evidence.marks(Mark::Date(Date::new(0, month, first)), Mark::Date(Date::new(u16::MAX, month, last)))
    };
    let is_known_year = date.year == 0 || evidence.years.is_empty() || evidence.years.contains(&date.year);
    let agrees = move |(mark, ..): &(Mark, usize, Origin)| matches!(mark, Mark::Date(known) if date.year == 0 || known.year == date.year || (known.year == 0 && is_known_year));
    // A user's "the 24th" has no month.
    let bare_days = days(0).take(8).filter(move |(.., origin)| *origin == Origin::Given && date.day != 0);
    days(date.month).take(8 * MOST_CANDIDATES).chain(bare_days).filter(agrees).take(MOST_CANDIDATES)
}
