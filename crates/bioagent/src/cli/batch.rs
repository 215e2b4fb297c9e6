//! `bioagent batch`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, ensure};
use bioagent_qc::SampleId;
use candor::Runtime;
use candor::internal::Network;
use candor_commands::{Session, output};
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::{ConfigFile, Options};
use crate::batch::{BadRow, Format, Output, SharedPages, Summary, Wanted, jobs, read_sheet};
use crate::{Analyst, FileAccess, Request, Settings};

const SHEET_ENDINGS: [&str; 5] = [".csv", ".tsv", ".txt", ".xls", ".xlsx"];

#[derive(Debug, clap::Args)]
pub(super) struct Batch {
    /// Sample sheets (CSV, TSV or Illumina's), or sample IDs
    #[arg(value_name = "SHEET|ID", required = true)]
    samples: Vec<String>,
    /// A folder of results, for samples that have no path in a sheet; repeatable. With none, the pipeline API is read
    #[arg(long, value_name = "FOLDER")]
    results: Vec<PathBuf>,
    /// The folder for the reports, summary.tsv and MultiQC's files
    #[arg(long, value_name = "FOLDER", default_value = "bioagent-batch")]
    out: PathBuf,
    /// The reports' format; repeatable
    #[arg(long, value_delimiter = ',', default_value = "html")]
    format: Vec<Format>,
    /// How many samples are analysed at once
    #[arg(long, short, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

impl Batch {
    pub async fn execute(self, file: &ConfigFile, session: &Session) -> anyhow::Result<u8> {
        let started = Instant::now();
        let settings =
            Settings { files: FileAccess::Anywhere, ..self.options.settings(file, &session.environment)? };
        let rows = self.samples.iter().map(|typed| rows(typed)).collect::<Result<Vec<_>, _>>()?;
        let results = self.results.iter().map(|folder| existing(folder)).collect::<Result<Vec<_>, _>>()?;
        let jobs = jobs(rows.into_iter().flatten().collect(), settings.criteria.task, &results)?;
        let pages = Arc::new(SharedPages::new(Network::default(), &settings.pipeline));
        let analyst = Analyst::new(settings, &session.environment)?;
        let folder = Output::create(self.out, self.format)?;
        let runtime = Runtime::new(session.open_store().await?).with_transport(pages);

        let bar = progress_bar(session, jobs.len())?;
        let running = stream::iter(jobs)
            .enumerate()
            .map(async |(place, job)| (place, job.run(&runtime, &analyst, &folder).await));
        let mut done: Vec<_> =
            running.buffer_unordered(self.jobs.into()).inspect(|_| bar.inc(1)).collect().await;
        bar.finish_and_clear();
        runtime.store().close().await;

        done.sort_by_key(|(place, _)| *place);
        let samples = done.into_iter().map(|(_, done)| done).collect();
        let summary = Summary { id: runtime.new_id(), samples, duration: started.elapsed() };
        let written = summary.write(&folder);
        if self.json {
            output::print_json(&summary.json())?;
        } else {
            output::print(&summary.table())?;
            output::print(&format!("\nThe reports and summary.tsv are in {}", folder.folder().display()))?;
        }
        written.map(|()| summary.exit_code())
    }
}

/// A sheet that is not there is an error, and not a sample with an odd name.
fn rows(typed: &str) -> anyhow::Result<Vec<Wanted>> {
    let path = Path::new(typed);
    let has_folder = typed.contains(std::path::is_separator);
    ensure!(!(has_folder && path.is_dir()), "{typed} is a folder; name a folder of results with --results");
    if has_folder
        || path.is_file()
        || SHEET_ENDINGS.iter().any(|ending| typed.to_lowercase().ends_with(ending))
    {
        return read_sheet(path);
    }
    let row = |id: &str| {
        let request = id.parse::<SampleId>().map(Request::from);
        request.map_err(|error| BadRow { text: id.to_owned(), reason: error.to_string() })
    };
    Ok(typed.trim_end_matches(',').split(',').map(row).collect())
}

fn existing(folder: &Path) -> anyhow::Result<PathBuf> {
    ensure!(folder.is_dir(), "--results {}: it is not a folder", folder.display());
    std::path::absolute(folder).context("--results")
}

fn progress_bar(session: &Session, samples: usize) -> anyhow::Result<ProgressBar> {
    let target =
        if session.shows_progress() { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
    let style = ProgressStyle::with_template("  analysing {wide_bar} {pos}/{len} samples, {eta} left")?;
    let bar = ProgressBar::with_draw_target(Some(samples as u64), target).with_style(style);
    bar.tick();
    Ok(bar)
}
