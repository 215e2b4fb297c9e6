//! `--out FILE`.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use bioagent_report::Report;
use candor::RunResult;

#[derive(Debug, Clone, Copy)]
enum Format {
    Markdown,
    Html,
    Json,
}

/// A file for the report, known to be writable before anything is spent on the report.
#[derive(Debug, Clone)]
pub struct OutFile {
    path: PathBuf,
    format: Format,
}

impl OutFile {
    /// Leaves the file as it is, or absent.
    pub fn check(path: PathBuf) -> anyhow::Result<Self> {
        let extension = path.extension().map(|extension| extension.to_string_lossy().to_lowercase());
        let format = match extension.as_deref() {
            Some("md") => Format::Markdown,
            Some("html") => Format::Html,
            Some("json") => Format::Json,
            _ => bail!("--out {}: the name must end in .md, .html or .json", path.display()),
        };
        let probe = if fs::symlink_metadata(&path).is_ok() {
            OpenOptions::new().append(true).open(&path).map(drop)
        } else {
            fs::File::create_new(&path).and_then(|_| fs::remove_file(&path))
        };
        probe.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path, format })
    }

    pub fn write(&self, result: &RunResult, report: &Report) -> anyhow::Result<()> {
        let text = match self.format {
            Format::Markdown => report.markdown(),
            Format::Html => report.html(),
            Format::Json => serde_json::to_string_pretty(result)? + "\n",
        };
        replace_file(&self.path, text.as_bytes())
    }
}

/// Leaves the old file whole if the new one cannot be written, as on a full disk.
pub fn replace_file(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    let replace = || -> std::io::Result<()> {
        let old = match fs::symlink_metadata(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        // A link or a device must stay what it is.
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fs::write(path, content);
        }
        let folder = path.parent().unwrap_or(path);
        let mut new = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
        old.iter().try_for_each(|old| new.as_file().set_permissions(old.permissions()))?;
        new.write_all(content)?;
        new.persist(path).map(drop).map_err(|failed| failed.error)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
