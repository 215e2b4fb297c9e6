//! Why the store could not do what was asked.

use std::sync::Arc;

/// What a database, the file system or a parser reported. One fault may fail several writes.
pub type Source = Arc<dyn std::error::Error + Send + Sync>;

/// Why the store could not do what was asked.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The store could not be opened.
    #[error("cannot open the store {name}: {source}")]
    Open {
        /// Its path, or words that stand for its address.
        name: String,
        /// Why not.
        source: Source,
    },
    /// The database failed.
    #[error("the store failed: {0}")]
    Failed(#[source] Source),
    /// A record is not as it was written.
    #[error("the store holds a record that cannot be read: {0}")]
    Unreadable(#[source] Source),
    /// The store has no run with this ID.
    #[error("there is no run {0} in this store")]
    NoSuchRun(String),
    /// The store already has a run with this ID.
    #[error("run {0} already exists")]
    RunExists(String),
    /// Another process is working on this run.
    #[error("run {0} is being run by another process")]
    Busy(String),
    /// Another process took this run over.
    #[error("run {0} was taken over by another process")]
    LeaseLost(String),
}

type Boxed = Box<dyn std::error::Error + Send + Sync>;

impl StoreError {
    pub(crate) fn failed(source: impl Into<Boxed>) -> Self {
        Self::Failed(source.into().into())
    }

    pub(crate) fn unreadable(source: impl Into<Boxed>) -> Self {
        Self::Unreadable(source.into().into())
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::unreadable(error)
    }
}
