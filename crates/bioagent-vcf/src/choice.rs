//! Which of a VCF's sample columns is read.

use crate::error::Cause;
use crate::giab::giab_alias;
use crate::header::Header;

#[derive(Debug, Default)]
pub struct Column {
    pub index: usize,
    pub name: String,
    pub is_tumour: bool,
}

/// The column that is `wanted`, else the sample's, else the tumour's. A lone column is read whatever it is
/// called, so that one option serves a joint file beside a single one.
pub fn column(header: &Header, sample: &str, wanted: Option<&str>) -> Result<Column, Cause> {
    let find = |fits: &dyn Fn(&str) -> bool| -> Vec<(usize, &String)> {
        header.samples.iter().enumerate().filter(|(_, name)| fits(name)).collect()
    };
    let is_alias = |name: &str| giab_alias(name).is_some_and(|nist| giab_alias(sample) == Some(nist));
    let rules = match wanted {
        _ if header.samples.len() == 1 => vec![find(&|_| true)],
        Some(wanted) => vec![find(&|name| name == wanted)],
        None => vec![find(&|name| name == sample), find(&is_alias), find(&|name| is_tumour(header, name))],
    };
    let samples = || header.samples.clone();
    match rules.into_iter().find(|found| !found.is_empty()).unwrap_or_default().as_slice() {
        &[(index, name)] => Ok(Column { index, name: name.clone(), is_tumour: is_tumour(header, name) }),
        [(_, first), (_, second), ..] if first == second => Err(Cause::SampleRepeated((*first).clone())),
        _ => Err(match wanted {
            Some(wanted) => Cause::ColumnMissing { column: wanted.to_owned(), samples: samples() },
            None => Cause::SampleMissing { sample: sample.to_owned(), samples: samples() },
        }),
    }
}

fn is_tumour(header: &Header, column: &str) -> bool {
    if header.samples.iter().any(|name| header.tumours.iter().any(|tumour| tumour == name.as_bytes())) {
        return header.tumours.iter().any(|tumour| tumour == column.as_bytes());
    }
    ["TUMOR", "TUMOUR"].iter().any(|name| column.eq_ignore_ascii_case(name))
        && header.samples.iter().any(|name| name.eq_ignore_ascii_case("NORMAL"))
}
