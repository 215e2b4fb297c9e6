//! A place for a store of either kind, and SQL behind the product's back.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

/// Makes tests of each `fn(Backend)`: one on SQLite, and ignored ones on PostgreSQL, direct and pooled.
#[macro_export]
macro_rules! on_both_stores {
    ($($scenario:ident),+ $(,)?) => {
        mod sqlite {
            $(#[test] fn $scenario() { super::$scenario($crate::Backend::Sqlite) })+
        }
        mod postgres {
            $(#[test] #[ignore = "needs PostgreSQL: run it under .ci/postgres"] fn $scenario() { super::$scenario($crate::Backend::Postgres) })+
        }
        mod postgres_pooled {
            $(#[test] #[ignore = "needs PgBouncer: run it under .ci/postgres"] fn $scenario() { super::$scenario($crate::Backend::PgBouncer) })+
        }
    };
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Backend {
    Sqlite,
    Postgres,
    PgBouncer,
}

pub struct Database {
    pub backend: Backend,
    /// What `--store` takes.
    pub location: String,
}

impl Database {
    /// `file`, or a new schema at `CANDOR_TEST_POSTGRES`, or a new database at `CANDOR_TEST_PGBOUNCER`.
    pub fn new(backend: Backend, file: &Path) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        if backend == Backend::Sqlite {
            return Self { backend, location: file.display().to_string() };
        }
        let schema = format!("test_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let address = std::env::var("CANDOR_TEST_POSTGRES").expect("CANDOR_TEST_POSTGRES names a server");
        if backend == Backend::PgBouncer {
            Self { backend, location: address }.sql(&format!("CREATE DATABASE {schema}")).unwrap();
            let pooler =
                std::env::var("CANDOR_TEST_PGBOUNCER").expect("CANDOR_TEST_PGBOUNCER names a pooler");
            return Self { backend, location: format!("{pooler}?dbname={schema}") };
        }
        let location = format!("{address}?options[search_path]={schema}&application_name={schema}");
        let database = Self { backend, location };
        database.sql(&format!("CREATE SCHEMA {schema}")).unwrap();
        database
    }

    pub fn sql(&self, sql: &str) -> Result<(), Box<dyn std::error::Error>> {
        self.session(sql).map(drop)
    }

    /// Runs `sql`, and keeps any transaction that it leaves open until the result is dropped.
    pub fn session(&self, sql: &str) -> Result<Box<dyn std::any::Any>, Box<dyn std::error::Error>> {
        if self.backend == Backend::Sqlite {
            let connection = rusqlite::Connection::open(&self.location)?;
            connection.execute_batch(sql)?;
            return Ok(Box::new(connection));
        }
        let options = self.location.parse::<PgConnectOptions>()?.extra_float_digits(None);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut connection = runtime.block_on(PgConnection::connect_with(&options))?;
        runtime.block_on(sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection))?;
        Ok(Box::new((connection, runtime)))
    }
}
