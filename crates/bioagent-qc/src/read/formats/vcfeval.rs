//! rtg vcfeval's `summary.txt`. Only the `None` row counts: the other is a cut-off tuned after the fact.

use super::cell::confirm_metrics;
use super::table::{Record, Table};
use super::{Content, Flaw, results};
use crate::evidence::{Accuracy, Benchmarker, Counts, Format, Row};
use crate::metric::VariantType;
use crate::read::delimited::HEADER_WITHIN;

const NO_BASELINE: &str = "0 total baseline variants";
/// The length of `0.8174`.
const PRINTED_LENGTH: usize = 6;

fn header(text: &str) -> Option<String> {
    let is_header = |line: &String| line.contains("threshold") && line.contains("true-pos");
    text.lines().take(HEADER_WITHIN).map(str::to_lowercase).find(is_header)
}

fn has_no_baseline(text: &str) -> bool {
    text.trim_start().starts_with(NO_BASELINE)
}

pub(super) fn is_recognised(text: &str) -> bool {
    has_no_baseline(text) || header(text).is_some()
}

pub(super) fn read(text: &str) -> Result<(Format, Content), Flaw> {
    let accuracy = if has_no_baseline(text) {
        Accuracy { truth_total: Some(0), ..Accuracy::from_ratios(None, None, None) }
    } else {
        read_table(text)?
    };
    Ok(results(Format::Vcfeval, Benchmarker::Vcfeval, vec![Row::total(VariantType::All, accuracy)]))
}

fn read_table(text: &str) -> Result<Accuracy, Flaw> {
    let is_aligned = header(text).is_some_and(|header| !header.contains([',', ';', '\t']));
    let tabbed = |line: &str| line.split_whitespace().collect::<Vec<_>>().join("\t");
    let text = if is_aligned { &text.split('\n').map(tabbed).collect::<Vec<_>>().join("\n") } else { text };
    let table = Table::parse(text, &["Threshold"])?;

    let mut unfiltered = table.records().filter(|record| record.has_label(|text| text == "none"));
    let record = unfiltered.next().ok_or_else(|| table.cut_off_before("the None row"))?.whole()?;
    if let Some(second) = unfiltered.next() {
        return Err(second.flaw("a second None row; keep one run in each file"));
    }
    let last = record.cell("F-measure")?;
    if is_aligned && !table.ends_in_newline() && last.text.len() < PRINTED_LENGTH && !last.is("NaN") {
        return Err(last.flaw("so the file is cut off in the middle of a number"));
    }
    accuracy(record)
}

fn accuracy(record: Record<'_>) -> Result<Accuracy, Flaw> {
    // Older versions count true positives once.
    let true_positives = |name| record.optional("True-pos").map_or_else(|| record.cell(name), Ok)?.count();
    let accuracy = Accuracy::from_counts(Counts {
        tp: true_positives("True-pos-baseline")?,
        query_tp: true_positives("True-pos-call")?,
        fp: record.cell("False-pos")?.count()?,
        fn_: record.cell("False-neg")?.count()?,
    });
    confirm_metrics(&accuracy, ["Precision", "Sensitivity", "F-measure"].map(|name| record.optional(name)))?;
    Ok(accuracy)
}
