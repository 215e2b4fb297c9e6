//! Appending to a run's journal, and reading it back.

use std::sync::Arc;

use candor_core::journal::{Entry, Event, Tally};
use candor_core::text::excerpt;
use serde_json::Value;
use sqlx::Connection;

use super::lease::{BEAT, Holder};
use super::{Lease, Pool, Store, StoreError, signed, unsigned};
use crate::error::Error;
use crate::result::RunResult;

const TITLE_CHARS: usize = 200;

const CREATE_RUN: &str = "INSERT INTO runs
    (id, epoch, holder, elapsed, outcome, label, succeeded, failed, retries, tokens, cost_usd, agent, kind, title, started_at)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) ON CONFLICT (id) DO NOTHING";
/// The fence: it changes no row once another lease has been taken.
const UPDATE_RUN: &str = "UPDATE runs SET holder = $3, elapsed = $4, outcome = $5, label = $6,
    succeeded = $7, failed = $8, retries = $9, tokens = $10, cost_usd = $11 WHERE id = $1 AND epoch = $2";

/// How a batch of entries is committed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Commit {
    /// Survive a power cut, and not only the death of this process.
    pub durable: bool,
    /// Give up the lease in the same transaction.
    pub last: bool,
}

impl Lease {
    /// Stores all of `entries` or none. `tally` is the fold of the journal with them.
    pub(crate) async fn append(
        &mut self,
        entries: &[Entry],
        tally: &Tally,
        commit: Commit,
    ) -> Result<(), Error> {
        let (Some(first), Some(last)) = (entries.first(), entries.last()) else { return Ok(()) };
        let creates = matches!(first.event, Event::Started { .. });
        let stored = self.write(entries, first, last.elapsed, tally, commit).await?;
        self.held = stored && !commit.last;
        match (stored, creates) {
            (true, _) => Ok(()),
            (false, true) => Err(Error::RunExists(self.run.clone())),
            (false, false) => Err(Error::LeaseLost(self.run.clone())),
        }
    }

    async fn write(
        &self,
        entries: &[Entry],
        first: &Entry,
        elapsed: u64,
        tally: &Tally,
        commit: Commit,
    ) -> Result<bool, StoreError> {
        let inner = &self.store.0;
        // PostgreSQL syncs every commit by itself.
        let sync = commit.durable && matches!(inner.writer, Pool::Sqlite(_));
        let holder = (!commit.last).then_some(inner.holder.id.as_str());
        let creates = matches!(first.event, Event::Started { .. });
        let rows = entries.iter().map(Row::new).collect::<Result<Vec<_>, _>>()?;
        on_pool!(&inner.writer, pool => {
            let mut connection = pool.acquire().await?;
            if sync {
                sqlx::query("PRAGMA synchronous = FULL").execute(&mut *connection).await?;
            }
            let mut transaction = connection.begin().await?;
            let mut run = sqlx::query(if creates { CREATE_RUN } else { UPDATE_RUN })
                .bind(&self.run)
                .bind(self.epoch)
                .bind(holder)
                .bind(signed(elapsed))
                .bind(tally.outcome.map(|outcome| outcome.as_str()))
                .bind(tally.label.as_deref())
                .bind(i64::from(tally.calls.succeeded))
                .bind(i64::from(tally.calls.failed))
                .bind(i64::from(tally.retries))
                // Whatever a model server reports, the column's sum must not overflow.
                .bind(signed(tally.usage.tokens().min(1 << 40)))
                .bind(tally.usage.cost_usd);
            if let Event::Started { agent, kind, .. } = &first.event {
                let title = first.payload.as_deref().and_then(|payload| payload.get("title")?.as_str());
                run = run.bind(agent).bind(kind).bind(title.map(|title| excerpt(title, TITLE_CHARS))).bind(signed(first.at));
            }
            if run.execute(&mut *transaction).await?.rows_affected() == 0 {
                return Ok(false);
            }
            if creates && holder.is_some() {
                sqlx::query(BEAT).bind(holder).bind(Holder::alive_until()).execute(&mut *transaction).await?;
            }
            for chunk in rows.chunks(ROWS_PER_STATEMENT) {
                let mut insert = sqlx::query(sqlx::AssertSqlSafe(insert_events(chunk.len()))).bind(&self.run);
                for row in chunk {
                    insert = insert.bind(row.seq).bind(row.at).bind(row.elapsed).bind(&row.event).bind(&row.payload);
                }
                insert.execute(&mut *transaction).await?;
            }
            for entry in entries {
                if let Event::Failed { tool, failure, .. } = &entry.event {
                    sqlx::query("INSERT INTO failures VALUES ($1, $2, $3, $4, $5, $6)")
                        .bind(&self.run)
                        .bind(i64::from(entry.seq))
                        .bind(signed(entry.at))
                        .bind(tool)
                        .bind(failure.status.map(i64::from))
                        .bind(failure.class.to_string())
                        .execute(&mut *transaction)
                        .await?;
                }
            }
            transaction.commit().await?;
            if sync {
                sqlx::query("PRAGMA synchronous = NORMAL").execute(&mut *connection).await?;
            }
        });
        Ok(true)
    }
}

/// Few enough that every size of statement stays in the connection's cache.
const ROWS_PER_STATEMENT: usize = 24;

fn insert_events(rows: usize) -> String {
    let row = |n: usize| format!("($1, ${}, ${}, ${}, ${}, ${})", n + 2, n + 3, n + 4, n + 5, n + 6);
    format!(
        "INSERT INTO events VALUES {}",
        (0..rows).map(|index| row(index * 5)).collect::<Vec<_>>().join(", ")
    )
}

struct Row {
    seq: i64,
    at: i64,
    elapsed: i64,
    event: String,
    payload: Option<String>,
}

impl Row {
    fn new(entry: &Entry) -> serde_json::Result<Self> {
        Ok(Self {
            seq: entry.seq.into(),
            at: signed(entry.at),
            elapsed: signed(entry.elapsed),
            event: serde_json::to_string(&entry.event)?,
            payload: entry.payload.as_deref().map(serde_json::to_string).transpose()?,
        })
    }
}

type Columns = (i64, i64, i64, String, Option<String>);

fn entry((seq, at, elapsed, event, payload): Columns) -> Result<Entry, StoreError> {
    Ok(Entry {
        seq: unsigned(seq)?,
        at: unsigned(at)?,
        elapsed: unsigned(elapsed)?,
        event: serde_json::from_str(&event)?,
        payload: payload.map(|payload| serde_json::from_str::<Value>(&payload).map(Arc::new)).transpose()?,
    })
}

impl Store {
    /// A run's entries after number `after`; none for a run that does not exist.
    #[doc(hidden)]
    pub async fn entries(&self, run: &str, after: u32) -> Result<Vec<Entry>, StoreError> {
        let rows: Vec<Columns> = on_pool!(&self.0.reader, pool => {
            sqlx::query_as("SELECT seq, at, elapsed, event, payload FROM events WHERE run_id = $1 AND seq > $2 ORDER BY seq")
                .bind(run)
                .bind(i64::from(after))
                .fetch_all(pool)
                .await?
        });
        rows.into_iter().map(entry).collect()
    }

    /// A run's result, or `None` while it is unfinished.
    pub async fn result(&self, run: &str) -> Result<Option<RunResult>, Error> {
        let row: Option<Columns> = on_pool!(&self.0.reader, pool => {
            sqlx::query_as("SELECT seq, at, elapsed, event, payload FROM events WHERE run_id = $1 ORDER BY seq DESC LIMIT 1")
                .bind(run)
                .fetch_optional(pool)
                .await
        })
        .map_err(StoreError::from)?;
        RunResult::stored_in(run, &entry(row.ok_or_else(|| Error::NoSuchRun(run.to_owned()))?)?)
    }
}
