//! What a benchmark measures, and of which variants.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VariantType {
    Snv,
    Indel,
    /// Small variants, pooled.
    All,
    /// Structural variants.
    Sv,
}

impl VariantType {
    pub const ALL: [Self; 4] = [Self::Snv, Self::Indel, Self::All, Self::Sv];

    pub fn name(self) -> &'static str {
        match self {
            Self::Snv => "snv",
            Self::Indel => "indel",
            Self::All => "all",
            Self::Sv => "sv",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Snv => "SNV",
            Self::Indel => "Indel",
            Self::All => "Pooled",
            Self::Sv => "SV",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Precision,
    Recall,
    F1,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::Precision, Self::Recall, Self::F1];

    pub fn name(self) -> &'static str {
        match self {
            Self::Precision => "precision",
            Self::Recall => "recall",
            Self::F1 => "f1",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::F1 => "F1",
            Self::Precision | Self::Recall => self.name(),
        }
    }
}
