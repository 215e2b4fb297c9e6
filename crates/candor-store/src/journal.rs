//! Appending to a run's journal, and reading it back.

use std::sync::Arc;

use candor_core::journal::{Entry, Event, Tally};
use candor_core::text::excerpt;
use serde_json::Value;

use super::write::{Param, Statement, Write};
use super::{Lease, Store, StoreError, signed, storable, unsigned};

const TITLE_CHARS: usize = 200;

const CREATE_RUN: &str = "INSERT INTO runs
    (id, epoch, holder, elapsed, outcome, label, succeeded, failed, retries, tokens, cost_usd, agent, kind, title, started_at)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) ON CONFLICT (id) DO NOTHING";
/// The fence: it changes no row once another lease has been taken. It sets no indexed column, to be cheap.
const UPDATE_RUN: &str =
    "UPDATE runs SET elapsed = $4, succeeded = $7, failed = $8, retries = $9, tokens = $10,
    cost_usd = $11, holder = $3, label = $6 WHERE id = $1 AND epoch = $2 AND CAST($5 AS TEXT) IS NULL";
/// The same fence for a holder's last commit. A run that ends leaves the queue.
const LEAVE_RUN: &str =
    "UPDATE runs SET elapsed = $4, succeeded = $7, failed = $8, retries = $9, tokens = $10,
    cost_usd = $11, holder = $3, label = $6, outcome = $5, takes = CASE WHEN $5 IS NULL THEN $12 END
    WHERE id = $1 AND epoch = $2";

/// How a batch of entries is committed.
#[derive(Debug, Clone, Copy)]
pub struct Commit {
    /// Survive a power cut, and not only the death of this process.
    pub durable: bool,
    /// Give up the lease in the same transaction.
    pub last: bool,
}

impl Lease {
    /// Stores all of `entries` or none. `tally` is the fold of the journal with them.
    pub async fn append(
        &mut self,
        entries: &[Entry],
        tally: &Tally,
        commit: Commit,
    ) -> Result<(), StoreError> {
        let (Some(first), Some(last)) = (entries.first(), entries.last()) else { return Ok(()) };
        let holder = &self.store.0.holder;
        let mut values = vec![
            self.run.as_str().into(),
            self.epoch.into(),
            (!commit.last).then_some(holder.id.as_str()).into(),
            signed(last.elapsed).into(),
            tally.outcome.map(|outcome| outcome.as_str()).into(),
            tally.label.as_deref().into(),
            i64::from(tally.calls.succeeded).into(),
            i64::from(tally.calls.failed).into(),
            i64::from(tally.retries).into(),
            // Whatever a model server reports, the column's sum must not overflow.
            signed(tally.usage.tokens().min(1 << 40)).into(),
            Param::Real(tally.usage.cost_usd),
        ];
        let mut then = insert_entries(&self.run, entries)?;
        let start = start_columns(first);
        let creates = start.is_some();
        let sql = if let Some(start) = start {
            values.extend(start);
            then.extend((!commit.last).then(|| self.store.0.heartbeat()));
            CREATE_RUN
        } else if commit.last {
            values.push(Param::Integer(self.requeue.then_some(0)));
            LEAVE_RUN
        } else {
            UPDATE_RUN
        };
        let write = Write { guard: Statement::new(sql, values), then, durable: commit.durable };
        let stored = self.store.0.write(write).await?.passed;
        self.held = stored && !commit.last;
        match (stored, creates) {
            (true, _) => Ok(()),
            (false, true) => Err(StoreError::RunExists(self.run.clone())),
            (false, false) => Err(StoreError::LeaseLost(self.run.clone())),
        }
    }
}

/// The agent, kind, title and time of a run that starts with this entry.
pub(super) fn start_columns(entry: &Entry) -> Option<[Param; 4]> {
    let Event::Started { agent, kind, .. } = &entry.event else { return None };
    let title = entry.payload.as_deref().and_then(|payload| payload.get("title")?.as_str());
    let title = title.map(|title| excerpt(title, TITLE_CHARS));
    Some([agent.as_str().into(), kind.as_str().into(), title.as_deref().into(), signed(entry.at).into()])
}

/// Few enough that every size of statement stays in the connection's cache.
const ROWS_PER_STATEMENT: usize = 24;

pub(super) fn insert_entries(run: &str, entries: &[Entry]) -> Result<Vec<Statement>, StoreError> {
    let mut statements = Vec::new();
    for chunk in entries.chunks(ROWS_PER_STATEMENT) {
        let (mut rows, mut values) = (Vec::new(), vec![run.into()]);
        for entry in chunk {
            let n = values.len();
            rows.push(format!("($1, ${}, ${}, ${}, ${}, ${})", n + 1, n + 2, n + 3, n + 4, n + 5));
            values.extend([
                i64::from(entry.seq).into(),
                signed(entry.at).into(),
                signed(entry.elapsed).into(),
                Param::Text(Some(serde_json::to_string(&entry.event)?)),
                Param::Text(entry.payload.as_deref().map(serde_json::to_string).transpose()?),
            ]);
        }
        statements.push(Statement::new(format!("INSERT INTO events VALUES {}", rows.join(", ")), values));
    }
    for entry in entries {
        if let Event::Failed { tool, failure, .. } = &entry.event {
            let values = [
                run.into(),
                i64::from(entry.seq).into(),
                signed(entry.at).into(),
                tool.as_str().into(),
                Param::Integer(failure.status.map(i64::from)),
                Param::Text(Some(failure.class.to_string())),
            ];
            statements.push(Statement::new("INSERT INTO failures VALUES ($1, $2, $3, $4, $5, $6)", values));
        }
    }
    Ok(statements)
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
    pub async fn entries(&self, run: &str, after: u32) -> Result<Vec<Entry>, StoreError> {
        let rows: Vec<Columns> = on_pool!(&self.0.reader, pool => {
            sqlx::query_as("SELECT seq, at, elapsed, event, payload FROM events WHERE run_id = $1 AND seq > $2 ORDER BY seq")
                .bind(storable(run))
                .bind(i64::from(after))
                .fetch_all(pool)
                .await?
        });
        rows.into_iter().map(entry).collect()
    }

    /// A run's latest entry.
    pub async fn last_entry(&self, run: &str) -> Result<Entry, StoreError> {
        let row: Option<Columns> = on_pool!(&self.0.reader, pool => {
            sqlx::query_as("SELECT seq, at, elapsed, event, payload FROM events WHERE run_id = $1 ORDER BY seq DESC LIMIT 1")
                .bind(storable(run))
                .fetch_optional(pool)
                .await
        })
        .map_err(StoreError::from)?;
        entry(row.ok_or_else(|| StoreError::NoSuchRun(run.to_owned()))?)
    }
}
