//! Truvari's `summary.json`, which version 3 calls `summary.txt`.

use serde::Deserialize;

use super::cell::{MAX_COUNT, contradiction};
use super::{Content, Flaw, results};
use crate::evidence::{Accuracy, Benchmarker, Counts, Format, Row};
use crate::metric::VariantType;
use crate::value::Ratio;

/// Truvari prints every digit; this allows for a file that was rounded afterwards.
const TOLERANCE: f64 = 1e-3;

#[derive(Deserialize)]
struct File {
    #[serde(rename = "TP-base")]
    tp: u64,
    #[serde(rename = "TP-comp", alias = "TP-call")]
    query_tp: u64,
    #[serde(rename = "FP")]
    fp: u64,
    #[serde(rename = "FN")]
    fn_: u64,
    precision: Option<Printed>,
    recall: Option<Printed>,
    f1: Option<Printed>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Printed {
    Value(Ratio),
    Undefined(NotANumber),
}

#[derive(Deserialize)]
enum NotANumber {
    NaN,
}

pub(super) fn read(text: &str) -> Result<(Format, Content), Flaw> {
    let file: File = serde_json::from_str(text).map_err(|error| {
        let needs = if error.is_data() { "; it needs the counts TP-base, TP-comp, FP and FN" } else { "" };
        let flaw = Flaw::from(error);
        Flaw { cause: flaw.cause + needs, ..flaw }
    })?;
    let File { tp, query_tp, fp, fn_, .. } = file;
    if [tp, query_tp, fp, fn_].iter().any(|&count| count > MAX_COUNT) {
        return Err(Flaw::new("a count is larger than any genome"));
    }
    let accuracy = Accuracy::from_counts(Counts { tp, query_tp, fp, fn_ });
    for (name, printed, computed) in [
        ("precision", file.precision, accuracy.precision),
        ("recall", file.recall, accuracy.recall),
        ("f1", file.f1, accuracy.f1),
    ] {
        if let Some(Printed::Value(printed)) = printed
            && let Some(problem) = contradiction(printed, computed, TOLERANCE)
        {
            let line =
                text.lines().position(|line| line.contains(&format!("\"{name}\""))).map(|above| above + 1);
            return Err(Flaw { line, ..Flaw::new(format!("{name} is {}, {problem}", printed.get())) });
        }
    }
    Ok(results(Format::Truvari, Benchmarker::Truvari, vec![Row::total(VariantType::Sv, accuracy)]))
}
