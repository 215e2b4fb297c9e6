//! A sheet saved as xlsx, xls or ods.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Cursor, Read};

use anyhow::{Context, bail, ensure};
use calamine::{Data, Reader, SheetType, SheetVisible, Sheets, Xlsx, open_workbook_auto_from_rs};
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::layout::{Cell, Layout, Row, Table};

const ZIP: &[u8] = b"PK\x03\x04";
const COMPOUND_FILE: &[u8] = b"\xD0\xCF\x11\xE0";
const MAX_UNPACKED_BYTES: u64 = 32 << 20;
/// In a worksheet, up to its last row and column that hold something.
const MAX_CELLS: u64 = 2_000_000;
/// A spreadsheet keeps 15 digits of a number.
const FIRST_ROUNDED: f64 = 1e15;

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

pub(super) fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE)
}

/// The table of the one worksheet that lists samples.
pub(super) fn table(bytes: &[u8]) -> anyhow::Result<Table> {
    const UNREADABLE: &str = "it is damaged, locked by a password, or no workbook; save it as CSV";
    if bytes.starts_with(ZIP) {
        check_size(ZipArchive::new(Cursor::new(bytes)).context(UNREADABLE)?)?;
    }
    let mut workbook = open_workbook_auto_from_rs(Cursor::new(bytes)).ok().context(UNREADABLE)?;
    let shown = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    let mut tables = Vec::new();
    for name in shown.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let table = rows(&mut workbook, &name).and_then(table_in);
        let table = table.with_context(|| format!("the worksheet {name:?}"))?;
        tables.extend((!table.rows.is_empty()).then_some((name, table)));
    }
    if tables.iter().any(|(_, table)| table.header.is_some()) {
        tables.retain(|(_, table)| table.header.is_some());
    }
    if tables.len() > 1 {
        let names: Vec<String> = tables.iter().map(|(name, _)| format!("{name:?}")).collect();
        bail!(
            "the worksheets {} could each be the list of samples; save the right one as CSV, or hide the others",
            names.join(", ")
        );
    }
    tables.pop().map(|(_, table)| table).context("it lists no sample")
}

fn table_in(mut rows: Vec<Row>) -> anyhow::Result<Table> {
    let lines: Vec<String> = rows.iter().map(|row| row.texts().collect::<Vec<_>>().join("\t")).collect();
    let layout = Layout::of(&lines.iter().map(String::as_str).collect::<Vec<_>>())?;
    rows.truncate(layout.lines.end);
    Ok(layout.table(rows.into_iter().skip(layout.lines.start).collect()))
}

fn rows(workbook: &mut Workbook<'_>, name: &str) -> anyhow::Result<Vec<Row>> {
    let mut grid = Grid::default();
    if let Sheets::Xlsx(workbook) = workbook {
        read_xlsx(workbook, name, &mut grid)?;
    } else {
        let range = workbook.worksheet_range(name)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, data) in range.used_cells() {
            grid.put((top + u32::try_from(row)?, left + u32::try_from(column)?), cell(data, ""))?;
        }
    }
    Ok(grid.rows())
}

/// Cell by cell, which also gives each number's format.
fn read_xlsx(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str, grid: &mut Grid) -> anyhow::Result<()> {
    const UNCOMPUTED: &str = "it is a formula whose value was not saved; open the workbook and save it again";
    let (mut reader, mut without_value) = (workbook.worksheet_cells_reader(name)?, HashSet::new());
    while let Some((found, style)) = reader.next_cell_with_style_id()? {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let data = Data::from(found.get_value().clone());
        without_value.extend((data == Data::Empty).then(|| found.get_position()));
        grid.put(found.get_position(), cell(&data, format.map_or("", |format| &format.format_code)))?;
    }
    drop(reader);
    let mut reader = workbook.worksheet_cells_reader(name)?;
    while let Some(formula) = reader.next_formula()? {
        if !formula.get_value().is_empty() && without_value.contains(&formula.get_position()) {
            let text = format!("={}", formula.get_value());
            grid.put(formula.get_position(), Cell { text, altered: Some(UNCOMPUTED) })?;
        }
    }
    Ok(())
}

/// The cell as it is shown, under its number format where that is known.
fn cell(data: &Data, format: &str) -> Cell {
    const DATE: &str =
        "the spreadsheet has turned it into a date; format the column as text and type it again";
    const ROUNDED: &str =
        "the spreadsheet has turned it into a rounded number; format the column as text and type it again";
    let number = |value: f64| {
        let is_padded = format.bytes().all(|byte| byte == b'0') && value.fract() == 0.0;
        let is_plain =
            is_padded || format == "@" || format.eq_ignore_ascii_case("general") || format.is_empty();
        let width = if is_padded { format.len() } else { 0 };
        let altered = if value.abs() >= FIRST_ROUNDED {
            Some(ROUNDED)
        } else {
            (!is_plain).then_some(
                "it is a number that is shown in another form; format the column as text and type it again",
            )
        };
        Cell { text: format!("{value:0width$}"), altered }
    };
    match data {
        Data::Float(value) => number(*value),
        Data::Int(value) => number(*value as f64),
        Data::DateTime(date) => {
            let (year, month, day, ..) = date.to_ymd_hms_milli();
            Cell { text: format!("{year}-{month:02}-{day:02}"), altered: Some(DATE) }
        }
        Data::DateTimeIso(text) | Data::DurationIso(text) => Cell { text: text.clone(), altered: Some(DATE) },
        Data::Bool(value) => Cell { text: value.to_string().to_uppercase(), altered: None },
        Data::String(_) | Data::Error(_) | Data::Empty => {
            Cell { text: data.to_string().trim().to_owned(), altered: None }
        }
    }
}

#[derive(Default)]
struct Grid {
    cells: BTreeMap<u32, BTreeMap<u32, Cell>>,
    extent: Extent,
    bytes: u64,
}

impl Grid {
    fn put(&mut self, (row, column): (u32, u32), cell: Cell) -> anyhow::Result<()> {
        if !cell.text.is_empty() {
            self.extent.reach(u64::from(row) + 1, u64::from(column) + 1)?;
            // One stored text can stand in any number of cells.
            self.bytes += cell.text.len() as u64;
            check_unpacked(self.bytes)?;
            self.cells.entry(row).or_default().insert(column, cell);
        }
        Ok(())
    }

    /// Without the empty columns on the left.
    fn rows(self) -> Vec<Row> {
        let left = self.cells.values().filter_map(|row| row.keys().next()).min().copied().unwrap_or(0);
        let row = |(at, mut cells): (u32, BTreeMap<u32, Cell>)| {
            let last = *cells.keys().next_back()?;
            Row::new(
                at as usize + 1,
                (left..=last).map(|column| cells.remove(&column).unwrap_or_default()).collect(),
            )
        };
        self.cells.into_iter().filter_map(row).collect()
    }
}

#[derive(Default)]
struct Extent {
    rows: u64,
    columns: u64,
}

impl Extent {
    fn reach(&mut self, rows: u64, columns: u64) -> anyhow::Result<()> {
        (self.rows, self.columns) = (self.rows.max(rows), self.columns.max(columns));
        ensure!(self.rows.saturating_mul(self.columns) <= MAX_CELLS, "it spans more than {MAX_CELLS} cells");
        Ok(())
    }
}

fn check_unpacked(bytes: u64) -> anyhow::Result<()> {
    ensure!(bytes <= MAX_UNPACKED_BYTES, "it unpacks to more than {} MiB", MAX_UNPACKED_BYTES >> 20);
    Ok(())
}

/// The stated sizes are enough: the archive's reader stops at a part that outgrows its own.
fn check_size(mut archive: ZipArchive<Cursor<&[u8]>>) -> anyhow::Result<()> {
    let mut total = 0_u64;
    for at in 0..archive.len() {
        total = total.saturating_add(archive.by_index_raw(at)?.size());
    }
    check_unpacked(total)?;
    archive.by_name("content.xml").map_or(Ok(()), check_repeats)
}

/// An ods file can repeat a cell over a whole worksheet in a few bytes, and its reader makes every copy.
fn check_repeats(content: impl Read) -> anyhow::Result<()> {
    let repeats = |element: &BytesStart<'_>, name: &str| -> anyhow::Result<u64> {
        Ok(element.try_get_attribute(name)?.map(|count| count.value.parse()).transpose()?.unwrap_or(1))
    };
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(io::BufReader::new(content)), Vec::new());
    let (mut extent, mut rows, mut columns) = (Extent::default(), 0_u64, 0_u64);
    loop {
        buffer.clear();
        let element = match reader.read_event_into(&mut buffer)? {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return Ok(()),
            _ => continue,
        };
        match element.name().as_ref() {
            "table:table" => (extent, rows) = (Extent::default(), 0),
            "table:table-row" => {
                (rows, columns) = (rows.saturating_add(repeats(&element, "table:number-rows-repeated")?), 0);
            }
            "table:table-cell" | "table:covered-table-cell" => {
                columns = columns.saturating_add(repeats(&element, "table:number-columns-repeated")?);
                if element.try_get_attribute("office:value-type")?.is_some() {
                    extent.reach(rows, columns)?;
                }
            }
            _ => {}
        }
    }
}
