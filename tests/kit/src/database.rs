//! A place for a store of either kind, and SQL behind the product's back.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};

/// Makes two tests of each `fn(Backend)`: one on SQLite, and an ignored one on PostgreSQL.
#[macro_export]
macro_rules! on_both_stores {
    ($($scenario:ident),+ $(,)?) => {
        mod sqlite {
            $(#[test] fn $scenario() { super::$scenario($crate::Backend::Sqlite) })+
        }
        mod postgres {
            $(#[test] #[ignore = "needs PostgreSQL: run it under .ci/postgres"] fn $scenario() { super::$scenario($crate::Backend::Postgres) })+
        }
    };
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Backend {
    Sqlite,
    Postgres,
}

pub struct Database {
    pub backend: Backend,
    /// What `--store` takes.
    pub location: String,
}

impl Database {
    /// `file`, or a new schema on the server in `CANDOR_TEST_POSTGRES`.
    pub fn new(backend: Backend, file: &Path) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        if backend == Backend::Sqlite {
            return Self { backend, location: file.display().to_string() };
        }
        let schema = format!("test_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let address = std::env::var("CANDOR_TEST_POSTGRES").expect("CANDOR_TEST_POSTGRES names a server");
        let location = format!("{address}?options[search_path]={schema}&application_name={schema}");
        let database = Self { backend, location };
        database.sql(&format!("CREATE SCHEMA {schema}")).unwrap();
        database
    }

    pub fn sql(&self, sql: &str) -> sqlx::Result<()> {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            if self.backend == Backend::Postgres {
                return sql.execute(&mut PgConnection::connect(&self.location).await?).await.map(drop);
            }
            let mut connection = SqliteConnection::connect(&self.location).await?;
            sql.execute(&mut connection).await?;
            connection.close().await
        })
    }
}
