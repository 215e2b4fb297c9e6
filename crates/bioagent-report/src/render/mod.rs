//! A document in each format. All markup and all escaping is here.

mod markdown;

pub use markdown::markdown;

fn pubmed_address(pmid: &str) -> String {
    format!("https://pubmed.ncbi.nlm.nih.gov/{pmid}/")
}
