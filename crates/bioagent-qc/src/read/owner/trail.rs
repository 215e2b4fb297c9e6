//! What one path below a folder says by itself.

use std::path::Path;

use super::pattern::PathPattern;
use super::vocabulary::{Role, is_person};
use super::words::{Span, Words, giab};
use crate::read::names::stem;

/// A path's folders and then its file's name.
pub(in crate::read) struct Trail(pub(super) Vec<Words>);

/// Some words of one of a trail's names.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub depth: usize,
    pub name: &'a Words,
    pub span: Span,
}

impl<'a> Place<'a> {
    pub fn spelt(&self) -> &'a str {
        self.name.spelt(&self.span)
    }

    pub fn plain(&self) -> &'a str {
        self.name.plain(&self.span)
    }

    pub fn looks_like_id(&self) -> bool {
        self.name.looks_like_id(&self.span)
    }
}

impl Trail {
    pub fn of(below: &Path) -> Self {
        Self(below.iter().map(Words::of_name).collect())
    }

    /// In the form in which an [`Id`](super::Id) has them.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|name| name.all().map(|at| name.word(at)))
    }

    pub(super) fn places<'a, S: IntoIterator<Item = Span>>(
        &'a self,
        find: impl Fn(&'a Words) -> S,
    ) -> Vec<Place<'a>> {
        let in_name = |(depth, name)| find(name).into_iter().map(move |span| Place { depth, name, span });
        self.0.iter().enumerate().flat_map(in_name).collect()
    }

    /// Where IDs stand whose keys `is_known` accepts.
    pub(super) fn known(&self, is_known: impl Fn(&str) -> bool) -> Vec<Place<'_>> {
        self.places(|name| {
            let spans = name.all().flat_map(|start| (start..name.all().end).map(move |last| start..last + 1));
            spans.filter(|span| is_known(name.plain(span)) && name.could_be_id(span)).collect::<Vec<_>>()
        })
    }

    pub(super) fn is_file(&self, place: &Place) -> bool {
        place.depth + 1 == self.0.len()
    }

    /// The likeliest ID, where none is known. A folder of Genome in a Bottle's yields to a patient's ID below it.
    pub(super) fn likeliest(&self) -> Option<Place<'_>> {
        let giab = self.known(|key| giab(key).is_some());
        match (foremost(&giab), self.likeliest_name()) {
            (Some(giab), Some(name))
                if name.depth > giab.depth && is_person(name.name.word(0), name.name.word(1)) =>
            {
                Some(name)
            }
            (giab, name) => giab.cloned().or(name),
        }
    }

    /// The same by the look of the names alone.
    pub(super) fn likeliest_name(&self) -> Option<Place<'_>> {
        let names = self.places(Words::first_name);
        let like_ids = || names.iter().filter(|place| place.looks_like_id());
        let outermost = || {
            let lettered =
                self.places(|name| name.all().find(|&at| name.is_lettered_stamp(at)).map(|at| at..at + 1));
            let any =
                names.iter().cloned().chain(lettered).min_by_key(|place| (place.depth, place.span.start));
            any.or_else(|| self.places(|name| name.has_role(0, Role::Stamp).then_some(0..1)).pop())
        };
        let sure = like_ids().find(|place| self.is_file(place)).or(like_ids().next());
        sure.cloned().or_else(outermost)
    }

    /// The sample and the run, if the path fits.
    pub fn by_pattern(&self, pattern: &PathPattern) -> Option<(String, Option<String>)> {
        let names: Vec<&str> = self.0.iter().map(Words::whole).collect();
        let stem = stem(Path::new(names.last()?));
        let reading = pattern.read(&names, &stem)?;
        Some((reading.sample?.to_owned(), reading.run.map(str::to_owned)))
    }
}

/// Nearest to the file, then first in its name, as in `TUMOUR_vs_NORMAL`, then longest.
pub(super) fn foremost<'p, 'a>(places: &'p [Place<'a>]) -> Option<&'p Place<'a>> {
    places.iter().max_by_key(|place| (place.depth, std::cmp::Reverse(place.span.start), place.span.end))
}
