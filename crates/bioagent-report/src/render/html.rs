//! HTML with no script and no `style` attribute. It is also well-formed XML.

use super::markup::{class, each, escape};
use super::svg;
use crate::document::{Block, Cell, Document, Section, Step, Table};
use crate::plot::Figure;
use crate::text::{Span, Style, Text, printable, pubmed_address};
use crate::tone::Tone;

/// For a report's HTML fragment. Every rule is scoped to the fragment, so a page's own styles are safe.
pub const STYLESHEET: &str = include_str!("report.css");
const PAGE_STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub fn page(document: &Document) -> String {
    let state = match (document.verdict, &document.notice) {
        (Some(_), Some(_)) => " (partial)",
        _ => "",
    };
    let title = escape(&document.title);
    // A loose printed sheet must still say what it belongs to.
    let footer =
        css_string(&format!("{}{state} · {} · {}", document.title, document.verdict_label(), document.stamp));
    let body = format!(
        "<header><h1>{title}</h1><p class=\"note\">{}</p></header>\n{}{}{}",
        escape(&document.stamp),
        banner(document),
        each(&document.sections, section),
        signature(document),
    );
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\"/>\n\
         <title>{title}{state}</title>\n\
         <style>\n{STYLESHEET}{PAGE_STYLE}@page {{ @bottom-left {{ content: \"{footer}\"; }} }}\n</style></head>\n\
         <body><main>{}</main></body></html>\n",
        article(document, &body)
    )
}

pub fn fragment(document: &Document) -> String {
    let is_refusal = document.verdict.is_none();
    let shown = document.sections.iter().filter(|part| is_refusal || part.has_results);
    article(document, &(banner(document) + &each(shown, section)))
}

fn article(document: &Document, body: &str) -> String {
    let state = match (document.verdict, &document.notice) {
        (None, _) => "refused",
        (_, Some(_)) => "partial",
        (_, None) => "complete",
    };
    format!("<article class=\"bioagent-report {state}\">\n{body}</article>\n")
}

fn banner(document: &Document) -> String {
    let notice = each(&document.notice, |notice| {
        format!("<div class=\"notice\"><p><strong>PARTIAL REPORT</strong> {}</p></div>\n", escape(notice))
    });
    let sign = match (document.verdict, document.tone()) {
        (None, _) => "⊘",
        (_, Tone::Good) => "✓",
        (_, Tone::Doubtful) => "?",
        (_, Tone::Bad) => "✗",
    };
    format!(
        "{notice}<div class=\"verdict {}\"><span class=\"sign\" aria-hidden=\"true\">{sign}</span>\
         <p><strong>{}</strong> {}</p></div>\n",
        class(document.tone()),
        document.verdict_label(),
        escape(&document.headline)
    )
}

/// A refusal has nothing to sign.
fn signature(document: &Document) -> String {
    if document.verdict.is_none() {
        return String::new();
    }
    let partial = if document.notice.is_some() { " This report is partial: see its notice." } else { "" };
    let lines = each(["Reviewed by", "Approved by"], |role| {
        format!("<div class=\"signer\"><span>{role}</span><span>Signature</span><span>Date</span></div>")
    });
    format!(
        "<section class=\"sign-off\"><h2>Sign-off</h2><p>{}. <strong>{}.</strong>{partial}</p>\
         <p class=\"choices\"><span>☐ Accepted</span> <span>☐ Accepted with a deviation</span> <span>☐ Rejected</span></p>\
         <div class=\"signer\"><span>Comments</span></div>{lines}</section>\n",
        escape(&document.title),
        document.verdict_label()
    )
}

fn section(section: &Section) -> String {
    format!("<section><h2>{}</h2>\n{}</section>\n", section.title, each(&section.blocks, block))
}

fn block(content: &Block) -> String {
    let html = match content {
        Block::Heading(title) => format!("<h3>{}</h3>", escape(title)),
        Block::Paragraph(text) => format!("<p>{}</p>", inline(text)),
        Block::Note(text) => format!("<p class=\"note\">{}</p>", inline(text)),
        Block::Bullets(items) => {
            format!("<ul>{}</ul>", each(items, |item| format!("<li>{}</li>", inline(item))))
        }
        Block::Steps(steps) => format!("<ol>{}</ol>", each(steps, step)),
        Block::Facts(facts) => {
            format!(
                "<dl>{}</dl>",
                each(facts, |(name, value)| format!("<dt>{name}</dt><dd>{}</dd>", inline(value)))
            )
        }
        Block::Table(content) => table(content),
        Block::Quote(words) => format!("<blockquote>“{}”</blockquote>", escape(words)),
        Block::Figure(content) => figure(content),
        Block::Folded { title, blocks } => {
            format!("<details><summary>{}</summary>{}</details>", escape(title), each(blocks, block))
        }
        Block::Model { label, blocks } => {
            format!(
                "<aside class=\"model\"><p class=\"label\">{}</p>{}</aside>",
                escape(label),
                each(blocks, block)
            )
        }
    };
    html + "\n"
}

fn step(step: &Step) -> String {
    let command = each(&step.command, |command| {
        format!("<pre><code>{}</code></pre>", command.lines().map(escape).collect::<Vec<_>>().join("\n"))
    });
    format!("<li>{}{command}</li>", inline(&step.text))
}

fn table(table: &Table) -> String {
    let align = |is_numeric| if is_numeric { " class=\"number\"" } else { "" };
    let titles = each(&table.columns, |column| {
        format!("<th scope=\"col\"{}>{}</th>", align(column.is_numeric), escape(&column.title))
    });
    let row = |cells: &Vec<Cell>| {
        let cells = each(cells.iter().zip(&table.columns), |(cell, column)| {
            format!("<td{}>{}{}</td>", align(column.is_numeric), inline(&cell.text), each(cell.bar, svg::bar))
        });
        format!("<tr>{cells}</tr>\n")
    };
    format!(
        "<div class=\"table\" tabindex=\"0\"><table><thead><tr>{titles}</tr></thead><tbody>\n{}</tbody></table></div>",
        each(&table.rows, row)
    )
}

fn figure(figure: &Figure) -> String {
    let plots = each(&figure.plots, |plot| {
        format!("<div><p class=\"label\">{}</p>{}</div>\n", escape(&plot.title), svg::plot(plot))
    });
    format!(
        "<figure><p class=\"title\">{}</p><div class=\"plots{}\">{plots}</div>\
         <figcaption>{} <span>Source: {}.</span></figcaption></figure>",
        escape(&figure.title),
        if figure.plots.len() < 3 { " few" } else { "" },
        escape(&figure.key),
        escape(&figure.source)
    )
}

fn inline(text: &Text) -> String {
    each(text.spans(), |Span { style, text }| {
        let text = escape(text);
        match style {
            Style::Plain => text,
            Style::Strong => format!("<strong>{text}</strong>"),
            Style::Code => format!("<code>{text}</code>"),
            Style::Toned(tone) => format!("<span class=\"{}\">{text}</span>", class(*tone)),
            Style::Pmid => {
                format!("<a href=\"{}\" rel=\"noreferrer\">PMID {text}</a>", pubmed_address(&text))
            }
        }
    })
}

fn css_string(text: &str) -> String {
    each(printable(text).chars(), |c| {
        if c.is_ascii_alphanumeric() { c.to_string() } else { format!("\\{:x} ", u32::from(c)) }
    })
}
