//! Delimited text, as a program writes it or a spreadsheet saves it: where its header is, and its rows.

use csv::{ReaderBuilder, StringRecord, Trim};

/// Of two that split a header into as many cells, the later is taken.
const DELIMITERS: [u8; 4] = *b"|;\t,";
/// How far down the header may stand, below titles and empty rows.
pub const HEADER_WITHIN: usize = 50;

/// A column's name without its letter case and punctuation: `TRUTH.TP` may be retyped as `Truth TP`.
pub fn key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A line that names a wanted column.
pub struct Header {
    /// The number of lines above it.
    pub above: usize,
    pub delimiter: u8,
    /// It has no other column, and so may be a title.
    pub is_lone: bool,
}

/// Each of the first lines in which some delimiter sets off a cell whose [`key`] is among `keys`.
pub fn headers<'a>(lines: impl Iterator<Item = &'a str>, keys: &[&str]) -> impl Iterator<Item = Header> {
    lines.take(HEADER_WITHIN).enumerate().filter_map(|(above, line)| {
        let cells = |delimiter: &u8| line.split(char::from(*delimiter));
        let names_one = |delimiter: &u8| cells(delimiter).any(|cell| keys.contains(&&*key(cell)));
        let delimiter = DELIMITERS.into_iter().filter(names_one).max_by_key(|mark| cells(mark).count())?;
        Some(Header { above, delimiter, is_lone: cells(&delimiter).count() == 1 })
    })
}

/// The rows of `text` with their cells trimmed, each with the number of its first line, counted from 1.
pub fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<(usize, StringRecord)>> {
    let mut reader = ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    reader.from_reader(text.as_bytes()).into_records().map(move |record| {
        let cells = record?;
        let (line, byte) = cells.position().map_or((1, 0), |start| (start.line(), start.byte()));
        // The reader places a record at the first of the blank lines before it.
        let blank = text.bytes().skip(byte as usize).take_while(|byte| *byte == b'\n').count();
        Ok((line as usize + blank, cells))
    })
}
