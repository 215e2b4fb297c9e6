//! Where in a sheet its table of samples stands.

use std::ops::Range;

use anyhow::ensure;
use bioagent_qc::delimited::{headers, key};

const DATA_SECTIONS: [&str; 2] = ["bclconvertdata", "data"];
/// In order of preference.
pub(super) const SAMPLE_COLUMNS: [&str; 6] =
    ["sampleid", "sampleids", "sample", "samples", "samplename", "id"];

#[derive(Debug, Clone, Default)]
pub(super) struct Cell {
    pub text: String,
    /// Why the text may not be what was typed.
    pub altered: Option<&'static str>,
}

pub(super) struct Row {
    /// Counted from 1.
    pub line: usize,
    pub cells: Vec<Cell>,
}

impl Row {
    /// Without the empty cells at its end; `None` if that leaves nothing.
    pub fn new(line: usize, mut cells: Vec<Cell>) -> Option<Self> {
        while cells.pop_if(|cell| cell.text.is_empty()).is_some() {}
        (!cells.is_empty()).then_some(Self { line, cells })
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.text.as_str())
    }
}

pub(super) struct Table {
    pub header: Option<Row>,
    pub rows: Vec<Row>,
    pub is_illuminas: bool,
}

pub(super) struct Layout {
    /// From the header, if there is one, to the table's end.
    pub lines: Range<usize>,
    /// The header's; `None` if there is no header.
    pub delimiter: Option<u8>,
    is_illuminas: bool,
}

impl Layout {
    pub fn of(lines: &[&str]) -> anyhow::Result<Self> {
        let section = data_section(lines)?;
        let within = section.clone().unwrap_or(0..lines.len());
        let found = headers(lines.get(within.clone()).unwrap_or_default().iter().copied(), &SAMPLE_COLUMNS);
        // A lone "Samples" above a fuller header is a title, also with empty cells after it.
        let is_title = |at: usize| lines.get(at).is_some_and(|line| SAMPLE_COLUMNS.contains(&&*key(line)));
        let header = found.min_by_key(|header| is_title(within.start + header.above));
        Ok(Self {
            lines: within.start + header.as_ref().map_or(0, |header| header.above)..within.end,
            delimiter: header.map(|header| header.delimiter),
            is_illuminas: section.is_some(),
        })
    }

    /// `rows` are those of its lines.
    pub fn table(&self, rows: Vec<Row>) -> Table {
        let mut rows = rows.into_iter();
        let header = self.delimiter.and_then(|_| rows.next());
        Table { header, rows: rows.collect(), is_illuminas: self.is_illuminas }
    }
}

/// The lines of an Illumina sheet's table of samples; `None` for another kind of sheet.
fn data_section(lines: &[&str]) -> anyhow::Result<Option<Range<usize>>> {
    let name = |line: &&str| {
        let bare = line.trim_matches(|c: char| c.is_whitespace() || "\",;|".contains(c));
        Some(key(bare.strip_prefix('[')?.strip_suffix(']')?))
    };
    let find = |wanted: &str| lines.iter().position(|line| name(line).as_deref() == Some(wanted));
    let Some(title) = DATA_SECTIONS.into_iter().find_map(find) else {
        ensure!(find("header").is_none(), "it has no [Data] or [BCLConvert_Data] section");
        return Ok(None);
    };
    let length = lines.iter().skip(title + 1).take_while(|line| name(line).is_none()).count();
    Ok(Some(title + 1..title + 1 + length))
}
