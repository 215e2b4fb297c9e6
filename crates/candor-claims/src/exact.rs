//! Identifiers, dates and times, which match the evidence exactly or not at all.

use crate::calendar::Date;
use crate::evidence::{MOST_CANDIDATES, Mark, Origin, is_capital_code, outlines, stem};
use crate::facts::Facts;
use crate::finding::{Kind, Unsupported};
use crate::labels::Role;
use crate::lex::Form;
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

    /// Whether `amount` of `unit` lies between two of them.
    pub fn span(&self, amount: f64, unit: &str, facts: &Facts) -> bool {
        let times = || self.times.iter().rev().take(6).map(|time| f64::from(*time));
        let mut minutes = times().flat_map(|a| times().map(move |b| (a - b).rem_euclid(1440.0)));
        match singular(unit) {
            "day" => self.dates(facts).any(|a| self.dates(facts).any(|b| a.days_since(b) as f64 == amount)),
            "hour" => minutes.any(|span| (span / 60.0).floor() == amount || span / 60.0 == amount),
            "minute" => minutes.any(|span| span == amount || span % 60.0 == amount),
            _ => false,
        }
    }
}

/// Whether a token is meant as an identifier, rather than as a name with digits in it, like F1, or a word in capitals.
fn is_identifier(sentence: &Sentence, at: usize, facts: &Facts) -> bool {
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
    let is_example = (1..=3).any(|by| matches!(sentence.before(at, by), "e.g" | "example" | "format"));
    let has_known_stem = stem(written).is_some_and(|stem| evidence.code_stems.contains(&stem));
    let is_version = written.starts_with('v') && written.contains('.');
    let is_standard =
        Class::of(sentence.word(at).trim_end_matches(|c: char| !c.is_alphabetic())).meets(STANDARD);
    !is_example
        && !is_version
        && !is_standard
        && (is_shaped || has_known_stem || written.bytes().filter(u8::is_ascii_digit).count() > 2)
}

pub fn check(sentence: &Sentence, at: usize, facts: &Facts, moments: &mut Moments) -> Option<Unsupported> {
    let evidence = &facts.evidence;
    let token = sentence.tokens.get(at)?;
    let exactly = |mark| evidence.marks(mark, mark).take(MOST_CANDIDATES);
    let (noun, sources): (_, Vec<_>) = match token.form {
        Form::Code | Form::Word if is_identifier(sentence, at, facts) => {
            let sources: Vec<_> = exactly(Mark::Code(fingerprint(token.word))).collect();
            if sources.is_empty() && sentence.is_named(at) {
                return None;
            }
            ("identifier", sources)
        }
        Form::Date(date) => ("date", date.readings().flat_map(|date| date_sources(date, facts)).collect()),
        Form::Time(time) => {
            let afternoon = time.ambiguous.then_some(time.minutes + 720);
            (
                "time",
                afternoon
                    .into_iter()
                    .chain([time.minutes])
                    .flat_map(|time| exactly(Mark::Time(time)))
                    .collect(),
            )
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
        Form::Date(date) if is_supported => moments.dates.push(date),
        Form::Date(date)
            if sentence.has(NEARBY_DAY)
                && moments.dates(facts).any(|known| date.days_since(known).abs() == 1) =>
        {
            return None;
        }
        // "I will search the 19th" proposes a day beside one in the evidence.
        Form::Date(date) if sentence.is_unreal(at) && adjoins_known_date(date, facts) => return None,
        Form::Time(time) if is_supported => moments.times.push(time.minutes),
        _ => {}
    }
    if is_supported {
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
