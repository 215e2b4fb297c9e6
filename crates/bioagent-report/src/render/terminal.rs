//! Wrapped text with ANSI colours. Colour only repeats what the words say.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::document::{Block, Column, Document, Table};
use crate::text::{Span, Style, Text, printable};
use crate::tone::Tone;

const WIDTHS: (usize, usize) = (40, 120);
const GUTTER: &str = "  ";
/// A longer word in a table may be broken.
const LONGEST_WORD: usize = 32;

struct Screen {
    has_colour: bool,
}

/// A finished line, and its width without escape codes.
type Line = (String, usize);

pub fn terminal(document: &Document, width: usize, has_colour: bool) -> String {
    let (screen, width) = (Screen { has_colour }, width.clamp(WIDTHS.0, WIDTHS.1));
    let notice = document.notice.iter().map(|notice| Text::toned(Tone::Doubtful, notice));
    let notice: Vec<String> = notice.flat_map(|text| screen.hang("! ", "! ", &text, width)).collect();
    let title = screen.hang("", "", &Text::strong(&document.title), width);
    let mut banner = vec![
        screen.paint(&format!("1;7;{}", colour(document.tone())), &format!(" {} ", document.verdict_label())),
    ];
    banner.extend(screen.hang("", "", &document.headline.as_str().into(), width));
    banner.extend(document.caveats.iter().flat_map(|caveat| screen.hang("! ", "  ", &caveat.text(), width)));
    let mut parts =
        if document.is_notice_first() { vec![notice, title, banner] } else { vec![title, banner, notice] };
    parts.extend(document.lead.iter().map(|block| screen.block(block, width)));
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
            Block::Table(table) => self.table(&by_column(table), width),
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

    /// A table that is too wide is split in two, each half under the first column again.
    fn table(&self, table: &[Stack], width: usize) -> Vec<String> {
        let widths = fit(table, width);
        if let ([names, rest @ ..], true) = (table, span(&widths) > width && table.len() > 2) {
            let half = |part: &[Stack]| self.table(&[std::slice::from_ref(names), part].concat(), width);
            let (left, right) = rest.split_at(rest.len() / 2);
            return [half(left), vec![String::new()], half(right)].concat();
        }
        let titles = table.iter().map(|stack| Text::strong(&stack.column.title)).collect::<Vec<_>>();
        let mut lines = self.row(table, &widths, titles.iter());
        let rules: Vec<String> = widths.iter().map(|&width| "─".repeat(width)).collect();
        lines.push(self.paint("2", &rules.join(GUTTER)));
        for at in 0..table.first().map_or(0, |stack| stack.cells.len()) {
            lines.extend(self.row(
                table,
                &widths,
                table.iter().filter_map(|stack| stack.cells.get(at).copied()),
            ));
        }
        lines
    }

    fn row<'a>(
        &self,
        table: &[Stack],
        widths: &[usize],
        cells: impl Iterator<Item = &'a Text>,
    ) -> Vec<String> {
        let wrapped: Vec<Vec<Line>> =
            cells.zip(widths).map(|(text, &width)| self.wrap(text, width)).collect();
        let line = |at: usize| {
            let padded = wrapped.iter().zip(widths).zip(table).map(|((lines, width), stack)| {
                let (text, used) = lines.get(at).map_or(("", 0), |(text, used)| (text.as_str(), *used));
                let pad = " ".repeat(width.saturating_sub(used));
                if stack.column.is_numeric() { pad + text } else { format!("{text}{pad}") }
            });
            padded.collect::<Vec<_>>().join(GUTTER).trim_end().to_owned()
        };
        (0..wrapped.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
    }
}

/// One column of a table, with its cells.
#[derive(Clone)]
struct Stack<'a> {
    column: &'a Column,
    cells: Vec<&'a Text>,
}

fn by_column(table: &Table) -> Vec<Stack<'_>> {
    let cells = |at: usize| table.rows.iter().filter_map(|cells| Some(&cells.get(at)?.text)).collect();
    table.columns.iter().enumerate().map(|(at, column)| Stack { column, cells: cells(at) }).collect()
}

fn styled_chars(text: &Text) -> Vec<(char, &'static str)> {
    let of_span = |span: &Span| {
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

fn span(widths: &[usize]) -> usize {
    widths.iter().sum::<usize>() + GUTTER.len() * widths.len().saturating_sub(1)
}

/// Each column's width, as near to fitting as it can be. Titles and words wrap; a number never does.
fn fit(table: &[Stack], width: usize) -> Vec<usize> {
    let whole = |text: &Text| columns(&styled_chars(text));
    let word = |text: &Text| {
        let longest = styled_chars(text).split(|&(c, _)| c == ' ').map(columns).max();
        longest.unwrap_or(0).min(LONGEST_WORD).min(width / 2)
    };
    let range = |stack: &Stack| {
        let title = Text::from(stack.column.title.as_str());
        let least =
            stack.cells.iter().map(|text| if stack.column.is_numeric() { whole(text) } else { word(text) });
        (
            least.fold(word(&title), usize::max),
            stack.cells.iter().map(|text| whole(text)).fold(whole(&title), usize::max),
        )
    };
    let (least, mut widths): (Vec<usize>, Vec<usize>) = table.iter().map(range).unzip();
    for _ in width..span(&widths) {
        let loose = widths.iter_mut().zip(&least).zip(table).filter(|((width, least), _)| **width > **least);
        let loosest =
            loose.max_by_key(|((width, least), stack)| (stack.column.is_numeric(), **width - **least));
        let Some(((width, _), _)) = loosest else { break };
        *width -= 1;
    }
    widths
}
