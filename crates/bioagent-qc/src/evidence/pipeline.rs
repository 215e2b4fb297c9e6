//! What the pipeline API says beside its runs. It is shown or compared, and never judged.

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
