//! The thread that writes to a SQLite file.
//!
//! sqlx crosses to its own thread and back for every statement, which costs more than the statement. Here
//! a write crosses once, and all the writes that are waiting share a transaction and a sync. A run that has
//! its thread to itself does not cross at all.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak, mpsc};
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
pub(super) struct Writer {
    requests: mpsc::Sender<Request>,
    /// The thread owns it, so that the file is closed when the thread ends.
    file: Weak<File>,
}

#[derive(Debug)]
struct File {
    connection: Mutex<Connection>,
    patience: Duration,
    /// Writes that were handed to the thread, and are not done.
    waiting: AtomicUsize,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::failed(error)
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
        let owned =
            Arc::new(File { connection: Mutex::new(connection), patience, waiting: AtomicUsize::new(0) });
        let file = Arc::downgrade(&owned);
        thread.spawn(move || serve(owned, &inbox)).map_err(StoreError::failed)?;
        Ok(Self { requests, file })
    }

    /// Commits on the caller's thread, unless that would mean waiting or overtaking another write. `None` if
    /// nothing was committed, for whatever reason: [`Self::write`] then finds out.
    pub fn write_here(&self, write: &Write) -> Option<Written> {
        let file =
            self.file.upgrade().filter(|file| file.waiting.load(Ordering::SeqCst) == 0 && !write.durable)?;
        let connection = file.connection.try_lock().ok()?;
        connection.busy_timeout(Duration::ZERO).ok()?;
        commit(&connection, &[write]).ok()?.pop()
    }

    pub async fn write(&self, write: Write) -> Result<Written, StoreError> {
        let closed = || StoreError::failed("it is closed");
        let (reply, written) = oneshot::channel();
        self.file.upgrade().ok_or_else(closed)?.waiting.fetch_add(1, Ordering::SeqCst);
        self.requests.send(Request::Write(write, reply)).map_err(|_| closed())?;
        written.await.map_err(|_| closed())?
    }

    pub async fn close(&self) {
        let (closing, closed) = oneshot::channel();
        drop(self.requests.send(Request::Close(closing)));
        drop(closed.await);
    }
}

fn serve(file: Arc<File>, inbox: &mpsc::Receiver<Request>) {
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
        let connection = file.connection.lock().unwrap_or_else(PoisonError::into_inner);
        // Holding the connection now keeps their place.
        file.waiting.fetch_sub(batch.len(), Ordering::SeqCst);
        answer(&connection, file.patience, batch);
    }
    drop(file);
    drop(closing);
}

fn answer(connection: &Connection, patience: Duration, batch: Vec<(Write, Reply)>) {
    let writes: Vec<&Write> = batch.iter().map(|(write, _)| write).collect();
    match connection.busy_timeout(patience).and_then(|()| commit(connection, &writes)) {
        Ok(results) => {
            batch.into_iter().zip(results).for_each(|((_, reply), written)| drop(reply.send(Ok(written))));
        }
        // One write's fault must not fail its neighbours. Waiting for the lock again would only add up.
        Err(error)
            if batch.len() > 1 && error.sqlite_error_code() != Some(rusqlite::ErrorCode::DatabaseBusy) =>
        {
            batch.into_iter().for_each(|single| answer(connection, patience, vec![single]));
        }
        Err(error) => {
            let error = StoreError::from(error);
            batch.into_iter().for_each(|(_, reply)| drop(reply.send(Err(error.clone()))));
        }
    }
}

fn commit(connection: &Connection, batch: &[&Write]) -> rusqlite::Result<Vec<Written>> {
    let durable = batch.iter().any(|write| write.durable);
    if durable {
        connection.execute_batch("PRAGMA synchronous = FULL")?;
    }
    let step = |sql| connection.prepare_cached(sql)?.execute([]);
    let results = step("BEGIN IMMEDIATE").and_then(|_| {
        let results = batch.iter().map(|write| apply(connection, write)).collect::<Result<_, _>>()?;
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
