//! Reports as files: writing one, and taking an earlier one away.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use bioagent_report::Report;
use candor::RunResult;
use serde::Deserialize;

use crate::KIND;

/// Larger than any report.
const MAX_REPORT_BYTES: u64 = 256 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Html,
    Md,
    Json,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Md => "md",
            Self::Json => "json",
        }
    }

    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [Self::Html, Self::Md, Self::Json]
            .into_iter()
            .find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }

    /// By marks that every release's reports have.
    fn is_a_report(self, text: &str) -> bool {
        #[derive(Deserialize)]
        struct Result {
            agent: String,
        }
        match self {
            Self::Html => text.contains("<article class=\"bioagent-report "),
            Self::Md => text.lines().any(|line| line.starts_with("- **Versions:** BioAgent ")),
            Self::Json => serde_json::from_str::<Result>(text).is_ok_and(|result| result.agent == KIND),
        }
    }
}

/// A file for a report.
#[derive(Debug, Clone)]
pub(crate) struct OutFile {
    path: PathBuf,
    format: Format,
    /// Those of the file that stood here, which the next one keeps even if that was withdrawn.
    permissions: Option<Permissions>,
}

impl OutFile {
    pub fn new(path: PathBuf, format: Format) -> Self {
        Self { permissions: permissions_of(&path), path, format }
    }

    /// Fails before anything is spent on a report that cannot be written. Leaves the file as it is, or absent.
    pub fn check(path: PathBuf) -> anyhow::Result<Self> {
        let format = Format::of(&path);
        let format = format
            .with_context(|| format!("--out {}: the name must end in .md, .html or .json", path.display()))?;
        let probe = if fs::symlink_metadata(&path).is_ok() {
            OpenOptions::new().append(true).open(&path).map(drop)
        } else {
            File::create_new(&path).and_then(|_| fs::remove_file(&path))
        };
        probe.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self::new(path, format))
    }

    /// Takes away the report that an earlier analysis left here, so that it cannot stand in for one that
    /// never ends. A file that is no report stays.
    pub fn withdraw(&self) -> anyhow::Result<()> {
        let withdraw = || -> io::Result<()> {
            // Opening a pipe could wait for ever.
            if !self.path.is_file() {
                return Ok(());
            }
            let mut bytes = Vec::new();
            File::open(&self.path)?.take(MAX_REPORT_BYTES).read_to_end(&mut bytes)?;
            if !self.format.is_a_report(&String::from_utf8_lossy(&bytes)) {
                Ok(())
            } else if self.path.is_symlink() {
                fs::write(&self.path, "")
            } else {
                fs::remove_file(&self.path)
            }
        };
        withdraw().with_context(|| format!("cannot remove the earlier report {}", self.path.display()))
    }

    pub fn write(&self, result: &RunResult, report: &Report) -> anyhow::Result<()> {
        let text = match self.format {
            Format::Md => report.markdown(),
            Format::Html => report.html(),
            Format::Json => serde_json::to_string_pretty(result)? + "\n",
        };
        replace(&self.path, text.as_bytes(), self.permissions.clone())
    }
}

/// Leaves the old file whole if the new one cannot be written, as on a full disk.
pub(crate) fn replace_file(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    replace(path, content, permissions_of(path))
}

fn permissions_of(path: &Path) -> Option<Permissions> {
    fs::metadata(path).ok().map(|old| old.permissions())
}

fn replace(path: &Path, content: &[u8], permissions: Option<Permissions>) -> anyhow::Result<()> {
    let replace = || -> io::Result<()> {
        // A link or a device must stay what it is.
        if fs::symlink_metadata(path).is_ok_and(|old| !old.is_file()) {
            return fs::write(path, content);
        }
        let folder = path.parent().unwrap_or(path);
        let mut new = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        permissions.into_iter().try_for_each(|old| new.as_file().set_permissions(old))?;
        new.write_all(content)?;
        new.persist(path).map(drop).map_err(|failed| failed.error)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
