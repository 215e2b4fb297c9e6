//! Papers. They never move the verdict, and "unavailable" is never "none".

use candor_core::text::excerpt;

use super::gaps::{because, unavailable};
use super::prose::{model_block, paragraphs};
use crate::document::Block;
use crate::report::{Analysis, Citation, Literature, NotSearched, Paper};
use crate::text::Text;
use crate::tone::Tone;

const QUOTE_CHARS: usize = 300;

pub fn section(analysis: &Analysis) -> Vec<Block> {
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
    blocks.extend(paper.caution().map(|caution| Block::Paragraph(Text::toned(Tone::Bad, caution))));
    let cited = analysis.prose.iter().flat_map(|prose| &prose.literature);
    let cited: Vec<&Citation> = cited.filter(|citation| citation.pmid == paper.pmid).collect();
    if cited.is_empty() && !paper.abstract_text.trim().is_empty() {
        blocks.push(Block::Quote(closing_sentence(&paper.abstract_text)));
    }
    for citation in cited {
        blocks.push(Block::Quote(citation.quote.clone()));
        blocks.extend(model_block(analysis, paragraphs(&citation.relevance)));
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
