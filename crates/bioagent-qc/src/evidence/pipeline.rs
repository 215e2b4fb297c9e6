//! What the pipeline API says beside its runs. It is shown or compared, and never judged.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::value::{Finite, Ratio, instant};

/// `concordance/summary/{sample}`. Its means are 0.0 for a type with no rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub sample_id: String,
    pub n_runs: usize,
    pub snv_f1_mean: Ratio,
    pub indel_f1_mean: Ratio,
    pub runs_passing: usize,
    pub runs_failing: usize,
}

/// An item of `alerts`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub id: String,
    pub alert_type: String,
    pub severity: String,
    pub metric: Option<String>,
    pub variant_type: Option<String>,
    pub value: Option<Finite>,
    pub threshold: Option<Finite>,
    pub message: String,
    pub resolved: bool,
    #[serde(deserialize_with = "instant")]
    pub created_at: Timestamp,
}

/// The unresolved alerts of the whole pipeline.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredAlerts")]
pub struct Alerts {
    /// Newest first.
    pub listed: Vec<Alert>,
    /// How many older ones there are of each severity, where not all were kept.
    pub unlisted: BTreeMap<String, usize>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum StoredAlerts {
    List(Vec<Alert>),
    Counted { listed: Vec<Alert>, unlisted: BTreeMap<String, usize> },
}

impl From<StoredAlerts> for Alerts {
    fn from(stored: StoredAlerts) -> Self {
        match stored {
            StoredAlerts::List(alerts) => alerts.into(),
            StoredAlerts::Counted { listed, unlisted } => Self { listed, unlisted },
        }
    }
}

/// From all pages, end to end. Of an alert that came twice, the later copy is the fresher.
impl From<Vec<Alert>> for Alerts {
    fn from(alerts: Vec<Alert>) -> Self {
        let by_id: BTreeMap<String, Alert> =
            alerts.into_iter().map(|alert| (alert.id.clone(), alert)).collect();
        let mut listed: Vec<Alert> = by_id.into_values().filter(|alert| !alert.resolved).collect();
        listed.sort_by_key(|alert| std::cmp::Reverse(alert.created_at));
        Self { listed, unlisted: BTreeMap::new() }
    }
}

impl Alerts {
    /// Listed or not.
    pub fn len(&self) -> usize {
        self.listed.len() + self.unlisted.values().sum::<usize>()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Keeps the newest, and only counts the rest.
    #[must_use]
    pub fn listing_only(mut self, newest: usize) -> Self {
        for older in self.listed.split_off(newest.min(self.listed.len())) {
            *self.unlisted.entry(older.severity).or_default() += 1;
        }
        self
    }
}
