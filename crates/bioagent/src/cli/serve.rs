//! `bioagent serve` and `bioagent worker`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use candor_commands::{Session, serve};

use super::{ConfigFile, Options};
use crate::serve::Service;
use crate::{FileAccess, KIND, Settings};

/// The options of a process that analyses for others.
#[derive(Debug, clap::Args)]
#[command(mut_arg("exit_on", |flag| flag.hide(true)), mut_arg("runs", |flag| flag.hide(true)))]
pub(super) struct ServiceOptions {
    /// Read this folder in place of the pipeline API, and nothing outside it [env: BIOAGENT_RESULTS]
    #[arg(long, value_name = "DIR", help_heading = "Services")]
    results: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

impl ServiceOptions {
    pub fn settings(&self, file: &ConfigFile, session: &Session) -> anyhow::Result<Settings> {
        let files = self.results(session).map(|folder| results_folder(&folder)).transpose()?;
        let settings = self.options()?.settings(file, &session.environment)?;
        if let (Some(folder), Some(regions)) = (self.results(session), &settings.regions) {
            check_regions(regions, &folder)?;
        }
        Ok(Settings { files: files.unwrap_or(FileAccess::Denied), ..settings })
    }

    async fn service(&self, file: &ConfigFile, session: &Session) -> anyhow::Result<Service> {
        Service::new(self.settings(file, session)?, &session.environment, session.open_store().await?)
    }

    pub fn results(&self, session: &Session) -> Option<PathBuf> {
        self.results.clone().or(session.environment.get("BIOAGENT_RESULTS").map(PathBuf::from))
    }

    pub fn options(&self) -> anyhow::Result<&Options> {
        ensure!(
            self.options.exit_on.is_none() && self.options.runs.is_empty(),
            "--exit-on and --run concern one sample, so only `analyse` takes them"
        );
        Ok(&self.options)
    }
}

pub(super) fn results_folder(folder: &Path) -> anyhow::Result<FileAccess> {
    let readable = std::fs::read_dir(folder).and_then(|_| std::path::absolute(folder));
    let folder = readable.with_context(|| format!("cannot read the results folder {}", folder.display()))?;
    // Without `.` or a closing slash, so that two spellings are the same setting.
    Ok(FileAccess::Within(folder.components().collect()))
}

/// One that lies outside would refuse every analysis.
pub(super) fn check_regions(regions: &Path, results: &Path) -> anyhow::Result<()> {
    let resolved = regions.canonicalize().with_context(|| format!("cannot read {}", regions.display()))?;
    ensure!(
        resolved.starts_with(results.canonicalize()?),
        "the --regions file must be inside the results folder"
    );
    Ok(())
}

#[derive(Debug, clap::Args)]
pub(super) struct ServeAnalyses {
    #[command(flatten)]
    serve: serve::Serve,
    #[command(flatten)]
    options: ServiceOptions,
}

impl ServeAnalyses {
    pub async fn execute(self, file: &ConfigFile, session: &Session) -> anyhow::Result<u8> {
        let session = &session.with_one_store().await?;
        let service = self.options.service(file, session).await?;
        self.serve.execute(session, service.hosting(), |jobs| service.server(jobs)).await
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct WorkOnAnalyses {
    #[command(flatten)]
    worker: serve::Worker,
    #[command(flatten)]
    options: ServiceOptions,
}

impl WorkOnAnalyses {
    pub async fn execute(self, file: &ConfigFile, session: &Session) -> anyhow::Result<u8> {
        let session = &session.with_one_store().await?;
        let service = self.options.service(file, session).await?;
        self.worker.execute(session, KIND, service.hosting()).await
    }
}
