//! hap.py's `runinfo.json`. Its `environment` may hold secrets, so only named fields are read.

use jiff::civil::DateTime;
use serde::Deserialize;

use super::{Content, Flaw};
use crate::evidence::{Format, RunInfo};
use crate::value::{in_utc, parse_instant};

#[derive(Deserialize)]
struct File {
    timestamp: String,
    version: Option<String>,
    final_args: Option<Arguments>,
}

#[derive(Deserialize)]
struct Arguments {
    vcf1: Option<String>,
    fp_bedfile: Option<String>,
    engine: Option<String>,
}

pub(super) fn read(text: &str) -> Result<(Format, Content), Flaw> {
    let file: File = serde_json::from_str(text)?;
    // hap.py writes `Tue Mar 31 14:00:00 2026`, in a time zone that it does not record.
    let after_weekday = file.timestamp.split_whitespace().skip(1).collect::<Vec<_>>().join(" ");
    let date = parse_instant(&file.timestamp)
        .or_else(|| in_utc(DateTime::strptime("%b %d %H:%M:%S %Y", &after_weekday).ok()?))
        .ok_or_else(|| Flaw::new("its timestamp is not a date like \"Tue Mar 31 14:00:00 2026\""))?;

    let known = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let (truth, confident_regions, engine) = match file.final_args {
        Some(arguments) => (known(arguments.vcf1), known(arguments.fp_bedfile), known(arguments.engine)),
        None => (None, None, None),
    };
    let info = RunInfo { version: known(file.version), truth, confident_regions, engine };
    Ok((Format::HappyRunInfo, Content::RunInfo(info, date)))
}
