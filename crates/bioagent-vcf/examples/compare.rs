//! Prints a comparison as JSON: `compare SAMPLE [--regions BED] VCF VCF…`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bioagent_vcf::{Options, Regions, compare};

fn run(arguments: &[String]) -> Result<String, Box<dyn Error>> {
    let (sample, regions, files) = match arguments {
        [sample, flag, bed, files @ ..] if flag == "--regions" => {
            (sample, Some(Regions::read(Path::new(bed))?), files)
        }
        [sample, files @ ..] => (sample, None, files),
        [] => return Err("usage: compare SAMPLE [--regions BED] VCF VCF…".into()),
    };
    let replicates: Vec<_> =
        files.iter().zip(1..).map(|(file, number)| (format!("rep{number}"), PathBuf::from(file))).collect();
    Ok(serde_json::to_string(&compare(
        sample,
        &replicates,
        Options { regions: regions.as_ref(), column: None },
        &|_, _| {},
    )?)?)
}

fn main() -> ExitCode {
    match run(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(json) => {
            println!("{json}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
