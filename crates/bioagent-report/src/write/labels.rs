//! Long names, cut down to what tells them apart.

use std::collections::{HashMap, HashSet};

use unicode_width::UnicodeWidthStr;

use crate::text::clipped;

const SEPARATORS: [char; 5] = ['_', '-', '.', '/', ' '];
/// No name is searched past this many words for what tells it apart.
const WORDS_TRIED: usize = 12;

/// A label for each name, no two alike.
pub struct Labels<'a>(HashMap<&'a str, String>);

impl<'a> Labels<'a> {
    /// Each label is at most `room` characters wide. Names that all fit stay whole.
    pub fn new(names: impl IntoIterator<Item = &'a str>, room: usize) -> Self {
        let mut seen = HashSet::new();
        let names: Vec<&str> = names.into_iter().filter(|name| seen.insert(*name)).collect();
        if names.iter().all(|name| name.width() <= room) {
            return Self(HashMap::new());
        }
        let shared = shared_words(&names);
        let from_word = |skip| names.iter().map(|name| label(name, &shared, skip, room)).collect::<Vec<_>>();
        let are_distinct = |labels: &Vec<String>| labels.iter().collect::<HashSet<_>>().len() == labels.len();
        let numbered = || {
            let number = |(name, place): (&&str, usize)| {
                let place = format!(" #{place}");
                label(name, &shared, 0, room.saturating_sub(place.len())) + &place
            };
            names.iter().zip(1..).map(number).collect()
        };
        let labels = (0..WORDS_TRIED).map(from_word).find(are_distinct).unwrap_or_else(numbered);
        Self(names.into_iter().zip(labels).collect())
    }

    pub fn of(&self, name: &str) -> String {
        self.0.get(name).map_or(name, String::as_str).to_owned()
    }
}

/// The words that every name has.
fn shared_words<'a>(names: &[&'a str]) -> HashSet<&'a str> {
    let words = names.iter().map(|name| name.split(SEPARATORS).collect::<HashSet<_>>());
    words.reduce(|shared, own| &shared & &own).unwrap_or_default()
}

/// The name's own words if they all fit, or else as many as do after the first `skip`.
fn label(name: &str, shared: &HashSet<&str>, skip: usize, room: usize) -> String {
    let words: Vec<&str> = name.split_inclusive(SEPARATORS).collect();
    let places = || words.iter().enumerate();
    let is_own = |word: &str| !shared.contains(word.trim_end_matches(SEPARATORS));
    let mut own: Vec<usize> = places().filter(|(_, word)| is_own(word)).map(|(at, _)| at).collect();
    if own.is_empty() {
        own = (0..words.len()).collect();
    }
    let only = |kept: &[usize]| {
        let mut text = String::new();
        for (at, word) in places() {
            if kept.binary_search(&at).is_ok() {
                text += word;
            } else if !text.ends_with('…') {
                text = format!("{}…", text.trim_end_matches(SEPARATORS));
            }
        }
        text
    };
    let rest = own.get(skip.min(own.len().saturating_sub(1))..).unwrap_or_default();
    let shorter = (1..=rest.len().min(room)).rev().filter_map(|count| rest.get(..count));
    let fitting = [own.as_slice()].into_iter().chain(shorter).map(only).find(|text| text.width() <= room);
    fitting.unwrap_or_else(|| clipped(&only(rest.get(..1).unwrap_or_default()), |text| text.width() <= room))
}
