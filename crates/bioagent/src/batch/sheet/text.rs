//! A sheet saved as CSV, TSV or plain text.

use anyhow::{bail, ensure};
use bioagent_qc::delimited;

use super::layout::{Cell, Layout, Row, Table};

/// Added after the last line. A quote that is never closed swallows it, with the rows before it.
const END: &str = "\0";

pub(super) fn table(bytes: &[u8]) -> anyhow::Result<Table> {
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    ensure!(!text.contains(END), "it is neither text nor a workbook; save it as CSV or TSV");
    let lines: Vec<&str> = text.lines().collect();
    let layout = Layout::of(&lines)?;
    let own = lines.get(layout.lines.clone()).unwrap_or_default();
    Ok(layout.table(rows(own, layout.lines.start, layout.delimiter.unwrap_or(b','))?))
}

fn rows(lines: &[&str], above: usize, delimiter: u8) -> anyhow::Result<Vec<Row>> {
    let text = format!("{}\n{END}", lines.join("\n"));
    let mut rows = Vec::new();
    for row in delimited::rows(&text, delimiter) {
        let (line, record) = row.map(|(line, record)| (above + line, record))?;
        let cells: Vec<Cell> =
            record.iter().map(|text| Cell { text: text.to_owned(), altered: None }).collect();
        match cells.as_slice() {
            [only] if only.text == END => {}
            [.., last] if last.text.ends_with(END) => bail!("line {line} opens a quote that is never closed"),
            _ => rows.extend(Row::new(line, cells)),
        }
    }
    Ok(rows)
}
