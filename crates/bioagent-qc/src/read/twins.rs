//! Which of many files hold the same. Each gets one quick look, and is read whole only if another looks alike.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Each file comes with a `T` that says where it was found.
pub(super) struct Twins<T> {
    look_of: HashMap<PathBuf, Option<String>>,
    by_look: HashMap<String, Alike<T>>,
}

struct Alike<T> {
    files: Vec<(PathBuf, T)>,
    sorted: OnceLock<Sorted>,
}

#[derive(Default)]
struct Sorted {
    content_of: HashMap<PathBuf, Option<String>>,
    holders: HashMap<Option<String>, Vec<usize>>,
}

impl<T> Twins<T> {
    /// A file for which `look` gives nothing has no twin.
    pub fn among(files: Vec<(PathBuf, T)>, look: impl Fn(&Path) -> Option<String>) -> Self {
        let mut twins = Self { look_of: HashMap::new(), by_look: HashMap::new() };
        for file in files {
            if let Some(look) = twins.look_of.entry(file.0.clone()).or_insert_with(|| look(&file.0)) {
                let empty = || Alike { files: Vec::new(), sorted: OnceLock::new() };
                twins.by_look.entry(look.clone()).or_insert_with(empty).files.push(file);
            }
        }
        twins
    }

    /// The files that look like `path` and agree with it on `content`, itself included.
    pub fn of(
        &self,
        path: &Path,
        content: fn(&Path) -> Option<String>,
    ) -> impl Iterator<Item = &(PathBuf, T)> {
        let alike = self.look_of.get(path).and_then(|look| self.by_look.get(look.as_ref()?));
        let found = alike.and_then(|group| {
            let sorted = group.sorted.get_or_init(|| sort(&group.files, content));
            let holders = sorted.holders.get(sorted.content_of.get(path)?)?;
            Some(holders.iter().filter_map(|&at| group.files.get(at)))
        });
        found.into_iter().flatten()
    }
}

fn sort<T>(files: &[(PathBuf, T)], content: fn(&Path) -> Option<String>) -> Sorted {
    let resolved: Vec<PathBuf> =
        files.iter().map(|(path, _)| path.canonicalize().unwrap_or_else(|_| path.clone())).collect();
    let is_one_file = resolved.iter().all(|path| Some(path) == resolved.first());
    let (mut sorted, mut read) = (Sorted::default(), HashMap::new());
    for (at, ((path, _), resolved)) in files.iter().zip(&resolved).enumerate() {
        let content =
            read.entry(resolved).or_insert_with(|| if is_one_file { None } else { content(resolved) });
        sorted.content_of.insert(path.clone(), content.clone());
        sorted.holders.entry(content.clone()).or_default().push(at);
    }
    sorted
}
