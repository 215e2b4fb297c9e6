//! From the paths that were given to the files that belong to the sample.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::candidate::Candidate;
use super::names::natural_key;
use super::{ReadError, ReadOptions, by_products};
use crate::evidence::Skipped;
use crate::value::SampleId;

/// Enough to show what a folder holds, when it holds nothing for the sample.
const OTHERS_KEPT: usize = 200;

#[derive(Default)]
pub(super) struct Found {
    pub candidates: Vec<Candidate>,
    pub skipped: Vec<Skipped>,
    pub others: Vec<String>,
}

impl Found {
    pub fn skip(&mut self, path: &Path, reason: impl Into<String>) {
        self.skipped.push(Skipped { path: path.display().to_string(), reason: reason.into() });
    }
}

pub(super) struct Walk<'a> {
    sample: &'a SampleId,
    options: &'a ReadOptions,
    /// `options.root`, with its links resolved.
    root: Option<PathBuf>,
    /// By resolved path: the argument and the path that first led to a file.
    seen: BTreeMap<PathBuf, (usize, PathBuf)>,
    entries: usize,
    pub found: Found,
}

impl<'a> Walk<'a> {
    pub fn new(sample: &'a SampleId, options: &'a ReadOptions) -> Result<Self, ReadError> {
        let resolve = |root: &PathBuf| root.canonicalize().map_err(|error| ReadError::io(root, &error));
        let root = options.root.as_ref().map(resolve).transpose()?;
        Ok(Self { sample, options, root, seen: BTreeMap::new(), entries: 0, found: Found::default() })
    }

    /// The path to open for one that was given, and what it resolves to.
    pub fn locate(&self, given: &Path) -> Result<(PathBuf, PathBuf), ReadError> {
        let path = self.root.as_ref().map_or_else(|| given.to_owned(), |root| root.join(given));
        let resolved = self.resolve(&path, given)?;
        Ok((path, resolved))
    }

    fn resolve(&self, path: &Path, shown: &Path) -> Result<PathBuf, ReadError> {
        let is_inside = |resolved: &Path| self.root.as_ref().is_none_or(|root| resolved.starts_with(root));
        let outside = || ReadError::OutsideRoot { path: shown.display().to_string() };
        match path.canonicalize() {
            Ok(resolved) if is_inside(&resolved) => Ok(resolved),
            Ok(_) => Err(outside()),
            Err(error) => {
                // Whether a path outside the root exists is not told either.
                let nearest = path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
                let climbs = path.components().any(|part| part == Component::ParentDir);
                let may_tell =
                    self.root.is_none() || (!climbs && nearest.is_some_and(|path| is_inside(&path)));
                Err(if may_tell { ReadError::io(shown, &error) } else { outside() })
            }
        }
    }

    pub fn add(&mut self, argument: usize, given: &Path) -> Result<(), ReadError> {
        let (path, resolved) = self.locate(given)?;
        if !resolved.is_dir() {
            return self.keep(Candidate { path, argument, below: None }, resolved);
        }
        let before = self.found.candidates.len();
        self.folder(argument, &path, Path::new(""), &mut vec![resolved])?;
        if self.found.candidates.len() == before {
            self.found.skip(&path, format!("a folder with no result file named for {}", self.sample));
        }
        Ok(())
    }

    /// Links are followed, since workflow managers publish results as links. `open` holds the
    /// folders that are being read, so that a link back to one of them is noticed.
    fn folder(
        &mut self,
        argument: usize,
        folder: &Path,
        below: &Path,
        open: &mut Vec<PathBuf>,
    ) -> Result<(), ReadError> {
        let depth = self.options.limits.depth;
        if open.len() > depth {
            return Err(limit(folder, format!("it lies more than {depth} folders deep")));
        }
        for name in self.list(folder)? {
            let (path, below) = (folder.join(&name), below.join(&name));
            let is_own = self.sample.is_word_in(&below.to_string_lossy());
            let is_folder = path.is_dir();
            let by_product = if name.to_string_lossy().starts_with('.') {
                Some("hidden")
            } else {
                by_products::by_name(&path).filter(|_| !is_folder)
            };
            if let Some(reason) = by_product {
                if is_own {
                    self.found.skip(&path, reason);
                }
            } else if is_folder {
                match self.resolve(&path, &path) {
                    Ok(resolved) if open.contains(&resolved) => {
                        self.found.skip(&path, "a link to a folder above it")
                    }
                    Ok(resolved) => {
                        open.push(resolved);
                        self.folder(argument, &path, &below, open)?;
                        open.pop();
                    }
                    Err(ReadError::OutsideRoot { .. }) if !is_own => {
                        self.found.skip(&path, "a link out of the folder that may be read");
                    }
                    Err(error) => return Err(error),
                }
            } else if is_own {
                let resolved = self.resolve(&path, &path)?;
                self.keep(Candidate { path, argument, below: Some(below) }, resolved)?;
            } else if self.found.others.len() < OTHERS_KEPT {
                self.found.others.push(below.display().to_string());
            }
        }
        Ok(())
    }

    /// A folder's names, with links last so that a file goes by its own name.
    fn list(&mut self, folder: &Path) -> Result<Vec<PathBuf>, ReadError> {
        let failed = |error| ReadError::io(folder, &error);
        let mut names = Vec::new();
        for entry in fs::read_dir(folder).map_err(failed)? {
            self.entries += 1;
            if self.entries > self.options.limits.entries {
                return Err(limit(
                    folder,
                    format!("the folders hold more than {} entries", self.options.limits.entries),
                ));
            }
            let entry = entry.map_err(failed)?;
            names.push((entry.file_type().map_err(failed)?.is_symlink(), PathBuf::from(entry.file_name())));
        }
        names.sort_by_cached_key(|(is_link, name)| {
            (*is_link, natural_key(&name.to_string_lossy()), name.clone())
        });
        Ok(names.into_iter().map(|(_, name)| name).collect())
    }

    fn keep(&mut self, candidate: Candidate, resolved: PathBuf) -> Result<(), ReadError> {
        match self.seen.get(&resolved) {
            Some((argument, first)) if *argument == candidate.argument => {
                self.found.skip(&candidate.path, format!("the same file as {}", first.display()));
            }
            Some((_, first)) => {
                let (first, second) = (first.display().to_string(), candidate.path.display().to_string());
                return Err(ReadError::GivenTwice { first, second });
            }
            None if self.seen.len() >= self.options.limits.files => {
                return Err(limit(
                    &candidate.path,
                    format!("the sample has more than {} files", self.options.limits.files),
                ));
            }
            None => {
                self.seen.insert(resolved, (candidate.argument, candidate.path.clone()));
                self.found.candidates.push(candidate);
            }
        }
        Ok(())
    }
}

fn limit(path: &Path, limit: String) -> ReadError {
    ReadError::Limit { path: path.display().to_string(), limit }
}
