//! som.py's `stats.csv`. `records` overlaps the two rows that count, and the other rows are bins.

use super::cell::confirm_metrics;
use super::table::{Record, Table};
use super::{Content, Flaw, results};
use crate::evidence::{Accuracy, Benchmarker, Counts, Filter, Format, Row};
use crate::metric::VariantType;

pub(super) fn read(text: &str) -> Result<(Format, Content), Flaw> {
    let table = Table::parse(text, &["total.truth"])?;
    let mut rows: Vec<Row> = Vec::new();
    for record in table.records() {
        let record = record.whole()?;
        let variant_type = match record.cell("type")? {
            cell if cell.is("SNVs") => VariantType::Snv,
            cell if cell.is("indels") => VariantType::Indel,
            cell if cell.is("type") => return Err(record.flaw("a second header; keep one run in each file")),
            _ => continue,
        };
        if rows.iter().any(|row| row.variant_type == variant_type) {
            return Err(record.flaw("this row's type came before; keep one run in each file"));
        }
        let row = |(filter, accuracy)| Row { variant_type, filter, stratum: None, accuracy };
        rows.extend(by_filter(record)?.into_iter().map(row));
    }
    // som.py writes the indels first.
    if !table.ends_in_newline() && rows.iter().all(|row| row.variant_type == VariantType::Indel) {
        return Err(table.cut_off_before("a line end or an SNVs row"));
    }
    if rows.is_empty() {
        return Err(Flaw::new("it has neither an SNVs row nor an indels row"));
    }
    Ok(results(Format::Sompy, Benchmarker::Sompy, rows))
}

/// With `--count-filtered-fn`, each count includes filtered calls, and another column says how many.
fn by_filter(record: Record<'_>) -> Result<Vec<(Option<Filter>, Accuracy)>, Flaw> {
    let count = |name| record.cell(name)?.count();
    let (tp, fp, fn_) = (count("tp")?, count("fp")?, count("fn")?);
    // som.py does not promise that its totals are the sums of their parts, so they check nothing.
    let all = accuracy(tp, fp, fn_, count("unk")? + count("ambi")?);
    confirm_metrics(&all, [record.optional("precision"), record.optional("recall"), None])?;
    if record.optional("tp.filtered").is_none() {
        return Ok(vec![(None, all)]);
    }

    let passing = |name, filtered_name| {
        let filtered = record.cell(filtered_name)?;
        let left = count(name)?.checked_sub(filtered.count()?);
        left.ok_or_else(|| filtered.flaw(&format!("which is more than {name}")))
    };
    let found = passing("tp", "tp.filtered")?;
    let unassessed = passing("unk", "unk.filtered")? + passing("ambi", "ambi.filtered")?;
    let pass = accuracy(found, passing("fp", "fp.filtered")?, fn_ + tp - found, unassessed);
    confirm_metrics(
        &pass,
        [record.optional("precision.filtered"), record.optional("recall.filtered"), None],
    )?;
    Ok(vec![(Some(Filter::All), all), (Some(Filter::Pass), pass)])
}

fn accuracy(tp: u64, fp: u64, fn_: u64, unassessed: u64) -> Accuracy {
    Accuracy {
        query_total: Some(tp + fp + unassessed),
        unassessed: Some(unassessed),
        ..Accuracy::from_counts(Counts { tp, query_tp: tp, fp, fn_ })
    }
}
