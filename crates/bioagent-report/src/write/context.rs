//! Alerts and literature. Neither moves the verdict, and for both "unavailable" is never "none".

use bioagent_qc::Source;
use bioagent_qc::pipeline::Alert;
use candor_core::text::excerpt;

use super::words::{self, because, day, plural};
use crate::document::{Block, Column, Table, Text, Tone};
use crate::report::{Analysis, Citation, Literature, NotSearched, Paper};

const ALERTS_SHOWN: usize = 10;
const MESSAGE_CHARS: usize = 300;
const QUOTE_CHARS: usize = 300;

fn unavailable(rest: String) -> Vec<Block> {
    vec![Block::Paragraph(Text::toned(Tone::Doubtful, "Unavailable.").and(rest))]
}

pub fn alerts(analysis: &Analysis) -> Vec<Block> {
    let say = |words: &str| vec![Block::Paragraph(words.into())];
    let alerts = match &analysis.alerts {
        Source::Available(alerts) if alerts.is_empty() => {
            return say("The pipeline has no unresolved alerts.");
        }
        Source::Available(alerts) => alerts,
        Source::NotAsked => {
            return say("Not checked: alerts come from the pipeline API, which was not asked for them.");
        }
        Source::Unavailable | Source::NoData => {
            return unavailable(format!(
                " Alerts may be active, but {}.",
                because(analysis, "get_active_alerts")
            ));
        }
    };
    let table = |alerts: &[Alert]| {
        let row = |alert: &Alert| {
            let cells =
                [day(alert.created_at), alert.severity.clone(), excerpt(&alert.message, MESSAGE_CHARS)];
            cells.map(Into::into).into()
        };
        let columns = ["Raised", "Severity", "Message"].map(Column::words).into();
        Block::Table(Table { columns, rows: alerts.iter().map(row).collect() })
    };
    let (newest, older) = alerts.split_at(alerts.len().min(ALERTS_SHOWN));
    let count = plural(alerts.len(), "unresolved alert", "unresolved alerts");
    let mut blocks = say(&format!(
        "{count}, pipeline-wide. An alert names no sample or run, and does not move the verdict."
    ));
    blocks.push(table(newest));
    if !older.is_empty() {
        let severities = super::summary::group_by(older, |alert| &alert.severity);
        let counts =
            severities.iter().filter_map(|same| Some(format!("{} {}", same.len(), same.first()?.severity)));
        blocks.push(Block::Note(
            format!("These are the newest {ALERTS_SHOWN}. Older: {}.", words::list(counts)).into(),
        ));
        blocks.push(Block::Folded {
            title: format!("Older alerts ({})", older.len()),
            blocks: vec![table(older)],
        });
    }
    blocks
}

pub fn literature(analysis: &Analysis) -> Vec<Block> {
    let say = |words| vec![Block::Paragraph(Text::ours(words))];
    match &analysis.literature {
        Literature::NotSearched(NotSearched::NothingToExplain) => {
            say("Not searched: there is no failed check, drift or broken control rule to explain.")
        }
        Literature::NotSearched(NotSearched::TurnedOff) => {
            say("Not searched, by choice (`--literature never`).")
        }
        Literature::NotSearched(NotSearched::Offline) => say("Not searched, by choice (`--offline`)."),
        Literature::Unavailable => {
            unavailable(format!(" Relevant papers may exist, but {}.", because(analysis, "search_pubmed")))
        }
        Literature::NothingFound { queries } => {
            vec![Block::Paragraph(searched("PubMed answered, and found nothing for ", queries))]
        }
        Literature::Found { queries, papers } => {
            let mut blocks: Vec<Block> = papers.iter().flat_map(|found| paper(analysis, found)).collect();
            blocks.push(Block::Note(searched(
                "Papers are context, not evidence about this sample. PubMed was searched for ",
                queries,
            )));
            blocks
        }
    }
}

fn searched(lead: &str, queries: &[String]) -> Text {
    let joints = [""].into_iter().chain(std::iter::repeat(", then "));
    let text = queries
        .iter()
        .zip(joints)
        .fold(Text::from(lead), |text, (query, joint)| text.and(joint).and(Text::code(query)));
    text.and(if queries.is_empty() { "the findings." } else { "." })
}

fn paper(analysis: &Analysis, paper: &Paper) -> Vec<Block> {
    let details: Vec<String> =
        paper.journal.iter().cloned().chain(paper.year.map(|year| year.to_string())).collect();
    let details = if details.is_empty() { " ".to_owned() } else { format!(" {}. ", details.join(", ")) };
    let mut blocks =
        vec![Block::Paragraph(Text::strong(paper.title.trim()).and(details).and(Text::pmid(&paper.pmid)))];
    let cited = analysis.prose.iter().flat_map(|prose| &prose.literature);
    let cited: Vec<&Citation> = cited.filter(|citation| citation.pmid == paper.pmid).collect();
    if cited.is_empty() && !paper.abstract_text.trim().is_empty() {
        blocks.push(Block::Quote(closing_sentence(&paper.abstract_text)));
    }
    for citation in cited {
        blocks.push(Block::Quote(citation.quote.clone()));
        blocks.extend(words::model_block(analysis, words::paragraphs(&citation.relevance)));
    }
    blocks
}

/// An abstract ends with its conclusion, unless it ends with an address or a copyright line.
fn closing_sentence(text: &str) -> String {
    let is_finding = |sentence: &&str| {
        sentence.split(' ').count() >= 8
            && sentence.starts_with(char::is_uppercase)
            && !["://", "www.", "@", "©", "available"].iter().any(|mark| sentence.contains(mark))
    };
    let last = text.split_inclusive(". ").map(str::trim).filter(is_finding).last();
    excerpt(last.unwrap_or(text), QUOTE_CHARS)
}
