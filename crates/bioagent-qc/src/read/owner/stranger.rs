//! Whether a name that should be the sample's is someone else's.

use std::path::Path;

use bioagent_vcf::giab_sample;

use super::trail::{Trail, foremost};
use super::vocabulary::{is_person, is_tag};
use super::words::Words;
use super::{Claim, Id, claim};

/// A file's own name and the folders nearest to it. Those further up are a project's or a user's.
const NAMES_THAT_SPEAK: usize = 3;

pub(in crate::read) struct Stranger {
    pub name: String,
    /// Otherwise it only looks like another sample's ID.
    pub is_known: bool,
}

/// The nearest name that holds an ID decides.
pub(in crate::read) fn stranger_in_path(
    id: &Id,
    path: &str,
    is_known: &impl Fn(&str) -> bool,
) -> Option<Stranger> {
    for name in path.rsplit(['/', '\\']).take(NAMES_THAT_SPEAK) {
        let found = stranger(id, name, is_known);
        if found.is_some() || holds(name, id) {
            return found;
        }
    }
    None
}

/// A column may also be a longer ID or a patient's, unless the file at `path` was accepted under that very name.
pub(in crate::read) fn stranger_in_column(
    id: &Id,
    column: &str,
    path: &Path,
    is_known: &impl Fn(&str) -> bool,
) -> Option<Stranger> {
    let name = Words::of(column);
    let is_doubtful = match name.mentions(&id.0).last() {
        Some(span) => {
            let is_tagged = name.with_words_before(&span) != span && is_tag(name.word(span.start - 1));
            !id.is_giab() && (is_tagged || name.with_words_after(&span) != span)
        }
        None => !holds(column, id) && is_person(name.word(0), name.word(1)),
    };
    let is_doubtful = is_doubtful && !holds(&path.to_string_lossy(), &Id::of(column));
    stranger(id, column, is_known)
        .or_else(|| is_doubtful.then(|| Stranger { name: column.to_owned(), is_known: false }))
}

fn holds(text: &str, id: &Id) -> bool {
    Words::of(text).mentions(&id.0).next().is_some()
        || giab_sample(text).is_some_and(|person| giab_sample(id.key()) == Some(person))
}

fn stranger(id: &Id, text: &str, is_known: &impl Fn(&str) -> bool) -> Option<Stranger> {
    let known = |name: &str| Some(Stranger { name: name.to_owned(), is_known: true });
    if let Some((person, _)) =
        giab_sample(text).zip(giab_sample(id.key())).filter(|(one, other)| one != other)
    {
        return known(person);
    }
    let trail = Trail(vec![Words::of(text)]);
    match claim(id, &trail, is_known) {
        Claim::Other(other) => known(&other),
        Claim::Unrelated if !holds(text, id) => {
            let others = trail.known(is_known);
            if let Some(other) =
                foremost(&others).filter(|place| place.span.start == 0 || place.looks_like_id())
            {
                return known(other.spelt());
            }
            let length = id.0.all().len();
            let starts = trail.places(|name| {
                name.all()
                    .map(move |at| at..at + length)
                    .filter(|span| name.could_be_id(span) && !Words::of(name.spelt(span)).is_all_labels())
            });
            let sibling = starts.into_iter().find(|place| are_siblings(id.key(), place.plain()))?;
            Some(Stranger { name: sibling.spelt().to_owned(), is_known: false })
        }
        _ => None,
    }
}

/// IDs of one series differ in their numbers, as `PT-2` and `PT-31` do, or in their last letter.
fn are_siblings(id: &str, other: &str) -> bool {
    let form = |text: &str| {
        let mut form: Vec<char> = text.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
        form.dedup_by(|a, b| (*a, *b) == ('0', '0'));
        form
    };
    fn stem(text: &str) -> Option<&str> {
        text.strip_suffix(char::is_alphabetic).filter(|stem| stem.len() > 1)
    }
    let is_numbered =
        form(id) == form(other) && (id.len() == other.len() || id.contains(char::is_alphabetic));
    is_numbered || stem(id).is_some_and(|own| stem(other) == Some(own))
}
