//! The table that hap.py prints, alone or within a log. It is `summary.csv`, aligned with spaces.

use super::{Content, Flaw, happy};
use crate::evidence::Format;

/// A line's cells from the first that is one of `starts`. A log may put a time before them.
fn cells_from<'a>(line: &'a str, starts: &[&str]) -> Vec<&'a str> {
    let is_start = |cell: &str| starts.iter().any(|start| cell.eq_ignore_ascii_case(start));
    line.split(' ').filter(|cell| !cell.is_empty()).skip_while(|cell| !is_start(cell)).collect()
}

fn is_header(line: &str) -> bool {
    cells_from(line, &["TRUTH.TOTAL"]).get(1).is_some_and(|next| next.eq_ignore_ascii_case("TRUTH.TP"))
}

pub(super) fn count_tables(text: &str) -> usize {
    text.lines().filter(|line| is_header(line)).count()
}

pub(super) fn read(text: &str) -> Result<(Format, Content), Flaw> {
    let mut headers = text.lines().enumerate().filter(|(_, line)| is_header(line));
    let (above, header) = headers.next().ok_or_else(|| Flaw::new("it has no table of hap.py's"))?;
    if let Some((above, _)) = headers.next() {
        return Err(Flaw::at_line(above + 1, "a second table; keep one run in each file"));
    }

    let mut table = cells_from(header, &["Type", "TRUTH.TOTAL"]).join("\t");
    for line in text.split('\n').skip(above + 1) {
        let cells = cells_from(line, &["SNP", "INDEL"]);
        // Any other line becomes an empty one, so that the rows keep their line numbers.
        let is_row = cells.get(1).is_some_and(|cell| {
            cell.parse::<f64>().is_ok() || ["ALL", "PASS"].iter().any(|name| cell.eq_ignore_ascii_case(name))
        });
        table.push('\n');
        if is_row {
            table += &cells.join("\t");
        }
    }
    // The last line may be the start of a row.
    let table = if text.ends_with('\n') { &table } else { table.trim_end() };
    let in_file = |flaw: Flaw| Flaw { line: flaw.line.map(|line| line + above), ..flaw };
    let (_, content) = happy::read(table).map_err(in_file)?;
    Ok((Format::HappyPrinted, content))
}
