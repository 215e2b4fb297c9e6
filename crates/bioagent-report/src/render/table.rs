//! HTML tables that fit a sheet of paper and a phone, with no word broken.

use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use super::markup::each;
use super::svg;
use crate::document::{Cell, Column, Holds, Table};
use crate::text::printable;

/// About as many characters as fit across a printed table, with the room between its columns.
const PAGE_CHARS: usize = 96;
const GUTTER_CHARS: usize = 2;
const BAR_CHARS: usize = 8;
/// No more than this many columns, or characters, fit across a phone.
const PHONE_COLUMNS: usize = 4;
const PHONE_CHARS: usize = 40;

pub fn table(table: &Table) -> Markup {
    let (chars, has_many_columns) = (least_chars(table), table.columns.len() > PHONE_COLUMNS);
    // The first column holds the names. Where they leave no room, each has a line of its own.
    let names_above = usize::from(has_many_columns && chars > PAGE_CHARS);
    let columns = || table.columns.iter().skip(names_above);
    let is_wide = has_many_columns || chars > PHONE_CHARS;
    let row = |cells: &[Cell]| {
        html! {
            @for name in cells.iter().take(names_above) {
                tr.name { td colspan=(columns().count()) { (name.text) } }
            }
            tr {
                @for (at, (cell, column)) in cells.iter().zip(&table.columns).enumerate().skip(names_above) {
                    // A phone shows a row as a card, in which each value needs its title.
                    @let title = (at > 0 && column.holds != Holds::Results).then(|| printable(&column.title));
                    td class=[class(column)] data-title=[title] { (cell.text) (each(cell.bar.map(svg::bar))) }
                }
            } "\n"
        }
    };
    html! {
        div.table.wide[is_wide] tabindex="0" {
            table {
                thead { tr { @for column in columns() { th scope="col" class=[class(column)] { (printable(&column.title)) } } } }
                tbody { "\n" @for cells in &table.rows { (row(cells)) } }
            }
        }
    }
}

fn class(column: &Column) -> Option<&'static str> {
    match column.holds {
        Holds::Words => None,
        Holds::Numbers => Some("number"),
        Holds::Results => Some("result"),
    }
}

/// The table's width if every line is broken wherever it may be.
fn least_chars(table: &Table) -> usize {
    let longest_word = |text: &str| text.split(' ').map(UnicodeWidthStr::width).max().unwrap_or(0);
    let of_column = |(at, column): (usize, &Column)| {
        let of_cell = |cell: &Cell| {
            let text: String = cell.text.spans().iter().map(|span| span.text.as_str()).collect();
            let chars = if column.is_numeric() { text.width() } else { longest_word(&text) };
            chars + cell.bar.map_or(0, |_| BAR_CHARS)
        };
        let cells = table.rows.iter().filter_map(|cells| cells.get(at));
        cells.map(of_cell).fold(longest_word(&column.title), usize::max) + GUTTER_CHARS
    };
    table.columns.iter().enumerate().map(of_column).sum()
}
