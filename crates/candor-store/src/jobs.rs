//! The queue. A job is a run that is marked for workers, and taking it is taking the run's lease.

use std::ops::Range;

use candor_core::journal::{Entry, Event};
use sqlx::postgres::PgListener;

use super::journal::{insert_entries, start_columns};
use super::write::{Row, Statement, Write};
use super::{Lease, Pool, Store, StoreError, signed, storable, unsigned};

const CHANNEL: &str = "candor_jobs";
const RETURNING: &str = "RETURNING id, epoch, takes - 1, COALESCE(cancelled_at, 0)";

/// A second run for the same key or the same turn of a conversation breaks a unique index.
const SUBMIT: &str =
    "INSERT INTO runs (id, agent, kind, title, started_at, request_key, request_hash, conversation, turn,
        epoch, takes, elapsed, succeeded, failed, retries, tokens, cost_usd)
    SELECT $1, $2, $3, $4, $5, $6, $7, $8, turns + 1, 1, 0, 0, 0, 0, 0, 0, 0
    FROM (SELECT COALESCE(MAX(turn), 0) AS turns FROM runs WHERE conversation = $8) AS so_far
    WHERE turns < $9 AND (SELECT COUNT(*) FROM runs WHERE agent = $2 AND takes IS NOT NULL) < $10
    ON CONFLICT DO NOTHING";
const WHY_NOT: &str = "SELECT (SELECT COALESCE(MAX(turn), 0) FROM runs WHERE conversation = $1),
    (SELECT COUNT(*) FROM runs WHERE agent = $2 AND takes IS NOT NULL)";

/// The terms on which a job is stored.
#[derive(Debug, Clone, Copy)]
pub struct Admission<'a> {
    /// The client's idempotency key, and a hash of what it asked.
    pub request: Option<(&'a str, &'a str)>,
    pub conversation: Option<&'a str>,
    pub max_per_conversation: u32,
    /// The most unfinished jobs that one agent may have.
    pub max_unfinished: u32,
}

/// What became of a submission.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Submitted {
    Stored,
    /// The same request made this run earlier.
    Repeat(String),
    /// The key was used for another request.
    KeyReused,
    ConversationFull,
    QueueFull,
}

/// Which free jobs of one agent to take, oldest first.
#[derive(Debug, Clone)]
pub struct Pick<'a> {
    pub agent: &'a str,
    pub kind: &'a str,
    /// How many workers have taken it and not finished.
    pub failed_takes: Range<u32>,
    pub only_cancelled: bool,
    pub limit: usize,
}

/// A job, with the lease on its run. Dropping it frees the job, and counts as a failed take.
#[derive(Debug)]
pub struct Taken {
    pub id: String,
    /// How many workers took it before, and did not finish.
    pub failed_takes: u32,
    pub cancelled: bool,
    pub lease: Lease,
}

/// What one agent has left to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Backlog {
    pub queued: u64,
    pub running: u64,
    pub oldest_queued_at: Option<u64>,
    pub needs_human: u64,
}

impl Store {
    /// Takes back a job that this process has just failed at, fencing off what is left of that attempt.
    pub async fn retake_job(&self, id: &str) -> Result<Option<Taken>, StoreError> {
        let sql = format!(
            "UPDATE runs SET holder = $2, epoch = epoch + 1
             WHERE id = $1 AND takes > 0 AND COALESCE(holder, $2) = $2 {RETURNING}"
        );
        Ok(self.take(Statement::new(sql, [id.into(), self.0.holder.id.as_str().into()])).await?.pop())
    }

    /// Durably stores a run and its place in the queue, in one transaction.
    pub async fn submit(
        &self,
        id: &str,
        first: &Entry,
        terms: Admission<'_>,
    ) -> Result<Submitted, StoreError> {
        let Event::Started { agent, .. } = &first.event else {
            return Err(StoreError::failed("a job must begin with its start"));
        };
        let max_turn = terms.conversation.map_or(1, |_| i64::from(terms.max_per_conversation));
        // Each further round means that another submission got in between, so the limits end it.
        for _ in 0..terms.max_per_conversation.saturating_add(8) {
            let mut values = vec![id.into()];
            values.extend(start_columns(first).into_iter().flatten());
            let (key, hash) = terms.request.unzip();
            values.extend([key.into(), hash.into(), terms.conversation.into()]);
            values.extend([max_turn.into(), i64::from(terms.max_unfinished).into()]);
            let mut then = insert_entries(id, std::slice::from_ref(first))?;
            if matches!(self.0.writer, Pool::Postgres(_)) {
                then.push(Statement::new("SELECT pg_notify($1, '')", [CHANNEL.into()]));
            }
            if self
                .0
                .write(Write { guard: Statement::new(SUBMIT, values), then, durable: true })
                .await?
                .passed
            {
                return Ok(Submitted::Stored);
            }
            if let Some(earlier) = self.submitted_before(agent, terms).await? {
                return Ok(earlier);
            }
            let (turns, unfinished): (i64, i64) = on_pool!(&self.0.reader, pool => {
                sqlx::query_as(WHY_NOT).bind(terms.conversation).bind(agent).fetch_one(pool).await?
            });
            if turns >= max_turn {
                return Ok(Submitted::ConversationFull);
            } else if unfinished >= terms.max_unfinished.into() {
                break;
            }
        }
        Ok(Submitted::QueueFull)
    }

    /// What an earlier use of the request's key means for this one.
    pub async fn submitted_before(
        &self,
        agent: &str,
        terms: Admission<'_>,
    ) -> Result<Option<Submitted>, StoreError> {
        let Some((key, hash)) = terms.request else { return Ok(None) };
        let earlier: Option<(String, String)> = on_pool!(&self.0.reader, pool => {
            sqlx::query_as("SELECT id, request_hash FROM runs WHERE agent = $1 AND request_key = $2")
                .bind(agent)
                .bind(storable(key))
                .fetch_optional(pool)
                .await?
        });
        Ok(earlier.map(|(id, then)| if then == hash { Submitted::Repeat(id) } else { Submitted::KeyReused }))
    }

    /// Takes jobs that nobody holds, or whose holder has gone silent.
    pub async fn take_jobs(&self, pick: Pick<'_>) -> Result<Vec<Taken>, StoreError> {
        let skip = if matches!(self.0.writer, Pool::Postgres(_)) { "FOR UPDATE SKIP LOCKED" } else { "" };
        let cancelled = if pick.only_cancelled { "AND cancelled_at IS NOT NULL" } else { "" };
        let held = self.0.writer.held();
        // The epoch is compared since PostgreSQL rechecks a row that has changed, but not the heartbeats.
        let sql = format!(
            "WITH free AS MATERIALIZED (SELECT id, epoch FROM runs WHERE agent = $2 AND kind = $3 AND takes IS NOT NULL
                 AND takes >= $4 AND takes < $5 AND (holder IS NULL OR holder <> $1 AND NOT {held}) {cancelled}
                 ORDER BY started_at LIMIT $6)
             UPDATE runs SET holder = $1, epoch = epoch + 1, takes = takes + 1
             WHERE id IN (SELECT id FROM runs WHERE (id, epoch) IN (SELECT id, epoch FROM free) AND takes IS NOT NULL {skip})
             {RETURNING}"
        );
        let values = [
            self.0.holder.id.as_str().into(),
            pick.agent.into(),
            pick.kind.into(),
            i64::from(pick.failed_takes.start).into(),
            i64::from(pick.failed_takes.end).into(),
            signed(pick.limit as u64).into(),
        ];
        self.take(Statement::new(sql, values)).await
    }

    async fn take(&self, guard: Statement) -> Result<Vec<Taken>, StoreError> {
        let written = self.0.write(Write { guard, then: vec![self.0.heartbeat()], durable: false }).await?;
        let taken = |row: &Row| {
            let (id, failed_takes) = (row.text(0)?.to_owned(), unsigned(row.integer(2)?)?);
            Ok(Taken {
                lease: self.lease(&id, row.integer(1)?, true),
                id,
                failed_takes,
                cancelled: row.integer(3)? > 0,
            })
        };
        written.rows.iter().map(taken).collect()
    }

    /// Frees a job of this process's that has done no harm, so that the take does not count against it.
    pub async fn hand_back(&self, id: &str) -> Result<(), StoreError> {
        let sql = "UPDATE runs SET holder = NULL, takes = takes - 1
                   WHERE id = $1 AND takes > 0 AND COALESCE(holder, $2) = $2";
        self.0
            .write(Write::of(Statement::new(sql, [id.into(), self.0.holder.id.as_str().into()])))
            .await
            .map(drop)
    }

    /// The jobs that the store says this process holds: all, or those that were cancelled.
    pub async fn held_jobs(&self, only_cancelled: bool) -> Result<Vec<String>, StoreError> {
        let sql = "SELECT id FROM runs WHERE takes IS NOT NULL AND holder = $1 AND (cancelled_at IS NOT NULL OR NOT $2)";
        Ok(on_pool!(&self.0.reader, pool => {
            sqlx::query_scalar(sql).bind(&self.0.holder.id).bind(only_cancelled).fetch_all(pool).await?
        }))
    }

    /// Asks whoever has or gets this job to end it. `false` if it is not an unfinished job.
    pub async fn cancel_job(&self, id: &str) -> Result<bool, StoreError> {
        let sql = "UPDATE runs SET cancelled_at = $2 WHERE id = $1 AND takes IS NOT NULL";
        let statement = Statement::new(sql, [id.into(), jiff::Timestamp::now().as_millisecond().into()]);
        Ok(self.0.write(Write { durable: true, ..Write::of(statement) }).await?.passed)
    }

    /// Calls `wake` whenever any process submits a job, until the connection fails. SQLite cannot tell.
    pub async fn on_new_jobs(&self, wake: impl Fn()) -> Result<(), StoreError> {
        let Pool::Postgres(pool) = &self.0.reader else { return std::future::pending().await };
        let mut listener = PgListener::connect_with(pool).await?;
        listener.listen(CHANNEL).await?;
        loop {
            wake();
            listener.recv().await?;
        }
    }

    pub async fn backlog(&self, agent: &str) -> Result<Backlog, StoreError> {
        let sql = format!(
            "SELECT COUNT(*) FILTER (WHERE NOT held), COUNT(*) FILTER (WHERE held), MIN(started_at) FILTER (WHERE NOT held),
                    (SELECT COUNT(*) FROM runs WHERE outcome = 'needs_human' AND agent = $1)
             FROM (SELECT started_at, {} AS held FROM runs WHERE agent = $1 AND takes IS NOT NULL) AS jobs",
            self.0.reader.held()
        );
        let (queued, running, oldest, needs_human): (i64, i64, Option<i64>, i64) = on_pool!(&self.0.reader, pool => {
            sqlx::query_as(sqlx::AssertSqlSafe(sql)).bind(agent).fetch_one(pool).await?
        });
        Ok(Backlog {
            queued: unsigned(queued)?,
            running: unsigned(running)?,
            oldest_queued_at: oldest.map(unsigned).transpose()?,
            needs_human: unsigned(needs_human)?,
        })
    }

    /// US dollars spent by an agent's runs that started since then, where the price is known.
    pub async fn spent_since(&self, since: u64, agent: &str) -> Result<f64, StoreError> {
        let sql = "SELECT SUM(cost_usd) FROM runs WHERE started_at >= $1 AND agent = $2";
        let sum: Option<f64> = on_pool!(&self.0.reader, pool => {
            sqlx::query_scalar(sql).bind(signed(since)).bind(agent).fetch_one(pool).await?
        });
        // SQL's sum of no rows is null.
        Ok(sum.unwrap_or(0.0))
    }
}
