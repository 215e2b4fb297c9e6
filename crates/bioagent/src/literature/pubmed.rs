//! NCBI's E-utilities as one tool: `esearch` for a term, `efetch` for a list of PMIDs.

use std::time::Duration;

use bioagent_report::Paper;
use candor::http::Response;
use candor::{Attempt, Bytes, Cause, Effect, Fault, Secret, Tool, ToolSpec, async_trait, read_json};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::xml::{self, Element};
use crate::settings::{Address, Settings};
use crate::sources::{from_arguments, get, to_evidence};

pub(crate) const PUBMED: &str = "search_pubmed";
/// More than a report cites, since retracted papers are left out afterwards.
const HITS: usize = 8;
/// Short enough that a retraction is soon seen.
const CACHE_FOR: Duration = Duration::from_secs(24 * 60 * 60);
/// NCBI allows 3 requests a second, or 10 with a key.
const PACE: Duration = Duration::from_millis(370);
const PACE_WITH_KEY: Duration = Duration::from_millis(110);

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Lookup {
    Term(String),
    Pmids(Vec<String>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Hits {
    /// The most relevant first.
    pub pmids: Vec<String>,
    /// How PubMed understood the term, for the trace. It silently drops words that it does not know.
    translation: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Article {
    pub paper: Paper,
    /// It was retracted, or is itself a notice: of a retraction, or of concern.
    pub retracted: bool,
}

pub(crate) struct PubMed {
    spec: ToolSpec,
    base: Address,
    key: Option<Secret>,
    email: Option<String>,
}

impl PubMed {
    pub fn new(settings: &Settings, key: Option<Secret>) -> Self {
        let mut spec = ToolSpec::new(PUBMED, "Search PubMed, or fetch abstracts.", Effect::Read);
        spec.timeout = settings.tool_timeout;
        spec.service = settings.pubmed.to_string();
        spec.pace = Some(if key.is_some() { PACE_WITH_KEY } else { PACE });
        spec.cache_for = Some(CACHE_FOR);
        spec.secrets.extend(key.clone());
        Self { spec, base: settings.pubmed.clone(), key, email: settings.ncbi_email.clone() }
    }

    async fn send(
        &self,
        route: &str,
        parameters: &[(&str, &str)],
        attempt: &Attempt<'_>,
    ) -> Result<Response<Bytes>, Fault> {
        let mut url = self.base.join([route]);
        url.query_pairs_mut()
            .extend_pairs([("db", "pubmed"), ("tool", "bioagent")])
            .extend_pairs(parameters)
            .extend_pairs(self.email.iter().map(|email| ("email", email)))
            .extend_pairs(self.key.iter().map(|key| ("api_key", key.expose())));
        attempt.send(get(&url, None)?).await
    }
}

#[async_trait]
impl Tool for PubMed {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn attempt(&self, arguments: &Value, attempt: &Attempt<'_>) -> Result<Value, Fault> {
        let (response, evidence);
        match from_arguments(arguments)? {
            Lookup::Term(term) => {
                let most = HITS.to_string();
                let parameters =
                    [("term", &*term), ("retmax", &most), ("sort", "relevance"), ("retmode", "json")];
                response = self.send("esearch.fcgi", &parameters, attempt).await?;
                evidence = read_hits(&response).and_then(to_evidence);
            }
            Lookup::Pmids(pmids) => {
                let parameters = [("id", &*pmids.join(",")), ("retmode", "xml")];
                response = self.send("efetch.fcgi", &parameters, attempt).await?;
                evidence =
                    read_articles(&String::from_utf8_lossy(response.body()), &pmids).and_then(to_evidence);
            }
        }
        evidence.map_err(|fault| fault.with_status(response.status().as_u16()))
    }
}

fn reported(error: &str) -> Fault {
    Fault::new(Cause::Reported, format!("PubMed reported an error: {error}"))
}

/// An error inside a 200 is a failure, not zero hits.
fn read_hits(response: &Response<Bytes>) -> Result<Hits, Fault> {
    #[derive(Deserialize)]
    struct Reply {
        esearchresult: Option<Found>,
        error: Option<String>,
    }
    #[derive(Deserialize)]
    struct Found {
        #[serde(rename = "ERROR")]
        error: Option<String>,
        idlist: Option<Vec<String>>,
        querytranslation: Option<String>,
    }
    let (mut pmids, translation) = match read_json(response)? {
        Reply { error: Some(error), .. }
        | Reply { esearchresult: Some(Found { error: Some(error), .. }), .. } => {
            return Err(reported(&error));
        }
        Reply { esearchresult: Some(Found { idlist: Some(pmids), querytranslation, .. }), .. } => {
            (pmids, querytranslation)
        }
        Reply { .. } => return Err(Fault::new(Cause::Unreadable, "the reply has no list of PMIDs")),
    };
    if !pmids
        .iter()
        .all(|pmid| (1..=10).contains(&pmid.len()) && pmid.bytes().all(|byte| byte.is_ascii_digit()))
    {
        return Err(Fault::new(Cause::Unreadable, "the reply lists something that is not a PMID"));
    }
    let mut seen = std::collections::BTreeSet::new();
    pmids.retain(|pmid| seen.insert(pmid.clone()));
    pmids.truncate(HITS);
    Ok(Hits { pmids, translation })
}

/// In the order asked for: `efetch` keeps no order, and may leave a record out.
fn read_articles(text: &str, pmids: &[String]) -> Result<Vec<Article>, Fault> {
    let root = xml::parse(text, &["PubmedArticleSet", "PubmedArticle", "eFetchResult"])?;
    if let Some(error) = root.text_at(&["ERROR"]) {
        return Err(reported(&error));
    }
    let found: Vec<Article> = root.children().chain([&root]).filter_map(article).collect();
    let asked = pmids.iter().filter_map(|pmid| found.iter().find(|article| article.paper.pmid == *pmid));
    let articles: Vec<Article> = asked.cloned().collect();
    if articles.is_empty() {
        return Err(Fault::new(Cause::Stated, "PubMed found papers, but returned none of their records"));
    }
    Ok(articles)
}

/// Paths are given in full, since a record also holds the PMIDs and titles of other papers.
fn article(record: &Element) -> Option<Article> {
    let citation =
        record.children().find(|child| ["MedlineCitation", "BookDocument"].contains(&&*child.name))?;
    let work = citation.all("Article").first().copied().unwrap_or(citation);
    let section = |section: &Element| match section.attribute("Label") {
        Some(label) => format!("{label}: {}", section.text()),
        None => section.text(),
    };
    let sections: Vec<String> = work.all("Abstract/AbstractText").into_iter().map(section).collect();
    let date = [
        "Journal/JournalIssue/PubDate/Year",
        "Journal/JournalIssue/PubDate/MedlineDate",
        "Book/PubDate/Year",
    ];
    let year = work.text_at(&date).and_then(|date| {
        date.split(|c: char| !c.is_ascii_digit()).find(|digits| digits.len() == 4)?.parse().ok()
    });
    let paper = Paper {
        pmid: citation.text_at(&["PMID"])?,
        title: work.text_at(&["ArticleTitle", "VernacularTitle", "Book/BookTitle"])?,
        journal: work.text_at(&["Journal/ISOAbbreviation", "Journal/Title", "Book/BookTitle"]),
        year,
        abstract_text: sections.join(" ").trim().to_owned(),
        expression_of_concern: Some(links_to(citation, &["ExpressionOfConcernIn"])),
    };
    Some(Article { paper, retracted: is_no_evidence(citation, work) })
}

/// A link `…In` leads from a paper to its notice; `…Of` and `…For` lead back. The publication type
/// "Expression of Concern" is the notice's alone.
fn is_no_evidence(citation: &Element, work: &Element) -> bool {
    let by_type = |kind: &Element| {
        matches!(kind.attribute("UI"), Some("D016441" | "D016440" | "D000075742"))
            || ["Retract", "Expression of Concern"].iter().any(|name| kind.text().starts_with(name))
    };
    let links = ["RetractionIn", "RetractionOf", "RetractedandRepublishedIn", "ExpressionOfConcernFor"];
    work.all("PublicationTypeList/PublicationType")
        .into_iter()
        .chain(work.all("PublicationType"))
        .any(by_type)
        || links_to(citation, &links)
}

fn links_to(citation: &Element, kinds: &[&str]) -> bool {
    let links = citation.all("CommentsCorrectionsList/CommentsCorrections");
    links.iter().filter_map(|link| link.attribute("RefType")).any(|kind| kinds.contains(&kind))
}
