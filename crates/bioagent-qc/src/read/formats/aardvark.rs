//! Aardvark's `summary.tsv`. The genotype comparison over all regions is the one that counts.

use super::cell::{confirm_metrics, confirm_total};
use super::table::{Record, Table};
use super::{Content, Flaw, results};
use crate::evidence::{Accuracy, Benchmarker, Counts, Format, Row, Stratum};
use crate::metric::VariantType;

pub(super) fn read(text: &str) -> Result<(Format, Content), Flaw> {
    let table = Table::parse(text, &["truth_tp", "region_label"])?;
    let mut seen = std::collections::BTreeSet::new();
    let (mut rows, mut blocks) = (Vec::new(), Vec::new());
    for record in table.records() {
        let record = record.whole()?;
        let (comparison, region, kind) =
            (record.cell("comparison")?, record.cell("region_label")?, record.cell("variant_type")?);
        blocks.push(((comparison.text, region.text), kind.is("JointIndel")));
        let variant_type = match kind {
            _ if !comparison.is("GT") => continue,
            _ if kind.is("Snv") => VariantType::Snv,
            // `Indel` is only the complex kind.
            _ if kind.is("JointIndel") => VariantType::Indel,
            _ => continue,
        };
        let stratum = (!region.is("ALL")).then(|| Stratum::Region(region.text.to_owned()));
        if !seen.insert((variant_type, stratum.clone())) {
            return Err(record.flaw("this row's type and region came before; keep one run in each file"));
        }
        rows.push(Row { variant_type, filter: None, stratum, accuracy: accuracy(record)? });
    }
    // Every block of one comparison and region has a JointIndel row, even with no variants.
    let last = blocks.last().map(|&(block, _)| block);
    let is_closed = blocks.iter().any(|&(block, is_joint)| is_joint && Some(block) == last);
    let has_any_joint = blocks.iter().any(|&(_, is_joint)| is_joint);
    if !is_closed && (has_any_joint || blocks.iter().all(|&(block, _)| Some(block) == last)) {
        return Err(table.cut_off_before("a JointIndel row"));
    }
    if !rows.iter().any(|row| row.stratum.is_none()) {
        return Err(Flaw::new("it has no Snv or JointIndel row with comparison GT and region_label ALL"));
    }
    Ok(results(Format::Aardvark, Benchmarker::Aardvark, rows))
}

fn accuracy(record: Record<'_>) -> Result<Accuracy, Flaw> {
    let count = |name| record.cell(name)?.count();
    let counts = Counts {
        tp: count("truth_tp")?,
        query_tp: count("query_tp")?,
        fp: count("query_fp")?,
        fn_: count("truth_fn")?,
    };
    confirm_total(record.cell("truth_total")?, counts.tp + counts.fn_)?;
    confirm_total(record.cell("query_total")?, counts.query_tp + counts.fp)?;
    let genotype_errors = record.optional("query_fp_gt").map_or(Ok(None), |cell| cell.optional_count())?;
    let accuracy = Accuracy { genotype_errors, ..Accuracy::from_counts(counts) };
    confirm_metrics(
        &accuracy,
        ["metric_precision", "metric_recall", "metric_f1"].map(|name| record.optional(name)),
    )?;
    Ok(accuracy)
}
