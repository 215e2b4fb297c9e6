//! Sample sheets: a table with a sample column, an Illumina sheet, or a bare list of IDs.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use bioagent_qc::SampleId;
use csv::{ReaderBuilder, Trim};

use super::{BadRow, Wanted};
use crate::Request;

const MAX_BYTES: u64 = 8 << 20;
/// How far down the header may stand, below titles and empty rows.
const HEADER_WITHIN: usize = 50;
const DELIMITERS: [u8; 4] = *b"|;\t,";
/// In order of preference.
const SAMPLE_COLUMNS: [&str; 6] = ["sampleid", "sampleids", "sample", "samples", "samplename", "id"];
const PATH_COLUMNS: [&str; 8] = ["path", "paths", "file", "files", "folder", "folders", "results", "vcf"];
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!"];
const DATA_SECTIONS: [&str; 2] = ["bclconvertdata", "data"];
/// Added after the last line. A quote that is never closed swallows it, with the rows before it.
const END: &str = "\0";

/// A row's cells, and its line in the file.
type Row = (usize, Vec<String>);

pub fn read_sheet(path: &Path) -> anyhow::Result<Vec<Wanted>> {
    let read = || {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        ensure!(!text.contains(END), "it is not text; save it as CSV or TSV");
        parse(&text, path)
    };
    read().with_context(|| format!("the sample sheet {}", path.display()))
}

fn parse(text: &str, sheet: &Path) -> anyhow::Result<Vec<Wanted>> {
    let all: Vec<&str> = text.lines().collect();
    let (above, lines) = data_section(&all)?;
    let headers = lines
        .iter()
        .take(HEADER_WITHIN)
        .enumerate()
        .filter_map(|(at, line)| Some((at, delimiter(line)?, line)));
    // A lone "Samples" above a fuller header is a title.
    let header = headers.min_by_key(|(_, _, line)| SAMPLE_COLUMNS.contains(&&*key(line)));
    let (at, delimiter) = header.map_or((0, b','), |(at, delimiter, _)| (at, delimiter));
    let mut rows = rows(lines.get(at..).unwrap_or_default(), above + at, delimiter)?.into_iter();
    let columns = match header.and_then(|_| rows.next()) {
        Some(header) => Columns::of(header)?,
        None => Columns::of_list(rows.as_slice())?,
    };
    let is_header_again =
        |cells: &[String]| cells.iter().map(|cell| key(cell)).eq(columns.keys.iter().cloned());
    let wanted = rows.filter(|(_, cells)| !is_header_again(cells) && !is_comment(cells, columns.sample)).map(
        |(line, cells)| {
            columns.request(&cells, sheet).map_err(|reason| BadRow {
                text: cells.get(columns.sample).cloned().unwrap_or_default(),
                reason: format!("{}:{line}: {reason}", sheet.display()),
            })
        },
    );
    let wanted: Vec<Wanted> = wanted.collect();
    ensure!(!wanted.is_empty(), "it lists no sample");
    Ok(wanted)
}

/// A name without its letter case and punctuation: `Sample_ID` may be retyped as `sample id`.
fn key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The lines of an Illumina sheet's table of samples, or else all lines; and how many stand above them.
fn data_section<'a>(lines: &'a [&'a str]) -> anyhow::Result<(usize, &'a [&'a str])> {
    let name = |line: &&str| {
        let bare = line.trim_matches(|c: char| c.is_whitespace() || "\",;|".contains(c));
        Some(key(bare.strip_prefix('[')?.strip_suffix(']')?))
    };
    let find = |wanted: &str| lines.iter().position(|line| name(line).as_deref() == Some(wanted));
    let Some(start) = DATA_SECTIONS.into_iter().find_map(find) else {
        ensure!(find("header").is_none(), "it has no [Data] or [BCLConvert_Data] section");
        return Ok((0, lines));
    };
    let rest = lines.get(start + 1..).unwrap_or_default();
    Ok((start + 1, rest.split(|line| name(line).is_some()).next().unwrap_or_default()))
}

/// `None` unless this line is the header.
fn delimiter(line: &str) -> Option<u8> {
    let cells = |delimiter: u8| line.split(char::from(delimiter));
    let names_samples = |delimiter: &u8| cells(*delimiter).any(|cell| SAMPLE_COLUMNS.contains(&&*key(cell)));
    DELIMITERS.into_iter().filter(names_samples).max_by_key(|delimiter| cells(*delimiter).count())
}

/// Without empty rows, and empty cells at the end of a row.
fn rows(lines: &[&str], above: usize, delimiter: u8) -> anyhow::Result<Vec<Row>> {
    let text = format!("{}\n{END}", lines.join("\n"));
    let mut reader = ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    let mut rows: Vec<Row> = Vec::new();
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record?;
        let start = record.position().context("a row has no position")?;
        // The reader places a record at the first of the blank lines before it.
        let blank = text.bytes().skip(start.byte() as usize).take_while(|byte| *byte == b'\n').count();
        let line = above + start.line() as usize + blank;
        let mut cells: Vec<String> = record.iter().map(str::to_owned).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        match cells.as_slice() {
            [only] if only == END => {}
            [.., last] if last.ends_with(END) => bail!("line {line} opens a quote that is never closed"),
            [] => {}
            _ => rows.push((line, cells)),
        }
    }
    Ok(rows)
}

/// A row that has a sample beside its `#` is none: that could as well be a row's number.
fn is_comment(cells: &[String], sample: usize) -> bool {
    starts_as_comment(cells) && (sample == 0 || cells.len() <= sample)
}

fn starts_as_comment(cells: &[String]) -> bool {
    cells.first().is_some_and(|first| first.starts_with('#') && !SPREADSHEET_ERRORS.contains(&&**first))
}

struct Columns {
    keys: Vec<String>,
    sample: usize,
    task: Option<usize>,
    paths: Vec<usize>,
}

impl Columns {
    fn of((line, names): Row) -> anyhow::Result<Self> {
        let keys: Vec<String> = names.iter().map(|name| key(name)).collect();
        let find = |name: &str| keys.iter().position(|key| key == name);
        let sample = SAMPLE_COLUMNS.into_iter().find_map(find);
        let sample = sample.with_context(|| format!("line {line} has no column sample_id"))?;
        let task = find("task");
        for (name, key) in
            [Some(sample), task].into_iter().flatten().filter_map(|at| names.get(at).zip(keys.get(at)))
        {
            ensure!(
                keys.iter().filter(|other| *other == key).count() == 1,
                "line {line} has the column {name} twice"
            );
        }
        let holds_paths = |key: &str| PATH_COLUMNS.contains(&key.trim_end_matches(char::is_numeric));
        let paths = keys.iter().enumerate().filter(|(_, key)| holds_paths(key)).map(|(at, _)| at).collect();
        Ok(Self { keys, sample, task, paths })
    }

    /// With no header, a second column could be anything.
    fn of_list(rows: &[Row]) -> anyhow::Result<Self> {
        let is_table =
            |cells: &[String]| cells.len() > 1 || cells.iter().any(|cell| cell.contains(['\t', ';', '|']));
        if let Some((line, _)) = rows.iter().find(|(_, cells)| is_table(cells) && !is_comment(cells, 0)) {
            bail!(
                "line {line} has several columns, and no header names one sample_id; add a header, or list one ID a line"
            );
        }
        Ok(Self { keys: vec!["sampleid".to_owned()], sample: 0, task: None, paths: Vec::new() })
    }

    fn request(&self, cells: &[String], sheet: &Path) -> anyhow::Result<Request> {
        ensure!(
            cells.len() <= self.keys.len(),
            "the row has {} cells, and the header {}",
            cells.len(),
            self.keys.len()
        );
        ensure!(
            !starts_as_comment(cells),
            "the row starts with # and names a sample; remove the # or the row"
        );
        let is_blank = |cell: &str| ["", "-", "na", "n/a"].contains(&&*cell.to_lowercase());
        let optional = |at: &usize| cells.get(*at).filter(|cell| !is_blank(cell));
        let sample_id: SampleId = cells.get(self.sample).map_or("", String::as_str).parse()?;
        let task =
            self.task.as_ref().and_then(optional).map(|task| task.replace(' ', "_").parse()).transpose()?;
        let named = self.paths.iter().filter_map(optional).flat_map(|cell| cell.split([';', '|', '\n']));
        let beside_sheet = |path: &str| std::path::absolute(sheet.parent().unwrap_or(sheet).join(path));
        let paths = named.map(str::trim).filter(|path| !path.is_empty()).map(beside_sheet);
        Ok(Request { sample_id, task, paths: paths.collect::<Result<Vec<PathBuf>, _>>()? })
    }
}
