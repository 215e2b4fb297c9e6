//! The thread that writes to a SQLite file.
//!
//! sqlx crosses to its own thread and back for every statement, which costs more than the statement. Here
//! a write crosses once, and all the writes that are waiting share a transaction and a sync.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, ToSql, params_from_iter};
use tokio::sync::oneshot;

use super::StoreError;
use super::write::{Param, Row, Statement, Write, Written};

/// So that other processes get their turn at the file's lock.
const WRITES_PER_TRANSACTION: usize = 128;

type Reply = oneshot::Sender<Result<Written, StoreError>>;

enum Request {
    Write(Write, Reply),
    Close(oneshot::Sender<()>),
}

/// The thread ends when this is closed or dropped.
#[derive(Debug)]
pub(super) struct Writer(mpsc::Sender<Request>);

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self(format!("the store failed: {error}"))
    }
}

impl ToSql for Param {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        match self {
            Self::Text(text) => text.to_sql(),
            Self::Integer(number) => number.to_sql(),
            Self::Real(number) => number.to_sql(),
        }
    }
}

impl Writer {
    /// `path` is a database that is already in WAL mode.
    pub fn start(path: &Path, patience: Duration) -> Result<Self, StoreError> {
        let connection = Connection::open(path)?;
        connection.busy_timeout(patience)?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY",
        )?;
        let (requests, inbox) = mpsc::channel();
        let thread = std::thread::Builder::new().name("candor-store".to_owned());
        thread.spawn(move || serve(connection, &inbox)).map_err(|error| StoreError(error.to_string()))?;
        Ok(Self(requests))
    }

    pub async fn write(&self, write: Write) -> Result<Written, StoreError> {
        let closed = || StoreError("the store is closed".to_owned());
        let (reply, written) = oneshot::channel();
        self.0.send(Request::Write(write, reply)).map_err(|_| closed())?;
        written.await.map_err(|_| closed())?
    }

    pub async fn close(&self) {
        let (closing, closed) = oneshot::channel();
        drop(self.0.send(Request::Close(closing)));
        drop(closed.await);
    }
}

fn serve(connection: Connection, inbox: &mpsc::Receiver<Request>) {
    let mut closing = None;
    while closing.is_none()
        && let Ok(first) = inbox.recv()
    {
        let mut batch = Vec::new();
        for request in std::iter::once(first).chain(inbox.try_iter()).take(WRITES_PER_TRANSACTION) {
            match request {
                Request::Write(write, reply) => batch.push((write, reply)),
                Request::Close(done) => closing = Some(done),
            }
        }
        answer(&connection, batch);
    }
    drop(connection);
    drop(closing);
}

fn answer(connection: &Connection, batch: Vec<(Write, Reply)>) {
    match commit(connection, &batch) {
        Ok(results) => {
            batch.into_iter().zip(results).for_each(|((_, reply), written)| drop(reply.send(Ok(written))));
        }
        // One write's fault must not fail its neighbours. Waiting for the lock again would only add up.
        Err(error)
            if batch.len() > 1 && error.sqlite_error_code() != Some(rusqlite::ErrorCode::DatabaseBusy) =>
        {
            batch.into_iter().for_each(|single| answer(connection, vec![single]));
        }
        Err(error) => {
            let StoreError(message) = error.into();
            batch.into_iter().for_each(|(_, reply)| drop(reply.send(Err(StoreError(message.clone())))));
        }
    }
}

fn commit(connection: &Connection, batch: &[(Write, Reply)]) -> rusqlite::Result<Vec<Written>> {
    let durable = batch.iter().any(|(write, _)| write.durable);
    if durable {
        connection.execute_batch("PRAGMA synchronous = FULL")?;
    }
    let step = |sql| connection.prepare_cached(sql)?.execute([]);
    let results = step("BEGIN IMMEDIATE").and_then(|_| {
        let results = batch.iter().map(|(write, _)| apply(connection, write)).collect::<Result<_, _>>()?;
        step("COMMIT").map(|_| results)
    });
    if !connection.is_autocommit() {
        step("ROLLBACK")?;
    }
    if durable && let Err(error) = connection.execute_batch("PRAGMA synchronous = NORMAL") {
        tracing::debug!(%error, "the store goes on syncing every commit");
    }
    results
}

fn apply(connection: &Connection, write: &Write) -> rusqlite::Result<Written> {
    let rows = run(connection, &write.guard)?;
    let passed = connection.changes() > 0;
    for statement in write.then.iter().filter(|_| passed) {
        run(connection, statement)?;
    }
    Ok(Written { passed, rows })
}

fn run(connection: &Connection, statement: &Statement) -> rusqlite::Result<Vec<Row>> {
    // To SQLite, `$2` is a name and `?2` a position.
    let mut prepared = connection.prepare_cached(&statement.sql.replace('$', "?"))?;
    let columns = prepared.column_count();
    let read = |row: &rusqlite::Row<'_>| {
        let cell = |index| match row.get_ref(index)? {
            ValueRef::Text(_) => row.get(index).map(Param::Text),
            _ => row.get(index).map(Param::Integer),
        };
        (0..columns).map(cell).collect::<Result<_, _>>().map(Row)
    };
    prepared.query_map(params_from_iter(&statement.values), read)?.collect()
}
