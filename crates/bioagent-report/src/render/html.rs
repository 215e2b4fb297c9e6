//! HTML with no script and no `style` attribute. It is also well-formed XML.

use super::markup::{class, each, escape, inline};
use super::svg;
use super::table::table;
use crate::document::{Block, Document, Role, Section, Step};
use crate::plot::Figure;
use crate::text::printable;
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
    let (appendices, signed): (Vec<_>, Vec<_>) =
        document.sections.iter().partition(|part| part.role == Role::Appendix);
    let body = format!(
        "<header><h1>{title}</h1><p class=\"note\">{}</p></header>\n{}{}{}{}",
        escape(&document.stamp),
        banner(document),
        each(signed, section),
        signature(document),
        each(appendices, section),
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
    let shown = document.sections.iter().filter(|part| is_refusal || part.role == Role::Results);
    article(document, &(banner(document) + &each(shown, section)))
}

pub fn whole_fragment(document: &Document) -> String {
    article(document, &(banner(document) + &each(&document.sections, section)))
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
    let (sign, look) = match (document.verdict, document.tone()) {
        (None, _) => ("⊘", ""),
        _ if document.is_qualified_pass() => ("!", " qualified"),
        (_, Tone::Good) => ("✓", ""),
        (_, Tone::Doubtful) => ("?", ""),
        (_, Tone::Bad) => ("✗", ""),
    };
    let verdict = format!(
        "<div class=\"verdict {}{look}\"><span class=\"sign\" aria-hidden=\"true\">{sign}</span>\
         <div><p><strong>{}</strong> {}</p>{}</div></div>\n",
        class(document.tone()),
        document.verdict_label(),
        escape(&document.headline),
        bullets(document.caveats.iter().map(|caveat| inline(&caveat.text()))),
    );
    let both = if document.is_notice_first() { notice + &verdict } else { verdict + &notice };
    both + &each(&document.lead, block)
}

/// A refusal has nothing to sign.
fn signature(document: &Document) -> String {
    if document.verdict.is_none() {
        return String::new();
    }
    let partial = document.notice.as_ref().map(|_| "This report is partial: see its notice.".to_owned());
    let caveats = document.caveats.iter().map(|caveat| escape(&caveat.title) + ".");
    let lines = each(["Reviewed by", "Approved by"], |role| {
        format!("<div class=\"signer\"><span>{role}</span><span>Signature</span><span>Date</span></div>")
    });
    format!(
        "<section class=\"sign-off\"><h2>Sign-off</h2><p>{}. <strong>{}.</strong> {}</p>{}\
         <p class=\"choices\"><span>☐ Accepted</span> <span>☐ Accepted with a deviation</span> <span>☐ Rejected</span></p>\
         <div class=\"signer\"><span>Comments</span></div>{lines}</section>\n",
        escape(&document.title),
        document.verdict_label(),
        escape(&document.headline),
        bullets(caveats.chain(partial)),
    )
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    let items = each(items, |item| format!("<li>{item}</li>"));
    if items.is_empty() { items } else { format!("<ul>{items}</ul>") }
}

fn section(section: &Section) -> String {
    format!("<section><h2>{}</h2>\n{}</section>\n", section.title, each(&section.blocks, block))
}

fn block(content: &Block) -> String {
    let html = match content {
        Block::Heading(title) => format!("<h3>{}</h3>", escape(title)),
        Block::Paragraph(text) => format!("<p>{}</p>", inline(text)),
        Block::Note(text) => format!("<p class=\"note\">{}</p>", inline(text)),
        Block::Bullets(items) => bullets(items.iter().map(inline)),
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

fn figure(figure: &Figure) -> String {
    let plots = each(&figure.plots, |plot| {
        let note = each(&plot.note, |note| format!("<p class=\"note\">{}</p>", escape(note)));
        format!("<div><p class=\"label\">{}</p>{}{note}</div>\n", escape(&plot.title), svg::plot(plot))
    });
    format!(
        "<figure><p class=\"title\">{}</p><div class=\"plots\">{plots}</div>\
         <figcaption>{} <span>Source: {}.</span></figcaption></figure>",
        escape(&figure.title),
        escape(&figure.key),
        escape(&figure.source)
    )
}

fn css_string(text: &str) -> String {
    each(printable(text).chars(), |c| {
        if c.is_ascii_alphanumeric() { c.to_string() } else { format!("\\{:x} ", u32::from(c)) }
    })
}
