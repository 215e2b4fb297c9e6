//! Whose a file in a folder is. The longest known ID in its path wins, and what could be another's is doubted.

mod pattern;
mod trail;
mod vocabulary;
mod words;

use std::collections::{BTreeSet, HashSet};

pub use self::pattern::PathPattern;
pub(super) use self::trail::Trail;
use self::trail::{Place, foremost};
use self::vocabulary::{is_specimen, is_tag};
use self::words::{Words, giab};

/// An ID in any letter case, and under any of its aliases.
pub(super) struct Id(Words);

impl Id {
    pub fn of(id: &str) -> Self {
        Self(Words::of(id))
    }

    pub fn key(&self) -> &str {
        self.0.key()
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.all().map(|at| self.0.word(at))
    }

    /// As `run1` and `summary` are.
    pub fn is_run_or_format(&self) -> bool {
        self.0.is_all_labels()
    }

    pub fn looks_like_id(&self) -> bool {
        self.0.looks_like_id(&self.0.all())
    }

    fn is_giab(&self) -> bool {
        giab(self.key()).is_some()
    }

    fn places_in<'a>(&'a self, trail: &'a Trail) -> Vec<Place<'a>> {
        trail.places(|name| name.mentions(&self.0))
    }
}

/// What a file is to one sample.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Claim {
    /// With the run's name, if a pattern gives one.
    Own(Option<String>),
    /// It may be this other sample's.
    Doubtful(String),
    /// It is this other sample's.
    Other(String),
    OutsidePattern,
    Unrelated,
}

/// What the rule may ask about a file, by its place among the trails. Both cost a read.
pub(super) trait Contents {
    /// Empty unless it is a VCF.
    fn columns(&self, file: usize) -> Vec<String>;
    fn is_result(&self, file: usize) -> bool;
}

pub(super) fn claim_by_pattern(id: &Id, trail: &Trail, pattern: &PathPattern) -> Claim {
    match trail.by_pattern(pattern) {
        Some((sample, run)) if Id::of(&sample).key() == id.key() => Claim::Own(run),
        _ if id.places_in(trail).is_empty() => Claim::Unrelated,
        Some((sample, _)) => Claim::Other(sample),
        None => Claim::OutsidePattern,
    }
}

/// One claim for each trail. `declared` holds the keys of a batch's IDs.
pub(super) fn claims(
    id: &Id,
    trails: &[Trail],
    declared: &HashSet<String>,
    contents: &impl Contents,
) -> Vec<Claim> {
    let (mut shown, mut joint) = (HashSet::new(), HashSet::new());
    for (file, trail) in trails.iter().enumerate() {
        let places = id.places_in(trail);
        let columns = if places.is_empty() { Vec::new() } else { contents.columns(file) };
        let columns: Vec<Id> = columns.iter().map(|column| Id::of(column)).collect();
        if columns.len() > 1 && columns.iter().any(|column| column.key() == id.key()) {
            joint.insert(file);
        }
        if !id.is_giab() {
            shown.extend(longer_ids(id, &places, &columns));
        }
    }
    let is_known =
        |key: &str| declared.contains(key) || shown.contains(key) || (id.is_giab() && giab(key).is_some());
    let claim =
        |(file, trail)| if joint.contains(&file) { Claim::Own(None) } else { claim(id, trail, &is_known) };
    let mut claims: Vec<Claim> = trails.iter().enumerate().map(claim).collect();
    if !id.is_giab() {
        doubt_a_shared_word(id, trails, &mut claims, |file| {
            !joint.contains(&file) && contents.is_result(file)
        });
    }
    claims
}

/// The keys of IDs that hold this one, as a VCF's columns or Illumina's `NAME_S1` show them.
fn longer_ids(id: &Id, places: &[Place], columns: &[Id]) -> Vec<String> {
    let in_columns = columns.iter().flat_map(|Id(name)| {
        name.mentions(&id.0)
            .map(move |span| name.plain(&name.with_words_before(&name.with_words_after(&span))))
    });
    let in_path = places.iter().filter_map(|Place { name, span, .. }| {
        let whole = name.with_words_after(span);
        name.is_before_sheet_number(&whole).then(|| name.plain(&whole))
    });
    in_columns.chain(in_path).map(str::to_owned).collect()
}

fn claim(id: &Id, trail: &Trail, is_known: &impl Fn(&str) -> bool) -> Claim {
    let own = id.places_in(trail);
    let Some(own_first) = foremost(&own) else { return Claim::Unrelated };
    let holds = |outer: &str, inner: &str| Words::of(outer).mentions(&Words::of(inner)).next().is_some();
    let rivals = trail.known(|key| is_known(key) && !holds(id.key(), key));
    if let Some(longer) =
        rivals.iter().filter(|rival| holds(rival.plain(), id.key())).max_by_key(|rival| rival.span.len())
    {
        return Claim::Other(longer.spelt().to_owned());
    }
    if let Some(rival) = foremost(&rivals) {
        let (name, length) = (rival.spelt().to_owned(), rival.plain().len().cmp(&id.key().len()));
        let shares_a_name = own.iter().any(|place| place.depth == rival.depth);
        // Between a folder and a name below it, the longer and the nearer ID must be the same.
        match rival.depth.cmp(&own_first.depth) {
            std::cmp::Ordering::Equal if rival.span.start < own_first.span.start => {
                return Claim::Other(name);
            }
            std::cmp::Ordering::Greater if length.is_ge() => return Claim::Other(name),
            std::cmp::Ordering::Greater => return Claim::Doubtful(name),
            std::cmp::Ordering::Less if length.is_gt() && !shares_a_name => return Claim::Doubtful(name),
            _ => {}
        }
    }
    let tagged = own.iter().filter(|_| !id.is_giab()).find_map(with_tag);
    tagged.map_or(Claim::Own(None), |other| Claim::Doubtful(other.to_owned()))
}

/// `PT-2_T` for `PT-2`, and `26-0412` for `0412`.
fn with_tag<'a>(Place { name, span, .. }: &Place<'a>) -> Option<&'a str> {
    let (before, after) = (name.with_words_before(span), name.with_words_after(span));
    let is_led = before != *span && is_tag(name.word(span.start - 1));
    let is_followed = after != *span && (is_tag(name.word(span.end)) || is_specimen(name.word(span.end)));
    (is_led || is_followed).then(|| name.spelt(&(before.start..after.end)))
}

/// Results that set the ID beside different IDs may be of several samples, with only a word in common.
fn doubt_a_shared_word(id: &Id, trails: &[Trail], claims: &mut [Claim], counts: impl Fn(usize) -> bool) {
    let own =
        trails.iter().zip(&*claims).enumerate().filter(|(_, (_, claim))| matches!(claim, Claim::Own(_)));
    let mut named: Vec<(usize, Option<Place>)> =
        own.map(|(file, (trail, _))| (file, other_id(id, trail))).collect();
    let differ = |named: &[(usize, Option<Place>)]| {
        named.iter().map(|(_, other)| other.as_ref().map(Place::plain)).collect::<BTreeSet<_>>().len() > 1
    };
    if differ(&named) {
        named.retain(|&(file, _)| counts(file));
    }
    if differ(&named) {
        for (file, other) in named {
            if let Some((claim, other)) = claims.get_mut(file).zip(other) {
                *claim = Claim::Doubtful(other.spelt().to_owned());
            }
        }
    }
}

/// What else in the path could be the sample's ID.
fn other_id<'a>(id: &'a Id, trail: &'a Trail) -> Option<Place<'a>> {
    let places = id.places_in(trail);
    let Place { depth, name, span } = foremost(&places)?.clone();
    let (before, after) = (name.with_words_before(&span), name.with_words_after(&span));
    if before != span || (after != span && name.looks_like_id(&(span.end..span.end + 1))) {
        return Some(Place { depth, name, span: before.start..after.end });
    }
    // Around a likely ID, folders are runs. Around any other word, they may be the samples.
    let others = trail.places(Words::first_name).into_iter().filter(|place| place.depth != depth);
    others.filter(|place| trail.is_file(place) || !id.looks_like_id()).rfind(Place::looks_like_id)
}

/// The ID that a path shows, when no sample is asked for.
pub(super) fn named_in(
    trail: &Trail,
    declared: &HashSet<String>,
    pattern: Option<&PathPattern>,
) -> Option<String> {
    if let Some(pattern) = pattern {
        return trail.by_pattern(pattern).map(|(sample, _)| sample);
    }
    let known = trail.known(|key| declared.contains(key));
    foremost(&known).cloned().or_else(|| trail.likeliest()).map(|place| place.spelt().to_owned())
}

/// The batch's other sample that a VCF's column names: by a longer ID than this one, or at its start.
pub(super) fn other_in_column(id: &Id, column: &str, declared: &HashSet<String>) -> Option<String> {
    let trail = Trail::of(std::path::Path::new(column));
    let is_known = |key: &str| declared.contains(key);
    match claim(id, &trail, &is_known) {
        Claim::Other(other) => Some(other),
        Claim::Unrelated => {
            let known = trail.known(is_known);
            foremost(&known).filter(|place| place.span.start == 0).map(|place| place.spelt().to_owned())
        }
        _ => None,
    }
}
