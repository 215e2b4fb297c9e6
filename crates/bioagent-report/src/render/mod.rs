//! A document in each format. All markup and all escaping is here.

mod html;
mod markdown;
mod svg;
mod terminal;

pub use html::{fragment, page};
pub use markdown::markdown;
pub use terminal::terminal;

fn pubmed_address(pmid: &str) -> String {
    format!("https://pubmed.ncbi.nlm.nih.gov/{pmid}/")
}
