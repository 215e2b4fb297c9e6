//! HTML tables that fit a sheet of paper and a phone, with no word broken.

use unicode_width::UnicodeWidthStr;

use super::markup::{each, escape, inline};
use super::svg;
use crate::document::{Cell, Column, Holds, Table};

/// About as many characters as fit across a printed table, with the room between its columns.
const PAGE_CHARS: usize = 96;
const GUTTER_CHARS: usize = 2;
const BAR_CHARS: usize = 8;
/// No more than this many columns, or characters, fit across a phone.
const PHONE_COLUMNS: usize = 4;
const PHONE_CHARS: usize = 40;

pub fn table(table: &Table) -> String {
    let (chars, has_many_columns) = (least_chars(table), table.columns.len() > PHONE_COLUMNS);
    // The first column holds the names. Where they leave no room, each has a line of its own.
    let names_above = usize::from(has_many_columns && chars > PAGE_CHARS);
    let columns = || table.columns.iter().skip(names_above);
    let titles = each(columns(), |column| {
        format!("<th scope=\"col\"{}>{}</th>", class(column), escape(&column.title))
    });
    let row = |cells: &Vec<Cell>| {
        let name = each(cells.iter().take(names_above), |name| {
            format!(
                "<tr class=\"name\"><td colspan=\"{}\">{}</td></tr>",
                columns().count(),
                inline(&name.text)
            )
        });
        let cells =
            each(cells.iter().zip(&table.columns).enumerate().skip(names_above), |(at, (cell, column))| {
                // A phone shows a row as a card, in which each value needs its title.
                let needs_title = at > 0 && column.holds != Holds::Results;
                let title = each(needs_title.then_some(&column.title), |title| {
                    format!(" data-title=\"{}\"", escape(title))
                });
                format!("<td{}{title}>{}{}</td>", class(column), inline(&cell.text), each(cell.bar, svg::bar))
            });
        format!("{name}<tr>{cells}</tr>\n")
    };
    let is_wide = has_many_columns || chars > PHONE_CHARS;
    format!(
        "<div class=\"table{}\" tabindex=\"0\"><table><thead><tr>{titles}</tr></thead><tbody>\n{}</tbody></table></div>",
        if is_wide { " wide" } else { "" },
        each(&table.rows, row)
    )
}

fn class(column: &Column) -> &'static str {
    match column.holds {
        Holds::Words => "",
        Holds::Numbers => " class=\"number\"",
        Holds::Results => " class=\"result\"",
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
