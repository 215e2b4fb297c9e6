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

#[derive(Default, Deserialize)]
struct Arguments {
    #[serde(rename = "ref")]
    reference: Option<String>,
    vcf2: Option<String>,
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
    let arguments = file.final_args.unwrap_or_default();
    let info = RunInfo {
        version: known(file.version),
        truth: known(arguments.vcf1),
        confident_regions: known(arguments.fp_bedfile),
        engine: known(arguments.engine),
        query: known(arguments.vcf2),
        reference: known(arguments.reference),
    };
    Ok((Format::HappyRunInfo, Content::RunInfo(info, date)))
}
