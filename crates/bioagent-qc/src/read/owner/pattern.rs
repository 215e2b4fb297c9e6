//! `--pattern`: the lab's own word on how its paths name samples and runs.

use std::fmt;
use std::str::FromStr;

use super::words::Words;
use crate::value::{InvalidValue, serde_as_text};

/// Each further one multiplies the ways in which a name can be split.
const MAX_BLANKS_IN_A_NAME: usize = 4;
const ANY_FOLDERS: &str = "**/";

#[derive(Debug, Clone, PartialEq, Eq)]
enum Piece {
    Text(String),
    Sample,
    Run,
    Any,
}

/// Such as `{sample}/{run}`. It describes the start of a path below the folder that was given.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathPattern {
    text: String,
    starts_anywhere: bool,
    /// One for each folder or file name.
    names: Vec<Vec<Piece>>,
}
serde_as_text!(PathPattern);

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Reading<'a> {
    pub sample: Option<&'a str>,
    pub run: Option<&'a str>,
    /// The name from the sample's start on.
    from_sample: &'a str,
}

impl PathPattern {
    /// `names` are a path's folders and its file, and `stem` is the file's name without its format.
    pub(super) fn read<'a>(&self, names: &[&'a str], stem: &'a str) -> Option<Reading<'a>> {
        let last_start = names.len().checked_sub(self.names.len())?;
        (0..=if self.starts_anywhere { last_start } else { 0 }).rev().find_map(|start| {
            let mut places = self.names.iter().zip(names.iter().enumerate().skip(start));
            places.try_fold(Reading::default(), |so_far, (pieces, (at, &name))| {
                let mut readings = Vec::new();
                if at + 1 < names.len() {
                    fit(pieces, name, so_far, &mut readings);
                } else {
                    // A file's endings need not be written out, and are no part of a blank.
                    let cuts = stem.rmatch_indices('.').filter_map(|(at, _)| stem.get(..at));
                    [stem].into_iter().chain(cuts).for_each(|cut| fit(pieces, cut, so_far, &mut readings));
                    if matches!(pieces.last(), Some(Piece::Text(_))) {
                        fit(pieces, name, so_far, &mut readings);
                    }
                }
                readings.into_iter().rev().max_by_key(fitness)
            })
        })
    }
}

/// The longest ID wins, so `PT-2_T_run1` is not `PT-2`'s, short of one that takes in a run or format word.
fn fitness(reading: &Reading) -> (bool, isize) {
    let (sample, name) =
        (Words::of(reading.sample.unwrap_or_default()).all(), Words::of(reading.from_sample));
    let length = sample.len().cast_signed();
    let is_all_name = sample.skip(1).all(|at| name.is_name(at));
    (is_all_name, if is_all_name { length } else { -length })
}

/// Adds each way in which `pieces` spell all of `text`.
fn fit<'a>(pieces: &[Piece], text: &'a str, so_far: Reading<'a>, readings: &mut Vec<Reading<'a>>) {
    let Some((piece, later)) = pieces.split_first() else {
        return readings.extend(text.is_empty().then_some(so_far));
    };
    let ends = match (piece, later) {
        (Piece::Text(literal), _) => literal.len()..=literal.len(),
        (_, []) => text.len()..=text.len(),
        _ => 0..=text.len(),
    };
    for (taken, rest) in ends.filter_map(|end| text.split_at_checked(end)) {
        let reading = match piece {
            Piece::Text(literal) if literal.eq_ignore_ascii_case(taken) => so_far,
            Piece::Any => so_far,
            Piece::Sample if !taken.is_empty() && so_far.sample.is_none_or(|first| first == taken) => {
                Reading { sample: Some(taken), from_sample: text, ..so_far }
            }
            Piece::Run if !taken.is_empty() && so_far.run.is_none_or(|first| first == taken) => {
                Reading { run: Some(taken), ..so_far }
            }
            _ => continue,
        };
        fit(later, rest, reading, readings);
    }
}

fn pieces(mut name: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while !name.is_empty() {
        let blanks = [("{sample}", Piece::Sample), ("{run}", Piece::Run), ("*", Piece::Any)];
        let blank = blanks.into_iter().find_map(|(spelt, piece)| Some((piece, name.strip_prefix(spelt)?)));
        let (text, after) = name.split_at(name.find(['{', '}', '*']).unwrap_or(name.len()));
        let (piece, rest) = match (blank, pieces.last()) {
            (Some(blank), None | Some(Piece::Text(_))) => blank,
            (Some(_), Some(_)) => return Err("has two blanks with nothing between them".to_owned()),
            (None, _) if text.is_empty() => {
                return Err("has a brace that is not of {sample} or {run}".to_owned());
            }
            (None, _) => (Piece::Text(text.to_owned()), after),
        };
        pieces.push(piece);
        name = rest;
    }
    if pieces.iter().filter(|piece| !matches!(piece, Piece::Text(_))).count() > MAX_BLANKS_IN_A_NAME {
        return Err(format!("has more than {MAX_BLANKS_IN_A_NAME} blanks in one name"));
    }
    Ok(pieces)
}

impl FromStr for PathPattern {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let invalid = |problem: &str| {
            InvalidValue(format!(
                "the pattern {text:?} {problem}; write a path below the results folder, such as {{sample}}/{{run}}"
            ))
        };
        let path = text.trim().replace('\\', "/");
        if path.starts_with('/') || path.split('/').any(|name| name == "..") {
            return Err(invalid("leaves the folder"));
        }
        let below = path.strip_prefix(ANY_FOLDERS);
        let names = below.unwrap_or(&path).split('/').filter(|name| !matches!(*name, "" | "."));
        let names = names.map(pieces).collect::<Result<Vec<_>, _>>().map_err(|problem| invalid(&problem))?;
        if !names.iter().flatten().any(|piece| *piece == Piece::Sample) {
            return Err(invalid("has no {sample}"));
        }
        Ok(Self { text: text.to_owned(), starts_anywhere: below.is_some(), names })
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
