//! All that a folder holds, listed once and indexed by the words of its paths.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::by_products;
use super::error::ReadError;
use super::names::natural_key;
use super::owner::{Id, PathPattern, Trail};

pub(super) struct Entry {
    pub below: PathBuf,
    /// Why it is passed over, whoever's it is.
    pub by_product: Option<&'static str>,
}

#[derive(Default)]
pub(super) struct Listing {
    pub entries: Vec<Entry>,
    by_word: HashMap<String, Vec<usize>>,
}

/// What a listing may not exceed.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub depth: usize,
    pub entries: usize,
}

impl Listing {
    pub fn of(folder: &Path, bounds: Bounds, pattern: Option<&PathPattern>) -> Result<Self, ReadError> {
        let resolved = folder.canonicalize().map_err(|error| ReadError::io(folder, &error))?;
        let mut descent = Descent { bounds, looked_at: 0, open: vec![resolved], entries: Vec::new() };
        descent.folder(folder, Path::new(""))?;

        let mut by_word: HashMap<String, Vec<usize>> = HashMap::new();
        for (at, entry) in descent.entries.iter().enumerate() {
            let trail = Trail::of(&entry.below);
            // A pattern may end an ID within a word.
            let sample = pattern.and_then(|pattern| trail.by_pattern(pattern)).map(|(id, _)| Id::of(&id));
            for word in trail.words().chain(sample.iter().flat_map(Id::words)) {
                let holders = by_word.entry(word.to_owned()).or_default();
                if holders.last() != Some(&at) {
                    holders.push(at);
                }
            }
        }
        Ok(Self { entries: descent.entries, by_word })
    }

    /// The entries with the rarest of the ID's words, among which are all that could be its own.
    pub fn near(&self, id: &Id) -> Vec<&Entry> {
        let holders = id.words().map(|word| self.by_word.get(word).map_or(&[][..], Vec::as_slice));
        let fewest = holders.min_by_key(|holders| holders.len()).unwrap_or_default();
        fewest.iter().filter_map(|&at| self.entries.get(at)).collect()
    }

    /// The entries that could be results.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().filter(|entry| entry.by_product.is_none()).map(|entry| entry.below.as_path())
    }
}

struct Descent {
    bounds: Bounds,
    looked_at: usize,
    /// The folders that are being read, with their links resolved, so that a link back is noticed.
    open: Vec<PathBuf>,
    entries: Vec<Entry>,
}

impl Descent {
    /// Links are followed, since workflow managers publish results as links.
    fn folder(&mut self, folder: &Path, below: &Path) -> Result<(), ReadError> {
        if self.open.len() > self.bounds.depth {
            return Err(ReadError::limit(
                folder,
                format!("it lies more than {} folders deep", self.bounds.depth),
            ));
        }
        for (name, kind) in self.names(folder)? {
            let (path, below) = (folder.join(&name), below.join(&name));
            let by_product = if name.as_os_str().as_encoded_bytes().starts_with(b".") {
                Some("hidden")
            } else if kind.is_dir() || (kind.is_symlink() && path.is_dir()) {
                let resolved = path.canonicalize().map_err(|error| ReadError::io(&path, &error))?;
                if !self.open.iter().any(|open| open.starts_with(&resolved)) {
                    self.open.push(resolved);
                    self.folder(&path, &below)?;
                    self.open.pop();
                    continue;
                }
                Some("a link to a folder above it")
            } else {
                by_products::by_name(&path)
            };
            self.entries.push(Entry { below, by_product });
        }
        Ok(())
    }

    /// With links last, so that a file goes by its own name.
    fn names(&mut self, folder: &Path) -> Result<Vec<(PathBuf, fs::FileType)>, ReadError> {
        let failed = |error| ReadError::io(folder, &error);
        let mut names = Vec::new();
        for entry in fs::read_dir(folder).map_err(failed)? {
            self.looked_at += 1;
            if self.looked_at > self.bounds.entries {
                return Err(ReadError::limit(
                    folder,
                    format!("the folders hold more than {} entries", self.bounds.entries),
                ));
            }
            let entry = entry.map_err(failed)?;
            names.push((PathBuf::from(entry.file_name()), entry.file_type().map_err(failed)?));
        }
        names.sort_by_cached_key(|(name, kind)| {
            (kind.is_symlink(), name.to_str().map(natural_key), name.clone())
        });
        Ok(names)
    }
}
