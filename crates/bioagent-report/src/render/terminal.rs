//! Wrapped text with ANSI colours. Colour only repeats what the words say.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::document::{Block, Document, Style, Table, Text, Tone, printable};

const WIDTHS: (usize, usize) = (40, 120);
const GUTTER: &str = "  ";
/// A column of words is not squeezed below this; the table becomes a list instead.
const NARROWEST: usize = 12;

struct Screen {
    has_colour: bool,
}

/// A finished line, and its width without escape codes.
type Line = (String, usize);

pub fn terminal(document: &Document, width: usize, has_colour: bool) -> String {
    let (screen, width) = (Screen { has_colour }, width.clamp(WIDTHS.0, WIDTHS.1));
    let mut parts = Vec::new();
    if let Some(notice) = &document.notice {
        parts.push(screen.hang("! ", "! ", &Text::toned(Tone::Doubtful, notice), width));
    }
    parts.push(screen.hang("", "", &Text::strong(&document.title), width));
    let badge =
        screen.paint(&format!("1;7;{}", colour(document.tone())), &format!(" {} ", document.verdict_label()));
    parts.push([vec![badge], screen.hang("", "", &document.headline.as_str().into(), width)].concat());
    for section in &document.sections {
        let rule = "─".repeat(width.saturating_sub(section.title.width() + 1));
        parts.push(vec![format!("{} {}", screen.paint("1;36", section.title), screen.paint("2", &rule))]);
        parts.extend(section.blocks.iter().map(|block| screen.block(block, width)));
    }
    let parts = parts.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n"));
    parts.collect::<Vec<_>>().join("\n\n") + "\n"
}

fn colour(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "32",
        Tone::Doubtful => "33",
        Tone::Bad => "31",
    }
}

impl Screen {
    fn paint(&self, code: &str, text: &str) -> String {
        if self.has_colour && !code.is_empty() {
            format!("\x1b[{code}m{text}\x1b[0m")
        } else {
            text.to_owned()
        }
    }

    fn block(&self, block: &Block, width: usize) -> Vec<String> {
        match block {
            Block::Heading(title) => self.hang("", "", &Text::strong(title), width),
            Block::Paragraph(text) | Block::Note(text) => self.hang("", "", text, width),
            Block::Bullets(items) => {
                items.iter().flat_map(|item| self.hang("• ", "  ", item, width)).collect()
            }
            Block::Steps(steps) => (steps.iter().zip(1..))
                .flat_map(|(step, number): (_, usize)| {
                    let marker = format!("{number}. ");
                    let mut lines = self.hang(&marker, &" ".repeat(marker.len()), &step.text, width);
                    let command = step.command.iter().flat_map(|command| command.lines());
                    lines.extend(command.map(|line| format!("   $ {}", self.paint("36", &printable(line)))));
                    lines
                })
                .collect(),
            Block::Facts(facts) => (facts.iter())
                .flat_map(|(name, value)| {
                    self.hang("", "  ", &Text::strong(format!("{name}:")).and(" ").and(value.clone()), width)
                })
                .collect(),
            Block::Table(table) => self.table(table, width),
            Block::Quote(words) => self.hang("  ", "  ", &format!("“{words}”").into(), width),
            Block::Model { label, blocks } => {
                let label = self.hang("", "", &Text::strong(format!("{label}:")), width - 2);
                let body = blocks.iter().flat_map(|block| self.block(block, width - 2));
                label
                    .into_iter()
                    .chain(body)
                    .map(|line| format!("{} {line}", self.paint("35", "│")))
                    .collect()
            }
            Block::Figure(_) | Block::Folded { .. } => Vec::new(),
        }
    }

    fn hang(&self, first: &str, rest: &str, text: &Text, width: usize) -> Vec<String> {
        let margins = [first].into_iter().chain(std::iter::repeat(rest));
        let lines = self.wrap(text, width.saturating_sub(first.width().max(rest.width())));
        lines.into_iter().zip(margins).map(|((line, _), margin)| format!("{margin}{line}")).collect()
    }

    fn wrap(&self, text: &Text, width: usize) -> Vec<Line> {
        let chars = styled_chars(text);
        let mut lines: Vec<Vec<(char, &str)>> = Vec::new();
        let (mut line, mut used) = (Vec::new(), 0);
        for word in chars.split(|&(c, _)| c == ' ').filter(|word| !word.is_empty()) {
            if used > 0 && used + 1 + columns(word) > width {
                lines.push(std::mem::take(&mut line));
                used = 0;
            }
            if let Some(&(_, code)) = line.last() {
                line.push((' ', code));
                used += 1;
            }
            for &styled in word {
                if used > 0 && used + columns(&[styled]) > width {
                    lines.push(std::mem::take(&mut line));
                    used = 0;
                }
                line.push(styled);
                used += columns(&[styled]);
            }
        }
        lines.push(line);
        let finish = |line: &Vec<(char, &str)>| {
            let runs = line.chunk_by(|a, b| a.1 == b.1).filter_map(|run| {
                Some(self.paint(run.first()?.1, &run.iter().map(|&(c, _)| c).collect::<String>()))
            });
            (runs.collect(), columns(line))
        };
        lines.iter().map(finish).collect()
    }

    fn table(&self, table: &Table, width: usize) -> Vec<String> {
        let Some(widths) = fit(table, width) else { return self.records(table, width) };
        let row = |cells: Vec<&Text>| -> Vec<String> {
            let wrapped: Vec<Vec<Line>> =
                cells.iter().zip(&widths).map(|(text, &width)| self.wrap(text, width)).collect();
            let line = |at: usize| {
                let padded =
                    wrapped.iter().zip(&widths).zip(&table.columns).map(|((lines, width), column)| {
                        let (text, used) =
                            lines.get(at).map_or(("", 0), |(text, used)| (text.as_str(), *used));
                        let pad = " ".repeat(width.saturating_sub(used));
                        if column.is_numeric { pad + text } else { format!("{text}{pad}") }
                    });
                padded.collect::<Vec<_>>().join(GUTTER).trim_end().to_owned()
            };
            (0..wrapped.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
        };
        let titles: Vec<Text> = table.columns.iter().map(|column| Text::strong(&column.title)).collect();
        let mut lines = row(titles.iter().collect());
        lines.push(
            self.paint("2", &widths.iter().map(|&width| "─".repeat(width)).collect::<Vec<_>>().join(GUTTER)),
        );
        lines.extend(table.rows.iter().flat_map(|cells| row(cells.iter().map(|cell| &cell.text).collect())));
        lines
    }

    /// A table that cannot fit, as one item for each row.
    fn records(&self, table: &Table, width: usize) -> Vec<String> {
        let record = |cells: &Vec<crate::document::Cell>| {
            let named = table.columns.iter().zip(cells).zip([""].into_iter().chain(std::iter::repeat("; ")));
            let text = named.fold(Text::default(), |text, ((column, cell), joint)| {
                text.and(format!("{joint}{}: ", column.title)).and(cell.text.clone())
            });
            self.hang("• ", "  ", &text, width)
        };
        table.rows.iter().flat_map(record).collect()
    }
}

fn styled_chars(text: &Text) -> Vec<(char, &'static str)> {
    let of_span = |span: &crate::document::Span| {
        let (prefix, code) = match span.style {
            Style::Plain => ("", ""),
            Style::Strong => ("", "1"),
            Style::Code => ("", "36"),
            Style::Toned(tone) => ("", colour(tone)),
            Style::Pmid => ("PMID ", ""),
        };
        prefix.chars().chain(span.text.chars()).map(|c| (c, code)).collect::<Vec<_>>()
    };
    text.spans().iter().flat_map(of_span).collect()
}

fn columns(chars: &[(char, &str)]) -> usize {
    chars.iter().filter_map(|(c, _)| c.width()).sum()
}

/// Each column's width. Titles wrap first, then the widest column of words; a number never does.
fn fit(table: &Table, width: usize) -> Option<Vec<usize>> {
    let room = width.checked_sub(GUTTER.len() * table.columns.len().saturating_sub(1))?;
    let widths_with = |title_width: fn(&str) -> usize| -> Vec<usize> {
        let of_column = |(at, column): (usize, &crate::document::Column)| {
            let cells = table.rows.iter().filter_map(|cells| cells.get(at));
            cells.map(|cell| columns(&styled_chars(&cell.text))).fold(title_width(&column.title), usize::max)
        };
        table.columns.iter().enumerate().map(of_column).collect()
    };
    let mut widths = widths_with(|title| title.width());
    if widths.iter().sum::<usize>() > room {
        widths = widths_with(|title| title.split(' ').map(UnicodeWidthStr::width).max().unwrap_or(0));
    }
    for _ in room..widths.iter().sum() {
        let of_words = widths.iter_mut().zip(&table.columns).filter(|(_, column)| !column.is_numeric);
        *of_words.map(|(width, _)| width).max().filter(|width| **width > NARROWEST)? -= 1;
    }
    Some(widths)
}
