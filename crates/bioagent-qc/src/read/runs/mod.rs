//! From benchmark files to runs in order.

mod copies;
mod group;

use std::collections::BTreeSet;

use self::group::{Group, Parsed, label};
use super::candidate::Candidate;
use super::names::{natural_key, unique_names};
use super::{ReadError, by_products, formats};
use crate::evidence::{Copies, Format, Input, Run, RunOrder, Skipped};
use crate::text;

pub(super) struct Runs {
    pub runs: Vec<Run>,
    pub order: RunOrder,
    pub inputs: Vec<Input>,
    pub copies: Vec<Copies>,
}

pub(super) fn read_runs(
    files: Vec<Candidate>,
    max_bytes: u64,
    skipped: &mut Vec<Skipped>,
) -> Result<Runs, ReadError> {
    let parsed = group::without_unrefined(parse_all(files, max_bytes, skipped)?, skipped);
    let groups = group::join_pooled(copies::fold_repeats(group::by_prefix(parsed)?, skipped));
    let originals = copies::originals(groups);

    let all = originals.iter().flat_map(|original| [&original.group].into_iter().chain(&original.copies));
    let mut names = unique_names(&all.map(|group| &group.first.file).collect::<Vec<_>>()).into_iter();
    let (mut runs, mut copies) = (Vec::new(), Vec::new());
    for original in &originals {
        let Some(kept) = names.next() else { break };
        let dropped: Vec<String> = names.by_ref().take(original.copies.len()).collect();
        let files = original.copies.iter().flat_map(Group::files);
        skipped.extend(files.map(|parsed| parsed.skipped(format!("a copy of the result of {kept}"))));
        runs.push((original.group.to_run(kept.clone()), &original.group));
        if !dropped.is_empty() {
            copies.push(Copies { kept, dropped });
        }
    }
    copies.sort_by_cached_key(|copies| natural_key(&copies.kept));

    let order = put_in_order(&mut runs);
    let mut inputs = Vec::new();
    for (run, group) in &runs {
        inputs.extend(group.files().map(|parsed| Input {
            path: parsed.file.path.display().to_string(),
            format: parsed.format,
            sha256: parsed.sha256.clone(),
            run: Some(run.name.clone()),
        }));
    }
    Ok(Runs { runs: runs.into_iter().map(|(run, _)| run).collect(), order, inputs, copies })
}

fn put_in_order(runs: &mut [(Run, &Group)]) -> RunOrder {
    runs.sort_by_cached_key(|(run, group)| (group.first.file.argument, natural_key(&run.name)));
    let arguments = runs.chunk_by(|(_, a), (_, b)| a.first.file.argument == b.first.file.argument).count();
    if !runs.is_empty() && runs.iter().all(|(run, _)| run.date.is_some()) {
        runs.sort_by_key(|(run, _)| run.date);
        RunOrder::RecordedDate
    } else if runs.iter().all(|(_, group)| group.first.file.below.is_none()) {
        RunOrder::CommandLine
    } else if arguments == 1 {
        RunOrder::Name
    } else {
        RunOrder::CommandLineThenName
    }
}

/// Any damaged file is an error, but for a log whose run has its result in a file that is sound.
fn parse_all(
    files: Vec<Candidate>,
    max_bytes: u64,
    skipped: &mut Vec<Skipped>,
) -> Result<Vec<Parsed>, ReadError> {
    let (logs, tables): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| file.below.is_some() && by_products::is_log(&file.path));
    let mut parsed = tables.into_iter().map(|file| parse(file, max_bytes)).collect::<Result<Vec<_>, _>>()?;
    let sound =
        parsed.iter().filter(|parsed| matches!(parsed.format, Format::HappySummary | Format::HappyExtended));
    let sound: BTreeSet<_> = sound.map(|parsed| label(&parsed.file.path)).collect();
    for log in logs {
        let path = log.path.clone();
        match parse(log, max_bytes) {
            Err(_) if sound.contains(&label(&path)) => {
                skipped.push(Skipped { path: path.display().to_string(), reason: "a log".to_owned() });
            }
            result => parsed.push(result?),
        }
    }
    Ok(parsed)
}

fn parse(file: Candidate, max_bytes: u64) -> Result<Parsed, ReadError> {
    let bytes =
        text::read_limited(&file.path, max_bytes).map_err(|error| ReadError::io(&file.path, &error))?;
    let (format, content) =
        formats::parse(&text::decode(&bytes)).map_err(|flaw| ReadError::damaged(&file.path, flaw))?;
    Ok(Parsed { file, format, sha256: text::sha256(&bytes), content })
}
