//! Searching PubMed for what could explain the findings.

mod pubmed;
mod query;
mod xml;

use std::collections::VecDeque;

use bioagent_report::{Literature, Paper};
use candor::{Call, Context, Halt};
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(crate) use self::pubmed::PubMed;
use self::pubmed::{Article, Hits, Lookup};
pub(crate) use self::query::{Query, Topic};

const PAPERS: usize = 5;

/// Queries from the narrowest to the broadest, and those already tried.
pub(crate) struct Search {
    untried: VecDeque<Query>,
    tried: Vec<String>,
}

impl Search {
    pub fn new(ladder: Vec<Query>) -> Self {
        Self { untried: ladder.into(), tried: Vec::new() }
    }

    pub fn can_broaden(&self) -> bool {
        !self.untried.is_empty()
    }

    /// Tries the next query. One that finds only retracted papers has found nothing.
    pub async fn next(&mut self, pubmed: &PubMed, context: &mut Context<'_>) -> Result<Literature, Halt> {
        let term = self.untried.pop_front().ok_or_else(|| Halt::error("there is no query left"))?.to_string();
        // The rules that choose a query may have changed since the journal was written.
        let term = match context.recorded_arguments().map(Lookup::deserialize) {
            Some(Ok(Lookup::Term(recorded))) => recorded,
            _ => term,
        };
        self.tried.push(term.clone());
        let queries = self.tried.clone();
        let Some(Hits { pmids, .. }) = look_up(pubmed, Lookup::Term(term), context).await? else {
            return Ok(Literature::Unavailable);
        };
        if pmids.is_empty() {
            return Ok(Literature::NothingFound { queries });
        }
        let Some(articles) = look_up::<Vec<Article>>(pubmed, Lookup::Pmids(pmids), context).await? else {
            return Ok(Literature::Unavailable);
        };
        let sound = articles.into_iter().filter(|article| !article.retracted);
        let mut papers: Vec<Paper> = sound.map(|article| article.paper).collect();
        papers.sort_by_key(|paper| (paper.caution().is_some(), paper.abstract_text.is_empty()));
        papers.truncate(PAPERS);
        Ok(if papers.is_empty() {
            Literature::NothingFound { queries }
        } else {
            Literature::Found { queries, papers }
        })
    }
}

/// `None` if the call failed; the ledger then holds the gap.
async fn look_up<T: DeserializeOwned>(
    pubmed: &PubMed,
    lookup: Lookup,
    context: &mut Context<'_>,
) -> Result<Option<T>, Halt> {
    match context.call(Call::new(pubmed, serde_json::to_value(lookup)?)).await? {
        Ok(reply) => Ok(Some(T::deserialize(&*reply)?)),
        Err(_) => Ok(None),
    }
}
