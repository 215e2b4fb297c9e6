//! hap.py 0.2's `summary.csv`: ratios without counts or filters, and the command line as its last row.

use super::table::{Record, Table};
use super::{Content, Flaw, results};
use crate::evidence::{Accuracy, Benchmarker, Format, Row};
use crate::metric::VariantType;
use crate::value::{Finite, Ratio};

pub(super) fn read(text: &str) -> Result<(Format, Content), Flaw> {
    let table = Table::parse(text, &["TRUTH.TOTAL", "METRIC.Recall"])?;
    let mut rows = Vec::new();
    for (label, variant_type) in
        [("Locations.SNP", VariantType::Snv), ("Locations.INDEL", VariantType::Indel)]
    {
        let mut labelled =
            table.records().filter(|record| record.has_label(|text| text.eq_ignore_ascii_case(label)));
        if let Some(record) = labelled.next() {
            rows.push(Row::total(variant_type, accuracy(record.whole()?)?));
        }
        if let Some(second) = labelled.next() {
            return Err(second.flaw(format!("a second {label} row; keep one run in each file")));
        }
    }
    if rows.is_empty() {
        return Err(Flaw::new("it has neither a Type column nor the Locations.SNP row of hap.py 0.2"));
    }
    if !table.records().any(|record| record.has_label(|text| text.contains("hap.py"))) {
        return Err(table.cut_off_before("the command line that hap.py 0.2 writes last"));
    }
    Ok(results(Format::HappySummary, Benchmarker::Happy, rows))
}

fn accuracy(record: Record<'_>) -> Result<Accuracy, Flaw> {
    let (truth, query) = (record.cell("TRUTH.TOTAL")?.count()?, record.cell("QUERY.TOTAL")?.count()?);
    let number = |name| record.optional(name).map_or(Ok(None), |cell| cell.number());
    let unassessed_share = number("METRIC.Frac_NA")?.map(Finite::get);
    // 0/0 is printed as 0.0.
    let is_any_assessed = query > 0 && unassessed_share.is_none_or(|share| share < 1.0);
    let precision = record.cell("METRIC.Precision")?.ratio()?.filter(|_| is_any_assessed);
    let recall = record.cell("METRIC.Recall")?.ratio()?.filter(|_| truth > 0);
    Ok(Accuracy {
        truth_total: Some(truth),
        query_total: Some(query),
        unassessed: unassessed_share.map(|share| (share.clamp(0.0, 1.0) * query as f64).round() as u64),
        truth_titv: number("TRUTH.TOTAL.TiTv_ratio")?,
        query_titv: number("QUERY.TOTAL.TiTv_ratio")?,
        ..Accuracy::from_ratios(precision, recall, Ratio::f1(precision, recall))
    })
}
