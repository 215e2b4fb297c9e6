//! A benchmarker's table, with its cells by column name.

use std::collections::BTreeMap;

use csv::StringRecord;

use super::Flaw;
use super::cell::Cell;
use crate::read::delimited::{Header, headers, key, rows};

fn find_header(text: &str, column: &str) -> Option<Header> {
    headers(text.lines(), &[&key(column)]).find(|header| !header.is_lone)
}

pub(super) fn has_column(text: &str, column: &str) -> bool {
    find_header(text, column).is_some()
}

pub(super) struct Table {
    /// Positions by [`key`].
    columns: BTreeMap<String, usize>,
    header: Line,
    lines: Vec<Line>,
    ends_in_newline: bool,
}

struct Line {
    number: usize,
    cells: StringRecord,
}

impl Table {
    /// Reads from the header that has one of `markers`. Empty rows and `#` comments are dropped.
    pub fn parse(text: &str, markers: &[&str]) -> Result<Self, Flaw> {
        let no_header = || Flaw::new(format!("no header has the column {}", markers.join(" or ")));
        let Header { above, delimiter, .. } =
            markers.iter().find_map(|name| find_header(text, name)).ok_or_else(no_header)?;
        let body = text.splitn(above + 1, '\n').last().ok_or_else(no_header)?;
        let mut lines = Vec::new();
        for row in rows(body, delimiter) {
            let (line, cells) = row.map_err(|error| Flaw::new(error.to_string()))?;
            let is_comment = !lines.is_empty() && cells.get(0).is_some_and(|first| first.starts_with('#'));
            if !is_comment && cells.iter().any(|cell| !cell.is_empty()) {
                lines.push(Line { number: above + line, cells });
            }
        }
        let mut lines = lines.into_iter();
        let header = lines.next().ok_or_else(no_header)?;
        let mut columns = BTreeMap::new();
        for (position, name) in header.cells.iter().enumerate().filter(|(_, name)| !key(name).is_empty()) {
            if columns.insert(key(name), position).is_some() {
                let flaw = Flaw::at_line(header.number, format!("the header has {name} twice"));
                return Err(Flaw { column: Some(position + 1), ..flaw });
            }
        }
        if lines.len() == 0 {
            return Err(Flaw::at_line(header.number, "the file is cut off: it has a header and no rows"));
        }
        Ok(Self { columns, header, lines: lines.collect(), ends_in_newline: text.ends_with('\n') })
    }

    pub fn has(&self, column: &str) -> bool {
        self.columns.contains_key(&key(column))
    }

    pub fn ends_in_newline(&self) -> bool {
        self.ends_in_newline
    }

    pub fn records(&self) -> impl DoubleEndedIterator<Item = Record<'_>> {
        self.lines.iter().map(|line| Record { table: self, line })
    }

    fn last_line(&self) -> usize {
        self.lines.last().unwrap_or(&self.header).number
    }

    /// The flaw of a file whose rows stop before `expected`.
    pub fn cut_off_before(&self, expected: &str) -> Flaw {
        Flaw::at_line(self.last_line(), format!("the file is cut off: it ends here, without {expected}"))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    table: &'a Table,
    line: &'a Line,
}

impl<'a> Record<'a> {
    /// The record, if it has a cell under each column name and no value beyond them.
    pub fn whole(self) -> Result<Self, Flaw> {
        let (table, found) = (self.table, self.line.cells.len());
        let named = table.columns.values().max().map_or(0, |last| last + 1);
        // hap.py 0.2's labels have no column name, and may have been moved to the end.
        let expected = named.max(table.header.cells.len().min(found));
        let is_last = self.line.number == table.last_line();
        let has_surplus = self.line.cells.iter().skip(expected).any(|cell| !cell.is_empty());
        // Editors trim a row's empty cells from its end, and these columns are often empty.
        let may_be_empty = |name: &str| name.ends_with("gt") || name.ends_with("ratio");
        let is_as_long_as_another = || table.lines.iter().rev().skip(1).any(|line| line.cells.len() == found);
        let is_trimmed = (table.ends_in_newline || !is_last || is_as_long_as_another())
            && table.columns.iter().all(|(name, &position)| position < found || may_be_empty(name));
        if (found >= expected || is_trimmed) && !has_surplus {
            return Ok(self);
        }
        let is_cut = found < expected && is_last;
        let lead = if is_cut { "the file is cut off: " } else { "" };
        let flaw = self.flaw(format!("{lead}the row has {found} cells where the header has {expected}"));
        Err(Flaw { column: Some(found.min(expected + 1)), ..flaw })
    }

    pub fn flaw(self, cause: impl Into<String>) -> Flaw {
        Flaw::at_line(self.line.number, cause)
    }

    /// Whether any cell's text, in lower case, is wanted. A row's label may have no column name.
    pub fn has_label(self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.line.cells.iter().any(|cell| is_wanted(&cell.to_lowercase()))
    }

    pub fn optional(self, name: &'a str) -> Option<Cell<'a>> {
        let position = *self.table.columns.get(&key(name))?;
        Some(Cell {
            text: self.line.cells.get(position)?,
            name,
            line: self.line.number,
            column: position + 1,
        })
    }

    pub fn cell(self, name: &'a str) -> Result<Cell<'a>, Flaw> {
        let lacking = || Flaw::at_line(self.table.header.number, format!("the header has no {name} column"));
        self.optional(name).ok_or_else(lacking)
    }
}
