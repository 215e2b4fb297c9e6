//! Made-up replies of PubMed's E-utilities.

use serde_json::json;

use crate::server::Reply;

pub fn hits(pmids: &[&str]) -> Reply {
    Reply::json(json!({"esearchresult": {"count": pmids.len().to_string(), "idlist": pmids}}))
}

pub fn articles(articles: &[String]) -> Reply {
    Reply::text(
        200,
        format!("<?xml version=\"1.0\"?><PubmedArticleSet>{}</PubmedArticleSet>", articles.concat()),
    )
}

/// `more` goes inside its `Article`.
pub fn article(pmid: &str, abstract_xml: &str, more: &str) -> String {
    format!(
        "<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article><ArticleTitle>A synthetic paper</ArticleTitle>\
         <Abstract><AbstractText>{abstract_xml}</AbstractText></Abstract>{more}</Article></MedlineCitation></PubmedArticle>"
    )
}
