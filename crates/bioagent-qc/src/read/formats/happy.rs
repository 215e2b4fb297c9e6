//! hap.py's `summary.csv` and `extended.csv`. The second is the first with more rows and columns.

use std::collections::BTreeSet;

use super::cell::{confirm_metrics, confirm_total};
use super::table::{Record, Table};
use super::{Content, Flaw, results};
use crate::evidence::{Accuracy, Benchmarker, Counts, Filter, Format, Row, Stratum};
use crate::metric::VariantType;
use crate::value::Finite;

pub(super) fn read(text: &str) -> Result<(Format, Content), Flaw> {
    let table = Table::parse(text, &["TRUTH.TOTAL", "METRIC.Recall"])?;
    let mut seen = BTreeSet::new();
    let (mut keys, mut rows) = (Vec::new(), Vec::new());
    for record in table.records() {
        let record = record.whole()?;
        let Some(key) = Key::of(record)? else { continue };
        if !seen.insert(key.clone()) {
            return Err(record.flaw("this row's type and filter came before; keep one run in each file"));
        }
        let accuracy = accuracy(record)?;
        let stratum = match (&key.subtype, &key.subset) {
            (None, None) => Some(None),
            (None, Some(region)) => Some(Some(Stratum::Region(region.clone()))),
            (Some(size), None) if key.variant_type == VariantType::Indel => {
                Some(Some(Stratum::IndelSize(size.clone())))
            }
            // Each size within each region is too fine to report, and is most of the file.
            (Some(_), _) => None,
        };
        rows.extend(stratum.map(|stratum| Row {
            variant_type: key.variant_type,
            filter: key.filter,
            stratum,
            accuracy,
        }));
        keys.push(key);
    }
    if !rows.iter().any(|row| row.stratum.is_none()) {
        return Err(Flaw::new("it has no total row, where Subtype, Subset, Genotype and QQ are all *"));
    }
    if let Some(expected) = lost_rows(&keys, table.ends_in_newline()) {
        return Err(table.cut_off_before(&expected));
    }
    let is_extended = table.has("Subset") || table.has("Subtype");
    Ok(results(
        if is_extended { Format::HappyExtended } else { Format::HappySummary },
        Benchmarker::Happy,
        rows,
    ))
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    variant_type: VariantType,
    subtype: Option<String>,
    subset: Option<String>,
    filter: Option<Filter>,
}

impl Key {
    /// `None` for a row that is not judged: a ROC point, one genotype, or the SEL filter.
    fn of(record: Record<'_>) -> Result<Option<Self>, Flaw> {
        let narrowed =
            |name| record.optional(name).filter(|cell| !cell.is("*")).map(|cell| cell.text.to_owned());
        let variant_type = match record.cell("Type")? {
            cell if cell.is("SNP") || cell.is("SNV") => VariantType::Snv,
            cell if cell.is("INDEL") => VariantType::Indel,
            cell if cell.is("Type") => return Err(record.flaw("a second header; keep one run in each file")),
            cell => return Err(cell.flaw("where SNP or INDEL was expected")),
        };
        let filter = match record.optional("Filter") {
            Some(cell) if cell.is("SEL") => return Ok(None),
            Some(cell) => Some(cell.text.parse().map_err(|_| cell.flaw("where ALL or PASS was expected"))?),
            None => None,
        };
        let key = Self { variant_type, subtype: narrowed("Subtype"), subset: narrowed("Subset"), filter };
        Ok((narrowed("QQ").is_none() && narrowed("Genotype").is_none()).then_some(key))
    }
}

fn accuracy(record: Record<'_>) -> Result<Accuracy, Flaw> {
    let count = |name| record.cell(name)?.count();
    let (tp, fn_, fp) = (count("TRUTH.TP")?, count("TRUTH.FN")?, count("QUERY.FP")?);
    confirm_total(record.cell("TRUTH.TOTAL")?, tp + fn_)?;

    let (query_total, unassessed) = (record.cell("QUERY.TOTAL")?, count("QUERY.UNK")?);
    let not_tp = fp + unassessed;
    let too_small = || query_total.flaw(&format!("but QUERY.FP and QUERY.UNK alone add up to {not_tp}"));
    let query_tp = query_total.count()?.checked_sub(not_tp).ok_or_else(too_small)?;
    if let Some(printed) = record.optional("QUERY.TP") {
        confirm_total(query_total, printed.count()? + not_tp)?;
    }

    // With no transversions the ratio is printed as `inf`.
    let titv =
        |name| record.optional(name).filter(|cell| !cell.is("inf")).map_or(Ok(None), |cell| cell.number());
    let accuracy = Accuracy {
        query_total: Some(query_tp + not_tp),
        unassessed: Some(unassessed),
        genotype_errors: record.optional("FP.gt").map_or(Ok(None), |cell| cell.optional_count())?,
        truth_titv: titv("TRUTH.TOTAL.TiTv_ratio")?,
        query_titv: titv("QUERY.TOTAL.TiTv_ratio")?,
        assessed_titv: assessed_titv(record)?,
        ..Accuracy::from_counts(Counts { tp, query_tp, fp, fn_ })
    };
    confirm_metrics(
        &accuracy,
        ["METRIC.Precision", "METRIC.Recall", "METRIC.F1_Score"].map(|name| record.optional(name)),
    )?;
    Ok(accuracy)
}

/// Only the extended table counts transitions and transversions.
fn assessed_titv(record: Record<'_>) -> Result<Option<Finite>, Flaw> {
    let count = |name| record.optional(name).map_or(Ok(None), |cell| cell.optional_count());
    let sum = |tp, fp| Ok::<_, Flaw>(count(tp)?.zip(count(fp)?).map(|(tp, fp)| (tp + fp) as f64));
    let counts = sum("QUERY.TP.ti", "QUERY.FP.ti")?.zip(sum("QUERY.TP.tv", "QUERY.FP.tv")?);
    Ok(counts.and_then(|(transitions, transversions)| Finite::new(transitions / transversions).ok()))
}

/// The rows that should follow the last one. hap.py writes INDEL before SNP, ALL before PASS, and
/// the same regions for each type. A file that lost every SNP row at a line's end looks like a run
/// with indels only; it is judged incomplete.
fn lost_rows(keys: &[Key], ends_in_newline: bool) -> Option<String> {
    let last = keys.last()?;
    let has = |wanted: Key| keys.contains(&wanted);
    let has_both_filters =
        |key: &Key| key.filter == Some(Filter::Pass) && has(Key { filter: Some(Filter::All), ..key.clone() });
    let lacks_pass =
        last.filter == Some(Filter::All) && !has(Key { filter: Some(Filter::Pass), ..last.clone() });
    if lacks_pass && keys.iter().find(|key| key.filter == Some(Filter::Pass)).is_some_and(has_both_filters) {
        return Some("the PASS row that should follow".to_owned());
    }
    if !ends_in_newline && keys.iter().all(|key| key.variant_type == VariantType::Indel) {
        return Some("a line end or any SNP row".to_owned());
    }
    let regions = |variant_type| -> Vec<&Option<String>> {
        keys.iter()
            .filter(|key| key.variant_type == variant_type && key.subtype.is_none())
            .map(|key| &key.subset)
            .collect()
    };
    let (of_indels, of_snvs) = (regions(VariantType::Indel), regions(VariantType::Snv));
    let next = of_indels.strip_prefix(of_snvs.as_slice())?.first()?.as_ref()?;
    (last.variant_type == VariantType::Snv).then(|| format!("the SNP rows of {next}"))
}
