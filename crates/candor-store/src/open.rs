//! Connecting to a store, and bringing its schema up to date.

use std::path::Path;
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};

use super::lease::Holder;
use super::sqlite::Writer;
use super::{Inner, Pool, Store, StoreError};

/// A released migration is never edited; a change is a new one at the end.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/1.sql")];
const PATIENCE: Duration = Duration::from_secs(30);

impl Store {
    /// Opens `memory`, a `postgres://` address or the path of a SQLite file, which is created if need be.
    pub async fn open(location: &str) -> Result<Self, StoreError> {
        let is_postgres = location.starts_with("postgres://") || location.starts_with("postgresql://");
        // An address may hold a password.
        let name = if location.contains("://") { "at the given address" } else { location };
        let opened = async {
            let inner = match location {
                "memory" => memory().await?,
                _ if is_postgres => postgres(location).await?,
                _ if location.is_empty() || location.contains("://") => {
                    return Err("a store is a file's path, `memory` or `postgres://…`".into());
                }
                path => sqlite(Path::new(path)).await?,
            };
            migrate(&inner.writer).await?;
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>(Self(Arc::new(inner)))
        };
        opened.await.map_err(|error| {
            let is_io = error.to_string().contains("disk I/O");
            let error = if is_io { format!("{error}; is its disk full?").into() } else { error };
            StoreError::Open { name: name.to_owned(), source: error.into() }
        })
    }
}

fn sqlite_pool(connections: u32, options: SqliteConnectOptions) -> Pool {
    let pool = SqlitePoolOptions::new().max_connections(connections).test_before_acquire(false);
    Pool::Sqlite(
        pool.idle_timeout(None).max_lifetime(None).acquire_timeout(PATIENCE * 2).connect_lazy_with(options),
    )
}

async fn memory() -> sqlx::Result<Inner> {
    let options = SqliteConnectOptions::from_str("sqlite::memory:")?.disable_statement_logging();
    let anchor = Some(Mutex::new(options.connect().await?));
    let pool = sqlite_pool(1, options);
    Ok(Inner { writer: pool.clone(), reader: pool, file: None, holder: Holder::new(), _anchor: anchor })
}

async fn sqlite(path: &Path) -> Result<Inner, Box<dyn std::error::Error + Send + Sync>> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    // A journal holds what tools returned, so it is for its owner alone. SQLite's side files follow suit.
    let mut file = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    // Only a new file is opened here: closing one that SQLite has open would drop this process's locks on it.
    if let Err(error) = file.write(true).create_new(true).open(path)
        && !path.exists()
    {
        return Err(error.into());
    }
    let options = SqliteConnectOptions::new()
        .filename(path)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Normal)
        .busy_timeout(PATIENCE)
        .disable_statement_logging();
    let writer = sqlite_pool(1, options.clone());
    // Processes that turn a new file to WAL together get "busy" at once, whatever the timeout.
    let began = Instant::now();
    while let Err(error) = on_pool!(&writer, pool => pool.acquire().await.map(drop)) {
        let code = error.as_database_error().and_then(|error| error.code()?.parse::<i32>().ok());
        if code.is_none_or(|code| code & 0xff != 5) || began.elapsed() > PATIENCE {
            return Err(error.into());
        }
        tokio::time::sleep(Duration::from_millis(fastrand::u64(5..50))).await;
    }
    let file = Some(Writer::start(path, PATIENCE)?);
    Ok(Inner { writer, reader: sqlite_pool(4, options), file, holder: Holder::new(), _anchor: None })
}

async fn postgres(address: &str) -> sqlx::Result<Inner> {
    let options = PgConnectOptions::from_str(address)?.disable_statement_logging();
    // A process paused inside a transaction must not keep a run's row locked against its successor.
    let options = options.options([("idle_in_transaction_session_timeout", "5000")]);
    // The pool would retry a refused connection until its timeout, and then hide the cause.
    let first =
        tokio::time::timeout(PATIENCE, options.connect()).await.map_err(|_| sqlx::Error::PoolTimedOut)??;
    sqlx::Connection::close(first).await?;
    // Apart, so that slow statistics cannot hold up a heartbeat.
    let pool = |connections| {
        let pool = PgPoolOptions::new().max_connections(connections).acquire_timeout(PATIENCE);
        Pool::Postgres(pool.connect_lazy_with(options.clone()))
    };
    Ok(Inner { writer: pool(6), reader: pool(4), file: None, holder: Holder::new(), _anchor: None })
}

async fn migrate(pool: &Pool) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    const APPLIED: &str = "SELECT COUNT(*) FROM migrations";
    let known = super::signed(MIGRATIONS.len() as u64);
    // On a new store this fails for want of the table; any other fault recurs below.
    let applied: sqlx::Result<i64> =
        on_pool!(pool, pool => sqlx::query_scalar(APPLIED).fetch_one(pool).await);
    if applied.is_ok_and(|applied| applied == known) {
        return Ok(());
    }
    let lock = match pool {
        Pool::Sqlite(_) => "BEGIN IMMEDIATE",
        Pool::Postgres(_) => {
            "BEGIN; SET LOCAL client_min_messages = warning; SELECT pg_advisory_xact_lock(7161130662330)"
        }
    };
    on_pool!(pool, pool => {
        let mut transaction = pool.begin_with(lock).await?;
        sqlx::query("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)").execute(&mut *transaction).await?;
        let applied: i64 = sqlx::query_scalar(APPLIED).fetch_one(&mut *transaction).await?;
        if applied > known {
            return Err(format!("its schema is version {applied}, and this release knows {known}; upgrade").into());
        }
        for (version, sql) in (1_i64..).zip(MIGRATIONS).filter(|(version, _)| *version > applied) {
            sqlx::raw_sql(*sql).execute(&mut *transaction).await?;
            sqlx::query("INSERT INTO migrations VALUES ($1)").bind(version).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    })
}
