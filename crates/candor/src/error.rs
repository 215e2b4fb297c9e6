//! What stops the runtime itself. A failed tool or model is not an error: it ends in an outcome.

use candor_core::graph::GraphError;
use candor_store::StoreError;

/// Why a run could not be started, stored, resumed or replayed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is wrong, and nothing was called.
    #[error("{0}")]
    Config(String),
    /// The store failed. The run can be resumed once it works again.
    #[error(transparent)]
    Store(StoreError),
    /// A graph does not build, or a step left it.
    #[error(transparent)]
    Graph(#[from] GraphError),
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
    /// The run is not in a state that allows what was asked.
    #[error("run {run}: {reason}")]
    #[non_exhaustive]
    Unusable {
        /// The run's ID.
        run: String,
        /// Why not.
        reason: String,
    },
    /// Running the journal again did not lead to the recorded steps and calls.
    #[error("the run no longer follows its journal: {0}")]
    Diverged(String),
    /// An agent's own code gave up.
    #[error("{0}")]
    Workflow(String),
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::NoSuchRun(run) => Self::NoSuchRun(run),
            StoreError::RunExists(run) => Self::RunExists(run),
            StoreError::Busy(run) => Self::Busy(run),
            StoreError::LeaseLost(run) => Self::LeaseLost(run),
            other => Self::Store(other),
        }
    }
}

impl Error {
    pub(crate) fn unusable(run: &str, reason: impl ToString) -> Self {
        Self::Unusable { run: run.to_owned(), reason: reason.to_string() }
    }
}
