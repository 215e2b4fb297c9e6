//! From benchmark files to runs in order.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::ReadError;
use super::candidate::Candidate;
use super::formats::{self, Content, Flaw};
use super::names::{natural_key, stem, unique_names};
use crate::evidence::{Format, Input, Results, Run, RunOrder};
use crate::text;

struct Parsed {
    file: Candidate,
    format: Format,
    sha256: String,
    content: Content,
}

/// The files of one run. The first gives it its name and its place.
struct Group {
    first: Parsed,
    rest: Vec<Parsed>,
}

impl Group {
    fn files(&self) -> impl Iterator<Item = &Parsed> {
        [&self.first].into_iter().chain(&self.rest)
    }
}

pub(super) fn read_runs(
    files: Vec<Candidate>,
    max_bytes: u64,
) -> Result<(Vec<Run>, RunOrder, Vec<Input>), ReadError> {
    let parsed = files.into_iter().map(|file| parse(file, max_bytes)).collect::<Result<Vec<_>, _>>()?;
    let groups = group(parsed);
    let names = unique_names(&groups.iter().map(|group| &group.first.file).collect::<Vec<_>>());

    let mut runs = Vec::new();
    for (group, name) in groups.iter().zip(names) {
        runs.push((to_run(group, name)?, group));
    }
    runs.sort_by_cached_key(|(run, group)| (group.first.file.argument, natural_key(&run.name)));
    let arguments = runs.chunk_by(|(_, a), (_, b)| a.first.file.argument == b.first.file.argument).count();
    let order = if !runs.is_empty() && runs.iter().all(|(run, _)| run.date.is_some()) {
        runs.sort_by_key(|(run, _)| run.date);
        RunOrder::RecordedDate
    } else if runs.iter().all(|(_, group)| group.first.file.below.is_none()) {
        RunOrder::CommandLine
    } else if arguments == 1 {
        RunOrder::Name
    } else {
        RunOrder::CommandLineThenName
    };

    let mut inputs = Vec::new();
    for (run, group) in &runs {
        inputs.extend(group.files().map(|parsed| Input {
            path: parsed.file.path.display().to_string(),
            format: parsed.format,
            sha256: parsed.sha256.clone(),
            run: Some(run.name.clone()),
        }));
    }
    Ok((runs.into_iter().map(|(run, _)| run).collect(), order, inputs))
}

fn parse(file: Candidate, max_bytes: u64) -> Result<Parsed, ReadError> {
    let bytes =
        text::read_limited(&file.path, max_bytes).map_err(|error| ReadError::io(&file.path, &error))?;
    let (format, content) =
        formats::parse(&text::decode(&bytes)).map_err(|flaw| ReadError::damaged(&file.path, flaw))?;
    Ok(Parsed { file, format, sha256: text::sha256(&bytes), content })
}

/// hap.py's summary, extended table and run information are one run if they share a folder and a prefix.
fn group(files: Vec<Parsed>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut by_prefix: BTreeMap<(Option<PathBuf>, String), usize> = BTreeMap::new();
    for parsed in files {
        if matches!(parsed.format, Format::HappySummary | Format::HappyExtended | Format::HappyRunInfo) {
            let folder = std::path::absolute(&parsed.file.path)
                .ok()
                .and_then(|path| path.parent()?.canonicalize().ok());
            let index = *by_prefix.entry((folder, stem(&parsed.file.path))).or_insert(groups.len());
            let has_room = |group: &&mut Group| group.files().all(|other| other.format != parsed.format);
            if let Some(group) = groups.get_mut(index).filter(has_room) {
                group.rest.push(parsed);
                continue;
            }
        }
        groups.push(Group { first: parsed, rest: Vec::new() });
    }
    groups
}

fn to_run(group: &Group, name: String) -> Result<Run, ReadError> {
    let mut run = Run::new(name, None);
    let mut tables: Vec<(&Parsed, &Results)> = Vec::new();
    for parsed in group.files() {
        match &parsed.content {
            Content::Results(results) => tables.push((parsed, results)),
            Content::RunInfo(info, date) => (run.info, run.date) = (Some(info.clone()), Some(*date)),
        }
    }
    tables.sort_by_key(|(parsed, _)| parsed.format);
    if let [(summary, brief), (extended, full)] = tables.as_slice() {
        check_same_totals((summary, brief), (extended, full))?;
        check_same_totals((extended, full), (summary, brief))?;
    }
    run.results = tables.last().map(|&(_, results)| results.clone());
    Ok(run)
}

/// Blames the second file for any total of the first that it lacks or contradicts.
fn check_same_totals(
    (file, results): (&Parsed, &Results),
    (other_file, other): (&Parsed, &Results),
) -> Result<(), ReadError> {
    for row in results.rows.iter().filter(|row| row.stratum.is_none()) {
        let twin = other.rows.iter().find(|twin| {
            (twin.variant_type, twin.filter, &twin.stratum) == (row.variant_type, row.filter, &None)
        });
        let (kind, beside) = (row.variant_type.title(), file.file.path.display());
        let cause = match twin {
            Some(twin) if twin.accuracy.counts == row.accuracy.counts => continue,
            Some(_) => format!("its {kind} counts differ from those in {beside}, so they are not of one run"),
            None => format!("the file is cut off or edited: it lacks a {kind} total that {beside} has"),
        };
        return Err(ReadError::damaged(&other_file.file.path, Flaw::new(cause)));
    }
    Ok(())
}
