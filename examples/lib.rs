//! Internal, with no stable API: the synthetic examples, as the commands carry them.

pub mod invoices;

use std::io::Write;
use std::path::Path;

use anyhow::{Context, ensure};

macro_rules! embedded {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!($path))),*] };
}

/// BioAgent's example: each file's path and text.
pub const RESULTS: &[(&str, &str)] = embedded![
    "profile.toml",
    "results/DEMO2_run01.summary.csv",
    "results/DEMO2_run02.extended.csv",
    "results/DEMO2_run02.summary.csv",
    "results/DEMO2_run03.summary.csv",
    "results/DEMO_run01.summary.csv",
    "results/DEMO_run02.summary.csv",
    "results/DEMO_run03.summary.csv",
    "results/DEMO_run04.summary.csv",
    "results/DEMO_run05.summary.csv",
    "results/DEMO_run06.summary.csv",
    "results/DEMO_run07.summary.csv",
    "results/DEMO_run08.summary.csv",
    "results/DEMO_run09.summary.csv",
    "results/DEMO_run10.extended.csv",
    "results/DEMO_run10.summary.csv",
    "results/README.md",
];

/// Writes the files below `folder`, unless one of them is there already.
pub fn write_out(folder: &Path, files: &[(&str, &str)]) -> anyhow::Result<()> {
    for (name, _) in files {
        let path = folder.join(name);
        ensure!(!path.exists(), "{} exists already; name another folder", path.display());
    }
    files.iter().try_for_each(|(name, text)| {
        let path = folder.join(name);
        let written = (path.parent().map_or(Ok(()), std::fs::create_dir_all))
            .and_then(|()| std::fs::File::create_new(&path)?.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_result_file_is_carried() {
        for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/results")).unwrap() {
            let path = format!("results/{}", entry.unwrap().file_name().display());
            assert!(super::RESULTS.iter().any(|(carried, _)| *carried == path), "{path}");
        }
    }
}
