//! A file that belongs to the sample, before anything is known of its content.

use std::path::PathBuf;

pub(super) struct Candidate {
    pub path: PathBuf,
    /// The position of the path that led here, among those given.
    pub argument: usize,
    /// The path below the folder that was given. `None` for a file that was named.
    pub below: Option<PathBuf>,
}
