//! `bioagent samples`.

use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};
use bioagent_qc::{PathPattern, SampleId, SampleRuns, survey};
use candor::Outcome;
use candor_cli::{Session, output};

use super::{ConfigFile, Options};
use crate::sources::files::read_options;
use crate::sources::sample_list;
use crate::{FileAccess, Settings};

#[derive(Debug, clap::Args)]
pub(super) struct Samples {
    /// Folders of results. With none, the pipeline API is read
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print [{sample_id, runs}]
    #[arg(long)]
    json: bool,
    /// How paths below a folder name samples and runs, as in "{sample}/{run}"
    #[arg(long)]
    pattern: Option<PathPattern>,
    /// The pipeline API [env: PIPELINE_API_BASE] [default: http://localhost:8000]
    #[arg(long, value_name = "URL")]
    pipeline: Option<String>,
    /// Taken as `analyse` takes it; this command sends nothing to PubMed
    #[arg(long)]
    offline: bool,
}

/// The samples that `analyse` accepts, and a line on each thing that is left out.
type Listed = (Vec<SampleRuns>, Vec<String>);

impl Samples {
    pub async fn execute(self, file: &ConfigFile, session: &Session) -> anyhow::Result<u8> {
        let Self { paths, json, pattern, pipeline, offline } = self;
        let settings = Options { pattern, pipeline, offline, ..Options::default() }
            .settings(file, &session.environment)?;
        let (samples, left_out) = if paths.is_empty() {
            in_pipeline(&settings, session).await?
        } else {
            in_folders(settings, paths).await?
        };

        if json {
            output::print_json(&samples)?;
        } else if !samples.is_empty() {
            let rows = samples.iter().map(|sample| [sample.sample_id.to_string(), sample.runs.to_string()]);
            let rows: Vec<_> = [["SAMPLE", "RUNS"].map(str::to_owned)].into_iter().chain(rows).collect();
            output::print(&output::table(&rows))?;
        }
        left_out.iter().for_each(|line| output::aside(&output::inert(line)));
        let outcome = match (samples.is_empty(), left_out.is_empty()) {
            (true, true) => {
                output::aside("No sample was found.");
                Outcome::Refused
            }
            (true, false) => Outcome::Refused,
            (false, false) => Outcome::Partial,
            (false, true) => Outcome::Complete,
        };
        Ok(outcome.exit_code())
    }
}

async fn in_folders(settings: Settings, folders: Vec<PathBuf>) -> anyhow::Result<Listed> {
    for path in &folders {
        ensure!(!path.is_file(), "{} is a file; name a folder of results", path.display());
    }
    let options =
        read_options(&Settings { files: FileAccess::Anywhere, ..settings }).context("no file may be read")?;
    let found = tokio::task::spawn_blocking(move || survey(&folders, &options)).await?;
    let found = found.map_err(|error| anyhow!("{error}. {}", error.advice()))?;
    let refused =
        found.refused.iter().map(|(id, error)| format!("{id} is left out: {error}. {}", error.advice()));
    let unnamed = found.unnamed.first().map(|first| {
        let count = found.unnamed.len();
        format!(
            "No usable sample ID is in the path of {count} of the results, such as {first}. Try --pattern."
        )
    });
    Ok((found.samples, refused.chain(unnamed).collect()))
}

async fn in_pipeline(settings: &Settings, session: &Session) -> anyhow::Result<Listed> {
    let (mut samples, mut left_out) = (Vec::new(), Vec::new());
    match sample_list::fetch(settings, &session.environment).await? {
        Err(gaps) => left_out.extend(gaps.iter().map(|gap| {
            format!("The runs at {} could not be listed: {}: {}", settings.pipeline, gap.reason(), gap.detail)
        })),
        Ok(counts) => {
            for (id, runs) in counts {
                match id.parse::<SampleId>() {
                    Ok(sample_id) if sample_id.as_str() == id => samples.push(SampleRuns { sample_id, runs }),
                    Ok(_) => left_out.push(format!("{id:?} is left out: it has spaces around it.")),
                    Err(error) => left_out.push(format!("{id:?} is left out: {error}.")),
                }
            }
        }
    }
    Ok((samples, left_out))
}
