//! Which of many files have the same bytes. Only files of one size are ever read, and each of them once.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use sha2::{Digest, Sha256};

/// Each file comes with a `T` that says where it was found.
pub(super) struct Twins<T> {
    by_size: HashMap<u64, OfOneSize<T>>,
}

struct OfOneSize<T> {
    files: Vec<(PathBuf, T)>,
    sorted: OnceLock<Sorted>,
}

#[derive(Default)]
struct Sorted {
    content_of: HashMap<PathBuf, Content>,
    holders: HashMap<Content, Vec<usize>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Content {
    Hashed(Vec<u8>),
    /// Of the file at this resolved path, which need not or cannot be read.
    Unread(PathBuf),
}

fn size(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| file.len())
}

impl<T> Twins<T> {
    pub fn among(files: impl IntoIterator<Item = (PathBuf, T)>) -> Self {
        let mut by_size: HashMap<u64, OfOneSize<T>> = HashMap::new();
        for (size, file) in files.into_iter().filter_map(|file| Some((size(&file.0)?, file))) {
            let empty = || OfOneSize { files: Vec::new(), sorted: OnceLock::new() };
            by_size.entry(size).or_insert_with(empty).files.push(file);
        }
        Self { by_size }
    }

    /// The files with the bytes of `path`, itself included.
    pub fn of(&self, path: &Path) -> impl Iterator<Item = &(PathBuf, T)> {
        let found = size(path).and_then(|size| self.by_size.get(&size)).and_then(|group| {
            let sorted = group.sorted.get_or_init(|| sort(&group.files));
            let holders = sorted.holders.get(sorted.content_of.get(path)?)?;
            Some(holders.iter().filter_map(|&at| group.files.get(at)))
        });
        found.into_iter().flatten()
    }
}

fn sort<T>(files: &[(PathBuf, T)]) -> Sorted {
    let resolved: Vec<PathBuf> =
        files.iter().map(|(path, _)| path.canonicalize().unwrap_or_else(|_| path.clone())).collect();
    let is_one_file = resolved.iter().all(|path| Some(path) == resolved.first());
    let (mut sorted, mut read) = (Sorted::default(), HashMap::new());
    for (at, ((path, _), resolved)) in files.iter().zip(&resolved).enumerate() {
        let content = read.entry(resolved).or_insert_with(|| {
            let hash = if is_one_file { None } else { hash(resolved).ok() };
            hash.map_or_else(|| Content::Unread(resolved.clone()), Content::Hashed)
        });
        sorted.content_of.insert(path.clone(), content.clone());
        sorted.holders.entry(content.clone()).or_default().push(at);
    }
    sorted
}

fn hash(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut hasher) = (BufReader::new(File::open(path)?), Sha256::new());
    loop {
        let bytes = file.fill_buf()?;
        let count = bytes.len();
        if count == 0 {
            return Ok(hasher.finalize().to_vec());
        }
        hasher.update(bytes);
        file.consume(count);
    }
}
