//! Which benchmark files describe one run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::evidence::{Format, Results, Row, Run, Skipped};
use crate::read::by_products::REFINED;
use crate::read::candidate::Candidate;
use crate::read::error::ReadError;
use crate::read::formats::{Content, Flaw};
use crate::read::names::{file_name, stem};

/// Words in a path that say which tool wrote a file or what kind it is, and not which run it is of.
const TOOL_WORDS: &str =
    "happy sompy vcfeval rtg rtgtools aardvark summary extended stats log logs out err stdout stderr";

pub(super) struct Parsed {
    pub file: Candidate,
    pub format: Format,
    pub sha256: String,
    pub content: Content,
}

impl Parsed {
    pub fn results(&self) -> Option<&Results> {
        match &self.content {
            Content::Results(results) => Some(results),
            Content::RunInfo(..) => None,
        }
    }

    pub fn skipped(&self, reason: String) -> Skipped {
        Skipped { path: self.file.path.display().to_string(), reason }
    }
}

/// The files of one run, each in another format. The first gives it its name and its place.
pub(super) struct Group {
    pub first: Parsed,
    pub rest: Vec<Parsed>,
}

impl Group {
    pub fn files(&self) -> impl Iterator<Item = &Parsed> {
        [&self.first].into_iter().chain(&self.rest)
    }

    pub fn into_files(self) -> impl Iterator<Item = Parsed> {
        [self.first].into_iter().chain(self.rest)
    }

    pub fn get(&self, format: Format) -> Option<&Parsed> {
        self.files().find(|parsed| parsed.format == format)
    }

    /// The file whose results are the run's: the one with the most rows, vcfeval's pooled row aside.
    pub fn main_table(&self) -> Option<(&Parsed, &Results)> {
        let tables = self.files().filter_map(|parsed| Some((parsed, parsed.results()?)));
        tables.max_by_key(|(parsed, results)| (parsed.format != Format::Vcfeval, results.rows.len()))
    }

    pub fn to_run(&self, name: String) -> Run {
        let mut run = Run::new(name, self.main_table().map(|(_, results)| results.clone()));
        for parsed in self.files() {
            match (&parsed.content, &mut run.results) {
                (Content::RunInfo(info, date), _) => (run.info, run.date) = (Some(info.clone()), Some(*date)),
                (Content::Results(pooled), Some(main)) if pooled.benchmarker != main.benchmarker => {
                    main.rows.extend(pooled.rows.iter().cloned());
                }
                (Content::Results(_), _) => {}
            }
        }
        run
    }
}

pub(super) fn folder(path: &Path) -> Option<PathBuf> {
    std::path::absolute(path).ok()?.parent()?.canonicalize().ok()
}

/// What a path says of its run, whatever tool wrote the file: the same for `a/happy/a.summary.csv`
/// and `a/vcfeval/summary.txt`.
pub(super) fn label(path: &Path) -> Vec<String> {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).with_file_name(stem(path));
    let mut parts = Vec::new();
    for part in &whole {
        let part = part.to_string_lossy().to_lowercase().replace("hap.py", "").replace("som.py", "");
        let words = part
            .split(['.', '_', '-', ' '])
            .filter(|word| !word.is_empty() && !TOOL_WORDS.split(' ').any(|tool| tool == *word));
        parts.push(words.collect::<Vec<_>>().join(" "));
    }
    // A file is often named for the sample or run whose folder it lies in.
    let name = parts.pop().filter(|name| parts.iter().rfind(|part| !part.is_empty()) != Some(name));
    parts.into_iter().chain(name).filter(|part| !part.is_empty()).collect()
}

/// `truvari refine` leaves the summary that it started from beside its own.
pub(super) fn without_unrefined(files: Vec<Parsed>, skipped: &mut Vec<Skipped>) -> Vec<Parsed> {
    let place = |parsed: &Parsed| (folder(&parsed.file.path), stem(&parsed.file.path));
    let is_refined = |parsed: &Parsed| file_name(&parsed.file.path).to_lowercase().ends_with(REFINED);
    let refined: BTreeSet<_> = files.iter().filter(|parsed| is_refined(parsed)).map(place).collect();
    let (unrefined, kept): (Vec<_>, Vec<_>) = files.into_iter().partition(|parsed| {
        parsed.format == Format::Truvari && !is_refined(parsed) && refined.contains(&place(parsed))
    });
    let reason = || format!("Truvari's counts before refining; the run's result is {REFINED}");
    skipped.extend(unrefined.iter().map(|parsed| parsed.skipped(reason())));
    kept
}

/// hap.py's summary, extended table and run information are one run if they share a folder and a prefix.
pub(super) fn by_prefix(files: Vec<Parsed>) -> Result<Vec<Group>, ReadError> {
    let mut groups: Vec<Group> = Vec::new();
    let mut places = BTreeMap::new();
    for parsed in files {
        if matches!(parsed.format, Format::HappySummary | Format::HappyExtended | Format::HappyRunInfo) {
            let path = &parsed.file.path;
            let index = *places.entry((folder(path), stem(path))).or_insert(groups.len());
            if let Some(group) = groups.get_mut(index).filter(|group| group.get(parsed.format).is_none()) {
                group.rest.push(parsed);
                continue;
            }
        }
        groups.push(Group { first: parsed, rest: Vec::new() });
    }
    for group in &groups {
        if let Some((summary, extended)) =
            group.get(Format::HappySummary).zip(group.get(Format::HappyExtended))
        {
            check_same_totals(summary, extended)?;
            check_same_totals(extended, summary)?;
        }
    }
    Ok(groups)
}

/// Puts vcfeval's pooled result into the run that has the same calls' results by type. Both are judged.
pub(super) fn join_pooled(groups: Vec<Group>) -> Vec<Group> {
    let mut by_label: BTreeMap<Vec<String>, Vec<Group>> = BTreeMap::new();
    for group in groups {
        by_label.entry(label(&group.first.file.path)).or_default().push(group);
    }
    let is_by_type = |group: &&mut Group| {
        group
            .main_table()
            .is_some_and(|(table, _)| !matches!(table.format, Format::Vcfeval | Format::Truvari))
    };
    let mut joined = Vec::new();
    for groups in by_label.into_values() {
        let (mut pooled, mut others): (Vec<_>, Vec<_>) =
            groups.into_iter().partition(|group| group.first.format == Format::Vcfeval);
        if let Some(group) = others.iter_mut().find(is_by_type).filter(|_| pooled.len() == 1) {
            group.rest.extend(pooled.drain(..).flat_map(Group::into_files));
        }
        joined.extend(others.into_iter().chain(pooled));
    }
    joined
}

/// Blames the second file for any total of the first that it lacks or contradicts.
fn check_same_totals(file: &Parsed, other: &Parsed) -> Result<(), ReadError> {
    fn totals(parsed: &Parsed) -> impl Iterator<Item = &Row> {
        parsed.results().into_iter().flat_map(|results| &results.rows).filter(|row| row.stratum.is_none())
    }
    for row in totals(file) {
        let twin =
            totals(other).find(|twin| (twin.variant_type, twin.filter) == (row.variant_type, row.filter));
        let (kind, beside) = (row.variant_type.title(), file.file.path.display());
        let cause = match twin {
            Some(twin) if twin.accuracy.counts == row.accuracy.counts => continue,
            Some(_) => format!("its {kind} counts differ from those in {beside}, so they are not of one run"),
            None => format!("the file is cut off or edited: it lacks a {kind} total that {beside} has"),
        };
        return Err(ReadError::damaged(&other.file.path, Flaw::new(cause)));
    }
    Ok(())
}
