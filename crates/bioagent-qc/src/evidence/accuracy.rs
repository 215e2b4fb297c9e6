//! What a benchmarker says of one run.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::metric::{Measure, VariantType};
use crate::stats::{Interval, f1_interval, wilson};
use crate::value::{Finite, InvalidValue, Ratio, choose, serde_as_text};

/// Which of hap.py's rows to use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filter {
    Pass,
    All,
}
serde_as_text!(Filter);

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pass => "PASS",
            Self::All => "ALL",
        })
    }
}

impl FromStr for Filter {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        choose("a filter", text, &[Self::Pass, Self::All])
    }
}

/// True positives are counted twice, because one truth variant may be written as several calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Truth variants found: the numerator of recall.
    pub tp: u64,
    /// Calls that are right: the numerator of precision.
    pub query_tp: u64,
    pub fp: u64,
    #[serde(rename = "fn")]
    pub fn_: u64,
}

/// Precision, recall and F1 of one set of variants. `None` is unknown or undefined.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    pub precision: Option<Ratio>,
    pub recall: Option<Ratio>,
    pub f1: Option<Ratio>,
    pub counts: Option<Counts>,
    pub truth_total: Option<u64>,
    /// Includes calls outside the confident regions.
    pub query_total: Option<u64>,
    /// Calls that were judged neither true nor false, mostly for lying outside the confident regions.
    pub unassessed: Option<u64>,
    /// False positives with the right allele and the wrong genotype.
    pub genotype_errors: Option<u64>,
    pub truth_titv: Option<Finite>,
    /// Of all calls, the unassessed ones included.
    pub query_titv: Option<Finite>,
    /// Of the true and false calls alone, which is what the truth set's can be compared with.
    pub assessed_titv: Option<Finite>,
}

impl Accuracy {
    pub fn from_ratios(precision: Option<Ratio>, recall: Option<Ratio>, f1: Option<Ratio>) -> Self {
        Self {
            precision,
            recall,
            f1,
            counts: None,
            truth_total: None,
            query_total: None,
            unassessed: None,
            genotype_errors: None,
            truth_titv: None,
            query_titv: None,
            assessed_titv: None,
        }
    }

    pub fn from_counts(counts: Counts) -> Self {
        let precision = Ratio::share(counts.query_tp, counts.fp);
        let recall = Ratio::share(counts.tp, counts.fn_);
        Self {
            counts: Some(counts),
            truth_total: Some(counts.tp.saturating_add(counts.fn_)),
            query_total: Some(counts.query_tp.saturating_add(counts.fp)),
            ..Self::from_ratios(precision, recall, Ratio::f1(precision, recall))
        }
    }

    pub fn value(&self, measure: Measure) -> Option<f64> {
        let ratio = match measure {
            Measure::Precision => self.precision,
            Measure::Recall => self.recall,
            Measure::F1 => self.f1,
        };
        ratio.map(Ratio::get)
    }

    /// The 95 % Wilson interval, where there are counts.
    pub fn interval(&self, measure: Measure) -> Option<Interval> {
        let (Counts { tp, query_tp, fp, fn_ }, value) = (self.counts?, self.value(measure)?);
        match measure {
            Measure::Precision => wilson(value, query_tp.saturating_add(fp)),
            Measure::Recall => wilson(value, tp.saturating_add(fn_)),
            Measure::F1 => f1_interval(value, tp.saturating_add(fp).saturating_add(fn_)),
        }
    }
}

/// A part of the variants. Regions overlap, so strata are never added up.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stratum {
    /// hap.py's `Subset`.
    Region(String),
    /// hap.py's `Subtype`, such as `D6_15`.
    IndelSize(String),
}

impl Stratum {
    /// As the file and a profile spell it.
    pub fn name(&self) -> &str {
        let (Self::Region(name) | Self::IndelSize(name)) = self;
        name
    }

    /// A region's name, or an indel size in words: `deletions of 6-15 bp`.
    pub fn title(&self) -> String {
        let Self::IndelSize(code) = self else { return self.name().to_owned() };
        let (kind, lengths) = match code.to_uppercase().split_at_checked(1) {
            Some(("I", lengths)) => ("insertions", lengths.to_owned()),
            Some(("D", lengths)) => ("deletions", lengths.to_owned()),
            Some(("C", lengths)) => ("complex indels", lengths.to_owned()),
            _ => return code.clone(),
        };
        match lengths.split_once('_') {
            Some((from, "PLUS")) => format!("{kind} of {from} bp or more"),
            Some((from, to)) => format!("{kind} of {from}-{to} bp"),
            None => code.clone(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub variant_type: VariantType,
    /// `None` where the source has one set of rows, which then serves either filter.
    pub filter: Option<Filter>,
    /// `None` for the total.
    pub stratum: Option<Stratum>,
    pub accuracy: Accuracy,
}

impl Row {
    /// A total from a source that knows no filter.
    pub fn total(variant_type: VariantType, accuracy: Accuracy) -> Self {
        Self { variant_type, filter: None, stratum: None, accuracy }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Benchmarker {
    Happy,
    Sompy,
    Vcfeval,
    Truvari,
    Aardvark,
    Pipeline,
}

impl Benchmarker {
    pub fn title(self) -> &'static str {
        match self {
            Self::Happy => "hap.py",
            Self::Sompy => "som.py",
            Self::Vcfeval => "vcfeval",
            Self::Truvari => "Truvari",
            Self::Aardvark => "Aardvark",
            Self::Pipeline => "the pipeline API",
        }
    }
}

/// Every row that a benchmarker gave for one run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub benchmarker: Benchmarker,
    pub rows: Vec<Row>,
}

impl Results {
    /// The types to judge. SNVs and indels come as a pair, so the lack of either is noticed.
    pub fn variant_types(&self) -> Vec<VariantType> {
        let has = |wanted| self.rows.iter().any(|row| row.variant_type == wanted);
        let small = self.rows.is_empty() || has(VariantType::Snv) || has(VariantType::Indel);
        let expected = |kind| has(kind) || (small && matches!(kind, VariantType::Snv | VariantType::Indel));
        VariantType::ALL.into_iter().filter(|&kind| expected(kind)).collect()
    }

    pub fn rows_for(&self, filter: Filter) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| row.filter.is_none_or(|own| own == filter))
    }

    pub fn total(&self, variant_type: VariantType, filter: Filter) -> Option<&Accuracy> {
        let is_total = |row: &&Row| row.variant_type == variant_type && row.stratum.is_none();
        self.rows_for(filter).find(is_total).map(|row| &row.accuracy)
    }

    pub fn has_filters(&self) -> bool {
        self.rows.iter().any(|row| row.filter.is_some())
    }
}
