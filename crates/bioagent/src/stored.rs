//! What a run leaves in its journal for those who show it, or ask about it, later.

use std::sync::Arc;

use bioagent_qc::{Criteria, Evidence};
use bioagent_report::Report;
use candor::journal::{Entry, Event};
use candor::{Store, StoreError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A [`Basis`], noted once the sample is judged.
pub const BASIS_NOTE: &str = "basis";
/// A [`Report`] without literature or prose, noted before the run waits for PubMed or a model.
pub const VERDICT_NOTE: &str = "verdict";
/// The final [`Report`], be it an analysis or a refusal.
pub const REPORT_NOTE: &str = "report";

/// All that [`bioagent_qc::judge`] needs to judge the sample again, as for a what-if question.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    pub evidence: Evidence,
    pub criteria: Criteria,
}

/// A run's notes. Each is `None` if the run has not got that far, or its payloads were erased.
#[derive(Debug, Clone)]
pub struct Stored(Vec<(String, Arc<Value>)>);

impl Stored {
    pub async fn load(store: &Store, run: &str) -> Result<Self, StoreError> {
        Ok(Self::from_entries(&store.entries(run, 0).await?))
    }

    pub fn from_entries(entries: &[Entry]) -> Self {
        let note = |entry: &Entry| match &entry.event {
            Event::Note { name } => Some((name.clone(), entry.payload.clone()?)),
            _ => None,
        };
        Self(entries.iter().filter_map(note).collect())
    }

    pub fn report(&self) -> Result<Option<Report>, StoreError> {
        self.note(REPORT_NOTE)
    }

    /// The final report, or else the verdict and tables of a run that is still going.
    pub fn latest_report(&self) -> Result<Option<Report>, StoreError> {
        self.report()?.map_or_else(|| self.note(VERDICT_NOTE), |report| Ok(Some(report)))
    }

    /// A refused run has none.
    pub fn basis(&self) -> Result<Option<Basis>, StoreError> {
        self.note(BASIS_NOTE)
    }

    fn note<T: DeserializeOwned>(&self, wanted: &str) -> Result<Option<T>, StoreError> {
        let note = self.0.iter().rfind(|(name, _)| name == wanted);
        Ok(note.map(|(_, content)| T::deserialize(&**content)).transpose()?)
    }
}
