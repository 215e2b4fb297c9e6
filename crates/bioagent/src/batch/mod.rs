//! Many samples at once: one run and one report each, and a summary of them all.

mod multiqc;
mod pages;
mod sheet;
mod summary;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use bioagent_qc::{SampleId, Task};
use candor::{RunResult, Runtime};
use candor_commands::USAGE_ERROR;

pub(crate) use self::pages::SharedPages;
pub use self::sheet::read_sheet;
use self::summary::Figures;
pub(crate) use self::summary::Summary;
use crate::cli::{OutFile, replace_file};
use crate::{Analyst, Request, Stored};

const MAX_SAMPLES: usize = 10_000;
const REPORTS: &str = "reports";

/// One row of a sheet, or one ID of a list.
pub type Wanted = Result<Request, BadRow>;

#[derive(Debug)]
pub struct BadRow {
    /// What stood in the place of the sample's ID.
    pub text: String,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Html,
    Md,
    Json,
}

impl Format {
    fn extension(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Md => "md",
            Self::Json => "json",
        }
    }
}

/// Where a batch's files go.
pub(crate) struct Output {
    folder: PathBuf,
    formats: Vec<Format>,
}

impl Output {
    /// Fails before anything is spent if the folder cannot be written.
    pub fn create(folder: PathBuf, formats: Vec<Format>) -> anyhow::Result<Self> {
        let reports = folder.join(REPORTS);
        std::fs::create_dir_all(&reports).with_context(|| format!("cannot create {}", reports.display()))?;
        let output = Self { folder, formats };
        // If this batch is interrupted, an earlier one's verdicts must not stand in for its own.
        [summary::TSV_FILE, multiqc::SECTION_FILE, multiqc::GENERAL_FILE]
            .into_iter()
            .try_for_each(|name| output.write(name, b""))?;
        Ok(output)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn write(&self, name: &str, content: &[u8]) -> anyhow::Result<()> {
        replace_file(&self.folder.join(name), content)
    }
}

/// A sample's place in the batch.
pub(crate) struct Job {
    wanted: Wanted,
    /// How many jobs, this one included, would have had the same file name.
    namesakes: usize,
}

/// Rows with the same sample and task become one job with all of their paths, as a sheet has a row for
/// each lane or file. A job with no path gets `results`.
pub(crate) fn jobs(rows: Vec<Wanted>, task: Task, results: &[PathBuf]) -> anyhow::Result<Vec<Job>> {
    let (mut jobs, mut places, mut stems) = (Vec::<Job>::new(), HashMap::new(), HashMap::new());
    for wanted in rows {
        let mut namesakes = 1;
        if let Ok(request) = &wanted {
            match places.entry((request.sample_id.clone(), request.task.unwrap_or(task).name())) {
                Entry::Vacant(place) => drop(place.insert(jobs.len())),
                Entry::Occupied(place) => {
                    if let Some(Job { wanted: Ok(first), .. }) = jobs.get_mut::<usize>(*place.get()) {
                        let new: Vec<_> =
                            request.paths.iter().filter(|path| !first.paths.contains(path)).collect();
                        first.paths.extend(new.into_iter().cloned());
                    }
                    continue;
                }
            }
            // Many file systems ignore letter case.
            namesakes = *stems
                .entry(stem(&request.sample_id).to_lowercase())
                .and_modify(|seen| *seen += 1)
                .or_insert(1);
        }
        jobs.push(Job { wanted, namesakes });
        ensure!(jobs.len() <= MAX_SAMPLES, "a batch takes at most {MAX_SAMPLES} samples");
    }
    for request in jobs.iter_mut().flat_map(|job| &mut job.wanted).filter(|request| request.paths.is_empty())
    {
        request.paths = results.to_vec();
    }
    Ok(jobs)
}

/// An ID is safe in a path already, but file systems differ on which other letters are the same.
fn stem(sample: &SampleId) -> String {
    sample.as_str().replace(|c: char| !c.is_ascii(), "_")
}

/// What became of one job.
pub(crate) struct Done {
    sample_id: String,
    /// The ID, made unique in the batch. `None` for a bad row.
    name: Option<String>,
    result: Option<RunResult>,
    /// `None` unless there is a verdict.
    figures: Option<Figures>,
    /// Relative to the output folder.
    files: Vec<String>,
    /// A bad row, or a local failure.
    error: Option<String>,
    exit_code: u8,
}

impl Job {
    /// Whatever goes wrong stays with this job.
    pub async fn run(self, runtime: &Runtime, analyst: &Analyst, output: &Output) -> Done {
        let undone = |sample_id, name, error| Done {
            sample_id,
            name,
            result: None,
            figures: None,
            files: Vec::new(),
            error,
            exit_code: USAGE_ERROR,
        };
        let request = match self.wanted {
            Ok(request) => request,
            Err(BadRow { text, reason }) => return undone(text, None, Some(reason)),
        };
        // No ID holds a tilde, so this cannot be another sample's name.
        let suffix = if self.namesakes > 1 { format!("~{}", self.namesakes) } else { String::new() };
        let sample = &request.sample_id;
        let stem = stem(sample) + &suffix;
        let mut done = undone(sample.to_string(), Some(format!("{sample}{suffix}")), None);
        if let Err(error) = done.analyse(request, &stem, runtime, analyst, output).await {
            done.error = Some(format!("{error:#}"));
        }
        done
    }
}

impl Done {
    async fn analyse(
        &mut self,
        request: Request,
        stem: &str,
        runtime: &Runtime,
        analyst: &Analyst,
        output: &Output,
    ) -> anyhow::Result<()> {
        let result = self.result.insert(runtime.run(analyst, request).await?);
        let report = Stored::load(runtime.store(), &result.id).await?.report()?;
        let report = report.context("the run's report is no longer in the store")?;
        self.figures = Figures::of(&report);
        for format in &output.formats {
            let file = format!("{REPORTS}/{stem}.{}", format.extension());
            OutFile::check(output.folder.join(&file))?.write(result, &report)?;
            self.files.push(file);
        }
        self.exit_code = crate::exit_code(result, analyst.settings().exit_on);
        Ok(())
    }
}
