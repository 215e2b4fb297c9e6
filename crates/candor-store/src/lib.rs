//! Where journals are kept: SQLite or PostgreSQL, behind one interface and one set of statements.

use std::sync::Arc;

/// Runs `$body` with `$pool` bound to whichever kind of pool `$backend` holds.
macro_rules! on_pool {
    ($backend:expr, $pool:ident => $body:expr) => {
        match $backend {
            $crate::Pool::Sqlite($pool) => $body,
            $crate::Pool::Postgres($pool) => $body,
        }
    };
}

mod error;
mod holds;
mod jobs;
mod journal;
mod lease;
mod open;
mod prune;
mod runs;
mod shared;
mod sqlite;
mod stats;
mod timeline;
mod write;

pub use error::StoreError;
pub use holds::Hold;
pub use jobs::{Admission, Backlog, Pick, Submitted, Taken};
pub use journal::Commit;
pub use lease::Lease;
pub use prune::{Prune, Pruned};
pub use runs::{RunFilter, RunState, RunSummary, SET_ASIDE};
pub use stats::{FailureCount, Stats};
pub use timeline::Period;

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::failed(error)
    }
}

/// The connections under a store.
#[derive(Debug, Clone)]
enum Pool {
    /// A file, or memory.
    Sqlite(sqlx::SqlitePool),
    /// A server.
    Postgres(sqlx::PgPool),
}

/// The journals of all runs. Any number of processes can share one; a clone shares its connections.
#[derive(Debug, Clone)]
pub struct Store(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    /// SQLite has one writer at a time, so writes queue for one connection and never spin on its lock.
    writer: Pool,
    reader: Pool,
    /// Takes over from `writer` for a file, except in migrating and pruning.
    file: Option<sqlite::Writer>,
    holder: lease::Holder,
    /// A database in memory lasts only while a connection to it is open.
    _anchor: Option<std::sync::Mutex<sqlx::SqliteConnection>>,
}

impl Store {
    /// Waits for the connections to close, so that SQLite leaves a single file behind.
    pub async fn close(&self) {
        on_pool!(&self.0.reader, pool => pool.close().await);
        on_pool!(&self.0.writer, pool => pool.close().await);
        if let Some(file) = &self.0.file {
            file.close().await;
        }
    }
}

impl Pool {
    /// Of a run: its holder is alive. Leases go by the database's clock, as hosts' clocks may differ.
    fn held(&self) -> String {
        format!(
            "EXISTS (SELECT 1 FROM holders WHERE holders.id = runs.holder AND alive_until > {})",
            self.now()
        )
    }

    fn now(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "CAST(unixepoch('subsec') * 1000 AS BIGINT)",
            Self::Postgres(_) => "CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)",
        }
    }
}

/// PostgreSQL's text cannot hold a NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// SQL has no unsigned integers.
fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

fn unsigned<T: TryFrom<i64>>(number: i64) -> Result<T, StoreError> {
    T::try_from(number).map_err(|_| StoreError::unreadable(format!("{number} is out of range")))
}
