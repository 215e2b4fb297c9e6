//! Text as HTML or SVG.

use crate::text::{Span, Style, Text, printable, pubmed_address};
use crate::tone::Tone;

pub fn each<T>(items: impl IntoIterator<Item = T>, render: impl FnMut(T) -> String) -> String {
    items.into_iter().map(render).collect()
}

pub fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Doubtful => "doubtful",
        Tone::Bad => "bad",
    }
}

pub fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub fn inline(text: &Text) -> String {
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
